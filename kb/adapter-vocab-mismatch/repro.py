import torch
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM

import tiny

model_name, adapter_dir = tiny.checkpoint(), "adapter"
tokenizer = tiny.tokenizer()
tokenizer.add_tokens(["<tool>"])
trained = tiny.model()
trained.resize_token_embeddings(len(tokenizer))
config = LoraConfig(target_modules=["q_proj"], modules_to_save=["embed_tokens", "lm_head"], init_lora_weights=False)
trained = get_peft_model(trained, config)
trained.save_pretrained(adapter_dir)
tokenizer.save_pretrained(adapter_dir)

model = AutoModelForCausalLM.from_pretrained(model_name)
model = PeftModel.from_pretrained(model, adapter_dir)


def check():
    assert model.config.vocab_size == len(tokenizer), "the trained embeddings were lost"
    input_ids = torch.tensor([[4, len(tokenizer) - 1]])
    assert torch.allclose(model(input_ids).logits, trained(input_ids).logits, atol=1e-5), "the scores changed"
