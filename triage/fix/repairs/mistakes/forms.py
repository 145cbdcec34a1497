"""The right object in the wrong form: not called, not unpacked, not iterated as it should be, or converted twice."""

import ast
import pathlib
import re
from collections.abc import Iterator

from triage.fix.repairs.origins import source
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.quoting import quoted
from triage.rewrite.documents import Edit

_TO_PLAIN = ("item", "tolist", "numpy", "detach", "cpu", "to_list")


def _everywhere(scene: Scene, site: Site, code: str) -> list[Edit]:
    same = (other for other in scene.nodes(type(site.node)) if other.code == site.code and other.module is site.module)
    alike = (other for other in same if type(other.parent.node) is type(site.parent.node))
    return [edit for other in alike if not _is_callee(other) or _is_callee(site) for edit in other.replaced(code)]


def _is_callee(site: Site) -> bool:
    return getattr(site.parent.node, "func", None) is site.node


def not_called(scene: Scene) -> Iterator[Remedy]:
    cause = "Without brackets it is the method or the class itself, and not its result."
    for site, seen in scene.parts(frames=2):
        made = source(scene, site)
        is_method = seen.type in ("method", "builtin_function_or_method", "function") and not _is_callee(site)
        is_class = seen.type == "type" and _wants_instance(scene, site, made) and not seen.required
        if is_class or (is_method and not seen.required and scene.says(r"method|'function'")):
            title = f"{quoted(made.code)} is never called"
            edits = made.followed_by("()") if is_class else _everywhere(scene, made, f"{made.code}()")
            yield Remedy("fix:not-called", title, cause, "Call it", edits if made.name else [])
    for keyword in filter(scene.may_have_run, scene.nodes(ast.keyword)):
        made = source(scene, keyword.part("value"))
        is_collator = keyword.name in ("data_collator", "collate_fn") and made.name.startswith("DataCollator")
        if is_collator and (tokenizer := scene.tokenizer_at(made)):
            options = ", mlm=False" * (made.name.endswith("LanguageModeling") and not scene.model_is("MaskedLM"))
            title = f"{quoted(made.code)} is never called"
            yield Remedy("fix:not-called", title, cause, "Make one", made.followed_by(f"({tokenizer}{options})"))


def _wants_instance(scene: Scene, site: Site, made: Site) -> bool:
    if _is_callee(site):
        return made.name.endswith("Loss") and (made != site or len(site.parent.positionals) == 2)
    if isinstance(site.parent.node, ast.withitem):
        return True
    is_unbound = isinstance(site.parent.node, ast.Attribute) and scene.says("missing 1 required.*'self'")
    return bool(is_unbound or scene.says(rf"\.{site.name} is not a Module subclass"))


def called(scene: Scene) -> Iterator[Remedy]:
    for call, _ in scene.parts(ast.Call):
        seen, given, name = scene.seen(call.function), call.positionals, call.function.code
        title = f"{quoted(name)} is not to be called here"
        if seen.type and not call.keywords and scene.says(rf"{seen.type}' object is not callable"):
            is_indexed = len(given) == 1 and (seen.is_mapping or seen.length is not None or seen.keys)
            edits = _everywhere(scene, call, f"{name}[{given[0].code}]" if given else name)
            cause = "It is a value and not a function."
            yield Remedy("fix:called", title, cause, "Use the value", edits if is_indexed or not given else [])
        is_passed = isinstance(call.parent.node, ast.keyword) or call.parent.callee in ("map", "filter", "apply")
        if seen.type == "function" and is_passed and not given and not call.keywords and seen.required:
            cause = "The function itself is to be passed, and is called later with its arguments."
            yield Remedy("fix:called", title, cause, "Pass the function", call.replaced(name))


def not_unpacked(scene: Scene) -> Iterator[Remedy]:
    for call, _ in scene.parts(ast.Call):
        takes, last = scene.seen(call.function), call.positionals[-1:]
        for given, seen in ((site, scene.seen(site)) for site in last):
            shared = {*seen.keys} & {*takes.parameters[len(call.positionals) - 1 :]}
            fits = shared and (shared == {*seen.keys} or "input_ids" in shared)
            if seen.is_mapping and fits and not seen.is_a("ModelOutput"):
                title = f"{quoted(given.code)} is passed as one argument"
                cause = f"Its keys are parameters of {quoted(call.function.code)}."
                code = (
                    call.code.replace(f"{given.code}", f"**{given.operand}", 1)
                    if given.code not in call.function.code
                    else ""
                )
                edits = _everywhere(scene, call, code) if code else given.replaced(f"**{given.operand}")
                yield Remedy("fix:not-unpacked", title, cause, "Unpack it with `**`", edits)


def iterated(scene: Scene) -> Iterator[Remedy]:
    for site, seen in scene.parts():
        target = site.parent.part("target") if getattr(site.parent.node, "iter", None) is site.node else None
        is_pair = target and len(getattr(target.node, "elts", ())) == 2 and scene.says("unpack")
        is_counted = target and re.match(r"\(?(i|idx|step|index|batch_idx),", target.code)
        code = ""
        if target and seen.is_a("int") and scene.says("not iterable"):
            code = f"range({site.code})"
        elif is_pair and is_counted and site.callee != "enumerate":
            code = f"enumerate({site.code})"
        elif is_pair and seen.is_mapping:
            code = f"{site.operand}.items()"
        elif (
            seen.is_a("Module")
            and site.parent.positionals[:1] == [site]
            and scene.says(f"'{seen.type}' object is not iter")
        ):
            code = f"{site.operand}.parameters()"
        elif (seen.length or seen.keys) and scene.says(rf"'{seen.type}' object cannot be interpreted as an int"):
            code = f"len({site.code})" if site.parent.callee == "range" or site.parent.name.startswith("num_") else ""
        if code:
            title, cause = (
                f"{quoted(site.code)} is not what is needed here",
                f"It is a {quoted(seen.type or 'loader')}.",
            )
            yield Remedy("fix:wrong-form", title, cause, f"Use {quoted(code)}", site.replaced(code))
    for site, seen in scene.parts(ast.Name) if scene.says("tuple") else ():
        for binding in site.module.reaching(site.name, site.node) if seen.is_a("tuple") and seen.length == 2 else ():
            loop = site.at(binding.node).parent
            if isinstance(loop.node, ast.For) and loop.part("iter").callee == "enumerate":
                title, cause = "The loop's variable holds a pair", "`enumerate` gives each item with its number."
                yield Remedy(
                    "fix:wrong-form", title, cause, "Unpack it", loop.part("target").replaced(f"_, {site.name}")
                )


def converted(scene: Scene) -> Iterator[Remedy]:
    """An attribute that belongs to a related type."""
    for site, seen in scene.parts(ast.Attribute) if scene.says("has no attribute") else ():
        holder = site.part("value")
        held, edits = scene.seen(holder), []
        if (
            seen.lacking
            and site.name in _TO_PLAIN
            and _is_callee(site)
            and held.is_a("float", "int", "list", "ndarray")
        ):
            edits = site.parent.replaced(holder.code)
        elif seen.lacking and held.is_a("PurePath") and hasattr(str, site.name):
            edits = holder.replaced(f"str({holder.code})")
        elif seen.lacking and held.is_a("str") and hasattr(pathlib.Path, site.name):
            edits = _as_path(scene, holder)
        elif seen.lacking and held.is_a("list") and site.name == "shape" and site.parent.code.endswith(".shape[0]"):
            edits = site.parent.replaced(f"len({holder.code})")
        title, cause = f"{quoted(holder.code)} has no {quoted(site.name)}", f"It is a {quoted(held.type)}."
        yield Remedy("fix:wrong-form", title, cause, "Treat it as that", edits)
    for site, _ in scene.parts(ast.BinOp) if scene.says("for /: 'str' and 'str'") else ():
        if isinstance(site.node.op, ast.Div) and not isinstance(site.part("left").node, ast.BinOp):  # type: ignore[attr-defined]
            title, cause = "Strings are joined with `/`", "That needs a `Path`."
            yield Remedy("fix:wrong-form", title, cause, "Make it one", _as_path(scene, site.part("left")))


def _as_path(scene: Scene, site: Site) -> list[Edit]:
    name, imports = site.name_for("pathlib.Path")
    same = (other for other in scene.nodes(type(site.node)) if other.code == site.code and other.module is site.module)
    needing = [
        other
        for other in same
        if (getattr(other.parent.node, "left", None) is other.node and isinstance(other.parent.node.op, ast.Div))  # type: ignore[attr-defined]
        or (isinstance(other.parent.node, ast.Attribute) and not hasattr(str, other.parent.name))
    ]
    return [*(edit for other in needing for edit in other.replaced(f"{name}({other.code})")), *imports]


def rows_or_columns(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("from_dict", "from_list", "from_pandas")
    seen = scene.seen(call.positionals[0]) if call and call.positionals else None
    if call and seen and call.receiver.name.endswith("Dataset"):
        new = "from_pandas" if seen.is_a("DataFrame") else "from_dict" if seen.is_mapping else "from_list"
        edits = call.function.replaced(f"{call.receiver.code}.{new}") if seen.keys or seen.leaf else []
        title, cause = f"`{call.callee}` is given a {quoted(seen.type)}", "Each form of data has its own constructor."
        yield Remedy("fix:wrong-form", title, cause, f"Use `{new}`", edits)


FOR_FAILURE = (not_called, called, not_unpacked, iterated, converted, rows_or_columns)
