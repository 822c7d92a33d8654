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

MAX_PIXELS = 100_000_000  # bounds the memory that one scan takes
MAX_PLANES = 4  # channels in a file; scanners have at most four lasers
LARGEST = 1e15  # of a value: squares of more would overflow
MIN_SIDE = 16  # px; less has no room for a spot and its background
MAX_SIDE = 32_000  # px; OpenCV resamples no image much longer
HEAD_BYTES = 512  # that a reader is shown, to tell its format
COLOURS = ("red", "green", "blue")
COMMON_DEPTHS = (8, 10, 12, 14, 16, 32)
PLACEHOLDER_DPI = (72, 96)  # what programs write when they do not know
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
    """Grey values as the scanner wrote them. A `ScanReader` must give only the first two fields.

    Attributes
    ----------
    values : ndarray, rows x columns
        Not rescaled, and in the machine's byte order.
    bits : int
        The depth that the file states.
    highest : float, optional
        The largest value that the scanner gives, where the file states it.
    exponent : int
    scale : float
        Intensity is ``values ** exponent * scale``.
    pixel_size_um : float, optional
        The width of a pixel, in micrometres.
    lossy : bool
        Whether compression changed the values.
    name : str
        Its colour or wavelength, where the file has several.
    pixel_height_um : float, optional
        By default, the same as the width.
    damaged : ndarray of bool, optional
        The pixels that are garbled or blank; not for a reader to set.
    """

    values: Array
    bits: int
    highest: float | None = None
    exponent: int = 1
    scale: float = 1.0
    pixel_size_um: float | None = None
    lossy: bool = False
    name: str = ""
    pixel_height_um: float | None = None
    damaged: Array | None = None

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
    """A file format: a plugin of the group ``spotcore.scan_readers``.

    Readers are asked in order of name, and the first to accept a file reads it. Any exception that a reader raises
    reaches the user as a damaged file; a `ScanError` is passed on as it is.
    """

    def accepts(self, head: bytes) -> bool:
        """Whether a file that starts with these bytes, at most 512, is of this reader's format."""

    def shape(self, path: Path) -> tuple[int, int]:
        """Rows and columns, from the header alone."""

    def read(self, path: Path) -> StoredImage | Sequence[StoredImage]:
        """The image, or each of its channels."""


READERS: Registry[ScanReader] = Registry("scan_readers")


def check_header(path: Path) -> ScanReader:
    """Refuse a missing, unknown or oversized file without decoding it; return its reader."""
    with _explained(path):
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
        reader = next((reader for reader in READERS.working.values() if reader.accepts(head)), None)
        if reader is None:
            raise ScanError(path, _why_unreadable(path, head), EXPORT)
        check_size(path, *reader.shape(path))
    return reader


def _why_unreadable(path: Path, head: bytes) -> str:
    if not head:
        return "the file is empty"
    if kind := UNREADABLE.get(path.suffix.lower()):
        return f"{kind} ({path.suffix}) cannot be read"
    return "not a TIFF, .gel, .1sc, .scn, PNG, JPEG or GIF image"


def check_size(subject: object, rows: int, columns: int) -> None:
    """Raise a `ScanError` that names ``subject`` if an image of this size is outside the limits."""
    if rows * columns > MAX_PIXELS:
        cause = f"{columns} x {rows} px is past the limit of {MAX_PIXELS // 10**6} megapixels"
        raise ScanError(subject, cause, "Scan at a lower resolution.")
    if max(rows, columns) > MAX_SIDE:
        raise ScanError(subject, f"{columns} x {rows} px is past the limit of {MAX_SIDE:,} a side", "Crop the scan.")
    if min(rows, columns) < MIN_SIDE:
        raise ScanError(subject, f"{columns} x {rows} px is too small", f"Give at least {MIN_SIDE} px a side.")


def read_planes(path: Path) -> list[StoredImage]:
    """Every page or colour of a file, as stored; a `ScanError` if it cannot be read."""
    reader = check_header(path)
    with _explained(path):
        read = reader.read(path)
    planes = [read] if isinstance(read, StoredImage) else list(read)
    if any(plane.values.dtype.kind == "f" and not np.isfinite(plane.values).any() for plane in planes):
        raise ScanError(path, "no pixel holds a number", EXPORT)
    return planes


def colours(image: StoredImage) -> list[StoredImage]:
    """Split values of (rows, columns[, samples]) into one grey plane, or red, green and blue, without transparency."""
    if image.values.ndim == 2 or image.values.shape[2] < 3:
        return [replace(image, values=image.values.reshape(*image.values.shape[:2], -1)[..., 0])]
    return [replace(image, values=image.values[..., index], name=name) for index, name in enumerate(COLOURS)]


def is_colour(planes: Sequence[StoredImage]) -> bool:
    """Whether the planes are the red, green and blue of one picture."""
    return tuple(plane.name for plane in planes) == COLOURS


def pixel_size_um(dots_per_inch: float) -> float | None:
    """A pixel's side in micrometres; None if the resolution is missing or a placeholder."""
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
