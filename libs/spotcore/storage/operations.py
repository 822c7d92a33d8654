"""Submitted studies as keys of the bucket, so that any replica can answer and a restart loses nothing.

An operation is a folder of small records. Each record has one writer, so none needs a lock.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spotcore.core.errors import MissingError
from spotcore.core.versioned import Format
from spotcore.storage.buckets import Bucket
from spotcore.storage.claims import CLAIMS, LAPSE_SECONDS
from spotcore.storage.store import owner_key

OPERATIONS = "operations"
RECORD_FORMAT = Format("spotcore-operation", 1)
ID_DIGITS = 32  # hexadecimal
REQUEST = "request.json"  # the operation exists for as long as this does
PROGRESS = "progress.json"
OUTCOME = "outcome.json"
CANCELLED = "cancelled.json"


@dataclass(frozen=True)
class StoredOperation:
    """The records of one operation, below the key ``folder``."""

    bucket: Bucket
    folder: str

    @classmethod
    def of(cls, bucket: Bucket, caller: str, identifier: str) -> "StoredOperation":
        """A caller's operation, which need not exist yet."""
        return cls(bucket, f"{OPERATIONS}/{owner_key(caller)}/{identifier}")

    @classmethod
    def named(cls, bucket: Bucket, caller: str, name: str) -> "StoredOperation":
        """A caller's operation by its name. One that is another's raises `MissingError`, as one that is nobody's."""
        parts = re.fullmatch(rf"{OPERATIONS}/([0-9a-f]{{{ID_DIGITS}}})", name)
        if parts and (operation := cls.of(bucket, caller, parts[1])).has(REQUEST):
            return operation
        raise MissingError(name, "there is no such operation", "Use the name that SubmitStudy gave.")

    @property
    def name(self) -> str:
        """What its caller calls it."""
        return f"{OPERATIONS}/{self.folder.rpartition('/')[2]}"

    def has(self, record: str) -> bool:
        """Whether a record has been written."""
        return self.bucket.has(f"{self.folder}/{record}")

    def read(self, record: str) -> dict[str, Any]:
        """A record's content; empty if it has not been written."""
        with TemporaryDirectory() as scratch:
            try:
                self.bucket.get(f"{self.folder}/{record}", Path(scratch, record))
            except MissingError:
                return {}
            return RECORD_FORMAT.read_json(Path(scratch, record))

    def write(self, record: str, content: dict[str, Any]) -> None:
        """Write a record, whole or not at all."""
        with TemporaryDirectory() as scratch:
            RECORD_FORMAT.write_json(Path(scratch, record), content)
            self.bucket.put(f"{self.folder}/{record}", Path(scratch, record))

    def is_open(self) -> bool:
        """Whether it is still to be finished."""
        return self.has(REQUEST) and not self.has(OUTCOME) and not self.has(CANCELLED)

    def awaits(self, request: dict[str, Any]) -> bool:
        """Whether it is open for this very request, and not for one that has taken its name since."""
        return self.is_open() and self.read(REQUEST) == request

    def is_claimed(self) -> bool:
        """Whether a run of it is alive."""
        return any(age < LAPSE_SECONDS for _, age in self.bucket.ages(f"{self.folder}/{CLAIMS}"))

    def remove(self) -> None:
        """Remove its records. A run that is under way notices, and stops."""
        self.bucket.remove(f"{self.folder}/{REQUEST}")
        self.remove_traces()

    def remove_traces(self) -> None:
        """Remove all but the request, so that a new one under this name inherits nothing."""
        for record in (PROGRESS, OUTCOME, CANCELLED):
            self.bucket.remove(f"{self.folder}/{record}")


def operations_of(bucket: Bucket, caller: str) -> list[StoredOperation]:
    """A caller's operations, in the order of their names."""
    found = _records_below(bucket, f"{OPERATIONS}/{owner_key(caller)}")
    return [StoredOperation(bucket, folder) for folder in sorted(found) if REQUEST in found[folder]]


def open_operations(bucket: Bucket) -> list[StoredOperation]:
    """The operations of all callers that are still to be finished."""
    found = _records_below(bucket, OPERATIONS)
    return [
        StoredOperation(bucket, folder)
        for folder, records in found.items()
        if REQUEST in records and not records & {OUTCOME, CANCELLED}
    ]


def _records_below(bucket: Bucket, prefix: str) -> dict[str, set[str]]:
    records = defaultdict(set)
    for key, _ in bucket.ages(prefix):
        folder, _, record = key.rpartition("/")
        records[folder].add(record)
    return records
