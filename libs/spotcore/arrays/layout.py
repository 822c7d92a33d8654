"""What is printed where: GAL files and plain tables."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import TableError
from spotcore.core.output import Location
from spotcore.core.tables import Table, as_numbers, find_table

PLACE = ["block", "row", "column"]
GEOMETRY = ["x", "y", "diameter", "columns", "pitch_x", "rows", "pitch_y"]  # in a GAL's order; lengths in micrometres
MAX_FEATURES = 1_000_000  # more than a spotted slide holds; a mistyped row number must not fill the memory
BLOCK_TYPES = {"1": "orange packing #1", "2": "orange packing #2", "3": "Agilent's hexagonal packing"}
EMPTY = ("", "empty", "blank", "-", "null")
LARGEST_UM = 1e7  # ten metres: a larger number in a Block record is a mistake


@dataclass(frozen=True, eq=False)
class Layout:
    """What is printed where on a slide. `read_layout` makes one from a file.

    Attributes
    ----------
    features : DataFrame
        A row for each feature: ``block``, ``row`` and ``column``, counted from 1; ``id`` and ``name``; and any other
        columns of the file.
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
    def positions(self) -> pd.DataFrame:
        """Every place of every block in order, with whether it is ``listed``, and whether as ``empty``."""
        places = [
            np.c_[np.full(rows * columns, block), 1 + np.indices((rows, columns)).reshape(2, -1).T]
            for block, rows, columns in self.blocks[["rows", "columns"]].itertuples()
        ]
        table = pd.DataFrame(np.concatenate(places), columns=PLACE)
        table = table.merge(self.features.assign(listed=True), how="left", on=PLACE)
        table = table.assign(listed=table["listed"].notna()).fillna("")
        ids, names = (table[name].str.lower().isin(EMPTY) for name in ("id", "name"))
        empty = (ids & names) | (table["id"].str.lower() == "empty")
        return table.assign(empty=empty & (not empty.all()))


def read_layout(path: Location) -> Layout:
    """Read what is printed where on a slide.

    Parameters
    ----------
    path : path
        A GAL file, or a table of ``row``, ``column`` and ``name`` or ``id``, with ``block`` optional.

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
    table = find_table(Path(path), lambda titles: {"row", "column"} <= titles and bool(titles & {"name", "id"}))
    if table is None:
        remedy = "Give a GAL file, or a table, with the columns Row, Column, and Name or ID."
        raise TableError(path, "it gives no positions for its features", remedy)
    cells = table.cells
    places = pd.DataFrame({name: _whole(table, name) if name in cells else 1 for name in PLACE}, cells.index)
    names = cells.reindex(columns=["id", "name"], fill_value="")
    names["id"] = names["id"].where(names["id"] != "", names["name"])
    others = cells.set_axis(table.titles, axis=1).loc[:, ~cells.columns.isin([*PLACE, "id", "name", "listed", "empty"])]
    return Layout.of(pd.concat([places, names, others], axis=1).reset_index(drop=True), _geometry(table), path)


def _whole(table: Table, column: str) -> Array:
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
