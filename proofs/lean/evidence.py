"""The evidence for each kind of answer, and the theorem of the library that it feeds."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from math import lcm
from typing import NamedTuple

from threshcap.models.base.deadline import Deadline
from threshcap.models.evidence import Step
from threshcap.proofs.checker.fields import big_integers, rational
from threshcap.proofs.checker.question import Question
from threshcap.proofs.lean.refutation import Transcript, transcribe
from threshcap.proofs.lean.statement import Data, Signed, Variant, bias_first, term, words
from threshcap.solver.counting.neuron.chamber_tree import ChamberTree, Leaf

__all__ = ["BY_KERNEL", "Evidence", "LeanProof", "count_evidence", "realizability_evidence"]

BY_KERNEL = "by decide +kernel"

_STEPS_PER_THEOREM = 100
_LEAVES_PER_DEFINITION = 64
_HINTS_PER_WORK = 4


class LeanProof(NamedTuple):
    """Declarations, a Boolean `check` of them, and a `conclusion` with `{}` for its proof."""

    declarations: list[str]
    check: str
    conclusion: str


class Evidence(NamedTuple):
    """What the library's `module` needs. `proof` is told whether it may use `native_decide`.

    `work` is about the number of products of integers that the kernel would compute at once.
    """

    module: str
    work: int
    proof: Callable[[bool], LeanProof]


def realizability_evidence(
    question: Question, verdict: str, steps: Iterable[Step], deadline: Deadline
) -> Evidence:
    """Evidence for `Separable` or `Realizable`, or for its negation."""
    width = len(question.units) - 1
    reading = (len(question.points) - question.labels[0].count("-")) * (question.inputs + 1)
    if verdict == "yes":
        return _network(question, steps, reading * (width + 2))
    first = next(steps := iter(steps))
    if first["rule"] == "witness":
        return _witness(question, first, reading)
    transcript = transcribe(question, chain([first], steps), deadline)
    work = reading * (2 + len(transcript.comparisons) // 4) + transcript.size // _HINTS_PER_WORK
    return Evidence("Refutation", work, partial(_refutation, question, transcript))


def count_evidence(question: Question, count: int, deadline: Deadline) -> Evidence:
    """Search for one neuron's whole tree. A certificate has only a part, and trusts symmetry."""
    points = question.points
    leaves = [*ChamberTree([*map(bias_first, points)]).branches(deadline)]
    functions = sum(leaf.weights is not None for leaf in leaves)
    work = (functions * len(points) + 4 * len(leaves)) * len(points[0])
    module, check, theorem = "Count", "countsNeuron", "count_of_neuron"
    if len(question.units) > 1:
        module, check, theorem = "TwoUnits", "countsTwoUnits", "count_of_two_units"
        work += functions**2 * 2 ** len(points)

    def proof(is_native: bool) -> LeanProof:
        if is_native:
            lines = ("split " * len(leaf.path) + words(_end(leaf)) for leaf in leaves)
            tree = _parsed(chain([str(len(points))], lines))
        else:
            tree = term(_nested(iter(leaves)))
        conclusion = f"{theorem} K {{}}"
        return LeanProof(
            [f"def tree : Branch := {tree}"], f"{check} tree points {count}", conclusion
        )

    return Evidence(module, work, proof)


def _end(leaf: Leaf) -> Variant:
    if leaf.witness is None:
        return Variant("leaf", [[*map(Signed, leaf.weights or ())]])
    return Variant("deadEnd", [[(abs(side) - 1, k) for side, k in leaf.witness.items()]])


def _nested(leaves: Iterator[Leaf]) -> Variant:
    """The next subtree. Each decision on a leaf's path opened a split, whose other side follows."""
    tree = _end(leaf := next(leaves))
    for _ in leaf.path:
        tree = Variant("split", [tree, _nested(leaves)])
    return tree


def _parsed(lines: Iterable[str]) -> str:
    return 'parse "' + "\n".join(lines) + '"'


def _plain(
    module: str, work: int, declared: str, data: Data, check: str, conclusion: str
) -> Evidence:
    def proof(is_native: bool) -> LeanProof:
        value = _parsed([words(data)]) if is_native else term(data)
        return LeanProof([f"def {declared} :=\n  {value}"], check, conclusion)

    return Evidence(module, work, proof)


def _network(question: Question, steps: Iterable[Step], work: int) -> Evidence:
    units = {}
    for step in steps:
        bias, scale = rational(step["bias"])
        weights = big_integers(step["weights"], "weights", len(step["weights"]))
        units[step["node"]] = bias_first([*(scale * weight for weight in weights), bias])
    *hidden, output = (units[node] for node in question.units)
    if not hidden:
        check, conclusion = "separates neuron examples", "separable_of_weights K {}"
        return _plain("Evaluation", work, "neuron : Weights", output, check, conclusion)
    declared = "network : List Weights × Weights"  # noqa: RUF001
    check = f"realizes network.1 network.2 {len(hidden)} examples"
    conclusion = "realizable_of_weights K {}"
    return _plain("Evaluation", work, declared, (hidden, output), check, conclusion)


def _witness(question: Question, step: Step, work: int) -> Evidence:
    (labels,), rows = question.labels, [row - 1 for row in step["rows"]]
    places = [row - labels.count("-", 0, row) for row in rows]
    if len(question.units) > 1:
        proof = LeanProof(
            [], "clash {} {} examples".format(*places), "not_realizable_of_clash K {} _"
        )
        return Evidence("Evaluation", work, lambda _: proof)
    # The certificate's multipliers are for the points, and ours for their integer multiples.
    scales = [question.points[row][-1] for row in rows]
    multipliers = big_integers(step["multipliers"], "multipliers", len(rows))
    common = lcm(*scales)
    terms = [(r, m * (common // q)) for r, m, q in zip(places, multipliers, scales, strict=True)]
    declared = "witness : List (Nat × Nat)"  # noqa: RUF001
    check, conclusion = "refutesNeuron witness examples", "not_separable_of_witness K {}"
    return _plain("Cone", work + len(rows) * len(labels), declared, terms, check, conclusion)


def _refutation(question: Question, transcript: Transcript, is_native: bool) -> LeanProof:
    width, steps = len(question.units) - 1, transcript.steps
    if is_native:
        parts = transcript.string, transcript.comparisons, transcript.facts, steps
        lines = chain.from_iterable([str(len(part)), *map(words, part)] for part in parts)
        return LeanProof(
            [f"def transcript : Transcript := {_parsed(lines)}"],
            f"transcript.refutes {width} examples",
            "not_realizable_of_transcript K {}",
        )
    declarations = [
        *_lookup("facts", "Fact", transcript.facts),
        *_lookup("clauses", "Nat", [sum(1 << literal for literal in c) for c, _ in steps]),
        f"noncomputable def refutation : Refutation where\n  width := nat_lit {width}\n"
        f"  rows := {term(transcript.rows)}\n  string := {term(transcript.string)}\n"
        f"  comparisons := {term(transcript.comparisons)}\n"
        "  fact := (facts.get ·)\n  clause := (clauses.get ·)",
        "theorem proved0 : refutation.Proved 0 := .none",
    ]
    for start in range(0, len(steps), _STEPS_PER_THEOREM):
        batch = [step for _, step in steps[start : start + _STEPS_PER_THEOREM]]
        stop = start + len(batch)
        declarations += [
            f"noncomputable def steps{start} : List Step := {term(batch)}",
            f"theorem proved{stop} : refutation.Proved {stop} :=\n"
            f"  proved{start}.more steps{start} ({BY_KERNEL})",
        ]
    check = f"refutation.settles {width} examples {len(steps) - 1}"
    return LeanProof(declarations, check, f"proved{len(steps)}.not_realizable K {{}}")


def _lookup(name: str, kind: str, items: list[Data]) -> list[str]:
    """Define a search tree of the items, in pieces that Lean reads quickly."""
    definitions = []

    def tree(start: int, stop: int) -> Variant:
        if stop - start == 1:
            return Variant("leaf", [items[start]])
        middle = (start + stop) // 2
        return Variant("node", [middle, tree(start, middle), tree(middle, stop)])

    def define(label: str, start: int, stop: int) -> str:
        if stop - start <= _LEAVES_PER_DEFINITION:
            value = term(tree(start, stop))
        else:
            middle = (start + stop) // 2
            below, above = define(f"{label}0", start, middle), define(f"{label}1", middle, stop)
            value = f".node ({term(middle)}) {below} {above}"
        definitions.append(f"noncomputable def {label} : Lookup {kind} := {value}")
        return label

    define(name, 0, len(items))
    return definitions
