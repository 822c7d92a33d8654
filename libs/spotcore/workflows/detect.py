"""The spots of one scan, as a file."""

from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from spotcore.core.output import whole_file
from spotcore.core.writing import write_table
from spotcore.matching.warp import Warp
from spotcore.scans.choice import choose_responses
from spotcore.scans.quality import reading_findings, scan_findings
from spotcore.scans.stain import stain_name
from spotcore.stats.plane import merged_scales, with_scales
from spotcore.study.engine import Engine, Fused, ScanHandle
from spotcore.study.inputs.options import StudyOptions
from spotcore.study.inputs.strip_and_ladder import StripAndLadder

OVERLAY_DPI = 200


def detect_file(
    engine: Engine,
    path: Path,
    options: StudyOptions,
    out: Path,
    overlay: Path | None,
    *,
    colour: str | None,
    overwrite: bool,
    strip_and_ladder: StripAndLadder | None = None,
) -> tuple[pd.DataFrame, list[str]]:
    """Detect the spots of one scan, and write them as a table.

    Parameters
    ----------
    engine : Engine
        Does the work, in this process or through the services.
    path : Path
        The scan.
    options : StudyOptions
        Those of reading and detecting, and the pI and MW markers, are used.
    out : Path
        The table to write.
    overlay : Path or None
        Where to write a picture of the spots on the gel.
    colour : str or None
        Read only this colour of a colour scan.
    overwrite : bool
        Replace files that exist.
    strip_and_ladder : StripAndLadder, optional
        Gives pI and MW without markers.

    Returns
    -------
    spots : DataFrame
    remarks : list of str
        Lines to show the user.
    """
    check = engine.check(path, colour)
    (response,) = choose_responses([path], [""], [check], options.response)
    scan = ScanHandle(path, response, colour)
    unmoved = Warp.identity(check.shape)
    detection = engine.detect(scan, options.measurer, options.detector)
    detection = detection.judged(engine.score(detection.regions, options.protein_model), options.least_protein)
    detection = detection.within(options.region, options.least_score)
    scales = options.markers.scales(detection.spots, {path.stem: unmoved}) if options.markers else []
    if overlay or strip_and_ladder:
        frame = engine.survey(scan).frame
        warped = engine.warp_image(scan, unmoved, frame)
        gel = Fused(frame, warped.on_gel, warped.saturated)
    notes = []
    if strip_and_ladder:
        found = strip_and_ladder.scales(gel, detection.dropped)
        scales = merged_scales(scales, found)
        notes = strip_and_ladder.notes(found)
    spots = with_scales(detection.spots, scales)
    with ExitStack() as files:
        write_table(files.enter_context(whole_file(out, overwrite=overwrite)), spots)
        if overlay:
            from spotcore.report.figures.gel_map import detection_plot  # matplotlib is slow to import

            picture = detection_plot(gel.signal, frame, scales, spots, detection.dropped).rendered("png", OVERLAY_DPI)
            files.enter_context(whole_file(overlay, overwrite=overwrite)).write_bytes(picture)
    findings = [*reading_findings({path.name: check}, [response]), *scan_findings({path.name: check})]
    remarks = [f"Stain: {stain_name(response)}", *(f"Note: {finding}" for finding in [*findings, *notes])]
    if count := len(detection.ladder_bands):
        remarks.append(f"{count} bands of a ladder are not listed as spots.")
    return spots, remarks + [scale.words for scale in scales]
