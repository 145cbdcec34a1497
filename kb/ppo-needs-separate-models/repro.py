import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, LlamaForSequenceClassification
from trl import AutoModelForCausalLMWithValueHead, PPOConfig, PPOTrainer

import tiny

name, scorer = tiny.checkpoint(), tiny.checkpoint(LlamaForSequenceClassification, num_labels=1)
prompts = Dataset.from_dict({"input_ids": [[4, 5, 6]] * 2})
sizes = {"per_device_train_batch_size": 2, "total_episodes": 2, "response_length": 3, "num_sample_generations": 0}
config = PPOConfig(**tiny.quick(stop_token="eos", learning_rate=1e-2, **sizes))

policy = AutoModelForCausalLMWithValueHead.from_pretrained(name)
reward_model = AutoModelForSequenceClassification.from_pretrained(scorer)
value_model = AutoModelForSequenceClassification.from_pretrained(scorer)
reference = AutoModelForCausalLM.from_pretrained(name)
PPOTrainer(config, tiny.tokenizer(), policy, reference, reward_model, prompts, value_model=value_model).train()


def check():
    assert not torch.equal(policy.lm_head.weight, reference.lm_head.weight), "the policy did not train"
