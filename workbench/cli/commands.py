"""The commands, under the questions that they answer. Each calls the function of its name."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from threshcap.api import options
from threshcap.api.keywords import REQUIRED

__all__ = ["QUESTIONS", "Command"]


class Positional(NamedTuple):
    metavar: str
    help: str
    typed_as: Any = str
    default: Any = REQUIRED


class Command(NamedTuple):
    """`synonyms` are what a user might type instead of its name.

    A command that prints a list calls, instead, the function of `api` that `lines` names.
    """

    name: str
    options: type
    arguments: Sequence[Positional]
    help: str
    synonyms: str
    lines: str | None = None


_SOURCE = Positional("INPUT", "A file, -, or a literal.")
_SHAPE = Positional(
    "[A]", "Widths, inputs first, or a graph. Default: one neuron.", str | None, None
)
_EXPRESSION = Positional("EXPR", "An expression, in the syntax of prove.")

QUESTIONS = {
    "Can a network compute this, and which is the smallest?": [
        Command(
            "realize",
            options.RealizeOptions,
            [_SOURCE],
            """Find weights, or prove that there are none.

            \b
            Examples:
              threshcap realize 0xe8
              threshcap realize "[3; 2,1,1]"
              threshcap realize parity:4 --arch 4-3-1 --cert parity.jsonl
              threshcap realize "a ^ b" --arch 2-2-1 --export xor.v --plot xor.png
              threshcap realize examples/loans.csv --label approved --positive yes
            """,
            synonyms="fit train separate separable separability solve decide weights learn",
        ),
        Command(
            "width",
            options.WidthOptions,
            [_SOURCE],
            """Find the least width of one hidden layer.

            \b
            Example:
              threshcap width parity:5 --cert width.jsonl.gz
            """,
            synonyms="dimension hidden smallest",
        ),
        Command(
            "synthesize",
            options.SynthesizeOptions,
            [_SOURCE],
            """Find the smallest circuit of threshold gates, with any wiring.

            \b
            Example:
              threshcap synthesize parity:4 --fan-in 3 --export parity.blif
            """,
            synonyms="circuit gates synthesis smallest",
        ),
    ],
    "How many functions does an architecture compute?": [
        Command(
            "count",
            options.CountOptions,
            [_SHAPE],
            """Count the functions of an architecture, exactly.

            \b
            Examples:
              threshcap count 8-1
              threshcap count 4-2-2-1 --cert count.jsonl.gz
              threshcap count 3-1-1 --skip
              threshcap count 6-3-1 --sample
              threshcap count --on examples/loans.csv --label approved
            """,
            synonyms="capacity sample",
        ),
        Command(
            "functions",
            options.FunctionLinesOptions,
            [_SHAPE],
            """List the functions that an architecture computes.

            One to a line: a truth table for each output, or with --on its labels in row order.

            \b
            Examples:
              threshcap functions 3-2-1 --missing
              threshcap functions --on examples/lines.csv --limit 10
            """,
            synonyms="list enumerate",
            lines="count.function_lines",
        ),
        Command(
            "census",
            options.CensusLinesOptions,
            [Positional("N", "The number of inputs, 1 to 5.", int)],
            """Sort all functions of N inputs by least width.

            \b
            Examples:
              threshcap census 4
              threshcap census 3 --list
            """,
            synonyms="classes",
            lines="census.census_lines",
        ),
        Command(
            "regions",
            options.RegionsOptions,
            [Positional("NORMALS", "A table: a hyperplane a row.")],
            """Count the regions that hyperplanes cut, exactly.

            \b
            Example:
              threshcap regions examples/lines.csv --affine
            """,
            synonyms="chambers arrangement hyperplanes",
        ),
    ],
    "What is the capacity of a large one, and which shape has the most?": [
        Command(
            "bounds",
            options.BoundsOptions,
            [_SHAPE],
            """Enclose the capacity in a proved interval.

            \b
            Examples:
              threshcap bounds 784-256-10
              threshcap bounds 64-128-128-1 --cert bounds.jsonl
              threshcap bounds 784-256-10 --weights ternary --skip
              threshcap bounds 64-16-1 --degree 2
              threshcap bounds 3-10-1 --on examples/loans.csv --label approved
            """,
            synonyms="capacity estimate",
        ),
        Command(
            "compare",
            options.CompareOptions,
            [Positional("A B ...", "Widths, inputs first.", list[str])],
            """Set architectures side by side.

            \b
            Examples:
              threshcap compare 784-256-10 784-128-128-128-10 --plot capacities.png
              threshcap compare 100-25-100 100-400-100 --export autoencoders.tex
            """,
            synonyms="capacity",
        ),
        Command(
            "optimize",
            options.OptimizeOptions,
            [],
            """Find the extremal architecture for a budget.

            \b
            Examples:
              threshcap optimize --nodes 1000
              threshcap optimize --nodes 2000 --inputs 784 --outputs 10
              threshcap optimize --connections 5000 --inputs 20 --depth 4 --minimize
              threshcap optimize --nodes N --inputs n --depth 4

            With letters in place of numbers, the optimum over real widths is derived and certified.
            """,
            synonyms="best budget extremal",
        ),
    ],
    "How many points can it shatter, or store?": [
        Command(
            "vcdim",
            options.VcdimOptions,
            [_SHAPE],
            """Find the VC dimension, or a proved interval for it.

            --cert proves the lower end, and --export writes the shattered points.

            \b
            Examples:
              threshcap vcdim 3-2-1 --growth
              threshcap vcdim 2-2-1 --real --cert shattered.jsonl
              threshcap vcdim 784-256-1
            """,
            synonyms="vc dimension shatter growth",
        ),
        Command(
            "storage",
            options.StorageOptions,
            [Positional("A", "Widths, or a .graphml file.")],
            """Find how often random labels on random points can be fitted.

            \b
            Examples:
              threshcap storage 10-1 --points 10,15,20,25,30 --plot cover.png
              threshcap storage 3-2-1 --points 8,12,16 --trials 20
            """,
            synonyms="capacity memorize cover",
        ),
    ],
    "Is this lemma true? Where is this expression greatest?": [
        Command(
            "prove",
            options.ProveOptions,
            [Positional("[CLAIM]", "A comparison, or several joined by commas.", str | None, None)],
            """Prove an inequality or an identity, or find a counterexample.

            \b
            Examples:
              threshcap prove "4*(n+m)^3 >= 27*n^2*m" --assume "n >= 0, m >= 0"
              threshcap prove "1 - x >= 2^(-2*x)" --assume "0 <= x <= 1/2"
              threshcap prove "2^n >= n + 1" --integer n --cert power.jsonl
              threshcap prove "sum(1/k, k, 1, n) <= 1 + log(n)" --assume "n >= 1"
              threshcap prove --file lemmas.txt --export lemmas.tex

            The functions are abs, min, max, floor, ceil, sqrt, exp, log (natural), log2, log10,
            sinh, cosh, tanh, factorial, binomial and pi(). sum, prod, greatest and least take
            (term, k, from, to), and a sum may run to oo. x[i] is an entry of a sequence, and an
            assumption may have a range: "x[i + 1] <= x[i]/2 for i >= 1".
            """,
            synonyms="lemma inequality check",
        ),
        Command(
            "maximize",
            options.ExtremumOptions,
            [_EXPRESSION],
            """Derive the maximum of an expression, in terms of its parameters.

            \b
            Examples:
              threshcap maximize "n^2*m" --over n,m --assume "n, m >= 0, n + m = N"
              threshcap maximize "x*(a - x)" --over x --assume "0 <= x <= 1" --cert top.jsonl

            The verdict is no if the expression is unbounded, or its supremum is not attained.
            """,
            synonyms="max maximum",
        ),
        Command(
            "minimize",
            options.ExtremumOptions,
            [_EXPRESSION],
            """Derive the minimum of an expression, in terms of its parameters.

            \b
            Examples:
              threshcap minimize "D/eta + eta*G*T" --over eta --assume "eta, D, G, T > 0"
              threshcap minimize "x*log(x)" --over x --assume "x > 0"

            The verdict is no if the expression is unbounded, or its infimum is not attained.
            """,
            synonyms="min minimum",
        ),
    ],
    "What does Baldi and Vershynin's paper say?": [
        Command(
            "paper",
            options.PaperOptions,
            [
                Positional(
                    "[ID ...]",
                    "Statements to show in full. Default: a table of all.",
                    list[str] | None,
                    None,
                )
            ],
            """Check the statements of Baldi and Vershynin's paper.

            \b
            Examples:
              threshcap paper 11.3
              threshcap paper "2.5(3)" "App. a" --export checks.tex
            """,
            synonyms="errata theorem statements",
        ),
        Command(
            "gadget",
            options.GadgetOptions,
            [
                Positional("NAME", "One of the gadgets above."),
                Positional("[ARGUMENT]...", "What that gadget takes.", list[str] | None, None),
            ],
            """Build one of the paper's constructions, and check it.

            \b
            Gadgets, where F is a Boolean function or a saved network:
              and, or, nand, nor [N]   a gate of N inputs
              not, identity [N]        negate or copy each of N inputs
              equal BITS               whether the inputs are these bits (4.1)
              clause F BITS            F, where further inputs are these bits (4.2, 4.3)
              exponential K            K bits to 2^K one-hot units (4.4)
              lift F...                one unit for functions that share weights (6.3)
              multiplex F...           selector value i picks the i-th function (8.3)
              enrich N M               an injective layer from N inputs to M units (9.1)
              enrich-set M --on S      search for such a layer on any set S (13.2)
              stack F... | A           modules that share one output (10.2, 10.4)
              strong-stack A           the network behind the stacked lower bound
              piecewise INTERVAL...    1 on these intervals of one real input (12.1)

            \b
            Examples:
              threshcap gadget multiplex 0xe8 0x80 0xfe --plot multiplex.svg
              threshcap gadget enrich 12 48 --export enrich.json
              threshcap gadget stack 4-3-3-3-3-3-3 --short-selector
              threshcap gadget piecewise "[0,1)" "{2}" "(3,inf)"
            """,
            synonyms="construct build",
        ),
    ],
    "Is this certificate valid, or this network right?": [
        Command(
            "verify",
            options.VerifyOptions,
            [Positional("CERT", "A file that --cert wrote, or a network.")],
            """Check a certificate or a network, with no solver.

            \b
            Examples:
              threshcap verify network.json --against table.csv
              threshcap verify parity.jsonl --against parity:4
            """,
            synonyms="check validate certificate evaluate",
        ),
    ],
}
