"""The detect command."""

from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options


def detect(
    scan: Annotated[Path, typer.Argument(metavar="SCAN", help="TIFF, .gel, .1sc, .scn, PNG, JPEG or GIF.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV file for the spots.")],
    overlay: Annotated[Path | None, typer.Option(metavar="PNG", help="Also draw the spots on the gel.")] = None,
    markers: options.Markers = None,
    pi_range: options.PiRange = None,
    ladder: options.Ladder = None,
    stain: options.Stain = None,
    calibration: options.Calibration = None,
    colour: options.Colour = None,
    measurer: options.Measurer = "joint",
    detector: options.Detector = None,
    region: options.Region = None,
    least_score: options.LeastScore = None,
    protein_model: options.ProteinModel = None,
    least_protein: options.LeastProtein = 0.0,
    server: options.Server = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find and measure the spots of one gel.

    Example: spotcore detect gel.tif --out spots.csv --overlay spots.png
    """
    from spotcore.cli.console import connected, progress_bars, say
    from spotcore.core.output import check_files
    from spotcore.gels.records import checked_region
    from spotcore.scans.scan import chosen_response
    from spotcore.spots.detectors import DEFAULT_DETECTOR
    from spotcore.study.inputs.markers import Markers
    from spotcore.study.inputs.options import StudyOptions
    from spotcore.study.inputs.strip_and_ladder import StripAndLadder
    from spotcore.study.local_engine import LocalEngine
    from spotcore.texture.model import load_protein_model
    from spotcore.workflows.detect import detect_file

    check_files([out, *filter(None, [overlay])], [scan, *filter(None, [calibration, markers])], overwrite=overwrite)
    strip_and_ladder = StripAndLadder.parse(pi_range, ladder)
    settings = StudyOptions(
        response=chosen_response(stain, calibration),
        measurer=measurer,
        detector=detector or DEFAULT_DETECTOR,
        region=checked_region(region),
        least_score=least_score or 0.0,
        markers=Markers(markers) if markers else None,
        protein_model=load_protein_model(protein_model),
        least_protein=least_protein,
    )
    with progress_bars() as progress, connected(server) as client:
        progress("Detecting spots", 0, 1)
        spots, remarks = detect_file(
            client or LocalEngine(),
            scan,
            settings,
            out,
            overlay,
            colour=colour,
            overwrite=overwrite,
            strip_and_ladder=strip_and_ladder,
        )
    for remark in remarks:
        say(remark)
    say(f"{len(spots):,} spots, {(spots['status'] == 'saturated').sum():,} of them saturated: {out}")
