"""The figure command."""

from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options


def figure(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="The result folder of a study or a comparison.")],
    kind: Annotated[
        str, typer.Argument(metavar="KIND", help="map, montage, overlay, surface, volcano, heatmap, pca or power.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Its suffix chooses SVG, PDF, PNG or TIFF.")],
    spots: Annotated[
        str | None,
        typer.Option(metavar="12,40|TAG|FILE", help="The spots to show or label. By default the surest hits."),
    ] = None,
    contrast: Annotated[
        str | None, typer.Option(metavar="NAME", help="As in results.csv. By default the one with the most hits.")
    ] = None,
    gel: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="An image or a group to show. May be repeated.")
    ] = None,
    fold: Annotated[
        list[float] | None, typer.Option(metavar="X", help="A true change to plot the power for. May be repeated.")
    ] = None,
    numbers: Annotated[bool, typer.Option("--numbers", help="Label spots with their numbers alone.")] = False,
    width: Annotated[
        str | None, typer.Option(metavar="single|one-and-a-half|double|MM", help="Journal columns, or millimetres.")
    ] = None,
    dpi: Annotated[float, typer.Option(metavar="N", help="The resolution of a PNG or TIFF.")] = 300,
    overwrite: options.Overwrite = False,
) -> None:
    """Draw a figure for a paper.

    Example: spotcore figure results map --out map.pdf
    """
    from spotcore.cli.console import say
    from spotcore.workflows.figure import draw_figure

    draw_figure(
        results,
        kind,
        out,
        spots=spots,
        contrast=contrast,
        gels=gel or None,
        folds=fold or None,
        numbers=numbers,
        width=width,
        dpi=dpi,
        overwrite=overwrite,
    )
    say(f"Figure: {out}")
