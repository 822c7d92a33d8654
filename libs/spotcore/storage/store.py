"""Objects that are named by their content, and checked against that name whenever they are read."""

import hashlib
import os
import re
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from spotcore.core.errors import InputError, LimitError, MissingError, ServiceError
from spotcore.core.files import file_hash
from spotcore.core.settings import MEGABYTE
from spotcore.storage.buckets import FolderBucket, open_bucket
from spotcore.storage.settings import StoreSettings

OBJECTS = "objects"
COPIED_BYTES, COPY_SECONDS = 2 * 2**30, 120  # local copies of S3's objects go past that size, once unused that long
SETTLED_SECONDS, TRUSTED_SECONDS = 0.05, 20


class ObjectStore:
    def __init__(self, settings: StoreSettings) -> None:
        self.bucket, self.most_bytes = open_bucket(settings), settings.max_object_mb * MEGABYTE
        self.is_remote = not isinstance(self.bucket, FolderBucket)
        self.local = FolderBucket(settings.store_folder.absolute()).path("copies" if self.is_remote else OBJECTS)
        self.local.mkdir(exist_ok=True)

    def put(self, pieces: Iterable[bytes]) -> str:
        digest, size = hashlib.sha256(), 0
        try:
            with tempfile.TemporaryDirectory(prefix=".upload-", dir=self.local) as folder:
                with (draft := Path(folder, "object")).open("wb") as file:
                    for piece in pieces:
                        if (size := size + len(piece)) > self.most_bytes:
                            raise LimitError(
                                "upload", f"larger than the limit of {self.most_bytes // MEGABYTE:,} MB", "Send less."
                            )
                        digest.update(piece)
                        file.write(piece)
                if self.is_remote:
                    self.bucket.put(_key(digest.hexdigest()), draft)
                draft.replace(self.local / digest.hexdigest())
        except OSError as error:
            raise _unwritable(error) from error
        self._trim()
        return digest.hexdigest()

    def has(self, digest: str) -> bool:
        return self.bucket.has(_key(digest))

    def fetch(self, digest: str, name: str) -> Path:
        """A local file with the object's content."""
        key, path = _key(digest), self.local / digest
        try:
            with suppress(FileNotFoundError):
                if _current_hash(path) == digest:
                    return path
                path.unlink()
            if self.is_remote:
                with tempfile.TemporaryDirectory(prefix=".download-", dir=self.local) as folder, suppress(MissingError):
                    self.bucket.get(key, draft := Path(folder, "object"))
                    if file_hash(draft) == digest:
                        self._trim()
                        return draft.replace(path)
                    self.bucket.remove(key)  # so that the next upload is not spared
        except OSError as error:
            raise _unwritable(error) from error
        raise MissingError(name, "the store does not have it, or not intact", "Upload it again.")

    def remove_older(self, seconds: float) -> int:
        """Only objects go, and no other key of the bucket."""
        old = [key for key, age in self.bucket.ages(OBJECTS) if age > seconds]
        old = [key for key in old if re.fullmatch(rf"{OBJECTS}/([0-9a-f]{{64}}|\.upload-.*)", key)]
        for key in old:
            self.bucket.remove(key)
        return len(old)

    def _trim(self) -> None:
        if not self.is_remote:
            return
        with suppress(FileNotFoundError):  # another call got there first
            copies, total = [(path.stat(), path) for path in self.local.glob("[0-9a-f]*")], 0
            for facts, path in sorted(copies, key=lambda copy: -copy[0].st_mtime):
                total += max(facts.st_size, MEGABYTE)
                if total > COPIED_BYTES and time.time() - facts.st_mtime > COPY_SECONDS:
                    path.unlink()


def _current_hash(path: Path) -> str:
    """Also marks the file as used. A study names each scan in ten calls, so an unchanged file's hash lasts a while."""
    if time.time() - path.stat().st_mtime > TRUSTED_SECONDS:
        os.utime(path)
    facts = path.stat()
    if time.time() - facts.st_ctime < SETTLED_SECONDS:  # a change within this tick of the clock would leave no mark
        return file_hash(path)
    return _settled_hash(path, (facts.st_ino, facts.st_size, facts.st_ctime_ns))


@lru_cache(1024)
def _settled_hash(path: Path, state: tuple[int, ...]) -> str:
    return file_hash(path)


def _key(digest: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise InputError("object", "its sha256 is not 64 lower-case hex digits", "Use the reference that Upload gave.")
    return f"{OBJECTS}/{digest}"


def _unwritable(error: OSError) -> ServiceError:
    return ServiceError("the object store", f"its folder cannot be used ({error.strerror})", "Check the free space.")
