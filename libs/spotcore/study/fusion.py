"""The mean of aligned gels. It does not look at the groups, and only unusually noisy gels count less."""

from dataclasses import dataclass, replace

import numpy as np

from spotcore.core.arrays import Array
from spotcore.spots.frame import Frame
from spotcore.study.engine import Fused, Warped


@dataclass(frozen=True, eq=False)
class Fusion:
    """Running sums, so that memory does not grow with the number of gels."""

    frame: Frame
    usual_contrast: float
    gels: int = 0
    # The first two are finer, as a gel is taken out of them again.
    sums: tuple[Array, ...] = (*np.zeros((2, 1, 1)), *np.zeros((3, 1, 1), np.int16))

    def plus(self, image: Warped, sign: int = 1) -> "Fusion":
        weight = image.weight * min(2 * image.contrast / self.usual_contrast, 1) ** 2
        terms = weight * image.signal, weight, image.weight > 0, image.weight > 0.5, image.saturated
        combine = np.add if sign > 0 else np.subtract
        return replace(self, gels=self.gels + sign, sums=tuple(map(combine, self.sums, terms)))

    def mean(self) -> Fused:
        total, weight, present, clear, saturated = self.sums
        # Where only a few smeared gels reach, the mean would be their smear.
        covered = (present >= self.gels / 2) & (weight > 1e-6) & ((clear > 0) | (present == self.gels))
        signal = np.divide(total, weight, out=np.full_like(total, np.nan), where=covered)
        return Fused(self.frame, signal.astype(np.float32), covered & (saturated > present / 2))
