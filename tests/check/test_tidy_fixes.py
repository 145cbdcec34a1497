import pytest

from tests.check.project import checked, fixed, found, write
from tests.check.test_command import triage

LOADER = "from transformers import AutoModel, BitsAndBytesConfig\nAutoModel.from_pretrained"
MERGED = "quantization_config=BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type=q, bnb_4bit_compute_dtype=d)"
TRAINER = "SFTTrainer(\n  packing=True,  # why\n  args=c,\n)\n"


def test_every_removed_setting_is_printed_and_the_counts_are_true(tmp_path):
    code = "from transformers import TrainingArguments as A\nA(warmup_ratio=0.1, warmup_steps=5, adafactor=False)\n"
    write(tmp_path, code)
    assert "2 of these have a safe fix (`--fix`)." in triage(tmp_path).stderr
    notes = triage(tmp_path, "--fix").stderr
    assert "Remove `warmup_ratio`" in notes and "overrode the ratio" in notes and "`adafactor`" in notes
    assert "Made 2 changes in 1 file" in notes


def test_a_move_says_so_if_it_replaces_a_value(tmp_path):
    done = checked(tmp_path, f"from trl import *\nc = SFTConfig(packing=False)\n{TRAINER}").fix()
    assert "replaces the `packing`" in done.applied[0].finding.fixes[0].cost


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ("m, None, c, 0.3", ["data_collator?"]),
        ("m, None, 0.3, 0.0, 'ipo'", ["args?"]),
        ("m, None, c, options.beta", ["beta?"]),
        ("'gpt2', None, c, None, data", []),
        ("*models, c, 0.3", []),
    ],
)
def test_an_option_passed_by_position(tmp_path, arguments, names):
    assert found(tmp_path, f"from trl import DPOTrainer\nDPOTrainer({arguments})\n") == names


def test_a_position_is_right_for_the_release_that_has_it(tmp_path):
    assert found(tmp_path, "from trl import DPOTrainer\nDPOTrainer(m, None, 0.3)\n", ["trl==0.7.4"]) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("SFTConfig(seed=1)", "SFTConfig(seed=1, packing=True)  # why"),
        ("SFTConfig()  # mine", "SFTConfig(packing=True)  # mine  # why"),
        ("SFTConfig(\n  seed=1\n)", "SFTConfig(\n  packing=True,  # why\n  seed=1\n)"),
        ("SFTConfig(\n  packing=False,\n  seed=1)", "SFTConfig(\n  packing=True,  # why\n  seed=1)"),
    ],
)
def test_a_comment_follows_its_value(tmp_path, before, after):
    result = fixed(tmp_path, f"from trl import *\nc = {before}\n{TRAINER}")
    assert result == f"from trl import *\nc = {after}\nSFTTrainer(\n  args=c,\n)\n"


def test_a_comment_never_hides_another_moved_keyword(tmp_path):
    code = f"from trl import *\nc = SFTConfig(seed=1\n)\n{TRAINER.replace('args=c', 'args=c, max_seq_length=8')}"
    result = fixed(tmp_path, code)
    assert "# why" in result and "SFTConfig(seed=1, packing=True, max_length=8\n)" in result


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("(m, {}, {}, {})", "(m, {})"),
        ("(m, {},\n  {}, {})", "(m, {})"),
        ("(m, {},\n  {},\n  {})", "(m, {})"),
        ("(\n  m, {}, {}, {},\n)", "(\n  m, {},\n)"),
        ("(m, {}, {}, {}, revision=r)", "(m, {}, revision=r)"),
        ("(\n  m,\n  {},  # a\n  {},  # b\n  {},  # c\n)", "(\n  m,\n  {},  # a  # b  # c\n)"),
    ],
)
def test_merged_keywords_leave_nothing_behind(tmp_path, before, after):
    before = before.format("load_in_4bit=True", "bnb_4bit_quant_type=q", "bnb_4bit_compute_dtype=d")
    assert fixed(tmp_path, f"{LOADER}{before}\n") == f"{LOADER}{after.format(MERGED)}\n"
