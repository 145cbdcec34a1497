import subprocess
import sys

import pytest

from tests.check.project import checked, found, write
from triage.check import check

HEAD = "import torch, transformers, trl\nfrom transformers import *\nfrom dataclasses import dataclass\n"
LOADED = 'model = AutoModelForCausalLM.from_pretrained("m")\ntok = AutoTokenizer.from_pretrained("m")\n'


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("from transformers import AdamW, Trainer", ["AdamW"]),
        ("import transformers.deepspeed", ["transformers.deepspeed"]),
        ("transformers.AutoModelForCasualLM", ["AutoModelForCasualLM"]),
        ("T = transformers.Trainer\nT(tokenizer=1)", ["tokenizer"]),
        (
            "trl.SFTConfig(evaluation_strategy='no', max_seq_length=1, packing=True)",
            ["evaluation_strategy", "max_seq_length"],
        ),
        ("class T(Trainer): pass\nT(tokenizer=1)", ["tokenizer"]),
        ("class T(Trainer):\n def __init__(self, a, **k): super().__init__(**k)\nT(a=1, tokenizer=1)", ["tokenizer"]),
        (
            "class T(Trainer):\n def __init__(self, tokenizer): super().__init__(tokenizer=tokenizer)\nT(tokenizer=1)",
            ["tokenizer"],
        ),
        (
            "@dataclass\nclass A(TrainingArguments):\n no_cuda: bool = False\nA(no_cuda=True, adafactor=True)",
            ["no_cuda?", "adafactor"],
        ),
        ("def f(options): TrainingArguments(**options)\nf({'no_cuda': True})", ["no_cuda"]),
        ("T = Trainer if x else Seq2SeqTrainer\nT(tokenizer=1)", ["tokenizer"]),
        ("T = Trainer if x else Other\nT(tokenizer=1)", ["tokenizer?"]),
        ("AutoModel.from_pretrained('m', load_in_4bit=True, num_labels=2)", ["load_in_4bit"]),
        (
            "AutoTokenizer.from_pretrained('m', use_auth_token=True, trust_remote_cod=1)",
            ["use_auth_token?", "trust_remote_cod?"],
        ),
        ("TrainingArguments(eval_strategy='epochs', optim='adamw_hf')", ["epochs", "adamw_hf"]),
        ("def main(a): a.no_cuda\n(a,) = HfArgumentParser(TrainingArguments).parse_dict({})\nmain(a)", ["no_cuda"]),
        (
            "class T(Trainer):\n def compute_loss(self, model, inputs, return_outputs=False): pass",
            ["num_items_in_batch"],
        ),
        ("class T(Trainer):\n def log(self, logs, **more): self.tokenizer", ["start_time", "tokenizer"]),
        (
            "def f(past_key_values): DynamicCache().seen_tokens, past_key_values.seen_tokens",
            ["seen_tokens", "seen_tokens?"],
        ),
        ("trl.DPOTrainer(args=TrainingArguments())", ["args"]),
        ("pipeline('summarization')", ["summarization"]),
        ("TrainingArguments(load_best_model_at_end=True, eval_strategy='epoch')", ["load_best_model_at_end"]),
        ("Trainer(args=TrainingArguments(eval_strategy='epoch'))", ["eval_dataset"]),
        (LOADED + "x = tok('a').to(0)\nmodel.generate(x, do_sample=True, temperature=0)", ["x", "temperature"]),
        (LOADED + "tok.add_tokens(['<q>'])\ntok.encode_plus('a')", ["add_tokens?", "encode_plus"]),
        (
            "m = AutoModel.from_pretrained('m', dtype=torch.float16)\nTrainer(m, TrainingArguments(fp16=True))",
            ["fp16?"],
        ),
        ("class M(PreTrainedModel):\n _tied_weights_keys = ['a']", ["_tied_weights_keys?"]),
    ],
)
def test_it_finds(tmp_path, code, names):
    assert found(tmp_path, HEAD + code) == names


@pytest.mark.parametrize(
    "code",
    [
        "try:\n from transformers import AdamW\nexcept ImportError:\n from torch.optim import AdamW",
        "if transformers.__version__ < '5':\n Trainer(tokenizer=1)",
        "OLD = parse(transformers.__version__).major < 5\nk = {}\nif OLD:\n k['tokenizer'] = 1\nTrainer(**k)",
        "def f():\n if version(transformers) >= 5:\n  return 1\n return Trainer(tokenizer=1)",
        "t = Trainer()\nt.tokenizer if hasattr(t, 'tokenizer') else None",
        "try:\n Trainer(tokenizer=1)\nexcept TypeError:\n pass",
        "def f(Trainer): Trainer(tokenizer=1)",
        "class T(Trainer):\n def __init__(self, **k):\n  k.pop('tokenizer')\n  super().__init__(**k)\nT(tokenizer=1)",
        "class T(Mixin, Trainer): pass\nT(tokenizer=1)",
        "class T(Trainer):\n def compute_loss(self, model, inputs, **more): pass",
        "a = TrainingArguments()\na.mine = 1\na.mine, a.set_elsewhere",
        "torch.argmax(x, axis=1), torch.cuda.amp.autocast(enabled=True), torch.ops.aten.add",
        "from transformers import LlamaTokenizerFast, __version__\nimport transformers.tokenization_utils",
        "import torch.distributed._tensor.experimental\ntorch.distributed.group.WORLD",
        "k = {}\nif x:\n k['mine'] = 1\n Other(**k)\nelse:\n Trainer(**k)",
        "DataCollatorWithPadding(tokenizer=1), LlamaConfig(anything=1), trl.SFTTrainer(args=TrainingArguments())",
        "TrainingArguments(load_best_model_at_end=True, **unknown)",
        "Trainer(tokenizer=1)  # triage: ignore",
        "# triage: ignore[trainer-*]\nTrainer(tokenizer=1)",
    ],
)
def test_it_leaves_alone(tmp_path, code):
    assert found(tmp_path, HEAD + code) == []


def test_the_target_decides_and_the_cause_names_the_release(tmp_path):
    code = HEAD + "TrainingArguments(evaluation_strategy='no')\nTrainer(processing_class=1)"
    [new] = checked(tmp_path, code, ["transformers==5.0"]).findings
    assert "removed in transformers 4.51.0" in new.cause and (new.location.line, new.location.columns) == (4, (18, 37))
    [old] = checked(tmp_path, code, ["transformers<4.41"]).findings
    assert old.fixes[0].requirements == ("transformers>=4.46.0",)


def test_trl_alone_is_judged_without_guessing_at_transformers(tmp_path):
    code = "import trl\ntrl.SFTConfig(max_seq_length=1, warmup_ratio=0.1, learning_rat=1, seed=1)"
    assert found(tmp_path, code, ["trl==1.20"]) == ["max_seq_length", "learning_rat"]


def test_many_ways_to_one_dict_or_base_are_followed_once(tmp_path):
    lines = ["d0 = {'no_cuda': 1}", "class C0(Trainer): pass"]
    for level in range(1, 5):
        lines += [f"d{level} = {{{f'**d{level - 1}, ' * 200}}}", f"class C{level}({f'C{level - 1}, ' * 200}): pass"]
    assert found(tmp_path, HEAD + "\n".join([*lines, "TrainingArguments(**d4)", "C4(a=1)"])) == ["no_cuda"]


def test_a_star_import_of_the_projects_own_comes_before_a_librarys(tmp_path):
    code = HEAD + "from math import *\nfrom mine import *\nTrainer(tokenizer=1), TrainingArguments(no_cuda=1)"
    assert found(tmp_path, {"train.py": code, "mine.py": "class Trainer: pass"}) == ["no_cuda"]


def test_a_projects_own_module_hides_a_library(tmp_path):
    assert found(tmp_path, {"train.py": "from datasets import Mine", "datasets/__init__.py": ""}) == []


def test_flags_are_judged_by_the_parser_of_the_script(tmp_path):
    files = {
        "args.py": HEAD + "@dataclass\nclass Data:\n no_cuda: bool = False\n",
        "src/train.py": HEAD + "from args import Data\nHfArgumentParser((Data, TrainingArguments))",
        "own.py": "import argparse",
        "c.yaml": "output_dir: o\nadafactor: true\n",
        "job.slurm": """
            #SBATCH --time 1
            srun torchrun --nnodes 1 $ROOT/src/train.py --no_cuda --learning_r 1 --no_remove_unused_columns \\
              --evaluation-strategy no --max_stepps 2
            python src/train.py c.yaml
            python own.py --evaluation_strategy no
            trl sft --max_seq_length 2
        """,
    }
    assert found(tmp_path, files) == ["adafactor", "evaluation_strategy", "max_stepps", "max_seq_length"]


def test_a_config_that_nothing_loads_is_only_suspect(tmp_path):
    keys = "output_dir: o\nlearning_rate: 1\nmax_steps: 1\nsave_steps: 1\nwarmup_ratio: 0.1\n"
    assert found(tmp_path, {"a.yaml": keys, "b.yaml": f"stage: sft\nfinetuning_type: lora\n{keys}"}) == [
        "warmup_ratio?",
        "warmup_ratio",
    ]


def test_a_launcher_is_read_with_its_script(tmp_path):
    files = {"train.py": HEAD + "AutoModel.from_pretrained('m', device_map='auto')", "a.sh": "python train.py"}
    assert found(tmp_path, files) == []
    assert found(tmp_path, {"a.sh": "torchrun --nproc_per_node=2 train.py"}) == ["device_map?"]


def test_a_process_group_needs_a_launcher(tmp_path):
    files = {"train.py": HEAD + "torch.distributed.init_process_group('gloo')", "a.sh": "torchrun train.py"}
    assert found(tmp_path, files) == []
    assert found(tmp_path, {"a.sh": "python train.py"}) == ["python?"]


def test_a_local_checkpoint_needs_a_release_that_has_its_type(tmp_path):
    files = {"train.py": HEAD + "AutoModel.from_pretrained('./m')", "m/config.json": '{"model_type": "qwen3"}'}
    assert found(tmp_path, files, ["transformers==4.50.0"]) == ["model_type"]
    assert found(tmp_path, files) == []


def test_a_library_that_is_too_old_for_another_is_reported_once(tmp_path):
    files = {"a.py": "from peft import PeftModel", "b.py": "from peft import PeftModel"}
    [finding] = checked(tmp_path, files, ["peft==0.16.0", "transformers==5.0"]).findings
    assert finding.id == "peft-transformers-skew" and "HybridCache" in finding.cause
    assert found(tmp_path, files, ["peft==0.16.0", "transformers==4.55.0"]) == []


def test_a_package_that_the_index_lacks_is_read_and_never_imported(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    [site] = (tmp_path / "env").glob("lib/*/site-packages")
    library = {
        "plain/__init__.py": "from .core import Job\nraise SystemExit",
        "plain/core.py": "class Job:\n def __init__(self, steps): pass",
        "loose/__init__.py": "globals().update(made=1)",
    }
    write(site, library)
    write(tmp_path, "import plain, trl\nfrom plain import Job, Gone\nfrom loose import made\nJob(stepz=1)")
    problems = check(root=tmp_path, python=tmp_path / "env").problems
    assert [(item.name, item.severity) for item in problems] == [
        ("trl", "warning"),
        ("Gone", "error"),
        ("stepz", "error"),
    ]
    assert problems[2].finding.fixes[0].diff == "- Job(stepz=1)\n+ Job(steps=1)"
