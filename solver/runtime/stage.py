"""Stages and trees: work that splits into deterministic, independent shards."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any

import numpy as np

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Integers
from threshcap.solver.runtime.time_slices import Search, finish, in_threads

__all__ = ["Node", "Outcome", "ShardTree", "Stage"]

Outcome = list[int] | Integers  # An array is flat, of int64.
Node = tuple[int, ...]


@dataclass(frozen=True)
class Stage:
    """`size` shards, each computed by `run(shard, stop)`, which must pickle.

    `stop` is a one-entry array, and `run` returns early once it is set. What it returns then is
    never used. `basis` holds the integers that fix what each shard means. `sample`, if the shards
    are too long to time, gives one unbiased guess at the CPU seconds of them all. A stage that
    `holds_gil` runs in processes rather than threads.
    """

    name: str
    size: int
    run: Callable[[int, Integers], Outcome]
    basis: Sequence[Any]
    sample: Callable[[Random, Integers], float] | None = None
    holds_gil: bool = False

    def search(self, shard: int) -> Search[Outcome]:
        """Run a shard in a thread, as a search that can be closed."""
        stop = np.zeros(1, dtype=np.int64)
        return in_threads(partial(self.run, shard, stop), partial(stop.fill, 1))

    def digest(self) -> str:
        """A hash of how the work is split, by which a checkpoint recognises its stage."""
        digest = hashlib.sha256(str(self.size).encode())
        for part in self.basis:
            array = np.ascontiguousarray(part, dtype="<i8")
            digest.update(str(array.shape).encode() + array.tobytes())
        return digest.hexdigest()[:32]

    def order(self) -> list[int]:
        """The shards in a fixed shuffle, so that the share done estimates the share of the work."""
        golden = np.arange(self.size, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        order: list[int] = np.argsort(golden).tolist()
        return order


@dataclass(frozen=True)
class ShardTree:
    """Shards that are the nodes of a tree, which grows as they run: a long one has children.

    `search(node, deadline)` gives a node's evidence, and must pickle. `children(node, evidence)`
    lists the shards that are left of it. `digest` fixes what each node means.
    """

    digest: str
    roots: Sequence[Node]
    search: Callable[[Node, Deadline], Search[bytes]]
    children: Callable[[Node, bytes], Sequence[Node]]

    @property
    def run(self) -> Callable[[Node, Integers], bytes]:
        """The search as one call, like that of a stage."""
        return partial(_run_node, self.search)


def _run_node(
    search: Callable[[Node, Deadline], Search[bytes]], node: Node, stop: Integers
) -> bytes:
    deadline = Deadline(stop=stop)
    evidence = finish(search(node, deadline), deadline)
    assert evidence is not None, "a shard gave up"
    return evidence
