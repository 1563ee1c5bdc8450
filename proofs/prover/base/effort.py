"""How long a search goes on."""

import time

from threshcap.models.base.deadline import Deadline, OutOfTime
from threshcap.proofs.checker.fields import Invalid, Unreadable

__all__ = ["DEFAULT_SECONDS", "SETBACKS", "Effort", "Stuck"]

DEFAULT_SECONDS = 20


class Stuck(Exception):
    """A tactic found no proof."""


# What ends one attempt, and not the search. The checker may refuse a move that floats proposed.
SETBACKS = (Stuck, Invalid, Unreadable)


class Effort:
    """Ends a search at the user's time limit, or else after a default of processor time."""

    def __init__(self, deadline: Deadline) -> None:
        self.deadline = deadline
        self._end = None if deadline.is_set else time.thread_time() + DEFAULT_SECONDS

    def check(self) -> None:
        self.deadline.check()
        if self._end is not None and time.thread_time() > self._end:
            raise OutOfTime("the default effort was spent, and --time-limit allows more")
