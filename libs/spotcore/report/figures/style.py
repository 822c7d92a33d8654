"""What all figures share: their sizes, type and colours, and how they are saved."""

import io
import math
import os
import re
import textwrap
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from spotcore.core.errors import InputError, check_range, printable

MM_PER_INCH = 25.4
POINTS_PER_MM = 72 / MM_PER_INCH
SINGLE_MM = 85.0  # the widths of one and two columns in most journals
DOUBLE_MM = 175.0
WIDTHS_MM = {"single": SINGLE_MM, "one-and-a-half": 120.0, "double": DOUBLE_MM}
WIDTH_RANGE_MM = (60, 1000)
DPI = 300
DPI_RANGE = (50, 2400)
MOST_PIXELS = 200_000_000  # a larger picture would take gigabytes to draw
FORMATS = {".svg": "svg", ".pdf": "pdf", ".png": "png", ".tif": "tiff", ".tiff": "tiff"}
TEXT_POINTS = 7.0
SMALL_POINTS = 6.0  # the least that journals accept
CHARACTER_MM = 0.58 * TEXT_POINTS / POINTS_PER_MM  # a typical width
SHORT_NAME = 12  # characters
KEY_SYMBOL_MM = 8  # with the gaps around it
KEY_ROW_MM = 3.8

# Okabe and Ito's colours, which the colour-blind tell apart. Shapes repeat what colours say.
UP = "#d55e00"
DOWN = "#0072b2"
PLAIN = "#a9b2bd"
INK = "#1b2430"
GREEN = "#009e73"
GROUP_COLOURS = ("#3d4856", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#d55e00", "#0072b2", "#b8b000")
GROUP_MARKERS = "os^DvPX"

SETTINGS: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": TEXT_POINTS,
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "text.usetex": False,
    "text.hinting": "no_hinting",  # so that a label is as wide in every format
    "svg.fonttype": "none",
    "svg.hashsalt": "spotcore",
    "pdf.fonttype": 42,
    "axes.linewidth": 0.6,
    "axes.titlesize": TEXT_POINTS,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "lines.linewidth": 1.0,
    "legend.frameon": False,
    "legend.handletextpad": 0.4,
    "legend.columnspacing": 1.2,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": "standard",
}
_SETTINGS_LOCK = threading.RLock()  # matplotlib's settings belong to the whole process


@contextmanager
def styled() -> Iterator[None]:
    """The house style, for a block or as a decorator. The caller's own settings come back afterwards."""
    with _SETTINGS_LOCK, matplotlib.rc_context(SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # an SVG still holds that text
        yield


class Plot(Figure):
    """A matplotlib figure that keeps its text as text when it is saved, and shows itself in a notebook."""

    rows: tuple[tuple[Any, float, float], ...] = ()  # of a heat map: each one's key, top and height, as shares of it

    @classmethod
    def sized(cls, width_mm: float, height_mm: float, *, layout: bool = True) -> "Plot":
        size = (width_mm / MM_PER_INCH, height_mm / MM_PER_INCH)
        plot = cls(size, dpi=144, facecolor="white", layout="constrained" if layout else None)
        FigureCanvasAgg(plot)
        return plot

    def settle(self) -> None:
        """Fix the layout, so that labels can be placed on it."""
        if engine := self.get_layout_engine():
            engine.execute(self)
        self.set_layout_engine("none")
        for axes in self.axes:
            axes.apply_aspect()

    def savefig(self, fname: Any, **options: Any) -> None:
        with styled():
            super().savefig(fname, **options)

    def rendered(self, kind: str, dpi: float = DPI) -> bytes:
        """The file, as ``svg``, ``pdf``, ``png`` or ``tiff``. The same figure gives the same bytes."""
        check_range("--dpi", dpi, *DPI_RANGE)
        if self.get_size_inches().prod() * dpi**2 > MOST_PIXELS:
            raise InputError("--dpi", f"it would give over {MOST_PIXELS:,} pixels", "Lower it, or the width.")
        file = io.BytesIO()
        if kind in ("svg", "pdf"):
            self.savefig(file, format=kind, dpi=dpi, metadata={"Date" if kind == "svg" else "CreationDate": None})
            return file.getvalue()
        self.savefig(file, format="rgba", dpi=dpi)
        width = int(self.get_size_inches()[0] * dpi + 1e-8)
        picture = Image.frombytes("RGBA", (width, len(file.getvalue()) // (4 * width)), file.getvalue())
        file = io.BytesIO()
        packing = {"compression": "tiff_lzw"} if kind == "tiff" else {"compress_level": 3}
        picture.convert("RGB").save(file, kind, dpi=(dpi, dpi), **packing)  # journals refuse an alpha channel
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.rendered("png", self.dpi)


def figure_format(path: Path) -> str:
    """By the suffix."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(path, "its suffix names no format of figure", "End it in .svg, .pdf, .png or .tif.")
    return FORMATS[path.suffix.lower()]


def width_in_mm(width: str | float) -> float:
    """From a name in `WIDTHS_MM`, or a number of millimetres."""
    try:
        millimetres = WIDTHS_MM.get(str(width)) or float(str(width).removesuffix("mm"))
    except ValueError:
        raise InputError("--width", f"{width!r} is no width", f"Give millimetres, or {', '.join(WIDTHS_MM)}.") from None
    check_range("--width", millimetres, *WIDTH_RANGE_MM)
    return millimetres


def wrapped(text: object, width_mm: float) -> str:
    """On as many lines as it needs to fit that width."""
    return textwrap.fill(printable(str(text)), max(int(width_mm / CHARACTER_MM), 1))


def shortened(text: object, characters: int) -> str:
    """Without its middle if it is too long, since names that start alike differ at their ends."""
    text = printable(str(text))
    if len(text) <= characters:
        return text
    return text[: characters // 2] + "\N{HORIZONTAL ELLIPSIS}" + text[len(text) - (characters - 1) // 2 :]


def clipped(text: object, characters: int) -> str:
    """Without its end if it is too long, as suits the name of a protein."""
    text = printable(str(text))
    return text if len(text) <= characters else text[: characters - 1].rstrip(" ,") + "\N{HORIZONTAL ELLIPSIS}"


def distinct_parts(names: Iterable[str]) -> list[str]:
    """Long names without the words that all of them start or end with."""
    names = list(names)
    if len(names) < 2 or max(map(len, names)) <= SHORT_NAME:
        return names
    start = re.sub(r"[^\W_]*$", "", os.path.commonprefix(names))  # noqa: RUF071
    end = re.sub(r"[^\W_]*$", "", os.path.commonprefix([name[::-1] for name in names]))  # noqa: RUF071
    return [name[len(start) : len(name) - len(end)] or name for name in names]


def group_colours(groups: Iterable[str]) -> dict[str, str]:
    return {group: GROUP_COLOURS[number % len(GROUP_COLOURS)] for number, group in enumerate(dict.fromkeys(groups))}


def add_key(plot: Plot, handles: list[Any], texts: Iterable[str]) -> None:
    """A legend below the figure, in as many columns as its whole texts leave room for."""
    width_mm = plot.get_figwidth() * MM_PER_INCH
    texts = [wrapped(text, width_mm - KEY_SYMBOL_MM) for text in texts]
    longest = max(len(line) for text in texts for line in text.split("\n"))
    columns = max(int(width_mm / (longest * CHARACTER_MM + KEY_SYMBOL_MM)), 1)
    place: Any = "outside lower center" if plot.get_constrained_layout() else "lower center"
    plot.legend(handles, texts, loc=place, ncols=min(columns, len(texts)), handlelength=1.4)


def key_height_mm(texts: Iterable[str], width_mm: float) -> float:
    """About what `add_key` takes."""
    texts = list(texts)
    longest_mm = max(map(len, texts)) * CHARACTER_MM + KEY_SYMBOL_MM
    rows = math.ceil(len(texts) / max(int(width_mm / longest_mm), 1)) * math.ceil(longest_mm / width_mm)
    return KEY_ROW_MM * (rows + 0.7)
