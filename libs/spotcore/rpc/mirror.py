"""Running a study whose sheet, scans and results are keys of the bucket."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from spotcore.core.errors import MissingError, OutputError, SpotcoreError
from spotcore.core.tables import read_table
from spotcore.core.threads import in_parallel
from spotcore.rpc.buckets import Bucket, checked_key
from spotcore.rpc.store import OBJECTS

LAST = "run.json"  # its presence says that the results are whole


class Mirror:
    """A local folder that stands for the bucket's prefix."""

    def __init__(self, bucket: Bucket, root: Path) -> None:
        self.bucket, self.root = bucket, root

    def fetch(self, key: Path) -> Path:
        """A file, or else all files of a folder."""
        name = checked_key(key.as_posix())
        keys = [name] if self.bucket.has(name) else [own for own, _ in self.bucket.ages(name)]
        if not keys:
            raise MissingError(name, "the bucket has no such key", "Check it, and SPOTCORE_S3_PREFIX.")
        list(in_parallel(self._get, keys))
        return self.root / name

    def fetch_sheet(self, key: Path) -> Path:
        sheet = self.fetch(key)
        files = read_table(sheet, ["file", "group"]).cells["file"]
        folder = posixpath.dirname(checked_key(key.as_posix()))
        list(in_parallel(self._get, {posixpath.join(folder, file.replace("\\", "/")) for file in files if file}))
        return sheet

    @contextmanager
    def results(self, key: Path, *, overwrite: bool) -> Iterator[Path]:
        """Yield a folder whose files are then put under the key."""
        name = checked_key(key.as_posix())
        if name.split("/")[0] == OBJECTS:
            raise OutputError(name, "the object store keeps its objects there", "Name another key.")
        if not overwrite and self.bucket.has(f"{name}/{LAST}"):
            raise OutputError(name, "the bucket has results there", "Name another key, or pass --overwrite.")
        with TemporaryDirectory(prefix="spotcore-results-") as folder:
            yield Path(folder)
            files = {path.relative_to(folder).as_posix(): path for path in Path(folder).rglob("*") if path.is_file()}
            for own in files:
                is_input = (self.root / name / own).exists() and not (self.root / name / LAST).exists()
                if is_input or (own == LAST and not overwrite and self.bucket.has(f"{name}/{LAST}")):
                    raise OutputError(f"{name}/{own}", "the results would replace it", "Name another key for them.")
            self.bucket.remove(f"{name}/{LAST}")
            list(in_parallel(lambda own: self.bucket.put(f"{name}/{own}", files[own]), set(files) - {LAST}))
            self.bucket.put(f"{name}/{LAST}", files[LAST])

    def _get(self, key: str) -> None:
        (target := self.root / checked_key(key)).parent.mkdir(parents=True, exist_ok=True)
        self.bucket.get(key, target)


@contextmanager
def mirrored(bucket: Bucket) -> Iterator[Mirror]:
    """Errors name keys, and not their local copies."""
    with TemporaryDirectory(prefix="spotcore-bucket-") as root:
        try:
            yield Mirror(bucket, Path(root))
        except SpotcoreError as error:
            raise type(error)(
                *(part.replace(f"{root}/", "") for part in (error.subject, error.cause, error.remedy))
            ) from error
