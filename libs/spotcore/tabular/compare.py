"""Which rows of a table differ between groups."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.errors import TableError
from spotcore.core.output import Location, check_results, located, whole_folder
from spotcore.core.versioned import Format
from spotcore.core.writing import write_tables
from spotcore.report import differences, plots
from spotcore.report.page import write_report
from spotcore.stats.comparison import Comparison, compare_volumes
from spotcore.stats.design import Question, make_design
from spotcore.stats.differential import compare
from spotcore.tabular.engine import TableEngine
from spotcore.tabular.matrix import Matrix
from spotcore.tabular.record import annotated, input_hashes
from spotcore.tabular.scales import SOME_LOG, Reading
from spotcore.tabular.sources import read_source

COMPARISON_FORMAT = Format("spotcore-comparison", 1)
NO_FOLDS = "The base of the table's logarithms is unknown, so there are p-values but no fold changes. --scale names it."
MOST_ROWS, MOST_ANNOTATIONS = 1000, 3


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
        return annotated(table, "spot", self.matrix.annotation)

    @property
    def notes(self) -> list[str]:
        no_folds = [NO_FOLDS] * (self.reading.scale == SOME_LOG)
        return [self.reading.words, *no_folds, *self.matrix.notes, *self.comparison.design.notes]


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
    overwrite: bool = False,
    engine: TableEngine | None = None,
) -> ComparedTable:
    """Test every variable of a table, a SameSpots export or a study's folder. With ``out``, write the results there."""
    path, sheet, folder = Path(table), located(samples), located(out)
    check_results(folder, [path, sheet], ["differential", "tested"], overwrite=overwrite)
    source = read_source(path, sheet, group, factor)
    if (matrix := source.matrix) is None:
        raise TableError(path, "unmatched spot lists have no spots in common", "Run 'spotcore study' on the scans.")
    design = make_design(source.samples, sheet or path, Question(baseline, factor, tuple(contrasts)))
    if len(design.groups) < 2:
        raise TableError(sheet or path, "there is only one group", "A comparison needs two or more.")
    values, reading = matrix.values.to_numpy(), source.reading(path, scale, normalize)
    volumes = pd.DataFrame(reading.volumes(values), matrix.values.index)
    usable = np.isfinite(values) if reading.normalize else None
    comparison = compare_volumes(
        volumes, np.full(values.shape, reading.floor), usable, design, engine.compare if engine else compare
    )
    result = ComparedTable(matrix, reading, comparison)
    if folder:
        with whole_folder(folder, overwrite=overwrite) as draft:
            _write(result, draft, path, sheet)
    return result


def _write(result: ComparedTable, folder: Path, path: Path, sheet: Path | None) -> None:
    comparison, matrix, names = result.comparison, result.matrix, list(result.matrix.values.columns)
    logs = comparison.log2_volumes.set_axis(names, axis=1)
    design = comparison.design
    folds = result.reading.scale != SOME_LOG
    tables = {"differential": result.differential, "tested": logs.reset_index(allow_duplicates=True)}
    write_tables(folder, tables, only_csv=("tested",))
    record = {
        "software": {"spotcore": version("spotcore")},
        "inputs": input_hashes([path, sheet]),
        "settings": {**asdict(result.reading), **asdict(design.question), "blocks": design.blocks},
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
        preparation=result.reading.words,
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
