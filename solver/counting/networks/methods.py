"""The methods of counting and listing an architecture's functions, in the order of trying them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import OutOfReach
from threshcap.models.points import PointSet
from threshcap.models.units import PLAIN, UnitKind
from threshcap.solver.counting.base.domain import WORD_BITS, Domain, Function
from threshcap.solver.counting.base.limits import FULL, QUICK, Limits
from threshcap.solver.counting.networks.families import (
    Bottleneck,
    Decide,
    Everything,
    FunctionFamily,
    Listed,
    OneLayer,
)
from threshcap.solver.counting.networks.layer_by_layer import Spans, spans_work
from threshcap.solver.counting.networks.one_output import OneOutputSearch
from threshcap.solver.counting.networks.small_orbits import MAX_VALUES, Orbits
from threshcap.solver.counting.networks.unit_by_unit import UnitByUnit
from threshcap.solver.counting.neuron.count import count_listable
from threshcap.solver.runtime.workers import Workers

__all__ = ["METHODS", "CountingMethod", "FunctionCounter"]

Result = TypeVar("Result")

_MAX_BITS = 2**24
_MAX_LAYERS = 64


@dataclass(frozen=True)
class FunctionCounter:
    """Counts and lists the functions of one architecture, on any points.

    It raises `OutOfReach` if every method would pass the `limits`. `decide` is asked about the
    functions that a method leaves open.
    """

    architecture: Architecture
    workers: Workers
    decide: Decide
    limits: Limits = FULL

    @cached_property
    def layers(self) -> tuple[int, ...]:
        """The widths after the inputs', or none unless it is full layers of one kind of unit."""
        architecture = self.architecture
        is_uniform = architecture.widths and not (architecture.has_relu or architecture.readout)
        return architecture.layer_widths if is_uniform else ()

    @cached_property
    def kind(self) -> UnitKind:
        """The kind of its units, without a limit on fan-in that binds none of them."""
        kind = self.architecture.kind
        return kind if self.architecture.has_side_conditions else replace(kind, fan_in=None)

    @cached_property
    def search(self) -> OneOutputSearch:
        """The forward and the backward search, which keep what they learn between domains."""
        return OneOutputSearch(self.kind, self.workers, self.decide, self.limits)

    def domain(self, points: PointSet) -> Domain:
        """The distinct points, in the form that is quickest to count on."""
        return Domain.simplest(points, self.kind) if self.layers else Domain.distinct(points)

    def count(self, domain: Domain) -> int:
        """The number of functions on the domain."""
        return self.counted(domain)[1]

    def counted(self, domain: Domain) -> tuple[FunctionFamily, int]:
        """The functions on the domain, by the first method that counts them, and their number."""
        return self._by_first_method(domain, lambda family: (family, family.size))

    def family(self, domain: Domain) -> FunctionFamily:
        """The functions on the domain."""
        return self._by_first_method(domain, lambda family: family)

    def with_layers(self, domain: Domain, layers: tuple[int, ...]) -> "FunctionCounter":
        """The counter for other layers of the same units."""
        widths = domain.points.dimension, *layers
        return replace(self, architecture=Architecture.layered(widths, self.kind))

    def _by_first_method(self, domain: Domain, use: Callable[[FunctionFamily], Result]) -> Result:
        refusal = OutOfReach(f"points times outputs is over {MAX_VALUES}")
        for method in METHODS:
            if method.applies(self, domain):
                try:
                    return use(method.run(self, domain))
                except OutOfReach as reason:
                    refusal = reason
        raise refusal


class CountingMethod(NamedTuple):
    """`run` may be called if the method `applies`. It raises `OutOfReach` if it is too costly."""

    name: str
    applies: Callable[[FunctionCounter, Domain], bool]
    run: Callable[[FunctionCounter, Domain], FunctionFamily]


def _is_one_layer(counter: FunctionCounter, domain: Domain) -> bool:
    return len(counter.layers) == 1


def _one_layer(counter: FunctionCounter, domain: Domain) -> FunctionFamily:
    kind, limits = counter.kind, counter.limits
    if most := limits.layer_count:
        raised = limits._replace(unit_tables=most, cube_tables=2 * most)
        count_listable(domain, kind, counter.workers, raised if kind.is_free else limits)
    return OneLayer(domain, counter.layers[0], kind, counter.workers)


def _has_hidden_layers(counter: FunctionCounter, domain: Domain) -> bool:
    return len(counter.layers) > 1


def _has_bottleneck(counter: FunctionCounter, domain: Domain) -> bool:
    return counter.kind.is_free and 1 in counter.layers[:-1]


def _bottleneck(counter: FunctionCounter, domain: Domain) -> FunctionFamily:
    layers = counter.layers
    below = counter.with_layers(domain, layers[: layers.index(1) + 1]).family(domain)
    return below if layers[-1] == 1 else Bottleneck(domain, below, layers[-1])


def _is_wide_enough(counter: FunctionCounter, domain: Domain) -> bool:
    """Whether a unit for each step along a line can give each point its own pattern."""
    layers, steps = counter.layers, domain.size - 1
    is_free = counter.kind.is_free and len(layers) > 1
    return is_free and layers[0] >= steps and min(layers[1:]) >= min(steps, layers[-1])


def _everything(counter: FunctionCounter, domain: Domain) -> FunctionFamily:
    if (bits := domain.size * counter.layers[-1]) > _MAX_BITS:
        raise OutOfReach(f"it computes all 2^{bits:,} functions")
    return Everything(domain, counter.layers[-1])


def _has_one_free_output(counter: FunctionCounter, domain: Domain) -> bool:
    layers, is_small = counter.layers, domain.size <= WORD_BITS
    return counter.kind.is_free and 1 < len(layers) <= _MAX_LAYERS and layers[-1] == 1 and is_small


def _forwards(counter: FunctionCounter, domain: Domain) -> FunctionFamily:
    return counter.search.forwards(domain, counter.layers)


def _backwards(counter: FunctionCounter, domain: Domain) -> FunctionFamily:
    return counter.search.backwards(domain, counter.layers)


def _layer_by_layer(counter: FunctionCounter, domain: Domain) -> FunctionFamily:
    layers, kind, limits = counter.layers, counter.kind, counter.limits
    if len(layers) > _MAX_LAYERS:
        raise OutOfReach(f"it has more than {_MAX_LAYERS} layers")
    units = count_listable(domain, kind, counter.workers, limits)
    if spans_work(domain, units, layers, kind) > limits.spans_work:
        raise OutOfReach(f"the {units:,} functions of each unit combine in too many ways")
    return Spans.of(domain, layers, kind, counter.workers.deadline)


def _has_irregular_units(counter: FunctionCounter, domain: Domain) -> bool:
    """Whether the search unit by unit may do more than the methods for layers have."""
    is_regular = counter.layers and (counter.kind.is_free or len(counter.layers) == 1)
    return not is_regular and not counter.architecture.has_relu


def _unit_by_unit(counter: FunctionCounter, domain: Domain) -> FunctionFamily:
    return UnitByUnit(counter.architecture, domain, counter.workers, counter.limits)


def _has_few_values(counter: FunctionCounter, domain: Domain) -> bool:
    return domain.size * len(counter.architecture.output_nodes) <= MAX_VALUES


def _class_by_class(counter: FunctionCounter, domain: Domain) -> FunctionFamily:
    """Decide a function of each class. That asks nothing else of the units, so it serves ReLU."""
    architecture = counter.architecture
    if architecture.inputs != domain.points.dimension:  # A box has become a cube.
        architecture = counter.with_layers(domain, counter.layers).architecture
    orbits = Orbits(domain, architecture)
    if len(orbits.members) > counter.limits.orbits:
        raise OutOfReach(f"it has {len(orbits.members):,} classes of functions to decide")
    known = _shallow_functions(counter, domain)

    def is_computed(function: Function) -> bool:
        return function in known or bool(counter.decide(architecture, domain.labelled(function)))

    members = counter.workers.tracked(orbits.members)
    return orbits.listed(orbit for orbit in members if is_computed(orbits.function(orbit[0])))


def _has_two_general_methods(counter: FunctionCounter, domain: Domain) -> bool:
    """Either may be far the quicker, so each gets a short try before either gets a long one."""
    has_both = _has_irregular_units(counter, domain) and _has_few_values(counter, domain)
    return has_both and counter.limits == FULL


def _has_few_open_classes(counter: FunctionCounter, domain: Domain) -> bool:
    """Beside a plain hidden layer the states are many, and few classes are left to decide."""
    is_general = _has_irregular_units(counter, domain) and _has_few_values(counter, domain)
    return is_general and _shallow_width(counter.architecture) > 1


def _briefly(
    run: Callable[[FunctionCounter, Domain], FunctionFamily],
    counter: FunctionCounter,
    domain: Domain,
) -> FunctionFamily:
    return run(replace(counter, limits=QUICK) if counter.limits == FULL else counter, domain)


def _shallow_functions(counter: FunctionCounter, domain: Domain) -> FunctionFamily:
    """The functions of one plain hidden layer within the wiring, if they are quick to find."""
    if width := _shallow_width(counter.architecture):
        shallow = Architecture.layered((domain.points.dimension, width, 1))
        with suppress(OutOfReach):
            quick = QUICK._replace(orbits=0)
            return FunctionCounter(shallow, counter.workers.quiet, counter.decide, quick).family(
                domain
            )
    return Listed(frozenset())


def _shallow_width(architecture: Architecture) -> int:
    """How many plain units of a wiring read every input and feed its only, plain, output.

    With the weight 0 on all their other sources, these form a network of one hidden layer.
    """
    if architecture.widths or architecture.has_relu:
        return 0
    alone = (group[0] for group in architecture.weight_groups if len(group) == 1)
    plain = {node for node in alone if architecture.spec(node).kind == PLAIN}
    output, *others = architecture.output_nodes
    if others or output not in plain:
        return 0
    hidden = plain.intersection(architecture.spec(output).sources)
    inputs = set(range(architecture.inputs))
    return sum(inputs.issubset(architecture.spec(node).sources) for node in hidden)


METHODS = (
    CountingMethod("one layer", _is_one_layer, _one_layer),
    CountingMethod("bottleneck", _has_bottleneck, _bottleneck),
    CountingMethod("every function", _is_wide_enough, _everything),
    CountingMethod("forwards", _has_one_free_output, _forwards),
    CountingMethod("backwards", _has_one_free_output, _backwards),
    CountingMethod("layer by layer", _has_hidden_layers, _layer_by_layer),
    CountingMethod("open classes", _has_few_open_classes, partial(_briefly, _class_by_class)),
    CountingMethod("few states", _has_two_general_methods, partial(_briefly, _unit_by_unit)),
    CountingMethod("few classes", _has_two_general_methods, partial(_briefly, _class_by_class)),
    CountingMethod("unit by unit", _has_irregular_units, _unit_by_unit),
    CountingMethod("class by class", _has_few_values, _class_by_class),
)
