"""Proposing the cases of an optimum, from the candidates that win at samples of the parameters."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import sympy

from threshcap.proofs.optima.candidates import Candidate, Finder, coefficients, timed
from threshcap.proofs.optima.program import (
    Condition,
    Floats,
    Mask,
    Piece,
    Points,
    Program,
    all_hold,
    any_holds,
    evaluate,
    is_close,
)
from threshcap.proofs.optima.samples import CaseConditions, Samples, boundaries
from threshcap.proofs.symbolic.budget import attempt
from threshcap.proofs.symbolic.printing import condition_text, size, tidy, tidy_by_signs, written

__all__ = ["NoProposal", "Proposer"]

_LATE = 1e8  # The time at which a path is tested.
_CALLS = 3_000_000
_MAX_CASES = 16
_REFINEMENTS = 4
_DIGITS, _NEGLIGIBLE = 100, 1e-80


class NoProposal(Exception):
    """The message says what could not be found."""


class _Contender(NamedTuple):
    """A candidate with its value at each sample, which is NaN where it is not feasible."""

    candidate: Candidate
    values: Floats
    is_path: bool


class Proposer:
    """Proposes the `domain` and the `cases` of a claim, and does better after counterexamples."""

    def __init__(self, program: Program, samples: Samples, check: Callable[[], None]) -> None:
        self._program, self._samples, self._check = program, samples, check
        self._finder = Finder(program, check)
        self._candidates: list[Candidate] = []
        self._searched: set[object] = set()
        self._values: dict[Candidate, Any] = {}
        # sympy takes these signs for granted, but they may come from the constraints.
        self._boundaries = dict.fromkeys(
            parameter for parameter in program.parameters if parameter.is_nonnegative
        )
        self._studied: set[object] = set()
        self._tidied: set[Candidate] = set()
        self.search((), as_paths=False)

    def search(self, special: Sequence[Any], as_paths: bool) -> bool:
        """Add the candidates of one kind, unless that has been done. Return whether it is new."""
        if (key := (frozenset(special), as_paths)) in self._searched:
            return False
        self._searched.add(key)
        self._candidates += self._finder.candidates(special, as_paths)
        return True

    def proposal(self) -> dict[str, Any]:
        refinements = 0
        while True:
            contenders = self._without_near_misses(
                filter(None, map(self._contender, self._candidates))
            )
            known = self._samples.known
            best = np.fmax.reduce([known * np.nan, *(contender.values for contender in contenders)])
            is_met = [
                is_close(contender.values, known)
                for contender in contenders
                if not contender.is_path
            ]
            is_passed = (best > known) & ~is_close(best, known)
            if (missed := ~np.isnan(known) & ~is_passed & ~np.any(is_met, axis=0)).any():
                self._search_further(int(np.argmax(missed)))
                continue
            if not (winners := _winners(contenders, best)):
                raise NoProposal("sympy found no formula for the optimum")
            if sum(self._add_tidied(winner) for winner, _ in winners):
                continue
            self._study([winner for winner, _ in winners])
            borders = list(self._boundaries) if refinements < _REFINEMENTS else []
            if not sum(map(self._samples.add_boundary, borders)):
                return self._described(winners, ~np.isnan(best))
            refinements += 1

    def _without_near_misses(self, contenders: Iterable[_Contender]) -> list[_Contender]:
        """Drop numeric points that are infeasible, or beaten, by less than floats can show."""
        kept, numeric = [], []
        for contender in contenders:
            objective, conditions = self._along(contender.candidate)
            parts = (objective, *contender.candidate.at, *(value for value, _ in conditions))
            if (
                contender.is_path
                or contender.candidate.special
                or not all(p.is_number for p in parts)
            ):
                kept.append(contender)
            elif not any(_precisely(value) < -_NEGLIGIBLE for value, _ in conditions):
                kept.append(contender)
                numeric.append((contender.candidate, _precisely(objective)))
        best = max((value for _, value in numeric), default=0)
        losers = {c for c, value in numeric if _NEGLIGIBLE < best - value < abs(best) / 10**9}
        return [contender for contender in kept if contender.candidate not in losers]

    def _add_tidied(self, candidate: Candidate) -> bool:
        """A shorter formula may be defined at more values. Return whether one was added."""
        is_plain = all(x.is_polynomial() or x.has(sympy.CRootOf) for x in candidate.at)
        if candidate in self._tidied or is_plain:
            return False
        shorter = candidate._replace(at=tuple(map(self._tidy, candidate.at)))
        self._tidied |= {candidate, shorter}
        is_new = sum(map(size, shorter.at)) < sum(map(size, candidate.at))
        self._candidates += [shorter] * is_new
        return is_new

    def _tidy(self, value: Any) -> Any:
        short = attempt(lambda: tidy(value), self._check, _CALLS)
        return value if short is None else short

    def _search_further(self, row: int) -> None:
        """No candidate explains what is known at this sample: try special values, and paths."""
        point = {symbol: column[[row]] for symbol, column in self._samples.points.items()}
        program = self._program
        for candidate in self._candidates:
            self._note(*candidate.at, *filter(None, [self._values.get(candidate)]))
        for parameter in program.parameters:
            self._note(parameter)
        for piece in program.pieces():
            for value in (piece.objective, *(condition.value for condition in piece.conditions)):
                terms = sympy.expand(value).as_coefficients_dict(*program.variables)
                self._note(*terms.values())
        vanishing = sorted(
            (border for border in self._boundaries if evaluate(border, point)[0] == 0), key=size
        )
        for count in range(min(len(vanishing), len(program.parameters)) + 1):
            for special in combinations(vanishing, count):
                if self.search(special, as_paths=False) or self.search(special, as_paths=True):
                    return
        raise NoProposal("sympy found no formula for the optimum")

    def _contender(self, candidate: Candidate) -> _Contender | None:
        self._check()
        program, points = self._program, self._samples.points
        is_path = any(coordinate.has(program.time) for coordinate in candidate.at)
        valid = all_hold(candidate.special, points)
        if is_path:
            valid &= _stays_feasible(self._along(candidate), program.time, points)
            values = evaluate(self._value(candidate) if valid.any() else sympy.nan, points)
            valid &= values > -np.inf
        else:
            at = (evaluate(coordinate, points) for coordinate in candidate.at)
            there = points | dict(zip(program.variables, at, strict=True))
            values = evaluate(program.objective, there)
            valid &= np.isfinite([values, *there.values()]).all(axis=0)
            valid &= any_holds(program.constraints, there)
            valid &= is_close(values, evaluate(candidate.piece.objective, there))
        return (
            _Contender(candidate, np.where(valid, values, np.nan), is_path) if valid.any() else None
        )

    def _along(self, candidate: Candidate) -> Piece:
        return candidate.piece.at(dict(zip(self._program.variables, candidate.at, strict=True)))

    def _value(self, candidate: Candidate) -> Any:
        if candidate not in self._values:
            value, t = self._along(candidate).objective, self._program.time
            if any(coordinate.has(t) for coordinate in candidate.at):
                value = attempt(lambda: sympy.limit(value, t, sympy.oo), self._check, _CALLS)
            self._values[candidate] = sympy.nan if value is None else value
        return self._values[candidate]

    def _study(self, winners: Sequence[Candidate]) -> None:
        """Note the boundaries at which a winner stops being feasible, or is overtaken."""
        t = self._program.time
        for winner in winners:
            conditions = (value for value, _ in (*self._along(winner).conditions, *winner.special))
            for value in (*conditions, *winner.at):
                self._note(*(coefficients(value, t) if value.has(t) else [value]))
            value = self._value(winner)
            self._note(value if value.has(sympy.sign) else value.as_numer_denom()[1])
        for first, second in combinations(dict.fromkeys(map(self._value, winners)), 2):
            self._note(first - second)

    def _note(self, *values: Any) -> None:
        for value in values:
            if value not in self._studied and value.free_symbols <= {*self._program.parameters}:
                self._studied.add(value)
                borders = attempt(partial(boundaries, value), self._check, _CALLS // 10)
                self._boundaries |= dict.fromkeys(borders or ())

    def _described(
        self, winners: Sequence[tuple[Candidate, Mask]], feasible: Mask
    ) -> dict[str, Any]:
        regions = CaseConditions(self._boundaries, self._samples.points, feasible)
        domain = regions.around(feasible, ~feasible)
        inside, left = regions.inside(domain), feasible
        cases: list[tuple[Candidate, list[Condition], Mask]] = []
        while left.any():
            options = []
            for candidate, wins in winners:
                self._check()
                when = regions.largest(wins & left, inside & ~wins) if (wins & left).any() else None
                if when is not None:
                    options.append((candidate, when, regions.inside(when) & inside))
            if not options or len(cases) == _MAX_CASES:
                raise NoProposal("the cases of the parameters could not be told apart")
            cases.append(max(options, key=lambda option: (option[2] & left).sum()))
            left = left & ~cases[-1][2]
        for case in cases[::-1]:
            others = [other for other in cases if other is not case]
            if others and np.any([other[2] for other in others], axis=0)[case[2]].all():
                cases = others
        cases.sort(key=lambda chosen: self._place(*chosen))
        cover = regions.tree([when for _, when, _ in cases], feasible)
        described = [self._case(*chosen) for chosen in cases]
        fields = {"domain": _text(domain), "cases": described, "cover": cover}
        roots = self._program.roots_in(str(described))
        return fields | {"roots": roots} if roots else fields

    def _place(self, candidate: Candidate, when: list[Condition], rows: Mask) -> tuple[Any, ...]:
        """Attained optima come first, and one parameter runs from low to high."""
        program, text = self._program, _text(when)
        is_path = any(coordinate.has(program.time) for coordinate in candidate.at)
        if len(program.parameters) == 1:
            return is_path, np.median(self._samples.points[program.parameters[0]][rows])
        return is_path, text.count(">") - text.count("<"), len(text)

    def _case(self, candidate: Candidate, when: list[Condition], rows: Mask) -> dict[str, Any]:
        program, t = self._program, self._program.time
        points = {symbol: column[rows] for symbol, column in self._samples.points.items()}
        signed = dict(_signed(program.parameters, points))
        points |= {new: points[old] for old, new in signed.items()}

        def text(value: Any) -> str:
            if value.has(sympy.CRootOf):
                return written(program.named(value))
            short = self._tidy(value.xreplace(signed))
            split = attempt(lambda: tidy_by_signs(short, is_nonnegative), self._check, _CALLS)
            return min((written(form, is_nonnegative) for form in (short, split or short)), key=len)

        def is_nonnegative(value: Any) -> bool:
            is_known = value.free_symbols <= points.keys()
            return bool(is_known and (evaluate(value, points) >= 0).all())

        def point(at: Sequence[Any]) -> Mapping[str, str]:
            return {
                x.name: text(coordinate)
                for x, coordinate in zip(program.variables, at, strict=True)
            }

        value = self._value(candidate)
        limit = sympy.oo if np.isinf(evaluate(value, points)).all() else value
        case = {
            "when": _text(when),
            "value": None if limit is sympy.oo else text(program.sign * value),
        }
        if not any(coordinate.has(t) for coordinate in candidate.at):
            return case | {"at": point(candidate.at)}
        along = self._along(candidate)
        path = attempt(lambda: timed(candidate.at, along, limit, t, points), self._check, _CALLS)
        if path is None:
            raise NoProposal("the optimum seems not to be attained, but no path showed that")
        fields = {"from": list(map(text, path.starts)), "rate": text(path.rate)}
        return case | {"path": {"variable": t.name, "at": point(path.at), **fields}}


def _precisely(number: Any) -> Any:
    real = number.evalf(_DIGITS).as_real_imag()[0]
    return real if real.is_Number and real.is_finite else sympy.S.Zero


def _stays_feasible(along: Piece, t: Any, points: Points) -> Mask:
    """Whether a path is feasible late on. Expanding keeps a gap of 1/t from being rounded away."""
    late = {**points, t: np.full(len(next(iter(points.values()))), _LATE)}
    conditions = (Condition(sympy.expand(value), mark) for value, mark in along.conditions)
    return all_hold(conditions, late) & ~np.isnan(evaluate(along.objective, late))


def _winners(contenders: Sequence[_Contender], best: Floats) -> list[tuple[Candidate, Mask]]:
    """Who is best where. A point beats a path of equal value, and then the simpler one wins."""
    attained = np.any(
        [is_close(contender.values, best) for contender in contenders if not contender.is_path],
        axis=0,
    )
    found: list[tuple[Candidate, Mask]] = []
    for candidate, values, is_path in sorted(contenders, key=_simplicity):
        wins = is_close(values, best) & ~(attained & is_path)
        if wins.any() and not any(other[wins].all() for _, other in found):
            found.append((candidate, wins))
    return found


def _simplicity(contender: _Contender) -> tuple[int, int, int, list[bool]]:
    """Prefer short formulas, few minus signs, and zeros that come last."""
    at = contender.candidate.at
    negative = sum(coordinate.could_extract_minus_sign() for coordinate in at)
    return (
        len(contender.candidate.special),
        sum(map(size, at)),
        negative,
        [coordinate == 0 for coordinate in at],
    )


def _signed(parameters: Sequence[Any], points: Points) -> Iterator[tuple[Any, Any]]:
    for parameter in parameters:
        if (points[parameter] >= 0).all():
            sign = "positive" if (points[parameter] > 0).all() else "nonnegative"
            yield parameter, sympy.Symbol(parameter.name, **{sign: True})


def _text(conditions: Sequence[Condition]) -> str:
    texts = (condition_text(*condition) for condition in conditions)
    return " and ".join(
        sorted(texts, key=lambda comparison: (comparison.split()[0], "<" in comparison))
    )
