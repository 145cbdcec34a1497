"""Run each program of tuning.toml and held_out.toml on three sets of releases, and keep what it printed.

python -m benchmarks.duplicates.record
"""

import gzip
import json
import re
import textwrap
import tomllib
from pathlib import Path

from triage.kb.schema import PackageRange, Repro
from triage.settings import load_settings
from triage.verify.envs.choose import choose
from triage.verify.envs.resolutions import resolve_stack
from triage.verify.executor import Executor
from triage.verify.observer import SILENT
from triage.verify.runs import ReproJob

CRASHES = Path(__file__).with_name("crashes.jsonl.gz")
RELEASES = ("4.41.2", "4.52.1", "5.2.0")
"""Of transformers. The other libraries are as of its date, and torch is the runner's."""
_ARCHITECTURES = ("Llama", "Mistral", "Qwen2")
_IMPORTS = """import json, os
from pathlib import Path
import datasets, peft, torch, transformers, numpy as np, torch.nn.functional as F
from datasets import Dataset, DatasetDict
from peft import LoraConfig, PeftModel, get_peft_model
from torch import nn
from torch.utils.data import DataLoader
from transformers import (
    AutoConfig, AutoModel, AutoModelForCausalLM, AutoModelForSeq2SeqLM, BertForMaskedLM, BertForSequenceClassification,
    BertModel, DataCollatorForLanguageModeling, DataCollatorWithPadding, GenerationConfig, GPT2LMHeadModel, Trainer,
    TrainingArguments, default_data_collator, get_scheduler,
)
import tiny
"""
_HELPERS = """
def lm(**config):
    return tiny.model(Arch, **config)
def classifier(**config):
    return tiny.model(Classifier, **config)
def ids(length=5):
    return torch.full((2, length), 4)
def encoded():
    return tiny.tokenizer()(["the cat sat", "good dog"], padding=True, return_tensors="pt")
def rows(token=4, length=5):
    return Dataset.from_dict(dict.fromkeys(("input_ids", "labels"), [[token] * length] * 4))
def arguments(**options):
    return TrainingArguments(**tiny.quick(**options))
def fit(model, data, **options):
    Trainer(model, arguments(), train_dataset=data, **options).train()
def stepped(model, state=None):
    optimizer = torch.optim.Adam(model.parameters())
    if state:
        optimizer.load_state_dict(state)
    model(torch.ones(model.in_features)).sum().backward()
    optimizer.step()
    return optimizer
"""
_RICH = """try:
    {call}
except Exception:
    import rich.console
    rich.console.Console(width=120).print_exception(max_frames=8, extra_lines=1)
    raise SystemExit(1)"""


def script(program, turn):
    """`turn` picks the sizes, the architecture, the function's name and who prints the traceback."""
    family, function = _ARCHITECTURES[turn % 3], ("main", "train", "run_experiment", "step")[turn % 4]
    sizes = f"N, M = {5 + turn}, {17 - turn}"
    classes = f"Arch, Classifier = transformers.{family}ForCausalLM, transformers.{family}ForSequenceClassification"
    body = textwrap.indent(program.replace("; ", "\n"), "    ")
    call = _RICH.format(call=f"{function}()") if turn == 5 else f"{function}()"
    return "\n".join([_IMPORTS, sizes, classes, _HELPERS, f"def {function}():", body, call, "def check(): pass", ""])


def record(release, programs, settings):
    packages = dict.fromkeys(("torch", "accelerate", "datasets", "peft", "rich"), PackageRange())
    repro = Repro(device="cpu", proves="-", packages={**packages, "transformers": PackageRange(default=release)})
    stack = resolve_stack(choose(repro, {}, settings), (), settings)
    executor = Executor(ReproJob(f"{_IMPORTS}def check(): pass\n", False, {}, 64, ()), stack, settings, SILENT)
    arms = [(bug, script(text, 2 * RELEASES.index(release) + way)) for bug, way, text in programs]
    for (bug, way, _), run in zip(programs, executor.run(arms), strict=True):
        if run.stage == "script" and not run.stopped:
            yield {"bug": bug, "program": way, "release": release, "output": _without_places(run.output, settings)}


def _without_places(output, settings):
    """The same length, so that the boxes that rich drew stay whole."""
    folders = rf"{re.escape(str(settings.cache_dir))}/environments/\w+|/\S+(?=/lib/python3\.\d+/(?!site-packages))"
    return re.sub(folders, lambda found: "/srv/env".ljust(len(found[0]), "s"), output)


def main():
    settings = load_settings()
    parts = {part: tomllib.loads(CRASHES.with_name(f"{part}.toml").read_text()) for part in ("tuning", "held_out")}
    programs = [
        (f"{part}/{family}/{name}", way, text)
        for part, families in parts.items()
        for family, bugs in families.items()
        for name, ways in bugs.items()
        for way, text in enumerate(ways)
    ]
    crashes = [crash for release in RELEASES for crash in record(release, programs, settings)]
    CRASHES.write_bytes(gzip.compress("".join(f"{json.dumps(crash)}\n" for crash in crashes).encode(), mtime=0))
    print(f"{len(crashes)} of {len(programs) * len(RELEASES)} runs crashed.")


if __name__ == "__main__":
    main()
