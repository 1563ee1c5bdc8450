"""Into how many regions do these hyperplanes cut space?"""

from dataclasses import dataclass, replace
from math import comb, gcd
from typing import Any

from threshcap.api.results import Result
from threshcap.api.running import out_of_reach, working
from threshcap.models.deadline import Deadline, OutOfTime
from threshcap.models.errors import InputError, plural
from threshcap.models.formats.sources import Reading, read_points
from threshcap.models.numbers import number_text

__all__ = ["RegionsResult", "regions"]


@dataclass(frozen=True, kw_only=True)
class RegionsResult(Result):
    """The answer of `regions`. `bound` is Theorem 2.6's, for the distinct `hyperplanes`."""

    hyperplanes: int
    dimension: int
    affine: bool
    bound: int
    count: int | None = None
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "hyperplanes": self.hyperplanes,
            "dimension": self.dimension,
            "affine": self.affine,
            "count": self.count and number_text(self.count),
            "bound": number_text(self.bound),
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        planes = plural(self.hyperplanes, f"{'affine' if self.affine else 'central'} hyperplane")
        lines = ["\n  ".join([f"input: {planes} in dimension {self.dimension}", *self.notes])]
        if self.count is None:
            lines.append(f"unknown: {self.reason}")
        else:
            lines.append(f"{number_text(self.count)} regions ({self.basis})")
        return "\n".join([*lines, f"Theorem 2.6 allows at most {number_text(self.bound)}"])


def regions(
    normals: Any,
    *,
    affine: bool = False,
    header: bool | None = None,
    time_limit: float | None = None,
    jobs: int | None = None,
    progress: bool = True,
) -> RegionsResult:
    """Count the open regions that hyperplanes cut, exactly.

    Args:
        normals: A table's path, "-", or rows. Each row a is the hyperplane a.x = 0.
        affine: Take each row as (a, b), the hyperplane a.x + b = 0.

    The other arguments are those of `count`.

    >>> regions([[1, 0, 0], [0, 1, 0], [1, 1, -1]], affine=True).count
    7
    """
    from threshcap.solver.counting.arrangement import count_chambers

    deadline = Deadline(time_limit)
    table, notes = read_points(normals, Reading(header=header))
    dimension = table.dimension - bool(affine)
    if not dimension:
        raise InputError("with --affine a row needs a normal and then an offset")
    planes = _distinct_planes(table.rows[:, :-1].tolist(), dimension)
    if repeats := len(table) - len(planes):
        notes += (f"{plural(repeats, 'repeated hyperplane')} counted once",)
    size = len(planes)
    # One dimension up, with a plane at infinity, each affine region appears on both its sides.
    planes += [[0] * dimension + [1]] * bool(affine)
    bound = 2 * sum(comb(len(planes) - 1, k) for k in range(table.dimension)) >> bool(affine)
    result = RegionsResult(
        verdict="unknown",
        basis=None,
        hyperplanes=size,
        dimension=dimension,
        affine=bool(affine),
        bound=bound,
        notes=notes,
    )
    try:
        with out_of_reach("this arrangement", ""), working(deadline, jobs, progress) as workers:
            count = count_chambers(planes, workers) >> bool(affine)
    except OutOfTime as reason:
        return replace(result, reason=str(reason))
    return replace(result, verdict="yes", basis="computed", count=count)


def _distinct_planes(rows: list[list[int]], dimension: int) -> list[list[int]]:
    planes = {}
    for number, row in enumerate(rows, 1):
        if not any(row[:dimension]):
            raise InputError(f"row {number} has a zero normal, so it is no hyperplane")
        divisor = gcd(*row) * (1 if next(filter(None, row)) > 0 else -1)
        plane = [entry // divisor for entry in row]
        planes[tuple(plane)] = plane
    return list(planes.values())
