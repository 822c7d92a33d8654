"""DataFrames in place of files. They pass through the one table reader, and so meet the same checks."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from spotcore.core.errors import InputError, SpotcoreError
from spotcore.core.output import Location
from spotcore.core.writing import guarded

TableLike = Location | pd.DataFrame


class Scratch:
    """A temporary folder for tables that were given in memory."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def file(self, table: TableLike, name: str) -> Path:
        """The path of a table. ``name`` is the argument that it was given as, and what errors call it."""
        if not isinstance(table, pd.DataFrame):
            try:
                return Path(table)
            except TypeError:
                raise InputError(name, f"a {type(table).__name__} is no table", "Give a path or a DataFrame.") from None
        if table.index.name is not None or table.index.nlevels > 1 or table.index.dtype.kind != "i":
            table = table.reset_index(allow_duplicates=True)
        for title in table.columns[table.columns.astype(str).str.strip().str.lower() == "file"]:
            files = table[title].map(lambda file: file and str(Path(str(file)).absolute()), na_action="ignore")
            table = table.assign(**{title: files})
        path = self.folder / name
        guarded(table).to_csv(path, index=False, encoding="utf-8")
        return path

    def optional(self, table: TableLike | None, name: str) -> Path | None:
        """As `file`, or None for None or empty text."""
        return None if table is None or (isinstance(table, str) and not table) else self.file(table, name)


@contextmanager
def scratch() -> Iterator[Scratch]:
    """A `Scratch` that lasts for the block, and whose folder no error names."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            yield Scratch(Path(folder))
        except SpotcoreError as error:
            error.subject = (
                error.subject.removeprefix(folder).lstrip("/\\") if folder in error.subject else error.subject
            )
            raise
