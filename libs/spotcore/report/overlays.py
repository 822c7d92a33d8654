"""Pictures for checking one match by eye."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFont

from spotcore.core.arrays import Array

LEAST_SIDE = 1400  # pixels; a smaller picture is enlarged, so that thin lines do not hide its spots
SURE = 0.9  # a pair with a lower probability is marked as doubtful
BLUE = "#0072b2"
ORANGE = "#e66100"
MAGENTA = "#c51b8a"
GREEN = "#1b9e50"


class Canvas:
    """A picture, enlarged where it is small, that is drawn on in other coordinates and gets a key at its foot."""

    def __init__(self, picture: Image.Image, origin: Array, pixel: float) -> None:
        zoom = max(LEAST_SIDE / max(picture.size), 1.0)
        self.picture = picture.resize(
            (round(zoom * picture.width), round(zoom * picture.height)), Image.Resampling.BICUBIC
        )
        self.origin = origin
        self.zoom = zoom / pixel
        self._draw = ImageDraw.Draw(self.picture)

    @classmethod
    def over(cls, picture: Image.Image, binning: float) -> "Canvas":
        """On a picture of a binned scan, in the pixels of the scan itself."""
        return cls(picture, np.full(2, -0.5), binning)

    @classmethod
    def around(cls, xy: Array) -> "Canvas":
        """On a blank picture that holds all the (n, 2) points."""
        xy = xy if len(xy) else np.zeros((1, 2))
        pixel = float(np.ptp(xy, axis=0).max()) / (LEAST_SIDE - 60) or 1.0
        width, height = np.maximum(np.ptp(xy, axis=0) / pixel + 60, 700).round().astype(int)
        return cls(Image.new("RGB", (width, height), "white"), xy.min(axis=0) - 30 * pixel, pixel)

    def rings(self, xy: Array, radius: float, colour: str, *, filled: bool = False) -> None:
        """``radius`` is in the picture's pixels."""
        centres = (xy - self.origin) * self.zoom
        for box in np.c_[centres - radius, centres + radius].tolist():
            self._draw.ellipse(box, outline=colour, fill=colour if filled else None)

    def lines(self, starts: Array, ends: Array, colour: str) -> None:
        for line in np.c_[(starts - self.origin) * self.zoom, (ends - self.origin) * self.zoom].tolist():
            self._draw.line(line, fill=colour, width=2)

    def with_key(self, key: Sequence[tuple[str, str]]) -> Image.Image:
        """The finished picture, with a line of text below it for each colour and text of the ``key``."""
        page = Image.new("RGB", (self.picture.width, self.picture.height + 12 + 24 * len(key)), "white")
        page.paste(self.picture)
        draw = ImageDraw.Draw(page)
        font = ImageFont.load_default(17)
        for row, (colour, text) in enumerate(key):
            draw.text((12, self.picture.height + 6 + 24 * row), text, fill=colour, font=font)
        return page


def match_picture(canvas: Canvas, reference: Array, target: Array, pairs: pd.DataFrame) -> Image.Image:
    """``target`` is already turned, scaled and shifted onto the reference, so the lines show the distortion left."""
    starts = reference[pairs["reference"].to_numpy(int)]
    ends = target[pairs["target"].to_numpy(int)]
    doubtful = pairs["probability"].to_numpy() < SURE
    canvas.lines(starts[~doubtful], ends[~doubtful], BLUE)
    canvas.lines(starts[doubtful], ends[doubtful], ORANGE)
    canvas.rings(starts[doubtful], 10, ORANGE)
    canvas.rings(reference, 2, MAGENTA, filled=True)
    canvas.rings(target, 2, GREEN, filled=True)
    return canvas.with_key(
        [
            (MAGENTA, f"Reference: {len(reference):,} spots"),
            (GREEN, f"Target: {len(target):,} spots, after the best linear map"),
            (BLUE, f"Lines: {len(pairs):,} pairs"),
            (ORANGE, f"Ringed: {doubtful.sum():,} pairs with a probability under {SURE}"),
        ]
    )
