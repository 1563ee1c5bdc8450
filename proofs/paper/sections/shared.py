"""The small cases, formulas and inductions that several sections use."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import comb

from flint import arb

from threshcap.models.capacity_formula import estimate
from threshcap.models.gadgets.gadget import binary
from threshcap.models.network import Network
from threshcap.models.units import Unit
from threshcap.proofs.paper.checks import Cases, Chain, Family, Sums
from threshcap.proofs.paper.queries import Lab, Points, Shape
from threshcap.proofs.paper.statement import Part, checked, cited

__all__ = [
    "CITED_COUNTS",
    "CUBE_SETS",
    "FEW_SETS",
    "LAYERS",
    "SETS",
    "SHAPES",
    "TOTAL",
    "WEIGHTS",
    "WIDTHS",
    "ZUEV",
    "cube",
    "curve",
    "fires",
    "image",
    "instances",
    "joined",
    "line",
    "log2",
    "most_functions",
    "most_regions",
    "table",
    "threshold_units",
    "unit_vectors",
]


def cube(n: int) -> Points:
    return tuple(binary(value, n) for value in range(2**n))


def curve(size: int, n: int) -> Points:
    """Points in general position, on the moment curve."""
    return tuple(tuple(t**k for k in range(1, n + 1)) for t in range(1, size + 1))


def line(size: int, n: int = 1) -> Points:
    return tuple(tuple(k * t * t + 1 for k in range(1, n + 1)) for t in range(size))


def unit_vectors(n: int) -> Points:
    return tuple(binary(1 << k, n) for k in range(n))


def joined(*factors: Points) -> Points:
    """The direct sum."""
    return tuple(sum(choice, ()) for choice in product(*factors))


def image(tables: Iterable[int], size: int) -> Points:
    """The distinct values of a layer, from its units' truth tables on `size` points."""
    return tuple(sorted(set(zip(*(binary(own, size) for own in tables), strict=True))))


def log2(value: int) -> arb:
    """A ball around the logarithm, which is exact at a power of 2."""
    return arb(value.bit_length() - 1) if value.bit_count() == 1 else arb(value).log_base(2)


def most_regions(planes: int, n: int) -> int:
    return sum(comb(planes, k) for k in range(n + 1))


def most_functions(size: int, n: int) -> int:
    return 2 * most_regions(size - 1, n)


def fires(unit: Unit, points: Points) -> tuple[bool, ...]:
    return tuple(sum(map(int.__mul__, unit.weights, x)) + unit.bias >= 0 for x in points)


def table(network: Network, points: Points) -> bytes:
    return network.evaluate(points).tobytes()


@cache
def threshold_units(n: int) -> tuple[Unit, ...]:
    """A unit for each threshold function of up to 3 inputs, found by trying small weights."""
    units = (Unit(w, b) for w in product(range(-2, 3), repeat=n) for b in range(-5, 5))
    points = cube(n)
    return tuple({fires(unit, points): unit for unit in units}.values())


CUBE_SETS = Family(
    "the nonempty subsets of H^3, and H^4",
    [*(own for size in range(1, 9) for own in combinations(cube(3), size)), cube(4)],
)
FEW_SETS = Family(
    "H^1, H^2, 4 collinear points and 5 points on a parabola",
    [cube(1), cube(2), line(4, 2), curve(5, 2)],
)
SETS = Family(
    f"{CUBE_SETS.name}, and up to 9 points on the moment curves in dimensions 1 to 5",
    [*CUBE_SETS.members, *(curve(size, n) for n in range(1, 6) for size in range(1, 10))],
)
SHAPES: list[Shape] = [
    *product((1, 2, 3), (1, 2)),
    *product((1, 2, 3), (1, 2, 3), (1,)),
    *[(2, 1, 3), (2, 2, 2), (2, 2, 2, 1), (3, 1, 2, 1), (3, 2, 2), (4, 2, 1)],
]

# The first layer has n units, and the later ones are the terms x. C is the formula of Theorem 3.1,
# W counts the connections, and T the units after the first layer.
LAYERS = Sums(
    {"C": ("n^2*x", "C + low*last*x"), "low": ("min(n, x)", "min(low, x)"), "last": ("x", "x")}
)
WEIGHTS = ("n*x", "W + last*x")
TOTAL = ("x", "T + x")
WIDTHS = "n, x >= 1"

CITED_COUNTS = "the cited counts of A000609, where `bounds` uses them"

ZUEV = cited(
    "the limit as n grows",
    "It rests on Zuev's theorem (1991) that C(H^n)/n^2 tends to 1. No finite check shows a limit.",
)


def instances(*shapes: Shape, factor: int, plus_output: bool = False) -> Part:
    """All that a run can say of a hidden constant: a value that serves for some architectures."""

    def compare(lab: Lab, A: Shape) -> Chain:
        lower, upper = lab.bits(A)
        formula = estimate(A[:-1] if plus_output else A)
        return (
            Fraction(formula, factor),
            "<=",
            lower,
            "<=",
            upper,
            "<=",
            formula * (1 + plus_output),
        )

    text = f"F/{factor} <= C <= {'2F' if plus_output else 'F'} for the architectures named only"
    return checked(f"{text}, by the ends of `bounds`", Cases(compare, A=shapes), given=CITED_COUNTS)
