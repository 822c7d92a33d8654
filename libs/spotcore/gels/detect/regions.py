"""The pictures of each shape that the texture model judges."""

import cv2
import numpy as np

from spotcore.core.arrays import Array
from spotcore.gels.model.scene import Scene
from spotcore.gels.model.shape import CENTRE, LOG_SIGMAS, PEAK, mean_sigma, render_each
from spotcore.imaging.filters import at, blur

SIDE = 14
REACH_SIGMAS = 2.5
REMAP_ROWS = 30_000  # OpenCV's limit is 32,767


def cut_regions(scene: Scene, shapes: Array) -> Array:
    """(n, 2, side, side): each shape on its background without its neighbours, and then as it lies among them.

    The second has the gel's scale, and the first one between that and the shape's own, so that size shows.
    Heights become the log of the contrast.
    """
    sigma = scene.gel.sigma
    step = 2 * REACH_SIGMAS * sigma / SIDE
    own_steps = step * np.sqrt(mean_sigma(shapes) / sigma)
    rest = blur(scene.unexplained(), 0.25 * sigma) + scene.background
    own = shapes.copy()
    own[:, CENTRE], own[:, LOG_SIGMAS] = (SIDE - 1) / 2, shapes[:, LOG_SIGMAS] - np.log(own_steps)[:, None]
    alone = _sampled(rest, shapes[:, CENTRE], own_steps) + render_each(own, SIDE)
    regions = np.stack([alone, _sampled(rest + scene.model, shapes[:, CENTRE], np.full(len(shapes), step))], axis=1)
    regions -= regions.min(axis=(2, 3), keepdims=True)
    texture = at(scene.texture, shapes[:, CENTRE])
    height = np.maximum(shapes[:, PEAK], texture)
    return np.asarray(regions * (np.log1p(height / texture) / height)[:, None, None, None], np.float32)


def _sampled(image: Array, centres: Array, steps: Array) -> Array:
    offsets = np.stack(np.meshgrid(*2 * [np.arange(SIDE) - (SIDE - 1) / 2]), axis=2).reshape(-1, 2)
    places = (centres[:, None] + steps[:, None, None] * offsets).astype(np.float32)
    values = np.empty(places.shape[:2], np.float32)
    for first in range(0, len(places), REMAP_ROWS):
        part = slice(first, first + REMAP_ROWS)
        values[part] = cv2.remap(image, places[part], None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return values.reshape(-1, SIDE, SIDE)
