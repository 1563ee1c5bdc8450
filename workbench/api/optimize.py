"""Which widths maximise, or minimise, the capacity formula for a budget?"""

from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from typing import Any, Unpack

from threshcap.api.shared.keywords import public
from threshcap.api.shared.options import TimeOption
from threshcap.api.shared.results import Result
from threshcap.models import capacity_formula
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.solver.extremal.branch_and_bound import Problem, solve
from threshcap.text.notation import shape_text

__all__ = ["ClosedForm", "OptimizeResult", "optimize"]

MAX_BUDGET = 10**18
MAX_DEPTH = 1_000


@dataclass(frozen=True)
class ClosedForm:
    """What the paper gives for the budget and the inputs, whatever the outputs and the depth."""

    expression: str
    value: Fraction
    source: str

    def __str__(self) -> str:
        whole, hundredths = divmod(round(self.value * 100), 100)
        shown = f"= {whole:,}" if self.value == whole else f"~ {whole:,}.{hundredths:02}"
        return f"{self.expression} {shown} ({self.source})"


@dataclass(frozen=True, kw_only=True, repr=False)
class OptimizeResult(Result):
    """The answer of `optimize`.

    The verdict is yes if `architecture` is proved optimal, and no if nothing meets the constraints.
    If it is unknown, `architecture` is the best that was found, if any.
    """

    architecture: tuple[int, ...] | None
    minimize: bool
    closed_form: ClosedForm

    @property
    def estimate(self) -> int | None:
        """The cubic formula of Theorem 3.1, for `architecture`."""
        return capacity_formula.estimate(self.architecture) if self.architecture else None

    @property
    def optimal(self) -> bool:
        return self.verdict == "yes"

    def to_json(self) -> dict[str, Any]:
        widths, form = self.architecture, self.closed_form
        return super().to_json() | {
            "architecture": widths and list(widths),
            "estimate": widths and str(self.estimate),
            "optimal": self.optimal,
            "nodes": widths and str(sum(widths)),
            "connections": widths and str(capacity_formula.connections(widths)),
            "closed_form": {
                "expression": form.expression,
                "value": str(form.value),
                "source": form.source,
            },
        }

    def __repr__(self) -> str:
        shape = self.architecture and shape_text(self.architecture)
        return f"OptimizeResult({self.verdict!r}, architecture={shape}, estimate={self.estimate})"

    def __str__(self) -> str:
        if self.architecture is None:
            return f"{self.verdict}: {self.reason}"
        extreme = "minimum" if self.minimize else "maximum"
        status = f"proved to be the {extreme} ({self.basis})"
        if not self.optimal:
            status = f"unknown whether it is the {extreme}: {self.reason}"
        sizes = (
            plural(len(self.architecture), "layer"),
            plural(sum(self.architecture), "node"),
            plural(capacity_formula.connections(self.architecture), "connection"),
        )
        return (
            f"{shape_text(self.architecture)}: {', '.join(sizes)}\n"
            f"  formula of Theorem 3.1: {self.estimate:,}\n"
            f"  {status}\n"
            f"  closed form: {self.closed_form}"
        )


@public
def optimize(
    *,
    nodes: int | None = None,
    connections: int | None = None,
    inputs: int | None = None,
    outputs: int | None = None,
    depth: int | None = None,
    minimize: bool = False,
    **options: Unpack[TimeOption],
) -> OptimizeResult:
    """Find the integer widths at which the formula of Theorem 3.1 is greatest, or least.

    Ties go to the fewest layers, and then to lexicographic order.

    Args:
        nodes: The budget, inputs included: a ceiling when maximising, exact when minimising.
        connections: The budget, instead of `nodes`.
        inputs: The first width, if it is fixed.
        outputs: The last width, if it is fixed.
        depth: The number of layers, the inputs included, if it is fixed.
        minimize: Whether to seek the least value.

    Raises:
        InputError: If the question cannot be read or is out of reach.

    >>> optimize(nodes=30).architecture, optimize(nodes=30, inputs=4, outputs=1).architecture
    ((20, 10), (4, 14, 11, 1))
    """
    deadline = Deadline(options.get("time_limit"))
    unit = "connections" if nodes is None else "nodes"
    budget = _whole(unit, connections if nodes is None else nodes, 0)
    if budget is None or (nodes is not None and connections is not None):
        raise InputError("give one budget: --nodes or --connections")
    problem = Problem(
        budget=budget,
        counts_nodes=nodes is not None,
        minimize=bool(minimize),
        inputs=_whole("inputs", inputs, 1),
        outputs=_whole("outputs", outputs, 1),
        depth=_whole("depth", depth, 2),
    )
    # Each layer takes a node, and each after the first a connection.
    if MAX_DEPTH < (problem.depth or 0) <= budget + (nodes is None):
        raise InputError(f"--depth is past the limit of {MAX_DEPTH:,} layers")
    widths, doubt = solve(problem, deadline)
    return OptimizeResult(
        verdict="unknown" if doubt else "yes" if widths else "no",
        basis=None if doubt else "computed",
        reason=doubt or (None if widths else _unmet(problem)),
        architecture=widths,
        minimize=problem.minimize,
        closed_form=_closed_form(problem),
    )


def _whole(option: str, value: Any, least: int) -> int | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputError(f"--{option} must be a whole number, not {quoted(value)}")
    if not least <= int(value) <= MAX_BUDGET:
        raise InputError(f"--{option} must be from {least} to 10^18")
    return int(value)


def _unmet(problem: Problem) -> str:
    fixed = {"input": problem.inputs, "output": problem.outputs, "layer": problem.depth}
    given = ", ".join(plural(amount, noun) for noun, amount in fixed.items() if amount)
    budget = plural(problem.budget, "node" if problem.counts_nodes else "connection")
    extent = "exactly" if problem.minimize else "at most"
    return f"no architecture{given and ' with '}{given} has {extent} {budget}"


def _closed_form(problem: Problem) -> ClosedForm:
    budget, inputs = Fraction(problem.budget), problem.inputs
    if problem.minimize:
        first, source = inputs or 1, "the chain of Theorem 11.9"
        if problem.counts_nodes:
            return ClosedForm("n1^2 + N - n1 - 1", first**2 + budget - first - 1, source)
        return ClosedForm("n1^2 + W - n1", first**2 + budget - first, source)
    if not problem.counts_nodes:
        if inputs is None:
            return ClosedForm("W^2", budget**2, "Corollary 3.3, with n1 = W")
        return ClosedForm("n1 W", inputs * budget, "Corollary 3.3")
    if inputs is None:
        return ClosedForm("4 N^3 / 27", 4 * budget**3 / 27, "Theorem 11.1, which prints 4/9")
    if 2 * inputs <= budget:
        return ClosedForm("n1 N^2 / 4", inputs * budget**2 / 4, "Theorem 11.4")
    return ClosedForm("n1^2 (N - n1)", inputs**2 * (budget - inputs), "Theorem 11.4")
