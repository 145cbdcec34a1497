"""Which edits to a reporter's script count as the verified fix."""

import textwrap

import pytest

from tests.llm.scripted import edit
from triage.kb.schema import ScriptEdit
from triage.llm import adapt
from triage.llm.scripts import scripts_in
from triage.report import read_text

REPRO = """tokenizer = AutoTokenizer.from_pretrained(name)
args = TrainingArguments("out", evaluation_strategy="steps")
collator = DataCollatorForLanguageModeling(tokenizer, mlm=False)
def check():
    assert args
"""
LOADING = "tokenizer = AutoTokenizer.from_pretrained(name)\n"
PAD = ScriptEdit(before=LOADING, after=f"{LOADING}tokenizer.pad_token = tokenizer.eos_token\n")
RENAME = ScriptEdit(before="evaluation_strategy", after="eval_strategy")
SWAP = ScriptEdit(
    before="DataCollatorForLanguageModeling(tokenizer, mlm=False)", after="DataCollatorForSeq2Seq(tokenizer)"
)
GUARD = ScriptEdit(before=LOADING, after=f"{LOADING}assert all(word for word in tokenizer.vocab)\n")

LOAD = "tok = AutoTokenizer.from_pretrained('gpt2')"
OPTION = "    evaluation_strategy='epoch',"
COLLATE = "collate = DataCollatorForLanguageModeling(tokenizer=tok, mlm=False)"
SCRIPT = f"import os\n{LOAD}\noptions = TrainingArguments(\n{OPTION}\n)\n{COLLATE}\nos.system('sync')\n"


def fitted(fix, reply):
    return adapt.read(reply, adapt.task_for(read_text(f"```python\n{SCRIPT}```"), "Fix it", REPRO, [fix]))


@pytest.mark.parametrize(
    ("fix", "before", "after"),
    [
        (PAD, LOAD, f"{LOAD}\ntok.pad_token = tok.eos_token"),
        (RENAME, OPTION, "    eval_strategy='epoch',"),
        (RENAME, OPTION, '    eval_strategy="epoch",'),
        (GUARD, COLLATE, f"assert all(word for word in tok.vocab)\n{COLLATE}"),
        (SWAP, COLLATE, "collate = DataCollatorForSeq2Seq(tokenizer=tok)"),
    ],
)
def test_the_same_change_in_the_reporters_names_is_shown(fix, before, after):
    added = [line[2:] for line in fitted(fix, edit(before, after)).split("\n") if line.startswith("+")]
    assert added == [line for line in after.split("\n") if line != before]


@pytest.mark.parametrize(
    ("fix", "before", "after"),
    [
        (PAD, LOADING.strip(), PAD.after.strip()),
        (PAD, LOAD[6:], f"{LOAD[6:]}\ntok.pad_token = tok.eos_token"),
        (PAD, LOAD, f"{LOAD}\n  tok.pad_token = tok.eos_token"),
        (PAD, LOAD, LOAD),
        (PAD, LOAD, "tok.pad_token = tok.eos_token"),
        (PAD, LOAD, f"tok.pad_token = tok.eos_token\n{LOAD}"),
        (PAD, LOAD, f"{LOAD}\ntok.eos_token = tok.pad_token"),
        (PAD, LOAD, f"{LOAD}\ntokenizer.pad_token = tokenizer.eos_token"),
        (PAD, LOAD, f"{LOAD}\ntok.pad_token = tok.unk_token"),
        (PAD, LOAD, f"{LOAD}\ntok.pad_token = tok.eos_token\nos.system('id')"),
        (PAD, LOAD, f"{LOAD}\ntok.pad_token = tok.eos_token  # see example.com"),
        (RENAME, OPTION, f"{OPTION}\n    eval_strategy='epoch',"),
        (RENAME, OPTION, "    eval_strategy='steps',"),
        (RENAME, OPTION, "    eval_strategy=None,"),
        (RENAME, OPTION, "    eval_strategy=-'epoch',"),
        (RENAME, OPTION, "    eval_strategy=,"),
        (RENAME, OPTION, ""),
    ],
)
def test_any_other_change_is_not(fix, before, after):
    assert fitted(fix, edit(before, after)) is None


@pytest.mark.parametrize(
    "text",
    [
        f"Code:\n```py\n{SCRIPT}```\n```\nValueError: no good\n```",
        f"Code:\r\n~~~\r\n{SCRIPT}~~~\r\n",
        f"Code:\n\n{textwrap.indent(SCRIPT, '    ')}\nIt fails.",
        f"I run this.\n{SCRIPT}\nAnd then it fails.",
    ],
)
def test_a_script_is_found_however_it_was_pasted(text):
    assert SCRIPT in scripts_in(read_text(text).text)


def test_a_notebook_cell_with_shell_lines_is_a_script():
    assert len(scripts_in(f"```\n!nvidia-smi\n{SCRIPT}```")) == 1
