"""What a patch holds, drawn from uniform numbers. The first spot of each patch is the one to be measured."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from spotcore.core.arrays import Array
from spotcore.synth import distortions
from spotcore.synth.distortions import CENTRE, SHIFT_SCALE_ROTATE, SIDE, random_distortions
from spotcore.synth.edges import random_edges
from spotcore.synth.shapes import HALF_HEIGHT, LIFELIKE_NUMBERS, Shapes, lifelike_shapes

SPOTS = 9  # the central one, and up to eight neighbours
BORDER = 6  # px; the paper centres neighbours within it
Draw = Callable[..., Array]  # uniform numbers of the shape (patches, *arguments)


@dataclass(frozen=True, eq=False)
class Contents:
    """Arrays are by patch, then by spot. A spot with a peak of 0 is absent."""

    shapes: Shapes
    xy: Array
    peak: Array
    distortion: tuple[Array, Array]
    ground: Array
    waviness: Array
    noise: Array
    lifelike: bool


def paper(draw: Draw) -> Contents:
    """Four independent edges for each spot, and up to eight neighbours centred in the border."""
    radii = random_edges(draw(SPOTS, 4, 3))
    # Neighbours take distinct eighths of the border.
    around = (np.argsort(draw(SPOTS - 1), axis=1) + draw(SPOTS - 1)) / 2
    along = around % 1 * (SIDE - 1)
    inwards = draw(SPOTS - 1) * (BORDER - 1)
    turned = (along - CENTRE + 1j * (inwards - CENTRE)) * 1j ** np.floor(around)
    xy = CENTRE + np.pad(np.stack([turned.real, turned.imag], axis=2), ((0, 0), (1, 0), (0, 0)))
    kind, parameters = random_distortions(draw(SPOTS, distortions.NUMBERS))
    parameters[:, 1:, :2] *= (kind[:, 1:] != SHIFT_SCALE_ROTATE)[..., None]  # a neighbour stays in the border
    height = np.maximum(0.9 * draw(), 1e-3)
    present = np.arange(SPOTS) <= (SPOTS * draw(1)).astype(int)
    return Contents(
        shapes=Shapes(radii, np.zeros(radii.shape[:2])),
        xy=xy,
        peak=height[:, None] * present,
        distortion=(kind, parameters),
        ground=(1 - height) * draw(),
        waviness=0.15 * height * draw(),
        noise=(draw() < 0.8) * np.sqrt(1e-4 + (0.02 - 1e-4) * draw()),
        lifelike=False,
    )


def lifelike(draw: Draw) -> Contents:
    """Spots as real gels have them, among close neighbours of any strength."""

    def normal(*shape: int) -> Array:
        return np.asarray(ndtri(draw(*shape).clip(0.005, 0.995)))

    size = 2.2 * 4.2 ** draw(1, 1) * np.exp(0.25 * normal(SPOTS, 1) * (np.arange(SPOTS) > 0)[:, None])
    shapes = lifelike_shapes(draw(SPOTS, LIFELIKE_NUMBERS), size * np.exp(0.2 * normal(SPOTS, 2)))
    radius = HALF_HEIGHT * shapes.sigmas.mean(axis=2)
    closest = (radius[:, :1] + radius) * (1.1 + 0.8 * draw(1))
    distance = closest + np.maximum(36 - closest, 0) * draw(SPOTS)
    direction = np.where(draw(SPOTS) < 0.2, np.pi * np.round(draw(SPOTS)), 2 * np.pi * draw(SPOTS))  # trains run level
    xy = distance[..., None] * np.stack([np.cos(direction), np.sin(direction)], axis=2)
    xy[:, 0] = 2.5 * draw(1) * normal(2)
    parameters = np.zeros((*distance.shape, distortions.NUMBERS - 2))
    parameters[..., 3] = normal(SPOTS) * np.where(draw(1) < 0.8, 0.25, 2.0)
    height = 0.1 + 0.7 * draw()
    strength = np.exp(draw(1) * normal(SPOTS) * (np.arange(SPOTS) > 0))
    return Contents(
        shapes=shapes,
        xy=CENTRE + xy,
        peak=height[:, None] * strength * (np.arange(SPOTS) <= (SPOTS * draw(1)).astype(int)),
        distortion=(np.full(distance.shape, SHIFT_SCALE_ROTATE), parameters),
        ground=0.2 * draw(),
        waviness=0.15 * height * draw() ** 2,
        noise=0.3 * height * draw() ** 1.5,
        lifelike=True,
    )


RECIPES = {"lifelike": lifelike, "paper": paper}
