"""Results appear whole or not at all, and replace nothing unasked."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spotcore.core.errors import OutputError
from spotcore.core.staging import RECORD, locked, move_in, recover, staging_folder

Location = str | os.PathLike[str]


def located(location: Location | None) -> Path | None:
    """A path, or None for None."""
    return None if location is None else Path(location)


def check_folder(folder: Path, *, overwrite: bool) -> None:
    """Fail now, before any long work, if results could not go into this folder."""
    with _explained(folder):
        recover(folder)
        if folder.exists() and not folder.is_dir():
            raise OutputError(folder, "this is a file, not a folder", "Name a folder.")
        if not overwrite and folder.exists() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
            raise OutputError(folder, "the folder is not empty", "Name another, or pass --overwrite.")
        _check_writable(folder)


def check_results(
    out: Location | None, inputs: Iterable[Location | None], tables: Iterable[str], *, overwrite: bool
) -> None:
    """As ``check_folder``; and none of the ``tables`` that will be written may replace one of the inputs."""
    if out is None:
        return
    check_folder(Path(out), overwrite=overwrite)
    folder = Path(out).resolve()
    names = {"results.xlsx", *(f"{name}.csv" for name in tables)}
    for path in (Path(path).resolve() for path in inputs if path):
        if path == folder or (path.parent == folder and path.name.lower() in names):
            raise OutputError(path, "the results would replace it", "Rename it, or name another folder for them.")


def check_file(path: Path, *, overwrite: bool) -> None:
    """Raise `OutputError` now, before any long work, if this file could not be written."""
    with _explained(path):
        if path.is_dir():
            raise OutputError(path, "this is a folder, not a file", "Name a file.")
        if path.exists() and not overwrite:
            raise OutputError(path, "the file exists", "Name another, or pass --overwrite.")
        _check_writable(path.parent)


def check_files(outputs: list[Path], inputs: list[Path], *, overwrite: bool) -> None:
    """As `check_file` for each output; and none may be one of the inputs, or another output."""
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in taken:
            raise OutputError(path, "this command also reads or writes that file", "Name another.")
        taken.add(path.resolve())
        check_file(path, overwrite=overwrite)


@contextmanager
def whole_folder(folder: Path, *, overwrite: bool = False, outdated: Iterable[str] = ()) -> Iterator[Path]:
    """Write a folder of results, which appear together if the block succeeds.

    Parameters
    ----------
    folder
        Where they go. Files there that they do not replace are kept.
    overwrite
        Whether the folder may already hold something.
    outdated
        Names of the parts of a previous result, which are removed even if nothing replaces them.

    Yields
    ------
    pathlib.Path
        An empty folder to write into.

    Raises
    ------
    OutputError
        If the folder is in use or cannot be written. It is then as it was.
    """
    check_folder(folder, overwrite=overwrite)
    # A folder that exists may be a mount point or someone's working directory, so it is filled, not replaced.
    with _explained(folder), staging_folder(folder if folder.exists() else folder.parent) as new:
        yield new
        if not folder.exists():
            with suppress(OSError):  # another run got there first
                new.rename(folder)
                return
        with locked(folder, new):
            check_folder(folder, overwrite=overwrite)
            move_in(new, folder, outdated)


@contextmanager
def whole_file(path: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """Yield a path whose content becomes that of ``path`` on success."""
    check_file(path, overwrite=overwrite)
    with _explained(path), staging_folder(path.parent) as new:
        yield new / path.name
        check_file(path, overwrite=overwrite)
        (new / path.name).replace(path)


def listed_tables(folder: Path) -> list[str]:
    """The tables that a result folder's record lists. Left beside newer results, they would pass for theirs."""
    try:
        return [f"{Path(name).name}.csv" for name in json.loads((folder / RECORD).read_bytes())["tables"]]
    except (OSError, ValueError, LookupError, TypeError):
        return []


def _check_writable(folder: Path) -> None:
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise OutputError(nearest, "not a folder that can be written to", "Name another place for the results.")


@contextmanager
def _explained(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"cannot be written ({error.strerror or error})"
        raise OutputError(target, cause, "Check the path, its permissions and the free space.") from error
