"""Into how many regions do these hyperplanes cut space?"""

from dataclasses import dataclass
from typing import Any, Unpack

from threshcap.api.keywords import public
from threshcap.api.options import RegionsOptions
from threshcap.api.results import JobResult, announce
from threshcap.api.settings import Settings
from threshcap.models.base.errors import InputError, out_of_reach, plural
from threshcap.models.base.numbers import number_text
from threshcap.models.formats.read import read_points
from threshcap.proofs.answers.counts import count_regions

__all__ = ["RegionsResult", "regions"]


@dataclass(frozen=True, kw_only=True)
class RegionsResult(JobResult):
    """The answer of `regions`. `bound` is Theorem 2.6's, for the distinct `hyperplanes`."""

    hyperplanes: int | None = None
    dimension: int | None = None
    affine: bool | None = None
    bound: int | None = None
    count: int | None = None
    notes: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            "hyperplanes": self.hyperplanes,
            "dimension": self.dimension,
            "affine": self.affine,
            "count": self.count and number_text(self.count),
            "bound": self.bound and number_text(self.bound),
            "notes": list(self.notes),
        }

    def __str__(self) -> str:
        if self.hyperplanes is None or self.bound is None:
            return super().__str__()
        planes = plural(self.hyperplanes, f"{'affine' if self.affine else 'central'} hyperplane")
        lines = ["\n  ".join([f"input: {planes} in dimension {self.dimension}", *self.notes])]
        if self.count is not None:
            lines.append(f"{number_text(self.count)} regions ({self.basis})")
        lines += self._status_lines()
        return "\n".join([*lines, f"Theorem 2.6 allows at most {number_text(self.bound)}"])


@public
def regions(normals: Any, **options: Unpack[RegionsOptions]) -> RegionsResult:
    """Count the open regions that hyperplanes cut, exactly.

    Args:
        normals: A table's path, "-", or rows. Each row a is the hyperplane a.x = 0.

    >>> regions([[1, 0, 0], [0, 1, 0], [1, 1, -1]], affine=True).count
    7
    """
    settings, affine = Settings.of(options, (normals,)), options["affine"]
    table, notes = read_points(normals, settings.reading)
    dimension = table.dimension - affine
    if not dimension:
        raise InputError("with --affine a row needs a normal and then an offset")
    for number in (~(table.rows[:, :dimension] != 0).any(axis=1)).nonzero()[0]:
        raise InputError(
            f"row {table.user_row(number + 1)} has a zero normal, so it is no hyperplane"
        )
    if settings.files.cert and settings.job.estimate:
        raise InputError("--estimate writes no certificate; leave out --cert")
    announce()

    with out_of_reach("this arrangement"):
        answer = count_regions(table, affine, settings.job, settings.files.cert)

    found = answer.evidence
    if repeats := len(table) - found.hyperplanes:
        notes += (f"{plural(repeats, 'repeated hyperplane')} counted once",)
    return RegionsResult(
        **answer.headline,
        **settings.job.cost,
        hyperplanes=found.hyperplanes,
        dimension=dimension,
        affine=affine,
        bound=found.bound,
        count=found.count,
        notes=notes,
    )
