"""How often can this architecture fit random labels on random points?"""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Unpack

from threshcap.api.keywords import public, whole_number
from threshcap.api.options import StorageOptions
from threshcap.api.questions import in_layers
from threshcap.api.results import JobResult, Pictured, announce, architecture_json
from threshcap.api.settings import Settings
from threshcap.models.architecture import Architecture
from threshcap.models.base.errors import InputError, plural
from threshcap.models.base.python_values import is_sequence
from threshcap.proofs.answers.sampling import (
    HalfLoad,
    StorageRow,
    covers_share,
    free_weights,
    sample_storage,
)
from threshcap.text.tables import TextTable

if TYPE_CHECKING:
    from threshcap.pictures.canvas import Picture

__all__ = ["StorageResult", "storage"]

_MAX_SIZES = 200
_MAX_POINTS = 10_000
_MAX_VALUES = 2_000_000
_CURVE_POINTS = 100


@dataclass(frozen=True, kw_only=True)
class StorageResult(JobResult, Pictured):
    """The answer of `storage`: one row for each number of points.

    The verdict is yes once every trial has run. Until then, the rest count as unknown in `rows`.
    """

    trials: int = 0
    seed: int = 0
    rows: tuple[StorageRow, ...] = ()
    _architecture: Architecture | None = field(default=None, repr=False)

    @property
    def half_load(self) -> HalfLoad:
        """The points per weight at which half the trials fit: `estimate`, `low` and `high`."""
        return HalfLoad.of(self.rows)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {
            **architecture_json(self._architecture),
            "trials": self.trials,
            "seed": str(self.seed),
            "rows": list(map(asdict, self.rows)),
            "half_load": asdict(self.half_load),
        }

    def __str__(self) -> str:
        table = [self._title(), str(self._table()), *self._remarks()] if self.rows else []
        return "\n".join([*table, *self._status_lines()])

    def _remarks(self) -> list[str]:
        half, lines = self.half_load, []
        ends = [("at least", half.low), ("at most", half.high)]
        limits = " and ".join(f"{words} {end:.3f}" for words, end in ends if end is not None)
        if half.estimate is not None:
            interval = f"95%: {limits}" if limits else "too few trials for an interval"
            lines.append(
                f"half fit at a load of {half.estimate:.3f} points per weight ({interval})"
            )
        elif limits:
            lines.append(f"half fit at a load of {limits} points per weight (95%)")
        if self.verdict == "yes" and any(row.unknown for row in self.rows):
            lines.append("the unknown trials reached --trial-limit")
        return lines

    def _picture(self) -> "Picture | None":
        from threshcap.pictures.charts import storage_picture

        if not self.rows or self._architecture is None:
            return None
        cover = self._cover_curve(self._architecture)
        return storage_picture(
            self._title(), self.rows, cover, self.half_load, free_weights(self._architecture)
        )

    def _title(self) -> str:
        sample = f"{plural(self.trials, 'trial')}, seed {self.seed}"
        subject = f"random labellings of Gaussian points that {self._architecture} fits"
        return f"{subject} (sampled: {sample})"

    def _cover_curve(self, architecture: Architecture) -> list[tuple[int, float]]:
        first, last = self.rows[0].points, self.rows[-1].points
        sizes = [*range(first, last, 1 + (last - first) // _CURVE_POINTS), last]
        shares = ((size, covers_share(architecture, size)) for size in sizes)
        return [(size, share) for size, share in shares if share is not None]

    def _table(self) -> TextTable:
        header = ["points", "load", "yes", "no", "unknown", "95% low", "95% high", "Cover"]
        lines = [
            [str(row.points), f"{row.load:.3f}", *map(str, (row.yes, row.no, row.unknown))]
            + [f"{x:.3f}" for x in (row.low, row.high, row.cover) if x is not None]
            for row in self.rows
        ]
        return TextTable(header[: len(lines[0])], lines)


@public
def storage(arch: Any, **options: Unpack[StorageOptions]) -> StorageResult:
    """Estimate the share of random labellings of Gaussian points that an architecture can fit.

    Each trial is decided exactly. One that is not counts as unknown, and widens the interval.

    Args:
        arch: Widths, a networkx DiGraph or a .graphml file, as for `realize`.
        points: The numbers of points, as "10,20,30" or a sequence.

    Raises:
        InputError: If the question cannot be read or is past a limit.

    >>> [(row.points, row.no, row.cover) for row in storage("2-1", points=[3, 4], trials=9).rows]
    [(3, 0, 1.0), (4, 1, 0.875)]
    """
    settings, trials, seed = Settings.of(options, (arch,)), options["trials"], options["seed"]
    job, files, wiring = settings.job, settings.files, settings.network.wiring(arch)
    if wiring.needs_bits:
        raise InputError("each node of this recurrent graph holds a bit, so it reads no real point")
    architecture = in_layers(wiring.architecture)
    sizes = _sizes(options["points"], architecture)
    announce()

    answer = sample_storage(architecture, sizes, trials, seed, options["trial_limit"], job)

    result = StorageResult(
        **answer.headline,
        **job.cost,
        trials=trials,
        seed=seed,
        rows=answer.evidence,
        _architecture=architecture,
    )
    if result.rows:
        files.write_table(result, result._table())
        files.draw(result)
    return result


def _sizes(points: Any, architecture: Architecture) -> tuple[int, ...]:
    """Read the numbers of points, and return them in increasing order."""
    listed = points if is_sequence(points) else [points]
    if isinstance(points, str):
        words = points.replace(",", " ").split()
        listed = [int(word) if word.isdecimal() and len(word) < 10 else word for word in words]
    if not 1 <= len(listed) <= _MAX_SIZES:
        raise InputError(f"--points takes 1 to {_MAX_SIZES} numbers, as in 10,20,30")
    sizes = sorted({whole_number("each of --points", size, 1, _MAX_POINTS) for size in listed})
    if sizes[-1] * (architecture.inputs + len(architecture.units)) > _MAX_VALUES:
        raise InputError(f"--points: points times nodes is past the limit of {_MAX_VALUES:,}")
    return tuple(sizes)
