"""A scan as linear signal."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError, ScanError
from spotcore.scans.ceiling import find_ceiling
from spotcore.scans.stain import Calibration, Response, Stain, likely_stain, stain_name
from spotcore.scans.stored import EXPORT, StoredImage, check_size, read_stored

LARGEST = 1e15  # squares of more would overflow
LAST_DARK_STEPS = 3  # this close to black, one grey level is too coarse a step of optical density


@dataclass(frozen=True, eq=False)
class Scan:
    """``signal`` is float32 and linear in protein; it is NaN only where the file holds no number."""

    signal: Array
    saturated: Array
    ceiling: float = np.inf  # the signal at which the scan saturates
    stain: str = Stain.FLUORESCENT  # or "calibrated"
    pixel_size_um: float | None = None
    name: str = "image"


def read_scan(
    path: str | os.PathLike[str],
    stain: str | None = None,
    *,
    calibration: str | os.PathLike[str] | None = None,
) -> Scan:
    """Read TIFF, .gel, .1sc, .scn, PNG, JPEG or GIF as linear signal.

    ``stain`` is ``fluorescent``, ``absorbing`` or ``inverted``; by default it is chosen from the image.
    ``calibration`` names a table of ``stored`` and ``signal`` values that takes its place.
    """
    response = chosen_response(stain, calibration)
    stored = read_stored(Path(path))
    return to_scan(stored, response or likely_stain(stored) or Stain.FLUORESCENT, str(path))


def chosen_response(stain: str | None, calibration: str | os.PathLike[str] | None) -> Response | None:
    if calibration is None:
        return None if stain is None else Stain.named(stain)
    if stain is not None:
        raise InputError(calibration, "a calibration takes the place of the stain", "Give only one of the two.")
    return Calibration.read(Path(calibration))


def to_scan(stored: StoredImage, response: Response, name: str, *, plateau: bool = True) -> Scan:
    """``plateau`` also takes a level at which several spots flatten for the ceiling, as is right for a gel."""
    values = stored.values
    if values.dtype.kind == "u" and values.itemsize <= 2:
        levels = np.arange(256**values.itemsize)
        signal = response.signal(stored, levels).astype(np.float32)[values]
    else:
        signal = response.signal(stored, np.where(np.isfinite(values), values, np.nan) if _gaps(values) else values)
        if not 1 / LARGEST < (largest := max(-float(np.nanmin(signal)), float(np.nanmax(signal))) or 1.0) < LARGEST:
            raise ScanError(name, f"its values reach {largest:.0e}, which no scanner gives", EXPORT)
        signal = signal.astype(np.float32)
    limit = np.inf
    if values.dtype.kind != "f":
        darkest = LAST_DARK_STEPS if response is Stain.ABSORBING else 0
        extreme = np.array([darkest if response.dark_spots else int(stored.full_scale)])
        limit = float(response.signal(stored, extreme)[0])
    if isinstance(response, Calibration):
        limit = max(response.levels)
    ceiling = _ceiling(signal, limit, plateau)
    return Scan(signal, signal >= np.float32(ceiling), ceiling, stain_name(response), stored.pixel_size_um, name)


def as_scan(image: Scan | ArrayLike, *, plateau: bool = True) -> Scan:
    """A scan as it is, or a 2-D array of signal as a scan."""
    if isinstance(image, Scan):
        return image
    values = np.asarray(image)
    if values.ndim != 2 or values.dtype.kind not in "iuf":
        cause = f"not a 2-D array of numbers (shape {values.shape}, {values.dtype})"
        raise ScanError("image", cause, "Pass read_scan(path) or one grey plane.")
    check_size("image", *values.shape)
    if not np.isfinite(values).any():
        raise ScanError("image", "no pixel holds a number", "Pass the signal of a scan.")
    return to_scan(StoredImage(values, 8 * values.itemsize), Stain.FLUORESCENT, "image", plateau=plateau)


def _gaps(values: Array) -> bool:
    return not np.isfinite(values).all()


def _ceiling(signal: Array, limit: float, plateau: bool) -> float:
    return find_ceiling(
        np.nan_to_num(signal, nan=float(np.nanmin(signal))) if _gaps(signal) else signal, limit, plateau=plateau
    )
