"""The study and demo commands."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spotcore.cli import options
from spotcore.cli.tables import NormalizeOption, ReferenceSpotsOption

if TYPE_CHECKING:
    from spotcore.study.outputs.results import Study


def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to put it. By default, a new temporary folder.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Simulate a study with known changes, and analyse it."""
    import tempfile

    from spotcore.cli.console import progress_bars
    from spotcore.core.output import whole_folder
    from spotcore.study.run import run_study
    from spotcore.synth.score import score_study
    from spotcore.synth.study import StudyPlan, write_study

    out = out or Path(tempfile.mkdtemp(prefix="spotcore-demo-"))
    with whole_folder(out, overwrite=overwrite) as folder, progress_bars() as progress:
        truth = write_study(folder / "simulated", StudyPlan(), progress)
        result = run_study(folder / "simulated" / "samples.csv", folder, overwrite=True, progress=progress)
    score = score_study(truth, result.measurements, result.hits["spot"].to_numpy())
    _summarise(
        result,
        out,
        f"Found {score['found']} of the {score['planted']} planted changes; other hits: {score['false_hits']}.",
    )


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
    earlier: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", help="An earlier study, whose spots, edits and settings are kept."),
    ] = None,
    edits: Annotated[Path | None, typer.Option(metavar="FILE", help="Corrections saved from a report.")] = None,
    baseline: options.Baseline = None,
    factor: options.Factor = None,
    contrast: options.Contrast = None,
    markers: options.Markers = None,
    identifications: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of 'spot' and what mass spectrometry found in it.")
    ] = None,
    stain: options.Stain = None,
    calibration: options.Calibration = None,
    colour: options.Colour = None,
    normalize: NormalizeOption = None,
    reference_spots: ReferenceSpotsOption = None,
    measurer: Annotated[
        str | None, typer.Option(metavar="NAME", help="How volumes are taken; 'joint' by default.")
    ] = None,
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
    from spotcore.cli.console import connected, progress_bars
    from spotcore.core.tables import TABLE_SUFFIXES
    from spotcore.study.run import run_study

    folder, files = out, [calibration, markers, protein_model, earlier, edits, identifications]
    with ExitStack() as stack:
        if bucket:
            from spotcore.storage.buckets import open_bucket
            from spotcore.storage.mirror import mirrored
            from spotcore.storage.settings import StoreSettings

            mirror = stack.enter_context(mirrored(open_bucket(StoreSettings.read())))
            folder = stack.enter_context(mirror.results(out, overwrite=overwrite))
            sheet, files = mirror.fetch_sheet(sheet), [key and mirror.fetch(key) for key in files]
            if reference_spots and Path(reference_spots).suffix.lower() in TABLE_SUFFIXES:
                reference_spots = str(mirror.fetch(Path(reference_spots)))
        calibration, markers, protein_model, earlier, edits, identifications = files
        result = run_study(
            sheet,
            folder,
            stain=stain,
            calibration=calibration,
            colour=colour,
            baseline=baseline,
            factor=factor,
            contrasts=contrast,
            normalize=normalize,
            reference_spots=reference_spots,
            measurer=measurer,
            markers=markers,
            protein_model=protein_model,
            least_protein=least_protein,
            earlier=earlier,
            edits=edits,
            identifications=identifications,
            overwrite=overwrite,
            progress=stack.enter_context(progress_bars()),
            engine=stack.enter_context(connected(server)),
        )
    _summarise(result, out)


def _summarise(result: "Study", out: Path, *more: str) -> None:
    from spotcore.cli.console import conclude, say
    from spotcore.report.wording import headline, true_sizes

    say(f"Stain: {', '.join(result.images['stain'].unique())}")
    say(f"Measured {len(result.spots):,} spots on {len(result.images)} images.")
    lines = [true_sizes(result.design), headline(result.comparison), *more]
    conclude([*result.findings, *result.design.notes], lines, out)
