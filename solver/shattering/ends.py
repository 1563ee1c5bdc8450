"""The two ends of an interval for the VC dimension, and the points that it is about."""

from dataclasses import dataclass
from typing import Literal

from threshcap.models.evidence import Step
from threshcap.models.points import PointSet

__all__ = ["Lower", "Space", "Upper"]

Space = PointSet | Literal["cube", "real"]  # Distinct points, or all of the cube or of real space.


@dataclass(frozen=True)
class Lower:
    """A shattered set of `size` points. `points` is None if they are too many to list.

    `step` is the certificate's one step for a construction. Without it, the certificate needs a
    network for each labelling.
    """

    size: int
    reason: str
    points: PointSet | None = None
    step: Step | None = None
    is_cited: bool = False


@dataclass(frozen=True)
class Upper:
    """No set of more than `size` points is shattered."""

    size: int
    reason: str
    is_every_point: bool = False
