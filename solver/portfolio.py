"""An algorithm portfolio for networks: which searches run, and their shares of the time."""

from collections.abc import Callable, Container
from functools import partial
from itertools import count
from typing import Any, NamedTuple, TypeVar

from threshcap.models.architecture import Architecture, check_connections
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError
from threshcap.models.base.matrices import Indices
from threshcap.models.evidence import Refutation, Witness
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import PLAIN
from threshcap.solver.branching.search import branching_beside_sat, head_start, suits_branching
from threshcap.solver.heuristics.constructions import direct_search, sawtooth_search
from threshcap.solver.heuristics.gradient_descent import descent_search
from threshcap.solver.heuristics.tied_inputs import tied_search
from threshcap.solver.relu.constructions import direct_relu_search
from threshcap.solver.relu.search import MAX_PARAMETERS, piece_search
from threshcap.solver.runtime.time_slices import Entrant, Search, finish, race, run_while
from threshcap.solver.sat.search import Sharding, no_sharding, sat_search
from threshcap.solver.separability.fit_network import idle_network
from threshcap.solver.separability.fit_neuron import contradiction

__all__ = [
    "METHODS",
    "Instance",
    "Method",
    "decide_network",
    "is_decidable",
    "network_search",
    "within_default_effort",
]

Result = TypeVar("Result")

_DESCENT_SLICES_PER_ROW = 100
_FEW_ROWS = 64
_WEIGHTS_IN_REACH = 30  # Of the hidden units but one, for a complete search within seconds.


class Instance(NamedTuple):
    """What a method is given: distinct labelled points, and their rows in the user's input."""

    architecture: Architecture
    data: LabelledPoints
    origins: Indices
    deadline: Deadline
    sharding: Sharding
    start: Network | None
    has_branching: bool  # Whether the search that branches on hyperplanes runs, with SAT beside it.


class Method(NamedTuple):
    """A search, the architectures that it `takes`, and the `engines` that run it.

    Its `share` of the time is relative to the others', and may depend on the instance and on the
    seconds that it has had. It starts once a search with a share of 1 has run for `delay` seconds.
    It may give up at once, if the points do not suit it.
    """

    name: str
    takes: Callable[[Architecture], object]
    search: Callable[[Instance], Search[Any]]
    engines: tuple[str, ...] = ("auto",)
    share: float | Callable[[Instance, float], float] = 1
    delay: float = 0

    def entrant(self, given: Instance) -> Entrant[Any]:
        share = partial(self.share, given) if callable(self.share) else self.share
        return Entrant(self.search(given), share, self.delay)


def _has_thresholds(architecture: Architecture) -> bool:
    return not architecture.has_relu


def _is_relu_layer(architecture: Architecture) -> bool:
    return architecture.has_relu and len(architecture.layer_widths) == 2


def is_decidable(architecture: Architecture) -> bool:
    """Whether some search for it is complete."""
    if not architecture.has_relu:
        return True
    width, *later = architecture.layer_widths
    return later == [1] and width * (architecture.inputs + 1) <= MAX_PARAMETERS


def _is_plain(architecture: Architecture) -> bool:
    """Whether all units are the paper's, each with weights of its own."""
    kinds = {spec.kind for spec in architecture.units}
    return kinds == {PLAIN} and not architecture.has_shared_weights and not architecture.has_relu


def _is_finite(architecture: Architecture) -> bool:
    """Whether every unit takes its weights from a finite set, with no other condition."""
    kinds = {spec.kind for spec in architecture.units}
    return all(kind.values for kind in kinds) and not architecture.has_side_conditions


def _construction(given: Instance) -> Search[Network]:
    architecture, data, deadline = given.architecture, given.data, given.deadline
    if architecture.has_relu:
        return direct_relu_search(architecture, data, deadline)
    if widths := architecture.plain_widths:
        return direct_search(widths, data, deadline)
    return sawtooth_search(architecture, data, deadline)


def _construction_share(given: Instance, seconds: float) -> float:
    """In effect it runs first. In many dimensions, though, its later sweeps seldom succeed."""
    points = given.data.points
    return 100 if seconds < 0.005 or points.is_cube or points.dimension <= 2 else 1


def _tied_inputs(given: Instance) -> Search[Network]:
    search = partial(network_search, engine="auto", deadline=given.deadline)
    return tied_search(given.architecture, given.data, search)


def within_default_effort(
    descent: Search[Result], architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> Search[Result]:
    """Where no search is sure to end, a descent runs only for a while, or up to a time limit."""
    if is_decidable(architecture) or deadline.is_set:
        return descent
    slices, most = count(), _DESCENT_SLICES_PER_ROW * min(len(data.points), 200)
    return run_while(descent, lambda: next(slices) < most)


def _descent(given: Instance) -> Search[Network]:
    question = given.architecture, given.data, given.deadline
    return within_default_effort(descent_search(*question, given.start), *question)


def _descent_share(given: Instance, seconds: float) -> float:
    """The smaller the network, the sooner the time is better given to the complete searches."""
    architecture = given.architecture
    first, hidden = architecture.units[0], len(architecture.units) - len(architecture.output_nodes)
    weights = max(hidden, first.kind.weight_count(len(first.sources)) + 1)
    is_plain, rows = first.kind == PLAIN and not architecture.has_relu, len(given.data.points)
    size = (
        (max(0.1, hidden - 1) if is_plain else 2 * max(1, hidden - 1)) * weights / _WEIGHTS_IN_REACH
    )
    patience = size**3 * max(1, rows / 1000)
    # On many rows, most networks that exist are found within the first moments.
    eagerness = 4 if rows > _FEW_ROWS and seconds < 0.1 * size else 1
    return eagerness * max(0.05, min(4, max(0.3, size)) / (1 + seconds / patience))


def _sat(given: Instance) -> Search[Network | Refutation]:
    return None if given.has_branching else (yield from sat_search(*given[:5]))


def _branching_share(given: Instance, seconds: float) -> float:
    """Low while the descent may still make its kernel needless, and then high for a second."""
    start = head_start(given.data)
    return 0.5 if seconds < start else 4 if seconds < start + 1 else 2


def _branching(given: Instance) -> Search[Network | Refutation]:
    return (yield from branching_beside_sat(*given[:5])) if given.has_branching else None


def _relu_pieces(given: Instance) -> Search[Network | Refutation]:
    return piece_search(given.architecture, given.data, given.origins, given.deadline)


def _big_m(given: Instance) -> Search[Network]:
    from threshcap.solver.milp.big_m import milp_search, relu_search

    search = relu_search if given.architecture.has_relu else milp_search
    return search(given.architecture, given.data, given.deadline)


def _integer_program(given: Instance) -> Search[Network]:
    from threshcap.solver.milp.integer_model import integer_search

    return (yield from integer_search(given.architecture, given.data, given.deadline))


METHODS = (
    Method(
        "construction",
        lambda a: _has_thresholds(a) or _is_relu_layer(a),
        _construction,
        share=_construction_share,
    ),
    # The tied question is far smaller, so it ends soon either way.
    Method("tied inputs", _has_thresholds, _tied_inputs, share=2),
    Method("descent", lambda _: True, _descent, share=_descent_share, delay=0.01),
    Method("branching", _has_thresholds, _branching, share=_branching_share),
    Method("SAT", _has_thresholds, _sat, ("auto", "sat")),
    Method("SAT on ReLU pieces", _is_relu_layer, _relu_pieces, ("auto", "sat")),
    # These two find nothing that the descent does not find sooner, so they run only if asked for.
    Method("big-M", lambda a: _is_plain(a) or _is_relu_layer(a), _big_m, ("milp",)),
    Method("integer program", _is_finite, _integer_program, ("milp",)),
)


def decide_network(
    architecture: Architecture,
    data: LabelledPoints,
    engine: str,
    deadline: Deadline,
    sharding: Sharding = no_sharding,
    start: Network | None = None,
) -> Network | Witness | Refutation | None:
    """Find a network that computes the labels, or evidence that none does.

    Returns None if every search gave up, which only the big-M programs do. For ReLU units it may
    raise `Unfinished`.
    """
    if witness := contradiction(data, *range(data.outputs)):
        return witness
    return finish(network_search(architecture, data, engine, deadline, sharding, start), deadline)


def network_search(
    architecture: Architecture,
    data: LabelledPoints,
    engine: str,
    deadline: Deadline,
    sharding: Sharding = no_sharding,
    start: Network | None = None,
    without: Container[str] = (),
) -> Search[Network | Refutation]:
    """Race the methods that take the architecture, as `engine` allows, for the first answer.

    The labels must have no contradictory rows. The descent begins from any `start`, and the
    methods named in `without` are left out.
    """
    methods = [m for m in METHODS if engine in m.engines and m.takes(architecture)]
    if not methods:
        raise InputError(_why_no_method(architecture, engine))
    check_connections(0, architecture.widths or ())
    distinct, origins = data.distinct()
    if not len(origins):
        return idle_network(architecture)
    branches = (
        engine == "auto" and "branching" not in without and suits_branching(architecture, distinct)
    )
    given = Instance(architecture, distinct, origins, deadline, sharding, start, branches)
    entrants = [method.entrant(given) for method in methods if method.name not in without]
    outcome: Network | Refutation | None = yield from race(entrants)
    if outcome is None and _is_finite(architecture):
        # CP-SAT found nothing, which is no proof. The SAT search decides.
        outcome = yield from _sat(given)
    if outcome is None and architecture.has_relu and engine != "milp":
        advice = "; --time-limit allows a longer search" * (
            engine == "auto" and not deadline.is_set
        )
        raise Unfinished(_why_undecided(architecture) + advice)
    return outcome


def _why_no_method(architecture: Architecture, engine: str) -> str:
    if architecture.has_relu:
        return f"--engine {engine} takes only one hidden layer of ReLU units"
    if architecture.has_side_conditions:
        return "--engine milp supports neither --fan-in nor a fixed gate"
    return "--engine milp needs plain unshared units, or finite sets of --weights"


def _why_undecided(architecture: Architecture) -> str:
    if not _is_relu_layer(architecture):
        return "no ReLU network was found, and a refutation takes only one hidden layer"
    if architecture.layer_widths[0] * (architecture.inputs + 1) > MAX_PARAMETERS:
        limit = f"at most {MAX_PARAMETERS:,} hidden weights and biases"
        return f"no ReLU network was found, and a refutation takes {limit}"
    return "each output fits alone, but no ReLU network was found for all together"
