"""Lemmas that lead the prover to a bound, made from the point at which it is attained.

Each is proved for new variables in place of that point, which keeps its radicals out of the proof.
"""

from collections.abc import Iterator, Mapping
from typing import Any

import sympy

from threshcap.proofs.optima.program import Program
from threshcap.proofs.symbolic.printing import written
from threshcap.proofs.symbolic.to_sympy import read

__all__ = ["lemma_sets"]

Lemma = dict[str, Any]


def lemma_sets(program: Program, case: Mapping[str, Any]) -> Iterator[list[Lemma]]:
    """Yield lists of lemmas, from any one of which the bound of a case might follow."""
    objective = program.objective
    if "at" not in case or objective.has(sympy.Min, sympy.Max, sympy.Abs):
        return
    mark = "_" * max(map(len, program.symbols))  # So that no name is taken.
    twins = {x: sympy.Symbol(f"{x}{mark}", **x.assumptions0) for x in program.variables}
    at = {x: read(case["at"][x.name], program.symbols) for x in program.variables}

    def lemma(term: Any, bound: Any, *given: str) -> Lemma:
        used = [x for x in program.variables if bound.has(twins[x])]
        signs = [f"{twins[x]} > 0" for x in used if x.is_nonnegative and at[x] != 0]
        return {
            "let": {twins[x].name: case["at"][x.name] for x in used},
            "given": " and ".join([*signs, *given]),
            "shows": f"{written(term)} <= {written(bound)}",
        }

    slopes = [objective.diff(x) for x in program.variables]
    if all(sympy.simplify(own.xreplace(at)) == 0 for own in slopes):
        tops = (sympy.together(own.xreplace(twins)).as_numer_denom()[0] for own in slopes)
        reached = {"shows": f"{written(objective.xreplace(at))} = {program.sign}*({case['value']})"}
        stationary = (f"{written(own)} = 0" for own in tops if own != 0)
        yield [lemma(objective, objective.xreplace(twins), *stationary), reached]
    terms: dict[Any, Any] = {}
    for term in sympy.Add.make_args(objective):
        own = frozenset(term.free_symbols & {*program.variables})
        terms[own] = terms.get(own, 0) + term
    if all(len(own) <= 1 for own in terms):
        curved = [(x, term) for own, term in terms.items() for x in own if term.diff(x).has(x)]
        yield [
            lemma(term, term.xreplace(twins) + term.diff(x).xreplace(twins) * (x - twins[x]))
            for x, term in curved
        ]
