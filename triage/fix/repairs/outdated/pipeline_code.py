"""The functions that take the place of removed pipelines in a user's file."""

from typing import NamedTuple


class Function(NamedTuple):
    name: str
    code: str
    side_effect: str
    imports: tuple[str, ...]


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
        options = {name: value for name, value in options.items() if name not in ("return_text", "return_tensors")}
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
    def answer(question, context, top_k=1, max_answer_len=15, max_seq_len=384, doc_stride=128, **options):
        top_k, may_decline = options.get("topk", top_k), options.get("handle_impossible_answer", False)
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
            outside[0] &= not may_decline
            starts = outputs.start_logits[row].cpu().masked_fill(outside, -1e4).softmax(-1)
            ends = outputs.end_logits[row].cpu().masked_fill(outside, -1e4).softmax(-1)
            scores = torch.outer(starts, ends).triu().tril(max_answer_len - 1)
            scores[0, 1:] *= not may_decline
            best = scores.flatten().topk(top_k)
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
        answers = [run(*pair, **options) for pair in zip(question, contexts)]
        return answers[0] if len(answers) == 1 else answers
"""
_CHAT = """
    def run(conversation, **options):
        if conversation and isinstance(conversation[0], list):
            replies = [run(each, **options) for each in conversation]
            return replies[0] if len(replies) == 1 else replies
        options = {**defaults, **options}
        if "max_length" not in options:
            options.setdefault("max_new_tokens", 256)
        if tokenizer.chat_template:
            prompt = tokenizer.apply_chat_template(list(conversation), add_generation_prompt=True, tokenize=False)
        else:
            prompt = "".join(turn["content"] + tokenizer.eos_token for turn in conversation)
        inputs = tokenizer(prompt, add_special_tokens=False, return_tensors="pt").to(model.device)
        reply = model.eval().generate(**inputs, **options)[0, inputs["input_ids"].shape[1] :]
        conversation.append({"role": "assistant", "content": tokenizer.decode(reply, skip_special_tokens=True)})
        return conversation
"""


def _function(name: str, loader: str, body: str, effect: str) -> Function:
    imports = ("import os", "import torch")[: 1 + ("torch." in body)]
    return Function(name, _LOADING.format(name=name, loader=loader, body=body), effect, imports)


SEQ2SEQ = _function(
    "seq2seq_pipeline",
    "AutoModelForSeq2SeqLM",
    _SEQ2SEQ,
    "Several sequences for each of several texts come as one flat list.",
)
ANSWERS = _function(
    "answer_pipeline",
    "AutoModelForQuestionAnswering",
    _ANSWERS,
    "An answer is not widened to whole words, and scores differ a little.",
)
CHAT = _function("chat_pipeline", "AutoModelForCausalLM", _CHAT, "It takes only decoder models.")
