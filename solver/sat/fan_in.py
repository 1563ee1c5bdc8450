"""Limits on fan-in: a variable for each wire, and Sinz's sequential counter over them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from threshcap.models.architecture import Architecture
from threshcap.models.network import Network
from threshcap.models.units import Unit, UnitSpec
from threshcap.solver.sat.formula import Formula

__all__ = ["on_all_sources", "wire_variables", "with_wires"]

_COUNTING = {"rule": "fan_in"}


def wire_variables(formula: Formula, node: int, spec: UnitSpec) -> list[int]:
    """Make a variable for each weight of a unit being nonzero, and let at most its fan-in hold."""

    def at_least(least: int, places: Sequence[int]) -> int:
        meaning = {"means": "nonzero", "node": node, "weights": list(places), "least": least}
        return formula.variable(meaning)

    wires = [at_least(1, [place]) for place in range(len(spec.sources))]
    limit = spec.kind.fan_in
    if limit is None or limit >= len(wires):
        return wires
    reached = wires[:1]  # reached[c] means that over c of the wires so far are nonzero.
    for place, wire in enumerate(wires[1:], 1):
        if len(reached) == limit:
            formula.add([-reached[-1], -wire], _COUNTING)
        counts = range(1, min(limit, place + 1) + 1)
        after = [at_least(count, range(place + 1)) for count in counts]
        formula.add([-wire, after[0]], _COUNTING)
        for before, same in zip(reached, after, strict=False):
            formula.add([-before, same], _COUNTING)
        for before, more in zip(reached, after[1:], strict=False):
            formula.add([-before, -wire, more], _COUNTING)
        reached = after
    return wires


def with_wires(architecture: Architecture, wired: Mapping[int, Sequence[int]]) -> Architecture:
    """The architecture in which each unit of `wired` reads only its sources at those positions.

    A unit with no wire keeps its first source, since a unit must have one.
    """
    if not wired:
        return architecture
    units = list(architecture.units)
    for node, places in wired.items():
        spec = architecture.spec(node)
        sources = tuple(spec.sources[place] for place in places or [0])
        units[node - architecture.inputs] = replace(spec, sources=sources)
    return Architecture.listed(architecture.inputs, units, architecture.output_nodes)


def on_all_sources(network: Network, architecture: Architecture) -> Network:
    """The same network in an architecture with more wires, whose weights are 0."""
    units = list(network.units)
    pairs = zip(network.architecture.units, architecture.units, strict=True)
    for index, (own, full) in enumerate(pairs):
        if own.sources != full.sources:
            weight_of = dict(zip(own.sources, units[index].weights, strict=True))
            weights = tuple(weight_of.get(source, 0) for source in full.sources)
            units[index] = Unit(weights, units[index].bias)
    return Network(architecture, tuple(units))
