"""Charts: capacity intervals, one architecture a row, and storage curves."""

from collections.abc import Sequence
from math import ceil, floor, log10
from textwrap import fill
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from threshcap.models.base.numbers import Side, outward_text
from threshcap.pictures.canvas import BLUE, GREY, ORANGE, Panel, Picture, legend_below, short_name
from threshcap.proofs.answers.sampling import HalfLoad, StorageRow

__all__ = ["IntervalRow", "intervals_picture", "storage_picture"]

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
    return Picture(title, [Panel(size, lambda axes, _: _draw_intervals(axes, intervals))])


def _draw_intervals(axes: Axes, intervals: Sequence[IntervalRow]) -> None:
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


def storage_picture(
    title: str,
    rows: Sequence[StorageRow],
    cover: Sequence[tuple[int, float]],
    half: HalfLoad,
    weights: int,
) -> Picture:
    def draw(axes: Axes, _scale: float) -> None:
        if half.estimate is not None:
            label = f"half fit at a load of {half.estimate:.2f}"
            axes.axvline(half.estimate * weights, c=GREY, lw=1, ls="dashed", label=label)
        _draw_curve(axes, rows, cover)
        loads = axes.secondary_xaxis(
            "top", (lambda p: np.divide(p, weights), lambda load: np.multiply(load, weights))
        )
        loads.set_xlabel("load (points per weight)")

    return Picture(title, [Panel((6.8, 3.7), draw)])


def _draw_curve(axes: Axes, rows: Sequence[StorageRow], cover: Sequence[tuple[int, float]]) -> None:
    """Draw each row's interval and share, and the points of Cover's formula as a line."""
    if cover:
        axes.plot(*zip(*cover, strict=True), c=GREY, lw=1, label="Cover's formula")
    sizes, lows, highs = zip(*((row.points, row.low, row.high) for row in rows), strict=True)
    has_unknown = any(row.unknown for row in rows)
    label = "95% interval, widened by unknown trials" if has_unknown else "95% interval"
    axes.vlines(sizes, lows, highs, colors=BLUE, alpha=0.35, lw=5, label=label)
    # A share among the decided trials alone would be biased towards the easy ones.
    if decided := [row for row in rows if not row.unknown]:
        shares = [row.yes / (row.yes + row.no) for row in decided]
        axes.plot([row.points for row in decided], shares, "o", c=BLUE, ms=4, label="share")
    axes.set(xlabel="points", ylabel="share of labellings that fit", ylim=(-0.03, 1.03))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.grid(color="#e4e4e4")
    axes.set_axisbelow(True)
    legend_below(axes, axes.get_legend_handles_labels()[0], 2)
