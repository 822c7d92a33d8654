"""Writing tables in which no text can run as a formula."""

import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

# A spreadsheet runs a cell that starts like this; a leading apostrophe keeps it text.
FORMULA = r"'*[\s]*[=+\-@]"
WORKBOOK = "results.xlsx"
SHEET_ROWS = 1_048_575  # Excel's limit, less the header
SHEET_COLUMNS = 16_384  # Excel's limit
NARROWEST_COLUMN = 11  # characters: a number still shows
WIDEST_COLUMN = 40  # characters


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write UTF-8 CSV without the index, with numbers to seven significant digits."""
    content = guarded(table).to_csv(index=False, float_format="%.7g", lineterminator="\n")
    # Excel needs the byte-order mark to show accents; plain ASCII is friendlier to scripts without it.
    path.write_text(content, encoding="utf-8" if content.isascii() else "utf-8-sig", newline="")


def guarded(table: pd.DataFrame) -> pd.DataFrame:
    """A copy in which text that a spreadsheet would run as a formula has an apostrophe in front."""
    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = table[name].map({text: _guarded(text) for text in table[name].dropna().unique()})
    return safe.rename(columns=_guarded)


def write_tables(folder: Path, tables: Mapping[str, pd.DataFrame], *, only_csv: tuple[str, ...] = ()) -> None:
    """A CSV file for each table, and one workbook with those that a worksheet can hold."""
    import xlsxwriter

    book = xlsxwriter.Workbook(folder / WORKBOOK, {"in_memory": True})
    book.set_properties({"created": datetime(2000, 1, 1)})  # the same results give the same bytes
    bold = book.add_format({"bold": True})
    for name, table in tables.items():
        write_table(folder / f"{name}.csv", table)
        if name not in only_csv and len(table) <= SHEET_ROWS and table.shape[1] <= SHEET_COLUMNS:
            _fill(book.add_worksheet(name), table, bold)
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from error


def _fill(sheet: Any, table: pd.DataFrame, bold: Any) -> None:
    """Text is written as text, whatever it starts with."""
    sheet.freeze_panes(1, 1)
    for place, (title, column) in enumerate(table.items()):
        sheet.write_string(0, place, str(title), bold)
        sheet.set_column(place, place, min(max(len(str(title)) + 2, NARROWEST_COLUMN), WIDEST_COLUMN))
        kind = column.dtype.kind
        write = sheet.write_boolean if kind == "b" else sheet.write_number if kind in "iuf" else sheet.write_string
        known = np.isfinite(column) if kind == "f" else column.notna()
        values = column[known] if kind in "biuf" else column[known].astype(str)
        for row, value in zip(np.flatnonzero(known).tolist(), values.tolist(), strict=True):
            write(row + 1, place, value)


def _guarded(text: Any) -> str:
    return f"'{text}" if re.match(FORMULA, str(text)) else str(text)
