"""The export command."""

from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options


def export(
    study: Annotated[Path, typer.Argument(metavar="STUDY", help="A study's result folder.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the images.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Save a study's fused and aligned gels as TIFF.

    Example: spotcore export results --out aligned
    """
    from spotcore.cli.console import say
    from spotcore.workflows.export import export_gels

    files = export_gels(study, out, overwrite=overwrite)
    if len(files) == 1:
        say("Note: This study holds only the fused image. 'spotcore study SHEET --from' it stores the others.")
    say(f"The images are listed in {out / 'gels.csv'}")
