"""The classify command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from spotcore.cli import options


def classify(
    table: Annotated[
        Path,
        typer.Argument(
            metavar="TABLE", help="Spots x samples, either way round; a study; arrays; or a sheet of spot lists."
        ),
    ],
    out: options.Out,
    samples: options.Samples = None,
    group: options.Group = None,
    baseline: options.Baseline = None,
    cells: Annotated[
        str | None, typer.Option(metavar="12x9", help="Sum the spots in so many pI x MW cells, and classify by those.")
    ] = None,
    linear_mw: Annotated[
        bool, typer.Option("--linear-mw", help="Cells of equal MW steps, not equal in log MW.")
    ] = False,
    scale: options.Scale = None,
    normalize: options.Normalize = None,
    reference_spots: options.ReferenceSpots = None,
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
    discrimination = result.separations[0].discrimination
    figures = f"Held out: Q2 {discrimination.q2:.3f}"
    if len(discrimination.permuted_q2):
        figures += f", p = {discrimination.p_value:.3g}"
    conclude(result.notes, [true_sizes(result.design), figures, result.headline], out)
