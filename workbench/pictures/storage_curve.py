"""The storage curve: the share of random labellings that fit, against the number of points."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from threshcap.pictures.canvas import BLUE, GREY, Panel, Picture, legend_below
from threshcap.proofs.answers.sampling import HalfLoad, StorageRow

__all__ = ["storage_picture"]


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
        _draw(axes, rows, cover)
        loads = axes.secondary_xaxis(
            "top", (lambda p: np.divide(p, weights), lambda load: np.multiply(load, weights))
        )
        loads.set_xlabel("load (points per weight)")

    return Picture(title, [Panel((6.8, 3.7), draw)])


def _draw(axes: Axes, rows: Sequence[StorageRow], cover: Sequence[tuple[int, float]]) -> None:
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
