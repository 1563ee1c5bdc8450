"""The small cases, formulas and inductions that several sections use."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import comb

from flint import arb

from threshcap.models.capacity_formula import estimate, hypothesis_fault
from threshcap.models.gadgets.gadget import binary
from threshcap.models.network import Network
from threshcap.models.units import Unit
from threshcap.proofs.paper.checks import Cases, Chain, Family, ForAll, Lab, Points, Shape, Sums
from threshcap.proofs.paper.statement import Part, checked, cited

__all__ = [
    "BY_CONNECTIONS",
    "CONNECTIONS",
    "CUBE_SETS",
    "FEW_SETS",
    "FORMULA",
    "HYPOTHESIS",
    "LAYERS",
    "SETS",
    "SHAPES",
    "TOTAL",
    "WEIGHTS",
    "WIDTHS",
    "ZUEV",
    "bits",
    "cube",
    "curve",
    "expands_slowly",
    "fires",
    "image",
    "instances",
    "joined",
    "line",
    "log2",
    "meets_hypothesis",
    "most_functions",
    "most_regions",
    "table",
    "threshold_units",
    "unit_vectors",
]


def cube(n: int) -> Points:
    return tuple(binary(value, n) for value in range(2**n))


def curve(size: int, n: int) -> Points:
    """Return points in general position, on the moment curve in n dimensions."""
    return tuple(tuple(t**k for k in range(1, n + 1)) for t in range(1, size + 1))


def line(size: int, n: int = 1) -> Points:
    return tuple(tuple(k * t * t + 1 for k in range(1, n + 1)) for t in range(size))


def unit_vectors(n: int) -> Points:
    return tuple(binary(1 << k, n) for k in range(n))


def joined(*factors: Points) -> Points:
    """Return the direct sum: every concatenation of one point from each factor."""
    return tuple(sum(choice, ()) for choice in product(*factors))


def image(tables: Iterable[int], size: int) -> Points:
    """Return the distinct values of a layer, from its units' truth tables on `size` points."""
    return tuple(sorted(set(zip(*(binary(table, size) for table in tables), strict=True))))


def log2(value: int) -> arb:
    """Return an interval around the logarithm, of width 0 at a power of 2."""
    return arb(value.bit_length() - 1) if value.bit_count() == 1 else arb(value).log_base(2)


def most_regions(planes: int, n: int) -> int:
    """Return the bound of Theorem 2.6 for affine hyperplanes in n dimensions."""
    return sum(comb(planes, k) for k in range(n + 1))


def most_functions(size: int, n: int) -> int:
    """Return the bound of Lemma 2.7 for `size` points in n dimensions."""
    return 2 * most_regions(size - 1, n)


def fires(unit: Unit, points: Points) -> tuple[bool, ...]:
    return tuple(sum(map(int.__mul__, unit.weights, x)) + unit.bias >= 0 for x in points)


def table(network: Network, points: Points) -> bytes:
    return network.evaluate(points).tobytes()


@cache
def threshold_units(n: int) -> tuple[Unit, ...]:
    """Return a unit for each threshold function of up to 3 inputs, by trying small weights."""
    units = (Unit(w, b) for w in product(range(-2, 3), repeat=n) for b in range(-5, 5))
    points = cube(n)
    return tuple({fires(unit, points): unit for unit in units}.values())


CUBE_SETS = Family(
    "the nonempty subsets of H^3, and H^4",
    [*(subset for size in range(1, 9) for subset in combinations(cube(3), size)), cube(4)],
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

# The formula of Theorem 3.1 and the number of connections, for the widths n[1] to n[L].
FORMULA = "sum(least(n[j], j, 1, k)*n[k]*n[k + 1], k, 1, L - 1)"
CONNECTIONS = "sum(n[k]*n[k + 1], k, 1, L - 1)"
BY_CONNECTIONS = ForAll(f"{FORMULA} <= n[1]*{CONNECTIONS}", "n[i] >= 0")

# The same for an induction that needs an invariant.
# The first layer has n units, and the later ones are the terms x. C is the formula of Theorem 3.1,
# W counts the connections, and T the units after the first layer.
LAYERS = Sums(
    {"C": ("n^2*x", "C + low*last*x"), "low": ("min(n, x)", "min(low, x)"), "last": ("x", "x")}
)
WEIGHTS = ("n*x", "W + last*x")
TOTAL = ("x", "T + x")
WIDTHS = "n, x >= 1"

HYPOTHESIS = "n_j > 18 log(L n_k) for j < k"

ZUEV = cited(
    "the limit as n grows",
    "It rests on Zuev's theorem (1991) that C(H^n)/n^2 tends to 1. No finite check shows a limit.",
)


def bits(value: int) -> int:
    """Return the ceiling of log2(value)."""
    return (value - 1).bit_length()


def expands_slowly(shape: Shape, depth: int = 1) -> bool:
    """Return whether n_j >= 3 ceil(log(depth n_k)) for all j < k."""
    return all(low >= 3 * bits(depth * high) for low, high in combinations(shape, 2))


def meets_hypothesis(shape: Shape) -> bool:
    """Return whether the shape meets the hypothesis of Theorem 3.1."""
    return hypothesis_fault(shape) is None


def instances(
    *shapes: Shape, factor: int, meet: Callable[[Shape], bool], plus_output: bool = False
) -> Part:
    """Make the claim that C has the order of F, with an explicit constant, on these shapes only.

    Each must `meet` the statement's hypothesis. With `plus_output`, C is that of the shape with
    one more output unit.
    """

    def compare(lab: Lab, A: Shape) -> Chain:
        if not meet(A):
            raise ValueError(f"{A} does not meet the hypothesis")
        lower, upper = lab.bits((*A, 1) if plus_output else A)
        most = estimate(A) * (2 if plus_output else 1)
        return Fraction(estimate(A), factor), "<=", lower, "<=", upper, "<=", most

    claim = "C(A,1) <= 2 F(A)" if plus_output else "C(A) <= F(A)"
    return checked(
        f"F(A)/{factor} <= {claim} by the ends of `bounds`, for the architectures named only",
        Cases(compare, A=shapes),
    )
