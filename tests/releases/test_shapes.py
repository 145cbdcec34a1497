"""Shapes of mismatch, answered from the shipped index."""

import pytest

from triage.pipeline import shared_pipeline
from triage.report import read_text
from triage.settings import load_settings

SITE = "/opt/env/lib/python3.10/site-packages"
KEYS = "ValueError: Some keys are not used by the HfArgumentParser: "


def crash(error, *frames):
    lines = [f'  File "{path}", line 1, in {function}\n    {code}' for path, function, code in frames]
    return "\n".join(["Traceback (most recent call last):", *lines, error, ""])


def own(code, error):
    return crash(error, ("train.py", "<module>", code))


def answer(text):
    found = shared_pipeline(load_settings()).diagnose(read_text(text), "log")
    assert not [note for note in found.notes if "explainer" in note]
    return found


def said(finding):
    fixes = (" ".join([fix.title, fix.diff, *fix.requirements, fix.steps or ""]) for fix in finding.fixes)
    return "\n".join([finding.title, finding.cause, *fixes])


LAUNCHED = own("import axolotl", "ModuleNotFoundError: No module named 'axolotl'") + (
    "E0101 00:00:00.1 1 torch/distributed/elastic/multiprocessing/api.py:874] failed (exitcode: 1) local_rank: 0 "
    '(pid: 2) of binary: /usr/bin/python3\nTraceback (most recent call last):\n  File "{}/bin/torchrun", line 8, in '
    "<module>\n    sys.exit(main())\n"
)
CASES = {
    "inherited keyword": (
        "transformers==4.41.2\ntrl==0.9.6\nTypeError: DPOConfig.__init__() got an unexpected keyword argument "
        "'use_liger_kernel'",
        "api:transformers.TrainingArguments(use_liger_kernel=)",
        "transformers==4.45.0",
    ),
    "inherited attribute of remote code": (
        "AttributeError: 'AcmeForCausalLM' object has no attribute '_extract_past_from_model_output'",
        "api:",
        "transformers==4.48.3",
    ),
    "override with no frames": (
        "TypeError: AcmeTrainer._get_train_sampler() takes 1 positional argument but 2 were given",
        "override:",
        "`train_dataset=None`",
    ),
    "rewritten constructor": (
        "TypeError: PPOTrainer.__init__() missing 2 required positional arguments: 'reward_model' and 'train_dataset'",
        "signature:",
        "trl==0.11.4",
    ),
    "option that from_pretrained passes on": (
        "transformers==4.51.3\nTypeError: Qwen2ForCausalLM.__init__() got an unexpected keyword argument 'dtype'",
        "api:",
        "transformers==4.56.0",
    ),
    "type registered twice": (
        "ValueError: 'aimv2' is already used by a Transformers config, pick another name.",
        "model:taken:",
        "transformers==4.53.3",
    ),
    "name from another package": (
        own("from transformers import SFTTrainer", "ImportError: cannot import name 'SFTTrainer' from 'transformers'"),
        "api:",
        "+ from trl import SFTTrainer",
    ),
    "model newer than transformers": (
        "transformers==4.51.3\nmodel: Qwen/Qwen3-VL-2B-Instruct\nValueError: Processor was not found, please check.",
        "model:",
        "transformers==4.57.1",
    ),
    "template": ("llamafactory==0.9.1\nValueError: Template qwen3 does not exist.", "choice:", "llamafactory==0.9.3"),
    "enum member": ("ValueError: adamw_hf is not a valid OptimizerNames", "choice:", "transformers==4.49.0"),
    "training config for chat": (
        f"llamafactory-cli chat a.yaml\n{KEYS}['do_train', 'learning_rate', 'save_steps']",
        "keys:training-config",
        "inference",
    ),
    "version check": (
        "ImportError: peft>=0.11.1,<=0.12.0 is required for a normal functioning of this module, but found "
        "peft==0.14.0.",
        "version-check:",
        "peft==0.12.0",
    ),
    "extension for another torch": (
        f"torch==2.4.0\ntorchvision==0.20.1\nImportError: {SITE}/torchvision/image.so: undefined symbol: _ZN3c104cuda",
        "",
        "torchvision",
    ),
    "system CUDA before torch's": (
        f"ImportError: {SITE}/nvidia/cusparse/lib/libcusparse.so.12: undefined symbol: __nvJitLinkComplete_12_4",
        "compiled:nvidia",
        "unset LD_LIBRARY_PATH",
    ),
    "old Python": (
        crash(
            "TypeError: unsupported operand type(s) for |: 'type' and 'NoneType'",
            ("/opt/env/lib/python3.9/site-packages/acme/a.py", "<module>", "def f(x: int | None): ..."),
        ),
        "python:3.10",
        "Python 3.9 is too old for `acme`",
    ),
    "new Python": (
        own("import distutils", "ModuleNotFoundError: No module named 'distutils'"),
        "python:3.12",
        "setuptools",
    ),
    "launcher from another environment": (LAUNCHED.format("/home/ann/.local"), "environment:", "/usr/bin/python3"),
    "two site-packages": (
        crash(
            f"ImportError: cannot import name 'b' from 'other' ({SITE}/other/__init__.py)",
            ("/home/ann/.local/lib/python3.10/site-packages/acme/a.py", "<module>", "from other import b"),
        ),
        "environment:two-folders",
        "PYTHONNOUSERSITE",
    ),
    "libraries that are not indexed": (
        crash(
            f"ImportError: cannot import name 'b' from 'other' ({SITE}/other/__init__.py)",
            (f"{SITE}/acme/a.py", "<module>", "from other import b"),
        ),
        "incompatible:acme:other",
        "Upgrade `acme` and `other` in one command",
    ),
    "swallowed import": (
        crash(
            "ImportError: cannot import name 'AcmeModel' from 'acme.model' (/proj/acme/model/__init__.py)",
            ("/proj/acme/__init__.py", "<module>", "from .model import AcmeModel"),
        ),
        "import:swallowed",
        "`except`",
    ),
    "code that unsloth generated": (
        crash("NameError: name 'Rotary' is not defined", ("/p/unsloth_compiled_cache/a.py", "forward", "Rotary()")),
        "unsloth:patching",
        "unsloth unsloth-zoo",
    ),
    "import that transformers skipped": (
        crash(
            "NameError: name 'Image' is not defined", (f"{SITE}/transformers/pipelines/image_to_text.py", "f", "Image")
        ),
        "guarded:pillow",
        "pip install --upgrade pillow",
    ),
    "remote code that unpacks the cache": (
        crash(
            "ValueError: too many values to unpack (expected 2)",
            ("/c/modules/transformers_modules/acme/modeling_acme.py", "forward", "keys, values = kv_cache"),
        ),
        "model:remote-code",
        "`Cache` object",
    ),
    "remote config that lacks a newer attribute": (
        crash(
            "AttributeError: 'AcmeConfig' object has no attribute 'num_hidden_layers'",
            ("/c/modules/transformers_modules/acme/modeling_acme.py", "chat", "self.generate(**inputs)"),
            (f"{SITE}/transformers/cache_utils.py", "__init__", "count = config.num_hidden_layers"),
        ),
        "model:remote-code",
        "`num_hidden_layers`",
    ),
    "pickled class": (
        own("torch.load(path)", "AttributeError: Can't get attribute 'Meta' on <module 'acme.meta' from '/a/meta.py'>"),
        "pickle:class",
        "same version",
    ),
    "command": ("$ swift sft\nbash: swift: command not found\n", "command:swift", "pip install ms-swift"),
}


@pytest.mark.parametrize(("text", "kind", "words"), CASES.values(), ids=CASES)
def test_a_shape_is_explained(text, kind, words):
    [match] = answer(text).matches
    assert match.id.startswith(kind)
    assert words in said(match)
    assert "pip check" not in said(match)


QUIET = {
    "own class": "huggingface_hub==0.22.2\n"
    + own("user.is_pro", "AttributeError: 'User' object has no attribute 'is_pro'"),
    "another library's Trainer": crash(
        "TypeError: Trainer.__init__() got an unexpected keyword argument 'data_collator'",
        (f"{SITE}/acme/wrap.py", "build", "return fn(self, **kwargs)"),
    ),
    "launcher of the active environment": "(train) ann@box:~$ torchrun a.py\n" + LAUNCHED.format("/opt/envs/train"),
    "a Python that has the feature": "Python 3.11.4\n"
    + own("x = int | None", "TypeError: unsupported operand type(s) for |: 'type' and 'NoneType'"),
    "a check that the stated version passes": "peft==0.15.0\nImportError: This requires peft>=0.11.0.",
    "an attribute that is set only in one mode": "AttributeError: 'GRPOTrainer' object has no attribute 'vllm_client'",
    "a key that is merely missing": own("row['pixel_values']", "KeyError: 'pixel_values'"),
    "an argument left out by mistake": own(
        "AutoTokenizer.from_pretrained()",
        "TypeError: AutoTokenizer.from_pretrained() missing 1 required positional argument: "
        "'pretrained_model_name_or_path'",
    ),
}
OURS = ("api:", "environment:", "python:", "version-check:", "choice:", "signature:", "override:", "incompatible:")


@pytest.mark.parametrize("text", QUIET.values(), ids=QUIET)
def test_no_version_is_blamed(text):
    assert not [match.id for match in answer(text).matches if match.id.startswith(OURS)]


def test_an_edit_of_the_reporters_line_comes_before_a_downgrade():
    line = "from transformers.deepspeed import is_deepspeed_zero3_enabled"
    log = own(line, "ModuleNotFoundError: No module named 'transformers.deepspeed'")
    edit, pin = answer(f"transformers==4.57.1\n{log}").matches[0].fixes
    assert edit.diff == f"- {line}\n+ {line.replace('.deepspeed', '.integrations.deepspeed')}"
    assert edit.rewrites
    assert pin.workaround


@pytest.mark.parametrize(("stated", "warned"), [("4.36.2", True), ("4.57.1", False)])
def test_a_stated_release_that_takes_the_keyword_is_pointed_out(stated, warned):
    error = "TypeError: TrainingArguments.__init__() got an unexpected keyword argument 'evaluation_strategy'"
    found = answer(f"transformers=={stated}\n" + own("TrainingArguments(**options)", error))
    assert any(f"includes your {stated}" in finding.cause for finding in found.context) == warned


def test_a_yanked_release_is_not_the_one_that_is_run():
    [plan] = answer("TypeError: GRPOTrainer._get_train_sampler() takes 1 positional argument but 2 were given").plans
    assert plan.probe.partner.fails == "4.52.1"


def test_each_rejected_key_has_its_own_history():
    keys = "['evaluation_strategy', 'use_liger_kernel', 'lerning_rate']"
    [match] = answer(f"transformers==4.52.4\ntrl==0.18.0\n{KEYS}{keys}").matches
    assert "`evaluation_strategy` is in transformers up to 4.50.3" in match.cause
    assert "`use_liger_kernel` is an option of your transformers" in match.cause
    assert "rename `evaluation_strategy` to `eval_strategy`" in match.fixes[0].title
    assert "rename `lerning_rate` to `learning_rate`" in match.fixes[0].title


def test_a_librarys_own_line_is_never_called_a_typo():
    error = "ModuleNotFoundError: No module named 'transformers.models.acme_text'"
    found = answer(crash(error, (f"{SITE}/acme/a.py", "<module>", "import transformers.models.acme_text")))
    assert "bug in `acme`" in found.matches[0].cause
    assert found.matches[0].fixes[0].steps is None
    assert not any("typo" in finding.cause for finding in (*found.matches, *found.context))
