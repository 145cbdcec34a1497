import inspect

from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import DPOConfig, DPOTrainer

import tiny

model_name = tiny.checkpoint()
tokenizer = AutoTokenizer.from_pretrained(model_name)
model = AutoModelForCausalLM.from_pretrained(model_name)

pairs = {"prompt": ["the cat", "a dog"], "chosen": [" is good", " ran"], "rejected": [" is bad", " sat on the mat"]}
dataset = Dataset.from_dict(pairs)
dataset = dataset.map(lambda row: tokenizer(row["prompt"]))

args = DPOConfig(max_length=32, learning_rate=0.01, **tiny.quick(bf16=False))
keyword = "processing_class" if "processing_class" in inspect.signature(DPOTrainer).parameters else "tokenizer"
trainer = DPOTrainer(model=model, args=args, train_dataset=dataset, **{keyword: tokenizer})
trainer.train()


def check():
    metrics = trainer.evaluate(trainer.train_dataset)
    assert metrics["eval_rewards/margins"] > 0, "the model did not learn to prefer the chosen answers"
