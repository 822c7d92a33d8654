"""A picture of a gel that prints at its true size."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.report.labels import Labels, place_labels
from spotcore.report.overlays import BLUE, MAGENTA, ORANGE
from spotcore.report.pictures import darkness, grey_picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DPI = 300  # as office printers have
MM_PER_INCH = 25.4
MARGIN_MM = 5  # that printers leave blank
FOOT_MM = 16  # below the gel, for the scale bar and the key
BAR_MM = 50  # long enough for a ruler to show a print that was scaled by 2%
LEAST_WIDTH_MM = 120  # that the key needs
FONT_POINTS = 5.5
# The font is monospaced, so a label's size follows from its length: a character's box, in millimetres.
CHARACTER_MM = np.array([0.61, 1.05]) * FONT_POINTS / 72 * MM_PER_INCH


def write_pick_map(path: Path, signal: Array, pixel_mm: Array, picks: pd.DataFrame, plug_mm: float) -> None:
    """Write the pages of `pick_map_pages` as a PDF."""
    from matplotlib.backends.backend_pdf import PdfPages

    with PdfPages(path, metadata={"CreationDate": None}) as file:
        for page in pick_map_pages(signal, pixel_mm, picks, plug_mm):
            file.savefig(page, dpi=DPI)


def pick_map_pages(signal: Array, pixel_mm: Array, picks: pd.DataFrame, plug_mm: float) -> Iterator["Figure"]:
    """Draw the gel at its true size, with a labelled ring the size of the plug around each pick.

    Parameters
    ----------
    signal : ndarray, rows x columns
    pixel_mm : ndarray of 2
        The width and the height of a pixel.
    picks : DataFrame
        With the columns of picks.csv.
    plug_mm : float
        The diameter of the rings.

    Yields
    ------
    matplotlib.figure.Figure
        A page for each plate; more, if a small gel has no room for all its labels on one.
    """
    gel_mm = pixel_mm * signal.shape[::-1]
    picture = np.asarray(grey_picture(darkness(signal)))
    bounds = np.r_[np.full(2, 1 - MARGIN_MM), max(gel_mm[0], LEAST_WIDTH_MM) + MARGIN_MM - 1, gel_mm[1] + 3]
    markers = picks[picks["kind"] == "marker"].rename(columns={"name": "label"})
    plates = picks["plate"].nunique()
    for plate, spots in picks.groupby("plate") if plates else [(1, picks[:0])]:
        prefix = f"P{plate}-" if plates > 1 else ""
        spots = spots.assign(label=spots["spot"].astype(str) + f" {prefix}" + spots["well"].astype(str))
        for marked, labels in _with_room(markers, spots, plug_mm, bounds):
            yield _page(picture, gel_mm, marked, labels, plug_mm, f"Plate {plate} of {max(plates, 1)}.")


def _with_room(
    markers: pd.DataFrame, spots: pd.DataFrame, plug_mm: float, bounds: Array
) -> Iterator[tuple[pd.DataFrame, Labels]]:
    """The picks and labels of each page: the spots are halved until all their labels fit."""
    marked = pd.concat([markers, spots])
    sizes = np.c_[marked["label"].map(len), np.ones(len(marked))] * CHARACTER_MM
    labels = place_labels(marked[["x_mm", "y_mm"]].to_numpy(float), plug_mm / 2, sizes, bounds)
    if np.isnan(labels.boxes).any() and len(spots) > 1:
        yield from _with_room(markers, spots[: len(spots) // 2], plug_mm, bounds)
        yield from _with_room(markers, spots[len(spots) // 2 :], plug_mm, bounds)
    else:
        yield marked, labels


def _page(picture: Array, gel_mm: Array, marked: pd.DataFrame, labels: Labels, plug_mm: float, title: str) -> "Figure":
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure
    from matplotlib.patches import Circle, Rectangle

    right = max(gel_mm[0], LEAST_WIDTH_MM) + MARGIN_MM
    bottom = gel_mm[1] + FOOT_MM
    figure = Figure(((right + MARGIN_MM) / MM_PER_INCH, (bottom + MARGIN_MM) / MM_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    axes.imshow(picture, extent=(0, gel_mm[0], gel_mm[1], 0), aspect="auto", interpolation="none")
    axes.set(xlim=(-MARGIN_MM, right), ylim=(bottom, -MARGIN_MM))
    colours = []
    for pick, box in zip(marked.to_dict("records"), labels.boxes, strict=True):
        colour = MAGENTA if pick["kind"] == "marker" else ORANGE if pick["warning"] else BLUE
        colours.append(colour)
        axes.add_artist(Circle((pick["x_mm"], pick["y_mm"]), plug_mm / 2, fill=False, color=colour, linewidth=0.5))
        axes.add_artist(Rectangle(box[:2], *(box[2:] - box[:2]), color="white", alpha=0.85, linewidth=0, zorder=2.5))
        x, y = (box[:2] + box[2:]) / 2
        axes.text(
            x, y, pick["label"], color=colour, size=FONT_POINTS, family="DejaVu Sans Mono", ha="center", va="center"
        )
    axes.add_collection(LineCollection(list(labels.leaders), colors=colours, linewidths=0.3), autolim=False)
    axes.add_artist(Rectangle((0, gel_mm[1] + 4), BAR_MM, 1, color="black", linewidth=0))
    key = (
        f"{title} Print at 100%: the bar must be {BAR_MM} mm long.\n"
        f"Rings are {plug_mm:g} mm plugs, labelled with spot and well; orange has a warning."
    )
    axes.text(0, gel_mm[1] + 7, key, size=FONT_POINTS + 1, va="top")
    return figure
