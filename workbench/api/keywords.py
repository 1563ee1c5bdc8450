"""A public function's `**options`: spelling them out, and checking each once."""

import inspect
import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from numbers import Integral, Real
from typing import Any, Literal, ParamSpec, Required, TypeVar, get_args, get_origin

from threshcap.models.base.blas import blas_limited
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import InputError, as_text, quoted

__all__ = ["REQUIRED", "Option", "declared_in", "flag_of", "public", "whole_number"]

Parameters = ParamSpec("Parameters")
Outcome = TypeVar("Outcome")

REQUIRED = inspect.Parameter.empty


@dataclass(frozen=True)
class Option:
    """An option's help, its default, the ends of its `range`, and how the command line takes it.

    `typed_as` is the type to which the command line converts it, or None if only Python has it.
    """

    help: str
    metavar: str | None = None
    typed_as: Any = str
    default: Any = None
    range: tuple[float, float] | None = None

    def checked(self, name: str, value: Any) -> Any:
        """Return the value as a plain Python one, or raise `InputError`."""
        if value is None and (self.default is None or self.typed_as is bool):
            return None if self.default is None else False
        if self.typed_as is bool:
            # Its text tells, so NumPy need not be loaded.
            if isinstance(value, str) or as_text(value) not in ("True", "False", "0", "1"):
                raise InputError(f"{name} must be True or False, not {quoted(value)}")
            return bool(value)
        if get_origin(self.typed_as) is Literal:
            return _choice(flag_of(name), value, get_args(self.typed_as))
        if self.range is None:
            return value
        if self.typed_as is int:
            return whole_number(flag_of(name), value, *map(int, self.range))
        if not isinstance(value, Real) or not self.range[0] <= value:  # type: ignore[operator]
            raise InputError(
                f"{flag_of(name)} must be {self.range[0]} or more, not {quoted(value)}"
            )
        return math.inf if value > 10**300 else value  # type: ignore[operator]


def whole_number(what: str, value: Any, least: int, most: int) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(
            f"{what} must be a whole number from {least:,} to {most:,}, not {quoted(value)}"
        )
    return int(value)


def _choice(flag: str, value: object, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(
            f"{flag} {quoted(value)}: choose {', '.join(choices[:-1])} or {choices[-1]}"
        )
    return value


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def declared_in(group: type) -> dict[str, tuple[Any, Option]]:
    """The type and the declaration of each keyword in a group of options."""
    declared = {}
    for name, annotation in inspect.get_annotations(group).items():
        origin: object = get_origin(annotation)
        is_required = origin is Required
        kind, option = get_args(get_args(annotation)[0] if is_required else annotation)
        declared[name] = kind, replace(option, default=REQUIRED) if is_required else option
    return declared


def public(function: Callable[Parameters, Outcome]) -> Callable[Parameters, Outcome]:
    """List the options in a public function's signature and docstring, and check its calls.

    The function gets every option, checked or at its default. An unknown keyword raises
    `TypeError`, as for any function. If time runs out before the question has been read, the
    result is unknown, and has nothing but its reason.
    """
    annotations = inspect.get_annotations(function)
    declared = declared_in(get_args(annotations["options"])[0])
    defaults = {name: o.default for name, (_, o) in declared.items() if o.default is not REQUIRED}
    signature = _spelled_out(function, declared)

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        for name, value in keywords.items():
            if name not in signature.parameters:
                raise TypeError(f"{function.__name__}() got an unexpected keyword {name!r}")
            if name in declared:
                keywords[name] = declared[name][1].checked(name, value)
        for name in declared.keys() - defaults.keys() - keywords.keys():
            raise TypeError(f"{function.__name__}() needs the keyword {name!r}")
        try:
            with blas_limited(keywords.get("jobs") if "progress" in declared else None):
                return function(*arguments, **defaults | keywords)
        except Unfinished as reason:
            return annotations["return"](verdict="unknown", basis=None, reason=str(reason))

    checked.__signature__ = signature  # type: ignore[attr-defined]
    checked.__doc__ = _with_arguments(inspect.getdoc(function) or "", declared)
    return checked


def _spelled_out(
    function: Callable[..., Any], declared: dict[str, tuple[Any, Option]]
) -> inspect.Signature:
    signature = inspect.signature(function)
    named = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    options = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=o.default, annotation=kind)
        for name, (kind, o) in declared.items()
    ]
    return signature.replace(parameters=[*named, *options])


def _with_arguments(docstring: str, declared: dict[str, tuple[Any, Option]]) -> str:
    """Add to the paragraph "Args:" each option that it does not explain itself."""
    before, heading, rest = docstring.partition("\n\nArgs:")
    explained, gap, after = rest.partition("\n\n")
    entries = [
        textwrap.fill(
            f"{name}: {option.help}", 96, initial_indent=" " * 4, subsequent_indent=" " * 8
        )
        for name, (_, option) in declared.items()
        if f"\n    {name}:" not in explained
    ]
    return (
        before + heading + "\n".join([explained, *entries]) + gap + after if heading else docstring
    )
