"""A study on one screen. Every stage is a module of its own, and is written once against the engine protocol."""

from pathlib import Path

from spotcore.core.errors import EditError, ScanError
from spotcore.study.align import Alignment, align_images
from spotcore.study.check import check_scans
from spotcore.study.context import Context
from spotcore.study.detect import map_spots, with_heights_on
from spotcore.study.differences import find_differences
from spotcore.study.engine import Fused
from spotcore.study.fuse import fuse_gels
from spotcore.study.images import StudyImages
from spotcore.study.inputs.edits import OTHER_STUDY
from spotcore.study.measure import Measurements, measure_images
from spotcore.study.normalize import normalize_images
from spotcore.study.outputs.results import Study
from spotcore.study.outputs.tables import tabulate
from spotcore.study.resolve import resolve_spots
from spotcore.study.stored import StudyState


def analyse(context: Context, sheet: Path) -> Study:
    """Check, align, fuse, detect, measure, normalise and test."""
    images = check_scans(context, sheet)
    previous = _starting_point(context, images)
    alignment, fused, measurements = _map_and_measure(context, images, previous)
    if not measurements.spot_map.parts["spot"].any():
        raise ScanError(sheet, "no spots were found on its scans", "Check the scans and their stain.")
    normalized = normalize_images(context, sheet, alignment, measurements)
    comparison = find_differences(context, normalized, measurements.leaks)
    return tabulate(context, sheet, images, alignment, fused, measurements, comparison)


def _map_and_measure(
    context: Context, images: StudyImages, previous: StudyState | None
) -> tuple[Alignment, Fused, Measurements]:
    alignment = align_images(context, images, previous)
    known = previous.spots if previous else None
    if previous and alignment.warps_by_hash == previous.warps:
        fused = previous.fused
    else:
        fused = fuse_gels(context, alignment.images, dict(enumerate(alignment.warps)), alignment.frame).mean()
        known = known and with_heights_on(context, fused, known)
    has_new_scans = not previous or not alignment.warps_by_hash.keys() <= previous.warps.keys()
    spot_map = map_spots(context, fused, known, search=has_new_scans)
    if has_new_scans:
        spot_map = resolve_spots(context, alignment, fused, spot_map)
    has_new_shapes = has_new_scans or context.options.has_new_threshold
    return alignment, fused, measure_images(context, alignment, fused, spot_map, confirm=has_new_shapes)


def _starting_point(context: Context, images: StudyImages) -> StudyState | None:
    """The study that this one continues. Edits continue the unedited study, whose spot numbers they were made on."""
    earlier = context.options.earlier
    edits = context.options.edits
    if earlier and edits.reference not in (None, earlier.reference):
        cause = f"they were made on {edits.reference!r}, but {earlier.folder} lies on {earlier.reference!r}"
        raise EditError("edits", cause, OTHER_STUDY)
    if earlier or not edits.edits:
        return earlier
    alignment, fused, measurements = _map_and_measure(context, images, None)
    return StudyState(alignment.reference, fused, measurements.spot_map, alignment.warps_by_hash)
