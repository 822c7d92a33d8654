"""Which pixels of a patch belong to its spot: the contract, and the methods that draw an outline."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from spotcore.arrays.ellipses import Ellipses
from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel
from spotcore.core.plugins import Registry

DUST_SDS = 5.0  # above a spot's mean; noise alone all but never gets there
CLIP_SDS = 2.5  # while that mean and SD are estimated, so that the dust does not raise them
RADII = np.linspace(0.6, 1.5, 19)  # of the usual one


@dataclass(frozen=True, eq=False)
class Cutouts:
    """The spots of a block or more, each on a square a little wider than the pitch."""

    patches: Array  # (n, side, side), bright spots, all channels together
    ellipses: Ellipses

    @cached_property
    def distances(self) -> Array:
        """Of every pixel from its spot's centre."""
        dx, dy = np.arange(self.patches.shape[1], dtype=np.float32) - self.ellipses.shapes[:, :2].T[..., None].astype(
            np.float32
        )
        return np.asarray(np.sqrt(dx[:, None] ** 2 + dy[:, :, None] ** 2))


class Segmenter(Protocol):
    """A plugin of the group ``spotcore.segmenters``."""

    def segment(self, spots: Cutouts) -> Array:
        """A boolean mask for each patch."""


SEGMENTERS: Registry[Segmenter] = Registry("segmenters")


class EllipseSegmenter:
    """The fitted outline, less any dust. No pixel is in or out for its own noise, so faint spots stay unbiased."""

    def segment(self, spots: Cutouts) -> Array:
        masks = spots.ellipses.levels(spots.patches.shape[1]) <= 1
        _leave_out_dust(spots.patches.reshape(len(masks), -1), masks.reshape(len(masks), -1), spots.ellipses.noise)
        return masks


class FixedCircle:
    """A circle of the usual radius around each spot's centre."""

    def segment(self, spots: Cutouts) -> Array:
        return np.asarray(spots.distances <= spots.ellipses.usual_radius)


class AdaptiveCircle:
    """For each spot, the circle that best divides bright from dark."""

    def segment(self, spots: Cutouts) -> Array:
        radii = RADII * spots.ellipses.usual_radius
        centred = spots.patches - spots.patches.mean(axis=(1, 2), keepdims=True)
        contrasts = []
        for radius in radii:
            inside = spots.distances <= radius
            share = inside.mean(axis=(1, 2))
            contrasts.append((centred * inside).sum(axis=(1, 2)) / np.sqrt(np.maximum(share * (1 - share), 1e-9)))
        return np.asarray(spots.distances <= radii[np.argmax(contrasts, axis=0), None, None])


@kernel
def _leave_out_dust(patches: Array, masks: Array, noise: Array) -> None:
    for index in range(len(patches)):
        values = patches[index]
        mask = masks[index]
        limit = np.inf
        for reach in (CLIP_SDS, CLIP_SDS, DUST_SDS):
            count = total = squares = 0.0
            for pixel in range(len(values)):
                value = float(values[pixel] - values[0])
                used = mask[pixel] and values[pixel] <= limit
                count = count + used
                total = total + used * value
                squares = squares + used * value * value
            spread = np.sqrt(max(squares / count - (total / count) ** 2, noise[index] ** 2))
            limit = values[0] + total / count + reach * spread
        for pixel in range(len(values)):
            mask[pixel] &= values[pixel] <= limit
