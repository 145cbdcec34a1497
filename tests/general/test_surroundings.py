"""Stops, paths, modules and flags."""

import pytest

from triage.workspace import Workspace

PARSER = """
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--device", required=True)
parser.add_argument("--batch_size", type=int)
parser.add_argument("--method", choices=["lora", "p_tuning"])
parser.parse_args()
"""


def test_an_interrupt_says_what_the_job_was_waiting_for(project):
    source = """
import os, signal, subprocess, sys, threading
threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
signal.signal(signal.SIGINT, signal.default_int_handler)
subprocess.run([sys.executable, "-c", "import time; time.sleep(60)"])
"""
    said = project.explain(project.start(source))
    assert said.id == "stopped:interrupted"
    assert "`train.py:5`, waiting for a child process" in said.words


def test_a_breakpoint_without_a_terminal_is_no_crash(project):
    assert project.explain(project.start("def f():\n    breakpoint()\n    return 1\nf()")).id == "stopped:debugger"


def test_an_exception_from_another_thread_is_a_stopped_sweep_but_a_raise_is_not(project):
    source = """
import ctypes, threading
ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(threading.get_ident()), ctypes.py_object(Exception))
while True: pass
"""
    assert project.explain(project.start(source)).id == "stopped:sweep"
    assert project.explain(project.run("raise Exception")).id == ""


@pytest.mark.parametrize(
    ("log", "phrase"),
    [
        ("slurmstepd: error: *** JOB 412 ON n1 CANCELLED AT 2025-01-01T00:00:00 ***", "sacct -j 412"),
        ("python: can't open file '/var/spool/slurmd/job412/train.py': [Errno 2] No such file or directory", "$0"),
        ("The Kernel crashed while executing code in the current cell or a previous cell.", "RAM"),
    ],
)
def test_what_a_scheduler_or_a_notebook_prints(project, log, phrase):
    assert phrase in project.explain(log).words


@pytest.mark.parametrize(
    "case",
    [
        ("open('data/train.csv')", "path:not-found", "working directory"),
        ("open('out/log.txt', 'w')", "path:writing-to-no-folder", "os.makedirs('out'"),
        ("open('a.jsonl/a.jsonl')", "path:malformed", "twice"),
        ("open('app/app/a.txt')", "path:not-found"),
        ("open('~/a.txt')", "path:malformed", "expanduser"),
        ("open('run_None.pt')", "path:malformed", "`None`"),
        ("open('.')", "path:folder-as-file"),
        ("import subprocess\nsubprocess.run(['no-such-program'])", "path:program-missing", "which no-such-program"),
        ("with open('/dev/full', 'w') as file:\n    file.write('x')", "storage:disk-full", "df -h"),
        ("import skimage", "module:not-installed", "pip install scikit-image"),
        ("import Ipython", "module:not-on-path", "imported as `IPython`"),
        ("open('x' * 300)", "storage:long-name"),
        ("import networks", "module:not-on-path", "PYTHONPATH"),
    ],
    ids=lambda case: case[1],
)
def test_a_path_or_a_module(project, case):
    project.check(*case)


def test_an_unknown_name_is_never_offered_to_pip(project):
    said = project.explain(project.run("import reqeusts"))
    assert said.finding.general
    assert "pip install" not in said.words


def test_a_file_that_hides_a_library(project):
    project.write({"datasets.py": ""})
    assert project.explain(project.start("from datasets import load_dataset")).id == "import:shadowed"


@pytest.mark.parametrize(
    ("source", "files"),
    [
        ("open('data/en-de.jsonl').close()", {"data/en_de.jsonl": ""}),
        ("NAME = 'rows.csv'\nopen(NAME).close()", {"data/rows.csv": ""}),
        ("open('out/log.txt', 'w').close()", {}),
    ],
)
def test_the_file_that_exists_is_used(project, source, files):
    project.repair(source, files)


def test_another_checkpoints_number_is_no_typo(project):
    project.write({"out/epoch_1.pt": ""})
    said = project.here(project.run("open('out/epoch_2.pt')"))
    assert "It holds `epoch_1.pt`" in said.words
    assert not said.finding.fixes[0].rewrites


def test_only_the_jobs_own_folders_are_listed(project, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "private.txt").touch()
    log = project.run(f"open('{outside}/missing.bin')")
    assert "private" in project.here(log).words
    assert "private" not in project.explain(log, Workspace(project.root)).words
    assert "private" not in project.explain(project.run("open('missing.bin')"), Workspace(outside)).words


@pytest.mark.parametrize(
    ("arguments", "phrase"),
    [
        (["--device", "--batch_size", "1"], "shell variable"),
        (["--device", "cpu", "--batch_size8"], "Write `--batch_size 8`"),
        (["--device", "cpu", "--batch-size", "8"], "Use `--batch_size`"),
        (["--device", "cpu", "--method", "p-tuning"], "Use `p_tuning`"),
        (["--device", "cpu", "--epochs", "3"], "does not define `--epochs`"),
        (["--device", "cpu", " "], "backslash"),
        ([], "leaves out `--device`"),
    ],
)
def test_a_command_line(project, arguments, phrase):
    assert phrase in project.explain(project.start(PARSER, *arguments)).words
