"""TIFF, with the square-root .gel form of Typhoon and Storm scanners."""

import logging
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC, RESUNIT

from spotcore.core.errors import ScanError
from spotcore.scans.stored import EXPORT, MAX_PLANES, StoredImage, colours, pixel_size_um

GEL_ENCODING_TAG = 33445
GEL_SCALE_TAG = 33446
GEL_EXPONENTS = {2: 2, 128: 1}  # by the encoding's code: square root, and linear
LOSSY = {COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.JPEG_LOSSY, COMPRESSION.JPEG_2000_LOSSY}
READABLE = {PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE}
UNITS_PER_INCH: dict[int, float] = {RESUNIT.INCH: 1.0, RESUNIT.CENTIMETER: 2.54}
WAVELENGTH = re.compile(r"\b([4-8]\d\d)\s*(?:nm\b|\[W\d)")
MOST_PAGES = 100  # that are looked at; a damaged file can list pages without end
MOST_SAMPLES = 8  # in a pixel; more than any scanner writes, and each takes memory

# Scanners write harmless irregularities that tifffile would otherwise print; real damage raises.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class TiffReader:
    """The `ScanReader` for TIFF and .gel files."""

    def accepts(self, head: bytes) -> bool:
        return head[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

    def shape(self, path: Path) -> tuple[int, int]:
        with tifffile.TiffFile(path) as file:
            pages = _image_pages(path, file)
            for page in pages:
                if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > file.filehandle.size:
                    raise EOFError("the file ends before its pixels do")
            return pages[0].imagelength, pages[0].imagewidth

    def read(self, path: Path) -> list[StoredImage]:
        with tifffile.TiffFile(path) as file:
            return [plane for page in _image_pages(path, file) for plane in _planes(page, *_gel_encoding(file))]


def _planes(page: tifffile.TiffPage, exponent: int, scale: float) -> list[StoredImage]:
    pixels = page.asarray()
    bits = page.bitspersample
    highest = page.tags.valueof("MaxSampleValue")
    if page.axes.startswith("S"):
        pixels = pixels.transpose(1, 2, 0)
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        # Writers widen 8-bit colours by 1, 256 or 257.
        narrow = bits <= 8 and page.colormap.max() > 255
        pixels = (page.colormap >> 8 if narrow else page.colormap).T[pixels]
        highest = None
    wavelength = WAVELENGTH.search(page.description)
    stored = StoredImage(
        pixels,
        bits,
        highest=float(highest) if isinstance(highest, int) and highest > 0 else None,
        exponent=exponent,
        scale=scale,
        pixel_size_um=pixel_size_um(page.resolution[0] * UNITS_PER_INCH.get(page.resolutionunit, 0.0)),
        pixel_height_um=pixel_size_um(page.resolution[1] * UNITS_PER_INCH.get(page.resolutionunit, 0.0)),
        lossy=page.compression in LOSSY,
        name=wavelength[1] if wavelength else "",
    )
    if _grey_planes(page) > 1:
        return [replace(stored, values=pixels[..., index], name="") for index in range(_grey_planes(page))]
    return colours(stored)


def _grey_planes(page: tifffile.TiffPage) -> int:
    is_grey = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
    return page.samplesperpixel - sum(kind != 0 for kind in page.extrasamples) if is_grey else 1


def _image_pages(path: Path, file: tifffile.TiffFile) -> list[tifffile.TiffPage]:
    """The full-size pages; previews and pages that only carry tags are passed over."""
    pages = [page.aspage() for page in islice(file.pages, MOST_PAGES)]
    if not pages:
        raise EOFError("no image in it")
    page = max(pages, key=lambda page: page.imagelength * page.imagewidth)
    pages = [other for other in pages if other.shape == page.shape]
    if (planes := len(pages) * max(_grey_planes(page), page.imagedepth)) > MAX_PLANES or page.imagedepth > 1:
        raise ScanError(path, f"it holds {planes} images", "Save each channel as its own file.")
    decoded_to_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression in LOSSY
    if (
        page.bitspersample == 1
        or not (page.photometric in READABLE or decoded_to_rgb)
        or page.samplesperpixel > MOST_SAMPLES
    ):
        raise ScanError(path, "its pixels are neither grey levels nor RGB", EXPORT)
    return pages


def _gel_encoding(file: tifffile.TiffFile) -> tuple[int, float]:
    for page in islice(file.pages, MOST_PAGES):
        encoding, scale = (page.aspage().tags.valueof(code) for code in (GEL_ENCODING_TAG, GEL_SCALE_TAG))
        # Other programs use the same tag numbers for other things.
        if isinstance(encoding, int) and encoding in GEL_EXPONENTS and isinstance(scale, tuple) and all(scale):
            return GEL_EXPONENTS[encoding], scale[0] / scale[1]
    return 1, 1.0
