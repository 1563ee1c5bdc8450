"""Errors and warnings about the input, and the wording of their messages."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import takewhile
from traceback import walk_stack
from types import ModuleType

__all__ = [
    "InputError",
    "OutOfReach",
    "Uncertified",
    "as_text",
    "file_name",
    "import_extra",
    "out_of_reach",
    "plural",
    "quoted",
    "type_name",
    "warn",
]


class InputError(ValueError):
    """The question cannot be read or is out of reach. The message is one line."""


class OutOfReach(InputError):
    """An exact count would take too long or too much memory. The message says why."""


class Uncertified(InputError):
    """The evidence is past the checker's limits, or there is none. The message says which."""


@contextmanager
def out_of_reach(subject: object, advice: str = "") -> Iterator[None]:
    """Turn `OutOfReach` into a refusal that names the subject and gives advice."""
    try:
        yield
    except OutOfReach as reason:
        raise InputError(f"{subject} is out of reach: {reason}{advice}") from None


def warn(warning: Warning) -> None:
    """Issue the warning at the caller's line: the first on the stack outside this package."""
    modules = (str(frame.f_globals.get("__name__")) for frame, _ in walk_stack(sys._getframe()))
    own_frames = takewhile(lambda module: module.partition(".")[0] == "threshcap", modules)
    warnings.warn(warning, stacklevel=len(list(own_frames)) + 1)


def as_text(value: object) -> str:
    """Return `str(value)`, or a description if it holds an integer too long for `str`."""
    try:
        return str(value)
    except ValueError:
        return "<thousands of digits>"


def quoted(text: object, limit: int = 40) -> str:
    """Show a piece of the user's text in a message, short and on one line."""
    whole = as_text(text)
    return repr(whole if len(whole) <= limit else whole[: limit - 3] + "...")


def type_name(value: object) -> str:
    """Name the type of a wrong argument in a message: "a list", "an int" or "None"."""
    if value is None:
        return "None"
    name = type(value).__name__
    return f"an {name}" if name[0].lower() in "aeio" else f"a {name}"


def plural(amount: int, noun: str) -> str:
    """Return an amount with its noun, such as "1 row" or "1,200 rows"."""
    return f"{amount:,} {noun}" + ("" if amount == 1 else "s")


def file_name(path: str | os.PathLike[str]) -> str:
    """Show a path in a message, in quotes if it is blank, unprintable or very long."""
    name = os.fspath(path)
    return name if name.strip() and name.isprintable() and len(name) < 300 else quoted(name)


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say which extra supplies it. `purpose` reads like "plotting"."""
    try:
        return import_module(module)
    except ImportError as error:
        advice = f'run pip install ".[{extra}]" in the threshcap checkout'
        raise InputError(f"{purpose} needs {module.partition('.')[0]}; {advice}") from error
