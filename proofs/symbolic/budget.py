"""Stopping sympy, which has no time limit of its own, by counting the calls that it makes."""

import inspect
import math
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from types import FrameType
from typing import Any, TypeVar

from sympy.ntheory.multinomial import multinomial_coefficients

__all__ = ["TooSlow", "attempt", "budget", "is_from_sympy", "unbudgeted"]

Value = TypeVar("Value")

_CALLS_BETWEEN_CHECKS = 2_000
_MAX_LINES_OF_AN_EXPANSION = 1_500_000


class TooSlow(Exception):
    """sympy has made more calls than its budget allows, or begun too large an expansion."""


class _Stop(BaseException):
    """Carries an exception past sympy's own handlers."""


@contextmanager
def budget(check: Callable[[], None], calls: float = math.inf) -> Iterator[None]:
    """Call `check` often inside the block, and raise `TooSlow` after so many function calls.

    What `check` raises ends the block. About a million calls take a second.
    """
    made, due = 0, _CALLS_BETWEEN_CHECKS

    def trace(frame: FrameType, event: str, argument: object) -> Any:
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
        # The loop of this function makes no calls, so its lines are counted.
        return _line_counter() if frame.f_code is multinomial_coefficients.__code__ else None

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        yield
    except _Stop as stop:
        raise stop.args[0] from None
    finally:
        sys.settrace(previous)


def _line_counter() -> Any:
    lines = count()

    def trace(frame: FrameType, event: str, argument: object) -> Any:
        if next(lines) > _MAX_LINES_OF_AN_EXPANSION:
            raise _Stop(TooSlow())
        return trace

    return trace


def attempt(work: Callable[[], Value], check: Callable[[], None], calls: float) -> Value | None:
    """Do some work under a budget of its own. Return None if that runs out or sympy gives up."""
    try:
        with budget(check, calls):
            return work()
    except Exception as error:
        if isinstance(error, TooSlow) or is_from_sympy(error):
            return None
        raise


@contextmanager
def unbudgeted() -> Iterator[None]:
    """Suspend the budget for code that watches the time itself, since counting slows it down."""
    previous = sys.gettrace()
    is_counting = getattr(previous, "__module__", None) == __name__
    sys.settrace(None if is_counting else previous)
    try:
        yield
    finally:
        sys.settrace(previous)


def _may_raise_in(frame: FrameType) -> bool:
    """Python ignores an exception in a finaliser, and one in clean-up code would skip it."""
    code = frame.f_code
    is_plain = not code.co_flags & inspect.CO_GENERATOR and not code.co_name.startswith("__")
    return is_plain and _is_in_sympy(frame)


def is_from_sympy(error: Exception) -> bool:
    """Return whether sympy itself raised the error. It gives up by errors of many types."""
    *_, (frame, _line) = traceback.walk_tb(error.__traceback__)
    return _is_in_sympy(frame)


def _is_in_sympy(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith(("sympy.", "mpmath."))
