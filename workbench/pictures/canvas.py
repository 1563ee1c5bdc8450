"""What all pictures share: their layout, style and text, and writing them."""

import io
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager, style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import ScaledTranslation

from threshcap.models.base.atomic_files import write_file
from threshcap.models.base.errors import InputError, type_name
from threshcap.models.base.numbers import readable_number
from threshcap.models.formats.networks.graph_files import printable

__all__ = [
    "BLUE",
    "GREY",
    "ORANGE",
    "Panel",
    "Picture",
    "legend_below",
    "short_name",
    "short_number",
]

# These stay apart for the colour-blind.
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#777777"

_FONT = "DejaVu Sans"
_PLAIN_TEXT = {"text.parse_math": False, "text.usetex": False}
_STYLE = {
    "font.family": _FONT,
    "font.size": 9,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "threshcap",
    **_PLAIN_TEXT,
}
# Without dates, equal answers give equal bytes.
_METADATA = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_CHARACTERS_PER_INCH = 11


@dataclass(frozen=True)
class Panel:
    """One axes of a picture: its size in inches, and what draws it at a scale of up to 1."""

    size: tuple[float, float]
    draw: Callable[[Axes, float], None]


@dataclass(frozen=True)
class Picture:
    """A title over `panels` of one size in a grid, and perhaps one more panel `beside` them."""

    title: str
    panels: Sequence[Panel]
    beside: Panel | None = None

    def write(self, path: Path) -> None:
        write_file(path, self.rendered(path.suffix.lower()[1:]))

    def rendered(self, kind: str, dpi: int = 150) -> bytes:
        """Return a png, svg or pdf file. The user's matplotlib settings play no part."""
        with style.context(["default", _STYLE]):
            figure, file = Figure(layout="constrained"), io.BytesIO()
            self._fill(figure)
            figure.savefig(
                file, format=kind, dpi=dpi, metadata=_METADATA[kind], bbox_inches="tight"
            )
        return file.getvalue()

    def plot(self, ax: Any) -> Axes:
        """Draw the first panels on the user's axes, or all on a new figure. Return the first."""
        if ax is None:
            from matplotlib import pyplot

            with style.context(_STYLE):
                return self._fill(pyplot.figure(layout="constrained"))
        given = list(np.ravel(np.array(ax, dtype=object)))
        if not given or not all(isinstance(axes, Axes) for axes in given):
            raise InputError(f"ax is a matplotlib Axes or a list of them, not {type_name(ax)}")
        panels = [*self.panels, *([self.beside] if self.beside else [])]
        with style.context(_PLAIN_TEXT):
            for axes, panel in zip(given, panels, strict=False):
                room = axes.bbox.size / axes.figure.dpi
                panel.draw(axes, min(1.0, *(room / panel.size)))
            first: Axes = given[0]
            first.set_title(
                _wrapped(self.title, first.bbox.width / first.figure.dpi), size="medium"
            )
        return first

    def _fill(self, figure: Figure) -> Axes:
        columns = min(len(self.panels), 2 if len(self.panels) == 4 else 3)
        rows, (width, height) = ceil(len(self.panels) / columns), self.panels[0].size
        sizes = [(columns * width, rows * height), *([self.beside.size] if self.beside else [])]
        widths, heights = zip(*sizes, strict=True)
        figure.set_size_inches(sum(widths) + 0.2, max(heights) + 0.9)
        halves = figure.add_gridspec(1, len(widths), width_ratios=widths)
        grid = halves[0].subgridspec(rows, columns)
        for place, panel in enumerate(self.panels):
            panel.draw(figure.add_subplot(grid[place]), 1.0)
        if self.beside:
            self.beside.draw(figure.add_subplot(halves[1]), 1.0)
        figure.suptitle(_wrapped(self.title, figure.get_figwidth()), fontsize=11)
        return figure.axes[0]


def _wrapped(title: str, inches: float) -> str:
    return textwrap.fill(title, max(20, int(inches * _CHARACTERS_PER_INCH)), max_lines=3)


def legend_below(axes: Axes, handles: Sequence[Artist], columns: int, points: float = 30) -> None:
    """Put the legend this many points below the axes, whatever their size."""
    shift = ScaledTranslation(0, -points / 72, axes.figure.dpi_scale_trans)
    axes.legend(
        handles=handles,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=axes.transAxes + shift,
        ncols=columns,
        frameon=False,
        fontsize=9,
        labelspacing=0.8,
    )


def short_name(name: str, limit: int = 24) -> str:
    """Cut a name short, and spell out characters that the font lacks."""
    font = font_manager.get_font(font_manager.findfont(_FONT))
    text = printable(name[: limit + 1])
    text = "".join(c if font.get_char_index(ord(c)) else ascii(c)[1:-1] for c in text)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def short_number(value: int | Fraction) -> str:
    """Write a number exactly if that is short, and otherwise rounded and marked so.

    >>> [short_number(x) for x in (Fraction(-1, 3), 10**30, 10**30 + 1)]
    ['-1/3', '1e+30', '≈1e+30']
    """
    if len(text := readable_number(Fraction(value))) <= 9:
        return text
    context = Context(prec=3)
    rounded = context.divide(Decimal(value.numerator), Decimal(value.denominator))
    text = f"{rounded.normalize(context):g}"
    return text if Fraction(rounded) == value else f"≈{text}"
