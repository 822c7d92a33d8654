"""The sample sheet."""

from pathlib import Path

import pandas as pd

from spotcore.core.errors import InputError, TableError
from spotcore.core.tables import Table, read_table
from spotcore.scans.stain import Stain
from spotcore.stats.design import natural_order
from spotcore.stats.units import BLOCKS

MAX_IMAGES = 1000


def read_sheet(path: Path, factor: str | None = None) -> pd.DataFrame:
    """Every column as text, with the scan's ``path`` added, in an order that does not depend on the sheet's."""
    table = read_table(path, ["file", "group"])
    if not 0 < len(table.cells) <= MAX_IMAGES:
        raise TableError(path, f"it lists {len(table.cells)} scans", f"List from 1 to {MAX_IMAGES:,}, one in each row.")
    samples = named_files(table).join(design_columns(table, "group", factor))
    samples["stain"] = table.cells.get("stain", "")
    for row, stain in samples["stain"][samples["stain"] != ""].items():
        try:
            Stain.named(stain)
        except InputError as error:
            raise table.error(row, f"{stain!r} is {error.cause}", error.remedy) from None
    order = sorted(
        samples.index, key=lambda row: [natural_order(str(samples.at[row, key])) for key in ("group", "name")]
    )
    return samples.loc[order].reset_index(drop=True)


def named_files(table: Table) -> pd.DataFrame:
    """``file``, its ``path``, and a ``name`` that is by default the file's stem."""
    files = table.cells.reindex(columns=["file", "name"], fill_value="")
    empty = files.index[files["file"] == ""]
    if len(empty):
        raise table.error(empty[0], "file is empty", "Fill it in, or remove the row.")
    paths = [table.file(file) for file in files["file"]]
    files["name"] = [name or path.stem for name, path in zip(files["name"], paths, strict=True)]
    taken = files["name"][files["name"].duplicated() | (files["name"] == "spot")]
    if len(taken):
        name = taken.iloc[0]
        cause = f"the name {name!r} is " + ("that of the tables' first column" if name == "spot" else "used twice")
        raise table.error(taken.index[0], cause, "Give each file its own in a column called 'name'.")
    return files.assign(path=pd.Series(paths, files.index, object))


def design_columns(table: Table, group: str, factor: str | None) -> pd.DataFrame:
    """``group``, the second factor as ``level``, and the blocks, with empty text for what the sheet lacks."""
    chosen = {"group": group.lower(), **({"level": factor.lower()} if factor else {})}
    for name in chosen.values():
        if name not in table.cells:
            raise TableError(table.grid.path, f"no column {name!r}", f"Choose from: {', '.join(table.titles)}.")
    columns = {role: table.labels(name) for role, name in chosen.items()}
    for block in BLOCKS:
        if block in table.cells and block not in chosen.values():
            columns[block] = table.labels(block, required=block != "subject" and any(table.cells[block]))
    return pd.DataFrame(columns).reindex(columns=["group", "level", *BLOCKS], fill_value="")
