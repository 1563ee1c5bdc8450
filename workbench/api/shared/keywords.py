"""Spelling out a function's `**options`, for `help`, the reference and the command line."""

import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar, get_args

from threshcap.api.shared.reading_checks import answer_with_reading_checks
from threshcap.models.base.errors import InputError, as_text, quoted

__all__ = ["Option", "declared_options", "flag_of", "public", "spelled_out"]

Parameters = ParamSpec("Parameters")
Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Option:
    """A shared option's help, its default, and how the command line takes it.

    `typed_as` is the type to which the command line converts it, or None if only Python has it.
    """

    help: str
    metavar: str | None = None
    typed_as: Any = str
    default: Any = None


def declared_options(function: Callable[..., Any]) -> dict[str, tuple[Any, Option]]:
    """The type and declaration of each keyword in the function's `**options: Unpack[...]`."""
    annotation = inspect.get_annotations(function).get("options")
    fields = inspect.get_annotations(get_args(annotation)[0]) if annotation else {}
    return {name: get_args(field) for name, field in fields.items()}


def spelled_out(
    function: Callable[..., Any], annotations: dict[str, tuple[Any, Any]]
) -> inspect.Signature:
    """The function's signature, with these keywords (annotation, default) in place of `options`."""
    signature = inspect.signature(function)
    own = [each for each in signature.parameters.values() if each.kind != each.VAR_KEYWORD]
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        for name, (kind, default) in annotations.items()
    ]
    return signature.replace(parameters=[*own, *shared])


def flag_of(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def public(function: Callable[Parameters, Answer]) -> Callable[Parameters, Answer]:
    """List the shared options in a public function's signature and docstring, and check calls.

    An unknown keyword raises `TypeError`, as for any function. A switch that is given something
    other than true or false, such as the text "no", raises `InputError`.
    """
    declared = declared_options(function)
    signature = spelled_out(function, {k: (kind, o.default) for k, (kind, o) in declared.items()})
    switches = {k for k, p in signature.parameters.items() if p.annotation in (bool, bool | None)}

    @wraps(function)
    def checked(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Answer:
        for name, value in keywords.items():
            if name not in signature.parameters:
                raise TypeError(f"{function.__name__}() got an unexpected keyword {name!r}")
            if name in switches and not _is_switch(value):
                raise InputError(f"{name} must be True or False, not {quoted(value)}")
        if "time_limit" in declared:
            answer: Answer = answer_with_reading_checks(function, arguments, keywords)
            return answer
        return function(*arguments, **keywords)

    checked.__signature__ = signature  # type: ignore[attr-defined]
    checked.__doc__ = _with_arguments(inspect.getdoc(function) or "", declared)
    return checked


def _is_switch(value: object) -> bool:
    """Whether it is true, false or None. Its text tells, so NumPy need not be loaded."""
    return not isinstance(value, str) and as_text(value) in ("True", "False", "None", "0", "1")


def _with_arguments(docstring: str, declared: dict[str, tuple[Any, Option]]) -> str:
    """Add to the paragraph "Args:" each shared option that it does not explain itself."""
    before, heading, rest = docstring.partition("\n\nArgs:")
    own, gap, after = rest.partition("\n\n")
    entries = [
        textwrap.fill(
            f"{name}: {option.help}", 96, initial_indent=" " * 4, subsequent_indent=" " * 8
        )
        for name, (_, option) in declared.items()
        if f"\n    {name}:" not in own
    ]
    return before + heading + "\n".join([own, *entries]) + gap + after if heading else docstring
