"""One output's functions on the cube, up to symmetry.

An NP class holds the functions that differ by negating and permuting inputs, and an NPN class
their negations too.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, OutOfReach
from threshcap.models.base.matrices import Integers
from threshcap.models.units import PLAIN, UnitKind
from threshcap.solver.counting.base.domain import WORD_BITS, Domain, signed, unsigned
from threshcap.solver.counting.base.npn_classes import NpnClasses, representatives
from threshcap.solver.counting.networks.families import Everything, FunctionFamily, OneLayer
from threshcap.solver.counting.networks.methods import FunctionCounter
from threshcap.solver.counting.neuron.chamber_tree import threshold_classes
from threshcap.solver.counting.neuron.cube import MAX_INPUTS, count_cube_classes

__all__ = ["Symmetry", "count_classes", "list_classes"]

Symmetry = Literal["np", "npn"]

_MAX_SORTED = 2 * 10**7  # Functions that are sorted into classes one by one.
_MOST_INPUTS_OF_ALL = 5


def _check_symmetric(architecture: Architecture, symmetry: Symmetry) -> None:
    """Raise `InputError` unless a change of weights turns each function into any of its class."""
    output, *others = architecture.output_nodes
    if others:
        raise InputError(f"--classes needs one output, not {1 + len(others)}")
    inputs = tuple(range(architecture.inputs))
    alone = {group[0] for group in architecture.weight_groups if len(group) == 1}
    refusal = f"--classes {symmetry} does not apply to {architecture}"
    for node, unit in enumerate(architecture.units, len(inputs)):
        if unit.sources[0] in inputs:
            if unit.sources[: len(inputs)] != inputs or node not in alone:
                raise InputError(f"{refusal}: permuting the inputs changes its wiring")
            if not _can_negate(unit.kind) or (unit.kind.degree > 1 and unit.kind.values):
                raise InputError(f"{refusal}: its units cannot negate an input")
    negated, last = {output}, architecture.spec(output)
    gate = last.kind.fixed_unit(len(last.sources))
    if gate and -2 * gate.bias == len(last.sources) + 1:  # An odd majority is self-dual.
        is_private = all(architecture.graph.out_degree(node) == 1 for node in last.sources)
        negated = set(last.sources) if is_private else negated
    is_closed = negated <= alone and all(_can_negate(architecture.spec(n).kind) for n in negated)
    if symmetry == "npn" and not is_closed:
        raise InputError(f"{refusal}: its output cannot be negated; try --classes np")


def _can_negate(kind: UnitKind) -> bool:
    """Whether it has a bias, and the negative of each weight."""
    values = kind.values
    is_symmetric = values[0] == -values[-1] if values else kind.restriction == "real"
    return is_symmetric and kind.has_bias and kind.gate is None


def count_classes(counter: FunctionCounter, symmetry: Symmetry) -> tuple[FunctionFamily, int, int]:
    """The functions, their number, and that of their classes."""
    domain = Domain.cube(counter.architecture.inputs)
    family = _family(counter, domain, symmetry)
    if _is_plain_neuron(family):
        functions, classes, self_dual = count_cube_classes(domain.symmetric_inputs, counter.workers)
        return family, functions, classes if symmetry == "npn" else 2 * classes - self_dual
    tables, sizes = _split(_classes_met(family, domain, counter.workers.deadline), symmetry)
    if not isinstance(family, NpnClasses | Everything):
        words = counter.workers.quiet.tracked(tables.tolist())
        sizes = sizes[[(unsigned(word),) in family for word in words]]
    return family, int(sizes.sum()), len(sizes)


def list_classes(
    counter: FunctionCounter, symmetry: Symmetry, missing: bool
) -> tuple[FunctionFamily, Iterator[tuple[int, int]]]:
    """The functions; and lazily a table and the size of each class, or of each `missing` one."""
    domain, deadline = Domain.cube(counter.architecture.inputs), counter.workers.deadline
    if missing and domain.symmetric_inputs > _MOST_INPUTS_OF_ALL:
        raise OutOfReach(f"missing classes are listed for up to {_MOST_INPUTS_OF_ALL} inputs")
    family = _family(counter, domain, symmetry)
    if _is_plain_neuron(family) and not missing:
        return family, _neuron_classes(domain, symmetry, deadline)
    among = Everything(domain, 1) if missing else family
    tables, sizes = _split(_classes_met(among, domain, deadline), symmetry)

    def listed() -> Iterator[tuple[int, int]]:
        for word, size in zip(tables, sizes, strict=True):
            deadline.check()
            if ((table := unsigned(int(word)),) in family) != missing:
                yield table, int(size)

    return family, listed()


def _family(counter: FunctionCounter, domain: Domain, symmetry: Symmetry) -> FunctionFamily:
    _check_symmetric(counter.architecture, symmetry)
    is_neuron = counter.kind == PLAIN and counter.layers[:1] == (1,)
    most = MAX_INPUTS if is_neuron else WORD_BITS.bit_length() - 1
    if domain.symmetric_inputs > most:
        raise OutOfReach(f"its classes are found for up to {most} inputs")
    return counter.family(domain)


def _is_plain_neuron(family: FunctionFamily) -> bool:
    return isinstance(family, OneLayer) and family.kind == PLAIN


def _neuron_classes(
    domain: Domain, symmetry: Symmetry, deadline: Deadline
) -> Iterator[tuple[int, int]]:
    """Each class by its increasing function with sorted weights."""
    for table, size, is_self_dual in threshold_classes(domain.symmetric_inputs, deadline):
        if symmetry == "npn" or is_self_dual:
            yield table, size
        else:
            dual = int(f"{table ^ domain.full:0{domain.size}b}"[::-1], 2)
            yield from ((table, size // 2), (dual, size // 2))


def _classes_met(family: FunctionFamily, domain: Domain, deadline: Deadline) -> NpnClasses:
    """The NPN classes in which the family has a function."""
    if isinstance(family, NpnClasses):
        return family
    if isinstance(family, Everything) and domain.symmetric_inputs <= _MOST_INPUTS_OF_ALL:
        return NpnClasses.everything(domain)
    if family.size > _MAX_SORTED:
        raise OutOfReach(f"it has over {_MAX_SORTED:,} functions to sort into classes")
    words = np.empty(family.size, dtype=np.int64)
    for index, (table,) in enumerate(family):
        deadline.spend(1)
        words[index] = signed(table)
    return NpnClasses.of(domain, words)


def _split(classes: NpnClasses, symmetry: Symmetry) -> tuple[Integers, Integers]:
    """A table and the size of each of these classes, or of each NP class within them."""
    tables, sizes = representatives(classes.tables, classes.domain)
    if symmetry == "npn":
        return tables, sizes
    is_split = ~classes.self_complementary()
    sizes = sizes >> is_split
    negations = tables[is_split] ^ signed(classes.domain.full)
    return np.append(tables, negations), np.append(sizes, sizes[is_split])
