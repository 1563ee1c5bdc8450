"""Native work that cannot be interrupted, run in a process that can be killed."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from threshcap.models.base.deadline import Deadline
from threshcap.solver.runtime.stage import Stage

__all__ = ["call_apart"]

Result = TypeVar("Result")


def call_apart(work: Callable[[], Result], deadline: Deadline) -> Result:
    """Return `work()`, computed in a process that ends on Ctrl-C or at the deadline."""
    from threshcap.solver.runtime.processes import run_in_processes

    results: dict[int, Any] = {}
    stage = Stage("apart", 1, partial(_as_shard, work), ())
    run_in_processes(1, stage, iter([0]), results.__setitem__, deadline)
    result: Result = results[0]
    return result


def _as_shard(work: Callable[[], Any], *_: object) -> Any:
    return work()
