"""The answer of `maximize` and `minimize`, as text, as JSON and as sympy expressions."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import sympy

from threshcap.api.results import Result
from threshcap.proofs.checker.inequality.syntax import parse_comparisons
from threshcap.proofs.symbolic.to_sympy import read, relation
from threshcap.text.mathematics import formula_latex

__all__ = ["Case", "ExtremumResult"]

Status = Literal["attained", "not attained", "unbounded"]


@dataclass(frozen=True, repr=False)
class Case:
    """The optimum for some values of the parameters. Its parts are sympy expressions."""

    _texts: Mapping[str, Any] = field(hash=False)
    _seek: str
    _symbols: Mapping[str, Any] = field(compare=False)

    @property
    def status(self) -> Status:
        if "at" in self._texts:
            return "attained"
        return "unbounded" if self._texts["value"] is None else "not attained"

    @property
    def when(self) -> Any:
        """The condition on the parameters, which is `sympy.true` if there is none."""
        return _condition(self._texts["when"], self._symbols)

    @property
    def value(self) -> Any:
        """The optimum, or else the supremum or infimum, which may be infinite."""
        if self.status == "unbounded":
            return sympy.oo if self._seek == "maximum" else -sympy.oo
        return read(self._texts["value"], self._symbols)

    @property
    def at(self) -> dict[Any, Any] | None:
        """One point at which the value is attained, by symbol, or None if there is none."""
        if self.status != "attained":
            return None
        texts = self._texts["at"].items()
        return {self._symbols[name]: read(text, self._symbols) for name, text in texts}

    def _only_if(self, condition: str) -> "Case":
        when = " and ".join(filter(None, [condition, self._texts["when"]]))
        return replace(self, _texts={**self._texts, "when": when})

    def to_json(self) -> dict[str, Any]:
        texts, path = self._texts, self._texts.get("path")
        return {
            "when": texts["when"],
            "value": texts["value"],
            "at": dict(texts["at"]) if "at" in texts else None,
            "status": self.status,
            "path": path and {"variable": path["variable"], "at": dict(path["at"])},
        }

    def __repr__(self) -> str:
        return f"Case({self})"

    def __str__(self) -> str:
        texts, path = self._texts, self._texts.get("path")
        point = ", ".join(f"{name} = {text}" for name, text in (path or texts)["at"].items())
        if path is None:
            text = f"{texts['value']} at {point}"
        else:
            course = f"along {point} as {path['variable']} grows"
            text = f"unbounded {self._side}, {course}"
            if self.status == "not attained":
                text = f"the {self._limit} {texts['value']} is not attained, but is neared {course}"
        return f"if {texts['when']}: {text}" if texts["when"] else text

    @property
    def _side(self) -> str:
        return "above" if self._seek == "maximum" else "below"

    @property
    def _limit(self) -> str:
        return "supremum" if self._seek == "maximum" else "infimum"

    def _latex(self) -> str:
        point = r",\ ".join(
            f"{sympy.latex(x)} = {sympy.latex(v)}" for x, v in (self.at or {}).items()
        )
        cells = [
            sympy.latex(self.value),
            rf"\text{{at }} {point}" if point else rf"\text{{({self.status})}}",
        ]
        if self._texts["when"]:
            cells.append(rf"\text{{if }} {sympy.latex(self.when)}")
        return r" \quad ".join(cells)


@dataclass(frozen=True, kw_only=True, repr=False)
class ExtremumResult(Result):
    """The answer of `maximize` and `minimize`, and of `optimize` with letters.

    The `cases` cover all values of the parameters for which the assumptions can be met. The verdict
    is yes if the optimum is attained in each, and no if in some case it is unbounded or not
    attained. `problem` is the question as it was understood. `lemmas` are the general facts that
    the checker took on trust, and `notes` warn of another sensible reading of the text.
    """

    seek: Literal["maximum", "minimum"]
    problem: str
    cases: tuple[Case, ...] = ()
    lemmas: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    _domain: str = ""
    _objective: str = ""
    _assume: tuple[str, ...] = ()
    _variables: tuple[str, ...] = ()
    _symbols: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def domain(self) -> Any:
        """What the constraints imply of the parameters, as a sympy condition. It may be true."""
        return _condition(self._domain, self._symbols)

    @property
    def value(self) -> Any:
        """The optimum in sympy's terms: a `Piecewise` for several cases, and None if unknown."""
        if len(self.cases) <= 1:
            return self.cases[0].value if self.cases else None
        return sympy.Piecewise(*((own.value, own.when) for own in self.cases), evaluate=False)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "seek": self.seek,
            "problem": self.problem,
            "domain": self._domain,
            "cases": [case.to_json() for case in self.cases],
            "lemmas": list(self.lemmas),
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return f"ExtremumResult({self.verdict!r}, cases={list(self.cases)})"

    def __str__(self) -> str:
        if self.verdict == "unknown":
            return f"unknown: {self.reason}"
        heading = f"yes: the {self.seek} of {self.problem} ({self.basis})"
        if self.verdict == "no":
            extent = "not always a" if any(own.at for own in self.cases) else "no"
            heading = f"no: there is {extent} {self.seek} of {self.problem} ({self.basis})"
        domain = [f"The constraints need {self._domain}."] if self._domain else []
        return "\n  ".join([heading, *map(str, self.cases), *domain, *self.notes])

    def _repr_html_(self) -> Any:
        """Jupyter prefers HTML, so there is none when there is mathematics to show."""
        return None if self.cases else super()._repr_html_()

    def _repr_latex_(self) -> str | None:
        if not self.cases:
            return None
        names = ("max", "sup") if self.seek == "maximum" else ("min", "inf")
        over = ", ".join(sympy.latex(self._symbols[name]) for name in self._variables)
        operator = rf"\{names[self.verdict == 'no']}_{{{over}}}"
        rows = r" \\ ".join(own._latex() for own in self.cases)
        answer = rf"\begin{{cases}} {rows} \end{{cases}}" if self.cases[1:] else rows
        lines = [rf"{operator} \left({formula_latex(self._objective)}\right) = {answer}"]
        if known := [formula_latex(own) or "" for own in (*self._assume, self._domain) if own]:
            lines.append(r"\text{with } " + r";\ ".join(known))
        body = r" \\ ".join(f"& {line}" for line in lines)
        return rf"$\displaystyle \begin{{aligned}} {body} \end{{aligned}}$"


def _condition(text: str, symbols: Mapping[str, Any]) -> Any:
    return sympy.And(*(relation(own, symbols) for own in (parse_comparisons(text) if text else ())))
