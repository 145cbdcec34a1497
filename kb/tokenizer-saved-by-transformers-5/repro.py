from transformers import AutoTokenizer

import tiny

model_name = tiny.checkpoint()
tiny.update_json(f"{model_name}/tokenizer_config.json", extra_special_tokens=["user", "assistant"])
tokenizer = AutoTokenizer.from_pretrained(model_name)


def check():
    assert tokenizer.encode("user : hello") == tiny.tokenizer().encode("user : hello"), "the ids changed"
