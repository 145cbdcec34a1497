from pathlib import Path

from transformers import AutoTokenizer

import tiny

model_name = tiny.checkpoint()
for file in ("tokenizer_config.json", "special_tokens_map.json"):
    tiny.update_json(Path(model_name, file), unk_token="", bos_token="", eos_token="")

tokenizer = AutoTokenizer.from_pretrained(model_name)
unknown = tokenizer.convert_tokens_to_ids("zebra")


def check():
    assert (unknown, tokenizer.eos_token_id) == (tiny.VOCABULARY["<unk>"], tiny.VOCABULARY["</s>"]), "other ids"
