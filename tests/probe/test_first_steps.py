"""Each silent entry's repro raises its own warning and no other, and sound training raises none."""

import pytest

from tests.probe.jobs import answer_to, run_forked, warnings_of
from triage.kb import edits
from triage.kb.load import KnowledgeBase

KB = KnowledgeBase()
SILENT = [entry for entry in map(KB.entry, KB.folders) if entry.is_silent and entry.repros[0].device != "cuda"]

LOOP = """
import torch
from torch import nn
from torch.nn import functional as F

torch.manual_seed(0)
x, y = torch.randn(16, 4), torch.randint(0, 2, (16,))
model = nn.Sequential(nn.Linear(4, 8), nn.Dropout(0.1), nn.Linear(8, 2))
optimizer = torch.optim.Adam(model.parameters())

def train(loss_of=lambda step: F.cross_entropy(model(x), y), after=lambda step: None):
    for step in range(12):
        loss_of(step).backward()
        optimizer.step()
        optimizer.zero_grad()
        after(step)
"""
TRAINER = """
import torch, tiny
from transformers import DataCollatorForLanguageModeling, DataCollatorForSeq2Seq, Trainer, TrainingArguments

tokenizer, model = tiny.tokenizer(), tiny.model()

def row(ids, labels=None):
    return {"input_ids": ids, "attention_mask": [1] * len(ids), "labels": labels or ids}

def train(rows, collator=DataCollatorForSeq2Seq(tokenizer), **options):
    args = TrainingArguments(**tiny.quick(**{"max_steps": 9, "per_device_train_batch_size": 2, **options}))
    Trainer(model, args, train_dataset=rows, data_collator=collator).train()
"""
SOUND = {
    "one masked batch": LOOP + "train(lambda step: nn.CrossEntropyLoss()(model(x), y if step else y * 0 - 100))",
    "a skipped fp16 step": LOOP
    + """
scaler = torch.amp.GradScaler("cpu", init_scale=2.0**22)
for step in range(20):
    with torch.autocast("cpu", torch.float16):
        loss = F.cross_entropy(model(x), y)
    scaler.scale(loss).backward()
    scaler.step(optimizer)
    scaler.update()
    optimizer.zero_grad()
assert scaler.get_scale() < 2.0**22
""",
    "NaN that the loss leaves out": LOOP
    + "t = torch.randn(16, 2); t[0] = torch.nan\ntrain(lambda step: F.mse_loss(model(x)[1:], t[1:]))",
    "a slow warm-up in bfloat16": LOOP
    + """
model, x = model.bfloat16(), x.bfloat16()
schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: step / 1e6)
train(after=lambda step: schedule.step())
""",
    "gradients zeroed in place after the forward pass": LOOP
    + """
for step in range(12):
    loss = F.cross_entropy(model(x), y)
    optimizer.zero_grad(set_to_none=False)
    loss.backward()
    optimizer.step()
""",
    "gradients cleared by a helper": LOOP
    + """
def backward(loss):
    model.zero_grad()
    loss.backward()
for step in range(12):
    backward(F.cross_entropy(model(x), y))
    optimizer.step()
""",
    "a repeated token that is no padding": TRAINER + "train([row([4, 2, 6, 6, 6, 6, 6])] * 8)",
    "a frozen backbone": LOOP + "model[0].requires_grad_(False)\ntrain()",
    "a backbone under no_grad": LOOP + "model.forward = lambda x: model[2](torch.no_grad()(model[0])(x))\ntrain()",
    "a teacher in eval mode": LOOP
    + "import copy\nteacher = copy.deepcopy(model).eval()\ntrain(lambda step: F.mse_loss(model(x), teacher(x)))",
    "a second optimizer that steps later": LOOP
    + """
optimizer, other = (torch.optim.Adam(model[at].parameters()) for at in (0, 2))
train(after=lambda step: step == 10 and other.step())
""",
    "a closure": LOOP
    + """
def closure():
    optimizer.zero_grad()
    loss = F.cross_entropy(model(x), y)
    loss.backward()
    return loss
for step in range(12):
    optimizer.step(closure)
""",
    "an optimizer per parameter, stepped during backward": LOOP
    + """
optimizers = {parameter: torch.optim.Adam([parameter]) for parameter in model.parameters()}
def step(parameter):
    optimizers[parameter].step()
    optimizers[parameter].zero_grad()
for parameter in optimizers:
    parameter.register_post_accumulate_grad_hook(step)
for _ in range(4):
    F.cross_entropy(model(x), y).backward()
""",
    "updates by hand": LOOP
    + """
for step in range(20):
    F.cross_entropy(model(x), y).backward()
    for parameter in model.parameters():
        parameter.data -= 0.01 * parameter.grad
""",
    "optimizing the input": LOOP
    + "model.eval().requires_grad_(False)\noptimizer = torch.optim.Adam([x.requires_grad_()])\ntrain()",
    "a lazy layer": LOOP + "model[0] = nn.LazyLinear(8)\noptimizer = torch.optim.Adam(model.parameters())\ntrain()",
    "GRPO while the rewards tie": """
import datasets, tiny, trl
rows = datasets.Dataset.from_list([{"prompt": "the cat"}] * 8)
args = trl.GRPOConfig(**tiny.quick(bf16=False, num_generations=2, max_completion_length=2))
reward = lambda completions, **_: [0.0] * len(completions)
trl.GRPOTrainer(tiny.checkpoint(), reward, args, train_dataset=rows).train()
""",
    "some masked rows": TRAINER + "train([row([4, 6, 8, 2])] * 6 + [row([4, 6, 8], [-100] * 3)] * 2)",
    "text with no ends, padded with EOS": TRAINER
    + """
tokenizer.pad_token = tokenizer.eos_token
train([tokenizer("the cat sat " * n) for n in range(1, 9)], DataCollatorForLanguageModeling(tokenizer, mlm=False))
""",
    "a stop sequence of the author's": TRAINER
    + "train([row([4] * n + [6, 24], [-100] * n + [6, 24]) for n in range(2, 10)])",
    "LoRA with accumulation and checkpointing": TRAINER
    + """
import peft
model.enable_input_require_grads()
model = peft.get_peft_model(model, peft.LoraConfig(task_type="CAUSAL_LM", lora_dropout=0.1))
train([row([4, 6, 8, 2])] * 8, gradient_accumulation_steps=2, gradient_checkpointing=True, warmup_steps=100)
""",
}
FAULTY = {
    "after a long evaluation": (
        LOOP + "with torch.no_grad():\n    [model(x) for _ in range(100)]\nmodel.eval()\ntrain()",
        "model-in-eval-mode",
    ),
    "a loss module's targets": (
        LOOP + "train(lambda step: nn.CrossEntropyLoss()(model(x), y * 0 - 100))",
        "labels-all-masked",
    ),
    "NaN in an input": (LOOP + "x[3, 1] = torch.nan\ntrain()", "nan-in-batch"),
    "a NaN loss whose every step is skipped": (
        LOOP + "for step in range(9):\n    nn.MSELoss()(model(x).log(), x[:, :2]).backward()",
        "loss-not-finite",
    ),
    "another model's optimizer": (
        LOOP + "import copy\nmodel = copy.deepcopy(model)\ntrain()",
        "optimizer-lacks-parameters",
    ),
    "layers in a plain list": (
        LOOP
        + """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers, self.head = [nn.Linear(4, 4), nn.Linear(4, 4)], nn.Linear(4, 2)
    def forward(self, x):
        return self.head(self.layers[1](self.layers[0](x)))
model = Net()
optimizer = torch.optim.Adam(model.parameters())
train()
""",
        "optimizer-lacks-parameters",
    ),
    "a model inside the user's own": (
        TRAINER
        + """
class Wrapper(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = tiny.model()
    def forward(self, ids):
        return self.inner(input_ids=ids, labels=torch.full_like(ids, -100)).loss
model = Wrapper()
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
for step in range(4):
    model(torch.tensor([[4, 6, 8, 2]] * 2)).backward()
    optimizer.step()
""",
        "labels-all-masked",
    ),
    "a newline after the masked end token": (
        TRAINER + "train([row([4, 6, 8, 2, 24], [4, 6, 8, -100, 24])] * 8)",
        "eos-token-masked",
    ),
    "trl": (
        """
import datasets, tiny, trl
rows = datasets.Dataset.from_list([{"input_ids": [1, 1, 4, 6, 2]}] * 8)
args = trl.SFTConfig(**tiny.quick(bf16=False))
trl.SFTTrainer(tiny.model(), args, train_dataset=rows, processing_class=tiny.tokenizer()).train()
""",
        "bos-token-doubled",
    ),
}


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    scripts = {**SOUND, **{name: script for name, (script, _) in FAULTY.items()}}
    for entry in SILENT:
        scripts[entry.id] = entry.scripts["repro.py"]
        scripts[f"{entry.id} fixed"] = edits.apply(entry.scripts["repro.py"], entry.fixes[0].edits)
    return run_forked(tmp_path_factory.mktemp("jobs"), scripts)


@pytest.mark.parametrize("entry_id", [entry.id for entry in SILENT])
def test_a_repro_is_caught_and_its_fix_is_quiet(jobs, entry_id):
    assert warnings_of(jobs[entry_id]) == [entry_id]
    assert warnings_of(jobs[f"{entry_id} fixed"]) == []
    answer = answer_to(jobs[entry_id])
    assert [match.id for match in answer.matches] == [entry_id]
    assert answer.location.path == "train.py"
    assert "{" not in answer.matches[0].title + answer.matches[0].cause


@pytest.mark.parametrize("name", SOUND)
def test_sound_training_is_left_alone(jobs, name):
    assert warnings_of(jobs[name]) == []


@pytest.mark.parametrize("name", FAULTY)
def test_other_forms_of_a_fault_are_caught(jobs, name):
    assert warnings_of(jobs[name]) == [FAULTY[name][1]]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("nan-in-batch", "`targets` holds NaN"),
        ("NaN in an input", "holds NaN"),
        ("eos-token-masked", "`pad_token` is the same token as `eos_token`"),
        ("labels-truncated-away", "exactly 8 tokens"),
        ("layers in a plain list", "`layers` is a plain list"),
    ],
)
def test_the_answer_has_the_jobs_own_names_and_numbers(jobs, name, words):
    [match] = answer_to(jobs[name]).matches
    assert words in f"{match.title} {match.cause}"
