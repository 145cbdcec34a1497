"""A flag or a key that the script's own parser does not have."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.common import as_seq2seq
from triage.fix.repairs.mistakes.keywords import OF_SEQ2SEQ
from triage.fix.repairs.mistakes.names import misnamed
from triage.fix.repairs.origins import config_slots_of, flag_slots, flags
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.similar import meant

_REFUSED = r"(?:unrecognized arguments|not used by the HfArgumentParser):(.*)"


def flag_name(scene: Scene) -> Iterator[Remedy]:
    """Where the command itself has the wrong flag, no file can be edited, so the parser learns that spelling too."""
    found = scene.says(_REFUSED)
    declared = {str(site.constant)[2:]: site for flag in flags(scene) for site in flag.positionals}
    fields = [site.part("target").name for site in scene.nodes(ast.AnnAssign) if scene.mentions("ArgumentParser((")]
    slots = [*flag_slots(scene), *config_slots_of(scene)]
    given = {*(slot.name for slot in slots), *(word[2:] for word in scene.rehearsal.workspace.command)}
    pairs, edits = {}, []
    for old in re.findall(r"(?:--|(?<=[\[ ]'))([a-zA-Z][\w-]*)", found[1]) if found else ():
        names = [*declared, *fields]
        if not (new := meant(old, names, [name for name in names if name.replace("-", "_") not in given])):
            continue
        written = [slot for slot in slots if slot.document.text[slice(*slot.name_span)] == old]
        edits += [slot.renamed(new) for slot in written]
        if not written and (site := declared.get(new)):
            edits += site.replaced(f"{site.code}, {site.literal(f'--{old}')}")
        pairs[old] = new
    if pairs:
        yield misnamed("flag", ", ".join(pairs), ", ".join(pairs.values()), edits)


def seq2seq_keys(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(_REFUSED)
    if not (found and any(name in found[1] for name in OF_SEQ2SEQ)):
        return
    edits = as_seq2seq(scene.trainer)
    for site in (site for site in scene.nodes(ast.Name) if site.name == "TrainingArguments"):
        name, imports = site.name_for("transformers.Seq2SeqTrainingArguments")
        edits += [*site.replaced(name), *imports]
    title, cause = "The parser is given options of generation", "They belong to `Seq2SeqTrainingArguments`."
    yield Remedy("fix:seq2seq-classes", title, cause, "Parse into that class", list(dict.fromkeys(edits)))


FOR_FAILURE = (seq2seq_keys, flag_name)
