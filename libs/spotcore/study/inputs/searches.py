"""The protein lists that search engines export: Mascot's CSV, mzTab, and MaxQuant's proteinGroups."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.errors import TableError
from spotcore.core.tables import Grid, as_numbers, read_grids

COLUMNS = ["protein", "accession", "score", "peptides"]
LOWER_IS_BETTER = re.compile(r"expect|e-?value|[pq]-?value|fdr|error prob|\bpep\b", re.IGNORECASE)
DECOY = re.compile(r"(REV_|DECOY|XXX_|###REV)", re.IGNORECASE)
LONGEST_CELL = 10_000_000  # characters; MaxQuant lists all spectra of a protein in one
SMALLEST_PROBABILITY = 1e-300


@dataclass(frozen=True, eq=False)
class Sample:
    """The proteins that a search found in one sample.

    Attributes
    ----------
    names : list of str
        What the export calls the sample, the most telling first.
    proteins : DataFrame
        With `COLUMNS`. A higher ``score`` is better.
    """

    names: list[str]
    proteins: pd.DataFrame


def read_search(path: Path) -> list[Sample] | None:
    """The samples of an export, without decoys; None if the file is none of the three kinds."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    for grid in read_grids(path):
        for number, row in enumerate(grid.rows):
            if row[:1] == ["prot_hit_num"]:
                return [_mascot(grid, number)]
            if row[:2] == ["MTD", "mzTab-version"]:
                return list(_mztab(grid))
            if number == 0 and "Majority protein IDs" in row:
                return list(_maxquant(grid))
    return None


def _cells(header: list[str], rows: list[list[str]]) -> pd.DataFrame:
    """Mascot adds cells beyond its header, such as emPAI."""
    padded = [(row + [""] * len(header))[: len(header)] for row in rows]
    cells = pd.DataFrame(padded, columns=header, dtype=str).replace("null", "")
    return cells.loc[:, ~cells.columns.duplicated()]


def _column(cells: pd.DataFrame, *titles: str) -> pd.Series:
    """For each row, the first of these columns that is filled."""
    filled = pd.Series("", cells.index, str)
    for title in titles:
        if title in cells:
            filled = filled.where(filled != "", cells[title])
    return filled


def _proteins(*columns: object) -> pd.DataFrame:
    table = pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)))
    return table[(table["accession"] != "") & ~table["accession"].str.match(DECOY)]


def _numbers(column: pd.Series) -> pd.Series:
    return pd.Series(as_numbers(column.str.replace(",", ".").to_numpy()), column.index)


def _mascot(grid: Grid, header: int) -> Sample:
    """One search. It has a row for each peptide, and often fills the protein's cells in the first only."""
    fields = {row[0]: row[1] for row in grid.rows[:header] if len(row) > 1}
    rows = []
    for row in grid.rows[header + 1 :]:
        if row and row[0] and not row[0].isdecimal():
            break  # the next section
        rows.append(row)
    cells = _cells(grid.rows[header], rows)
    cells = cells[_column(cells, "prot_hit_num") != ""]
    cells = cells[~_column(cells, "prot_acc").duplicated()]
    peptides = _numbers(_column(cells, "prot_sequences_sig", "prot_sequences", "prot_matches"))
    scores = _numbers(_column(cells, "prot_score"))
    proteins = _proteins(_column(cells, "prot_desc"), _column(cells, "prot_acc"), scores, peptides)
    return Sample(
        [fields.get("Search title", ""), _stem(fields.get("Peak list data path", "")), grid.path.stem], proteins
    )


def _mztab(grid: Grid) -> Iterator[Sample]:
    """Each ``ms_run`` is a sample."""
    metadata = {row[1]: row[2] for row in grid.rows if row[:1] == ["MTD"] and len(row) > 2}
    header = next((row for row in grid.rows if row[:1] == ["PRH"]), None)
    if header is None:
        raise TableError(grid.path, "this mzTab has no protein section", "Export it with its proteins.")
    cells = _cells(header, [row for row in grid.rows if row[:1] == ["PRT"]])
    cells = cells[_column(cells, "opt_global_cv_PRIDE:0000303_decoy_hit") != "1"]
    runs = [key.removesuffix("-location") for key in metadata if re.fullmatch(r"ms_run\[\d+\]-location", key)]
    for run in runs or ["ms_run[1]"]:
        score = _numbers(_column(cells, f"search_engine_score[1]_{run}"))
        peptides = _numbers(_column(cells, f"num_peptides_distinct_{run}", f"num_psms_{run}"))
        names = [_stem(metadata.get(f"{run}-location", ""))]
        if len(runs) > 1:
            is_found = (peptides > 0) | (peptides.isna() & score.notna())
            if not any(str(title).endswith(run) for title in cells):
                cause = "it does not say in which of its runs each protein was found"
                raise TableError(grid.path, cause, "Export it in 'Complete' mode, or one file for each run.")
        else:
            is_found = pd.Series(True, cells.index)
            score = score.fillna(_numbers(_column(cells, "best_search_engine_score[1]")))
            names += [metadata.get("title", ""), grid.path.stem]
        if LOWER_IS_BETTER.search(metadata.get("protein_search_engine_score[1]", "")):
            score = -np.log10(score.clip(SMALLEST_PROBABILITY))
        proteins = _proteins(_column(cells, "description"), _column(cells, "accession"), score, peptides)
        yield Sample(names, proteins[is_found[proteins.index]])


def _maxquant(grid: Grid) -> Iterator[Sample]:
    """Each experiment is a sample. MaxQuant's own score is one for all, so there its peptides are the score."""
    cells = _cells(grid.rows[0], grid.rows[1:])
    cells = cells[_column(cells, "Reverse", "Decoy", "Only identified by site") != "+"]
    accessions = _column(cells, "Majority protein IDs").map(_leading_accession)
    names = _column(cells, "Protein names", "Fasta headers").str.replace(r"^;+|;.*", "", regex=True)
    experiments = [str(title).removeprefix("Peptides ") for title in cells if str(title).startswith("Peptides ")]
    for experiment in experiments:
        peptides = _numbers(_column(cells, f"Razor + unique peptides {experiment}", f"Peptides {experiment}"))
        proteins = _proteins(names, accessions, peptides, peptides)
        yield Sample([experiment], proteins[proteins["peptides"] > 0])
    if not experiments:
        proteins = _proteins(names, accessions, _numbers(_column(cells, "Score")), _numbers(_column(cells, "Peptides")))
        yield Sample([grid.path.stem], proteins)


def _leading_accession(accessions: str) -> str:
    """A protein of the sample's own species may also be on MaxQuant's list of contaminants, as albumin is."""
    return min(accessions.split(";"), key=lambda accession: accession.startswith("CON__"))


def _stem(location: str) -> str:
    return Path(location.replace("\\", "/").replace("%20", " ")).stem
