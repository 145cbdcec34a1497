"""A model folder that is not on this machine, and that nothing in the project makes."""

import ast
import os
from collections.abc import Iterator
from pathlib import Path

from triage.check.problem import Problem
from triage.check.rules.calls import Calls, CallSite
from triage.check.scan import Advice
from triage.quoting import quoted
from triage.rewrite.names import assigned
from triage.rewrite.slots import literal


def check(calls: Calls) -> Iterator[Problem]:
    """Not for `--target` alone, which says nothing of the machine that will run the code."""
    root, module = calls.scan.root, calls.module
    if root is None or not calls.scan.libraries.paths or "chdir" in module.code or "%cd" in module.document.text:
        return
    first: dict[str, CallSite] = {}
    written: set[ast.expr] = set()
    for call in sorted(calls.named("from_pretrained"), key=lambda call: call.node.lineno):
        value = assigned(module, call.node.args[0]) if call.node.args else None
        path = literal(value) if value else None
        is_path = isinstance(path, str) and path.startswith(("./", "../", "/"))
        if value and is_path and call.names[0].startswith("transformers.") and _is_plain_use(call):
            first.setdefault(str(path), call)
            written.add(value)
    # The working directory may be any folder from the script's up to the project's.
    folders = [root / folder for folder in Path(module.path).parents]
    for path, call in first.items():
        if any(os.path.exists(folder / path) for folder in folders):  # noqa: PTH110
            continue
        if not _may_be_made(calls, path, written):
            cause = f"{quoted(path)} does not exist here, so the loader would take it for the name of a Hub repository."
            advice = Advice("Correct the path, or download the model into it")
            yield from call.report("local-path-as-repo-id", path, "The model folder does not exist", cause, advice)


def _is_plain_use(call: CallSite) -> bool:
    """Not under a condition, other than the main guard, nor under `try`."""
    around = (node for node in call.module.ancestors(call.node) if isinstance(node, ast.If | ast.IfExp | ast.Try))
    return all(isinstance(node, ast.If) and "__name__" in call.module.source(node.test) for node in around)


def _may_be_made(calls: Calls, path: str, written: set[ast.expr]) -> bool:
    """Whether the project names the folder, or its parent, anywhere but in what it loads."""
    module, project = calls.module, calls.scan.project
    names = [name for name in Path(path).parts[-2:] if name not in ("/", "..")]
    own = module.document.text
    for start, end in sorted(map(module.span, written), reverse=True):
        own = own[:start] + own[end:]
    loaded = {call.node.args[0] for call in calls.named("from_pretrained") if call.node.args}
    uses = (use for found in module.uses.values() for use in found if use not in loaded)
    if any(assigned(module, use) in written for use in uses):
        return True
    if any(name in own for name in names):
        return True
    # Decoding every notebook is slow, and JSON spells an ASCII name as it is.
    others = (other for other in project.sources if other != module.path)
    likely = (other for other in others if any(not name.isascii() or name in project.text(other) for name in names))
    return any(name in document.text for document in map(project.document, likely) if document for name in names)
