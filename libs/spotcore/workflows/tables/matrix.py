"""A table of variables and samples, whichever way it was saved."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import TableError
from spotcore.core.tables import MISSING, Grid, as_numbers, folded, read_grids

HEADER_ROWS = 50  # a header is looked for in so many rows, and names in so many columns
NAME_COLUMNS = 3  # names in another case are looked for only in these first columns, to stay quick
JUDGED_CELLS = 100  # enough to show whether a column holds numbers
TOTAL_TOLERANCE = 0.01  # relative: a row of totals may be rounded
ID_TITLES = ("spot", "id", "#", "feature", "variable")
NUMBERED = "The table's rows have no names of their own, so they are numbered from 1."
TOTAL = "The last row is the sum of the others, and was left out."
PLACES = ("x", "y", "pi", "mw")


@dataclass(frozen=True, eq=False)
class Matrix:
    """A table's numbers, its other columns, and notes on what was left out."""

    values: pd.DataFrame  # variables x samples
    annotation: pd.DataFrame  # of the variables
    notes: list[str] = field(default_factory=list)
    row_noun: str = "spots"  # what a report calls the rows


def read_matrix(path: Path, samples: Sequence[str], not_variables: Collection[str] = ()) -> Matrix:
    """The names of the ``samples`` decide which way the table lies. They keep the table's order."""
    grid, header, column = locate(path, samples, "sample")
    if column is None:
        return samples_in_columns(grid, header, _places(grid, header, samples))
    titles, body = titled_body(grid, header)
    listed = body[body[column].isin(samples)]
    repeated = listed[column][listed[column].duplicated()]
    if len(repeated):
        raise grid.error(repeated.index[0], f"the sample {repeated.iloc[0]!r} appears twice", "Rename or remove one.")
    matrix = samples_in_rows(grid, titles, listed, column, not_variables)
    if len(listed) < len(body):
        matrix.notes.append(f"{len(body) - len(listed):,} rows of the table are not in the sheet, and were left out.")
    return matrix


def locate(path: Path, names: Sequence[str], kind: str) -> tuple[Grid, int, int | None]:
    """The grid and header row of a table that has all the names, and their column unless they are in the header."""
    wanted = set(names)
    nearest: set[str] = set()
    for grid in chain(read_grids(path), (_respelled(grid, names) for grid in read_grids(path))):
        across = [wanted.intersection(row) for row in grid.rows[:HEADER_ROWS]]
        width = min(max(map(len, grid.rows), default=0), HEADER_ROWS)
        down = [wanted.intersection(row[place] for row in grid.rows if place < len(row)) for place in range(width)]
        nearest = max([nearest, *across, *down], key=len)
        if wanted in down:
            column = down.index(wanted)
            first = next(number for number, row in enumerate(grid.rows) if wanted & set(row[column : column + 1]))
            header = next((n for n, row in enumerate(grid.rows[:first]) if is_header(row, grid.rows[first])), None)
            if wanted in across and len(wanted) > 1:
                # Numbered samples: the side that has nothing but their names is theirs.
                titles = set(grid.rows[across.index(wanted)][1:]) - {""}
                labels = {row[column] for row in grid.rows[first:] if column < len(row)} - {""}
                if titles == wanted != labels:
                    return grid, across.index(wanted), None
                if labels == wanted != titles and header is not None:
                    return grid, header, column
                cause = f"the {kind} names head its columns, and also stand in a column"
                raise TableError(path, cause, f"Give the {kind}s names that are not also those of the other side.")
            if header is not None and (grid.separator or _has_numbers(grid.rows[first], column)):
                return grid, header, column
        if wanted in across:
            return grid, across.index(wanted), None
    absent = [name for name in names if name not in nearest] or list(names)
    cause = f"it lacks the {kind} {absent[0]!r}"
    if len(absent) > 1:
        cause += f" and {len(absent) - 1:,} more"
    raise TableError(path, cause, f"The {kind}s must head its columns, or stand in one column under a header.")


def _has_numbers(row: list[str], but: int) -> bool:
    """Whether it is a sample's values, and not its line on the workbook's sheet of groups."""
    others = [cell for place, cell in enumerate(row) if cell and place != but]
    return bool(others) and 2 * np.isfinite(as_numbers(others)).sum() >= len(others)


def _respelled(grid: Grid, names: Sequence[str]) -> Grid:
    """With the names' own case and spaces, wherever it is clear which is meant."""
    counts = Counter(map(folded, names))
    spelling = {folded(name): name for name in names if counts[folded(name)] == 1}
    for number, row in enumerate(grid.rows):
        reach = len(row) if number < HEADER_ROWS else NAME_COLUMNS
        row[:reach] = [spelling.get(folded(cell), cell) for cell in row[:reach]]
    return grid


def is_header(row: list[str], below: list[str]) -> bool:
    """A title has few cells filled; a header has most."""
    return 2 * sum(map(bool, row)) > sum(map(bool, below)) or sum(map(bool, row)) > 3


def titled_body(grid: Grid, header: int) -> tuple[list[str], pd.DataFrame]:
    """The titles in row ``header``, and the cells below them."""
    titles = grid.rows[header]
    below = [row for row in grid.rows[header + 1 :] if any(row)]
    if not below:
        raise TableError(grid.path, "no rows below its header", "Check the file.")
    if all(len(row) == len(titles) + 1 for row in below) and any(row[-1] for row in below):
        titles = ["", *titles]  # R gives the column of row names no header
    return titles, grid.body(header, len(titles))


def samples_in_columns(grid: Grid, header: int, places: Sequence[int], unwanted: Collection[int] = ()) -> Matrix:
    """``places`` count along the header row as it stands in the file."""
    titles, body = titled_body(grid, header)
    shift = len(titles) - len(grid.rows[header])
    places = [place + shift for place in places]
    values = grid.numbers(body[places].set_axis([titles[place] for place in places], axis=1), gaps=True)
    is_variable = np.isfinite(values).any(axis=1) | ~body[0].isin(MISSING).to_numpy() | (0 in places)  # not units
    is_footnote = _footnotes(body)
    is_variable &= ~is_footnote
    last = int(np.flatnonzero(~is_footnote)[-1])
    has_total = _is_total(body.iloc[last], values[: last + 1])
    if has_total:
        is_variable[last] = False
    body = body[is_variable]
    values = values[is_variable]
    others = body[[place for place in body if place not in [*places, *unwanted] and (body[place] != "").any()]]
    id_column = _id_column(others, titles)
    notes = []
    if id_column is None:
        ids = pd.Index(np.arange(1, len(body) + 1).astype(str), dtype=str, name="spot")
        notes.append(NUMBERED)
    else:
        ids = pd.Index(others[id_column], dtype=str, name="spot")
        others = others.drop(columns=[id_column])
    if has_total:
        notes.append(TOTAL)
    if is_footnote.any():
        notes.append("The text below the table's last row was left out.")
    annotation = _annotation(grid, others, titles).set_axis(ids)
    return Matrix(pd.DataFrame(values, ids, [titles[place] for place in places]), annotation, notes)


def _footnotes(body: pd.DataFrame) -> Array:
    """The last rows, if each is a remark in its first cell alone: more words than any name above it has."""
    is_alone = (body.iloc[:, 1:] == "").all(axis=1)[::-1].cummin()[::-1].to_numpy()
    if is_alone.all():
        return ~is_alone
    words = np.array([len(text.split()) for text in body[0]])
    is_number = body[0].str.isdecimal().to_numpy(bool)
    is_unlike = (words > words[~is_alone].max()) | (is_number[~is_alone].all() & ~is_number)
    return np.asarray(is_alone & is_unlike)


def _id_column(others: pd.DataFrame, titles: list[str]) -> int | None:
    """A column that names each row once: one with a title such as 'spot', else the first, unless it is measured."""
    unique = [place for place in others.columns.to_numpy() if others[place].is_unique and (others[place] != "").all()]
    titled = [place for place in unique if titles[place].lower() in ID_TITLES]
    first = [place for place in unique if place == others.columns[0] and titles[place].lower() not in PLACES]
    candidates = titled + [place for place in first if not _measured(others[place])]
    return int(candidates[0]) if candidates else None


def _annotation(grid: Grid, others: pd.DataFrame, titles: list[str]) -> pd.DataFrame:
    """The columns stay text, but for a spot's place, pI and MW."""
    annotation = others.set_axis(_distinct([titles[place] or "name" for place in others.columns.to_numpy()]), axis=1)
    for title, place in zip(annotation, others, strict=True):
        if str(title).lower() in PLACES and is_numeric(others[place]):
            annotation[title] = grid.numbers(others[[place]], gaps=True)[:, 0]
    return annotation.rename(columns=lambda title: title.lower() if annotation[title].dtype == float else title)


def _is_total(last: pd.Series, values: Array) -> bool:
    is_named = any(folded(cell).startswith(("total", "sum")) for cell in last)
    return (
        is_named and len(values) > 2 and np.allclose(values[-1], np.nansum(values[:-1], axis=0), rtol=TOTAL_TOLERANCE)
    )


def samples_in_rows(
    grid: Grid, titles: list[str], body: pd.DataFrame, column: int, not_variables: Collection[str]
) -> Matrix:
    """A table with a row for each sample, named in ``column``. ``not_variables`` are lower-case titles."""
    variable_columns = [
        place
        for place, title in enumerate(titles)
        if title and place != column and title.lower() not in not_variables and is_numeric(body[place])
    ]
    if not variable_columns:
        raise TableError(grid.path, "no column of numbers", "Check the file and its separator.")
    ids = pd.Index(_distinct([titles[place] for place in variable_columns]), name="spot")
    values = grid.numbers(body[variable_columns].set_axis(ids, axis=1), gaps=True).T
    return Matrix(pd.DataFrame(values, ids, list(body[column])), pd.DataFrame(index=ids), row_noun="variables")


def numeric_places(grid: Grid, header: int) -> list[int]:
    """The titled columns that hold numbers, counted along the header row as it stands in the file."""
    titles, body = titled_body(grid, header)
    shift = len(titles) - len(grid.rows[header])
    return [place - shift for place, title in enumerate(titles) if title and is_numeric(body[place])]


def _places(grid: Grid, header: int, samples: Sequence[str]) -> list[int]:
    titles = pd.Series(grid.rows[header])
    wanted = set(samples)
    repeated = titles[titles.duplicated() & titles.isin(wanted)]
    if len(repeated):
        raise grid.error(header + 1, f"the sample {repeated.iloc[0]!r} heads two columns", "Rename or remove one.")
    return list(titles.index[titles.isin(wanted)])


def is_numeric(column: pd.Series) -> bool:
    """Mostly numbers, so that a stray word among them is an error and not a reason to pass them over."""
    filled = [text.replace(",", ".") for text in column.to_numpy()[:JUDGED_CELLS] if text not in MISSING]
    return bool(filled) and 2 * np.isfinite(as_numbers(filled)).sum() > len(filled)


def _measured(column: pd.Series) -> bool:
    return is_numeric(column) and not all(text.isdecimal() for text in column)


def _distinct(titles: list[str]) -> list[str]:
    copies = pd.Series(titles, dtype=str).groupby(np.array([title.lower() for title in titles], str)).cumcount()
    return [f"{title} ({copy + 1})" if copy else title for title, copy in zip(titles, copies, strict=True)]
