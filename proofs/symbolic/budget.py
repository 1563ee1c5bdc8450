"""Stopping sympy, which has no time limit of its own, by counting the calls that it makes."""

import inspect
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

__all__ = ["TooSlow", "budget"]

_CALLS_BETWEEN_CHECKS = 2_000


class TooSlow(Exception):
    """sympy has made more calls than its budget allows."""


class _Stop(BaseException):
    """Carries an exception past sympy's own handlers."""


@contextmanager
def budget(check: Callable[[], None], calls: float = math.inf) -> Iterator[None]:
    """Call `check` often inside the block, and raise `TooSlow` after so many function calls.

    What `check` raises ends the block. About a million calls take a second.
    """
    made, due = 0, _CALLS_BETWEEN_CHECKS

    def trace(frame: FrameType, event: str, argument: object) -> None:
        nonlocal made, due
        made += 1
        if made >= due and _may_raise_in(frame):
            due = made + _CALLS_BETWEEN_CHECKS
            try:
                check()
            except Exception as error:
                raise _Stop(error) from None
            if made > calls:
                raise _Stop(TooSlow())

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    except _Stop as stop:
        raise stop.args[0] from None
    finally:
        sys.settrace(previous)


def _may_raise_in(frame: FrameType) -> bool:
    """Python ignores an exception in a finaliser, and one in clean-up code would skip it."""
    code = frame.f_code
    is_plain = not code.co_flags & inspect.CO_GENERATOR and not code.co_name.startswith("__")
    return is_plain and str(frame.f_globals.get("__name__")).startswith(("sympy.", "mpmath."))
