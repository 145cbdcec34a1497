import json
from pathlib import Path

from transformers import AutoTokenizer


def piece(text, kind):
    """One entry of a SentencePiece model, in protobuf's wire format: neither library is there to write it."""
    body = bytes([0x0A, len(text.encode())]) + text.encode() + bytes([0x18, kind])
    return bytes([0x0A, len(body)]) + body


PIECES = {"<pad>": 3, "</s>": 3, "<unk>": 2, "▁the": 1, "▁cat": 1, "▁": 1}
model_name = "t5-checkpoint"
Path(model_name).mkdir()
Path(model_name, "spiece.model").write_bytes(b"".join(piece(*entry) for entry in PIECES.items()))
Path(model_name, "config.json").write_text(json.dumps({"model_type": "t5"}))

tokenizer = AutoTokenizer.from_pretrained(model_name)


def check():
    assert tokenizer("the cat")["input_ids"] == [3, 4, 1], "the ids are not those of spiece.model"
