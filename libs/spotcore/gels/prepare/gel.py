"""A scan made ready for fitting: binned until its spots are a few pixels wide, with its noise and its masks."""

from dataclasses import dataclass, replace

import numpy as np

from spotcore.core.arrays import Array, thinned
from spotcore.gels.model.shape import CENTRE, LOG_SIGMAS, PEAK
from spotcore.gels.prepare.background import smooth_ground
from spotcore.gels.prepare.dust import find_dust
from spotcore.gels.prepare.noise import pixel_noise
from spotcore.gels.prepare.off_gel import find_off_gel
from spotcore.gels.prepare.size import rescale, rescale_mask, typical_sigma
from spotcore.imaging.filters import at, blur, fill, grow
from spotcore.imaging.frame import Frame
from spotcore.scans.scan import Scan
from spotcore.scans.stored import MIN_SIDE

MOST_ENLARGED_PIXELS = 12_000_000  # a scan with tiny spots is enlarged no further, to bound memory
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
    under_dust: Array  # the signal of those pixels before they were painted over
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


def prepare(scan: Scan, frame: Frame | None = None, *, working_sigma: float | None = None) -> Gel:
    """Bring a scan to its working size, and find its noise, its dust and what is not gel.

    Parameters
    ----------
    scan : Scan
    frame : Frame, optional
        For an image that is already binned, such as a fusion of gels.
    working_sigma : float, optional
        Resample it until its typical spot has just this sigma, in pixels. By default whole pixels are binned.

    Returns
    -------
    Gel
    """
    frame = frame or Frame((scan.signal.shape[0], scan.signal.shape[1]))
    gaps = np.isnan(scan.signal)
    signal = fill(scan.signal, gaps, 2.0)
    sigma = typical_sigma(signal)
    binning: float = max(min(int(sigma / WORKING_SIGMA), min(signal.shape) // MIN_SIDE), 1)
    if working_sigma:
        binning = max(min(sigma / working_sigma, min(signal.shape) / MIN_SIDE), 1)
    sigma /= binning
    signal = rescale(signal, binning)
    gaps, saturated = (rescale_mask(mask, binning) for mask in (gaps, scan.saturated))

    noise = pixel_noise(signal, ~gaps & ~saturated)
    unit, ground = float(np.median(thinned(noise))), float(np.median(thinned(signal)))
    signal, noise = (signal - ground) / unit, noise / unit
    # The rim of a clipped spot is as sharp as dust, but only dust is small all over.
    dust = find_dust(signal, noise, sigma) & ~grow(~grow(~saturated, 1), 4)
    under_dust = signal[dust]
    signal = fill(signal, dust, 1.2)
    foreign, smear = find_off_gel(signal, noise, sigma)
    gel = Gel(
        name=scan.name,
        frame=frame.binned(binning),
        unit=unit,
        sigma=sigma,
        ceiling=(scan.ceiling - ground) / unit,
        signal=signal,
        noise=noise,
        saturated=saturated & ~dust,
        dust=dust,
        under_dust=under_dust,
        outside=gaps | foreign,
        smear=smear,
    )
    if working_sigma and binning == 1:
        # Only now, for dust and ink are told by how sharp they are in the scanner's own pixels.
        return _enlarged(gel, max(sigma / working_sigma, np.sqrt(signal.size / MOST_ENLARGED_PIXELS)))
    return gel


def _enlarged(gel: Gel, binning: float) -> Gel:
    if binning >= 1:
        return gel
    unpainted = gel.signal.copy()
    unpainted[gel.dust] = gel.under_dust
    dust = rescale_mask(gel.dust, binning)
    return replace(
        gel,
        frame=gel.frame.binned(binning),
        sigma=gel.sigma / binning,
        signal=rescale(gel.signal, binning),
        # The same noise is now in more pixels, each of which must count for less.
        noise=np.maximum(rescale(gel.noise, binning), gel.noise.min()) / np.float32(binning),
        saturated=rescale_mask(gel.saturated, binning),
        dust=dust,
        under_dust=rescale(unpainted, binning)[dust],
        outside=rescale_mask(gel.outside, binning),
        smear=np.maximum(rescale(gel.smear, binning), 0),
    )
