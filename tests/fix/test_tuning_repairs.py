"""Instruction tuning, adapters and preference training. Each script asserts that its meaning has survived."""

import pytest

from tests.fix.projects import assert_fixed_with, repaired
from tests.fix.test_repairs import START
from tests.fix.test_stack_repairs import LANGUAGE_MODEL

pytestmark = pytest.mark.usefixtures("preloaded")

CASES = {
    "fields of parsed options, and beta by position": (
        """
from trl import DPOConfig, DPOTrainer, ModelConfig, ScriptArguments, TrlParser
def main(script, model):
    assert model.torch_dtype == "float32" and not script.gradient_checkpointing_use_reentrant
    data = Dataset.from_dict({"prompt": texts, "chosen": [" dog"] * 12, "rejected": [" cat"] * 12})
    args, collator = DPOConfig(**QUICK, bf16=False), transformers.DataCollatorWithPadding(tok)
    trainer = DPOTrainer(lm, lm2, 0.3, args=args, train_dataset=data, processing_class=tok, data_collator=collator)
    trainer.train()
    assert trainer.args.beta == 0.3
lm2 = AutoModelForCausalLM.from_pretrained("models/gpt2")
main(*TrlParser([ScriptArguments, ModelConfig]).parse_args_and_config(["--dtype", "float32"]))
""",
        "model.dtype",
        "data_collator=None",
    ),
    "options of adapters and of generation": (
        """
from peft import IA3Config, LoraConfig, PrefixTuningConfig, get_peft_model
load = lambda: AutoModelForCausalLM.from_pretrained("models/gpt2", dtype="fp32")
assert "c_fc" in IA3Config(target_modules=["c_attn"], feedforward_modules=["c_fc"]).target_modules
get_peft_model(load(), LoraConfig(bias=None))
lm.generate(torch.tensor([[4]]), do_sample=True, temperature=0.0, max_new_tokens=1)
ask = lambda heat: lm.generate(torch.tensor([[4]]), do_sample=True, temperature=heat / 10, max_new_tokens=2)
ask(0)
lm.gradient_checkpointing_enable()
get_peft_model(lm, PrefixTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2))
""",
        'dtype="float32"',
        'bias="none"',
        "do_sample=False, max_new_tokens=1",
        "do_sample=(heat / 10) > 0",
    ),
    "conversations": (
        """
from trl import SFTConfig, SFTTrainer
tok.chat_template = "{% for turn in messages %}{{ turn.role[:0] + turn.content }} {% endfor %}"
shared = [{"from": "human", "value": "the cat"}, {"from": "gpt", "value": "sat"}]
assert tok.apply_chat_template(shared, tokenize=False) == "the cat sat "
chat = [{"role": "user", "content": "the cat"}, {"role": "assistant", "content": "dog"}] * 2
args = SFTConfig(**QUICK, bf16=False, assistant_only_loss=True, eos_token="<|eot_id|>")
trainer = SFTTrainer(lm, args, train_dataset=Dataset.from_dict({"messages": [chat]}), processing_class=tok)
labels = next(iter(trainer.get_train_dataloader()))["labels"]
assert tok.decode(labels[labels >= 0]).split() == ["dog", "dog"]
""",
        ".map(by_answer, batched=True",
    ),
    "an adapter that is frozen, and that the optimizer lacks": (
        """
from peft import LoraConfig, get_peft_model, prepare_model_for_kbit_training
optimizer = torch.optim.AdamW(lm.parameters(), lr=0.01)
schedule = torch.optim.lr_scheduler.StepLR(optimizer, 5)
lm = get_peft_model(lm, LoraConfig(task_type="CAUSAL_LM"))
lm = prepare_model_for_kbit_training(lm)
lm.train()
for _ in range(6):
    lm(torch.tensor([[4, 5]]), labels=torch.tensor([[4, 5]])).loss.backward()
    optimizer.step()
    schedule.step()
assert schedule.optimizer is optimizer
""",
        "get_peft_model(prepare_model_for_kbit_training(lm), ",
    ),
    "tokens that are added, and a callback that reads the loss": (
        """
tok.add_tokens(["answer"])
lm.resize_token_embeddings(tok.vocab_size)
ids = tok.encode("the cat answer dog") + tok.eos_token_id
class Printer(transformers.TrainerCallback):
    def on_log(self, args, state, control, logs=None, **kwargs):
        losses.append(logs["loss"])
losses, data = [], [{"input_ids": ids, "labels": ids}] * 4
Trainer(lm, TrainingArguments(**QUICK, logging_steps=1), train_dataset=data, callbacks=[Printer]).train()
assert losses
lm.generation_config.temperature = 0.7
lm.save_pretrained("saved")
""",
        "+ [tok.eos_token_id]",
        "resize_token_embeddings(len(tok))",
        'if "loss" in logs:',
        "lm.generation_config.do_sample = True",
    ),
    "scaled positions, and an adapter that is loaded as a model": (
        """
from peft import LoraConfig, get_peft_model
config = transformers.LlamaConfig(vocab_size=8, hidden_size=8, num_hidden_layers=1, num_attention_heads=2)
config.rope_scaling = {"type": "linear", "factor": 2.0}
assert transformers.LlamaModel(config).rotary_emb.inv_freq[0] == 0.5
get_peft_model(lm, LoraConfig(task_type="CAUSAL_LM")).save_pretrained("adapter")
again = AutoModelForCausalLM.from_pretrained("adapter")
again.merge_and_unload()
""",
        'config.rope_parameters["rope_theta"]',
        'AutoPeftModelForCausalLM.from_pretrained("adapter")',
    ),
    "things in the wrong form or place": (
        """
from peft import get_peft_model
from trl import SFTConfig, SFTTrainer
tok.chat_template = "{% for turn in messages %}{{ turn.content }}{% endfor %}"
options = {"r": 3, "target_modules": ["c_attn"]}
lm = get_peft_model(lm, options)
data = Dataset.from_dict({"messages": [[{"role": "user", "content": "the cat"}]]})
data = data.map(lambda row: {"text": tok.apply_chat_template(row["messages"])}, remove_columns="messages")
args = SFTConfig(**QUICK, bf16=False, callbacks=[transformers.PrinterCallback])
trainer = SFTTrainer(lm, args, train_dataset=data, processing_class=tok)
assert trainer.pop_callback(transformers.PrinterCallback) and data[0]["text"] == "the cat"
""",
        "LoraConfig(**options)",
        "tokenize=False",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_repair_keeps_the_meaning(project, case):
    script, *wanted = CASES[case]
    result = repaired(project, START + LANGUAGE_MODEL + script)
    assert_fixed_with(result, wanted)


def test_a_marker_is_looked_for_as_it_is_inside_a_row(project):
    script = """
tok.add_tokens(["answer:", " answer:"])
lm.resize_token_embeddings(len(tok))
marker, ids = tok.encode("answer:"), tok.encode("the cat answer: dog")
start = ids.index(marker[0]) + 1 if marker[0] in ids else len(ids)
data = [{"input_ids": ids, "labels": [-100] * start + ids[start:]}] * 8
Trainer(lm, TrainingArguments(**QUICK), train_dataset=data).train()
"""
    result = repaired(project, START + LANGUAGE_MODEL + script)
    assert result.outcome == "fixed", (result.left, result.diff)
    assert 'tok.encode(" answer:")' in result.diff and "-100" in result.changes[0].finding.title


def test_checkpointing_of_a_16_bit_model_is_healthy(project):
    script = """
import torch
from torch.utils.checkpoint import checkpoint
layer = torch.nn.Linear(4, 4).bfloat16()
checkpoint(layer, torch.ones(2, 4, dtype=torch.bfloat16, requires_grad=True), use_reentrant=False).sum().backward()
"""
    result = repaired(project, script)
    assert result.outcome == "healthy", result.left
