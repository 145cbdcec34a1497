"""Which of a log's errors is the failure."""

import pytest

from triage.report import REQUESTS, read_text

SITE = "/env/lib/python3.11/site-packages"
STEPS = "".join(f"step {step} loss=0.5\n" for step in range(9))
CAUSE = "\nThe above exception was the direct cause of the following exception:\n\n"
DURING = "\nDuring handling of the above exception, another exception occurred:\n\n"
WATCHDOG = "[rank0]:[E102 03:04:05.6 ProcessGroupNCCL.cpp:9] [Rank 0] Watchdog caught collective operation timeout\n"


def traceback(last_line, function="<module>", prefix=""):
    lines = [
        "Traceback (most recent call last):",
        f'  File "/job/train.py", line 3, in {function}',
        "    run()",
        f'  File "{SITE}/peft/tuners/lora.py", line 70, in forward',
        "    return layer(x)",
        *last_line.split("\n"),
    ]
    return "".join(f"{prefix}{line}\n" for line in lines)


REAL = traceback("ValueError: bad shape")
LAUNCHER = traceback("torch.distributed.elastic.multiprocessing.errors.ChildFailedError: \n====\ntrain.py FAILED")
LAZY = (
    "RuntimeError: Failed to import transformers.trainer because of the following error (look up to see its traceback):"
)
LOGS = {
    "launcher after": REAL + LAUNCHER,
    "launcher pasted first": LAUNCHER + REAL,
    "waiting rank first": WATCHDOG + traceback("ValueError: bad shape", prefix="[rank1]: "),
    "peer lost first": traceback("RuntimeError: Connection closed by peer", prefix="[rank0]: ") + REAL,
    "lazy import": REAL + CAUSE + traceback(f"{LAZY}\nbad shape"),
    "engine": traceback("ValueError: bad shape", "serve", "(EngineCore_0 pid=7) ")
    + traceback("RuntimeError: Engine core initialization failed. See root cause above."),
    "ray": traceback("ray.exceptions.RayTaskError(ValueError): ray::work() (pid=7)") + REAL.split("\n", 1)[1],
    "compiler": traceback("torch._dynamo.exc.BackendCompilerFailed: backend='x' raised:\nValueError: bad shape"),
    "replica": traceback("ValueError: Caught ValueError in replica 0 on device 0.") + "Original " + REAL,
    "interrupted clean-up": REAL + DURING + traceback("KeyboardInterrupt"),
    "logged earlier": traceback("OSError: mirror is down", "fetch") + REAL,
    "logged as a warning": "WARNING retrying\n" + traceback("OSError: mirror is down") + STEPS + REAL,
    "destructor": "Exception ignored in: <function f>\n" + traceback("OSError: closed", "__del__") + REAL,
    "destructor after": REAL + "Exception ignored in: <function f>\n" + traceback("OSError: closed", "__del__"),
    "shell's complaint": "CondaError: no such environment\n" + REAL,
    "killed afterwards": REAL + "[ERROR] [launch.py:1:sigkill_handler] ['python'] exits with return code = -9\n",
}


@pytest.mark.parametrize("log", LOGS)
def test_the_first_real_error_is_blamed(log):
    report = read_text(LOGS[log])
    assert (report.failure.type, report.failure.message) == ("ValueError", "bad shape")
    assert not report.others
    assert not any("Watchdog" in error.message for error in report.failure.chain)


@pytest.mark.parametrize(
    ("line", "type_"),
    [
        ("Killed", "SIGKILL"),
        ("**Killed**", "SIGKILL"),
        ("run.sh: line 4:  8123 Killed                  python train.py", "SIGKILL"),
        ("Loading shards:  50%|█████     | 1/2 [00:09<00:09,  9.0s/it]Killed", "SIGKILL"),
        ("Process finished with exit code 137", "SIGKILL"),
        ("['python', " + "'--flag', " * 99 + "] exits with return code = -9", "SIGKILL"),
        ("failed (exitcode: -11) local_rank: 3 (pid: 5) of binary: python", "SIGSEGV"),
        ("Segmentation fault (core dumped)", "SIGSEGV"),
        ("Bus error (core dumped)", "SIGBUS"),
        ("Aborted (core dumped)", "SIGABRT"),
        ("train.py: error: argument --rate: invalid float value: 'x'", "UsageError"),
        (WATCHDOG.strip().removeprefix("[rank0]:"), "NCCLTimeout"),
        ("slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2025-01-02T03:04:05 DUE TO TIME LIMIT ***", "SlurmTimeLimit"),
        ("slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2025-01-02T03:04:05 DUE TO PREEMPTION ***", "SlurmPreempted"),
        ("slurmstepd: error: Detected 1 oom_kill event in StepId=7.0.", "SlurmOutOfMemory"),
        ("srun: error: Node failure on n1", "SlurmNodeFailure"),
    ],
)
def test_a_crash_without_an_exception_is_a_failure(line, type_):
    handled = traceback("OSError: mirror is down", "fetch")
    failure = read_text(f"{handled}{STEPS}{line}\n{LAUNCHER}").failure
    assert failure.type == type_
    assert line.strip("*")[-6:] in failure.message
    filler = ("x" * 9999 + "\n") * 100
    assert read_text(f"{filler}{line}\n{filler}").failure.type == type_


def test_the_scheduler_explains_the_signal_that_it_sent():
    log = "run.sh: line 4: 81 Killed  python train.py\nslurmstepd: error: Detected 1 oom-kill event(s) in step 7.\n"
    report = read_text(log)
    assert report.failure.type == "SlurmOutOfMemory"
    assert "Killed" in report.failure.clues[0]
    assert not report.others


def test_a_time_out_outranks_the_abort_that_it_causes():
    log = WATCHDOG + "terminate called after throwing an instance of 'c10::DistBackendError'\nfailed (exitcode: -6)\n"
    assert read_text(log + LAUNCHER).failure.type == "NCCLTimeout"


def test_a_kill_is_blamed_only_if_it_came_before_the_time_out():
    killed = "failed (exitcode: -9) local_rank: 1\n"
    assert read_text(killed + WATCHDOG).failure.type == "SIGKILL"
    assert read_text(WATCHDOG + killed).failure.type == "NCCLTimeout"


def test_an_error_raised_while_the_scheduler_stops_the_job_is_not_blamed():
    stop = "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2025-01-02T03:04:05 DUE TO TIME LIMIT ***\n"
    assert read_text(STEPS + stop + REAL).failure.type == "SlurmTimeLimit"


def test_an_uncaught_cpp_exception_keeps_its_reason():
    log = "terminate called after throwing an instance of 'std::bad_alloc'\n  what():  no room\nAborted (core dumped)"
    failure = read_text(log).failure
    assert failure.type == "SIGABRT"
    assert "no room" in failure.message


def test_ranks_that_share_an_error_are_one_failure():
    log = "".join(traceback(f"ValueError: bad shape on GPU {rank}", prefix=f"[rank{rank}]: ") for rank in (2, 0))
    report = read_text(log)
    assert (report.failure.ranks, report.others) == ((0, 2), ())


def test_separate_crashes_are_all_listed():
    report = read_text(REAL + STEPS + traceback("KeyError: 'loss'") + STEPS + "Killed\n")
    assert [failure.type for failure in (report.failure, *report.others)] == ["SIGKILL", "ValueError", "KeyError"]


def test_an_error_that_the_job_survived_is_no_failure():
    report = read_text(STEPS + traceback("OSError: mirror is down", "fetch") + STEPS + "Training complete\n")
    assert report.failure is None
    assert "OSError" in report.notes[0]


def test_the_error_in_the_title_outranks_one_that_was_caught():
    report = read_text(traceback("OSError: no such library", "load"), title="AttributeError: 'NoneType' has no 'cast'")
    assert report.failure.type == "AttributeError"
    assert "OSError: no such library" in report.failure.clues


def test_a_lazy_import_alone_is_unwrapped():
    failure = read_text(traceback(f"{LAZY}\nNo module named 'tf_keras'")).failure
    assert (failure.type, failure.message) == ("ModuleNotFoundError", "No module named 'tf_keras'")
    assert failure.chain[0].message.startswith("Failed to import")


def test_a_kernels_assert_is_kept_once():
    asserts = "".join(
        f"Loss.cu:9: kernel: block: [0,0,0], thread: [{n},0,0] Assertion `t < n` failed.\n" for n in (1, 2)
    )
    report = read_text(asserts + traceback("RuntimeError: CUDA error: device-side assert triggered"))
    assert report.failure.clues == (asserts.split("\n")[0],)
    assert "launch-blocking" in report.missing


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        (REAL, ("versions",)),
        ("peft 0.9.0\n" + REAL, ()),
        ("torch 2.4.0\n" + LAUNCHER, ("worker-traceback",)),
        ("torch 2.4.0\nValueError: bad shape", ("traceback",)),
        ("It crashes: ![image](https://example.com/a.png)", ("text",)),
        (STEPS, ("sacct",)),
        (STEPS + "Training complete", ()),
    ],
)
def test_only_what_is_missing_is_asked_for(text, missing):
    assert read_text(text).missing == missing
    assert set(missing) <= set(REQUESTS)


def test_a_fingerprint_ignores_paths_and_numbers_but_not_words():
    def fingerprint(message, site=SITE):
        return read_text(traceback(f"OSError: {message}").replace(SITE, site)).failure.fingerprint

    here = fingerprint("no shard 3 of 1.5 GiB in /data/a/b.bin")
    assert here == fingerprint("no shard 12 of 300 MiB in C:\\x\\y.bin", "D:\\env\\Lib\\site-packages")
    assert here != fingerprint("no index 3 of 1.5 GiB in /data/a/b.bin")


def test_a_title_with_the_first_line_of_a_message_does_not_hide_the_rest():
    first = "RuntimeError: Error(s) in loading state_dict for Tagger:"
    failure = read_text(f"{first}\n\n```\n{first}\n\tsize mismatch for out.bias\n```").failure
    assert failure.message.endswith("size mismatch for out.bias")


def test_keras_wraps_the_error_of_a_traced_function():
    inner = '    File "/job/losses.py", line 4, in crf  *\n        y.history\n\n    KeyError: 7'
    failure = read_text(traceback(f"KeyError: in user code:\n\n{inner}")).failure
    assert (failure.message, failure.own_frame.code) == ("7", "y.history")


def test_an_interrupt_leads_only_if_the_earlier_error_stayed_inside_a_library():
    handled = f'Traceback (most recent call last):\n  File "{SITE}/PIL/File.py", line 1, in save\n    f()\nOSError: x\n'
    assert read_text(handled + DURING + traceback("KeyboardInterrupt")).failure.type == "KeyboardInterrupt"
    assert read_text(REAL + DURING + traceback("KeyboardInterrupt")).failure.type == "ValueError"


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (
            "CondaError: Run 'conda init' first\nslurmstepd: *** JOB 1 ON a CANCELLED AT 2025-01-06 ***",
            "SlurmCancelled",
        ),
        ("```\nskipped: name 'w' is not defined\n```\n```\nThe Kernel crashed while executing code\n```", "KernelDied"),
        ("在当前单元格中执行代码时 Kernel 崩溃。", "KernelDied"),
        ("An exception has occurred, use %tb to see the full traceback.\n\nSystemExit", "CellExit"),
    ],
)
def test_what_ended_the_job_outranks_what_it_printed(log, expected):
    assert read_text(log).failure.type == expected


@pytest.mark.parametrize("line", ["Call stack:", "--- Logging error ---", "/spool/job.sh: line 14: x: Is a directory"])
def test_a_loggers_or_a_shells_next_line_is_no_part_of_the_message(line):
    assert read_text(traceback(f"OSError: [Errno 32] Broken pipe\n{line}")).failure.message.endswith("pipe")


def test_a_compiled_frame_is_not_the_reporters():
    log = traceback('  File "mtrand.pyx", line 9, in numpy.random.mtrand.choice\nValueError: too many')
    assert read_text(log).failure.own_frame.path == "/job/train.py"
