"""The shape of a spot: twelve parameters that cover tilt, tails, drops and flat or pointed tops.

With u and v the offsets from the centre in sigmas, s(t) = t / sqrt(1 + t^2) and g(t) = t^2 / (9 + t^2):

    U = u (1 - skew_x s(u) - taper s(v)) / (1 + wings (g(u) - 0.13))
    V = v (1 - skew_y s(v)) / (1 + tail g(min(v, 0)))
    q = (U^2 + V^2) / 2 - tilt U V              E = exp(-k q)
    height = peak (1 + c) E / (1 + c E)         c = exp(flatness) - 1,  k = log2(2 + c)

With the last seven at zero this is a Gaussian. k and the 0.13 keep the width at half height as it was.
"""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel
from spotcore.gels.records import PARAMETERS

PEAK, X, Y, LOG_SX, LOG_SY, TILT, SKEW_X, SKEW_Y, FLAT, TAPER, WINGS, TAIL = range(len(PARAMETERS))
COUNT = len(PARAMETERS)
CENTRE, LOG_SIGMAS, FORM = slice(X, Y + 1), slice(LOG_SX, LOG_SY + 1), slice(LOG_SX, COUNT)

# Pixels are handled in tiles of a fixed size, which lets the compiler turn every loop into vector code.
TILE_WIDTH, TILE_HEIGHT = 16, 8
TILE = TILE_WIDTH * TILE_HEIGHT
NEGLIGIBLE = 0.05  # in units of the working image's noise
ZERO, HALF, ONE, TWO, NINE, G_AT_HALF_HEIGHT = (np.float32(value) for value in (0, 0.5, 1, 2, 9, 0.13))


def gaussians(peak: Array, xy: Array, sigma: Array | float) -> Array:
    spots = np.zeros((len(xy), COUNT))
    spots[:, PEAK], spots[:, CENTRE], spots[:, LOG_SIGMAS] = peak, xy, np.log(sigma).reshape(-1, 1)
    return spots


def sigmas(spots: Array) -> Array:
    return np.asarray(np.exp(spots[:, LOG_SIGMAS]))


def mean_sigma(spots: Array) -> Array:
    return np.asarray(np.exp(spots[:, LOG_SIGMAS].mean(axis=1)))


def principal_sigmas(spots: Array) -> tuple[Array, Array]:
    """Sigma along the longest and the shortest axis."""
    (sx, sy), tilt = sigmas(spots).T, spots[:, TILT]
    middle, half_gap = (sx**2 + sy**2) / 2, np.hypot((sx**2 - sy**2) / 2, tilt * sx * sy)
    return np.sqrt((middle + half_gap) / (1 - tilt**2)), np.sqrt((middle - half_gap) / (1 - tilt**2))


@kernel
def fill_tile(spot: Array, left: float, top: float, rows: Array) -> None:
    """Write the derivative by each parameter, TILE values each, into ``rows``. The first is the shape itself."""
    peak, tilt, taper = np.float32(spot[PEAK]), np.float32(spot[TILT]), np.float32(spot[TAPER])
    skew_x, skew_y = np.float32(spot[SKEW_X]), np.float32(spot[SKEW_Y])
    wings, tail = np.float32(spot[WINGS]), np.float32(spot[TAIL])
    per_sx, per_sy = np.float32(np.exp(-spot[LOG_SX])), np.float32(np.exp(-spot[LOG_SY]))
    x0, y0 = np.float32(left - spot[X]), np.float32(top - spot[Y])
    c = np.float32(np.exp(spot[FLAT]) - 1)
    k = np.float32(np.log2(2.0 + c))
    k_slope = np.float32((1.0 + c) / ((2.0 + c) * np.log(2.0)))
    for i in range(TILE):
        u = (x0 + np.float32(np.int32(i & (TILE_WIDTH - 1)))) * per_sx
        v = (y0 + np.float32(np.int32(i >> 4))) * per_sy
        ru, rv = ONE / np.sqrt(ONE + u * u), ONE / np.sqrt(ONE + v * v)
        su, sv = u * ru, v * rv
        mu, mv = ONE - skew_x * su - taper * sv, ONE - skew_y * sv
        up = min(v, ZERO)
        gu, gv = u * u / (NINE + u * u), up * up / (NINE + up * up)
        du, dv = ONE / (ONE + wings * (gu - G_AT_HALF_HEIGHT)), ONE / (ONE + tail * gv)
        big_u, big_v = u * mu * du, v * mv * dv
        q = HALF * (big_u * big_u + big_v * big_v) - tilt * big_u * big_v
        # exp(-kq) as (1 / series(kq / 8))^8: the library's exp does not vectorise.
        t = min(k * q, np.float32(30)) * np.float32(0.125)
        series = np.float32(1 / 24) + t * np.float32(1 / 120)
        e = ONE / (ONE + t * (ONE + t * (HALF + t * (np.float32(1 / 6) + t * series))))
        e *= e
        e *= e
        e *= e
        damp = ONE / (ONE + c * e)
        height = (ONE + c) * e * damp
        by_q = peak * k * height * damp
        a, b = by_q * (big_u - tilt * big_v) * du, by_q * (big_v - tilt * big_u) * dv
        by_u = a * (mu - skew_x * su * ru * ru - mu * du * wings * TWO * gu * (ONE - gu))
        by_v = b * (mv - skew_y * sv * rv * rv - mv * dv * tail * TWO * gv * (ONE - gv))
        by_v -= a * u * taper * rv * rv * rv
        rows[PEAK * TILE + i] = height
        rows[X * TILE + i] = by_u * per_sx
        rows[Y * TILE + i] = by_v * per_sy
        rows[LOG_SX * TILE + i] = by_u * u
        rows[LOG_SY * TILE + i] = by_v * v
        rows[TILT * TILE + i] = by_q * big_u * big_v
        rows[SKEW_X * TILE + i] = a * u * su
        rows[SKEW_Y * TILE + i] = b * v * sv
        rows[FLAT * TILE + i] = peak * height * damp * (ONE - e - q * k_slope)
        rows[TAPER * TILE + i] = a * u * sv
        rows[WINGS * TILE + i] = a * big_u * (gu - G_AT_HALF_HEIGHT)
        rows[TAIL * TILE + i] = b * big_v * gv


@kernel
def _stretched(reach: float, tail: float, level: np.float32) -> float:
    """The t at which t / (1 + tail (g(t) - level)) comes to ``reach``."""
    t = reach
    for _ in range(3):
        t = reach * (1 + tail * (t * t / (9 + t * t) - float(level)))
    return t


@kernel
def extent(spot: Array, level: float) -> tuple[int, int, int, int]:
    """Left, right, top and bottom (exclusive) of the box outside which the spot is below ``level`` of its peak."""
    flat = spot[FLAT]
    reach = np.sqrt(2 * (flat - np.log(level)) / np.log2(1 + np.exp(flat)) / (1 - spot[TILT] ** 2))
    sx, sy = np.exp(spot[LOG_SX]), np.exp(spot[LOG_SY])
    narrowest = 1 - 0.5 * abs(spot[TAPER])
    return (
        int(np.floor(spot[X] - sx * _stretched(reach / (narrowest + spot[SKEW_X]), spot[WINGS], G_AT_HALF_HEIGHT))) + 1,
        int(np.floor(spot[X] + sx * _stretched(reach / (narrowest - spot[SKEW_X]), spot[WINGS], G_AT_HALF_HEIGHT))) + 1,
        int(np.floor(spot[Y] - sy * _stretched(reach / (1 + spot[SKEW_Y]), spot[TAIL], ZERO))) + 1,
        int(np.floor(spot[Y] + sy * reach / (1 - spot[SKEW_Y]))) + 1,
    )


@kernel
def draw(spots: Array, image: Array) -> None:
    """Add the spots to a float32 image."""
    rows = np.empty(COUNT * TILE, np.float32)
    for index in range(len(spots)):
        spot = spots[index]
        peak = np.float32(spot[PEAK])
        left, right, top, bottom = extent(spot, max(NEGLIGIBLE / (abs(spot[PEAK]) + 10 * NEGLIGIBLE), 1e-4))
        for y in range(max(top, 0), min(bottom, image.shape[0]), TILE_HEIGHT):
            for x in range(max(left, 0), min(right, image.shape[1]), TILE_WIDTH):
                fill_tile(spot, float(x), float(y), rows)
                for j in range(min(TILE_HEIGHT, image.shape[0] - y)):
                    for i in range(min(TILE_WIDTH, image.shape[1] - x)):
                        image[y + j, x + i] += peak * rows[j * TILE_WIDTH + i]


def render(spots: Array, shape: tuple[int, ...]) -> Array:
    """The sum of the spots as an image."""
    image = np.zeros(shape, np.float32)
    draw(np.ascontiguousarray(spots), image)
    return image


def render_each(spots: Array, side: int) -> Array:
    """Every spot on a square of its own."""
    images = np.zeros((len(spots), side, side), np.float32)
    _draw_each(np.ascontiguousarray(spots), images)
    return images


@kernel
def _draw_each(spots: Array, images: Array) -> None:
    for index in range(len(spots)):
        draw(spots[index : index + 1], images[index])


@kernel
def _integrate(spots: Array, model: Array, sums: Array) -> None:
    rows = np.empty(COUNT * TILE, np.float32)
    for index in range(len(spots)):
        spot = spots[index]
        left, right, top, bottom = extent(spot, 2e-4)
        for y in range(top, bottom, TILE_HEIGHT):
            for x in range(left, right, TILE_WIDTH):
                fill_tile(spot, float(x), float(y), rows)
                for pixel in range(TILE):
                    column, row, height = x + (pixel & (TILE_WIDTH - 1)), y + (pixel >> 4), rows[pixel]
                    sums[index, 0] += height
                    sums[index, 1] += height * column
                    sums[index, 2] += height * row
                    if height > 0.01 and 0 <= row < model.shape[0] and 0 <= column < model.shape[1]:
                        own = abs(spot[PEAK]) * height
                        others = max(model[row, column] - spot[PEAK] * height, 0.0)
                        sums[index, 3] += height * others / (own + others + NEGLIGIBLE)


def integrate(spots: Array, model: Array) -> tuple[Array, Array, Array]:
    """Volume for a peak of 1, centre of mass, and the share of the signal under each spot that is its neighbours'."""
    sums = np.zeros((len(spots), 4))
    _integrate(np.ascontiguousarray(spots), model, sums)
    return sums[:, 0], sums[:, 1:3] / sums[:, :1], sums[:, 3] / sums[:, 0]
