"""The eleven spot models. Each is a radial profile on an ellipse of 2 to 4 widths.

A profile is 1 at r = 0 and about 1/2 at r = 1. For each radius in ``r`` it fills three rows of ``out``: the height,
its slope by r, and its slope by the shape parameter.
"""

import math

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel
from spotcore.spots.models.profiles import ASYMMETRIC, SYMMETRIC, TAILED, SpotModel

LN2 = math.log(2)
ROOT_PI = math.sqrt(math.pi)


@kernel
def _gaussian(r: Array, flat: float, out: Array) -> None:
    stretch = 1 / (1 - flat)
    for i in range(len(r)):
        t = max(r[i] - flat, 0.0) * stretch
        height = math.exp(-LN2 * t * t) if t < 7 else 0.0
        slope = -2 * LN2 * t * height * stretch
        out[0, i] = height
        out[1, i] = slope
        out[2, i] = slope * (t - 1)


@kernel
def _pi(r: Array, flat: float, out: Array) -> None:
    stretch = 1 / (1 - flat)
    for i in range(len(r)):
        t = min(max(r[i] - flat, 0.0) * stretch, 2.0)
        slope = -min(t, 2 - t) * stretch
        out[0, i] = 1 - t * t / 2 if t < 1 else (2 - t) ** 2 / 2
        out[1, i] = slope
        out[2, i] = slope * (t - 1)


@kernel
def _bell(r: Array, steepness: float, out: Array) -> None:
    for i in range(len(r)):
        log = math.log(r[i])
        height = 1 / (1 + math.exp(2 * steepness * log))
        bend = -2 * height * (1 - height)
        out[0, i] = height
        out[1, i] = bend * steepness / r[i]
        out[2, i] = bend * log


@kernel
def _sigmoid(r: Array, steepness: float, out: Array) -> None:
    rim = math.exp(-steepness)
    for i in range(len(r)):
        logistic = 1 / (1 + math.exp(min(steepness * (r[i] - 1), 40.0)))
        bend = -(1 + rim) * logistic * (1 - logistic)
        out[0, i] = (1 + rim) * logistic
        out[1, i] = bend * steepness
        out[2, i] = bend * (r[i] - 1) - rim * logistic


@kernel
def _diffusion(r: Array, source: float, out: Array) -> None:
    scale = math.sqrt(4 * LN2 + 0.7 * source**2)
    rim = math.exp(-(source**2) / 4) / ROOT_PI
    top = math.erf(source / 2) - source * rim
    top_slope = rim * source**2 / 2
    for i in range(len(r)):
        reach = max(scale * r[i], 1e-3)
        plus = (source + reach) / 2
        minus = (source - reach) / 2
        if minus < -5:
            out[0, i] = out[1, i] = out[2, i] = 0.0
            continue
        far = math.exp(-plus * plus) / ROOT_PI if plus < 6 else 0.0
        near = math.exp(-minus * minus) / ROOT_PI
        height = ((math.erf(plus) if plus < 6 else 1.0) + math.erf(minus)) / 2 + (far - near) / reach
        by_reach = (far - near) * (0.5 - 1 / reach**2) - (plus * far + minus * near) / reach
        by_source = (far + near) / 2 + (minus * near - plus * far) / reach + by_reach * r[i] * 0.7 * source / scale
        out[0, i] = height / top
        out[1, i] = by_reach * scale / top
        out[2, i] = (by_source - height * top_slope / top) / top


# The lowest, first and highest value of each profile's shape parameter.
FLAT_TOP = (0.0, 0.2, 0.9)  # the radius of the plateau, in widths
BELL = (0.8, 2.0, 10.0)  # steepness
SIGMOID = (1.0, 4.0, 30.0)  # steepness
SOURCE_RADIUS = (0.5, 3.0, 14.0)  # of the disc from which the protein diffuses, in diffusion lengths

GAUSSIAN = SpotModel(_gaussian, SYMMETRIC)
DIFFUSION = SpotModel(_diffusion, SYMMETRIC, SOURCE_RADIUS)
THREE_GAUSSIANS = SpotModel(_gaussian, TAILED)
FOUR_GAUSSIANS = SpotModel(_gaussian, ASYMMETRIC)
FOUR_GAUSSIANS_FLAT = SpotModel(_gaussian, ASYMMETRIC, FLAT_TOP)
PI = SpotModel(_pi, SYMMETRIC)
PI_FLAT = SpotModel(_pi, SYMMETRIC, FLAT_TOP)
BELL_SYMMETRIC = SpotModel(_bell, SYMMETRIC, BELL)
BELL_ASYMMETRIC = SpotModel(_bell, ASYMMETRIC, BELL)
SIGMOID_SYMMETRIC = SpotModel(_sigmoid, SYMMETRIC, SIGMOID)
SIGMOID_ASYMMETRIC = SpotModel(_sigmoid, ASYMMETRIC, SIGMOID)
