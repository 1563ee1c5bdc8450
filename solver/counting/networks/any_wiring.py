"""The functions of any architecture: picks the method, or says why none is within reach.

Full layers of one kind go to `Enumerator`. Any other wiring of threshold units is searched unit by
unit. Failing those, each class of functions is decided by itself. That last method asks nothing
of the units but a decision procedure, so it serves ReLU units too.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import OutOfReach
from threshcap.models.points import PointSet
from threshcap.models.units import PLAIN
from threshcap.solver.counting.base.domain import Domain, Function
from threshcap.solver.counting.base.limits import FULL, QUICK, Limits
from threshcap.solver.counting.networks.count import Decide, Enumerator, Family
from threshcap.solver.counting.networks.small_orbits import MAX_VALUES, Listed, Orbits
from threshcap.solver.counting.networks.unit_by_unit import UnitByUnit
from threshcap.solver.runtime.workers import Workers

__all__ = ["Counter"]

Method = Callable[[Domain, Limits], Family]


@dataclass
class Counter:
    """Counts and lists the functions of one architecture, on any points.

    Its methods raise `OutOfReach` if the work would pass the `limits`.
    """

    architecture: Architecture
    workers: Workers
    decide: Decide
    limits: Limits = FULL

    def __post_init__(self) -> None:
        architecture = self.architecture
        self._is_layered = bool(architecture.widths) and not (
            architecture.has_relu or architecture.readout
        )
        self._shallow_width = 0 if architecture.widths else _shallow_width(architecture)
        self._kind = architecture.kind
        if not architecture.has_side_conditions:
            self._kind = replace(self._kind, fan_in=None)
        self._enumerator = Enumerator(self._kind, self.workers, self.decide, self.limits)

    def domain(self, points: PointSet) -> Domain:
        """The distinct points, in the form that is quickest to count on."""
        if self._is_layered:
            return Domain.simplest(points, self._kind)
        return Domain.distinct(points)

    def count(self, domain: Domain) -> int:
        """The number of functions on the domain."""
        if self._is_layered:
            try:
                return self._enumerator.count(domain, self.architecture.layer_widths)
            except OutOfReach as reason:
                return self._general_family(domain, reason).size
        return self.family(domain).size

    def family(self, domain: Domain) -> Family:
        """The functions on the domain."""
        if self._is_layered:
            try:
                return self._enumerator.family(domain, self.architecture.layer_widths)
            except OutOfReach as reason:
                return self._general_family(domain, reason)
        values = f"points times outputs is over {MAX_VALUES}"
        return self._general_family(domain, OutOfReach(values))

    def _general_family(self, domain: Domain, refusal: OutOfReach) -> Family:
        """The functions by the first general method that is within reach, or else the refusal."""
        for method, limits in self._attempts(domain):
            try:
                return method(domain, limits)
            except OutOfReach as reason:
                refusal = reason
        raise refusal

    def _attempts(self, domain: Domain) -> Iterator[tuple[Method, Limits]]:
        architecture, methods = self.architecture, list[Method]()
        # On free layers, and on a single one, `Enumerator` has already done all that it would.
        is_done = self._is_layered and (self._kind.is_free or not architecture.has_hidden_units)
        if not is_done and not architecture.has_relu:
            methods.append(self._unit_by_unit)
        if domain.size * len(architecture.output_nodes) <= MAX_VALUES:
            methods.append(self._class_by_class)
        # Either may be far the quicker, so each gets a short try before either gets a long one.
        for limits in [QUICK, FULL] if len(methods) > 1 and self.limits == FULL else [self.limits]:
            # Beside a plain hidden layer the states are many, and few classes are left to decide.
            is_reversed = limits == QUICK and self._shallow_width > 1
            yield from ((method, limits) for method in methods[:: -1 if is_reversed else 1])

    def _unit_by_unit(self, domain: Domain, limits: Limits) -> Family:
        return UnitByUnit(self.architecture, domain, self.workers, limits)

    def _class_by_class(self, domain: Domain, limits: Limits) -> Family:
        architecture = self.architecture
        if architecture.inputs != domain.points.dimension:  # A box has become a cube.
            widths = domain.points.dimension, *architecture.layer_widths
            architecture = Architecture.layered(widths, architecture.kind)
        orbits = Orbits(domain, architecture)
        if len(orbits.members) > limits.orbits:
            raise OutOfReach(f"it has {len(orbits.members):,} classes of functions to decide")
        known = self._shallow_functions(domain)

        def is_computed(function: Function) -> bool:
            return function in known or bool(self.decide(architecture, domain.labelled(function)))

        members = self.workers.tracked(orbits.members)
        return orbits.listed(orbit for orbit in members if is_computed(orbits.function(orbit[0])))

    def _shallow_functions(self, domain: Domain) -> Family:
        """Return the functions of one plain hidden layer within the wiring, if quick to find."""
        if self._shallow_width:
            with suppress(OutOfReach):
                plain = Enumerator(PLAIN, self.workers.quiet, self.decide, QUICK)
                return plain.family(domain, (self._shallow_width, 1))
        return Listed(frozenset())


def _shallow_width(architecture: Architecture) -> int:
    """Return how many plain units read every input and feed the only output, if that is plain too.

    With the weight 0 on all their other sources, these form a network of one hidden layer.
    """
    alone = (group[0] for group in architecture.weight_groups if len(group) == 1)
    plain = {node for node in alone if architecture.spec(node).kind == PLAIN}
    output, *others = architecture.output_nodes
    if others or output not in plain or architecture.has_relu:
        return 0
    hidden = plain.intersection(architecture.spec(output).sources)
    inputs = set(range(architecture.inputs))
    return sum(inputs.issubset(architecture.spec(node).sources) for node in hidden)
