"""The steps of a count's certificate. docs/spec/count.md says what they mean."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NoReturn

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, OutOfReach
from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.base.numbers import number_text
from threshcap.models.evidence import Step, steps_for
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import UnitKind
from threshcap.solver.counting.base.domain import Domain, Function
from threshcap.solver.counting.base.limits import QUICK
from threshcap.solver.counting.networks.any_wiring import Counter
from threshcap.solver.counting.networks.backward_weights import Assembler
from threshcap.solver.counting.networks.count import Enumerator, Family
from threshcap.solver.counting.networks.small_orbits import MAX_VALUES, Orbits
from threshcap.solver.counting.networks.unit_by_unit import UnitByUnit
from threshcap.solver.counting.neuron.chamber_tree import Leaf, Tree
from threshcap.solver.counting.neuron.count import count_unit_up_to
from threshcap.solver.counting.neuron.sorted_cone import Cone
from threshcap.solver.runtime.workers import Workers

__all__ = ["Settle", "check_reach", "class_steps", "count_steps"]

# The verdict on one function, and the steps of its own certificate.
Settle = Callable[[Architecture, LabelledPoints], tuple[str, Iterable[Step]]]

_MAX_CUBE_INPUTS = 8
_MAX_POINTS = 32
_MAX_FUNCTIONS = 10**6


def check_reach(domain: Domain, architecture: Architecture, workers: Workers) -> None:
    """Raise `InputError` if this count is too large to certify."""
    if not _has_tree(architecture):
        if domain.size * len(architecture.output_nodes) > MAX_VALUES:
            _refuse(f"one layer of plain units, or points times outputs up to {MAX_VALUES}")
    elif domain.points.is_cube:
        if domain.points.dimension > _MAX_CUBE_INPUTS:
            _refuse(f"cubes of up to {_MAX_CUBE_INPUTS} inputs")
    elif domain.size > _MAX_POINTS or not count_unit_up_to(
        _MAX_FUNCTIONS, domain, UnitKind(), workers
    ):
        _refuse(f"sets of up to {_MAX_POINTS} points and {_MAX_FUNCTIONS:,} functions")


def _refuse(reach: str) -> NoReturn:
    raise InputError(f"--cert covers only {reach}; without it the count is still exact")


def _has_tree(architecture: Architecture) -> bool:
    return len(architecture.plain_widths or ()) == 2


def count_steps(domain: Domain, counter: Counter, settle: Settle) -> Iterator[Step]:
    """The evidence for the number of functions that the architecture computes on the domain."""
    if _has_tree(counter.architecture):
        return _tree_steps(domain, counter.workers)
    return class_steps(domain, counter.family(domain), counter, settle)


def _tree_steps(domain: Domain, workers: Workers) -> Iterator[Step]:
    """The evidence for one unit: a tree whose every branch ends in weights or in a witness."""
    if domain.points.is_cube:
        cone = Cone.of(domain.points.dimension + 1)
        numbers = ((cone.points[:, 1:] > 0) << np.arange(domain.points.dimension)).sum(axis=1) + 1
        leaves = cone.tree().branches(workers.deadline)
    else:
        numbers = np.arange(domain.size) + 1
        leaves = Tree.of(domain.points, UnitKind()).branches(workers.deadline, start=[1])
    named = dict(enumerate(numbers.tolist(), 1))
    named |= {-decision: -number for decision, number in named.items()}
    return (_leaf_step(leaf, named) for leaf in leaves)


def _leaf_step(leaf: Leaf, named: dict[int, int]) -> Step:
    """A leaf as a step. `named` turns the tree's decisions into the certificate's choices."""
    path = [named[decision] for decision in leaf.path]
    if leaf.witness is None:
        return {"rule": "leaf", "path": path, "weights": [*map(number_text, leaf.weights or ())]}
    return {
        "rule": "dead end",
        "path": path,
        "sides": [named[decision] for decision in leaf.witness],
        "multipliers": list(map(number_text, leaf.witness.values())),
    }


def class_steps(domain: Domain, family: Family, counter: Counter, settle: Settle) -> Iterator[Step]:
    """The evidence for a network: each class of functions, with a network or a refutation.

    The `family` of its functions only says which of the two to look for.
    """
    architecture, workers = counter.architecture, counter.workers
    orbits = Orbits(domain, architecture)
    yield from ({"rule": "input map", **input_map} for input_map in orbits.input_maps)
    first, computed = np.zeros_like(orbits.codes), np.zeros(len(orbits.codes), dtype=bool)
    for orbit in orbits.members:
        first[orbit], computed[orbit] = orbit[0], orbits.function(orbit[0]) in family
    codes = np.unique(first)
    networks = _quick_networks(domain, codes[computed[codes]], counter)
    done: set[int] = set()
    for code in workers.tracked(codes.tolist()):
        if code in done:
            continue
        data = domain.labelled(orbits.function(code))
        if not computed[code]:
            kept = _needed_values(code, computed)
            done.update(first[(orbits.codes ^ code) & kept == 0].tolist())
            is_kept = domain.labelled(orbits.function(kept)).labels == 1
            data = replace(data, labels=np.where(is_kept, data.labels, DONT_CARE).astype(np.int8))
        network = networks(orbits.function(code)) if computed[code] else None
        verdict, steps = ("yes", steps_for(network)) if network else settle(architecture, data)
        yield {"rule": "class", "labels": data.label_strings(), "verdict": verdict}
        yield from steps


def _needed_values(code: int, computed: Bits) -> int:
    """A mask of this function's values that no computed function has all of, and that is minimal.

    Refuting just those values rules out many classes at once.
    """
    differences: Integers = np.flatnonzero(computed) ^ code
    kept = len(computed) - 1
    for bit in reversed(range(kept.bit_length())):
        if (differences & (kept ^ 1 << bit)).all():
            kept ^= 1 << bit
    return kept


def _quick_networks(
    domain: Domain, codes: Integers, counter: Counter
) -> Callable[[Function], Network | None]:
    """A lookup from the function of each code to a network, or to None where SAT must find one.

    The backward search and the search unit by unit find networks far sooner than SAT.
    """
    architecture, workers, decide = counter.architecture, counter.workers, counter.decide
    if not architecture.plain_widths or len(architecture.output_nodes) > 1:
        try:
            return UnitByUnit(architecture, domain, workers, QUICK).network
        except OutOfReach:
            return lambda _: None
    enumerator, layers = Enumerator(UnitKind(), workers, decide), architecture.layer_widths
    covers = enumerator.coverer(enumerator.units(domain), layers).covers(codes, workers)
    rows = zip(codes.tolist(), covers.widths.tolist(), covers.tables.tolist(), strict=True)
    found = {(table,): (row[0], row[1 : 1 + width]) for table, width, row in rows if width}
    assembler = Assembler(domain, decide, workers.deadline)
    return lambda own: assembler.network(layers, *found[own]) if own in found else None
