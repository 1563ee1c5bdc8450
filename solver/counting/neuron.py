"""The number of functions that one neuron computes on a set of points."""

from threshcap.models.points import PointSet
from threshcap.solver.counting.arrangement import count_chambers
from threshcap.solver.counting.cube import count_cube
from threshcap.solver.counting.shards import Workers

__all__ = ["count_on_points"]


def count_on_points(points: PointSet, workers: Workers) -> int:
    """Each point x is the plane (w, b).(x, 1) = 0, and each chamber is one function."""
    distinct = sorted(set(points.first_equal_rows.tolist()))
    if len(distinct) > 1 and len(distinct).bit_count() == 1:
        columns = zip(*map(points.point, distinct), strict=True)
        varying = [size for column in columns if (size := len(set(column))) > 1]
        if set(varying) == {2} and 2 ** len(varying) == len(distinct):  # The corners of a box.
            return count_cube(len(varying), workers)
    return count_chambers(points.rows[distinct].tolist(), workers)
