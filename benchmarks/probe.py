"""What `triage run` adds to a 200-step training run.

    python -m benchmarks.probe [--pairs N] [--python PATH]

Whole runs differ from each other by more than the probe costs, so each part of the cost is also timed by itself.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
TRIAGE = [sys.executable, "-m", "triage", "run", "--"]

SCRIPT = """
import hashlib, json, sys, time
import torch
from transformers import LlamaConfig, LlamaForCausalLM, Trainer, TrainingArguments

spent = [0.0]
if "--time-hooks" in sys.argv:
    def timed(hook):
        def call(*arguments):
            start = time.thread_time()
            hook(*arguments)
            spent[0] += time.thread_time() - start
        return call
    hooks = sys.modules["_triage_probe.hooks"].Hooks
    hooks._call = timed(hooks._call)
    watch = sys.modules["_triage_probe.watch"].Watch
    notice = watch.notice
    def timed_notice(self, module):
        start = time.thread_time()
        wanted = notice(self, module)
        spent[0] += time.thread_time() - start
        return wanted
    watch.notice = timed_notice

torch.manual_seed(0)
sizes = dict(hidden_size=256, intermediate_size=704, num_hidden_layers=4, num_attention_heads=4, vocab_size=4096)
model = LlamaForCausalLM(LlamaConfig(**sizes, attention_dropout=0.1))
rows = [{"input_ids": ids, "labels": ids} for ids in torch.randint(3, 4096, (800, 64)).tolist()]
args = TrainingArguments(
    "out", max_steps=200, per_device_train_batch_size=4, logging_steps=1, save_strategy="no", report_to="none",
    disable_tqdm=True, use_cpu=True,
)
trainer = Trainer(model, args, train_dataset=rows)
losses = []
compute = trainer.training_step
trainer.training_step = lambda *a, **k: losses.append(compute(*a, **k)) or losses[-1]
trainer.train()
state = [loss.item().hex() for loss in losses], [weight.tolist() for weight in model.lm_head.parameters()]
print(json.dumps({"digest": hashlib.sha256(repr(state).encode()).hexdigest(), "hooks": spent[0]}))
"""


def cpu_seconds(command: list[str], folder: str) -> tuple[float, str]:
    """Of the command and all its children, and the last line that it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return sum(after[:2]) - sum(before[:2]), done.stdout.rstrip().rpartition("\n")[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=3)
    parser.add_argument("--python", default=sys.executable)
    options = parser.parse_args()
    job = [options.python, "train.py"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "train.py").write_text(SCRIPT)
        empty = [options.python, "-c", "pass"]
        fixed = statistics.median(
            cpu_seconds(TRIAGE + empty, folder)[0] - cpu_seconds(empty, folder)[0] for _ in range(5)
        )
        idle = cpu_seconds([*TRIAGE, options.python, "-c", "import time; time.sleep(30)"], folder)[0] - fixed
        hooks = json.loads(cpu_seconds([*TRIAGE, *job, "--time-hooks"], folder)[1])["hooks"]
        runs = [(cpu_seconds(job, folder), cpu_seconds(TRIAGE + job, folder)) for _ in range(options.pairs)]
    digests = {json.loads(line)["digest"] for pair in runs for _, line in pair}
    bare, probed = ([pair[side][0] for pair in runs] for side in (0, 1))
    base = statistics.median(bare)
    waiting = max(idle, 0) * base / 30
    print(f"bare runs, CPU s:      {', '.join(f'{each:.2f}' for each in bare)}")
    print(f"under triage run:      {', '.join(f'{each:.2f}' for each in probed)}")
    print(f"difference of medians: {statistics.median(probed) / base - 1:+.2%}")
    print(f"by parts:              start-up {fixed:.3f} s, checks {hooks:.3f} s, waiting {waiting:.3f} s")
    print(f"sum of the parts:      {(fixed + hooks + waiting) / base:+.2%}")
    print(f"losses and weights:    {'bit-identical' if len(digests) == 1 else 'DIFFERENT'}")


if __name__ == "__main__":
    main()
