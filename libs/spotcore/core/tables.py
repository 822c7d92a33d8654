"""The one table reader."""

import csv
import fnmatch
import io
import math
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from spotcore.core.arrays import Array
from spotcore.core.errors import TableError
from spotcore.core.writing import FORMULA

# Cells are held as Python text, so a table at these limits takes a few GB.
MAX_BYTES = 200_000_000
MAX_CELLS = 20_000_000
MOST_CHAOS = 0.5  # charset_normalizer's share of implausible text; any bytes can be read as Western text
HEADER_ROWS = 20  # searched for the likeliest header, to name in an error
WORKBOOKS = (".xlsx", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *WORKBOOKS)
ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what spreadsheets save text as
SEPARATORS = ",;\t"
MISSING = {"", "-", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"}
GUARD = re.compile(f"^'(?={FORMULA})")
FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>/]*><[vfi]')
END = "\uffff"  # no text holds it, so it can mark the end of a file


@dataclass(frozen=True, eq=False)
class Grid:
    """One way to read a file as rows of text."""

    path: Path
    rows: list[list[str]]
    separator: str  # empty for a workbook

    def body(self, header_row: int, width: int | None = None) -> pd.DataFrame:
        """The rows below a header that hold anything, by their row number in the file."""
        width = width or len(self.rows[header_row])
        rows = {}
        _check_cells(self.path, width * sum(map(any, self.rows[header_row + 1 :])))
        for number, row in enumerate(self.rows[header_row + 1 :], header_row + 2):
            if row and row[-1].endswith(END):
                raise self.error(number, "a quote is never closed", "Close or remove it.")
            if any(row[width:]):
                remedy = "Put quotes around text that holds the separator."
                raise self.error(number, "more cells than the header has", remedy)
            if any(row):
                rows[number] = row[:width] + [""] * (width - len(row))
        return pd.DataFrame(np.array(list(rows.values()), object).reshape(-1, width), list(rows), dtype=object)

    def table(self, header_row: int) -> "Table":
        """The named columns below a header, whose row counts from 0. A repeated name raises `TableError`."""
        titles = {place: title for place, title in enumerate(self.rows[header_row]) if title}
        for name, count in Counter(title.lower() for title in titles.values()).items():
            if count > 1:
                raise TableError(self.path, f"the column {name!r} appears twice", "Rename or remove one.")
        cells = self.body(header_row)[list(titles)].set_axis([title.lower() for title in titles.values()], axis=1)
        return Table(self, cells[(cells != "").any(axis=1)].astype(str), list(titles.values()))

    def numbers(self, cells: pd.DataFrame, *, gaps: bool = False) -> Array:
        """The cells as numbers. With ``gaps``, an empty cell or NA is NaN."""
        texts = cells.to_numpy(object).ravel().tolist()
        joined = "\n".join(texts)

        def refuse(place: int, cause: str, remedy: str) -> TableError:
            row, column = divmod(place, cells.shape[1])
            return self.error(cells.index[row], f"{cells.columns[column]} is {texts[place]!r}, {cause}", remedy)

        joined = _without_thousands(joined)
        plain = joined.replace("\N{MINUS SIGN}", "-")
        values = as_numbers((plain if self.separator == "," else plain.replace(",", ".")).split("\n")[: len(texts)])
        for place in np.flatnonzero(~np.isfinite(values)).tolist():
            if not (gaps and texts[place] in MISSING):
                raise refuse(place, "not a number", "Write plain numbers, without units or thousands separators.")
        if "," in joined:
            commas = [place for place, text in enumerate(texts) if "," in text]
            remedy = "Use a decimal point, and no thousands separator."
            if "." in joined:
                raise refuse(commas[0], "and so the table mixes decimal points and commas", remedy)
            if self.separator != ";" and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", texts[at]) for at in commas):
                raise refuse(commas[0], "whose comma could mark decimals or thousands", remedy)
        return values.reshape(cells.shape)

    def error(self, row: object, cause: str, remedy: str) -> TableError:
        """An error that names the file and the row."""
        return TableError(f"{self.path}, row {row}", cause, remedy)


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as text, under lower-case headers, indexed by their row number in the file."""

    grid: Grid
    cells: pd.DataFrame
    titles: list[str]  # the headers as they were written

    def numbers(self, column: str, *, gaps: bool = False) -> Array:
        """A column as numbers. With ``gaps``, an empty cell or NA is NaN; any other text raises `TableError`."""
        return self.grid.numbers(self.cells[[column]], gaps=gaps)[:, 0]

    def file(self, name: str) -> Path:
        """A file that a cell names, relative to the table."""
        return self.grid.path.parent / name.replace("\\", "/")

    def labels(self, column: str, *, required: bool = True) -> pd.Series:
        """A column of names that repeat, in which a typing error would make another group."""
        seen: dict[str, str] = {}
        labels = self.cells[column].str.normalize("NFC")
        for row, label in labels.items():
            if required and not label:
                raise self.error(row, f"{column} is empty", "Fill it in, or remove the row.")
            other = seen.setdefault(folded(label), label)
            if other != label:
                cause = f"{column} {label!r} differs from {other!r} only in case, spaces or a full stop"
                raise self.error(row, cause, "Spell them alike, or make them clearly different.")
        return labels

    def error(self, row: object, cause: str, remedy: str) -> TableError:
        """An error that names the file and the row."""
        return self.grid.error(row, cause, remedy)


def _without_thousands(lines: str) -> str:
    """Numbers such as 1,086.94 or 1.086,94 show which mark is which, for all others in the table."""
    if "," not in lines or "." not in lines:
        return lines
    for thousands, decimal in (",.", ".,"):
        grouped = rf"^-?[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+"
        if re.search(rf"{grouped}[{decimal}]\d+$", lines, re.MULTILINE):
            plain = re.sub(
                rf"{grouped}(?=[{decimal}]\d+$|$)",
                lambda number: re.sub("[.,]", "", number[0]),
                lines,
                flags=re.MULTILINE,
            )
            return lines if thousands in plain else plain.replace(decimal, ".")
    return lines


def folded(name: str) -> str:
    """The same for names that a reader would take for one."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def as_numbers(texts: Sequence[str] | Array) -> Array:
    """NaN for whatever is not a number."""
    return np.asarray(pd.to_numeric(np.array(texts, object), errors="coerce"), float)


def read_table(path: Path, required: Sequence[str]) -> Table:
    """Read a table as spreadsheets save it.

    Parameters
    ----------
    path
        CSV, TSV or a workbook.
    required
        Column names, in lower case. The header is the first row that has them all.

    Returns
    -------
    Table
        The cells as text.

    Raises
    ------
    TableError
        If the file cannot be read, is too large, or lacks a column.
    """
    table = find_table(path, lambda titles: set(required) <= titles)
    if table:
        return table
    candidates = [
        [cell.lower() for cell in row if cell] for grid in read_grids(path) for row in grid.rows[:HEADER_ROWS]
    ]
    nearest = max(candidates, key=lambda row: (len(set(required) & set(row)), len(row)), default=[])
    missing = " or ".join(repr(name) for name in required if name not in nearest)
    found = ", ".join(nearest)[:120] or "nothing"
    raise TableError(path, f"no column {missing} (found: {found})", f"Head the table with: {', '.join(required)}.")


def find_table(path: Path, is_header: Callable[[set[str]], bool]) -> Table | None:
    """The table below the first row whose lower-case cells pass the test."""
    for grid in read_grids(path):
        for number, row in enumerate(grid.rows):
            if is_header({cell.lower() for cell in row}):
                return grid.table(number)
    return None


def read_grids(path: Path) -> Iterator[Grid]:
    """The ways in which the file could be a table: each worksheet, or each separator, the commonest first."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise TableError(path, f"larger than the limit of {MAX_BYTES // 10**6} MB", "Name a smaller table.")
        if path.suffix.lower() in WORKBOOKS:
            _check_extent(path)
            with CalamineWorkbook.from_path(path) as book:
                for name in book.sheet_names:
                    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                    _check_cells(path, math.prod(sheet.end or [0]))
                    rows = sheet.to_python(skip_empty_area=False)
                    yield Grid(path, [[_text(cell) for cell in row] for row in rows], "")
            return
        readings = charset_normalizer.from_path(path, cp_isolation=ENCODINGS, threshold=np.inf)
        # Its own ranking would take Chinese in UTF-8 for Western text.
        decoded = min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=None)
        if decoded is None or (decoded.encoding == "cp1252" and decoded.chaos > MOST_CHAOS):
            raise TableError(path, "not a table in UTF-8, UTF-16 or Western text", "Save it as UTF-8 CSV or as xlsx.")
        text = str(decoded)
        for separator in sorted(SEPARATORS, key=lambda separator: -text.count(separator)):
            _check_cells(path, text.count(separator) + max(map(text.count, "\r\n")))
            yield Grid(path, _split(text, separator), separator)
    except OSError as error:
        raise TableError(path, f"cannot be read ({error.strerror or error})", "Check the path.") from error
    except (CalamineError, csv.Error) as error:
        raise TableError(path, f"not a readable table ({error})", "Save it as UTF-8 CSV or as xlsx.") from error


def _check_cells(path: Path, count: int) -> None:
    if count > MAX_CELLS:
        raise TableError(path, f"it has more cells than the limit of {MAX_CELLS:,}", "Give a part of it.")


def _check_extent(path: Path) -> None:
    """One stray cell far out in an xlsx would make the reader take gigabytes for the empty ones before it."""
    with suppress(zipfile.BadZipFile, zlib.error, RuntimeError, EOFError), zipfile.ZipFile(path) as archive:
        for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
            rows = columns = 0
            with archive.open(name) as sheet:
                while piece := sheet.read(2**22):
                    if places := FILLED_CELL.findall(piece):
                        rows = max(rows, int(places[-1][1]))
                        columns = max(columns, *map(_column_number, {letters for letters, _ in places}))
                        _check_cells(path, rows * columns)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _split(text: str, separator: str) -> list[list[str]]:
    # The added line ends up inside a cell only if a quote is never closed.
    rows = csv.reader(io.StringIO(f"{text}\n{END}", newline=""), delimiter=separator, skipinitialspace=True)
    return [[cell if cell.replace(".", "").isalnum() else _text(cell) for cell in row] for row in rows if row != [END]]


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)  # a workbook holds the group 1 as 1.0
    text = " ".join(str(cell).splitlines()).strip()
    return GUARD.sub("", text) if text.startswith("'") else text
