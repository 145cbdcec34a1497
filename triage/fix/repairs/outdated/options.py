"""Removed options that reach the library by a way that `check` can't follow, such as `**vars(args)`."""

import ast
import re
from collections.abc import Iterator

from triage.check.libraries import Libraries
from triage.check.rules.options import fault_of
from triage.check.scan import Scan
from triage.check.signatures import Signature, of_library
from triage.fix.repairs.origins import setting_changed
from triage.fix.repairs.outdated.flags import listed_flags
from triage.fix.repairs.outdated.removed import defined, library_bases
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.releases.migrations import ROWS, Migration, for_keyword
from triage.rewrite import Insert, Keyword
from triage.rewrite.arguments import Given
from triage.rewrite.documents import Edit
from triage.rewrite.keywords import changed
from triage.rewrite.names import resolve
from triage.rewrite.slots import Slot, config_slots, key_slot, keyword_slot, literal
from triage.rewrite.templates import fill

_REFUSED = r"(?:(\w+)\.)?(\w+)\(\) got an unexpected keyword argument '(\w+)'"
_UNUSED = r"Some keys are not used by the HfArgumentParser: \['(\w+)"


def removed_option(scene: Scene) -> Iterator[Remedy]:
    refused, unused = scene.says(_REFUSED), scene.says(_UNUSED)
    if not scene.stack or not (found := refused or unused):
        return
    libraries = Libraries(scene.rehearsal.workspace.packages, scene.rehearsal.pipeline.settings.cache_dir)
    name = found[found.lastindex or 0]
    signatures = (of_library(libraries, callee) for callee in _callees(scene, refused))
    signature = next((item for item in signatures if _row(item, libraries, name)), None)
    if signature is None:
        return
    words = set(re.findall(r"\w+", " ".join(map(scene.project.text, scene.used))))
    others = sorted(words & {row.name for row in ROWS} - {name})
    rows = list(filter(None, (_row(signature, libraries, word) for word in (name, *others))))
    title = f"`{signature.name.partition('.')[2]}` has no option `{name}`"
    cause, identity = "An earlier release took it.", rows[0].entry or "fix:removed-option"
    each = [(row, _where_written(scene, Scan(scene.project, libraries), signature, row.name)) for row in rows]
    if each[0][1]:
        done = [row for row, edits in each if edits]
        edits = list(dict.fromkeys(edit for _, edits in each for edit in edits))
        yield Remedy(identity, title, cause, "; ".join(row.advice for row in done), edits, _lost(done))
    action = "Translate the old options where they are passed, so that your settings keep their names"
    yield Remedy(identity, title, cause, action, _where_passed(scene, signature, rows), _lost(rows))


def _lost(rows: list[Migration]) -> str:
    return " ".join(f"`{row.name}`: {row.lost}" for row in rows if row.lost)


def _callees(scene: Scene, refused: re.Match[str] | None) -> list[str]:
    if refused is None:
        return ["transformers.Seq2SeqTrainingArguments"]
    if scene.running("from_pretrained"):
        return ["transformers.AutoModel.from_pretrained"]
    owner, method = refused[1] or "", "" if refused[2] == "__init__" else f".{refused[2]}"
    return [name + method for name in (*library_bases(scene, owner), f"transformers.{owner}", f"trl.{owner}")]


def _row(signature: Signature, libraries: Libraries, name: str) -> Migration | None:
    row = for_keyword(signature.names, name)
    if not (row and row.rewrites) or name in signature.keywords or getattr(row.rewrites[0], "move_to", None):
        return None
    is_gone = libraries.at_least(row.since) if row.since else bool(signature.keywords)
    return row if is_gone and (signature.open or not row.successor or row.successor in signature.keywords) else None


def _mappings(scene: Scene, name: str) -> Iterator[Given]:
    """Each config, dict and call that may hold options. `tokenizer` is too common a name to look for far away."""
    running = [call for site in scene.stack for call in site.within(ast.Call)]
    for call in running if name == "tokenizer" else scene.nodes(ast.Call):
        ref = resolve(call.project, call.module, call.function.node)
        is_library = ref and not ref.module and not ref.name.startswith(("builtins.", "functools.", "dataclasses."))
        if not is_library:
            yield Given([keyword_slot(call.module, item.node) for item in call.keywords if item.node.arg])  # type: ignore[arg-type, attr-defined]
    for site in scene.nodes(ast.Dict) if name != "tokenizer" else ():
        assert isinstance(site.node, ast.Dict)
        pairs = zip(site.node.keys, site.node.values, strict=True)
        slots = (key_slot(site.module, "dict", key, value) for key, value in pairs if isinstance(key, ast.Constant))
        yield Given(list(filter(None, slots)))
    for document in filter(None, map(scene.project.config, scene.used if name != "tokenizer" else ())):
        yield from (Given(config_slots(document, mapping)) for mapping in document.tree.mappings())


def _where_written(scene: Scene, scan: Scan, signature: Signature, name: str) -> list[Edit]:
    """Nothing if the user's code also reads the option by its old name."""
    holders = [(given, slot) for given in _mappings(scene, name) if (slot := given.get(name))]
    keys = sum(slot.syntax == "dict" for _, slot in holders)
    strings = [site for site in scene.nodes(ast.Constant) if site.code.strip("\"'-") == name]
    kinds = (ast.Attribute, ast.arg, ast.AnnAssign) * (name != "tokenizer")
    named = (site for kind in kinds for site in scene.nodes(kind))
    if len(strings) > keys or any(re.search(rf"^{name}\b|\.{name}$", site.code) for site in named):
        return []
    return [edit for given, slot in holders for edit in _migrated(scene, scan, signature, given, slot)]


def _migrated(scene: Scene, scan: Scan, signature: Signature, given: Given, slot: Slot) -> list[Edit]:
    fault, edits = fault_of(scan, signature, given, slot), []
    for rewrite in fault.advice.rewrites if fault and fault.advice else ():
        if isinstance(rewrite, Keyword) and (own := given.get(rewrite.name)):
            edits += changed(own, given, rewrite, {})
        elif isinstance(rewrite, Insert) and slot.value is not ... and slot.code:
            here = scene.stack[0]
            edits += here.before(fill(rewrite.code, {f"arg_{slot.name}": slot.code}) or "")
            edits += [edit for line in rewrite.imports for edit in here.importing(line)]
        else:
            return []
    return edits


def _where_passed(scene: Scene, signature: Signature, rows: list[Migration]) -> list[Edit]:
    calls = [call for site in scene.stack for call in site.within(ast.Call)]
    parsed = [call.argument("args", 0) for call in calls if call.callee == "parse_dict"]
    spread = [[call.at(item.node.value) for item in call.keywords if not item.node.arg] for call in calls]  # type: ignore[attr-defined]
    given: list[Site] = list(filter(None, parsed)) or next(filter(None, spread), [])
    if not given:
        return []
    kind = "trainer_" if "Trainer" in signature.name else "loader_" if "from_pretrained" in signature.name else ""
    name, lines = (
        f"current_{kind}options",
        [line for row in sorted(rows, key=lambda row: row.name) for line in _lines(row)],
    )
    code = "\n    ".join([f"def {name}(options):", "options = dict(options)", *lines, "return options"])
    whole = given[0].at(given[0].module.tree)
    earlier = next((site for site in whole.within(ast.FunctionDef) if site.code.startswith(f"def {name}(")), None)
    imports = ("import os",) * ("os.environ" in code)
    edits = [edit for site in given if not site.code.startswith(name) for edit in site.replaced(f"{name}({site.code})")]
    if earlier:
        return [*edits, *earlier.replaced(code), *(edit for line in imports for edit in earlier.importing(line))]
    return [*edits, *defined(given[0], code, imports)]


def _lines(row: Migration) -> list[str]:
    """A false value was each option's default, or did nothing."""
    first, taken = row.rewrites[0], f'options.pop("{row.name}", None)'
    if isinstance(row.rewrites[-1], Insert):
        return [f"if value := {taken}:", f"    {fill(row.rewrites[-1].code, {f'arg_{row.name}': 'value'})}"]
    if not isinstance(first, Keyword) or first.remove:
        return [taken]
    value = fill(first.value or "$value", {"value": "True" if " if $value " in first.value else "value"}) or ""
    value = f'options.get("{first.rename}") or value' if row.name == "warmup_ratio" else value
    return [f"if {'value := ' * ('value' in value)}{taken}:", f'    options["{first.rename}"] = {value}']


def removed_value(scene: Scene) -> Iterator[Remedy]:
    for row in (row for row in ROWS if row.value_only and row.rewrites):
        old, new = literal(row.if_value), literal(getattr(row.rewrites[0], "value", ""))
        if isinstance(old, str) and isinstance(new, str) and scene.says(rf"\b{old}\b.? is not a valid|choice: '{old}'"):
            title, cause = f"`{row.name}` can't be `{old}`", f"It was removed in {row.since}."
            yield Remedy("fix:removed-option", title, cause, row.advice, setting_changed(scene, old, new), row.lost)


FOR_FAILURE = (removed_option, removed_value, listed_flags)
