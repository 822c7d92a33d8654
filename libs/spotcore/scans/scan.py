"""A scan as linear signal."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError, ScanError
from spotcore.scans.ceiling import find_ceiling
from spotcore.scans.colour import ColourSignal, merge_colours, read_colours
from spotcore.scans.damage import damaged_pixels
from spotcore.scans.stain import Calibration, Response, Stain, likely_stain, stain_name
from spotcore.scans.stored import EXPORT, LARGEST, StoredImage, check_size

LAST_DARK_STEPS = 3  # this close to black, one grey level is too coarse a step of optical density
# Of a colour's range, the share that is used while another colour has more room. Stray light and the scanner's black
# point bend optical densities long before they clip.
TRUSTED_SHARE, TRUSTED_DENSITY_SHARE = 0.9, 0.3


@dataclass(frozen=True, eq=False)
class Scan:
    """``signal`` is float32 and linear in protein; it is NaN only where the file holds no number, or is damaged."""

    signal: Array
    saturated: Array
    ceiling: float = np.inf  # the signal at which the scan saturates
    stain: str = Stain.FLUORESCENT  # or "calibrated"
    pixel_size_um: float | None = None  # the width of a pixel
    name: str = "image"
    pixel_height_um: float | None = None
    colours: tuple[str, ...] = ()  # those that were read; none of a grey scan
    damaged: Array | None = None  # the pixels that were masked as garbled or blank


def read_scan(
    path: str | os.PathLike[str],
    stain: str | None = None,
    *,
    calibration: str | os.PathLike[str] | None = None,
    colour: str | None = None,
) -> Scan:
    """Read TIFF, .gel, .1sc, .scn, PNG, JPEG or GIF as linear signal.

    Parameters
    ----------
    path : path
        The file.
    stain : {"fluorescent", "absorbing", "inverted"}, optional
        By default it is chosen from the image.
    calibration : path, optional
        A table of ``stored`` and ``signal`` values that takes the place of the stain.
    colour : {"red", "green", "blue"}, optional
        Read only this colour of a colour scan. By default all that show the stain are read as one.

    Returns
    -------
    Scan
        Its signal is NaN where the file is garbled or blank.

    Raises
    ------
    ScanError
        If the file cannot be read, or holds several images or dyes.
    """
    response = chosen_response(stain, calibration)
    planes = read_colours(Path(path), colour)
    return to_scan(planes, response or likely_stain(planes[0]) or Stain.FLUORESCENT, str(path))


def chosen_response(stain: str | None, calibration: str | os.PathLike[str] | None) -> Response | None:
    if calibration is None:
        return None if stain is None else Stain.named(stain)
    if stain is not None:
        raise InputError(calibration, "a calibration takes the place of the stain", "Give only one of the two.")
    return Calibration.read(Path(calibration))


def to_scan(planes: Sequence[StoredImage], response: Response, name: str, *, plateau: bool = True) -> Scan:
    """From a grey image, or from the colours of one stain, the strongest first.

    ``plateau`` also takes a level at which several spots flatten for the ceiling, as is right for a gel.
    """
    damaged = damaged_pixels(planes)
    scans = [_plane_scan(plane, response, name, plateau) for plane in planes[: colours_read(len(planes), response)]]
    scan = scans[0] if len(scans) == 1 else _merged(scans, response, planes[0].lossy)
    scan = replace(scan, colours=tuple(plane.name for plane in planes[: len(scans)] if plane.name))
    if damaged is None:
        return scan
    signal = np.where(damaged, np.float32(np.nan), scan.signal)
    return replace(scan, signal=signal, saturated=scan.saturated & ~damaged, damaged=damaged)


def colours_read(count: int, response: Response | None) -> int:
    """How many of the colours that show the stain are read: a calibration holds for one only."""
    return min(count, 1) if isinstance(response, Calibration) else count


def _merged(scans: Sequence[Scan], response: Response, lossy: bool) -> Scan:
    share = TRUSTED_DENSITY_SHARE if response is Stain.ABSORBING else TRUSTED_SHARE
    colours = [ColourSignal.of(_filled(scan.signal), scan.ceiling, share) for scan in scans]
    signal, last, ceiling = merge_colours(colours, lossy=lossy)
    saturated = scans[last].saturated
    if saturated.any():
        ceiling = float(signal[saturated].min())
    signal[np.isnan(scans[0].signal)] = np.nan
    return replace(scans[0], signal=signal, saturated=saturated, ceiling=ceiling)


def _plane_scan(stored: StoredImage, response: Response, name: str, plateau: bool) -> Scan:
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
    ceiling = find_ceiling(_filled(signal), limit, plateau=plateau)
    saturated = signal >= np.float32(ceiling)
    width_um, height_um = stored.pixel_sides_um
    return Scan(signal, saturated, ceiling, stain_name(response), width_um, name, height_um)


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
    return to_scan([StoredImage(values, 8 * values.itemsize)], Stain.FLUORESCENT, "image", plateau=plateau)


def _gaps(values: Array) -> bool:
    return not np.isfinite(values).all()


def _filled(signal: Array) -> Array:
    return np.nan_to_num(signal, nan=float(np.nanmin(signal))) if _gaps(signal) else signal
