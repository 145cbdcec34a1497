"""The answer is about the reporter's own case: their names in the diff, and a fix that suits their setup."""

import sys

import pytest

from tests.support import LOG, ROOT, write_entry
from triage import explain
from triage.errors import TriageError
from triage.kb.fill import confirmed, filled
from triage.kb.history import SHIPPED_ONLY, added, removed
from triage.kb.load import KnowledgeBase
from triage.settings import load_settings
from triage.verify.local import run_plan

KB = KnowledgeBase()
KEYWORD = "TypeError: {}.__init__() got an unexpected keyword argument '{}'"
MODEL_TYPE = "ValueError: The checkpoint you are trying to load has model type `{}` but Transformers does not"
GLOBAL = "_pickle.UnpicklingError: Weights only load failed. Unsupported global: GLOBAL {} was not an allowed global"
AUTO = (
    "ValueError: Unrecognized configuration class <class 'transformers.models.{0}.configuration_{0}.{1}Config'> "
    "for this kind of AutoModel: {2}."
)
NO_GROUP = "ValueError: Default process group has not been initialized, please make sure to call init_process_group."
NO_PAD = "ValueError: Asking to pad but the tokenizer does not have a padding token."


def finding(text):
    return explain(text, verify=False).matches[0]


@pytest.mark.parametrize(
    ("text", "shown", "never"),
    [
        (KEYWORD.format("TrainingArguments", "save_safetensors"), "save_safetensors", "overwrite_output_dir"),
        (KEYWORD.format("SFTConfig", "logging_dir"), "TENSORBOARD_LOGGING_DIR", "overwrite_output_dir"),
        (KEYWORD.format("Qwen2ForCausalLM", "load_in_8bit"), "BitsAndBytesConfig(load_in_8bit=True)", "4bit"),
        (KEYWORD.format("SFTTrainer", "packing"), "SFTConfig(**settings, packing=", "max_seq_length"),
        (KEYWORD.format("SFTConfig", "max_seq_length") + ". Did you mean 'max_length'?", "+ args", "=max_length"),
        (
            AUTO.format("gemma", "Gemma", "AutoModelForSeq2SeqLM"),
            "+ model = AutoModelForCausalLM",
            "+ model = AutoModelForS",
        ),
        ("IndexError: Target 255 is out of bounds.", "labels == 255, -100", "classes.index"),
        (f"$ torchrun --nproc_per_node=8 run.py\n{NO_GROUP}", "init_process_group", "world_size=1"),
        (f"DataCollatorForLanguageModeling(tokenizer, mlm=False)\n{NO_PAD}", "[PAD]", "eos_token"),
        (
            f"transformers==4.47.1\n{KEYWORD.format('T', 'num_items_in_batch')}".replace("__init__", "compute_loss"),
            "loss / self",
            "model_accepts",
        ),
    ],
)
def test_the_diffs_are_about_the_reported_case(text, shown, never):
    fixes = finding(text).fixes
    assert shown in fixes[0].diff
    assert not any(never in fix.diff for fix in fixes)


def test_a_script_s_name_does_not_choose_the_fix():
    def script(name):
        log = f'Traceback (most recent call last):\n  File "{name}", line 3, in <module>\n    encode()\n{NO_PAD}'
        return finding(log).plan.script

    assert script("classify_reward.py") == script("chat.py")


def test_a_name_that_cannot_be_filled_in_is_said_to_be_another():
    fix = finding("KeyError: 'Unknown task translation_en_to_fr, available tasks are []'").fixes[0]
    assert fix.title.endswith("(shown for `summarization`)")


@pytest.mark.parametrize("name", ["exec", "posix.system", "subprocess.Popen", "mylib.setup_hook"])
def test_a_checkpoint_s_code_is_never_allowed(name):
    match = finding(GLOBAL.format(name))
    assert not any("safe_globals" in fix.diff for fix in match.fixes)
    assert "malicious" in match.title or "untrusted" in match.cause


def test_memory_that_runs_out_before_any_batch_gets_no_advice_about_batches():
    log = 'Traceback (most recent call last):\n  File "site-packages/torch/distributed/c10d.py", line 9, in barrier\n'
    match = finding(f"{log}    work = group.barrier()\nRuntimeError: CUDA error: out of memory")
    assert [fix.steps.split()[0] for fix in match.fixes] == ["nvidia-smi"]
    assert match.plan is None


def test_the_upgrade_is_to_the_release_that_added_the_model_type():
    match = finding(MODEL_TYPE.format("qwen3"))
    assert match.fixes[0].requirements == ("transformers>=4.51.0",)
    assert '"qwen3"' in match.verification.script
    assert match.verification.last_pass is None


def test_a_stated_release_that_has_the_name_gets_no_upgrade():
    match = finding(f"transformers==4.52.4\n{MODEL_TYPE.format('qwen3')}")
    assert match.general
    assert "another environment" in match.cause
    assert not any(fix.requirements for fix in match.fixes)


def test_history_tells_added_from_removed():
    assert added("huggingface_hub.HfFolder", {}, SHIPPED_ONLY) is None
    assert added("model_type=llava_llama", {}, SHIPPED_ONLY) is None
    assert added("model_type=mistral", {}, SHIPPED_ONLY)["since"] == "4.34.0"
    assert removed("transformers.AdamW", {}, SHIPPED_ONLY)["gone"] == "4.50.0"
    assert removed("transformers.Trainer", {}, SHIPPED_ONLY) is None


@pytest.mark.parametrize("name", ["no_such_type", 'x"); import os; ("', "llama\n", "../llama", "llama" * 40])
def test_only_a_name_that_the_index_holds_reaches_a_repro(name):
    entry = KB.entry("model-type-unknown")
    assert confirmed(entry.repro("repro.py"), {"name": name}, SHIPPED_ONLY) == {}
    with pytest.raises(TriageError, match="does not confirm"):
        filled(entry, "repro.py", {"name": name}, SHIPPED_ONLY)


@pytest.mark.parametrize(("saved", "expected"), [("12", {"saved": "12"}), ("0", {}), ("1e9", {}), ("9" * 20, {})])
def test_a_number_must_be_within_its_bounds(saved, expected):
    assert confirmed(KB.entry("head-size-mismatch").repro("repro.py"), {"saved": saved}, SHIPPED_ONLY) == expected


def test_the_filled_repro_is_the_one_that_runs():
    sizes = "torch.Size([9, 16]) from checkpoint, the shape in current model is torch.Size([4, 16])."
    plan = finding(f"RuntimeError: size mismatch for fc.weight: copying a param with shape {sizes}").plan
    result = run_plan(plan, KB, load_settings(python=sys.executable))
    assert "torch.Size([9, 16])" in result.output
    assert {fix.status for fix in result.fixes.values()} == {"verified"}


def test_a_class_in_a_checkpoint_is_not_called_a_function():
    match = finding(GLOBAL.format("utils.Settings") + " by default. Please use it")
    assert "function" not in match.cause
    assert "add_safe_globals" in match.fixes[0].diff


def test_a_shipped_entry_links_to_its_section_of_the_catalogue(team):
    write_entry(team)
    settings = {"kb": team, "verify": False, "docs_url": "https://example.org/docs/"}
    assert (
        explain(NO_PAD, **settings).matches[0].sources[0] == "https://example.org/docs/catalogue.md#pad-token-missing"
    )
    assert explain(LOG, **settings).matches[0].sources == ()
    assert "\n### pad-token-missing\n" in (ROOT / "docs" / "catalogue.md").read_text()
    with pytest.raises(TriageError, match="docs_url"):
        load_settings(docs_url="http://example.org")
