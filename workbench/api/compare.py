"""Architectures side by side: does one provably have more capacity than another?"""

from dataclasses import dataclass, field
from html import escape
from itertools import combinations
from typing import TYPE_CHECKING, Any, Unpack

from threshcap.api.bounds import BoundsResult, bounds_picture, bounds_result
from threshcap.api.keywords import public
from threshcap.api.options import CompareOptions
from threshcap.api.questions import in_layers
from threshcap.api.results import Pictured, announce
from threshcap.api.settings import Settings
from threshcap.models.base.errors import InputError
from threshcap.models.base.numbers import number_text, outward_text
from threshcap.models.base.python_values import is_sequence
from threshcap.proofs.answers import bounds
from threshcap.text.enclosures import EnclosureReport
from threshcap.text.notation import abridged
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
    report: EnclosureReport = field(repr=False, compare=False)

    def to_json(self) -> dict[str, Any]:
        whole = self.bounds.to_json()
        shared = ("architecture", "connections", "estimate", "lower", "upper", "count", "basis")
        return {key: whole[key] for key in shared} | {
            "nodes": str(self.report.nodes),
            "regions": self.regions and number_text(self.regions),
            "region_bits": self.region_bits,
            "labelling_bits": self.labelling_bits,
            "exceeds": list(self.exceeds),
        }


@dataclass(frozen=True, kw_only=True, repr=False)
class CompareResult(Pictured):
    """The answer of `compare`: one row for each architecture, in the order given."""

    rows: tuple[Row, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"rows": [row.to_json() for row in self.rows]}

    def __repr__(self) -> str:
        return f"CompareResult({', '.join(row.report.name for row in self.rows)})"

    def __str__(self) -> str:
        if not self.rows:
            return super().__str__()
        return "\n".join([*abridged(str(_table(self.rows)).splitlines()), "", *self._conclusions()])

    def _repr_html_(self) -> str:
        if not self.rows:
            return super()._repr_html_()
        lines = (f"<div>{escape(line)}</div>" for line in self._conclusions())
        return "\n".join([_table(self.rows).html(), *lines]) + self._image_tag()

    def _picture(self) -> "Picture | None":
        title = "Capacity, each architecture on its own cube"
        return bounds_picture(title, [row.report for row in self.rows]) if self.rows else None

    def _conclusions(self) -> list[str]:
        lines = []
        names = [row.report.name for row in self.rows]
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
            row.report.name,
            f"{row.report.nodes:,}",
            f"{row.bounds.connections:,}",
            f"{row.bounds.estimate:,}" if row.report.is_plain else "",
            outward_text(row.report.enclosure.lower.bits, "lower"),
            outward_text(row.report.enclosure.upper.bits, "upper"),
            str(row.bounds.basis),
            _regions_text(row),
            " ".join(map(str, row.exceeds)),
        )
        for number, row in enumerate(rows, 1)
    ]
    return TextTable(("row", *header, "regions", "exceeds"), cells)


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
    if not 2 <= len(architectures) <= MAX_ROWS:
        raise InputError(f"give 2 to {MAX_ROWS} architectures, as in 100-200-1 100-50-50-1")
    wirings = [in_layers(settings.network.wiring(arch).architecture) for arch in architectures]
    for wiring in wirings:
        bounds.check_size(wiring)
    announce()

    answer = bounds.compare(wirings, settings.deadline)

    enclosures = [each.evidence for each, _ in answer.evidence]
    rows = (
        Row(
            bounds=bounds_result(each),
            **regions._asdict(),
            exceeds=tuple(
                k for k, other in enumerate(enclosures, 1) if each.evidence.exceeds(other)
            ),
            report=EnclosureReport(each.evidence),
        )
        for each, regions in answer.evidence
    )
    result = CompareResult(**answer.headline, rows=tuple(rows))
    settings.files.write_table(result, _table(result.rows))
    settings.files.draw(result)
    return result


def _is_list_of_architectures(value: Any) -> bool:
    if not is_sequence(value) or hasattr(value, "is_directed"):
        return False
    return all(isinstance(entry, str) or hasattr(entry, "__len__") for entry in value)
