"""Meeting the time limit while an input is read."""

import os
import select
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import IO, Any

from threshcap.models.base.deadline import Deadline, Unfinished

__all__ = ["ReadingOutOfTime", "spend", "time_limited", "wait_for"]

# An input that takes fewer steps is read whatever the limit, so that the answer can describe it.
STEPS_BETWEEN_CHECKS = 200_000


class ReadingOutOfTime(Unfinished):
    """The time limit passed before the input had been read."""


@dataclass
class _Meter:
    deadline: Deadline
    steps: int = 0


_METER: ContextVar[_Meter | None] = ContextVar("meter", default=None)


@contextmanager
def time_limited(deadline: Deadline) -> Iterator[None]:
    """Within this block, `spend` raises `Unfinished` once the deadline has passed."""
    token = _METER.set(_Meter(deadline))
    try:
        yield
    except Unfinished as reason:
        raise ReadingOutOfTime(f"{reason} while reading the input") from None
    finally:
        _METER.reset(token)


def spend(steps: int) -> None:
    """Count a reader's work, and check the time now and then. A step is about one cell's work."""
    if meter := _METER.get():
        meter.steps += steps
        if meter.steps >= STEPS_BETWEEN_CHECKS:
            meter.steps = 0
            meter.deadline.check()


def wait_for(stream: IO[Any]) -> None:
    """Wait until a pipe or a terminal has something to read, or the time limit has passed."""
    meter = _METER.get()
    if meter and meter.deadline.is_set and os.name == "posix":  # Windows selects only sockets.
        with suppress(ValueError):  # The stream has no descriptor that `select` takes.
            if not select.select([stream], [], [], meter.deadline.with_grace().remaining)[0]:
                meter.deadline.check()
