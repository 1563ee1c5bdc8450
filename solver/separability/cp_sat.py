"""CP-SAT, as a source of proposals only.

It calls feasible models infeasible once coefficients pass about 2^30. So this module, the only one
that imports it, passes on its solutions and never its verdicts or its bounds.
"""

from collections.abc import Callable, Sequence
from typing import Any

from ortools.sat.python import cp_model

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.matrices import Integers, magnitude
from threshcap.models.units import UnitKind
from threshcap.solver.runtime.time_slices import run_in_threads

__all__ = ["MAX_WEIGHT", "CpSatProgram", "largest_weight", "rounded"]

MAX_WEIGHT = 2**30
_COEFFICIENT_BITS = 24
_SUM_BITS = 44


def largest_weight(kind: UnitKind, cap: int | None) -> int:
    """Return a bound of at least 1 on each weight's size, given a cap on their absolute sum."""
    limits = [max(-kind.values[0], kind.values[-1])] if kind.values else []
    return max(1, min(limits if cap is None else [*limits, cap]))


def rounded(coefficients: Integers, largest: int) -> Integers:
    """Drop the low bits of rows that CP-SAT could not handle with weights up to `largest`."""
    room = _SUM_BITS - (largest * coefficients.shape[1]).bit_length()
    shift = magnitude(coefficients).bit_length() - max(1, min(_COEFFICIENT_BITS, room))
    return (coefficients.astype(object) + (1 << shift - 1)) >> shift if shift > 0 else coefficients


class CpSatProgram:
    """A CP-SAT model. With a `cap`, the weights' absolute sum is at most that, and is minimised."""

    def __init__(self, cap: int | None = None) -> None:
        self.model = cp_model.CpModel()
        self._cap = cap
        self._sizes: list[Any] = []
        self.seconds = 0.0  # That the last search took, by CP-SAT's own count of its work.

    def weights(self, count: int, kind: UnitKind) -> list[Any]:
        """Add variables for the weights of one unit."""
        reach = largest_weight(kind, self._cap)
        values = kind.values or range(-reach * (kind.restriction == "real"), reach + 1)
        domain = cp_model.Domain(values[0], values[-1])
        if values.step > 1:
            domain = cp_model.Domain.from_values(list(values))
        weights = [self.model.new_int_var_from_domain(domain, "") for _ in range(count)]
        if self._cap is not None:
            for weight in weights:
                self._sizes.append(self.model.new_int_var(0, reach, ""))
                self.model.add(self._sizes[-1] >= weight)
                self.model.add(self._sizes[-1] >= -weight)
        return weights

    def threshold(self, reach: int, kind: UnitKind) -> Any:
        """Add a variable for the threshold of a unit whose sums lie within `reach` of 0."""
        return self.model.new_int_var(-reach - 1, reach + 1, "") if kind.has_bias else 0

    @staticmethod
    def dot(variables: Sequence[Any], factors: Sequence[int]) -> Any:
        return cp_model.LinearExpr.weighted_sum(variables, factors)

    def propose(
        self,
        variables: Sequence[Any],
        on_proposal: Callable[[list[int]], object],
        deadline: Deadline,
        seconds: float | None = None,
        seed: int = 0,
    ) -> bool:
        """Pass the variables' values in each better solution to `on_proposal`, unchecked.

        Returns whether the solver used up its `seconds`, and so might do better with more.
        """

        class Listener(cp_model.CpSolverSolutionCallback):  # type: ignore[misc]
            def on_solution_callback(self) -> None:
                on_proposal(list(map(self.value, variables)))

        if self._cap is not None:
            self.model.add(sum(self._sizes) <= self._cap)
            self.model.minimize(sum(self._sizes))
        solver = cp_model.CpSolver()
        settings = solver.parameters
        settings.num_workers, settings.random_seed, settings.catch_sigint_signal = 1, seed, False
        settings.linearization_level = 2 if self.model.has_objective() else 1
        if seconds is not None:
            settings.max_deterministic_time = seconds
        status = run_in_threads(
            lambda: solver.solve(self.model, Listener()), solver.stop_search, deadline
        )
        self.seconds = solver.deterministic_time
        assert status != cp_model.MODEL_INVALID, self.model.validate()
        is_cut_short = status == cp_model.FEASIBLE and self.model.has_objective()
        return bool(is_cut_short or status == cp_model.UNKNOWN)
