"""Code that works with forked workers and fails with spawned ones."""

import ast
import sys
from collections.abc import Iterator

from triage.check.problem import Problem
from triage.check.rules.calls import Calls, CallSite
from triage.check.scan import Advice
from triage.rewrite.modules import Function, Module
from triage.rewrite.names import argument, assigned
from triage.rewrite.slots import literal

_FRESH = ("spawn", "forkserver")


def check(calls: Calls) -> Iterator[Problem]:
    module = calls.module
    for call in calls.named("spawn"):
        is_torchs = call.names[0].startswith("torch.multiprocessing.")
        if is_torchs and call.value("start_method", default="spawn") in _FRESH and _always_runs(module, call.node):
            yield from _no_guard(call, "spawn")
    for loader in calls.named("DataLoader"):
        workers = loader.value("num_workers")
        if not (
            loader.names[0].startswith("torch.") and type(workers) is int and workers > 0 and _spawns(calls, loader)
        ):
            continue
        yield from _unpicklable(loader)
        loops = (loop for loop in module.nodes(ast.For) if _always_runs(module, loop))
        if any(assigned(module, _unwrapped(loop.iter)) is loader.node for loop in loops):
            yield from _no_guard(loader, "num_workers")


def _spawns(calls: Calls, loader: CallSite) -> bool:
    """The code says so, or else it is checked for an environment on a system that spawns by default."""
    if (context := loader.value("multiprocessing_context")) is not None:
        return context in _FRESH
    if chosen := calls.named("set_start_method"):
        return all(literal(argument(call.node, "method", 0) or "") in _FRESH for call in chosen)
    return bool(calls.scan.libraries.paths) and sys.platform in ("darwin", "win32")


def _always_runs(module: Module, node: ast.AST) -> bool:
    """Whenever the file is imported. A notebook is never imported by its workers."""
    is_plain = all(isinstance(item, ast.Module | ast.Expr | ast.Assign | ast.For) for item in module.ancestors(node))
    return is_plain and module.document.kind == "python" and "__name__" not in module.uses


def _unwrapped(node: ast.expr) -> ast.expr:
    while isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("enumerate", "tqdm") and node.args:
        node = node.args[0]
    return node


def _no_guard(call: CallSite, name: str) -> list[Problem]:
    cause = "A spawned process begins by importing the script, so each would try to start processes of its own."
    advice = Advice('Put everything that does work under `if __name__ == "__main__":`')
    return call.report("spawn-without-main-guard", name, "The script has no main guard", cause, advice)


def _unpicklable(loader: CallSite) -> Iterator[Problem]:
    module = loader.module
    for name in ("collate_fn", "worker_init_fn"):
        value = argument(loader.node, name, None)
        bindings = module.reaching(value.id, value) if isinstance(value, ast.Name) else []
        is_local = len(bindings) == 1 and isinstance(bindings[0].node, Function)
        is_local = is_local and isinstance(module.scope(bindings[0].node), Function)
        if value and (is_local or isinstance(assigned(module, value), ast.Lambda)):
            cause = "Spawned workers get it by pickling, and a lambda or a local function has no importable name."
            advice = Advice("Use a module-level function, with `functools.partial` for its arguments")
            yield from loader.report("spawn-unpicklable", name, f"`{name}` can't be sent to the workers", cause, advice)
