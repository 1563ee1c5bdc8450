"""Turning the table of commands into a program: its flags, its help and its suggestions."""

import inspect
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import chain, pairwise
from typing import Annotated, Any, NamedTuple

import typer
from typer.core import TyperCommand, TyperGroup

import threshcap
from threshcap.api.keywords import Option, declared_in, flag_of
from threshcap.api.options import TOPICS, ThreadOptions
from threshcap.api.results import Result
from threshcap.cli.commands import QUESTIONS, Command
from threshcap.models.base.errors import InputError, quoted, warn

__all__ = ["COMMANDS", "Reply", "build_app", "dispatch"]

COMMANDS = {command.name: command for command in chain.from_iterable(QUESTIONS.values())}

_JSON = Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")]


class Reply(NamedTuple):
    """A command's result or lines, and whether the file that `--cert` names was left unwritten."""

    outcome: Result | Iterator[str]
    as_json: bool
    lacks_certificate: bool


def dispatch(arguments: Sequence[str]) -> Reply | int:
    """Run a command line. Help and the version give only a status."""
    name = arguments[0] if arguments else "--help"
    if name not in COMMANDS and not name.startswith("-"):
        raise InputError(f"there is no command {quoted(name)}; {_suggestion(name)}")
    app = build_app([name] if name in COMMANDS else COMMANDS)  # Each takes milliseconds to build.
    try:
        reply: Reply | int = app(list(arguments), prog_name="threshcap", standalone_mode=False) or 0
    except typer.TyperException as error:
        raise InputError(f"{error.format_message().rstrip('.')}; see --help") from None
    return reply


def build_app(names: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        cls=_GroupedCommands,
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_program)
    for name in names:
        _add(app, COMMANDS[name])
    return app


def _suggestion(word: str) -> str:
    from difflib import get_close_matches

    meanings = {name: [name, *command.synonyms.split()] for name, command in COMMANDS.items()}
    near = get_close_matches(word[:40].lower(), set(chain(*meanings.values())), n=1, cutoff=0.7)
    names = [name for name, words in meanings.items() if near and near[0] in words]
    if not names:
        return "see --help"
    return f"did you mean {' or '.join(filter(None, [', '.join(names[:-1]), names[-1]]))}?"


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"threshcap {version('threshcap')}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Exact, certified answers about threshold neural networks.

    \b
    Examples:
      threshcap realize "a & (b | ~c)"
      threshcap realize parity:4 --arch 4-3-1 --cert parity.jsonl
      threshcap verify parity.jsonl
      threshcap count 7-1

    Exit status: 0 yes or done, 1 no or invalid, 2 bad input, 3 unknown, 70 a bug, 130 interrupted.
    """


def _add(app: typer.Typer, command: Command) -> None:
    """Give typer a function whose signature has the command's arguments and options."""
    arguments = {
        f"argument_{place}": (Annotated[kind, typer.Argument(metavar=metavar, help=help)], default)
        for place, (metavar, help, kind, default) in enumerate(command.arguments)
    }
    flags = {
        name: _flag(name, option)
        for name, (_, option) in declared_in(command.options).items()
        if option.typed_as is not None
    }

    def call(as_json: bool, **values: Any) -> Reply:
        given: list[Any] = []
        for name, argument in zip(arguments, command.arguments, strict=True):
            value = values.pop(name)
            given += (value or []) if "..." in argument.metavar else [value]
        values = {name: value for name, value in values.items() if value is not None}
        before = _identity(values.get("cert"))
        if command.lines:
            module, function = command.lines.split(".")
            lines = getattr(import_module(f"threshcap.api.{module}"), function)
            outcome = lines(*given, as_json, **values)
        else:
            outcome = getattr(threshcap, command.name)(*given, **values)
        return Reply(outcome, as_json, "cert" in values and _identity(values["cert"]) == before)

    parameters = {**arguments, **flags, "as_json": (_JSON, False)}
    call.__annotations__ = {name: kind for name, (kind, _) in parameters.items()}
    call.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value, annotation=kind)
            for name, (kind, value) in parameters.items()
        ]
    )
    app.command(command.name, cls=_Subcommand, help=command.help)(call)


def _flag(name: str, option: Option) -> tuple[Any, Any]:
    """Return an option's annotation and default. A switch that starts off gets no `--no-` form."""
    names = [flag_of(name)] if option.default is False else []
    default = None if option.default == () else option.default
    kind = option.typed_as | None if default is None else option.typed_as
    return Annotated[kind, typer.Option(*names, metavar=option.metavar, help=option.help)], default


def _identity(path: str | None) -> tuple[int, int] | None:
    """What changes when a file is written, since a new one then takes its place."""
    with suppress(OSError, ValueError):
        status = os.stat(path or "")
        return status.st_ino, status.st_mtime_ns
    return None


class _GroupedCommands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for question, commands in QUESTIONS.items():
            formatter.write(f"\n{question}\n")
            for command in commands:
                formatter.write(f"  {command.name:12}{command.help.splitlines()[0]}\n")


class _Subcommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        """List the options by topic."""
        topic_of = {
            name: topic
            for topic, groups in TOPICS.items()
            for group in groups
            for name in group.__annotations__
        }
        topic_of |= dict.fromkeys(["as_json", "help"], "Output")
        records: dict[str, list[tuple[str, str]]] = {"The question": [], **{t: [] for t in TOPICS}}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                records[topic_of.get(str(parameter.name), "The question")].append(record)
        for topic, listed in records.items():
            if listed:
                with formatter.section(topic):
                    formatter.write_dl(listed)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Notice an option that takes one value and is given two. typer keeps only the last."""
        given = [*pairwise(args), *(word.split("=", 1) for word in args if "=" in word)]
        for option in self.params:
            values = {value for flag, value in given if flag in option.opts}
            takes_one = option.param_type_name == "option" and not option.multiple
            if len(values) > 1 and takes_one and not getattr(option, "is_flag", False):
                fault = f"{option.opts[0]} takes one value, and was given {len(values)}"
                if option.name not in ThreadOptions.__annotations__:  # It may change the question.
                    raise InputError(fault)
                warn(UserWarning(f"{fault}; the last counts"))
        return super().parse_args(ctx, args)
