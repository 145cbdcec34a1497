from pathlib import Path

from transformers import AutoConfig, LlamaConfig

# The model is in the project's folder, but the script is started from the one above.
project_dir = Path("project").resolve()
LlamaConfig(num_hidden_layers=3).save_pretrained(project_dir / "models" / "base")

model_path = "./models/base"
config = AutoConfig.from_pretrained(model_path)


def check():
    assert config.num_hidden_layers == 3, "this is not the local model's config"
