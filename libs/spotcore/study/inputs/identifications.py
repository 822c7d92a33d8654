"""What mass spectrometry found in the spots."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from spotcore.core.errors import TableError
from spotcore.core.tables import TABLE_SUFFIXES, Table, as_numbers, find_table, read_table
from spotcore.study.inputs.searches import Sample, read_search
from spotcore.study.inputs.wells import Wells, spot_in, well_in

# Lower-case titles, the likeliest first:
NAME_TITLES = ("protein", "protein name", "protein names", "description", "identification", "name", "gene", "accession")
ACCESSION_TITLES = ("accession", "accession number", "uniprot", "protein id", "protein")
SCORE_TITLES = ("score", "protein score", "mascot score", "prot_score", "peptides")
PICK_COLUMNS = ["plate", "well", "x", "y", "x_mm", "y_mm", "kind", "warning", "status", "neighbour_share", "name"]
MOST_NAMES = 3  # in a spot's row; the rest are in identifications.csv
ACCESSION = re.compile(r"(\w+\|)?([A-Z]\d[A-Z\d]{3}\d([A-Z][A-Z\d]{2}\d)?|[A-Z\d]+_[A-Z\d.]+|\d{5,})(-\d+)?(\|\S*)?")
FASTA_EXTRAS = re.compile(r"^>?\w+\|\S+\s+|\s+(OS|OX|GN|PE|SV)=.*")
CONTAMINANT = re.compile(
    r"(?i:\b(cyto)?keratin\b|(?<![\w-])trypsin(ogen)?\b(?![ -](inhibitor|like|domain)))"
    r"|^CON__|\b(K1C\d+|K2C\d+[A-C]?|K22E|TRYP|TRY1)_[A-Z]|\b(P00761|P00760|P04264|P35527|P13645|P35908)\b"
)


@dataclass(eq=False)
class IdentificationReader:
    """Reads the identifications of one study.

    Attributes
    ----------
    spots : collection of int, optional
        The study's spots. Another number is then an error.
    wells : callable, optional
        Gives the pick list, and is called only if the identifications name wells.
    notes : list of str
        What was assumed or left out, once they have been read.
    """

    spots: Collection[int] | None = None
    wells: Callable[[], Wells] | None = None
    notes: list[str] = field(default_factory=list)
    _picked: Wells | None = None

    def read(self, path: Path) -> pd.DataFrame:
        """``spot``, the file's own columns, ``rank`` and ``contaminant``, from a file or a folder of files."""
        files = [path]
        if path.is_dir():
            files = sorted(file for file in path.iterdir() if file.suffix.lower() in (*TABLE_SUFFIXES, ".mztab"))
        tables = [table for file in files if (table := self._read_file(file)) is not None]
        if not tables:
            remedy = "Name each sample after its spot or its well, as in spot12, B5 or P2-B5."
            raise TableError(path, "no sample in it is named after a spot or a picked well", remedy)
        return ranked(pd.concat(tables, ignore_index=True))

    def _read_file(self, path: Path) -> pd.DataFrame | None:
        samples = read_search(path)
        if samples is None:
            table = find_table(path, lambda titles: bool(titles & {"spot", "well"}))
            return self._from_table(table or read_table(path, ["spot"]))
        placed = [(self._spot_of(path, sample), sample) for sample in samples]
        if unplaced := [next(filter(None, sample.names), "") for spot, sample in placed if spot is None]:
            self.notes.append(f"{path.name}: left out, as they name no spot or picked well: {', '.join(unplaced)}.")
        tables = [sample.proteins.assign(spot=spot) for spot, sample in placed if spot is not None]
        return pd.concat(tables) if tables else None

    def _spot_of(self, path: Path, sample: Sample) -> int | None:
        spot = spot_in(sample.names)
        if spot is None and (well := well_in(sample.names)):
            spot = self._in_well(*well)
        if spot is not None and self.spots is not None and spot not in self.spots:
            raise TableError(path, f"there is no spot {spot}", "Use the numbers of spots.csv.")
        return spot

    def _in_well(self, plate: int | None, well: str) -> int | None:
        if self._picked is None and self.wells:
            self._picked = self.wells()
            self.notes.append(f"Wells were traced to spots by the pick list in {self._picked.path.parent.name}.")
        return self._picked.spot(plate, well) if self._picked else None

    def _from_table(self, table: Table) -> pd.DataFrame:
        keys = ("spot", "plate", "well")
        titles = [name if name in keys else title for name, title in zip(table.cells, table.titles, strict=True)]
        cells = table.cells.set_axis(titles, axis=1)
        if "well" in table.cells and "x_mm" in table.cells:
            cells = cells.drop(columns=PICK_COLUMNS, errors="ignore")
        described = cells.drop(columns=list(keys), errors="ignore")
        if described.columns.empty:
            raise TableError(table.grid.path, "it names no proteins", "Add a column such as 'protein'.")
        cells = cells[(described != "").any(axis=1)]
        if "spot" not in cells:
            cells["spot"] = [str(self._row_spot(table, row)) for row in cells.index]
        cells["spot"] = cells["spot"].astype(str).str.replace(r"[.,]0{1,2}$", "", regex=True)  # 12.0 is spot 12
        for row, spot in cells["spot"].items():
            if not spot.isdecimal() or len(spot) > 9 or (self.spots is not None and int(spot) not in self.spots):
                raise table.error(row, f"there is no spot {spot!r}", "Use the numbers of spots.csv.")
        return cells.astype({"spot": int})

    def _row_spot(self, table: Table, row: int) -> int:
        text = str(table.cells.at[row, "well"])
        plate = re.search(r"\d+", str(table.cells.at[row, "plate"])) if "plate" in table.cells else None
        well = well_in([f"P{plate[0]} {text}" if plate else text])
        spot = self._in_well(*well) if well else None
        if spot is None:
            raise table.error(row, f"no spot was picked into well {text!r}", "Check it against picks.csv.")
        return spot


def read_identifications(path: Path) -> pd.DataFrame:
    """Those of a table with a ``spot`` column, such as a study's own identifications.csv."""
    return IdentificationReader().read(path)


def ranked(identifications: pd.DataFrame) -> pd.DataFrame:
    """By spot, and within it by score with contaminants last, under the columns ``rank`` and ``contaminant``."""
    table = identifications.rename(
        columns=lambda title: title.lower() if title.lower() in ("rank", "contaminant") else title
    )
    table = table.map(_as_text).astype({"spot": int})
    is_contaminant = (accessions(table) + " " + _names(table)).map(lambda text: bool(CONTAMINANT.search(text)))
    if "contaminant" in table:  # the user's own verdict stands: in skin, keratin is a result
        verdicts = table["contaminant"].str.lower()
        is_contaminant = is_contaminant.where(verdicts == "", verdicts.isin(["true", "yes", "+", "1"]))
    scores = as_numbers(
        next(iter(_titled(table, SCORE_TITLES)), table["spot"]).astype(str).str.replace(",", ".").to_numpy()
    )
    table = table.assign(contaminant=is_contaminant.astype(bool), rank=-scores)
    table = table.sort_values(["spot", "contaminant", "rank"], kind="stable", ignore_index=True)
    table["rank"] = table.groupby("spot").cumcount() + 1
    return table[["spot", *table.columns.drop(["spot", "rank", "contaminant"]), "rank", "contaminant"]]


def protein_names(identifications: pd.DataFrame) -> pd.Series:
    """By spot, its best proteins' names, from a `ranked` table. A contaminant is named only if nothing else is."""
    is_contaminant = identifications["contaminant"]
    names = _names(identifications)
    names = names.where(~is_contaminant, names + " (contaminant)")
    is_shown = ~is_contaminant | (identifications["rank"] == 1)

    def joined(own: pd.Series) -> str:
        distinct = list(dict.fromkeys(filter(None, own)))
        more = [f"and {len(distinct) - MOST_NAMES} more"] if len(distinct) > MOST_NAMES else []
        return "; ".join([*distinct[:MOST_NAMES], *more])

    return names[is_shown].groupby(identifications["spot"]).agg(joined)


def accessions(identifications: pd.DataFrame) -> pd.Series:
    """For each row; empty where there is none."""
    found = pd.Series("", identifications.index, str)
    for column in _titled(identifications, ACCESSION_TITLES):
        is_accession = column.str.fullmatch(ACCESSION) | (str(column.name).lower() != "protein")
        found = found.where((found != "") | ~is_accession, column)
    return found


def _names(identifications: pd.DataFrame) -> pd.Series:
    """For each row, the first cell that holds a name; failing that, an accession."""
    others = identifications.columns.drop(["spot", "plate", "well"], errors="ignore")
    columns = _titled(identifications, NAME_TITLES) or [identifications[others[0]].astype(str)]
    names = [
        FASTA_EXTRAS.sub("", min(filter(None, cells), key=lambda cell: bool(ACCESSION.fullmatch(cell)), default=""))
        for cells in zip(*columns, strict=True)
    ]
    return pd.Series(names, identifications.index, str)


def _titled(table: pd.DataFrame, titles: tuple[str, ...]) -> list[pd.Series]:
    spelled = {str(title).lower(): title for title in table}
    return [table[spelled[title]] for title in titles if title in spelled]


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return "" if pd.isna(cell) else f"{cell:.10g}"
    return str(cell)
