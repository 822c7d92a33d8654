"""The one table reader and writer."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from spotcore.core.arrays import Array
from spotcore.core.errors import TableError

MAX_BYTES = 200_000_000
WORKBOOKS = (".xlsx", ".xls", ".ods")
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what spreadsheets save text as
SEPARATORS = ",;\t"
# A spreadsheet runs a cell that starts like this; a leading apostrophe keeps it text.
FORMULA = r"'*[\s]*[=+\-@]"
GUARD = re.compile(f"^'(?={FORMULA})")

END = "\uffff"

Rows = list[list[str]]


@dataclass(frozen=True)
class Table:
    """Cells as text, under lower-case headers, indexed by their row number in the file."""

    path: Path
    cells: pd.DataFrame
    separator: str  # empty for a workbook

    def numbers(self, column: str) -> Array:
        text = self.cells[column]
        plain = text if self.separator == "," else text.str.replace(",", ".")
        values = pd.to_numeric(plain, errors="coerce").to_numpy(float)
        for row in text.index[~np.isfinite(values)]:
            raise self.error(row, f"{column} is {text[row]!r}, not a number", "Write plain numbers, without units.")
        if text.str.contains(",").any() and text.str.contains(".", regex=False).any():
            cause = f"{column} mixes decimal points and commas"
            raise TableError(self.path, cause, "Use one of them, and no thousands separator.")
        with_comma = text[text.str.contains(",")]
        if self.separator != ";" and len(with_comma) and with_comma.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all():
            cause = f"the comma in {with_comma.iloc[0]!r} could mark decimals or thousands"
            raise self.error(with_comma.index[0], cause, "Use a decimal point, and no thousands separator.")
        return values

    def error(self, row: object, cause: str, remedy: str) -> TableError:
        return TableError(f"{self.path}, row {row}", cause, remedy)


def read_table(path: Path, required: Sequence[str]) -> Table:
    """Read CSV, TSV or a workbook. The header is the first row that has every required column."""
    readings = _readings(path)
    for separator, rows in readings:
        for number, row in enumerate(rows):
            if set(required) <= {cell.lower() for cell in row}:
                return Table(path, _frame(path, rows, number), separator)
    candidates = [[cell.lower() for cell in row if cell] for _, rows in readings for row in rows[:20]]
    nearest = max(candidates, key=lambda row: (len(set(required) & set(row)), len(row)), default=[])
    missing = " or ".join(repr(name) for name in required if name not in nearest)
    found = ", ".join(nearest)[:120] or "nothing"
    raise TableError(path, f"no column {missing} (found: {found})", f"Head the table with: {', '.join(required)}.")


def write_table(path: Path, table: pd.DataFrame) -> None:
    """Write UTF-8 CSV in which no text can run as a formula."""
    texts = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    guarded = table.copy()
    for name in texts:
        guarded[name] = table[name].map({text: _guarded(text) for text in table[name].dropna().unique()})
    guarded = guarded.rename(columns=_guarded)
    # Excel needs the byte-order mark to show accents; plain ASCII is friendlier to scripts without it.
    content = guarded.to_csv(index=False, float_format="%.7g", lineterminator="\n")
    path.write_text(content, encoding="utf-8" if content.isascii() else "utf-8-sig", newline="")


def _guarded(text: Any) -> str:
    return f"'{text}" if re.match(FORMULA, str(text)) else str(text)


def _readings(path: Path) -> list[tuple[str, Rows]]:
    """The ways in which the file could be a table: one for each worksheet, or for each separator."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise TableError(path, f"larger than the limit of {MAX_BYTES // 10**6} MB", "Name a smaller table.")
        if path.suffix.lower() in WORKBOOKS:
            with CalamineWorkbook.from_path(path) as book:
                sheets = [
                    book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                    for name in book.sheet_names
                ]
            return [("", [[_text(cell) for cell in row] for row in sheet]) for sheet in sheets]
        text = charset_normalizer.from_path(path, cp_isolation=ENCODINGS, threshold=1.0).best()
        if text is None:
            raise TableError(path, "not a text table", "Save it as UTF-8 CSV or as xlsx.")
        return [(separator, _split(str(text), separator)) for separator in SEPARATORS]
    except OSError as error:
        raise TableError(path, f"cannot be read ({error.strerror or error})", "Check the path.") from error
    except (CalamineError, csv.Error) as error:
        raise TableError(path, f"not a readable table ({error})", "Save it as UTF-8 CSV or as xlsx.") from error


def _split(text: str, separator: str) -> Rows:
    # The added line ends up inside a cell only if a quote is never closed.
    rows = list(csv.reader(io.StringIO(f"{text}\n{END}", newline=""), delimiter=separator, skipinitialspace=True))
    return [[_text(cell) for cell in row] for row in rows if row != [END]]


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)  # a workbook holds the group 1 as 1.0
    return GUARD.sub("", " ".join(str(cell).splitlines()).strip())


def _frame(path: Path, rows: Rows, header_row: int) -> pd.DataFrame:
    header = [cell.lower() for cell in rows[header_row]]
    named = [place for place, name in enumerate(header) if name]
    if repeated := [name for name in header if name and header.count(name) > 1]:
        raise TableError(path, f"the column {repeated[0]!r} appears twice", "Rename or remove one.")
    body = {}
    for number, row in enumerate(rows[header_row + 1 :], header_row + 2):
        if row and row[-1].endswith(END):
            raise TableError(f"{path}, row {number}", "a quote is never closed", "Close or remove it.")
        if any(row[len(header) :]):
            remedy = "Put quotes around text that holds the separator."
            raise TableError(f"{path}, row {number}", "more cells than the header has", remedy)
        cells = [row[place] if place < len(row) else "" for place in named]
        if any(cells):
            body[number] = cells
    return pd.DataFrame(list(body.values()), index=list(body), columns=[header[place] for place in named], dtype=str)
