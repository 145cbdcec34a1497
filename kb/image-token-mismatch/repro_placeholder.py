import torch
from PIL import Image
from transformers import CLIPImageProcessor, LlavaConfig, LlavaForConditionalGeneration, LlavaProcessor

import tiny

tokenizer = tiny.tokenizer()
tokenizer.add_special_tokens({"additional_special_tokens": ["<image>"]})
processor = LlavaProcessor(CLIPImageProcessor(), tokenizer, 32, "default", num_additional_image_tokens=1)
vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
language = tiny.model(vocab_size=len(tokenizer)).config
config = LlavaConfig(vision_config=vision, text_config=language, image_token_index=len(tokenizer) - 1)
model = LlavaForConditionalGeneration(config)

image = Image.new("RGB", (224, 224))
text = "is the cat good ?"
inputs = processor(images=image, text=text, return_tensors="pt")
logits = model(**inputs).logits


def check():
    other = processor(images=Image.new("RGB", (224, 224), "white"), text=text, return_tensors="pt")
    assert not torch.allclose(logits[0, -1], model(**other).logits[0, -1]), "the model does not see the image"
