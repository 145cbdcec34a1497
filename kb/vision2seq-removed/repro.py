import transformers
from transformers import AutoModelForVision2Seq

import tiny

model_name = "llava"
vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "patch_size": 112}
saved = transformers.LlavaForConditionalGeneration(
    transformers.LlavaConfig(vision_config=vision, text_config=dict(tiny.SIZES))
)
saved.save_pretrained(model_name)

model = AutoModelForVision2Seq.from_pretrained(model_name)


def check():
    assert model.get_output_embeddings().weight.equal(saved.get_output_embeddings().weight)
