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
TRUSTED_SHARE = 0.9
TRUSTED_DENSITY_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Scan:
    """An image whose values are linear in protein. `read_scan` makes one from a file.

    Attributes
    ----------
    signal : ndarray of float32, rows x columns
        NaN only where the file holds no number, or is damaged.
    saturated : ndarray of bool, rows x columns
        Where the true signal may be higher.
    ceiling : float
        The signal at which the scan saturates.
    stain : {"fluorescent", "absorbing", "inverted", "calibrated"}
        How the stored values became signal.
    pixel_size_um, pixel_height_um : float or None
        The width and height of a pixel, in micrometres, if the file states them.
    name : str
        What messages call the scan.
    colours : tuple of str
        Those that were read; none for a grey scan.
    damaged : ndarray of bool or None
        The pixels that were masked as garbled or blank.

    Examples
    --------
    >>> import numpy as np
    >>> import spotcore
    >>> signal = np.float32([[10, 20], [30, 255]])
    >>> scan = spotcore.Scan(signal, saturated=signal >= 255, ceiling=255)
    >>> int(scan.saturated.sum())
    1
    """

    signal: Array
    saturated: Array
    ceiling: float = np.inf
    stain: str = Stain.FLUORESCENT
    pixel_size_um: float | None = None
    name: str = "image"
    pixel_height_um: float | None = None
    colours: tuple[str, ...] = ()
    damaged: Array | None = None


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
    InputError
        If the stain or colour is unknown, or both a stain and a calibration are given.

    Examples
    --------
    >>> import tempfile
    >>> import numpy as np
    >>> import spotcore
    >>> import tifffile
    >>> y, x = np.indices((40, 60))
    >>> counts = 100 + 900 * np.exp(-((x - 30) ** 2 + (y - 20) ** 2) / 18)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     tifffile.imwrite(f"{folder}/gel.tif", counts.astype(np.uint16))
    ...     scan = spotcore.read_scan(f"{folder}/gel.tif")
    >>> print(scan.stain, scan.signal.shape, scan.signal.max())
    fluorescent (40, 60) 1000.0
    """
    response = chosen_response(stain, calibration)
    planes = read_colours(Path(path), colour)
    return to_scan(planes, response or likely_stain(planes[0]) or Stain.FLUORESCENT, str(path))


def chosen_response(stain: str | None, calibration: str | os.PathLike[str] | None) -> Response | None:
    """The stain or calibration that the user gave; None if neither, and an `InputError` if both."""
    if calibration is None:
        return None if stain is None else Stain.named(stain)
    if stain is not None:
        raise InputError(calibration, "a calibration takes the place of the stain", "Give only one of the two.")
    return Calibration.read(Path(calibration))


def to_scan(planes: Sequence[StoredImage], response: Response, name: str, *, plateau: bool = True) -> Scan:
    """Turn stored values into a scan.

    Parameters
    ----------
    planes : sequence of StoredImage
        One grey image, or the colours of one stain, the strongest first.
    response : Stain or Calibration
        How the values become signal.
    name : str
        What messages call the scan.
    plateau : bool
        Take a level at which several spots flatten for the ceiling, as is right for a gel but not for an array.

    Returns
    -------
    Scan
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
        signal = response.signal(stored, np.where(np.isfinite(values), values, np.nan) if _has_gaps(values) else values)
        largest = max(-float(np.nanmin(signal)), float(np.nanmax(signal))) or 1.0
        if not 1 / LARGEST < largest < LARGEST:
            raise ScanError(name, f"its values reach {largest:.0e}, which no scanner gives", EXPORT)
        signal = signal.astype(np.float32)
    ceiling = find_ceiling(_filled(signal), _most_signal(stored, response), plateau=plateau)
    saturated = signal >= np.float32(ceiling)
    width_um, height_um = stored.pixel_sides_um
    return Scan(signal, saturated, ceiling, stain_name(response), width_um, name, height_um)


def _most_signal(stored: StoredImage, response: Response) -> float:
    """The highest signal that the file's format, or the calibration, can express."""
    if isinstance(response, Calibration):
        return max(response.levels)
    if stored.values.dtype.kind == "f":
        return np.inf
    darkest = LAST_DARK_STEPS if response is Stain.ABSORBING else 0
    extreme = darkest if response.dark_spots else int(stored.full_scale)
    return float(response.signal(stored, np.array([extreme]))[0])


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


def _has_gaps(values: Array) -> bool:
    return not np.isfinite(values).all()


def _filled(signal: Array) -> Array:
    return np.nan_to_num(signal, nan=float(np.nanmin(signal))) if _has_gaps(signal) else signal
