"""Proved intervals for capacities, as text and as tables."""

from dataclasses import dataclass
from fractions import Fraction

from threshcap.models import capacity_formula
from threshcap.models.base.errors import plural
from threshcap.models.base.numbers import outward_float, outward_text
from threshcap.models.units import PLAIN
from threshcap.proofs.answers.bounds import Enclosure
from threshcap.text.notation import shape_text
from threshcap.text.tables import TextTable

__all__ = ["EnclosureReport"]

_LAYERS_SHOWN = 40


@dataclass(frozen=True)
class EnclosureReport:
    """An interval on the user's points or on the cube, beside the formula of Theorem 3.1."""

    enclosure: Enclosure
    is_on_points: bool = False

    @property
    def widths(self) -> tuple[int, ...]:
        """The widths of the layers, or none for any other graph."""
        return self.enclosure.architecture.without_skips().widths or ()

    @property
    def degree(self) -> int:
        architecture = self.enclosure.architecture
        kinds = [architecture.kind] if self.widths else [unit.kind for unit in architecture.units]
        return max(kind.degree for kind in kinds)

    @property
    def is_plain(self) -> bool:
        """Whether it is full layers of units with unrestricted weights, of any degree."""
        return bool(self.enclosure.architecture.unrestricted_widths)

    @property
    def name(self) -> str:
        architecture = self.enclosure.architecture
        if not self.widths:
            return str(architecture)
        shape = shape_text(self.widths)
        if self.is_plain:
            return shape if architecture.kind == PLAIN else f"{shape} of degree {self.degree}"
        features = ["skip connections"] * architecture.has_skips + architecture.features
        return f"{shape} with {' and '.join(features)}"

    @property
    def place(self) -> str:
        inputs = self.enclosure.architecture.inputs
        return "these points" if self.is_on_points else f"the {inputs}-cube"

    @property
    def nodes(self) -> int:
        architecture = self.enclosure.architecture
        return sum(self.widths) or architecture.inputs + len(architecture.units)

    @property
    def connections(self) -> int:
        widths, architecture = self.widths, self.enclosure.architecture
        if not widths:
            return sum(len(unit.sources) for unit in architecture.units if unit.shares is None)
        if architecture.readout:  # A fixed gate has no weights to choose.
            widths = widths[:-1]
        if architecture.has_skips:
            return (sum(widths) ** 2 - sum(width**2 for width in widths)) // 2
        return capacity_formula.connections(widths)

    @property
    def bits_per_weight(self) -> tuple[float, float]:
        ends = self.enclosure.lower.bits, self.enclosure.upper.bits
        lower, upper = (Fraction(end) / self.connections for end in ends)
        return outward_float(lower, "lower"), outward_float(upper, "upper")

    def terms(self) -> list[tuple[int, int, int, float]]:
        """Each layer after the inputs, with its width, its term of the formula and its share."""
        widths = self.widths
        terms, total = capacity_formula.terms(widths), capacity_formula.estimate(widths)
        return [(k, widths[k - 1], term, term / total) for k, term in enumerate(terms, 2)]

    def lines(self, reason: str | None) -> list[str]:
        """The whole answer. `reason` says why not every argument was tried."""
        lower, upper, basis = (
            self.enclosure.lower,
            self.enclosure.upper,
            self.enclosure.support.basis,
        )
        lines = [
            f"{self.name} on {self.place}: {_interval(lower.bits, upper.bits)} bits ({basis})",
            f"  lower: {lower}",
            f"  upper: {upper}",
        ]
        if lower.bits:
            lines.append(f"  upper / lower: {upper.bits / lower.bits:.2f}")
        weight = "connection" if self.degree > 1 else "weight"
        per_weight = _interval(*self.bits_per_weight)
        lines.append(f"  bits per {weight}: {per_weight} ({plural(self.connections, weight)})")
        if reason:
            lines.append(f"  not every argument was tried: {reason}")
        if self.is_plain:
            lines += self._formula_lines()
        if self.is_on_points or not self.is_plain:
            lines += ["", str(self._argument_table())]
        return lines

    def table(self) -> TextTable:
        """The formula layer by layer or, where the formula does not apply, the arguments."""
        if not self.is_plain:
            return self._argument_table()
        widths = self.widths
        notes = dict.fromkeys(capacity_formula.bottlenecks(widths), "bottleneck") | {
            len(widths): "outputs"
        }
        rows = [
            (str(layer), f"{width:,}", f"{term:,}", f"{share:.1%}", notes.get(layer, ""))
            for layer, width, term, share in self.terms()
        ]
        inputs = ("1", f"{widths[0]:,}", "", "", "inputs")
        return TextTable(("layer", "width", "term", "share", "note"), [inputs, *rows])

    def _formula_lines(self) -> list[str]:
        scope = ", for the cube" if self.is_on_points else ""
        if self.degree > 1:
            scope = ", for degree 1 on the cube" if self.is_on_points else ", for degree 1"
        fault = capacity_formula.hypothesis_fault(self.widths)
        table, note = self.table(), []
        if (hidden := len(table.rows) - _LAYERS_SHOWN) > 0:
            half = _LAYERS_SHOWN // 2
            table = TextTable(table.header, [*table.rows[:half], *table.rows[-half:]])
            note = [f"({plural(hidden, 'layer')} left out; --json and --export give them all)"]
        return [
            f"formula of Theorem 3.1{scope}: {capacity_formula.estimate(self.widths):,}",
            f"  its hypothesis fails: {fault}" if fault else "  its hypothesis holds",
            "",
            str(table),
            *note,
        ]

    def _argument_table(self) -> TextTable:
        rows = [
            (each.side, outward_text(each.bits, each.side), str(each))
            for each in self.enclosure.arguments
        ]
        return TextTable(("end", "bits", "argument"), rows)


def _interval(lower: float, upper: float) -> str:
    return f"{outward_text(lower, 'lower')} to {outward_text(upper, 'upper')}"
