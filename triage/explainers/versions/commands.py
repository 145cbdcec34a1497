"""A command that does not start: its environment is not active, its package has gone, or it is part of a longer one."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix, Role
from triage.explainers.case import Case
from triage.packages import COMMANDS
from triage.quoting import quoted
from triage.report.parse import python_errors

_MODULES = {
    "llamafactory-cli": "llamafactory.cli",
    "swift": "swift.cli.main",
    "axolotl": "axolotl.cli.main",
    "vllm": "vllm.entrypoints.cli.main",
}
_NAME = rf"(?<![\w/.-])({'|'.join(_MODULES)})"
# bash and sh, zsh, cmd (also read in the wrong encoding) and PowerShell in English and Chinese, and `subprocess`.
_NOT_FOUND = re.compile(
    rf"{_NAME}(?:: |\uff1a)(?:command not found|not found|未找到命令)|command not found: {_NAME}(?![\w-])"
    rf"|{_NAME}['”\"]? ?(?:is not recognized as|不是内部或外部命令|项识别为|\ufffd)"
    rf"|No such file or directory: '{_NAME}'"
)
# A flag, or one of Hydra's overrides, that the shell took for a command.
_STRAY = re.compile(
    r"(?m)(?:^|: )(--[a-z][\w-]{0,60}|\w{1,30}(?:\.\w{1,60}){1,6}=\S{0,200}): (?:(?:command )?not found|未找到命令)"
)
# In a command that the report shows: a continued line, then one that is not, then another flag.
_BROKEN = re.compile(r"\\\n(?:[ \t]{0,20}(?:--[^\n]{0,300}[^\\\n]|#[^\n]{0,300}))?\n[ \t]{0,20}(--[a-z][\w-]{0,60})")
_SCRIPT = re.compile(r"[/\\](?:bin|Scripts)[/\\]([\w-]{1,60})(?:-script\.py|\.exe(?:[/\\]__main__\.py)?)?$")
_SCRIPT_LINES = 8
_LEFT_OUT = re.compile(r"Please (?:set|specify|provide|input)|are required|Missing mandatory|command not found")


def explain(case: Case) -> Iterator[Finding]:
    yield from _cut_short(case)
    yield from _not_on_path(case)
    yield from _left_behind(case)


def _cut_short(case: Case) -> Iterator[Finding]:
    text, failure = case.report.text, case.report.failure
    is_left_out = failure and _LEFT_OUT.search(failure.message[:1000])
    stray = _STRAY.search(text) if "not found" in text or "未找到命令" in text else None
    if not (stray := stray or (_BROKEN.search(text) if is_left_out else None)):
        return
    word = quoted(stray[1].partition("=")[0])
    cause = (
        f"The shell takes {word} for a command of its own, so the job gets none of the settings from there on. The "
        "line before it lacks its closing backslash, has a space after that, or is a comment or blank."
    )
    fix = Fix("End every line of the command but the last with a backslash, and keep comments out of it")
    role: Role = "cause" if failure is None or is_left_out else "context"
    yield Finding("command:cut-short", f"The command ends before {word}", cause, role, fixes=(fix,))


def _not_on_path(case: Case) -> Iterator[Finding]:
    failure = case.report.failure
    found = _NOT_FOUND.search(failure.message if failure else case.report.text)
    if found is None:
        return
    command = next(filter(None, found.groups()))
    package = COMMANDS[command]
    cause = (
        f"pip puts `{command}` beside the Python that it installs {package} into. That folder is not on `PATH`: the "
        f"environment is not active (`sudo` and IDEs drop it), or {package} itself was never installed, only its "
        "requirements."
    )
    fixes = (
        Fix(
            f"Activate the environment and install {package} there",
            steps=f"python -m pip install {package}",
            cost="In a git checkout, use `python -m pip install -e .` instead.",
        ),
        Fix("If it is installed, run it through Python", steps=f"python -m {_MODULES[command]} ..."),
    )
    yield Finding(f"command:{command}", f"`{command}` is not on your PATH", cause, fixes=fixes)


def _left_behind(case: Case) -> Iterator[Finding]:
    """The script that pip wrote for a command has one import, and that is what failed."""
    failure = case.report.failure
    script = _SCRIPT.search(failure.frames[-1].path) if failure and failure.frames else None
    missing = python_errors.no_module(failure.message) if failure else None
    if not (failure and script and missing) or (failure.frames[-1].line or 0) > _SCRIPT_LINES:
        return
    command, package = quoted(script[1]), COMMANDS.get(script[1])
    cause = (
        f"{command} is a small script that pip wrote at install time, and it imports {quoted(missing.module)}. Since "
        "then that code was renamed, moved or removed, as happens after `git pull` in a checkout. Or it was never "
        "included in the install."
    )
    fix = Fix(
        "Uninstall the package, under its old name too if it had one, and reinstall it",
        steps=f"python -m pip install --force-reinstall --no-deps {package}" if package else None,
        cost="In a git checkout, use `python -m pip install -e .` instead.",
    )
    yield Finding("command:left-behind", f"{command} does not match the installed code", cause, fixes=(fix,))
