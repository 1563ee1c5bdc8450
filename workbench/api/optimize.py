"""Which widths maximise, or minimise, the capacity formula for a budget?"""

import re
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Unpack

from threshcap.api.keywords import public, whole_number
from threshcap.api.options import OptimizeOptions
from threshcap.api.results import Result, announce
from threshcap.models import capacity_formula
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural
from threshcap.proofs.paper.closed_forms import form_for
from threshcap.solver.extremal import WidthBudget, solve
from threshcap.text.notation import shape_text

if TYPE_CHECKING:
    from threshcap.api.extremum import ExtremumResult

__all__ = ["ClosedForm", "OptimizeResult", "optimize"]

MAX_BUDGET = 10**18
MAX_DEPTH = 1_000


@dataclass(frozen=True)
class ClosedForm:
    """What the paper gives for the budget and the inputs, whatever the outputs and the depth."""

    expression: str
    value: Fraction
    source: str
    _text: str = field(default="", repr=False)

    @property
    def formula(self) -> Any:
        """The `expression` in sympy's terms, with plain symbols N, W and n1."""
        from threshcap.proofs.symbolic.translation import plainly_read

        return plainly_read(self._text)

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
def optimize(**options: Unpack[OptimizeOptions]) -> "OptimizeResult | ExtremumResult":
    """Find the integer widths at which the formula of Theorem 3.1 is greatest, or least.

    Ties go to the fewest layers, and then to lexicographic order.

    The budget, `inputs` and `outputs` may be letters: text such as "N", or sympy symbols. Then
    `depth` is needed, and the optimum over real widths is derived and certified, as by `maximize`.

    Args:
        nodes: The budget, inputs included: a ceiling when maximising, exact when minimising.
        cert: With letters, write the certificate here.

    Raises:
        InputError: If the question cannot be read or is out of reach.

    >>> optimize(nodes=30).architecture, optimize(nodes=30, inputs=4, outputs=1).architecture
    ((20, 10), (4, 14, 11, 1))
    >>> optimize(nodes="N", depth=3).value
    4*N**3/27
    """
    nodes, connections, depth = options["nodes"], options["connections"], options["depth"]
    if (nodes is None) == (connections is None):
        raise InputError("give one budget: --nodes or --connections")
    unit = "connections" if nodes is None else "nodes"
    amounts = {
        unit: _amount(unit, connections if nodes is None else nodes, least=0),
        "inputs": _amount("inputs", options["inputs"], least=1),
        "outputs": _amount("outputs", options["outputs"], least=1),
    }
    if any(map(_is_letter, amounts.values())):
        return _with_letters(amounts, options)
    if options["cert"] is not None:
        raise InputError("--cert needs letters, as in --nodes N: only that answer is certified")
    deadline, budget = Deadline(options["time_limit"]), amounts[unit]
    problem = WidthBudget(
        budget=budget,
        counts_nodes=nodes is not None,
        minimize=options["minimize"],
        inputs=amounts["inputs"],
        outputs=amounts["outputs"],
        depth=depth,
    )
    # Each layer takes a node, and each after the first a connection.
    if MAX_DEPTH < (problem.depth or 0) <= budget + (nodes is None):
        raise InputError(f"--depth is past the limit of {MAX_DEPTH:,} layers")
    announce()
    widths, doubt = solve(problem, deadline)
    return OptimizeResult(
        verdict="unknown" if doubt else "yes" if widths else "no",
        basis=None if doubt else "computed",
        reason=doubt or (None if widths else _unmet(problem)),
        architecture=widths,
        minimize=problem.minimize,
        closed_form=_closed_form(problem),
    )


def _with_letters(amounts: dict[str, Any], options: OptimizeOptions) -> "ExtremumResult":
    """`amounts` has the budget, "inputs" and "outputs": each a number, a name, a symbol or None."""
    from threshcap.api.extremum import solved
    from threshcap.api.settings import Settings
    from threshcap.proofs.answers.extrema import MAX_VARIABLES
    from threshcap.proofs.paper.closed_forms import width_problem
    from threshcap.proofs.reading.questions import StatedProblem
    from threshcap.proofs.reading.texts import ClaimTexts

    settings, depth = Settings.of(options), options["depth"]
    symbols = {value.name: value for value in amounts.values() if hasattr(value, "free_symbols")}
    given = {option: getattr(value, "name", value) for option, value in amounts.items()}
    for option, name in given.items():
        if isinstance(name, str):
            ClaimTexts().expression(f"--{option}", name)
    if depth is None:
        raise InputError("with a letter in place of a number, --depth must be given")
    free = depth - (given["inputs"] is not None) - (given["outputs"] is not None)
    if not free:
        raise InputError("--depth 2 with --inputs and --outputs leaves no width to choose")
    if free > MAX_VARIABLES:
        raise InputError(f"with letters, --depth is past the limit of {MAX_VARIABLES} free layers")
    expression, over, assume, scope = width_problem(
        given["nodes"] if "nodes" in given else given["connections"],
        depth,
        inputs=given["inputs"],
        outputs=given["outputs"],
        counts_nodes="nodes" in given,
        minimize=options["minimize"],
    )
    record = {"kind": "extremum", "seek": "minimum" if options["minimize"] else "maximum"}
    problem = {**record, "expression": expression, "over": over, "assume": assume}
    result = solved(StatedProblem(problem, symbols), settings, scope)
    note = f"this answer covers only {scope}; give numbers for more outputs than inputs"
    return replace(result, notes=(note,)) if scope and result.cases else result


def _is_letter(value: Any) -> bool:
    return value.isidentifier() if isinstance(value, str) else getattr(value, "is_Symbol", False)


def _amount(option: str, value: Any, least: int) -> Any:
    """A letter, None, or a number, which the command line gives as text."""
    if value is None or _is_letter(value):
        return value
    if isinstance(value, str) and re.fullmatch(r"[-+]?[0-9][0-9_]{0,40}(?<!_)", value):
        value = int(value.replace("_", ""))
    try:
        return whole_number(f"--{option}", value, least, MAX_BUDGET)
    except InputError as error:
        raise InputError(f"{error}; a letter will do too") from None


def _unmet(problem: WidthBudget) -> str:
    fixed = {"input": problem.inputs, "output": problem.outputs, "layer": problem.depth}
    given = ", ".join(plural(amount, noun) for noun, amount in fixed.items() if amount)
    budget = plural(problem.budget, "node" if problem.counts_nodes else "connection")
    extent = "exactly" if problem.minimize else "at most"
    return f"no architecture{given and ' with '}{given} has {extent} {budget}"


def _closed_form(problem: WidthBudget) -> ClosedForm:
    form, value = form_for(
        problem.budget, problem.inputs, counts_nodes=problem.counts_nodes, minimize=problem.minimize
    )
    return ClosedForm(form.text.replace("*", " "), value, form.source, form.text)
