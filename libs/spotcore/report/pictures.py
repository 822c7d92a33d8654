"""Gels as pictures."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from spotcore.core.arrays import Array, thinned

GAMMA = 0.6  # lifts faint spots
OFF_GEL_COLOUR = (226, 232, 240)


def darkness(signal: Array, span: tuple[float, float] | None = None) -> Array:
    """From 0 on the ground to 1 on strong spots; NaN stays NaN."""
    low, high = span or display_span(signal)
    return np.asarray(
        np.clip((signal - np.float32(low)) / np.float32(max(high - low, 1e-30)), 0, 1) ** np.float32(GAMMA)
    )


def display_span(signal: Array, low: float = 0.1, high: float = 0.997) -> tuple[float, float]:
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
    magenta, green = _levels(reference), _levels(target)
    pixels = np.dstack([green, magenta, green])
    pixels[np.isnan(reference) & np.isnan(target)] = OFF_GEL_COLOUR
    return Image.fromarray(pixels)


def tile_pictures(crops: Sequence[Array]) -> list[Image.Image]:
    """One spot on several gels, on one grey scale that the spot itself sets."""
    grounded = np.array([tile - display_span(tile)[0] for tile in crops])
    third = grounded.shape[1] // 3
    high = np.nan_to_num(grounded[:, third:-third, third:-third]).max(axis=(1, 2))
    return [grey_picture(darkness(tile, (0, 1.05 * float(np.quantile(high, 0.9))))) for tile in grounded]


def data_uri(picture: Image.Image, longest: int = 1400) -> str:
    picture = picture.copy()
    picture.thumbnail((longest, longest), Image.Resampling.LANCZOS)
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=95 if max(picture.size) < 100 else 82, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()


def _levels(dark: Array) -> Array:
    return np.asarray((255.5 - 255 * np.nan_to_num(dark)).astype(np.uint8))
