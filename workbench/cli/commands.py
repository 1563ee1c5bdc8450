"""The commands and their options. Each calls the public function of its name."""

from typing import Annotated, Literal, NamedTuple

import typer

import threshcap
from threshcap.api.results import Result

__all__ = ["Reply", "app"]


class Reply(NamedTuple):
    result: Result
    as_json: bool


app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Json = Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")]
TimeLimit = Annotated[
    float | None, typer.Option(metavar="SECONDS", help="Answer unknown after this long.")
]
Output = Annotated[int | None, typer.Option(metavar="K", help="Take only output K, from 0.")]
Label = Annotated[
    list[str] | None,
    typer.Option(
        metavar="COLUMN",
        help="A table's label column: a name, or a position from 1. Repeat it for several "
        "outputs. Default: the last.",
    ),
]
Positive = Annotated[str | None, typer.Option(metavar="VALUE", help="The class to call 1.")]
Negative = Annotated[
    str | None, typer.Option(metavar="VALUE", help="The class to call 0; others are left out.")
]
Header = Annotated[
    bool | None,
    typer.Option(
        "--header/--no-header",
        help="Whether a table's first line names its columns. Default: tell from its text.",
    ),
]


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"threshcap {version('threshcap')}")
        raise typer.Exit


@app.callback()
def _main(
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


@app.command()
def realize(
    source: Annotated[str, typer.Argument(metavar="INPUT", help="A table, -, or a literal.")],
    arch: Annotated[
        str | None,
        typer.Option(metavar="A", help="Widths, inputs first. Default: one neuron per output."),
    ] = None,
    output: Output = None,
    label: Label = None,
    positive: Positive = None,
    negative: Negative = None,
    header: Header = None,
    engine: Annotated[
        Literal["auto", "sat", "milp"],
        typer.Option(help="How to search hidden layers. milp cannot refute."),
    ] = "auto",
    time_limit: TimeLimit = None,
    cert: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write a certificate; .gz compresses it.")
    ] = None,
    as_json: Json = False,
) -> Reply:
    """Find weights, or prove that there are none.

    \b
    Examples:
      threshcap realize 0xe8
      threshcap realize "[3; 2,1,1]"
      threshcap realize parity:4 --arch 4-3-1 --cert parity.jsonl
      threshcap realize flowers.csv --label species --positive setosa
    """
    result = threshcap.realize(
        source,
        arch=arch,
        output=output,
        label=label or None,
        positive=positive,
        negative=negative,
        header=header,
        engine=engine,
        time_limit=time_limit,
        cert=cert,
    )
    if cert is not None and result.verdict == "unknown":
        typer.echo("no certificate was written, since the verdict is unknown", err=True)
    return Reply(result, as_json)


@app.command()
def count(
    arch: Annotated[
        str | None, typer.Argument(metavar="[A]", help="Inputs and outputs. Default: one neuron.")
    ] = None,
    on: Annotated[
        str | None, typer.Option(metavar="POINTS", help="A table of points. Default: the cube.")
    ] = None,
    label: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A column of POINTS to leave out.")
    ] = None,
    header: Header = None,
    time_limit: TimeLimit = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", help="Threads. Default: one for each core.")
    ] = None,
    as_json: Json = False,
) -> Reply:
    """Count the functions of one layer, exactly.

    \b
    Examples:
      threshcap count 8-1
      threshcap count 5-3
      threshcap count --on points.csv
    """
    result = threshcap.count(
        arch, on=on, label=label or None, header=header, time_limit=time_limit, jobs=jobs
    )
    return Reply(result, as_json)


@app.command()
def verify(
    cert: Annotated[str, typer.Argument(metavar="CERT", help="A file that --cert wrote.")],
    against: Annotated[
        str | None, typer.Option(metavar="INPUT", help="The input that it must be about.")
    ] = None,
    output: Output = None,
    label: Label = None,
    positive: Positive = None,
    negative: Negative = None,
    header: Header = None,
    time_limit: TimeLimit = None,
    as_json: Json = False,
) -> Reply:
    """Check a certificate, with no solver.

    \b
    Example:
      threshcap verify parity.jsonl --against parity:4
    """
    result = threshcap.verify(
        cert,
        against=against,
        output=output,
        label=label or None,
        positive=positive,
        negative=negative,
        header=header,
        time_limit=time_limit,
    )
    return Reply(result, as_json)
