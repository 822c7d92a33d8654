"""Which rows of a table differ between groups."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from spotcore.core.errors import InputError, TableError
from spotcore.core.frames import Scratch, TableLike, scratch
from spotcore.core.output import Location, check_results, located, whole_folder
from spotcore.core.versioned import Format
from spotcore.core.writing import write_table, write_tables
from spotcore.report import differences, plots
from spotcore.report.columns import column_meanings
from spotcore.report.page import write_report
from spotcore.stats.comparison import Comparison
from spotcore.stats.design import Question, make_design
from spotcore.stats.hits import HitCriteria
from spotcore.stats.normalization import ReferenceSpots
from spotcore.stats.results import results_table
from spotcore.study.engine import Engine
from spotcore.study.inputs.edits import Edits
from spotcore.study.inputs.spot_lists import listed_words, untagged
from spotcore.study.local_engine import LocalEngine
from spotcore.study.outputs.folder import write_record
from spotcore.study.outputs.results import Study
from spotcore.study.stored import RUN_FORMAT
from spotcore.workflows.tables.matrix import Matrix
from spotcore.workflows.tables.record import annotated, input_hashes, preparation
from spotcore.workflows.tables.rows import compare_rows, one_group_only
from spotcore.workflows.tables.scales import SOME_LOG, ValueScale
from spotcore.workflows.tables.sources import read_source

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COMPARISON_FORMAT = Format("spotcore-comparison", 1)
NO_FOLD_CHANGES = (
    "The base of the table's logarithms is unknown, so there are p-values but no fold changes. --scale names it."
)
MOST_ROWS = 1000  # on the page, which says so when there are more
MOST_ANNOTATIONS = 3  # columns of the input that fit beside the tests on the page
MOST_NAMED = 20  # rows that one note lists
TABLES = ("results", "differential", "one_group_only", "tested")


@dataclass(frozen=True, eq=False)
class ComparedTable:
    """What `compare_table` found.

    Attributes
    ----------
    matrix : Matrix
        The table as it was read.
    value_scale : ValueScale
        The scale that it was taken to be on.
    comparison : Comparison
        The normalised logs, the tests and the hits.
    """

    matrix: Matrix
    value_scale: ValueScale
    comparison: Comparison

    @property
    def differential(self) -> pd.DataFrame:
        """A row for each spot and contrast, as in differential.csv."""
        table = self.comparison.differential
        if self.value_scale.scale == SOME_LOG:
            blank = dict.fromkeys(["log2_fold_change", "ci_low", "ci_high"], np.nan)
            table = table.assign(difference=table["log2_fold_change"], **blank)
        table = table.assign(only_in=table["spot"].map(self.one_group_only.set_index("spot")["present_in"]))
        return annotated(table.astype({"only_in": object}).fillna({"only_in": ""}), "spot", self.matrix.annotation)

    @property
    def results(self) -> pd.DataFrame:
        """As in results.csv: `differential` with ``hit``, the signed fold change, and each group's mean and CV."""
        comparison = self.comparison
        units = comparison.design.units
        logs = comparison.log2_volumes.to_numpy()
        is_linear = self.value_scale.scale != SOME_LOG
        if not is_linear:
            values = units.ratios(logs)
        elif units.standards.any():
            values = 2 ** units.ratios(logs)
        else:
            volumes = self.value_scale.linear(self.matrix.values.loc[comparison.log2_volumes.index].to_numpy())
            values = np.where(np.isnan(logs), np.nan, volumes / comparison.factors)
        return results_table(comparison, self.differential, values, linear=is_linear)

    @property
    def hits(self) -> pd.DataFrame:
        """The rows of `results` that are hits, the surest first."""
        return self.results.query("hit").sort_values("p_value", kind="stable", ignore_index=True)

    def plot(self, kind: str = "volcano", **options: Any) -> "Figure":
        """A matplotlib figure. `draw_figure` lists the kinds and their options."""
        from spotcore.workflows.figure import draw_figure

        return draw_figure(self, kind, **options)

    @cached_property
    def one_group_only(self) -> pd.DataFrame:
        """The rows that one group has and another wholly lacks. No test can judge them, but they are findings."""
        values = self.matrix.values
        present = pd.DataFrame(self.value_scale.linear(values.to_numpy()) > 0, values.index)
        design = self.comparison.design
        return one_group_only(present, list(design.samples["group"]), design.groups)

    @property
    def notes(self) -> list[str]:
        """What was assumed or left out, in sentences."""
        notes = [f"{self.value_scale.words} {self.comparison.normalization.words}", *self.value_scale.notes]
        if self.value_scale.scale == SOME_LOG:
            notes.append(NO_FOLD_CHANGES)
        for groups, spots in self.one_group_only.groupby("present_in")["spot"]:
            names = ", ".join(spots[:MOST_NAMED])
            if len(spots) > MOST_NAMED:
                names += " and more"
            notes.append(f"Present only in {groups} ({len(spots):,}, listed in one_group_only.csv): {names}.")
        return [*notes, *map(str, self.comparison.findings), *self.matrix.notes, *self.comparison.design.notes]


def compare_table(
    table: TableLike | Study,
    samples: TableLike | None = None,
    out: Location | None = None,
    *,
    group: str | None = None,
    baseline: str | None = None,
    factor: str | None = None,
    contrasts: Sequence[str] = (),
    scale: str | None = None,
    normalize: str | None = None,
    reference_spots: ReferenceSpots | None = None,
    max_q: float | None = None,
    max_p: float | None = None,
    min_fold: float | None = None,
    overwrite: bool = False,
    engine: Engine | None = None,
) -> ComparedTable:
    """Find the rows of a table of volumes that differ between groups.

    Linear values are logged and normalised. Each row then gets a linear model and moderated t and F tests.

    Parameters
    ----------
    table : str, Path, DataFrame or Study
        A CSV or Excel table of spots and samples, either way round; a SameSpots export; or a study's folder.
    samples : str, Path or DataFrame, optional
        A sheet that names the samples in its first column. Not needed if ``table`` gives the groups.
    out : str or Path, optional
        A folder for the tables and the report. Without it, nothing is written.
    group : str, optional
        The sheet's column of groups. By default ``group``, or its only other column.
    baseline : str, optional
        The group that the others are compared with. By default ``control``, or the first by name.
    factor : str, optional
        The sheet's column with a second factor, such as time.
    contrasts : sequence of str
        Further comparisons, such as ``"drugs = (a + b) / 2 - control"``.
    scale : {"linear", "log2", "log10", "ln"}, optional
        By default it is judged from the values. Logs of an unknown base give p-values, but no fold changes.
    normalize : {"robust", "majority", "total", "none"}, optional
        By default ``robust``, but for a table that has been normalised already.
    reference_spots : str, Path or sequence, optional
        Spots known not to change, to normalise on: a list, or a table with a ``spot`` column.
    max_q, max_p : float, optional
        A hit has a q-value, or a p-value, below this. By default q < 0.05; ``max_p`` takes its place.
    min_fold : float, optional
        A hit also changes at least so many times, up or down.
    overwrite : bool
        Whether to replace results that are in ``out``.
    engine : Engine, optional
        A `Client`, to test on a server. By default the work is done in this process.

    Returns
    -------
    ComparedTable
        Its ``results`` has a row for each spot and contrast, with ``log2_fold_change``, its 95% interval,
        ``p_value`` and ``q_value``. Its ``notes`` say what was assumed.

    Raises
    ------
    SpotcoreError
        If a table cannot be read, the design cannot be tested, or ``out`` holds results.

    Examples
    --------
    >>> import numpy as np, pandas as pd, spotcore
    >>> volumes = pd.DataFrame(np.random.default_rng(0).lognormal(8, 0.1, (8, 40))).add_prefix("spot")
    >>> volumes.loc[4:, "spot7"] *= 4
    >>> volumes.insert(0, "group", np.repeat(["control", "treated"], 4))
    >>> volumes.rename(index="gel{}".format).to_csv("compared.csv", index_label="sample")
    >>> tests = spotcore.compare_table("compared.csv").differential
    >>> best = tests.sort_values("p_value").iloc[0]
    >>> best["spot"], round(best["log2_fold_change"])
    ('spot7', 2)
    """
    criteria = HitCriteria().changed(max_q, max_p, min_fold)
    with scratch() as tables:
        path = _study_folder(table, tables) if isinstance(table, Study) else tables.file(table, "table")
        sheet = tables.optional(samples, "samples")
        folder = located(out)
        check_results(folder, [path, sheet], TABLES, overwrite=overwrite)
        source = read_source(path, sheet, group, factor)
        matrix = source.matrix
        if matrix is None:
            raise TableError(path, "unmatched spot lists have no spots in common", "Run 'spotcore study' on the scans.")
        design = make_design(source.samples, sheet or path, Question(baseline, factor, tuple(contrasts)))
        if len(design.groups) < 2:
            raise TableError(sheet or path, "there is only one group", "A comparison needs two or more.")
        value_scale = source.value_scale(path, scale)
        if value_scale.scale == SOME_LOG and criteria.min_fold > 1:
            raise InputError("--min-fold", "the base of the table's logarithms is unknown", "Name it with --scale.")
        if reference_spots and path.is_dir():
            reference_spots = untagged(listed_words(reference_spots), _study_tags(path))
        normalization = source.normalization(normalize, reference_spots)
        engine = engine or LocalEngine()
        comparison = compare_rows(matrix.values, value_scale, design, normalization, engine.compare)
        result = ComparedTable(matrix, value_scale, replace(comparison, criteria=criteria))
        if folder:
            software = engine.versions()
            with whole_folder(folder, overwrite=overwrite) as draft:
                _write_tables(result, draft, software, [path, sheet])
                _write_report(result, draft, path.name)
    return result


def _study_folder(study: Study, tables: Scratch) -> Path:
    """The part of a study's folder that a comparison reads."""
    folder = tables.folder / "study"
    folder.mkdir()
    write_record(study, folder)
    for name in ("volumes", "spots", "images"):
        write_table(folder / f"{name}.csv", getattr(study, name))
    return folder


def _study_tags(folder: Path) -> dict[int, list[str]]:
    return Edits.from_json(RUN_FORMAT.read_json(folder / "run.json"), folder).spot_tags


def _write_tables(result: ComparedTable, folder: Path, software: dict[str, Any], inputs: list[Path | None]) -> None:
    comparison = result.comparison
    design = comparison.design
    names = list(result.matrix.values.columns)
    tables = {
        "results": result.results,
        "differential": result.differential,
        "one_group_only": annotated(result.one_group_only, "spot", result.matrix.annotation),
        "tested": comparison.log2_volumes.set_axis(names, axis=1).reset_index(allow_duplicates=True),
    }
    write_tables(folder, tables, only_csv=("tested",), meanings=column_meanings(comparison, "normalised value"))
    record = {
        "software": software,
        "inputs": input_hashes(inputs),
        "settings": {
            **preparation(result.value_scale, comparison.normalization),
            **asdict(design.question),
            "blocks": design.blocks,
            **comparison.criteria.settings,
        },
        "samples": design.samples.to_dict("list"),
        "factors": dict(zip(names, comparison.factors.tolist(), strict=True)),
        "sizes": dict(zip(design.groups, design.sizes.tolist(), strict=True)),
        "notes": result.notes,
    }
    COMPARISON_FORMAT.write_json(folder / "run.json", record)


def _write_report(result: ComparedTable, folder: Path, source_name: str) -> None:
    comparison = result.comparison
    design = comparison.design
    matrix = result.matrix
    names = list(matrix.values.columns)
    has_fold_changes = result.value_scale.scale != SOME_LOG
    rows = differences.leading_spots(comparison)[:MOST_ROWS]
    annotation = matrix.annotation.iloc[:, :MOST_ANNOTATIONS]
    rows = rows.assign(annotations=annotation.loc[rows.index].astype(str).fillna("").to_numpy().tolist())
    top = list(rows.index[: differences.TOP_HITS])
    cards = []
    for spot in top:
        values = design.samples.assign(image=names, value=comparison.log2_volumes.loc[spot].to_numpy())
        cards.append((spot, plots.by_group(values, design.groups, "log₂" if has_fold_changes else "log")))
    write_report(
        folder,
        "compare.html",
        **differences.summary(comparison, names, top, matrix.row_noun, has_fold_changes=has_fold_changes),
        source=source_name,
        notes=result.notes,
        preparation=f"{result.value_scale.words} {comparison.normalization.words}",
        one_group_only=result.one_group_only.to_dict("records"),
        annotations=list(annotation),
        rows=rows.reset_index().to_dict("records"),
        cards=cards,
    )
