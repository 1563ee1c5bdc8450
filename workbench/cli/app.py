"""The list of commands. Each calls the public function of its name."""

from typing import Annotated

import typer

from threshcap.cli import (
    bounds,
    census,
    compare,
    count,
    extremum,
    functions,
    gadget,
    optimize,
    paper,
    prove,
    realize,
    regions,
    storage,
    synthesize,
    vcdim,
    verify,
    width,
)
from threshcap.cli.command import add_command

__all__ = ["app"]

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for _command in (
    realize.realize,
    count.count,
    width.width,
    synthesize.synthesize,
    functions.functions,
    census.census,
    vcdim.vcdim,
    regions.regions,
    storage.storage,
    gadget.gadget,
    bounds.bounds,
    compare.compare,
    optimize.optimize,
    prove.prove,
    extremum.maximize,
    extremum.minimize,
    paper.paper,
    verify.verify,
):
    add_command(app, _command)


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
