"""The detect command."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np

from spotcore.cli.console import progress_bars, say
from spotcore.core.output import check_files, whole_file
from spotcore.core.tables import write_table
from spotcore.report.overlays import Canvas, detection_picture
from spotcore.report.pictures import darkness, grey_picture
from spotcore.scans.quality import check_scan, scan_findings
from spotcore.scans.scan import read_scan
from spotcore.spots.detect import find_spots
from spotcore.spots.gel import prepare


def run_detect(
    path: Path,
    out: Path,
    overlay: Path | None,
    *,
    stain: str | None,
    calibration: Path | None,
    measurer: str,
    overwrite: bool,
) -> None:
    check_files([out, *filter(None, [overlay])], [path, *filter(None, [calibration])], overwrite=overwrite)
    with progress_bars() as progress:
        progress("Detecting spots", 0, 1)
        scan = read_scan(path, stain, calibration=calibration)
        gel = prepare(scan)
        found = find_spots(gel, measurer)
    with ExitStack() as files:
        write_table(files.enter_context(whole_file(out, overwrite=overwrite)), found.spots)
        if overlay:
            picture = grey_picture(darkness(np.where(gel.outside, np.nan, gel.signal)))
            picture = detection_picture(Canvas.over(picture, gel.frame.binning), found.spots, found.dropped)
            picture.save(files.enter_context(whole_file(overlay, overwrite=overwrite)), "PNG", compress_level=3)
    say(f"Stain: {scan.stain}")
    for finding in scan_findings({path.name: check_scan(path)}):
        say(f"Note: {finding}")
    say(f"{len(found.spots):,} spots, {(found.spots['status'] == 'saturated').sum():,} of them saturated: {out}")
