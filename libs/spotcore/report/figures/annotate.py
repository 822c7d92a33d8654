"""Labels on a figure's points, on leader lines that cross no label."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from spotcore.core.arrays import Array
from spotcore.report.figures.style import INK, SMALL_POINTS
from spotcore.report.labels import place_labels

LINE_HEIGHTS = 1.25  # of a label's box, in sizes of its type
LEAST_LEADER_POINTS = 3  # a shorter one would read as a minus sign
BACKING: dict[str, object] = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 0.4}


def label_points(
    axes: Axes, points: Array, texts: Sequence[str], radius_points: float, colours: Sequence[str] | None = None
) -> Array:
    """Label the ``points`` (x and y in the data's units) whose text is not empty, clear of all the points.

    The figure's layout must be settled. With ``colours``, every label has a leader in its point's colour; without,
    only those that lie far from their points have one. Returns, for each point, whether its text found no room.
    """
    pixels_per_point = axes.figure.dpi / 72
    font = FontProperties(size=SMALL_POINTS)
    widths = [text_to_path.get_text_width_height_descent(text, font, False)[0] if text else np.nan for text in texts]
    sizes = np.c_[
        (np.array(widths) + 1) * pixels_per_point, np.full(len(texts), LINE_HEIGHTS * SMALL_POINTS * pixels_per_point)
    ]
    marks = axes.transData.transform(np.reshape(points, (-1, 2)))
    labels = place_labels(
        marks, radius_points * pixels_per_point, sizes, np.array(axes.bbox.extents), on_stalks=colours is not None
    )
    is_placed = np.isfinite(labels.boxes[:, 0])
    to_data = axes.transData.inverted().transform
    colours = colours or [INK] * len(texts)
    placed = np.flatnonzero(is_placed)
    for index in placed.tolist():
        x, y = to_data((labels.boxes[index, :2] + labels.boxes[index, 2:]) / 2)
        axes.text(x, y, texts[index], size=SMALL_POINTS, color=INK, ha="center", va="center", bbox=BACKING)
    placed = placed[np.hypot(*np.diff(labels.leaders[placed], axis=1)[:, 0].T) > LEAST_LEADER_POINTS * pixels_per_point]
    leaders = [to_data(labels.leaders[index]) for index in placed]
    lines = LineCollection(leaders, colors=[colours[index] for index in placed], linewidths=0.45, gid="leaders")
    axes.add_collection(lines, autolim=False)
    return np.asarray(~is_placed & np.isfinite(widths))
