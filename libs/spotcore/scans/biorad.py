"""Bio-Rad's formats: .1sc of Quantity One, and .scn of Image Lab."""

import mmap
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from biorad1sc_reader import Reader

from spotcore.core.errors import ScanError
from spotcore.scans.stored import EXPORT, MAX_PLANES, StoredImage

MIME_PART = re.compile(rb"Content-Length: (\d+)\r?\n((?:[^\r\n]+\r?\n)*)\r?\n")
END_OF_BLOCK = 0
SQUARE_ROOT = "1"  # the mode of an imported .gel
LONGEST_SIDE_MM = 1e4  # a longer side is no measurement


class QuantityOneReader:
    """The `ScanReader` for .1sc files."""

    def accepts(self, head: bytes) -> bool:
        return b"Bio-Rad Scan File" in head[:200]

    def shape(self, path: Path) -> tuple[int, int]:
        header = _CheckedReader(str(path)).header()
        return header["nypix"], header["nxpix"]

    def read(self, path: Path) -> StoredImage:
        file = _CheckedReader(str(path))
        header = file.header()
        width, height, pixels = file.get_img_data()
        if header["bytes_per_pix"] != 2:
            raise ScanError(path, "its pixels are not 16 bits deep", EXPORT)
        return StoredImage(
            pixels.reshape(height, width).astype(np.uint16),
            16,
            header["data_ceiling"] or None,
            pixel_size_um=_pixel_um(header["img_size_x"], width),
            pixel_height_um=_pixel_um(header["img_size_y"], height),
        )


def _pixel_um(side: int, pixels: int) -> float | None:
    """The library gives the bits of the image's side, a float in millimetres, as a whole number."""
    (side_mm,) = struct.unpack("<f", struct.pack("<I", side))
    return 1000 * side_mm / pixels if 0 < side_mm < LONGEST_SIDE_MM else None


class _CheckedReader(Reader):  # type: ignore[misc]
    def header(self) -> dict[str, Any]:
        return {region["label"]: region["data"] for region in self.get_metadata_compact()["Scan Header"]["SCN"]}

    def _read_field_lite(self, byte_idx: int) -> Any:
        """On a field without length, the library would go round for ever."""
        following, field = super()._read_field_lite(byte_idx)
        if following <= byte_idx and field["type"] != END_OF_BLOCK:
            raise EOFError("a field has no length")
        return following, field


class ImageLabReader:
    """The `ScanReader` for .scn files, which are MIME messages of XML headers and raw pixels."""

    def accepts(self, head: bytes) -> bool:
        return head.startswith(b"MIME-Version") and b"Image Lab" in head

    def shape(self, path: Path) -> tuple[int, int]:
        return max((_shape(header) for header, _ in _scans(path)), key=np.prod)

    def read(self, path: Path) -> list[StoredImage]:
        return [_image(path, header, *place) for header, place in _scans(path)]


def _scans(path: Path) -> list[tuple[ElementTree.Element, tuple[int, int]]]:
    """Each scan's header, and the start and length of its pixels."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        parts = list(_parts(content))
        headers = [content[start : start + length] for name, start, length in parts if b"ImageHeader" in name]
    places = [(start, length) for name, start, length in parts if b"ImageData" in name]
    if not 0 < len(headers) <= MAX_PLANES or any(b"<!ENTITY" in header for header in headers):
        raise EOFError(f"{len(headers)} image headers in it")
    return [(ElementTree.fromstring(header), place) for header, place in zip(headers, places, strict=True)]


def _parts(content: mmap.mmap) -> Iterator[tuple[bytes, int, int]]:
    """By their stated lengths: a mail parser would search the pixels for line ends and boundaries."""
    place = 0
    while found := MIME_PART.search(content, place):
        yield found[2], found.end(), int(found[1])
        if (place := found.end() + int(found[1])) > len(content):
            raise EOFError("the file ends before its last part does")


def _attributes(header: ElementTree.Element, name: str) -> dict[str, str]:
    return next((element.attrib for element in header.iterfind(name)), {})


def _shape(header: ElementTree.Element) -> tuple[int, int]:
    return int(_attributes(header, "size_pix")["height"]), int(_attributes(header, "size_pix")["width"])


def _image(path: Path, header: ElementTree.Element, start: int, length: int) -> StoredImage:
    shape = _shape(header)
    size = _attributes(header, "size_mm")
    imported = _attributes(header, "scaler/moldyn")
    if header.find("scaler/*") is not None and imported.get("mode") != SQUARE_ROOT:
        raise ScanError(path, "its values are scaled in a way that is not known", "Use the scanner's own file.")
    depth = length // (shape[0] * shape[1])
    order = ">" if header.findtext("endian") == "big" else "<"
    pixels = np.fromfile(path, f"{order}u{depth}", length // depth, offset=start).reshape(shape)
    return StoredImage(
        pixels.astype(f"u{depth}"),
        8 * depth,
        highest=float(_attributes(header, "scanner").get("data_ceiling", 0)) or None,
        exponent=2 if imported else 1,
        pixel_size_um=1000 * float(size["width"]) / shape[1] if size.get("known") == "true" else None,
        pixel_height_um=1000 * float(size["height"]) / shape[0] if size.get("known") == "true" else None,
    )
