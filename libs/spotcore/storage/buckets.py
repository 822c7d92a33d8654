"""Files by key, in a folder or in S3."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Protocol, TypeVar
from urllib.parse import urlsplit
from xml.etree.ElementTree import ParseError

from spotcore.core.deadline import CALLER
from spotcore.core.errors import InputError, MissingError, ServiceError, SpotcoreError
from spotcore.core.output import whole_file
from spotcore.core.retries import brief_in_a_server, retried
from spotcore.core.staging import STAGING
from spotcore.storage.settings import StoreSettings

Result = TypeVar("Result")
STORE = "the object store"
PART_BYTES = 64 * 2**20  # of an upload; most scans fit in one part
CONNECTIONS = 16  # kept open: one for each call that a server works on by default
CONNECT_SECONDS = 5  # short, since a failure is retried
READ_SECONDS = 60  # of silence; S3 may take long to complete an upload
PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
# S3 gives these with other statuses. NoSuchUpload follows a completion whose first answer was lost.
PASSING_CODES = ("RequestTimeout", "OperationAborted", "NoSuchUpload", "IncompleteBody", "BadDigest")


class Bucket(Protocol):
    """Files by key. A key is a relative path with forward slashes."""

    def put(self, key: str, source: Path) -> None:
        """Write a local file under a key, whole or not at all."""

    def get(self, key: str, target: Path) -> None:
        """Copy a key's content to a local file, or raise `MissingError`."""

    def copy(self, key: str, new_key: str) -> None:
        """Write a key's content under another key too."""

    def has(self, key: str) -> bool:
        """Whether there is a file under this very key."""

    def ages(self, folder: str) -> Iterator[tuple[str, float]]:
        """Each key below a folder, and the seconds since it was written."""

    def remove(self, key: str) -> None:
        """Remove a key, if it is there."""


def open_bucket(settings: StoreSettings) -> Bucket:
    """S3 if the settings name an endpoint; otherwise their folder."""
    return S3Bucket(settings) if settings.s3_endpoint else FolderBucket(settings.store_folder)


def checked_key(key: str) -> str:
    """Without . and .., and certain to lie below the configured prefix."""
    normal = os.path.normpath(key.replace("\\", "/")).replace(os.sep, "/")
    if normal.startswith("/") or normal.split("/")[0] in (".", "..") or ":" in normal.split("/")[0] or "\0" in normal:
        raise InputError(key, "not a key inside the configured bucket", "Give it as folder/name, from the prefix down.")
    return normal


class FolderBucket:
    """A `Bucket` in the local folder ``root``, which is made if need be."""

    def __init__(self, root: Path) -> None:
        self.root = root
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(root, f"cannot hold the store ({error.strerror})", "Set SPOTCORE_STORE_FOLDER.") from error

    def path(self, key: str) -> Path:
        """The file of a key."""
        return self.root / checked_key(key)

    def put(self, key: str, source: Path) -> None:
        with whole_file(self.path(key), overwrite=True) as draft:
            shutil.copyfile(source, draft)

    def get(self, key: str, target: Path) -> None:
        if not self.has(key):
            raise _missing(key)
        shutil.copyfile(self.path(key), target)

    def copy(self, key: str, new_key: str) -> None:
        self.put(new_key, self.path(key))

    def has(self, key: str) -> bool:
        return self.path(key).is_file()

    def ages(self, folder: str) -> Iterator[tuple[str, float]]:
        for parent, subfolders, names in os.walk(self.path(folder)):  # unlike rglob, it outlives a removed subfolder
            subfolders[:] = sorted(name for name in subfolders if not name.startswith(STAGING))
            for path in sorted(Path(parent, name) for name in names):
                with suppress(FileNotFoundError):
                    yield path.relative_to(self.root).as_posix(), time.time() - path.stat().st_mtime

    def remove(self, key: str) -> None:
        self.path(key).unlink(missing_ok=True)


class S3Bucket:
    """A `Bucket` below a prefix in S3. Requests are retried while the store is away."""

    def __init__(self, settings: StoreSettings) -> None:
        import certifi
        import urllib3
        from minio import Minio

        from spotcore.storage.credentials import credentials_of

        url = urlsplit(str(settings.s3_endpoint))
        self.name = settings.s3_bucket
        self.retry_seconds = settings.retry_seconds
        self.may_list = settings.s3_may_list
        self.prefix = PurePosixPath(settings.s3_prefix)
        pool = urllib3.PoolManager(
            maxsize=CONNECTIONS,
            timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=READ_SECONDS),
            # Quick repeats of one request, POST too, so that a hiccup does not restart an upload of many parts.
            retries=urllib3.Retry(
                total=2,
                backoff_factor=0.2,
                status_forcelist=PASSING_STATUSES,
                allowed_methods=None,
                respect_retry_after_header=False,
            ),
            ca_certs=str(settings.s3_ca_file or certifi.where()),
        )
        secure = url.scheme == "https"
        self.client = Minio(
            endpoint=url.netloc,
            credentials=credentials_of(settings, pool),
            secure=secure,
            region=settings.s3_region,
            http_client=pool,
        )

    def create(self) -> None:
        """Make the bucket, if it is not there."""

        def attempt() -> None:
            if not self.client.bucket_exists(bucket_name=self.name):
                self.client.make_bucket(bucket_name=self.name)

        self._retried(self.name, attempt)

    def put(self, key: str, source: Path) -> None:
        def attempt() -> None:
            written = self.client.fput_object(
                bucket_name=self.name, object_name=self._prefixed(key), file_path=str(source), part_size=PART_BYTES
            )
            # S3 answers a multipart upload's completion with 200 at once, and may then send an error as the body.
            if not written.etag:
                raise ServiceError(STORE, f"it did not complete the upload of {key}", "Try again.")

        self._retried(key, attempt)

    def get(self, key: str, target: Path) -> None:
        def attempt() -> None:
            reply = self.client.get_object(bucket_name=self.name, object_name=self._prefixed(key))
            try:
                with target.open("wb") as file:
                    file.writelines(reply.stream(2**20))
            finally:
                reply.close()
                reply.release_conn()

        self._retried(key, attempt, is_read=True)

    def copy(self, key: str, new_key: str) -> None:
        from minio.commonconfig import CopySource

        def attempt() -> None:
            source = CopySource(bucket_name=self.name, object_name=self._prefixed(key))
            if not self.client.copy_object(
                bucket_name=self.name, object_name=self._prefixed(new_key), source=source
            ).etag:
                raise ServiceError(STORE, f"it did not complete the copy of {key}", "Try again.")

        self._retried(key, attempt)

    def has(self, key: str) -> bool:
        def attempt() -> None:
            self.client.stat_object(bucket_name=self.name, object_name=self._prefixed(key))

        try:
            self._retried(key, attempt, is_read=True)
        except MissingError:
            return False
        return True

    def ages(self, folder: str) -> Iterator[tuple[str, float]]:
        prefix = f"{self._prefixed(folder)}/"
        listing = self._retried(
            folder, lambda: list(self.client.list_objects(bucket_name=self.name, prefix=prefix, recursive=True))
        )
        for entry in listing:
            if entry.object_name and entry.last_modified and not entry.is_dir:
                key = PurePosixPath(entry.object_name).relative_to(self.prefix)
                yield str(key), time.time() - entry.last_modified.timestamp()

    def remove(self, key: str) -> None:
        self._retried(key, lambda: self.client.remove_object(bucket_name=self.name, object_name=self._prefixed(key)))

    def _prefixed(self, key: str) -> str:
        return str(self.prefix / checked_key(key))

    def _retried(self, key: str, request: Callable[[], Result], *, is_read: bool = False) -> Result:
        from minio.error import MinioException
        from urllib3.exceptions import HTTPError

        def attempt() -> Result:
            try:
                return request()
            except InputError:
                raise
            except (MinioException, HTTPError, ValueError, ParseError) as error:
                if is_read and not self.may_list and getattr(error, "code", "") == "AccessDenied":
                    raise _missing(key) from error
                raise _explained(error, key) from error

        return retried(attempt, brief_in_a_server(self.retry_seconds))


def _explained(error: Exception, key: str) -> SpotcoreError:
    """A refusal is the fault of the settings. All else may pass: no answer, a garbled one, or "try again"."""
    from minio.error import S3Error

    if not isinstance(error, S3Error):
        reason = getattr(error, "reason", None) or error
        return ServiceError(STORE, f"it cannot be used ({repr(reason)[:200]})", "Check that it runs, and its settings.")
    if error.code == "NoSuchKey":
        return _missing(key)
    # A server's settings are not its caller's input.
    kind = ServiceError if error.code in PASSING_CODES or CALLER.get() else InputError
    return kind(STORE, f"it cannot be used ({error.code})", "Check its settings and keys.")


def _missing(key: str) -> MissingError:
    return MissingError(key, "the store has no such object", "Upload it again.")
