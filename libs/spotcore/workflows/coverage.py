"""How many of a gel's proteins an antibody finds on a blot."""

from collections.abc import Sequence
from dataclasses import replace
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
from spotcore.study.transfer import ShapeTransfer
from spotcore.workflows.coverage_edits import decided_calls, read_calls
from spotcore.workflows.coverage_report import TABLES, write_coverage

SEPARATE_SPOT_SIGMAS = 1.8  # a blot's spot this far from any other is a protein of its own
# A blot shows the faint proteins that it recognises, so the gel is searched deeply for those that it does not.
GEL_CONFIDENCE = 0.23
ON_GEL_SCORE = 3.0  # standard errors; a blot's spot that is this clear on the gel too is not blot-only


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
    edits: Location | None = None,
    overwrite: bool = False,
) -> Coverage:
    """Find what share of a gel's proteins an antibody detects on Western blots.

    Each spot of the gel is looked for on each blot, and spots that only a blot has are added.

    Parameters
    ----------
    gel : path
        The total-protein scan.
    blots : sequence of path
        The blots, each with a file name of its own.
    out : path, optional
        A folder for the tables and the report. By default nothing is written.
    stain, blot_stain : {"fluorescent", "absorbing", "inverted"}, optional
        Of the gel, and of the blots. By default each is chosen from the image.
    colour, blot_colour : {"red", "green", "blue"}, optional
        Read only this colour of the gel, and of the blots.
    markers : path, optional
        A table of spots with known pI and MW.
    landmarks : sequence of path
        For every blot or for none: a table of positions on the gel and the blot, to steer the alignment.
    edits : path, optional
        Calls that were changed in the report of these images, and saved from it.
    overwrite : bool
        Replace the results in ``out``.

    Returns
    -------
    Coverage
        Its ``summary`` has a row for each blot, with the coverage in percent.

    Raises
    ------
    InputError
        If there is no blot, two share a name, or only some have landmarks.
    ScanError
        If a scan cannot be read, or the gel has no spots.
    AlignmentError
        If a blot shares too few spots with the gel.

    Examples
    --------
    >>> import tempfile
    >>> from pathlib import Path
    >>> import spotcore
    >>> from spotcore.synth.blot import write_blot
    >>> from spotcore.synth.study import StudyPlan
    >>> with tempfile.TemporaryDirectory() as name:
    ...     folder = Path(name)
    ...     _ = write_blot(folder, StudyPlan(shape=(320, 400), spots=150), coverage=0.7)
    ...     result = spotcore.antibody_coverage(folder / "gel.tif", [folder / "blot.tif"])
    >>> result.summary["coverage"].between(60, 80).tolist()
    [True]
    """
    check_results(out, [gel, *blots, markers, *landmarks], TABLES, overwrite=overwrite)
    names = [Path(blot).stem for blot in blots]
    if not names or len(set(names)) < len(names) or len(landmarks) not in (0, len(blots)):
        cause = "there are none, two share a name, or only some have landmarks"
        raise InputError("blots", cause, "Give each a file name of its own, and --landmarks for all or none.")
    calls = read_calls(Path(edits)) if edits else []
    calibrants = markers and Markers(Path(markers))
    landmark_pairs = [read_landmarks(Path(path)) for path in landmarks]
    files = [(gel, stain, colour), *((blot, blot_stain, blot_colour) for blot in blots)]
    scans = list(in_parallel(lambda file: read_scan(file[0], file[1], colour=file[2]), files))
    notes = [f"{Path(scan.name).name}: {note}" for scan in scans for note in reading_notes(scan)]
    gel_pattern, *blot_patterns = in_parallel(lambda scan: find_pattern(prepare(scan)), scans)
    warps = [
        _aligned(gel_pattern, blot, blot_landmarks)
        for blot, blot_landmarks in zip(
            blot_patterns, landmark_pairs or [NO_LANDMARKS] * len(blot_patterns), strict=True
        )
    ]
    gel_detection = find_spots(scans[0], least_confidence=GEL_CONFIDENCE)
    blot_detections = list(in_parallel(find_spots, scans[1:]))
    if gel_detection.spots.empty:
        raise ScanError(gel, "no spots were found on it", "Check the scan and its stain.")

    shapes = gel_detection.shapes
    places = gel_detection.spots[["x", "y"]].to_numpy()
    for detection, warp in zip(blot_detections, warps, strict=True):
        extra, centres = _blot_only_spots(detection, warp, shapes, gel_pattern)
        shapes = np.r_[shapes, extra]
        places = np.r_[places, centres]
    on_gel = measure_spots(gel_pattern.gel, shapes, DEFAULT_MEASURER).table
    spots = pd.DataFrame({"spot": np.arange(1, len(shapes) + 1), "x": places[:, 0], "y": places[:, 1]})
    spots = spots.assign(
        volume=on_gel["volume"], on_gel=(spots.index < len(gel_detection.shapes)) | (on_gel["score"] > ON_GEL_SCORE)
    )
    scales = calibrants.scales(spots, {Path(gel).stem: Warp.identity(scans[0].signal.shape)}) if calibrants else []
    scores = {name: _scores(blot, warp, shapes) for name, blot, warp in zip(names, blot_patterns, warps, strict=True)}
    result = Coverage(with_scales(spots, scales), pd.DataFrame(scores), [scan.stain for scan in scans], notes)
    result = replace(result, decided=decided_calls(calls, result))
    if out is not None:
        views: list[dict[str, Any]] = [
            {"signal": resample(_signal(blot), positions_on(blot, warp, gel_pattern)), "score": warp.score}
            for blot, warp in zip(blot_patterns, warps, strict=True)
        ]
        with whole_folder(Path(out), overwrite=overwrite) as folder:
            write_coverage(folder, result, scans, _signal(gel_pattern), gel_pattern.gel.frame, views)
    return result


def _aligned(gel_pattern: GelPattern, blot: GelPattern, landmarks: Array) -> Warp:
    """One membrane scanned twice needs next to no warp, so that is tried first."""
    shape = gel_pattern.gel.frame.scan_shape
    unmoved = Warp.identity(shape) if shape == blot.gel.frame.scan_shape else None
    try:
        return align_patterns(gel_pattern, blot, start=unmoved, landmarks=landmarks)
    except AlignmentError as error:
        raise AlignmentError(
            error.subject, error.cause, "Mark three or more spots on both, with --landmarks."
        ) from None


def _blot_only_spots(found: Detection, warp: Warp, known: Array, gel_pattern: GelPattern) -> tuple[Array, Array]:
    """On the gel: the shapes and centres of a blot's spots that lie apart from all known ones."""
    centres = warp.inverse(found.shapes[:, CENTRE])
    shapes = ShapeTransfer(centres, found.shapes[:, CENTRE], warp.jacobian(centres)).back(found.shapes)
    distance, nearest = KDTree(known[:, CENTRE]).query(centres)
    new = (distance > SEPARATE_SPOT_SIGMAS * mean_sigma(known)[nearest]) & gel_pattern.gel.covers(
        gel_pattern.gel.frame.from_scan(centres)
    )
    return shapes[new], warp.inverse(found.spots[["x", "y"]])[new]


def _scores(blot: GelPattern, warp: Warp, shapes: Array) -> Array:
    """Standard errors above the blot's background; NaN off the blot."""
    table = measure_spots(blot.gel, ShapeTransfer.of(warp, shapes).there(shapes), DEFAULT_MEASURER).table
    return np.where(table["status"] == Status.SATURATED, np.maximum(table["score"], 10 * ABSENT), table["score"])


def _signal(pattern: GelPattern) -> Array:
    return np.where(pattern.gel.outside, np.float32(np.nan), pattern.gel.above_ground())
