"""Showing that no width of one hidden layer gives some rows their labels.

The steps refute labels for a single hidden unit on the first few of those rows. What is left
includes every function of a hidden unit, and the layer can hold only copies of those.
"""

from fractions import Fraction
from itertools import combinations_with_replacement, compress
from math import prod

from .fields import Invalid, Record, array, big_integers, require, within_limit
from .heartbeat import beating
from .question import Question
from .realizability.judge import Realizability

COPIES = "copies (if no hidden unit raises a weighted sum of the outputs' margins, no layer does)"

MAX_TABLES = 10**6
MAX_PRODUCTS = 10**8


class EveryWidth:
    """Checks a step `every width`, and the refutations that follow it."""

    def __init__(self, claim: Record, question: Question, step: Record) -> None:
        require(not question.has_relu, "that rule needs threshold units")
        self._claim, self._question, self._step = claim, question, step
        rows = [question.row(row) for row in array(step.get("rows"), "rows")]
        self._outputs = [
            question.output(k) for k in array(step.get("outputs"), "outputs", len(rows))
        ]
        self._fires = list(map(question.label, self._outputs, rows))
        self._points = [question.points[row] for row in rows]
        self._texts = [
            claim["points"][row] if not question.is_cube else list(map(str, point[:-1]))
            for row, point in zip(rows, self._points, strict=True)
        ]
        self._refuted: set[str] = set()
        self._judge: Realizability | None = None
        self.lemmas = {COPIES}

    def take(self, step: Record) -> None:
        if step["rule"] == "no such unit":
            self._close_proof()
            labels = step.get("labels")
            if type(labels) is not str:
                raise Invalid("the labels must be a string")
            claim = {key: self._claim[key] for key in self._claim.keys() & {"unit"}}
            claim |= {"architecture": [self._question.inputs, 1], "verdict": "no"}
            claim |= {"points": self._texts[: len(labels)], "labels": [labels]}
            self._judge = Realizability(claim)
            self._refuted.add(labels)
        elif self._judge is None:
            raise Invalid("a unit's labels must come first")
        else:
            self._judge.take(step)

    def conclude(self) -> None:
        self._close_proof()
        readout = self._claim.get("readout")
        if readout in ("and", "or"):  # Some unit must decide a row, and spoil none of the others.
            is_refuted = "".join("01"[fires] for fires in self._fires) in self._refuted
            require(is_refuted and self._fires.count(readout == "or") <= 1, "a unit may do that")
            return
        factors = big_integers(self._step.get("multipliers"), "multipliers", len(self._fires))
        require(factors and min(factors) > 0, "multipliers must be positive")
        signed = [Fraction(m if f else -m) for m, f in zip(factors, self._fires, strict=True)]
        if readout:  # A majority fires if more units fire than not.
            half = sum(signed, Fraction(0)) / 2
            gains = [2 * sum(compress(signed, table), -half) for table in self._tables()]
            fixed, is_strict = Fraction(0), any(self._fires)
        else:
            (gains, fixed), is_strict = self._gains(signed), not all(self._fires)
        require(fixed <= 0 and all(gain <= 0 for gain in gains), "a weight can raise the sum")
        require(is_strict or fixed < 0 or all(gains), "no inequality is strict")

    def _gains(self, signed: list[Fraction]) -> tuple[list[Fraction], Fraction]:
        """The most that the weights on each monomial of hidden units add, and that the rest do."""
        question = self._question
        unit = question.units[question.inputs]
        ends = unit.values or range(0 if unit.nonnegative else -1, 2)

        def totals(terms: list[Fraction]) -> list[Fraction]:
            sums = dict.fromkeys(self._outputs, Fraction(0))
            for output, term in zip(self._outputs, terms, strict=True):
                sums[output] += term
            return list(sums.values())

        def gain(terms: list[Fraction]) -> Fraction:
            return sum((max(ends[0] * s, ends[-1] * s) for s in totals(terms)), Fraction(0))

        require(not unit.has_bias or not any(totals(signed)), "a bias can raise the sum")
        products = [tables := self._tables()]  # Entry k has those of up to k + 1 hidden units.
        for _ in range(unit.degree - 1):
            within_limit(len(products[-1]) * len(tables), MAX_PRODUCTS, "products of units")
            products.append({tuple(map(min, a, b)) for a in beating(products[-1]) for b in tables})
        gains, fixed = [], Fraction(0)
        for size in range(unit.degree + 1 if "skip" in self._claim else 1):
            for axes in beating(combinations_with_replacement(range(question.inputs), size)):
                pairs = zip(signed, self._points, strict=True)
                terms = [m * prod(Fraction(x[k], x[-1]) for k in axes) for m, x in pairs]
                fixed += gain(terms) if size else 0
                for table in beating(products[-1 - size] if size < unit.degree else ()):
                    gains.append(gain([t * bit for t, bit in zip(terms, table, strict=True)]))
        return gains, fixed

    def _tables(self) -> set[tuple[int, ...]]:
        """The labels of the rows that begin with nothing refuted."""
        tables = [""]
        for _ in beating(self._points):
            tables = [t + bit for t in tables for bit in "01" if t + bit not in self._refuted]
            within_limit(len(tables), MAX_TABLES, "functions of a hidden unit")
        return {tuple(map(int, table)) for table in tables}

    def _close_proof(self) -> None:
        if self._judge is not None:
            self._judge.conclude()
            self.lemmas |= self._judge.lemmas
