"""A framework's command that the shell cannot find, because its environment is not the active one."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.packages import COMMANDS

_MODULES = {
    "llamafactory-cli": "llamafactory.cli",
    "swift": "swift.cli.main",
    "axolotl": "axolotl.cli.main",
    "vllm": "vllm.entrypoints.cli.main",
}
_NAME = rf"(?<![\w/.-])({'|'.join(_MODULES)})"
# bash and sh, zsh, cmd and PowerShell in English and Chinese, and `subprocess`.
_NOT_FOUND = re.compile(
    rf"{_NAME}(?:: |\uff1a)(?:command not found|not found|未找到命令)|command not found: {_NAME}(?![\w-])"
    rf"|{_NAME}['”\"]? ?(?:is not recognized as|不是内部或外部命令|项识别为)|No such file or directory: '{_NAME}'"
)


def explain(case: Case) -> Iterator[Finding]:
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
