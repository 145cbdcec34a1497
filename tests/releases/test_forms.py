"""What triage knows must survive the form in which it is reported."""

import random
import re

import pytest

from triage.pipeline import Pipeline
from triage.releases.history import history_of
from triage.releases.index import open_index
from triage.report import read_text
from triage.settings import load_settings

SITE = "/env/lib/python3.11/site-packages"
OPERATOR = "operator torchvision::nms does not exist"
NO_PARAMETERS = "optimizer got an empty parameter list"
WITH_A_TYPE = {
    "line": "# It fails\n\n```\n{type}: {message}\n```",
    "title": "# [Bug] {type}: {message} when running the example\n\nPlease help.",
    "brackets": "# Training fails ({type}: {message})\n\nPlease help.",
    "no colon": "# {type} {message}\n\nPlease help.",
    "chinese": "# 微调时报错{type}: {message}\uff0c请问怎么解决\n\n如题",
    "second": "# It fails\n\nFirst `FooError: the widget is not ready`, and after a restart:\n\n`{type}: {message}`",
}
WITHOUT = {
    "untyped title": "# {message}\n\nHow do I solve this?",
    "untyped brackets": "# Training fails ({message})\n\nPlease help.",
    "untyped chinese": "# 微调时出现{message}的问题\n\n如题",
    "sentence": '# No training\n\nAfter a minute I get "{message}", what can I do?',
    "block": "# No training\n\nI ran the example and got this:\n```\n{message}\n```",
    "other type": "# No training\n\n```\nException: {message}\n```",
    "worker": "# No training\n\nRuntimeError: Worker failed with error '{message}', please check the stack trace",
}
FORMS = WITH_A_TYPE | WITHOUT


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline(load_settings(verify=False, trackers=()))


@pytest.fixture
def found(pipeline):
    def ids(text):
        answer = pipeline.diagnose(read_text(text), "issue")
        assert not [note for note in answer.notes if "bug in triage" in note]
        return [match.id for match in answer.matches]

    return ids


def traceback(error, path="/job/train.py", code="run()", line=4):
    return f'Traceback (most recent call last):\n  File "{path}", line {line}, in <module>\n    {code}\n{error}\n'


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("RuntimeError", OPERATOR),
        ("ValueError", NO_PARAMETERS),
        ("ImportError", "cannot import name 'top_k_top_p_filtering' from 'transformers'"),
        ("TypeError", "ParallelismConfig.__init__() got an unexpected keyword argument 'sp_size'"),
    ],
)
def test_a_known_error_gets_one_answer_in_every_form(found, form, kind, message):
    expected = found(f"{kind}: {message}")
    assert expected
    assert found(FORMS[form].format(type=kind, message=message)) == expected


def test_code_spans_inside_a_message_do_not_cut_it(found):
    message = "Using `load_in_8bit=True` requires Accelerate: `pip install accelerate` and the latest version of "
    message += "bitsandbytes `pip install bitsandbytes`"
    assert found(WITHOUT["untyped title"].format(message=message)) == ["bitsandbytes-hidden-without-gpu"]


def test_a_warning_counts_only_if_the_reporter_calls_it_the_error(found):
    block = f"```\nWARNING: {OPERATOR}\n```"
    assert found(f"# No training\n\nIt stops with this error:\n{block}") == found(f"RuntimeError: {OPERATOR}")
    assert found(f"# Is this warning an error?\n\nTraining goes well.\n{block}") == []


@pytest.mark.parametrize(
    "text",
    [
        f'# [Feature] A hint\n\nPlease help users who see "{NO_PARAMETERS}".',
        "# [Feature] Cannot import top_k_top_p_filtering from transformers\n\nBring it back.",
        "# Cannot import data from Excel\n\nPlease help.",
        "# ValueError when the optimizer is empty\n\nPlease help.",
        "# How do I choose an optimizer?\n\nPlease help.",
        "# DeprecationWarning: unexpected keyword sp_size in ParallelismConfig\n\nIs it harmless?",
    ],
)
def test_requests_and_questions_stay_unanswered(found, text):
    assert found(text) == []


@pytest.mark.parametrize(
    ("title", "name"),
    [
        ("Cannot import ParallelismConfig from accelerate", "accelerate.ParallelismConfig"),
        ("Can't import name `ParallelismConfig` from `accelerate`", "accelerate.ParallelismConfig"),
        ("ImportError: cannot import name 'ParallelismConfig'", "accelerate.ParallelismConfig"),
        ("Cannot import name \u2018ParallelismConfig\u2019 from \u2018accelerate", "accelerate.ParallelismConfig"),
        ("ModuleNotFoundError: accelerate.parallelism_config", "accelerate.parallelism_config"),
        ("InferenceClient has no attribute chat_completion", "huggingface_hub.InferenceClient.chat_completion"),
        ("unexpected keyword argument 'sp_size' in ParallelismConfig", "accelerate.ParallelismConfig(sp_size=)"),
        ("notebook_launcher: got unexpected keyword rdzv_id", "accelerate.notebook_launcher(rdzv_id=)"),
        ("torch 1.11.0: Adam.__init__() got an unexpected keyword argument 'fused'", "torch.optim.Adam(fused=)"),
        ("ModelConfig: got unexpected keyword bnb_4bit_quant_storage", "trl.ModelConfig(bnb_4bit_quant_storage=)"),
        ("SFTrainer: got unexpected keyword model_init_kwargs", "trl.SFTTrainer(model_init_kwargs=)"),
        (
            "TypeError: __init__() got an unexpected keyword argument 'bnb_4bit_quant_storage'",
            "transformers.BitsAndBytesConfig(bnb_4bit_quant_storage=)",
        ),
    ],
)
def test_a_retold_error_finds_its_name(found, title, name):
    assert found(f"# {title}\n\nPlease help.") == [f"api:{name}"]


@pytest.mark.parametrize(
    "message",
    [
        "evaluate() got an unexpected keyword argument 'metric_key_prefix'",
        "VisionTransformer.forward_features() got an unexpected keyword argument 'attn_mask'",
        "__init__() got an unexpected keyword argument 'size'",
    ],
)
def test_what_projects_also_define_is_not_blamed_on_a_release(found, message):
    assert not [name for name in found(f"# TypeError: {message}\n\nPlease help.") if name.startswith("api:")]


@pytest.mark.parametrize("package", ["accelerate", "peft", "trl", "huggingface_hub"])
def test_names_drawn_from_the_index_are_pinned_in_the_right_direction(pipeline, package):
    cache = pipeline.settings.cache_dir
    index, chance = open_index(package.replace("_", "-"), cache), random.Random(package)
    names = sorted(name for name in index.file(f"{package}/__init__.py").facts if re.fullmatch(r"[A-Z]\w+", name))
    histories = (history_of(f"{package}.{name}", cache) for name in chance.sample(names, len(names)))
    changed = (history for history in histories if len(history.spans) == 1 and history.absent)
    for template, history in zip(FORMS.values(), changed, strict=False):
        version = chance.choice(index.versions(history.absent))
        message = f"cannot import name '{history.name.rpartition('.')[2]}' from '{package}'"
        text = template.format(type="ImportError", message=message) + f"\n\n{package}=={version}\n"
        answer = pipeline.diagnose(read_text(text), "issue")
        assert answer.matches, text
        assert (answer.api.name, history.state(answer.api.pin.version)) == (history.name, "present"), text


@pytest.mark.parametrize(
    ("title", "message"),
    [
        ("Fails (KeyError: 'loss') on two GPUs", "'loss'"),
        ("KeyError: 'loss' when I resume", "'loss'"),
        ("ModuleNotFoundError: No module named 'a.b' after the update", "No module named 'a.b'"),
        ("ValueError: 'adam' in optimizers is not known", "'adam' in optimizers is not known"),
    ],
)
def test_the_reporters_words_are_not_part_of_the_message(title, message):
    assert read_text("Please help.", title).failure.message == message


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# ModuleNotFoundError: No module named 'zorbkit'", "module:not-on-path"),
        ("# ModuleNotFoundError: No module named 'zorb_cuda'", None),
        ("# module 'fastchat.model' has no attribute 'zorb'", "module:not-in-installed-version"),
        ("# ImportError: cannot import name 'load_dataset' from 'datasets'", "same-name:datasets"),
        ("# cannot import name 'SFTTrainer' from partially initialized module 'trl'", "import:half-imported"),
        ("# cannot import name 'Qwen2_5OmniModel' from 'transformers'", "api:transformers.Qwen2_5OmniModel"),
        ("# cannot import name 'ZorbModel' from 'transformers'", None),
        ("# cannot import name 'DDPMScheduler' from 'diffusers'", "api:diffusers.DDPMScheduler"),
        ("# cannot import name 'AdamW' from 'transformers' (unknown location)\n\ntransformers==4.5.0", None),
        ("# module 'timm' has no attribute 'list_pretrained'\n\ntimm==0.4.12", "api:timm.list_pretrained"),
        (traceback("ModuleNotFoundError: No module named 'old.cli'", "/env/bin/tune"), "command:left-behind"),
        (traceback("ModuleNotFoundError: No module named 'peft'", "/job/bin/tune", line=30), "module:not-installed"),
    ],
)
def test_missing_names_that_no_history_decides(found, text, expected):
    assert found(text) == ([expected] if expected else [])


@pytest.mark.parametrize(
    ("listed", "expected"), [("0.7.0, 0.8.1", ["install:not-offered"]), ("0.8.1, 0.10.0", []), ("none", [])]
)
def test_a_release_that_pip_cannot_find_is_not_advised(found, listed, expected):
    error = f"ERROR: Could not find a version that satisfies the requirement peft>=0.9.0 (from versions: {listed})"
    assert found(f"# Error on install\n\n```\n{error}\n```") == expected


def test_an_error_that_the_reporter_got_past_is_not_answered(found):
    told = f'# Slow training\n\nFirst I had the error "{OPERATOR}"'
    assert found(f"{told}, and nothing helps.")
    assert not found(f"{told}, and I fixed it by reinstalling. Why is each step slow?")
    assert not found(f"# 训练很慢\n\n报错{OPERATOR}\uff0c重装后顺利跑起来了\uff0c但是很慢")


def test_no_pin_for_a_name_that_a_framework_s_own_command_misses(found):
    error = "# It fails\n\nImportError: cannot import name 'get_vllm_engine' from 'swift.llm'\n\n"
    command, missing = "swift infer --model_type zork", ["api:swift.llm.get_vllm_engine"]
    assert not found(error + command)
    assert found(error) == missing
    assert found(f"{error}{command} --custom_register_path mine.py") == missing
    assert found(f"{error}After `{command}` I run\n\nfrom swift.llm import get_vllm_engine") == missing


@pytest.mark.parametrize(("path", "is_its_own"), [("/job/axolotl/scripts/go.py", True), ("/job/scripts/go.py", False)])
def test_a_checkout_s_script_needs_the_checkout_s_package(pipeline, path, is_its_own):
    error = "ModuleNotFoundError: No module named 'axolotl.utils.zork'"
    text = "# It fails\n\n" + traceback(error, path, "from axolotl.utils.zork import run")
    [match] = pipeline.diagnose(read_text(text), "issue").matches
    assert ("pip install -e ." in (match.fixes[0].steps or "")) == is_its_own


RETOLD = {
    "attribute:setting-missing": "# It fails\n\nThe error:\nKey 'warmup' is not in struct\n    full_key: warmup",
    "inputs:incomplete-folder": "# Serving\n\nI run `serve out` and get the error `out does not appear to have a file "
    "named config.json`, with `--dtype half` too.",
    "checkpoint:other-model": "# It fails\n\nI see RuntimeError: Error(s) in loading state_dict for Net:\n"
    '[rank1]:     Missing key(s) in state_dict: "blocks.9.weight".',
    "name:never-defined": "# Name 'ZorkLayer' is not defined here\n\nAn error from:\n```\nZorkLayer(3)\n```",
    "label-out-of-range": "# It fails\n\nLoss.cu:250: nll_loss_forward: block: [0,0,0], thread: [1,0,0] "
    "Assertion t >= 0 && t < n_classes failed.",
    "service:refused": "# The Hub gives a 503 error\n\nTraceback (most recent call last):\n"
    f'  File "{SITE}/datasets/load.py", line 3, in load_dataset\n    build()\n',
}


@pytest.mark.parametrize("finding", RETOLD)
def test_a_message_that_lost_its_type_its_marks_or_its_prefix(found, finding):
    assert found(RETOLD[finding]) == [finding]


def test_an_undefined_class_may_have_been_renamed(pipeline):
    [match] = pipeline.diagnose(read_text(RETOLD["name:never-defined"]), "issue").matches
    assert "renamed" in match.fixes[-1].title


@pytest.mark.parametrize(
    "body",
    [
        "Running the example, it shows\n\n{}",
        "Some info on the error: {}",
        "It fails.\n\n{}\n\nIt would be great if you could help.",
        "It fails.\n\n{}\n\nAny advice would be greatly appreciated.",
    ],
)
def test_the_words_around_a_known_message_do_not_hide_it(found, body):
    assert found(f"# About SFT\n\n{body.format(OPERATOR)}") == ["torchvision-torch-skew"]


def test_a_log_record_or_a_wish_is_still_no_error(found):
    assert not found(f"# About SFT\n\nIt fails.\n\n[info] {OPERATOR}")
    assert not found(f"# About SFT\n\nIt would be great to have a better error than\n\n{OPERATOR}")


def cut_off(kind, code="trainer.train()"):
    return f"```\n{kind}      Traceback (most recent call last)\nCell In[2], line 1\n----> 1 {code}\n"


def test_a_notebook_s_traceback_that_is_cut_off_takes_its_message_from_the_title(found):
    title = "# Using RTX 4000 series doesn't support faster communication broadband via P2P or IB\n\n"
    assert found(title + cut_off("NotImplementedError")) == ["rtx-4000-p2p"]
    assert "rtx-4000-p2p" not in found(title + cut_off("NotImplementedError", "raise NotImplementedError"))
    title = "# Cannot open data/dataset_info.json due to [Errno 2] No such file or directory\n\n"
    assert found(title + cut_off("ValueError")) == ["llamafactory-dataset-info"]
