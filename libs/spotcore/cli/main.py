"""The commands. Each imports the library only when it runs, so that --help is quick."""

import signal
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import making
from spotcore.cli.options import CalibrationOption, MeasurerOption, OverwriteOption, StainOption
from spotcore.core.errors import SpotcoreError

app = typer.Typer(
    help="Analyse 2-D gel scans, unattended: spot tables, statistics and a report. Start with 'spotcore demo'.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"spotcore {version('spotcore')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to put it. By default, a new temporary folder.")
    ] = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Simulate a study with known changes, and analyse it."""
    from spotcore.cli.studies import run_demo

    run_demo(out, overwrite=overwrite)


@app.command()
def study(
    sheet: Annotated[
        Path,
        typer.Argument(
            metavar="SHEET",
            help="CSV, TSV or xlsx with the columns 'file' (relative to the sheet) and 'group'. "
            "Optional: name, subject, batch, gel, dye, stain.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the tables and report.html.")],
    baseline: Annotated[
        str | None,
        typer.Option(metavar="GROUP", help="The group to compare with. By default 'control', else the first by name."),
    ] = None,
    stain: StainOption = None,
    calibration: CalibrationOption = None,
    measurer: MeasurerOption = "joint",
    overwrite: OverwriteOption = False,
) -> None:
    """Find the spots that differ between groups of gels.

    Aligns the gels, detects spots once, measures each on every scan, and writes tables and a report.

    Example: spotcore study samples.csv --out results
    """
    from spotcore.cli.studies import run_sheet

    run_sheet(
        sheet, out, stain=stain, calibration=calibration, baseline=baseline, measurer=measurer, overwrite=overwrite
    )


@app.command()
def detect(
    scan: Annotated[Path, typer.Argument(metavar="SCAN", help="TIFF, .gel, PNG, JPEG or GIF.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV file for the spots.")],
    overlay: Annotated[Path | None, typer.Option(metavar="PNG", help="Also draw the spots on the gel.")] = None,
    stain: StainOption = None,
    calibration: CalibrationOption = None,
    measurer: MeasurerOption = "joint",
    overwrite: OverwriteOption = False,
) -> None:
    """Find and measure the spots of one gel.

    Example: spotcore detect gel.tif --out spots.csv --overlay spots.png
    """
    from spotcore.cli.detect import run_detect

    run_detect(scan, out, overlay, stain=stain, calibration=calibration, measurer=measurer, overwrite=overwrite)


@app.command()
def match(
    reference: Annotated[Path, typer.Argument(metavar="REFERENCE", help="A scan, or a table with 'x' and 'y'.")],
    target: Annotated[Path, typer.Argument(metavar="TARGET", help="Another of the same kind.")],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The CSV file for the pairs. A picture goes beside it, as .png.")
    ],
    method: Annotated[str, typer.Option(metavar="NAME", help="voting, tpns, frequency, or a plugin.")] = "voting",
    graph: Annotated[
        str | None,
        typer.Option(metavar="nearest|gabriel|relative|delaunay", help="The neighbour graph of tpns and frequency."),
    ] = None,
    k: Annotated[
        int | None, typer.Option("--k", metavar="N", help="Neighbours in the nearest graph; 5 by default.")
    ] = None,
    landmarks: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For scans: a table of x, y, target_x, target_y that the warp must honour."),
    ] = None,
    stain: StainOption = None,
    calibration: CalibrationOption = None,
    overwrite: OverwriteOption = False,
) -> None:
    """Pair the spots of two gels or two spot lists.

    Writes the pairs with their probabilities, the least sure first.

    Example: spotcore match a.tif b.tif --out pairs.csv
    """
    from spotcore.cli.match import run_match

    options = {name: value for name, value in (("graph", graph), ("k", k)) if value is not None}
    run_match((reference, target), out, method, options, landmarks, stain, calibration, overwrite=overwrite)


app.add_typer(making.synth, name="synth")
app.command()(making.train)


def main() -> None:
    # As an exception, a kill unwinds through the code that removes unfinished output.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="spotcore")
    except SpotcoreError as error:
        print(f"spotcore: {error}", file=sys.stderr)
        sys.exit(2)
