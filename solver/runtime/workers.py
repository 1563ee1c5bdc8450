"""Running shards on threads, processes or a cluster, and recording their outcomes."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import inf, sqrt
from random import Random
from statistics import fmean, stdev
from typing import Any, TypeVar

import numpy as np

from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Integers
from threshcap.solver.runtime.checkpoint import Checkpoint
from threshcap.solver.runtime.processes import run_in_processes
from threshcap.solver.runtime.stage import Node, Outcome, ShardTree, Stage
from threshcap.solver.runtime.time_slices import Search, finish, run_in_threads

__all__ = ["Estimator", "Sampled", "Workers"]

_SAMPLING_SECONDS = 25
_LEAST_SAMPLES = 2000
_CLOSE_ENOUGH = 0.03

Item = TypeVar("Item")
Collect = Callable[[int, Any], object]

_NODES_PER_PART = 4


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
        self._end = min(self._end, time.monotonic() + _SAMPLING_SECONDS)
        return len(self._guesses) < 2 or time.monotonic() < self._end

    def _begin_timing(self, earlier: float, alike: int) -> None:
        """Begin a shard that stands for so many `alike`, in a guess that has `earlier` parts."""
        start = time.process_time()
        self._guess_so_far = lambda: earlier + alike * (time.process_time() - start)


class Sampled(Unfinished):
    """The estimate is ready, and the answer will not be."""


def _error(guesses: list[float]) -> float:
    return stdev(guesses) / sqrt(len(guesses))


@dataclass(frozen=True)
class Workers:
    """Runs shards on `jobs` cores, or on a dask `client`. `part` (i, k) is the i-th of k ranges."""

    jobs: int
    deadline: Deadline
    on_progress: Callable[[float], None] = lambda fraction: None
    checkpoint: Checkpoint | None = None
    client: Any = None
    part: tuple[int, int] = (1, 1)
    estimator: Estimator | None = None

    @property
    def quiet(self) -> "Workers":
        """Workers for preliminary work, which stays local, unrecorded and off the progress bar."""
        return Workers(self.jobs, self.deadline)

    @property
    def expects_a_long_run(self) -> bool:
        return bool(self.checkpoint or self.client or self.estimator or self.deadline.is_set)

    def run(self, work: Callable[[Integers], Item], threads: int = 1) -> Item:
        """Call a kernel with its `stop`, while this thread listens for Ctrl-C and the clock."""
        stop = np.zeros(1, dtype=np.int64)
        return run_in_threads(lambda: work(stop), lambda: stop.fill(1), self.deadline, threads)

    def tracked(self, items: Sequence[Item]) -> Iterator[Item]:
        """Yield the items, checking the deadline and reporting progress before each."""
        for done, item in enumerate(items):
            self.deadline.check()
            self.on_progress(done / len(items))
            yield item

    def all(self, stage: Stage) -> list[Any]:
        """Run a stage, and return the outcomes in the order of the shards."""
        outcomes: dict[int, Outcome] = {}
        self.each(stage, outcomes.__setitem__)
        return [outcomes[shard] for shard in range(stage.size)]

    def each(self, stage: Stage, collect: Collect) -> None:
        """Hand each shard and its outcome to `collect`, once, one at a time and in any order."""
        if estimator := self.estimator:
            self.run(lambda stop: estimator.sample(stage, collect, stop))
            return
        finished: set[int] = set()
        for shard, outcome in self.checkpoint.begin(stage) if self.checkpoint else ():
            collect(shard, outcome)
            finished.add(shard)

        def accept(shard: int, outcome: Outcome) -> None:
            assert shard not in finished, "a shard was run twice"
            if self.checkpoint:
                self.checkpoint.record(shard, outcome)
            collect(shard, outcome)
            finished.add(shard)
            self.on_progress(len(finished) / stage.size)

        index, parts = self.part
        in_part = stage.order()[stage.size * (index - 1) // parts : stage.size * index // parts]
        waiting = [shard for shard in in_part if shard not in finished]
        try:
            if self.client is not None:
                deque(self._share_out(stage.run, stage.search, deque(waiting), accept), 0)
            elif stage.holds_gil and min(self.jobs, len(waiting)) > 1:
                sharing = self._share_out(stage.run, stage.search, deque(waiting), accept)
                finish(sharing, self.deadline)
            elif waiting:
                self._run_on_threads(stage, iter(waiting), accept, min(self.jobs, len(waiting)))
            if len(finished) < stage.size:
                assert parts > 1, "a shard was lost"
                raise self._part_is_done()
        except Unfinished as reason:
            if self.checkpoint is None:
                raise
            raise Unfinished(
                f"{reason}; {len(finished):,} of {stage.size:,} shards are saved"
            ) from None

    def explore(
        self, tree: ShardTree, collect: Callable[[Node, bytes], object]
    ) -> Generator[None, None, None]:
        """Hand each node of a tree and its evidence to `collect`, parents first, yielding often.

        Every part runs the nodes near the roots, until they are enough to share out.
        """
        saved = self.checkpoint.begin_tree(tree) if self.checkpoint else {}
        index, parts = self.part
        waiting, resumed = deque[Node](), deque[Node]()
        places: dict[Node, tuple[int, int]] = {}  # Which node it is of how many as deep.
        done, has_left_some = 0.0, False

        def enqueue(nodes: Sequence[Node], place: int, total: int) -> None:
            nonlocal has_left_some
            is_shared_out = total < _NODES_PER_PART * parts <= total * len(nodes)
            for child_place, node in enumerate(nodes, place * len(nodes)):
                if is_shared_out and child_place % parts != index - 1:
                    has_left_some = True
                else:
                    places[node] = child_place, total * len(nodes)
                    (resumed if node in saved else waiting).append(node)

        def accept(node: Node, evidence: bytes) -> None:
            nonlocal done
            if self.checkpoint and node not in saved:
                self.checkpoint.record_node(node, evidence)
            collect(node, evidence)
            children, (place, total) = tree.children(node, evidence), places.pop(node)
            enqueue(children, place, total)
            done += 0 if children else 1 / total
            self.on_progress(done)

        def search(node: Node) -> Search[bytes]:
            return tree.search(node, self.deadline)

        enqueue(tree.roots, 0, 1)
        while resumed or waiting:
            if resumed:
                node = resumed.popleft()
                accept(node, saved[node]())
            elif self.client is None and self.jobs == 1:
                node = waiting.popleft()
                evidence = yield from search(node)
                assert evidence is not None, "a shard gave up"
                accept(node, evidence)
            else:
                yield from self._share_out(tree.run, search, waiting, accept)
            yield
        if has_left_some:
            raise self._part_is_done()

    def _part_is_done(self) -> Unfinished:
        index, parts = self.part
        return Unfinished(f"part {index} of {parts} is done, and the others are still to merge")

    def _share_out(
        self,
        run: Callable[[Any, Integers], Any],
        run_here: Callable[[Any], Search[Any]],
        waiting: deque[Any],
        accept: Callable[[Any, Any], object],
    ) -> Generator[None, None, None]:
        """Run shards on the cluster, or without one in `jobs` processes, of which this is one."""
        if self.client is not None:
            from threshcap.solver.runtime.cluster import run_on_cluster

            return run_on_cluster(self.client, run, waiting, accept, self.deadline)
        return run_in_processes(self.jobs, run, run_here, waiting, accept)

    def _run_on_threads(
        self, stage: Stage, shards: Iterator[int], accept: Collect, threads: int
    ) -> None:
        lock = threading.Lock()

        def work_through(stop: Integers) -> None:
            while True:
                with lock:
                    shard = next(shards, None)
                if shard is None:
                    return
                outcome = stage.run(shard, stop)
                with lock:
                    if stop[0]:
                        return
                    accept(shard, outcome)

        self.run(work_through, threads)
