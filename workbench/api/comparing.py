"""Whether a claim is about the same points, and labels, as an input."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from threshcap.models.errors import InputError, plural
from threshcap.models.formats.sources import Reading, read_labelled, read_points
from threshcap.proofs.checker.question import Question

__all__ = ["difference"]


def difference(claim: Mapping[str, Any], source: Any, labels: Any, reading: Reading) -> str | None:
    """Name one difference. The order of the rows, repeats and don't-cares make none."""
    if "points" not in claim:
        raise InputError("--against does not apply: this claim is not about any points")
    question = Question(claim, labelled="labels" in claim)
    if "labels" in claim:
        data = read_labelled(source, labels, reading)
        points, given_labels = data.points, data.label_strings()
    else:
        reading.refuse("a claim about points without labels", "positive", "negative", "output")
        points = read_points(source, reading)[0]
        given_labels = ["0" * len(points)] * len(question.outputs)
    if (question.inputs, len(question.outputs)) != (points.dimension, len(given_labels)):
        outputs = plural(len(question.outputs), "output")
        return f"it has {plural(question.inputs, 'input')} and {outputs}"
    claimed = _demands(question.points, question.labels)
    given = _demands(map(tuple, points.rows.tolist()), given_labels)
    for own, other, owner in ((given, claimed, "input"), (claimed, given, "claim")):
        for demand, row in own.items():
            if demand not in other:
                return f"row {row} of the {owner} has no match"
    return None


def _demands(points: Iterable[tuple[int, ...]], labels: Sequence[str]) -> dict[object, int]:
    return {
        (point, output, label): row
        for row, (point, *own) in enumerate(zip(points, *labels, strict=True), 1)
        for output, label in enumerate(own)
        if label != "-"
    }
