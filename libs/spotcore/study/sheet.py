"""The sample sheet."""

import re
import unicodedata
from pathlib import Path

import pandas as pd

from spotcore.core.errors import InputError, TableError
from spotcore.core.tables import Table, read_table
from spotcore.scans.stain import Stain
from spotcore.stats.design import BLOCKS

MAX_IMAGES = 1000
COLUMNS = ["file", "group", "name", "stain", *BLOCKS]


def read_sheet(path: Path) -> pd.DataFrame:
    """Every column as text, with the scan's ``path`` added, in an order that does not depend on the sheet's."""
    table = read_table(path, ["file", "group"])
    samples = table.cells.reindex(columns=COLUMNS, fill_value="")
    if not 0 < len(samples) <= MAX_IMAGES:
        raise TableError(path, f"it lists {len(samples)} scans", f"List from 1 to {MAX_IMAGES:,}, one in each row.")
    for column in ["file", "group", *(block for block in BLOCKS[1:] if (samples[block] != "").any())]:
        for row in samples.index[samples[column] == ""]:
            raise table.error(row, f"{column} is empty", "Fill it in, or remove the row.")
    for column in ["group", *BLOCKS]:
        _check_spelling(table, samples[column])
    for row, stain in samples["stain"][samples["stain"] != ""].items():
        try:
            Stain.named(stain)
        except InputError as error:
            raise table.error(row, f"{stain!r} is {error.cause}", error.remedy) from None

    paths = [path.parent / file.replace("\\", "/") for file in samples["file"]]
    samples["name"] = [name or scan.stem for name, scan in zip(samples["name"], paths, strict=True)]
    for row, name in samples["name"][samples["name"].duplicated() | (samples["name"] == "spot")].items():
        cause = f"the name {name!r} is " + ("that of the tables' first column" if name == "spot" else "used twice")
        raise table.error(row, cause, "Give each scan its own in a column called 'name'.")
    samples = samples.assign(path=pd.Series(paths, samples.index, object))
    order = sorted(samples.index, key=lambda row: [_natural(str(samples.at[row, key])) for key in ("group", "name")])
    return samples.loc[order].reset_index(drop=True)


def _check_spelling(table: Table, labels: pd.Series) -> None:
    seen: dict[str, str] = {}
    for row, label in labels.items():
        other = seen.setdefault("".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip("."), label)
        if other != label:
            cause = f"{labels.name} {label!r} differs from {other!r} only in case, spaces or a full stop"
            raise table.error(row, cause, "Spell them alike, or make them clearly different.")


def _natural(text: str) -> tuple[str, str]:
    """Sorts gel2 before gel10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), text.casefold()), text
