"""A claim and its steps as one Lean file: the statement, the library, the evidence, the theorem."""

import re
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from itertools import groupby
from math import comb
from textwrap import wrap
from typing import Any, NamedTuple, NoReturn

from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError
from threshcap.models.evidence import Step
from threshcap.proofs.checker.question import PLAIN, Question
from threshcap.proofs.lean.evidence import (
    BY_KERNEL,
    Evidence,
    count_evidence,
    realizability_evidence,
)
from threshcap.proofs.lean.statement import (
    Names,
    claim_definition,
    examples_definition,
    in_every_ring,
    points_definition,
)

__all__ = ["lean_file", "lean_version", "refuse", "require_covered"]

MAX_CUBE_INPUTS = 16
MAX_COORDINATES = 100_000
MAX_DIMENSION = 5000

_MAX_BRANCHES = 1_000_000
_MAX_PAIRED_FUNCTIONS = 4000
_MAX_PAIRED_POINTS = 20

_QUESTION = {"kind", "architecture", "unit", "points"}
_FIELDS = {
    "realizability": {*_QUESTION, "labels", "verdict", "outputs"},
    "width": {*_QUESTION, "labels", "verdict", "width"},
    "count": {*_QUESTION, "count"},
}

MAX_KERNEL_WORK = 10_000  # Up to about a minute, and 2 GB.

_IMPORT = re.compile(r"^import (\w+)\n", re.MULTILINE)
_END_OF_STATEMENT = "/-! # The proof\n\nLean checks all that follows. You need not read it. -/"
_OPTIONS = """\
set_option Elab.async false  -- One theorem at a time, to bound the memory.
set_option compiler.extract_closed false  -- It would compile each number apart.
set_option maxRecDepth 100000
set_option maxHeartbeats 0"""


def refuse(what: str) -> NoReturn:
    raise InputError(f"--export .lean does not cover {what}")


def require_covered(claim: Mapping[str, Any]) -> None:
    """Refuse a claim that the statement would misstate. The claim needs no answer yet."""
    if claim["kind"] not in _FIELDS:
        refuse(f"the kind {claim['kind']}")
    for field in sorted(claim.keys() - _FIELDS[claim["kind"]]):
        refuse(f"{field}: {claim[field]}")
    for field, value in claim.get("unit", PLAIN).items():
        if value != PLAIN.get(field):
            refuse(f"{field}: {value}")
    if type(claim["architecture"]) is not list:
        refuse("a wiring other than full layers of like units")
    inputs, *hidden, outputs = claim["architecture"]
    if len(hidden) > 1:
        refuse(f"{len(hidden)} hidden layers; the limit is one")
    if outputs > 1:
        refuse(f"{outputs} outputs; the limit is one")
    is_cube = type(claim["points"]) is dict
    size = 2**inputs if is_cube else len(claim["points"])
    if is_cube and inputs > MAX_CUBE_INPUTS:
        refuse(f"a table of {inputs} inputs; the limit is {MAX_CUBE_INPUTS}")
    if not is_cube and size * inputs > MAX_COORDINATES:
        refuse(f"{size * inputs:,} coordinates in all; the limit is {MAX_COORDINATES:,}")
    if inputs > MAX_DIMENSION:
        refuse(f"points of {inputs:,} coordinates; the limit is {MAX_DIMENSION:,}")
    if claim["kind"] == "count":
        _require_countable(hidden, inputs, size, is_cube)


def _require_countable(hidden: list[int], inputs: int, size: int, is_cube: bool) -> None:
    def regions(dimension: int) -> int:
        """Cover's bound on the functions of a neuron. One dimension more bounds its tree."""
        return 2 * sum(comb(size - 1, k) for k in range(min(size, dimension + 1)))

    if hidden not in ([], [2]):
        refuse(f"a count with a hidden layer of width {hidden[0]}; the width must be 2")
    if hidden and (size > _MAX_PAIRED_POINTS or regions(inputs) > _MAX_PAIRED_FUNCTIONS):
        refuse("so large a count for two hidden units; the limit is about that of 4-2-1")
    if (inputs > 5) if is_cube else (regions(inputs + 1) > _MAX_BRANCHES):
        refuse("so large a count for one neuron; the limit is about that of 5-1")


class LeanFile(NamedTuple):
    """The `text` of a file. If `is_native`, its proof also trusts Lean's compiler."""

    text: str
    is_native: bool


class _Theorem(NamedTuple):
    """A claim in words and in Lean. In its `proof`, each `{}` is a conclusion of the `evidence`."""

    in_words: str
    formula: str
    evidence: list[Evidence]
    proof: str = "{}"


def lean_version() -> str:
    """The one version of Lean that the library is tested with."""
    return _library_file("lean-toolchain").strip().rpartition(":v")[2]


def lean_file(
    claim: Mapping[str, Any], steps: Iterable[Step], deadline: Deadline, names: Names = ((), ())
) -> LeanFile:
    """Restate a claim that the checker has accepted, with its steps. A count needs none."""
    require_covered(claim)
    is_count = claim["kind"] == "count"
    question = Question(dict(claim), labelled=not is_count)
    if is_count:
        theorem = _count(question, int(claim["count"]), deadline)
    elif claim["kind"] == "width":
        theorem = _width(claim, steps, deadline)
    else:
        theorem = _realizability(question, claim["verdict"], steps, deadline)
    is_native = sum(evidence.work for evidence in theorem.evidence) > MAX_KERNEL_WORK
    modules = [evidence.module for evidence in theorem.evidence] + ["Reading"] * is_native
    parts = [
        _preface(theorem.in_words, is_native),
        _OPTIONS,
        "section",
        _library_file("Statement.lean").strip(),
        (points_definition if is_count else examples_definition)(question, names),
        claim_definition(theorem.in_words, theorem.formula),
        "end",
        _END_OF_STATEMENT,
        *_library(modules, {"Statement"}),
        "/-! ## The evidence -/",
        *_conclusion(theorem, is_native),
        "#print axioms answer\n",
    ]
    return LeanFile("\n\n".join(parts), is_native)


def _realizability(
    question: Question, verdict: str, steps: Iterable[Step], deadline: Deadline
) -> _Theorem:
    what, formula = _shape(question)
    which, sign = ("Some", "") if verdict == "yes" else ("No", "¬ ")
    evidence = realizability_evidence(question, verdict, steps, deadline)
    return _Theorem(f"{which} {what} fits the examples", f"{sign}{formula} examples", [evidence])


def _count(question: Question, count: int, deadline: Deadline) -> _Theorem:
    what, formula = _shape(question)
    return _Theorem(
        f"A {what} can give the points exactly {count:,} labellings",
        f"howMany points ({formula}) = {count}",
        [count_evidence(question, count, deadline)],
    )


def _shape(question: Question) -> tuple[str, str]:
    if width := len(question.units) - 1:
        return question.name, f"Realizable K {width}"
    return "neuron", "Separable K"


def _width(claim: Mapping[str, Any], steps: Iterable[Step], deadline: Deadline) -> _Theorem:
    inputs, least, _ = claim["architecture"]
    evidence = {}
    for is_heading, part in groupby(steps, lambda step: step["rule"] == "width"):
        if is_heading:
            width = next(part)["width"]
        elif width >= least - 1:
            question = Question({**claim, "architecture": [inputs, width, 1]})
            verdict = claim["verdict"] if width == least else "no"
            evidence[width] = realizability_evidence(question, verdict, part, deadline)
    if claim["verdict"] == "no":
        in_words = "No network with one hidden layer, of any width, fits the examples"
        formula = "∀ width, ¬ Realizable K width examples"
        return _Theorem(in_words, formula, [evidence[least]], "fun _ => {}")
    in_words = f"The least width of one hidden layer that fits the examples is {least}"
    formula = (
        f"Realizable K {least} examples ∧\n"
        f"      ∀ width, 0 < width → width < {least} → ¬ Realizable K width examples"
    )
    if least == 1:
        return _Theorem(in_words, formula, [evidence[1]], "⟨{}, by omega⟩")
    proof = "⟨{}, fun _ _ less fits =>\n      {} (padding K (Nat.le_of_lt_succ less) fits)⟩"
    return _Theorem(in_words, formula, [evidence[least], evidence[least - 1]], proof)


def _conclusion(theorem: _Theorem, is_native: bool) -> Iterator[str]:
    """All checks are one theorem, so that `native_decide` adds one axiom."""
    proofs = [evidence.proof(is_native) for evidence in theorem.evidence]
    for proof in proofs:
        yield from proof.declarations
    checks = " ∧ ".join(proof.check for proof in proofs)
    yield f"theorem checked : {checks} :=\n  {'by native_decide' if is_native else BY_KERNEL}"
    names = ["checked"] if len(proofs) == 1 else ["checked.1", "checked.2"]
    conclusions = map(str.format, (proof.conclusion for proof in proofs), names)
    yield (
        f"open Lean.Grind Std in\ntheorem answer :\n{in_every_ring(theorem.formula)} :=\n"
        f"  show Claim from fun K _ _ _ _ _ _ =>\n    {theorem.proof.format(*conclusions)}"
    )


def _preface(in_words: str, is_native: bool) -> str:
    axioms = "propext, Classical.choice and Quot.sound"
    trust = "Only Lean's kernel is trusted."
    if is_native:
        axioms += ", and one that `native_decide` adds"
        trust = "The evidence is too large for the kernel alone, so Lean's compiler is trusted too."
    paragraph = (
        f"Written by threshcap. To check it, run `lean` {lean_version()} on this file, which needs "
        f"nothing else. It must end with status 0, and list no axioms but {axioms}. {trust} "
        "Then read down to `Claim`, which the last theorem proves."
    )
    return f"/-! # {in_words}\n\n" + "\n".join(wrap(f"{paragraph} -/", 100))


def _library(modules: Iterable[str], written: set[str]) -> Iterator[str]:
    """Yield each of the modules that is not yet `written`, after those that it imports."""
    for module in modules:
        if module not in written:
            written.add(module)
            source = _library_file(f"{module}.lean")
            yield from _library(_IMPORT.findall(source), written)
            yield f"section\n{_IMPORT.sub('', source)}end"


def _library_file(name: str) -> str:
    return files("threshcap.proofs.lean").joinpath("library", name).read_text(encoding="utf-8")
