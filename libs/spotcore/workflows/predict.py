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
from spotcore.workflows.tables.array_results import read_array_results
from spotcore.workflows.tables.matrix import (
    ID_TITLES,
    Matrix,
    locate,
    numeric_places,
    samples_in_columns,
    samples_in_rows,
    titled_body,
)
from spotcore.workflows.tables.scales import LARGEST_LOG, LINEAR, ValueScale, looks_logarithmic
from spotcore.workflows.tables.sources import Source, read_source, samespots_export, spot_list, study_matrix
from spotcore.workflows.tables.variables import Variables

CLASSIFIER_FORMAT = Format("spotcore-classifier", 2)
MODEL_FILE = "model.npz"
FITTED = "fitted_"
MOST_WILD = 0.1  # the share of a new table's cells that may be too large for logs


@dataclass(frozen=True, eq=False)
class SavedClassifier:
    """The content of ``model.npz``: the fitted arrays, and how to prepare new samples for them."""

    classifier: str
    classes: list[str]
    variables: Variables
    numbered: bool  # its variables have no names, so only their order identifies them
    to_standard: bool  # it reads ratios to each gel's pooled standard
    fitted: dict[str, Array]

    def save(self, path: Path) -> None:
        variables = self.variables
        arrays = {
            "classifier": self.classifier,
            "classes": self.classes,
            "numbered": self.numbered,
            "to_standard": self.to_standard,
            **{FITTED + name: array for name, array in self.fitted.items()},
            "scale": variables.value_scale.scale,
            "floor": variables.value_scale.floors,
            "limits": variables.value_scale.limits,
            "normalization": variables.normalization,
            **(asdict(variables.cells) if variables.cells else {}),
            "variables": np.array(variables.annotation.index, str),
            "annotations": np.array(variables.annotation.columns, str),
            "reference": variables.reference,
        }
        CLASSIFIER_FORMAT.write_arrays(path, arrays)

    @classmethod
    def load(cls, path: Path) -> "SavedClassifier":
        path = path / MODEL_FILE if path.is_dir() else path
        stored = CLASSIFIER_FORMAT.read_arrays(path)
        with CLASSIFIER_FORMAT.understood(path):
            # Version 1 has one floor for all rows, no limits, and only the robust normalisation.
            lowest, highest = map(float, stored.get("limits", (-np.inf, np.inf)))
            value_scale = ValueScale(
                str(stored["scale"]), stored["floor"].astype(float).reshape(-1, 1), (lowest, highest)
            )
            normalization = str(stored.get("normalization", ROBUST))
            cells = Cells(stored["pi_edges"], stored["mw_edges"]) if "pi_edges" in stored else None
            annotation = pd.DataFrame(index=stored["variables"].tolist(), columns=stored["annotations"].tolist())
            fitted = {name.removeprefix(FITTED): array for name, array in stored.items() if name.startswith(FITTED)}
            model = cls(
                str(stored["classifier"]),
                [str(name) for name in stored["classes"]],
                Variables(annotation, value_scale, stored["reference"].astype(float), cells, normalization),
                bool(stored["numbered"]),
                bool(stored["to_standard"]),
                fitted,
            )
            model.predict(np.zeros((1, len(cells.table if cells else annotation))), ["trial"])
            if model.variables.reference.shape not in ((0,), (len(annotation),)):
                raise ValueError("its reference profile does not fit")
            if len(value_scale.floors) not in (1, len(annotation)):
                raise ValueError("its floors do not fit")
        return model

    def predict(self, values: Array, names: Sequence[str]) -> pd.DataFrame:
        return predictions(names, self.classes, CLASSIFIERS.load(self.classifier).predict(self.fitted, values))


def predictions(names: Sequence[str], classes: Sequence[str], scores: Array) -> pd.DataFrame:
    """From scores (samples x classes), a row for each sample with its class and its scores."""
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
    """Assign new samples to groups, with a classifier that `classify_table` fitted.

    Parameters
    ----------
    table : str or Path
        A table or a study's folder with the same variables, on the same scale, as the model was fitted to.
    model : str or Path
        The folder that `classify_table` wrote, or its ``model.npz``.
    out : str or Path, optional
        A folder for predictions.csv. Without it, nothing is written.
    samples : str or Path, optional
        A sheet that picks some of the samples. It is needed if the variables have no names.
    overwrite : bool
        Whether to replace results that are in ``out``.

    Returns
    -------
    DataFrame
        A row for each ``sample``, with the ``predicted`` group and a ``score GROUP`` for each group: near 1 for its
        members and near 0 for others. Scores are not probabilities.

    Raises
    ------
    SpotcoreError
        If a file cannot be read, the variables or their scale are not the model's, or ``out`` holds results.

    Examples
    --------
    >>> import numpy as np, pandas as pd, spotcore
    >>> volumes = pd.DataFrame(np.random.default_rng(0).lognormal(8, 0.1, (12, 40))).add_prefix("spot")
    >>> volumes.iloc[6:, :8] *= 4
    >>> volumes.insert(0, "group", np.repeat(["control", "treated"], 6))
    >>> volumes = volumes.rename(index="gel{}".format).rename_axis("sample")
    >>> volumes.iloc[1:-1].to_csv("known.csv")
    >>> volumes.iloc[[0, -1], 1:].to_csv("new.csv")
    >>> fitted = spotcore.classify_table("known.csv", out="classifier", permutations=0)
    >>> spotcore.predict_table("new.csv", "classifier")["predicted"].tolist()
    ['control', 'treated']
    """
    path = Path(table)
    folder = located(out)
    sheet = located(samples)
    check_results(folder, [path, sheet, Path(model)], ["predictions"], overwrite=overwrite)
    saved = SavedClassifier.load(Path(model))
    source = read_source(path, sheet, None, None) if sheet or saved.to_standard else _unlabelled(path, saved)
    _check_alike(source, saved, path)
    values = saved.variables.of(source, path)
    names = source.samples.index
    if saved.to_standard:
        units = make_design(source.samples, sheet or path).units
        if not units.standards.any():
            raise TableError(sheet or path, "the model reads ratios to a pooled standard", "List each gel's standard.")
        is_sample = ~is_standard(source.samples)
        values = units.ratios(values)[:, is_sample]
        names = names[is_sample]
    result = saved.predict(values.T, list(names))
    if folder:
        with whole_folder(folder, overwrite=overwrite) as draft:
            write_table(draft / "predictions.csv", result)
    return result


def _unlabelled(path: Path, saved: SavedClassifier) -> Source:
    if arrays := read_array_results(path):
        matrix = arrays.of_samples(path, arrays.matrix.values.columns).matrix
    elif path.is_dir():
        matrix = study_matrix(path)
    elif export := samespots_export(path):
        return export
    elif saved.variables.cells and (listing := find_table(path, lambda titles: "file" in titles)):
        files = named_files(listing)
        return Source(pd.DataFrame(index=list(files["name"])), lists=[spot_list(file) for file in files["path"]])
    elif saved.numbered or saved.variables.cells:
        raise TableError(path, "its variables have no names to find the samples by", "Name a sheet with --samples.")
    else:
        matrix = _matrix_by_variables(path, saved.variables.annotation)
    return Source(pd.DataFrame(index=matrix.values.columns), matrix)


def _matrix_by_variables(path: Path, annotation: pd.DataFrame) -> Matrix:
    """Without a sheet, the names of the model's variables show which way the table lies."""
    grid, header, column = locate(path, list(annotation.index), "variable")
    titles, body = titled_body(grid, header)
    if column is not None:
        not_samples = {*ID_TITLES, titles[column].lower(), *(name.lower() for name in annotation.columns)}
        places = [
            place for place in numeric_places(grid, header) if grid.rows[header][place].lower() not in not_samples
        ]
        return samples_in_columns(grid, header, places)
    not_variables = {title.lower() for title in titles} - {name.lower() for name in annotation.index}
    text_columns = [place for place, title in enumerate(titles) if title.lower() in not_variables and body[place].any()]
    name_column = len(titles)
    body = body.copy()
    body[name_column] = body[text_columns[0]] if text_columns else np.arange(1, len(body) + 1).astype(str)
    return samples_in_rows(grid, titles, body, name_column, not_variables)


def _check_alike(source: Source, saved: SavedClassifier, path: Path) -> None:
    if source.matrix is None or saved.variables.cells:
        return
    values = source.matrix.values
    expected = saved.variables.annotation.index
    absent = expected.difference(values.index)
    if len(absent) or (saved.numbered and len(values) != len(expected)):
        cause = f"its variables are not the model's (it has {len(values):,}, and lacks {len(absent):,})"
        raise TableError(path, cause, "Give the same variables; for gels, add them to the study with --from.")
    numbers = values.to_numpy()[np.isfinite(values.to_numpy())]
    if not len(numbers):
        raise TableError(path, "it has no values", "Check the table.")
    # A few codes such as 999 are taken as missing; many large values are linear.
    if saved.variables.value_scale.scale != LINEAR and (np.abs(numbers) > LARGEST_LOG).mean() > MOST_WILD:
        raise TableError(path, "the model reads logarithms, and these are too large", "Give them on its scale.")
    was_large = (saved.variables.reference > np.log2(LARGEST_LOG)).any()
    if saved.variables.value_scale.scale == LINEAR and was_large and looks_logarithmic(values.to_numpy()):
        raise TableError(path, "the model reads linear volumes, and these look logarithmic", "Give them on its scale.")
