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
MAX_FEATURES = 1_000_000
BLOCK_TYPES = {"1": "orange packing #1", "2": "orange packing #2", "3": "Agilent's hexagonal packing"}
EMPTY = ("", "empty", "blank", "-", "null")


@dataclass(frozen=True, eq=False)
class Layout:
    features: pd.DataFrame  # block, row and column from 1; id and name; the file's other columns
    blocks: pd.DataFrame  # by number: rows and columns; the rest of the geometry is NaN unless the file gives it

    @classmethod
    def of(cls, features: pd.DataFrame, geometry: pd.DataFrame | None = None, source: object = "layout") -> "Layout":
        if features.empty or (features[PLACE] < 1).any(axis=None):
            raise TableError(
                source, "it has no features, or counts them from 0", "Number blocks, rows and columns from 1."
            )
        for place in features.loc[features.duplicated(PLACE), PLACE].to_numpy():
            raise TableError(source, "block {}, row {}, column {} is listed twice".format(*place), "Remove one.")
        used = features.groupby("block")[["row", "column"]].max().set_axis(["rows", "columns"], axis=1)
        blocks = (used if geometry is None or geometry.empty else geometry).reindex(columns=GEOMETRY).sort_index()
        room = blocks.reindex(used.index)[["rows", "columns"]]
        for block in used.index[~(used <= room).all(axis=1)]:
            raise TableError(
                source, f"block {block} has features that its Block record has no room for", "Correct either."
            )
        if (blocks["rows"].astype(float) * blocks["columns"]).sum() > MAX_FEATURES:
            raise TableError(source, f"more positions than the limit of {MAX_FEATURES:,}", "Check its row numbers.")
        return cls(features, blocks.astype({"rows": int, "columns": int}))

    @classmethod
    def unnamed(cls, blocks: int, rows: int, columns: int) -> "Layout":
        features = pd.DataFrame(1 + np.indices((blocks, rows, columns)).reshape(3, -1).T, columns=PLACE)
        ids = ["{}-{}-{}".format(*place) for place in features.to_numpy().tolist()]
        return cls.of(features.assign(id=ids, name=""))

    @property
    def has_geometry(self) -> bool:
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
    """Read a GAL file, or a table of ``row``, ``column`` and ``name`` or ``id``, with ``block`` optional."""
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
    for row in table.cells.index[(numbers != numbers.round()) | (np.abs(numbers) > MAX_FEATURES)]:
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
            if len(numbers) < len(GEOMETRY) or not (np.abs(numbers) < 1e7).all() or (numbers[[3, 5]] < 1).any():
                raise table.error(number, f"{key} is not seven numbers", f"Give: {', '.join(GEOMETRY)}.")
    return pd.DataFrame.from_dict(blocks, orient="index", columns=GEOMETRY)
