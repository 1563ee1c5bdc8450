"""Saying how an input was understood."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from threshcap.models.base.errors import plural
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet
from threshcap.text.abridging import abridged

__all__ = ["InputSummary", "shown_name"]

_NAMES_SHOWN = 6
_NOTES_SHOWN = 12


def shown_name(name: str) -> str:
    """Quote a name that could be taken for part of a formula, or could steer a terminal."""
    return name if name.isidentifier() else json.dumps(name, ensure_ascii=not name.isprintable())


@dataclass(frozen=True)
class InputSummary:
    """`points` and `dont_cares` leave out the rows that `--negative` set aside."""

    points: int
    inputs: tuple[str, ...]
    outputs: tuple[str, ...] = ()
    dont_cares: int = 0
    notes: tuple[str, ...] = ()

    @classmethod
    def of_labelled(cls, data: LabelledPoints) -> Self:
        dont_cares = int((data.labels == DONT_CARE).sum()) - data.left_out * data.outputs
        points = len(data.points) - data.left_out
        return cls(points, data.points.names, data.output_names, dont_cares, data.notes)

    @classmethod
    def of_points(cls, points: PointSet, notes: tuple[str, ...]) -> Self:
        if repeats := len(points) - len(set(points.first_equal_rows.tolist())):
            notes += (f"{plural(repeats, 'repeated point')} counted once",)
        return cls(len(points), points.names, notes=notes)

    def to_json(self) -> dict[str, Any]:
        return {key: list(v) if isinstance(v, tuple) else v for key, v in asdict(self).items()}

    def __str__(self) -> str:
        parts = [plural(self.points, "point"), _listed(self.inputs, "input")]
        if self.outputs:
            parts.append(_listed(self.outputs, "output"))
        if self.dont_cares:
            parts.append(plural(self.dont_cares, "don't-care"))
        notes = list(self.notes)
        if len(notes) > _NOTES_SHOWN:  # Warnings first, as the last notes are left out.
            notes.sort(key=lambda note: not note.startswith("warning"))
        return "\n  ".join([f"input: {', '.join(parts)}", *abridged(notes, _NOTES_SHOWN)])


def _listed(names: Sequence[str], noun: str) -> str:
    shown = list(map(shown_name, names))
    if len(shown) > _NAMES_SHOWN:
        shown[2:-1] = ["..."]
    return f"{plural(len(names), noun)} ({', '.join(shown)})"
