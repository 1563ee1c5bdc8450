"""The functions of full layers of one kind of unit: picks among the methods made for those."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import cache
from typing import Protocol

import numpy as np

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import OutOfReach
from threshcap.models.base.matrices import Bits, Integers
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.models.units import UnitKind
from threshcap.solver.counting.base.domain import WORD_BITS, Domain, Function
from threshcap.solver.counting.base.limits import FULL, Limits
from threshcap.solver.counting.base.npn_classes import Classes
from threshcap.solver.counting.networks.backward import WIDEST, Coverer
from threshcap.solver.counting.networks.direct import Everything, OneLayer
from threshcap.solver.counting.networks.forward import composed_classes, composing_work
from threshcap.solver.counting.networks.layer_by_layer import Menus, menus_work
from threshcap.solver.counting.networks.small_orbits import MAX_VALUES
from threshcap.solver.counting.networks.upper_layers import Top, essential_tops
from threshcap.solver.counting.neuron.count import count_listable
from threshcap.solver.counting.neuron.listing import UnitTables, unit_classes
from threshcap.solver.runtime.workers import Workers

__all__ = ["Decide", "Enumerator", "Family"]

Layers = tuple[int, ...]  # The widths after the inputs'.

# A network for the labels, or None once it is proved that there is none.
Decide = Callable[[Architecture, LabelledPoints], Network | None]

_MAX_BITS = 2**24
_MAX_LAYERS = 64
_MAX_COVERED_POINTS = 23
_WIDEST_DEEP_TOP = 4
_SAMPLE = 200


class Family(Protocol):
    """A set of functions on one domain, which can be counted, listed and searched."""

    @property
    def size(self) -> int: ...

    def __iter__(self) -> Iterator[Function]: ...

    def __contains__(self, function: Function) -> bool: ...


class Enumerator:
    """Counts and lists the functions of layered networks whose units are all of one kind.

    `decide` is asked about the few functions that the compiled searches leave open.
    """

    def __init__(
        self, kind: UnitKind, workers: Workers, decide: Decide, limits: Limits = FULL
    ) -> None:
        self._kind = kind
        self._workers = workers
        self._decide = decide
        self._limits = limits
        self._tops = cache(self._essential_tops)
        self.coverer = cache(self._coverer)

    def count(self, domain: Domain, layers: Layers) -> int:
        """The number of functions that the layers compute. Raises `OutOfReach` if too costly."""
        outputs = layers[-1]
        if self._kind.is_free and 1 in layers[:-1]:
            # Above a layer of one unit, each output is constant, that unit or its negation.
            pairs = self.count(domain, layers[: layers.index(1) + 1]) // 2 - 1
            return int(2**outputs + pairs * (4**outputs - 2**outputs))
        return self.family(domain, layers).size

    def family(self, domain: Domain, layers: Layers) -> Family:
        """The functions that the layers compute, by the quickest method that applies."""
        kind, outputs = self._kind, layers[-1]
        if len(layers) == 1:
            if limit := self._limits.layer_count:
                limits = self._limits._replace(unit_tables=limit, cube_tables=2 * limit)
                count_listable(
                    domain, kind, self._workers, limits if kind.is_free else self._limits
                )
            return OneLayer(domain, outputs, kind, self._workers)
        # One unit for each step along a line gives each point its own pattern.
        sweep = domain.size - 1
        if kind.is_free and layers[0] >= sweep and min(layers[1:]) >= min(sweep, outputs):
            if domain.size * outputs > _MAX_BITS:
                raise OutOfReach(f"it computes all 2^{domain.size * outputs:,} functions")
            return Everything(domain, outputs)
        if len(layers) > _MAX_LAYERS:
            raise OutOfReach(f"it has more than {_MAX_LAYERS} layers")
        units = count_listable(domain, kind, self._workers, self._limits)
        if kind.is_free and outputs == 1 and domain.size <= WORD_BITS:
            classes = self._classes(domain, layers)
            if classes is not None:
                return classes
        if menus_work(domain, units, layers, kind) <= self._limits.menus_work:
            return Menus.of(domain, layers, kind, self._workers.deadline)
        raise OutOfReach(f"the {units:,} functions of each unit combine in too many ways")

    def _coverer(self, units: UnitTables, layers: Layers) -> Coverer:
        """The backward search for these layers, over as many first-layer units as it can take."""
        is_simple = len(layers) == 2 and self._kind.degree == 1
        widest = min(layers[0], WIDEST if is_simple else _WIDEST_DEEP_TOP)
        return Coverer(units, [self._tops(layers[1:], width + 1) for width in range(widest)])

    def units(self, domain: Domain) -> UnitTables:
        """All the tables of one first-layer unit."""
        deadline = self._workers.deadline
        return UnitTables.of(unit_classes(domain, self._kind, deadline), deadline)

    @property
    def _quiet(self) -> "Enumerator":
        """The same enumerator with no progress or checkpoint, for small steps on the way."""
        other = copy(self)
        other._workers = self._workers.quiet
        return other

    def _architecture(self, domain: Domain, layers: Layers) -> Architecture:
        return Architecture.layered((domain.points.dimension, *layers), self._kind)

    def _essential_tops(self, layers: Layers, width: int) -> list[Top]:
        """The functions, up to symmetry, that `layers` compute from all of `width` units below."""
        cube = Domain.cube(width)
        if len(layers) == 1:
            return essential_tops(unit_classes(cube, self._kind, self._workers.deadline))
        classes = self._quiet._classes(cube, layers)
        assert classes is not None, "a cube this small is always within reach"
        return essential_tops(classes)

    def _classes(self, domain: Domain, layers: Layers) -> Classes | None:
        """The classes of functions, by the forward or the backward search, or None if out of reach.

        Both searches need free units and one output.
        """
        can_cover = domain.size <= _MAX_COVERED_POINTS or domain.symmetric_inputs == WIDEST
        if layers[0] > (2 if domain.symmetric_inputs > WIDEST else _WIDEST_DEEP_TOP):
            return self._covered(self.units(domain), layers) if can_cover else None
        units = self.units(domain)
        if domain.size > MAX_VALUES:
            tops = [top for width in range(layers[0]) for top in self._tops(layers[1:], width + 1)]
            work = composing_work(len(units.starts), len(units.tables), tops)
            if work <= self._limits.composing_work:
                return composed_classes(units, tops, self._workers)
        return self._covered(units, layers) if can_cover else None

    def _covered(self, units: UnitTables, layers: Layers) -> Classes | None:
        """The classes of functions by the backward search, or None if it would take too long."""
        domain = units.domain
        is_small = 2**domain.size // domain.symmetries <= self._limits.unsampled_targets
        if not is_small and not self._quiet._can_cover(units, layers):
            return None
        targets = Classes.everything(domain).tables
        found, undecided, _ = self._cover(units, layers, targets)
        architecture = self._architecture(domain, layers)
        for index in self._workers.tracked(np.flatnonzero(undecided).tolist()):
            labelled = domain.labelled((int(targets[index]),))
            found[index] = self._decide(architecture, labelled) is not None
        return Classes(domain, targets[found])

    def _can_cover(self, units: UnitTables, layers: Layers) -> bool:
        """Whether the backward search is within its limits, judged from a sample of targets."""
        domain, limits = units.domain, self._limits
        scale = 2**domain.size // domain.symmetries // _SAMPLE
        steps = decisions = 0
        for target in np.random.default_rng(0).integers(2**domain.size, size=(_SAMPLE, 1)):
            _, undecided, more = self._cover(units, layers, target)
            steps, decisions = steps + more, decisions + int(undecided[0])
            if (
                steps * scale > limits.covering_steps
                or decisions * scale > limits.covering_decisions
            ):
                return False
        return True

    def _cover(
        self, units: UnitTables, layers: Layers, targets: Integers
    ) -> tuple[Bits, Bits, int]:
        """Search backwards. Returns which targets are computed, which are open, and the steps."""
        found, undecided, steps = np.zeros(len(targets), bool), np.zeros(len(targets), bool), 0
        # A single unit on top is the quickest to search, and a deep top can imitate it.
        for shape in dict.fromkeys([(layers[0], 1), layers]):
            waiting = np.flatnonzero(~found)
            if not len(waiting):
                break
            covers = self.coverer(units, shape).covers(targets[waiting], self._workers)
            found[waiting], undecided[waiting] = covers.widths > 0, covers.least <= layers[0]
            steps += covers.steps
        return found, undecided & ~found, steps
