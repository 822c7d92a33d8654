"""A spot as a surface in three dimensions."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from spotcore.core.arrays import Array
from spotcore.report.figures.style import SMALL_POINTS, UP, Plot, styled, wrapped

PANEL_MM = 55  # the least width of one
MESH = 45  # lines across, at most
TITLES_MM = 12


@styled()
def surface(tiles: Mapping[str, Array], x: Array, y: Array, title: str, height_title: str, width_mm: float) -> Plot:
    """A panel for each named tile, all on one scale of height, with a pin on its centre.

    ``x`` and ``y`` are the tiles' axes, in pixels.
    """
    columns = min(len(tiles), max(int(width_mm / PANEL_MM), 1))
    rows = math.ceil(len(tiles) / columns)
    panel_mm = width_mm / columns
    plot = Plot.sized(width_mm, rows * (0.8 * panel_mm + TITLES_MM / 2) + TITLES_MM / 2)
    plot.suptitle(wrapped(title, width_mm - 4), size="medium")
    heights = np.nan_to_num(list(tiles.values()))
    low = min(float(heights.min()), 0)
    high = max(float(heights.max()), 1e-30)
    for number, (name, tile) in enumerate(tiles.items(), 1):
        axes: Any = plot.add_subplot(rows, columns, number, projection="3d", computed_zorder=False)
        axes.plot_surface(
            *np.meshgrid(x, y),
            tile,
            cmap="viridis",
            vmin=low,
            vmax=high,
            rcount=MESH,
            ccount=MESH,
            lw=0,
            rasterized=True,
        )
        centre = (len(y) // 2, len(x) // 2)
        stalk = [np.nan_to_num(tile[centre]), high]
        axes.plot(
            [x[centre[1]]] * 2, [y[centre[0]]] * 2, stalk, color=UP, linewidth=0.6, marker="v", markevery=[1], ms=3
        )
        axes.set(zlim=(low, high), ylim=(y[-1], y[0]), title=wrapped(name, panel_mm - 6))
        axes.view_init(elev=24, azim=-65)
        axes.set_box_aspect((1, 1, 0.7), zoom=0.88)
        axes.tick_params(labelsize=SMALL_POINTS, pad=-2)
        axes.locator_params(nbins=4)
        for axis, text in ((axes.xaxis, "x (pixels)"), (axes.yaxis, "y (pixels)"), (axes.zaxis, height_title)):
            axis.set_label_text(text, size=SMALL_POINTS)
            axis.labelpad = -5
            axis.set_pane_color((1, 1, 1, 0))
        axes.grid(False)
    return plot
