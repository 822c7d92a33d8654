"""A figure for a paper, from a study or a comparison."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.errors import FormatError, InputError
from spotcore.core.output import Location, check_file, whole_file
from spotcore.core.writing import read_written
from spotcore.report.figures.comparison import KINDS, ComparisonFigures
from spotcore.report.figures.style import DPI, Plot, figure_format
from spotcore.stats.comparison import Comparison
from spotcore.stats.design import Question, make_design
from spotcore.stats.differential import compare
from spotcore.stats.hits import HitCriteria
from spotcore.stats.normalization import Normalization
from spotcore.study.inputs.spot_lists import HITS, SpotList, listed_words
from spotcore.study.outputs.figures import FigureOptions, comparison_figure, study_figure
from spotcore.study.outputs.results import Study
from spotcore.workflows.compare import COMPARISON_FORMAT, ComparedTable
from spotcore.workflows.tables.scales import SOME_LOG


def draw_figure(
    results: Location | Study | ComparedTable,
    kind: str,
    out: Location | None = None,
    *,
    spots: SpotList | None = None,
    contrast: str | None = None,
    gels: Sequence[str] | None = None,
    folds: Sequence[float] | None = None,
    numbers: bool = False,
    width: str | float | None = None,
    dpi: float = DPI,
    overwrite: bool = False,
) -> Plot:
    """Draw one figure of a study or a comparison. Its hits are those of the results' own criteria.

    Parameters
    ----------
    results : path, Study or ComparedTable
        A result folder, or what `run_study` or `compare_table` returned.
    kind : {"map", "montage", "overlay", "surface", "volcano", "heatmap", "pca", "power"}
        The first four need a study.
    out : path, optional
        The file. Its suffix chooses SVG, PDF, PNG or TIFF. Without it, nothing is written.
    spots : str, path or sequence, optional
        The spots to show or label: numbers, tags, ``"hits"``, or a table. By default the surest hits.
    contrast : str, optional
        Its name in the results. By default the one with the most hits.
    gels : sequence of str, optional
        Names of images or groups: one for a map, two for an overlay, any number for a montage or a surface.
    folds : sequence of float, optional
        The true changes that a power plot has curves for.
    numbers : bool
        Label spots with their numbers alone, without names or proteins.
    width : {"single", "one-and-a-half", "double"} or float, optional
        Journal columns, of 85, 120 and 175 mm, or millimetres.
    dpi : float
        The resolution of a PNG or TIFF.
    overwrite : bool
        Replace ``out``.

    Returns
    -------
    matplotlib.figure.Figure

    Raises
    ------
    SpotcoreError
        If the results do not hold what the figure needs, or an option does not apply to it.

    Examples
    --------
    >>> import numpy as np, pandas as pd, spotcore
    >>> volumes = pd.DataFrame(np.random.default_rng(0).lognormal(8, 0.1, (8, 40))).add_prefix("spot")
    >>> volumes.insert(0, "group", np.repeat(["control", "treated"], 4))
    >>> compared = spotcore.compare_table(volumes.rename(index="gel{}".format))
    >>> spotcore.draw_figure(compared, "volcano", "volcano.pdf").axes[0].get_xlabel()
    'log2 fold change, treated vs control'
    """
    given = {"spots": spots, "contrast": contrast, "gels": gels, "folds": folds, "numbers": numbers, "width": width}
    options = FigureOptions.of(kind, given)
    if out is not None:
        figure_format(Path(out))
        check_file(Path(out), overwrite=overwrite)
    source = _opened(results)
    if isinstance(source, Study):
        plot = study_figure(source, kind, options)
    elif kind in KINDS:
        plot = comparison_figure(source, kind, options, None if spots is None else _rows(source.comparison, spots))
    else:
        raise InputError(kind, "a compared table has no gels", f"Choose from: {', '.join(KINDS)}.")
    if out is not None:
        content = plot.rendered(figure_format(Path(out)), dpi)
        with whole_file(Path(out), overwrite=overwrite) as draft:
            draft.write_bytes(content)
    return plot


def _opened(results: Location | Study | ComparedTable) -> Study | ComparisonFigures:
    if isinstance(results, Study):
        return results
    if isinstance(results, ComparedTable):
        names = list(results.matrix.values.columns)
        return ComparisonFigures(results.comparison, names, {}, results.value_scale.scale != SOME_LOG)
    folder = Path(results)
    return _stored_comparison(folder) if (folder / "tested.csv").exists() else Study.open(folder)


def _stored_comparison(folder: Path) -> ComparisonFigures:
    record = COMPARISON_FORMAT.read_json(folder / "run.json")
    if "samples" not in record:
        raise FormatError(folder, "it does not record the samples' groups", "Run 'spotcore compare' again.")
    with COMPARISON_FORMAT.understood(folder):
        settings = record["settings"]
        question = Question(settings["baseline"], settings["factor"], tuple(settings["contrasts"]))
        design = make_design(pd.DataFrame(record["samples"]), folder, question)
        logs = read_written(folder / "tested.csv", ["spot"]).set_index("spot").astype(float)
        logs = logs.set_axis(range(logs.shape[1]), axis=1)
        factors = np.array(list(record["factors"].values()))
        basis = np.zeros(len(logs), bool)
        tests = compare(logs, design)
        comparison = Comparison(
            design, factors, logs, Normalization(), [], basis, tests, HitCriteria.from_settings(settings)
        )
        return ComparisonFigures(comparison, list(record["factors"]), {}, settings["scale"] != SOME_LOG)


def _rows(comparison: Comparison, spots: SpotList) -> list[str]:
    known = comparison.log2_volumes.index
    rows = [row for word in listed_words(spots) for row in (comparison.hit_spots if word == HITS else [word])]
    if unknown := [row for row in rows if row not in known]:
        raise InputError("--spots", f"there is no row {unknown[0]!r}", "Name them as the results' spot column does.")
    return list(dict.fromkeys(rows))
