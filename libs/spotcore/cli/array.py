"""The array command."""

from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options
from spotcore.core.errors import ScanError


def array(
    scans: Annotated[
        list[Path],
        typer.Argument(
            metavar="SCAN...",
            help="A slide each, with its channels; or a sheet of file, slide, and channel or exposure.",
        ),
    ],
    out: options.Out,
    layout: Annotated[
        Path | None,
        typer.Option(
            metavar="GAL",
            help="A GAL file, a table of row, column and name, or a plate map. By default the grid is found.",
        ),
    ] = None,
    segmenter: Annotated[str, typer.Option(metavar="NAME", help="'spotcore plugins' lists the others.")] = "ellipse",
    channels: Annotated[
        str | None, typer.Option(metavar="red,green", help="The names of a scan's pages, if the file has none.")
    ] = None,
    edits: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Corrected and confirmed grids, and flags, from the report.")
    ] = None,
    stain: options.Stain = None,
    calibration: options.Calibration = None,
    server: options.Server = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Grid and measure spotted arrays, and write GenePix results.

    Example: spotcore array slide1.tif slide2.tif --layout print.gal --out results
    """
    from spotcore.cli.console import conclude, connected, counted, progress_bars
    from spotcore.workflows.slides.run import run_arrays

    with progress_bars() as progress, connected(server) as client:
        result = run_arrays(
            scans,
            out,
            layout=layout,
            stain=stain,
            calibration=calibration,
            segmenter=segmenter,
            channels=channels,
            edits=edits,
            overwrite=overwrite,
            progress=progress,
            engine=client,
        )
    slides = result.features["slide"].nunique()
    measured = f"Measured {len(result.summary):,} IDs on {counted(slides, 'slide')}."
    if result.held_back:
        measured += f" Held back, as in doubt: {counted(len(result.held_back), 'grid')}."
    conclude([*result.notes, *result.failures.values()], [f"Stain: {result.stain}", measured], out)
    if result.failures:
        raise ScanError(", ".join(result.failures), "not measured, as noted above", f"The other slides are in {out}.")
