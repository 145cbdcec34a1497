"""Removed helpers that have no successor with the same call. The user's file gets a short definition instead."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.rewrite import statements
from triage.rewrite.documents import Edit


@dataclass(frozen=True)
class Substitute:
    does: str
    code: str
    side_effect: str = ""


_DEFINITIONS = {
    "TextDataset": Substitute(
        "cuts the file's tokens into blocks",
        """
def TextDataset(tokenizer, file_path, block_size, overwrite_cache=False, cache_dir=None):
    with open(file_path, encoding="utf-8") as file:
        ids = tokenizer(file.read(), add_special_tokens=False)["input_ids"]
    return [{"input_ids": ids[start : start + block_size]} for start in range(0, len(ids) - block_size + 1, block_size)]
""",
        "The tokens are not cached on disk, and no special tokens are put around a block.",
    ),
    "LineByLineTextDataset": Substitute(
        "makes a row of each line",
        """
def LineByLineTextDataset(tokenizer, file_path, block_size):
    with open(file_path, encoding="utf-8") as file:
        lines = [line for line in file.read().splitlines() if line.strip()]
    return [{"input_ids": ids} for ids in tokenizer(lines, truncation=True, max_length=block_size)["input_ids"]]
""",
    ),
    "DataCollatorForCompletionOnlyLM": Substitute(
        "masks all but the responses",
        """
def DataCollatorForCompletionOnlyLM(response_template, instruction_template=None, *, tokenizer, mlm=False):
    def starts(ids, template):
        marker = tokenizer.encode(template, add_special_tokens=False) if isinstance(template, str) else template
        return [(at, at + len(marker)) for at in range(len(ids)) if marker and ids[at : at + len(marker)] == marker]

    def collate(rows):
        batch = tokenizer.pad([{"input_ids": row["input_ids"]} for row in rows], return_tensors="pt")
        batch["labels"] = batch["input_ids"].new_full(batch["input_ids"].shape, -100)
        for ids, labels in zip(batch["input_ids"], batch["labels"]):
            responses, turns = starts(ids.tolist(), response_template), starts(ids.tolist(), instruction_template)
            for _, start in responses if instruction_template else responses[-1:]:
                end = min((at for at, _ in turns if at >= start), default=len(ids))
                labels[start:end] = ids[start:end]
        batch["labels"][batch["attention_mask"] == 0] = -100
        return batch

    return collate
""",
        "A row in which the template is not found has no labels, as before, but there is no warning.",
    ),
    "top_k_top_p_filtering": Substitute(
        "applies the two warpers",
        """
def top_k_top_p_filtering(logits, top_k=0, top_p=1.0, filter_value=-float("inf"), min_tokens_to_keep=1):
    from transformers import TopKLogitsWarper, TopPLogitsWarper

    if top_k > 0:
        logits = TopKLogitsWarper(top_k, filter_value, min_tokens_to_keep)(None, logits)
    return TopPLogitsWarper(top_p, filter_value, min_tokens_to_keep)(None, logits) if top_p < 1 else logits
""",
    ),
}
_NUMPY = {
    **{name: name for name in ("float", "int", "object", "str", "complex")},
    **{"Inf": "{}.inf", "infty": "{}.inf", "NaN": "{}.nan", "float_": "{}.float64", "product": "{}.prod"},
}
_PIPELINE = """
def seq2seq_pipeline(task, model, tokenizer=None, device=None, **defaults):
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    model = AutoModelForSeq2SeqLM.from_pretrained(model) if isinstance(model, str) else model
    model = model if device in (None, -1) else model.to(device)
    tokenizer = tokenizer or model.name_or_path
    tokenizer = AutoTokenizer.from_pretrained(tokenizer) if isinstance(tokenizer, str) else tokenizer
    prefix = (getattr(model.config, "task_specific_params", None) or {}).get(task, {}).get("prefix", "")
    key = {"summarization": "summary_text", "text2text-generation": "generated_text"}.get(task, "translation_text")

    def generate(texts, truncation=False, **options):
        texts = [prefix + text for text in ([texts] if isinstance(texts, str) else texts)]
        inputs = tokenizer(texts, padding=True, truncation=truncation, return_tensors="pt").to(model.device)
        outputs = model.eval().generate(**inputs, **{**defaults, **options})
        return [{key: text} for text in tokenizer.batch_decode(outputs, skip_special_tokens=True)]

    return generate
"""


def _defined(site: Site, code: str) -> list[Edit]:
    """After the imports that come before the site's own top-level statement, or that it is one of."""
    module = site.module
    top = next(node for node in (site.node, *module.ancestors(site.node)) if module.parents.get(node) is module.tree)
    body, position = module.tree.body, module.tree.body.index(top)  # type: ignore[arg-type]
    rest = (node for node in body[position:] if not isinstance(node, ast.Import | ast.ImportFrom))
    following = next(rest, None)
    if following is None:
        return []
    start = module.document.line_starts[
        min(n.lineno for n in [following, *getattr(following, "decorator_list", ())]) - 1
    ]
    return [module.document.edit(start, start, f"\n{code.strip()}\n\n\n")]


def helper(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(
        r"cannot import name '(\w+)' from '(transformers|trl)|module '?(?:transformers|trl)'? has no attribute '?(\w+)"
    )
    name = (found[1] or found[3]) if found else ""
    if name not in _DEFINITIONS or not scene.stack:
        return
    definition, here = _DEFINITIONS[name], scene.stack[0]
    aliases = [site for site in here.within(ast.alias) if site.code == name]
    uses = [site for site in here.at(here.module.tree).within(ast.Attribute) if site.node.attr == name]  # type: ignore[attr-defined]
    edits = [statements.without_alias(here.module, site.node) for site in aliases]  # type: ignore[arg-type]
    edits += [edit for site in uses for edit in site.replaced(name)]
    yield Remedy(
        "completion-only-collator-removed" if "Completion" in name else "fix:removed-helper",
        f"`{name}` has been removed",
        "The installed release has nothing that takes the same arguments.",
        f"Define a `{name}` of your own, which {definition.does}",
        edits and [*edits, *_defined(uses[0] if uses and not aliases else here, definition.code)],
        definition.side_effect,
    )


def seq2seq_pipeline(scene: Scene) -> Iterator[Remedy]:
    call = scene.running("pipeline")
    if (
        call
        and call.argument("model", 1)
        and scene.says(r"task (summarization|translation|text2text)|KeyError: .translation.")
    ):
        is_defined = "def seq2seq_pipeline" in call.module.code
        yield Remedy(
            "seq2seq-pipelines-removed",
            "The summarization, translation and text2text pipelines have been removed",
            "transformers 5 leaves these tasks to `generate`.",
            "Define a small function that calls `generate` and returns the same rows",
            [*([] if is_defined else _defined(call, _PIPELINE)), *call.function.replaced("seq2seq_pipeline")],
            "The task's decoding defaults in the model's config, such as its number of beams, are not applied.",
        )


def seq2seq_batch(scene: Scene) -> Iterator[Remedy]:
    if not scene.says("has no attribute '?prepare_seq2seq_batch"):
        return
    edits = []
    for call in scene.calls("*.prepare_seq2seq_batch"):
        source, target = call.argument("src_texts", 0), call.argument("tgt_texts", 1)
        given = {item.arg: call.at(item.value).code for item in call.node.keywords if item.arg}  # type: ignore[attr-defined]
        options = {"padding": call.literal("longest"), "truncation": "True"} | given
        shared = "".join(
            f", {name}={options[name]}" for name in ("padding", "truncation", "return_tensors") if name in options
        )
        lengths = [given.get("max_length"), given.get("max_target_length", given.get("max_length"))]
        first, second = (f"{f', max_length={length}' if length else ''}{shared}" for length in lengths)
        inputs, tokenizer = f"{call.receiver.code}({source.code if source else ''}{first})", call.receiver.code
        if source and target:
            name, imports = call.name_for("transformers.BatchEncoding")
            labels = f"{tokenizer}(text_target={target.code}{second}).input_ids"
            edits += [*call.replaced(f"{name}(dict({inputs}, labels={labels}))"), *imports]
        elif source:
            edits += call.replaced(inputs)
    yield Remedy(
        "fix:removed-helper",
        "`prepare_seq2seq_batch` has been removed",
        "The tokenizer itself now encodes targets, which it takes as `text_target`.",
        "Call the tokenizer for the sources and for the targets",
        list(dict.fromkeys(edits)),
    )


def numpy_aliases(scene: Scene) -> Iterator[Remedy]:
    if scene.says(r"module 'numpy' has no attribute '\w+'|was removed in the NumPy 2"):
        edits = []
        for site in scene.nodes(ast.Attribute):
            owner, _, name = site.code.partition(".")
            edits += site.replaced(_NUMPY[name].format(owner)) if owner in ("np", "numpy") and name in _NUMPY else []
        cause = "NumPy 1.24 and 2.0 removed aliases of Python's own types and of its other names."
        yield Remedy("fix:numpy-alias", "An alias has been removed from NumPy", cause, "Use what it stood for", edits)


FOR_FAILURE = (helper, seq2seq_pipeline, seq2seq_batch, numpy_aliases)
