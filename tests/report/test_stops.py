import pytest

from triage.report import read_text

CANCELLED = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2025-03-02T04:10:11 {}***"


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        (CANCELLED.format(""), "SlurmCancelled"),
        (CANCELLED.format("DUE to SIGNAL Terminated "), "SlurmCancelled"),
        (CANCELLED.format("DUE TO TIME LIMIT "), "SlurmTimeLimit"),
        ("Terminated\n" + CANCELLED.format(""), "SlurmCancelled"),
        ("The Kernel crashed while executing code in the current cell or a previous cell.", "KernelDied"),
        ("The kernel for a.ipynb appears to have died. It will restart automatically.", "KernelDied"),
        ("Your session crashed after using all available RAM.", "KernelDied"),
        ("run.sh: line 4: 812 Hangup                  python train.py", "SIGHUP"),
        ("W0101 10:00:00.1 77 api.py:704] Received 1 death signal, shutting down workers", "SIGHUP"),
        ("wandb: Ctrl + C detected. Stopping sweep.", "SIGINT"),
        ("(Worker pid=9) [2025-07-06 07:14:27,052 C 9 9] queue.cc:21:  Check failed: ready", "CheckFailed"),
    ],
)
def test_a_stop_without_an_exception_has_a_type(log, kind):
    assert read_text(f"loading\n{log}\n").failure.type == kind


def test_a_cancellation_keeps_the_fingerprint_of_its_signal():
    assert read_text(CANCELLED.format("")).failure.fingerprint == "76586bdb97d6"


@pytest.mark.parametrize("kind", ["KeyboardInterrupt", "bdb.BdbQuit"])
def test_a_stop_asks_for_nothing(kind):
    report = read_text(f'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n    f()\n{kind}\n')
    assert (report.failure.type, report.missing) == (kind.removeprefix("bdb."), ())


def test_a_script_that_cannot_be_opened_keeps_its_path():
    said = "python3: can't open file '/jobs/7/train.py': [Errno 2] No such file or directory"
    failure = read_text(f"starting\n{said}\n").failure
    assert (failure.type, failure.message) == ("FileNotFoundError", said)
