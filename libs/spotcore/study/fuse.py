"""The third stage: the mean of the aligned gels. It does not look at the groups, and only noisy gels count less."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np

from spotcore.core.arrays import Array, thinned
from spotcore.core.threads import serial_blas
from spotcore.imaging.filters import blur, shrink
from spotcore.imaging.frame import Frame
from spotcore.matching.warp import Warp
from spotcore.study.context import Context
from spotcore.study.engine import Fused, Warped
from spotcore.study.images import StudyImages

ENOUGH_GELS = 0.5  # the share of the gels that must show a place for it to be analysed
SEAM_WEIGHT = 0.5  # below this weight a gel is smeared or fading out
NOISY = 4.0  # times a gel's usual roughness; a stretch beyond that is damaged, for crowded spots stay under it
ROUGHNESS_BLOCK_PX = 8


@serial_blas
def fuse_gels(context: Context, images: StudyImages, warps: Mapping[int, Warp], frame: Frame) -> "Fusion":
    """Add up aligned images, one at a time.

    Parameters
    ----------
    context : Context
        The engine.
    images : StudyImages
        The study's scans.
    warps : mapping of int to Warp
        From the reference to each image that takes part, by its place in ``images``.
    frame : Frame
        The reference's working pixels.

    Returns
    -------
    Fusion
        The sums, whose ``mean()`` is the fused image.
    """

    def warped(index: int) -> Warped:
        return context.engine.warp_image(images.scans[index], warps[index], frame)

    fusion = Fusion(frame, float(np.median([survey.contrast for survey in images.surveys])))
    for image in context.each("Fusing the gels", warped, list(warps)):
        fusion = fusion.plus(image)
    return fusion


@dataclass(frozen=True, eq=False)
class Fusion:
    """Running sums, so that memory does not grow with the number of gels."""

    frame: Frame
    usual_contrast: float
    gels: int = 0
    # The first two are finer, as a gel is taken out of them again.
    sums: tuple[Array, ...] = (*np.zeros((2, 1, 1)), *np.zeros((3, 1, 1), np.int16))

    def plus(self, image: Warped, sign: int = 1) -> "Fusion":
        weight = image.weight * _intactness(image) * min(2 * image.contrast / self.usual_contrast, 1) ** 2
        terms = weight * image.signal, weight, image.weight > 0, image.weight > SEAM_WEIGHT, image.saturated
        combine = np.add if sign > 0 else np.subtract
        return replace(self, gels=self.gels + sign, sums=tuple(map(combine, self.sums, terms)))

    def mean(self, least_share: float = ENOUGH_GELS) -> Fused:
        """The fused image, wherever at least this share of the gels reach."""
        total, weight, present, clear, saturated = self.sums
        # Where only a few smeared gels reach, the mean would be their smear.
        covered = (present >= least_share * self.gels) & (weight > 1e-6) & ((clear > 0) | (present == self.gels))
        signal = np.divide(total, weight, out=np.full_like(total, np.nan), where=covered)
        return Fused(self.frame, signal.astype(np.float32), covered & (saturated > present / 2))


def _intactness(image: Warped) -> Array:
    """1, but less where the pixels are far rougher than on the rest of that gel, as in a damaged stretch."""
    smooth = blur(image.signal, 1.0)
    # A spot's own curvature is a share of its height, and is not roughness.
    rough = np.maximum(np.abs(image.signal - smooth) - 0.25 * np.abs(smooth), 0)
    blocks = blur(shrink(rough, ROUGHNESS_BLOCK_PX), 1.0)
    on_gel = shrink(image.weight, ROUGHNESS_BLOCK_PX) > 0
    usual = float(np.quantile(thinned(blocks)[thinned(on_gel)], 0.25)) if on_gel.any() else 0.0
    limit = np.float32(max(NOISY * usual, 0.02))  # a fiftieth of a strong spot harms nothing
    share = (limit / np.maximum(blocks, limit)) ** 2
    return np.asarray(cv2.resize(cv2.erode(share, np.ones((3, 3), np.uint8)), image.signal.shape[::-1]))
