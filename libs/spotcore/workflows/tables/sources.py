"""Where values and their samples come from: a table and its sheet, a SameSpots export, a study, or spot lists."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.errors import TableError
from spotcore.core.tables import WORKBOOKS, Table, find_table, read_grids, read_table
from spotcore.stats.design import AGAINST
from spotcore.stats.normalization import NONE, Normalization, ReferenceSpots
from spotcore.study.inputs.sheet import design_columns, named_files
from spotcore.study.stored import RUN_FORMAT
from spotcore.workflows.tables.array_results import ArrayResults, read_array_results
from spotcore.workflows.tables.exports import read_export, with_statistics_labelled
from spotcore.workflows.tables.matrix import HEADER_ROWS, PLACES, Matrix, read_matrix, samples_in_columns
from spotcore.workflows.tables.scales import LINEAR, NEGATIVE_AS_LOGS, ValueScale

SAMESPOTS_BLOCKS = ("normalized volume", "normalised volume")
SAMPLE_TITLES = ("sample", "slide", "name", "image", "array", "filename", "file name")
DYE_TITLES = (("cy5", "cy3"), ("red", "green"), ("635", "532"))
REFERENCE_GROUP = "reference"  # what the ratios of a single group are ratios to
LIST_COLUMNS = ["pi", "mw", "volume"]


@dataclass(frozen=True, eq=False)
class Source:
    """The samples of an input, with either one table of their matched spots or a spot list for each."""

    samples: pd.DataFrame  # by name, in the order of the values: group, level and the blocks
    matrix: Matrix | None = None
    lists: list[pd.DataFrame] | None = None  # in place of a matrix: pi, mw and volume of each sample's own spots
    linear: bool = False  # known to be so, whatever the values look like
    normalized: bool = False  # by the program that wrote it
    arrays: ArrayResults | None = None  # what is known of a table of arrays

    def value_scale(self, path: Path, scale: str | None) -> ValueScale:
        """How the cells become volumes: on the user's ``scale``, else the known one, else the one that they show."""
        if self.matrix is None:
            return ValueScale(LINEAR)
        scale = scale or (LINEAR if self.linear else None) or (self.arrays.scale if self.arrays else None)
        return ValueScale.of(path, self.matrix.values, scale, zeros_are_low=path.is_dir() or bool(self.arrays))

    def normalization(self, normalize: str | None, reference_spots: ReferenceSpots | None) -> Normalization | None:
        """What the user or the table's own program chose; None if neither did."""
        if normalize or reference_spots:
            return Normalization.parse(normalize, reference_spots)
        if self.normalized or AGAINST in self.samples:
            return Normalization(NONE)
        return self.arrays.normalization if self.arrays else None

    def spot_lists(self, path: Path) -> list[pd.DataFrame]:
        """Each sample's ``pi``, ``mw`` and ``volume``."""
        if self.matrix is None:
            return self.lists or []
        if not {"pi", "mw"} <= set(self.matrix.annotation.select_dtypes(float)):
            raise TableError(path, "its spots have no pi and mw", "Run the study with --markers, or add those columns.")
        return [self.matrix.annotation.assign(volume=volumes) for _, volumes in self.matrix.values.items()]


def read_source(path: Path, sheet: Path | None, group: str | None, factor: str | None) -> Source:
    """Read any input of ``compare`` or ``classify``.

    Parameters
    ----------
    path : Path
        A table, another program's export, the results of a study or of arrays, or a sheet of spot lists.
    sheet : Path or None
        The sample sheet, if it is a file of its own.
    group, factor : str or None
        The sheet's columns of groups, and of a second factor.

    Raises
    ------
    TableError
        If a file cannot be read, or the sheet and the table do not name the same samples.
    """
    source = _read(path, sheet, group, factor)
    if source.matrix is None or AGAINST in source.samples or source.samples["group"].nunique() > 1:
        return source
    are_log_ratios = (source.matrix.values < 0).to_numpy().mean() > NEGATIVE_AS_LOGS
    if not are_log_ratios or (source.samples["group"] == REFERENCE_GROUP).all():
        return source
    return replace(source, samples=source.samples.assign(**{AGAINST: REFERENCE_GROUP}))


def _read(path: Path, sheet: Path | None, group: str | None, factor: str | None) -> Source:
    if arrays := read_array_results(path):
        if sheet is None:
            raise TableError(path, "nothing says which sample is in which group", "Name a sheet with --samples.")
        samples = _samples(read_samples(sheet, group), group, factor)
        arrays = arrays.of_samples(path, samples.index)
        return Source(samples, arrays.matrix, arrays=arrays)
    if path.is_dir():
        return _study(path, sheet, group, factor)
    if export := samespots_export(path):
        if sheet is None or export.matrix is None:
            return export
        samples = _samples(read_samples(sheet, group), group, factor)
        absent = samples.index.difference(export.samples.index)
        if len(absent):
            raise TableError(path, f"it lacks the sample {absent[0]!r}", "Name the samples as the export does.")
        return replace(
            export, samples=samples, matrix=replace(export.matrix, values=export.matrix.values[samples.index])
        )
    if sheet is None and (table := _with_columns(path, {"file", (group or "group").lower()})):
        files = named_files(table)
        return Source(_samples(table, group, factor), lists=[spot_list(file) for file in files["path"]], linear=True)
    if sheet is None or sheet.resolve() == path.resolve():
        table = _with_columns(path, {(group or "group").lower()}) or _sheet_of_groups(path)
        sheet = None if table else sheet
    if sheet:
        table = read_samples(sheet, group)
    if table is None:
        raise TableError(path, "nothing says which sample is in which group", "Name a sheet with --samples.")
    samples = _samples(table, group, factor, is_own_sheet=sheet is None)
    if sheet is None:  # a table that is its own sheet has variables among the sheet's columns
        not_variables = {*samples.columns, (group or "").lower(), (factor or "").lower()}
    else:
        not_variables = set(table.cells.columns)
    try:
        matrix = with_statistics_labelled(read_matrix(path, list(samples.index), not_variables), "other program")
    except TableError:
        exported = read_export(path, list(samples.index))
        if exported is None:
            raise
        matrix = exported
    return Source(samples.loc[matrix.values.columns], matrix)


def _sheet_of_groups(path: Path) -> Table | None:
    """In a workbook of several sheets: the only one that has just two columns."""
    grids = list(read_grids(path)) if path.suffix.lower() in WORKBOOKS else []
    narrow = [grid for grid in grids if grid.rows and max(sum(map(bool, row)) for row in grid.rows) == 2]
    if len(narrow) != 1 or len(grids) < 2:
        return None
    return narrow[0].table(next(number for number, row in enumerate(narrow[0].rows) if sum(map(bool, row)) == 2))


def read_samples(path: Path, group: str | None) -> Table:
    """The first column names the samples, with or without a header of its own."""
    if table := _with_columns(path, {(group or "group").lower()}):
        return table
    if table := find_table(path, lambda titles: len(titles - {""}) > 1):
        return table
    raise TableError(path, "fewer than two columns", "List the samples in the first, and their group in the second.")


def spot_list(path: Path) -> pd.DataFrame:
    """The spots of one gel that have a ``pi``, an ``mw`` and a ``volume``."""
    table = read_table(path, LIST_COLUMNS)
    spots = pd.DataFrame({name: table.numbers(name, gaps=True) for name in LIST_COLUMNS}).dropna()
    if not (spots["volume"] > 0).any():
        raise TableError(path, "no spot with a volume, a pI and an MW", "Check the list, or leave it out.")
    return spots


def samespots_export(path: Path) -> Source | None:
    """Three header rows: blocks, groups and samples. Each sample is there twice, normalised and raw."""
    for grid in read_grids(path):
        for number, row in enumerate(grid.rows[: min(HEADER_ROWS, len(grid.rows) - 3)]):
            if not any(cell.lower() in SAMESPOTS_BLOCKS for cell in row) or "#" not in grid.rows[number + 2]:
                continue
            header = pd.DataFrame(grid.rows[number : number + 3])
            blocks, groups, names = (cells.replace("", np.nan) for _, cells in header.iterrows())
            blocks = blocks.ffill()
            groups = groups.ffill()
            chosen = list(names.index[blocks.astype(str).str.lower().isin(SAMESPOTS_BLOCKS) & names.notna()])
            if names[chosen].duplicated().any() or groups[chosen].isna().any():
                raise grid.error(number + 3, "a sample is named twice, or has no group", "Export the table again.")
            raw = [place for place in names.index[names.isin(names[chosen])] if place not in chosen]
            samples = pd.DataFrame({"group": list(groups[chosen])}, list(names[chosen]))
            matrix = with_statistics_labelled(samples_in_columns(grid, number + 2, chosen, raw), "SameSpots")
            return Source(samples, matrix, linear=True, normalized=True)
        if len(grid.rows) > 3 and len(grid.rows[3]) > 2:
            break  # this is the table's separator
    return None


def study_matrix(folder: Path) -> Matrix:
    """The volumes in a study's folder, with each spot's place."""
    record = RUN_FORMAT.read_json(folder / "run.json")
    with RUN_FORMAT.understood(folder / "run.json"):
        names = [image["image"] for image in record["images"]]
    matrix = read_matrix(folder / "volumes.csv", names)
    spots = read_table(folder / "spots.csv", ["spot"])
    places = {name: spots.numbers(name, gaps=True) for name in PLACES if name in spots.cells}
    return replace(matrix, annotation=pd.DataFrame(places, spots.cells["spot"]).reindex(matrix.values.index))


def _study(folder: Path, sheet: Path | None, group: str | None, factor: str | None) -> Source:
    matrix = study_matrix(folder)
    samples = _samples(read_samples(sheet or folder / "images.csv", group), group, factor)
    absent = samples.index.difference(matrix.values.columns)
    if len(absent):
        raise TableError(folder, f"the study has no image {absent[0]!r}", "Name the samples as images.csv does.")
    return Source(samples, replace(matrix, values=matrix.values[samples.index]), linear=True)


def _with_columns(path: Path, names: set[str]) -> Table | None:
    for grid in read_grids(path):
        for number, row in enumerate(grid.rows[:HEADER_ROWS]):
            if names <= {cell.lower() for cell in row}:
                if not row[0] and all(below[0] for below in grid.rows[number + 1 :] if any(below)):
                    row[0] = "sample"
                return grid.table(number)
    return None


def _samples(table: Table, group: str | None, factor: str | None, *, is_own_sheet: bool = False) -> pd.DataFrame:
    """By name. A two-colour slide's ``group`` is that of its red dye, and it is `AGAINST` that of its green."""
    first, *others = map(str, table.cells)
    is_long: bool | np.bool = False
    if first == (group or "group").lower() and others:
        first = next((title for title in SAMPLE_TITLES if title in others), others[0])
        others = [str(title) for title in table.cells if title != first]
    if is_own_sheet and (named := [title for title in (*SAMPLE_TITLES, "gel name") if title in table.cells]):
        is_long = table.cells[named[0]].value_counts().min() > 2 and table.cells[first].duplicated().any()
    if is_long:  # each sample has a row for every spot
        first = named[0]
        table = replace(table, cells=table.cells.drop_duplicates([first, (group or "group").lower()]))
    dyes = next((pair for pair in DYE_TITLES if set(pair) <= set(others)), None) if group is None else None
    if dyes:
        group = dyes[0]
        first = next((title for title in SAMPLE_TITLES if title in table.cells), first)
    if group is None and "group" not in table.cells and len(others) != 1:
        remedy = f"Name one with --group: {', '.join(table.titles[1:])[:200]}."
        raise TableError(table.grid.path, "no column is called 'group'", remedy)
    is_study_sheet = first == "file" or {"file", "name"} <= set(table.cells)
    names = named_files(table)["name"] if is_study_sheet else table.cells[first]
    faulty = names[names.duplicated() | (names == "")]
    if len(faulty):
        cause = f"the sample {faulty.iloc[0]!r} is listed twice, or has no name"
        raise table.error(faulty.index[0], cause, "List each sample once.")
    if names.empty:
        raise TableError(table.grid.path, "it lists no samples", "List one in each row.")
    group = group or ("group" if "group" in table.cells else others[0])
    samples = design_columns(table, group, factor)
    if dyes:
        samples[AGAINST] = table.labels(dyes[1])
        names = names.str.replace(r"(?i)\.gpr$", "", regex=True)
    return samples.set_axis(list(names))
