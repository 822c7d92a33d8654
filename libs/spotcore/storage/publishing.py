"""Files appear in a folder of the bucket all together or not at all.

The files that are to be replaced are copied aside, and a journal names them. Whoever next uses the folder of a run
that was cut short puts it back as it was.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir

from spotcore.core.errors import OutputError, ServiceError
from spotcore.core.output import listed_tables
from spotcore.core.staging import HIDDEN, RECORD, staging_folder
from spotcore.core.versioned import Format
from spotcore.storage.buckets import Bucket, checked_key
from spotcore.storage.claims import Claim
from spotcore.storage.operations import OPERATIONS
from spotcore.storage.store import OBJECTS

JOURNAL = f"{HIDDEN}journal.json"
JOURNAL_FORMAT = Format("spotcore-bucket-journal", 1)
SET_ASIDE = f"{HIDDEN}old"
TRANSFERS = 4  # at once; each holds up to a part of 64 MB in memory
ANOTHER_KEY = "Name another key, or pass --overwrite."


def is_hidden(name: str) -> bool:
    """Whether a relative path lies in one of our working folders."""
    return any(part.startswith(HIDDEN) for part in name.split("/"))


def files_below(folder: Path) -> dict[str, Path]:
    """The files of a local folder, by their path from it."""
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {name: path for name, path in paths.items() if path.is_file() and not is_hidden(name)}


class BucketFolder:
    """The keys below ``key``. Names are relative to it."""

    def __init__(self, bucket: Bucket, key: str) -> None:
        self.bucket = bucket
        self.key = checked_key(key)

    def names(self) -> list[str]:
        """The names of all files here, but for hidden working files."""
        return [name for name in self._below(self.key) if not is_hidden(name)]

    def has(self, name: str) -> bool:
        """Whether a file of this name is here."""
        return self.bucket.has(f"{self.key}/{name}")

    def settle(self) -> None:
        """Wait for a run that is writing here, or undo what a dead one began."""
        if self.has(JOURNAL):
            with self._claimed():
                pass

    def check_free(self, *, overwrite: bool) -> None:
        """Fail now, before any long work, if results could not go here."""
        if self.key.split("/")[0] in (OBJECTS, OPERATIONS):
            raise OutputError(self.key, "the object store keeps its objects and operations there", "Name another key.")
        self.settle()
        if not overwrite and self.has(RECORD):
            raise OutputError(self.key, "the bucket has results there", ANOTHER_KEY)

    def publish(self, files: Mapping[str, Path], *, overwrite: bool, inputs: Iterable[str] = ()) -> None:
        """Put files here. Where they are results, the parts of earlier results that they lack are removed.

        Parameters
        ----------
        files
            The local file for each name.
        overwrite
            Whether anything may be replaced.
        inputs
            Names that must not be replaced even so.

        Raises
        ------
        OutputError
            If something would be replaced that may not be. Nothing has changed then.
        """
        with self._claimed() as (claim, scratch):
            self.check_free(overwrite=overwrite)
            present = set(self.names())
            replaced = present & set(files)
            if RECORD in replaced:
                replaced |= self._previous_results(present, files, scratch)
            if needed := replaced & set(inputs):
                raise OutputError(f"{self.key}/{min(needed)}", "the results would replace it", "Name another key.")
            if replaced and not overwrite:
                raise OutputError(f"{self.key}/{min(replaced)}", "the bucket has that file", ANOTHER_KEY)
            try:
                self._replace(replaced, files, claim, scratch)
            except ServiceError:  # the store is away, so undoing is left to the next run
                raise
            except BaseException:
                self._roll_back(claim, scratch)
                raise
            self._roll_back(claim, scratch)

    @contextmanager
    def _claimed(self) -> Iterator[tuple[Claim, Path]]:
        with staging_folder(Path(gettempdir())) as scratch:
            claim = Claim(self.bucket, self.key, scratch)
            with claim.held():
                self._roll_back(claim, scratch)
                yield claim, scratch

    def _previous_results(self, present: set[str], files: Iterable[str], scratch: Path) -> set[str]:
        """As on a disk: the tables that their record lists, and all of each subfolder that is written anew."""
        self.bucket.get(f"{self.key}/{RECORD}", scratch / RECORD)
        subfolders = tuple({f"{name.split('/')[0]}/" for name in files if "/" in name})
        return (present & set(listed_tables(scratch))) | {name for name in present if name.startswith(subfolders)}

    def _replace(self, replaced: set[str], files: Mapping[str, Path], claim: Claim, scratch: Path) -> None:
        def put(name: str) -> None:
            self.bucket.put(f"{self.key}/{name}", files[name])

        _each(lambda name: self.bucket.copy(f"{self.key}/{name}", f"{self.key}/{SET_ASIDE}/{name}"), replaced, claim)
        JOURNAL_FORMAT.write_json(scratch / JOURNAL, {"going": sorted(replaced), "coming": sorted(files)})
        self.bucket.put(f"{self.key}/{JOURNAL}", scratch / JOURNAL)
        _each(self._remove, replaced & {RECORD}, claim)
        _each(self._remove, replaced - set(files), claim)
        _record_last(put, set(files), claim)
        self._remove(JOURNAL)

    def _roll_back(self, claim: Claim, scratch: Path) -> None:
        """Undo an unfinished replacement, and remove the copies that were kept for that."""

        def restore(name: str) -> None:
            self.bucket.copy(f"{self.key}/{SET_ASIDE}/{name}", f"{self.key}/{name}")

        claim.check()
        if self.has(JOURNAL):
            self.bucket.get(f"{self.key}/{JOURNAL}", scratch / JOURNAL)
            journal = JOURNAL_FORMAT.read_json(scratch / JOURNAL)
            is_whole = RECORD in journal["coming"] and self.has(RECORD)  # not yet begun, or all but done
            if not is_whole:
                _each(self._remove, set(journal["coming"]) - set(journal["going"]), claim)
                _record_last(restore, set(journal["going"]), claim)
            self._remove(JOURNAL)
        _each(self._remove, [f"{SET_ASIDE}/{name}" for name in self._below(f"{self.key}/{SET_ASIDE}")], claim)

    def _remove(self, name: str) -> None:
        self.bucket.remove(f"{self.key}/{name}")

    def _below(self, key: str) -> list[str]:
        return [found.removeprefix(f"{key}/") for found, _ in self.bucket.ages(key)]


def _record_last(write: Callable[[str], None], names: set[str], claim: Claim) -> None:
    _each(write, names - {RECORD}, claim)
    _each(write, names & {RECORD}, claim)


def _each(change: Callable[[str], None], names: Iterable[str], claim: Claim) -> None:
    """Several at once. Even after a failure none is still under way, as it could land among the next run's files."""

    def checked(name: str) -> None:
        claim.check()
        change(name)

    with ThreadPoolExecutor(TRANSFERS) as pool:
        list(pool.map(checked, sorted(names)))
