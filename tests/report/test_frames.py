import subprocess
import sys

from triage.report import read_text

CELL = """\
KeyError                                  Traceback (most recent call last)
Cell In[8], line 3, in f(row)
      1 def f(row):
      2     x = 1
----> 3     return row['label']
      4 f({})

KeyError: 'label'
"""


def crash_of(folder, source):
    (folder / "job.py").write_text(source)
    return subprocess.run([sys.executable, "job.py"], cwd=folder, capture_output=True, text=True).stderr


def test_carets_become_columns(tmp_path):
    log = crash_of(tmp_path, "row = {}\nif True:\n    size = 1 + row['label']\n")
    for text in (log, "".join(f"[rank0]: {line}\n" for line in log.splitlines())):
        frame = read_text(text).failure.frames[-1]
        assert frame.code[slice(*frame.columns)] == "row['label']"
    unindented = "\n".join(line.lstrip() for line in log.splitlines())
    assert read_text(unindented).failure.frames[-1].columns is None


def test_a_cell_has_its_number_and_neighbouring_lines():
    frame = read_text(CELL).failure.frames[-1]
    assert frame.cell == 8
    assert frame.context == ((1, "def f(row):"), (2, "    x = 1"), (3, "    return row['label']"), (4, "f({})"))


def test_an_error_under_nbconvert_leads():
    wrapper = (
        'Traceback (most recent call last):\n  File "/e/bin/jupyter", line 8, in <module>\n    main()\n'
        "nbclient.exceptions.CellExecutionError: An error occurred while executing the following cell:\n"
    )
    report = read_text(f"{wrapper}------------------\nf({{}})\n------------------\n\n{CELL}")
    assert ([error.type for error in report.failure.errors], report.others) == (["KeyError", "CellExecutionError"], ())


def test_an_error_in_cleanup_does_not_lead(tmp_path):
    log = crash_of(tmp_path, "def f():\n    try:\n        model = 1 / 0\n    finally:\n        del model\nf()\n")
    assert [error.type for error in read_text(log).failure.errors] == ["ZeroDivisionError", "UnboundLocalError"]


def test_a_child_whose_output_is_raised_leads(tmp_path):
    run = "out = subprocess.run([sys.executable, '-c', '[][0]'], capture_output=True, text=True)"
    log = crash_of(tmp_path, f"import subprocess, sys\n{run}\nraise RuntimeError(f'child:\\n{{out.stderr}}')\n")
    assert [error.type for error in read_text(log).failure.errors] == ["IndexError", "RuntimeError"]


def test_the_last_of_appended_runs_leads(tmp_path):
    first, second, third = (crash_of(tmp_path, source) for source in ("[][0]\n", "{}['a']\n", "f(a=1 b=2)\n"))
    report = read_text(first + second)
    assert [failure.type for failure in (report.failure, *report.others)] == ["KeyError", "IndexError"]
    assert read_text(f"world of 2 ranks\n{first}{second}{third}").failure.type == "SyntaxError"
    assert read_text(f"world of 2 ranks\n{first}{second}").failure.type == "IndexError"
    assert read_text(first + second.replace("job.py", "next.py")).failure.type == "IndexError"
    assert read_text(f"```\n{first}```\nAfter a change:\n```\n{second}```").failure.type == "IndexError"


def test_output_after_a_crash_stays_out_of_the_message(tmp_path):
    assert read_text(crash_of(tmp_path, "[][0]\n") + "Loaded 0 rows\n").failure.message == "list index out of range"


def test_both_lists_of_a_state_dict_survive():
    keys = ", ".join(f'"layers.{number}.self_attn.q_proj.weight"' for number in range(3000))
    text = "RuntimeError: Error(s) in loading state_dict for Net:\n\tMissing key(s): {0}.\n\tUnexpected key(s): {0}."
    for listed in (keys[:12_000], keys):
        _, missing, unexpected = read_text(text.format(listed)).failure.message.split("\n")
        assert missing.endswith(f"{listed[-9_000:]}.") and unexpected.endswith(f"{listed[-9_000:]}.")
