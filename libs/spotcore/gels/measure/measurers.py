"""The built-in ways to put a volume on spots whose places the joint fit has settled."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.gels.model.scene import Scene
from spotcore.gels.model.shape import CENTRE, PEAK, gaussians, mean_sigma, render, sigmas
from spotcore.gels.prepare.background import smooth_ground
from spotcore.imaging.filters import blur, crop, nearest_pixels

PATCH_SIGMAS, OUTLINE_SIGMAS = 5.5, 3.0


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
