"""A figure as part of a page: a picture that can be downloaded, with dots over it that answer to the pointer."""

import base64
from dataclasses import dataclass
from typing import Any

import pandas as pd

from spotcore.report.figures.style import Plot

PAGE_MM = 92.0  # a figure of this width has type as large as the page's own, in half of the page


@dataclass(frozen=True, eq=False)
class InlineFigure:
    """For the macro in ``figure.html``. Lengths are points, from the top left.

    Attributes
    ----------
    title, caption : str
    uri : str
        The SVG file. As a picture, it can run nothing.
    width, height : float
    dots : list of tuple
        The x, y and name of each.
    rows : list of tuple
        The name, top and height of each row of a heat map.
    """

    title: str
    caption: str
    uri: str
    width: float
    height: float
    dots: list[tuple[float, float, Any]]
    rows: list[tuple[Any, float, float]]

    @classmethod
    def of(cls, plot: Plot, title: str, caption: str = "", points: pd.DataFrame | None = None) -> "InlineFigure":
        """``points`` are the x and y of each dot on the plot's first axes, by name; the first lies on top."""
        width, height = 72 * plot.get_size_inches()
        dots = []
        if points is not None:
            x, y = plot.axes[0].transData.transform(points.to_numpy()).T * 72 / plot.dpi
            dots = list(zip(x.round(1), (height - y).round(1), points.index, strict=True))[::-1]
        uri = "data:image/svg+xml;base64," + base64.b64encode(plot.rendered("svg")).decode()
        rows = [(name, round(top * height, 2), round(share * height, 2)) for name, top, share in plot.rows]
        return cls(title, caption, uri, round(width, 2), round(height, 2), dots, rows)
