"""Whether a claim is about the same points, and labels, as an input."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from threshcap.models.base.errors import InputError, plural
from threshcap.models.formats.read import Reading, read_labelled, read_points
from threshcap.models.formats.tables.floats import BINARY_FLOATS_NOTE
from threshcap.models.points import LabelledPoints, PointSet
from threshcap.proofs.checker.bounds.points import Points
from threshcap.proofs.checker.question import Question

__all__ = ["difference"]


def difference(
    claim: Mapping[str, Any], source: Any, labels: Any, reading: Reading
) -> tuple[str | None, tuple[str, ...]]:
    """Name one difference, if there is any, and give the notes on how the input was read.

    Row order and don't-cares make no difference, and repeats only for a claim about errors.
    """
    if "labels" in claim:
        data = read_labelled(source, labels, reading)
        differs, notes = _in_labelled(claim, data), data.notes
    elif "points" in claim:
        reading.refuse("a claim about points without labels", "positive", "negative", "output")
        points, notes = read_points(source, reading)
        differs = _in_points(claim, points)
    else:
        raise InputError("--against does not apply: this claim is not about any points")
    # A match settles which reading of floats was meant.
    return differs, tuple(note for note in notes if differs or note != BINARY_FLOATS_NOTE)


def _in_points(claim: Mapping[str, Any], points: PointSet) -> str | None:
    shape, given = claim["architecture"], set(map(tuple, points.rows.tolist()))
    inputs = shape["inputs"] if type(shape) is dict else shape[0]
    if inputs != points.dimension:
        return f"it has {plural(inputs, 'input')}"
    if claim["kind"] == "shattering":
        is_among = given.issuperset(Question(claim, labelled=False).points)
        return None if is_among else "a shattered point is not among its points"
    if type(claim["points"]) is dict:
        is_same = len(given) == 2**inputs and all({*row} <= {0, 1} for row in given)
    else:
        is_same = given == set(Points(claim["points"], inputs).distinct)
    return None if is_same else "the points differ"


def _in_labelled(claim: Mapping[str, Any], data: LabelledPoints) -> str | None:
    question = Question(claim)
    if (question.inputs, len(question.outputs)) != (data.points.dimension, data.outputs):
        outputs = plural(len(question.outputs), "output")
        return f"it has {plural(question.inputs, 'input')} and {outputs}"
    is_cube = question.is_cube and data.points.is_cube
    if is_cube and question.labels == data.label_strings():
        return None
    claimed = _demands(question.points, question.labels)
    given = _demands(map(tuple, data.points.rows.tolist()), data.label_strings())
    for own, other, owner in ((given, claimed, "input"), (claimed, given, "claim")):
        for demand, row in own.items():
            if demand not in other:
                number = data.points.user_row(row) if own is given else row
                return f"row {number} of the {owner} has no match with the same label"
    if claim.get("minimize") == "errors":
        rows = map(tuple, data.points.rows.tolist())
        if _occurrences(question.points, question.labels) != _occurrences(
            rows, data.label_strings()
        ):
            return "the rows are repeated or combined differently, which matters for errors"
    return None


def _occurrences(points: Iterable[tuple[int, ...]], labels: Sequence[str]) -> Counter[object]:
    """Count how often each row that has a label occurs."""
    return Counter(row for row in zip(points, *labels, strict=True) if set(row[1:]) != {"-"})


def _demands(points: Iterable[tuple[int, ...]], labels: Sequence[str]) -> dict[object, int]:
    return {
        (point, output, label): row
        for row, (point, *own) in enumerate(zip(points, *labels, strict=True), 1)
        for output, label in enumerate(own)
        if label != "-"
    }
