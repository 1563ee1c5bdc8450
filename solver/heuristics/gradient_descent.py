"""Finding networks of any kind and wiring by gradient descent.

These searches are seeded and never read the clock. They yield at least every four steps.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints, PointSet, numbered
from threshcap.solver.heuristics.exact_weights import exact_network, float_weights
from threshcap.solver.heuristics.float_network import FloatNetwork, ScaledPoints, can_descend
from threshcap.solver.heuristics.training import Fit, Recipe, Trainer, hidden_widths
from threshcap.solver.runtime.time_slices import Search, run_while
from threshcap.solver.separability.weight_problem import WeightProblem

__all__ = ["descent_search", "fewer_errors", "narrower_networks", "neuron_weights"]

_RECIPES = (
    Recipe(),
    # Strong decay keeps the units soft, which leaves poor local minima.
    Recipe(rate=0.4, decay=0.01, bump=5, forget=0.03, finite_rate=0.15, spare=0.3),
    # Weak decay lets them grow sharp, for fine structure in few dimensions.
    Recipe(decay=0.0005, bump=3, forget=0.01, leak=0.015, finite_rate=0.05, softness=1, cycles=10),
    Recipe(rate=0.13, decay=0.001, bump=0.8, forget=0.007, margin=1.5, leak=0.04, spare=0.2),
)
# Where no network fits, the emphasis must stay small, or the outliers take over.
_TOLERANT = Recipe(decay=0.0005, bump=0.1, forget=0.1, leak=0.003, cycles=3)
_PATIENCE = 50  # The yields after which a network counts as hard to improve, and is made exact.
_SLICES_PER_VALUE = 10
_LONGER = 1.4  # How much longer the runs are in each round of the recipes.


def _recipes(*first: Recipe) -> Iterator[Recipe]:
    for turn in count():
        for recipe in (*first, *_RECIPES):
            yield recipe._replace(
                steps=recipe.steps * _LONGER**turn, rows=recipe.rows * _LONGER**turn
            )


def descent_search(
    architecture: Architecture,
    data: LabelledPoints,
    deadline: Deadline,
    start: Network | None = None,
) -> Search[Network]:
    """Search until a network is found. Gives up only if the question is too large to begin.

    A `start` has the same architecture, or wider hidden layers.
    """
    if not can_descend(architecture, len(data.points)):
        return None
    trainer = Trainer(ScaledPoints(data, deadline), architecture)
    warm = float_weights(trainer.network_of(start.architecture), start) if start else None
    for turn, recipe in enumerate(_recipes()):
        if (yield from trainer.attempt(recipe, None if turn % 2 else warm)) and trainer.best:
            if network := exact_network(trainer.best):
                return network
            trainer.best = None
    return None


def neuron_weights(problem: WeightProblem) -> Search[Sequence[int]]:
    """Search for one unit's weights from a finite set, for longer on a larger problem."""
    rows, deadline = problem.rows, problem.deadline
    neuron = Architecture.layered([rows.shape[1] - 1, 1], replace(problem.kind, degree=1))
    points = PointSet(rows, numbered("x", neuron.inputs))
    data = LabelledPoints(points, problem.fires.astype("int8")[:, None], ("y",))
    slices = count(1)

    def goes_on() -> bool:
        deadline.spend(400 + rows.size // 300)
        return next(slices) < _SLICES_PER_VALUE * rows.size

    network = yield from run_while(descent_search(neuron, data, deadline), goes_on)
    return network.units[0].weights if network else None


def fewer_errors(
    architecture: Architecture,
    data: LabelledPoints,
    deadline: Deadline,
    start: Network | None = None,
) -> Iterator[Network | None]:
    """Yield networks with ever fewer wrong rows, and None after each slice of work."""
    if not can_descend(architecture, len(data.points)):
        return
    trainer = Trainer(ScaledPoints(data, deadline), architecture)
    warm = float_weights(trainer.network_of(start.architecture), start) if start else None
    shown, waited = None, 0
    for turn, recipe in enumerate(_recipes(_TOLERANT)):
        trainer.gives_up_rows = turn % 4 != 2
        goes_on = turn % 2 == (0 if start else 1)
        for _ in trainer.attempt(recipe, (trainer.best or warm) if goes_on else None):
            waited += 1
            if trainer.best and trainer.best is not shown and waited >= _PATIENCE:
                shown, waited = trainer.best, 0
                yield exact_network(shown)
            yield None
        if trainer.best and not trainer.best.errors:
            yield exact_network(trainer.best)
            trainer.aim(architecture)  # Floating point has misled.


def narrower_networks(
    narrowest: Architecture,
    data: LabelledPoints,
    deadline: Deadline,
    bounds: Callable[[], tuple[int, Network | None]],
    start: Network | None = None,
) -> Iterator[Network | None]:
    """Yield networks with an ever narrower hidden layer, and None after each slice of work.

    It doubles the width until a network fits, and then deletes one unit after another. `bounds`
    gives the least width that is still possible, and the narrowest network that anyone has found.
    A `start` need not fit the labels.
    """
    trainer = Trainer(ScaledPoints(data, deadline), narrowest)
    fit = yield from _first_fit(trainer, bounds, start)
    shown = None
    while fit:
        lower, known = bounds()
        if known and _width(known) < _width(fit.network):
            fit = shown = float_weights(trainer.network_of(known.architecture), known)
        width = _width(fit.network)
        is_urgent = not known or 3 * width < 2 * _width(known) or width <= lower
        if fit is not shown and is_urgent:
            yield exact_network(shown := fit)
        if width <= lower:
            return
        trainer.aim(narrowest.with_hidden_width(width - 1))
        for waited, _ in enumerate(_until_fitted(trainer, fit)):
            yield exact_network(shown := fit) if waited == _PATIENCE and fit is not shown else None
            if (known := bounds()[1]) and _width(known) < width:
                break
        else:
            fit = trainer.best


def _width(network: Network | FloatNetwork) -> int:
    return hidden_widths(network.architecture)[0]


def _until_fitted(trainer: Trainer, wider: Fit) -> Iterator[None]:
    """Go on from a wider fit, and now and then afresh."""
    for turn, recipe in enumerate(_recipes()):
        if (yield from trainer.attempt(recipe, None if turn % 4 == 3 else wider)):
            return


def _first_fit(
    trainer: Trainer, bounds: Callable[[], tuple[int, Network | None]], start: Network | None
) -> Search[Fit]:
    """Double the width, with ever longer runs, until a network fits or a known one is reached."""
    narrowest, rows = trainer.target, trainer.rows
    for recipe in _recipes():
        width, steps = _width(start) if start else max(2, bounds()[0]), recipe.steps
        while can_descend(architecture := narrowest.with_hidden_width(width), rows):
            if (known := bounds()[1]) and _width(known) <= width:
                return float_weights(trainer.network_of(known.architecture), known)
            trainer.aim(architecture)
            warm = float_weights(trainer.network_of(architecture), start) if start else None
            if (yield from trainer.attempt(recipe._replace(steps=steps, spare=0, cycles=0), warm)):
                return trainer.best
            if width >= rows:
                break
            width, steps, start = 2 * width + (narrowest.readout == "majority"), steps * 1.2, None
        if trainer.best is None:
            return None
    return None
