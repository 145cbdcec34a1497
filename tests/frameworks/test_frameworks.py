"""Crashes of the training frameworks, answered from the shipped index."""

import re

import pytest

from triage.explainers.frameworks.own_settings import table
from triage.explainers.frameworks.which import framework_of
from triage.pipeline import shared_pipeline
from triage.releases.index import open_index
from triage.releases.options import config_keys_of, options_of
from triage.releases.yaml_keys import keys_of
from triage.report import read_text
from triage.settings import load_settings

SITE = "/opt/env/lib/python3.10/site-packages"
OOM = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 20.00 MiB"
SCHEMA = "pydantic_core._pydantic_core.ValidationError: 1 validation error for AxolotlConfigWCapabilities\n"


def crash(error, *paths):
    lines = [f'  File "{path}", line 1, in run\n    step()' for path in paths]
    return "\n".join(["Traceback (most recent call last):", *lines, error, ""])


def inside(library, versions, error="KeyError: 'scores'", framework="llamafactory"):
    return versions + "\n" + crash(error, f"{SITE}/{framework}/run.py", f"{SITE}/{library}/run.py")


def answer(text):
    found = shared_pipeline(load_settings()).diagnose(read_text(text), "log")
    assert not [note for note in found.notes if "explainer" in note]
    return found


def said(finding):
    fixes = (" ".join([fix.title, *fix.requirements, fix.steps or ""]) for fix in finding.fixes)
    return "\n".join([finding.id, finding.title, finding.cause, *fixes])


ANSWERED = {
    "moved hydra key": (
        "verl==0.6.0\nCould not override 'ray_init.num_cpus'.\nKey 'ray_init' is not in struct\n    full_key: ray_init",
        "0.5.0",
        "Write `ray_kwargs.ray_init.num_cpus`",
    ),
    "newer hydra key": (
        "verl==0.3.0.post1\nConfigCompositionException: Could not override 'actor_rollout_ref.model.lora_rank'.",
        "verl==0.4.0",
    ),
    "misspelt hydra key": ("verl\nCould not override 'trainer.total_epoch'.", "Write `trainer.total_epochs`"),
    "megatron key": ("verl\nCould not override 'critic.megatron.sequence_parallel'.", "ppo_megatron_trainer"),
    "needless plus": (
        "verl\nCould not append to config. An item is already at 'trainer.val_before_train'.",
        "Remove the `+`",
    ),
    "config older than the code": (
        "verl\nomegaconf.errors.ConfigAttributeError: Key 'lora_rank' is not in struct\n"
        "    full_key: actor_rollout_ref.model.lora_rank",
        "verl 0.4.0 and later",
    ),
    "key that a config class lacks": (
        "hydra.errors.InstantiationException: Error in call to target 'verl.workers.config.RolloutConfig':\n"
        "TypeError(\"RolloutConfig.__init__() got an unexpected keyword argument 'warp'\")",
        "`RolloutConfig` does not take `warp`",
    ),
    "newer axolotl value": (
        f"axolotl==0.7.0\n{SCHEMA}chat_template\n  Input should be 'alpaca' or 'aya' [type=enum, input_value='qwen3']",
        "axolotl==0.9.0",
    ),
    "removed axolotl key": (
        f"axolotl==0.17.0\n{SCHEMA}  Value error, `s2_attention` is no longer supported.",
        "to 0.16.1",
        "Delete `s2_attention`",
    ),
    "flag renamed twice": ("ms-swift==4.1.0\nValueError: remaining_argv: ['--sft_type', 'lora']", "to `tuner_type`"),
    "flag renamed once": ("ms-swift==3.1.0\nValueError: remaining_argv: ['--sft_type', 'lora']", "to `train_type`"),
    "newer flag read as a prefix": (
        "sft.py: error: ambiguous option: --model could match --model_type, --model_id_or_path",
        "ms-swift==3.0.0",
    ),
    "prediction config for eval": (
        "llamafactory-cli eval a.yaml\nValueError: Some keys are not used by the HfArgumentParser: "
        "['do_predict', 'output_dir', 'predict_with_generate']",
        "llamafactory-cli train",
    ),
    "guessed template": ("llamafactory==0.9.3\nValueError: Template qwen2_5_vl does not exist.", "`qwen2_vl`"),
    "message in the title": ("# 训练时报错Cannot find valid samples, check the format\n\n如题", "no-valid-samples"),
    "flag run as a command": ("run.sh: line 4: --dataset: command not found", "ends before `--dataset`"),
    "missing backslash": (
        "swift sft \\\n  --lr 1e-4\n  --model x\nValueError: Please set --model, model: None",
        "ends before `--model`",
    ),
    "checkout beside a newer library": (
        inside("trl", "llamafactory==0.9.2.dev0\ntrl==0.15.2"),
        "era:llamafactory:trl",
        "trl==0.9.6",
    ),
    "bound of an extra": (inside("vllm", "verl==0.5.0\nvllm==0.10.0", framework="verl"), "vllm>=0.7.3,<=0.8.5"),
    "no bound, but written earlier": (
        inside("transformers", "verl==0.4.1\ntransformers==4.56.1", framework="verl"),
        "was written before your transformers 4.56.1",
    ),
    "memory in LLaMA-Factory": (crash(OOM, f"{SITE}/llamafactory/run.py"), "cutoff_len"),
    "memory in verl's rollout": (
        crash(OOM, f"{SITE}/verl/run.py", f"{SITE}/vllm/run.py"),
        "actor_rollout_ref.rollout.gpu_memory_utilization",
    ),
}
NOT_THESE = {
    "another project's hydra config": ("Could not override 'trainer.total_epoch'.", "keys:"),
    "verl's other config": ("verl.trainer.fsdp_sft_trainer\nCould not override 'model.warp'.", "keys:"),
    "a value that axolotl never had": (
        f"{SCHEMA}chat_template\n  Input should be 'alpaca' or 'aya' [type=enum, input_value='warp']",
        "keys:",
    ),
    "a template like no other": ("ValueError: Template zzyzx does not exist.", "choice:"),
    "a whole command": ("swift sft \\\n  --lr 1e-4 \\\n  --model x\nValueError: Please set --model", "command:"),
    "a stray flag beside another crash": (f"{OOM}\nrun.sh: line 4: --seed: command not found", "command:"),
    "a library within the bounds": (inside("trl", "llamafactory==0.9.2.dev0\ntrl==0.9.6"), "era:"),
    "a bound that the next release lifts": (inside("trl", "llamafactory==0.9.4.dev0\ntrl==0.24.0"), "era:"),
    "a library of the same time": (
        inside("transformers", "verl==0.4.1\ntransformers==4.52.4", framework="verl"),
        "era:",
    ),
    "a checkout named after its last release": (
        inside("vllm", "verl==0.5.0.dev\nvllm==0.9.1", framework="verl"),
        "era:",
    ),
    "not a mismatch": (inside("trl", "llamafactory==0.9.2.dev0\ntrl==0.15.2", "ValueError: no rows"), "era:"),
}


@pytest.mark.parametrize("name", ANSWERED)
def test_states_the_deciding_fact(name):
    text, *facts = ANSWERED[name]
    [finding] = answer(text).matches
    assert [fact for fact in facts if fact not in said(finding)] == []


@pytest.mark.parametrize("name", NOT_THESE)
def test_look_alike_gets_no_such_finding(name):
    text, prefix = NOT_THESE[name]
    assert [finding.id for finding in answer(text).matches if finding.id.startswith(prefix)] == []


@pytest.mark.parametrize(
    ("text", "framework"),
    [
        (crash(OOM, "/home/a/LLaMA-Factory/src/llamafactory/train/tuner.py"), "llamafactory"),
        (f"swift sft --model x\n{OOM}", "ms-swift"),
        (f"worker.actor.global_batch_size=8\n{crash(OOM, f'{SITE}/verl/run.py')}", "easyr1"),
        (f"I trained it with axolotl.\n{crash(OOM, 'chat.py')}", None),
        (f"I trained it with axolotl.\n{crash(OOM, f'{SITE}/vllm/run.py')}", None),
        (f"Both axolotl and xtuner fail.\n{OOM}", None),
    ],
)
def test_framework_that_ran_the_job(text, framework):
    assert framework_of(read_text(text)) == framework


@pytest.mark.parametrize("framework", ["llamafactory", "ms-swift", "axolotl", "verl"])
def test_advised_settings_exist(framework):
    cache = load_settings().cache_dir
    index = open_index(framework, cache)
    plain = options_of(open_index("transformers", cache))
    known = config_keys_of(index) if framework == "verl" else {**plain, **options_of(index)}
    pattern = {"verl": r"(\w+(?:\.\w+)+)=", "ms-swift": r"--(\w+)"}.get(framework, r"(?m)^(\w+):")
    advised = {key for row in table() for key in re.findall(pattern, row.steps.get(framework, ""))}
    assert advised
    assert advised - set(known) == set()


def test_advice_is_for_entries_that_exist():
    entries = shared_pipeline(load_settings()).matcher.kb.folders
    assert {name for row in table() for name in row.entries} - set(entries) == set()


def test_yaml_keys():
    content = b"defaults: [a]\nactor:\n  _target_: x\n  optim: {lr: 1}\n"
    assert keys_of(content) == {"actor", "actor.optim", "actor.optim.lr"}
    assert keys_of(b"a: [") == set()
    assert keys_of(b"a: &a {b: *a}") <= {"a" + ".b" * depth for depth in range(2000)}
