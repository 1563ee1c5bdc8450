"""The classes of functions of free layers with one output, by the forward or the backward search.

Both see the layers above the first as one *gate*: any Boolean function that they can compute of it.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.units import UnitKind
from threshcap.solver.counting.base.domain import Domain
from threshcap.solver.counting.base.limits import FULL, Limits, is_one_off
from threshcap.solver.counting.base.npn_classes import NpnClasses
from threshcap.solver.counting.networks.backward import WIDEST, Coverer, Covers
from threshcap.solver.counting.networks.families import Decide
from threshcap.solver.counting.networks.forward import composed_classes, composing_work
from threshcap.solver.counting.networks.gates import Gate, essential_gates
from threshcap.solver.counting.networks.small_orbits import MAX_VALUES
from threshcap.solver.counting.neuron.count import count_listable
from threshcap.solver.counting.neuron.listing import UnitTables, unit_classes
from threshcap.solver.runtime.workers import Workers

__all__ = ["CoveredClasses", "OneOutputSearch"]

Layers = tuple[int, ...]  # The widths after the inputs'.

_MAX_COVERED_POINTS = 23
_WIDEST_DEEP_GATE = 4
_SAMPLE = 200


@dataclass(frozen=True)
class CoveredClasses(NpnClasses):
    """Classes that the backward search found, with its `covers` by one hidden layer."""

    covers: Covers


class OneOutputSearch:
    """Searches on at most 64 points. `decide` is asked about the few functions left open."""

    def __init__(
        self, kind: UnitKind, workers: Workers, decide: Decide, limits: Limits = FULL
    ) -> None:
        self._kind, self._workers, self._decide, self._limits = kind, workers, decide, limits
        self._gates = cache(self._essential_gates)
        self._latest: UnitTables | None = None

    def forwards(self, domain: Domain, layers: Layers) -> NpnClasses:
        """Apply each gate to every choice of first-layer units."""
        widest = 2 if domain.symmetric_inputs > WIDEST else _WIDEST_DEEP_GATE
        if domain.size <= MAX_VALUES:  # The classes are then few, so search backwards.
            widest = 2 if is_one_off(self._workers) else 0
        if layers[0] > widest:
            raise OutOfReach("its first layer is too wide to compose")
        units = self._units(domain)
        gates = [gate for width in range(layers[0]) for gate in self._gates(layers[1:], width + 1)]
        if (
            composing_work(len(units.starts), len(units.tables), gates)
            > self._limits.composing_work
        ):
            raise OutOfReach("its first-layer units combine in too many ways")
        return composed_classes(units, gates, self._workers)

    def backwards(self, domain: Domain, layers: Layers) -> CoveredClasses:
        """Seek first-layer units for each class of functions."""
        if domain.size > _MAX_COVERED_POINTS and domain.symmetric_inputs != WIDEST:
            raise OutOfReach("it has too many classes of functions to search")
        is_small = 2**domain.size // domain.symmetries <= self._limits.unsampled_targets
        if not is_small and not self._can_cover(self._units(domain), layers):
            raise OutOfReach("the search for each class of functions would take too long")
        return self._covered(self._units(domain), layers, self._workers)

    def covers(self, domain: Domain, layers: Layers, targets: Integers) -> Covers:
        """The narrowest covers of the targets that the backward search finds within the layers."""
        return self._coverer(self._units(domain), layers).covers(targets, self._workers)

    def _units(self, domain: Domain) -> UnitTables:
        """All the tables of one first-layer unit."""
        if self._latest is None or self._latest.domain is not domain:
            count_listable(domain, self._kind, self._workers, self._limits)
            self._latest = self._listed(domain)
        return self._latest

    def _listed(self, domain: Domain) -> UnitTables:
        deadline = self._workers.deadline
        return UnitTables.of(unit_classes(domain, self._kind, deadline), deadline)

    def _coverer(self, units: UnitTables, layers: Layers) -> Coverer:
        """The backward search for these layers, over as many first-layer units as it can take."""
        is_simple = len(layers) == 2 and self._kind.degree == 1
        widest = min(layers[0], WIDEST if is_simple else _WIDEST_DEEP_GATE)
        return Coverer(units, [self._gates(layers[1:], width + 1) for width in range(widest)])

    def _essential_gates(self, layers: Layers, width: int) -> list[Gate]:
        """The functions, up to symmetry, that `layers` compute from all of `width` units below."""
        cube = Domain.cube(width)
        if len(layers) == 1:
            return essential_gates(unit_classes(cube, self._kind, self._workers.deadline))
        return essential_gates(self._covered(self._listed(cube), layers, self._workers.quiet))

    def _covered(self, units: UnitTables, layers: Layers, workers: Workers) -> CoveredClasses:
        domain = units.domain
        targets = NpnClasses.everything(domain).tables
        found, undecided, searches = self._search(units, layers, targets, workers)
        architecture = Architecture.layered((domain.points.dimension, *layers), self._kind)
        for index in workers.tracked(np.flatnonzero(undecided).tolist()):
            labelled = domain.labelled((int(targets[index]),))
            found[index] = self._decide(architecture, labelled) is not None
        return CoveredClasses(domain, targets[found], searches[0])

    def _can_cover(self, units: UnitTables, layers: Layers) -> bool:
        """Whether the backward search is within its limits, judged from a sample of targets."""
        domain, limits = units.domain, self._limits
        scale = 2**domain.size // domain.symmetries // _SAMPLE
        steps = decisions = 0
        for target in np.random.default_rng(0).integers(2**domain.size, size=(_SAMPLE, 1)):
            _, undecided, searches = self._search(units, layers, target, self._workers.quiet)
            steps += scale * sum(covers.steps for covers in searches)
            decisions += scale * int(undecided[0])
            if steps > limits.covering_steps or decisions > limits.covering_decisions:
                return False
        return True

    def _search(
        self, units: UnitTables, layers: Layers, targets: Integers, workers: Workers
    ) -> tuple[Bits, Bits, list[Covers]]:
        """Return which targets are computed, which are open, and the outcome of each search."""
        found, undecided, searches = np.zeros(len(targets), bool), np.zeros(len(targets), bool), []
        # A single unit is the quickest gate to search, and deeper layers can imitate it.
        for shape in dict.fromkeys([(layers[0], 1), layers]):
            waiting = np.flatnonzero(~found)
            if not len(waiting):
                break
            searches.append(covers := self._coverer(units, shape).covers(targets[waiting], workers))
            found[waiting], undecided[waiting] = covers.widths > 0, covers.least <= layers[0]
        return found, undecided & ~found, searches
