import dataclasses
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.check.project import NEW, checked, fixed
from triage.check.libraries import Libraries, versions_for
from triage.check.signatures import of_library
from triage.releases.migrations import ROWS, for_keyword
from triage.settings import load_settings

HEAD = "from transformers import AutoModel, TrainingArguments\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("TrainingArguments(warmup_ratio=0.1)", "TrainingArguments(warmup_steps=0.1)"),
        ("TrainingArguments(warmup_ratio=1.0)", "TrainingArguments(warmup_steps=0.999999)"),
        ("TrainingArguments(warmup_ratio=0.1, warmup_steps=5)", "TrainingArguments(warmup_steps=5)"),
        ("TrainingArguments(warmup_ratio=0.1, warmup_steps=0)", "TrainingArguments(warmup_steps=0.1)"),
        ("TrainingArguments(warmup_ratio=r, warmup_steps=n)", "TrainingArguments(warmup_steps=n or r)"),
        ("TrainingArguments(group_by_length=True)", 'TrainingArguments(train_sampling_strategy="group_by_length")'),
        ("TrainingArguments(save_safetensors=False)", "TrainingArguments(save_safetensors=False)"),
        ("TrainingArguments(logging_dir='l')", "os.environ[\"TENSORBOARD_LOGGING_DIR\"] = 'l'\nTrainingArguments()"),
        ("AutoModel.from_pretrained(m, load_in_8bit=False)", "AutoModel.from_pretrained(m)"),
        (
            "AutoModel.from_pretrained(m, load_in_4bit=a, load_in_8bit=b)",
            "AutoModel.from_pretrained(m, quantization_config=BitsAndBytesConfig(load_in_4bit=a, load_in_8bit=b) "
            "if a or b else None)",
        ),
        ("with tok.as_target_tokenizer():\n    # why\n    y = tok(t, a=1)", "# why\ny = tok(text_target=t, a=1)"),
        ("d = {'no_cuda': 1}\nd['no_cuda']\nTrainingArguments(**d)", "d['no_cuda']\nTrainingArguments(**d)"),
    ],
)
def test_a_safe_fix_keeps_the_meaning(tmp_path, before, after):
    assert fixed(tmp_path, HEAD + before).endswith(f"\n{after}")


def test_what_has_no_successor_goes_only_on_review_and_says_what_is_lost(tmp_path):
    code = "from trl import DPOConfig\nDPOConfig(max_prompt_length=8)\n"
    assert fixed(tmp_path, code) == code
    done = checked(tmp_path, code).fix(review=True)
    assert done.changed["train.py"].endswith("DPOConfig()\n")
    assert "Prompts are no longer cut" in done.applied[0].finding.fixes[0].cost


def test_a_moved_keyword_takes_its_comment_along(tmp_path):
    code = "from trl import *\nc = SFTConfig(\n  seed=1,\n)\nSFTTrainer(\n  packing=True,  # faster\n  args=c,\n)\n"
    line = "  packing=True,  # faster\n"
    assert fixed(tmp_path, code) == code.replace(line, "").replace("seed=1,\n", f"seed=1,\n{line}")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "encode_plus(a, max_length=4, pad_to_max_length=True)",
            'a, max_length=4, padding="max_length", truncation=True',
        ),
        (
            "encode_plus(a, max_length=4, pad_to_max_length=True, truncation_strategy='only_first')",
            "a, max_length=4, padding=\"max_length\", truncation='only_first'",
        ),
        ("encode_plus(a, is_pretokenized=True)", "a, is_split_into_words=True"),
        ("batch_encode_plus(batch_text_or_text_pairs=a)", "text=a"),
    ],
)
def test_a_tokenizers_old_options_still_count(tmp_path, before, after):
    head = "from transformers import AutoTokenizer\nt = AutoTokenizer.from_pretrained('m')\n"
    assert fixed(tmp_path, f"{head}t.{before}\n") == f"{head}t({after})\n"


def test_trainers_that_share_their_arguments_keep_their_own_values(tmp_path):
    head = "from trl import SFTConfig, SFTTrainer\nc = SFTConfig()\nSFTTrainer(m, args=c, max_seq_length=9)\n"
    for other in ("SFTTrainer(m, args=c, max_seq_length=99)\n", "SFTTrainer(m, c)\n"):
        assert fixed(tmp_path, head + other, review=True) == head + other
    same = fixed(tmp_path, f"{head}SFTTrainer(m, args=c, max_seq_length=9)\n")
    assert same.endswith("SFTConfig(max_length=9)\nSFTTrainer(m, args=c)\nSFTTrainer(m, args=c)\n")


@pytest.mark.parametrize("use", ["AdamW(p, **options())", "table = {'adamw': AdamW}"])
def test_adamw_is_for_review_where_its_old_defaults_cannot_be_written(tmp_path, use):
    code = f"from transformers import AdamW\n{use}\n"
    assert fixed(tmp_path, code) == code
    done = checked(tmp_path, code).fix(review=True)
    assert done.changed["train.py"] == f"from torch.optim import AdamW\n{use}\n"
    assert "`eps=1e-6` and `weight_decay=0.0`" in done.applied[0].finding.fixes[0].cost


def test_padding_survives_the_move_from_encode_plus(tmp_path):
    code = "def get(self):\n    self.tokenizer.encode_plus(\n            t, pad_to_max_length=True)\n"
    assert fixed(tmp_path, code).endswith('self.tokenizer(\n            t, padding="longest")\n')


def test_a_missing_import_goes_only_if_nothing_uses_it(tmp_path):
    code = "from transformers import TextDataset, Trainer\n"
    assert fixed(tmp_path, code) == "from transformers import Trainer\n"
    assert fixed(tmp_path, {"other.py": "from train import TextDataset"}) == code


def run(code):
    names = {}
    exec(code, names)
    return names


@pytest.mark.parametrize("made", ["TrainingArguments('o', max_steps=2)", "make()"])
def test_trls_own_config_takes_none_of_its_other_defaults(tmp_path, monkeypatch, made):
    """Judged by the real classes."""
    from transformers import TrainingArguments

    monkeypatch.chdir(tmp_path)
    helper = "def make():\n    return TrainingArguments('o', max_steps=2)\n" if made == "make()" else ""
    code = f"{HEAD}from trl import DPOTrainer\n{helper}args = {made}\n"
    code += "result = DPOTrainer(args=args, beta=0.3, max_length=9)\n"
    config = run(fixed(tmp_path, code).replace("= DPOTrainer(", "= dict("))["result"]["args"]
    assert (type(config).__name__, config.beta, config.max_length) == ("DPOConfig", 0.3, 9)
    plain = TrainingArguments("o", max_steps=2).to_dict()
    assert {field.name: config.to_dict()[field.name] for field in dataclasses.fields(TrainingArguments)} == plain


def test_adamw_keeps_its_old_defaults(tmp_path):
    code = "import torch\nfrom transformers import AdamW\nmade = AdamW([torch.ones(1)], 0.1, weight_decay=0.5)\n"
    defaults = run(fixed(tmp_path, code))["made"].defaults
    assert (defaults["lr"], defaults["eps"], defaults["weight_decay"]) == (0.1, 1e-6, 0.5)
    uncorrected = code.replace("weight_decay=0.5", "correct_bias=False")
    assert fixed(tmp_path, uncorrected) == uncorrected


def test_the_table_covers_what_was_removed_and_names_successors_that_exist():
    cache_dir = load_settings().cache_dir
    new = Libraries(versions_for([*NEW, "huggingface-hub"], cache_dir), cache_dir)
    for last in (["transformers==4.57.6", "trl==0.28.0"], ["transformers==4.45.2", "trl==0.11.4"]):
        old = Libraries(versions_for(last, cache_dir), cache_dir)
        for name in (
            "transformers.Seq2SeqTrainingArguments",
            "transformers.Trainer",
            "trl.SFTConfig",
            "trl.SFTTrainer",
            "trl.DPOConfig",
            "trl.DPOTrainer",
        ):
            before, now = of_library(old, name), of_library(new, name)
            config = of_library(new, name.replace("Trainer", "Config")).keywords
            gone = {*before.keywords} - {*now.keywords} - {*config}
            assert before.keywords and [word for word in gone if not for_keyword(now.names, word)] == []
    for row in ROWS:
        if row.successor and not row.owner and "Tokenizer" not in row.name and not row.needs:
            assert not new.find(row.successor).missing, row.name
        elif row.successor and "TrainingArguments" in row.owner:
            assert row.successor in of_library(new, "transformers.TrainingArguments").keywords, row.name


OPTIONS = [
    *("evaluation_strategy='epoch'", "warmup_ratio=(0.1)", "overwrite_output_dir=True", "logging_dir=f'{x}/é'"),
    *("group_by_length=x", "save_safetensors=True", "no_cuda=x or y", "split_batches=True", "dispatch_batches=x"),
    *("seed=1", "run_name='a # b, (c'", "warmup_steps=y"),
]
TRAINER = ["tokenizer=x", "packing=y", "max_seq_length=64", "dataset_text_field='t'", "model=x", "infinite=False"]


@st.composite
def calls(draw, options):
    gaps = st.sampled_from([", ", ",", ",\n    ", ",  # note\n    ", "\n    , ", ",\n\n    # note\n    "])
    chosen = draw(st.lists(st.sampled_from(options), min_size=1, unique=True))
    text = "".join(f"{draw(gaps) if position else ''}{option}" for position, option in enumerate(chosen))
    return (
        draw(st.sampled_from(["", "\n    ", "  # note\n    "]))
        + text
        + draw(st.sampled_from(["", ",", ",\n", "  # note\n"]))
    )


@st.composite
def scripts(draw):
    imports = draw(st.sampled_from(["AdamW, TrainingArguments", "(  # note\n    TrainingArguments,\n    AdamW\n)"]))
    return [
        f"# first ✓\nfrom transformers import {imports}\nfrom trl import SFTTrainer\n",
        f"x = y = 1;  AdamW(x)\nargs = TrainingArguments({draw(calls(OPTIONS))})\n",
        f"if x:\n\tSFTTrainer({draw(calls([*TRAINER]))}".rstrip() + "\n\t)\nprint( 'last' )",
    ]


@settings(max_examples=40)
@given(
    scripts(),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "notebook"]),
    st.booleans(),
)
def test_fixing_parses_settles_and_keeps_every_other_byte(tmp_path_factory, cells, newline, form, has_args):
    cells[2] = cells[2].replace("SFTTrainer(", "SFTTrainer(args=args, ") if has_args else cells[2]
    folder, name = tmp_path_factory.mktemp("p"), "n.ipynb" if form == "notebook" else "train.py"
    outputs = [{"text": ["evaluation_strategy=é\n"], "n": 1.50}]
    notebook = {"cells": [{"cell_type": "code", "outputs": outputs, "source": cell.splitlines(True)} for cell in cells]}
    text = json.dumps(notebook, indent=1) if form == "notebook" else "".join(cells)
    encoding = "utf-8" if form == "notebook" else form
    before = text.replace("\n", newline).encode(encoding)
    checked(folder, {name: before}).fix(review=True).write()
    data = (folder / name).read_bytes()
    again = checked(folder, {})
    assert data != before and not again.fix(review=True).changed and not again.skipped
    assert {item.name for item in again.problems} <= {"eval_dataset"}
    after = data.decode(encoding)
    assert (
        data[:3] == before[:3]
        and after.count(newline) == after.count("\n")
        and after.count("\r") in (0, after.count("\n"))
    )
    assert after.count("# note") == text.count("# note") and "print( 'last' )" in after
    if form == "notebook":
        block = text[text.index('"outputs"') : text.index('"source"')].replace("\n", newline)
        assert after.count(block) == 3
        after = "\n".join("".join(cell["source"]) for cell in json.loads(after)["cells"])
    compile(after, name, "exec")


RUN, EXPORT = "python train.py", "export TENSORBOARD_LOGGING_DIR=l"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (f"{RUN} --logging_dir", RUN),
        (f"{RUN} --logging_dir= --seed 1", f"{RUN} --seed 1"),
        (f"{RUN} --logging_dir a b", RUN),
        (f"{RUN} --logging_dir=l>out 2>&1", f"{EXPORT}\n{RUN}>out 2>&1"),
        (f"yes | \\\n  {RUN} --logging_dir l", f"{EXPORT}\nyes | \\\n  {RUN}"),
        (f"case $1 in\na) {RUN} --logging_dir l;;\nesac", f"case $1 in\na) {EXPORT}; {RUN};;\nesac"),
    ],
)
def test_a_flag_becomes_a_variable_without_breaking_the_script(tmp_path, before, after):
    code = "from transformers import *\nHfArgumentParser(TrainingArguments).parse_args_into_dataclasses()"
    assert fixed(tmp_path, {"train.py": code, "run.sh": before}, review=True, path="run.sh") == after


def test_a_function_that_is_reached_through_its_package_is_rewritten(tmp_path):
    code = fixed(tmp_path, "import datasets\ndatasets.set_caching_enabled(False)\n")
    assert code == "import datasets\nfrom datasets import disable_caching\ndisable_caching()\n"
