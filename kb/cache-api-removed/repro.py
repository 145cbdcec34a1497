from pathlib import Path

import torch
from transformers import AutoModelForCausalLM

import tiny

model_name = tiny.checkpoint()
tiny.update_json(f"{model_name}/config.json", auto_map={"AutoModelForCausalLM": "modeling_chat.ChatModel"})
Path(model_name, "modeling_chat.py").write_text("""
from transformers import LlamaForCausalLM


class ChatModel(LlamaForCausalLM):
    def prepare_inputs_for_generation(self, input_ids, past_key_values=None, attention_mask=None, **kwargs):
        past_length = past_key_values.seen_tokens
        max_cache_length = past_key_values.get_max_length()
        cache_length = past_key_values.get_usable_length(input_ids.shape[1])
        input_ids = input_ids[:, past_length:]
        if max_cache_length is not None and cache_length + input_ids.shape[1] > max_cache_length:
            attention_mask = attention_mask[:, -max_cache_length:]
        return {"input_ids": input_ids, "past_key_values": past_key_values, "attention_mask": attention_mask}
""")

model = AutoModelForCausalLM.from_pretrained(model_name, trust_remote_code=True)
prompt = torch.tensor([[3, 4, 6, 8]])
options = {"max_new_tokens": 3, "output_logits": True, "return_dict_in_generate": True}
logits = model.generate(prompt, **options).logits


def check():
    expected = tiny.model().eval().generate(prompt, **options).logits
    assert torch.allclose(torch.cat(logits), torch.cat(expected), atol=1e-5), "the scores differ"
