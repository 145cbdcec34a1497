"""A step that a hand-written loop leaves out, or takes in the wrong place."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.training.calls import forward_calls


def eval_mode(scene: Scene) -> Iterator[Remedy]:
    if scene.failure or scene.warns("model-in-eval-mode") is None:
        return
    edits = []
    for call in forward_calls(scene):
        loop = call.module.enclosing(call.node, ast.For)
        if loop and ".backward(" in call.at(loop).code and isinstance(call.function.node, ast.Name | ast.Attribute):
            edits += call.at(loop).before(f"{call.function.code}.train()")
    title, cause = "The model is training in eval mode", "`from_pretrained` returns it so, and its dropout is off."
    yield Remedy("model-in-eval-mode", title, cause, "Switch to training before the loop", list(dict.fromkeys(edits)))


def never_cleared(scene: Scene) -> Iterator[Remedy]:
    if scene.failure or scene.warns("gradients-never-cleared") is None:
        return
    names = {site.target for site in scene.calls("torch.optim.*", "torch.optim.lr_scheduler.*")}
    edits = []
    for call in (call for call in scene.nodes(ast.Call) if call.callee == "step"):
        stepped = (site.code for site in (*call.positionals[:1], call.receiver))  # A loss scaler is given it.
        name = next((name for name in stepped if name in names or re.search(r"optim\w*$", name)), "")
        edits += call.after(f"{name}.zero_grad()") if name else []
    title, cause = "The gradients are never cleared", "`backward` adds to them, so each step repeats the earlier ones."
    yield Remedy("gradients-never-cleared", title, cause, "Call `zero_grad` after each step", edits)


def early_optimizer(scene: Scene) -> Iterator[Remedy]:
    """The model is wrapped, loaded again or given a new layer after its optimizer was made."""
    if scene.failure or not any(alert.name == "optimizer-lacks-parameters" for alert in scene.rehearsal.warnings):
        return
    for made in (site for site in scene.calls("torch.optim.*") if site.target):
        if not (model := re.search(r"([\w.]+)\.parameters\(\)", made.code)):
            continue
        later = [made.at(node) for node in made.module.block(made.statement.node)]
        later = [site for site in later if not site.precedes(made.statement)]
        changing = rf"{re.escape(model[1])}(\.\w+)* = .*\(|{re.escape(model[1])}\.(resize_token_emb|add_adapter)"
        changes = [site for site in later if re.match(changing, site.code) and ".prepare(" not in site.code]
        if not changes:
            continue
        moved, names = [], {made.target}
        for site in (site for site in later if site.precedes(changes[-1])):
            if names & {name.code for name in site.within(ast.Name, ast.Attribute)}:  # Its scheduler goes with it.
                moved.append(site)
                names |= {call.target for call in site.within(ast.Call)}
        if any(hasattr(site.node, "body") for site in moved):  # It has been used for an earlier phase.
            continue
        lines = "\n".join(site.code for site in moved)
        edits = [*(edit for site in moved for edit in site.deleted()), *changes[-1].after(lines)]
        title, cause = "The optimizer is made too early", "It has only the parameters that existed then."
        yield Remedy("optimizer-lacks-parameters", title, cause, "Make it after the last change to the model", edits)


def accelerator_saves(scene: Scene) -> Iterator[Remedy]:
    found = scene.says(r"'Accelerator' object has no attribute 'save_pretrained'")
    call = scene.running("save_pretrained") if found else None
    for model in [site.target for site in scene.models if call and site.is_visible_at(call)][:1]:
        assert call
        title, cause = "`Accelerator` has no `save_pretrained`", "That is a method of the model which it has wrapped."
        edits = call.receiver.followed_by(f".unwrap_model({model})")
        yield Remedy("fix:accelerator-save", title, cause, "Unwrap the model and save that", edits)


FOR_FAILURE = (eval_mode, never_cleared, early_optimizer, accelerator_saves)
