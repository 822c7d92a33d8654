"""Ways to put a volume on spots whose places the joint fit has settled."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.errors import PluginError
from spotcore.core.plugins import Registry
from spotcore.spots.background import smooth_ground
from spotcore.spots.filters import blur, crop, nearest_pixels
from spotcore.spots.models.fit import MODELS, fit_spots
from spotcore.spots.scene import Scene
from spotcore.spots.shape import CENTRE, PEAK, gaussians, mean_sigma, render, sigmas

PATCH_SIGMAS, OUTLINE_SIGMAS = 5.5, 3.0


class Measurer(Protocol):
    """A plugin of the group ``spotcore.measurers``."""

    def volumes(self, scene: Scene) -> Array:
        """For each of ``scene.spots``, the sum of its part of ``scene.gel.signal``."""


MEASURERS: Registry[Measurer] = Registry("measurers")


def load_measurer(name: str | Measurer) -> Measurer:
    """A measurer, or any spot model as one."""
    if not isinstance(name, str):
        return name
    if name in MEASURERS.names():
        return MEASURERS.load(name)
    if name not in MODELS.names():
        raise PluginError(name, "not a measurer", f"Choose from: {', '.join(MEASURERS.names() + MODELS.names())}.")
    return PatchMeasurer(lambda patches: fit_spots(patches, name).volume)


class JointMeasurer:
    def volumes(self, scene: Scene) -> Array:
        return np.asarray(scene.spots[:, PEAK] * scene.area)


class OutlineMeasurer:
    """As other programs do it: the pixels in a watershed outline, above a background read from below."""

    def volumes(self, scene: Scene) -> Array:
        from skimage.segmentation import watershed

        gel, spots = scene.gel, scene.spots
        markers = np.zeros(gel.signal.shape, np.int32)
        markers[nearest_pixels(spots[:, CENTRE], markers.shape)] = np.arange(1, len(spots) + 1)
        near = render(gaussians(np.full(len(spots), 100), spots[:, CENTRE], mean_sigma(spots)), markers.shape)
        smooth = blur(gel.signal, 0.5 * gel.sigma)
        labels = watershed(-smooth, markers, mask=near > 100 * np.exp(-(OUTLINE_SIGMAS**2) / 2))
        above = gel.signal - smooth_ground(blur(gel.signal, gel.sigma), 1.5 * gel.sigma)
        return np.bincount(labels.ravel(), above.ravel(), len(spots) + 1)[1:]


@dataclass(frozen=True)
class PatchMeasurer:
    """Measures each spot on a patch from which the joint fit has taken the neighbours and the background."""

    measure: Callable[[Array], Array]

    def volumes(self, scene: Scene) -> Array:
        residual, volumes = scene.unexplained(), np.zeros(len(scene.spots))
        reaches = 2 * np.ceil(PATCH_SIGMAS * sigmas(scene.spots).max(axis=1) / 2).astype(int)
        for reach in np.unique(reaches):
            patches = []
            for spot in scene.spots[reaches == reach]:
                around = np.nan_to_num(crop(residual, spot[CENTRE], reach))
                spot[CENTRE] += reach - np.rint(spot[CENTRE])
                patches.append(around + render(spot[None], around.shape))
            volumes[reaches == reach] = self.measure(np.array(patches))
        return volumes
