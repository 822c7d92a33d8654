"""How stored values become signal, and which way suits a scan."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import PchipInterpolator

from spotcore.core.arrays import Array, thinned
from spotcore.core.errors import InputError, TableError
from spotcore.core.tables import read_table
from spotcore.scans.stored import LARGEST, StoredImage

NEAR_FULL_SCALE = 0.97  # of full scale; a background this white was made by inverting a dark one
CLIPPED_GROUND_SHARE = 0.03  # of the pixels at full scale; with more, a white background is only overexposed
CLEAR_POLARITY = 0.15  # of `polarity`; noise alone stays nearer to 0
BACKGROUND_QUANTILE = 0.6  # of the values: above the dark spots, even on a crowded gel


class Stain(StrEnum):
    """How a scan's stored values follow the amount of protein.

    ``FLUORESCENT`` values are signal as they are. ``ABSORBING`` ones are transmitted light, and become optical
    density. ``INVERTED`` ones are subtracted from the full scale.
    """

    FLUORESCENT = "fluorescent"
    ABSORBING = "absorbing"
    INVERTED = "inverted"

    @classmethod
    def named(cls, name: str) -> "Stain":
        """The stain of this name, in any case; an `InputError` if there is none."""
        try:
            return cls(name.lower())
        except ValueError:
            raise InputError(name, "not a stain", f"Choose from: {', '.join(cls)}.") from None

    @property
    def dark_spots(self) -> bool:
        """Whether more protein gives a lower stored value."""
        return self is not Stain.FLUORESCENT

    def signal(self, stored: StoredImage, values: Array) -> Array:
        """The signal for ``values``, which are encoded as those of ``stored`` are."""
        if self is Stain.FLUORESCENT and (stored.exponent, stored.scale) == (1, 1):
            return values
        intensity = values.astype(np.float64) ** stored.exponent * stored.scale
        if self is Stain.FLUORESCENT:
            return intensity
        white = stored.full_scale**stored.exponent * stored.scale
        if self is Stain.INVERTED:
            return white - intensity
        # Black has no optical density: read it as half of the smallest step.
        darkest = white / 2**17 if values.dtype.kind == "f" else 0.5**stored.exponent * stored.scale
        return np.asarray(np.log10(white / np.maximum(intensity, darkest)))


@dataclass(frozen=True)
class Calibration:
    """A monotone curve from stored values to signal, through the steps of a wedge.

    Attributes
    ----------
    stored : tuple of float
        The stored value of each step, rising.
    levels : tuple of float
        Its signal.
    """

    stored: tuple[float, ...]
    levels: tuple[float, ...]

    @classmethod
    def read(cls, path: Path) -> "Calibration":
        """Read a table of ``stored`` and ``signal``."""
        table = read_table(path, ["stored", "signal"])
        return cls.of(table.numbers("stored"), table.numbers("signal"), path)

    @classmethod
    def of(cls, stored: Array, levels: Array, path: object) -> "Calibration":
        """From steps in any order. A `TableError` names ``path`` if they make no monotone curve."""
        levels = levels[np.argsort(stored)]
        stored = np.sort(stored)
        if len(stored) < 2 or not (np.abs([stored, levels]) < LARGEST).all():
            raise TableError(
                path, "fewer than two steps, or one that is no number", "Give one row for each step of the wedge."
            )
        if not (np.diff(stored) > 0).all() or not ((np.diff(levels) > 0).all() or (np.diff(levels) < 0).all()):
            cause = "signal does not rise or fall steadily with the stored value"
            raise TableError(path, cause, "Remove the steps that repeat or turn back.")
        return cls(tuple(stored.tolist()), tuple(levels.tolist()))

    @property
    def dark_spots(self) -> bool:
        """Whether more protein gives a lower stored value."""
        return self.levels[0] > self.levels[-1]

    def signal(self, stored: StoredImage, values: Array) -> Array:
        """Past the last step the signal stays level; before the first it goes on straight, to keep the ground."""
        curve = PchipInterpolator(self.stored, self.levels)
        inside = np.clip(values.astype(np.float64), self.stored[0], self.stored[-1])
        first, second = (-1, -2) if self.dark_spots else (0, 1)
        slope = (self.levels[second] - self.levels[first]) / (self.stored[second] - self.stored[first])
        return np.asarray(curve(inside) + np.minimum((values - inside) * slope, 0))


Response = Stain | Calibration


def stain_name(response: Response) -> str:
    """The stain's name, or "calibrated"."""
    return response.value if isinstance(response, Stain) else "calibrated"


def polarity(stored: StoredImage) -> float:
    """Near 1 where spots are brighter than their surroundings, near -1 where darker, near 0 without spots."""
    image: Array = thinned(stored.values, 1_000_000).astype(np.float32)
    image = cv2.blur(np.nan_to_num(image, nan=float(np.nanmedian(image)), posinf=0, neginf=0), (3, 3))
    low, high = np.quantile(thinned(image), [0.0005, 0.9995])
    levels = np.clip((image - low) * (255 / max(high - low, 1e-30)), 0, 255).round().astype(np.uint8)
    window = max(min(image.shape) // 12, 41) | 1
    # A median keeps the steps of wedges and gel edges, so that only what is spot-sized is left.
    excess = levels.astype(np.float32) - cv2.medianBlur(levels, window)
    energy = excess * excess
    return float((energy * np.sign(excess)).sum() / max(energy.sum(), 1e-30))


def likely_stain(stored: StoredImage) -> Stain | None:
    """The stain that the image suggests, or None where it shows no clear spots."""
    leaning = polarity(stored)
    if abs(leaning) < CLEAR_POLARITY:
        return None
    if leaning > 0:
        return Stain.FLUORESCENT
    sample = thinned(stored.values)
    full_scale = stored.full_scale
    near_white = np.nanquantile(sample, BACKGROUND_QUANTILE) >= NEAR_FULL_SCALE * full_scale
    clipped = (sample >= full_scale).mean() > CLIPPED_GROUND_SHARE
    return Stain.INVERTED if near_white and not clipped else Stain.ABSORBING
