"""A scan made ready for fitting: binned until its spots are a few pixels wide, with its noise and its masks."""

from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array, thinned
from spotcore.gels.model.shape import CENTRE, LOG_SIGMAS, PEAK
from spotcore.gels.prepare.background import smooth_ground
from spotcore.gels.prepare.dust import find_dust
from spotcore.gels.prepare.noise import pixel_noise
from spotcore.gels.prepare.off_gel import find_off_gel
from spotcore.gels.prepare.size import typical_sigma
from spotcore.imaging.filters import at, blur, fill, grow, shrink
from spotcore.imaging.frame import Frame
from spotcore.scans.scan import Scan

WORKING_SIGMA = 2.0  # binning stops before typical spots get smaller than this


@dataclass(frozen=True, eq=False)
class Gel:
    """Lengths are working pixels. Heights count ``unit``s of signal, one of which is the typical pixel's noise."""

    name: str
    frame: Frame
    unit: float
    sigma: float
    ceiling: float
    signal: Array  # dust and gaps are painted over
    noise: Array
    saturated: Array
    dust: Array
    outside: Array  # not gel: wedges, clips, labels, edges, and pixels without a number
    smear: Array  # the height of unfocused protein along the sides

    def covers(self, xy: Array) -> Array:
        inside = ((xy > -0.5) & (xy < np.array(self.signal.shape[::-1]) - 0.5)).all(axis=1)
        return np.asarray(inside & ~at(self.outside, xy))

    def above_ground(self) -> Array:
        """The signal without its smooth ground, for fusing and for pictures."""
        signal = fill(self.signal, self.outside, self.sigma)
        return np.asarray(signal - smooth_ground(blur(signal, self.sigma), 2 * self.sigma))

    def spots_to_scan(self, spots: Array) -> Array:
        spots = spots.copy()
        spots[:, PEAK] *= self.unit
        spots[:, CENTRE] = self.frame.to_scan(spots[:, CENTRE])
        spots[:, LOG_SIGMAS] += np.log(self.frame.binning)
        return spots

    def spots_from_scan(self, spots: Array) -> Array:
        spots = spots.copy()
        spots[:, PEAK] /= self.unit
        spots[:, CENTRE] = self.frame.from_scan(spots[:, CENTRE])
        spots[:, LOG_SIGMAS] -= np.log(self.frame.binning)
        return spots


def prepare(scan: Scan, frame: Frame | None = None) -> Gel:
    """``frame`` is for an image that is already binned, such as a fusion of gels."""
    frame = frame or Frame((scan.signal.shape[0], scan.signal.shape[1]))
    gaps = np.isnan(scan.signal)
    signal = fill(scan.signal, gaps, 2.0)
    sigma = typical_sigma(signal)
    binning = max(min(int(sigma / WORKING_SIGMA), min(signal.shape) // 16), 1)
    sigma /= binning
    signal = shrink(signal, binning)
    gaps, saturated = (shrink(mask.view(np.uint8) * np.uint8(255), binning) > 0 for mask in (gaps, scan.saturated))

    noise = pixel_noise(signal, ~gaps & ~saturated)
    unit, ground = float(np.median(thinned(noise))), float(np.median(thinned(signal)))
    signal, noise = (signal - ground) / unit, noise / unit
    # The rim of a clipped spot is as sharp as dust, but only dust is small all over.
    dust = find_dust(signal, noise, sigma) & ~grow(~grow(~saturated, 1), 4)
    signal = fill(signal, dust, 1.2)
    foreign, smear = find_off_gel(signal, noise, sigma)
    return Gel(
        name=scan.name,
        frame=frame.binned(binning),
        unit=unit,
        sigma=sigma,
        ceiling=(scan.ceiling - ground) / unit,
        signal=signal,
        noise=noise,
        saturated=saturated & ~dust,
        dust=dust,
        outside=gaps | foreign,
        smear=smear,
    )
