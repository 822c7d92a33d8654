"""What is printed where: GAL files and plain tables."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.arrays.roles import ANALYTE, BLANK, feature_roles, role_named
from spotcore.core.arrays import Array
from spotcore.core.errors import TableError
from spotcore.core.output import Location
from spotcore.core.tables import MISSING, Table, as_numbers, find_table, read_grids

PLACE = ["block", "row", "column"]
GEOMETRY = ["x", "y", "diameter", "columns", "pitch_x", "rows", "pitch_y"]  # in a GAL's order; lengths in micrometres
MAX_FEATURES = 1_000_000  # more than a spotted slide holds; a mistyped row number must not fill the memory
BLOCK_TYPES = {"1": "orange packing #1", "2": "orange packing #2", "3": "Agilent's hexagonal packing"}
KNOWN_COLUMNS = ("x", "y", "role", "sample", "dilution")  # optional; their titles are put in lower case
ANALYTE_WORDS = ("", "analyte", "sample", "probe", "antigen", "antibody", "test", "target")  # as roles
SAME_LINE = 0.3  # of the usual distance between neighbours: closer values of x or y are one column or row
LARGEST_UM = 1e7  # ten metres: a larger number in a Block record is a mistake


@dataclass(frozen=True, eq=False)
class Layout:
    """What is printed where on a slide. `read_layout` makes one from a file.

    Attributes
    ----------
    features : DataFrame
        A row for each feature: ``block``, ``row`` and ``column``, counted from 1; ``id`` and ``name``; and any other
        columns of the file as text, such as ``x``, ``y``, ``role``, ``sample`` and ``dilution``.
    blocks : DataFrame
        By block number: its ``rows`` and ``columns``; and ``x``, ``y``, ``diameter``, ``pitch_x`` and ``pitch_y`` in
        micrometres, which are NaN unless the file gives them.

    Examples
    --------
    >>> import spotcore
    >>> layout = spotcore.Layout.unnamed(blocks=1, rows=2, columns=2)
    >>> layout.features["id"].tolist()
    ['1-1-1', '1-1-2', '1-2-1', '1-2-2']
    """

    features: pd.DataFrame
    blocks: pd.DataFrame

    @classmethod
    def of(cls, features: pd.DataFrame, geometry: pd.DataFrame | None = None, source: object = "layout") -> "Layout":
        """Check a table of features, and make a layout of it.

        Parameters
        ----------
        features : DataFrame
            As the attribute.
        geometry : DataFrame, optional
            As ``blocks``. By default each block is just large enough for its features.
        source : object
            What errors call the layout.

        Returns
        -------
        Layout

        Raises
        ------
        TableError
            If there are no features or too many, or a position is below 1, repeated, or outside its block.
        """
        if features.empty or (features[PLACE] < 1).any(axis=None):
            raise TableError(
                source, "it has no features, or counts them from 0", "Number blocks, rows and columns from 1."
            )
        repeated = features.loc[features.duplicated(PLACE), PLACE]
        if not repeated.empty:
            place = repeated.iloc[0]
            raise TableError(source, "block {}, row {}, column {} is listed twice".format(*place), "Remove one.")
        used = features.groupby("block")[["row", "column"]].max().set_axis(["rows", "columns"], axis=1)
        blocks = (used if geometry is None or geometry.empty else geometry).reindex(columns=GEOMETRY).sort_index()
        room = blocks.reindex(used.index)[["rows", "columns"]]
        has_room = (used <= room).all(axis=1)
        if not has_room.all():
            block = has_room.idxmin()
            raise TableError(
                source, f"block {block} has features that its Block record has no room for", "Correct either."
            )
        if (blocks["rows"].astype(float) * blocks["columns"]).sum() > MAX_FEATURES:
            raise TableError(source, f"more positions than the limit of {MAX_FEATURES:,}", "Check its row numbers.")
        others = features.columns.difference(PLACE)
        features = features.assign(**{name: features[name].astype(str).fillna("") for name in others})
        _check_known_columns(features, source)
        return cls(features, blocks.astype({"rows": int, "columns": int}))

    @classmethod
    def unnamed(cls, blocks: int, rows: int, columns: int) -> "Layout":
        """Equal blocks, whose features are named block-row-column."""
        features = pd.DataFrame(1 + np.indices((blocks, rows, columns)).reshape(3, -1).T, columns=PLACE)
        ids = ["{}-{}-{}".format(*place) for place in features.to_numpy().tolist()]
        return cls.of(features.assign(id=ids, name=""))

    @property
    def has_geometry(self) -> bool:
        """Whether the place and pitch of every block are known."""
        return not any(self.blocks[name].hasnans for name in ("x", "y", "pitch_x", "pitch_y"))

    @property
    def has_places(self) -> bool:
        """Whether the features have an ``x`` and a ``y``."""
        return {"x", "y"} <= set(self.features)

    @cached_property
    def positions(self) -> pd.DataFrame:
        """Every place of every block in order, with whether it is ``listed``, its ``role``, and if ``empty``."""
        places = [
            np.c_[np.full(rows * columns, block), 1 + np.indices((rows, columns)).reshape(2, -1).T]
            for block, rows, columns in self.blocks[["rows", "columns"]].itertuples()
        ]
        table = pd.DataFrame(np.concatenate(places), columns=PLACE)
        table = table.merge(self.features.assign(listed=True), how="left", on=PLACE)
        table = table.assign(listed=table["listed"].notna()).fillna("")
        roles = feature_roles(table)
        return table.assign(role=roles, empty=roles == BLANK)


def read_layout(path: Location) -> Layout:
    """Read what is printed where on a slide.

    Parameters
    ----------
    path : path
        A GAL file, or a table of ``row``, ``column`` and ``name`` or ``id``, with ``block`` optional. Rows may
        be letters, and ``x`` and ``y`` may stand beside or for them. Or a plate map: a grid of names under the column
        numbers, with the rows' letters or numbers down its side.

    Returns
    -------
    Layout

    Raises
    ------
    TableError
        If the file gives no positions, gives one twice, or has blocks that are not rectangular.

    Examples
    --------
    >>> import tempfile
    >>> from pathlib import Path
    >>> import spotcore
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "layout.csv")
    ...     _ = path.write_text("row,column,name\\n1,1,IL-6\\n1,2,TNF\\n")
    ...     layout = spotcore.read_layout(path)
    >>> layout.features["name"].tolist()
    ['IL-6', 'TNF']
    """
    table = find_table(Path(path), _is_header)
    if table is None:
        return Layout.of(_plate_map(Path(path)), source=path)
    cells = table.cells
    titles = [name if name in KNOWN_COLUMNS else title for name, title in zip(cells, table.titles, strict=True)]
    others = (
        cells.set_axis(titles, axis=1).loc[:, ~cells.columns.isin([*PLACE, "id", "name", "listed", "empty"])].copy()
    )
    places = pd.DataFrame({name: _whole(table, name) if name in cells else 1 for name in PLACE}, cells.index)
    if {"x", "y"} <= set(cells):
        xy = table.grid.numbers(cells[["x", "y"]])
        others[["x", "y"]] = xy
        if not {"row", "column"} <= set(cells):
            places[["column", "row"]] = _lines(xy, places["block"])
    if "dilution" in cells:
        others["dilution"] = _dilutions(table)
    if "sample" in cells:
        others["sample"] = table.labels("sample", required=False)
    names = cells.reindex(columns=["id", "name"], fill_value="")
    names["id"] = names["id"].where(names["id"] != "", names["name"])
    return Layout.of(pd.concat([places, names, others], axis=1).reset_index(drop=True), _geometry(table), path)


def _is_header(titles: set[str]) -> bool:
    return ({"row", "column"} <= titles or {"x", "y"} <= titles) and bool(titles & {"name", "id"})


def _check_known_columns(features: pd.DataFrame, source: object) -> None:
    if {"x", "y"} <= set(features):
        xy = pd.DataFrame({axis: as_numbers(features[axis].to_numpy()) for axis in "xy"})
        if not (xy.abs() < LARGEST_UM).all(axis=None) or xy.duplicated().any():
            cause = "two features have the same x and y, or one has none"
            raise TableError(source, cause, "Give each its place on the whole array, or remove both columns.")
    for role in features["role"].unique() if "role" in features else ():
        if role.lower() not in ANALYTE_WORDS and role_named(role) == ANALYTE:
            remedy = "Give marker, positive, negative or blank, and leave it empty for an analyte."
            raise TableError(source, f"the role {role[:40]!r} is not known", remedy)
    if "dilution" in features:
        given = as_numbers(features["dilution"][features["dilution"] != ""].to_numpy())
        if not (np.isfinite(given) & (given >= 0)).all():
            raise TableError(source, "a dilution is negative, or no number", "Give 1, 2, 4 and so on.")


def _dilutions(table: Table) -> pd.Series:
    """As text. 1:4 and 1/4 are 4, and so is 25%."""
    cells = table.cells["dilution"]
    plain = cells.str.replace(r"^1 *[:/] *| *[x%]$", "", regex=True).replace(r"(?i)^(neat|undiluted)$", "1", regex=True)
    numbers = pd.Series(table.grid.numbers(plain.to_frame(), gaps=True)[:, 0], cells.index)
    numbers = numbers.mask(cells.str.endswith("%") & (numbers > 0), 100 / numbers)
    return numbers.map("{:g}".format).mask(numbers.isna(), "")


def _lines(xy: Array, blocks: pd.Series) -> Array:
    """Columns and rows, from 1 in each block, for features that have only places."""
    from scipy.spatial import KDTree

    tolerance = SAME_LINE * np.median(KDTree(xy).query(xy, 2)[0][:, 1]) if len(xy) else 0
    lines = np.ones(xy.shape, int)
    for rows in blocks.groupby(blocks).indices.values():
        for axis in (0, 1):
            order = np.asarray(rows)[np.argsort(xy[rows, axis])]
            lines[order[1:], axis] += np.cumsum(np.diff(xy[order, axis]) > tolerance)
    return lines


def _plate_map(path: Path) -> pd.DataFrame:
    """Names in a grid. Its header counts the columns from 1, in numbers or letters."""
    for grid in read_grids(path):
        for header, row in enumerate(grid.rows):
            filled = [place for place, cell in enumerate(row) if cell]
            first = next((place for place in filled if place and _line_number(row[place]) == 1), len(row))
            numbers = [_line_number(cell) for cell in row[first : max(filled, default=0) + 1]]
            if len(numbers) < 2 or numbers != list(range(1, len(numbers) + 1)):
                continue
            body = grid.body(header)
            rows = body[first - 1].map(_line_number)
            body = body[(rows > 0).cummin()]
            names = body.iloc[:, first : first + len(numbers)].to_numpy().ravel()
            places = {"row": np.repeat(rows[body.index].to_numpy(int), len(numbers)), "column": numbers * len(body)}
            names = np.array(["" if name in MISSING else name for name in names], object)
            return pd.DataFrame({"block": 1, **places, "id": names, "name": names})
    remedy = "Give a GAL file; a table with the columns Row, Column, and Name or ID; or a plate map."
    raise TableError(path, "it gives no positions for its features", remedy)


def _line_number(label: str) -> int:
    """1 for A or 1, 27 for AA; 0 for anything else."""
    if re.fullmatch("[0-9]{1,6}", label):
        return int(label)
    if re.fullmatch("[A-Za-z]{1,2}", label):
        return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(label.upper())))
    return 0


def _whole(table: Table, column: str) -> Array:
    if len(table.cells) and table.cells[column].str.fullmatch("[A-Za-z]{1,2}").all():
        return table.cells[column].map(_line_number).to_numpy(int)
    numbers = table.numbers(column)
    is_bad = (numbers != numbers.round()) | (np.abs(numbers) > MAX_FEATURES)
    if is_bad.any():
        row = table.cells.index[is_bad][0]
        raise table.error(row, f"{column} is {table.cells[column][row]}", "Give whole numbers from 1.")
    return numbers.astype(int)


def _geometry(table: Table) -> pd.DataFrame:
    """From the records above the table. Without their quotes they may have been cut into cells."""
    blocks = {}
    for number, row in enumerate(table.grid.rows[: min(table.cells.index, default=1) - 1], 1):
        key, _, value = (part.strip() for part in ",".join(filter(None, row)).partition("="))
        if key.lower() == "blocktype" and value != "0":
            cause = f"BlockType {value[:20]} ({BLOCK_TYPES.get(value, 'unknown')}) is not supported"
            raise table.error(number, cause, "Only rectangular blocks, BlockType 0, can be gridded.")
        if block := re.fullmatch(r"block(\d{1,6})", key.lower()):
            blocks[int(block[1])] = numbers = as_numbers(value.split(","))[: len(GEOMETRY)]
            if len(numbers) < len(GEOMETRY) or not (np.abs(numbers) < LARGEST_UM).all() or (numbers[[3, 5]] < 1).any():
                raise table.error(number, f"{key} is not seven numbers", f"Give: {', '.join(GEOMETRY)}.")
    return pd.DataFrame.from_dict(blocks, orient="index", columns=GEOMETRY)
