"""A question of realizability as a big-M program in CPLEX's LP format, for other solvers.

Its coefficients are exact integers in the user's own coordinates. It is not the model that
`--engine milp` solves: `big_m.py` scales to floats with a margin, and `integer_model.py` uses
CP-SAT's conditional constraints, which this format lacks.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from math import lcm, prod

from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError
from threshcap.models.network import Network, question_lines
from threshcap.models.points import DONT_CARE, LabelledPoints
from threshcap.models.units import UnitKind

__all__ = ["check_program_size", "lp_lines"]

_MAX_TERMS = 3_000_000
_LARGEST_NUMBER = 10**200  # Readers limit the length of a word.
_LEAST_CAP = 16
_TERMS_PER_LINE = 6

_Terms = list[tuple[int, str]]

_LEGEND = [
    "w<n>_<k> is weight k of node n, in the order of its sources and then of higher monomials,",
    "and b<n> is its bias. A unit fires at 0 or more, and is off at -1 or less once its row is",
    "scaled to integers.",
]
_HIDDEN_LEGEND = [
    "f<n>_<r> says whether node n fires at row r, and p<n>_<r>_<k> is weight k times the",
    "hidden values that it multiplies there.",
]
_EXACT = [
    "The only bounds on weights are those of the question:",
    "this program is feasible exactly when the answer is yes.",
]


def check_program_size(architecture: Architecture, data: LabelledPoints) -> None:
    """Raise `InputError` if the file would have too many terms."""
    terms = sum(
        spec.kind.weight_count(len(spec.sources))
        * (1 if spec.sources[-1] < architecture.inputs else 10)
        for spec in architecture.units
    )
    if terms * len(data.points) > _MAX_TERMS:
        raise InputError(f"the linear program is past the limit of {_MAX_TERMS:,} terms")


def lp_lines(
    architecture: Architecture, data: LabelledPoints, found: Network | None
) -> Iterator[str]:
    """Return the lines of the file.

    With hidden units real weights need a bound, which is made wide enough for the network `found`.
    """
    sizes = (abs(w) for unit in (found.units if found else ()) for w in unit.parameters[:-1])
    program = _Program(architecture, data, max(_LEAST_CAP, max(sizes, default=0)))
    comments = question_lines(architecture, data) + _LEGEND + program.scope()
    first = f"w{architecture.inputs}_1"
    lines = chain(
        (f"\\ {comment}" for comment in comments),
        ["Minimize", f" nothing: 0 {first}", "Subject To"],
        program.constraints or [f" always: 0 {first} >= 0"],
        ["Bounds", *program.bounds],
        ["General", *program.integers] if program.integers else [],
        ["Binary", *program.bits] if program.bits else [],
        ["End"],
    )
    return (f"{line}\n" for line in lines)


class _Program:
    """The sections of the file, as lists of lines."""

    def __init__(self, architecture: Architecture, data: LabelledPoints, cap: int) -> None:
        self._architecture, self._cap = architecture, cap
        self._read = {source for spec in architecture.units for source in spec.sources}
        self._has_hidden = max(self._read) >= architecture.inputs
        self._labels = dict(zip(architecture.output_nodes, data.labels.T.tolist(), strict=True))
        labelled = (data.labels != DONT_CARE).any(axis=1).nonzero()[0]
        self._rows = dict(zip(labelled.tolist(), data.points.rows[labelled].tolist(), strict=True))
        self._largest = 0
        self.constraints: list[str] = []
        self.bounds: list[str] = []
        self.integers: list[str] = []
        self.bits: list[str] = []
        for group in architecture.weight_groups:
            self._add_units(group)

    def scope(self) -> list[str]:
        """Return comment lines on what the program's feasibility does and does not show."""
        lines = _HIDDEN_LEGEND * self._has_hidden
        if not self._has_hidden or all(spec.kind.values for spec in self._architecture.units):
            lines += _EXACT
        else:
            lines += [
                f"Real weights are bounded by {self._cap} in absolute value, which the question",
                "does not ask. A solution is a network. If there is none, that proves nothing",
                "about larger weights, except that no network has integer weights so small.",
            ]
        if self._largest > 2**53:
            lines.append("Some coefficients pass 2^53: a reader that uses floats will round them.")
        return lines

    def _add_units(self, group: list[int]) -> None:
        """Add the variables and constraints of units that share the weights of the first."""
        first, spec = group[0], self._architecture.spec(group[0])
        kind = spec.kind
        cap = max(abs(kind.values[0]), abs(kind.values[-1]), 1) if kind.values else self._cap
        for k in range(1, kind.weight_count(len(spec.sources)) + 1):
            self._declare_weight(f"w{first}_{k}", kind, cap)
        # Integer weights cannot be scaled up, so their margin must be the finest step of any row.
        common = 0
        if kind.values:
            common = 1
            for point in self._rows.values():
                common = self._checked(lcm(common, point[-1] ** kind.degree))
        sums = [
            (node, row, *self._sum(node, first, row, cap, common))
            for node in group
            for row in self._rows
        ]
        reaches = [cap * sum(abs(factor) for factor, _ in terms) for _, _, terms, _ in sums]
        # A bias past every sum acts as this one does.
        bias = 2 + max((r // each[3] for r, each in zip(reaches, sums, strict=True)), default=0)
        if kind.has_bias:
            limits = f"-{bias} <= b{first} <= {bias}" if self._has_hidden else f"b{first} free"
            self.bounds.append(f" {limits}")
        for (node, row, terms, scale), reach in zip(sums, reaches, strict=True):
            total = terms + [(scale, f"b{first}")] * kind.has_bias or [(0, f"w{first}_1")]
            name, label = f"{node}_{row + 1}", self._labels.get(node, {row: DONT_CARE})[row]
            if label != DONT_CARE:
                self._constrain(f"label{name}", total, *((">=", 0) if label else ("<=", -1)))
            if node in self._read:
                big = reach + bias * scale + 1
                self.bits.append(f" f{name}")
                self._constrain(f"on{name}", [*total, (-big, f"f{name}")], ">=", -big)
                self._constrain(f"off{name}", [*total, (-big, f"f{name}")], "<=", -1)

    def _declare_weight(self, name: str, kind: UnitKind, cap: int) -> None:
        if kind.values:
            self.bounds.append(f" {kind.values[0]} <= {name} <= {kind.values[-1]}")
            self.integers.append(f" {name}")
            if kind.restriction == "sign":
                self.bits.append(f" s{name}")
                self._constrain(f"sign_{name}", [(1, name), (-2, f"s{name}")], "=", -1)
        elif self._has_hidden:
            self.bounds.append(f" {-cap if kind.restriction == 'real' else 0} <= {name} <= {cap}")
        else:
            self.bounds.append(f" {name} {'free' if kind.restriction == 'real' else '>= 0'}")

    def _sum(self, node: int, first: int, row: int, cap: int, common: int) -> tuple[_Terms, int]:
        """Return the terms of w.x at a row, and the factor that scaled them to integers."""
        spec, inputs = self._architecture.spec(node), self._architecture.inputs
        point, terms = self._rows[row], []
        scale = common or (point[-1] ** spec.kind.degree if spec.sources[0] < inputs else 1)
        for k, monomial in enumerate(spec.kind.monomials(len(spec.sources)), 1):
            nodes = [spec.sources[position] for position in monomial]
            direct = [point[n] for n in nodes if n < inputs]
            if factor := scale * prod(direct) // point[-1] ** len(direct):
                name = f"w{first}_{k}"
                if gates := [f"f{n}_{row + 1}" for n in dict.fromkeys(nodes) if n >= inputs]:
                    name = self._product(f"p{node}_{row + 1}_{k}", name, gates, cap)
                terms.append((factor, name))
        return terms, scale

    def _product(self, name: str, weight: str, gates: Sequence[str], cap: int) -> str:
        """Add a variable that equals the weight where all the gates are 1, and 0 elsewhere."""
        self.bounds.append(f" -{cap} <= {name} <= {cap}")
        for side, sign in (("up", 1), ("down", -1)):
            for place, gate in enumerate(gates, 1):
                self._constrain(f"{name}_{side}{place}", [(sign, name), (-cap, gate)], "<=", 0)
            terms = [(sign, name), (-sign, weight), *((cap, gate) for gate in gates)]
            self._constrain(f"{name}_{side}", terms, "<=", cap * len(gates))
        return name

    def _constrain(self, name: str, terms: _Terms, relation: str, limit: int) -> None:
        largest = self._checked(max(abs(factor) for factor, _ in terms))
        self._largest = max(self._largest, largest)
        words = [
            f"{'-' if factor < 0 else '+'} {abs(factor)} {variable}" for factor, variable in terms
        ]
        size = _TERMS_PER_LINE if largest < 10**12 else 1
        lines = (" ".join(words[k : k + size]) for k in range(0, len(words), size))
        self.constraints.append(f" {name}: " + "\n   ".join(lines) + f" {relation} {limit}")

    @staticmethod
    def _checked(number: int) -> int:
        if number > _LARGEST_NUMBER:
            raise InputError("the linear program would have numbers past the limit of 10^200")
        return number
