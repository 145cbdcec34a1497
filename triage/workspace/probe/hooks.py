"""Putting torch's global hooks on for the first steps, and taking them off again."""

from __future__ import annotations

import sys
from typing import Any

from . import journal
from .imports import after_import
from .objects import variables
from .watch import Watch

_MOST_FAULTS = 3


class Hooks:
    """Global hooks are stored in torch and not in a model, so a model is copied and saved without them."""

    def __init__(self) -> None:
        self.torch: Any = sys.modules["torch"]
        self.watch: Watch | None = None
        self.on_modules: list[Any] = []
        self.on_optimizers: set[int] = set()
        self.faults = 0
        self.compiled = False
        self.is_compiling = getattr(getattr(self.torch, "compiler", None), "is_compiling", bool)
        after_import("torch._dynamo", self._yield_to_compiler)

    def arm(self) -> None:
        self.disarm()
        if self.compiled:
            return
        self.watch, self.faults = Watch(), 0
        self._hook_modules()
        optimizers = sys.modules["torch.optim.optimizer"]
        if hasattr(optimizers, "register_optimizer_step_pre_hook"):  # From torch 2.0 on.
            if self._before_step not in optimizers._global_optimizer_pre_hooks.values():
                self.on_optimizers.add(optimizers.register_optimizer_step_pre_hook(self._before_step).id)
            if self._after_step not in optimizers._global_optimizer_post_hooks.values():
                self.on_optimizers.add(optimizers.register_optimizer_step_post_hook(self._after_step).id)

    def disarm(self) -> None:
        self.watch = None
        self._unhook_modules()
        # torch may be looping over these dicts now, and a change in size would raise, so each is replaced.
        # That would break the handle of anyone else's hook, so beside one of those ours stays, and does nothing.
        optimizers = vars(sys.modules["torch.optim.optimizer"])
        for name in ("_global_optimizer_pre_hooks", "_global_optimizer_post_hooks"):
            if optimizers.get(name) and set(optimizers[name]) <= self.on_optimizers:
                optimizers[name] = type(optimizers[name])()

    def conclude(self) -> None:
        if self.watch:
            self._call(self.watch.conclude)

    def _hook_modules(self) -> None:
        modules = self.torch.nn.modules.module
        self.on_modules = [
            modules.register_module_forward_pre_hook(self._before_forward),
            modules.register_module_forward_hook(self._after_forward),
        ]

    def _unhook_modules(self) -> None:
        for handle in self.on_modules:
            handle.remove()
        self.on_modules = []

    def _before_forward(self, module: Any, args: Any) -> None:
        if self.is_compiling() or not self.watch:
            return
        try:
            wanted = self.watch.notice(module)
        except Exception as error:
            self._fault(error)
            return
        if wanted:
            # A global hook is not given the keywords, but torch's frame, which called it, has them.
            self._call(self.watch.before_forward, module, args, variables(sys._getframe(1)).get("kwargs", {}))

    def _after_forward(self, module: Any, args: Any, output: Any) -> None:
        if not self.is_compiling() and self.watch and id(module) in self.watch.running:
            self._call(self.watch.after_forward, module, output)
            if self.watch and self.watch.is_waiting:
                self._unhook_modules()

    def _before_step(self, optimizer: Any, args: Any, kwargs: Any) -> None:
        if not self.is_compiling() and self.watch:
            # With a closure, as Lightning and L-BFGS pass, the gradients are computed inside the step.
            has_closure = any(map(callable, (*args[1:], *kwargs.values())))
            self._call(self.watch.before_step, optimizer, has_closure)

    def _after_step(self, optimizer: Any, args: Any, kwargs: Any) -> None:
        if not self.is_compiling() and self.watch:
            self._call(self.watch.after_step, optimizer)
            if self.watch and self.watch.is_over:
                self.disarm()
            elif self.watch and not self.on_modules and not self.watch.is_waiting:
                self._hook_modules()

    def _call(self, check: Any, *arguments: Any) -> None:
        torch = self.torch
        try:
            capturing = torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing()
            if self.watch and not capturing and not torch._C._get_tracing_state():
                self.watch.grad_enabled = torch.is_grad_enabled()
                with torch.no_grad():
                    check(*arguments)
        except Exception as error:
            self._fault(error)

    def _fault(self, error: Exception) -> None:
        journal.fault(error)
        self.faults += 1
        if self.faults >= _MOST_FAULTS:
            self.disarm()

    def _yield_to_compiler(self, dynamo: Any) -> None:
        """Come off before anything is traced. A hook in a graph would be guarded on, and recompiled when it went."""

        @journal.guarded
        def leave(*_: object) -> None:
            if not self.compiled:
                self.compiled = True
                self.disarm()
                journal.write("compiled")

        wrapper = dynamo.eval_frame.OptimizedModule
        create = wrapper.__new__

        def __new__(cls: type, *args: object, **kwargs: object) -> Any:
            leave()
            return create(cls)

        wrapper.__new__ = staticmethod(__new__)
        if hasattr(dynamo, "on_compile_start"):
            dynamo.on_compile_start(leave)
