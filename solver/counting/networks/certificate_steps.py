"""The steps of a count's certificate. docs/spec/count.md says what they mean."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NoReturn

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError
from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.base.numbers import number_text
from threshcap.models.evidence import Step, steps_for
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import UnitKind
from threshcap.solver.counting.base.domain import Domain
from threshcap.solver.counting.networks.backward_weights import Assembler
from threshcap.solver.counting.networks.count import Decide, Enumerator
from threshcap.solver.counting.networks.small_orbits import MAX_VALUES, Orbits
from threshcap.solver.counting.neuron.chamber_tree import Branch, Tree
from threshcap.solver.counting.neuron.count import count_unit_up_to
from threshcap.solver.counting.neuron.sorted_cone import Cone
from threshcap.solver.runtime.workers import Workers

__all__ = ["check_reach", "count_steps"]

# The verdict on one function, and the steps of its own certificate.
Settle = Callable[[Architecture, LabelledPoints], tuple[str, Iterable[Step]]]

_MAX_CUBE_INPUTS = 8
_MAX_POINTS = 32
_MAX_FUNCTIONS = 10**6


def check_reach(domain: Domain, architecture: Architecture, workers: Workers) -> None:
    if architecture.kind != UnitKind():
        _refuse("units of degree 1 with real weights and a bias")
    if architecture.has_hidden_units:
        if domain.size * len(architecture.output_nodes) > MAX_VALUES:
            _refuse(f"networks where points times outputs is at most {MAX_VALUES}")
    elif domain.points.is_cube:
        if domain.points.dimension > _MAX_CUBE_INPUTS:
            _refuse(f"cubes of up to {_MAX_CUBE_INPUTS} inputs")
    elif domain.size > _MAX_POINTS or not count_unit_up_to(
        _MAX_FUNCTIONS, domain, UnitKind(), workers
    ):
        _refuse(f"sets of up to {_MAX_POINTS} points and {_MAX_FUNCTIONS:,} functions")


def _refuse(reach: str) -> NoReturn:
    raise InputError(f"--cert covers only {reach}; without it the count is still exact")


def count_steps(
    domain: Domain, architecture: Architecture, workers: Workers, decide: Decide, settle: Settle
) -> Iterator[Step]:
    if architecture.has_hidden_units:
        return _class_steps(domain, architecture, workers, decide, settle)
    return _tree_steps(domain, workers)


def _tree_steps(domain: Domain, workers: Workers) -> Iterator[Step]:
    """One unit: a tree whose every branch ends in weights or a witness."""
    if domain.points.is_cube:
        cone = Cone.of(domain.points.dimension + 1)
        numbers = ((cone.points[:, 1:] > 0) << np.arange(domain.points.dimension)).sum(axis=1) + 1
        branches = cone.tree().branches(workers.deadline)
    else:
        numbers = np.arange(domain.size) + 1
        branches = Tree.of(domain.points, UnitKind()).branches(workers.deadline, start=[1])
    named = dict(enumerate(numbers.tolist(), 1))
    named |= {-decision: -number for decision, number in named.items()}
    return (_branch_step(branch, named) for branch in branches)


def _branch_step(branch: Branch, named: dict[int, int]) -> Step:
    path = [named[decision] for decision in branch.path]
    if branch.witness is None:
        return {"rule": "leaf", "path": path, "weights": [*map(number_text, branch.weights or ())]}
    return {
        "rule": "dead end",
        "path": path,
        "sides": [named[decision] for decision in branch.witness],
        "multipliers": list(map(number_text, branch.witness.values())),
    }


def _class_steps(
    domain: Domain, architecture: Architecture, workers: Workers, decide: Decide, settle: Settle
) -> Iterator[Step]:
    """A network: each class with its own evidence. The counting kernels only say what to ask."""
    enumerator, layers = Enumerator(UnitKind(), workers, decide), architecture.layer_widths
    orbits, family = Orbits(domain, architecture), enumerator.family(domain, layers)
    yield from ({"rule": "input map", **input_map} for input_map in orbits.input_maps)
    first, computed = np.zeros_like(orbits.codes), np.zeros(len(orbits.codes), dtype=bool)
    for orbit in orbits.members:
        first[orbit], computed[orbit] = orbit[0], orbits.function(orbit[0]) in family
    codes = np.unique(first)
    networks = _quick_networks(domain, layers, codes[computed[codes]], enumerator, workers, decide)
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
        network = networks(code)
        verdict, steps = ("yes", steps_for(network)) if network else settle(architecture, data)
        yield {"rule": "class", "labels": data.label_strings(), "verdict": verdict}
        yield from steps


def _needed_values(code: int, computed: Bits) -> int:
    """A minimal set of values that no computed function shares: one refutation serves many."""
    differences: Integers = np.flatnonzero(computed) ^ code
    kept = len(computed) - 1
    for bit in reversed(range(kept.bit_length())):
        if (differences & (kept ^ 1 << bit)).all():
            kept ^= 1 << bit
    return kept


def _quick_networks(
    domain: Domain,
    layers: tuple[int, ...],
    tables: Integers,
    enumerator: Enumerator,
    workers: Workers,
    decide: Decide,
) -> Callable[[int], Network | None]:
    """With one output, the covering kernel finds most networks far sooner than SAT."""
    if layers[-1] > 1:
        return lambda _: None
    covers = enumerator.coverer(enumerator.units(domain), layers).covers(tables, workers)
    rows = zip(tables.tolist(), covers.widths.tolist(), covers.tables.tolist(), strict=True)
    found = {table: (row[0], row[1 : 1 + width]) for table, width, row in rows if width}
    assembler = Assembler(domain, decide, workers.deadline)
    return lambda table: assembler.network(layers, *found[table]) if table in found else None
