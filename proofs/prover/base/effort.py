"""How long a search goes on."""

import time

from threshcap.models.base.deadline import Deadline, OutOfTime
from threshcap.proofs.checker.fields import Invalid, Unreadable

__all__ = ["DEFAULT_SECONDS", "SETBACKS", "Effort", "Stuck"]

DEFAULT_SECONDS = 20


class Stuck(Exception):
    """This line of attack leads nowhere."""


# What ends one attempt, and not the search. The checker may refuse a move that floats proposed.
SETBACKS = (Stuck, Invalid, Unreadable)


class Effort:
    """The user's time limit, or else processor time, which a busy machine does not use up."""

    def __init__(self, deadline: Deadline, is_limited: bool) -> None:
        self.deadline = deadline
        self._end = None if is_limited else time.thread_time() + DEFAULT_SECONDS

    def check(self) -> None:
        self.deadline.check()
        if self._end is not None and time.thread_time() > self._end:
            raise OutOfTime("the default effort was spent, and --time-limit allows more")
