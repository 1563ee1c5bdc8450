"""Turning a function that takes `**options` into a command with a flag for each option."""

from collections.abc import Callable
from functools import wraps
from itertools import pairwise
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from threshcap.api.shared.keywords import Option, declared_options, flag_of, spelled_out
from threshcap.api.shared.options import ThreadOptions
from threshcap.models.base.errors import InputError, caution

__all__ = ["add_command"]


def add_command(app: typer.Typer, function: Callable[..., Any]) -> None:
    flags = {
        name: (_annotation(name, option), option.default)
        for name, (_, option) in declared_options(function).items()
        if option.typed_as is not None
    }

    @wraps(function)
    def command(**values: Any) -> Any:
        return function(**values)

    signature = spelled_out(function, flags)
    command.__signature__ = signature  # type: ignore[attr-defined]
    command.__annotations__ = {name: each.annotation for name, each in signature.parameters.items()}
    app.command(cls=_Command)(command)


def _annotation(name: str, option: Option) -> Any:
    """Return an option's annotation for typer. A switch that starts off gets no `--no-` form."""
    names = [flag_of(name)] if option.default is False else []
    kind = option.typed_as | None if option.default is None else option.typed_as
    return Annotated[kind, typer.Option(*names, metavar=option.metavar, help=option.help)]


class _Command(TyperCommand):
    """Notices an option that takes one value and is given two. typer keeps only the last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = [*pairwise(args), *(word.split("=", 1) for word in args if "=" in word)]
        for option in self.params:
            values = {value for flag, value in given if flag in option.opts}
            takes_one = option.param_type_name == "option" and not option.multiple
            if len(values) > 1 and takes_one and not getattr(option, "is_flag", False):
                fault = f"{option.opts[0]} takes one value, and was given {len(values)}"
                if option.name not in ThreadOptions.__annotations__:  # It may change the question.
                    raise InputError(fault)
                caution(f"{fault}; the last counts")
        return super().parse_args(ctx, args)
