"""The fourth stage: the study's spots, found once on the fused image."""

from dataclasses import replace
from functools import partial

import numpy as np

from spotcore.core.threads import serial_blas
from spotcore.gels.measure.known_spots import FIXED
from spotcore.gels.model.shape import PEAK
from spotcore.gels.records import DEFAULT_MEASURER
from spotcore.study.context import Context
from spotcore.study.engine import Fused
from spotcore.study.spot_edits import edited
from spotcore.study.spot_map import SpotMap

LEAST_HEIGHT = 0.01  # of its earlier one, for a spot that the present gels lack


@serial_blas
def map_spots(context: Context, fused: Fused, previous: SpotMap | None, *, search: bool) -> SpotMap:
    """Apply the new edits to the known spots, and look for more.

    Parameters
    ----------
    context : Context
        The engine, and the options with the edits and the protein model.
    fused : Fused
        The mean of the aligned gels.
    previous : SpotMap or None
        The spots that are known already. They keep their numbers and shapes.
    search : bool
        Whether to look for further spots. Without ``previous``, it always does.

    Returns
    -------
    SpotMap
        New shapes get their numbers once the scans confirm them.
    """
    if previous is None:
        return _detected(context, fused)
    known = edited(context.engine, previous, context.options.new_edits, fused)
    if context.options.has_new_threshold:
        known = _judged(context, known)
    return known.plus(_detected(context, fused)) if search else known


def with_heights_on(context: Context, fused: Fused, known: SpotMap) -> SpotMap:
    """The same shapes, as high as they are on another fused image: footprints are drawn from both."""
    shapes = known.shapes.copy()
    fitted = context.engine.measure(fused, shapes, DEFAULT_MEASURER, np.full(len(shapes), FIXED)).shapes
    shapes[:, PEAK] = np.maximum(fitted[:, PEAK], LEAST_HEIGHT * np.abs(shapes[:, PEAK]))
    return replace(known, shapes=shapes)


def _detected(context: Context, fused: Fused) -> SpotMap:
    (found,) = context.each(
        "Detecting spots", partial(context.engine.detect, detector=context.options.detector), [fused]
    )
    probabilities = context.engine.score(found.regions, context.options.protein_model)
    return _judged(context, SpotMap.of(found.judged(probabilities)))


def _judged(context: Context, spot_map: SpotMap) -> SpotMap:
    options = context.options
    return spot_map.judged(options.region, options.least_score, options.least_protein)
