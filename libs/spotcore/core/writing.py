"""Writing tables in which no text can run as a formula."""

import re
from collections.abc import Collection, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.errors import FormatError

# A spreadsheet runs a cell that starts like this; a leading apostrophe keeps it text.
FORMULA = r"'*[\s]*[=+\-@]"
WORKBOOK = "results.xlsx"
SHEET_ROWS = 1_048_575  # Excel's limit, less the header
SHEET_COLUMNS = 16_384  # Excel's limit
NARROWEST_COLUMN = 11  # characters: a number still shows
WIDEST_COLUMN = 40  # characters
FILTER_BUTTON = 4  # characters that it takes from a header
MEANING_WIDTH = 110  # characters
LOWER_CASE_TRUTHS = ("hit",)  # columns that are written as true and false
# How a workbook shows a number, by the first pattern that its column's whole title matches. The cell keeps all digits.
NUMBER_FORMATS = {
    r"[pq]_value": "[<0.001]0.0E+00;0.000",
    r"cv_.*|.*_share|overlap|protein_probability": "0.0%",
    r"fold_change": "+0.00;-0.00",
    r"log2_fold_change|ci_low|ci_high|statistic|pi": "0.00",
    r"x|y|mw|sigma_[xy]": "0.0",
}


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write UTF-8 CSV without the index, with numbers to seven significant digits."""
    truths = [name for name in LOWER_CASE_TRUTHS if name in table.select_dtypes(bool)]
    table = table.assign(**{name: np.where(table[name], "true", "false") for name in truths})
    content = guarded(table).to_csv(index=False, float_format="%.7g", lineterminator="\n")
    # Excel needs the byte-order mark to show accents; plain ASCII is friendlier to scripts without it.
    path.write_text(content, encoding="utf-8" if content.isascii() else "utf-8-sig", newline="")


def read_written(path: Path, texts: Collection[str]) -> pd.DataFrame:
    """A table that `write_table` wrote, with the columns in ``texts`` as text. `FormatError` if it is damaged."""
    try:
        titles = pd.read_csv(path, nrows=0).columns
        gaps = {title: [""] for title in titles if title not in texts}
        table = pd.read_csv(path, dtype=dict.fromkeys(texts, str), keep_default_na=False, na_values=gaps)
    except (OSError, ValueError) as error:
        raise FormatError(path, f"cannot be read ({error})", "Name a folder as spotcore wrote it.") from error
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].fillna("").astype(str).str.replace(f"^'({FORMULA})", r"\1", regex=True)
    return table.rename(columns=lambda title: re.sub(f"^'({FORMULA})", r"\1", title))


def guarded(table: pd.DataFrame) -> pd.DataFrame:
    """A copy in which text that a spreadsheet would run as a formula has an apostrophe in front."""
    safe = table.copy()
    for name in table.select_dtypes(exclude=["number", "bool"]):
        safe[name] = table[name].map({text: _guarded(text) for text in table[name].dropna().unique()})
    return safe.rename(columns=_guarded)


def write_tables(
    folder: Path,
    tables: Mapping[str, pd.DataFrame],
    *,
    only_csv: tuple[str, ...] = (),
    meanings: Mapping[str, str] | None = None,
) -> None:
    """A CSV file for each table, and one workbook with those that a worksheet can hold.

    With ``meanings``, by column, the workbook ends with a sheet that explains the columns.
    """
    import xlsxwriter

    book = xlsxwriter.Workbook(folder / WORKBOOK, {"in_memory": True})
    book.set_properties({"created": datetime(2000, 1, 1)})  # the same results give the same bytes
    sheets_by_column: dict[str, list[str]] = {}
    for name, table in tables.items():
        write_table(folder / f"{name}.csv", table)
        if name not in only_csv and len(table) <= SHEET_ROWS and table.shape[1] <= SHEET_COLUMNS:
            _fill(book, name, table)
            for title in table:
                sheets_by_column.setdefault(str(title), []).append(name)
    if meanings:
        rows = [
            (title, meanings[title], ", ".join(own)) for title, own in sheets_by_column.items() if title in meanings
        ]
        sheet = _fill(book, "columns", pd.DataFrame(rows, columns=["column", "meaning", "sheets"]))
        sheet.set_column(1, 1, MEANING_WIDTH, book.add_format({"text_wrap": True}))
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from error


def _fill(book: Any, name: str, table: pd.DataFrame) -> Any:
    """Add a worksheet, and return it. Text is written as text, whatever it starts with."""
    sheet = book.add_worksheet(name)
    header = book.add_format({"bold": True, "bottom": 1, "bg_color": "#eef1f5"})
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, len(table), max(table.shape[1] - 1, 0))
    for place, (title, column) in enumerate(table.items()):
        sheet.write_string(0, place, str(title), header)
        width = max(len(str(title)) + FILTER_BUTTON, NARROWEST_COLUMN)
        if column.dtype.kind not in "biuf":
            width = max([width, *(len(str(text)) + 1 for text in column.dropna().unique())])
        style = (
            book.add_format({"num_format": _number_format(str(title), column)}) if column.dtype.kind == "f" else None
        )
        sheet.set_column(place, place, min(width, WIDEST_COLUMN), style)
        kind = column.dtype.kind
        write = sheet.write_boolean if kind == "b" else sheet.write_number if kind in "iuf" else sheet.write_string
        known = np.isfinite(column) if kind == "f" else column.notna()
        values = column[known] if kind in "biuf" else column[known].astype(str)
        for row, value in zip(np.flatnonzero(known).tolist(), values.tolist(), strict=True):
            if value != "":
                write(row + 1, place, value)
    return sheet


def _number_format(title: str, column: pd.Series) -> str:
    """By the title; otherwise to about four digits of a typical value."""
    for pattern, number_format in NUMBER_FORMATS.items():
        if re.fullmatch(pattern, title):
            return number_format
    sizes = column[np.isfinite(column) & (column != 0)].abs()
    decimals = 3 - int(np.floor(np.log10(sizes.median()))) if len(sizes) else 0
    if decimals <= 0 or (sizes % 1 == 0).all():
        return "#,##0"
    return "0.00E+00" if decimals > 6 else "#,##0." + "0" * decimals


def _guarded(text: Any) -> str:
    return f"'{text}" if re.match(FORMULA, str(text)) else str(text)
