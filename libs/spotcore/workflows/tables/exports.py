"""Other programs' tables: long ones, those with several quantities for each sample, and their own statistics."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.errors import TableError
from spotcore.core.tables import Grid, as_numbers, folded, read_grids
from spotcore.workflows.tables.matrix import HEADER_ROWS, ID_TITLES, Matrix, is_numeric, samples_in_columns

NORMALISED = re.compile(r"norm|percent|%|relative|ppm|standardi[sz]ed|lfq", re.IGNORECASE)
QUANTITY = re.compile(r"quantity|qty|vol|intensity|abundance|signal|amount|value|density|area", re.IGNORECASE)
NOT_QUANTITY = re.compile(r"background|error|\b(se|sd|cv|p|q)\b|p.?value|quality|peak", re.IGNORECASE)
STATISTIC = re.compile(
    r"anova|t.?test|\b[pq].?val|^[pq]$|\bfdr\b|\bfold\b|\bratio\b|\bpower\b|\brsd\b|^mean\b|wilcoxon", re.IGNORECASE
)
LONG_ID_TITLES = (*ID_TITLES, "ssp", "spot id", "spot number", "spot no", "match id", "master no.", "protein", "name")
STATISTIC_DIGITS = 3


def read_export(path: Path, samples: Sequence[str]) -> Matrix | None:
    """A table with a row for each spot and sample, or with titles such as "volume 'gel 1'"; None for any other."""
    for grid in read_grids(path):
        for header, titles in enumerate(grid.rows[:HEADER_ROWS]):
            if sum(map(bool, titles)) < 3:
                continue
            matrix = _by_quantity(grid, header, samples) or _long(grid, header, samples)
            if matrix:
                return matrix
    return None


def with_statistics_labelled(matrix: Matrix, program: str) -> Matrix:
    """With the p-values and fold changes that came with a table rounded, and marked as that ``program``'s."""
    annotation = matrix.annotation.copy()
    labels = {}
    for title, column in matrix.annotation.items():
        if STATISTIC.search(str(title)) and column.dtype != float and is_numeric(column):
            numbers = as_numbers([text.replace(",", ".") for text in column])
            annotation[title] = np.where(np.isfinite(numbers), [f"{n:.{STATISTIC_DIGITS}g}" for n in numbers], column)
            labels[title] = f"{title} ({program})"
    return replace(matrix, annotation=annotation.rename(columns=labels))


def _chosen_quantity(path: Path, offered: Sequence[str]) -> tuple[str, list[str]]:
    """The normalised one, and a note if there was a choice."""
    measures = [title for title in offered if not NOT_QUANTITY.search(title)]
    quantities = [title for title in measures if QUANTITY.search(title)] or measures
    candidates = [title for title in quantities if NORMALISED.search(title)] or quantities
    candidates = [title for title in candidates if re.search("vol|quantity", title, re.IGNORECASE)] or candidates
    if not candidates or (len(candidates) > 1 and not NORMALISED.search(candidates[0])):
        cause = f"it is not clear which quantity to take of {', '.join(offered)[:200] or 'its columns'}"
        raise TableError(path, cause, "Keep only one, or title it 'normalised volume'.")
    others = [title for title in offered if title != candidates[0]]
    notes = [f"Of the table's quantities, {candidates[0]!r} was taken, and not {', '.join(others)[:200]}."]
    return candidates[0], notes if others else []


def _by_quantity(grid: Grid, header: int, samples: Sequence[str]) -> Matrix | None:
    titles = grid.rows[header]
    if not any(samples[0].casefold() in title.casefold() for title in titles):
        return None
    spelling = {name.casefold(): name for name in samples}
    names = "|".join(map(re.escape, sorted(spelling, key=len, reverse=True)))
    sample_in_title = re.compile(rf"(?<![^\W_])({names})(?![^\W_])")
    columns: dict[str, dict[str, int]] = {}
    for place, title in enumerate(titles):
        if found := sample_in_title.search(title.casefold()):
            quantity = f"{title[: found.start()]}{title[found.end() :]}".strip(" '\"_-:.()[]").removesuffix(" of")
            columns.setdefault(quantity, {})[spelling[found[1]]] = place
    whole = [quantity for quantity, places in columns.items() if quantity and len(places) == len(samples)]
    if not whole:
        return None
    quantity, notes = _chosen_quantity(grid.path, whole)
    unwanted = {place for other in whole for place in columns[other].values()}
    unwanted |= {place for place, title in enumerate(titles) if title.startswith(tuple(whole))}
    matrix = samples_in_columns(grid, header, list(columns[quantity].values()), unwanted)
    values = matrix.values.set_axis(list(columns[quantity]), axis=1)
    is_delta2d = any(f"'{name}'" in title for name in samples for title in titles)
    matrix = replace(matrix, values=values, notes=[*notes, *matrix.notes])
    return with_statistics_labelled(matrix, "Delta2D") if is_delta2d else matrix


def _long(grid: Grid, header: int, samples: Sequence[str]) -> Matrix | None:
    titles = grid.rows[header]
    id_places = [place for name in LONG_ID_TITLES for place, title in enumerate(titles) if title.lower() == name]
    if not id_places and not any(QUANTITY.search(title) for title in titles):
        return None
    body = grid.body(header)
    spelling = {folded(name): name for name in samples}
    for sample_place in range(len(titles)):
        names = body[sample_place].map({text: spelling.get(folded(text)) for text in body[sample_place].unique()})
        if names.nunique() == len(samples) < names.count():
            break
    else:
        return None
    body = body[names.notna()]
    others = [place for place in range(len(titles)) if place != sample_place and titles[place]]
    if len(others) < 2:
        return None
    id_place = next((place for place in id_places if place in others), others[0])
    cells = pd.DataFrame({"spot": body[id_place], "sample": names[body.index]})
    if cells.duplicated().any():
        row = cells.index[cells.duplicated()][0]
        cause = f"{titles[id_place]} {cells['spot'][row]!r} is listed twice for the sample {cells['sample'][row]!r}"
        raise grid.error(row, cause, "Give one row for each spot and sample.")
    others.remove(id_place)
    by_spot = body[others].groupby(body[id_place], sort=False)
    is_constant = by_spot.nunique().max() <= 1
    offered = [titles[place] for place in others if not is_constant[place] and is_numeric(body[place])]
    quantity, notes = _chosen_quantity(grid.path, offered)
    cells["value"] = grid.numbers(body[[titles.index(quantity)]].set_axis([quantity], axis=1), gaps=True)[:, 0]
    ids = pd.Index(cells["spot"].unique(), dtype=str, name="spot")
    values = cells.pivot(index="spot", columns="sample", values="value").reindex(ids, columns=cells["sample"].unique())
    described = [place for place in others if is_constant[place]]
    annotation = by_spot.first()[described].set_axis([titles[place] for place in described], axis=1).set_axis(ids)
    return Matrix(values.rename_axis(columns=None), annotation, notes)
