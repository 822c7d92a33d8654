"""The compare command."""

from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options


def compare(
    table: Annotated[Path, typer.Argument(metavar="TABLE", help="Spots x samples, either way round; or a study.")],
    out: options.Out,
    samples: options.Samples = None,
    group: options.Group = None,
    baseline: options.Baseline = None,
    factor: options.Factor = None,
    contrast: options.Contrast = None,
    scale: options.Scale = None,
    normalize: options.Normalize = None,
    reference_spots: options.ReferenceSpots = None,
    max_q: options.MaxQ = None,
    max_p: options.MaxP = None,
    min_fold: options.MinFold = None,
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
            max_q=max_q,
            max_p=max_p,
            min_fold=min_fold,
            overwrite=overwrite,
            engine=client,
        )
    conclude(
        result.notes, [true_sizes(result.comparison.design), headline(result.comparison, result.matrix.row_noun)], out
    )
