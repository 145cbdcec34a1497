"""Runs inside the sandbox, on the repro's Python (3.8 or later), with the standard library alone.

It reads one job from standard input, imports the repro's libraries once, forks for each arm (the repro unchanged,
or with one fix or trap), and prints one line of JSON per arm.
"""

from __future__ import annotations

import ast
import contextlib
import gc
import importlib.machinery
import importlib.util
import json
import os
import resource
import select
import shutil
import signal
import sys
import time
import traceback
import types
from pathlib import Path
from typing import Any

KEPT_BYTES = 100_000
FLOOD_BYTES = 20_000_000
# No crash ends in one of these, so somebody sent it.
INTERRUPTS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)
DAMAGED: list[str] = []


def main() -> None:
    job = json.loads(sys.stdin.readline())
    results = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    root = Path.cwd()
    (root / "tiny.py").write_text(job["tiny"], encoding="utf-8")
    sys.path.insert(0, str(root))
    os.nice(5)  # The process that enforces the limits must win the processor from a runaway repro.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if job["address_space"]:
        with contextlib.suppress(ValueError, OSError):  # macOS has no such limit.
            resource.setrlimit(resource.RLIMIT_AS, (job["address_space"], job["address_space"]))
    read_past_damaged_bytecode()
    if job["hide_mps"]:
        sys.meta_path.insert(0, HideMps())
    if job["preload"] and not preload(job["original"]):
        print(json.dumps({"preload_failed": True}), file=results, flush=True)
        os._exit(0)
    # Frozen objects stay shared with the children, and out of their search for tensors.
    gc.freeze()
    before = set(root.rglob("*"))
    for number, script in enumerate(job["arms"]):
        outcome = run_arm(script, job, root / f"arm{number}", results.fileno())
        print(json.dumps(outcome), file=results, flush=True)
        remove_new(root, before)
    os._exit(0)


def read_past_damaged_bytecode() -> None:
    """Python checks only a .pyc file's header, so a truncated one would fail the import."""
    loader: Any = importlib.machinery.SourceFileLoader
    cached = loader.get_code

    def get_code(self: Any, name: str) -> Any:
        try:
            return cached(self, name)
        except (EOFError, ValueError, TypeError):
            DAMAGED.append(self.path)
            return self.source_to_code(self.get_data(self.path), self.path)

    loader.get_code = get_code


class HideMps:
    """Apple's GPU fails after a fork. Every library asks torch whether it is there, and no variable hides it."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name == "torch.backends.mps" and "torch._C" in sys.modules:
            vars(sys.modules["torch._C"])["_mps_is_available"] = lambda: False


def remove_new(folder: Path, kept: set[Path]) -> None:
    """The arms share a home folder, and what one of them cached there must not help the next."""
    for path in folder.iterdir():
        is_folder = path.is_dir() and not path.is_symlink()
        if path in kept:
            if is_folder:
                remove_new(path, kept)
        elif is_folder:
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def preload(script: str) -> bool:
    """Run the script's leading imports and nothing more: after real work in torch, forked children hang."""
    for statement in ast.parse(script).body:
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            try:
                exec(compile(ast.Module([statement], []), "<imports>", "exec"), {})
            except Exception:
                return False
        elif not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
            break
    return True


def run_arm(script: str, job: dict[str, Any], folder: Path, results: int) -> dict[str, Any]:
    folder.mkdir()
    (folder / "train.py").write_text(script, encoding="utf-8")
    (folder / "tiny.py").write_text(job["tiny"], encoding="utf-8")
    record = folder.with_suffix(".json")
    output, output_end = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            os.setpgid(0, 0)
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            os.dup2(output_end, 1)
            os.dup2(output_end, 2)
            for descriptor in (output, output_end, results):
                os.close(descriptor)
            record.write_text(json.dumps(be_the_arm(folder / "train.py", job["original"])))
        finally:
            os._exit(0)
    os.close(output_end)
    text, status, stopped = watch(child, output, job["timeout"])
    outcome = json.loads(record.read_text() or "{}") if record.exists() else {}
    if not stopped and os.WIFSIGNALED(status):
        if os.WTERMSIG(status) in INTERRUPTS:
            stopped = f"was stopped by {signal.Signals(os.WTERMSIG(status)).name}"
        text += f"\n{signal.strsignal(os.WTERMSIG(status))}\n"  # What a shell would print.
    return {"stage": "script", **outcome, "output": text, "stopped": stopped}


def watch(child: int, output: int, timeout: float) -> tuple[str, int, str | None]:
    """What the arm printed, its wait status, and the limit that stopped it if one did."""
    deadline = time.monotonic() + timeout
    kept, total, status, stopped = b"", 0, None, None
    watched = [output, 0]
    while not stopped:
        ready = select.select(watched, [], [], 0.02 if status is None else 0)[0]
        if 0 in ready:  # Standard input closes when triage has gone.
            kill_group(child)
            os._exit(1)
        chunk = os.read(output, 1 << 16) if ready else b""
        kept, total = (kept + chunk)[-KEPT_BYTES:], total + len(chunk)
        if ready and not chunk:
            watched = [0]
        if status is not None and not chunk:
            break
        if status is None and (ended := os.waitpid(child, os.WNOHANG))[0]:
            status = ended[1]
            kill_group(child)
        if total > FLOOD_BYTES:
            stopped = f"printed more than {FLOOD_BYTES // 1_000_000} MB"
        elif time.monotonic() > deadline:
            stopped = f"timed out after {timeout:g} s"
    os.close(output)
    if status is None:
        kill_group(child)
        status = os.waitpid(child, 0)[1]
    return kept.decode(errors="replace"), status, stopped


def kill_group(child: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child, signal.SIGKILL)


def be_the_arm(path: Path, original: str) -> dict[str, Any]:
    """Run the script as `python train.py` would, then the unedited `check()` on its globals."""
    os.chdir(path.parent)
    sys.path[0] = str(path.parent)
    sys.argv = [path.name]
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = str(path)
    checks = [node for node in ast.parse(original).body if isinstance(node, ast.FunctionDef) and node.name == "check"]
    stage = "script"
    try:
        exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
        stage = "check"
        exec(compile(ast.Module([checks[0]], []), "check.py", "exec", dont_inherit=True), vars(module))
        module.check()
    except SystemExit as error:
        if isinstance(error.code, str):
            print(error.code, file=sys.stderr)
        return observe(stage)
    except BaseException as error:
        frames = error.__traceback__
        traceback.print_exception(type(error), error, frames.tb_next if frames else None)
        return observe(stage)
    return observe("complete")


def observe(stage: str) -> dict[str, Any]:
    """Called while the exception, if there is one, still holds the failing frames and their tensors."""
    # Not by `__cached__`, which transformers' lazy modules lack.
    files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    sources = [path for path in files if isinstance(path, str) and path.endswith(".py")]
    uncompiled = [path for path in sources if not Path(importlib.util.cache_from_source(path)).exists()]
    return {"stage": stage, "device": tensor_device(), "uncompiled": uncompiled + DAMAGED}


def tensor_device() -> str:
    torch: Any = sys.modules.get("torch")
    if not hasattr(torch, "Tensor"):
        return "CPU"
    devices = {item.device for item in gc.get_objects() if issubclass(type(item), torch.Tensor)}
    names = sorted({torch.cuda.get_device_name(device) for device in devices if device.type == "cuda"})
    return f"CUDA ({', '.join(names)})" if names else "CPU"


if __name__ == "__main__":
    main()
