"""Boolean circuits: the form of every function that is given by a formula, a rule or a netlist.

A signal is a *literal*, as in AIGER: twice a node's number, plus 1 if it is negated. Node 0 is the
constant 0, the inputs come next, and then each gate after its sources.
"""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil, gcd, lcm
from typing import NamedTuple, Self

from threshcap.models.base.errors import InputError
from threshcap.models.points import output_position

__all__ = [
    "FALSE",
    "MAX_INPUTS",
    "TRUE",
    "Circuit",
    "CircuitBuilder",
    "Cover",
    "Gate",
    "Parity",
    "Scheduled",
    "Threshold",
    "check_inputs",
    "negated",
]

FALSE, TRUE = 0, 1
MAX_INPUTS = 10_000


class Cover(NamedTuple):
    """A sum of products: true if the sources match one of the cubes, such as "1-0".

    A single cube is all ones, so that the gate is the AND of its sources.
    """

    sources: tuple[int, ...]
    cubes: tuple[str, ...]


class Parity(NamedTuple):
    """True if an odd number of the sources are."""

    sources: tuple[int, ...]


class Threshold(NamedTuple):
    """True if the positive weights of the true sources reach the quota, which they can and must."""

    sources: tuple[int, ...]
    weights: tuple[int, ...]
    quota: int


Gate = Cover | Parity | Threshold


class Scheduled(NamedTuple):
    """A gate at its node, and the nodes that are no longer needed after it."""

    node: int
    gate: Gate
    spent: list[int]


def negated(literal: int) -> int:
    return literal ^ 1


def check_inputs(inputs: int) -> None:
    if not 1 <= inputs <= MAX_INPUTS:
        raise InputError(f"a formula or circuit needs 1 to {MAX_INPUTS:,} inputs, not {inputs:,}")


@dataclass(frozen=True, eq=False)
class Circuit:
    """A Boolean function. Output k is the literal `outputs[k]`, or a don't-care where `free[k]`.

    `notes` say how the input was understood wherever the reader had a choice.
    """

    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    gates: tuple[Gate, ...]
    outputs: tuple[int, ...]
    free: tuple[int, ...]
    notes: tuple[str, ...] = ()
    is_voting_rule: bool = False

    @property
    def inputs(self) -> int:
        return len(self.input_names)

    def gate(self, node: int) -> Gate | None:
        """Return the gate at a node, or None for an input or the constant."""
        return self.gates[node - self.inputs - 1] if node > self.inputs else None

    def schedule(self) -> list[Scheduled]:
        """Return the gates that the outputs and their don't-cares need, each after its sources."""
        first = self.inputs + 1
        inner = [node for node in self._cone() if node >= first]
        needed = {literal >> 1 for literal in self.outputs + self.free}
        backwards = []
        for node in reversed(inner):
            gate = self.gates[node - first]
            spent = {source >> 1 for source in gate.sources} - needed
            needed |= spent
            backwards.append(Scheduled(node, gate, list(spent)))
        return backwards[::-1]

    def _cone(self, leaves: Container[int] = ()) -> list[int]:
        """The nodes that the outputs read, down to the inputs or any leaves, in order."""
        pending = [literal >> 1 for literal in self.outputs + self.free]
        seen, first = {0}, self.inputs + 1
        while pending:
            if (node := pending.pop()) not in seen:
                seen.add(node)
                if node >= first and node not in leaves:
                    pending += [source >> 1 for source in self.gates[node - first].sources]
        return sorted(seen)[1:]

    def only_output(self, choice: int | str) -> Self:
        """Keep one output, chosen by its name or by its position from 0."""
        return self.with_output(output_position(self.output_names, choice))

    def with_output(self, k: int) -> Self:
        names = (self.output_names[k],)
        return replace(self, output_names=names, outputs=(self.outputs[k],), free=(self.free[k],))

    def trimmed(self) -> tuple[Self, list[int]]:
        """Drop the gates and inputs that no output reads. Also return the kept inputs' positions.

        A constant keeps the first input.
        """
        nodes = self._cone()
        kept = [node for node in nodes if node <= self.inputs] or [1]
        inner = [node for node in nodes if node > self.inputs]
        return self._on_nodes(kept, inner), [node - 1 for node in kept]

    def cut_at(self, leaves: Container[int]) -> Self:
        """The same outputs, as functions of these nodes and of any inputs that they still read."""
        nodes = self._cone(leaves)
        inner = [node for node in nodes if node > self.inputs and node not in leaves]
        return self._on_nodes(sorted({*nodes} - {*inner}), inner)

    def rearranged(self, input_names: Sequence[str], outputs: Sequence[int]) -> Self:
        """Put the inputs in this order, and the outputs too. DONT_CARE adds one without labels."""
        inputs = [self.input_names.index(name) + 1 for name in input_names]
        rows = [*zip(self.output_names, self.outputs, self.free, strict=True), ("", FALSE, TRUE)]
        names, literals, free = zip(*(rows[output] for output in outputs), strict=True)
        circuit = replace(self, output_names=names, outputs=literals, free=free)
        return circuit._on_nodes(inputs, range(self.inputs + 1, self.inputs + len(self.gates) + 1))

    def _on_nodes(self, inputs: Sequence[int], inner: Sequence[int]) -> Self:
        number = {node: new for new, node in enumerate([0, *inputs, *inner])}

        def renumbered(literals: Iterable[int]) -> tuple[int, ...]:
            return tuple(2 * number[literal >> 1] + (literal & 1) for literal in literals)

        first = self.inputs + 1
        gates = (self.gates[node - first] for node in inner)
        return replace(
            self,
            input_names=tuple(
                self.input_names[k - 1] if k < first else f"node {k}" for k in inputs
            ),
            gates=tuple(gate._replace(sources=renumbered(gate.sources)) for gate in gates),
            outputs=renumbered(self.outputs),
            free=renumbered(self.free),
        )


class CircuitBuilder:
    """Adds gates to the inputs, or to the `gates` of a circuit. Each method returns a literal.

    >>> builder = CircuitBuilder("ab")
    >>> a, b = builder.inputs
    >>> builder.at_least([(a, 2), (b, 2)], 3) == builder.at_least([(b, 1), (a, 1)], 2)
    True
    """

    def __init__(
        self, input_names: Sequence[str], gates: Iterable[Gate] = (), is_limited: bool = True
    ) -> None:
        if is_limited:
            check_inputs(len(input_names))
        self._names, self._gates = tuple(input_names), list(gates)
        self.inputs = [2 * node for node in range(1, len(input_names) + 1)]
        numbered = enumerate(self._gates, len(input_names) + 1)
        self._shared: dict[Gate, int] = {g: 2 * k for k, g in numbered if isinstance(g, Threshold)}

    def cover(self, sources: Sequence[int], cubes: Sequence[str]) -> int:
        """The sum of these products. It does not read a source that every cube ignores."""
        read = [k for k in range(len(sources)) if any(cube[k] != "-" for cube in cubes)]
        if not read:
            return TRUE if cubes else FALSE
        if len(read) < len(sources):
            cubes = ["".join([cube[k] for k in read]) for cube in cubes]
        if len(cubes) > 1:
            return self._add(Cover(tuple(sources[k] for k in read), tuple(cubes)))
        return self.all_of(sources[k] ^ (bit == "0") for k, bit in zip(read, *cubes, strict=True))

    def all_of(self, literals: Iterable[int]) -> int:
        sources = dict.fromkeys(literal for literal in literals if literal != TRUE)
        if FALSE in sources or any(negated(literal) in sources for literal in sources):
            return FALSE
        if len(sources) < 2:
            return next(iter(sources), TRUE)
        return self._add(Cover(tuple(sources), ("1" * len(sources),)))

    def any_of(self, literals: Iterable[int]) -> int:
        return negated(self.all_of(map(negated, literals)))

    def parity(self, literals: Iterable[int]) -> int:
        return self._add(Parity(tuple(literals)))

    def at_least(self, terms: Iterable[tuple[int, int | Fraction]], quota: int | Fraction) -> int:
        """Whether the sum of literal * weight reaches the quota. Equal gates share a literal."""
        gate = _normalised(terms, quota)
        return gate if isinstance(gate, int) else self._threshold(gate)

    def factored(self, terms: Iterable[tuple[int, int]], quota: int | Fraction) -> int:
        """The same, as an AND of the sources that it cannot do without, and a gate on the others.

        Two copies of one wide gate are very hard for SAT to match, and this way more are shared.
        """
        gate = _normalised(terms, quota)
        if isinstance(gate, int):
            return gate
        weights, slack = dict(zip(*gate[:2], strict=True)), sum(gate.weights) - gate.quota
        required = [source for source, weight in weights.items() if weight > slack]
        if (left := gate.quota - sum(map(weights.pop, required))) <= 0:
            return self.conjunction(required)
        if min(weights.values()) >= left:
            return self.conjunction([*required, negated(self.conjunction(map(negated, weights)))])
        return self.conjunction([*required, self.at_least(weights.items(), left)])

    def conjunction(self, literals: Iterable[int]) -> int:
        """As `all_of`, but it opens any ANDs among them, and equal gates share a literal."""
        members, first = set[int](), len(self._names) + 1
        for literal in set(literals) - {TRUE}:
            gate = self._gates[(literal >> 1) - first] if literal >> 1 >= first else None
            is_and = isinstance(gate, Cover) and len(gate.cubes) == 1 and not literal & 1
            members.update(gate.sources if gate and is_and else [literal])
        key = Cover(tuple(sorted(members)), ())
        if key not in self._shared:
            self._shared[key] = self.all_of(key.sources)
        return self._shared[key]

    def _threshold(self, gate: Threshold) -> int:
        if is_negated := gate.sources[0] & 1:  # A gate and its negation share a node.
            sources, missed = tuple(map(negated, gate.sources)), sum(gate.weights) - gate.quota + 1
            gate = Threshold(sources, gate.weights, missed)
        if gate not in self._shared:
            self._shared[gate] = self._add(gate)
        return self._shared[gate] ^ is_negated

    def circuit(
        self, outputs: Sequence[int], names: Sequence[str], free: Sequence[int] = ()
    ) -> Circuit:
        """Return the circuit with these outputs, and with their don't-cares if they have any."""
        free = tuple(free) or (FALSE,) * len(outputs)
        return Circuit(self._names, tuple(names), tuple(self._gates), tuple(outputs), free)

    def _add(self, gate: Gate) -> int:
        self._gates.append(gate)
        return 2 * (len(self._names) + len(self._gates))


def _normalised(
    terms: Iterable[tuple[int, int | Fraction]], quota: int | Fraction
) -> Threshold | int:
    """The gate with positive weights in lowest terms, or the literal of a constant."""
    terms = list(terms)
    scale = lcm(*{weight.denominator for _, weight in terms})
    weights: Counter[int] = Counter()
    needed = ceil(quota * scale)
    for literal, ratio in terms:
        weight = int(ratio * scale)
        if literal & 1:
            needed, weight = needed - weight, -weight
        if literal > TRUE:
            weights[literal & ~1] += weight
    needed -= sum(weight for weight in weights.values() if weight < 0)
    if not 0 < needed <= sum(map(abs, weights.values())):
        return TRUE if needed <= 0 else FALSE
    divisor = gcd(*weights.values())
    sizes = {key + (w < 0): abs(w) // divisor for key, w in sorted(weights.items()) if w}
    return Threshold(tuple(sizes), tuple(sizes.values()), -(-needed // divisor))
