"""A study's frame takes in all that half of its gels show, beyond the reference scan too."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.errors import AlignmentError
from spotcore.imaging.frame import Frame
from spotcore.matching.warp import Warp
from spotcore.study.context import Context
from spotcore.study.engine import Fused
from spotcore.study.fuse import ENOUGH_GELS
from spotcore.study.images import StudyImages

MOST_MARGIN = 2.0  # times the reference's side; a reference that shows less than this of the gel is the wrong one
STEP_SIGMAS = 1.0  # between the places at which the gels' reach is tested
MOST_STEPS = 600  # along one side of all that is tested, which bounds the time
LEAST_STRIP_SIGMAS = 10  # a shorter strip beyond the edge is the corner of a slightly turned scan
LEAST_MARGIN_SIGMAS = 2  # a narrower margin holds no spot
STRAIGHT_SIGMAS = 25  # this far past the reference, a warp that goes on straight is still near enough to be refined
MOST_PIECES = 4  # gels that extend the reference: one for each side
LEAST_PIECE_SHARE = 0.002  # of the frame; a gel that adds less is no piece


def whole_frame(images: StudyImages, reference: int, warps: Mapping[int, Warp]) -> Frame:
    """The reference's frame, widened to what half of the aligned gels' scans reach.

    ``warps`` lead from the image ``reference`` to each aligned gel, by its place in ``images``.
    """
    survey = images.surveys[reference]
    sides = survey.frame.scan_shape[::-1]
    step = max(STEP_SIGMAS * survey.sigma, (1 + 2 * MOST_MARGIN) * max(sides) / MOST_STEPS)
    x, y = (np.arange(-MOST_MARGIN * side, (1 + MOST_MARGIN) * side, step) for side in sides)
    gels = np.zeros((len(y), len(x)), int)
    for index, warp in warps.items():
        gels += _reach(images, index, warp, x, y)
    is_shown = gels >= ENOUGH_GELS * len(warps)

    columns = x[is_shown.sum(axis=0) * step >= LEAST_STRIP_SIGMAS * survey.sigma]
    rows = y[is_shown.sum(axis=1) * step >= LEAST_STRIP_SIGMAS * survey.sigma]
    before = [-places.min(initial=0) for places in (columns, rows)]
    after = [places.max(initial=0) - side for places, side in zip((columns, rows), sides, strict=True)]
    left, top, right, bottom = (
        round(margin + step) if margin >= LEAST_MARGIN_SIGMAS * survey.sigma else 0 for margin in (*before, *after)
    )
    return replace(survey.frame, margins=(left, top, right, bottom))


def extend_warps(
    context: Context, images: StudyImages, reference: int, warps: Mapping[int, Warp], frame: Frame
) -> dict[int, Warp]:
    """Make the gels agree beyond the reference scan, where their warps to it only go on straight.

    The gel that shows most out there is laid beside the reference, then the next, and all are aligned to that mosaic.

    Parameters
    ----------
    context : Context
    images : StudyImages
    reference : int
        Its place in ``images``.
    warps : mapping of int to Warp
        From the reference scan to each aligned gel.
    frame : Frame
        From `whole_frame`.

    Returns
    -------
    dict of int to Warp
    """
    if max(frame.margins) <= STRAIGHT_SIGMAS * images.surveys[reference].sigma:
        return dict(warps)
    mosaic = Fused(frame, np.full(frame.shape, np.nan, np.float32), np.zeros(frame.shape, bool))
    x, y = (axis[::4] for axis in frame.axes)
    unclaimed = {index: _reach(images, index, warp, x, y) for index, warp in warps.items()}
    pieces: dict[int, Warp] = {}

    def on_mosaic(index: int) -> Warp:
        with suppress(AlignmentError):
            return context.engine.align(mosaic, images.scans[index], warps[index])
        return warps[index]

    index = reference
    while len(pieces) <= MOST_PIECES and unclaimed[index].mean() >= LEAST_PIECE_SHARE:
        # The reference and the first gel beside it have their warps to the mosaic already.
        pieces[index] = warps[index] if len(pieces) < 2 else on_mosaic(index)
        piece = context.engine.warp_image(images.scans[index], pieces[index], frame).on_gel
        mosaic = replace(mosaic, signal=np.where(np.isnan(mosaic.signal), piece, mosaic.signal))
        unclaimed = {other: reach & ~unclaimed[index] for other, reach in unclaimed.items()}
        index = max(unclaimed, key=lambda other: unclaimed[other].sum())

    others = [index for index in warps if index not in pieces]
    found = dict(zip(others, context.each("Aligning beyond the reference", on_mosaic, others), strict=True))
    return {**warps, **pieces, **found}


def _reach(images: StudyImages, index: int, warp: Warp, x: Array, y: Array) -> Array:
    """Which places of a grid on the reference lie on an image's scan."""
    return images.surveys[index].frame.contains(warp.on_grid(x, y))
