"""Training many starts of a network by Adam, while hidden units are added and deleted."""

from collections.abc import Generator
from math import ceil
from operator import add
from typing import NamedTuple

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.matrices import Bits, Floats, Indices
from threshcap.solver.heuristics.float_network import Batch, FloatLayer, FloatNetwork, ScaledPoints
from threshcap.solver.heuristics.noisy_units import Loss, loss_gradient

__all__ = ["Fit", "Recipe", "Trainer", "hidden_widths"]

# Below so many values in an array, NumPy's time goes into calls, so further starts are nearly free.
_VALUES_PER_STEP = 10_000
_MAX_STARTS = 16
_STEPS_PER_CHECK = 4
_MOMENTUM, _MEMORY = 0.85, 0.99
_SPARSITY = 4
_MANY_WEIGHTS, _MANY_UNITS = 40, 25
_NEAR_MISS = 0.01  # The share of wrong rows that sharper units may mend.
_MAX_SPARE_UNITS = 8
_WIDE = 50  # A layer of so many units gains nothing by starting with a few more.
_MAX_DELETIONS_TRIED = 16
_STAGE = 0.35  # The part of a run's steps that is spent at each width above the wanted one.

Training = Generator[None, None, bool]  # It returns whether every row is right.


class Recipe(NamedTuple):
    """The settings of one attempt.

    A wrong row's emphasis grows by `bump` at each check, and all relax by the share `forget`.
    Real weights shrink by the share `decay` at first, and less as a run goes on. An attempt starts
    with the share `spare` of extra hidden units. In each of its `cycles` it then adds one, and
    deletes one again. Larger data is seen in batches of `rows`.
    """

    steps: float = 250
    rows: float = 2000
    rate: float = 0.25
    finite_rate: float = 0.1
    decay: float = 0.003
    bump: float = 1.5
    forget: float = 0.015
    margin: float = 1.2
    leak: float = 0.03
    softness: float = 0.3
    spare: float = 0.7
    cycles: int = 6


class Fit(NamedTuple):
    """One start's weights, which the kinds of unit allow, and their number of wrong rows."""

    network: FloatNetwork
    weights: Floats
    errors: int


def hidden_widths(architecture: Architecture) -> tuple[int, ...]:
    """The widths that may vary during training. A graph has none."""
    return (architecture.widths or architecture.skip_widths or ())[1:-1]


def _with_hidden_widths(architecture: Architecture, hidden: tuple[int, ...]) -> Architecture:
    if not hidden:
        return architecture
    widths = architecture.inputs, *hidden, len(architecture.output_nodes)
    return architecture.with_widths(widths)


class Trainer:
    """Trains towards a `target` architecture, and keeps the `best` fit of it.

    If it `gives_up_rows`, the hardest rows are left out of the loss: one fewer than that fit gets
    wrong. It is seeded and never reads the clock, and it yields every four steps.
    """

    def __init__(self, points: ScaledPoints, target: Architecture) -> None:
        self.best: Fit | None = None
        self.target, self.gives_up_rows = target, False
        self._points, self.rows = points, len(points.data.points)
        self._generator = np.random.default_rng(0)
        self._networks: dict[Architecture, FloatNetwork] = {}

    def aim(self, target: Architecture) -> None:
        self.target, self.best = target, None

    def network_of(self, architecture: Architecture) -> FloatNetwork:
        if architecture not in self._networks:
            if len(self._networks) > 2 * _MAX_SPARE_UNITS:
                self._networks.clear()
            self._networks[architecture] = FloatNetwork(architecture, self._points)
        return self._networks[architecture]

    def attempt(self, recipe: Recipe, start: Fit | None = None) -> Training:
        """Train from random weights, or from a `start` that is no narrower than the target."""
        wanted = hidden_widths(self.target)
        spare = [min(_MAX_SPARE_UNITS, ceil(w * recipe.spare)) * (w < _WIDE) for w in wanted]
        wider = tuple(map(add, wanted, spare))
        values = min(self.rows, recipe.rows) * len(self.target.units)
        starts = int(np.clip(_VALUES_PER_STEP // values, 1, _MAX_STARTS))
        if start:
            self._network, self._weights = start.network, np.tile(start.weights, (starts, 1))
        else:
            self._network = self.network_of(_with_hidden_widths(self.target, wider))
            self._weights = self._network.random_weights(starts, self._generator)
        self._emphasis = np.ones((starts, 1, self.rows), np.float32)
        self._batch_rows: Indices | slice = slice(None)
        for cycle in range(1 + recipe.cycles * bool(wanted)):
            if cycle:
                self._add_unit(int(self._generator.integers(len(wanted))))
            while (widths := hidden_widths(self._network.architecture)) != wanted:
                if cycle or not start:
                    yield from self._train(recipe, int(recipe.steps * _STAGE))
                self._delete_unit(int(np.argmax(np.divide(widths, wanted))))
                yield
            if (yield from self._train(recipe, int(recipe.steps))):
                return True
            if self._fewest <= max(3, _NEAR_MISS * self.rows) and (
                yield from self._sharpen(recipe)
            ):
                return True
        return False

    def _sharpen(self, recipe: Recipe) -> Training:
        """Try letting real weights grow fifty times larger, so that the steps become finer."""
        weights, emphasis, steps = self._weights, self._emphasis, int(recipe.steps * 0.75)
        self._weights, self._emphasis = weights.copy(), emphasis.copy()
        fits = yield from self._train(recipe._replace(decay=-8 / steps, leak=0), steps)
        self._weights, self._emphasis = weights, emphasis
        return fits

    def _train(self, recipe: Recipe, steps: int) -> Training:
        """Descend on batches of rows: all of them, or else the hardest and some random ones."""
        network, adam = self._network, _Adam(self._network, self._weights, recipe)
        leak = recipe.leak * min(1, _MANY_UNITS / len(self.target.units)) ** 2
        self._fewest = self.rows
        is_whole = self.rows <= 1.5 * recipe.rows
        period = steps if is_whole else _STEPS_PER_CHECK * ceil(self.rows / recipe.rows / 2 + 1)
        for first in range(0, steps, period):
            if not is_whole:
                wrong = self._check(network.all_rows)
                if wrong is None:
                    return True
                self._emphasis += recipe.bump * wrong
                self._choose_rows(int(recipe.rows))
            batch, emphasis = network.batch(self._batch_rows), self._emphasis[..., self._batch_rows]
            for step in range(first, min(steps, first + period)):
                if step % _STEPS_PER_CHECK == 0:
                    yield
                    if (wrong := self._check(batch)) is None:
                        return True
                    marks, phase = wrong.astype(np.float32), step / steps
                    emphasis *= 1 - recipe.forget
                    emphasis += recipe.bump * marks + recipe.forget
                    noise, softness = 0.25 / 100**phase, (recipe.softness * (1 - phase)) ** 2
                    loss = Loss(self._kept(emphasis), leak * marks, recipe.margin, noise, softness)
                    adam.enter(phase)
                adam.step(loss_gradient(network, self._weights, batch, loss))
            self._emphasis[..., self._batch_rows] = emphasis
        return False

    def _check(self, batch: Batch) -> Bits | None:
        """Return the true network's wrong rows, or None if the run is over."""
        network = self._network
        weights = network.allowed(self._weights)
        wrong = network.true_values(weights, batch)[1]
        if wrong.shape[2] < self.rows:
            return wrong
        errors = wrong.sum(axis=(1, 2))
        fewest = int(errors.min())
        self._fewest = min(self._fewest, fewest)
        if (not self.best or fewest < self.best.errors) and network.architecture == self.target:
            self.best = Fit(network, weights[errors.argmin()].copy(), fewest)
        return wrong if fewest else None

    def _kept(self, emphasis: Floats) -> Floats:
        """The emphasis, with 0 for the rows that are given up."""
        if not self.gives_up_rows or not self.best:
            return emphasis
        count = max(0, self.best.errors - 1) * emphasis.shape[2] // self.rows
        return emphasis * (emphasis <= np.partition(emphasis, -1 - count)[..., -1 - count, None])

    def _choose_rows(self, count: int) -> None:
        priority = self._emphasis.max(axis=(0, 1)) + 0.01 * self._generator.random(self.rows)
        priority[self._generator.integers(self.rows, size=count // 2)] = np.inf
        self._batch_rows = np.argpartition(priority, -count)[-count:]

    def _resized(self, depth: int, change: int) -> FloatNetwork:
        widths = list(hidden_widths(self._network.architecture))
        widths[depth] += change
        return self.network_of(_with_hidden_widths(self.target, tuple(widths)))

    def _add_unit(self, depth: int) -> None:
        narrow, wide = self._network, self._resized(depth, 1)
        layer, weights = (
            wide.layers[depth],
            wide.random_weights(len(self._weights), self._generator),
        )
        for reader in wide.layers[depth + 1 :]:
            reader.matrix(weights)[:] *= 0.3
        places = _places_without(wide, layer.nodes[-1])
        weights[:, places] = self._weights / narrow.one * wide.one[places]
        if depth == 0 and layer.kind.absorbs_negation:
            # The new unit is as sharp as its neighbour, and its plane passes through a wrong row.
            wrong = narrow.true_values(narrow.allowed(self._weights), narrow.all_rows)[1][:, 0]
            rows = np.argmax(wrong + self._generator.random(wrong.shape), axis=1)
            matrix = layer.matrix(weights)
            norms = np.linalg.norm(matrix[:, -2:, 1:], axis=2) + 1e-9
            matrix[:, -1] *= norms[:, :1] / norms[:, 1:]
            matrix[:, -1, 0] -= (matrix[:, -1] * layer.terms.values[:, rows].T).sum(axis=1)
        self._network, self._weights = wide, weights.clip(wide.low, wide.high)

    def _delete_unit(self, depth: int) -> None:
        """Delete the unit that is missed least, once its readers use their other terms for it.

        That is the optimal brain surgeon's step: regress each lost term on the remaining ones.
        """
        wide, narrow = self._network, self._resized(depth, -1)
        layer, batch = wide.layers[depth], wide.batch(self._batch_rows)
        values = wide.true_values(wide.allowed(self._weights), batch)[0]
        readers = [reader for reader in wide.layers if layer in reader.reads]
        inverses = [_inverse_gram(reader, batch, values) for reader in readers]
        columns = [readers[0].columns[node,] for node in layer.nodes]
        saliency = np.square(readers[0].matrix(self._weights)[..., columns]).sum(axis=1)
        saliency /= inverses[0][:, columns, columns]
        candidates = np.argsort(saliency.min(axis=0))[:_MAX_DELETIONS_TRIED]
        least, batch = np.full(len(self._weights), np.inf), narrow.batch(self._batch_rows)
        best = np.empty((len(self._weights), narrow.size), np.float32)
        for node in (layer.nodes[k] for k in candidates):
            self._points.deadline.check()
            weights = self._weights.copy()
            for reader, inverse in zip(readers, inverses, strict=True):
                lost = [column for monomial, column in reader.columns.items() if node in monomial]
                stand_ins = np.linalg.solve(inverse[:, lost][..., lost], inverse[:, lost])
                reader.matrix(weights)[:] -= reader.matrix(weights)[..., lost] @ stand_ins
            weights = (weights / wide.one).take(_places_without(wide, node), axis=1) * narrow.one
            weights = weights.clip(narrow.low, narrow.high)
            errors = narrow.true_values(narrow.allowed(weights), batch)[1].sum(axis=(1, 2))
            score = errors + self._generator.random(len(weights))
            best[score < least] = weights[score < least]
            least = np.minimum(least, score)
        self._network, self._weights = narrow, best


def _inverse_gram(reader: FloatLayer, batch: Batch, values: dict[FloatLayer, Floats]) -> Floats:
    hidden = reader.hidden_terms(values) + (not reader.kind.has_bias)
    direct = np.broadcast_to(batch.terms[reader], (len(hidden), *batch.terms[reader].shape))
    terms = np.concatenate([direct, hidden], axis=1, dtype=float)
    terms[:, 0] = reader.kind.has_bias
    gram = terms @ terms.transpose(0, 2, 1)
    return np.linalg.inv(gram + (1e-2 + 1e-10 * gram.max()) * np.eye(gram.shape[1]))


def _places_without(network: FloatNetwork, node: int) -> Indices:
    """The places of the weights that remain without this unit."""
    parts = []
    for layer in network.layers:
        places = np.arange(layer.start, layer.end).reshape(len(layer.nodes), -1)
        rows = [other != node for other in layer.nodes]
        parts.append(places[rows][:, [node not in monomial for monomial in layer.columns]].ravel())
    return np.concatenate(parts)


class _Adam:
    """Adam, with one second moment for each unit's bias, and one for all its weights."""

    def __init__(self, network: FloatNetwork, weights: Floats, recipe: Recipe) -> None:
        self._network, self._weights = network, weights
        biases = np.concatenate(
            [np.arange(layer.start, layer.end, len(layer.columns)) for layer in network.layers]
        )
        self._segments = np.column_stack([biases, biases + 1]).ravel()
        self._lengths = np.diff(self._segments, append=network.size)
        self._rates = np.full(network.size, recipe.rate, np.float32)
        self._decays = np.full(network.size, recipe.decay, np.float32)
        for layer in network.layers:
            if values := layer.kind.values:
                rate = recipe.finite_rate * (values[-1] - values[0]) / 2
                layer.matrix(self._rates)[:] = rate * layer.matrix(network.one)
                layer.matrix(self._rates)[:, 0] = 0.3 * recipe.finite_rate
                layer.matrix(self._decays)[:] = 0
            else:  # Adam moves every weight, so a unit with very many would overshoot.
                slower = min(
                    1, _MANY_WEIGHTS / layer.matrix(network.free).sum(axis=1).max(initial=1)
                )
                layer.matrix(self._rates)[:] *= slower
                layer.matrix(self._decays)[:] *= slower if recipe.decay > 0 else 1
        counts = np.add.reduceat(network.free, self._segments).repeat(self._lengths)
        self._factors = self._rates * np.sqrt(counts / (1 - _MEMORY)) * (1 - _MOMENTUM)
        self._decays *= network.free
        self._is_bounded = np.isfinite(network.low[network.free > 0]).any()
        self._first = np.zeros_like(weights)
        self._second = np.zeros((len(weights), len(self._segments)), np.float32)
        self._steps = 0

    def enter(self, phase: float) -> None:
        """Set what changes over a run. Weights beyond a fan-in shrink ever faster."""
        self._keep = 1 - self._decays * (1 - phase)
        self._shrinkage = [
            (
                layer.matrix(self._weights)[..., 1:],
                layer.matrix(self._rates)[:, 1:]
                * (_SPARSITY * phase)
                * ~self._network.strongest(layer, self._weights),
            )
            for layer in self._network.sparse_layers
        ]

    def step(self, gradient: Floats) -> None:
        weights, first, second = self._weights, self._first, self._second
        self._steps += 1
        first *= _MOMENTUM
        first += gradient
        second *= _MEMORY
        second += np.add.reduceat(gradient * gradient, self._segments, axis=1)
        change = np.sqrt((1 - _MEMORY**self._steps) / (second + 1e-20)).repeat(
            self._lengths, axis=1
        )
        change *= self._factors
        change *= first
        weights *= self._keep
        weights -= change
        for matrix, reach in self._shrinkage:
            matrix -= np.minimum(np.maximum(matrix, -reach), reach)
        if self._is_bounded:
            np.maximum(weights, self._network.low, out=weights)
            np.minimum(weights, self._network.high, out=weights)
