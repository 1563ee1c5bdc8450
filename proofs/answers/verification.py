"""Whether a user's own network, or a certificate's claim, matches an input."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, Uncertified, plural
from threshcap.models.circuit import Circuit
from threshcap.models.circuit_simulation import Simulator
from threshcap.models.evidence import steps_for
from threshcap.models.formats.read import Reading, read_points, read_question
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints, PointSet
from threshcap.proofs.answers.answer import COMPUTED, Answer
from threshcap.proofs.answers.certify import certify
from threshcap.proofs.answers.claims import realizability_claim
from threshcap.proofs.checker.bounds.points import Points
from threshcap.proofs.checker.heartbeat import paced
from threshcap.proofs.checker.question import Question

__all__ = ["Evaluation", "Mistake", "check_equivalence", "check_network", "difference"]

_VALUES_PER_BATCH = 2**20
_MOST_PRODUCTS_CHECKED = 5 * 10**8  # About half a minute in the checker.

_SOME_ROWS_NOTE = "the listed points have these labels in the function, so the no holds for it too"


@dataclass(frozen=True)
class Mistake:
    """A row of `data`, from 0, and an output at which the network is wrong."""

    data: LabelledPoints
    row: int
    output: int


@dataclass(frozen=True)
class Evaluation:
    """A no's first `mistake` and all its `wrong_rows`, or the `claim` of a certified yes.

    Rows are numbered as in the user's table.
    """

    mistake: Mistake | None = None
    wrong_rows: tuple[int, ...] = ()
    claim: dict[str, Any] | None = None


def check_network(network: Network, data: LabelledPoints, deadline: Deadline) -> Answer[Evaluation]:
    """Evaluate a network on every labelled row, and have the checker confirm a yes."""
    architecture, points = network.architecture, data.points
    columns = [node - architecture.inputs for node in architecture.output_nodes]
    is_wrong = np.zeros(data.labels.shape, dtype=bool)
    size = 1 + _VALUES_PER_BATCH // (architecture.inputs + len(network.units))
    for batch in (slice(start, start + size) for start in range(0, len(points), size)):
        deadline.check()
        values = network.activations(PointSet(points.rows_at(batch, deadline), points.names))
        is_wrong[batch] = data.labels[batch] == 1 - values[:, columns]
    if len(rows := np.flatnonzero(is_wrong.any(axis=1))):
        numbers = rows + 1 if points.row_numbers is None else points.row_numbers[rows]
        row = int(rows[numbers.argmin()])
        mistake = Mistake(data, row, int(is_wrong[row].argmax()))
        return COMPUTED.of("no", Evaluation(mistake, tuple(sorted(numbers.tolist()))))
    size = sum(1 + w.bit_length() // 256 for unit in network.units for w in unit.weights)
    if size * (len(points) + 100) > _MOST_PRODUCTS_CHECKED:
        return COMPUTED.of("yes", Evaluation())
    network = network.without_ties(points)
    with paced(deadline.check):
        claim = realizability_claim(architecture, data, "yes")
    try:
        held = realizability_claim(architecture, data, "yes", as_text=False)
        return certify(held, steps_for(network), None, deadline).of("yes", Evaluation(claim=claim))
    except Uncertified:
        return COMPUTED.of("yes", Evaluation())


def check_equivalence(network: Network, circuit: Circuit, deadline: Deadline) -> Answer[Evaluation]:
    """Test a network for equivalence with a function that is too large to list."""
    from threshcap.solver.implicit.equivalence import wrong_rows
    from threshcap.solver.implicit.rows import Sampler

    if network.architecture.has_relu:
        raise InputError("ReLU units cannot be checked against a function too large to list")
    network = network.without_ties()
    wrong = wrong_rows(circuit, network, deadline)
    if not len(wrong):
        return COMPUTED.of("yes", Evaluation())
    data = Sampler(circuit, deadline).labelled(wrong[:1])
    output = int((data.labels[0] == 1 - np.array(network(wrong[0]))).argmax())
    return COMPUTED.of("no", Evaluation(Mistake(data, 0, output)))


def difference(
    claim: Mapping[str, Any], source: Any, labels: Any, reading: Reading
) -> tuple[str | None, tuple[str, ...]]:
    """Name one difference, if there is any, and give the notes on how the input was read.

    Row order and don't-cares make no difference, and repeats only for a claim that counts rows.
    """
    if "labels" in claim:
        question = Question(claim)
        reading = replace(reading, outputs=len(question.outputs))
        data = read_question(source, labels, reading, question.inputs)
        if isinstance(data, Circuit):
            differs = _in_circuit(claim, question, data, reading)
            notes = data.notes if differs else (*data.notes, _SOME_ROWS_NOTE)
        else:
            differs, notes = _in_labelled(claim, question, data), data.notes
    elif "points" in claim or "hyperplanes" in claim:
        reading.refuse(
            "a claim about points without labels", "positive", "negative", "each_class", "output"
        )
        points, notes = read_points(source, reading)
        differs = (_in_points if "points" in claim else _in_hyperplanes)(claim, points)
    else:
        raise InputError("--against does not apply: this claim is not about any points")
    return differs, notes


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


def _in_hyperplanes(claim: Mapping[str, Any], rows: PointSet) -> str | None:
    claimed = Points(claim["hyperplanes"], len(claim["hyperplanes"][0])).distinct
    return None if set(claimed) == set(map(tuple, rows.rows.tolist())) else "the hyperplanes differ"


def _in_sizes(question: Question, inputs: int, outputs: int) -> str | None:
    if (question.inputs, len(question.outputs)) == (inputs, outputs):
        return None
    return (
        f"it has {plural(question.inputs, 'input')} and {plural(len(question.outputs), 'output')}"
    )


def _in_circuit(
    claim: Mapping[str, Any], question: Question, circuit: Circuit, reading: Reading
) -> str | None:
    """A no on some rows of a function is a no for all of it. No other claim carries over."""
    if differs := _in_sizes(question, circuit.inputs, len(circuit.outputs)):
        return differs
    verdicts = [claim.get("verdict"), *claim.get("outputs", ())]
    if claim["kind"] != "realizability" or "yes" in verdicts:
        return f"it covers {plural(len(question.points), 'row')} of the input's 2^{circuit.inputs}"
    for row, point in enumerate(question.points, 1):
        if not {*point} <= {0, 1}:
            return f"row {row} of the claim is no 0/1 point"
    rows = np.array(question.points, dtype=bool).reshape(-1, circuit.inputs + 1)[:, :-1]
    given = Simulator(circuit, lambda _: reading.deadline.check()).labels_at(rows)
    for claimed, labels in zip(question.labels, given.T.tolist(), strict=True):
        for row, (stated, label) in enumerate(zip(claimed, labels, strict=True), 1):
            if stated not in ("-", str(label)):
                return f"row {row} of the claim has another label in the input"
    return None


def _in_labelled(claim: Mapping[str, Any], question: Question, data: LabelledPoints) -> str | None:
    if differs := _in_sizes(question, data.points.dimension, data.outputs):
        return differs
    is_cube = question.is_cube and data.points.is_cube
    if is_cube and question.labels == data.label_strings():
        return None
    claimed = _demands(question.points, question.labels)
    given = _demands(map(tuple, data.points.rows.tolist()), data.label_strings())
    for demands, other, owner in ((given, claimed, "input"), (claimed, given, "claim")):
        for demand, row in demands.items():
            if demand not in other:
                number = data.points.user_row(row) if demands is given else row
                return f"row {number} of the {owner} has no match with the same label"
    if claim.get("minimize") == "errors" or claim["kind"] == "separation":
        rows = map(tuple, data.points.rows.tolist())
        if _occurrences(question.points, question.labels) != _occurrences(
            rows, data.label_strings()
        ):
            return "the rows are repeated or combined differently, and the claim counts rows"
    return None


def _occurrences(points: Iterable[tuple[int, ...]], labels: Sequence[str]) -> Counter[object]:
    """Count how often each row that has a label occurs."""
    return Counter(row for row in zip(points, *labels, strict=True) if set(row[1:]) != {"-"})


def _demands(points: Iterable[tuple[int, ...]], labels: Sequence[str]) -> dict[object, int]:
    return {
        (point, output, label): row
        for row, (point, *wanted) in enumerate(zip(points, *labels, strict=True), 1)
        for output, label in enumerate(wanted)
        if label != "-"
    }
