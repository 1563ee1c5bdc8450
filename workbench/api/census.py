"""How many functions of a few inputs need each width of one hidden layer?"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from types import MappingProxyType
from typing import Any, NamedTuple, Unpack

from threshcap.api.shared.keywords import public
from threshcap.api.shared.long_runs import JobResult
from threshcap.api.shared.options import CensusOptions, Hidden
from threshcap.api.shared.settings import Settings
from threshcap.models.base.deadline import Deadline, Unfinished
from threshcap.models.base.errors import InputError, plural, quoted
from threshcap.models.network import Network
from threshcap.proofs.checked_search import Decider
from threshcap.text.tables import TextTable

__all__ = ["CensusResult", "census"]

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
    _networks: Callable[[], Iterator[tuple[int, int, int, Network]]] | None = field(
        default=None, repr=False, compare=False
    )

    def classes(self) -> Iterator[FunctionClass]:
        """Each class's `table`, `functions`, `width` and `network`, lazily, the narrowest first."""
        return map(FunctionClass._make, self._networks() if self and self._networks else ())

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
    if not isinstance(inputs, Integral) or not 1 <= inputs <= _MAX_INPUTS:
        raise InputError(f"a census takes 1 to {_MAX_INPUTS} inputs, not {quoted(inputs)}")
    from threshcap.solver.counting.networks.census import Census, ReluCensus

    inputs, settings = int(inputs), Settings.of(options)
    job, deadline, path = settings.job, settings.deadline, settings.files.export
    hidden = settings.network.hidden
    if hidden == "relu" and inputs > _MAX_RELU_INPUTS:
        raise InputError(f"a census of ReLU units takes at most {_MAX_RELU_INPUTS} inputs")
    result = CensusResult(verdict="unknown", basis=None, inputs=inputs, hidden=hidden)
    method = ReluCensus if hidden == "relu" else Census
    try:
        with job.workers({"command": "census", "inputs": inputs}) as workers:
            found = method(inputs, workers, Decider(deadline).decide)
    except Unfinished as reason:
        return job.stopped(result, reason)
    sizes = {width: found.sizes[found.widths == width] for width in set(found.widths.tolist())}
    widths = {width: Tally(int(own.sum()), len(own)) for width, own in sorted(sizes.items())}
    if path:
        _table(widths).write(path)
    return job.finished(
        result,
        widths=MappingProxyType(widths),
        _networks=lambda: found.networks(Decider(Deadline()).decide),
    )
