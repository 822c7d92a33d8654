"""A submitted study: what is stored of it, its check, and its way back to a folder of files."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from spotcore.core.errors import InputError, SpotcoreError
from spotcore.core.staging import staging_folder
from spotcore.core.tables import read_table
from spotcore.storage.buckets import checked_key
from spotcore.storage.store import ObjectStore

SHEET = "sheet"  # the one table that is required


class _Accepted(Exception):
    """The study has passed the checks that come before its long work."""


@dataclass(frozen=True)
class Submission:
    """A study as plain data.

    Attributes
    ----------
    caller : str
        Whose objects its files are.
    tables : dict
        The ``name`` and ``sha256`` of the sheet and of each other table, by its parameter of `spotcore.run_study`.
    scans : dict
        The hash of each scan, by its path from the sheet.
    settings : dict
        Further arguments of `spotcore.run_study`.
    """

    caller: str
    tables: dict[str, dict[str, str]]
    scans: dict[str, str]
    settings: dict[str, Any]

    def check(self, store: ObjectStore) -> None:
        """Raise whatever the study would raise before its first stage."""
        from spotcore.study.run import run_study

        def stop(stage: str, done: int, total: int) -> None:
            raise _Accepted

        with self.arguments(store, lambda source, link: link.symlink_to(source)) as arguments, suppress(_Accepted):
            run_study(**arguments, progress=stop)

    @contextmanager
    def arguments(
        self, store: ObjectStore, place: Callable[[Path, Path], object] = shutil.copyfile
    ) -> Iterator[dict[str, Any]]:
        """Lay the files out in a temporary folder. Errors inside name them as their caller does.

        Parameters
        ----------
        store : ObjectStore
            Of any caller.
        place : callable, optional
            Puts an object at a path. By default as a copy, since the store may drop its own during a long run.

        Yields
        ------
        dict
            The arguments of `spotcore.run_study`.
        """
        with staging_folder(Path(gettempdir())) as root:

            def fetch(role: str, name: str, digest: str) -> Path:
                path = root / role / _inside(name)
                try:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    is_taken = path.exists()
                except OSError as error:
                    raise InputError(name, f"it cannot be a file's name ({error.strerror})", "Rename it.") from error
                if is_taken:
                    raise InputError(name, "two files have this name", "Send each once.")
                place(store.of_caller(self.caller).fetch(digest, name), path)
                return path

            try:
                tables = {role: fetch(role, file["name"], file["sha256"]) for role, file in self.tables.items()}
                sent = {fetch(SHEET, name, digest) for name, digest in self.scans.items()}
                for name in filter(None, read_table(tables[SHEET], ["file", "group"]).cells["file"]):
                    if root / SHEET / _inside(name) not in sent:
                        raise InputError(name, "the sheet lists it, but it was not sent", "Add it to the scans.")
                yield {**self.settings, **tables}
            except SpotcoreError as error:
                parts = [error.subject, error.cause, error.remedy]
                for role in self.tables:
                    parts = [part.replace(f"{root / role}/", "") for part in parts]
                raise type(error)(*parts) from error


def _inside(name: str) -> str:
    """A submitted sheet must name no file of the server's."""
    with suppress(InputError):
        if ".." not in name.replace("\\", "/").split("/"):
            return checked_key(name)
    raise InputError(name, "it lies outside the sheet's folder", "Put it beside or below the sheet, and list it so.")
