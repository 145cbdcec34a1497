from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

import tiny

groups = []


def reward(prompts, completions, **kwargs):
    groups.extend(prompts.count(prompt) for prompt in set(prompts))
    return [float(len(completion)) for completion in completions]


args = GRPOConfig(
    per_device_train_batch_size=2,
    num_generations=8,
    **tiny.quick(max_completion_length=4, bf16=False, gradient_checkpointing=False, disable_dropout=True),
)
dataset = Dataset.from_dict({"prompt": ["the cat", "a dog", "hello world", "the tree"]})
trainer = GRPOTrainer(tiny.model(), reward, args, train_dataset=dataset, processing_class=tiny.tokenizer())
trainer.train()


def check():
    assert set(groups) == {args.num_generations}, "a prompt's group was split"
    assert min(groups) > 1, "a completion has nothing to be compared with"
