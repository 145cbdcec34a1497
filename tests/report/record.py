"""Runs the crashing programs and records what they print: `python -m tests.report.record [LOG...]`.

Needs uv, and each CPython from 3.7 to 3.14 where `uv python find` looks. Paths are rewritten to neutral ones.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
UV = "uv run --quiet --no-project --isolated --python"
CELL = "-c 'import steps; steps.run()'"
TORCHRUN = "python -m torch.distributed.run --standalone --nproc-per-node 2"
COMMANDS = {
    **{f"cpython-3.{minor}.log": f"$(uv python find --system 3.{minor}) chained.py" for minor in range(7, 15)},
    "group.log": "python grouped.py",
    "syntax-error.log": "python misspelt.py",
    "plain.log": f"python {CELL}",
    "ipython.log": f"python -m IPython {CELL}",
    "ipython-7.log": f"{UV} 3.8 --with ipython==7.34.0 --with packaging python -m IPython {CELL}",
    "notebook.ipynb": f"{UV} 3.12 --with nbclient --with ipykernel python notebook.py 2>/dev/null",
    "rich.log": "python boxed.py",
    "typer.log": "python command.py",
    "pytest-long.log": "python -m pytest -q --tb=long check_steps.py",
    "pytest-short.log": "python -m pytest -q --tb=short check_steps.py",
    "faulthandler.log": "python segfault.py",
    "argparse.log": "python arguments.py",
    "excepthook.log": "python hooked.py",
    "pool.log": "python pooled.py",
    "dataloader.log": "python loader.py",
    "spawn.log": "python spawned.py",
    "torchrun-one.log": f"{TORCHRUN} ranks.py one",
    "torchrun-both.log": f"{TORCHRUN} --tee 3 --monitor-interval 5 ranks.py both",
    "torchrun-killed.log": f"{TORCHRUN} ranks.py kill",
}


def record(command: str) -> str:
    """Run in an environment with a short, neutral path, since rich wraps paths where no rewriting would find them."""
    with tempfile.TemporaryDirectory(prefix="job", dir="/tmp") as folder:
        shutil.copytree(HERE / "programs", folder, dirs_exist_ok=True)
        Path(folder, "env").symlink_to(sys.prefix)
        path = f"PATH={shlex.quote(folder)}/env/bin:$PATH"
        environment = {**os.environ, "COLUMNS": "100", "GLOO_SOCKET_IFNAME": "lo", "IPYTHONDIR": folder}
        done = subprocess.run(
            ["bash", "-c", f"export {path}; exec 2>&1; {command}"],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
        )
    text = re.sub(r"(?<![\w.])[~/][\w./+-]*?/lib/python3", "/usr/lib/python3", done.stdout)
    return re.sub(r"(host +: )\S+", r"\1node0", text)


if __name__ == "__main__":
    for name in sys.argv[1:] or COMMANDS:
        (HERE / "logs" / name).write_text(record(COMMANDS[name]))
