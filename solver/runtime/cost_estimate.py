"""Monte Carlo estimates of the CPU time that a sharded run would take."""

import time
from collections.abc import Callable, Sequence
from functools import cache
from math import inf, sqrt
from random import Random
from statistics import fmean, stdev

import numpy as np

from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.matrices import Integers
from threshcap.solver.runtime.stage import Node, Outcome, ShardTree, Stage

__all__ = ["Estimator", "Sampled"]

_SECONDS = 25
_LEAST_SAMPLES = 2000
_CLOSE_ENOUGH = 0.03


class Estimator:
    """Adds up the CPU seconds of stages, up to the first long one, of which it times a sample.

    Sampling may be cut off at any moment, and `cost` then says what is known.
    """

    def __init__(self) -> None:
        self._start, self._end = time.process_time(), inf
        self.finished_seconds = 0.0
        self._guesses: list[float] = []  # Each is unbiased for the stage that is being sampled.
        self._guess_so_far: Callable[[], float] = float

    def cost(self) -> tuple[float, float | None]:
        """Return the seconds and a standard error. With too few samples: a lower end, and None."""
        guesses = self._guesses.copy()
        if len(guesses) >= 2:
            return self.finished_seconds + fmean(guesses), _error(guesses)
        sampled = self.finished_seconds + fmean([*guesses, self._guess_so_far()])
        return max(sampled, time.process_time() - self._start), None

    def sample(
        self, stage: Stage, collect: Callable[[int, Outcome], object], stop: Integers
    ) -> None:
        """Run a short stage whole. Time a sample of a long one, and raise `Sampled`."""
        stage.run(0, np.ones(1, dtype=np.int64))  # Compiling is not part of the cost.
        generator, shards, guesses = Random(0), stage.order(), self._guesses
        while self._goes_on():
            if stage.sample:
                guess = stage.sample(generator, stop)
            else:
                self._begin_timing(0, stage.size)
                outcome = stage.run(shards[len(guesses)], stop)
                guess = self._guess_so_far()
            if stop[0]:
                return
            guesses.append(guess)
            if stage.sample:
                is_due = len(guesses) % _LEAST_SAMPLES == 0
                if is_due and _error(guesses) <= _CLOSE_ENOUGH * fmean(guesses):
                    break
                continue
            collect(shards[len(guesses) - 1], outcome)
            if len(guesses) == stage.size:
                self.finished_seconds += fmean(guesses)
                self._guesses, self._guess_so_far = [], float
                return
        raise Sampled("the work was only sampled")

    def sample_tree(self, tree: ShardTree, factor: float, stop: Integers) -> None:
        """Time random paths from a root to a leaf, as Knuth does, and raise `Sampled`.

        A leaf counts `factor` times its time.
        """

        @cache
        def visit(node: Node) -> tuple[float, Sequence[Node]]:
            start = time.thread_time()
            children = tree.children(node, tree.run(node, stop))
            return (time.thread_time() - start) * (1 if children else factor), children

        generator = Random(0)
        while self._goes_on() and len(self._guesses) < _LEAST_SAMPLES:
            nodes, alike, guess = tree.roots, 1, 0.0
            while nodes:
                alike *= len(nodes)
                self._begin_timing(guess, alike)
                seconds, nodes = visit(generator.choice(nodes))
                guess += alike * seconds
            self._guesses.append(guess)
        raise Sampled("the work was only sampled")

    def _goes_on(self) -> bool:
        self._end = min(self._end, time.monotonic() + _SECONDS)
        return len(self._guesses) < 2 or time.monotonic() < self._end

    def _begin_timing(self, earlier: float, alike: int) -> None:
        """Begin a shard that stands for so many `alike`, in a guess that has `earlier` parts."""
        start = time.process_time()
        self._guess_so_far = lambda: earlier + alike * (time.process_time() - start)


class Sampled(Unfinished):
    """The estimate is ready, and the answer will not be."""


def _error(guesses: list[float]) -> float:
    return stdev(guesses) / sqrt(len(guesses))
