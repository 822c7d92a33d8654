"""How many of a gel's proteins an antibody finds on a blot."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from spotcore.core.arrays import Array
from spotcore.core.errors import AlignmentError, InputError, ScanError
from spotcore.core.output import Location, check_results, whole_folder
from spotcore.core.status import Status
from spotcore.core.threads import in_parallel, serial_blas
from spotcore.gels.align import GelPattern, find_pattern
from spotcore.gels.detect.spots import find_spots
from spotcore.gels.measure.known_spots import measure_spots
from spotcore.gels.model.shape import CENTRE, mean_sigma
from spotcore.gels.prepare.gel import prepare
from spotcore.gels.records import DEFAULT_MEASURER, Detection
from spotcore.imaging.resampling import resample
from spotcore.matching.align import align_patterns, positions_on
from spotcore.matching.landmarks import read_landmarks
from spotcore.matching.warp import NO_LANDMARKS, Warp
from spotcore.scans.quality import reading_notes
from spotcore.scans.scan import read_scan
from spotcore.stats.coverage import ABSENT, Coverage
from spotcore.stats.plane import with_scales
from spotcore.study.inputs.markers import Markers
from spotcore.study.measure import ShapeTransfer
from spotcore.workflows.coverage_report import TABLES, write_coverage

OWN_SPOT_SIGMAS = 1.8  # a blot's spot this far from any other is a protein of its own
ON_GEL_SCORE = 3.0


@serial_blas
def antibody_coverage(
    gel: Location,
    blots: Sequence[Location],
    out: Location | None = None,
    *,
    stain: str | None = None,
    blot_stain: str | None = None,
    colour: str | None = None,
    blot_colour: str | None = None,
    markers: Location | None = None,
    landmarks: Sequence[Location] = (),
    overwrite: bool = False,
) -> Coverage:
    """Look for each spot of a total-protein ``gel`` on each blot, and for spots that only a blot has.

    ``landmarks`` are a table for each blot, where the patterns alone do not align.
    ``colour`` and ``blot_colour`` choose one colour of a colour scan; by default all are read as one.
    """
    check_results(out, [gel, *blots, markers, *landmarks], TABLES, overwrite=overwrite)
    names = [Path(blot).stem for blot in blots]
    if not names or len(set(names)) < len(names) or len(landmarks) not in (0, len(blots)):
        cause = "there are none, two share a name, or only some have landmarks"
        raise InputError("blots", cause, "Give each a file name of its own, and --landmarks for all or none.")
    known, pairs = markers and Markers(Path(markers)), [read_landmarks(Path(path)) for path in landmarks]
    files = [(gel, stain, colour), *((blot, blot_stain, blot_colour) for blot in blots)]
    scans = list(in_parallel(lambda file: read_scan(file[0], file[1], colour=file[2]), files))
    notes = [f"{Path(scan.name).name}: {note}" for scan in scans for note in reading_notes(scan)]
    total, *others = in_parallel(lambda scan: find_pattern(prepare(scan)), scans)
    warps = [
        _aligned(total, blot, own) for blot, own in zip(others, pairs or [NO_LANDMARKS] * len(others), strict=True)
    ]
    stained, *found = in_parallel(find_spots, [pattern.gel for pattern in (total, *others)])
    if stained.spots.empty:
        raise ScanError(gel, "no spots were found on it", "Check the scan and its stain.")

    shapes, places = stained.shapes, stained.spots[["x", "y"]].to_numpy()
    for detection, warp in zip(found, warps, strict=True):
        extra, centres = _only_here(detection, warp, shapes, total)
        shapes, places = np.r_[shapes, extra], np.r_[places, centres]
    on_gel = measure_spots(total.gel, shapes, DEFAULT_MEASURER).table
    spots = pd.DataFrame({"spot": np.arange(1, len(shapes) + 1), "x": places[:, 0], "y": places[:, 1]})
    spots = spots.assign(
        volume=on_gel["volume"], on_gel=(spots.index < len(stained.shapes)) | (on_gel["score"] > ON_GEL_SCORE)
    )
    scales = known.scales(spots, {Path(gel).stem: Warp.identity(scans[0].signal.shape)}) if known else []
    scores = {name: _scores(blot, warp, shapes) for name, blot, warp in zip(names, others, warps, strict=True)}
    result = Coverage(with_scales(spots, scales), pd.DataFrame(scores), [scan.stain for scan in scans], notes)
    if out is not None:
        views: list[dict[str, Any]] = [
            {"signal": resample(_signal(blot), positions_on(blot, warp, total)), "score": warp.score}
            for blot, warp in zip(others, warps, strict=True)
        ]
        with whole_folder(Path(out), overwrite=overwrite) as folder:
            write_coverage(folder, result, scans, _signal(total), total.gel.frame, views)
    return result


def _aligned(total: GelPattern, blot: GelPattern, landmarks: Array) -> Warp:
    """One membrane scanned twice needs next to no warp, so that is tried first."""
    shape = total.gel.frame.scan_shape
    unmoved = Warp.identity(shape) if shape == blot.gel.frame.scan_shape else None
    try:
        return align_patterns(total, blot, start=unmoved, landmarks=landmarks)
    except AlignmentError as error:
        raise AlignmentError(
            error.subject, error.cause, "Mark three or more spots on both, with --landmarks."
        ) from None


def _only_here(found: Detection, warp: Warp, known: Array, total: GelPattern) -> tuple[Array, Array]:
    """On the gel: the shapes and centres of a blot's spots that lie apart from all known ones."""
    centres = warp.inverse(found.shapes[:, CENTRE])
    shapes = ShapeTransfer(centres, found.shapes[:, CENTRE], warp.jacobian(centres)).back(found.shapes)
    distance, nearest = KDTree(known[:, CENTRE]).query(centres)
    new = (distance > OWN_SPOT_SIGMAS * mean_sigma(known)[nearest]) & total.gel.covers(
        total.gel.frame.from_scan(centres)
    )
    return shapes[new], warp.inverse(found.spots[["x", "y"]])[new]


def _scores(blot: GelPattern, warp: Warp, shapes: Array) -> Array:
    """Standard errors above the blot's background; NaN off the blot."""
    table = measure_spots(blot.gel, ShapeTransfer.of(warp, shapes).there(shapes), DEFAULT_MEASURER).table
    return np.where(table["status"] == Status.SATURATED, np.maximum(table["score"], 10 * ABSENT), table["score"])


def _signal(pattern: GelPattern) -> Array:
    return np.where(pattern.gel.outside, np.float32(np.nan), pattern.gel.above_ground())
