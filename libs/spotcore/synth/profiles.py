"""Spots as real gels show them: flat or pointed, with halos, wings, tails and the shape of a drop."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel

# The columns of a table of spots. Lengths are pixels; the reach of a wing or tail is in sigmas.
COLUMNS = 20
X, Y, PEAK, SIGMA_X, SIGMA_Y, ANGLE, FLATNESS, HALO, CORE, DIAMOND, SKEW_X, SKEW_Y = range(12)
TAPER, BEND, CAP, WING, WING_SIDE, WING_REACH, TAIL, TAIL_REACH = range(12, COLUMNS)
HALF_HEIGHT_SQUARED = 2 * np.log(2)  # the squared radius of a Gaussian's half maximum, in sigmas
HALO_WIDTH = 2.0  # in sigmas
FAINTEST = 0.003  # of the peak: wings and tails are drawn out to this


@kernel
def draw_spots(spots: Array, image: Array, moments: Array) -> None:
    """Add the spots to the image. Each row of ``moments`` gets a spot's volume and the x and y of its core."""
    for index in range(len(spots)):
        spot = spots[index]
        core = 6.0 if spot[HALO] > 0 or spot[CAP] > 0 or spot[FLATNESS] < 1 else 4.5
        wing = spot[WING_REACH] * np.log(max(spot[WING] / FAINTEST, 1))
        tail = spot[TAIL_REACH] * np.log(max(spot[TAIL] / FAINTEST, 1))
        turn = abs(np.sin(spot[ANGLE])) * core
        across = max(core, wing) * spot[SIGMA_X] + turn * spot[SIGMA_Y]
        down = core * spot[SIGMA_Y] + turn * spot[SIGMA_X]
        up = max(down, tail * spot[SIGMA_Y])
        cos = np.cos(spot[ANGLE])
        sin = np.sin(spot[ANGLE])
        volume = weight = sum_x = sum_y = 0.0
        for row in range(max(int(spot[Y] - up), 0), min(int(spot[Y] + down) + 1, image.shape[0])):
            dy = row - spot[Y]
            reach = across if abs(dy) < 4 * spot[SIGMA_Y] else min(across, core * spot[SIGMA_X] + turn * spot[SIGMA_Y])
            for column in range(max(int(spot[X] - reach), 0), min(int(spot[X] + reach) + 1, image.shape[1])):
                dx = column - spot[X]
                height = _height(spot, (cos * dx + sin * dy) / spot[SIGMA_X], (cos * dy - sin * dx) / spot[SIGMA_Y])
                image[row, column] += spot[PEAK] * height
                volume += height
                if height > 0.1:
                    weight += height
                    sum_x += height * dx
                    sum_y += height * dy
        moments[index, 0] = spot[PEAK] * volume
        moments[index, 1] = spot[X] + sum_x / max(weight, 1e-9)
        moments[index, 2] = spot[Y] + sum_y / max(weight, 1e-9)


@kernel
def _height(spot: Array, u: float, v: float) -> float:
    """About 1 at the centre. ``u`` and ``v`` are in sigmas, and ``v`` grows down the gel."""
    v += spot[BEND] * u * u / (4 + u * u)
    side = u / np.sqrt(1 + u * u)
    below = v / np.sqrt(1 + v * v)
    u *= 1 + spot[SKEW_X] * side + spot[TAPER] * below
    v *= 1 + spot[SKEW_Y] * below
    square = u * u + v * v + spot[DIAMOND] * u * u * v * v / (0.5 + u * u + v * v)
    height = 0.0
    if square < 40:
        height = np.exp(-np.log(2) * (square / HALF_HEIGHT_SQUARED) ** spot[FLATNESS])
    fringe = 0.0
    if spot[HALO] > 0:
        fringe += spot[HALO] * np.exp(-square / (2 * HALO_WIDTH**2))
    if spot[CAP] > 0:
        fringe += spot[CAP] * np.exp(-(((u * u / 2 + (v + 1.3) ** 2) / 1.8) ** 1.5))
    if spot[WING] > 0 and abs(v) < 4:
        fringe += (
            spot[WING] * (1 + spot[WING_SIDE] * side) * np.exp(-np.sqrt(1 + u * u) / spot[WING_REACH] - 0.8 * v * v)
        )
    if spot[TAIL] > 0 and v < 0 and abs(u) < 4:
        fringe += spot[TAIL] * np.exp(v / spot[TAIL_REACH] - 0.7 * u * u) * -below
    height += fringe * (1 - height)
    if spot[CORE] != 0 and square < 6:  # pointed above 0, and hollow below
        height *= 1 + spot[CORE] * np.exp(-1.5 * square)
    return height
