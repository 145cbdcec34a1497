"""A launch script that the shell cannot run: Windows line ends, the wrong shell, no such script, or no launcher."""

import re
from collections.abc import Iterator

from triage.answer import Finding, Fix
from triage.explainers.case import Case
from triage.quoting import quoted

_GATES = ("not found", "\\r", "^M", "Syntax error", "Bad substitution", "Illegal option", "No such file", "未找到命令")
_CARRIAGE_RETURN = re.compile(
    r"\\r'?: (?:command not found|未找到命令|No such file)|\^M: bad interpreter|token `\$'\w*\\r"
)
# Only dash puts a bare number after the script's name.
_DASH = re.compile(
    r"\.sh: \d{1,5}: (?:\S{1,200}\.sh: |set: )?"
    r"(?:Syntax error: \"\(\" unexpected|Bad substitution|Illegal option -o pipefail|(?:source|\[\[): not found)"
)
_NO_SCRIPT = re.compile(r"(?m)^(?:# |`)?(?:-?(?:ba|z)?sh: )?([\w./-]{1,200}\.sh): No such file or directory")
_LAUNCHERS = {"torchrun": "torch", "deepspeed": "deepspeed", "accelerate": "accelerate"}
_NO_LAUNCHER = re.compile(rf"(?<![\w/.-])({'|'.join(_LAUNCHERS)}): (?:command not found|not found|未找到命令)")


def explain(case: Case) -> Iterator[Finding]:
    failure = case.report.failure
    text = failure.message if failure and not failure.type else case.report.text
    if not any(gate in text for gate in _GATES):
        return
    if _CARRIAGE_RETURN.search(text):
        cause = "The shell reads the carriage return at the end of each line as part of the command."
        fix = Fix("Convert the script to Unix line ends", steps=r"sed -i 's/\r$//' YOUR_SCRIPT.sh")
        yield Finding("shell:line-ends", "The script has Windows line ends", cause, fixes=(fix,))
    elif _DASH.search(text):
        cause = "On Debian and Ubuntu `sh` is dash, which has no arrays, `[[`, `source` or other extensions of bash."
        fix = Fix("Run the script with bash", steps="bash YOUR_SCRIPT.sh")
        yield Finding("shell:not-bash", "A bash script was run with `sh`", cause, fixes=(fix,))
    elif launcher := _NO_LAUNCHER.search(text):
        command, package = launcher[1], _LAUNCHERS[launcher[1]]
        cause = f"It comes with {package}. Either that is not installed, or the script runs outside its environment."
        fix = Fix(f"Activate the environment in the shell or job that runs the script, and install {package} there")
        yield Finding(f"command:{command}", f"`{command}` is not on your PATH", cause, fixes=(fix,))
    elif script := _NO_SCRIPT.search(text):
        cause = (
            "A relative path starts from the working directory. If that is the repository's root, the script was "
            "moved, renamed or never published, and the instructions are out of date."
        )
        fix = Fix("Run it from the repository's root, or look for its new path with `git ls-files '*.sh'`")
        yield Finding("shell:no-script", f"There is no {quoted(script[1], 80)}", cause, fixes=(fix,), general=True)
