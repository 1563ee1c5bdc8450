"""The arguments about the capacity of full layers of units with unrestricted weights."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from ..fields import Record, integer, integers, record, require, within_limit
from ..question import MAX_DEGREE
from .cube import PUBLISHED, SLICING
from .degree import DESCENT, LIFTING, line_functions, monomial_count
from .layers import HIDDEN_SETS, PLAN_FIELDS, REGIONS, layers_above, plan_below, rough_above
from .logarithms import Ceiling, binomial_sum, exact_binomial_sum, log_below, log_binomial_below
from .points import Lifted, Points

MAX_LAYERS = 10_000
MAX_WIDTH = 10**18

CHANNELS = "channels (as many neurons as the narrowest layer holds reach the outputs unchanged)"
INTERVALS = "intervals (m hidden units give every labelling with m changes along a line)"
OUTPUTS = "outputs (each may be 0, 1, or one unit of the layer below or its negation)"
LINE = "Lemma 2.9 of Baldi and Vershynin (s points have at least 2s threshold functions)"
ROOTS = "roots (a polynomial of degree d gives every labelling with d changes along a line)"
SUBSETS = "Theorem 7.1 of Baldi and Vershynin (the capacity of a subset of the cube)"
SHATTERING = "Lemma 10.4 of Baldi and Vershynin (shattered columns act as a whole cube)"
SAUER = "the Sauer-Shelah lemma (a large subset of the cube shatters many columns)"
FORMULA = "Proposition 5.2 of Baldi and Vershynin (for widths of 2 or more)"

Side = Literal["lower", "upper"]
Proved = tuple[Fraction, set[str]]


class End(NamedTuple):
    """What one argument proves: a side of the interval, its bits, and the lemmas that it needs."""

    side: Side
    bits: Fraction
    lemmas: set[str]


class Capacity:
    """The capacity of an architecture on the cube or on points, and the arguments about it."""

    def __init__(self, architecture: Any, points: Any, degree: Any = 1) -> None:
        self.degree = integer(degree, "the degree")
        require(self.degree >= 1, "the degree must be positive")
        within_limit(self.degree, MAX_DEGREE, "for the degree")
        self.widths = widths = integers(architecture, "widths")
        require(len(widths) >= 2 and min(widths) >= 1, "widths must be two or more, all positive")
        within_limit(len(widths), MAX_LAYERS, "layers")
        within_limit(max(widths), MAX_WIDTH, "units in a layer")
        self.name = "-".join(map(str, widths))
        if self.degree > 1:
            self.name += f" with units of degree {self.degree}"
        self._points = None
        if type(points) is dict:
            integer(record(points, "points", {"cube"}).get("cube"), "cube", widths[:1])
            self.size, self.place = Ceiling.power_of_two(widths[0]), f"the {widths[0]}-cube"
        else:
            self._points = Points(points, widths[0])
            self.size = Ceiling.of(len(self._points))
            self.place = f"the points in the claim ({len(self._points)} distinct)"

    def end(self, step: Record) -> End:
        """Check a step, and return the end that it proves."""
        require(step["rule"] in _RULES, "unknown rule")
        side, fields, rule = _RULES[step["rule"]]
        bits, lemmas = rule(self, record(step, "the step", {"rule", *fields}))
        is_lifted = "monomials" in step or (side == "upper" and self.degree > 1)
        return End(side, bits, lemmas | {LIFTING} if is_lifted else lemmas)

    @property
    def is_cube(self) -> bool:
        return self._points is None

    @property
    def points(self) -> Points:
        require(self._points is not None, "this rule needs listed points")
        assert self._points is not None
        return self._points

    def _viewed(self, step: Record) -> tuple[Points, int]:
        """Return the points that a step speaks of, and a unit's degree in their columns."""
        if "monomials" in step:
            return Lifted(self.points, step["monomials"], self.degree), 1
        return self.points, self.degree

    def _plan(self, step: Record) -> Proved:
        require(self._points is None, "a bare plan needs the whole cube")
        return plan_below(self.widths, step, self.degree)

    def _shattered(self, step: Record) -> Proved:
        inputs = self.points.shattered(step.get("columns"))
        bits, lemmas = plan_below([inputs, *self.widths[1:]], step, self.degree)
        return bits, lemmas | {SHATTERING}

    def _sauer(self, step: Record) -> Proved:
        require(self.points.is_boolean, "a column has more than two values")
        allowed = range(1, min(self.widths[0] + 1, len(self.points).bit_length()))
        inputs = integer(step.get("dimension"), "the dimension", allowed)
        smaller = binomial_sum(Ceiling.of(self.widths[0]), inputs - 1).at_most
        require(smaller is not None and smaller < len(self.points), "there are too few points")
        bits, lemmas = plan_below([inputs, *self.widths[1:]], step, self.degree)
        return bits, lemmas | {SHATTERING, SAUER}

    def _by_channels(self, bits_each: Fraction, *lemmas: str) -> Proved:
        """Multiply a bound for one neuron by the number of neurons that reach the outputs."""
        if self.widths[1:] == [1]:
            return bits_each, {*lemmas}
        return min(self.widths[1:]) * bits_each, {*lemmas, CHANNELS}

    def _line(self, _: Record) -> Proved:
        functions = line_functions(len(self.points), self.degree)
        return self._by_channels(log_below(functions), LINE if self.degree == 1 else ROOTS)

    def _outputs(self, _: Record) -> Proved:
        each = 1 if self.size.at_most == 1 else 2
        return Fraction(each * self.widths[-1]), {OUTPUTS}

    def _slices(self, step: Record) -> Proved:
        points, degree = self._viewed(step)
        functions = points.sliced(step.get("hyperplanes"), degree)
        lemmas = (SLICING, LINE) if degree == 1 else (DESCENT, ROOTS)
        return self._by_channels(log_below(functions), *lemmas)

    def _rank(self, step: Record) -> Proved:
        points, _ = self._viewed(step)
        rank = points.rank_below(step.get("rows"), step.get("columns"))
        require(rank >= 2, "two or more rows are needed")
        return self._by_channels(rank - 1 + log_below(len(points) - rank + 2), SLICING)

    def _subset(self, _: Record) -> Proved:
        require(self.points.is_boolean, "a column has more than two values")
        return self._by_channels(log_below(len(self.points)) ** 2 / 16, SUBSETS)

    def _intervals(self, _: Record) -> Proved:
        require(len(self.widths) > 2, "this rule needs a hidden layer")
        gaps, changes, channels = len(self.points) - 1, self.widths[1], min(self.widths[2:])
        if changes >= gaps:
            return Fraction(channels * (gaps + 1)), {INTERVALS}
        per_change = log_below(2**channels - 1) if channels < 64 else channels - 1
        options = [Fraction(channels * changes)]
        options += [
            log_binomial_below(gaps, k) + k * per_change for k in (changes, min(changes, gaps // 2))
        ]
        if placings := exact_binomial_sum(gaps, changes):
            options.append(log_below(placings))
        return channels + max(options), {INTERVALS}

    def _layers(self, step: Record) -> Proved:
        is_boolean = self._points is None or self._points.is_boolean
        if "monomials" in step:
            lifted = Lifted(self.points, step["monomials"], self.degree)
            require(lifted.is_whole, "an upper end needs every monomial")
            dimension = lifted.dimension_above(step.get("equations", []))
        else:
            spanned = self.widths[0]
            if "equations" in step:
                spanned = self.points.dimension_above(step["equations"])
            dimension = monomial_count(spanned, self.degree, is_boolean)
        above = partial(layers_above, tuple(self.widths), self.size, dimension, is_boolean)
        plain = above(may_cite=False, degree=self.degree)
        lemmas = {REGIONS, HIDDEN_SETS} if len(self.widths) > 2 else {REGIONS}
        # The published counts are of linear units.
        if self.degree == 1 and (cited := above(may_cite=True)) < plain:
            return cited, lemmas | {PUBLISHED}
        return plain, lemmas

    def _rough(self, _: Record) -> Proved:
        layers = [(above, below, self.degree) for below, above in pairwise(self.widths)]
        return rough_above(layers, self.size), {REGIONS}

    def _formula(self, _: Record) -> Proved:
        require(self.degree == 1, "this rule is about degree 1")
        require(
            min(self.widths[:-1]) >= 2 and self.size.at_most != 1, "a width or the set is below 2"
        )
        bits, narrowest = Fraction(0), self.size.bits
        for below, above in pairwise(self.widths):
            bits += narrowest * below * above
            narrowest = min(narrowest, Fraction(above))
        return bits, {FORMULA}


_RULES: dict[str, tuple[Side, set[str], Callable[[Capacity, Record], Proved]]] = {
    "plan": ("lower", PLAN_FIELDS, Capacity._plan),
    "shattered": ("lower", PLAN_FIELDS | {"columns"}, Capacity._shattered),
    "sauer": ("lower", PLAN_FIELDS | {"dimension"}, Capacity._sauer),
    "line": ("lower", set(), Capacity._line),
    "outputs": ("lower", set(), Capacity._outputs),
    "slices": ("lower", {"hyperplanes", "monomials"}, Capacity._slices),
    "rank": ("lower", {"rows", "columns", "monomials"}, Capacity._rank),
    "subset": ("lower", set(), Capacity._subset),
    "intervals": ("lower", set(), Capacity._intervals),
    "layers": ("upper", {"equations", "monomials"}, Capacity._layers),
    "rough": ("upper", set(), Capacity._rough),
    "formula": ("upper", set(), Capacity._formula),
}
