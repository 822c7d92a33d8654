"""The pixels of a group of spots, copied into tiles of a fixed size."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel
from spotcore.gels.model.shape import COUNT, PEAK, TILE, TILE_HEIGHT, TILE_WIDTH, extent, fill_tile

FITTED_LEVEL = 0.02  # pixels count out to this share of a spot's peak
DRAWN_LEVEL = 0.002  # and within those, a spot is drawn out to this share


@kernel
def touches(spot: Array, level: float, corners: Array, touched: Array) -> None:
    left, right, top, bottom = extent(spot, level)
    for tile in range(len(corners)):
        x, y = corners[tile, 0], corners[tile, 1]
        touched[tile] = left < x + TILE_WIDTH and right > x and top < y + TILE_HEIGHT and bottom > y


@kernel
def gather(residual: Array, weight: Array, drawn: Array) -> tuple[Array, Array, Array]:
    """The tiles that the drawn spots cover: their corners, the signal with those spots put back, and its weights."""
    height, width = residual.shape
    left, right, top, bottom = width, 0, height, 0
    for index in range(len(drawn)):
        box = extent(drawn[index], FITTED_LEVEL)
        left, right, top, bottom = min(left, box[0]), max(right, box[1]), min(top, box[2]), max(bottom, box[3])
    left, right, top, bottom = max(left, 0), min(right, width), max(top, 0), min(bottom, height)
    across, down = max(-((left - right) // TILE_WIDTH), 0), max(-((top - bottom) // TILE_HEIGHT), 0)
    left, top = (left + right - across * TILE_WIDTH) // 2, (top + bottom - down * TILE_HEIGHT) // 2
    corners = np.empty((across * down, 2), np.int64)
    for tile in range(len(corners)):
        corners[tile, 0], corners[tile, 1] = left + tile % across * TILE_WIDTH, top + tile // across * TILE_HEIGHT
    touched = np.empty((len(drawn), len(corners)), np.bool_)
    for index in range(len(drawn)):
        touches(drawn[index], FITTED_LEVEL, corners, touched[index])
    count = 0
    for tile in range(len(corners)):
        wanted = False
        for index in range(len(drawn)):
            wanted |= touched[index, tile]
        corners[count, 0], corners[count, 1] = corners[tile, 0], corners[tile, 1]
        count += wanted
    corners = corners[:count]

    data, weights = np.zeros((count, TILE), np.float32), np.zeros((count, TILE), np.float32)
    for tile in range(count):
        x, y = corners[tile, 0], corners[tile, 1]
        for j in range(max(-y, 0), min(TILE_HEIGHT, height - y)):
            for i in range(max(-x, 0), min(TILE_WIDTH, width - x)):
                data[tile, j * TILE_WIDTH + i] = residual[y + j, x + i]
                weights[tile, j * TILE_WIDTH + i] = weight[y + j, x + i]
    add_spots(corners, data, drawn, 1.0)
    return corners, data, weights


@kernel
def scatter(corners: Array, data: Array, image: Array) -> None:
    for tile in range(len(corners)):
        x, y = corners[tile, 0], corners[tile, 1]
        for j in range(max(-y, 0), min(TILE_HEIGHT, image.shape[0] - y)):
            for i in range(max(-x, 0), min(TILE_WIDTH, image.shape[1] - x)):
                image[y + j, x + i] = data[tile, j * TILE_WIDTH + i]


@kernel
def add_spots(corners: Array, data: Array, spots: Array, sign: float) -> None:
    rows, touched = np.empty(COUNT * TILE, np.float32), np.empty(len(corners), np.bool_)
    for index in range(len(spots)):
        peak = np.float32(sign * spots[index, PEAK])
        touches(spots[index], DRAWN_LEVEL, corners, touched)
        for tile in range(len(corners)):
            if touched[tile]:
                fill_tile(spots[index], float(corners[tile, 0]), float(corners[tile, 1]), rows)
                for i in range(TILE):
                    data[tile, i] += peak * rows[i]
