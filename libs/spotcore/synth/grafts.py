"""Cutting real spots out of a gel, and drawing them elsewhere."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.signal import find_peaks

from spotcore.core.arrays import Array
from spotcore.core.errors import ScanError
from spotcore.imaging.filters import blur, fill
from spotcore.scans.scan import Scan
from spotcore.synth.blobs import find_blobs
from spotcore.synth.gel import window

SAMPLES_PER_SIGMA = 4  # a cut spot is resampled to this size, whatever the scan's resolution
REACH_SIGMAS = 5  # of a cut spot, from its peak
FADE_SIGMAS = 1.5  # over which its rim fades to nothing
SMOOTHING_SIGMAS = 0.25  # takes out the donor's noise, and widens a spot by 3%
GROUND_QUANTILE = 0.8  # of the rim; a lower ground would leave the neighbours' feet as a skirt
MOST_SKIRT = 1.3  # the volume, over that of a Gaussian as high and as wide at half height
RAYS = 72
LEAST_SIGMA_PX = 1.4  # a narrower blob may be dust, and its shape is the pixels'
CANDIDATES = 300  # the highest blobs; fainter ones would bring their noise
MOST_GRAFTS = 60
FEWEST_GRAFTS = 3
CORE_SIGMAS = 2  # within this, a graft must be what the gel showed,
CORE_MISFIT = 0.08  # to this share of its height, as a root mean square
SHOULDER_SHARE = 0.15  # a second peak of curvature this strong is a shoulder
MOST_SPREAD = 1.6  # a spot whose half-height sigma is this many times its blob's is a smear
HALF_HEIGHT_AREA = 2 * np.pi * np.log(2)  # of a Gaussian, in square sigmas

_REACH = REACH_SIGMAS * SAMPLES_PER_SIGMA
_OFFSETS = np.arange(-_REACH, _REACH + 1) / SAMPLES_PER_SIGMA
_RADIUS = np.hypot(_OFFSETS, _OFFSETS[:, None])


@dataclass(frozen=True, eq=False)
class Graft:
    """A real spot with one peak and no shoulder, alone and symmetric from left to right.

    Attributes
    ----------
    profile : ndarray of float32, square
        Its peak is 1, in the middle.
    profile_sigma : float
        That of a Gaussian with the same area at half height, in samples of the profile.
    sigma : float
        The same in the donor's pixels.
    """

    profile: Array
    profile_sigma: float
    sigma: float

    def volume(self, height: float, sigma: float) -> float:
        """Its volume when drawn with this height, and this sigma in pixels."""
        return float(height * self.profile.sum() * (sigma / self.profile_sigma) ** 2)

    def add_to(self, image: Array, xy: Array, volume: float, sigmas: Array | float, turn: Array | None = None) -> None:
        """Draw it with its peak at ``xy``. What falls off the image is lost.

        ``sigmas`` are one for both axes, or those across and down. ``turn`` is a linear map that is applied after them.
        """
        zoom = (np.eye(2) if turn is None else turn) * np.broadcast_to(sigmas, 2) / self.profile_sigma
        place, dx, dy = window(image, xy, _REACH * np.linalg.norm(zoom, 2))
        back = np.linalg.inv(zoom)
        samples = [_REACH + back[axis, 0] * dx + back[axis, 1] * dy for axis in (1, 0)]
        drawn = np.maximum(map_coordinates(self.profile, samples, order=3), 0)
        image[place] += drawn * (volume / (self.profile.sum() * abs(np.linalg.det(zoom))))


def cut_grafts(donor: Scan) -> list[Graft]:
    """Cut the strongest spots that have one peak and no shoulder out of a real gel.

    Parameters
    ----------
    donor : Scan

    Returns
    -------
    list of Graft
        At most 60, the highest first. None is saturated.

    Raises
    ------
    ScanError
        If the gel has fewer than three such spots.
    """
    signal = without_gaps(donor.signal)
    blobs = find_blobs(signal)
    large = np.flatnonzero(blobs.sigma >= LEAST_SIGMA_PX)
    grafts = []
    for blob in large[np.argsort(-blobs.height[large])][:CANDIDATES]:
        place, _, _ = window(signal, blobs.xy[blob], REACH_SIGMAS * blobs.sigma[blob])
        is_whole = min(signal[place].shape) >= 2 * REACH_SIGMAS * blobs.sigma[blob]
        if is_whole and not donor.saturated[place].any() and (graft := _cut(signal, blobs.xy[blob], blobs.sigma[blob])):
            grafts.append(graft)
        if len(grafts) == MOST_GRAFTS:
            break
    if len(grafts) < FEWEST_GRAFTS:
        cause = f"it has {len(grafts)} clear spots that stand alone, and grafting needs {FEWEST_GRAFTS}"
        raise ScanError(donor.name, cause, "Cut the grafts from a gel with more spots.")
    return grafts


def without_gaps(signal: Array) -> Array:
    """The signal, with pixels that hold no number filled from around them."""
    return fill(signal, np.isnan(signal), 2.0)


def _cut(signal: Array, xy: Array, sigma: float) -> Graft | None:
    patch = _patch(signal, xy, sigma)
    patch = _patch(signal, xy + sigma * _peak_offset(patch), sigma)
    # A neighbour or a slope lies on one side, and rises again: the lower side, made to fall, is the spot alone.
    alone = _falling(np.minimum(patch, patch[:, ::-1]))
    ground = np.quantile(alone[np.abs(_RADIUS - REACH_SIGMAS + FADE_SIGMAS / 2) < FADE_SIGMAS / 2], GROUND_QUANTILE)
    height = alone.max() - ground
    if height <= 0:
        return None
    fade = np.sin(np.pi / 2 * np.clip((REACH_SIGMAS - _RADIUS) / FADE_SIGMAS, 0, 1)) ** 2
    profile = blur((np.maximum(alone - ground, 0) * fade).astype(np.float32), SMOOTHING_SIGMAS * SAMPLES_PER_SIGMA / 2)
    profile /= profile.max()
    misfit = np.sqrt(np.mean((patch - alone)[_RADIUS < CORE_SIGMAS] ** 2)) / height
    profile_sigma = float(np.sqrt((profile > 0.5).sum() / HALF_HEIGHT_AREA))
    if misfit > CORE_MISFIT or profile_sigma > MOST_SPREAD * SAMPLES_PER_SIGMA or _has_shoulder(profile):
        return None
    if profile.sum() > MOST_SKIRT * 2 * np.pi * profile_sigma**2:
        return None
    return Graft(profile, profile_sigma, profile_sigma * sigma / SAMPLES_PER_SIGMA)


def _patch(signal: Array, xy: Array, sigma: float) -> Array:
    """The smoothed signal around a point, at `_OFFSETS`."""
    place, dx, dy = window(signal, xy, (REACH_SIGMAS + 1) * sigma)
    smooth = blur(np.ascontiguousarray(signal[place]), SMOOTHING_SIGMAS * sigma)
    samples = np.broadcast_arrays(sigma * _OFFSETS[:, None] - dy[0], sigma * _OFFSETS - dx[0])
    return np.asarray(map_coordinates(smooth, samples, order=3, mode="nearest"))


def _peak_offset(patch: Array) -> Array:
    """The middle of the spot's top, in sigmas from the middle of the patch."""
    near = _RADIUS < 1.5
    top = np.maximum(patch - np.quantile(patch[near], 0.7), 0) * near
    return np.asarray(np.array([top.sum(axis=0), top.sum(axis=1)]) @ _OFFSETS / max(top.sum(), 1e-30))


def _falling(patch: Array) -> Array:
    """The patch, lowered until it nowhere rises along a ray from its middle."""
    angles = np.arange(RAYS + 1)[:, None] * 2 * np.pi / RAYS
    steps = np.arange(_REACH + 1)
    rays = map_coordinates(patch, [_REACH + steps * np.sin(angles), _REACH + steps * np.cos(angles)], mode="nearest")
    ray = np.arctan2(_OFFSETS[:, None], _OFFSETS) % (2 * np.pi) * RAYS / (2 * np.pi)
    falling = np.minimum.accumulate(rays, axis=1)
    return np.asarray(map_coordinates(falling, [ray, _RADIUS * SAMPLES_PER_SIGMA], order=1, mode="nearest"))


def _has_shoulder(profile: Array) -> bool:
    """Whether the row or the column through the peak bends down in more than one place."""
    for line in (profile[_REACH], profile[:, _REACH]):
        bend = -np.diff(line, 2)
        if len(find_peaks(bend, height=SHOULDER_SHARE * bend.max(), prominence=SHOULDER_SHARE * bend.max())[0]) > 1:
            return True
    return False
