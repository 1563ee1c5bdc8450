"""Integer programs over weights, solved by CP-SAT."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ortools.sat.python import cp_model

from threshcap.models.base.deadline import Deadline
from threshcap.models.units import UnitKind
from threshcap.solver.runtime.time_slices import run_in_threads

__all__ = ["MAX_BITS", "Program", "largest_weight"]

MAX_BITS = 44  # Of any sum. Far below the solver's own limit, where its presolve is well trodden.


def largest_weight(kind: UnitKind, cap: int | None) -> int:
    """At least 1, so that a bound on sums also bounds their coefficients."""
    limits = [max(-kind.values[0], kind.values[-1])] if kind.values else []
    return max(1, min(limits if cap is None else [*limits, cap]))


class Program:
    """With a `cap`, the weights' absolute sum is at most that, and is minimised."""

    def __init__(self, cap: int | None = None) -> None:
        self.model = cp_model.CpModel()
        self.bound = 0.0  # The best proved bound on the objective, which outlives a time-out.
        self._cap = cap
        self._sizes: list[Any] = []

    def weights(self, count: int, kind: UnitKind) -> list[Any]:
        reach = largest_weight(kind, self._cap)
        values = kind.values or range(-reach * (kind.restriction == "real"), reach + 1)
        domain = cp_model.Domain(values[0], values[-1])
        if values.step > 1:
            domain = cp_model.Domain.from_values(list(values))
        weights = [self.model.new_int_var_from_domain(domain, "") for _ in range(count)]
        for weight in weights if self._cap is not None else ():
            self._sizes.append(self.model.new_int_var(0, reach, ""))
            self.model.add(self._sizes[-1] >= weight)
            self.model.add(self._sizes[-1] >= -weight)
        return weights

    def threshold(self, reach: int, kind: UnitKind) -> Any:
        return self.model.new_int_var(-reach - 1, reach + 1, "") if kind.has_bias else 0

    @staticmethod
    def dot(variables: Sequence[Any], factors: Sequence[int]) -> Any:
        return cp_model.LinearExpr.weighted_sum(variables, factors)

    def solve(
        self,
        deadline: Deadline,
        on_solution: Callable[[Callable[[Any], int]], object],
        seconds: float | None = None,
        seed: int = 0,
    ) -> bool:
        """Report each better solution. True if the search is complete: there is no better one."""

        class Listener(cp_model.CpSolverSolutionCallback):  # type: ignore[misc]
            def on_solution_callback(self) -> None:
                on_solution(self.value)

        if self._cap is not None:
            self.model.add(sum(self._sizes) <= self._cap)
            self.model.minimize(sum(self._sizes))
        solver = cp_model.CpSolver()
        solver.best_bound_callback = partial(setattr, self, "bound")
        settings = solver.parameters
        settings.num_workers, settings.random_seed, settings.catch_sigint_signal = 1, seed, False
        settings.linearization_level = 2 if self.model.has_objective() else 1
        if seconds is not None:
            settings.max_time_in_seconds = seconds
        status = run_in_threads(
            lambda: solver.solve(self.model, Listener()), solver.stop_search, deadline
        )
        assert status != cp_model.MODEL_INVALID, self.model.validate()
        return status in (cp_model.OPTIMAL, cp_model.INFEASIBLE)
