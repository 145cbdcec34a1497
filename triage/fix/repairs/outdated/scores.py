"""Metrics that `datasets.load_metric` and `evaluate.load` download as code."""

import ast
import re
from collections.abc import Iterator

from triage.fix.repairs.outdated.removed import defined
from triage.fix.repairs.outdated.score_code import BASE, DIFFERENCES, METHODS
from triage.fix.repairs.scene import Remedy, Scene
from triage.fix.repairs.sites import Site

_UNAVAILABLE = r"Couldn't find a module script|To be able to use evaluate-metric|No module named 'evaluate'"


def _names(scene: Scene, call: Site) -> list[str]:
    """Those that it loads. For a name that is worked out at run time, each that the project has as a string."""
    given = call.argument("path", 0) or call.argument("evaluations")
    strings = [getattr(site.node, "value", None) for site in given.origin().within(ast.Constant)] if given else []
    if given and isinstance(given.origin().node, ast.Constant | ast.List):
        return list(map(str, strings))
    text = "\n".join(map(scene.project.text, scene.used))
    return [name for name in METHODS if re.search(rf"(?m)(['\"]|: |--\w+[ =]){name}(['\"]|$| )", text)] or ["?"]


def local_metric(scene: Scene) -> Iterator[Remedy]:
    if not scene.says(_UNAVAILABLE):
        return
    calls = {call: _names(scene, call) for call in scene.calls("evaluate.load|evaluate.combine")}
    calls = {call: names for call, names in calls.items() if {*names} <= {*METHODS}}
    edits = []
    for module in dict.fromkeys(call.module for call in calls):
        own = [call for call in calls if call.module is module]
        names = dict.fromkeys(name for call in own for name in calls[call])
        imports = [site for site in scene.nodes(ast.Import) if site.module is module and site.code == "import evaluate"]
        edits += defined(next(iter(imports), own[0]), BASE + "".join(METHODS[name] for name in names))
        edits += [edit for call in own for edit in call.function.replaced("LocalMetric")]
        edits += imports[0].deleted() if imports and len(module.uses.get("evaluate", ())) == len(own) else []
    used = [name for names in calls.values() for name in names]
    yield Remedy(
        "fix:local-metric",
        "The metric can't be loaded",
        "A metric is a script that `evaluate` downloads from the Hub, and some need packages of their own.",
        "Compute it in your own file, under the same keys",
        edits,
        " ".join(dict.fromkeys(DIFFERENCES[name] for name in used if name in DIFFERENCES)),
    )


FOR_FAILURE = (local_metric,)
