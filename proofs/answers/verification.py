"""Whether a user's own network gives an input's points their labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, Uncertified
from threshcap.models.circuit import Circuit
from threshcap.models.evidence import steps_for
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints, PointSet
from threshcap.proofs.answers.answer import COMPUTED, Answer
from threshcap.proofs.answers.certify import certify
from threshcap.proofs.answers.claims import realizability_claim
from threshcap.proofs.checker.heartbeat import paced

__all__ = ["Evaluation", "Mistake", "check_equivalence", "check_network"]

_VALUES_PER_BATCH = 2**20
_MOST_PRODUCTS_CHECKED = 5 * 10**8  # About half a minute in the checker.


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
