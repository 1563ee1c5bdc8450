"""What is the greatest, or least, value of this expression, in terms of its parameters?"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal, Unpack

import sympy

from threshcap.api.extremum_result import Case, ExtremumResult
from threshcap.api.keywords import public
from threshcap.api.options import ExtremumOptions
from threshcap.api.prove_arguments import ClaimTexts, blaming, other_readings
from threshcap.api.settings import Settings
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import InputError, caution, quoted
from threshcap.proofs.answers.certify import certify
from threshcap.proofs.checker.extremum import Problem
from threshcap.proofs.checker.fields import Unreadable
from threshcap.proofs.checker.inequality.syntax import parse_expression
from threshcap.proofs.optima.derive import Underived, derive

__all__ = ["ExtremumResult", "maximize", "minimize"]

MAX_VARIABLES = 8
MAX_PARAMETERS = 12

Seek = Literal["maximum", "minimum"]


@public
def maximize(expression: Any, **options: Unpack[ExtremumOptions]) -> ExtremumResult:
    """Derive the greatest value of an expression, and a point at which it is attained.

    Names that are not in `over` are parameters, and the answer is split into cases of them where
    it must be. sympy proposes it. The checker accepts the bound and the point of each case, and
    that the cases leave nothing out, before it is returned.

    Args:
        expression: Text such as "n^2*m", or a sympy expression.
        over: The real variables to choose: "n, m", a sympy symbol, or a list.
        assume: Constraints, and what is known of the parameters, as for `prove`.
        time_limit: Seconds by the clock, after which the verdict is unknown. Default: 60 seconds
            of processor time.

    Raises:
        InputError: If the problem cannot be read, is past a limit or is undefined at an allowed
            point, or if the assumptions contradict each other.

    >>> maximize("n^2*m", over="n, m", assume="n, m >= 0, n + m = N").cases
    (Case(4*N^3/27 at n = 2*N/3, m = N/3),)
    """
    return _extremum("maximum", expression, options)


@public
def minimize(expression: Any, **options: Unpack[ExtremumOptions]) -> ExtremumResult:
    """Derive the least value of an expression, as `maximize` does the greatest.

    Args:
        expression: Text such as "D/eta + eta*G*T", or a sympy expression.
        over: The real variables to choose: "x, y", a sympy symbol, or a list.
        assume: Constraints, and what is known of the parameters, as for `prove`.
        time_limit: Seconds by the clock, after which the verdict is unknown. Default: 60 seconds
            of processor time.

    Raises:
        InputError: As for `maximize`.

    >>> minimize("D/eta + eta*G*T", over="eta", assume="eta, D, G, T > 0").value
    2*sqrt(D*G*T)
    """
    return _extremum("minimum", expression, options)


def _extremum(seek: Seek, expression: Any, options: ExtremumOptions) -> ExtremumResult:
    over, assume, settings = options["over"], options["assume"], Settings.of(options)
    texts = ClaimTexts()
    objective = texts.text("the expression", expression)
    with blaming(f"the expression {quoted(objective)}"):
        parse_expression(objective)
    variables = list(dict.fromkeys(texts.names("--over", over)))
    if not variables:
        raise InputError("--over must name a variable")
    assumptions = texts.comparisons("--assume", assume)
    symbols: Mapping[str, Any] = {}
    if declared := texts.declared:
        if whole := sorted({*declared.integers} & {*variables}):
            raise InputError(f"{whole[0]} is declared an integer, but optima are over real values")
        assumptions, symbols = assumptions + declared.assumptions, declared.symbols
    result = solved(seek, objective, variables, assumptions, settings, symbols)
    notes = other_readings(assumptions)
    if "e" in result._symbols and "e" not in variables and "e^" in objective.replace("**", "^"):
        notes += (caution("e is a parameter here; for Euler's number write exp(1), or exp(x)"),)
    return replace(result, notes=notes)


def solved(
    seek: Seek,
    objective: str,
    variables: list[str],
    assumptions: list[str],
    settings: Settings,
    symbols: Mapping[str, Any],
) -> ExtremumResult:
    """Derive and certify an optimum. `symbols` are the user's own, which the result will use."""
    record: dict[str, Any] = {"kind": "extremum", "seek": seek, "expression": objective}
    record |= {"over": variables, "assume": assumptions}
    with blaming("the problem"):
        problem = Problem(record)
    if len(variables) > MAX_VARIABLES or len(problem.parameters) > MAX_PARAMETERS:
        limits = f"{MAX_VARIABLES} variables and {MAX_PARAMETERS} parameters"
        raise InputError(f"the problem is past the limit of {limits}")
    names = [*variables, *problem.parameters]
    symbols = {name: symbols.get(name, sympy.Symbol(name)) for name in names}
    result = ExtremumResult(
        verdict="unknown",
        basis=None,
        seek=seek,
        problem=str(problem),
        _objective=objective,
        _assume=tuple(assumptions),
        _variables=tuple(variables),
        _symbols=symbols,
    )
    try:
        settings.deadline.check()
        with blaming("the problem", (Unreadable,)):
            derivation = derive(problem, settings.deadline)
        record |= derivation.fields
        support = certify(record, derivation.steps, settings.files.cert, settings.deadline)
    except (Unfinished, Underived) as reason:
        return replace(result, reason=str(reason))
    cases = tuple(Case(own, seek, symbols) for own in record["cases"])
    faults = " or ".join(sorted({own.status for own in cases} - {"attained"}))
    extent = " for some values of the parameters" * any(own.at for own in cases)
    return replace(
        result,
        verdict="no" if faults else "yes",
        basis=support.basis,
        reason=f"the optimum is {faults}{extent}" if faults else None,
        cases=cases,
        lemmas=support.lemmas,
        _domain=record["domain"],
    )
