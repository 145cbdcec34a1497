"""A job that was stopped or killed, and did not crash."""

import re

from triage.answer import Finding, Fix
from triage.explainers.general.crash import Crash, place
from triage.explainers.general.rules import Rules

rules = Rules("stopped")
explain = rules.explain

# By a frame's `path:function`: what the job was doing, and what to do if it seemed to hang there.
_ACTIVITIES = (
    (("bdb.py:", "pdb.py:"), "waiting at a debugger's prompt", "Remove the `breakpoint()` or `set_trace()` call"),
    (
        ("rendezvous", ":init_process_group"),
        "waiting for the other ranks to join",
        "If it hung, check that every node started, with the same `MASTER_ADDR`, `MASTER_PORT` and world size",
    ),
    (
        ("distributed_c10d.py:", ":wait_for_everyone"),
        "in a collective, waiting for the other ranks",
        "If it hung, one rank never reached this call: run `py-spy dump --pid PID` on each rank to see where it is",
    ),
    (
        ("filelock/", "file_baton.py:"),
        "waiting for a lock file that another process holds",
        "If no other job is running, delete the stale lock file in the cache",
    ),
    (
        (":http_get", ":xet_get", "download_manager.py:", ":hf_hub_download", ":snapshot_download", ":download_url"),
        "waiting for a download",
        "Run it again and let the download finish: files that are complete are kept in the cache",
    ),
    (
        ("wandb/sdk/",),
        "waiting for Weights & Biases",
        "If it hung, set `WANDB_MODE=offline` and upload the run later with `wandb sync`",
    ),
    (
        ("dataloader.py:_try_get_data", "dataloader.py:_get_data"),
        "waiting for a `DataLoader` worker's next batch",
        "If it hung or was slow, set `num_workers=0` to see what the dataset is doing",
    ),
    (
        ("http/client.py:", "httpcore/", "urllib3/"),
        "waiting for a server's reply",
        "If it hung, check that this machine can reach the server, and give the request a timeout",
    ),
    (("subprocess.py:",), "waiting for a child process", ""),
    (("torch/_inductor/", "cpp_extension.py:"), "compiling, which can take minutes the first time", ""),
    (("generation/utils.py:",), "generating text", ""),
    (("torch/serialization.py:save", ":save_pretrained"), "saving a checkpoint", "Do not use that checkpoint"),
    ((":from_pretrained", "torch/serialization.py:load"), "loading a model", ""),
    (("autograd/__init__.py:backward",), "in a backward pass", ""),
    (("arrow_dataset.py:map", ":load_dataset"), "preparing the dataset", ""),
    (("data/_utils/fetch.py:",), "loading a batch", ""),
    (("module.py:_call_impl",), "in a forward pass", ""),
)
_RESUME = "Run it again; to keep its progress, resume from the last checkpoint"


@rules.on(types="BdbQuit", anywhere=True)
def debugger(crash: Crash) -> Finding:
    stopped = next((frame for frame in reversed(crash.frames) if frame.package != "python"), crash.frame)
    where = f" at or just before {place(stopped)}" if stopped else ""
    worker = crash.through("data/_utils/worker.py:")
    why = "A `DataLoader` worker has no terminal, so it quit at once." if worker else _QUIT
    return crash.says(
        "The job stopped at a debugger breakpoint",
        f"Nothing crashed. A `breakpoint()` or `pdb.set_trace()`{where} opened the debugger. {why}",
        Fix("Remove the breakpoint", steps=r"grep -rnE 'breakpoint\(\)|set_trace\(' --include='*.py' ."),
        "To debug there, run one process in a terminal, with `num_workers=0`",
    )


_QUIT = "Someone quit it, or it had no terminal to read from."


@rules.on(types="KeyboardInterrupt InterruptedException SIGINT", anywhere=True)
def interrupted(crash: Crash) -> Finding:
    how = "the notebook's stop button" if crash.in_notebook else "Ctrl-C"
    doing, advice = next(((doing, tip) for marks, doing, tip in _ACTIVITIES if crash.through(*marks)), ("", ""))
    where = f"at {place(crash.frame)}" if crash.frame else ""
    state = (
        f"It was {', '.join(filter(None, [where, doing]))}. The traceback shows only that." if where or doing else ""
    )
    return crash.says(
        f"The job was interrupted with {how}",
        f"Nothing crashed: it was stopped from outside, by {how} or another SIGINT. {state}",
        advice or ("Run the cell again and let it finish" if crash.in_notebook else _RESUME),
        general=crash.error is not crash.case.failure,
    )


@rules.on("got signal: {number#}", types="SignalException")
def launcher_signalled(crash: Crash, number: int) -> Finding | None:
    rule = {1: hangup, 2: interrupted, 15: terminated}.get(number)
    return rule(crash) if rule else None


@rules.on(types="SIGHUP")
def hangup(crash: Crash) -> Finding:
    launcher = " `nohup` does not protect `torchrun`, which handles SIGHUP itself." * (crash.type != "SIGHUP")
    return crash.says(
        "The job was stopped when its terminal closed",
        f"Nothing crashed. It got SIGHUP, which is sent when a terminal or an SSH connection closes.{launcher}",
        Fix("Start the job inside `tmux`, or with `setsid`, and resume from the last checkpoint", steps="tmux new"),
    )


@rules.on(types="SlurmCancelled")
def cancelled(crash: Crash) -> Finding:
    job = re.search(r"(?:JOB|STEP) (\d{1,12})", crash.message)
    return crash.says(
        f"Slurm job {job[1]} was cancelled" if job else "The Slurm job was cancelled",
        "Nothing crashed: you, a script or an administrator cancelled it with `scancel`.",
        Fix(
            "See who cancelled it (`CANCELLED by UID`), then submit it again",
            steps=f"sacct -j {job[1] if job else 'JOB'} --format=JobID,State%30,Elapsed",
        ),
    )


@rules.on(types="SlurmNodeFailure")
def node_failed(crash: Crash) -> Finding:
    return crash.says(
        "The node that ran the job failed",
        "Slurm lost contact with the machine. That is the cluster's fault, and not your code's.",
        "Submit it again with `sbatch --requeue`, and resume from the last checkpoint",
    )


@rules.on(types="SIGTERM")
def terminated(crash: Crash) -> Finding:
    return crash.says(
        "The job was stopped from outside with SIGTERM",
        """There is no Python error. `kill`, `scancel`, a time limit and a container's shutdown all send this signal.
        A launcher also sends it to the other ranks when one of them fails.""",
        "If you did not stop it, read the scheduler's record of the job and the other ranks' logs",
        general=True,
    )


@rules.on(types="Exception")
def sweep(crash: Crash) -> Finding | None:
    if crash.message.strip() or crash.code.startswith("raise") or not crash.frames:
        return None
    if crash.frames[-1].code.startswith("raise") or not (crash.frames[-1].code or crash.through("wandb/agents/")):
        return None
    where = f" It happened to be at {place(crash.frame)}." if crash.frame else ""
    return crash.says(
        "The Weights & Biases sweep stopped this run",
        f"""Nothing crashed. The sweep agent ends a run by raising an empty `Exception` in its thread: after Ctrl-C,
        when the run or the sweep is stopped on the website, or by early termination (Hyperband).{where}""",
        "If runs should not end early, remove `early_terminate` from the sweep's config",
    )


@rules.on(types="CellExit")
def cell_exited(crash: Crash) -> Finding:
    return crash.says(
        "The cell was stopped by a call to `sys.exit()`",
        "Nothing crashed, and the kernel keeps its variables. `argparse` also exits when it refuses its arguments.",
        "Run `%tb` to see where the call is, and remove it if the cell should go on",
        general=True,
    )
