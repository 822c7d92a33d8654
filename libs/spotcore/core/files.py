"""A file's content, as a hash or in pieces."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

PIECE_BYTES = 2**20  # well below gRPC's usual limit of 4 MB for a message


def file_hash(path: Path) -> str:
    """The SHA-256 of a file's content, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pieces_of(path: Path) -> Iterator[bytes]:
    """A file's content, `PIECE_BYTES` at a time."""
    with path.open("rb") as file:
        yield from iter(lambda: file.read(PIECE_BYTES), b"")
