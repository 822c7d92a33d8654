"""What mass spectrometry found in the spots."""

from pathlib import Path

import pandas as pd

from spotcore.core.errors import TableError
from spotcore.core.tables import read_table

NAMING = ("protein", "protein name", "description", "identification", "gene", "accession")
PICK_COLUMNS = ["plate", "well", "x", "y", "x_mm", "y_mm", "kind", "warning", "status", "neighbour_share", "name"]


def read_identifications(path: Path, *, spots: pd.Series | None = None) -> pd.DataFrame:
    """``spot`` and any other columns, with any number of rows for a spot. A pick list with added columns will do."""
    table = read_table(path, ["spot"])
    cells = table.cells.set_axis(
        [name if name == "spot" else title for name, title in zip(table.cells, table.titles, strict=True)], axis=1
    )
    if "well" in table.cells and "x_mm" in table.cells:
        cells = cells.drop(columns=PICK_COLUMNS, errors="ignore")
    if cells.shape[1] < 2:
        raise TableError(path, "it names no proteins", "Add a column such as 'protein' beside 'spot'.")
    cells = cells[(cells.drop(columns="spot") != "").any(axis=1)]
    for row, spot in cells["spot"].items():
        if not spot.isdecimal() or len(spot) > 9 or (spots is not None and int(spot) not in spots.to_numpy()):
            raise table.error(row, f"there is no spot {spot!r}", "Use the numbers of spots.csv.")
    return cells.astype({"spot": int})[["spot", *cells.columns.drop("spot")]].reset_index(drop=True)


def protein_names(identifications: pd.DataFrame) -> pd.Series:
    """By spot, from the column most likely to hold a name."""
    titles = {str(title).lower(): title for title in identifications.columns[1:]}
    column = next((titles[name] for name in NAMING if name in titles), identifications.columns[1])
    return identifications.groupby("spot")[column].agg(lambda names: "; ".join(dict.fromkeys(filter(None, names))))
