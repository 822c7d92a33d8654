"""The link command."""

from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options

Contrast = Annotated[str | None, typer.Option(metavar="NAME", help="As in its results.csv. By default its first.")]


def link(
    first: Annotated[Path, typer.Argument(metavar="FIRST", help="The study whose spots are known.")],
    second: Annotated[Path, typer.Argument(metavar="SECOND", help="Another study of the same tissue.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the pairs and the labelled second study.")],
    first_contrast: Contrast = None,
    second_contrast: Contrast = None,
    landmarks: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"From the first to the second: {options.LANDMARKS_HELP}")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Carry names and proteins from one study to another, and set their changes side by side.

    Example: spotcore link pilot results --out linked
    """
    from spotcore.cli.console import conclude
    from spotcore.workflows.link import link_studies

    linked = link_studies(
        first,
        second,
        out,
        first_contrast=first_contrast,
        second_contrast=second_contrast,
        landmarks=landmarks,
        overwrite=overwrite,
    )
    count = f"{len(linked.pairs):,} of the second study's {len(linked.study.spots):,} spots"
    conclude(linked.notes, [f"{count} have a partner in the first: {out / 'pairs.csv'}"], out / "study")
