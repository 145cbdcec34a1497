"""Pipelines that have been removed, and options that the others no longer read."""

import ast
from collections.abc import Iterator

from triage.fix.repairs.removed import defined, fails_on_5, substituted
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.rewrite.documents import Edit
from triage.rewrite.slots import literal

_LOADING = """
def {name}(task, model, tokenizer=None, device=None, framework=None, model_kwargs=None, use_fast=True, **defaults):
    from transformers import {loader}, AutoTokenizer

    loading = {{key: defaults.pop(key) for key in ("torch_dtype", "dtype", "device_map", "token") if key in defaults}}
    if isinstance(model, (str, os.PathLike)):
        model = {loader}.from_pretrained(model, **loading, **(model_kwargs or {{}}))
    model = model if device in (None, -1) else model.to(device)
    tokenizer = model.name_or_path if tokenizer is None else tokenizer
    tokenizer = AutoTokenizer.from_pretrained(tokenizer) if isinstance(tokenizer, (str, os.PathLike)) else tokenizer
{body}
    run.model, run.tokenizer = model, tokenizer
    return run
"""
_SEQ2SEQ = """\
    settings = dict((getattr(model.config, "task_specific_params", None) or {}).get(task, {}))
    prefix = settings.pop("prefix", "")
    key = {"summarization": "summary_text", "text2text-generation": "generated_text"}.get(task, "translation_text")

    def run(texts, **options):
        options = {**settings, **defaults, **options}
        size, truncation = options.pop("batch_size", 1), options.pop("truncation", False)
        spaces = options.pop("clean_up_tokenization_spaces", False)
        if "src_lang" in options:
            tokenizer.src_lang = options.pop("src_lang")
        if "tgt_lang" in options:
            options["forced_bos_token_id"] = tokenizer.convert_tokens_to_ids(options.pop("tgt_lang"))
        texts, replies = [prefix + text for text in ([texts] if isinstance(texts, str) else texts)], []
        for start in range(0, len(texts), size):
            inputs = tokenizer(texts[start : start + size], padding=True, truncation=truncation, return_tensors="pt")
            ids = model.eval().generate(**inputs.to(model.device), **options)
            replies += tokenizer.batch_decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=spaces)
        return [{key: text} for text in replies]
"""
_ANSWERS = """
    def answer(question, context, top_k=1, max_answer_len=15, max_seq_len=384, doc_stride=128, batch_size=1):
        length = min(max_seq_len, tokenizer.model_max_length)
        windows = tokenizer(
            question, context, truncation="only_second", max_length=length, stride=min(doc_stride, length // 2),
            padding=True, return_overflowing_tokens=True, return_offsets_mapping=True, return_tensors="pt",
        )
        with torch.no_grad():
            outputs = model.eval()(**{name: windows[name].to(model.device) for name in tokenizer.model_input_names})
        found = []
        for row, offsets in enumerate(windows["offset_mapping"].tolist()):
            outside = torch.tensor([part != 1 for part in windows.sequence_ids(row)])
            starts = outputs.start_logits[row].cpu().masked_fill(outside, -1e4).softmax(-1)
            ends = outputs.end_logits[row].cpu().masked_fill(outside, -1e4).softmax(-1)
            best = torch.outer(starts, ends).triu().tril(max_answer_len - 1).flatten().topk(top_k)
            for score, at in zip(best.values.tolist(), best.indices.tolist()):
                start, end = offsets[at // len(offsets)][0], offsets[at % len(offsets)][1]
                found.append({"score": score, "start": start, "end": end, "answer": context[start:end]})
        found.sort(key=lambda item: -item["score"])
        return found[0] if top_k == 1 else found[:top_k]

    def run(question, context=None, **options):
        if isinstance(question, dict):
            question, context = question["question"], question["context"]
        if isinstance(question, str):
            return answer(question, context, **{**defaults, **options})
        contexts = context if isinstance(context, list) else [context] * len(question)
        return [run(*pair, **options) for pair in zip(question, contexts)]
"""
_DEFINITIONS = {
    "seq2seq_pipeline": _LOADING.format(name="seq2seq_pipeline", loader="AutoModelForSeq2SeqLM", body=_SEQ2SEQ),
    "answer_pipeline": _LOADING.format(name="answer_pipeline", loader="AutoModelForQuestionAnswering", body=_ANSWERS),
}
_IMPORTS = {"seq2seq_pipeline": ("import os",), "answer_pipeline": ("import os", "import torch")}
_EFFECTS = {
    "seq2seq_pipeline": "Several sequences for each of several texts come as one flat list.",
    "answer_pipeline": "An answer is not widened to whole words, and scores differ a little.",
}
# By the start of the task's name: its class, and the checkpoint that it loaded when it was given none.
_TASKS = {
    "summarization": ("SummarizationPipeline", "sshleifer/distilbart-cnn-12-6"),
    "translation": ("TranslationPipeline", "google-t5/t5-base"),
    "text2text-generation": ("Text2TextGenerationPipeline", "google-t5/t5-base"),
    "question-answering": ("QuestionAnsweringPipeline", "distilbert/distilbert-base-cased-distilled-squad"),
}


def _remedy(task: str, name: str, edits: list[Edit]) -> Remedy:
    return Remedy(
        "seq2seq-pipelines-removed" if name == "seq2seq_pipeline" else "fix:removed-pipeline",
        f"The `{task}` pipeline has been removed",
        "transformers 5 leaves this task to the model's own class.",
        "Define a small function that calls the model and returns the same rows",
        edits,
        _EFFECTS[name],
    )


def _function_for(task: str) -> str:
    return "answer_pipeline" if task == "question-answering" else "seq2seq_pipeline"


def removed_task(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("pipeline")
    found = scene.says(rf"(?:[Tt]ask |KeyError: .)({'|'.join(_TASKS)})")
    if not (call and found):
        return
    name = _function_for(found[1])
    edits = defined(call, _DEFINITIONS[name], _IMPORTS[name])
    for other in call.calls("transformers.pipeline") or [call]:
        given = other.argument("task", 0)
        written = str(literal(given.origin().code)) if given else ""
        task = found[1] if other == call else next((task for task in _TASKS if written.startswith(task)), "")
        if task and _function_for(task) == name:
            edits += other.function.replaced(name)
            edits += [] if other.argument("model", 1) else other.with_keyword("model", other.literal(_TASKS[task][1]))
    yield _remedy(found[1], name, edits)


def removed_class(scene: Scene) -> Iterator[Remedy]:
    for task, (old, _) in _TASKS.items():
        if scene.stack and scene.says(rf"(cannot import name|has no attribute) '?{old}\b"):
            name, here = _function_for(task), scene.stack[0]
            made = f'def {old}(model, tokenizer=None, task="{task}", **options):\n'
            made += f"    return {name}(task, model, tokenizer, **options)"
            code = made if f"def {name}(" in here.module.code else f"{_DEFINITIONS[name]}\n\n{made}"
            yield _remedy(task, name, substituted(here, old, code, _IMPORTS[name]))


def all_scores(scene: Scene) -> Iterator[Remedy]:
    if not (
        scene.mentions("return_all_scores")
        and fails_on_5(scene)
        and scene.says("(Type|Key|Index|Attribute|Value)Error")
    ):
        return
    edits = []
    for call in scene.nodes(ast.Call):
        slot = call.slot("return_all_scores") if call.keywords else None
        if slot and slot.value is True and not call.slot("top_k"):
            edits += [slot.renamed("top_k"), *(slot.set_to("None") or ())]
            edits += [] if call.callee.lower().endswith("pipeline") else _as_batch(call.argument("inputs", 0))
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
    call = scene.running("pipeline") if scene.says("'dict' object has no attribute") else None
    given = call.argument("config") if call else None
    if given and isinstance(given.origin().node, ast.Dict):
        title, cause = "`pipeline` is given a dict as its `config`", "It takes generation settings as keywords."
        edits = given.at(given.module.parents[given.node]).replaced(f"**{given.code}")
        yield Remedy("fix:pipeline-config", title, cause, "Pass them as keywords", edits)


FOR_FAILURE = (removed_task, removed_class, settings_as_config, all_scores)
