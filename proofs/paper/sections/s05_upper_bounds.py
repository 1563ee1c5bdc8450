"""Section 5: upper bounds on the capacity of networks."""

from itertools import pairwise
from math import prod

from threshcap.models.capacity_formula import estimate
from threshcap.proofs.paper.checks import Cases, Chain, ForAll, Sums
from threshcap.proofs.paper.queries import Lab, Points, Shape
from threshcap.proofs.paper.sections.s02_basics import POWER_BOUND
from threshcap.proofs.paper.sections.shared import LAYERS, SHAPES, WIDTHS, cube, curve, image, line
from threshcap.proofs.paper.statement import (
    Erratum,
    Statement,
    checked,
    correction,
    proved,
    refuted,
    support,
)

__all__ = ["ONE_MORE_OUTPUT", "STATEMENTS", "UPPER_BOUND"]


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
_UNITS = ("x*max(2, n^2)", "U + x*max(2, last*low)")
_ON_A_SET = Sums(
    {
        "U": ("x*s*n", "U + x*max(1, last*low)"),
        "C": ("s*n*x", "C + low*last*x"),
        "low": ("min(s, x)", "min(low, x)"),
        "last": ("x", "x"),
    },
    "low, last >= 1, U <= C",
)
_TWICE = ForAll("U <= 2*C", WIDTHS, LAYERS.having("low, last >= 1, U <= 2*C", U=_UNITS))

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
