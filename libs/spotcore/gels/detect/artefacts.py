"""Which of the fitted shapes are not protein spots, and why."""

from collections.abc import Sequence

import numpy as np

from spotcore.core.arrays import Array
from spotcore.gels.detect.ladder import Ladder
from spotcore.gels.model.scene import Scene
from spotcore.gels.model.shape import CENTRE, PEAK, mean_sigma, principal_sigmas
from spotcore.gels.prepare.gel import Gel
from spotcore.imaging.filters import at, grow

UNLISTED = "unlisted"  # a shape that is too doubtful to be listed even as dropped
# On a smear, a spot rises far above it; or it is compact, as the smear's own banding is not, and clear of that.
SMEAR_HEIGHTS = 1.5
SMEAR_TEXTURES = 4.0
COMPACT_SIGMAS = 1.3
COMPACT_ASPECT = 1.7
STRIP_END_SHARE = 0.3  # of the rows: a column that is smeared for so long is the end of the strip
SPECK_SIGMAS = 0.5  # of the typical spot; at the edge, the detector sees too little of something this small
# A real spot that is this small, both in the scanner's pixels and beside the typical one, is also faint.
DUST_SIZES = ((1.0, 0.7), (1.25, 0.5))
FIBRE_PX = 0.9
FIBRE_ASPECT = 2.5
DUST_NOISES = 8


def reasons_to_drop(scene: Scene, ladders: Sequence[Ladder]) -> Array:
    """For each shape, the first reason that applies, or an empty text for a spot."""
    gel = scene.gel
    xy = scene.spots[:, CENTRE]
    sizes = mean_sigma(scene.spots)
    to_edge = np.minimum(xy, np.array(gel.signal.shape[::-1]) - 1 - xy).min(axis=1)
    in_lane = np.zeros(len(xy), bool)
    x = gel.frame.to_scan(xy)[:, 0]
    for ladder in ladders:
        in_lane |= (x > ladder.left) & (x < ladder.right)
    peaks = scene.spots[:, PEAK]
    longest, shortest = principal_sigmas(scene.spots)
    is_compact = (sizes < COMPACT_SIGMAS * gel.sigma) & (longest < COMPACT_ASPECT * shortest)
    stands_out = (peaks > SMEAR_HEIGHTS * at(gel.smear, xy)) | (
        is_compact & (peaks > SMEAR_TEXTURES * at(scene.texture, xy))
    )
    pixels = sizes * gel.frame.binning
    is_tiny = np.any([(pixels < px) & (sizes < share * gel.sigma) for px, share in DUST_SIZES], axis=0)
    is_fibre = (shortest * gel.frame.binning < FIBRE_PX) & (longest > FIBRE_ASPECT * shortest)
    is_dust = (is_tiny | is_fibre) & (peaks > DUST_NOISES)
    is_dust |= at(gel.dust, xy) & (sizes < SPECK_SIGMAS * gel.sigma)
    rules = {
        "off the gel": ~gel.covers(xy) | at(grow(gel.outside, gel.sigma), xy),
        "speck at the edge": (to_edge < 2 * sizes) & (sizes < SPECK_SIGMAS * gel.sigma),
        "dust or fibre": is_dust,
        "ladder lane": in_lane,
        "edge smear": _at_strip_end(gel, xy[:, 0]) | ~stands_out,
    }
    return np.select(list(rules.values()), list(rules), default="")


def _at_strip_end(gel: Gel, x: Array) -> Array:
    """In or beyond a lane of protein that did not focus, and that is as strong as the gel's strong spots."""
    strong = np.quantile(gel.signal[::3, ::3], 0.98)
    lanes = np.flatnonzero((gel.smear > strong).mean(axis=0) > STRIP_END_SHARE)
    middle = gel.smear.shape[1] / 2
    return np.asarray((x <= lanes[lanes < middle].max(initial=-9)) | (x >= lanes[lanes > middle].min(initial=10**9)))
