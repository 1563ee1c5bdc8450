"""Does this inequality hold wherever these assumptions do?"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Unpack

from threshcap.api.shared.keywords import public
from threshcap.api.shared.options import ProveOptions
from threshcap.api.shared.results import Result
from threshcap.api.shared.settings import Settings
from threshcap.models.base.deadline import OutOfTime
from threshcap.models.base.errors import InputError, quoted
from threshcap.models.base.numbers import number_text
from threshcap.proofs.certificate import certify
from threshcap.proofs.checker.fields import Invalid, Unreadable
from threshcap.proofs.checker.inequality.heartbeat import paced
from threshcap.proofs.checker.inequality.obligations import Claim, comparisons
from threshcap.proofs.checker.inequality.syntax import parse_comparisons, parse_expression
from threshcap.proofs.prover.base.effort import Effort
from threshcap.proofs.prover.explain import point_text
from threshcap.proofs.prover.prove import decide

if TYPE_CHECKING:
    from threshcap.proofs.symbolic.from_sympy import Translation

__all__ = ["Induction", "ProveResult", "prove"]

MAX_CHARACTERS = 20_000
_MAX_SHOWN_LINES = 200
_MAX_SHOWN_WIDTH = 2000


@dataclass(frozen=True, kw_only=True)
class Induction:
    """Accumulators, such as sums, over a sequence of any length from 1 up.

    Args:
        terms: The name of a term, or names such as "a, b" for sequences side by side.
        start: Each accumulator's value after the first term.
        step: Its value after a later term, from that term and the accumulators' previous values.
        invariant: Comparisons that hold after every term, for when the claim alone is too weak
            to carry the induction. They are proved, not assumed.
    """

    terms: Any
    start: Mapping[Any, Any]
    step: Mapping[Any, Any]
    invariant: Any = ()


@dataclass(frozen=True, kw_only=True)
class ProveResult(Result):
    """The answer of `prove`.

    `statement` is the claim as it was understood. A yes has the lines of a `proof`, which may rest
    on the general `lemmas` named. A no has a `counterexample`, with exact values as in JSON.
    """

    statement: str
    counterexample: Mapping[str, Any] | None = None
    proof: tuple[str, ...] = field(default=(), repr=False)
    lemmas: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "statement": self.statement,
            "counterexample": self.counterexample and dict(self.counterexample),
            "proof": list(self.proof),
            "lemmas": list(self.lemmas),
        }

    def __str__(self) -> str:
        if self.verdict == "unknown":
            return f"unknown: {self.reason}"
        if self.verdict == "no":
            lines = [f"no: it is false that {self.statement} ({self.basis})"]
            if self.counterexample:
                lines.append(f"  It fails at {point_text(self.counterexample)}.")
            if {"e", "pi"} & {*(self.counterexample or ())}:
                lines.append("  Every name is a variable here; Euler's number is exp(1).")
            return "\n".join(lines)
        shown = [
            line if len(line) <= _MAX_SHOWN_WIDTH else f"{line[:_MAX_SHOWN_WIDTH]}..."
            for line in self.proof[:_MAX_SHOWN_LINES]
        ]
        if shown != list(self.proof):
            shown.append("The proof is cut short here; --json has all of it.")
        return "\n  ".join([f"yes: {self.statement} ({self.basis})", *shown])


@public
def prove(
    claim: Any,
    *,
    assume: Any = (),
    integer: Any = (),
    induction: Induction | None = None,
    **options: Unpack[ProveOptions],
) -> ProveResult:
    """Decide whether a comparison holds for all real values that meet the assumptions.

    The checker accepts the proof or the counterexample before it is returned.

    Args:
        claim: Text such as "x^2 + 1 >= 2*x", or a sympy relation. Several must all hold.
        assume: Text such as "x, y > 0, x + y = 1", a sympy relation, or a list of them. The signs
            and integrality declared for sympy symbols are assumed too.
        integer: The variables that range over the integers: "n, m", or a list.
        induction: Makes the claim one about the accumulators of every sequence.
        time_limit: Seconds by the clock, after which the verdict is unknown. Default: 20 seconds
            of processor time.

    Raises:
        InputError: If the claim cannot be read, is past a limit or is undefined at an allowed
            point, or if the assumptions contradict each other.

    >>> prove("4*(n+m)^3 >= 27*n^2*m", assume="n, m >= 0").verdict
    'yes'
    >>> prove("(4*x - 3)^2 > 0").counterexample
    {'x': '3/4'}
    """
    settings = Settings.of(options)
    deadline, path = settings.deadline, settings.files.cert
    record, hints = _Texts().record(claim, assume, integer, induction)
    with _blaming("the claim"):
        question = Claim(record)
        question.check_invariant(comparisons(hints))
    try:
        deadline.check()
        with _blaming("the claim", (Unreadable,)):
            answer = decide(
                question, hints, Effort(deadline, options.get("time_limit") is not None)
            )
        if answer.verdict == "unknown":
            return ProveResult(
                verdict="unknown", basis=None, reason=answer.reason, statement=str(question)
            )
        with paced(deadline.check):
            lemmas = certify(
                record | {"verdict": answer.verdict}, answer.steps, path, deadline.check
            )
    except OutOfTime as reason:
        return ProveResult(
            verdict="unknown", basis=None, reason=str(reason), statement=str(question)
        )
    return ProveResult(
        verdict=answer.verdict,
        basis="certified",
        statement=str(question),
        counterexample=answer.point if answer.verdict == "no" else None,
        proof=tuple(answer.lines),
        lemmas=lemmas,
    )


@contextmanager
def _blaming(
    place: str, errors: tuple[type[Exception], ...] = (Invalid, Unreadable)
) -> Iterator[None]:
    try:
        yield
    except errors as error:
        message = str(error).replace("the checker's limit", "the limit")
        raise InputError(f"{place}: {message}") from None
    except RecursionError:
        raise InputError(f"{place} is nested too deeply") from None


class _Texts:
    """Turns the arguments into the texts of a certificate's claim."""

    def __init__(self) -> None:
        self._sympy: Translation | None = None

    def record(
        self, claim: Any, assume: Any, integer: Any, induction: Induction | None
    ) -> tuple[dict[str, Any], list[str]]:
        statement = " and ".join(self._comparisons("the claim", claim))
        if not statement:
            raise InputError("the claim is empty")
        record: dict[str, Any] = {"kind": "inequality", "statement": statement}
        assumptions, hints = self._comparisons("--assume", assume), []
        if induction is not None:
            if not isinstance(induction, Induction):
                raise InputError("induction must be a threshcap.Induction")
            record["induction"] = {
                "terms": self._names("terms", induction.terms),
                "start": self._values("start", induction.start),
                "step": self._values("step", induction.step),
            }
            hints = self._comparisons("the invariant", induction.invariant)
        integers = self._names("--integer", integer)
        if self._sympy:
            assumptions += self._sympy.assumptions
            integers += self._sympy.integers
        return record | {"assume": assumptions, "integer": sorted(set(integers))}, hints

    def _text(self, place: str, value: Any) -> str:
        if isinstance(value, bool):
            raise InputError(f"{place} is already {value}; for sympy write Eq(a, b), not a == b")
        if isinstance(value, int | Fraction):
            value = number_text(*value.as_integer_ratio())
        elif hasattr(value, "free_symbols"):
            from threshcap.proofs.symbolic.from_sympy import Translation

            self._sympy = self._sympy or Translation()
            value = self._sympy.text(value)
        if not isinstance(value, str):
            raise InputError(f"{place} must be text or from sympy, not {type(value).__name__}")
        if len(value) > MAX_CHARACTERS:
            raise InputError(f"{place} is past the limit of {MAX_CHARACTERS:,} characters")
        return value

    def _each(self, place: str, value: Any) -> list[str]:
        is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
        items = value if is_many else [] if value is None else [value]
        return [text for item in items if (text := self._text(place, item)).strip()]

    def _comparisons(self, place: str, value: Any) -> list[str]:
        texts = self._each(place, value)
        for text in texts:
            with _blaming(f"{place} {quoted(text)}"):
                parse_comparisons(text)
        return texts

    def _names(self, place: str, value: Any) -> list[str]:
        names = [
            name for text in self._each(place, value) for name in text.replace(",", " ").split()
        ]
        for name in names:
            if not name.isidentifier():
                raise InputError(f"{place}: {quoted(name)} is not the name of a variable")
        return names

    def _values(self, place: str, values: Any) -> dict[str, str]:
        if not isinstance(values, Mapping):
            raise InputError(f"{place} must be a dict from accumulators to expressions")
        texts = {self._text(place, name): self._text(place, own) for name, own in values.items()}
        for name, text in texts.items():
            with _blaming(f"the {place} of {quoted(name)}"):
                parse_expression(text)
        return texts
