"""The centre and outline of each spot: a soft-edged ellipse, held near what the clear spots around it are like."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from spotcore.core.arrays import MAD_TO_SD, Array
from spotcore.core.kernels import kernel
from spotcore.core.threads import in_chunks
from spotcore.fitting.levenberg_marquardt import GAUSS_NEWTON, accept_trial, new_search, propose_step, restart

X, Y, RADIUS, STRETCH, SHEAR, EDGE, HEIGHT, RING, GROUND = range(9)
COUNT = 9  # parameters
SHAPE = 6  # the first so many describe the outline
SCORE = COUNT  # the column after the parameters: the spot's height in standard errors
FIT_SIDE = 16  # patches are binned until they have fewer than twice as many pixels a side
MISFIT = 0.08  # the share of a spot's height that counts as noise
CLEAR_SCORE = 6.0  # a spot this clear shows what the usual outline is
FOUND_SCORE = 2.5  # a fainter spot is given the usual outline
MOST_EXAMPLES = 48  # strong spots from which the usual outline is learnt; more only take longer
LEAST_EXAMPLES = 4  # fewer clear spots give no median to trust
STEPS = 6  # enough from a start at the usual outline
SETTLED_MOVE = 0.05  # binned px; a step that changes the centre and radius less ends the fit
TILE = 128  # pixels worked on at a time
CHUNK = 256  # spots given to a thread at a time
# Bounds on an outline, which keep it off its neighbours and wider than a speck of dust.
MOST_RADIUS = 0.48  # pitches
LEAST_RADIUS = 0.08  # pitches
MOST_SHIFT = 0.3  # pitches from the grid's place
MOST_STRETCH = 0.55  # an ellipse about twice as long as wide
LEAST_EDGE = 0.6  # binned px
MOST_EDGE = 0.3  # pitches
# Bounds on the prior's standard deviation, for each parameter of the outline; lengths are in pitches.
MOST_SPREAD = np.array([0.1, 0.1, 0.06, 0.2, 0.2, 0.02])
LEAST_SPREAD = np.array([0.02, 0.02, 0.008, 0.03, 0.03, 0.003])
IS_LENGTH = np.array([1, 1, 1, 0, 0, 1])
CORNERS_BEYOND = 0.45  # patch sides from the middle; no spot reaches so far
MIDDLE_WITHIN = 0.22  # patch sides from the middle; most spots cover this
OUTLIER_WEIGHT = 0.06  # halves the weight of a pixel that is four errors from the model


@dataclass(frozen=True, eq=False)
class Ellipses:
    """The outline of each spot, in the pixels of its patch.

    A spot too faint to show an outline has the usual one, at its place on the grid.

    Attributes
    ----------
    shapes : ndarray, shape (n, 6)
        x, y, radius, stretch, shear and the half width of the edge.
    noise : ndarray, shape (n,)
        The standard deviation of a pixel of each patch.
    usual_radius : float
        The radius of the clear spots.
    """

    shapes: Array
    noise: Array
    usual_radius: float

    def levels(self, side: int) -> Array:
        """For every pixel of every patch: its distance from the centre, as a share of the outline's."""
        levels = np.empty((len(self.shapes), side, side), np.float32)
        _draw_levels(self.shapes, levels)
        return levels


def fit_ellipses(patches: Array, places: Array, empty: Array, pitch: float) -> Ellipses:
    """Fit an outline to the spot in each patch.

    Parameters
    ----------
    patches : ndarray, shape (n, side, side)
        The signal around each feature.
    places : ndarray, shape (n, 2)
        The x and y at which the grid puts each spot in its patch.
    empty : ndarray of bool, shape (n,)
        Where nothing was printed. These outlines stay at their places.
    pitch : float
        The distance between neighbouring features, in pixels.

    Returns
    -------
    Ellipses
    """
    binning = max(patches.shape[1] // FIT_SIDE, 1)
    side = patches.shape[1] // binning
    pitch = pitch / binning
    binned = patches[:, : side * binning, : side * binning]
    if binning > 1:
        parts = (binned[:, y::binning, x::binning] for y, x in np.ndindex(binning, binning))
        binned = reduce(np.add, parts) / np.float32(binning**2)
    binned = np.ascontiguousarray(binned).reshape(len(patches), -1)
    places = (places - (binning - 1) / 2) / binning
    ground, noise, height = _rough(binned, side)
    units = np.where(IS_LENGTH, pitch, 1)

    def fit(rows: Array, usual: Array, spread: Array, steps: int) -> Array:
        means = np.c_[
            usual + np.pad(places[rows], [(0, 0), (0, SHAPE - 2)]), height[rows], np.zeros(len(rows)), ground[rows]
        ]
        fitted = np.zeros((len(rows), COUNT + 1))
        pixels = binned[rows]
        row_noise = noise[rows]

        def work(first: int, last: int) -> None:
            part = slice(first, last)
            _fit(pixels[part], side, pitch, means[part], spread, row_noise[part], steps, fitted[part])

        in_chunks(work, len(rows), CHUNK)
        fitted[:, :2] -= places[rows]
        return fitted

    strong = np.argsort(-height / noise * ~empty, kind="stable")[: max(len(binned) // 2, min(len(binned), 8))]
    strong = strong[:: -(-len(strong) // MOST_EXAMPLES)]
    usual = np.array(
        [0, 0, _first_radius(binned[strong], ground[strong], height[strong], side, pitch), 0, 0, 0.05 * pitch + 0.4]
    )
    spread = MOST_SPREAD * units
    examples = fit(strong, usual, MOST_SPREAD * units, 2 * STEPS)
    if len(clear := examples[examples[:, SCORE] > CLEAR_SCORE, :SHAPE]) >= LEAST_EXAMPLES:
        usual[RADIUS:] = np.median(clear, axis=0)[RADIUS:]
        spread = np.clip(MAD_TO_SD * np.median(np.abs(clear - usual), axis=0), LEAST_SPREAD * units, spread)
        spread[:2] = spread[:2].mean()
        spread[STRETCH : SHEAR + 1] = spread[STRETCH : SHEAR + 1].max()
    fitted = fit(np.arange(len(binned)), usual, spread, STEPS)
    is_found = (fitted[:, SCORE:] > FOUND_SCORE) & ~empty[:, None]
    shapes = np.where(is_found, fitted[:, :SHAPE], usual) * np.where(IS_LENGTH, binning, 1)
    shapes[:, :2] += places * binning + (binning - 1) / 2
    return Ellipses(shapes, noise * binning, float(usual[RADIUS] * binning))


def _rough(pixels: Array, side: int) -> tuple[Array, Array, Array]:
    """The ground and noise of each patch, from its corners, and the height of its middle."""
    distance = np.hypot(*(np.indices((side, side)) - (side - 1) / 2)).ravel() / side
    corners = np.sort(pixels[:, distance > CORNERS_BEYOND])
    low, ground, high = corners[:, np.array([16, 50, 84]) * corners.shape[1] // 100].T.astype(float)
    height = pixels[:, distance < MIDDLE_WITHIN].mean(axis=1) - ground
    # A patch has few corner pixels, so its own noise counts only where it is far above the usual.
    usual = max(float(np.median(high - low)) / 2, 1e-3 * float(np.abs(height).max()), 1e-30)
    return ground, np.maximum((high - low) / 3, usual), height


def _first_radius(pixels: Array, ground: Array, height: Array, side: int, pitch: float) -> float:
    """Where the mean profile of the strong spots falls to half of its top."""
    rings = np.hypot(*(np.indices((side, side)) - (side - 1) / 2)).ravel().astype(int)
    mean = np.median((pixels - ground[:, None]) / np.maximum(np.abs(height), 1e-30)[:, None], axis=0)
    profile = np.bincount(rings, mean) / np.bincount(rings)
    high = np.flatnonzero(profile[: side // 2] >= profile[: side // 2].max() / 2)
    return float(np.clip(high.max(initial=0) + 1, 0.12 * pitch, MOST_RADIUS * pitch))


@kernel
def _fit(
    pixels: Array, side: int, pitch: float, means: Array, spread: Array, noise: Array, steps: int, fitted: Array
) -> None:
    """Gauss-Newton with a prior, and with less weight on pixels far from the model. The last column is the score."""
    rows = np.empty((COUNT + 1) * TILE, np.float32)
    search = new_search(COUNT, GAUSS_NEWTON)
    normal = search.trial
    proposed = search.step
    # Tiles of x, y and value, of a fixed size, which lets the compiler turn every loop into vector code.
    tiles = np.empty((side * side // TILE + 1, 3 * TILE), np.float32)
    for index in range(len(pixels)):
        spot = fitted[index]
        spot[:COUNT] = means[index]
        count = _gather(
            pixels[index], side, spot[X], spot[Y], min(0.6 * pitch, 1.3 * spot[RADIUS] + 0.14 * pitch), tiles
        )
        restart(search)
        for _ in range(steps):
            error = np.hypot(noise[index], MISFIT * spot[HEIGHT])
            normal[:] = 0
            for tile in range(count):
                _derivatives(tiles[tile], spot, error, rows)
                _add_products(rows, normal)
            information = normal[HEIGHT, HEIGHT] - normal[GROUND, HEIGHT] ** 2 / normal[GROUND, GROUND]
            # A hollow middle is common. A dome is not, and would let a wide outline pass for a small spot.
            bowl = (0.8 if spot[RING] > 0 else 0.15) * abs(spot[HEIGHT]) / error + 0.1
            for i in range(COUNT):
                width = spread[i] if i < SHAPE else bowl if i == RING else 1e3
                normal[i, i] += 1 / width**2
                normal[COUNT, i] += (means[index, i] - spot[i]) / (width**2 * (1.0 if i < SHAPE else error))
            accept_trial(search)
            if not propose_step(search, steps + 1):
                break
            moved = 0.0
            for i in range(COUNT):
                step = min(max(proposed[i], -1.5 * spread[i]), 1.5 * spread[i]) if i < SHAPE else proposed[i] * error
                spot[i] += step
                moved = max(moved, abs(step) if i <= RADIUS else 0.0)
            for i in (X, Y):
                spot[i] = min(max(spot[i], means[index, i] - MOST_SHIFT * pitch), means[index, i] + MOST_SHIFT * pitch)
            for i in (STRETCH, SHEAR):
                spot[i] = min(max(spot[i], -MOST_STRETCH), MOST_STRETCH)
            spot[RADIUS] = min(max(spot[RADIUS], LEAST_RADIUS * pitch, 1.0), MOST_RADIUS * pitch)
            spot[EDGE] = min(max(spot[EDGE], LEAST_EDGE), MOST_EDGE * pitch)
            spot[SCORE] = spot[HEIGHT] / error * np.sqrt(max(information, 0.0))
            if moved < SETTLED_MOVE:
                break


@kernel
def _gather(pixels: Array, side: int, x: float, y: float, reach: float, tiles: Array) -> int:
    """The pixels within reach; returns the number of tiles. The last is filled up with places that do not count."""
    count = 0
    for row in range(side):
        for column in range(side):
            tile = tiles[count // TILE]
            place = count % TILE
            tile[place] = column
            tile[TILE + place] = row
            tile[2 * TILE + place] = pixels[row * side + column]
            count += (column - x) ** 2 + (row - y) ** 2 < reach**2
    tiles[count // TILE, count % TILE : TILE] = -1
    tiles[count // TILE, TILE + count % TILE : 2 * TILE] = tiles[count // TILE, 2 * TILE + count % TILE :] = 0
    return -(-count // TILE)


@kernel
def _add_products(rows: Array, normal: Array) -> None:
    for i in range(COUNT + 1):
        for j in range(i + 1):
            total = np.float32(0)
            first = np.uint64(i * TILE)
            second = np.uint64(j * TILE)
            for pixel in range(TILE):
                total += rows[first + np.uint64(pixel)] * rows[second + np.uint64(pixel)]
            normal[i, j] += total


@kernel
def _derivatives(tile: Array, spot: Array, error: float, rows: Array) -> None:
    """A weighted row for each parameter, and one for the residual. Heights are in units of the error."""
    one = np.float32(1)
    half = np.float32(0.5)
    x = np.float32(spot[X])
    y = np.float32(spot[Y])
    radius = np.float32(spot[RADIUS])
    stretch = np.float32(spot[STRETCH])
    shear = np.float32(spot[SHEAR])
    per_edge = np.float32(1 / spot[EDGE])
    height = np.float32(spot[HEIGHT] / error)
    ring = np.float32(spot[RING] / error)
    ground = np.float32(spot[GROUND])
    per_error = np.float32(1 / error)
    per_square = np.float32(1 / spot[RADIUS] ** 2)
    for pixel in range(TILE):
        dx, dy = tile[pixel] - x, tile[TILE + pixel] - y
        u = (one + stretch) * dx + shear * dy
        v = (one - stretch) * dy + shear * dx
        square = u * dx + v * dy + np.float32(1e-3)
        per_distance = one / np.sqrt(square)
        t = min(max((radius - square * per_distance) * per_edge, -one), one)
        inside = half + t * (np.float32(0.75) - np.float32(0.25) * t * t)
        bowl = min(square * per_square, one) - half
        level = height + ring * bowl
        residual = (tile[2 * TILE + pixel] - ground) * per_error - level * inside
        weight = (one if tile[pixel] >= 0 else np.float32(0)) / np.sqrt(
            one + np.float32(OUTLIER_WEIGHT) * residual * residual
        )
        slope = weight * level * np.float32(0.75) * (one - t * t) * per_edge
        rows[X * TILE + pixel] = slope * u * per_distance
        rows[Y * TILE + pixel] = slope * v * per_distance
        rows[RADIUS * TILE + pixel] = slope
        rows[EDGE * TILE + pixel] = -slope * t
        rows[STRETCH * TILE + pixel] = slope * half * (dy * dy - dx * dx) * per_distance
        rows[SHEAR * TILE + pixel] = -slope * dx * dy * per_distance
        rows[HEIGHT * TILE + pixel] = weight * inside
        rows[RING * TILE + pixel] = weight * inside * bowl
        rows[GROUND * TILE + pixel] = weight
        rows[COUNT * TILE + pixel] = weight * residual


@kernel
def _draw_levels(shapes: Array, levels: Array) -> None:
    for index in range(len(shapes)):
        x, y, radius, stretch, shear = shapes[index, :5].astype(np.float32)
        for row in range(levels.shape[1]):
            for column in range(levels.shape[2]):
                dx, dy = np.float32(column) - x, np.float32(row) - y
                square = dx * dx + dy * dy + stretch * (dx * dx - dy * dy) + np.float32(2) * shear * dx * dy
                levels[index, row, column] = np.sqrt(square) / radius
