"""Section 4: examples of threshold maps."""

from fractions import Fraction
from itertools import product
from random import Random

from threshcap.models.gadgets.gates import clause, equality, exponential
from threshcap.models.gadgets.stack import random_modules
from threshcap.models.graphs.builder import neuron
from threshcap.models.units import Unit
from threshcap.proofs.paper.checks import Cases, Chain, Family, ForAll, Sums
from threshcap.proofs.paper.sections.shared import cube, threshold_units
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

__all__ = ["STATEMENTS"]

_UNITS = Family("the threshold functions of 3 inputs", threshold_units(3))
_CODES = ["00", "01", "10", "11"]
_PRINTED_TABLE = {"00": "0000", "01": "0010", "10": "0100", "11": "1000"}


def _bits(code: str) -> tuple[int, ...]:
    return tuple(map(int, code))


def _wrong_points(f: Unit, theta: str, offset: int) -> Chain:
    """Count where the unit in the proof of Lemma 4.2 differs from f(x) and y = theta."""
    forms = [sum(map(int.__mul__, f.weights, x)) + f.bias for x in cube(3)]
    top, code = max(1, *forms), _bits(theta)
    wrong = 0
    for form, y in product(forms, cube(len(code))):
        match = 2 * sum(map(int.__mul__, code, y)) - sum(y) - offset + Fraction(1, 2)
        wrong += (Fraction(form - top, 2 * top) + match >= 0) != (form >= 0 and y == code)
    return wrong, "=", 0


def _one_hot(x: str) -> str:
    """Apply the exponential map. Both strings have their most significant bit first."""
    return "".join(map(str, exponential(len(x)).network(_bits(x)[::-1])[::-1]))


# A is the argument of (4.1) for the bits x and t, and D is their Hamming distance.
_MISS = "t*(1 - x) + (1 - t)*x"
_ARGUMENT = ForAll(
    "A = 1/2 - D",
    "",
    Sums(
        {"A": ("2*t*x - x - t + 1/2", "A + 2*t*x - x - t"), "D": (_MISS, f"D + {_MISS}")},
        terms="x, t",
    ),
)

STATEMENTS = (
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
