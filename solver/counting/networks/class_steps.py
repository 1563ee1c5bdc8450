"""Evidence class by class: a network or a refutation for one function of each."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.evidence import Step, steps_for
from threshcap.models.network import Network
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import PLAIN
from threshcap.solver.counting.base.domain import Domain, Function
from threshcap.solver.counting.base.limits import QUICK
from threshcap.solver.counting.networks.backward import Assembler
from threshcap.solver.counting.networks.families import FunctionFamily
from threshcap.solver.counting.networks.methods import FunctionCounter
from threshcap.solver.counting.networks.one_output import OneOutputSearch
from threshcap.solver.counting.networks.small_orbits import Orbits
from threshcap.solver.counting.networks.unit_by_unit import UnitByUnit

__all__ = ["Settle", "class_steps"]

# The verdict on one function, and the steps of its own certificate.
Settle = Callable[[Architecture, LabelledPoints], tuple[str, Iterable[Step]]]


def class_steps(
    domain: Domain, family: FunctionFamily, counter: FunctionCounter, settle: Settle
) -> Iterator[Step]:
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
    domain: Domain, codes: Integers, counter: FunctionCounter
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
    layers = architecture.layer_widths
    covers = OneOutputSearch(PLAIN, workers, decide).covers(domain, layers, codes)
    rows = zip(codes.tolist(), covers.widths.tolist(), covers.tables.tolist(), strict=True)
    found = {(table,): (row[0], row[1 : 1 + width]) for table, width, row in rows if width}
    assembler = Assembler(domain, decide, workers.deadline)
    return lambda tables: assembler.network(layers, *found[tables]) if tables in found else None
