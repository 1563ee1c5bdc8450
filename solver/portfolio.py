"""An algorithm portfolio for networks: which searches run, and their shares of the time."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError
from threshcap.models.base.matrices import Indices
from threshcap.models.composition import padded
from threshcap.models.evidence import Refutation, Witness
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN
from threshcap.solver.heuristics.constructions import direct_search, sawtooth_search
from threshcap.solver.heuristics.gradient_descent import descent_search
from threshcap.solver.heuristics.tied_inputs import tied_search
from threshcap.solver.milp.big_m import milp_search
from threshcap.solver.milp.relu import relu_search
from threshcap.solver.relu.constructions import direct_relu_search
from threshcap.solver.relu.search import MAX_PARAMETERS, piece_search
from threshcap.solver.runtime.time_slices import Entrant, Search, finish, race
from threshcap.solver.sat.search import Sharding, no_sharding, sat_search
from threshcap.solver.separability.fit_network import idle_network
from threshcap.solver.separability.fit_neuron import contradiction

__all__ = ["decide_network", "network_search"]

_NARROWER_WIDTHS = (3, 6)
_NARROWER_RELU_WIDTHS = (2, 3, 4, 6)
_FEW_ROWS = 64
_FEW_UNITS = 8

# Shares of the time, beside a share of 1 for the SAT search, which alone can refute.
_CONSTRUCTION_SHARE = 100  # It ends within moments, so in effect it runs first.
_TIED_SHARE = 2  # Its question is far smaller, so it ends soon either way.
_NARROWED_SHARE = 0.25
_DESCENT_SHARE = 0.4
_BIG_M_SHARE = 0.1
_RELU_BIG_M_SHARE = 0.5
_SMALL_QUESTION_FACTOR = 0.2  # On a few 0/1 points and a few units, SAT also finds best.

# The seconds that the SAT search has to itself first, since these are slow to start.
_DESCENT_DELAY = 0.1
_BIG_M_DELAY = 3
_RELU_BIG_M_DELAY = 1
_INTEGER_PROGRAM_DELAY = 2


def decide_network(
    architecture: Architecture,
    data: LabelledPoints,
    engine: str,
    deadline: Deadline,
    sharding: Sharding = no_sharding,
) -> Network | Witness | Refutation | None:
    """Find a network that computes the labels, or evidence that none does.

    Returns None if every search gave up, which only the big-M programs do. For ReLU units it may
    raise `Unfinished`.
    """
    if witness := contradiction(data, *range(data.outputs)):
        return witness
    return finish(network_search(architecture, data, engine, deadline, sharding), deadline)


def network_search(
    architecture: Architecture,
    data: LabelledPoints,
    engine: str,
    deadline: Deadline,
    sharding: Sharding = no_sharding,
) -> Search[Network | Refutation]:
    """Race the searches that suit the architecture, as `engine` allows, for the first answer.

    The labels must have no contradictory rows.
    """
    if engine == "milp" and architecture.has_side_conditions:
        raise InputError("--engine milp supports neither --fan-in nor a fixed gate")
    if engine == "milp" and not _is_plain(architecture) and not _is_finite(architecture):
        raise InputError("--engine milp needs plain unshared units, or finite sets of --weights")
    distinct, origins = data.distinct()
    if not len(origins):
        return idle_network(architecture)
    if architecture.has_relu:
        return (yield from _relu_race(architecture, distinct, origins, engine, deadline))
    entrants: list[Entrant[Any]] = []
    if engine == "auto":
        entrants += _heuristic_entrants(architecture, distinct, deadline)
    if engine != "milp":
        entrants += _narrowed_entrants(architecture, distinct, origins, deadline)
        entrants.append(Entrant(sat_search(architecture, distinct, origins, deadline, sharding)))
    if engine != "sat":
        entrants += _milp_entrants(architecture, distinct, deadline)
    outcome: Network | Refutation | None = yield from race(entrants)
    if outcome is None and _is_finite(architecture):
        # CP-SAT found nothing, which is no proof. The SAT search decides.
        outcome = yield from sat_search(architecture, distinct, origins, deadline, sharding)
    return outcome


def _heuristic_entrants(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> Iterator[Entrant[Any]]:
    if widths := architecture.plain_widths:
        yield Entrant(direct_search(widths, data, deadline), _CONSTRUCTION_SHARE)
    else:
        yield Entrant(sawtooth_search(architecture, data, deadline), _CONSTRUCTION_SHARE)
    search = partial(network_search, engine="auto", deadline=deadline)
    yield Entrant(tied_search(architecture, data, search), _TIED_SHARE)
    if _is_plain(architecture):
        share = _DESCENT_SHARE * _finder_factor(architecture, data)
        delay = _DESCENT_DELAY if len(data.points) <= _FEW_ROWS else 0
        yield Entrant(descent_search(architecture, data, deadline), share, delay)


def _narrowed_entrants(
    architecture: Architecture, data: LabelledPoints, origins: Indices, deadline: Deadline
) -> Iterator[Entrant[Any]]:
    widths = architecture.plain_widths
    for cap in _NARROWER_WIDTHS:
        if widths and max(widths[1:-1], default=0) > cap + 2:
            yield Entrant(_narrowed(widths, cap, data, origins, deadline), _NARROWED_SHARE)


def _milp_entrants(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> Iterator[Entrant[Any]]:
    if _is_plain(architecture):
        factor = _finder_factor(architecture, data)
        search = milp_search(architecture, data, deadline)
        yield Entrant(search, _BIG_M_SHARE * factor, _BIG_M_DELAY / factor)
    if _is_finite(architecture):
        program = _by_integer_program(architecture, data, deadline)
        yield Entrant(program, delay=_INTEGER_PROGRAM_DELAY)


def _relu_race(
    architecture: Architecture,
    data: LabelledPoints,
    origins: Indices,
    engine: str,
    deadline: Deadline,
) -> Search[Network | Refutation]:
    """Race the searches for a ReLU layer. Raises `Unfinished` if they all give up."""
    full, entrants = architecture.layer_widths[0], list[Entrant[Any]]()
    if engine == "auto":
        search = direct_relu_search(architecture, data, deadline)
        entrants.append(Entrant(search, _CONSTRUCTION_SHARE))
    widths = [width for width in _NARROWER_RELU_WIDTHS if width < full] + [full]
    for width in widths if engine != "milp" else []:
        if width * (architecture.inputs + 1) <= MAX_PARAMETERS:
            share = 1 if width == full else _NARROWED_SHARE
            entrants.append(
                Entrant(piece_search(architecture, width, data, origins, deadline), share)
            )
    if engine != "sat":
        share = _RELU_BIG_M_SHARE * _finder_factor(architecture, data)
        entrants.append(
            Entrant(relu_search(architecture, data, deadline), share, _RELU_BIG_M_DELAY)
        )
    outcome: Network | Refutation | None = yield from race(entrants)
    if outcome is not None or engine == "milp":
        return outcome
    if full * (architecture.inputs + 1) > MAX_PARAMETERS:
        limit = f"at most {MAX_PARAMETERS:,} hidden weights and biases"
        raise Unfinished(f"no ReLU network was found, and a refutation takes {limit}")
    raise Unfinished("each output fits alone, but no ReLU network was found for all together")


def _is_plain(architecture: Architecture) -> bool:
    """Whether all units are the paper's, each with weights of its own."""
    kinds = {spec.kind for spec in architecture.units}
    return kinds == {PLAIN} and not architecture.has_shared_weights


def _is_finite(architecture: Architecture) -> bool:
    """Whether every unit takes its weights from a finite set, with no other condition."""
    kinds = {spec.kind for spec in architecture.units}
    return all(kind.values for kind in kinds) and not architecture.has_side_conditions


def _finder_factor(architecture: Architecture, data: LabelledPoints) -> float:
    """What the shares of the searches that can only say yes are multiplied by."""
    is_small = len(data.points) <= _FEW_ROWS and len(architecture.units) <= _FEW_UNITS
    return _SMALL_QUESTION_FACTOR if is_small and np.isin(data.points.rows, (0, 1)).all() else 1


def _by_integer_program(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> Search[Network]:
    from threshcap.solver.milp.integer_model import integer_search

    return (yield from integer_search(architecture, data, deadline))


def _narrowed(
    widths: tuple[int, ...], cap: int, data: LabelledPoints, origins: Indices, deadline: Deadline
) -> Search[Network]:
    """Search by SAT with no layer wider than `cap`, and pad what it finds to `widths`.

    SAT is slow on wide layers, and a network that fits narrower ones is a yes all the same.
    """
    narrow = Architecture.layered([widths[0], *(min(w, cap) for w in widths[1:-1]), widths[-1]])
    outcome = yield from sat_search(narrow, data, origins, deadline)
    return padded(outcome.layers, widths) if isinstance(outcome, Network) else None
