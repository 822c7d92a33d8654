"""The sheets for picking by hand: the gel at its true size, and a list of the wells."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle, Rectangle

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.report.figures.style import DOWN, DPI, INK, POINTS_PER_MM, UP, Plot, clipped, shortened, styled, wrapped
from spotcore.report.labels import Labels, place_labels
from spotcore.report.pictures import darkness, grey_picture

# In millimetres:
PAPERS = {"a4": (210.0, 297.0), "a3": (297.0, 420.0), "letter": (215.9, 279.4)}
MARGIN_MM = 8  # that printers leave blank
HEAD_MM = 8
FOOT_MM = 13  # for the scale bar and the key
SHARED_MM = 15  # by neighbouring sheets at least, so that every ring is whole on one
BAR_MM = 50  # long enough for a ruler to show a print that was scaled by 2%
LINE_MM = 3.2
ROW_GAP_MM = 1.6
LIST_COLUMNS_MM = {"Well": 6, "Spot": 18, "Name": 31, "x, y (mm)": 78, "Warning": 102}  # from the margin

FONT_POINTS = 5.5
# The font is monospaced, so a label's size follows from its length: a character's box, in millimetres.
CHARACTER_MM = np.array([0.61, 1.05]) * FONT_POINTS / POINTS_PER_MM
NAME_CHARACTERS = 30
MARKER_COLOUR = "#c51b8a"


@dataclass(frozen=True)
class PickSheet:
    """What the sheets say beside the picks.

    Attributes
    ----------
    study, gel : str
        Their names, which head every page.
    plug_mm : float
        The diameter of the rings.
    paper : str
        One of `PAPERS`.
    notes : sequence of str
    """

    study: str
    gel: str
    plug_mm: float
    paper: str = "a4"
    notes: Sequence[str] = ()

    def title(self, page: str) -> str:
        return f"Study {shortened(self.study, NAME_CHARACTERS)} · Gel {shortened(self.gel, NAME_CHARACTERS)} · {page}"


def paper_mm(paper: str) -> Array:
    """Its width and height, upright."""
    if paper.lower() not in PAPERS:
        raise InputError("--paper", f"{paper!r} is unknown", f"Choose from: {', '.join(PAPERS)}.")
    return np.array(PAPERS[paper.lower()])


@styled()
def write_pick_map(path: Path, signal: Array, pixel_mm: Array, picks: pd.DataFrame, sheet: PickSheet) -> None:
    """Write the pages of `pick_map_pages` and then those of `well_list_pages` as a PDF."""
    with PdfPages(path, metadata={"CreationDate": None}) as file:
        for page in chain(pick_map_pages(signal, pixel_mm, picks, sheet), well_list_pages(picks, sheet)):
            file.savefig(page, dpi=DPI)


def pick_map_pages(signal: Array, pixel_mm: Array, picks: pd.DataFrame, sheet: PickSheet) -> Iterator[Plot]:
    """Draw the gel at its true size, with a labelled ring the size of the plug around each pick.

    Parameters
    ----------
    signal : ndarray, rows x columns
    pixel_mm : ndarray of 2
        The width and the height of a pixel.
    picks : DataFrame
        With the columns of picks.csv.
    sheet : PickSheet

    Yields
    ------
    Plot
        A page for each plate, in the gel's millimetres. There are more where the gel is larger than the paper, or
        where one has no room for all its labels.
    """
    picture = np.asarray(grey_picture(darkness(signal)))
    tiling = Tiling.of(pixel_mm * signal.shape[::-1], paper_mm(sheet.paper))
    markers = picks[picks["kind"] == "marker"].rename(columns={"name": "label"})
    plates = picks["plate"].nunique()
    for plate, spots in picks.groupby("plate") if plates else [(1, picks[:0])]:
        prefix = f"P{plate}-" if plates > 1 else ""
        spots = spots.assign(label=spots["spot"].astype(str) + f" {prefix}" + spots["well"].astype(str))
        for place, view in tiling.views():
            title = sheet.title(f"Plate {plate} of {max(plates, 1)}{place}")
            for marked, labels in _with_room(
                _within(markers, view), _within(spots, view), plug_mm=sheet.plug_mm, bounds=view
            ):
                plot, axes = _page(tiling.paper, view[:2] - (MARGIN_MM, MARGIN_MM + HEAD_MM), title)
                _draw_gel(axes, picture, pixel_mm, view, tiling.crosses)
                _draw_picks(axes, marked, labels, sheet.plug_mm)
                _draw_foot(axes, view, sheet.plug_mm, is_tiled=bool(place))
                yield plot


@dataclass(frozen=True, eq=False)
class Tiling:
    """How a gel is spread over sheets. Lengths are millimetres, across and then down."""

    paper: Array
    view: Array  # the part of a sheet that shows the gel
    starts: tuple[Array, ...]  # of each column and each row of sheets, on the gel

    @classmethod
    def of(cls, gel: Array, paper: Array) -> "Tiling":
        """Upright or on its side, whichever takes fewer sheets."""
        tilings = []
        for size in (paper, paper[::-1]):
            view = size - 2 * MARGIN_MM - (0, HEAD_MM + FOOT_MM)
            starts = tuple(
                np.array([(length - room) / 2])
                if length <= room
                else np.linspace(0, length - room, math.ceil((length - SHARED_MM) / (room - SHARED_MM)))
                for length, room in zip(gel, view, strict=True)
            )
            tilings.append(cls(size, view, starts))
        return min(tilings, key=lambda tiling: math.prod(map(len, tiling.starts)))

    def views(self) -> Iterator[tuple[str, Array]]:
        """For each sheet, its place in words, and the least and greatest x and y that it shows."""
        columns, rows = self.starts
        for (row, y), (column, x) in product(enumerate(rows, 1), enumerate(columns, 1)):
            place = f" · Row {row} of {len(rows)}, column {column} of {len(columns)}"
            yield place if len(rows) * len(columns) > 1 else "", np.r_[x, y, x + self.view[0], y + self.view[1]]

    @property
    def crosses(self) -> Array:
        """Two places in the strip that each pair of neighbouring sheets shares, by which they are joined."""
        places = []
        for along, across in ((0, 1), (1, 0)):
            seams = (self.starts[along][1:] + self.starts[along][:-1] + self.view[along]) / 2
            for seam, start, share in product(seams, self.starts[across], (0.15, 0.85)):
                places.append(np.roll([seam, start + share * self.view[across]], along))
        return np.reshape(places, (-1, 2))


@styled()
def well_list_pages(picks: pd.DataFrame, sheet: PickSheet) -> list[Plot]:
    """For each plate, its wells with a box to tick, and each warning in words."""
    paper = paper_mm(sheet.paper)
    width = paper[0] - 2 * MARGIN_MM
    pages: list[Plot] = []
    for plate, spots in picks.groupby("plate"):
        y = np.inf
        for pick in spots.to_dict("records"):
            warning = wrapped(
                warning_words(pick["warning"], pick["neighbour_share"]), width - LIST_COLUMNS_MM["Warning"]
            )
            height = (warning.count("\n") + 1) * LINE_MM + ROW_GAP_MM
            if y + height > paper[1] - 2 * MARGIN_MM - HEAD_MM:
                plot, axes = _page(
                    paper, -np.array([MARGIN_MM, MARGIN_MM + HEAD_MM]), sheet.title(f"Wells of plate {plate}")
                )
                y = _draw_list_head(axes, () if pages else sheet.notes, width)
                pages.append(plot)
            place = f"{pick['x_mm']:.1f}, {pick['y_mm']:.1f}"
            cells = [pick["well"], str(pick["spot"]), clipped(pick["name"], NAME_CHARACTERS), place, warning]
            for x, text in zip(LIST_COLUMNS_MM.values(), cells, strict=True):
                axes.text(x, y, text, va="top")
            axes.add_artist(Rectangle((0, y - 0.2), 2.6, 2.6, fill=False, linewidth=0.5))
            y += height
    return pages


def warning_words(warning: str, neighbour_share: float) -> str:
    """A ``warning`` of picks.csv as sentences."""
    sentences = []
    if neighbour := re.search(r"takes in (spot \d+)", warning):
        sentences.append(f"About {neighbour_share:.0%} of the plug is other protein, most of it {neighbour[1]}.")
    if "not seen" in warning:
        sentences.append("It does not show on this gel; the ring is where it should be.")
    if "doubtful warp" in warning:
        sentences.append("The gels match poorly here, so this may be another spot.")
    return " ".join(sentences)


def _within(picks: pd.DataFrame, view: Array) -> pd.DataFrame:
    places = picks[["x_mm", "y_mm"]].to_numpy(float)
    return picks.iloc[np.flatnonzero(((places >= view[:2]) & (places <= view[2:])).all(axis=1))]


def _with_room(
    markers: pd.DataFrame, spots: pd.DataFrame, *, plug_mm: float, bounds: Array
) -> Iterator[tuple[pd.DataFrame, Labels]]:
    """The picks and labels of each page: the spots are halved until all their labels fit."""
    marked = pd.concat([markers, spots])
    sizes = np.c_[marked["label"].map(len), np.ones(len(marked))] * CHARACTER_MM
    labels = place_labels(marked[["x_mm", "y_mm"]].to_numpy(float), plug_mm / 2, sizes, bounds)
    if np.isnan(labels.boxes).any() and len(spots) > 1:
        yield from _with_room(markers, spots[: len(spots) // 2], plug_mm=plug_mm, bounds=bounds)
        yield from _with_room(markers, spots[len(spots) // 2 :], plug_mm=plug_mm, bounds=bounds)
    else:
        yield marked, labels


@styled()
def _page(paper: Array, corner: Array, title: str) -> tuple[Plot, Axes]:
    """A sheet with axes in millimetres, whose top left is at ``corner``."""
    plot = Plot.sized(*paper, layout=False)
    axes = plot.add_axes((0, 0, 1, 1), autoscale_on=False)
    axes.set_axis_off()
    axes.set(xlim=(corner[0], corner[0] + paper[0]), ylim=(corner[1] + paper[1], corner[1]))
    axes.text(corner[0] + MARGIN_MM, corner[1] + MARGIN_MM, title, weight="bold", va="top")
    return plot, axes


def _draw_gel(axes: Axes, picture: Array, pixel_mm: Array, view: Array, crosses: Array) -> None:
    left, top = np.floor(view[:2] / pixel_mm).clip(0).astype(int)
    right, bottom = np.minimum(np.ceil(view[2:] / pixel_mm), picture.shape[1::-1]).astype(int)
    extent = (left * pixel_mm[0], right * pixel_mm[0], bottom * pixel_mm[1], top * pixel_mm[1])
    axes.imshow(picture[top:bottom, left:right], extent=extent, aspect="auto", interpolation="none")
    crosses = crosses[((crosses > view[:2]) & (crosses < view[2:])).all(axis=1)]
    axes.plot(*crosses.T, "+", color=INK, markersize=14, mew=0.4)


@styled()
def _draw_picks(axes: Axes, marked: pd.DataFrame, labels: Labels, plug_mm: float) -> None:
    colours = []
    for pick, box in zip(marked.to_dict("records"), labels.boxes, strict=True):
        colour = MARKER_COLOUR if pick["kind"] == "marker" else UP if pick["warning"] else DOWN
        colours.append(colour)
        dashes = (0, (2, 1)) if pick["warning"] else "-"  # which a grey print shows too
        axes.add_artist(Circle((pick["x_mm"], pick["y_mm"]), plug_mm / 2, fill=False, color=colour, lw=0.5, ls=dashes))
        axes.add_artist(Rectangle(box[:2], *(box[2:] - box[:2]), color="white", alpha=0.85, linewidth=0, zorder=2.5))
        x, y = (box[:2] + box[2:]) / 2
        axes.text(
            x, y, pick["label"], color=colour, size=FONT_POINTS, family="DejaVu Sans Mono", ha="center", va="center"
        )
    axes.add_collection(
        LineCollection(list(labels.leaders), colors=colours, linewidths=0.3, gid="leaders"), autolim=False
    )


@styled()
def _draw_foot(axes: Axes, view: Array, plug_mm: float, *, is_tiled: bool) -> None:
    left, _, _, bottom = view
    axes.add_artist(Rectangle((left, bottom + 4), BAR_MM, 1, color="black", linewidth=0))
    joining = " Join the sheets so that their crosses coincide." if is_tiled else ""
    key = (
        f"Print at 100%: the bar must be {BAR_MM} mm long.{joining}\n"
        f"Rings are {plug_mm:g} mm plugs, labelled with spot and well. A dashed, orange one has a warning in the list."
    )
    axes.text(left, bottom + 6.5, key, va="top")


def _draw_list_head(axes: Axes, notes: Sequence[str], width: float) -> float:
    """Returns where the first row goes."""
    y = 0.0
    for note in notes:
        text = wrapped(note, width)
        axes.text(0, y, text, va="top")
        y += (text.count("\n") + 1) * LINE_MM + ROW_GAP_MM
    for title, x in LIST_COLUMNS_MM.items():
        axes.text(x, y, title, weight="bold", va="top")
    axes.plot([0, width], np.full(2, y + LINE_MM + 0.3), color=INK, linewidth=0.5)
    return y + LINE_MM + ROW_GAP_MM
