"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Stain = Annotated[
    str | None,
    typer.Option(
        metavar="fluorescent|absorbing|inverted",
        help="How stored values become signal: as they are, as optical density, or as full scale minus the value. "
        "By default it is chosen from the images, and printed.",
    ),
]
Calibration = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A table of 'stored' and 'signal', as from a step wedge, in place of --stain."),
]
Colour = Annotated[
    str | None,
    typer.Option(
        metavar="red|green|blue",
        help="Read only this colour of a colour scan. By default all that show the stain are read as one.",
    ),
]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the tables and report.html.")]
Baseline = Annotated[
    str | None,
    typer.Option(metavar="GROUP", help="The group to compare with. By default 'control', else the first by name."),
]
Factor = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The sheet's column with a second factor, to cross with group.")
]
Contrast = Annotated[
    list[str] | None,
    typer.Option(metavar="TEXT", help="A further test, such as 'drugs = (a + b) / 2 - control'. May be repeated."),
]
Markers = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A table of pi or mw with x and y, or spot: gives spots pI and MW.")
]
ProteinModel = Annotated[
    Path | None, typer.Option(metavar="DIR", help="A protein model from 'spotcore train', in place of the shipped one.")
]
LeastProtein = Annotated[
    float, typer.Option(min=0, max=1, metavar="P", help="Drop spots whose probability of being protein is lower.")
]
PixelSize = Annotated[
    str | None,
    typer.Option(
        metavar="X[,Y]", help="The width and height of a pixel in micrometres, if the file does not state them rightly."
    ),
]
Server = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[NAME=]HOST:PORT",
        help="Have services do the work: one address for all, or one for each by name. Commas list replicas.",
    ),
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results of the same name.")]
Measurer = Annotated[
    str,
    typer.Option(
        metavar="NAME",
        help="For comparisons: 'outline' sums pixels as other programs do; 'autoencoder' and each spot model work too.",
    ),
]
Samples = Annotated[
    Path | None,
    typer.Option(
        metavar="SHEET",
        help="Sample names in its first column, with their group; optionally subject, batch, gel and dye. "
        "A study's folder and a SameSpots export need none.",
    ),
]
Group = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="The sheet's column of groups. By default 'group', or its only other column."),
]
Scale = Annotated[
    Literal["linear", "log2", "log10", "ln"] | None,
    typer.Option(help="What the table's values are. By default linear, unless they look logarithmic."),
]
Normalize = Annotated[
    Literal["robust", "majority", "none", "total"] | None,
    typer.Option(
        help="Scale the samples by their unchanged spots (the default; it stops if in doubt), "
        "by the largest set of spots even so, not at all, or by total volume."
    ),
]
ReferenceSpots = Annotated[
    str | None,
    typer.Option(metavar="12,40|TAG|FILE", help="Normalise on these spots, or on those in a table's spot column."),
]
MaxQ = Annotated[
    float | None, typer.Option(metavar="Q", help="A hit has a false discovery rate below this. By default 0.05.")
]
MaxP = Annotated[
    float | None,
    typer.Option(metavar="P", help="A hit has a p-value below this, in place of q. That controls no discovery rate."),
]
MinFold = Annotated[
    float | None, typer.Option(metavar="FOLD", help="A hit also changes at least this much, up or down, such as 1.5.")
]
PiRange = Annotated[
    str | None,
    typer.Option(metavar="4,7", help="The pH of a linear strip at the gel's left and right: gives spots a pI."),
]
Ladder = Annotated[
    str | None, typer.Option(metavar="250,150,...", help="The masses of the ladder's bands: gives spots an MW.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same result.")]
LANDMARKS_HELP = "a table of x, y, target_x and target_y that the warp must honour."
Detector = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="What finds the spots: 'network' by default, 'laplacian' or a plugin."),
]
Region = Annotated[
    str | None, typer.Option(metavar="X1,Y1,X2,Y2", help="List only the spots in this rectangle, in pixels.")
]
LeastScore = Annotated[
    float | None, typer.Option(min=0, metavar="N", help="List only spots that are so many standard errors high.")
]
