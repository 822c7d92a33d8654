"""The centre and outline of each spot: a soft-edged ellipse, held near what the clear spots around it are like."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from spotcore.core.arrays import MAD_TO_SD, Array
from spotcore.core.kernels import kernel
from spotcore.core.threads import in_chunks
from spotcore.fitting.cholesky import damped_step

X, Y, RADIUS, STRETCH, SHEAR, EDGE, HEIGHT, RING, GROUND = range(9)
COUNT, SHAPE = 9, 6
FIT_SIDE = 16  # patches are binned until they have fewer than twice as many pixels a side
MISFIT = 0.08  # the share of a spot's height that counts as noise
CLEAR, FOUND = 6.0, 2.5  # heights in standard errors
LEARNT_FROM = 48
STEPS, TILE = 6, 128
WIDEST = 0.48
MOST_SPREAD = np.array([0.1, 0.1, 0.06, 0.2, 0.2, 0.02])
LEAST_SPREAD = np.array([0.02, 0.02, 0.008, 0.03, 0.03, 0.003])
IN_PITCHES = np.array([1, 1, 1, 0, 0, 1])


@dataclass(frozen=True, eq=False)
class Ellipses:
    """In the pixels of the patches. A spot too faint to show its own has the usual outline, at its grid place."""

    shapes: Array  # x, y, radius, stretch, shear and the half width of the edge
    noise: Array
    usual_radius: float

    def levels(self, side: int) -> Array:
        """For every pixel of every patch: its distance from the centre, as a share of the outline's."""
        levels = np.empty((len(self.shapes), side, side), np.float32)
        _draw_levels(self.shapes, levels)
        return levels


def fit_ellipses(patches: Array, places: Array, empty: Array, pitch: float) -> Ellipses:
    """``places`` are where the grid puts each spot in its square patch. The ``empty`` ones stay there."""
    binning = max(patches.shape[1] // FIT_SIDE, 1)
    side, pitch = patches.shape[1] // binning, pitch / binning
    small = patches[:, : side * binning, : side * binning]
    if binning > 1:
        parts = (small[:, y::binning, x::binning] for y, x in np.ndindex(binning, binning))
        small = reduce(np.add, parts) / np.float32(binning**2)
    small, places = np.ascontiguousarray(small).reshape(len(patches), -1), (places - (binning - 1) / 2) / binning
    ground, noise, height = _rough(small, side)
    units = np.where(IN_PITCHES, pitch, 1)

    def fit(rows: Array, usual: Array, spread: Array, steps: int) -> Array:
        means = np.c_[
            usual + np.pad(places[rows], [(0, 0), (0, SHAPE - 2)]), height[rows], np.zeros(len(rows)), ground[rows]
        ]
        fitted, pixels, own_noise = np.zeros((len(rows), COUNT + 1)), small[rows], noise[rows]

        def work(first: int, last: int) -> None:
            part = slice(first, last)
            _fit(pixels[part], side, pitch, means[part], spread, own_noise[part], steps, fitted[part])

        in_chunks(work, len(rows), 256)
        fitted[:, :2] -= places[rows]
        return fitted

    strong = np.argsort(-height / noise * ~empty, kind="stable")[: max(len(small) // 2, min(len(small), 8))]
    strong = strong[:: -(-len(strong) // LEARNT_FROM)]
    usual = np.array(
        [0, 0, _first_radius(small[strong], ground[strong], height[strong], side, pitch), 0, 0, 0.05 * pitch + 0.4]
    )
    spread, taught = MOST_SPREAD * units, fit(strong, usual, MOST_SPREAD * units, 2 * STEPS)
    if len(clear := taught[taught[:, COUNT] > CLEAR, :SHAPE]) >= 4:
        usual[RADIUS:] = np.median(clear, axis=0)[RADIUS:]
        spread = np.clip(MAD_TO_SD * np.median(np.abs(clear - usual), axis=0), LEAST_SPREAD * units, spread)
        spread[:2], spread[STRETCH : SHEAR + 1] = spread[:2].mean(), spread[STRETCH : SHEAR + 1].max()
    fitted = fit(np.arange(len(small)), usual, spread, STEPS)
    shapes = np.where((fitted[:, COUNT:] > FOUND) & ~empty[:, None], fitted[:, :SHAPE], usual) * np.where(
        IN_PITCHES, binning, 1
    )
    shapes[:, :2] += places * binning + (binning - 1) / 2
    return Ellipses(shapes, noise * binning, float(usual[RADIUS] * binning))


def _rough(pixels: Array, side: int) -> tuple[Array, Array, Array]:
    """The ground and noise of each patch, from its corners, and the height of its middle."""
    distance = np.hypot(*(np.indices((side, side)) - (side - 1) / 2)).ravel() / side
    corners = np.sort(pixels[:, distance > 0.45])
    low, ground, high = corners[:, np.array([16, 50, 84]) * corners.shape[1] // 100].T.astype(float)
    height = pixels[:, distance < 0.22].mean(axis=1) - ground
    # A patch has few corner pixels, so its own noise counts only where it is far above the usual.
    usual = max(float(np.median(high - low)) / 2, 1e-3 * float(np.abs(height).max()), 1e-30)
    return ground, np.maximum((high - low) / 3, usual), height


def _first_radius(pixels: Array, ground: Array, height: Array, side: int, pitch: float) -> float:
    """Where the mean profile of the strong spots falls to half of its top."""
    rings = np.hypot(*(np.indices((side, side)) - (side - 1) / 2)).ravel().astype(int)
    mean = np.median((pixels - ground[:, None]) / np.maximum(np.abs(height), 1e-30)[:, None], axis=0)
    profile = np.bincount(rings, mean) / np.bincount(rings)
    high = np.flatnonzero(profile[: side // 2] >= profile[: side // 2].max() / 2)
    return float(np.clip(high.max(initial=0) + 1, 0.12 * pitch, WIDEST * pitch))


@kernel
def _fit(
    pixels: Array, side: int, pitch: float, means: Array, spread: Array, noise: Array, steps: int, fitted: Array
) -> None:
    """Gauss-Newton with a prior, and with less weight on pixels far from the model. The last column is the score."""
    rows, normal = np.empty((COUNT + 1) * TILE, np.float32), np.empty((COUNT + 1, COUNT + 1))
    lower, pull = np.empty_like(normal), np.empty(COUNT)
    # Tiles of x, y and value, of a fixed size, which lets the compiler turn every loop into vector code.
    tiles = np.empty((side * side // TILE + 1, 3 * TILE), np.float32)
    for index in range(len(pixels)):
        now = fitted[index]
        now[:COUNT] = means[index]
        count = _gather(pixels[index], side, now[X], now[Y], min(0.6 * pitch, 1.3 * now[RADIUS] + 0.14 * pitch), tiles)
        for _ in range(steps):
            error = np.hypot(noise[index], MISFIT * now[HEIGHT])
            normal[:] = 0
            for tile in range(count):
                _derivatives(tiles[tile], now, error, rows)
                _add_products(rows, normal)
            information = normal[HEIGHT, HEIGHT] - normal[GROUND, HEIGHT] ** 2 / normal[GROUND, GROUND]
            # A hollow middle is common. A dome is not, and would let a wide outline pass for a small spot.
            bowl = (0.8 if now[RING] > 0 else 0.15) * abs(now[HEIGHT]) / error + 0.1
            for i in range(COUNT):
                width = spread[i] if i < SHAPE else bowl if i == RING else 1e3
                normal[i, i] += 1 / width**2
                normal[COUNT, i] += (means[index, i] - now[i]) / (width**2 * (1.0 if i < SHAPE else error))
            damped_step(normal, 0.0, lower, pull)
            moved = 0.0
            for i in range(COUNT):
                step = min(max(pull[i], -1.5 * spread[i]), 1.5 * spread[i]) if i < SHAPE else pull[i] * error
                now[i] += step
                moved = max(moved, abs(step) if i <= RADIUS else 0.0)
            for i in (X, Y):
                now[i] = min(max(now[i], means[index, i] - 0.3 * pitch), means[index, i] + 0.3 * pitch)
            for i in (STRETCH, SHEAR):
                now[i] = min(max(now[i], -0.55), 0.55)
            now[RADIUS], now[EDGE] = (
                min(max(now[RADIUS], 0.08 * pitch, 1.0), WIDEST * pitch),
                min(max(now[EDGE], 0.6), 0.3 * pitch),
            )
            now[COUNT] = now[HEIGHT] / error * np.sqrt(max(information, 0.0))
            if moved < 0.05:
                break


@kernel
def _gather(pixels: Array, side: int, x: float, y: float, reach: float, tiles: Array) -> int:
    """The pixels within reach; returns the number of tiles. The last is filled up with places that do not count."""
    count = 0
    for row in range(side):
        for column in range(side):
            tile, place = tiles[count // TILE], count % TILE
            tile[place], tile[TILE + place], tile[2 * TILE + place] = column, row, pixels[row * side + column]
            count += (column - x) ** 2 + (row - y) ** 2 < reach**2
    tiles[count // TILE, count % TILE : TILE] = -1
    tiles[count // TILE, TILE + count % TILE : 2 * TILE] = tiles[count // TILE, 2 * TILE + count % TILE :] = 0
    return -(-count // TILE)


@kernel
def _add_products(rows: Array, normal: Array) -> None:
    for i in range(COUNT + 1):
        for j in range(i + 1):
            total, first, second = np.float32(0), np.uint64(i * TILE), np.uint64(j * TILE)
            for pixel in range(TILE):
                total += rows[first + np.uint64(pixel)] * rows[second + np.uint64(pixel)]
            normal[i, j] += total


@kernel
def _derivatives(tile: Array, now: Array, error: float, rows: Array) -> None:
    """A weighted row for each parameter, and one for the residual. Heights are in units of the error."""
    one, half = np.float32(1), np.float32(0.5)
    x, y, radius = np.float32(now[X]), np.float32(now[Y]), np.float32(now[RADIUS])
    stretch, shear, per_edge = np.float32(now[STRETCH]), np.float32(now[SHEAR]), np.float32(1 / now[EDGE])
    height, ring, ground = np.float32(now[HEIGHT] / error), np.float32(now[RING] / error), np.float32(now[GROUND])
    per_error, per_square = np.float32(1 / error), np.float32(1 / now[RADIUS] ** 2)
    for pixel in range(TILE):
        dx, dy = tile[pixel] - x, tile[TILE + pixel] - y
        u, v = (one + stretch) * dx + shear * dy, (one - stretch) * dy + shear * dx
        square = u * dx + v * dy + np.float32(1e-3)
        per_distance = one / np.sqrt(square)
        t = min(max((radius - square * per_distance) * per_edge, -one), one)
        inside = half + t * (np.float32(0.75) - np.float32(0.25) * t * t)
        bowl = min(square * per_square, one) - half
        level = height + ring * bowl
        miss = (tile[2 * TILE + pixel] - ground) * per_error - level * inside
        weight = (one if tile[pixel] >= 0 else np.float32(0)) / np.sqrt(one + np.float32(0.06) * miss * miss)
        slope = weight * level * np.float32(0.75) * (one - t * t) * per_edge
        rows[X * TILE + pixel], rows[Y * TILE + pixel] = slope * u * per_distance, slope * v * per_distance
        rows[RADIUS * TILE + pixel], rows[EDGE * TILE + pixel] = slope, -slope * t
        rows[STRETCH * TILE + pixel] = slope * half * (dy * dy - dx * dx) * per_distance
        rows[SHEAR * TILE + pixel] = -slope * dx * dy * per_distance
        rows[HEIGHT * TILE + pixel], rows[RING * TILE + pixel] = weight * inside, weight * inside * bowl
        rows[GROUND * TILE + pixel], rows[COUNT * TILE + pixel] = weight, weight * miss


@kernel
def _draw_levels(shapes: Array, levels: Array) -> None:
    for index in range(len(shapes)):
        x, y, radius, stretch, shear = shapes[index, :5].astype(np.float32)
        for row in range(levels.shape[1]):
            for column in range(levels.shape[2]):
                dx, dy = np.float32(column) - x, np.float32(row) - y
                square = dx * dx + dy * dy + stretch * (dx * dx - dy * dy) + np.float32(2) * shear * dx * dy
                levels[index, row, column] = np.sqrt(square) / radius
