"""A spot from four edges, by elliptic interpolation: a pixel's height is that of the ellipse that passes through it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel
from spotcore.synth.edges import BELL, DIFFUSION, GAUSSIAN, HALF, LEVELS, SIGMOID, SPLINE, edge_radii

LEFT, RIGHT, TOP, BOTTOM = range(4)
HALF_HEIGHT = np.sqrt(2 * np.log(2))  # radius of a Gaussian's half maximum, in sigmas
LIFELIKE_NUMBERS = 14
# The share of lifelike spots that take each template, and the ranges of its parameters before it is scaled.
LIFELIKE = (
    (GAUSSIAN, 0.35, (1, 1), (0, 0)),
    (GAUSSIAN, 0.1, (1, 1), (0, 0.6)),
    (DIFFUSION, 0.4, (0.8, 4.5), (1, 1)),
    (SPLINE, 0.04, (0, 0.1), (1, 1)),
    (BELL, 0.04, (1, 1), (1.8, 3)),
    (SIGMOID, 0.07, (1, 1), (2.5, 6)),
)


@dataclass(frozen=True, eq=False)
class Shapes:
    """``radii`` ends in (edge, level). ``boxiness`` above 0 squares the ellipses; below 0, pinches them."""

    radii: Array
    boxiness: Array

    @property
    def sigmas(self) -> Array:
        """Along x and y, of the Gaussian with the same width at half height."""
        half = self.radii[..., HALF] / HALF_HEIGHT
        return np.stack([half[..., [LEFT, RIGHT]].mean(axis=-1), half[..., [TOP, BOTTOM]].mean(axis=-1)], axis=-1)


def lifelike_shapes(uniform: Array, sigmas: Array) -> Shapes:
    """Spots as gels have them: one template all round, sides that differ a little, and often a tail upwards."""
    templates, shares, firsts, seconds = (np.array(column) for column in zip(*LIFELIKE, strict=True))
    kind = np.searchsorted(shares.cumsum(), uniform[..., 0] * shares.sum())
    first, second = (ends[kind, 0] + uniform[..., 1] * np.ptp(ends, axis=1)[kind] for ends in (firsts, seconds))
    edge = edge_radii(templates[kind], first, second)
    edge *= HALF_HEIGHT / edge[..., [HALF]]
    unevenness = 0.1 * uniform[..., [2]] * ndtri(uniform[..., 3:7].clip(0.01, 0.99))
    radii = edge[..., None, :] * np.exp(unevenness)[..., None]
    # Where the radius grows with the log of the height, the edge falls exponentially.
    fading = np.hypot(np.log(LEVELS), 0.5) - 0.5
    tail = (uniform[..., 7] < 0.35) * 0.7 * uniform[..., 8]
    wings = (uniform[..., 9] < 0.15) * 0.4 * uniform[..., 10]
    radii[..., TOP, :] += tail[..., None] * fading
    radii[..., [LEFT, RIGHT], :] += wings[..., None, None] * fading
    radii *= np.repeat(sigmas, 2, axis=-1)[..., None]
    return Shapes(radii, (uniform[..., 11] < 0.4) * (uniform[..., 12] + uniform[..., 13] - 0.9) * 0.6)


@kernel
def add_shape(radii: Array, boxiness: float, peak: float, dx: Array, dy: Array, image: Array) -> None:
    """Add one spot to a flat ``image``, whose pixels lie at the flat offsets ``dx`` and ``dy`` from its centre."""
    last = len(LEVELS) - 1
    inverse = np.empty((4, last + 1))
    for edge in range(4):
        for level in range(last + 1):
            inverse[edge, level] = 1 / radii[edge, level] ** 2
    level = last
    for pixel in range(len(image)):
        xx = dx[pixel] ** 2
        yy = dy[pixel] ** 2
        across, down = LEFT + (dx[pixel] > 0), TOP + (dy[pixel] > 0)
        # The next pixel's ellipse is near this one's, so the search walks on from there.
        inner = _squared_reach(xx * inverse[across, level], yy * inverse[down, level], boxiness)
        while level > 0 and inner < 1:
            level -= 1
            inner = _squared_reach(xx * inverse[across, level], yy * inverse[down, level], boxiness)
        outer = inner
        while level < last:
            outer = _squared_reach(xx * inverse[across, level + 1], yy * inverse[down, level + 1], boxiness)
            if outer < 1:
                break
            level = level + 1
            inner = outer
        if inner < 1:
            image[pixel] += peak
        elif level < last:
            near = np.sqrt(inner)
            far = np.sqrt(outer)
            share = (near - 1) * far / (near - far)
            image[pixel] += peak * (LEVELS[level] + share * (LEVELS[level + 1] - LEVELS[level]))


@kernel
def _squared_reach(across: float, down: float, boxiness: float) -> float:
    """1 on the ellipse, more outside it."""
    if boxiness == 0:
        return across + down
    return across + down - boxiness * across * down / (across + down + 1e-30)
