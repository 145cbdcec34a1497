from pathlib import Path

from transformers import AutoModelForCausalLM, AutoTokenizer

import tiny

CODE = """from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast
class AcmeConfig(LlamaConfig):
    model_type = "acme"
class AcmeModel(LlamaForCausalLM):
    config_class = AcmeConfig
class AcmeTokenizerFast(PreTrainedTokenizerFast):
    pass
"""
model_name = tiny.checkpoint()
Path(model_name, "acme.py").write_text(CODE)
classes = {"AutoConfig": "acme.AcmeConfig", "AutoModelForCausalLM": "acme.AcmeModel"}
tiny.update_json(Path(model_name, "config.json"), model_type="acme", auto_map=classes)
classes = {"AutoTokenizer": [None, "acme.AcmeTokenizerFast"]}
tiny.update_json(Path(model_name, "tokenizer_config.json"), tokenizer_class="AcmeTokenizerFast", auto_map=classes)

model = AutoModelForCausalLM.from_pretrained(model_name)
tokenizer = AutoTokenizer.from_pretrained(model_name)


def check():
    assert (type(model).__name__, type(tokenizer).__name__) == ("AcmeModel", "AcmeTokenizerFast")
    assert model(**tokenizer("the cat", return_tensors="pt")).logits.isfinite().all()
