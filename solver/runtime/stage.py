"""A piece of a count that splits into deterministic, independent shards."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from threshcap.models.base.matrices import Integers

__all__ = ["Outcome", "Stage"]

Outcome = list[int] | Integers  # An array is flat, of int64.


@dataclass(frozen=True)
class Stage:
    """`run(shard, stop)` may go to another machine, so it must pickle.

    `stop` is a one-entry array, and a kernel returns early once it is set. What it returns then is
    never used. `basis` holds the integers that fix what each shard means. `sample`, if the shards
    are too long to time, gives one unbiased guess at the CPU seconds of them all.
    """

    name: str
    size: int
    run: Callable[[int, Integers], Outcome]
    basis: Sequence[Any]
    sample: Callable[[Random, Integers], float] | None = None

    def digest(self) -> str:
        digest = hashlib.sha256(str(self.size).encode())
        for part in self.basis:
            array = np.ascontiguousarray(part, dtype="<i8")
            digest.update(str(array.shape).encode() + array.tobytes())
        return digest.hexdigest()[:32]

    def order(self) -> list[int]:
        """Mixed, so that the share of the shards that is done estimates the share of the work."""
        golden = np.arange(self.size, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        order: list[int] = np.argsort(golden).tolist()
        return order
