"""The options of long runs."""

from typing import Annotated

import typer

__all__ = ["Checkpoint", "Estimate", "Part", "Scheduler"]

Checkpoint = Annotated[
    str | None, typer.Option(metavar="DIR", help="Record finished shards here, and resume from it.")
]
Part = Annotated[
    str | None, typer.Option(metavar="I/K", help="Run only the I-th of K ranges of the shards.")
]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the shards on this dask scheduler.")
]
Estimate = Annotated[
    bool, typer.Option("--estimate", help="Only sample the work, and report its cost.")
]
