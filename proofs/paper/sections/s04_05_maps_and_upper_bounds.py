"""Sections 4 and 5: threshold maps, and the upper bounds."""

from fractions import Fraction
from itertools import pairwise, product
from math import prod
from random import Random

from threshcap.models.capacity_formula import estimate
from threshcap.models.gadgets.elementary import clause, equality, exponential
from threshcap.models.gadgets.stack import random_modules
from threshcap.models.graphs.builder import neuron
from threshcap.models.units import Unit
from threshcap.proofs.paper.checks import Cases, Chain, Family, ForAll, Lab, Points, Shape, Sums
from threshcap.proofs.paper.sections.s02_basics import POWER_BOUND
from threshcap.proofs.paper.sections.shared import (
    LAYERS,
    SHAPES,
    WIDTHS,
    cube,
    curve,
    image,
    line,
    threshold_units,
)
from threshcap.proofs.paper.statement import (
    Erratum,
    Statement,
    checked,
    correction,
    proved,
    refuted,
    slip,
    support,
)

__all__ = ["ONE_MORE_OUTPUT", "STATEMENTS", "UPPER_BOUND"]

_UNITS = Family("the threshold functions of 3 inputs", threshold_units(3))
_CODES = ["00", "01", "10", "11"]
_PRINTED_TABLE = {"00": "0000", "01": "0010", "10": "0100", "11": "1000"}


def _bits(code: str) -> tuple[int, ...]:
    return tuple(map(int, code))


def _wrong_points(f: Unit, theta: str, offset: int) -> Chain:
    """Count where the unit in the proof of Lemma 4.2 differs from f(x) and y = theta."""
    forms = [sum(map(int.__mul__, f.weights, x)) + f.bias for x in cube(3)]
    greatest, code = max(1, *forms), _bits(theta)
    wrong = 0
    for form, y in product(forms, cube(len(code))):
        match = 2 * sum(map(int.__mul__, code, y)) - sum(y) - offset + Fraction(1, 2)
        wrong += (Fraction(form - greatest, 2 * greatest) + match >= 0) != (form >= 0 and y == code)
    return wrong, "=", 0


def _one_hot(x: str) -> str:
    """Apply the exponential map. Both strings have their most significant bit first."""
    return "".join(map(str, exponential(len(x)).network(_bits(x)[::-1])[::-1]))


# A is the argument of (4.1) for the bits x and t, and D is their Hamming distance.
_MISS = "t*(1 - x) + (1 - t)*x"
_ARGUMENT = ForAll(
    "sum((2*t[i] - 1)*x[i] - t[i], i, 1, n) + 1/2"
    " = 1/2 - sum(t[i]*(1 - x[i]) + (1 - t[i])*x[i], i, 1, n)"
)

_MAPS = (
    Statement(
        "4.1",
        "[x = theta] is a threshold function on H^n",
        proved(
            "the argument in (4.1) is 1/2 minus the Hamming distance",
            _ARGUMENT,
            ForAll(f"{_MISS} = abs(x - t)", "0 <= x <= 1, 0 <= t <= 1", integer="x, t"),
        ),
        support(
            checked(
                "the gadget keeps its promise",
                Cases(
                    lambda lab, theta: (lab.keeps(equality(_bits(theta))), "=", True),
                    theta=["0", "1", *_CODES, "10110"],
                ),
            )
        ),
    ),
    Statement(
        "4.2",
        "f(x) and [y = theta] is a threshold function on H^(n+q), if f is one on H^n",
        proved(
            "with the offset m, K = 1/(2b) and b >= max(1, l), the unit has the sign of f's form "
            "l at distance D = 0, and is off elsewhere",
            _ARGUMENT,
            ForAll("(l - b)/(2*b) + 1/2 = l/(2*b)", "b >= 1"),
            ForAll("(l - b)/(2*b) + 1/2 - D < 0", "b >= 1, l <= b, D >= 1"),
        ),
        slip(
            "with the printed offset q, the number of wrong values is 0",
            Cases(
                lambda lab, f, theta: _wrong_points(f, theta, len(theta)), f=_UNITS, theta=_CODES
            ),
        ),
        correction(
            checked(
                "with the offset m, the number of wrong values is 0",
                Cases(
                    lambda lab, f, theta: _wrong_points(f, theta, theta.count("1")),
                    f=_UNITS,
                    theta=_CODES,
                ),
            )
        ),
        support(
            checked(
                "the gadget keeps its promise",
                Cases(
                    lambda lab, f, theta: (lab.keeps(clause(neuron(f), _bits(theta))), "=", True),
                    f=_UNITS,
                    theta=["01"],
                ),
            )
        ),
        erratum=Erratum(
            "misprint",
            "The formula in the proof subtracts q, the length of theta. It must subtract m, the "
            "number of ones in theta, which the proof has just defined. The lemma stands.",
        ),
    ),
    Statement(
        "4.3",
        "(n1+q..nL+q,1) computes f(x) and [y = theta] for y in H^q, if (n1..nL,1) computes f",
        checked(
            "the gadget keeps its promise within those widths, for random networks",
            Cases(
                lambda lab, A, theta, seed: (
                    lab.keeps(clause(random_modules(A, Random(seed))[0], _bits(theta))),
                    "=",
                    True,
                ),
                A=[(3, 2, 2, 1), (4, 4, 3, 1)],
                theta=_CODES,
                seed=range(4),
            ),
        ),
    ),
    Statement(
        "4.4",
        "one-hot coding of H^k is a threshold map",
        checked(
            "the gadget keeps its promise",
            Cases(lambda lab, k: (lab.keeps(exponential(k)), "=", True), k=range(1, 6)),
        ),
    ),
    Statement(
        "after 4.4",
        "the table of the exponential map for k = 2",
        refuted(
            "the printed values are those of the map",
            Cases(lambda lab, x: (_PRINTED_TABLE[x], "=", _one_hot(x)), x=_CODES),
        ),
        correction(
            checked(
                "f(x) is 2^x in binary, so f(00) = 0001",
                Cases(lambda lab, x: (f"{2 ** int(x, 2):04b}", "=", _one_hot(x)), x=_CODES),
            )
        ),
        erratum=Erratum(
            "misprint", "The first entry has lost its 1, perhaps in scanning.", only_at="f(00)"
        ),
    ),
)


def _image_size(lab: Lab, A: Shape) -> Chain:
    return max(len(image(tables, 2 ** A[0])) for tables in lab.functions(A)), "<=", 2 ** min(A)


def _on_a_set(lab: Lab, S: Points, later: Shape) -> Chain:
    """Compare T with the bound, in integers: layer k takes at most min(|S|, 2^n2..2^nk) values."""
    shape, points, bound = (len(S[0]), *later), len(S), 1
    for below, above in pairwise(shape):
        bound *= points ** (below * above)
        points = min(points, 2**above)
    return lab.count(shape, S), "<=", bound


# U adds up Lemma 2.7 over the units. One that reads a single bit or a single point is outside
# that lemma, and has at most 2 bits. With s = log|S| the first layer is narrowed to s.
_BY_UNITS = ("x*max(2, n^2)", "U + x*max(2, last*low)")
_ON_A_SET = Sums(
    {
        "U": ("x*s*n", "U + x*max(1, last*low)"),
        "C": ("s*n*x", "C + low*last*x"),
        "low": ("min(s, x)", "min(low, x)"),
        "last": ("x", "x"),
    },
    "low, last >= 1, U <= C",
)
_TWICE = ForAll("U <= 2*C", WIDTHS, LAYERS.having("low, last >= 1, U <= 2*C", U=_BY_UNITS))

ONE_MORE_OUTPUT = ForAll(
    "C <= C + low*last <= 2*C", WIDTHS, LAYERS.having("low, last >= 1, low*last <= C")
)
UPPER_BOUND = proved(
    "C <= F if |S| >= 2 and every layer but the last has 2 or more units",
    POWER_BOUND,
    ForAll("U <= C", "n, s, x >= 1", _ON_A_SET),
    given=("2.6", "5.1"),
)

_NEEDS_WIDTH = checked(
    "a hidden layer of width 1 can give T > 2^F",
    Cases(lambda lab, A: (lab.count(A), ">", 2 ** estimate(A)), A=[(2, 1, 3)]),
)

STATEMENTS = (
    *_MAPS,
    Statement(
        "5.1",
        "capacity is at most the sum over the units, and a narrow layer caps the image above it",
        checked(
            "T is at most the product of the units' counts",
            Cases(
                lambda lab, A: (
                    lab.count(A),
                    "<=",
                    prod(lab.count((a, 1)) ** b for a, b in pairwise(A)),
                ),
                A=SHAPES,
            ),
        ),
        checked(
            "the narrowest layer caps the size of the image",
            Cases(_image_size, A=[(2, 3), (2, 1, 3), (2, 2, 2), (3, 1, 2)]),
        ),
    ),
    Statement(
        "5.2",
        "C(S,n1..nL) <= F with log|S| for n1 in each minimum, if all layers but the last have "
        "4 or more units",
        refuted(
            "the bound holds for every finite S, here in terms of T",
            Cases(_on_a_set, S=[cube(4)[:1]], later=[(1,)]),
        ),
        correction(UPPER_BOUND),
        support(
            checked(
                "the exact counts obey it",
                Cases(_on_a_set, S=[line(4, 2), curve(5, 2)], later=[(2,), (2, 1)]),
            )
        ),
        support(_NEEDS_WIDTH),
        erratum=Erratum(
            "missing hypothesis",
            "S needs two or more points. The bound (5.1) for the cube is true as printed, and "
            "widths of 2 are enough for it.",
            only_at="|S| = 1",
        ),
    ),
    Statement(
        "(5.1)",
        "C <= F, if all layers but the last have 4 or more units",
        UPPER_BOUND,
        support(
            checked(
                "the exact counts obey it",
                Cases(
                    lambda lab, A: (
                        (lab.count(A), "<=", 2 ** estimate(A)) if min(A[:-1]) >= 2 else None
                    ),
                    A=SHAPES,
                ),
            )
        ),
        support(_NEEDS_WIDTH),
    ),
    Statement(
        "5.3",
        "C is at most a constant times F, for any widths",
        proved("C <= 2F", _TWICE, given=("2.6", "5.1")),
        support(
            checked(
                "the exact counts obey it",
                Cases(lambda lab, A: (lab.count(A), "<=", 4 ** estimate(A)), A=SHAPES),
            )
        ),
    ),
    Statement(
        "5.4",
        "C(n1..nL,1) is at most a constant times F(n1..nL), for any widths and L >= 2",
        proved(
            "C(n1..nL,1) <= 2 F(n1..nL,1) <= 4 F(n1..nL)",
            _TWICE,
            ONE_MORE_OUTPUT,
            given=("2.6", "5.1"),
        ),
    ),
)
