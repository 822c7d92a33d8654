"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

StainOption = Annotated[
    str | None,
    typer.Option(
        metavar="fluorescent|absorbing|inverted",
        help="How stored values become signal: as they are, as optical density, or as full scale minus the value. "
        "By default it is chosen from the images, and printed.",
    ),
]
CalibrationOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A table of 'stored' and 'signal', as from a step wedge, in place of --stain."),
]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results of the same name.")]
MeasurerOption = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="For comparisons: 'outline' sums pixels as other programs do; 'autoencoder' and each spot model work too.",
    ),
]
