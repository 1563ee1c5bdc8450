"""Estimating a count by stochastic enumeration (Rubinstein), a form of Knuth's tree estimator.

A *run* labels the points one at a time, in a random order, and keeps a population of the partial
labellings that the architecture computes. Where that outgrows its size, a random part is kept, and
the estimate is scaled up to make up for the rest. So each run's estimate is unbiased.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor, log, log2, sqrt
from statistics import fmean, stdev, variance

import numpy as np
from scipy.special import stdtrit

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Integers
from threshcap.models.points import PointSet
from threshcap.solver.runtime.stage import Stage
from threshcap.solver.sampling.oracles import Decide, open_oracle

__all__ = ["RUNS", "Runs"]

RUNS = 16

_BITS_SCALE = 10**9  # A run's outcome is its estimate of the capacity, in billionths of a bit.
_ROUNDING = 10 / _BITS_SCALE


@dataclass(frozen=True)
class Runs:
    """Independent runs on distinct `points`, each with at most `population` labellings."""

    architecture: Architecture
    points: PointSet
    population: int
    seed: int
    decide: Decide

    def stage(self) -> Stage:
        """One shard for each run."""
        return Stage("sampling", RUNS, self._run, [[self.population]], holds_gil=True)

    def estimate(self, run: int, deadline: Deadline) -> Fraction:
        """Return one run's estimate of the number of functions."""
        generator = np.random.RandomState([*divmod(self.seed, 2**32), run])
        order = generator.permutation(len(self.points) * len(self.architecture.output_nodes))
        with open_oracle(self.architecture, self.points, order, self.decide, deadline) as oracle:
            states, scale = [oracle.root], Fraction(1)
            for cell in range(oracle.cells):
                deadline.check()
                states = [child for state in states for child in oracle.children(state, cell)]
                if len(states) > self.population:
                    scale *= Fraction(len(states), self.population)
                    # Evenly spaced from a random start: relatives are neighbours, so this keeps
                    # the most variety, and each state is still kept with the same chance.
                    size, start = len(states), generator.randint(len(states))
                    kept = ((start + k * size) // self.population for k in range(self.population))
                    states = [states[index] for index in kept]
        return scale * sum(map(oracle.functions, states))

    def interval(self, outcomes: Sequence[Sequence[int]]) -> tuple[float, float, float]:
        """Return the estimated capacity, and a 95% interval rounded outwards to three places."""
        bits = [outcome / _BITS_SCALE for (outcome,) in outcomes]
        estimate, low, high = _mean_and_interval(bits)
        # Thinning makes an estimate larger than the population, so a smaller one is exact.
        # Otherwise the runs may agree only because all their labellings missed a rare kind.
        is_exact = max(bits) <= log2(self.population) + _ROUNDING
        unseen = 0 if is_exact else -log2(0.025) / (len(bits) * self.population)
        low, high = low - unseen - _ROUNDING, high + unseen + _ROUNDING
        most = len(self.points) * len(self.architecture.output_nodes)
        low, high = floor(max(0, low) * 1000) / 1000, ceil(min(most, high) * 1000) / 1000
        return min(most, estimate), low, high

    def _run(self, run: int, stop: Integers) -> list[int]:
        try:
            estimate = self.estimate(run, Deadline(stop=stop))
        except Unfinished:
            return []
        return [round((log2(estimate.numerator) - log2(estimate.denominator)) * _BITS_SCALE)]


def _mean_and_interval(bits: Sequence[float]) -> tuple[float, float, float]:
    """Return log2 of the runs' mean estimate, and a 95% interval from their spread.

    The estimates are skewed, and nearly log-normal. So the interval is the hull of two: Student's,
    on the relative error of the mean, and Cox's for the mean of a log-normal law.
    """
    runs, largest = len(bits), max(bits)
    relative = [2 ** (each - largest) for each in bits]
    estimate, quantile = largest + log2(fmean(relative)), float(stdtrit(runs - 1, 0.975))
    student = quantile * stdev(relative) / fmean(relative) / sqrt(runs) / log(2)
    spread = variance(bits) * log(2) ** 2  # The variance of the natural logarithms.
    centre = fmean(bits) + spread / 2 / log(2)
    cox = quantile * sqrt(spread / runs + spread**2 / (2 * (runs - 1))) / log(2)
    return estimate, min(estimate - student, centre - cox), max(estimate + student, centre + cox)
