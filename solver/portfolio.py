"""Deciding an architecture with hidden units: which searches run, and their shares of the time."""

from typing import Any

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError
from threshcap.models.base.matrices import Indices
from threshcap.models.composition import padded
from threshcap.models.evidence import Refutation, Witness
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN
from threshcap.solver.heuristics.constructions import direct_search
from threshcap.solver.heuristics.gradient_descent import descent_search
from threshcap.solver.milp.big_m import milp_search
from threshcap.solver.milp.relu import relu_search
from threshcap.solver.runtime.time_slices import Entrant, Search, finish, race
from threshcap.solver.sat.search import sat_search
from threshcap.solver.separability.fit_network import idle_network
from threshcap.solver.separability.fit_neuron import contradiction

__all__ = ["decide_network", "network_search"]

_NARROWER_WIDTHS = (3, 6)


def decide_network(
    architecture: Architecture, data: LabelledPoints, engine: str, deadline: Deadline
) -> Network | Witness | Refutation | None:
    """None means that the engine gave up, which only MILP does."""
    if witness := contradiction(data, *range(data.outputs)):
        return witness
    return finish(network_search(architecture, data, engine, deadline), deadline)


def network_search(
    architecture: Architecture, data: LabelledPoints, engine: str, deadline: Deadline
) -> Search[Network | Refutation]:
    """For labels with no contradictory rows."""
    kinds = {spec.kind for spec in architecture.units}
    is_plain = kinds == {PLAIN} and not architecture.has_shared_weights
    is_finite = all(kind.values for kind in kinds)
    if engine == "milp" and not is_plain and not is_finite:
        raise InputError("--engine milp needs plain unshared units, or finite sets of --weights")
    if engine == "sat" and architecture.has_relu:
        raise InputError("--engine sat does not support --hidden relu")
    distinct, origins = data.distinct()
    if not len(origins):
        return idle_network(architecture)
    if architecture.has_relu:
        return (yield from relu_search(architecture, distinct, deadline))

    widths = architecture.plain_widths
    # On a few 0/1 points and a few units, SAT is itself the best finder.
    is_short = len(origins) <= 64
    is_boolean = is_short and np.isin(distinct.points.rows, (0, 1)).all()
    finder_share = 0.2 if is_boolean and len(architecture.units) <= 8 else 1
    entrants: list[Entrant[Any]] = []
    if engine == "auto" and widths:
        entrants.append(Entrant(direct_search(widths, distinct, deadline), share=100))
    if engine != "milp":
        entrants += [
            Entrant(_narrowed(widths, cap, distinct, origins, deadline), share=0.25)
            for cap in _NARROWER_WIDTHS
            if widths and max(widths[1:-1], default=0) > cap + 2
        ]
        entrants.append(Entrant(sat_search(architecture, distinct, origins, deadline)))
    if engine == "auto" and is_plain:
        search = descent_search(architecture, distinct, deadline)
        entrants.append(Entrant(search, 0.4 * finder_share, delay=0.1 * is_short))
    if engine != "sat" and is_plain:
        search = milp_search(architecture, distinct, deadline)
        entrants.append(Entrant(search, 0.1 * finder_share, delay=3 / finder_share))
    if engine != "sat" and is_finite:
        entrants.append(Entrant(_by_integer_program(architecture, distinct, deadline), delay=2))
    return (yield from race(entrants))


def _by_integer_program(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> Search[Network | Refutation]:
    from threshcap.solver.milp.integer_model import finite_search

    return (yield from finite_search(architecture, data, deadline))


def _narrowed(
    widths: tuple[int, ...], cap: int, data: LabelledPoints, origins: Indices, deadline: Deadline
) -> Search[Network]:
    """SAT is slow on wide layers, and a network that fits narrower ones is a yes all the same."""
    narrow = Architecture.layered([widths[0], *(min(w, cap) for w in widths[1:-1]), widths[-1]])
    outcome = yield from sat_search(narrow, data, origins, deadline)
    return padded(outcome.layers, widths) if isinstance(outcome, Network) else None
