"""Into how many regions do these hyperplanes cut space?"""

from dataclasses import dataclass
from math import comb
from typing import Any, Unpack

from threshcap.api.shared.keywords import public
from threshcap.api.shared.long_runs import JobResult, points_digest
from threshcap.api.shared.options import RegionsOptions
from threshcap.api.shared.point_questions import out_of_reach
from threshcap.api.shared.settings import Settings
from threshcap.models.base.deadline import Unfinished
from threshcap.models.base.errors import InputError, plural
from threshcap.models.base.numbers import number_text
from threshcap.models.formats.pacing import spend, time_limited
from threshcap.models.formats.read import read_points
from threshcap.models.points import PointSet

__all__ = ["RegionsResult", "regions"]

_CELLS_PER_BLOCK = 20_000


@dataclass(frozen=True, kw_only=True)
class RegionsResult(JobResult):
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
        if self.count is not None:
            lines.append(f"{number_text(self.count)} regions ({self.basis})")
        lines += self._status_lines()
        return "\n".join([*lines, f"Theorem 2.6 allows at most {number_text(self.bound)}"])


@public
def regions(
    normals: Any, *, affine: bool = False, **options: Unpack[RegionsOptions]
) -> RegionsResult:
    """Count the open regions that hyperplanes cut, exactly.

    Args:
        normals: A table's path, "-", or rows. Each row a is the hyperplane a.x = 0.
        affine: Take each row as (a, b), the hyperplane a.x + b = 0.

    >>> regions([[1, 0, 0], [0, 1, 0], [1, 1, -1]], affine=True).count
    7
    """
    from threshcap.solver.counting.arrangements.chambers import count_chambers

    settings = Settings.of(options)
    table, notes = read_points(normals, settings.reading)
    dimension = table.dimension - bool(affine)
    if not dimension:
        raise InputError("with --affine a row needs a normal and then an offset")
    for number in (~(table.rows[:, :dimension] != 0).any(axis=1)).nonzero()[0]:
        raise InputError(
            f"row {table.user_row(number + 1)} has a zero normal, so it is no hyperplane"
        )
    job = settings.job
    with time_limited(settings.deadline):
        planes = _distinct_planes(table)
        digest = None if job.checkpoint is None else points_digest(table)
    if repeats := len(table) - len(planes):
        notes += (f"{plural(repeats, 'repeated hyperplane')} counted once",)
    size = len(planes)
    # One dimension up, with a plane at infinity, each affine region appears on both its sides.
    if affine:
        planes.append([0] * dimension + [1])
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
    question = {"command": "regions", "affine": bool(affine), "points": digest}
    try:
        with out_of_reach("this arrangement", ""), job.workers(question) as workers:
            count = count_chambers(planes, workers) >> bool(affine)
    except Unfinished as reason:
        return job.stopped(result, reason)
    return job.finished(result, count=count)


def _distinct_planes(table: PointSet) -> list[list[int]]:
    """Return one normal for each plane. A large table goes in blocks, to meet the time limit."""
    from threshcap.solver.counting.arrangements.decomposition import distinct_planes

    planes: dict[tuple[int, ...], list[int]] = {}
    size = 1 + _CELLS_PER_BLOCK // table.dimension
    for start in range(0, len(table), size):
        block = table.rows[start : start + size, :-1]
        planes |= {tuple(plane): plane for plane in distinct_planes(block.tolist())}
        spend(block.size)
    return list(planes.values())
