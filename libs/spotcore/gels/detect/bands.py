"""Broad bands and smears: the hills that remain when the spots are taken away."""

from dataclasses import replace

import cv2
import numpy as np

from spotcore.core.arrays import Array, robust_sd
from spotcore.gels.model.explain import explain
from spotcore.gels.model.scene import Scene
from spotcore.gels.model.shape import CENTRE, PEAK, principal_sigmas
from spotcore.gels.prepare.gel import Gel
from spotcore.gels.prepare.size import rescale, rescale_mask
from spotcore.imaging.filters import at, blur, fill, local_maxima
from spotcore.imaging.frame import Frame
from spotcore.scans.stored import MIN_SIDE
from spotcore.spots.detectors import Proposals

BINNING = 3  # a coarse pixel is then about one typical sigma
GROUND_SIGMAS = 35  # whatever is this wide both ways is uneven stain
LEAST_HEIGHT = 0.25  # of a strong spot, the ninth decile of the gel's
LEAST_SPREADS = 5.0  # and of the spread of what remains all over the gel
NARROWEST_SIGMAS = 0.9  # across its length; anything thinner is a streak
SHORTEST_SIGMAS = 2.5  # along it; anything shorter is what a spot's shape left over
THICKEST_SIGMAS = 8.0
SKIRT_SHARE = 0.4  # a hill this much lower than the spot on top of it is that spot's skirt
MARGIN = 0.06  # of the image's side: the ends of the strip, the wells and the dye front lie here
TOP_SHARE = 0.6  # of a hill's height: the level at which it is told from others, and sized
TOP_SPREAD = np.sqrt(-2 * np.log(TOP_SHARE)) / 2  # the standard deviation of a Gaussian's area above it, in sigmas


def find_bands(spots: Scene) -> tuple[Scene, Array] | None:
    """Fit the hills of a gel without its spots, in coarser pixels.

    Parameters
    ----------
    spots : Scene
        The fit of the gel's spots.

    Returns
    -------
    scene : Scene
    is_band : ndarray of bool
        Which of its shapes are bands inside the pattern. None is returned in place of both if there are no hills.
    """
    gel = spots.gel
    if not len(spots.spots) or min(gel.signal.shape) < BINNING * MIN_SIDE:
        return None
    coarse = _coarser(gel, spots.background + spots.unexplained())
    smooth = blur(coarse.signal, 1.2)
    side = 2 * round(GROUND_SIGMAS * gel.sigma / BINNING / 2) + 1
    ground = blur(cv2.morphologyEx(smooth, cv2.MORPH_OPEN, np.ones((side, side), np.uint8)), side / 4)
    hills = smooth - ground
    strong = np.quantile(spots.spots[:, PEAK], 0.9)
    least = max(LEAST_HEIGHT * strong, LEAST_SPREADS * robust_sd(hills[::2, ::2]))
    proposals = _hills(hills, least)
    if not len(proposals.xy):
        return None

    scene = explain(coarse, replace(proposals, background=ground), are_bands=True)
    xy = scene.spots[:, CENTRE]
    longest, shortest = np.array(principal_sigmas(scene.spots)) * BINNING / gel.sigma
    shares = (xy + 0.5) / coarse.signal.shape[::-1]
    spots_there = at(spots.model, Frame(gel.frame.shape, BINNING).to_scan(xy))
    is_band = (shortest > NARROWEST_SIGMAS) & (shortest < THICKEST_SIGMAS) & (longest > SHORTEST_SIGMAS)
    is_band &= (np.minimum(shares, 1 - shares) > MARGIN).all(axis=1)
    is_band &= (scene.spots[:, PEAK] > SKIRT_SHARE * spots_there) | (longest > 2 * SHORTEST_SIGMAS)
    return scene, is_band & (scene.spots[:, PEAK] > least / 2)


def _hills(image: Array, least: float) -> Proposals:
    """Each peak that stands apart from all higher ones at its top, and what lies around it above that."""
    rows, columns = local_maxima(image, image > least)
    taken = np.zeros(image.shape, bool)
    hills = []
    for peak in np.argsort(-image[rows, columns], kind="stable"):
        row, column = int(rows[peak]), int(columns[peak])
        if taken[row, column]:
            continue
        height = float(image[row, column])
        mask = np.zeros((image.shape[0] + 2, image.shape[1] + 2), np.uint8)
        flags = 4 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY
        cv2.floodFill(image, mask, (column, row), (0,), ((1 - TOP_SHARE) * height,), (1e30,), flags)
        top = mask[1:-1, 1:-1].view(bool)
        if not (top & taken).any():
            places = np.argwhere(top)[:, ::-1]
            hills.append(
                [
                    *places.mean(axis=0),
                    *np.sqrt(places.var(axis=0) + 1 / 12) / TOP_SPREAD,
                    height,
                ]
            )
            taken |= top
    table = np.reshape(hills, (-1, 5))
    sigmas = table[:, 2:4]
    return Proposals(table[:, :2], sigmas, 2 * np.pi * sigmas.prod(axis=1) * table[:, 4], np.ones(len(table)))


def _coarser(gel: Gel, signal: Array) -> Gel:
    """Heights stay in the gel's units, for the traces of spots are noise to a band."""
    signal = rescale(fill(signal, gel.outside, gel.sigma), BINNING)
    nowhere = np.zeros(signal.shape, bool)
    return replace(
        gel,
        frame=gel.frame.binned(BINNING),
        signal=signal,
        noise=rescale(gel.noise, BINNING),
        saturated=nowhere,
        dust=nowhere,
        under_dust=np.zeros(0, np.float32),
        outside=rescale_mask(gel.outside, BINNING),
        smear=rescale(gel.smear, BINNING),
    )
