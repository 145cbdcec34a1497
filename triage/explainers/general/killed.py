"""A process that died without a Python error, or lost its terminal."""

import re

from triage.answer import Finding, Fix
from triage.explainers.general.crash import Crash, place
from triage.explainers.general.rules import Rules
from triage.quoting import quoted

rules = Rules("killed")
explain = rules.explain


@rules.on(types="KernelDied DeadKernelError")
def kernel_died(crash: Crash) -> Finding:
    return crash.says(
        "The notebook's kernel died without a Python error",
        """Most often the machine ran out of RAM and the system killed it. Otherwise native code crashed, such as a
        CUDA or OpenMP library. Every variable is lost.""",
        Fix("Watch the memory while the cell runs. If it fills, load less data at once", steps="free -h -s 2"),
        "If it does not, read the Jupyter log, or run the code as a script with `python -X faulthandler`",
        general=True,
    )


@rules.on(types="SIGSEGV SIGILL SIGFPE")
def native_crash(crash: Crash) -> Finding:
    last = crash.frames[-1] if crash.frames else None
    where = f"It was in {quoted(last.function, 60)} at {place(last)}." if last else "Python had no chance to say where."
    return crash.says(
        f"Native code crashed with {crash.type}",
        f"""The fault is in a compiled library or a driver, often one that was built for another version of torch,
        CUDA or the CPU. {where}""",
        "Reinstall that library for this environment"
        if last
        else Fix("Run it again with this set, to see the Python line", steps="export PYTHONFAULTHANDLER=1"),
        general=True,
    )


@rules.on("EOF when reading a line", types="EOFError")
def no_terminal(crash: Crash) -> Finding:
    return crash.says(
        "The job asked a question, and had no terminal to read the answer from",
        "`input()` cannot be answered under `nohup`, Slurm or a launcher.",
        "Pass `trust_remote_code=True` if you trust that repository's code"
        if crash.through(":resolve_trust_remote_code")
        else "Pass the answer as an argument, or remove the prompt",
        word="input",
        general=True,
    )


@rules.on("Broken pipe", types="BrokenPipeError")
def output_closed(crash: Crash) -> Finding | None:
    is_printing = crash.site and re.match(r"print\(|.*(?:stream|stdout|stderr|fp)\.(?:flush|write)\(", crash.site.code)
    if not is_printing:
        return None
    return crash.says(
        "The job's output was closed while it ran",
        "Printing failed, because the terminal, or the `tee` or `head` that read the output, had gone.",
        "Start the job inside `tmux`, or redirect its output to a file",
    )


@rules.on("returned non-zero exit status {status#}", types="CalledProcessError")
def child_failed(crash: Crash, status: int) -> Finding | None:
    if crash.case.failure.chain or crash.case.report.others or not crash.code or "subprocess" not in crash.code:
        return None
    meaning = {126: "The program is not executable.", 127: "The shell did not find the program."}.get(status)
    if not meaning:
        return crash.remarks(
            "Only the parent's traceback", "The reason is in that command's own output, or its `stderr`."
        )
    return crash.says(f"A command that the job ran could not start ({status})", meaning, "Check its path with `which`")
