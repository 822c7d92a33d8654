"""The compare and classify commands."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from spotcore.cli import options

SamplesOption = Annotated[
    Path | None,
    typer.Option(
        metavar="SHEET",
        help="Sample names in its first column, with their group; optionally subject, batch, gel and dye. "
        "A study's folder and a SameSpots export need none.",
    ),
]
GroupOption = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="The sheet's column of groups. By default 'group', or its only other column."),
]
ScaleOption = Annotated[
    Literal["linear", "log2", "log10", "ln"] | None,
    typer.Option(help="What the table's values are. By default linear, unless they look logarithmic."),
]
NormalizeOption = Annotated[
    Literal["robust", "majority", "none", "total"] | None,
    typer.Option(
        help="Scale the samples by their unchanged spots (the default; it stops if in doubt), "
        "by the largest set of spots even so, not at all, or by total volume."
    ),
]
ReferenceSpotsOption = Annotated[
    str | None,
    typer.Option(metavar="12,40|FILE", help="Normalise on these spots, or on those in a table's spot column."),
]


def compare(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="Spots x samples, either way round; or a study.")],
    out: options.Out,
    samples: SamplesOption = None,
    group: GroupOption = None,
    baseline: options.Baseline = None,
    factor: options.Factor = None,
    contrast: options.Contrast = None,
    scale: ScaleOption = None,
    normalize: NormalizeOption = None,
    reference_spots: ReferenceSpotsOption = None,
    server: options.Server = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Find the rows of any table that differ between groups.

    Example: spotcore compare volumes.csv --samples groups.csv --out results
    """
    from spotcore.cli.console import conclude, connected
    from spotcore.report.wording import headline, true_sizes
    from spotcore.workflows.compare import compare_table

    with connected(server) as client:
        result = compare_table(
            table,
            samples,
            out,
            group=group,
            baseline=baseline,
            factor=factor,
            contrasts=contrast or (),
            scale=scale,
            normalize=normalize,
            reference_spots=reference_spots,
            overwrite=overwrite,
            engine=client,
        )
    conclude(
        result.notes, [true_sizes(result.comparison.design), headline(result.comparison, result.matrix.things)], out
    )


def classify(
    table: Annotated[
        Path,
        typer.Argument(metavar="TABLE", help="Spots x samples, either way round; a study; or a sheet of spot lists."),
    ],
    out: options.Out,
    samples: SamplesOption = None,
    group: GroupOption = None,
    baseline: options.Baseline = None,
    cells: Annotated[
        str | None, typer.Option(metavar="12x9", help="Sum the spots in so many pI x MW cells, and classify by those.")
    ] = None,
    linear_mw: Annotated[
        bool, typer.Option("--linear-mw", help="Cells of equal MW steps, not equal in log MW.")
    ] = False,
    scale: ScaleOption = None,
    normalize: NormalizeOption = None,
    reference_spots: ReferenceSpotsOption = None,
    classifier: Annotated[str, typer.Option(metavar="NAME", help="pls-da, ga-svm, or a plugin.")] = "pls-da",
    scaling: Annotated[Literal["standard", "pareto", "center"], typer.Option(help="Of each variable.")] = "standard",
    permutations: Annotated[
        int | None, typer.Option(metavar="N", help="By default 1,000 for pls-da, and none for a costly classifier.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Do not fit: predict TABLE's samples with this earlier result.")
    ] = None,
    server: options.Server = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Test whether groups can be told apart by their pattern.

    Example: spotcore classify volumes.csv --samples groups.csv --out patterns
    """
    from spotcore.cli.console import conclude, connected, progress_bars, say
    from spotcore.report.wording import true_sizes
    from spotcore.workflows.classify import classify_table
    from spotcore.workflows.predict import predict_table

    if model:
        called = predict_table(table, model, out, samples=samples, overwrite=overwrite)["predicted"].value_counts()
        say(f"{', '.join(f'{count} {name}' for name, count in called.items())}: {out / 'predictions.csv'}")
        return
    with progress_bars() as progress, connected(server) as client:
        result = classify_table(
            table,
            samples,
            out,
            group=group,
            baseline=baseline,
            cells=cells,
            linear_mw=linear_mw,
            scale=scale,
            normalize=normalize,
            reference_spots=reference_spots,
            classifier=classifier,
            scaling=scaling,
            permutations=permutations,
            overwrite=overwrite,
            progress=progress,
            engine=client,
        )
    found = result.separations[0].found
    figures = f"Held out: Q2 {found.q2:.3f}" + f", p = {found.p_value:.3g}" * bool(len(found.permuted_q2))
    conclude(result.notes, [true_sizes(result.design), figures, result.headline], out)
