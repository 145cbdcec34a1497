"""GRPO and RLOO: the size of a batch, and how reward functions are called."""

import ast
import math
from collections.abc import Iterator
from typing import Any

from triage.fix.repairs.common import set_argument
from triage.fix.repairs.finetuning.formatting import definition_of
from triage.fix.repairs.origins import source
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site
from triage.quoting import quoted
from triage.rewrite.documents import Edit

_PASSED = ("self", "prompts", "completions", "completion_ids", "trainer_state")
_COMPLETIONS = ("completion", "responses", "outputs", "samples", "texts", "generations", "predictions")


def generations(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(
        r"(eval )?batch.size \((\d+)(?: [*x] (\d+))?\) must be (?:evenly )?divisible by .{0,60}?\((\d+)\)"
    )
    if not (found and scene.says("generations")):
        return
    batch, wanted = int(found[2]) * int(found[3] or 1), int(found[4])
    factor = wanted // math.gcd(batch, wanted)
    title = "The batch does not hold whole groups of completions"
    cause = f"A step has {batch} completions, and each prompt gets {wanted}."
    slot = scene.arguments.slot("gradient_accumulation_steps") if scene.arguments else None
    if found[1]:
        rows = int(found[2]) * factor
        edits = set_argument(scene, "per_device_eval_batch_size", rows)
        action, effect = f"Evaluate {rows} at a time", "Evaluation takes more memory."
    else:
        if slot and slot.node and not isinstance(slot.value, int):
            edits = slot.set_to(f"{factor} * ({slot.code})") or []
        else:
            edits = set_argument(scene, "gradient_accumulation_steps", factor * int(str(slot.value if slot else 1)))
        action = f"Accumulate gradients over {factor} times as many batches"
        effect = "The effective batch is larger, and there are fewer steps in an epoch."
    yield Remedy("grpo-batch-not-divisible", title, cause, action, edits, effect)


def _functions(scene: Scene) -> list[Site]:
    given = scene.trainer.argument("reward_funcs", 1) if scene.trainer else None
    parts = source(scene, given).within(ast.Name, ast.Attribute, ast.Lambda) if given else ()
    failing = scene.says(r"(\w+)\(\) (got an|missing)")
    named = [site for site in scene.nodes(ast.FunctionDef) if failing and site.name == failing[1]]
    return list(dict.fromkeys(filter(None, (*(definition_of(scene, site) for site in parts), *named))))


def _parameters(function: Site) -> list[str]:
    node: Any = function.node
    return [item.arg for item in node.args.args]


def too_few_keywords(scene: Scene) -> Iterator[Remedy]:
    if not (scene.says("got an unexpected keyword argument") and scene.passes_through("_calculate_rewards")):
        return
    edits = []
    for site in _functions(scene):
        given = site.node.args  # type: ignore[attr-defined]
        if given.args and not given.kwarg:
            end = max(site.module.span(node)[1] for node in ast.iter_child_nodes(given))
            edits.append(site.module.document.edit(end, end, ", **kwargs"))
    cause = "trl passes the prompts, the token ids, its state and every column of the dataset by keyword."
    yield Remedy("fix:reward-function", "A reward function takes too few keywords", cause, "Add `**kwargs`", edits)


def parameter_name(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"missing \d required positional arguments?: '(\w+)'")
    if not (found and scene.passes_through("_calculate_rewards")):
        return
    old, new = found[1], ""
    edits: list[Edit] = []
    slot = scene.arguments.slot("remove_unused_columns") if scene.arguments else None
    if slot and slot.value is True and old in scene.columns:
        title, cause = f"The column {quoted(old)} is dropped", "`remove_unused_columns` keeps only the prompts."
        yield Remedy("fix:reward-function", title, cause, "Keep the columns", slot.set_to("False") or [])
    for function in (site for site in _functions(scene) if old in _parameters(site)):
        taken = _parameters(function)
        spare = [name for name in scene.columns if name not in ("prompt", *taken) and name.isidentifier()]
        similar = [name for name in spare if name.rstrip("s") == old.rstrip("s")]
        spare = [name for name in spare if name not in ("question", "problem", "instruction", "id")]
        choices = ["completions"] if old in _COMPLETIONS else ["prompts"] if old == "prompt" else similar or spare
        names = [site for site in function.within(ast.Name, ast.arg) if site.code.partition(":")[0] == old]
        if len(choices) == 1 and all(site.code != choices[0] for site in function.within(ast.Name, ast.arg)):
            new = choices[0]
            starts = (function.module.span(site.node)[0] for site in names)
            edits += [function.module.document.edit(start, start + len(old), new) for start in starts]
    cause = f"It gets {', '.join(f'`{name}`' for name in _PASSED[1:3])} and the dataset's columns, each by its name."
    yield Remedy("fix:reward-function", f"Nothing is passed as {quoted(old)}", cause, f"Take {quoted(new)}", edits)


def _reads_turns(function: Site) -> bool:
    return any(site.constant == "content" for site in function.within(ast.Constant))


def shape_of_completions(scene: Scene) -> Iterator[Remedy]:
    """Completions are conversations if the prompts are, and text otherwise."""
    if not scene.passes_through("_calculate_rewards"):
        return
    wants_turns = scene.says("string indices must be integers")
    if not (wants_turns or scene.says("'list' object has no attribute|bytes-like object, got 'list'|not 'list'")):
        return
    edits = []
    for function in (site for site in _functions(scene) if "completions" in _parameters(site)):
        node: Any = function.node
        content, is_for_turns = function.literal("content"), _reads_turns(function)
        turn = f"[{{{function.literal('role')}: {function.literal('assistant')}, {content}: text}}] for text"
        code = f"[{turn if wants_turns else f'turns[-1][{content}] for turns'} in completions]"
        if is_for_turns != bool(wants_turns):
            continue
        if isinstance(node, ast.Lambda):
            edits += [
                e for site in function.within(ast.Name) if site.code == "completions" for e in site.replaced(code)
            ]
        else:
            edits += function.at(node.body[bool(ast.get_docstring(node))]).before(f"completions = {code}")
    have, wanted = ("text", "conversations") if wants_turns else ("conversations", "text")
    title, cause = f"A reward function expects {wanted}", f"The prompts are {have}, so the completions are too."
    yield Remedy("fix:reward-function", title, cause, f"Turn the completions into {wanted} there", edits)


def no_rewards(scene: Scene) -> Iterator[Remedy]:
    """The list is filled, and then not returned, or returned from inside the loop."""
    if not (scene.passes_through("_calculate_rewards") and scene.says("NoneType|number of rewards|size|rewards, but")):
        return
    edits = []
    for function in (site for site in _functions(scene) if isinstance(site.node, ast.FunctionDef)):
        last = function.at(function.node.body[-1])  # type: ignore[attr-defined]
        filled = {call.receiver.code for call in function.within(ast.Call) if call.callee == "append"}
        returns = list(function.within(ast.Return))
        if len(filled) != 1 or not isinstance(last.node, ast.For):
            continue
        line = f"return {filled.pop()}"
        if not returns:
            edits += last.after(line)
        elif [site.node for site in returns] == last.node.body[-1:] and returns[0].code == line:
            document, (start, end) = last.module.document, last.module.span(returns[0].node)
            indent = document.indent_at(last.module.span(last.node)[0])
            edits.append(document.edit(start - len(document.indent_at(start)), end, indent + line))
    title, cause = "A reward function does not return its rewards", "trl needs a list with one for each completion."
    yield Remedy("fix:reward-function", title, cause, "Return the list once it is full", edits)


FOR_FAILURE = (generations, too_few_keywords, parameter_name, shape_of_completions, no_rewards)
