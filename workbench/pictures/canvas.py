"""What all pictures share: their style, their text, and writing them."""

import io
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Context, Decimal
from fractions import Fraction
from pathlib import Path

from matplotlib import font_manager, style
from matplotlib.figure import Figure

from threshcap.models.base.atomic_files import write_file
from threshcap.models.base.numbers import readable_number
from threshcap.models.formats.networks.graph_files import printable

__all__ = ["BLUE", "GREY", "ORANGE", "caption", "drawing", "short_name", "short_number"]

# These stay apart for the colour-blind.
BLUE, ORANGE, GREY = "#0072b2", "#d55e00", "#777777"

_FONT = "DejaVu Sans"
_STYLE = {
    "font.family": _FONT,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "threshcap",
    "text.parse_math": False,
}
# Without dates, equal answers give equal bytes.
_METADATA = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_CHARACTERS_PER_INCH = 11


@contextmanager
def drawing(path: Path) -> Iterator[Figure]:
    """A figure that is written when the block ends. The user's own settings play no part."""
    with style.context(["default", _STYLE]):
        figure = Figure(layout="constrained")
        yield figure
        file, kind = io.BytesIO(), path.suffix.lower()[1:]
        figure.savefig(file, format=kind, dpi=150, metadata=_METADATA[kind], bbox_inches="tight")
    write_file(path, file.getvalue())


def caption(figure: Figure, text: str) -> None:
    width = int(figure.get_figwidth() * _CHARACTERS_PER_INCH)
    figure.suptitle(textwrap.fill(text, width, max_lines=3), fontsize=11)


def short_name(name: str, limit: int = 24) -> str:
    """A character that the font lacks is spelled out, since all would show as the same box."""
    font = font_manager.get_font(font_manager.findfont(_FONT))
    text = printable(name[: limit + 1])
    text = "".join(c if font.get_char_index(ord(c)) else ascii(c)[1:-1] for c in text)
    return text if len(text) <= limit else text[: limit - 1] + "…"


def short_number(value: int | Fraction) -> str:
    """Exact if that is short, and marked as rounded otherwise.

    >>> [short_number(x) for x in (Fraction(-1, 3), 10**30, 10**30 + 1)]
    ['-1/3', '1e+30', '≈1e+30']
    """
    if len(text := readable_number(Fraction(value))) <= 9:
        return text
    context = Context(prec=3)
    rounded = context.divide(Decimal(value.numerator), Decimal(value.denominator))
    return "≈" * (Fraction(rounded) != value) + f"{rounded.normalize(context):g}"
