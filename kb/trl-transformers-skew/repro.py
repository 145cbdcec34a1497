import inspect

from datasets import Dataset
from trl import DPOConfig, DPOTrainer

import tiny

pairs = Dataset.from_dict({"prompt": ["the dog is"], "chosen": [" good"], "rejected": [" bad"]})
args = DPOConfig(**tiny.quick(logging_steps=1, learning_rate=0.01, bf16=False), max_length=16)
keyword = "processing_class" if "processing_class" in inspect.signature(DPOTrainer).parameters else "tokenizer"

trainer = DPOTrainer(tiny.model(), tiny.model(), args=args, train_dataset=pairs, **{keyword: tiny.tokenizer()})
trainer.train()


def check():
    assert trainer.state.log_history[1]["rewards/margins"] > 0, "the chosen answer did not gain"
