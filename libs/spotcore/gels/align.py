"""Aligning two scans: their patterns are found here, and matched in `spotcore.matching`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from spotcore.core.arrays import Array
from spotcore.core.threads import in_parallel
from spotcore.gels.prepare.gel import Gel, prepare
from spotcore.imaging.filters import at, blur, fill, grow
from spotcore.imaging.frame import Frame
from spotcore.imaging.peaks import find_peaks
from spotcore.imaging.resampling import resample
from spotcore.matching.align import align_patterns
from spotcore.matching.match import checked_points
from spotcore.matching.pattern import Pattern
from spotcore.matching.warp import NO_LANDMARKS, Warp
from spotcore.scans.scan import Scan, as_scan

SMEAR_WEIGHT = 0.05  # of a smeared stretch in the fused image: it counts only where all gels have one
CLEAR = 5.0
MOST_PEAKS, STRONG = 3000, 100


PIXELS_SIDE_BY_SIDE = 6_000_000  # larger scans are prepared in turn, which halves the memory needed


@dataclass(frozen=True, eq=False)
class GelPattern(Pattern):
    """A pattern, with the prepared gel that it was found on."""

    gel: Gel


def align_gels(reference: Scan | ArrayLike, target: Scan | ArrayLike, *, landmarks: ArrayLike | None = None) -> Warp:
    """Find the smooth warp from one gel to another, however the second lies on the glass.

    Parameters
    ----------
    reference, target : Scan or array_like
        Scans, or 2-D arrays of signal. They may differ in size and resolution.
    landmarks : array_like, shape (n, 4), optional
        Rows of x, y on the reference and x, y on the target, in each scan's pixels. The warp passes through them.

    Returns
    -------
    Warp
        It takes positions on the reference to the target.

    Raises
    ------
    AlignmentError
        If the patterns do not match, and no three landmarks say that they do.
    InputError
        If the landmarks lie outside the reference, or contradict each other.

    Examples
    --------
    >>> import numpy as np
    >>> import spotcore
    >>> from spotcore.synth.gel import make_gel
    >>> from spotcore.synth.proteome import make_proteome
    >>> rng = np.random.default_rng(0)
    >>> gel = make_gel(rng, make_proteome(rng, shape=(240, 280), spots=100, sigma=2.6)).image
    >>> warp = spotcore.align_gels(gel, gel[10:, 20:])
    >>> warp([[140, 120]]).round().tolist()
    [[120.0, 110.0]]
    """
    pairs = NO_LANDMARKS if landmarks is None else checked_points(landmarks, "landmarks", columns=4)
    scans = [as_scan(image) for image in (reference, target)]
    run = in_parallel if max(scan.signal.size for scan in scans) <= PIXELS_SIDE_BY_SIDE else map
    first, second = run(lambda scan: find_pattern(prepare(scan)), scans)
    return align_patterns(first, second, landmarks=pairs)


def find_pattern(gel: Gel) -> GelPattern:
    signal = fill(gel.signal, gel.outside, gel.sigma)
    xy, curvature = find_peaks(signal, gel.noise, max(0.8 * gel.sigma, 1.0), CLEAR)
    detail = blur(signal, 0.45 * gel.sigma) - blur(signal, 1.8 * gel.sigma)
    usable = ~at(grow(gel.outside, gel.sigma), xy) & (at(detail, xy) > 0.3 * at(gel.smear, xy))
    strongest = np.argsort(-curvature[usable], kind="stable")[:MOST_PEAKS]
    xy = xy[usable][strongest]
    # From a fixed number of spots, so that a more sensitive scan of the same gel gives the same spots.
    contrast = max(2 * float(np.median(at(detail, xy[:STRONG]))), 1.0) if len(xy) else 1.0
    detail[gel.outside] = np.nan
    return GelPattern(gel.name, gel.frame, gel.sigma, detail, gel.frame.to_scan(xy), int(usable.sum()), contrast, gel)


def on_reference(pattern: GelPattern, warp: Warp, frame: Frame) -> tuple[Array, Array, Array]:
    """A gel on the reference's working pixels: its signal above the ground, its weight, and where it is saturated."""
    gel = pattern.gel
    # Weights fade out, so that no gel leaves a seam where it ends.
    weight = np.where(gel.smear > 0, np.float32(SMEAR_WEIGHT), np.float32(1))
    weight = blur(weight * ~grow(gel.outside, gel.sigma), gel.sigma) * ~gel.outside
    positions = gel.frame.from_scan(warp.on_grid(*frame.axes))
    return (
        np.nan_to_num(resample(gel.above_ground() / pattern.contrast, positions)),
        np.nan_to_num(resample(weight, positions, smooth=False)),
        resample(gel.saturated.view(np.uint8), positions, smooth=False) > 0,
    )
