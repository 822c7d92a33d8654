"""Where the workbench keeps things: all in one folder of its own, inside the folder that was opened."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from spotcore.core.errors import InputError, OutputError, SpotcoreError
from spotcore.core.files import file_hash
from spotcore.core.output import check_folder, whole_file
from spotcore.core.staging import RECORD
from spotcore.core.versioned import Format
from spotcore.study.inputs.sheet import read_sheet
from spotcore.study.stored import RUN_FORMAT

WORK = "workbench"
SHEET = "samples.csv"
UNEDITED = "unedited"


@dataclass(frozen=True)
class Places:
    """The files of one review.

    Attributes
    ----------
    work : Path
        The folder of the edits and of all that is handed over.
    unedited : Path
        The result folder that the edits are replayed on. It is never changed.
    sheet : Path or None
        Without it, nothing can be measured again.
    """

    work: Path
    unedited: Path
    sheet: Path | None

    @classmethod
    def of_run(cls, run: Path) -> "Places":
        """Of a study that the workbench ran itself."""
        return cls(run, run / UNEDITED, run / SHEET)

    @property
    def edits(self) -> Path:
        """As ``spotcore study --edits`` reads them."""
        return self.work / "edits.json"

    @property
    def choices(self) -> Path:
        """The hit criteria and the markers."""
        return self.work / "choices.json"

    @property
    def identifications(self) -> Path:
        """By spot."""
        return self.work / "identifications.csv"


def is_within(path: Path, folder: Path) -> bool:
    """Whether it lies there once every link is followed."""
    return path.resolve().is_relative_to(folder.resolve())


def find_review(folder: Path, sheet: Path | None) -> Places | None:
    """The latest run; else the folder itself, if it is results; else the one result folder in it. None if none."""
    if runs := _runs(folder):
        return Places.of_run(runs[-1])
    if (folder / RECORD).exists():
        return Places(folder / WORK, folder, _checked_sheet(sheet, folder) if sheet else _own_sheet(folder, folder))
    if sheet:
        raise InputError("--sheet", f"{folder} is no result folder", "Leave the option out.")
    results = [record.parent for record in folder.glob(f"*/{RECORD}") if is_within(record, folder)]
    found = [Places(path / WORK, path, own) for path in results if (own := _own_sheet(path, folder))]
    return found[0] if len(found) == 1 else None


def next_run(folder: Path) -> Path:
    """A run never replaces a finished one, so a new design loses no earlier review."""
    runs = _runs(folder)
    return folder / WORK / f"run-{_run_number(runs[-1]) + 1 if runs else 1}"


@contextmanager
def claimed(work: Path, folder: Path) -> Iterator[None]:
    """Keep a second workbench out of ``work``: each would write over the other's edits."""
    if not all(is_within(path, folder) for path in (work, *work.glob("*"), *work.glob("*/*"))):
        raise OutputError(work, "a link there leads out of the opened folder", "Remove the link.")
    check_folder(work, overwrite=True)
    work.mkdir(exist_ok=True)
    lock = FileLock(work / ".lock", timeout=0, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise OutputError(folder, "it is open in another workbench", "Use that one, or stop it first.") from None
    try:
        yield
    finally:
        lock.release()


def store(path: Path, kind: Format, content: Mapping[str, Any]) -> None:
    """Replace a JSON file, whole, and return only once the disk has it."""
    with whole_file(path, overwrite=True) as draft:
        kind.write_json(draft, content)
        with draft.open("r+b") as file:
            os.fsync(file.fileno())


def _run_number(run: Path) -> int:
    return int(run.name.removeprefix("run-"))


def _runs(folder: Path) -> list[Path]:
    """The finished ones, the oldest first."""
    runs = [record.parents[1] for record in folder.glob(f"{WORK}/run-*/{UNEDITED}/{RECORD}")]
    return sorted((run for run in runs if run.name.removeprefix("run-").isdecimal()), key=_run_number)


def _checked_sheet(sheet: Path, results: Path) -> Path:
    read_sheet(sheet)
    with RUN_FORMAT.understood(results):
        if file_hash(sheet) != RUN_FORMAT.read_json(results / RECORD)["settings"]["sheet_sha256"]:
            raise InputError(sheet, f"it is not the sheet that {results} was made from", "Name that one, unchanged.")
    return sheet.absolute()


def _own_sheet(results: Path, folder: Path) -> Path | None:
    """The sheet of these results, if it and all its scans lie in the opened folder."""
    with suppress(SpotcoreError), RUN_FORMAT.understood(results):
        name = Path(RUN_FORMAT.read_json(results / RECORD)["settings"]["sheet"]).name
        for sheet in (folder / name, *folder.glob("*/*")):
            if sheet.name == name and sheet.is_file() and is_within(sheet, folder):
                is_inside = all(is_within(path, folder) for path in read_sheet(sheet)["path"])
                return _checked_sheet(sheet, results) if is_inside else None
    return None
