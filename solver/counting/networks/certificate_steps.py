"""The former entry to the evidence for counts, until its callers move."""

from collections.abc import Iterable

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError
from threshcap.models.evidence import Step
from threshcap.solver.counting.base.domain import Domain
from threshcap.solver.counting.evidence import LONG_CHECK, cheapest_evidence
from threshcap.solver.counting.networks.class_steps import Settle, class_steps
from threshcap.solver.counting.networks.methods import FunctionCounter
from threshcap.solver.runtime.workers import Workers

__all__ = ["Settle", "check_reach", "class_steps", "count_steps"]


def check_reach(domain: Domain, architecture: Architecture, workers: Workers) -> None:
    counter = FunctionCounter(architecture, workers, lambda *_: None)
    if not cheapest_evidence(counter, domain, LONG_CHECK):
        raise InputError("--cert covers only smaller counts; without it the count is still exact")


def count_steps(domain: Domain, counter: FunctionCounter, settle: Settle) -> Iterable[Step]:
    evidence = cheapest_evidence(counter, domain, LONG_CHECK)
    assert evidence is not None
    return evidence.steps(counter, domain, lambda: counter.family(domain), settle)
