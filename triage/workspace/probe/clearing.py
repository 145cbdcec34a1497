"""Whether the gradients of one step are cleared before the next."""

from __future__ import annotations

import sys
from typing import Any

from .models import is_plain, sample
from .objects import own_frame

_CLEARING = {"zero_grad", "zero_", "grad"}


class Clearing:
    """Follows one small gradient. `zero_grad` either zeroes that tensor or has a new one made."""

    def __init__(self) -> None:
        self.followed: tuple[Any, Any] | None = None
        """The gradient after the last step, and a sample of it."""
        self.is_cleared = False
        self.kept = 0
        """The number of steps whose gradient was added to that of the step before."""

    def see_batch(self) -> None:
        if self.followed and self.followed[1] is not None:
            gradient, before = self.followed
            self.is_cleared |= not sys.modules["torch"].equal(sample(gradient), before)
            self.followed = (gradient, None)

    def see_step(self, held: list[Any]) -> None:
        if self.is_cleared:
            return
        gradients = [item.grad for item in held if is_plain(item) and is_plain(item.grad)]
        if self.followed:
            frame = own_frame()
            # Zeroing in place between the forward and the backward pass shows only in the loop's own code.
            is_kept = frame is not None and "step" in frame.f_code.co_names and not _CLEARING & {*frame.f_code.co_names}
            is_kept = is_kept and self.followed[1] is None and any(item is self.followed[0] for item in gradients)
            self.kept, self.is_cleared = self.kept + 1 if is_kept else 0, not is_kept
        small = sorted(gradients[-8:], key=lambda item: item.numel()) if not self.is_cleared else []
        self.followed = next(((item, sample(item)) for item in small if bool(sample(item).any())), None)
