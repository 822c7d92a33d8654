"""The pick command."""

from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options
from spotcore.core.errors import InputError


def pick(
    study: Annotated[Path, typer.Argument(metavar="STUDY", help="A study's result folder.")],
    scan: Annotated[Path, typer.Argument(metavar="SCAN", help="The preparative gel.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the lists and the printable map.")],
    spots: Annotated[
        str | None,
        typer.Option(metavar="12,40|TAG|FILE", help="Spot numbers, tags, or a table of spots. By default the hits."),
    ] = None,
    pixel_size: options.PixelSize = None,
    plug: Annotated[float, typer.Option(metavar="MM", help="The diameter of the picker's head.")] = 1.4,
    reference: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X,Y", help="Roughly where a reference marker is; once for each. By default they are sought."
        ),
    ] = None,
    landmarks: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"From the study to the scan: {options.LANDMARKS_HELP}")
    ] = None,
    stain: options.Stain = None,
    colour: options.Colour = None,
    paper: Annotated[str, typer.Option(metavar="a4|a3|letter", help="For the map. A larger gel is tiled.")] = "a4",
    overwrite: options.Overwrite = False,
) -> None:
    """Make a pick list for a preparative gel.

    Example: spotcore pick results preparative.tif --out picks
    """
    from spotcore.cli.console import say
    from spotcore.core.tables import as_numbers
    from spotcore.workflows.pick import pick_spots

    if any(text.count(",") != 1 for text in reference or ()):
        raise InputError("--reference", "not a place", "Give it as X,Y in the scan's pixels.")
    sides = None if pixel_size is None else as_numbers(pixel_size.split(",")).tolist()
    picks = pick_spots(
        study,
        scan,
        out,
        spots=spots,
        pixel_size_um=sides,
        plug_mm=plug,
        references=[as_numbers(text.split(",")).tolist() for text in reference or ()],
        landmarks=landmarks,
        stain=stain,
        colour=colour,
        paper=paper,
        overwrite=overwrite,
    )
    say(f"Stain: {picks.stain}; pixels of {picks.pixel_size_um:.4g} x {picks.pixel_height_um:.4g} micrometres")
    for note in picks.notes:
        say(f"Note: {note}")
    listed = picks.table[picks.table["kind"] == "spot"]
    say(f"{len(listed):,} spots, {(listed['warning'] != '').sum():,} of them with a warning: {out / 'picks.csv'}")
