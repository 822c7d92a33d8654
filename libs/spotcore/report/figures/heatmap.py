"""The clustered heat map."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from scipy.cluster.hierarchy import leaves_list, linkage

from spotcore.core.arrays import Array
from spotcore.report.figures.style import (
    CHARACTER_MM,
    INK,
    SMALL_POINTS,
    Plot,
    add_key,
    clipped,
    distinct_parts,
    group_colours,
    key_height_mm,
    shortened,
    styled,
)

# In millimetres:
ROW_MM = 2.6  # that a label needs
CELLS_MM = (20, 160)  # the least and the greatest height of the cells; rows that then get too thin have no labels
TREE_MM = 9
BAR_MM = 2
SCALE_MM = 11
GAP_MM = 1
LABEL_SHARE = 0.4  # of the width, at most
NAME_CHARACTERS = 28
REACH_SDS = 2.0  # of the colour scale


@styled()
def heat_map(
    logs: Array, rows: Sequence[str], names: Sequence[str], groups: Sequence[str], order: Sequence[str], width_mm: float
) -> Plot:
    """Each row's z-scores, with rows and columns clustered by average linkage on Euclidean distance.

    Parameters
    ----------
    logs : array of shape (spots, samples)
        NaN is drawn grey, and clustered as the row's mean.
    rows : sequence of str
        The label of each spot.
    names, groups : sequence of str
        Of each sample.
    order : sequence of str
        The groups, in the order of their colours.
    width_mm : float
    """
    known = np.ma.masked_invalid(logs)
    scores = (known - known.mean(axis=1, keepdims=True)) / np.maximum(
        known.std(axis=1, ddof=1, keepdims=True).filled(1), 1e-12
    )
    colours = group_colours([*order, *groups])
    height = float(np.clip(ROW_MM * len(rows), *CELLS_MM))
    rows = (
        [clipped(row, int(LABEL_SHARE * width_mm / CHARACTER_MM)) for row in rows]
        if ROW_MM * len(rows) <= height
        else []
    )
    width = width_mm - TREE_MM - 3 * GAP_MM - CHARACTER_MM * max(map(len, rows), default=0)
    names = [shortened(name, NAME_CHARACTERS) for name in distinct_parts(names)] if ROW_MM * len(names) <= width else []
    key = key_height_mm(colours, width_mm)
    bottom = key + SCALE_MM + 2 * GAP_MM + CHARACTER_MM * max(map(len, names), default=0)
    total = bottom + height + BAR_MM + TREE_MM + 2 * GAP_MM
    plot = Plot.sized(width_mm, total, layout=False)

    def panel(x: float, y: float, across: float, up: float) -> Axes:
        return plot.add_axes((x / width_mm, y / total, across / width_mm, up / total))

    left = TREE_MM + GAP_MM
    row_order = _tree(panel(GAP_MM, bottom, TREE_MM, height), scores.filled(0), sideways=True)
    column_order = _tree(panel(left, total - TREE_MM - GAP_MM, width, TREE_MM), scores.filled(0).T, sideways=False)
    bar = panel(left, bottom + height + GAP_MM / 2, width, BAR_MM)
    bar.pcolormesh([[to_rgb(colours[groups[column]]) for column in column_order]])
    bar.set_axis_off()

    step = height / len(logs) / total
    plot.rows = tuple((row, 1 - bottom / total - step * (place + 1), step) for place, row in enumerate(row_order))
    cells = panel(left, bottom, width, height)
    shades = colormaps["RdBu_r"].with_extremes(bad="#999999")
    mesh = cells.pcolormesh(
        scores[row_order][:, column_order], cmap=shades, vmin=-REACH_SDS, vmax=REACH_SDS, rasterized=True
    )
    cells.set_axis_off()
    for place, row in enumerate(row_order if rows else ()):
        cells.text(len(groups) * (1 + GAP_MM / width), place + 0.5, rows[row], size=SMALL_POINTS, va="center")
    for place, column in enumerate(column_order if names else ()):
        below = -len(logs) * GAP_MM / height
        cells.text(place + 0.5, below, names[column], size=SMALL_POINTS, rotation=90, ha="center", va="top")
    scale_axes = panel(left + width / 4, key + SCALE_MM - 1.5 * BAR_MM, width / 2, BAR_MM)
    plot.colorbar(mesh, scale_axes, orientation="horizontal", extend="both", label="z-score of the log values")
    add_key(plot, [Patch(color=colour) for colour in colours.values()], colours)
    return plot


def _tree(axes: Axes, items: Array, *, sideways: bool) -> Array:
    """Draw the dendrogram of the rows of ``items``, and return their order."""
    axes.set_axis_off()
    if len(items) < 2:
        return np.arange(len(items))
    merges = linkage(items, "average")
    order = leaves_list(merges)
    nodes = [(place + 0.5, 0.0) for place in np.argsort(order)]
    brackets = []
    for first, second, distance, _ in merges:
        start = nodes[int(first)]
        end = nodes[int(second)]
        brackets.append([start, (start[0], distance), (end[0], distance), end])
        nodes.append(((start[0] + end[0]) / 2, distance))
    lines = np.array(brackets)
    axes.add_collection(LineCollection(list(lines[..., ::-1] if sideways else lines), colors=INK, linewidths=0.45))
    reach = 1.03 * merges[:, 2].max() or 1
    if sideways:
        axes.set(xlim=(reach, 0), ylim=(0, len(items)))
    else:
        axes.set(xlim=(0, len(items)), ylim=(0, reach))
    return np.asarray(order)
