"""A spot's outline, for display."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel
from spotcore.core.threads import in_chunks
from spotcore.gels.model.shape import COUNT, LOG_SX, LOG_SY, TILE, X, Y, fill_tile

LEVEL = 0.25  # of the spot's own peak
CORNERS = 16


def outlines(spots: Array) -> list[str]:
    """For each spot, a polygon as 'x y x y ...', which SVG takes as it is."""
    corners = np.empty((len(spots), 2 * CORNERS))
    in_chunks(lambda first, last: _trace(spots[first:last].copy(), corners[first:last]), len(spots), 300)
    template = " ".join(["%.1f"] * 2 * CORNERS)
    return [template % tuple(row) for row in corners.tolist()]


@kernel
def _trace(spots: Array, corners: Array) -> None:
    rows = np.empty(COUNT * TILE, np.float32)
    for index in range(len(spots)):
        spot = spots[index]
        for corner in range(CORNERS):
            angle = 2 * np.pi * corner / CORNERS
            dx, dy = np.cos(angle) * np.exp(spot[LOG_SX]), np.sin(angle) * np.exp(spot[LOG_SY])
            reach, step = 3.0, 1.5
            for _ in range(7):
                fill_tile(spot, spot[X] + reach * dx, spot[Y] + reach * dy, rows)
                reach, step = reach + (step if rows[0] > LEVEL else -step), step / 2
            corners[index, 2 * corner], corners[index, 2 * corner + 1] = spot[X] + reach * dx, spot[Y] + reach * dy
