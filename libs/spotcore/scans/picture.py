"""PNG, JPEG and GIF."""

from pathlib import Path

import imagecodecs
import numpy as np
from PIL import GifImagePlugin, ImageFile, JpegImagePlugin, PngImagePlugin

from spotcore.scans.stored import StoredImage, colours, pixel_size_um

# Opened by class, since Image.open applies a size limit of its own ahead of ours.
FORMATS: dict[bytes, type[ImageFile.ImageFile]] = {
    b"\x89PN": PngImagePlugin.PngImageFile,
    b"\xff\xd8\xff": JpegImagePlugin.JpegImageFile,
    b"GIF": GifImagePlugin.GifImageFile,
}


class PictureReader:
    """The `ScanReader` for PNG, JPEG and GIF files."""

    def accepts(self, head: bytes) -> bool:
        return head[:3] in FORMATS

    def shape(self, path: Path) -> tuple[int, int]:
        with _open(path) as image:
            return image.height, image.width

    def read(self, path: Path) -> list[StoredImage]:
        with _open(path) as image:
            if image.format == "PNG":
                pixels = imagecodecs.png_decode(path.read_bytes())  # Pillow cuts 16-bit colour to 8 bits
            else:
                pixels = np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
            dpi_x, dpi_y = image.info.get("dpi", (0, 0))
            stored = StoredImage(
                pixels,
                8 * pixels.itemsize,
                pixel_size_um=pixel_size_um(float(dpi_x)),
                pixel_height_um=pixel_size_um(float(dpi_y)),
                lossy=image.format == "JPEG",
            )
        return colours(stored)


def _open(path: Path) -> ImageFile.ImageFile:
    with path.open("rb") as file:
        return FORMATS[file.read(3)](path)
