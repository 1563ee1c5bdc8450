"""Whether a claim is about the same labelled points as an input."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from threshcap.models.errors import plural
from threshcap.models.points import LabelledPoints
from threshcap.proofs.certificate import label_strings
from threshcap.proofs.checker.question import Question

__all__ = ["difference"]


def difference(claim: Mapping[str, Any], data: LabelledPoints) -> str | None:
    """Name one difference. The order of the rows, repeats and don't-cares make none."""
    question = Question(claim)
    if (question.inputs, len(question.outputs)) != (data.points.dimension, data.outputs):
        outputs = plural(len(question.outputs), "output")
        return f"it has {plural(question.inputs, 'input')} and {outputs}"
    claimed = _demands(question.points, question.labels)
    given = _demands(map(tuple, data.points.rows.tolist()), label_strings(data))
    for own, other, owner in ((given, claimed, "input"), (claimed, given, "claim")):
        for demand, row in own.items():
            if demand not in other:
                return f"row {row} of the {owner} has no match with the same label"
    return None


def _demands(points: Iterable[tuple[int, ...]], labels: Sequence[str]) -> dict[object, int]:
    return {
        (point, output, label): row
        for row, (point, *own) in enumerate(zip(points, *labels, strict=True), 1)
        for output, label in enumerate(own)
        if label != "-"
    }
