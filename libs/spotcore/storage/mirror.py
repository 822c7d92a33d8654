"""Running a study whose sheet, scans and results are keys of the bucket."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir

from spotcore.core.errors import BusyError, MissingError, SpotcoreError
from spotcore.core.staging import RECORD, staging_folder
from spotcore.core.tables import read_table
from spotcore.core.threads import in_parallel
from spotcore.storage.buckets import Bucket, checked_key
from spotcore.storage.publishing import JOURNAL, BucketFolder, files_below


class Mirror:
    """A local folder that stands for the bucket's prefix."""

    def __init__(self, bucket: Bucket, root: Path) -> None:
        self.bucket = bucket
        self.root = root

    def fetch(self, key: Path) -> Path:
        """Copy a file, or else all files of a folder, out of the bucket, and return the local path."""
        name = checked_key(key.as_posix())
        if self.bucket.has(name):
            self._get(name)
        else:
            self._get_folder(BucketFolder(self.bucket, name))
        return self.root / name

    def fetch_sheet(self, key: Path) -> Path:
        """As `fetch`, for a sample sheet and every scan that it lists."""
        sheet = self.fetch(key)
        files = read_table(sheet, ["file", "group"]).cells["file"]
        folder = posixpath.dirname(checked_key(key.as_posix()))
        list(in_parallel(self._get, {posixpath.join(folder, file.replace("\\", "/")) for file in files if file}))
        return sheet

    @contextmanager
    def results(self, key: Path, *, overwrite: bool) -> Iterator[Path]:
        """Yield a folder whose files are then put under the key."""
        target = BucketFolder(self.bucket, key.as_posix())
        target.check_free(overwrite=overwrite)
        with staging_folder(Path(gettempdir())) as folder:
            yield folder
            fetched = files_below(self.root / target.key)
            replaces_a_study = RECORD in fetched
            target.publish(files_below(folder), overwrite=overwrite, inputs=() if replaces_a_study else fetched)

    def _get_folder(self, folder: BucketFolder) -> None:
        """All of one run's files, and never some of the next run's."""
        folder.settle()
        record = self._record(folder)
        names = folder.names()
        if not names:
            raise MissingError(folder.key, "the bucket has no such key", "Check it, and SPOTCORE_S3_PREFIX.")
        try:
            list(in_parallel(self._get, [f"{folder.key}/{name}" for name in names]))
            is_unchanged = not folder.has(JOURNAL) and self._record(folder) == record
        except MissingError:
            is_unchanged = False
        if not is_unchanged:
            raise BusyError(folder.key, "another run replaced its files while they were read", "Try again.")

    def _record(self, folder: BucketFolder) -> bytes | None:
        if not folder.has(RECORD):
            return None
        self._get(f"{folder.key}/{RECORD}")
        return (self.root / folder.key / RECORD).read_bytes()

    def _get(self, key: str) -> None:
        target = self.root / checked_key(key)
        target.parent.mkdir(parents=True, exist_ok=True)
        self.bucket.get(key, target)


@contextmanager
def mirrored(bucket: Bucket) -> Iterator[Mirror]:
    """Yield a `Mirror` in a temporary folder. Errors inside name keys, and not their local copies."""
    with staging_folder(Path(gettempdir())) as root:
        try:
            yield Mirror(bucket, root)
        except SpotcoreError as error:
            raise type(error)(
                *(part.replace(f"{root}/", "") for part in (error.subject, error.cause, error.remedy))
            ) from error
