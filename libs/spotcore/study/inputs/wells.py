"""From the wells that spots were picked into, and the names of samples, back to the spots."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from spotcore.core.errors import FormatError, InputError
from spotcore.core.tables import read_table
from spotcore.core.versioned import Format

PICKS_FORMAT = Format("spotcore-picks", 1)
SPOT = re.compile(r"(?<![a-z])spot[ _#-]*(\d{1,9})(?!\d)", re.IGNORECASE)
PLATE = re.compile(r"(?<![a-z\d])p(?:late)?[ _-]*(\d{1,3})(?!\d)", re.IGNORECASE)
WELL = re.compile(r"(?<![a-z\d])(?:well)?([a-h])0?(1[0-2]|[1-9])(?![a-z\d])", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Wells:
    """Which spot went into each plate and well, by the pick list at ``path``."""

    path: Path
    spots: dict[tuple[int, str], int]

    @classmethod
    def read(cls, path: Path) -> "Wells":
        """From picks.csv, or from its folder."""
        path = path / "picks.csv" if path.is_dir() else path
        table = read_table(path, ["spot", "plate", "well"])
        rows = zip(
            table.numbers("plate", gaps=True), table.cells["well"], table.numbers("spot", gaps=True), strict=True
        )
        return cls(path, {(int(plate), well): int(spot) for plate, well, spot in rows if plate > 0 and spot > 0})

    @classmethod
    def beside(cls, study: Path | None, sheet_sha256: str) -> "Wells":
        """The one pick list that was made from this study, in a folder beside it or within it."""
        found = []
        if study:
            study = study.resolve()
            for path in sorted([*study.parent.glob("*/picks.json"), *study.glob("*/picks.json")]):
                with suppress(FormatError):
                    record = PICKS_FORMAT.read_json(path)
                    if record.get("study") == study.name and record.get("sheet_sha256") == sheet_sha256:
                        found.append(path.parent)
        if len(found) != 1:
            count = "several pick lists of this study lie" if found else "no pick list of this study lies"
            remedy = "Name the folder that 'spotcore pick' wrote, with --picks."
            raise InputError("--identifications", f"they name wells, and {count} beside it", remedy)
        return cls.read(found[0])

    def spot(self, plate: int | None, well: str) -> int | None:
        """None for a well that was left empty. Without a plate, there must be only one."""
        plates = {number for number, _ in self.spots}
        if plate is None and len(plates) > 1:
            cause = f"it has {len(plates)} plates, and the identifications do not say which well {well} is on"
            raise InputError(self.path, cause, f"Add a 'plate' column, or name the samples as P1-{well}.")
        return self.spots.get((min(plates, default=1) if plate is None else plate, well))


def spot_in(names: Iterable[str]) -> int | None:
    """The spot that the first such name gives, as in 'spot_12.raw'."""
    return next((int(match[1]) for name in names if (match := SPOT.search(name))), None)


def well_in(names: Iterable[str]) -> tuple[int | None, str] | None:
    """The plate and well that the first such name gives, as in 'P2-B05'. A name with two wells gives none."""
    for name in names:
        spaced = re.sub(r"(?i)(p(?:late)?\d+)([a-h]\d)", r"\1 \2", name)
        wells = {row.upper() + column for row, column in WELL.findall(spaced)}
        if len(wells) == 1:
            plate = PLATE.search(spaced)
            return (int(plate[1]) if plate else None), wells.pop()
    return None
