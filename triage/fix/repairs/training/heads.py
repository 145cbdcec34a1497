"""A model that is loaded without the head that the script uses, or with heads that do not fit."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene

_CAUSAL = r"gpt|llama|qwen|mistral|opt|bloom|gemma|phi|falcon"
_UNEVEN = (
    r"divisible by num_heads \(got `embed_dim`: (\d+) and `num_heads`: (\d+)|"
    r"size \((\d+)\) is not a multiple of the number of attention heads \((\d+)"
)
_HEADS = {"n_embd": "n_head", "hidden_size": "num_attention_heads"}
_LACKS_A_HEAD = (
    r"did not return a loss|keyword argument 'labels'|has no attribute '(logits|loss|generate|backward|lm_head|"
    r"prepare_inputs_for_generation|start_logits)'|KeyError: '(logits|loss)'|exactly one of input_ids|decoder_input|"
    r"grad can be implicitly created only for scalar"
)


def bare_model(scene: Scene) -> Iterator[Remedy]:
    """Only for the model that the script trains itself: one that is part of the user's own module has its head."""
    bare = [site for site in scene.models if re.fullmatch(r"\w+(?<!Head)(?<!MT)(?<!Peft)Model", site.receiver.name)]
    if not (scene.says(_LACKS_A_HEAD) and len(bare) == 1) or bare[0].target.startswith("self."):
        return
    if any(site.name in ("last_hidden_state", "pooler_output") for site in scene.nodes(ast.Attribute)):
        return
    if task := _task(scene):
        name, imports = bare[0].name_for(f"transformers.AutoModelFor{task}")
        title, cause = "The model is loaded without a head", "A base model gives hidden states, and no logits or loss."
        edits = [*bare[0].receiver.replaced(name), *imports]
        yield Remedy("wrong-auto-class", title, cause, f"Use `AutoModelFor{task}`", edits)


def _task(scene: Scene) -> str:
    column, is_causal = scene.label[1], re.match(_CAUSAL, scene.model.get("model_type", ""))
    has_classes = any(site.slot("num_labels") for site in scene.models)
    if "start_positions" in scene.columns:
        return "QuestionAnswering"
    if scene.model.get("seq2seq") and column.get("depth", 1):
        return "Seq2SeqLM"
    if column.get("depth") and (scene.mentions("word_ids") or scene.mentions("ForTokenClassification")):
        return "TokenClassification"
    if has_classes or column.get("depth") == 0:
        return "SequenceClassification"
    return "CausalLM" if is_causal else "MaskedLM" * scene.mentions("DataCollatorForLanguageModeling")


def second_head(scene: Scene) -> Iterator[Remedy]:
    """One of two models whose logits are compared, such as a teacher, was left with the default of two classes."""
    counted = [(site, given) for site in scene.models if (given := site.argument("num_labels"))]
    if len(counted) != 1 or not scene.says(r"size of tensor [ab] \(2\)"):
        return
    first, count = counted[0]
    others = (site for site in scene.models if site != first and site.receiver.code == first.receiver.code)
    code = count.origin().code if isinstance(count.origin().constant, int) else count.code
    yield Remedy(
        "head-size-mismatch",
        "The two models have different numbers of classes",
        "Only one is given `num_labels`, and the default is 2.",
        "Give the other as many",
        [edit for site in others for edit in site.with_keyword("num_labels", code)],
        "Its head has random weights, unless its checkpoint was trained on these classes.",
    )


def attention_heads(scene: Scene) -> Iterator[Remedy]:
    """The script makes a narrower model, and leaves the number of heads as it was."""
    found = scene.says(_UNEVEN)
    if not found or scene.rehearsal.records("shrunk"):
        return
    width, heads = map(int, filter(None, found.groups()))
    count = next(count for count in range(heads, 0, -1) if width % count == 0)
    for call in scene.nodes(ast.Call):
        for name in (name for size, name in _HEADS.items() if call.slot(size) and "Config" in call.function.code):
            title, cause = f"{heads} heads do not divide a width of {width}", "Each head takes an equal part of it."
            yield Remedy("fix:head-count", title, cause, f"Use {count} heads", call.with_keyword(name, str(count)))


FOR_FAILURE = (bare_model, second_head, attention_heads)
