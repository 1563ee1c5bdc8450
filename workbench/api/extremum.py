"""What is the greatest, or least, value of this expression, in terms of its parameters?"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Unpack

import sympy

from threshcap.api.keywords import public
from threshcap.api.options import ExtremumOptions
from threshcap.api.results import Result, announce
from threshcap.api.settings import Settings
from threshcap.proofs.answers.extrema import checked_problem, optimized
from threshcap.proofs.checker.inequality.syntax import parse_comparisons
from threshcap.proofs.reading.questions import StatedProblem, read_problem
from threshcap.proofs.symbolic.translation import read, relation
from threshcap.text.lemma_documents import formula_latex

__all__ = ["Case", "ExtremumResult", "maximize", "minimize"]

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
            is_obscure = self.value.is_number and self.value.has(sympy.CRootOf)
            size = f", about {float(self.value):.7g}," if is_obscure else ""
            text = f"{texts['value']}{size} at {point}"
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
    the checker took on trust, and `notes` say what the answer leaves out. `sympy_identities`
    counts the identities of the proofs that sympy confirmed by itself.
    """

    seek: Literal["maximum", "minimum"] = "maximum"
    problem: str = ""
    cases: tuple[Case, ...] = ()
    lemmas: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    sympy_identities: int = 0
    _domain: str = ""
    _roots: Mapping[str, Any] = field(default_factory=dict, hash=False)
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
        return sympy.Piecewise(*((case.value, case.when) for case in self.cases), evaluate=False)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "seek": self.seek,
            "problem": self.problem,
            "domain": self._domain,
            "roots": {name: dict(root) for name, root in self._roots.items()},
            "cases": [case.to_json() for case in self.cases],
            "lemmas": list(self.lemmas),
            "notes": list(self.notes),
            "sympy_identities": self.sympy_identities,
        }

    def __repr__(self) -> str:
        return f"ExtremumResult({self.verdict!r}, cases={list(self.cases)})"

    def __str__(self) -> str:
        if self.verdict == "unknown":
            return f"unknown: {self.reason}"
        heading = f"yes: the {self.seek} of {self.problem} ({self.basis})"
        if self.verdict == "no":
            extent = "not always a" if any(case.at for case in self.cases) else "no"
            heading = f"no: there is {extent} {self.seek} of {self.problem} ({self.basis})"
        domain = [f"The constraints need {self._domain}."] if self._domain else []
        count = self.sympy_identities
        second = [f"sympy confirms {count:,} {'identity' if count == 1 else 'identities'}."]
        roots = (
            f"Here {name} is the root of {root['polynomial']} "
            f"near {float(self._symbols[name]):.7g}."
            for name, root in self._roots.items()
        )
        lines = [heading, *map(str, self.cases), *roots, *domain, *self.notes, *second[:count]]
        return "\n  ".join(lines)

    def _repr_html_(self) -> Any:
        """Jupyter prefers HTML, so there is none when there is mathematics to show."""
        return None if self.cases else super()._repr_html_()

    def _repr_latex_(self) -> str | None:
        if not self.cases:
            return None
        names = ("max", "sup") if self.seek == "maximum" else ("min", "inf")
        over = ", ".join(sympy.latex(self._symbols[name]) for name in self._variables)
        operator = rf"\{names[self.verdict == 'no']}_{{{over}}}"
        rows = r" \\ ".join(case._latex() for case in self.cases)
        answer = rf"\begin{{cases}} {rows} \end{{cases}}" if self.cases[1:] else rows
        lines = [rf"{operator} \left({formula_latex(self._objective)}\right) = {answer}"]
        if known := [formula_latex(text) or "" for text in (*self._assume, self._domain) if text]:
            lines.append(r"\text{with } " + r";\ ".join(known))
        body = r" \\ ".join(f"& {line}" for line in lines)
        return rf"$\displaystyle \begin{{aligned}} {body} \end{{aligned}}$"


def _condition(text: str, symbols: Mapping[str, Any]) -> Any:
    return sympy.And(
        *(relation(part, symbols) for part in (parse_comparisons(text) if text else ()))
    )


def _algebraic(root: Mapping[str, Any]) -> Any:
    polynomial = sympy.Poly(read(root["polynomial"]))
    below = polynomial.count_roots(sup=sympy.Rational(root["interval"][0]))
    return sympy.CRootOf(polynomial, below)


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
    stated = read_problem("maximum", expression, options["over"], options["assume"])
    return solved(stated, Settings.of(options))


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
    stated = read_problem("minimum", expression, options["over"], options["assume"])
    return solved(stated, Settings.of(options))


def solved(stated: StatedProblem, settings: Settings, only_if: str = "") -> ExtremumResult:
    """`only_if` is a condition under which the problem is the one that the user asked about."""
    problem = checked_problem(stated)
    announce()
    answer = optimized(stated, settings.files.cert, settings.deadline)
    names = [*problem.variables, *problem.parameters]
    symbols = {name: stated.symbols.get(name, sympy.Symbol(name)) for name in names}
    symbols |= {name: _algebraic(root) for name, root in answer.evidence.roots.items()}
    whens = (" and ".join(filter(None, [only_if, case["when"]])) for case in answer.evidence.cases)
    pairs = zip(answer.evidence.cases, whens, strict=True)
    return ExtremumResult(
        **answer.headline,
        seek=stated.record["seek"],
        problem=str(problem),
        cases=tuple(Case(case | {"when": when}, problem.seek, symbols) for case, when in pairs),
        lemmas=answer.lemmas,
        sympy_identities=answer.evidence.sympy_identities,
        _domain=answer.evidence.domain,
        _roots=answer.evidence.roots,
        _objective=problem.objective.text,
        _assume=problem.assume,
        _variables=tuple(problem.variables),
        _symbols=symbols,
    )
