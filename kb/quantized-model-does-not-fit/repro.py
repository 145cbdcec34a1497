import torch
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

import tiny

sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 12}
model_name = tiny.checkpoint(**sizes)
free_memory = {"cpu": 450_000}  # Enough for the model in 4 bits. In 8, its last layers go to disk.

bnb = BitsAndBytesConfig(load_in_8bit=True)
model = AutoModelForCausalLM.from_pretrained(
    model_name, quantization_config=bnb, device_map="auto", max_memory=free_memory
)


def check():
    assert model.get_memory_footprint() <= 450_000, "the model takes more memory than there is"
    input_ids = torch.tensor([[4, 6, 8]])
    scores, expected = model(input_ids).logits.float(), tiny.model(**sizes)(input_ids).logits
    assert torch.cosine_similarity(scores.flatten(), expected.flatten(), dim=0) > 0.9, "the scores changed"
