"""All gels fitted as one model, one gel at a time. The stages that resolve and that measure spots both use it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from spotcore.core.arrays import Array
from spotcore.gels.footprints.learn import Lessons, draw_footprints
from spotcore.gels.records import FootprintFit, Footprints
from spotcore.study.align import Alignment
from spotcore.study.context import Context
from spotcore.study.engine import Fused

MOST_TEACHERS = 24  # footprints start from the mean of all gels; more than this many add little to their variation
NO_IMAGE = np.zeros((0, 0), np.float32)


def first_footprints(shapes: Array, fused: Fused) -> Footprints:
    """From shapes on the reference, before any gel has been fitted."""
    return draw_footprints(shapes, fused.frame, fused.signal, fused.saturated)


def fit_images(
    context: Context, stage: str, alignment: Alignment, footprints: Footprints, images: Sequence[int]
) -> Iterator[FootprintFit]:
    """The fit of each of these images, in turn."""

    def fit(index: int) -> FootprintFit:
        return context.engine.fit_footprints(alignment.images.scans[index], alignment.warps[index], footprints)

    return context.each(stage, fit, images)


def learn(context: Context, alignment: Alignment, footprints: Footprints) -> tuple[Footprints, list[FootprintFit]]:
    """Better footprints, and the fits that taught them. The images are chosen by their hashes, not by their groups."""
    checks = alignment.images.checks
    teachers = sorted(sorted(range(len(checks)), key=lambda index: checks[index].sha256)[:MOST_TEACHERS])
    lessons = Lessons(footprints)
    fits = []
    for fit in fit_images(context, "Learning the spots", alignment, footprints, teachers):
        lessons.add(fit)
        fits.append(without_images(fit))
    return lessons.improved(), fits


def without_images(fit: FootprintFit) -> FootprintFit:
    """Small enough to hold for every gel."""
    return replace(fit, residual=NO_IMAGE, precision=NO_IMAGE)


def by_image(fits: Sequence[FootprintFit], name: str) -> Array:
    """One attribute of all fits, with the images along the second axis."""
    return np.stack([getattr(fit, name) for fit in fits], axis=1)
