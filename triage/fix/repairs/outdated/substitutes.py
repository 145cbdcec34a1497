"""Short definitions that take the place of removed helpers in a user's file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Substitute:
    does: str
    code: str
    side_effect: str = ""
    imports: tuple[str, ...] = ()


_ROWS = """
    def __len__(self):
        return len(self.examples)

    def __getitem__(self, index):
        return {}
"""
_TORCH, _DATACLASS = ("import torch",), ("from dataclasses import dataclass",)
SUBSTITUTES = {
    "TextDataset": Substitute(
        "cuts the file's tokens into blocks",
        """
class TextDataset(torch.utils.data.Dataset):
    def __init__(self, tokenizer, file_path, block_size, overwrite_cache=False, cache_dir=None):
        with open(file_path, encoding="utf-8") as file:
            ids = tokenizer.encode(file.read(), add_special_tokens=False)
        special = tokenizer.encode("")
        first = [token for token in special[:1] if token in (tokenizer.cls_token_id, tokenizer.bos_token_id)]
        size, last = block_size - len(special), special[len(first) :]
        self.examples = [first + ids[start : start + size] + last for start in range(0, len(ids) - size + 1, size)]
"""
        + _ROWS.format("torch.tensor(self.examples[index])"),
        "The tokens are not cached on disk.",
        _TORCH,
    ),
    "LineByLineTextDataset": Substitute(
        "makes a row of each line",
        """
class LineByLineTextDataset(torch.utils.data.Dataset):
    def __init__(self, tokenizer, file_path, block_size):
        with open(file_path, encoding="utf-8") as file:
            lines = [line for line in file.read().splitlines() if line.strip()]
        rows = tokenizer(lines, truncation=True, max_length=block_size)["input_ids"]
        self.examples = [{"input_ids": torch.tensor(ids)} for ids in rows]
"""
        + _ROWS.format("self.examples[index]"),
        imports=_TORCH,
    ),
    "TextDatasetForNextSentencePrediction": Substitute(
        "pairs each line with the next, or with one of another document",
        """
class TextDatasetForNextSentencePrediction(torch.utils.data.Dataset):
    def __init__(self, tokenizer, file_path, block_size, overwrite_cache=False, *, nsp_probability=0.5, **unused):
        with open(file_path, encoding="utf-8") as file:
            documents = [part.strip().splitlines() for part in file.read().split("\\n\\n") if part.strip()]
        self.examples = []
        for document in documents:
            others = [other for other in documents if other is not document] or documents
            for first, second in zip(document, document[1:]):
                is_random = random.random() < nsp_probability
                if is_random:
                    second = random.choice(random.choice(others))
                row = tokenizer(first, second, truncation=True, max_length=block_size, return_token_type_ids=True)
                row["next_sentence_label"] = int(is_random)
                self.examples.append({name: torch.tensor(value) for name, value in row.items()})
"""
        + _ROWS.format("self.examples[index]"),
        "Each half of a pair is one line. The old class joined lines up to `block_size`, and shortened some pairs.",
        (*_TORCH, "import random"),
    ),
    "DataCollatorForWholeWordMask": Substitute(
        "masks all the pieces of a word together",
        """
class DataCollatorForWholeWordMask(DataCollatorForLanguageModeling):
    def torch_mask_tokens(self, inputs, special_tokens_mask=None, **kwargs):
        pieces = [self.tokenizer.convert_ids_to_tokens(row) for row in inputs.tolist()]
        words = torch.tensor([[not piece.startswith("##") for piece in row] for row in pieces]).cumsum(1)
        masked = (torch.rand(len(inputs), inputs.shape[1] + 1) < self.mlm_probability).gather(1, words)
        masked &= ~torch.isin(inputs, torch.tensor(self.tokenizer.all_special_ids))
        draw, noise = torch.rand(inputs.shape), torch.randint_like(inputs, len(self.tokenizer))
        noise = torch.where(draw < 0.8, self.tokenizer.mask_token_id, noise)
        return torch.where(masked & (draw < 0.9), noise, inputs), inputs.masked_fill(~masked, -100)
""",
        "Each word is drawn by itself, so the masked share varies from row to row. `chinese_ref` is not read.",
        (*_TORCH, "from transformers import DataCollatorForLanguageModeling"),
    ),
    "DataCollatorForCompletionOnlyLM": Substitute(
        "masks all but the responses",
        """
def DataCollatorForCompletionOnlyLM(
    response_template, instruction_template=None, *, tokenizer, ignore_index=-100, pad_to_multiple_of=None, **unused
):
    def starts(ids, template):
        marker = tokenizer.encode(template, add_special_tokens=False) if isinstance(template, str) else template
        return [(at, at + len(marker)) for at in range(len(ids)) if marker and ids[at : at + len(marker)] == marker]

    def collate(rows):
        rows = [{"input_ids": row["input_ids"]} for row in rows]
        batch = tokenizer.pad(rows, pad_to_multiple_of=pad_to_multiple_of, return_tensors="pt")
        batch["labels"] = batch["input_ids"].new_full(batch["input_ids"].shape, ignore_index)
        for ids, labels in zip(batch["input_ids"], batch["labels"]):
            responses, turns = starts(ids.tolist(), response_template), starts(ids.tolist(), instruction_template)
            for _, start in responses if instruction_template else responses[-1:]:
                end = min((at for at, _ in turns if at >= start), default=len(ids))
                labels[start:end] = ids[start:end]
        batch["labels"][batch["attention_mask"] == 0] = ignore_index
        return batch

    return collate
""",
        "A row in which the template is not found has no labels, as before, but there is no warning. Rows are "
        "always padded.",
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
    "InputExample": Substitute(
        "holds one text or pair",
        """
@dataclass
class InputExample:
    guid: str
    text_a: str
    text_b: str = None
    label: str = None
""",
        imports=_DATACLASS,
    ),
    "InputFeatures": Substitute(
        "holds one encoded row",
        """
@dataclass
class InputFeatures:
    input_ids: list
    attention_mask: list = None
    token_type_ids: list = None
    label: float = None
""",
        imports=_DATACLASS,
    ),
    "DataProcessor": Substitute(
        "reads a tab-separated file",
        """
class DataProcessor:
    @classmethod
    def _read_tsv(cls, input_file, quotechar=None):
        with open(input_file, encoding="utf-8-sig") as file:
            return list(csv.reader(file, delimiter="\\t", quotechar=quotechar))
""",
        imports=("import csv",),
    ),
    "glue_convert_examples_to_features": Substitute(
        "encodes each example",
        """
def glue_convert_examples_to_features(
    examples, tokenizer, max_length=None, task=None, label_list=None, output_mode=None
):
    label_list = label_list or sorted({example.label for example in examples} - {None})
    number = float if output_mode == "regression" or task == "sts-b" else list(label_list).index
    features = []
    for example in examples:
        row = tokenizer(example.text_a, example.text_b, max_length=max_length, padding="max_length", truncation=True)
        label = None if example.label is None else number(example.label)
        features.append(SimpleNamespace(**{"token_type_ids": None, **row, "label": label}))
    return features
""",
        "Without `label_list`, the labels are numbered in sorted order, and not in that of the GLUE task.",
        ("from types import SimpleNamespace",),
    ),
    "cached_path": Substitute(
        "downloads a URL and leaves a path as it is",
        """
def cached_path(url_or_filename, cache_dir=None):
    return urlretrieve(url_or_filename)[0] if "://" in str(url_or_filename) else str(url_or_filename)
""",
        "A download is not kept between runs.",
        ("from urllib.request import urlretrieve",),
    ),
    "ShardedDDPOption": Substitute(
        "has the old members",
        'ShardedDDPOption = Enum("ShardedDDPOption", "SIMPLE ZERO_DP_2 ZERO_DP_3 OFFLOAD AUTO_WRAP")',
        "Nothing selects them: FairScale's sharding is gone.",
        ("from enum import Enum",),
    ),
    "Conversation": Substitute(
        "is a list of messages",
        """
class Conversation(list):
    def __init__(self, messages=()):
        super().__init__([{"role": "user", "content": messages}] if isinstance(messages, str) else messages)

    def add_user_input(self, text):
        self.append({"role": "user", "content": text})

    def append_response(self, text):
        self.append({"role": "assistant", "content": text})

    add_message = list.append
    messages = property(list)
    past_user_inputs = property(lambda self: [turn["content"] for turn in self if turn["role"] == "user"])
    generated_responses = property(lambda self: [turn["content"] for turn in self if turn["role"] == "assistant"])
""",
    ),
    "simple_accuracy": Substitute(
        "counts the matches", "def simple_accuracy(preds, labels):\n    return (preds == labels).mean()"
    ),
}
