"""One thing taken for another that is much like it: a token for its id, a module for its function."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.quoting import quoted

_SPECIAL = r"(pad|eos|bos|sep|unk|cls|mask)_token(_id)?"
_NAMED_LIKE_THEIR_FUNCTION = ("tqdm", "glob", "pprint", "copy", "time", "random", "datetime")


def token_or_id(scene: Scene) -> Iterator[Remedy]:
    edits = []
    for site in scene.nodes(ast.Attribute) if scene.says(r"\bstr\b|string|\bint\b") else ():
        if not (site.is_read and re.fullmatch(_SPECIAL, site.name) and scene.may_have_run(site)):
            continue
        parent = site.parent
        taker = parent.at(parent.node.targets[0]).name if isinstance(parent.node, ast.Assign) else parent.name
        taker = "pad_token_id" if parent.callee in ("where", "masked_fill") or taker == "padding_value" else taker
        if re.fullmatch(_SPECIAL, taker) and taker.endswith("_id") != site.name.endswith("_id"):
            edits += site.replaced(f"{site.code}_id" if taker.endswith("_id") else site.code.removesuffix("_id"))
    title, cause = "A token is taken for its id, or the reverse", "`eos_token` is text, and `eos_token_id` a number."
    yield Remedy("fix:token-or-id", title, cause, "Use the other one", edits)


def no_padding_id(scene: Scene) -> Iterator[Remedy]:
    """The user's own code pads with it."""
    is_read = any(site.name == "pad_token_id" and seen.type == "NoneType" for site, seen in scene.parts(ast.Attribute))
    made = scene.tokenizers if is_read and scene.says("None") else []
    edits = [edit for site in made for edit in site.after(f"{site.target}.pad_token = {site.target}.eos_token")]
    title, cause = "The tokenizer has no padding token", "So its `pad_token_id` is `None`."
    effect = "Code that masks labels by the padding id now masks the end-of-text token too."
    yield Remedy("pad-token-missing", title, cause, "Pad with the end-of-text token", edits, effect)


def module_called(scene: Scene) -> Iterator[Remedy]:
    for call, _ in scene.parts(ast.Call) if scene.says("'module' object is not callable") else ():
        name = call.function.code
        if name in _NAMED_LIKE_THEIR_FUNCTION and scene.seen(call.function).type == "module":
            same = (call.at(node) for node in call.module.uses[name])
            edits = [edit for site in same if site.parent.callee == name for edit in site.followed_by(f".{name}")]
            title, cause = f"{quoted(name)} is the module", "Its function has the same name."
            yield Remedy("fix:module-called", title, cause, f"Call `{name}.{name}`", edits)


def factory(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"(\w+)\(\) takes 0 positional arguments")
    makers = (site for site in scene.nodes(ast.FunctionDef) if found and site.name == found[1])
    for maker in (site for site in makers if len([*site.within(ast.FunctionDef, ast.Lambda)]) > 1):
        passed = (site.part("value") for site in scene.nodes(ast.keyword))
        edits = [edit for site in passed if site.code == maker.name for edit in site.followed_by("()")]
        title, cause = f"`{maker.name}` is never called", "It makes the function that is needed."
        yield Remedy("fix:not-called", title, cause, "Call it", edits)


def other_class_in_super(scene: Scene) -> Iterator[Remedy]:
    for call, _ in scene.parts(ast.Call) if scene.says(r"NameError|super\(type, obj\)") else ():
        owner = call.module.enclosing(call.node, ast.ClassDef)
        if call.callee == "super" and owner and call.positionals and call.positionals[0].code != owner.name:
            title, cause = "`super` names another class", f"This one is `{owner.name}`."
            yield Remedy("fix:super", title, cause, "Name none", call.replaced("super()"))


def list_of_batches(scene: Scene) -> Iterator[Remedy]:
    for site, seen in scene.parts(ast.Attribute) if scene.says("'list' object has no attribute") else ():
        holder = site.part("value")
        leaf = scene.seen(holder).leaf
        if seen.lacking and leaf and leaf.is_a("Tensor") and site.name in ("numpy", "cpu", "argmax", "mean", "detach"):
            edits = holder.replaced(f"torch.{'cat' if leaf.shape else 'stack'}({holder.code})")
            title, cause = f"{quoted(holder.code)} is a list of tensors", "It has one for each batch."
            yield Remedy("fix:not-a-tensor", title, cause, "Join them", [*edits, *site.importing("import torch")])


def path_for_text(scene: Scene) -> Iterator[Remedy]:
    """A library takes only a string, alone or in a dict or a list."""
    is_refused = (
        scene.says(r"(Posix|Windows)Path") and scene.says("TypeError|AttributeError") and not scene.says("JSON")
    )
    call = next((site for site, _ in scene.parts(ast.Call)), None) if is_refused else None
    if not call or not scene.inspected or scene.inspected[0]["own"]:
        return
    edits = []
    for given in (*call.positionals, *(site.part("value") for site in call.keywords)):
        made = given.origin()
        items = [made.at(node) for node in getattr(made.node, "values", getattr(made.node, "elts", ()))]
        joined = [item for item in items if isinstance(getattr(item.origin().node, "op", None), ast.Div)]
        paths = [given] if scene.seen(given).is_a("PurePath") else joined
        edits += [edit for site in paths for edit in site.replaced(f"str({site.code})")]
    title, cause = "A `Path` is given where a string is needed", f"`{call.callee}` does not convert it."
    yield Remedy("fix:not-text", title, cause, "Convert it with `str`", edits)


def saved(scene: Scene) -> Iterator[Remedy]:
    for call, _ in scene.parts(ast.Call):
        given: list[Site] = call.positionals
        is_path = [isinstance(site.constant, str) or scene.seen(site).is_a("str", "PurePath") for site in given]
        if call.function.code == "torch.save" and is_path == [True, False]:
            edits = [*given[0].replaced(given[1].code), *given[1].replaced(given[0].code)]
            title, cause = "`torch.save` is given its arguments in another order", "The object comes first."
            yield Remedy("fix:argument-order", title, cause, "Swap them", edits)
        if call.function.code == "yaml.load" and scene.says("argument: 'Loader'"):
            title, cause = "`yaml.load` needs a loader", "It has had no default since PyYAML 6."
            yield Remedy("fix:yaml-loader", title, cause, "Use `safe_load`", call.function.replaced("yaml.safe_load"))
        if call.callee in ("dump", "dumps") and scene.says("type Namespace is not JSON"):
            held = (site for site in call.within(ast.Name) if scene.seen(site).type == "Namespace")
            whole = (site for site in held if not isinstance(site.parent.node, ast.Attribute))
            edits = [edit for site in whole for edit in site.replaced(f"vars({site.code})")]
            yield Remedy("fix:wrong-form", "JSON has no `Namespace`", "It takes a dict.", "Use `vars`", edits)


def named_parameters(scene: Scene) -> Iterator[Remedy]:
    edits = []
    is_misread = scene.says("values to unpack|'tuple' object has no attribute|'Parameter' object has no|iteration over")
    for loop in (*scene.nodes(ast.For), *scene.nodes(ast.comprehension)) if is_misread else ():
        call, count = loop.part("iter").origin(), len(getattr(loop.part("target").node, "elts", "x"))
        while call.callee == "list" and call.positionals:
            call = call.positionals[0]
        if call.callee == "parameters" and count == 2:
            edits += call.function.replaced(f"{call.receiver.code}.named_parameters")
        elif call.callee == "named_parameters" and count == 1 and scene.says("'tuple' object"):
            edits += call.function.replaced(f"{call.receiver.code}.parameters")
    title, cause = "The loop takes other items than it is given", "Only `named_parameters` yields names as well."
    yield Remedy("fix:wrong-form", title, cause, "Call the method that fits", list(dict.fromkeys(edits)))


def model_for_factory(scene: Scene) -> Iterator[Remedy]:
    given = scene.trainer.argument("model_init") if scene.trainer and scene.says("model_init should have") else None
    if given and (made := given.origin()).callee:
        title, cause = "`model_init` is given a model", "It takes a function that makes one."
        yield Remedy("fix:called", title, cause, "Pass such a function", given.replaced(f"lambda: {made.code}"))


FOR_FAILURE = (
    *(token_or_id, no_padding_id, module_called, factory),
    *(other_class_in_super, list_of_batches, path_for_text, saved),
    named_parameters,
    model_for_factory,
)
