"""Architectures side by side: does one provably have more capacity than another?"""

from contextlib import suppress
from dataclasses import dataclass, replace
from html import escape
from itertools import combinations
from typing import TYPE_CHECKING, Any, Unpack

from threshcap.api.bounds import BoundsQuestion, check_size, counted, enclose
from threshcap.api.bounds_result import BoundsResult, bounds_picture
from threshcap.api.shared.arguments import in_layers
from threshcap.api.shared.keywords import public
from threshcap.api.shared.options import CompareOptions
from threshcap.api.shared.pictured import Pictured
from threshcap.api.shared.results import Basis
from threshcap.api.shared.settings import Settings
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError
from threshcap.models.base.numbers import number_text
from threshcap.models.base.python_values import is_sequence
from threshcap.proofs.checker.bounds.layers import layers_above
from threshcap.proofs.checker.bounds.logarithms import Ceiling, binomial_sum, exact_binomial_sum
from threshcap.proofs.checker.heartbeat import paced
from threshcap.text.abridging import abridged
from threshcap.text.notation import outward_float, outward_text
from threshcap.text.tables import TextTable

if TYPE_CHECKING:
    from threshcap.pictures.canvas import Picture

__all__ = ["CompareResult", "Row", "compare"]

MAX_ROWS = 200
_CONCLUSIONS_SHOWN = 30
_MOST_REGIONS_SHOWN = 10**12


@dataclass(frozen=True, kw_only=True)
class Row:
    """One architecture. `exceeds` lists the rows, from 1, that provably have less capacity.

    `regions` is the most regions into which the first layer of units cuts real space
    (Proposition 12.2), or None if it is too long to form; `region_bits` is at least its log2.
    `labelling_bits` is at least the capacity of the later layers on those regions (12.3).
    All three are None unless the architecture is plain layers, or after the time limit.
    """

    bounds: BoundsResult
    regions: int | None
    region_bits: float | None
    labelling_bits: float | None
    exceeds: tuple[int, ...]

    def to_json(self) -> dict[str, Any]:
        own = self.bounds.to_json()
        shared = ("architecture", "connections", "estimate", "lower", "upper", "count", "basis")
        return {key: own[key] for key in shared} | {
            "nodes": str(_nodes(self.bounds)),
            "regions": self.regions and number_text(self.regions),
            "region_bits": self.region_bits,
            "labelling_bits": self.labelling_bits,
            "exceeds": list(self.exceeds),
        }


@dataclass(frozen=True, kw_only=True, repr=False)
class CompareResult(Pictured):
    """The answer of `compare`: one row for each architecture, in the order given."""

    rows: tuple[Row, ...]

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"rows": [row.to_json() for row in self.rows]}

    def __repr__(self) -> str:
        return f"CompareResult({', '.join(row.bounds._name for row in self.rows)})"

    def __str__(self) -> str:
        return "\n".join([*abridged(str(_table(self.rows)).splitlines()), "", *self._conclusions()])

    def _repr_html_(self) -> str:
        lines = (f"<div>{escape(line)}</div>" for line in self._conclusions())
        return "\n".join([_table(self.rows).html(), *lines]) + self._image_tag()

    def _picture(self) -> "Picture":
        intervals = [row.bounds for row in self.rows]
        return bounds_picture("Capacity, each architecture on its own cube", intervals)

    def _conclusions(self) -> list[str]:
        lines = []
        names = [row.bounds._name for row in self.rows]
        for name, row in zip(names, self.rows, strict=True):
            if row.exceeds:
                others = ", ".join(names[number - 1] for number in row.exceeds)
                lines.append(f"proved: {name} has more capacity than {others}")
        counts = [row.bounds.count for row in self.rows]
        equal = [
            (j, k)
            for j, k in combinations(range(len(counts)), 2)
            if counts[j] and counts[j] == counts[k]
        ]
        lines += [f"proved: {names[j]} has the same capacity as {names[k]}" for j, k in equal]
        lines = abridged(lines, _CONCLUSIONS_SHOWN)
        pairs = len(self.rows) * (len(self.rows) - 1) // 2
        if undecided := pairs - len(equal) - sum(len(row.exceeds) for row in self.rows):
            place = "" if pairs == 1 else f" in {undecided} of the {pairs} pairs"
            lines.append(f"not decided: the intervals overlap{place}")
        if self.reason:
            lines.append(f"not every argument was tried: {self.reason}")
        return lines


def _table(rows: tuple[Row, ...]) -> TextTable:
    header = ("architecture", "nodes", "weights", "formula", "lower", "upper", "basis")
    cells = [
        (
            str(number),
            row.bounds._name,
            f"{_nodes(row.bounds):,}",
            f"{row.bounds.connections:,}",
            f"{row.bounds.estimate:,}" if row.bounds._is_plain else "",
            outward_text(row.bounds.lower, "lower"),
            outward_text(row.bounds.upper, "upper"),
            str(row.bounds.basis),
            _regions_text(row),
            " ".join(map(str, row.exceeds)),
        )
        for number, row in enumerate(rows, 1)
    ]
    return TextTable(("row", *header, "regions", "exceeds"), cells)


def _nodes(own: BoundsResult) -> int:
    return sum(own.architecture) or own._wiring.inputs + len(own._wiring.units)


def _regions_text(row: Row) -> str:
    if row.region_bits is None:
        return ""
    if row.regions is not None and row.regions < _MOST_REGIONS_SHOWN:
        return f"{row.regions:,}"
    return f"2^{outward_text(row.region_bits, 'upper')}"


@public
def compare(*architectures: Any, **options: Unpack[CompareOptions]) -> CompareResult:
    """Set architectures side by side, each with its proved interval on its own cube.

    Args:
        architectures: Two or more, as `bounds` takes them, or one list of them.
        time_limit: Seconds by the clock, after which the best intervals so far are given.

    Raises:
        InputError: If an architecture cannot be read or is out of reach.

    >>> [row.exceeds for row in compare("100-200-1", "100-10-10-1").rows]
    [(2,), ()]
    """
    if len(architectures) == 1 and _is_list_of_architectures(architectures[0]):
        architectures = tuple(architectures[0])
    settings = Settings.of(options, architectures)
    files, deadline = settings.files, settings.deadline
    if not 2 <= len(architectures) <= MAX_ROWS:
        raise InputError(f"give 2 to {MAX_ROWS} architectures, as in 100-200-1 100-50-50-1")
    wirings = [in_layers(settings.network.wiring(arch).architecture) for arch in architectures]
    for wiring in wirings:
        check_size(wiring)
    questions = list(map(BoundsQuestion, wirings))
    enclosed = [enclose(question, deadline) for question in questions]
    intervals = [counted(*pair, deadline) for pair in zip(enclosed, questions, strict=True)]
    rows = tuple(_row(interval, intervals, deadline) for interval in intervals)
    if files.export:
        _table(rows).write(files.export)
    weakest_first: tuple[Basis, ...] = "cited", "computed", "certified"
    basis = next(own for own in weakest_first if any(row.basis == own for row in intervals))
    return files.draw(
        CompareResult(verdict="yes", basis=basis, reason=deadline.reason(), rows=rows)
    )


def _is_list_of_architectures(value: Any) -> bool:
    if not is_sequence(value) or hasattr(value, "is_directed"):
        return False
    return all(isinstance(entry, str) or hasattr(entry, "__len__") for entry in value)


def _exceeds(own: BoundsResult, other: BoundsResult) -> bool:
    """Whether it provably has more capacity. Counts can differ by less than their ends show."""
    return own.count > other.count if own.count and other.count else own.lower > other.upper


def _row(own: BoundsResult, intervals: list[BoundsResult], deadline: Deadline) -> Row:
    exceeds = tuple(k for k, other in enumerate(intervals, 1) if _exceeds(own, other))
    row = Row(bounds=own, regions=None, region_bits=None, labelling_bits=None, exceeds=exceeds)
    if own._wiring.plain_widths is None or not deadline.with_grace().remaining:
        return row
    inputs, *later = own.architecture
    regions = binomial_sum(Ceiling.of(later[0]), inputs)
    exact, bits = exact_binomial_sum(later[0], inputs), outward_float(regions.bits, "upper")
    row = replace(row, regions=exact, region_bits=bits)
    if len(later) > 1:
        with suppress(Unfinished), paced(deadline.with_grace().check):
            labellings = layers_above(tuple(later), regions, later[0], True, may_cite=False)
            row = replace(row, labelling_bits=outward_float(labellings, "upper"))
    return row
