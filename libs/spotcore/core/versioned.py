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

OURS = "Name a file that spotcore wrote."
MAX_BYTES = 2**31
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
    name: str
    version: int

    def write_json(self, path: Path, content: Mapping[str, Any]) -> None:
        text = json.dumps(self.stamped(content), indent=2, ensure_ascii=False, allow_nan=False)
        path.write_text(text + "\n", encoding="utf-8")

    def read_json(self, path: Path) -> dict[str, Any]:
        try:
            return self.checked(path, json.loads(path.read_bytes()))
        except (OSError, ValueError, RecursionError) as error:
            raise self.unreadable(path, error) from error

    def write_arrays(self, path: Path, arrays: Mapping[str, Any], *, compress: bool = True) -> None:
        with path.open("wb") as file:
            (np.savez_compressed if compress else np.savez)(file, allow_pickle=False, **self.stamped(arrays))

    def read_arrays(self, path: Path) -> dict[str, Array]:
        try:
            with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as stored:
                if stored.zip and sum(member.file_size for member in stored.zip.infolist()) > MAX_BYTES:
                    raise ValueError("it unpacks to more than 2 GB")
                return self.checked(path, {name: stored[name][()] for name in stored})
        except DAMAGE as error:
            raise self.unreadable(path, error) from error

    @contextmanager
    def understood(self, path: Path) -> Iterator[None]:
        with misshapen(path, OURS, FormatError, f"not a readable {self.name} file"), np.errstate(all="ignore"):
            yield

    def unreadable(self, path: Path, reason: object) -> FormatError:
        return FormatError(path, f"not a readable {self.name} file ({reason})", OURS)

    def stamped(self, content: Mapping[str, Any]) -> dict[str, Any]:
        return {"format": self.name, "format_version": self.version, **content}

    def checked(self, path: Path, content: Any) -> dict[str, Any]:
        if not isinstance(content, dict) or str(content.pop("format", "")) != self.name:
            raise self.unreadable(path, "it holds something else")
        version = int(str(content.pop("format_version", "")))
        if version > self.version:
            cause = f"{self.name} format {version} is newer than this release, which reads up to {self.version}"
            raise FormatError(path, cause, "Upgrade spotcore.")
        return content
