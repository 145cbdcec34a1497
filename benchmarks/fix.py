"""What `triage fix` costs: a repair against one bare run of the repaired project, and a 7B-sized LoRA rehearsal.

    python -m benchmarks.fix [PROJECTS [NAME...]] [--venv FOLDER]

PROJECTS has a `cases.jsonl` with each project's `name` and `command`, and for each a `broken/` and a `fixed/` folder.
Without it, only the 7B-sized rehearsal is measured.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.processes import ROOT, TRIAGE

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
SEVEN_B = {
    **{"model_type": "llama", "architectures": ["LlamaForCausalLM"], "dtype": "bfloat16", "vocab_size": 49152},
    **{"hidden_size": 4096, "intermediate_size": 11008, "num_hidden_layers": 32, "num_attention_heads": 32},
    **{"max_position_embeddings": 4096, "bos_token_id": 1, "eos_token_id": 2},
}
LORA = f"""\
from datasets import Dataset
from peft import LoraConfig
from transformers import AutoModelForCausalLM, AutoTokenizer
from trl import SFTConfig, SFTTrainer

rows = Dataset.from_dict({{"text": [f"{{n}}. " + "The cat sat on the mat. " * (20 + n % 60) for n in range(20_000)]}})
rows = rows.train_test_split(test_size=500, seed=0)
args = SFTConfig(
    "out", per_device_train_batch_size=8, gradient_accumulation_steps=4, max_length=512, learning_rate=2e-4,
    bf16=True, eval_strategy="steps", eval_steps=200, save_steps=200, report_to="none",
)
trainer = SFTTrainer(
    AutoModelForCausalLM.from_pretrained("model"), args, train_dataset=rows["train"], eval_dataset=rows["test"],
    processing_class=AutoTokenizer.from_pretrained("{TOKENIZER}"),
    peft_config=LoraConfig(r=16, target_modules="all-linear", task_type="CAUSAL_LM"),
)
trainer.train()
trainer.save_model()
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu: float
    megabytes: float
    output: bytes


def measure(command: list[str], folder: Path, variables: dict[str, str]) -> Cost:
    """Polled, since the kernel does not pass a sandbox's usage on to its parent."""
    cpu: dict[int, float] = {}
    peak, started = 0, time.perf_counter()
    with tempfile.TemporaryFile() as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": subprocess.DEVNULL}
        process = psutil.Popen(command, cwd=folder, env=variables, **streams)
        while process.poll() is None:
            try:
                members = [process, *process.children(recursive=True)]
                cpu |= {member.pid: sum(member.cpu_times()[:2]) for member in members}
                peak = max(peak, sum(member.memory_info().rss for member in members))
            except psutil.Error:
                continue
            time.sleep(0.1)
        output.seek(0)
        return Cost(time.perf_counter() - started, sum(cpu.values()), peak / 2**20, output.read())


def repair(command: list[str], folder: Path, variables: dict[str, str]) -> tuple[Cost, str]:
    cost = measure([*TRIAGE, "fix", "--json", "--", *command], folder, variables)
    result = json.loads(cost.output)
    return cost, f"{result['outcome']} in {result['rehearsals']} rehearsals"


def seven_b(scratch: Path, variables: dict[str, str]) -> None:
    (scratch / "model").mkdir()
    (scratch / "model" / "config.json").write_text(json.dumps(SEVEN_B))
    (scratch / "train.py").write_text(LORA)
    cost, outcome = repair(["python", "train.py"], scratch, variables)
    print(f"7B with LoRA: {outcome}, {cost.seconds:.1f} s, {cost.cpu:.1f} CPU s, {cost.megabytes:.0f} MB")


def projects(folder: Path, names: list[str], scratch: Path, variables: dict[str, str]) -> None:
    ratios = []
    for case in map(json.loads, (folder / "cases.jsonl").read_text().splitlines()):
        if "says" in case or (names and case["name"] not in names):  # A silent failure has no repair to time.
            continue
        copy, command = shutil.copytree(folder / case["name"], scratch / case["name"]), shlex.split(case["command"])
        subprocess.run(["chmod", "-R", "u+w", copy], check=True)
        bare = measure(command, copy / "fixed", variables)
        cost, outcome = repair(command, copy / "broken", variables)
        ratios.append((cost.seconds / bare.seconds, cost.cpu / bare.cpu))
        times = f"{cost.seconds:.1f} s against {bare.seconds:.1f}, {cost.cpu:.1f} CPU s against {bare.cpu:.1f}"
        print(f"{case['name']}: {outcome}, {times}", flush=True)
        shutil.rmtree(copy)
    wall, cpu = map(statistics.median, zip(*ratios, strict=True))
    print(f"The median repair takes {wall:.2f} times a bare run, and {cpu:.2f} times its CPU time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("projects", nargs="?", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--venv", type=Path, default=Path(sys.prefix), help="the projects' environment")
    options = parser.parse_args()
    path = f"{options.venv.absolute()}/bin{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT)}
    with tempfile.TemporaryDirectory() as scratch:
        seven_b(Path(scratch), variables)
        if options.projects:
            projects(options.projects, options.names, Path(scratch), variables)


if __name__ == "__main__":
    main()
