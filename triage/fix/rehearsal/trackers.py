"""Switching off experiment trackers, also where a script overrides the variables that triage has set."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from . import session
from .patching import Call, wrap

if TYPE_CHECKING:
    from .patching import Steps


def _note() -> None:
    session.once("switched-off", what="experiment trackers")


def in_callbacks(module: Any) -> None:
    wrap(module.CallbackHandler, "add_callback", _without_trackers)


def _without_trackers(call: Call) -> Steps:
    """Each is made first, since that is where a missing package shows. TensorBoard writes only files."""
    yield
    callbacks = call.args[0].callbacks
    stock = [kind.__name__ for kind in type(callbacks[-1]).__mro__ if ".integrations" in kind.__module__]
    if stock and "TensorBoardCallback" not in stock:
        callbacks.pop()
        _note()


def in_accelerate(module: Any) -> None:
    def without_trackers(call: Call) -> None:
        accelerator = call.args[0]
        local = [tracker for tracker in accelerator.log_with if str(tracker) == "tensorboard"]
        if local != accelerator.log_with:
            accelerator.log_with = local
            _note()

    wrap(module.Accelerator, "init_trackers", without_trackers)


def in_wandb(module: Any) -> None:
    def disabled(call: Call) -> None:
        call.kwargs["mode"] = os.environ["WANDB_MODE"] = "disabled"
        _note()

    wrap(module, "init", disabled)
    wrap(module, "login", lambda call: call.answer(True))


def in_mlflow(module: Any) -> None:
    address = f"sqlite:///{session.KEPT}/mlflow.db"

    def local(call: Call) -> None:
        call.set(0, "uri", address)
        _note()

    module.set_tracking_uri(address)
    for name in ("set_tracking_uri", "set_registry_uri"):
        wrap(module, name, local)
