from transformers import AutoConfig, LlamaConfig

# A copy made on another machine. The Hub is off here, as in every repro.
LlamaConfig(num_hidden_layers=3).save_pretrained("models/base")

model_name = "acme/base"
config = AutoConfig.from_pretrained(model_name)


def check():
    assert config.num_hidden_layers == 3, "this is not the model's config"
