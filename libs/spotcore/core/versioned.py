"""Stored files say what they are and which version of that format they follow."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.errors import FormatError, misshapen

REMEDY = "Name a file that spotcore wrote."
MAX_BYTES = 2**31  # unpacked; checked first, as a small archive can unpack to any size
DAMAGE = (
    OSError,
    ValueError,
    TypeError,
    EOFError,
    MemoryError,
    RuntimeError,
    SyntaxError,
    TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True)
class Format:
    """A kind of stored file. Reading raises `FormatError` for a file that is damaged, of another kind, or newer.

    Attributes
    ----------
    name
        Such as 'spotcore-study'.
    version
        The one that is written, and the newest that is read.
    """

    name: str
    version: int

    def write_json(self, path: Path, content: Mapping[str, Any]) -> None:
        """Write JSON in UTF-8, with the format's name and version."""
        text = json.dumps(self.stamped(content), indent=2, ensure_ascii=False, allow_nan=False)
        path.write_text(text + "\n", encoding="utf-8")

    def read_json(self, path: Path) -> dict[str, Any]:
        """What `write_json` was given."""
        try:
            return self.checked(path, json.loads(path.read_bytes()))
        except (OSError, ValueError, RecursionError) as error:
            raise self.unreadable(path, error) from error

    def write_arrays(self, path: Path, arrays: Mapping[str, Any], *, compress: bool = True) -> None:
        """Write a NumPy ``.npz`` file, with the format's name and version. Nothing is pickled."""
        with path.open("wb") as file:
            (np.savez_compressed if compress else np.savez)(file, allow_pickle=False, **self.stamped(arrays))

    def read_arrays(self, path: Path) -> dict[str, Array]:
        """What `write_arrays` was given."""
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
                if stored.zip and sum(member.file_size for member in stored.zip.infolist()) > MAX_BYTES:
                    raise ValueError("it unpacks to more than 2 GB")
                return self.checked(path, {name: stored[name][()] for name in stored})
        except DAMAGE as error:
            raise self.unreadable(path, error) from error

    @contextmanager
    def understood(self, path: Path) -> Iterator[None]:
        """Surround code that takes a file's content apart: a missing or misshapen part raises `FormatError`."""
        with misshapen(path, REMEDY, FormatError, f"not a readable {self.name} file"), np.errstate(all="ignore"):
            yield

    def unreadable(self, path: Path, reason: object) -> FormatError:
        """The error for a file that is not of this format."""
        return FormatError(path, f"not a readable {self.name} file ({reason})", REMEDY)

    def stamped(self, content: Mapping[str, Any]) -> dict[str, Any]:
        """The content, with the format's name and version in front."""
        return {"format": self.name, "format_version": self.version, **content}

    def checked(self, path: Path, content: Any) -> dict[str, Any]:
        """The content without the name and version, which must be ones that this release reads."""
        if not isinstance(content, dict) or str(content.pop("format", "")) != self.name:
            raise self.unreadable(path, "it holds something else")
        version = int(str(content.pop("format_version", "")))
        if version > self.version:
            cause = f"{self.name} format {version} is newer than this release, which reads up to {self.version}"
            raise FormatError(path, cause, "Upgrade spotcore.")
        return content
