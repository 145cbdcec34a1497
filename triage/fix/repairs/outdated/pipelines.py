"""Pipelines that have been removed, and options that the others no longer read."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.outdated.pipeline_code import ANSWERS, CHAT, SEQ2SEQ
from triage.fix.repairs.outdated.removed import defined, fails_on_5, substituted
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.rewrite.documents import Edit
from triage.rewrite.slots import literal

# By the start of the task's name: its substitute, its class, and the checkpoint that it loaded when given none.
_TASKS = {
    "summarization": (SEQ2SEQ, "SummarizationPipeline", "sshleifer/distilbart-cnn-12-6"),
    "translation": (SEQ2SEQ, "TranslationPipeline", "google-t5/t5-base"),
    "text2text-generation": (SEQ2SEQ, "Text2TextGenerationPipeline", "google-t5/t5-base"),
    "question-answering": (ANSWERS, "QuestionAnsweringPipeline", "distilbert/distilbert-base-cased-distilled-squad"),
    "conversational": (CHAT, "ConversationalPipeline", "microsoft/DialoGPT-medium"),
}


def _remedy(task: str, edits: list[Edit]) -> Remedy:
    return Remedy(
        "seq2seq-pipelines-removed" if _TASKS[task][0] is SEQ2SEQ else "fix:removed-pipeline",
        f"The `{task}` pipeline has been removed",
        "transformers 5 leaves this task to the model's own class.",
        "Define a small function that calls the model and returns the same rows",
        edits,
        _TASKS[task][0].side_effect,
    )


def _running(scene: Scene) -> Site | None:
    calls = (call for call in scene.calls("transformers.pipeline") if call.statement in scene.stack)
    return next(calls, None) or scene.running("pipeline")


def removed_task(scene: Scene) -> Iterator[Remedy]:
    call, found = _running(scene), scene.says(rf"(?:[Tt]ask |KeyError: .)({'|'.join(_TASKS)})")
    if not (call and found):
        return
    new, edits, calls = _TASKS[found[1]][0], [], []
    for other in call.calls("transformers.pipeline") or [call]:
        given = other.argument("task", 0)
        written = str(literal(given.origin().code)) if given else ""
        task = found[1] if other == call else next((task for task in _TASKS if written.startswith(task)), "")
        if task and _TASKS[task][0] is new:
            calls.append(other)
            edits += other.function.replaced(new.name)
            edits += [] if other.argument("model", 1) else other.with_keyword("model", other.literal(_TASKS[task][2]))
    yield _remedy(found[1], [*defined(calls[0], new.code, new.imports), *edits] if calls else [])


def removed_class(scene: Scene) -> Iterator[Remedy]:
    for task, (new, old, _) in _TASKS.items():
        if scene.stack and scene.says(rf"(cannot import name|has no attribute) '?{old}\b"):
            here, code = scene.stack[0], f'def {old}(model, tokenizer=None, task="{task}", **options):\n'
            code += f"    return {new.name}(task, model, tokenizer, **options)"
            code = code if f"def {new.name}(" in here.module.code else f"{new.code}\n\n{code}"
            yield _remedy(task, substituted(here, old, code, new.imports))


def whole_words(scene: Scene) -> Iterator[Remedy]:
    if not scene.says("unexpected keyword argument 'ignore_subwords'"):
        return
    edits = []
    for call in scene.nodes(ast.Call):
        if slot := call.slot("ignore_subwords"):
            strategy = call.slot("aggregation_strategy")
            is_grouped = strategy and strategy.value == "simple" and slot.value is True
            edits += [slot.removed(), *((strategy and is_grouped and strategy.set_to(call.literal("first"))) or ())]
    title, cause = "`ignore_subwords` has been removed", "It chose the strategy `first` for grouped entities."
    yield Remedy("fix:whole-words", title, cause, "Say that with `aggregation_strategy`", edits)


def all_scores(scene: Scene) -> Iterator[Remedy]:
    if not (
        scene.mentions("return_all_scores")
        and fails_on_5(scene)
        and scene.says("(Type|Key|Index|Attribute|Value)Error")
    ):
        return
    edits, makers = [], scene.calls("transformers.pipeline|transformers.*Pipeline")
    for call in scene.nodes(ast.Call):
        slot = call.slot("return_all_scores") if call.keywords else None
        if slot and slot.value is True and not call.slot("top_k"):
            edits += [slot.renamed("top_k"), *(slot.set_to("None") or ())]
            edits += [] if call in makers else _as_batch(call.argument("inputs", 0))
    yield Remedy(
        "fix:all-scores",
        "The pipeline ignores `return_all_scores`",
        "It returns only the best label, so the result has one level fewer.",
        "Ask for every label with `top_k=None`",
        edits,
        "The labels come best first, and no longer in the order of their ids. Pick one by its name.",
    )


def _as_batch(text: Site | None) -> list[Edit]:
    """With `top_k` in the call itself, one text gives a flat list."""
    if text is None or isinstance(text.origin().node, ast.List | ast.ListComp):
        return []
    is_text = isinstance(text.origin().node, ast.Constant | ast.JoinedStr)
    return text.replaced(f"[{text.code}]" + ("" if is_text else f" if isinstance({text.code}, str) else {text.code}"))


def settings_as_config(scene: Scene) -> Iterator[Remedy]:
    call = _running(scene) if scene.says("'dict' object has no attribute") else None
    given = call.argument("config") if call else None
    if given and isinstance(given.origin().node, ast.Dict):
        title, cause = "`pipeline` is given a dict as its `config`", "It takes generation settings as keywords."
        edits = given.at(given.module.parents[given.node]).replaced(f"**{given.code}")
        yield Remedy("fix:pipeline-config", title, cause, "Pass them as keywords", edits)


FOR_FAILURE = (removed_task, removed_class, whole_words, settings_as_config, all_scores)
