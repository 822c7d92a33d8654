"""Files by key, in a folder or in S3."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Protocol
from urllib.parse import urlsplit

from spotcore.core.errors import InputError, MissingError, ServiceError
from spotcore.core.output import whole_file
from spotcore.rpc.settings import StoreSettings


class Bucket(Protocol):
    def put(self, key: str, source: Path) -> None: ...

    def get(self, key: str, target: Path) -> None: ...

    def has(self, key: str) -> bool: ...

    def ages(self, folder: str) -> Iterator[tuple[str, float]]:
        """Each key below a folder, and the seconds since it was written."""

    def remove(self, key: str) -> None: ...


def open_bucket(settings: StoreSettings) -> Bucket:
    return S3Bucket(settings) if settings.s3_endpoint else FolderBucket(settings.store_folder)


def checked_key(key: str) -> str:
    """Without . and .., and certain to lie below the configured prefix."""
    plain = os.path.normpath(key.replace("\\", "/")).replace(os.sep, "/")
    if plain.startswith("/") or plain.split("/")[0] in (".", "..") or ":" in plain.split("/")[0] or "\0" in plain:
        raise InputError(key, "not a key inside the configured bucket", "Give it as folder/name, from the prefix down.")
    return plain


class FolderBucket:
    def __init__(self, root: Path) -> None:
        self.root = root
        try:
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(root, f"cannot hold the store ({error.strerror})", "Set SPOTCORE_STORE_FOLDER.") from error

    def path(self, key: str) -> Path:
        return self.root / checked_key(key)

    def put(self, key: str, source: Path) -> None:
        with whole_file(self.path(key), overwrite=True) as draft:
            shutil.copyfile(source, draft)

    def get(self, key: str, target: Path) -> None:
        if not self.has(key):
            raise _missing(key)
        shutil.copyfile(self.path(key), target)

    def has(self, key: str) -> bool:
        return self.path(key).is_file()

    def ages(self, folder: str) -> Iterator[tuple[str, float]]:
        for path in sorted(self.path(folder).rglob("*")):
            if path.is_file():
                yield path.relative_to(self.root).as_posix(), time.time() - path.stat().st_mtime

    def remove(self, key: str) -> None:
        self.path(key).unlink(missing_ok=True)


class S3Bucket:
    def __init__(self, settings: StoreSettings) -> None:
        import certifi
        import urllib3
        from minio import Minio

        url = urlsplit(str(settings.s3_endpoint))
        self.name = settings.s3_bucket
        self.prefix = PurePosixPath(settings.s3_prefix)
        access, secret = (
            file.read_text().strip() if file else None
            for file in (settings.s3_access_key_file, settings.s3_secret_key_file)
        )
        pool = urllib3.PoolManager(
            maxsize=16,
            timeout=urllib3.Timeout(connect=5, read=60),
            retries=urllib3.Retry(total=5, backoff_factor=0.2, status_forcelist=[500, 502, 503, 504]),
            ca_certs=str(settings.s3_ca_file or certifi.where()),
        )
        secure = url.scheme == "https"
        self.client = Minio(
            endpoint=url.netloc,
            access_key=access,
            secret_key=secret,
            secure=secure,
            region=settings.s3_region,
            http_client=pool,
        )

    def create(self) -> None:
        with self._explained(self.name):
            if not self.client.bucket_exists(bucket_name=self.name):
                self.client.make_bucket(bucket_name=self.name)

    def put(self, key: str, source: Path) -> None:
        with self._explained(key):
            self.client.fput_object(
                bucket_name=self.name, object_name=self._full(key), file_path=str(source), part_size=64 * 2**20
            )

    def get(self, key: str, target: Path) -> None:
        with self._explained(key), target.open("wb") as file:
            reply = self.client.get_object(bucket_name=self.name, object_name=self._full(key))
            try:
                file.writelines(reply.stream(2**20))
            finally:
                reply.close()
                reply.release_conn()

    def has(self, key: str) -> bool:
        try:
            with self._explained(key):
                self.client.stat_object(bucket_name=self.name, object_name=self._full(key))
        except MissingError:
            return False
        return True

    def ages(self, folder: str) -> Iterator[tuple[str, float]]:
        with self._explained(folder):
            for found in self.client.list_objects(
                bucket_name=self.name, prefix=f"{self._full(folder)}/", recursive=True
            ):
                if found.object_name and found.last_modified and not found.is_dir:
                    yield (
                        str(PurePosixPath(found.object_name).relative_to(self.prefix)),
                        time.time() - found.last_modified.timestamp(),
                    )

    def remove(self, key: str) -> None:
        with self._explained(key):
            self.client.remove_object(bucket_name=self.name, object_name=self._full(key))

    def _full(self, key: str) -> str:
        return str(self.prefix / checked_key(key))

    @contextmanager
    def _explained(self, key: str) -> Iterator[None]:
        from minio.error import MinioException, S3Error
        from urllib3.exceptions import HTTPError

        try:
            yield
        except (MinioException, HTTPError, ValueError) as error:
            if isinstance(error, InputError):
                raise
            code = error.code if isinstance(error, S3Error) else type(error).__name__
            if code == "NoSuchKey":
                raise _missing(key) from None
            raise ServiceError(
                "the object store", f"it cannot be used ({code})", "Check that it runs, and its settings."
            ) from error


def _missing(key: str) -> MissingError:
    return MissingError(key, "the store has no such object", "Upload it again.")
