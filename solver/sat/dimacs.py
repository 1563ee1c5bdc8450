"""A question of realizability as DIMACS clauses, and its refutation as LRAT."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count

from threshcap.models.architecture import Architecture
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError
from threshcap.models.evidence import Step
from threshcap.models.network import question_lines
from threshcap.models.points import LabelledPoints

__all__ = ["DimacsFile", "necessary_clauses", "refuted_clauses"]

_MAX_VALUES = 300_000
_MEANINGS = {
    "fires": "{name} fires at row {row}",
    "side": "the weights and bias of {name} give at least 0 on the vector ({vector})",
    "nonzero": "at least {least} of the weights {weights} of {name} are nonzero",
    "differs": "{name} differs between rows {rows}",
    "falls": "{name} fires at the first of the rows {rows} and not at the second",
    "agree": "the first {length} cells agree with their images under symmetry {symmetry}",
}


@dataclass
class DimacsFile:
    """A CNF to export, numbered from 1 without gaps, and its `proof` as lines of LRAT."""

    comments: list[str]
    meanings: list[Step] = field(default_factory=list)
    clauses: list[list[int]] = field(default_factory=list)
    proof: Iterator[str] = field(default_factory=lambda: iter(()))

    def dimacs(self) -> Iterator[str]:
        yield from (f"c {line}\n" for line in self.comments)
        for variable, meaning in enumerate(self.meanings, 1):
            yield f"c var {variable}: {_in_words(meaning)}\n"
        yield f"p cnf {len(self.meanings)} {len(self.clauses)}\n"
        yield from (_line(*clause, 0) for clause in self.clauses)


def necessary_clauses(
    architecture: Architecture, data: LabelledPoints, deadline: Deadline
) -> DimacsFile:
    """The CNF for a yes: the encoding that a search starts from, without symmetry breaking."""
    from threshcap.solver.sat.cuts import add_cuts
    from threshcap.solver.sat.encoding import Encoding

    distinct, origins = data.distinct()
    if len(origins) * len(architecture.units) > _MAX_VALUES:
        raise InputError(f"the encoding is past the limit of {_MAX_VALUES:,} rows times units")
    comments = [
        *question_lines(architecture, data),
        "The verdict is yes, and these clauses are satisfiable: every network that gives the",
        "labels satisfies them. Not every satisfying assignment comes from a network.",
    ]
    if not len(origins):
        return DimacsFile(comments)
    encoding = Encoding(architecture, distinct, origins)
    for _ in chain(encoding.build(), add_cuts(encoding)):
        deadline.check()
    return DimacsFile(comments, encoding.formula.meanings[1:], encoding.formula.clauses)


def refuted_clauses(
    architecture: Architecture, data: LabelledPoints, evidence: Iterable[Step]
) -> DimacsFile:
    """The CNF for a no: the premises in `evidence`, with the rest as their proof."""
    comments = [
        *question_lines(architecture, data),
        "The verdict is no. These are the clauses that its refutation uses, with the learned",
        "lemmas and the symmetry breaking. If any network fitted, they would be satisfiable.",
    ]
    found = DimacsFile(comments)
    variables: dict[int, int] = {}
    numbers: dict[int, int] = {}

    def renamed(step: Step) -> list[int]:
        numbers[step["clause"]] = len(found.clauses) + 1
        return _renumbered(step["literals"], variables)

    steps = _as_resolution(architecture, data, _without_shards(evidence))
    derivations = []
    for step in steps:
        if step["rule"] == "derive":
            derivations.append(step)
        elif step["rule"] == "variable":
            found.meanings.append(step)
            variables[step["variable"]] = len(found.meanings)
        elif step["rule"] == "symmetry":
            fields = {key: step[key] for key in step if key not in ("rule", "symmetry")}
            comments.append(f"symmetry {step['symmetry']}: {json.dumps(fields)}")
        else:
            found.clauses.append(renamed(step))
    found.proof = _lrat(derivations, variables, numbers)
    return found


def _without_shards(evidence: Iterable[Step]) -> Iterator[Step]:
    """Yield the steps with the branching search's shards joined into one derivation.

    Each clause that a shard derives then also denies its cube, and needs no `assume` among its
    hints. That is enough, since no hint of that search forces a literal of the cube.
    """
    numbers = count(-1, -1)  # Negative numbers are not in use.
    refuted: list[tuple[list[int], int]] = []
    for step in evidence:
        if step["rule"] != "shard":
            yield step
            continue
        cube, renamed, assumed = step["assume"], dict[int, int](), set[int]()
        for line in map(json.loads, step["steps"]):
            if line["rule"] == "assume":
                assumed.add(line["clause"])
                continue
            last = renamed[line["clause"]] = next(numbers)
            if line["rule"] == "derive":
                line["literals"] = list({*line["literals"], *(-literal for literal in cube)})
                line["hints"] = [renamed.get(k, k) for k in line["hints"] if k not in assumed]
            yield line | {"clause": last}
        while cube and refuted and refuted[-1][0] == [*cube[:-1], -cube[-1]]:
            hints, cube, last = [refuted.pop()[1], last], cube[:-1], next(numbers)
            yield {"rule": "derive", "clause": last, "literals": [-x for x in cube], "hints": hints}
        refuted.append((cube, last))


def _as_resolution(
    architecture: Architecture, data: LabelledPoints, evidence: Iterable[Step]
) -> Iterator[Step]:
    """Yield the steps of a resolution proof, turning a Farkas witness into one if need be.

    A witness becomes its rows' labels, and the lemma that no weights give them all.
    """
    for step in evidence:
        if step["rule"] == "witness":
            break
        if step["rule"] != "unit":
            yield step
    else:
        return
    node, labels = architecture.output_nodes[step["output"]], data.labels[:, step["output"]]
    rows = step.get("rows") or (data.labelled_rows(step["output"]) + 1).tolist()  # Of a tree.
    # Equal points share a variable, so that contradictory rows need no lemma.
    firsts = {row: int(data.points.first_equal_rows[row - 1]) + 1 for row in rows}
    for row in sorted(set(firsts.values())):
        yield {"rule": "variable", "variable": row, "means": "fires", "node": node, "row": row}
    literals = list(dict.fromkeys(v if labels[row - 1] else -v for row, v in firsts.items()))
    clauses = [[literal] for literal in literals]
    if clash := next((literal for literal in literals if -literal in literals), None):
        clauses = [[clash], [-clash]]
    else:
        clauses.append([-literal for literal in literals])
    for number, clause in enumerate(clauses, 1):
        yield {"rule": "premise", "clause": number, "literals": clause}
    hints = range(1, len(clauses) + 1)
    yield {"rule": "derive", "clause": len(clauses) + 1, "literals": [], "hints": hints}


def _lrat(
    steps: Iterable[Step], variables: dict[int, int], numbers: dict[int, int]
) -> Iterator[str]:
    for number, step in enumerate(steps, len(numbers) + 1):
        numbers[step["clause"]] = number
        hints = (numbers[hint] for hint in step["hints"])
        yield _line(number, *_renumbered(step["literals"], variables), 0, *hints, 0)
        if forgotten := step.get("forget"):
            yield _line(number, "d", *sorted(map(numbers.pop, forgotten)), 0)


def _renumbered(literals: Sequence[int], variables: dict[int, int]) -> list[int]:
    return [variables[literal] if literal > 0 else -variables[-literal] for literal in literals]


def _line(*words: object) -> str:
    return " ".join(map(str, words)) + "\n"


def _in_words(meaning: Step) -> str:
    fields = {
        key: ", ".join(map(str, v)) if isinstance(v, list) else v for key, v in meaning.items()
    }
    return _MEANINGS[meaning["means"]].format(name=f"node {meaning.get('node')}", **fields)
