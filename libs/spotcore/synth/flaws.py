"""Flaws of the size of spots, which a detector can take for protein."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from spotcore.core.arrays import Array

REACH_SIGMAS = 14  # spot sigmas from its centre, within which every flaw lies

Flaw = Callable[[np.random.Generator, Array, Array], Array]  # from offsets in spot sigmas to a height near 1


def _precipitate(rng: np.random.Generator, x: Array, y: Array) -> Array:
    """A grain of stain, with a sharp and ragged edge."""
    angle = np.arctan2(y, x)
    edge = rng.uniform(0.7, 2) * (
        1 + sum(rng.normal(0, 0.15) * np.cos(k * angle + rng.uniform(0, 7)) for k in (2, 3, 5))
    )
    return np.asarray(expit((edge - np.hypot(x, y)) / rng.uniform(0.08, 0.2)))


def _speckles(rng: np.random.Generator, x: Array, y: Array) -> Array:
    grains = np.c_[rng.normal(0, 1.1, (7, 2)), rng.uniform(0.3, 0.5, 7), rng.uniform(0.4, 1, 7)][: rng.integers(3, 8)]
    drawn = [top * np.exp(-((x - a) ** 2 + (y - b) ** 2) / (2 * size**2)) for a, b, size, top in grains]
    return np.asarray(np.sum(drawn, axis=0))


def _bubble(rng: np.random.Generator, x: Array, y: Array) -> Array:
    rim = np.exp(-(((np.hypot(x, y) - rng.uniform(1.5, 5)) / rng.uniform(0.4, 0.9)) ** 2))
    return np.asarray(rim * (1 + rng.uniform(0, 0.7) * np.cos(np.arctan2(y, x))))


def _scratch(rng: np.random.Generator, x: Array, y: Array) -> Array:
    """Or a thick fibre: curved, and uneven along its length."""
    across = (y - rng.normal(0, 0.04) * x**2) / rng.uniform(0.5, 1.1)
    beads = 1 + rng.uniform(0, 0.4) * np.sin(x * rng.uniform(0.5, 1.5))
    return np.asarray(np.exp(-(across**2)) * beads * expit(2 * (rng.uniform(3, 11) - np.abs(x))))


def _tide_mark(rng: np.random.Generator, x: Array, y: Array) -> Array:
    """A dried drop or a fingerprint: a wide patch with a sharp edge."""
    depth = rng.uniform(4, 9) - np.hypot(x, rng.uniform(1, 2) * y) + 0.5 * np.sin(x + rng.uniform(0, 7))
    return np.asarray(0.3 * expit(4 * depth) * (0.5 + np.exp(-np.abs(depth))))


FLAWS: tuple[Flaw, ...] = (_precipitate, _precipitate, _speckles, _speckles, _bubble, _scratch, _tide_mark)


def draw_flaw(rng: np.random.Generator, dx: Array, dy: Array) -> Array:
    """One flaw of any kind, at any angle, over offsets in spot sigmas."""
    turned = (dx + 1j * dy) * np.exp(2j * np.pi * rng.random())
    return FLAWS[rng.integers(len(FLAWS))](rng, turned.real, turned.imag)
