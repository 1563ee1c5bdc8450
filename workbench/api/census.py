"""How many functions of a few inputs need each width of one hidden layer?"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Unpack

from immutabledict import immutabledict

from threshcap.api.keywords import public, whole_number
from threshcap.api.options import CensusLinesOptions, CensusOptions, Hidden
from threshcap.api.results import JobResult, announce
from threshcap.api.settings import Settings
from threshcap.models.base.deadline import Deadline
from threshcap.models.base.errors import InputError, plural
from threshcap.models.network import Network
from threshcap.proofs.answers.counts import take_census
from threshcap.proofs.answers.decide import decide
from threshcap.text.notation import table_literal
from threshcap.text.tables import TextTable

__all__ = ["CensusResult", "census", "census_lines"]

_MAX_INPUTS = 5
_MAX_RELU_INPUTS = 4


class Tally(NamedTuple):
    functions: int
    classes: int


class FunctionClass(NamedTuple):
    """One member's truth table, the size of the class, its least width, and a network for it."""

    table: int
    functions: int
    width: int
    network: Network


@dataclass(frozen=True, kw_only=True)
class CensusResult(JobResult):
    """The answer of `census`: `widths[w]` holds how many `functions` and `classes` need width w."""

    inputs: int
    hidden: Hidden = "threshold"
    widths: Mapping[int, Tally] | None = None
    _census: Any = field(default=None, repr=False, compare=False)

    def classes(self) -> Iterator[FunctionClass]:
        """Each class's `table`, `functions`, `width` and `network`, lazily, the narrowest first."""
        found = self._census.networks(partial(decide, deadline=Deadline())) if self else ()
        return map(FunctionClass._make, found)

    def to_json(self) -> dict[str, Any]:
        widths = {
            str(width): {key: str(amount) for key, amount in tally._asdict().items()}
            for width, tally in (self.widths or {}).items()
        }
        kind = {"hidden": self.hidden} if self.hidden == "relu" else {}
        return super().to_json() | {"inputs": self.inputs, **kind, "widths": widths or None}

    def __str__(self) -> str:
        if self.widths is None:
            return "\n".join(self._status_lines())
        width = "width of a ReLU layer" if self.hidden == "relu" else "width"
        title = f"functions of {plural(self.inputs, 'input')} by least {width} ({self.basis})"
        return "\n".join([title, str(_table(self.widths)), *self._status_lines()])


def _table(widths: Mapping[int, Tally]) -> TextTable:
    rows = [list(map(str, (width, *tally))) for width, tally in widths.items()]
    return TextTable(("width", "functions", "NPN classes"), rows)


@public
def census(inputs: int, **options: Unpack[CensusOptions]) -> CensusResult:
    """Sort all Boolean functions of 1 to 5 inputs by the least width of one hidden layer.

    An NPN class holds the functions that differ by permuting and negating inputs and negating the
    output. A threshold function, constants included, has width 1.

    Args:
        inputs: How many inputs the functions have. ReLU units take up to 4.

    >>> census(3).widths[2]
    Tally(functions=150, classes=7)
    """
    return _census(inputs, options)


@public
def census_lines(
    inputs: int, as_json: bool, **options: Unpack[CensusLinesOptions]
) -> CensusResult | Iterator[str]:
    """What the command `census` prints."""
    result = _census(inputs, options)
    if not options["list"] or result.verdict == "unknown":
        return result
    return _json_lines(result) if as_json else _text_lines(result)


def _census(inputs: int, options: CensusOptions) -> CensusResult:
    inputs = whole_number("the number of inputs", inputs, 1, _MAX_INPUTS)
    settings, hidden = Settings.of(options), options["hidden"] or "threshold"
    if hidden == "relu" and inputs > _MAX_RELU_INPUTS:
        raise InputError(f"a census of ReLU units takes at most {_MAX_RELU_INPUTS} inputs")
    if settings.files.cert and settings.job.estimate:
        raise InputError("--estimate writes no certificate; leave out --cert")
    announce()

    answer = take_census(inputs, hidden == "relu", settings.job, settings.files.cert)

    widths = None
    if found := answer.evidence:
        widths = immutabledict({k: Tally(*tally) for k, tally in found.tallies().items()})
    result = CensusResult(
        **answer.headline,
        **settings.job.cost,
        inputs=inputs,
        hidden=hidden,
        widths=widths,
        _census=found,
    )
    if widths:
        settings.files.write_table(result, _table(widths))
    return result


def _text_lines(result: CensusResult) -> Iterator[str]:
    yield f"{result}\n\nclass, functions, width, and each unit as [threshold; weights]"
    if result.hidden == "relu":
        yield "a hidden unit gives max(0, its weighted sum - threshold)"
    for table, functions, width, network in result.classes():
        units = (f"[{-u.bias}; {','.join(map(str, u.weights))}]" for u in network.units)
        yield f"{table_literal(table, result.inputs)}  {functions:4}  {width}  {' '.join(units)}"


def _json_lines(result: CensusResult) -> Iterator[str]:
    """One JSON object, a class to a line, so that the long list is never held whole."""
    line = json.dumps(result.to_json() | {"list": []}).removesuffix("]}")
    for index, (table, functions, width, network) in enumerate(result.classes()):
        yield line + "," * (index > 0)
        entry = {"table": table_literal(table, result.inputs), "functions": str(functions)}
        line = json.dumps(entry | {"width": width, "network": network.to_json()})
    yield line + "]}"
