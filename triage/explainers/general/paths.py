"""A file or a folder that is not where the job looked."""

import ast
import re
import shlex
from pathlib import PurePosixPath

from triage.answer import Finding, Fix
from triage.explainers.general import edits
from triage.explainers.general.code import last_name, literal
from triage.explainers.general.crash import Crash
from triage.explainers.general.folders import look_for
from triage.explainers.general.rules import Rules
from triage.quoting import quoted

rules = Rules("path")
explain = rules.explain

_NOT_FOUND = (
    "can't open file '{path}': [Errno 2]",
    "No such file or directory: '{path}'",
    'No such file or directory: "{path}"',
    "No such file or directory: {path}",
    "cannot find the path specified: '{path}'",
    "cannot find the file specified: '{path}'",
    "Not a directory: '{path}'",
    "Unable to find '{path}'",
    "No such file: '{path}'",
    "File {path} does not exist",
    "Couldn't find a dataset script at {path} or any data file",
    "Failed to open local file '{path}'",
    'Not found: "{path}"',
    "Directory {path} not found",
    "Directory {path} is neither a",
    "Couldn't find any data file at {path}. ",
    "name = '{path}', errno = 2,",
    "Error opening '{path}': System error",
    "{path}; No such file or directory",
    "Checkpoint file not found: {path}",
    "Checkpoint at {path} not found",
    "No file or directory found at {path}",
)
_WRITERS = ("save", "savefig", "savez", "savez_compressed", "savetxt", "to_csv", "to_json", "write_text", "FileHandler")


@rules.on("Parent directory {path} does not exist", "Cannot save file into a non-existent directory: '{path}'")
def no_parent_folder(crash: Crash, path: str) -> Finding:
    create = f"os.makedirs({path!r}, exist_ok=True)"
    return crash.says(
        f"The folder {quoted(path)} does not exist, and saving a file does not create it",
        _relative(path) or "Nothing in this run has made it yet.",
        edits.inserted(crash, "Create the folder first", create, "import os"),
    )


@rules.on(*_NOT_FOUND)
def slurm_spool(crash: Crash, path: str) -> Finding | None:
    if not re.search(r"/spool/slurm|/slurmd?/(?:spool/)?job\d", path):
        return None
    return crash.says(
        "The path was built from the place of Slurm's copy of the job script",
        f"`sbatch` runs a copy of the script from its spool folder, so `$0` and `BASH_SOURCE` lead to {quoted(path)}.",
        Fix("Start from the folder that the job was submitted in", steps='cd "$SLURM_SUBMIT_DIR"'),
    )


@rules.on(*_NOT_FOUND)
def program_missing(crash: Crash, path: str) -> Finding | None:
    if not crash.through("subprocess.py:_execute_child") or "cwd" in crash.code:
        return None
    if " " in path:
        cause = "Without `shell=True`, the whole string is taken as the program's name."
        return crash.says(f"There is no program called {quoted(path)}", cause, "Pass the command as a list of words")
    return crash.says(
        f"The program {quoted(path)} is not installed, or is not on `PATH`",
        "The job tried to start it as a child process.",
        Fix("Install it, or load its module in the job script", steps=shlex.join(["which", path])),
    )


@rules.on(*_NOT_FOUND)
def malformed(crash: Crash, path: str) -> Finding | None:
    parts = _posix(path).parts
    if not path:
        fault, fix = "is empty", "Set the variable; `os.path.dirname` of a bare file name is empty too"
    elif path.startswith("~"):
        fault, fix = "starts with `~`, which only a shell expands", "Pass it through `os.path.expanduser`"
    elif re.search(r"\$\w|\{\w+\}", path):
        fault, fix = "has a variable that was never filled in", "Use an f-string, or `os.path.expandvars` for `$`"
    elif re.search(r"(?<![A-Za-z])None(?![A-Za-z])", path):
        fault, fix = "has `None` in it, from a setting that was not given", "Pass that setting"
    elif re.search(r"path[/_]to[/_]|your[_-]\w*(?:path|dir|file|data)", path, re.IGNORECASE):
        fault, fix = "is still the example's placeholder", "Put the real path there"
    elif part := _doubled(parts):
        fault = f"has {quoted(part)} twice: the name was joined onto a path that already had it"
        fix = f"Remove the repeated part of the path, which gives {quoted(path.replace(f'{part}/{part}', part))}"
    elif (path != path.strip() or path.endswith("\\n")) and _is_delimited(path, crash.message):
        fault, fix = "has a space or a line break at one end", "Call `.strip()` on it"
    else:
        return None
    return crash.says(
        f"The path {fault}", f"The job looked for {quoted(path or repr(path))}, which does not exist.", fix
    )


def _is_delimited(path: str, message: str) -> bool:
    """Without quotation marks, a space beside the path may be the message's own."""
    return f"'{path}'" in message or f'"{path}"' in message


def _doubled(parts: tuple[str, ...]) -> str:
    """A project's folder often holds one of its own name, so one repeated folder counts only if it is a file's name."""
    for size in range(min(len(parts) // 2, 8), 0, -1):
        for start in range(len(parts) - 2 * size + 1):
            run = parts[start : start + size]
            repeated = run == parts[start + size : start + 2 * size] and ".." not in run
            if repeated and (size > 1 or re.search(r"\.[a-z]{2,7}$", run[0])):
                return "/".join(run)
    return ""


@rules.on(*_NOT_FOUND)
def writing_to_no_folder(crash: Crash, path: str) -> Finding | None:
    opening = crash.line.call("open")
    modes = [literal(node) for node in (*opening.args, *(item.value for item in opening.keywords))] if opening else []
    writes = any(isinstance(mode, str) and re.fullmatch(r"[wax][bt+]*", mode) for mode in modes)
    writes = writes or any(last_name(call.func) in (*_WRITERS, "mkdir") for call in crash.line.all(ast.Call))
    folder = str(_posix(path).parent)
    if not writes or folder == "." or "load(" in crash.code:
        return None
    return no_parent_folder(crash, folder)


@rules.on("can't open file '{path}': [Errno 2]")
def no_script(crash: Crash, path: str) -> Finding | None:
    """Python prints the absolute path, even if the command gave a relative one."""
    if crash.workspace or "site-packages" in path:
        return None
    name = _posix(path).name
    return crash.says(
        f"The command starts {quoted(path)}, which does not exist",
        """A relative path starts from the working directory. Either the command was run from another folder than
        the instructions assume, or the script has moved since they were written.""",
        Fix("Find the script, and correct the path or change folder", steps=shlex.join(["find", ".", "-name", name])),
    )


@rules.on(*_NOT_FOUND)
def not_found(crash: Crash, path: str) -> Finding:
    if found := look_for(crash, path):
        return found
    name = _posix(path)
    hints = [_relative(path) or "It was never created or downloaded, was moved, or is a path on another machine."]
    fix = "Correct the path, or create, download or restore the file"
    if crash.through("datasets/data_files.py:") and not name.suffix:
        hints.append("It has no extension. A folder that `save_to_disk` wrote is read with `load_from_disk`.")
    elif name.suffix in (".pt", ".pth", ".ckpt", ".bin", ".safetensors"):
        hints.append("The run that should save this checkpoint may have ended first, or saved it under another name.")
    elif crash.in_notebook and not path.startswith("/"):
        hints = ["The path is relative to the kernel's working directory, which is usually the notebook's own folder."]
    elif path.startswith("/content/drive"):
        hints.append("In Colab, Google Drive has to be mounted again in each session.")
    return crash.says(
        f"{quoted(path)} does not exist",
        " ".join(hints),
        Fix(fix, steps=shlex.join(["ls", "--", str(name.parent)]) if "\\" not in path else None),
        word=name.name,
    )


def _posix(path: str) -> PurePosixPath:
    return PurePosixPath(path.replace("\\\\", "/"))


def _relative(path: str) -> str:
    if re.match(r"/|[A-Za-z]:", path):
        return ""
    return "The path is relative to the working directory, which is where the job was started, not where the script is."


@rules.on("Can't find '{name}' at '{path}'")
def no_adapter(crash: Crash, name: str, path: str) -> Finding:
    return look_for(crash, f"{path}/{name}") or crash.says(
        f"{quoted(path)} holds no saved adapter",
        f"""The folder does not exist, or the adapter was not saved there: it has no {quoted(name)}. `Trainer` saves
        into `checkpoint-N` folders below its output folder, and a merged or fully trained model has no adapter.""",
        Fix(
            "Point at the folder that has the file, or call `save_pretrained` on the peft model first",
            steps=shlex.join(["find", ".", "-name", name]),
        ),
    )
