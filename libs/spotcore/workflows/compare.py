"""Which rows of a table differ between groups."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.errors import TableError
from spotcore.core.output import Location, check_results, located, whole_folder
from spotcore.core.versioned import Format
from spotcore.core.writing import write_tables
from spotcore.report import differences, plots
from spotcore.report.page import write_report
from spotcore.stats.comparison import Comparison
from spotcore.stats.design import Question, make_design
from spotcore.stats.normalization import ReferenceSpots
from spotcore.study.engine import Engine
from spotcore.study.local_engine import LocalEngine
from spotcore.workflows.tables.matrix import Matrix
from spotcore.workflows.tables.record import annotated, input_hashes, preparation
from spotcore.workflows.tables.rows import compare_rows, one_group_only
from spotcore.workflows.tables.scales import SOME_LOG, Reading
from spotcore.workflows.tables.sources import read_source

COMPARISON_FORMAT = Format("spotcore-comparison", 1)
NO_FOLDS = "The base of the table's logarithms is unknown, so there are p-values but no fold changes. --scale names it."
MOST_ROWS = 1000  # on the page, which says so when there are more
MOST_ANNOTATIONS = 3
MOST_NAMED = 20
TABLES = ("differential", "one_group_only", "tested")


@dataclass(frozen=True, eq=False)
class ComparedTable:
    matrix: Matrix
    reading: Reading
    comparison: Comparison

    @property
    def differential(self) -> pd.DataFrame:
        table = self.comparison.differential
        if self.reading.scale == SOME_LOG:
            blank = dict.fromkeys(["log2_fold_change", "ci_low", "ci_high"], np.nan)
            table = table.assign(difference=table["log2_fold_change"], **blank)
        table = table.assign(only_in=table["spot"].map(self.one_group_only.set_index("spot")["present_in"]))
        return annotated(table.astype({"only_in": object}).fillna({"only_in": ""}), "spot", self.matrix.annotation)

    @cached_property
    def one_group_only(self) -> pd.DataFrame:
        """The rows that one group has and another wholly lacks. No test can judge them, but they are findings."""
        values = self.matrix.values
        present = pd.DataFrame(self.reading.linear(values.to_numpy()) > 0, values.index)
        design = self.comparison.design
        return one_group_only(present, list(design.samples["group"]), design.groups)

    @property
    def notes(self) -> list[str]:
        notes = [f"{self.reading.words} {self.comparison.normalization.words}", *self.reading.notes]
        if self.reading.scale == SOME_LOG:
            notes.append(NO_FOLDS)
        for groups, spots in self.one_group_only.groupby("present_in")["spot"]:
            names = ", ".join(spots[:MOST_NAMED]) + (" and more" if len(spots) > MOST_NAMED else "")
            notes.append(f"Present only in {groups} ({len(spots):,}, listed in one_group_only.csv): {names}.")
        return [*notes, *map(str, self.comparison.findings), *self.matrix.notes, *self.comparison.design.notes]


def compare_table(
    table: Location,
    samples: Location | None = None,
    out: Location | None = None,
    *,
    group: str | None = None,
    baseline: str | None = None,
    factor: str | None = None,
    contrasts: Sequence[str] = (),
    scale: str | None = None,
    normalize: str | None = None,
    reference_spots: ReferenceSpots | None = None,
    overwrite: bool = False,
    engine: Engine | None = None,
) -> ComparedTable:
    """Test every variable of a table, a SameSpots export or a study's folder. With ``out``, write the results there."""
    path, sheet, folder = Path(table), located(samples), located(out)
    check_results(folder, [path, sheet], TABLES, overwrite=overwrite)
    source = read_source(path, sheet, group, factor)
    if (matrix := source.matrix) is None:
        raise TableError(path, "unmatched spot lists have no spots in common", "Run 'spotcore study' on the scans.")
    design = make_design(source.samples, sheet or path, Question(baseline, factor, tuple(contrasts)))
    if len(design.groups) < 2:
        raise TableError(sheet or path, "there is only one group", "A comparison needs two or more.")
    reading = source.reading(path, scale)
    normalization = source.normalization(normalize, reference_spots)
    engine = engine or LocalEngine()
    comparison = compare_rows(matrix.values, reading, design, normalization, engine.compare)
    result = ComparedTable(matrix, reading, comparison)
    if folder:
        software = engine.versions()
        with whole_folder(folder, overwrite=overwrite) as draft:
            _write(result, draft, software, path, sheet)
    return result


def _write(result: ComparedTable, folder: Path, software: dict[str, Any], path: Path, sheet: Path | None) -> None:
    comparison, matrix, names = result.comparison, result.matrix, list(result.matrix.values.columns)
    logs = comparison.log2_volumes.set_axis(names, axis=1)
    design = comparison.design
    folds = result.reading.scale != SOME_LOG
    only = annotated(result.one_group_only, "spot", matrix.annotation)
    tables = dict(zip(TABLES, [result.differential, only, logs.reset_index(allow_duplicates=True)], strict=True))
    write_tables(folder, tables, only_csv=("tested",))
    record = {
        "software": software,
        "inputs": input_hashes([path, sheet]),
        "settings": {
            **preparation(result.reading, comparison.normalization),
            **asdict(design.question),
            "blocks": design.blocks,
        },
        "factors": dict(zip(names, comparison.factors.tolist(), strict=True)),
        "sizes": dict(zip(design.groups, design.sizes.tolist(), strict=True)),
        "notes": result.notes,
    }
    COMPARISON_FORMAT.write_json(folder / "run.json", record)

    rows = differences.listed(comparison)[:MOST_ROWS]
    top, shown = list(rows.index[: differences.TOP_HITS]), matrix.annotation.iloc[:, :MOST_ANNOTATIONS]
    samples = design.samples.assign(image=names)
    write_report(
        folder,
        "compare.html",
        **differences.summary(comparison, names, set(top), matrix.things, folds=folds),
        source=path.name,
        notes=result.notes,
        preparation=f"{result.reading.words} {comparison.normalization.words}",
        one_group_only=result.one_group_only.to_dict("records"),
        annotations=list(shown),
        rows=rows.assign(annotations=shown.loc[rows.index].astype(str).fillna("").to_numpy().tolist())
        .reset_index()
        .to_dict("records"),
        cards=[
            (
                spot,
                plots.by_group(
                    samples.assign(value=logs.loc[spot].to_numpy()), design.groups, "log₂" if folds else "log"
                ),
            )
            for spot in top
        ],
    )
