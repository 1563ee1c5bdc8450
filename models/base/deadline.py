"""Time limits, measured in wall-clock time."""

import math
import time
from copy import copy
from numbers import Real
from typing import Self

from threshcap.models.base.errors import InputError, quoted

__all__ = ["Deadline", "OutOfTime", "Undecided"]

_GRACE_SECONDS = 1
_FOR_EVER = 10**9  # Seconds. Floats, timers and solvers overflow on much more.


class OutOfTime(Exception):
    """The time limit has passed. The message is the reason to give for an unknown."""


class Undecided(OutOfTime):
    """Every search has given up. Like a time limit, that ends in an unknown with this reason."""


class Deadline:
    """The moment at which a time limit ends. Without `seconds` it never comes."""

    def __init__(self, seconds: float | None = None) -> None:
        is_number = isinstance(seconds, Real)
        if seconds is not None and not (is_number and seconds >= 0):
            raise InputError(f"--time-limit must be 0 or more seconds, not {quoted(seconds)}")
        self._seconds = math.inf if seconds is None or seconds > _FOR_EVER else float(seconds)
        self._end = time.monotonic() + self._seconds

    @property
    def is_set(self) -> bool:
        return self._seconds < math.inf

    @property
    def remaining(self) -> float:
        """The seconds left, which are infinite without a limit."""
        return max(0.0, self._end - time.monotonic())

    def with_grace(self) -> Self:
        """Return a slightly later deadline, for checking what a search found just in time."""
        later = copy(self)
        later._end += _GRACE_SECONDS
        return later

    def check(self) -> None:
        """Raise `OutOfTime` once the limit has passed."""
        if time.monotonic() >= self._end:
            raise OutOfTime(f"the time limit of {self._seconds:g} s was reached")
