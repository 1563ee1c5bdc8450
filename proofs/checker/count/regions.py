"""Claims about the number of regions that hyperplanes cut.

Soundness: if `conclude` returns, that is their number. It trusts deletion and restriction, which
docs/spec/count.md proves.
"""

from ..fields import Record, array, big_integer, rational, record, require
from ..heartbeat import beating
from ..question import homogeneous
from .arrangement import RESTRICTION, count_regions


class RegionCount:
    """Checks the number of regions of an arrangement by counting them. It takes no steps."""

    def __init__(self, claim: Record) -> None:
        record(claim, "the claim", {"kind", "hyperplanes", "affine", "count"})
        rows, self._is_affine = array(claim.get("hyperplanes"), "hyperplanes"), claim.get("affine")
        require(rows and type(self._is_affine) is bool, "hyperplanes or affine is missing")
        size = len(array(rows[0], "a hyperplane"))
        self._planes = [
            homogeneous([rational(text) for text in array(row, "a hyperplane", size)])[:-1]
            for row in beating(rows)
        ]
        dimension = size - bool(self._is_affine)
        require(all(any(plane[:dimension]) for plane in self._planes), "a normal is zero")
        self._count = big_integer(claim.get("count"), "the count")
        self.lemmas = {RESTRICTION}
        self.statement = (
            f"the {len(rows)} listed {'affine' if self._is_affine else 'central'} hyperplanes cut"
            f" the space of dimension {dimension} into exactly {claim['count']} regions"
        )

    def take(self, step: Record) -> None:
        require(False, "this claim takes no steps")

    def conclude(self) -> None:
        planes, count = self._planes, self._count
        if (
            self._is_affine
        ):  # One dimension up, each region is on both sides of the plane at infinity.
            planes, count = [*planes, (*[0] * (len(planes[0]) - 1), 1)], 2 * count
        require(count_regions(planes) == count, "the evidence counts otherwise")
