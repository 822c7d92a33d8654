"""The six edge templates. An edge is kept as its distance from the centre at each of a fixed set of heights."""

from functools import cache

import numpy as np
from scipy.special import chndtr

from spotcore.core.arrays import Array

# From the top down, closer together at both ends, where edges curve most.
LEVELS = np.r_[(1 + np.cos(np.linspace(0, np.pi, 45)[:-1])) / 2, 4e-4, 1e-4]
HALF = 22  # the index of the level 0.5

TEMPLATES = ("gaussian", "diffusion", "spline", "bell", "sigmoid", "cosine")
GAUSSIAN, DIFFUSION, SPLINE, BELL, SIGMOID, COSINE = range(len(TEMPLATES))
# Lowest and highest value of each template's two parameters, for edges 28 px long.
RANGES = np.array(
    [
        [[2, 15], [0, 5]],  # sigma, flat radius
        [[3.5, 8], [0.2, 10]],  # source radius, diffusion
        [[0, 5], [5, 35]],  # flat radius, length of the fall
        [[2, 20], [1.2, 8]],  # half width, steepness
        [[0.5, 1], [1, 20]],  # steepness, half width
        [[2, 20], [0, 10]],  # length of the fall, flat radius
    ]
)


def edge_radii(template: Array, first: Array, second: Array) -> Array:
    """For arrays of templates and parameters, the radius at each of LEVELS, as a last axis. Each edge starts at 1."""
    radii = np.empty((*template.shape, len(LEVELS)))
    for number, inverse in enumerate((_gaussian, _diffusion, _spline, _bell, _sigmoid, _cosine)):
        chosen = template == number
        radii[chosen] = inverse(first[chosen][:, None], second[chosen][:, None])
    return np.maximum(radii, 1e-3)


def random_edges(uniform: Array) -> Array:
    """Edges from three uniform numbers each, along the last axis: any template, anywhere in its ranges."""
    template = (uniform[..., 0] * len(TEMPLATES)).astype(int)
    low, high = RANGES[template, :, 0], RANGES[template, :, 1]
    parameters = low + uniform[..., 1:] * (high - low)
    return edge_radii(template, parameters[..., 0], parameters[..., 1])


def _gaussian(sigma: Array, flat: Array) -> Array:
    return np.asarray(flat + sigma * np.sqrt(-2 * np.log(LEVELS)))


def _diffusion(source: Array, diffusion: Array) -> Array:
    table = _diffusion_table()
    place = np.clip(source[:, 0] * 10, 1, len(table) - 1.001)
    below = place.astype(int)
    share = (place % 1)[:, None]
    return np.asarray(np.sqrt(diffusion) * ((1 - share) * table[below] + share * table[below + 1]))


@cache
def _diffusion_table() -> Array:
    """Diffusion out of a ball has no inverse in closed form: radii for a source radius of 0.0, 0.1, ..., 9."""
    r = np.linspace(0, 16, 400)
    heights = [chndtr(max(source, 0.1) ** 2 / 2, 3, r**2 / 2) for source in np.arange(91) / 10]
    return np.array([np.interp(-LEVELS, -height / height[0], r) for height in heights])


def _spline(flat: Array, length: Array) -> Array:
    return np.asarray(flat + length * np.where(LEVELS > 0.5, np.sqrt((1 - LEVELS) / 2), 1 - np.sqrt(LEVELS / 2)))


def _bell(width: Array, steepness: Array) -> Array:
    return np.asarray(width * (1 / LEVELS - 1) ** (0.5 / steepness))


def _sigmoid(steepness: Array, width: Array) -> Array:
    return np.asarray(width + np.log((1 + np.exp(-steepness * width)) / LEVELS - 1) / steepness)


def _cosine(length: Array, flat: Array) -> Array:
    return np.asarray(flat + length * np.arccos(2 * LEVELS - 1) / np.pi)
