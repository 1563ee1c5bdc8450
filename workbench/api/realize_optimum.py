"""`realize` with `minimize`: the least weights, or the fewest errors."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from threshcap.api.realize_result import RealizeResult
from threshcap.api.shared.results import Basis
from threshcap.api.shared.settings import Settings
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import Uncertified
from threshcap.models.base.numbers import number_text
from threshcap.models.evidence import Step, steps_for, unit_step
from threshcap.models.network import Network
from threshcap.models.points import LabelledPoints
from threshcap.proofs.certificate import certify, realizability_claim
from threshcap.proofs.checker.heartbeat import paced

__all__ = ["Proof", "is_accepted", "with_fewest_errors", "with_least_weights"]


class Proof(NamedTuple):
    """The least value of "weights" or of "errors", and the steps that prove it."""

    goal: str
    least: int
    steps: Iterable[Step]


def with_least_weights(
    result: RealizeResult, question: LabelledPoints, refuted: Iterable[Step], deadline: Deadline
) -> tuple[RealizeResult, Proof | None]:
    """Lower the weights of the network, or of each neuron that fits. Nothing is checked yet.

    `refuted` is the evidence for the outputs that no neuron fits.
    """
    from threshcap.solver.minimize.weights import least_network, least_neurons

    architecture = result._architecture
    if result.neurons is None:
        assert result.network is not None
        network, reason = least_network(result.network, question, deadline)
        return _ranked(replace(result, network=network), reason), None
    nodes = architecture.output_nodes
    neurons, trees, reason = least_neurons(architecture, question, result.neurons, deadline)
    units = {node: unit for node, unit in zip(nodes, neurons, strict=True) if unit}
    best = result.network and Network(architecture, tuple(units[node] for node in sorted(units)))
    result = _ranked(replace(result, network=best, neurons=neurons), reason or result.reason)

    def steps() -> Iterator[Step]:
        for output, tree in trees.items():
            yield unit_step(nodes[output], units[nodes[output]])
            yield from (node.step() for node in tree)
        yield from refuted

    least = sum(abs(weight) for unit in units.values() for weight in unit.weights)
    return result, Proof("weights", least, steps()) if result.optimal else None


def with_fewest_errors(
    result: RealizeResult, question: LabelledPoints, settings: Settings
) -> RealizeResult:
    """Add the network with the fewest errors to a checked answer."""
    if result.network:
        return replace(result, optimal=True, optimum_basis="certified", given_up=(), lower=0)
    from threshcap.solver.minimize.errors import ErrorBracket

    architecture, is_refuted = result._architecture, result.verdict == "no"
    bracket = ErrorBracket(architecture, question, int(is_refuted), settings.deadline)
    reason, is_certified = result.reason, False
    try:
        if is_refuted:
            bracket.close()
        if is_refuted and architecture.is_separate_neurons and bracket.network:
            steps = chain(steps_for(bracket.network), bracket.proof())
            proof = Proof("errors", bracket.lower, steps)
            is_certified = is_accepted(proof, result, question, settings)
    except Unfinished as timeout:
        reason = str(timeout)
    optimal = bracket.lower == bracket.upper
    return replace(
        result,
        network=bracket.network,
        reason=reason,
        optimal=optimal,
        optimum_basis="certified" if is_certified else "computed" if optimal else None,
        given_up=tuple(bracket.given_up),
        lower=bracket.lower,
    )


def is_accepted(
    proof: Proof, result: RealizeResult, question: LabelledPoints, settings: Settings
) -> bool:
    """Have an optimum checked and its certificate written. False if it is past the checker."""
    # The network with the fewest errors may give up rows of an output that fits on its own.
    outputs = result.outputs if proof.goal == "weights" else None
    deadline = settings.deadline.with_grace()
    with paced(deadline.check):
        claim = realizability_claim(result._architecture, question, result.verdict, outputs)
    claim |= {"kind": "optimum", "minimize": proof.goal, "least": number_text(proof.least)}
    with suppress(Uncertified):
        certify(claim, proof.steps, settings.files.cert, deadline.check)
        return True
    return False


def _ranked(result: RealizeResult, reason: str | None) -> RealizeResult:
    """Mark the result's weights as least, unless there is a `reason` why they may not be."""
    basis: Basis | None = None if reason else "computed"
    return replace(result, optimal=not reason, optimum_basis=basis, reason=reason)
