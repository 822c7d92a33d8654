"""Objects that are named by their content, and checked against that name whenever they are read."""

import copy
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
OWNER_DIGITS = 32  # hexadecimal; too many for two callers to share by chance or by design
OBJECT_KEY = re.compile(rf"{OBJECTS}/(([0-9a-f]{{{OWNER_DIGITS}}}-)?[0-9a-f]{{64}}|\.upload-.*)")
# Local copies of S3's objects are removed when they pass this size together, to fit a pod's scratch space.
MAX_COPIES_BYTES = 2 * 2**30
COPY_IN_USE_SECONDS = 120  # a copy that was used more recently stays, as a call may still be reading it
CLOCK_TICK_SECONDS = 0.05  # of a file system's timestamps, with room to spare
REHASH_SECONDS = 20  # an unchanged file is hashed again after so long


class ObjectStore:
    """Objects by the SHA-256 of their content. Those of a remote bucket are copied to a local folder for use.

    Attributes
    ----------
    caller : str
        Whose objects these are. Callers without a name share theirs.
    """

    def __init__(self, settings: StoreSettings) -> None:
        self.caller = ""
        self.bucket = open_bucket(settings)
        self.most_bytes = settings.max_object_mb * MEGABYTE
        self.is_remote = not isinstance(self.bucket, FolderBucket)
        self.local = FolderBucket(settings.store_folder.absolute()).path("copies" if self.is_remote else OBJECTS)
        self.local.mkdir(exist_ok=True)

    def of_caller(self, caller: str) -> "ObjectStore":
        """The same store, with the objects of this caller and no others."""
        own = copy.copy(self)
        own.caller = caller
        return own

    def put(self, pieces: Iterable[bytes]) -> str:
        """Store the joined pieces, and return their hash. Past the size limit it raises `LimitError`."""
        digest = hashlib.sha256()
        size = 0
        try:
            with tempfile.TemporaryDirectory(prefix=".upload-", dir=self.local) as folder:
                draft = Path(folder, "object")
                with draft.open("wb") as file:
                    for piece in pieces:
                        size += len(piece)
                        if size > self.most_bytes:
                            raise LimitError(
                                "upload", f"larger than the limit of {self.most_bytes // MEGABYTE:,} MB", "Send less."
                            )
                        digest.update(piece)
                        file.write(piece)
                if self.is_remote:
                    self.bucket.put(self._key(digest.hexdigest()), draft)
                draft.replace(self._path(digest.hexdigest()))
        except OSError as error:
            raise _unwritable(error) from error
        self._remove_old_copies()
        return digest.hexdigest()

    def has(self, digest: str) -> bool:
        """Whether the object with this hash is stored."""
        return self.bucket.has(self._key(digest))

    def remove(self, digest: str) -> None:
        """Remove an object, if it is there."""
        self.bucket.remove(self._key(digest))
        self._path(digest).unlink(missing_ok=True)

    def fetch(self, digest: str, name: str) -> Path:
        """A local file with an object's content.

        Parameters
        ----------
        digest, name
            Its hash, and what an error calls it.

        Returns
        -------
        pathlib.Path
            The file, which must not be changed.

        Raises
        ------
        MissingError
            If the object is not there, or does not match its hash.
        """
        key = self._key(digest)
        path = self._path(digest)
        try:
            with suppress(FileNotFoundError):
                if _current_hash(path) == digest:
                    return path
                path.unlink()
            if self.is_remote:
                with tempfile.TemporaryDirectory(prefix=".download-", dir=self.local) as folder, suppress(MissingError):
                    draft = Path(folder, "object")
                    self.bucket.get(key, draft)
                    if file_hash(draft) == digest:
                        self._remove_old_copies()
                        return draft.replace(path)
                    self.bucket.remove(key)  # so that the next upload is not spared
        except OSError as error:
            raise _unwritable(error) from error
        raise MissingError(name, "the store does not have it, or not intact", "Upload it again.")

    def remove_older(self, seconds: float) -> int:
        """Remove the objects stored more than ``seconds`` ago, and count them. No other key of the bucket goes."""
        old = [key for key, age in self.bucket.ages(OBJECTS) if age > seconds]
        old = [key for key in old if OBJECT_KEY.fullmatch(key)]
        for key in old:
            self.bucket.remove(key)
        return len(old)

    def _key(self, digest: str) -> str:
        return f"{OBJECTS}/{self._path(digest).name}"

    def _path(self, digest: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{64}", digest):
            remedy = "Use the reference that Upload gave."
            raise InputError("object", "its sha256 is not 64 lower-case hex digits", remedy)
        return self.local / (f"{owner_key(self.caller)}-{digest}" if self.caller else digest)

    def _remove_old_copies(self) -> None:
        if not self.is_remote:
            return
        with suppress(FileNotFoundError):  # another call got there first
            copies = [(path.stat(), path) for path in self.local.glob("[0-9a-f]*")]
            total = 0
            for stat, path in sorted(copies, key=lambda entry: -entry[0].st_mtime):
                total += max(stat.st_size, MEGABYTE)
                if total > MAX_COPIES_BYTES and time.time() - stat.st_mtime > COPY_IN_USE_SECONDS:
                    path.unlink()


def digest_of(path: Path) -> str:
    """The hash of the object whose file `ObjectStore.fetch` gave."""
    return path.name.rpartition("-")[2]


def owner_key(caller: str) -> str:
    """What stands for a caller in keys, as its name may be any text."""
    return hashlib.sha256(caller.encode()).hexdigest()[:OWNER_DIGITS]


def _current_hash(path: Path) -> str:
    """Also marks the file as used. A study names each scan in ten calls, so an unchanged file's hash lasts a while."""
    if time.time() - path.stat().st_mtime > REHASH_SECONDS:
        os.utime(path)
    stat = path.stat()
    if time.time() - stat.st_ctime < CLOCK_TICK_SECONDS:  # a change within this tick of the clock would leave no mark
        return file_hash(path)
    return _settled_hash(path, (stat.st_ino, stat.st_size, stat.st_ctime_ns))


@lru_cache(1024)
def _settled_hash(path: Path, state: tuple[int, ...]) -> str:
    return file_hash(path)


def _unwritable(error: OSError) -> ServiceError:
    return ServiceError("the object store", f"its folder cannot be used ({error.strerror})", "Check the free space.")
