"""A file's content, as a hash or in pieces."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

PIECE_BYTES = 2**20


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pieces_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(PIECE_BYTES), b"")
