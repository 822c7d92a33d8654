"""TIFF, with the square-root .gel form of Typhoon and Storm scanners."""

import logging
from pathlib import Path

import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC, RESUNIT

from spotcore.core.errors import ScanError
from spotcore.scans.stored import EXPORT, StoredImage, grey, pixel_size_um

GEL_ENCODING, GEL_SCALE = 33445, 33446
GEL_EXPONENTS = {2: 2, 128: 1}
LOSSY = {COMPRESSION.JPEG, COMPRESSION.OJPEG, COMPRESSION.JPEG_LOSSY, COMPRESSION.JPEG_2000_LOSSY}
READABLE = {PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE}
UNITS_PER_INCH: dict[int, float] = {RESUNIT.INCH: 1.0, RESUNIT.CENTIMETER: 2.54}

# Scanners write harmless irregularities that tifffile would otherwise print; real damage raises.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


class TiffReader:
    def accepts(self, head: bytes) -> bool:
        return head[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

    def shape(self, path: Path) -> tuple[int, int]:
        with tifffile.TiffFile(path) as file:
            page = _image_page(path, file)
            if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > file.filehandle.size:
                raise EOFError("the file ends before its pixels do")
            return page.imagelength, page.imagewidth

    def read(self, path: Path) -> StoredImage:
        with tifffile.TiffFile(path) as file:
            page = _image_page(path, file)
            pixels, bits = page.asarray(), page.bitspersample
            highest = page.tags.valueof("MaxSampleValue")
            if page.axes.startswith("S"):
                pixels = pixels.transpose(1, 2, 0)
            if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
                # Writers widen 8-bit colours by 1, 256 or 257.
                narrow = bits <= 8 and page.colormap.max() > 255
                pixels, highest = (page.colormap >> 8 if narrow else page.colormap).T[pixels], None
            exponent, scale = _gel_encoding(file)
            return StoredImage(
                grey(path, pixels),
                bits,
                highest=float(highest) if isinstance(highest, int) and highest > 0 else None,
                exponent=exponent,
                scale=scale,
                pixel_size_um=pixel_size_um(page.resolution[0] * UNITS_PER_INCH.get(page.resolutionunit, 0.0)),
                lossy=page.compression in LOSSY,
            )


def _image_page(path: Path, file: tifffile.TiffFile) -> tifffile.TiffPage:
    """The full-size page; previews and pages that only carry tags are passed over."""
    pages = [page.aspage() for page in file.pages]
    if not pages:
        raise EOFError("no image in it")
    page = max(pages, key=lambda page: page.imagelength * page.imagewidth)
    planes = sum(other.shape == page.shape for other in pages)
    if page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE):
        planes *= page.samplesperpixel - sum(kind != 0 for kind in page.extrasamples)
    if planes > 1:
        raise ScanError(path, f"it holds {planes} images", "Save each channel as its own file.")
    decoded_to_rgb = page.photometric == PHOTOMETRIC.YCBCR and page.compression in LOSSY
    if page.bitspersample == 1 or not (page.photometric in READABLE or decoded_to_rgb):
        raise ScanError(path, "its pixels are neither grey levels nor RGB", EXPORT)
    return page


def _gel_encoding(file: tifffile.TiffFile) -> tuple[int, float]:
    for page in file.pages:
        encoding, scale = (page.aspage().tags.valueof(code) for code in (GEL_ENCODING, GEL_SCALE))
        # Other programs use the same tag numbers for other things.
        if isinstance(encoding, int) and encoding in GEL_EXPONENTS and isinstance(scale, tuple) and all(scale):
            return GEL_EXPONENTS[encoding], scale[0] / scale[1]
    return 1, 1.0
