"""Every option, declared once for Python, the command line, the help and the reference.

A command takes a group of options by naming it in its class at the end of this file, which also
holds the options that are its own. An option of a shared group is a field of the same name in the
group's object: `Reading`, `NetworkKind`, `Job` or `Files`. `--help` loads this module, so it
imports nothing heavy.
"""

import math
import os
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Required, TypedDict

from threshcap.api.keywords import Option

Destination = str | os.PathLike[str] | None
Columns = str | int | Sequence[str | int] | None
Floats = Literal["binary", "decimal"]
Hidden = Literal["threshold", "relu"]
Readout = Literal["and", "or", "majority"]
Symmetry = Literal["np", "npn"]
Engine = Literal["auto", "sat", "milp"]
Goal = Literal["weights", "errors"]
Recipe = Literal["balanced", "general"]
CheckMethod = Literal["exhaustive", "sat", "sampling"]

_SEEDS = 0, 2**64 - 1


# How to read an input. These become a `Reading`.


class TableOptions(TypedDict, total=False):
    header: Annotated[
        bool | None,
        Option(
            "Whether a table's first line names its columns. Default: tell from its text.",
            typed_as=bool,
        ),
    ]
    sheet: Annotated[str | None, Option("The sheet of a workbook that has several tables.", "NAME")]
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
    one_hot: Annotated[
        bool, Option("Read each column of text as 0/1 coordinates, one a value.", None, bool, False)
    ]
    floats: Annotated[
        Floats | None,
        Option(
            "Read every float of an array as its exact binary value, or as the decimal that it "
            "prints as. Default: the decimal if it has at most 12 digits.",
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
    each_class: Annotated[bool, Option("Give each class an output of its own.", None, bool, False)]


# The kind of network. These become a `NetworkKind`.


class DegreeOption(TypedDict, total=False):
    degree: Annotated[
        int,
        Option(
            "Each unit thresholds a polynomial of this degree, from 1 to 20.", "D", int, 1, (1, 20)
        ),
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
        Hidden | None,
        Option(
            "The kind of every hidden unit. Default: threshold, or a model's or graph's own.",
            None,
            Hidden,
        ),
    ]


class WiringOptions(ConnectionOptions, ReadoutOption, HiddenOption): ...


# How to run. These become a `Job`.


class TimeOption(TypedDict, total=False):
    time_limit: Annotated[
        float | None,
        Option(
            "Seconds by the clock, after which the verdict is unknown.",
            "SECONDS",
            float,
            range=(0, math.inf),
        ),
    ]


class CoreOptions(TimeOption, total=False):
    jobs: Annotated[
        int | None, Option("How many cores to use. Default: all.", "N", int, range=(1, 1024))
    ]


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


class StartOption(TypedDict, total=False):
    start: Annotated[
        Any,
        Option(
            "A network to begin from, as .json or .onnx. If it fits the input and the options, the "
            "answer is never worse.",
            "NETWORK",
        ),
    ]


class CertOption(TypedDict, total=False):
    cert: Annotated[Destination, Option("Write a certificate; .gz compresses it.", "FILE")]


class PlotOption(TypedDict, total=False):
    plot: Annotated[Destination, Option("Draw the answer as .png, .svg or .pdf.", "FILE")]


class TableExport(TypedDict, total=False):
    export: Annotated[Destination, Option("Write the table as .csv, .md or .tex.", "FILE")]


_WRITE_NETWORK = "Write the network as .json, .graphml, .dot, .onnx, .v or .blif"
_WRITE_THEOREM = "or the answer as a .lean theorem"


class ModuleOption(TypedDict, total=False):
    module: Annotated[
        str | None, Option("The name of an exported Verilog module or BLIF model.", "NAME")
    ]


class NetworkExport(ModuleOption, total=False):
    export: Annotated[Destination, Option(f"{_WRITE_NETWORK}.", "FILE")]


class WidthExport(ModuleOption, total=False):
    export: Annotated[Destination, Option(f"{_WRITE_NETWORK}, {_WRITE_THEOREM}.", "FILE")]


class CountExport(TypedDict, total=False):
    export: Annotated[
        Destination, Option(f"Write the table as .csv, .md or .tex, {_WRITE_THEOREM}.", "FILE")
    ]


class EncodingExport(ModuleOption, total=False):
    export: Annotated[
        Destination,
        Option(
            f"{_WRITE_NETWORK}, the question as .cnf or .lp, its refutation as .lrat, "
            f"{_WRITE_THEOREM}.",
            "FILE",
        ),
    ]


# What several commands ask.


class OnOption(TypedDict, total=False):
    on: Annotated[Any, Option("A table of points. Default: the cube.", "POINTS")]


class AssumeOption(TypedDict, total=False):
    assume: Annotated[
        Any, Option("Comparisons, joined by commas. It can be repeated.", "TEXT", list[str], ())
    ]


# The headings of `--help`. The options under none of them are about the question itself.
TOPICS: dict[str, tuple[type, ...]] = {
    "Units and wiring": (UnitOptions, WiringOptions),
    "Reading the input": (LabelOptions,),
    "Running": (LongRunOptions,),
    "Output": (CertOption, NetworkExport, PlotOption),
}


# The options of each command.


class RealizeOptions(
    UnitOptions,
    WiringOptions,
    LabelOptions,
    StartOption,
    LongRunOptions,
    CertOption,
    EncodingExport,
    PlotOption,
    total=False,
):
    arch: Annotated[
        Any, Option("Widths, or a .graphml or .onnx file. Default: a neuron per output.", "A")
    ]
    minimize: Annotated[
        Goal | None,
        Option("Find the least integer weights, or the fewest rows to give up.", None, Goal),
    ]
    weak: Annotated[
        bool,
        Option(
            "Let rows lie on the hyperplane, as in quasi-complete separation.", None, bool, False
        ),
    ]
    engine: Annotated[
        Engine,
        Option(
            "How to search hidden layers. milp says no only by way of sat.", None, Engine, "auto"
        ),
    ]


class WidthOptions(
    UnitOptions,
    SkipOption,
    ReadoutOption,
    HiddenOption,
    LabelOptions,
    StartOption,
    LongRunOptions,
    CertOption,
    WidthExport,
    PlotOption,
): ...


class SynthesizeOptions(
    GateOptions,
    StartOption,
    LabelOptions,
    LongRunOptions,
    CertOption,
    NetworkExport,
    PlotOption,
    total=False,
):
    depth: Annotated[
        int | None,
        Option(
            "The most gates on a path from an input to an output.", "D", int, range=(1, 2**63 - 1)
        ),
    ]


class ClassesOption(TypedDict, total=False):
    classes: Annotated[
        Symmetry | None,
        Option(
            "Take functions up to negating and permuting inputs; npn also negates them.",
            None,
            Symmetry,
        ),
    ]


class CountOptions(
    OnOption,
    ClassesOption,
    UnitOptions,
    WiringOptions,
    CountExport,
    PointOptions,
    LongRunOptions,
    CertOption,
    total=False,
):
    sample: Annotated[
        bool, Option("Estimate the capacity instead, with a 95% interval.", None, bool, False)
    ]
    seed: Annotated[int | None, Option("Fixes the sample. Default: 0.", "S", int, range=_SEEDS)]
    population: Annotated[
        int | None,
        Option(
            "How many labellings a sample keeps; more give a narrower interval. Default: 512 for "
            "one neuron with real weights, and otherwise 32.",
            "N",
            int,
            range=(2, 100_000),
        ),
    ]


class FunctionsOptions(
    OnOption, ClassesOption, UnitOptions, WiringOptions, PointOptions, ThreadOptions, total=False
):
    missing: Annotated[
        bool, Option("Give instead the functions that it cannot compute.", None, bool, False)
    ]


class FunctionLinesOptions(FunctionsOptions, total=False):
    limit: Annotated[int | None, Option("Stop after N functions.", "N", int, range=(0, 2**63 - 1))]


class VcdimOptions(
    OnOption,
    UnitOptions,
    WiringOptions,
    PointOptions,
    ThreadOptions,
    CertOption,
    TableExport,
    total=False,
):
    real: Annotated[bool, Option("Take the points from all of real space.", None, bool, False)]
    growth: Annotated[
        bool, Option("Also give the most labellings of 1, 2, ... points.", None, bool, False)
    ]


class CensusOptions(HiddenOption, LongRunOptions, CertOption, TableExport): ...


class CensusLinesOptions(CensusOptions, total=False):
    list: Annotated[bool, Option("Also give each class, with a network.", None, bool, False)]


class RegionsOptions(TableOptions, LongRunOptions, CertOption, total=False):
    affine: Annotated[
        bool, Option("Take each row as (a, b), the hyperplane a.x + b = 0.", None, bool, False)
    ]


class BoundsOptions(
    OnOption,
    UnitOptions,
    WiringOptions,
    PointOptions,
    TimeOption,
    CertOption,
    TableExport,
    PlotOption,
): ...


class StorageOptions(
    UnitOptions, WiringOptions, LongRunOptions, TableExport, PlotOption, total=False
):
    points: Required[Annotated[Any, Option("The numbers of points.", "P,Q,...")]]
    trials: Annotated[
        int, Option("How many random sets to draw for each number.", "T", int, 100, (1, 100_000))
    ]
    seed: Annotated[int, Option("Fixes the points and the labels.", "S", int, 0, _SEEDS)]
    trial_limit: Annotated[
        float,
        Option(
            "Seconds of work, not of the clock, after which a question of a trial is unknown.",
            "SECONDS",
            float,
            10,
            (0, math.inf),
        ),
    ]


class CompareOptions(HiddenOption, TimeOption, TableExport, PlotOption): ...


class OptimizeOptions(TimeOption, CertOption, total=False):
    nodes: Annotated[Any, Option("The budget of nodes, inputs included.", "N")]
    connections: Annotated[Any, Option("The budget of connections, instead of nodes.", "W")]
    inputs: Annotated[Any, Option("Fix the first width.", "N")]
    outputs: Annotated[Any, Option("Fix the last width.", "N")]
    depth: Annotated[
        int | None,
        Option("Fix the number of layers, the inputs included.", "L", int, range=(2, 10**18)),
    ]
    minimize: Annotated[
        bool, Option("Find the least value, and spend the budget exactly.", None, bool, False)
    ]


class GadgetOptions(PointOptions, TimeOption, NetworkExport, PlotOption, total=False):
    on: Annotated[
        Any,
        Option(
            "For lift, a point for each function; default: unit vectors. For enrich-set, the set.",
            "POINTS",
        ),
    ]
    recipe: Annotated[
        Recipe | None,
        Option(
            "For enrich, the case of Theorem 9.1. Default: balanced if it applies.", None, Recipe
        ),
    ]
    short_selector: Annotated[
        bool,
        Option("For stack, drop the selector's high bits in the upper layers.", None, bool, False),
    ]
    seed: Annotated[
        int, Option("Fixes random functions, searches and samples.", "N", int, 0, _SEEDS)
    ]
    check: Annotated[
        CheckMethod | None,
        Option("How to check the promise. Default: the first that is feasible.", None, CheckMethod),
    ]


class ProveOptions(AssumeOption, TimeOption, CertOption, total=False):
    integer: Annotated[
        Any, Option("Variables that are integers. The others are real.", "NAMES", list[str], ())
    ]
    via: Annotated[
        Any, Option("A comparison to prove first, and then to use.", "STEP", list[str], ())
    ]
    let: Annotated[
        Any, Option("A definition, as in 'f(x) = x*log(x)'.", "DEFINITION", list[str], ())
    ]
    induction: Annotated[
        Any, Option("Makes the claim one about the accumulators of every sequence.", typed_as=None)
    ]
    file: Annotated[
        Destination,
        Option(
            "Instead of a claim, a file with a line 'name: claim if assumptions' for each.",
            "LEMMAS",
        ),
    ]
    export: Annotated[
        Destination, Option("Write the statements and proofs as .tex or .md.", "FILE")
    ]


class ExtremumOptions(AssumeOption, TimeOption, CertOption):
    over: Required[
        Annotated[
            Any, Option("The real variables. All other names are parameters.", "NAMES", list[str])
        ]
    ]


class PaperOptions(TimeOption, TableExport): ...


class VerifyOptions(LabelOptions, CoreOptions, total=False):
    against: Annotated[Any, Option("The input that it must be about.", "INPUT")]
