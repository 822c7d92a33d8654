"""The study command."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options
from spotcore.core.errors import AlignmentError


def study(
    sheet: Annotated[
        Path,
        typer.Argument(
            metavar="SHEET",
            help="CSV, TSV or xlsx with the columns 'file' (relative to the sheet) and 'group'. "
            "Optional: name, subject, batch, gel, dye, stain.",
        ),
    ],
    out: options.Out,
    previous_study: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="An earlier study, whose spots, edits and settings are kept."),
    ] = None,
    edits: Annotated[Path | None, typer.Option(metavar="FILE", help="Corrections saved from a report.")] = None,
    reference: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The image that sets the frame. By default the one with the most spots."),
    ] = None,
    baseline: options.Baseline = None,
    factor: options.Factor = None,
    contrast: options.Contrast = None,
    max_q: options.MaxQ = None,
    max_p: options.MaxP = None,
    min_fold: options.MinFold = None,
    markers: options.Markers = None,
    pi_range: options.PiRange = None,
    ladder: options.Ladder = None,
    identifications: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Proteins by spot or well: a table, Mascot CSV, mzTab, proteinGroups.txt, or a folder of them.",
        ),
    ] = None,
    picks: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The pick list whose wells the identifications name.")
    ] = None,
    stain: options.Stain = None,
    calibration: options.Calibration = None,
    colour: options.Colour = None,
    normalize: options.Normalize = None,
    reference_spots: options.ReferenceSpots = None,
    measurer: Annotated[
        str | None, typer.Option(metavar="NAME", help="How volumes are taken; 'joint' by default.")
    ] = None,
    detector: options.Detector = None,
    region: options.Region = None,
    least_score: options.LeastScore = None,
    protein_model: options.ProteinModel = None,
    least_protein: Annotated[
        float | None,
        typer.Option(min=0, max=1, metavar="P", help="Drop spots less likely to be protein. By default 0."),
    ] = None,
    server: options.Server = None,
    bucket: Annotated[
        bool, typer.Option("--bucket", help="SHEET, --out and all other files are keys in the configured bucket.")
    ] = False,
    overwrite: options.Overwrite = False,
) -> None:
    """Find the spots that differ between groups of gels.

    Aligns the gels, detects spots once, measures each on every scan, and writes tables and a report.

    Example: spotcore study samples.csv --out results
    """
    from spotcore.cli.console import conclude_study, connected, progress_bars
    from spotcore.core.tables import TABLE_SUFFIXES
    from spotcore.study.run import run_study

    folder = out
    files = [calibration, markers, protein_model, previous_study, edits, identifications, picks]
    with ExitStack() as stack:
        if bucket:
            from spotcore.storage.buckets import open_bucket
            from spotcore.storage.mirror import mirrored
            from spotcore.storage.settings import StoreSettings

            mirror = stack.enter_context(mirrored(open_bucket(StoreSettings.read())))
            folder = stack.enter_context(mirror.results(out, overwrite=overwrite))
            sheet = mirror.fetch_sheet(sheet)
            files = [mirror.fetch(key) if key else None for key in files]
            if reference_spots and Path(reference_spots).suffix.lower() in TABLE_SUFFIXES:
                reference_spots = str(mirror.fetch(Path(reference_spots)))
        calibration, markers, protein_model, previous_study, edits, identifications, picks = files
        result = run_study(
            sheet,
            folder,
            stain=stain,
            calibration=calibration,
            colour=colour,
            reference=reference,
            baseline=baseline,
            factor=factor,
            contrasts=contrast,
            normalize=normalize,
            reference_spots=reference_spots,
            measurer=measurer,
            detector=detector,
            region=region,
            least_score=least_score,
            markers=markers,
            protein_model=protein_model,
            least_protein=least_protein,
            earlier=previous_study,
            edits=edits,
            identifications=identifications,
            picks=picks,
            pi_range=pi_range,
            ladder=ladder,
            max_q=max_q,
            max_p=max_p,
            min_fold=min_fold,
            overwrite=overwrite,
            progress=stack.enter_context(progress_bars()),
            engine=stack.enter_context(connected(server)),
        )
    conclude_study(result, out)
    if result.left_out:
        names = ", ".join(name for gel in result.left_out for name in gel.names)
        raise AlignmentError(names, "left out of the study", f"The results of the other gels are in {out}.")
