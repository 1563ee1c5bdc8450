"""Whether a user's own network gives an input's points their labels."""

from collections.abc import Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Any

import numpy as np

from threshcap.api.shared.unlisted import names_of
from threshcap.api.verify_result import VerifyResult
from threshcap.models.base.errors import InputError, Uncertified, plural
from threshcap.models.base.numbers import readable_number
from threshcap.models.circuit import Circuit
from threshcap.models.evidence import steps_for
from threshcap.models.formats.read import Reading, read_question
from threshcap.models.graphs.matching import match
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet, numbered, output_position
from threshcap.proofs.certificate import certify, realizability_claim
from threshcap.proofs.checker.heartbeat import paced
from threshcap.text.coalitions import named_set
from threshcap.text.input_summary import shown_name

__all__ = ["verify_network"]

_VALUES_PER_BATCH = 2**20
_COORDINATES_SHOWN = 20


def verify_network(source: Any, against: Any, labels: Any, reading: Reading) -> VerifyResult:
    """Evaluate a network on every labelled row, and have the checker confirm a yes."""
    network = Network.load(source) if not isinstance(source, Network) else source
    given = read_question(against, labels, reading, network.architecture.inputs)
    if isinstance(given, Circuit):
        return _against_circuit(network, given, reading)
    data = _in_network_order(network, given, reading.output)
    result = VerifyResult(verdict="yes", basis="computed", notes=data.notes, _subject="network")
    if fault := _first_error(network, data, reading):
        return replace(result, verdict="no", reason=fault)
    rows = plural(int((data.labels != DONT_CARE).any(axis=1).sum()), "labelled row")
    result = replace(result, statement=f"the network is right on all {rows} of the input")
    claim = realizability_claim(network.architecture, data, "yes")
    try:
        with paced(reading.deadline.check):
            lemmas = certify(claim, steps_for(network), None, reading.deadline.check)
    except Uncertified:
        return result
    return replace(result, basis="certified", claim=MappingProxyType(claim), lemmas=lemmas)


def _against_circuit(network: Network, given: Circuit, reading: Reading) -> VerifyResult:
    """Test the network for equivalence with a function that is too large to list."""
    from threshcap.solver.implicit.equivalence import wrong_rows
    from threshcap.solver.implicit.rows import Sampler

    if network.architecture.has_relu:
        raise InputError("ReLU units cannot be checked against a function too large to list")
    # Labels that number the outputs show where the matching puts each of them.
    numbers: Any = np.arange(len(given.outputs))[None]
    matched = _in_network_order(network, replace(names_of(given), labels=numbers), reading.output)
    circuit = given.rearranged(matched.points.names, matched.labels[0].tolist())
    circuit = replace(circuit, output_names=matched.output_names)
    notes = (*given.notes, *matched.notes)
    result = VerifyResult(verdict="yes", basis="computed", notes=notes, _subject="network")
    wrong = wrong_rows(circuit, network, reading.deadline)
    if not len(wrong):
        statement = f"the network is right on all 2^{circuit.inputs} rows of the input"
        return replace(result, statement=statement)
    data = Sampler(circuit, reading.deadline).labelled(wrong[:1])
    output = int((data.labels[0] == 1 - np.array(network(wrong[0]))).argmax())
    label, name = data.labels[0, output], shown_name(circuit.output_names[output])
    place = f"where the inputs at 1 are {named_set(circuit.input_names, wrong[0].tolist())}"
    reason = f"the network gives {name} = {1 - label} {place}, but the label is {label}"
    return replace(result, verdict="no", reason=reason)


def _in_network_order(network: Network, data: LabelledPoints, output: object) -> LabelledPoints:
    """Return the data with a column for each input and each output of the network, in its order.

    If only one output was asked for, the network's others get don't-cares.
    """
    inputs, outputs = network.architecture.inputs, len(network.architecture.output_nodes)
    names = network.output_names or numbered("y", outputs, first=0)
    if inputs != data.points.dimension or (outputs != data.outputs and output is None):
        own = f"{plural(inputs, 'input')} and {plural(outputs, 'output')}"
        given = f"{data.points.dimension:,} and {data.outputs:,}"
        raise InputError(f"the network has {own}, but the input has {given}")
    columns, notes = _columns("network's inputs", network.input_names, data.points.names)
    if columns != list(range(inputs)):
        rows, moved = data.points.rows[:, [*columns, -1]], [data.points.names[k] for k in columns]
        points = replace(data.points, rows=rows, names=tuple(moved), is_cube=False)
        data = replace(data, points=points)
    if outputs == data.outputs:
        columns, more = _columns("network's outputs", network.output_names, data.output_names)
        labels, names = data.labels[:, columns], tuple(data.output_names[k] for k in columns)
    else:
        (name,), more = data.output_names, []
        labels = np.full((len(data.points), outputs), DONT_CARE, dtype=np.int8)
        labels[:, output_position(names, name if name in names else output)] = data.labels[:, 0]
    return replace(data, labels=labels, output_names=names, notes=(*data.notes, *notes, *more))


def _columns(
    role: str, names: Sequence[str], columns: Sequence[str]
) -> tuple[list[int], list[str]]:
    """Return the column of each of a network's inputs or outputs, and notes on the matching."""
    places = list(range(len(columns)))
    if not names or tuple(names) == tuple(columns):
        return places, []
    node_of_column, notes = match(role, places, names, columns)
    return sorted(places, key=node_of_column.__getitem__), notes


def _first_error(network: Network, data: LabelledPoints, reading: Reading) -> str | None:
    """Describe the first row at which an output is wrong, if there is one."""
    architecture, points = network.architecture, data.points
    columns = [node - architecture.inputs for node in architecture.output_nodes]
    size = 1 + _VALUES_PER_BATCH // (architecture.inputs + len(network.units))
    for start in range(0, len(points), size):
        reading.deadline.check()
        values = network.activations(PointSet(points.rows[start : start + size], points.names))
        wrong = np.argwhere(data.labels[start : start + size] == 1 - values[:, columns])
        if len(wrong):
            row, output = start + int(wrong[0, 0]), int(wrong[0, 1])
            place = f"row {points.user_row(row + 1)}"
            if points.dimension <= _COORDINATES_SHOWN:
                pairs = zip(points.names, map(readable_number, points.point(row)), strict=True)
                place += f" ({', '.join(f'{shown_name(name)} = {_short(x)}' for name, x in pairs)})"
            label, name = data.labels[row, output], shown_name(data.output_names[output])
            return f"the network gives {name} = {1 - label} at {place}, where the label is {label}"
    return None


def _short(number: str) -> str:
    return number if len(number) <= 40 else f"{number[:37]}..."
