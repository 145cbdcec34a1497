from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import SFTConfig, SFTTrainer

import tiny

model_name = tiny.checkpoint()
model = AutoModelForCausalLM.from_pretrained(model_name)
tokenizer = AutoTokenizer.from_pretrained(model_name)
tokenizer.add_tokens(["tool"])
dataset = Dataset.from_dict({"text": ["tool hello world"]})
args = SFTConfig(**tiny.quick(bf16=False))

trainer = SFTTrainer(model=model, args=args, train_dataset=dataset, tokenizer=tokenizer)


def check():
    assert trainer.train_dataset[0]["input_ids"][0] == len(tokenizer) - 1, "the trainer used another tokenizer"
