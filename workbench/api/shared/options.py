"""The options that commands share, each declared once for both Python and the command line.

A new option is one line in its group here, and a field of the same name in the group's object in
`settings.py`. A command takes a group by naming it in its class at the end of this file.
`--help` loads this module, so it imports nothing heavy.
"""

import os
from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypedDict

from threshcap.api.shared.keywords import Option

Destination = str | os.PathLike[str] | None
Columns = str | int | Sequence[str | int] | None
Floats = Literal["binary", "decimal"]
Hidden = Literal["threshold", "relu"]
Readout = Literal["and", "or", "majority"]


# How to read an input. These become a `Reading`.


class TableOptions(TypedDict, total=False):
    header: Annotated[
        bool | None,
        Option(
            "Whether a table's first line names its columns. Default: tell from its text.",
            typed_as=bool,
        ),
    ]
    ignore: Annotated[
        Columns,
        Option("A column to leave out: a name, or a position from 1.", "COLUMN", list[str]),
    ]
    columns: Annotated[
        Columns, Option("Take only these columns as coordinates, in this order.", "A,B", list[str])
    ]
    skip_incomplete: Annotated[
        bool, Option("Leave out the rows that lack a value.", None, bool, False)
    ]
    floats: Annotated[
        Floats | None,
        Option(
            "Read a float in an array as its exact binary value (the default), or as the decimal "
            "that it prints as.",
            None,
            Floats,
        ),
    ]


class PointOptions(TableOptions, total=False):
    label: Annotated[
        Columns,
        Option(
            "A column of the points to leave out: a name, or a position from 1.",
            "COLUMN",
            list[str],
        ),
    ]


class LabelOptions(TableOptions, total=False):
    output: Annotated[
        int | str | None, Option("Take only this output: a name, or a position from 0.", "K")
    ]
    label: Annotated[
        Columns,
        Option(
            "A table's label column: a name, or a position from 1. Give several for several "
            "outputs. Default: the last.",
            "COLUMN",
            list[str],
        ),
    ]
    positive: Annotated[object, Option("The class to call 1, or several.", "VALUE", list[str])]
    negative: Annotated[
        object,
        Option("The class to call 0, or several; other rows are left out.", "VALUE", list[str]),
    ]


# The kind of network. These become a `NetworkKind`.


class DegreeOption(TypedDict, total=False):
    degree: Annotated[
        int, Option("Each unit thresholds a polynomial of this degree, from 1 to 20.", "D", int, 1)
    ]


class GateOptions(TypedDict, total=False):
    weights: Annotated[
        str, Option("real, nonnegative, sign, ternary, or integers LO..HI.", "SET", default="real")
    ]
    fan_in: Annotated[int | None, Option("No unit has more than K nonzero weights.", "K", int)]


class UnitOptions(DegreeOption, GateOptions, total=False):
    bias: Annotated[
        bool,
        Option(
            "Whether units have a bias. It is any real, whatever the weights.", None, bool, True
        ),
    ]


class SkipOption(TypedDict, total=False):
    skip: Annotated[bool, Option("Each layer also reads all the earlier ones.", None, bool, False)]


class ConnectionOptions(SkipOption, total=False):
    steps: Annotated[
        int | None,
        Option("The graph is recurrent, and all its nodes update this many times.", "T", int),
    ]


class ReadoutOption(TypedDict, total=False):
    readout: Annotated[
        Readout | None,
        Option(
            "The one output unit is this fixed gate of the layer below. A majority is over half.",
            None,
            Readout,
        ),
    ]


class HiddenOption(TypedDict, total=False):
    hidden: Annotated[
        Hidden, Option("The units of the one hidden layer.", None, Hidden, "threshold")
    ]


class WiringOptions(ConnectionOptions, ReadoutOption, HiddenOption): ...


# How to run. These become a `Job`.


class TimeOption(TypedDict, total=False):
    time_limit: Annotated[
        float | None,
        Option("Seconds by the clock, after which the verdict is unknown.", "SECONDS", float),
    ]


class CoreOptions(TimeOption, total=False):
    jobs: Annotated[int | None, Option("How many cores to use. Default: all.", "N", int)]


class ThreadOptions(CoreOptions, total=False):
    progress: Annotated[
        bool,
        Option("Whether to report compiling and long runs on standard error.", None, None, True),
    ]


class LongRunOptions(ThreadOptions, total=False):
    checkpoint: Annotated[
        Destination, Option("A folder that records finished shards, and to resume from.", "DIR")
    ]
    part: Annotated[
        str | None,
        Option("I/K runs only the I-th of K ranges of the shards, to merge later.", "I/K"),
    ]
    scheduler: Annotated[
        Any,
        Option("The dask scheduler that runs the shards. Python also takes a Client.", "ADDRESS"),
    ]
    estimate: Annotated[
        bool, Option("Only sample the work, and report its cost.", None, bool, False)
    ]


# Which files to write. These become `Files`.


class CertOption(TypedDict, total=False):
    cert: Annotated[Destination, Option("Write a certificate; .gz compresses it.", "FILE")]


class PlotOption(TypedDict, total=False):
    plot: Annotated[Destination, Option("Draw the answer as .png, .svg or .pdf.", "FILE")]


class TableExport(TypedDict, total=False):
    export: Annotated[Destination, Option("Write the table as .csv, .md or .tex.", "FILE")]


_WRITE_NETWORK = "Write the network as .json, .graphml, .dot, .onnx, .v or .blif"


class ModuleOption(TypedDict, total=False):
    module: Annotated[
        str | None, Option("The name of an exported Verilog module or BLIF model.", "NAME")
    ]


class NetworkExport(ModuleOption, total=False):
    export: Annotated[Destination, Option(f"{_WRITE_NETWORK}.", "FILE")]


class EncodingExport(ModuleOption, total=False):
    export: Annotated[
        Destination,
        Option(
            f"{_WRITE_NETWORK}, the question as .cnf or .lp, or its refutation as .lrat.", "FILE"
        ),
    ]


# The groups that each command takes.


class RealizeOptions(
    UnitOptions, WiringOptions, LabelOptions, LongRunOptions, CertOption, EncodingExport, PlotOption
): ...


class WidthOptions(
    UnitOptions,
    SkipOption,
    ReadoutOption,
    HiddenOption,
    LabelOptions,
    LongRunOptions,
    CertOption,
    NetworkExport,
    PlotOption,
): ...


class SynthesizeOptions(
    GateOptions, LabelOptions, LongRunOptions, CertOption, NetworkExport, PlotOption
): ...


class CountOptions(
    UnitOptions,
    WiringOptions,
    TableExport,
    PointOptions,
    LongRunOptions,
    CertOption,
): ...


class FunctionsOptions(UnitOptions, WiringOptions, PointOptions, ThreadOptions): ...


class VcdimOptions(
    UnitOptions,
    WiringOptions,
    PointOptions,
    ThreadOptions,
    CertOption,
    TableExport,
): ...


class CensusOptions(HiddenOption, LongRunOptions, TableExport): ...


class RegionsOptions(TableOptions, LongRunOptions): ...


class BoundsOptions(
    UnitOptions, WiringOptions, PointOptions, TimeOption, CertOption, TableExport, PlotOption
): ...


class StorageOptions(UnitOptions, WiringOptions, LongRunOptions, TableExport, PlotOption): ...


class CompareOptions(TimeOption, TableExport, PlotOption): ...


class GadgetOptions(PointOptions, TimeOption, NetworkExport, PlotOption): ...


class ProveOptions(TimeOption, CertOption): ...


class PaperOptions(TimeOption, TableExport): ...


class VerifyOptions(LabelOptions, CoreOptions): ...
