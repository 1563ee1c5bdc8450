"""Storage capacity by Monte Carlo: can random labels on Gaussian points be fitted?

A trial draws one sequence of labelled points, and asks about its first p points for each size p.
What fits some points fits fewer, so bisection decides all the sizes with a few questions.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate
from time import process_time

import numpy as np
from scipy.special import betaincinv

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.matrices import Integers
from threshcap.models.points import LabelledPoints, PointSet, numbered
from threshcap.solver.runtime.stage import Stage

__all__ = ["NO", "UNKNOWN", "YES", "Trials", "cover_share", "share_interval"]

NO, YES, UNKNOWN = 0, 1, 2

_DENOMINATOR = 2**32
_TAIL = 0.025  # Of a 95% interval.


@dataclass(frozen=True)
class Trials:
    """The trials of one curve. `sizes` increase, and one question may take `seconds` of work.

    `fits` decides a question exactly, or raises `Unfinished`.
    """

    architecture: Architecture
    sizes: tuple[int, ...]
    seed: int
    seconds: float
    fits: Callable[[Architecture, LabelledPoints, Deadline], bool]

    def stage(self, trials: int) -> Stage:
        """One shard for each trial."""
        return Stage("storage", trials, self.run, [self.sizes], holds_gil=True)

    def run(self, trial: int, stop: Integers) -> list[int]:
        """Return YES, NO or UNKNOWN for each size."""
        verdicts = dict.fromkeys(self.sizes, UNKNOWN)
        unasked = list(self.sizes)
        while unasked and not stop[0]:
            size = unasked.pop((len(unasked) - 1) // 2)
            try:
                fits = self.fits(self.architecture, self.draw(trial, size), self._deadline(stop))
            except Unfinished:
                continue
            implied = [other for other in self.sizes if (other <= size if fits else other >= size)]
            verdicts |= dict.fromkeys(implied, YES if fits else NO)
            unasked = [other for other in unasked if verdicts[other] == UNKNOWN]
        return list(verdicts.values())

    def _deadline(self, stop: Integers) -> Deadline:
        """Limit a question by processor time, or for finite weights of neurons by counted work."""
        deadline, architecture = Deadline(stop=stop), self.architecture
        is_finite = all(spec.kind.values for spec in architecture.units)
        meter = deadline.work if is_finite and architecture.is_separate_neurons else process_time
        return deadline.with_budget(self.seconds, "the trial limit was reached", meter)

    def draw(self, trial: int, size: int) -> LabelledPoints:
        """Return the trial's first points, normal to 32 binary places, with fair labels."""
        inputs, outputs = self.architecture.inputs, len(self.architecture.output_nodes)
        # RandomState's streams are the same in every NumPy, which checkpoints and clusters need.
        generator = np.random.RandomState([*divmod(self.seed, 2**32), trial])
        normals = generator.standard_normal((size, inputs + outputs))
        rows = np.full((size, inputs + 1), _DENOMINATOR)
        rows[:, :-1] = np.rint(normals[:, :inputs] * _DENOMINATOR)
        points = PointSet(rows // np.gcd.reduce(rows, axis=1)[:, None], numbered("x", inputs))
        labels = (normals[:, inputs:] > 0).astype(np.int8)
        return LabelledPoints(points, labels, numbered("y", outputs))


def share_interval(yes: int, no: int, unknown: int) -> tuple[float, float]:
    """Return the 95% Clopper-Pearson interval for the share of yes, whatever the unknowns are.

    >>> [round(end, 3) for end in share_interval(10, 0, 0) + share_interval(5, 0, 5)]
    [0.692, 1.0, 0.187, 1.0]
    """
    low = betaincinv(yes, no + unknown + 1, _TAIL) if yes else 0
    high = betaincinv(yes + unknown + 1, no, 1 - _TAIL) if no else 1
    return float(low), float(high)


def cover_share(points: int, parameters: int) -> Fraction:
    """Return the share of labellings that one unit fits on points in general position (Cover).

    >>> cover_share(4, 3)
    Fraction(7, 8)
    """
    binomials = accumulate(
        range(1, min(parameters, points)), lambda term, k: term * (points - k) // k, initial=1
    )
    return Fraction(2 * sum(binomials), 2**points)
