"""What a file holds, and the plugins that read it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.errors import ScanError, SpotcoreError
from spotcore.core.plugins import Registry

MAX_PIXELS = 100_000_000
MAX_PLANES = 4
LARGEST = 1e15  # of a value: squares of more would overflow
MIN_SIDE, MAX_SIDE = 16, 32_000
COLOURS = ("red", "green", "blue")
COMMON_DEPTHS = (8, 10, 12, 14, 16, 32)
PLACEHOLDER_DPI = (72, 96)
UNREADABLE = {
    **dict.fromkeys([".img", ".inf"], "Fuji's and Typhoon's raw format"),
    ".ds": "An ImageQuant data set, which only lists its .gel files,",
    ".mel": "Melanie's format",
    ".mscn": "Image Lab's multichannel format",
    ".sscn": "Image Lab's secured format",
    ".g2i": "The iBright format",
    ".sgd": "Syngene's format",
    ".bmp": "A Windows bitmap",
}
EXPORT = "Export the scan as 16-bit greyscale TIFF."


@dataclass(frozen=True)
class StoredImage:
    """Grey values as the scanner wrote them. Intensity is ``values ** exponent * scale``."""

    values: Array
    bits: int
    highest: float | None = None  # the largest value that the scanner gives, where the file states it
    exponent: int = 1
    scale: float = 1.0
    pixel_size_um: float | None = None  # the width of a pixel
    lossy: bool = False
    name: str = ""  # its colour or wavelength, where the file has several
    pixel_height_um: float | None = None  # by default, the same as the width
    damaged: Array | None = None  # the pixels that are garbled or blank; not for a reader to set

    @property
    def pixel_sides_um(self) -> tuple[float | None, float | None]:
        """The width and the height of a pixel: both known, or neither."""
        if self.pixel_size_um is None:
            return None, None
        return self.pixel_size_um, self.pixel_height_um or self.pixel_size_um

    @property
    def full_scale(self) -> float:
        """The top of the range in use: a 12-bit scan often comes in a 16-bit file."""
        top = float(self.values.max())
        if self.highest is not None and top <= self.highest:
            return self.highest
        if self.values.dtype.kind == "f" and top <= 1:
            return 1.0
        return next((2.0**bits - 1 for bits in COMMON_DEPTHS if top < 2**bits), top)


class ScanReader(Protocol):
    """A plugin of the group ``spotcore.scan_readers``."""

    def accepts(self, head: bytes) -> bool:
        """Whether a file that starts with these bytes is of this reader's format."""

    def shape(self, path: Path) -> tuple[int, int]:
        """Rows and columns, from the header alone."""

    def read(self, path: Path) -> StoredImage | Sequence[StoredImage]:
        """The image, or each of its channels."""


READERS: Registry[ScanReader] = Registry("scan_readers")


def check_header(path: Path) -> ScanReader:
    """Refuse a missing, foreign or oversized file without decoding it; return its reader."""
    with _explained(path):
        with path.open("rb") as file:
            head = file.read(512)
        reader = next((reader for reader in READERS.working.values() if reader.accepts(head)), None)
        if reader is None:
            raise ScanError(path, _foreign(path, head), EXPORT)
        check_size(path, *reader.shape(path))
    return reader


def _foreign(path: Path, head: bytes) -> str:
    if not head:
        return "the file is empty"
    if kind := UNREADABLE.get(path.suffix.lower()):
        return f"{kind} ({path.suffix}) cannot be read"
    return "not a TIFF, .gel, .1sc, .scn, PNG, JPEG or GIF image"


def check_size(subject: object, rows: int, columns: int) -> None:
    if rows * columns > MAX_PIXELS:
        cause = f"{columns} x {rows} px is past the limit of {MAX_PIXELS // 10**6} megapixels"
        raise ScanError(subject, cause, "Scan at a lower resolution.")
    if max(rows, columns) > MAX_SIDE:
        raise ScanError(subject, f"{columns} x {rows} px is past the limit of {MAX_SIDE:,} a side", "Crop the scan.")
    if min(rows, columns) < MIN_SIDE:
        raise ScanError(subject, f"{columns} x {rows} px is too small", f"Give at least {MIN_SIDE} px a side.")


def read_planes(path: Path) -> list[StoredImage]:
    """Every page, or every colour."""
    reader = check_header(path)
    with _explained(path):
        read = reader.read(path)
    planes = [read] if isinstance(read, StoredImage) else list(read)
    if any(plane.values.dtype.kind == "f" and not np.isfinite(plane.values).any() for plane in planes):
        raise ScanError(path, "no pixel holds a number", EXPORT)
    return planes


def colours(image: StoredImage) -> list[StoredImage]:
    """From values of (rows, columns[, samples]), leaving out transparency."""
    if image.values.ndim == 2 or image.values.shape[2] < 3:
        return [replace(image, values=image.values.reshape(*image.values.shape[:2], -1)[..., 0])]
    return [replace(image, values=image.values[..., index], name=name) for index, name in enumerate(COLOURS)]


def is_colour(planes: Sequence[StoredImage]) -> bool:
    return tuple(plane.name for plane in planes) == COLOURS


def pixel_size_um(dots_per_inch: float) -> float | None:
    if not np.isfinite(dots_per_inch) or dots_per_inch <= 1 or round(dots_per_inch) in PLACEHOLDER_DPI:
        return None
    return 25_400 / dots_per_inch


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (SpotcoreError, MemoryError):
        raise
    except FileNotFoundError as error:
        raise ScanError(path, "no such file", "Check its name and folder.") from error
    except (PermissionError, IsADirectoryError) as error:
        raise ScanError(path, f"cannot be opened ({error.strerror})", "Name an image file you may read.") from error
    except Exception as error:  # decoders raise all kinds on damaged data
        raise ScanError(path, f"truncated or damaged ({error})", "Copy or export the scan again.") from error
