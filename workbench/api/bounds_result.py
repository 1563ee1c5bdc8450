"""The answer of `bounds`, as an object, as JSON and as text."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from threshcap.api.shared.pictured import Pictured
from threshcap.models import capacity_formula
from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import plural
from threshcap.models.base.numbers import number_text
from threshcap.models.units import PLAIN
from threshcap.text.input_summary import InputSummary
from threshcap.text.notation import Side, outward_float, outward_text, shape_text
from threshcap.text.tables import TextTable

if TYPE_CHECKING:
    from threshcap.pictures.canvas import Picture

__all__ = ["Argument", "BoundsResult", "bounds_picture"]

_LAYERS_SHOWN = 40


@dataclass(frozen=True)
class Argument:
    """One proof of one end. It is `cited` if a published count feeds it."""

    side: Side
    bits: float
    rule: str
    description: str
    cited: bool

    def __str__(self) -> str:
        return self.description + (", with cited counts (OEIS A000609)" if self.cited else "")


@dataclass(frozen=True, kw_only=True, repr=False)
class BoundsResult(Pictured):
    """The answer of `bounds`: the capacity is at least `lower` and at most `upper` bits.

    `arguments` lists all that were tried. The basis is "cited" if a published count feeds either
    end, and "certified" otherwise; the checker has accepted both ends in either case. But if an
    exact `count` of the functions gave them, the basis is "computed".
    `architecture` holds the widths, and is empty for a graph that is not full layers.
    """

    architecture: tuple[int, ...]
    degree: int
    input: InputSummary | None
    lower_argument: Argument
    upper_argument: Argument
    arguments: tuple[Argument, ...]
    lemmas: tuple[str, ...]
    count: int | None = None
    _wiring: Architecture = field(compare=False)
    _has_skips: bool = False

    @property
    def lower(self) -> float:
        return self.lower_argument.bits

    @property
    def upper(self) -> float:
        return self.upper_argument.bits

    @property
    def estimate(self) -> int | None:
        """The cubic formula of Theorem 3.1 for the widths, or None for a graph.

        It is about plain layers on the cube, and is no bound.
        """
        return capacity_formula.estimate(self.architecture) if self.architecture else None

    @property
    def hypothesis_holds(self) -> bool:
        """Whether there are widths with n_j > 18 log2(L n_k) for all j < k, as in Theorem 3.1."""
        return bool(self.architecture) and not capacity_formula.hypothesis_fault(self.architecture)

    @property
    def bottlenecks(self) -> tuple[int, ...]:
        """The hidden layers that are narrower than all before them, the inputs being layer 1."""
        return tuple(capacity_formula.bottlenecks(self.architecture))

    @property
    def connections(self) -> int:
        """The number of connections. Shared ones count once; biases and products do not count."""
        widths = self.architecture
        if not widths:
            return sum(len(unit.sources) for unit in self._wiring.units if unit.shares is None)
        if self._wiring.readout:  # A fixed gate has no weights to choose.
            widths = widths[:-1]
        if self._has_skips:
            return (sum(widths) ** 2 - sum(width**2 for width in widths)) // 2
        return capacity_formula.connections(widths)

    @property
    def bits_per_weight(self) -> tuple[float, float]:
        lower, upper = (Fraction(end) / self.connections for end in (self.lower, self.upper))
        return outward_float(lower, "lower"), outward_float(upper, "upper")

    @property
    def _is_plain(self) -> bool:
        """Whether it is full layers of units with unrestricted weights, of any degree."""
        return bool(self._wiring.unrestricted_widths) and not self._has_skips

    @property
    def _name(self) -> str:
        if not self.architecture:
            return str(self._wiring)
        shape, kind = shape_text(self.architecture), self._wiring.kind
        if self._is_plain:
            return shape if kind == PLAIN else f"{shape} of degree {self.degree}"
        features = ["skip connections" if self._has_skips else "", *self._wiring.features]
        return f"{shape} with {' and '.join(filter(None, features))}"

    @property
    def _place(self) -> str:
        return "these points" if self.input else f"the {self._wiring.inputs}-cube"

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "input": self.input and self.input.to_json(),
            **(
                {"architecture": list(self.architecture)}
                if self._is_plain
                else self._wiring.fields()
            ),
            **({"skip": True} if self._has_skips else {}),
            "degree": self.degree,
            "lower": self.lower,
            "upper": self.upper,
            "count": self.count and number_text(self.count),
            "estimate": self.estimate and str(self.estimate),
            "hypothesis_holds": self.hypothesis_holds,
            "terms": [
                {"layer": layer, "width": width, "term": str(term), "share": share}
                for layer, width, term, share in _layers(self.architecture)
            ],
            "bottlenecks": list(self.bottlenecks),
            "connections": str(self.connections),
            "bits_per_weight": dict(zip(("lower", "upper"), self.bits_per_weight, strict=True)),
            "lower_argument": asdict(self.lower_argument),
            "upper_argument": asdict(self.upper_argument),
            "arguments": list(map(asdict, self.arguments)),
            "lemmas": list(self.lemmas),
        }

    def __repr__(self) -> str:
        return f"BoundsResult(lower={self.lower}, upper={self.upper}, estimate={self.estimate})"

    def __str__(self) -> str:
        weight = "connection" if self.degree > 1 else "weight"
        lines = [str(self.input)] if self.input else []
        lines += [
            f"{self._name} on {self._place}: "
            f"{_interval(self.lower, self.upper)} bits ({self.basis})",
            f"  lower: {self.lower_argument}",
            f"  upper: {self.upper_argument}",
        ]
        if self.lower:
            lines.append(f"  upper / lower: {self.upper / self.lower:.2f}")
        per_weight = _interval(*self.bits_per_weight)
        lines.append(f"  bits per {weight}: {per_weight} ({plural(self.connections, weight)})")
        if self.reason:
            lines.append(f"  not every argument was tried: {self.reason}")
        if self._is_plain:
            lines += self._formula_lines()
        if self.input or not self._is_plain:
            lines += ["", str(self._argument_table())]
        return "\n".join(lines)

    def _picture(self) -> "Picture":
        return bounds_picture(f"Capacity on {self._place}", [self])

    def _formula_lines(self) -> list[str]:
        scope = ", for the cube" if self.input else ""
        if self.degree > 1:
            scope = ", for degree 1 on the cube" if self.input else ", for degree 1"
        fault = capacity_formula.hypothesis_fault(self.architecture)
        table, note = self._table(), []
        if (hidden := len(table.rows) - _LAYERS_SHOWN) > 0:
            half = _LAYERS_SHOWN // 2
            table = TextTable(table.header, [*table.rows[:half], *table.rows[-half:]])
            note = [f"({plural(hidden, 'layer')} left out; --json and --export give them all)"]
        return [
            f"formula of Theorem 3.1{scope}: {self.estimate:,}",
            f"  its hypothesis fails: {fault}" if fault else "  its hypothesis holds",
            "",
            str(table),
            *note,
        ]

    def _argument_table(self) -> TextTable:
        rows = [(own.side, outward_text(own.bits, own.side), str(own)) for own in self.arguments]
        return TextTable(("end", "bits", "argument"), rows)

    def _table(self) -> TextTable:
        """The formula layer by layer or, where the formula does not apply, the arguments."""
        if not self._is_plain:
            return self._argument_table()
        widths = self.architecture
        notes = dict.fromkeys(self.bottlenecks, "bottleneck") | {len(widths): "outputs"}
        rows = [
            (str(layer), f"{width:,}", f"{term:,}", f"{share:.1%}", notes.get(layer, ""))
            for layer, width, term, share in _layers(widths)
        ]
        inputs = ("1", f"{widths[0]:,}", "", "", "inputs")
        return TextTable(("layer", "width", "term", "share", "note"), [inputs, *rows])


def _interval(lower: float, upper: float) -> str:
    return f"{outward_text(lower, 'lower')} to {outward_text(upper, 'upper')}"


def _layers(widths: tuple[int, ...]) -> list[tuple[int, int, int, float]]:
    terms, total = capacity_formula.terms(widths), capacity_formula.estimate(widths)
    return [(k, widths[k - 1], term, term / total) for k, term in enumerate(terms, 2)]


def bounds_picture(title: str, results: Sequence[BoundsResult]) -> "Picture":
    from threshcap.pictures.capacity_intervals import Interval, intervals_picture

    intervals = [
        Interval(
            own._name,
            own.lower,
            own.upper,
            own.estimate if own._is_plain and own.degree == 1 and own.input is None else None,
            own.basis == "cited",
        )
        for own in results
    ]
    return intervals_picture(title, intervals)
