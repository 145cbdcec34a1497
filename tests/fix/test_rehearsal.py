"""What a rehearsal makes small or leaves out, and that it never blames the user for that."""

import pytest

from tests.fix.projects import repaired

pytestmark = pytest.mark.usefixtures("preloaded")

START = """
import torch, transformers
from datasets import Dataset
from transformers import AutoModelForCausalLM, Trainer, TrainingArguments
rows = Dataset.from_list([{"input_ids": [4, 5 + n % 9, 6, 2], "labels": [4, 5 + n % 9, 6, 2]} for n in range(64)])
"""
WIDE = """
import torch, transformers
config = transformers.BertConfig(hidden_size=384, num_hidden_layers=3, num_attention_heads=6, vocab_size=40000)
transformers.BertModel(config).save_pretrained("wide")
"""


def test_a_large_model_is_built_small_and_the_script_runs_to_its_end(project):
    script = """
model = AutoModelForCausalLM.from_pretrained("models/7b")
assert model.num_parameters() < 3e6 and model.dtype == torch.bfloat16 and model.name_or_path == "models/7b"
real = transformers.AutoConfig.from_pretrained("models/7b")
assert (model.config.vocab_size, model.config.max_position_embeddings) == (real.vocab_size, 2048)
args = TrainingArguments("out", max_steps=5000, learning_rate=1e-3, eval_strategy="steps", eval_steps=500)
trainer = Trainer(model, args, train_dataset=rows, eval_dataset=rows)
trainer.train()
assert trainer.state.global_step == 2 and any("eval_loss" in entry for entry in trainer.state.log_history)
assert len(trainer.predict(rows).predictions) == len(rows)
model = AutoModelForCausalLM.from_pretrained("out/checkpoint-5000")
assert model.generate(torch.tensor([[4]]), max_new_tokens=2000, min_new_tokens=2000).shape[1] < 30
"""
    result = repaired(project, START + script)
    assert (result.outcome, result.rehearsals, result.account.steps) == ("healthy", 1, 2), result.left
    assert "no weights here" in result.notes[0]


def test_many_architectures_train_when_shrunk(project):
    script = """
import torch, transformers
from _triage_extra.configs import shrink
for name in "mistral qwen3_moe gemma3_text phi falcon gpt_neox opt gpt_oss deepseek_v3 deberta-v2 bart".split():
    config = transformers.AutoConfig.for_model(name, vocab_size=100, pad_token_id=0)
    assert shrink(config) and not shrink(config), name
    auto = transformers.AutoModelForMaskedLM if name in ("deberta-v2", "bart") else transformers.AutoModelForCausalLM
    model, ids = auto.from_config(config), torch.tensor([[4, 5, 6, 7]])
    assert model.num_parameters() < 2e7, name
    assert model(input_ids=ids, labels=ids).loss.isfinite(), name
"""
    result = repaired(project, script)
    assert result.outcome == "healthy", result.left


def test_a_bad_row_far_down_is_met_in_the_first_steps(project):
    script = """
rows = rows.map(lambda row, n: {"labels": [4, 5, 6, 999 if n == 50 else 2]}, with_indices=True)
args = TrainingArguments("out", per_device_train_batch_size=2, save_strategy="no")
Trainer(AutoModelForCausalLM.from_pretrained("models/llama"), args, train_dataset=rows).train()
"""
    assert repaired(project, START + script).outcome == "stuck"


def test_data_is_trimmed_and_keeps_its_rare_labels(project):
    script = """
from datasets import Dataset
data = Dataset.from_dict({"label": [7 if n == 12_345 else n % 2 for n in range(50_000)]})
assert len(data) == 50_000
data = data.map(lambda row: row)
assert len(data) < 1100 and 7 in data["label"]
assert len(data.select(range(20_000)).train_test_split(test_size=5000)["train"]) > 100
"""
    result = repaired(project, script)
    assert (result.outcome, result.rehearsals) == ("healthy", 1), result.left


def test_a_hand_written_loop_is_cut_short_unless_that_breaks_it(project):
    script = """
import torch
model, data = torch.nn.Linear(2, 1), torch.randn(400, 2)
optimizer, seen = torch.optim.SGD(model.parameters(), 0.1), []
for step, batch in enumerate(torch.utils.data.DataLoader(data, batch_size=2), 1):
    model(batch).square().mean().backward()
    seen += batch.tolist()
    if step % 20 == 0:
        optimizer.step()
        optimizer.zero_grad()
"""
    result = repaired(project, script)
    assert (result.outcome, result.rehearsals, result.account.steps) == ("healthy", 1, 2)
    result = repaired(project, f"{script}import pandas\npandas.DataFrame(data.numpy())['seen'] = seen\n")
    assert (result.outcome, result.rehearsals, result.account.steps) == ("healthy", 2, 10)


def test_a_hard_coded_width_gets_the_real_weights_or_no_verdict(project):
    use = (
        "torch.nn.Linear({width}, 2)(transformers.AutoModel.from_pretrained({name!r})(torch.tensor([[4]]))[0].float())"
    )
    result = repaired(project, WIDE + use.format(width=384, name="wide"))
    assert (result.outcome, result.rehearsals) == ("healthy", 2)
    assert repaired(project, real_weights=True).rehearsals == 1
    result = repaired(project, "import torch, transformers\n" + use.format(width=4096, name="models/7b"))
    assert (result.outcome, result.left[-1].id, result.diff) == ("stuck", "fix:cannot-judge", "")


def test_gpu_settings_are_left_out_and_never_edited(project):
    script = """
model = AutoModelForCausalLM.from_pretrained(
    "models/llama",
    quantization_config=transformers.BitsAndBytesConfig(load_in_4bit=True),
    attn_implementation="flash_attention_2",
    device_map={"": 0},
)
args = TrainingArguments("out", bf16=True, tf32=True, deepspeed="ds.json", optim="paged_adamw_8bit", save_strategy="no")
Trainer(model, args, train_dataset=rows).train()
model.cuda()(torch.tensor([[4]], device="cuda").to("cuda:0"))
"""
    result = repaired(project, START + script)
    assert (result.outcome, result.diff) == ("healthy", ""), result.left
    assert {"quantisation", "FlashAttention", "DeepSpeed", "bf16", "tf32"} <= {*result.account.left_out}
    assert repaired(project, "import bitsandbytes").left[-1].id == "fix:cannot-judge"
