"""Reports as people paste them: damaged by Markdown, cut off, or only quoted."""

import json
import re

import pytest

from triage.report import read_text

TRAINER = "/env/lib/python3.11/site-packages/transformers/trainer.py"
TRACEBACK = f"""Traceback (most recent call last):
  File "/job/train.py", line 9, in <module>
    trainer = Trainer(model)
  File "{TRAINER}", line 412, in __init__
    raise ValueError(reason)
ValueError: the model has 3 frozen heads
"""
COLAB = f"""ValueError                                Traceback (most recent call last)
[<ipython-input-3-0a1b2c3d4e5f>](https://localhost:8080/#) in <cell line: 2>()
      8 model = build()
----> 9 trainer = Trainer(model)

1 frames
[{TRAINER}](https://localhost:8080/#) in __init__(self, model)
    411         if frozen:
--> 412             raise ValueError(reason)
    413

ValueError: the model has 3 frozen heads
"""
VS_CODE = f"""ValueError                                Traceback (most recent call last)
Cell In[4], [line 9](vscode-notebook-cell:?execution_count=4&line=9)
----> [9](vscode-notebook-cell:?execution_count=4&line=9) trainer = Trainer(model)

File {TRAINER}:412, in Trainer.__init__(self, model)
    <a href='file://{TRAINER}?line=410'>411</a> if frozen:
--> <a href='file://{TRAINER}?line=411'>412</a>     raise ValueError(reason)

ValueError: the model has 3 frozen heads
"""
OLD_RICH = f"""╭──────────── Traceback (most recent call last) ────────────╮
│ in <cell line: 9>:9                                       │
│                                                           │
│ {TRAINER[:57]} │
│ {TRAINER[57:]}:412 in __init__                                       │
│                                                           │
│ ❱ 412 │   │   raise ValueError(reason)                    │
╰───────────────────────────────────────────────────────────╯
ValueError: the model has 3 frozen heads
"""


def each_line(template, text=TRACEBACK):
    return "\n".join(template.format(line) for line in text.splitlines())


def unindented(text):
    return "\n".join(line.strip() for line in text.splitlines())


def rendered(text):
    return unindented(text).replace("__init__", "init").replace("<module>", "")


def copied_output(stack):
    error = {"name": "ValueError", "message": "the model has 3 frozen heads", "stack": stack.strip()}
    return json.dumps(error, indent="\t").replace("\\n", "\n")


PASTES = {
    "fenced": f"It broke:\n```python\n{TRACEBACK}```\nWhat now?",
    "fence glued on": f"```{TRACEBACK.strip()}```",
    "code span": f"`{TRACEBACK.strip()}`",
    "rendered": rendered(TRACEBACK),
    "bold dunder": TRACEBACK.replace("__init__", "**init**"),
    "escaped": TRACEBACK.replace("_", "\\_").replace("<", "\\<").replace(">", "\\>"),
    "quoted": each_line("> {}"),
    "quoted twice": each_line("> > {}"),
    "indented": each_line("      {}"),
    "double spaced": TRACEBACK.replace("\n", "\n\n"),
    "entities": TRACEBACK.replace("<", "&lt;").replace(">", "&gt;").replace('"', "&quot;").replace("  ", "&nbsp; "),
    "html": "<pre><code>" + TRACEBACK.replace("\n", "<br>") + "</code></pre>",
    "curly quotes": TRACEBACK.replace('File "', "File “").replace('",', "”,"),
    "one line": " ".join(TRACEBACK.split()),
    "one rendered line": " ".join(rendered(TRACEBACK).split()),
    "one line of a rank": " ".join(each_line("[rank1]: {}").split()),
    "glued to a bar": f" 10%|█    | 1/10 [00:01<00:09]\r 20%|██   | 2/10 [00:02<00:08,  1.0it/s]{TRACEBACK}",
    "start cut off": TRACEBACK[TRACEBACK.index("train.py") :],
    "narrow terminal": re.sub(r"(.{45})(?=.)", "\\1\n", TRACEBACK),
    "docker json": "\n".join(json.dumps({"log": line + "\n", "stream": "stderr"}) for line in TRACEBACK.splitlines()),
    "json logger": json.dumps({"level": "ERROR", "message": "training failed", "exc_info": TRACEBACK}),
    "inside a repr": f"worker said {{'detail': {TRACEBACK!r}}}",
    "escape lost": TRACEBACK.replace("ValueError:", "[0;31mValueError[0m:"),
    "two ranks at once": TRACEBACK.replace("ValueError: the", "ValueErrorValueError: : the"),
    "message printed twice": TRACEBACK.replace("heads", "headsValueError: the model has 3 frozen heads"),
    "end in the title": "ValueError: the model has 3 frozen heads\n\n" + TRACEBACK[: TRACEBACK.rindex("ValueError")],
    "error form": "- **Exception Type:** ValueError\n- **Exception Message:** the model has 3 frozen heads\n"
    + "## Stack Trace\n```\n"
    + TRACEBACK[TRACEBACK.index("  File") : TRACEBACK.rindex("ValueError")]
    + "```",
    "repeated by ray": each_line("(Worker pid=7) {} [repeated 3x across cluster]"),
    "debugger": "Exception has occurred: ValueError\nthe model has 3 frozen heads\n"
    + "\n".join(TRACEBACK.splitlines()[index] for index in (3, 4, 1, 2)),
    "bold last line": re.sub("ValueError: .*", r"**\g<0>**", TRACEBACK),
    "colab": COLAB,
    "colab rendered": rendered(COLAB),
    "colab on one line": " ".join(COLAB.split()),
    "vs code": VS_CODE,
    "vs code on one line": " ".join(VS_CODE.split()),
    "vs code's copied output": copied_output(VS_CODE),
    "cut short in the title": " ".join(TRACEBACK[TRACEBACK.rindex("File") : -9].split()) + "\n\n" + TRACEBACK,
    "rich in a notebook": OLD_RICH,
}


@pytest.mark.parametrize("paste", PASTES)
def test_a_damaged_paste_reads_like_the_clean_traceback(paste):
    report = read_text(PASTES[paste])
    failure = report.failure
    assert (failure.type, failure.message) == ("ValueError", "the model has 3 frozen heads")
    assert [frame.line for frame in failure.frames] == [9, 412]
    deepest = failure.frames[-1]
    assert (deepest.module, deepest.function) == ("transformers/trainer.py", "__init__")
    assert deepest.code == "raise ValueError(reason)"
    assert failure.own_frame.function == "<module>"
    assert failure.fingerprint == read_text(TRACEBACK).failure.fingerprint
    assert not report.others


@pytest.mark.parametrize(
    ("text", "type_", "message"),
    [
        ("Saving gives **OSError: no room on the disk**. Has anybody seen it?", "OSError", "no room on the disk"),
        ("It says `KeyError: 'mask'` and stops.", "KeyError", "'mask'"),
        ('I see "TypeError: rate must be a float" at step 2.', "TypeError", "rate must be a float"),
        ("help\n\n训练时 ImportError：cannot import name 'A' 怎么办", "ImportError", "cannot import name 'A'"),  # noqa: RUF001
        ("[Bug] pkg.errors.ShardError: shard 3 is empty\n\nSee the title.", "ShardError", "shard 3 is empty"),
        ("it dies\n\nRuntime Error: the grid is too large", "RuntimeError", "the grid is too large"),
        ("task ended with KeyError('labels')", "KeyError", "'labels'"),
        ("KeyError when resuming\n\nIt crashes every time.", "KeyError", ""),
        ("Startup stops at No module named 'flash_attn'", "", "No module named 'flash_attn'"),
        (
            "setup\n\nIt fails with `heads must be divisible by the group size`.",
            "",
            "heads must be divisible by the group size",
        ),
        ("setup\n\nI get this error:\n```\nUnable to open the shard index\n```", "", "Unable to open the shard index"),
        (
            "Merge: adapters cannot be merged in 8-bit mode\n\nThat is the error.",
            "",
            "adapters cannot be merged in 8-bit mode",
        ),
    ],
)
def test_an_error_quoted_in_prose_is_a_failure(text, type_, message):
    failure = read_text(text).failure
    assert (failure.type, failure.message) == (type_, message)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Feature request: pick the batch size for me\n\nIt would be nice if it could not run out of memory.",
        "Why is padding on the right?\n\nI expected it on the left.",
        "a.py:3: UserWarning: module 'x' has no attribute 'y', so the slow path is used\n  warn(message)",
        "Is this fine?\n```python\ntry:\n    import apex\nexcept ImportError:\n    raise ValueError('no apex')\n```",
        "epoch 1\nMeanSquaredError: 0.25\nepoch 2\nval MeanAbsoluteError: 0.12\ndone",
        "The dump tool\n\npanic: runtime error: index out of range\n\ngoroutine 1 [running]:",
        "Some weights could not be used\nword error rate 0.1\ndone",
        "The job exited with code 0 after 139 steps, and I killed the monitor.",
    ],
)
def test_text_that_reports_no_crash_has_no_failure(text):
    assert read_text(text).failure is None


def test_unindented_source_is_not_taken_for_the_exception():
    failure = read_text(unindented(TRACEBACK.replace("trainer = Trainer(model)", "fire.Fire(main)"))).failure
    assert (failure.type, failure.frames[0].code) == ("ValueError", "fire.Fire(main)")


def test_a_remark_after_a_paste_on_one_line_is_not_part_of_the_message():
    assert read_text(PASTES["one line"] + " I tried twice.").failure.message == "the model has 3 frozen heads"


def test_a_title_is_read_as_part_of_the_report():
    assert read_text("See above.", title="KeyError: 'loss'").failure.message == "'loss'"


@pytest.mark.parametrize(
    "following",
    [
        "\nThe same script ran last week.",
        "I have no idea why.",
        "### Expected behavior",
        "user@node:~$ ls",
        "2025-01-02 03:04:05,678 INFO shutting down",
        "wandb: Find logs at: ./wandb",
        " 50%|██   | 5/10 [00:05<00:05,  1.0it/s]",
        "请问怎么解决",
    ],
)
def test_a_message_keeps_its_own_lines_and_no_others(following):
    message = "the model has 3 frozen heads\n\thead.0 has no gradient\nUnfreeze one of them."
    text = TRACEBACK.replace("the model has 3 frozen heads", message) + following
    assert read_text(text).failure.message == message


def test_a_message_that_wraps_early_because_of_its_type_is_read_whole():
    message = "the third shard of the training data could not be copied\nbecause the disk is full"
    assert read_text(f"ConnectionResetError: {message}").failure.message == message


def test_a_traceback_without_its_end_keeps_its_frames_and_the_type_that_was_raised():
    report = read_text(TRACEBACK[: TRACEBACK.rindex("ValueError")])
    assert (report.failure.type, report.failure.message, len(report.failure.frames)) == ("ValueError", "", 2)
    assert "traceback" in report.missing


def test_the_title_completes_a_chain_whose_last_error_is_cut_off():
    link = "\nThe above exception was the direct cause of the following exception:\n\n"
    cut = 'Traceback (most recent call last):\n  File "/job/train.py", line 11, in <module>\n...'
    failure = read_text(TRACEBACK + link + cut, title="OSError: could not build the trainer").failure
    assert [error.type for error in failure.errors] == ["OSError", "ValueError"]
    assert failure.frames[0].line == 11


def test_a_copied_output_that_is_cut_off_keeps_its_message():
    failure = read_text(copied_output(VS_CODE).rpartition("ValueError")[0]).failure
    assert (failure.type, failure.message, len(failure.frames)) == ("ValueError", "the model has 3 frozen heads", 2)


def test_an_error_after_an_elision_ends_the_same_chain():
    failure = read_text(TRACEBACK + "...\nOSError: could not build the trainer").failure
    assert [error.type for error in failure.errors] == ["OSError", "ValueError"]
