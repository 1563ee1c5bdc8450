"""The one way to stop work: a time limit, with any budgets, a stop flag, or an interrupt."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from numbers import Real
from typing import Any, Self

from threshcap.models.base.errors import InputError, quoted

__all__ = ["Deadline", "Unfinished", "interruptible"]

_GRACE_SECONDS = 1
_FOR_EVER = 10**9  # Seconds. Floats, timers and solvers overflow on much more.
_STEPS_BETWEEN_CHECKS = 200_000

_interrupted_at = math.inf


class Unfinished(Exception):
    """The work ended without an answer. The message is the reason to give for an unknown.

    A deadline has passed, a limit on size was met, or every search has given up.
    """


class Deadline:
    """The moment at which work must end. Without `seconds` or a budget it never comes.

    `seconds` go by the clock. `stop` is a one-entry array that another thread or process may set.
    """

    def __init__(self, seconds: float | None = None, stop: Any = (0,)) -> None:
        is_number = isinstance(seconds, Real)
        if seconds is not None and not (is_number and seconds >= 0):
            raise InputError(f"--time-limit must be 0 or more seconds, not {quoted(seconds)}")
        self._seconds = math.inf if seconds is None or seconds > _FOR_EVER else float(seconds)
        self._end, self._stop = time.monotonic() + self._seconds, stop
        self._grace = self._steps = 0
        self._all_steps = [0]  # Shared with the deadlines that derive from this one.
        self._budgets: tuple[tuple[Callable[[], float], float, str], ...] = ()

    @property
    def is_set(self) -> bool:
        """Whether there is a limit by the clock."""
        return self._seconds < math.inf

    @property
    def remaining(self) -> float:
        """The seconds left by the clock, which are infinite without a limit."""
        return max(0.0, min(self._end, _interrupted_at) + self._grace - time.monotonic())

    def with_grace(self) -> Self:
        """Return a slightly later deadline, for checking what a search found just in time."""
        later = copy(self)
        later._grace = _GRACE_SECONDS
        return later

    def with_budget(
        self, amount: float, reason: str, meter: Callable[[], float] = time.thread_time
    ) -> Self:
        """Return a deadline that also passes once the `meter` has advanced by over `amount`.

        The default meter is this thread's processor time. One that counts its own calls ends the
        work after so many checks, however busy the machine is:

        >>> from itertools import count
        >>> deadline = Deadline().with_budget(2, "enough", count().__next__)
        >>> [deadline.reason() for _ in range(3)]
        [None, None, 'enough']
        """
        sooner = copy(self)
        sooner._budgets = (*self._budgets, (meter, meter() + amount, reason))
        return sooner

    def or_budget(self, seconds: float) -> Self:
        """Return this deadline if it is set, and else one of so much processor time."""
        reason = "the default effort was spent, and --time-limit allows more"
        return self if self.is_set else self.with_budget(seconds, reason)

    def reason(self) -> str | None:
        """Say why the work must end, or return None if it may go on."""
        now = time.monotonic() - self._grace
        if now >= _interrupted_at:
            return "the run was interrupted"
        if now >= self._end:
            return f"the time limit of {self._seconds:g} s was reached"
        if self._stop[0]:
            return "the run was stopped"
        for meter, end, reason in self._budgets:
            if meter() > end:
                return reason
        return None

    def check(self) -> None:
        """Raise `Unfinished` once the deadline has passed."""
        if reason := self.reason():
            raise Unfinished(reason)

    def work(self) -> float:
        """Return the steps spent so far, as seconds: a meter that no machine or load changes."""
        return self._all_steps[0] / 1e6

    def spend(self, steps: int) -> None:
        """Count steps of about a microsecond, and check now and then.

        So work that is short always ends, whatever the limit.
        """
        self._all_steps[0] += steps
        self._steps += steps
        if self._steps >= _STEPS_BETWEEN_CHECKS:
            self._steps = 0
            self.check()


@contextmanager
def interruptible() -> Iterator[Callable[[], None]]:
    """Give a function that makes every deadline of this process pass, until the block ends."""
    global _interrupted_at

    def interrupt() -> None:
        global _interrupted_at
        _interrupted_at = min(_interrupted_at, time.monotonic())

    try:
        yield interrupt
    finally:
        _interrupted_at = math.inf
