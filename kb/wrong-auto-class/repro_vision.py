import torch
from transformers import AutoModelForCausalLM
from transformers.models.clip import CLIPVisionConfig
from transformers.models.llama import LlamaConfig
from transformers.models.llava import LlavaConfig, LlavaForConditionalGeneration

sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
vision, text = CLIPVisionConfig(image_size=8, patch_size=4, **sizes), LlamaConfig(vocab_size=32, **sizes)
saved = LlavaForConditionalGeneration(LlavaConfig(vision_config=vision, text_config=text)).eval()
model_name = "llava"
saved.save_pretrained(model_name)

model = AutoModelForCausalLM.from_pretrained(model_name)


def check():
    input_ids = torch.tensor([[4, 6, 8]])
    assert model.generate(input_ids, max_new_tokens=3).equal(saved.generate(input_ids, max_new_tokens=3))
