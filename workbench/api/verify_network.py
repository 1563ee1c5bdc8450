"""Matching a user's own network to an input, and saying where it is wrong."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from threshcap.api.questions import names_of
from threshcap.models.base.errors import InputError, plural
from threshcap.models.base.numbers import readable_number
from threshcap.models.circuit import Circuit
from threshcap.models.formats.read import Reading, read_question
from threshcap.models.formats.table import listed
from threshcap.models.graphs.matching import match
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints, PointSet, numbered, output_position
from threshcap.proofs.answers.answer import Answer
from threshcap.proofs.answers.verification import (
    Evaluation,
    Mistake,
    check_equivalence,
    check_network,
)
from threshcap.text.equations import named_set
from threshcap.text.input_summary import shown_name

__all__ = ["verify_network"]

_COORDINATES_SHOWN = _ROWS_SHOWN = 20


def verify_network(
    source: Any, against: Any, labels: Any, reading: Reading
) -> tuple[Answer[Evaluation], str, tuple[str, ...]]:
    """Return the answer, the same in words, and the notes on how the input was read."""
    network = Network.load(source)
    outputs = len(network.architecture.output_nodes)
    reading = replace(
        reading,
        outputs=outputs,
        categories=network.categories,
        model_classes=network.classes,
        output_names=network.output_names,
    )
    given = read_question(against, labels, reading, network.architecture.inputs)
    if isinstance(given, Circuit):
        # Labels that number the outputs show where the matching puts each of them.
        numbers: Any = np.arange(len(given.outputs))[None]
        data = _in_network_order(network, replace(names_of(given), labels=numbers), reading.output)
        circuit = given.rearranged(data.points.names, data.labels[0].tolist())
        circuit = replace(circuit, output_names=data.output_names)
        answer = check_equivalence(network, circuit, reading.deadline)
        rows, notes = f"2^{circuit.inputs} rows", (*given.notes, *data.notes)
    else:
        data = _in_network_order(network, given, reading.output)
        answer = check_network(network, data, reading.deadline)
        rows = plural(int((data.labels != DONT_CARE).any(axis=1).sum()), "labelled row")
        notes = data.notes
    if mistake := answer.evidence.mistake:
        words = _in_words(mistake, is_listed=not isinstance(given, Circuit))
        if wrong := answer.evidence.wrong_rows:
            shown = ", ".join(map(str, wrong[:_ROWS_SHOWN])) + ", ..." * (len(wrong) > _ROWS_SHOWN)
            words += f"; it is wrong on {len(wrong):,} of the {rows}: {shown}"
        return answer, words, notes
    return answer, f"the network is right on all {rows} of the input", notes


def _in_network_order(network: Network, data: LabelledPoints, output: object) -> LabelledPoints:
    """Return the data with a column for each input and each output of the network, in its order.

    If only one output was asked for, the network's others get don't-cares.
    """
    inputs, outputs = network.architecture.inputs, len(network.architecture.output_nodes)
    names = network.output_names or numbered("y", outputs, first=0)
    if inputs != data.points.dimension or (outputs != data.outputs and output is None):
        sizes = f"{plural(inputs, 'input')} and {plural(outputs, 'output')}"
        given = f"{data.points.dimension:,} and {data.outputs:,}"
        extra = [name for name in data.points.names if name not in network.input_names]
        has_names = bool(extra and network.input_names)
        reads = f"; the network does not read {listed(extra)}" if has_names else ""
        raise InputError(f"the network has {sizes}, but the input has {given}{reads}")
    columns, notes = _columns("network's inputs", network.input_names, data.points.names)
    if columns != list(range(inputs)):
        rows, moved = data.points.rows[:, [*columns, -1]], [data.points.names[k] for k in columns]
        points = PointSet(rows, tuple(moved), False, data.points.row_numbers)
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


def _in_words(mistake: Mistake, is_listed: bool) -> str:
    data, row, points = mistake.data, mistake.row, mistake.data.points
    label, name = data.labels[row, mistake.output], shown_name(data.output_names[mistake.output])
    gives = f"the network gives {name} = {1 - label}"
    if not is_listed:
        ones = named_set(points.names, points.point(row))
        return f"{gives} where the inputs at 1 are {ones}, but the label is {label}"
    place = f"row {points.user_row(row + 1)}"
    if points.dimension <= _COORDINATES_SHOWN:
        pairs = zip(points.names, map(readable_number, points.point(row)), strict=True)
        place += f" ({', '.join(f'{shown_name(name)} = {_short(x)}' for name, x in pairs)})"
    return f"{gives} at {place}, where the label is {label}"


def _short(number: str) -> str:
    return number if len(number) <= 40 else f"{number[:37]}..."
