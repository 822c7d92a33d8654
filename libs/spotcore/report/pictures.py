"""Gels as pictures."""

import base64
import io
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from spotcore.core.arrays import Array, thinned

if TYPE_CHECKING:
    from spotcore.matching.warp import Warp

GAMMA = 0.6  # lifts faint spots
OFF_GEL_COLOUR = (226, 232, 240)
GROUND_LEVEL = 48  # the grey level of no signal; those below it are left for noise
STRONGEST = 30.0  # the signal of level 255, in heights of a strong spot


def darkness(signal: Array, span: tuple[float, float] | None = None) -> Array:
    """From 0 on the ground to 1 on strong spots; NaN stays NaN."""
    low, high = span or display_span(signal)
    return np.asarray(
        np.clip((signal - np.float32(low)) / np.float32(max(high - low, 1e-30)), 0, 1) ** np.float32(GAMMA)
    )


def display_span(signal: Array, low: float = 0.1, high: float = 0.997) -> tuple[float, float]:
    """The signals to show as white and as black: the ``low`` and ``high`` quantiles of the image."""
    sample = thinned(signal)
    known = sample[np.isfinite(sample)]
    return (float(np.quantile(known, low)), float(np.quantile(known, high))) if len(known) else (0.0, 1.0)


def grey_picture(dark: Array) -> Image.Image:
    """Dark spots on white, as on a stained gel."""
    pixels = np.repeat(_levels(dark)[..., None], 3, axis=2)
    pixels[np.isnan(dark)] = OFF_GEL_COLOUR
    return Image.fromarray(pixels)


def two_colour_picture(reference: Array, target: Array) -> Image.Image:
    """The reference in magenta and the target in green, which colour-blind eyes tell apart; black where they meet."""
    magenta = _levels(reference)
    green = _levels(target)
    pixels = np.dstack([green, magenta, green])
    pixels[np.isnan(reference) & np.isnan(target)] = OFF_GEL_COLOUR
    return Image.fromarray(pixels)


def data_uri(picture: Image.Image, longest: int = 1400, quality: int = 82) -> str:
    """A JPEG that a page can embed, reduced to ``longest`` pixels on its longer side."""
    return _embedded(as_jpeg(picture, longest, quality))


def as_jpeg(picture: Image.Image, longest: int, quality: int) -> bytes:
    """The file, reduced to ``longest`` pixels on its longer side."""
    picture = picture.copy()
    picture.thumbnail((longest, longest), Image.Resampling.LANCZOS)
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=quality, subsampling=0)
    return file.getvalue()


def _embedded(jpeg: bytes) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()


def packed(values: Array, kind: str = "<f4") -> str:
    """Numbers for a page's script, which JSON would make several times as long and could not give a NaN."""
    return base64.b64encode(np.asarray(values, kind).tobytes()).decode()


def packed_warp(warp: "Warp") -> dict[str, object]:
    """A warp as ``scripts/study.js`` reads it."""
    return {
        "x": warp.x.tolist(),
        "y": warp.y.tolist(),
        "positions": packed(warp.positions),
        "linear": warp.linear.tolist(),
    }


@dataclass(frozen=True)
class GreyCoding:
    """Signal with strong spots near 1, in 8 bits: linear up to the ``knee``, then logarithmic. 0 is off the gel."""

    knee: float
    most_pixels: int

    @property
    def levels(self) -> Array:
        """The signal that each grey level stands for."""
        return np.asarray(self.knee * np.sinh((np.arange(256) - GROUND_LEVEL) / self._steps))

    @property
    def _steps(self) -> float:
        return (255 - GROUND_LEVEL) / float(np.arcsinh(STRONGEST / self.knee))

    def data_uri(self, signal: Array) -> str:
        """The `jpeg`, for a page to embed."""
        return _embedded(self.jpeg(signal))

    def jpeg(self, signal: Array) -> bytes:
        """The coded signal as a JPEG of at most ``most_pixels``."""
        levels = GROUND_LEVEL + 0.5 + np.float32(self._steps) * np.arcsinh(signal / np.float32(self.knee))
        picture = Image.fromarray(np.nan_to_num(levels.clip(GROUND_LEVEL / 2, 255)).astype(np.uint8))
        return as_jpeg(picture, int(max(signal.shape) * np.sqrt(self.most_pixels / signal.size)), 85)


def _levels(dark: Array) -> Array:
    return np.asarray((255.5 - 255 * np.nan_to_num(dark)).astype(np.uint8))
