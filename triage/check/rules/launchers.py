"""A command whose launcher does not suit the script that it starts."""

import ast
import re
from collections.abc import Iterator

from triage.check.problem import Problem
from triage.check.rules.calls import Calls
from triage.check.scan import Advice, Fault, Scan
from triage.releases.migrations.arguments import MODELS
from triage.rewrite import Keyword, Replace
from triage.rewrite.arguments import Given, script_of
from triage.rewrite.shell import Command
from triage.rewrite.slots import literal


def check(scan: Scan, command: Command) -> Iterator[Problem]:
    words = [word.text for word in command.words[: command.script or 0]]
    if len(words) == 1 and words[0].startswith("python"):
        yield from _no_launcher(scan, command)
    is_legacy = "torch.distributed.launch" in words
    module = script_of(scan.project, command) if is_legacy or {"torchrun", "launch", "deepspeed"} & {*words} else None
    if module is None:
        return
    calls, flags = Calls(scan, module), Given(command.flags(0, command.script))
    processes = next(
        (slot.value for name in ("nproc_per_node", "num_processes", "num_gpus") if (slot := flags.get(name))), None
    )
    for call in calls.to(MODELS) if type(processes) is int and processes > 1 else ():
        if call.value("device_map") == "auto" and not any(
            isinstance(node, ast.If) for node in module.ancestors(call.node)
        ):
            value = '{"": int(os.environ.get("LOCAL_RANK", 0))}'
            rewrite = Keyword(call=call.names[0], name="device_map", value=value, imports=("import os",))
            advice = Advice("Give each process its own GPU", call.here(rewrite), "The whole model must fit on one GPU.")
            cause = f"{command.document.path} starts {processes} processes, and each would spread a copy over all GPUs."
            yield from call.report(
                "device-map-under-launcher", "device_map", '`device_map="auto"` under a launcher', cause, advice
            )
    options = calls.named("add_argument")
    declared = {str(literal(value)) for call in options for value in call.node.args}
    if (
        is_legacy
        and not flags.get("use_env")
        and scan.libraries.at_least("torch 2.0")
        and "--local-rank" not in declared
    ):
        for call in (
            call for call in options if "--local_rank" in map(literal, call.node.args) and calls.named("parse_args")
        ):
            old, new = '$x.add_argument("--local_rank", ...)', '$x.add_argument("--local_rank", "--local-rank", ...)'
            advice = Advice("Accept both spellings", call.here(Replace(old=old, new=new, applicability="safe")))
            cause = f"Since torch 2.0 the launcher in {command.document.path} passes `--local-rank`, with a dash."
            fault = Fault(
                "local-rank-argument", "local_rank", "The script does not take `--local-rank`", cause, advice, "warning"
            )
            yield from scan.in_code(module, call.node.args[0], fault)


def _no_launcher(scan: Scan, command: Command) -> Iterator[Problem]:
    module = script_of(scan.project, command)
    sets_up = re.compile(r"MASTER_ADDR|spawn|init_method|store=")
    if module is None or sets_up.search(module.code) or sets_up.search(command.document.text):
        return
    for call in Calls(scan, module).named("init_process_group"):
        is_plain = call.names[0].startswith("torch.") and len(call.node.args) < 2
        if is_plain and not any(isinstance(node, ast.If | ast.FunctionDef) for node in module.ancestors(call.node)):
            cause = f"{module.path} joins a process group, which needs the variables that a launcher sets."
            advice = Advice("Start it with `torchrun --standalone --nproc_per_node=1`, even for one GPU")
            fault = Fault(
                "launcher-missing", command.words[0].text, "The script needs a launcher", cause, advice, "warning"
            )
            yield scan.at(command.document, (command.words[0].start, command.words[0].end), fault)
