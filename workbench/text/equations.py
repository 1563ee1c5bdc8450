"""Units as inequalities, and witnesses as sums or trades that can be checked by hand."""

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import compress, groupby
from typing import Any

from threshcap.models.base.errors import plural
from threshcap.models.base.numbers import number_text, readable_number
from threshcap.models.evidence import Term, Witness
from threshcap.models.network import Network, by_layer, node_names, unit_terms
from threshcap.models.units import Unit, UnitSpec
from threshcap.text.input_summary import InputSummary, shown_name
from threshcap.text.tables import TextTable

__all__ = [
    "gadget_lines",
    "named_set",
    "network_lines",
    "neuron_line",
    "plane_line",
    "trade_lines",
    "witness_json",
    "witness_lines",
]

_LINE_WIDTH = 96
_MAX_WITNESS_LENGTH = 4000
_ROWS_SHOWN = 20

_SHORTEST_RANGE = 4

_UNITS_SHOWN = 20
_INPUTS_SHOWN = 12


def neuron_line(unit: Unit, spec: UnitSpec, name: str, summary: InputSummary) -> str:
    return _rule(unit, spec, name, list(map(shown_name, summary.inputs)), summary.label_texts(name))


def plane_line(unit: Unit, spec: UnitSpec, summary: InputSummary) -> str:
    """Which label the only output has on each side of a hyperplane."""
    name, terms = shown_name(summary.outputs[0]), unit_terms(unit, spec)
    labels = summary.label_texts(name)
    if not terms:
        return f"{name} = {labels[unit.bias > 0]}  always"
    total, threshold = _sum(terms, 1, list(map(shown_name, summary.inputs))), -int(unit.bias)
    sides = f"{total} > {number_text(threshold)},  and {labels[0]}  where it is less"
    return f"{name} = {labels[1]}  where  {sides}"


def network_lines(network: Network, summary: InputSummary) -> list[str]:
    """One rule for each unit that an output depends on."""
    architecture = network.architecture
    inputs, outputs = architecture.inputs, architecture.output_nodes
    names = list(map(shown_name, node_names(architecture, summary.inputs, summary.outputs)))
    used = set(outputs)
    lines: list[str] = []
    for node in reversed(range(inputs, len(names))):
        if node in used:
            unit, spec = network.units[node - inputs], architecture.spec(node)
            used.update(source for _, sources in unit_terms(unit, spec) for source in sources)
            name = names[node]
            if architecture.has_relu and node not in outputs:
                lines.insert(0, _relu(unit, spec, name, names))
            else:
                lines.insert(0, _rule(unit, spec, name, names, summary.label_texts(name)))
    if spare := len(network.units) - len(lines):
        lines.append(f"({plural(spare, 'hidden unit')} not needed)")
    return lines


def _rule(
    unit: Unit, spec: UnitSpec, name: str, names: Sequence[str], labels: Sequence[str]
) -> str:
    terms = unit_terms(unit, spec)
    if not terms:
        return f"{name} = {labels[unit.bias >= 0]}  always"
    sign, relation = (-1, "<=") if all(weight < 0 for weight, _ in terms) else (1, ">=")
    threshold = readable_number(Fraction(-sign * unit.bias))
    return f"{name} = {labels[1]}  iff  {_sum(terms, sign, names)} {relation} {threshold}"


def _relu(unit: Unit, spec: UnitSpec, name: str, names: Sequence[str]) -> str:
    terms = [*unit_terms(unit, spec), *[(int(unit.bias), [])] * bool(unit.bias)]
    return f"{name} = max(0, {_sum(terms, 1, names) if terms else 0})"


def _sum(terms: Sequence[tuple[int, list[int]]], sign: int, names: Sequence[str]) -> str:
    text = ""
    for weight, sources in terms:
        size = [number_text(abs(weight))] * (abs(weight) != 1 or not sources)
        text += (" + " if sign * weight > 0 else " - ") + "*".join(
            size + [names[k] for k in sources]
        )
    return text[3:] if text[1] == "+" else f"-{text[3:]}"


def witness_lines(
    witness: Witness, name: str, spec: UnitSpec | None = None, labels: Sequence[str] = ("0", "1")
) -> list[str]:
    """Write a witness out. `labels` is what to write for 0 and for 1."""
    sides = witness.negative, witness.positive
    terms = witness.negative + witness.positive
    if all(sides) and len(terms) == 2 and terms[0].point == terms[1].point:
        place = (
            f"rows {terms[0].row} and {terms[1].row} are the same point {_point(terms[0].point)}"
        )
        return [f"{name} is contradictory: {place}, labelled {labels[0]} and {labels[1]}."]
    if _length(terms) > _MAX_WITNESS_LENGTH:
        return _witness_summary(witness, name, labels)
    sums = [" + ".join(_times(term, _point(term.point)) for term in side) or "0" for side in sides]
    rows = [", ".join(str(term.row) for term in side) for side in sides]
    is_plain = spec in (None, UnitSpec(tuple(range(len(terms[0].point)))))
    lines = [f"{name} is no threshold function" + (":" if is_plain else " of this unit's kind:")]
    if is_plain and len(sums[0] + sums[1]) <= _LINE_WIDTH:
        lines.append(f"  {sums[0]} = {sums[1]}")
        lines.append(
            f"  {name} is {labels[0]} on the left ({_rows(rows[0])}) "
            f"and {labels[1]} on the right ({_rows(rows[1])})."
        )
    else:
        for label, side in zip(labels, sides, strict=True):
            lines.append(f"  where {name} = {label}:")
            lines += [f"    row {t.row}: {_times(t, _point(t.point))}" for t in side]
    if not is_plain:
        return [*lines, "  Summed with these multipliers, the rows' inequalities contradict."]
    total = number_text(sum(term.multiplier for term in witness.positive))
    columns = zip(*([t.multiplier * x for x in t.point] for t in witness.positive), strict=True)
    common = _point([sum(column, Fraction(0)) for column in columns])
    lines.append(f"  Both sides sum to {common}, with multipliers that total {total},")
    return [
        *lines,
        "  so w.x + b cannot be below 0 all over one side and at least 0 all over the other.",
    ]


def _length(terms: Sequence[Term]) -> int:
    """Roughly how many characters the terms take, found without writing their numbers out."""
    numbers = [x for term in terms for x in (Fraction(term.multiplier), *term.point)]
    return sum(2 + abs(x.numerator).bit_length() * 3 // 10 for x in numbers)


def _witness_summary(witness: Witness, name: str, labels: Sequence[str]) -> list[str]:
    lines = [f"{name} is no threshold function, as a weighted sum of these rows shows:"]
    for label, side in zip(labels, (witness.negative, witness.positive), strict=True):
        rows = ", ".join(str(term.row) for term in side[:_ROWS_SHOWN])
        more = ", ..." if len(side) > _ROWS_SHOWN else ""
        lines.append(f"  {plural(len(side), 'row')} where {name} = {label}: {rows}{more}")
    return [*lines, "  The sum is too long to show; --json or --cert gives its multipliers."]


def _rows(numbers: str) -> str:
    return f"rows {numbers}" if "," in numbers else f"row {numbers}"


def _point(point: Sequence[Fraction]) -> str:
    return f"({','.join(map(readable_number, point))})"


def _times(term: Term, text: str) -> str:
    return text if term.multiplier == 1 else f"{number_text(term.multiplier)}*{text}"


def witness_json(witness: Witness) -> dict[str, Any]:
    def side(terms: Sequence[Term]) -> list[dict[str, Any]]:
        return [
            {
                "row": term.row,
                "multiplier": number_text(term.multiplier),
                "point": [number_text(*x.as_integer_ratio()) for x in term.point],
            }
            for term in terms
        ]

    return {
        "output": witness.output,
        "positive": side(witness.positive),
        "negative": side(witness.negative),
    }


def named_set(names: Sequence[str], point: Sequence[object]) -> str:
    """Write the names at which a point is 1. Those numbered in a row become a range.

    >>> named_set(["chair", "s1", "s2", "s3", "s4", "s5", "s6"], [1, 1, 1, 1, 1, 0, 1])
    '{chair, s1..s4, s6}'
    """

    def run(item: tuple[int, str]) -> tuple[str, int]:
        match = re.fullmatch(r"(.*?)([1-9][0-9]{0,8}|0)", item[1])
        return (match[1], int(match[2]) - item[0]) if match else (item[1], -len(names) - 1)

    parts = []
    for _, items in groupby(enumerate(compress(names, point)), key=run):
        shown = [shown_name(name) for _, name in items]
        parts += [f"{shown[0]}..{shown[-1]}"] if len(shown) >= _SHORTEST_RANGE else shown
    return f"{{{', '.join(parts)}}}"


def trade_lines(witness: Witness, name: str, summary: InputSummary) -> list[str]:
    """Write out a witness against a plain neuron, whose two sides have the same sum."""

    def line(outcome: str, term: Term) -> str:
        times = f"{number_text(term.multiplier)} x " if term.multiplier > 1 else ""
        row = f"  (row {term.row})" if summary.is_listed else ""
        return f"  {outcome} {times}{named_set(summary.inputs, term.point)}{row}"

    if summary.is_voting_rule:
        opening, outcomes = "as this trade between coalitions shows", ("wins: ", "loses:")
        closing = (
            "The winners can regroup into the losers, so no weights and quota tell them apart."
        )
    else:
        opening, outcomes = "as these sets of inputs at 1 show", (f"{name} = 1:", f"{name} = 0:")
        closing = "Both sides hold each input equally often, so no weights tell them apart."
    return [
        f"{name} is no threshold function, {opening}:",
        *(line(outcomes[0], term) for term in witness.positive),
        *(line(outcomes[1], term) for term in witness.negative),
        f"  {closing}",
    ]


def gadget_lines(network: Network, budget: Sequence[int], inputs: Sequence[str]) -> list[str]:
    widths = network.widths
    names = list(map(shown_name, inputs))
    if len(names) > _INPUTS_SHOWN:
        names[2:-2] = ["..."]
    contents = [", ".join(names)] + [
        ", ".join(f"{amount:,} {part}" for part, amount in Counter(layer).items())
        for layer in by_layer(network.parts, widths)
    ]
    rows = [
        (str(layer), f"{width:,}", f"{allowed:,}", held)
        for layer, (width, allowed, held) in enumerate(
            zip(widths, budget, contents, strict=True), 1
        )
    ]
    lines = ["", *str(TextTable(("layer", "width", "budget", "holds"), rows)).splitlines(), ""]
    if len(network.units) > _UNITS_SHOWN or len(inputs) > _INPUTS_SHOWN:
        return [*lines, "For the weights, use --json or --export FILE.json."]
    return lines + network_lines(network, InputSummary(0, tuple(inputs)))
