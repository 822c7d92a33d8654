"""Some spots on every gel, with their values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.patches import Patch

from spotcore.core.arrays import Array
from spotcore.report.figures.style import (
    CHARACTER_MM,
    SMALL_POINTS,
    UP,
    Plot,
    add_key,
    distinct_parts,
    group_colours,
    key_height_mm,
    shortened,
    styled,
    wrapped,
)
from spotcore.report.pictures import darkness, grey_picture

# In millimetres:
TILE_MM = (13.0, 44.0)  # the least and the greatest pitch
LINE_MM = 3.0
MARGIN_MM = 1.0
BAR_MM = 0.9
TILE_PX = 128
GAP_PX = 8
HEADROOM = 1.05  # times the peak: the signal that is black


@dataclass(frozen=True, eq=False)
class SpotTiles:
    """One spot on every image.

    Attributes
    ----------
    title : str
    tiles : ndarray, images x side x side
        The normalised signal around it.
    outline : ndarray, corners x 2
        Its x and y on a tile, from 0 to 1.
    values : list of str
        For each image.
    """

    title: str
    tiles: Array
    outline: Array
    values: list[str]

    @property
    def span(self) -> tuple[float, float]:
        """White and black: the spot's greatest height is nearly black, unless it hardly rises above the noise."""
        side = self.tiles.shape[1]
        inside = np.zeros((side, side), np.uint8)
        cv2.fillPoly(inside, [np.round(self.outline * side - 0.5).astype(np.int32)], 1)
        peak = float(np.nan_to_num(self.tiles[:, inside > 0]).max(initial=0))
        return 0.0, max(HEADROOM * peak, float(np.quantile(np.nan_to_num(self.tiles), 0.9)), 1e-30)


@styled()
def montage(
    spots: Sequence[SpotTiles],
    names: Sequence[str],
    groups: Sequence[str],
    order: Sequence[str],
    note: str,
    width_mm: float,
) -> Plot:
    """A block for each spot, on its own grey scale. ``names`` and ``groups`` are the images'; ``note`` goes below."""
    colours = group_colours([*order, *groups])
    images = sorted(range(len(names)), key=lambda image: list(colours).index(groups[image]))
    inner = width_mm - 2 * MARGIN_MM
    rows = math.ceil(len(names) / int(inner / TILE_MM[0]))
    columns = math.ceil(len(names) / rows)
    pitch = min(inner / columns, TILE_MM[1])
    side = pitch * TILE_PX / (TILE_PX + GAP_PX)
    names = distinct_parts(names)
    if max(map(len, names)) * CHARACTER_MM > 1.15 * pitch:
        numbers = {image: str(place) for place, image in enumerate(images, 1)}
        note += (
            " Images: "
            + "; ".join(f"{numbers[image]}\N{NO-BREAK SPACE}{shortened(names[image], 60)}" for image in images)
            + "."
        )
        names = [f"#{numbers[image]}" for image in range(len(names))]
    titles = [wrapped(spot.title, inner) for spot in spots]
    note = wrapped(note, inner)
    row_mm = BAR_MM + side + 2 * LINE_MM
    lines = sum(text.count("\n") + 1.5 for text in [*titles, note])
    height = lines * LINE_MM + len(spots) * rows * row_mm + key_height_mm(colours, width_mm)

    plot = Plot.sized(width_mm, height, layout=False)
    axes = plot.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    bars = []
    outlines = []
    y = 0.0
    for spot, title in zip(spots, titles, strict=True):
        axes.text(0, y + LINE_MM / 3, title, va="top")
        y += (title.count("\n") + 1.5) * LINE_MM
        span = spot.span
        for start in range(0, len(images), columns):
            members = images[start : start + columns]
            top = y + BAR_MM
            extent = (0, pitch * len(members), top + side, top)
            axes.imshow(_strip(spot.tiles[members], span), extent=extent, interpolation="none", aspect="auto")
            for place, image in enumerate(members):
                x = place * pitch
                bars.append([(x, y), (x + side, y), (x + side, top), (x, top)])
                outlines.append(np.r_[spot.outline, spot.outline[:1]] * side + (x, top))
                caption = f"{names[image]}\n{spot.values[image]}"
                axes.text(x + side / 2, top + side + 0.4, caption, size=SMALL_POINTS, ha="center", va="top")
            y += row_mm
    bar_colours = [colours[groups[image]] for _ in spots for image in images]
    axes.add_collection(PolyCollection(bars, facecolors=bar_colours, linewidths=0))
    axes.add_collection(LineCollection(outlines, colors=UP, linewidths=0.4))
    axes.text(0, y + LINE_MM / 3, note, size=SMALL_POINTS, va="top")
    axes.set(xlim=(-MARGIN_MM, width_mm - MARGIN_MM), ylim=(height, 0))
    add_key(plot, [Patch(color=colour) for colour in colours.values()], colours)
    return plot


def _strip(tiles: Array, span: tuple[float, float]) -> Array:
    """Side by side, each with a thin frame and a gap after it."""
    pictures = []
    for tile in tiles:
        picture = cv2.resize(np.asarray(grey_picture(darkness(tile, span))), (TILE_PX - 2, TILE_PX - 2))
        framed = np.pad(picture, ((1, 1), (1, 1), (0, 0)), constant_values=150)
        pictures.append(np.pad(framed, ((0, 0), (0, GAP_PX), (0, 0)), constant_values=255))
    return np.hstack(pictures)
