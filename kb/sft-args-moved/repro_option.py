from datasets import Dataset
from trl import SFTConfig, SFTTrainer

import tiny

OTHER_VALUES = {
    "max_length": 16,
    "dataset_num_proc": 1,
    "dataset_kwargs": {"add_special_tokens": False},
    "model_init_kwargs": {"attn_implementation": "eager"},
    "neftune_noise_alpha": 5.0,
}
dataset = Dataset.from_dict({"text": ["the cat sat . " * 4] * 600})
settings, value = tiny.quick(bf16=False), OTHER_VALUES.get("packing", True)
trainer = SFTTrainer(
    model=tiny.checkpoint(),
    train_dataset=dataset,
    packing=value,
    args=SFTConfig(**settings),
)


def check():
    assert trainer.args.packing == value, "the setting was lost"
    assert trainer.train_dataset[0]["input_ids"], "the rows were not tokenized"
