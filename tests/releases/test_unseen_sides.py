"""Faults that no name's history dates: forks, a library's own checks, hidden imports, shells and f-strings."""

import pytest

from tests.releases.test_listed_changes import issue, lacks
from tests.releases.test_shapes import SITE, answer, crash, own, said

REFUSED = "ValueError: `mode` must be one of ['fast', 'exact'], but got '{}'"
IN_PEFT = (f"{SITE}/peft/config.py", "check", "raise ValueError(text)")
NO_NAN = "assert not torch.isnan(scales).any()"
INTERNAL = "ImportError: cannot import name 'zork_hook' from 'torch._dynamo.eval_frame'"
NOT_LOADED = "ModuleNotFoundError: Could not import module 'Trainer'. Are this object's requirements defined correctly?"
SURPLUS = "TypeError: DiskCache.flush_all() takes 1 positional argument but 2 were given"
SWIFT = "swift sft --model acme\n"
PLAIN = "from unsloth import FastLanguageModel\nmodel = {}.from_pretrained(name)\n"
NO_LENGTH = "AttributeError: 'LlamaForCausalLM' object has no attribute 'max_seq_length'"
NO_KEY = "python -m verl.trainer.main_ppo {}\nKey 'zork' is not in struct\n    full_key: critic.zork"


def keyword(owner, name):
    return f"TypeError: {owner}.__init__() got an unexpected keyword argument '{name}'"


def syntax(code, message):
    return f'  File "train.py", line 4\n    {code}\n    ^\nSyntaxError: {message}'


CASES = {
    "a fork": (keyword("DPOTrainer", "zork_weight"), "fork:trl", "modified copy"),
    "a package that miscalls itself": (
        crash(keyword("Box", "size"), (f"{SITE}/acme/cli.py", "main", "box = acme.Box(size=1)")),
        "library:bug:acme",
        "Upgrade",
    ),
    "a message that ends before its keyword": (
        crash(
            "TypeError: Accelerator.__init__() got an unexpected keyword",
            (f"{SITE}/transformers/trainer.py", "setup", "self.accelerator = Accelerator(**args)"),
        ),
        "library:call:transformers",
        "accelerate",
    ),
    "a framework's call, with no frames": (SWIFT + SURPLUS, "library:call:ms-swift", "`DiskCache`"),
    "a valid value that is refused": (crash(REFUSED.format("fast"), IN_PEFT), "library:contradiction", "Upgrade peft"),
    "NaN in a quantizer": (
        crash("AssertionError", (f"{SITE}/acme/quantize.py", "search", NO_NAN)),
        "library:nan",
        "bfloat16",
    ),
    "an internal name of torch's compiler": (f"With unsloth:\n{INTERNAL}", "mixed:torch", "restart"),
    "a lazy import": (NOT_LOADED, "import:not-loaded", "torchvision"),
    "a name that every transformers has": (
        f"ImportError: cannot import name 'Trainer' from 'transformers' ({SITE}/transformers/__init__.py)",
        "import:not-loaded",
        "See the real error",
    ),
    "a model that unsloth did not load": (
        PLAIN.format("AutoModelForCausalLM") + NO_LENGTH,
        "unsloth:plain-model",
        "FastLanguageModel.from_pretrained",
    ),
    "a size in a multimodal config": (lacks("Gemma3Config", "vocab_size"), "config:nested", "text_config.vocab_size"),
    "a key that verl never had": (NO_KEY.format(""), "keys:critic.zork", "Upgrade verl"),
    "Windows line ends": ("run.sh: line 2: $'\\r': command not found", "shell:line-ends", "sed"),
    "an array in dash": ('run.sh: 7: Syntax error: "(" unexpected', "shell:not-bash", "bash"),
    "no launcher": ("run.sh: line 9: torchrun: command not found", "command:torchrun", "install torch"),
    "no script": ("bash: tools/run.sh: No such file or directory", "shell:no-script", "`tools/run.sh`"),
    "a line break in a field": (
        syntax('print(f"loss {', "unterminated string literal (detected at line 4)"),
        "python:3.12",
        "line break",
    ),
    "the same quotes in a field": (
        syntax('print(f"{row["id"]}")', "f-string: unmatched '['"),
        "python:3.12",
        "quotation",
    ),
    "a backslash in a field": (
        syntax("show(text)", "f-string expression part cannot include a backslash"),
        "python:3.12",
        "backslash",
    ),
}


@pytest.mark.parametrize(("text", "finding", "words"), CASES.values(), ids=CASES)
def test_it_is_explained(text, finding, words):
    [match] = answer(issue(text)).matches
    assert match.id == finding
    assert words in said(match)


QUIET = {
    "a misspelt keyword": keyword("LoraConfig", "lora_alpah"),
    "the config's keyword": keyword("DPOTrainer", "learning_rate"),
    "a keyword that the reporter wrote": keyword("DPOTrainer", "a_b") + "\n```\n```\nDPOTrainer(a_b=1)",
    "an option for generation": keyword("GRPOConfig", "max_new_tokens"),
    "an option that `from_pretrained` passed on": keyword("LlamaForCausalLM", "use_zork"),
    "a class that projects extend under its name": keyword("TrainingArguments", "zork_dir"),
    "a class of no library": keyword("ZorkTrainer", "zork_weight"),
    "a package that calls another": crash(keyword("Box", "size"), (f"{SITE}/acme/cli.py", "main", "other.Box(size=1)")),
    "a framework's plugin": f"{SWIFT}class DiskCache:\n    pass\n{SURPLUS}",
    "a value that is not valid": crash(REFUSED.format("slow"), IN_PEFT),
    "NaN in training": crash("AssertionError", (f"{SITE}/acme/losses.py", "forward", NO_NAN)),
    "an internal name that the reporter imports": own("from torch._dynamo.eval_frame import zork_hook", INTERNAL),
    "a model that unsloth loaded": PLAIN.format("FastLanguageModel") + NO_LENGTH,
    "a size that a text model calls otherwise": lacks("T5Config", "max_position_embeddings"),
    "a key from the command": NO_KEY.format("+actor.size=${critic.zork}"),
    "a syntax error in bash": "run.sh: line 7: syntax error near unexpected token `('",
    "a string with no end": syntax('print(f"loss {loss}', "unterminated string literal (detected at line 4)"),
    "a field with no end on Python 3.12": "Python 3.12.3\n" + syntax('print(f"loss {', "unterminated string literal"),
}
OURS = ("config:nested", "fork:", "library:", "mixed:", "unsloth:plain", "keys:", "shell:", "python:")


@pytest.mark.parametrize("text", QUIET.values(), ids=QUIET)
def test_a_look_alike_is_not(text):
    assert not [match.id for match in answer(issue(text)).matches if match.id.startswith(OURS)]


def test_a_keyword_in_a_log_may_be_made_up():
    assert "fork:trl" not in [match.id for match in answer(keyword("DPOTrainer", "zork_weight")).matches]


def test_a_hidden_error_is_only_context_where_the_release_has_the_model():
    found = answer(issue("transformers==4.51.3\nQwen2.5-VL-7B\nValueError: Processor was not found, please check"))
    assert (found.matches, [item.id for item in found.context]) == ((), ["model:processor"])


def test_the_first_release_with_a_name_is_not_called_the_last():
    [match] = answer(issue("sglang\n" + keyword("ServerArgs", "mm_attention_backend"))).matches
    assert "the last release" not in said(match)
