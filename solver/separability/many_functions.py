"""Many truth tables at once: Chow parameters sort them into classes, each solved only once.

Negating and sorting the inputs by their Chow parameters, and negating the output, takes all the
threshold functions of an NPN class to one table. That table is also *regular*: it never falls when
an input rises, or when a 1 moves to a stronger input. Most other functions fail this test, which
runs on whole arrays and gives a witness of four rows.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Bits, Indices
from threshcap.models.evidence import Bound, Refutation, Split, Term, Witness
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import Unit, UnitSpec
from threshcap.solver.separability.fit_neuron import fit_neuron
from threshcap.solver.separability.integer_weights import Finder

__all__ = ["Member", "class_members", "fit_neurons", "has_many_tables"]

_FEWEST_TABLES = 32
_MAX_INPUTS = 12
_VALUES_PER_BLOCK = 2**18


class Member(NamedTuple):
    """An output as a member of its class, whose truth table is `table`.

    Row r of that table is the output's row `rows[r]`, and its input j is the output's input
    `inputs[j]`, negated if `flips[j]`. `clash` lists four rows of the output that form a witness,
    if the table is not regular.
    """

    output: int
    table: bytes
    rows: Indices
    inputs: list[int]
    flips: list[bool]
    is_negated: bool
    clash: list[int] | None

    def question(self, data: LabelledPoints) -> LabelledPoints:
        """Return the class's table, as a question with one output."""
        labels = np.frombuffer(self.table, dtype=np.int8).reshape(-1, 1)
        return replace(data, labels=labels, output_names=data.output_names[:1])

    def unit(self, unit: Unit) -> Unit:
        """Turn a unit for the class, with an integer bias, into one for this output."""
        weights, bias = [0] * len(self.inputs), unit.bias
        for weight, place, is_flipped in zip(unit.weights, self.inputs, self.flips, strict=True):
            weights[place] = weight if is_flipped == self.is_negated else -weight
            if is_flipped:
                bias += weight
        return Unit(tuple(weights), -bias - 1 if self.is_negated else bias)

    def class_unit(self, unit: Unit) -> Unit:
        """Turn a unit for this output, with an integer bias, into one for the class."""
        sign, bias = (-1, -unit.bias - 1) if self.is_negated else (1, unit.bias)
        weights = []
        for place, is_flipped in zip(self.inputs, self.flips, strict=True):
            weight = sign * unit.weights[place]
            weights.append(-weight if is_flipped else weight)
            if is_flipped:
                bias += weight
        return Unit(tuple(weights), bias)

    def witness(self, on: list[Term], off: list[Term]) -> Witness:
        """Make a witness of this output's rows at which the class's table is 1, and is 0."""
        positive, negative = (off, on) if self.is_negated else (on, off)
        return Witness(self.output, tuple(positive), tuple(negative))

    def tree(self, tree: Sequence[Split | Bound]) -> list[Split | Bound]:
        """Turn a proof of the class's least weights into one for this output. Rows count from 1."""
        row_of = [0, *(self.rows + 1).tolist()].__getitem__
        return [n.renumbered(row_of) if isinstance(n, Bound) else self._split(n) for n in tree]

    def _split(self, split: Split) -> Split:
        sign = split.sign if self.flips[split.variable] == self.is_negated else -split.sign
        return Split(self.inputs[split.variable], sign, split.limit)


def has_many_tables(architecture: Architecture, data: LabelledPoints) -> bool:
    """Whether plain neurons are asked for enough small, complete truth tables to sort them."""
    is_small = data.points.is_cube and data.points.dimension <= _MAX_INPUTS
    is_many = architecture.plain_widths is not None and data.outputs >= _FEWEST_TABLES
    return is_small and is_many and not (data.labels == DONT_CARE).any()


def fit_neurons(
    architecture: Architecture,
    data: LabelledPoints,
    deadline: Deadline,
    finder: Finder | None = None,
) -> Iterator[Unit | Witness | Refutation]:
    """Decide each output of separate neurons in turn."""
    if has_many_tables(architecture, data):
        yield from _fit_by_class(data, architecture.units[0], deadline)
        return
    is_table = data.points.is_cube and architecture.plain_widths is not None
    for output, node in enumerate(architecture.output_nodes):
        deadline.check()
        outcome = fit_neuron(data, output, architecture.spec(node), deadline, finder)
        is_long = isinstance(outcome, Witness) and len(outcome.positive + outcome.negative) > 4
        if is_long and is_table and DONT_CARE not in data.labels[:, output]:
            with suppress(Unfinished):
                (member,) = class_members(data, [output], deadline)
                if member.clash:
                    terms = [Term(row + 1, 1, data.points.point(row)) for row in member.clash]
                    outcome = member.witness(terms[:2], terms[2:])
        yield outcome


def _fit_by_class(
    data: LabelledPoints, spec: UnitSpec, deadline: Deadline
) -> Iterator[Unit | Witness]:
    term = cache(lambda row, multiplier: Term(row + 1, multiplier, data.points.point(row)))
    solved: dict[bytes, Unit | Witness | Refutation] = {}
    for member in class_members(data, range(data.outputs), deadline):
        if member.clash:
            terms = [term(row, 1) for row in member.clash]
            yield member.witness(terms[:2], terms[2:])
            continue
        if member.table not in solved:
            solved[member.table] = fit_neuron(member.question(data), 0, spec, deadline)
        if isinstance(outcome := solved[member.table], Witness):
            on, off = (
                [term(int(member.rows[given.row - 1]), given.multiplier) for given in side]
                for side in (outcome.positive, outcome.negative)
            )
            yield member.witness(on, off)
        else:
            assert isinstance(outcome, Unit), "real weights were exhausted"
            yield member.unit(outcome)


def class_members(
    data: LabelledPoints, outputs: Sequence[int], deadline: Deadline
) -> Iterator[Member]:
    """Yield each of the outputs with its class."""
    bits = data.points.rows[:, :-1]
    step = max(1, _VALUES_PER_BLOCK // len(bits))
    for start in range(0, len(outputs), step):
        deadline.check()
        block = outputs[start : start + step]
        tables = data.labels.T[block] == 1
        is_negated = 2 * tables.sum(axis=1) > len(bits)
        tables ^= is_negated[:, None]
        chow = tables @ (2.0 * bits - 1)  # Small integers, so exact.
        inputs = np.argsort(-np.abs(chow), axis=1, kind="stable")
        flips = np.take_along_axis(chow, inputs, axis=1) < 0
        rows = (1 << inputs) @ bits.T ^ (flips << inputs).sum(axis=1, keepdims=True)
        tables = np.take_along_axis(tables, rows, axis=1)
        clashes = _irregular_rows(tables, deadline)
        found = np.take_along_axis(rows, clashes, axis=1).tolist()
        yield from map(
            Member,
            block,
            map(np.ndarray.tobytes, tables),
            rows,
            inputs.tolist(),
            flips.tolist(),
            is_negated.tolist(),
            (clash if clash[0] != clash[1] else None for clash in found),
        )


def _irregular_rows(tables: Bits, deadline: Deadline) -> Indices:
    """For each sorted table, return two rows of 1s with the same sum as two rows of 0s, or zeros.

    The Chow parameters are sorted, so a table that falls in one of these directions also rises in
    it somewhere.
    """
    clashes = np.zeros((len(tables), 4), dtype=np.intp)
    rows = np.arange(tables.shape[1])
    powers = [1 << k for k in range(tables.shape[1].bit_length() - 1)]
    for gained, lost in [*pairwise(powers), *((power, 0) for power in powers)]:
        deadline.check()
        before = rows[rows & (gained | lost) == lost]
        after = before ^ gained ^ lost
        falls, rises = tables[:, before] > tables[:, after], tables[:, before] < tables[:, after]
        which = falls.any(axis=1)
        fall, rise = falls[which].argmax(axis=1), rises[which].argmax(axis=1)
        clashes[which] = np.column_stack([before[fall], after[rise], after[fall], before[rise]])
    return clashes
