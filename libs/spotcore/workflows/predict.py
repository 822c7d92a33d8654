"""A fitted classifier as plain data, and its predictions for new samples."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import TableError
from spotcore.core.output import Location, check_results, located, whole_folder
from spotcore.core.tables import find_table
from spotcore.core.versioned import Format
from spotcore.core.writing import write_table
from spotcore.stats.classification import CLASSIFIERS
from spotcore.stats.design import make_design
from spotcore.stats.normalization import ROBUST
from spotcore.stats.plane import Cells
from spotcore.stats.units import is_standard
from spotcore.study.inputs.sheet import named_files
from spotcore.workflows.tables.matrix import (
    ID_TITLES,
    locate,
    numeric_places,
    samples_in_columns,
    samples_in_rows,
    titled_body,
)
from spotcore.workflows.tables.scales import LARGEST_LOG, LINEAR, Reading, looks_logarithmic
from spotcore.workflows.tables.sources import Source, read_source, samespots_export, spot_list, study_matrix
from spotcore.workflows.tables.variables import Variables

CLASSIFIER_FORMAT = Format("spotcore-classifier", 2)
MODEL_FILE = "model.npz"
FITTED = "fitted_"
MOST_WILD = 0.1  # the share of a new table's cells that may be too large for logs


@dataclass(frozen=True, eq=False)
class SavedClassifier:
    classifier: str
    classes: list[str]
    variables: Variables
    numbered: bool  # its variables have no names, so only their order identifies them
    to_standard: bool
    fitted: dict[str, Array]

    def save(self, path: Path) -> None:
        own = self.variables
        arrays = {
            **{name: getattr(self, name) for name in ("classifier", "classes", "numbered", "to_standard")},
            **{FITTED + name: array for name, array in self.fitted.items()},
            "scale": own.reading.scale,
            "floor": own.reading.floors,
            "limits": own.reading.limits,
            "normalization": own.normalization,
            **(asdict(own.cells) if own.cells else {}),
            "variables": np.array(own.annotation.index, str),
            "annotations": np.array(own.annotation.columns, str),
            "reference": own.reference,
        }
        CLASSIFIER_FORMAT.write_arrays(path, arrays)

    @classmethod
    def load(cls, path: Path) -> "SavedClassifier":
        path = path / MODEL_FILE if path.is_dir() else path
        stored = CLASSIFIER_FORMAT.read_arrays(path)
        with CLASSIFIER_FORMAT.understood(path):
            # Version 1 has one floor for all rows, no limits, and only the robust normalisation.
            lowest, highest = map(float, stored.get("limits", (-np.inf, np.inf)))
            reading = Reading(str(stored["scale"]), stored["floor"].astype(float).reshape(-1, 1), (lowest, highest))
            normalization = str(stored.get("normalization", ROBUST))
            cells = Cells(stored["pi_edges"], stored["mw_edges"]) if "pi_edges" in stored else None
            annotation = pd.DataFrame(index=stored["variables"].tolist(), columns=stored["annotations"].tolist())
            fitted = {name.removeprefix(FITTED): array for name, array in stored.items() if name.startswith(FITTED)}
            model = cls(
                str(stored["classifier"]),
                [str(name) for name in stored["classes"]],
                Variables(annotation, reading, stored["reference"].astype(float), cells, normalization),
                bool(stored["numbered"]),
                bool(stored["to_standard"]),
                fitted,
            )
            model.predict(np.zeros((1, len(cells.table if cells else annotation))), ["trial"])
            if model.variables.reference.shape not in ((0,), (len(annotation),)):
                raise ValueError("its reference profile does not fit")
            if len(reading.floors) not in (1, len(annotation)):
                raise ValueError("its floors do not fit")
        return model

    def predict(self, values: Array, names: Sequence[str]) -> pd.DataFrame:
        return predictions(names, self.classes, CLASSIFIERS.load(self.classifier).predict(self.fitted, values))


def predictions(names: Sequence[str], classes: Sequence[str], scores: Array) -> pd.DataFrame:
    table = pd.DataFrame({"sample": names, "predicted": np.array(classes)[scores.argmax(axis=1)]})
    return table.join(pd.DataFrame(scores, columns=[f"score {name}" for name in classes]))


def predict_table(
    table: Location,
    model: Location,
    out: Location | None = None,
    *,
    samples: Location | None = None,
    overwrite: bool = False,
) -> pd.DataFrame:
    """The class of each sample of a table like the one that ``model`` was fitted to. ``samples`` picks some of them."""
    path, folder, sheet = Path(table), located(out), located(samples)
    check_results(folder, [path, sheet, Path(model)], ["predictions"], overwrite=overwrite)
    saved = SavedClassifier.load(Path(model))
    source = read_source(path, sheet, None, None) if sheet or saved.to_standard else _unlabelled(path, saved)
    _check_alike(source, saved, path)
    values, names = saved.variables.of(source, path), source.samples.index
    if saved.to_standard:
        units = make_design(source.samples, sheet or path).units
        if not units.standards.any():
            raise TableError(sheet or path, "the model reads ratios to a pooled standard", "List each gel's standard.")
        values, names = units.ratios(values)[:, ~is_standard(source.samples)], names[~is_standard(source.samples)]
    result = saved.predict(values.T, list(names))
    if folder:
        with whole_folder(folder, overwrite=overwrite) as draft:
            write_table(draft / "predictions.csv", result)
    return result


def _unlabelled(path: Path, saved: SavedClassifier) -> Source:
    known = saved.variables.annotation
    if path.is_dir():
        matrix = study_matrix(path)
    elif export := samespots_export(path):
        return export
    elif saved.variables.cells and (listing := find_table(path, lambda titles: "file" in titles)):
        files = named_files(listing)
        return Source(pd.DataFrame(index=list(files["name"])), lists=[spot_list(file) for file in files["path"]])
    elif saved.numbered or saved.variables.cells:
        raise TableError(path, "its variables have no names to find the samples by", "Name a sheet with --samples.")
    else:
        grid, header, column = locate(path, list(known.index), "variable")
        titles, body = titled_body(grid, header)
        if column is None:
            wanted = {name.lower() for name in known.index}
            first = next(
                (at for at, title in enumerate(titles) if title.lower() not in wanted and body[at].any()), None
            )
            named = body.assign(name=np.arange(1, len(body) + 1).astype(str) if first is None else body[first])
            matrix = samples_in_rows(
                grid, titles, named.rename(columns={"name": -1}), -1, {t.lower() for t in titles} - wanted
            )
        else:
            passed = {*ID_TITLES, titles[column].lower(), *(name.lower() for name in known.columns)}
            places = [place for place in numeric_places(grid, header) if grid.rows[header][place].lower() not in passed]
            matrix = samples_in_columns(grid, header, places)
    return Source(pd.DataFrame(index=matrix.values.columns), matrix)


def _check_alike(source: Source, saved: SavedClassifier, path: Path) -> None:
    if source.matrix is None or saved.variables.cells:
        return
    values, known = source.matrix.values, saved.variables.annotation.index
    if len(absent := known.difference(values.index)) or (saved.numbered and len(values) != len(known)):
        cause = f"its variables are not the model's (it has {len(values):,}, and lacks {len(absent):,})"
        raise TableError(path, cause, "Give the same variables; for gels, add them to the study with --from.")
    numbers = values.to_numpy()[np.isfinite(values.to_numpy())]
    if not len(numbers):
        raise TableError(path, "it has no values", "Check the table.")
    # A few codes such as 999 are taken as missing; many large values are linear.
    if saved.variables.reading.scale != LINEAR and (np.abs(numbers) > LARGEST_LOG).mean() > MOST_WILD:
        raise TableError(path, "the model reads logarithms, and these are too large", "Give them on its scale.")
    was_large = (saved.variables.reference > np.log2(LARGEST_LOG)).any()
    if saved.variables.reading.scale == LINEAR and was_large and looks_logarithmic(values.to_numpy()):
        raise TableError(path, "the model reads linear volumes, and these look logarithmic", "Give them on its scale.")
