"""`--export FILE.lean`: refusing what the theorem would misstate, and writing the file."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar

from threshcap.api.files import Files, warn_not_written
from threshcap.api.keywords import declared_in, flag_of
from threshcap.api.options import LabelOptions, LongRunOptions, PointOptions
from threshcap.api.results import Result
from threshcap.models.architecture import Architecture
from threshcap.models.base.atomic_files import write_file
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import Uncertified
from threshcap.models.circuit import Circuit
from threshcap.models.evidence import Step
from threshcap.models.points import LabelledPoints, PointSet

__all__ = ["LeanResult", "check_statable", "with_theorem"]

# The file shows the points as they were read, and its claim has the architecture. Any option that
# is not listed must be at its default, so that a new one cannot be exported as another theorem.
_HARMLESS_GROUPS = LabelOptions, PointOptions, LongRunOptions
_HARMLESS = {"arch", "on", "engine", "start", "cert", "export", "plot", "module"}

_TRUST = {
    "kernel": "Lean's kernel alone checks the exported theorem.",
    "native_decide": "The exported theorem uses native_decide, so it also trusts Lean's compiler.",
}


@dataclass(frozen=True, kw_only=True)
class LeanResult(Result):
    """If the answer was exported as a theorem, `lean` says how Lean checks its evidence."""

    lean: Literal["kernel", "native_decide"] | None = None

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | ({"lean": self.lean} if self.lean else {})

    def _lean_lines(self) -> list[str]:
        return [_TRUST[self.lean]] if self.lean else []


Exported = TypeVar("Exported", bound=LeanResult)


def check_statable(
    kind: str,
    options: Mapping[str, Any],
    group: type,
    architecture: Architecture,
    asked: LabelledPoints | PointSet | Circuit,
) -> None:
    """Refuse, before the search, a question that is not covered. `group` declares the options."""
    from threshcap.proofs.lean.export import refuse, require_covered

    harmless = _HARMLESS.union(*map(declared_in, _HARMLESS_GROUPS))
    for name, (_, option) in declared_in(group).items():
        value = options[name]
        is_plain = value == option.default or (name, value) == ("hidden", "threshold")
        if name not in harmless and not is_plain:
            refuse(flag_of(f"no_{name}" if value is False else name))
    if isinstance(asked, Circuit):
        refuse("a function too large to list")
    points = asked.points if isinstance(asked, LabelledPoints) else asked
    listed = {"cube": points.dimension} if points.is_cube else points
    require_covered({"kind": kind, **architecture.fields(), "points": listed})


def with_theorem(
    result: Exported,
    files: Files,
    claim: Callable[[], dict[str, Any]],
    steps: Callable[[], Iterable[Step]],
    inputs: Iterable[str],
    outputs: Iterable[str] = (),
) -> Exported:
    """Write any Lean file that was asked for. Only then are the claim and the steps made."""
    if files.theorem is None:
        return result
    from threshcap.proofs.lean.export import lean_file

    try:
        if result.verdict == "unknown":
            raise Unfinished("the verdict is unknown, so there is no theorem")
        names = tuple(inputs), tuple(outputs)
        text, is_native = lean_file(claim(), steps(), files.deadline.with_grace(), names)
    except (Uncertified, Unfinished) as reason:
        warn_not_written(files.theorem, str(reason))
        return result
    write_file(files.theorem, text)
    return replace(result, lean="native_decide" if is_native else "kernel")
