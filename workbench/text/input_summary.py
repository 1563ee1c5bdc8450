"""Saying how an input was understood."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Self

from threshcap.models.base.errors import plural
from threshcap.models.circuit import Circuit
from threshcap.models.points import DONT_CARE, ClassNames, LabelledPoints, PointSet
from threshcap.text.notation import abridged

__all__ = ["InputSummary", "label_texts", "shown_name"]

_NAMES_SHOWN = 6
_NOTES_SHOWN = 12
_CLASSES_SHOWN = 3
_EXACT_IN_JSON = 2**53


def shown_name(name: str) -> str:
    """Quote a name that could be taken for part of a formula, or could steer a terminal.

    >>> print(*map(shown_name, ["soil=loam", "a+b"]))
    soil=loam "a+b"
    """
    is_plain = name.isidentifier() or re.fullmatch(r"[^\W\d][\w.-]*=[\w.-]*\w", name)
    return name if is_plain else json.dumps(name, ensure_ascii=not name.isprintable())


def label_texts(classes: ClassNames | None) -> tuple[str, str]:
    """What to write for the labels 0 and 1 of an output, whose classes may have names.

    >>> label_texts(None), label_texts((("elm", "oak"), ("red ash",)))
    (('0', '1'), ('elm or oak', '"red ash"'))
    """

    def side(names: Sequence[str]) -> str:
        shown = [n if re.fullmatch(r"[-+]?[\w.][\w./-]*", n) else shown_name(n) for n in names]
        if len(shown) > _CLASSES_SHOWN:
            shown[_CLASSES_SHOWN - 1 :] = [f"{len(shown) - _CLASSES_SHOWN + 1:,} others"]
        return " or ".join(shown) or "another class"

    return ("0", "1") if classes is None else (side(classes[0]), side(classes[1]))


@dataclass(frozen=True)
class InputSummary:
    """`points` and `dont_cares` leave out the rows that `--negative` set aside.

    For a function that is too large to list, `dont_cares` is None if it may have any.
    """

    points: int
    inputs: tuple[str, ...]
    outputs: tuple[str, ...] = ()
    dont_cares: int | None = 0
    notes: tuple[str, ...] = ()
    is_listed: bool = field(default=True, repr=False, compare=False)
    is_voting_rule: bool = field(default=False, repr=False, compare=False)
    _labels: Mapping[str, tuple[str, str]] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, data: LabelledPoints | Circuit) -> Self:
        if isinstance(data, Circuit):
            return cls._of_circuit(data)
        dont_cares = int((data.labels == DONT_CARE).sum()) - data.left_out * data.outputs
        points = len(data.points) - data.left_out
        labels = {shown_name(name): label_texts(each) for name, each in data.classes.items()}
        names, outputs = data.points.names, data.output_names
        return cls(
            points, names, outputs, dont_cares, data.notes, True, data.is_voting_rule, labels
        )

    @classmethod
    def _of_circuit(cls, circuit: Circuit) -> Self:
        return cls(
            2**circuit.inputs,
            circuit.input_names,
            circuit.output_names,
            None if any(circuit.free) else 0,
            circuit.notes,
            is_voting_rule=circuit.is_voting_rule,
            is_listed=False,
        )

    @classmethod
    def of_points(cls, points: PointSet, notes: tuple[str, ...]) -> Self:
        if repeats := len(points) - len(set(points.first_equal_rows.tolist())):
            notes += (f"{plural(repeats, 'repeated point')} counted once",)
        return cls(len(points), points.names, notes=notes)

    def to_json(self) -> dict[str, Any]:
        public = {f.name: getattr(self, f.name) for f in fields(self) if f.compare}
        if self.points > _EXACT_IN_JSON:
            public["points"] = str(self.points)
        return {key: list(v) if isinstance(v, tuple) else v for key, v in public.items()}

    def label_texts(self, shown_output: str) -> tuple[str, str]:
        """What to write for the labels 0 and 1 of the output that is shown under this name."""
        return self._labels.get(shown_output, label_texts(None))

    def __str__(self) -> str:
        size = plural(self.points, "point") if self.is_listed else f"2^{len(self.inputs)} points"
        parts = [size, _listed(self.inputs, "input")]
        if self.outputs:
            parts.append(_listed(self.outputs, "output"))
        if self.dont_cares:
            parts.append(plural(self.dont_cares, "don't-care"))
        elif self.dont_cares is None:
            parts.append("with don't-cares")
        return "\n  ".join([f"input: {', '.join(parts)}", *abridged(self.notes, _NOTES_SHOWN)])


def _listed(names: Sequence[str], noun: str) -> str:
    shown = list(map(shown_name, names))
    if len(shown) > _NAMES_SHOWN:
        shown[2:-1] = ["..."]
    return f"{plural(len(names), noun)} ({', '.join(shown)})"
