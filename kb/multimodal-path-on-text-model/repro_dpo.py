import copy

from datasets import Dataset
from transformers import CLIPImageProcessor, LlavaConfig, LlavaForConditionalGeneration, LlavaProcessor
from trl import DPOConfig, DPOTrainer

import tiny

vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
model = LlavaForConditionalGeneration(LlavaConfig(vision_config=vision, text_config=tiny.model().config))
processor = LlavaProcessor(CLIPImageProcessor(), tiny.tokenizer())
tokenizer = processor.tokenizer

pairs = {"prompt": ["the cat", "a dog"], "chosen": [" is good", " ran"], "rejected": [" is bad", " sat on the mat"]}
dataset = Dataset.from_dict(pairs)

reference = copy.deepcopy(model)
args = DPOConfig(learning_rate=0.01, bf16=False, gradient_checkpointing=False, **tiny.quick())
trainer = DPOTrainer(model=model, ref_model=reference, args=args, train_dataset=dataset, processing_class=tokenizer)
trainer.train()


def check():
    metrics = trainer.evaluate(trainer.train_dataset)
    assert metrics["eval_rewards/margins"] > 0, "the model did not learn to prefer the chosen answers"
