"""Monte Carlo estimates of the CPU time that a sharded run would take."""

import time
from collections.abc import Callable, Sequence
from functools import cache
from math import sqrt
from random import Random
from statistics import fmean, stdev

import numpy as np

from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.matrices import Integers
from threshcap.solver.runtime.stage import Node, Outcome, Stage, Tree

__all__ = ["Estimator", "Sampled"]

_SECONDS = 25
_LEAST_SAMPLES = 2000
_CLOSE_ENOUGH = 0.03


class Estimator:
    """Adds up the CPU `seconds` of stages, with a standard `error`, up to the first long one."""

    def __init__(self) -> None:
        self.seconds = self.error = 0.0
        self._end: float | None = None

    def sample(
        self, stage: Stage, collect: Callable[[int, Outcome], object], stop: Integers
    ) -> None:
        """Run a short stage whole. Time a sample of a long one, and raise `Sampled`."""
        stage.run(0, np.ones(1, dtype=np.int64))  # Compiling is not part of the cost.
        self._end = self._end or time.monotonic() + _SECONDS
        generator, shards = Random(0), stage.order()
        guesses: list[float] = []
        while not stop[0] and (len(guesses) < 2 or time.monotonic() < self._end):
            if stage.sample:
                guesses.append(stage.sample(generator, stop))
                is_due = len(guesses) % _LEAST_SAMPLES == 0
                if is_due and _error(guesses) <= _CLOSE_ENOUGH * fmean(guesses):
                    break
                continue
            start, shard = time.thread_time(), shards[len(guesses)]
            outcome = stage.run(shard, stop)
            if stop[0]:
                return
            guesses.append((time.thread_time() - start) * stage.size)
            collect(shard, outcome)
            if len(guesses) == stage.size:
                self.seconds += fmean(guesses)
                return
        if not stop[0]:
            self.seconds, self.error = self.seconds + fmean(guesses), _error(guesses)
            raise Sampled("the work was only sampled")

    def sample_tree(self, tree: Tree, factor: float, stop: Integers) -> None:
        """Time random paths from a root to a leaf, as Knuth does, and raise `Sampled`.

        A leaf counts `factor` times its time.
        """

        @cache
        def visit(node: Node) -> tuple[float, Sequence[Node]]:
            start = time.thread_time()
            children = tree.children(node, tree.run(node, stop))
            return (time.thread_time() - start) * (1 if children else factor), children

        generator, end = Random(0), time.monotonic() + _SECONDS
        guesses: list[float] = []
        while len(guesses) < 2 or (time.monotonic() < end and len(guesses) < _LEAST_SAMPLES):
            nodes, alike, guess = tree.roots, 1, 0.0
            while nodes:
                alike *= len(nodes)
                seconds, nodes = visit(generator.choice(nodes))
                guess += alike * seconds
            guesses.append(guess)
        self.seconds, self.error = self.seconds + fmean(guesses), _error(guesses)
        raise Sampled("the work was only sampled")


class Sampled(Unfinished):
    """The estimate is ready, and the answer will not be."""


def _error(guesses: list[float]) -> float:
    return stdev(guesses) / sqrt(len(guesses))
