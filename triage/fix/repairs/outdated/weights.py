"""A script that reads back the files which an earlier transformers or peft wrote."""

import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.rewrite.documents import Edit

_SAFETENSORS = {"pytorch_model.bin": "model.safetensors", "adapter_model.bin": "adapter_model.safetensors"}


def bin_file(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"(?:No such file or directory|AssertionError).*?([^'\s]*)((?:pytorch|adapter)_model\.bin)")
    is_sought = scene.says("IndexError|AssertionError") and any(
        map(scene.mentions, ("WEIGHTS_NAME", "pytorch_model.bin"))
    )
    if not (found or is_sought):
        return
    name = found[2] if found else "pytorch_model.bin"
    title = f"There is no `{name}`"
    cause = "Weights are now saved as safetensors."
    saves = [call for call in scene.calls("*.save_pretrained|*.save_model") if _saves_weights(scene, call)]
    if not (found and "checkpoint-" in found[1]):
        edits = [edit for call in saves for edit in _also_pickled(call, name)]
        effect = "The weights are written twice." if name == "pytorch_model.bin" else ""
        yield Remedy(
            "fix:bin-file", title, cause, "Write that file too" if effect else "Save in that format", edits, effect
        )
    load = scene.running("load")
    path = load.argument("f", 0) if load else None
    if load and path:
        reader, imports = load.name_for("safetensors.torch.load_file")
        other = _SAFETENSORS[name]
        new = re.sub(r"[\w.]*\bWEIGHTS_NAME", path.literal(other), path.code.replace(name, other))
        new = f"str({new}).replace({path.literal(name)}, {path.literal(other)})" if new == path.code else new
        edits = [*load.replaced(f"{reader}({new})"), *imports]
        yield Remedy("fix:bin-file", title, cause, f"Read `{other}`", edits, "The tensors load on the CPU.")


def _saves_weights(scene: Scene, call: Site) -> bool:
    owner = call.receiver.code.lower()
    is_other = any(word in owner for word in ("tok", "processor", "extractor", "config"))
    return not is_other and owner not in {site.target.lower() for site in scene.tokenizers}


def _also_pickled(call: Site, name: str) -> list[Edit]:
    is_trainer, owner = call.callee == "save_model", call.receiver.code
    given = call.argument("output_dir" if is_trainer else "save_directory", 0)
    folder, model = given.code if given else f"{owner}.args.output_dir", f"{owner}.model" if is_trainer else owner
    if name == "adapter_model.bin":
        if not is_trainer:
            return call.with_keyword("safe_serialization", "False")
        return call.after(f"{model}.save_pretrained({folder}, safe_serialization=False)")
    line = f"torch.save({model}.state_dict(), os.path.join({folder}, {call.literal(name)}))"
    return [*call.after(line), *call.importing("import os"), *call.importing("import torch")]


def vocabulary_file(scene: Scene) -> Iterator[Remedy]:
    if found := scene.says(r"No such file or directory.*?\b(vocab\.txt|vocab\.json|merges\.txt)'"):
        saves = (call for call in scene.calls("*.save_pretrained") if "tok" in call.receiver.code.lower())
        folders = ((call, call.argument("save_directory", 0)) for call in saves)
        lines = (
            (call, f"{call.receiver.code}.backend_tokenizer.model.save(str({at.code}))") for call, at in folders if at
        )
        title, cause = f"There is no `{found[1]}`", "transformers 5 saves the vocabulary only in `tokenizer.json`."
        edits = [edit for call, line in lines for edit in call.after(line)]
        yield Remedy("fix:vocabulary-files", title, cause, "Write that file too", edits)


def tied_weights(scene: Scene) -> Iterator[Remedy]:
    """A safetensors file holds each shared tensor once, and its own loader knows which those are."""
    call = scene.running("load_state_dict") if scene.says(r"Missing key\(s\) in state_dict") else None
    given = call.argument("state_dict", 0) if call else None
    path = given.origin().argument("filename", 0) if given and given.origin().callee == "load_file" else None
    if call and path:
        name, imports = call.name_for("safetensors.torch.load_model")
        title, cause = "The file lacks the tied weights", "A safetensors file holds each shared tensor once."
        edits = [*call.replaced(f"{name}({call.receiver.code}, {path.code})"), *imports]
        yield Remedy("fix:tied-weights", title, cause, "Load it with `load_model`, which restores them", edits)


def plain_module(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("save_pretrained") if scene.says("has no attribute 'save_pretrained'") else None
    folder = call.argument("save_directory", 0) if call else None
    if (
        call
        and folder
        and scene.seen(call.receiver).is_a("Module")
        and not scene.seen(call.receiver).type.endswith("Parallel")
    ):
        edits = [
            *call.replaced(f"os.makedirs({folder.code}, exist_ok=True)"),
            *_also_pickled(call, "pytorch_model.bin"),
        ]
        title, cause = "A plain `nn.Module` has no `save_pretrained`", "Only transformers' own models have it."
        effect = "Load the file with `load_state_dict`, and not with `from_pretrained`."
        yield Remedy("fix:plain-module", title, cause, "Save its state dict in that folder", edits, effect)


def within_checkpoint(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("load_state_dict")
    given = call.argument("state_dict", 0) if call else None
    found = scene.says(r"Unexpected key\(s\) in state_dict: (.*)")
    names = re.findall(r'"(\w+)"', found[1]) if found else []
    keys = [name for name in names if re.fullmatch(r"(model|net)(_state(_dict)?|_weights)?|state_dict", name)]
    if given and len(keys) == 1:
        title, cause = "The weights are one item of the checkpoint", f"They were saved under `{keys[0]}`."
        yield Remedy("fix:state-key", title, cause, "Load that", given.followed_by(f"[{given.literal(keys[0])}]"))
    if found and given and re.match(r'"module\.', found[1]):
        code = f"{{key.removeprefix({given.literal('module.')}): value for key, value in {given.operand}.items()}}"
        title, cause = "Each key starts with `module.`", "The model was saved inside a parallel wrapper."
        yield Remedy("fix:state-key", title, cause, "Load them without that", given.replaced(code))


def saved_classes(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"size mismatch for (?:classifier|score)[\w.]*: copying a param with shape torch.Size\(\[(\d+)")
    call = scene.running("load_state_dict")
    made = call.receiver.origin() if call else None
    if found and made and made.callee == "from_pretrained" and not (made.slot("num_labels") or made.slot("config")):
        title, cause = "The saved head has another number of classes", f"It has {found[1]}, and a new model has 2."
        yield Remedy("head-size-mismatch", title, cause, "Give it as many", made.with_keyword("num_labels", found[1]))


FOR_FAILURE = (bin_file, vocabulary_file, tied_weights, plain_module, within_checkpoint, saved_classes)
