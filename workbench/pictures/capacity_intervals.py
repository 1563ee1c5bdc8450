"""Capacity intervals, one architecture a row."""

from collections.abc import Sequence
from math import ceil, floor, log10
from textwrap import fill
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from threshcap.models.base.numbers import Side, outward_text
from threshcap.pictures.canvas import BLUE, ORANGE, Panel, Picture, legend_below, short_name

__all__ = ["IntervalRow", "intervals_picture"]

_LINEAR_RATIO = 50
_LARGEST_IN_FULL = 10**9
_MOST_TICKS = 8


class IntervalRow(NamedTuple):
    """One row. `estimate` is the formula of Theorem 3.1, where that applies."""

    name: str
    lower: float
    upper: float
    estimate: int | None
    is_cited: bool


def intervals_picture(title: str, intervals: Sequence[IntervalRow]) -> Picture:
    size = 8.8, 0.8 + 0.46 * len(intervals)
    return Picture(title, [Panel(size, lambda axes, _: _draw(axes, intervals))])


def _draw(axes: Axes, intervals: Sequence[IntervalRow]) -> None:
    values = [
        x
        for interval in intervals
        for x in (interval.lower, interval.upper, interval.estimate)
        if x is not None
    ]
    least, most = min(values), max(values)
    is_log = least > 0 and (most > _LINEAR_RATIO * least or most > _LARGEST_IN_FULL)
    place = log10 if is_log else float  # Matplotlib's own scale overflows long before 10^290.
    for row, interval in enumerate(intervals):
        ends = place(interval.lower), place(interval.upper)
        axes.plot(ends, (row, row), c=BLUE, lw=7, solid_capstyle="butt", marker="|", ms=11, mew=1.5)
        if interval.estimate is not None:
            axes.plot(place(interval.estimate), row + 0.33, "^", c=ORANGE, ms=5)
    rows = range(len(intervals))
    axes.set_yticks(rows, [fill(short_name(interval.name, 72), 26) for interval in intervals])
    axes.set_ylim(len(intervals) - 0.4, -0.6)
    right = axes.secondary_yaxis("right")
    right.set_yticks(rows, list(map(_ends_text, intervals)))
    right.tick_params(length=0)
    if is_log:
        first, last = floor(log10(least)), ceil(log10(most))
        powers = range(first, last + 1, ceil((last + 1 - first) / _MOST_TICKS))
        axes.set_xticks(powers, [f"{10**k:,}" if 0 <= k < 7 else f"1e{k}" for k in powers])
    else:
        axes.set_xlim(0, 1.05 * most or 1)
        axes.xaxis.set_major_formatter("{x:,.10g}")
        axes.locator_params(axis="x", nbins=6)
    axes.set_xlabel("capacity in bits, on a logarithmic scale" if is_log else "capacity in bits")
    axes.grid(axis="x", color="#e4e4e4")
    handles = [Line2D([], [], c=BLUE, lw=7, solid_capstyle="butt", label="proved interval")]
    if any(interval.estimate is not None for interval in intervals):
        label = "formula of Theorem 3.1, which is no bound"
        handles.append(Line2D([], [], ls="", marker="^", c=ORANGE, label=label))
    legend_below(axes, handles, 2)


def _ends_text(interval: IntervalRow) -> str:
    ends = f"{_end_text(interval.lower, 'lower')} to {_end_text(interval.upper, 'upper')}"
    return f"{ends} (cited)" if interval.is_cited else ends


def _end_text(bits: float, side: Side) -> str:
    """Write an end, rounded outwards at any size.

    >>> _end_text(1.2345e20, "lower"), _end_text(1.2345e20, "upper")
    ('1.23e20', '1.24e20')
    """
    if bits < _LARGEST_IN_FULL:
        return outward_text(bits, side)
    whole = floor(bits) if side == "lower" else ceil(bits)
    power = len(str(whole)) - 1
    step = 10 ** (power - 2)
    digits = whole // step if side == "lower" else -(-whole // step)
    return f"{digits // 100}.{digits % 100:02}e{power}"
