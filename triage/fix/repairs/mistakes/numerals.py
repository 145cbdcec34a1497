"""A number that arrives as a string, a count that arrives as a float, and a number that is joined to text."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.origins import config_slots_of, dest, flag_slots, flags, scripts, source, trail
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.seen import Seen
from triage.fix.repairs.sites import Site
from triage.rewrite.documents import Edit
from triage.rewrite.trees import scalar

_COUNTS = (
    r"(?i)(size|steps?|len|length|workers|seed|dim|tokens|beams|layers|labels|classes|rank|\br|_r)$|"
    r"^(num|n)_(?!.*epoch)"
)
_AMOUNTS = rf"{_COUNTS}|(lr|rate|ratio|decay|dropout|epochs?|alpha|eps|epsilon|norm|temperature|momentum)$"
_WANTS_INTEGER = (
    r"float\d*' object cannot be interpreted as an integer|positive integer|got \(?float|not '?float|"
    r"slice indices must be|non-int of type 'float'|expected int, got float|element of type float|type 'int'"
)
_ENVIRONMENT = r"(os\.)?(environ\.get\(|getenv\(|environ\[)"


def _at_crash(scene: Scene) -> list[Seen]:
    """The values on the failing lines of libraries, and in the user's failing expression."""
    records = (record for record in scene.inspected if not record["own"])
    values = [Seen.of(value) for record in records for value in record["values"].values()]
    values += map(scene.seen, _failing(scene))
    return [*values, *(value.leaf for value in values if value.leaf)]


def _failing(scene: Scene) -> list[Site]:
    return [site for whole in scene.stack[:1] for site in (scene.failing_expression or whole).within(ast.expr)]


def _kind(*values: object) -> str:
    return "int" if all(type(scalar(str(value))) is int for value in values) else "float"


def _is_number(value: object) -> bool:
    return type(scalar(str(value))) in (int, float)


def strings(scene: Scene) -> Iterator[Remedy]:
    """With the other settings that are plainly wrong in the same way, since they may fail with the same words."""
    culprits = {scalar(value.numeral) for value in _at_crash(scene) if value.numeral}
    culprits |= {scalar(site.constant) for site in _failing(scene) if isinstance(site.constant, str)}
    if not scene.says(r"\bstr\b|non-int of type|positive integer|string formatting|<U\d|has to be a") or _joined(scene):
        return
    wrong = {value for value in culprits if _is_number(value)}
    edits = [*_untyped_flags(scene, wrong), *_in_configs(scene, wrong), *_in_code(scene, wrong), *_fields(scene, wrong)]
    title = "A number is read as a string"
    cause = "Flags, variables of the environment and anything in quotes are text, and so is `2e-4` in YAML."
    yield Remedy("fix:number-as-string", title, cause, "Make it a number where it is set", edits)
    for site in (site for site in _failing(scene) if site.is_read):
        made, seen = source(scene, site), scene.seen(site)
        if seen.numeral:
            edits = made.replaced(f"{_kind(seen.numeral)}({made.code})")
        elif seen.leaf and seen.leaf.numeral and seen.depth == 1 and site.parent.callee:
            edits = site.replaced(f"[{_kind(seen.leaf.numeral)}(value) for value in {site.code}]")
        else:
            continue
        yield Remedy("fix:number-as-string", title, "What is read from a text file is text.", "Convert it", edits)


def _untyped_flags(scene: Scene, wrong: set[object]) -> Iterator[Edit]:
    given = {slot.name.replace("-", "_"): slot.value for slot in flag_slots(scene)}
    command = " ".join(scene.rehearsal.workspace.command)
    given |= {name.replace("-", "_"): scalar(value) for name, value in re.findall(r"--([\w-]+)[ =](\S+)", command)}
    for flag in flags(scene):
        default, kind, name = flag.argument("default"), flag.argument("type"), dest(flag)
        values = [value for value in (default and default.origin().constant, given.get(name)) if value is not None]
        if values and all(map(_is_number, values)) and not flag.slot("action") and (not kind or kind.code == "str"):
            is_wrong = {scalar(str(value)) for value in values} & wrong or re.search(_AMOUNTS, name)
            yield from flag.with_keyword("type", _kind(*values)) if is_wrong and not _is_converted(scene, name) else ()


def _is_converted(scene: Scene, name: str) -> bool:
    reads = [site for site in scene.nodes(ast.Attribute) if site.name == name]
    return any(site.parent.callee in ("join", "split") or site.parent.name == "split" for site in reads)


def _in_configs(scene: Scene, wrong: set[object]) -> Iterator[Edit]:
    for slot in config_slots_of(scene):
        written = slot.document.text[slice(*slot.value_span)]
        text = written.strip("'\"")
        if _is_number(text) and (scalar(text) in wrong or re.search(_AMOUNTS, slot.name)):
            found = re.fullmatch(r"(-?\d+)(\.\d*)?[eE]([-+]?)(\d+)", text) if slot.document.kind == "yaml" else None
            text = f"{found[1]}{found[2] or '.0'}e{found[3] or '+'}{found[4]}" if found else text
            yield from [slot.document.edit(*slot.value_span, text)] if text != written else ()


def _in_code(scene: Scene, wrong: set[object]) -> Iterator[Edit]:
    reads = [site for site in (*scene.nodes(ast.Call), *scene.nodes(ast.Subscript)) if _is_variable(site)]
    for site in reads:
        name = site.name or str(site.positionals[0].constant)
        values = [item.constant for item in site.positionals[1:]]
        values += [
            found for item in scripts(scene) for found in re.findall(rf"\b{re.escape(name)}=\W?([-\w.]+)", item.text)
        ]
        is_wrong = {scalar(str(value)) for value in values} & wrong or re.search(_AMOUNTS, name)
        if values and all(map(_is_number, values)) and is_wrong and site.parent.callee not in ("int", "float"):
            yield from site.replaced(f"{_kind(*values)}({site.code})")
    for site in scene.nodes(ast.Constant):
        if isinstance(site.constant, str) and _is_number(site.constant) and (name := _setting_of(site)):
            yield from (
                site.replaced(site.constant) if scalar(site.constant) in wrong or re.search(_AMOUNTS, name) else ()
            )


def _fields(scene: Scene, wrong: set[object]) -> Iterator[Edit]:
    """Of a dataclass that a parser fills by their types."""
    given = {slot.name: slot.value for slot in flag_slots(scene)}
    for site in (site for site in scene.nodes(ast.AnnAssign) if site.part("annotation").code == "str"):
        if given.get(site.part("target").name) in wrong:
            yield from site.part("annotation").replaced(_kind(given[site.part("target").name]))


def _is_variable(site: Site) -> bool:
    head = site.function.code + "(" if site.positionals else site.part("value").code + "[" if site.name else ""
    return bool(re.fullmatch(_ENVIRONMENT, head)) and (site.is_read or bool(site.positionals))


def _setting_of(value: Site) -> str:
    """The name that an expression is given, as a variable, a keyword or a dict's item."""
    parent = value.parent.node
    if isinstance(parent, ast.Dict) and value.node in parent.values:
        key = parent.keys[parent.values.index(value.node)]
        return str(value.at(key).constant) if key else ""
    if isinstance(parent, ast.Assign | ast.AnnAssign):
        target = value.at(parent.targets[0] if isinstance(parent, ast.Assign) else parent.target)
        return "" if "environ" in target.code else target.name
    return value.parent.name if isinstance(parent, ast.keyword) and value.parent.parent.callee != "add_argument" else ""


def counts(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(_WANTS_INTEGER):
        return
    floats = {value.number for value in _at_crash(scene) if value.is_a("float")}
    named = [site.part("value") for site in scene.nodes(ast.keyword) if re.search(_COUNTS, site.name)]
    named = [
        site for site in named if not re.search(r"(test|train)_size|(warmup|eval|save|logging)_steps", site.parent.name)
    ]
    here = [site for site, seen in scene.parts() if seen.is_a("float") and not isinstance(site.parent.node, ast.BinOp)]
    here = [site for site in here if not isinstance(site.parent.node, ast.keyword) or site in named]
    groups = [
        [edit for site in here for edit in _whole(scene, site)],
        [e for site in named for e in _whole(scene, site)],
    ]
    for slot in (*config_slots_of(scene), *flag_slots(scene)):
        if type(slot.value) is float and slot.value in floats and slot.value % 1 == 0 and re.search(_COUNTS, slot.name):
            groups[1] += slot.set_to(str(int(slot.value))) or []
    for edits in groups:
        title, cause = "A count is a float", "`/` and a product with a fraction give floats, and so does `1e3`."
        effect = "A fraction is rounded down."
        yield Remedy("fix:float-count", title, cause, "Make it an integer", list(dict.fromkeys(edits)), effect)


def _whole(scene: Scene, site: Site) -> list[Edit]:
    sites = trail(scene, site)
    for flag in (flag for flag in flags(scene) if dest(flag) in (item.name for item in sites)):
        if (kind := flag.argument("type")) and kind.code == "float":
            return kind.replaced("int")
    made = sites[-1]
    if isinstance(made.constant, float) and made.constant % 1 == 0:
        return made.replaced(str(int(made.constant)))
    operands = [source(scene, item) for item in made.within(ast.Name, ast.Attribute, ast.Constant)]
    is_divided = any(isinstance(item.node.op, ast.Div) for item in made.within(ast.BinOp))  # type: ignore[attr-defined]
    is_float = is_divided or any(isinstance(item.constant, float) for item in operands)
    inner = [item for item in made.within(ast.BinOp) if item != made and isinstance(item.node.op, ast.Div)]  # type: ignore[attr-defined]
    if len(inner) == 1 and inner[0].parent.code.endswith(f"* {inner[0].part('right').code}"):  # Whole blocks.
        return inner[0].replaced(inner[0].code.replace("/", "//"))
    is_rounded = made.callee in ("ceil", "floor") and made.code.startswith("np")
    is_computed = isinstance(made.node, ast.BinOp) or made.callee in ("min", "max")
    return made.replaced(f"int({made.code})") if (is_computed and is_float) or is_rounded else []


def _joined(scene: Scene) -> list[Edit]:
    """Each operand that is not text, in a sum that has words in it."""
    for site, _ in scene.parts(ast.BinOp) if scene.says(r"concatenate str|for \+: .*'str'") else ():
        terms = [item.part(side) for item in site.within(ast.BinOp) for side in ("left", "right")]
        terms = [term for term in terms if not (isinstance(term.node, ast.BinOp) and isinstance(term.node.op, ast.Add))]
        kinds = ("int", "float", "PurePath", "number")
        if any(
            isinstance(term.constant, str) or (scene.seen(term).is_a("str") and not scene.seen(term).numeral)
            for term in terms
        ):
            outer = (term for term in terms if isinstance(term.parent.node.op, ast.Add))  # type: ignore[attr-defined]
            return [e for term in outer if scene.seen(term).is_a(*kinds) for e in term.replaced(f"str({term.code})")]
    return []


def joined_to_text(scene: Scene) -> Iterator[Remedy]:
    title, cause = "A number or a path is added to a string", "`+` joins only strings."
    yield Remedy("fix:not-text", title, cause, "Convert it with `str`", _joined(scene))


def with_units(scene: Scene) -> Iterator[Remedy]:
    """A currency's sign or a percent sign. A comma may be a decimal mark, so a number that has one is left."""
    found = scene.says(r"convert string to float: '(?:([$€£])[\d.]+|[\d.]+ ?([%$€£]))'")
    call = scene.running("astype", "float") if found else None
    if found and call:
        sign = call.literal(f"{found[1] or found[2]} ")
        text = call.receiver if call.callee == "astype" else call.positionals[0]
        edits = text.followed_by(f"{'.str' * (call.callee == 'astype')}.strip({sign})")
        title, cause = "The numbers are written with a unit", f"`{found[1] or found[2]}` is no part of a float."
        yield Remedy("fix:number-as-string", title, cause, "Strip it first", edits)


FOR_FAILURE = (joined_to_text, strings, counts, with_units)
