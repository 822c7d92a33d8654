"""The channels of a slide: reading, naming and registering them."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from spotcore.arrays.records import SlideFile
from spotcore.core.arrays import Array, thinned
from spotcore.core.errors import ScanError
from spotcore.imaging.filters import blur
from spotcore.scans.colour import stained_colours
from spotcore.scans.damage import mask_damage
from spotcore.scans.scan import Scan, to_scan
from spotcore.scans.stain import Response, Stain, likely_stain
from spotcore.scans.stored import MAX_PLANES, StoredImage, is_colour, read_planes

RED = "red"
GREEN = "green"
ALIASES = {
    RED: ("red", "r", "cy5", "635", "633", "647", "700"),
    GREEN: ("green", "g", "cy3", "532", "543", "555", "800"),
}
WHITE_GROUND = 0.97  # of the full scale
TILE = 256  # px a side; channels are compared in tiles that each hold many spots
TILES = 5  # at most, along each side
NEGLIGIBLE_PX = 0.25  # a smaller shift is not worth the blur of resampling
DYE_CONTRAST = np.array([0.15, 0.15, 0.5])  # of the strongest colour's, from which red, green and blue hold a dye

Channels = dict[str, list[StoredImage]]  # by name: a grey image, or the colours of one stain
SAME_IMAGE = 0.995  # a correlation that two dyes do not reach
LEAST_CORRELATION = 0.4  # of a tile in which both channels show the same spots
SHIFT_PENALTY = 0.002  # in correlation, for each pixel of shift
LEAST_TILES_FOR_TURN = 8  # fewer give only a shift
LEAST_AGREEING = 0.6  # of the tiles, for a turn to be believed


def colour_of(channel: str) -> str | None:
    """ "red" or "green" for a name such as Cy5 or 532 nm; None if the name does not say."""
    name = channel.lower().removesuffix("nm").replace(" ", "")
    return next((colour for colour, names in ALIASES.items() if name in names), None)


def read_channels(files: Sequence[SlideFile]) -> Channels:
    """The stored images of one slide's files, by channel name, with their damage masked."""
    channels: Channels = {}
    for file in files:
        planes = [mask_damage(plane) for plane in read_planes(file.path)]
        is_one_channel = bool(file.channel) and "," not in file.channel
        dyes = _dyes(planes, is_one_channel=is_one_channel) if is_colour(planes) else [[plane] for plane in planes]
        names = [name.strip() for name in file.channel.split(",")] if file.channel else [""] * len(dyes)
        if len(names) != len(dyes):
            cause = f"it holds {len(dyes)} channels, not {len(names)}"
            raise ScanError(file.path, cause, "Name each, with commas between, or none.")
        for dye, given in zip(dyes, names, strict=True):
            is_stain = is_colour(planes) and len(dyes) == 1
            name = given or ("" if is_stain else dye[0].name) or str(len(channels) + 1)
            channels[f"{name} ({len(channels) + 1})" if name in channels else name] = dye
        if len(channels) > MAX_PLANES:
            raise ScanError(file.path, f"its slide has more than {MAX_PLANES} channels", "Check the sheet.")
    return channels


def slide_stain(channels: Channels) -> Stain | None:
    """The stain that the first channel with clear spots suggests."""
    for planes in channels.values():
        if stain := likely_stain(planes[0]):
            return Stain.INVERTED if stain is Stain.ABSORBING and _is_clipped_at_zero(planes[0]) else stain
    return None


def _is_clipped_at_zero(stored: StoredImage) -> bool:
    """An inverted export with automatic contrast: its ground just touches white, and its strongest spot is black."""
    sample = thinned(stored.values)
    is_ground_at_white = np.nanmedian(sample) > WHITE_GROUND * stored.full_scale
    return bool(is_ground_at_white and (sample >= stored.full_scale).mean() < 0.5 and np.nanmin(stored.values) == 0)


def as_scans(channels: Channels, response: Response, name: str) -> dict[str, Scan]:
    """Empties ``channels`` as it goes, to save memory. Spots of equal height are no sign of saturation here."""
    return {channel: to_scan(channels.pop(channel), response, name, plateau=False) for channel in list(channels)}


def registered(scans: dict[str, Scan]) -> tuple[dict[str, Scan], float]:
    """All on the pixels of the first, and the largest shift that took."""
    (name, first), *others = scans.items()
    result = {name: first}
    largest = 0.0
    for name, scan in others:
        matrix = _alignment(first.signal, scan.signal)
        size = first.signal.shape[::-1]
        corners = np.array([[0, 0, 1], [size[0], 0, 1], [0, size[1], 1], [*size, 1]])
        shift = float(np.hypot(*(corners @ matrix.T - corners[:, :2]).T).max())
        if shift > NEGLIGIBLE_PX or scan.signal.shape != first.signal.shape:
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            signal = cv2.warpAffine(scan.signal, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
            scan = replace(scan, signal=signal, ceiling=scan.ceiling * (1 - 1e-6))
            largest = max(largest, shift)
        result[name] = scan
    return result, largest


def _dyes(planes: list[StoredImage], *, is_one_channel: bool) -> list[list[StoredImage]]:
    """Bright spots have a dye in each colour that is used. Grey, or a stain on white, is one channel."""
    samples = [thinned(plane.values).astype(float) for plane in planes]
    contrasts = np.array([sample.std() for sample in samples])
    best = int(contrasts.argmax())
    # JPEG spills red and green into blue, so blue must show more before it counts.
    used = np.flatnonzero(contrasts > DYE_CONTRAST * contrasts[best]).tolist()
    alike = all(np.corrcoef(samples[number].ravel(), samples[best].ravel())[0, 1] > SAME_IMAGE for number in used)
    if (
        is_one_channel
        or len(used) < 2
        or (alike and len(used) == 3)
        or (likely_stain(planes[best]) or Stain.FLUORESCENT).dark_spots
    ):
        is_grey = all(np.array_equal(sample, samples[best]) for sample in samples)
        return [[planes[best]] if is_grey else stained_colours(planes)[0]]
    return [[planes[number]] for number in used]


def _alignment(fixed: Array, moving: Array) -> Array:
    """The turn and shift from one channel to another, from tiles in which both show the same spots."""
    height, width = np.minimum(fixed.shape, moving.shape)
    side = min(TILE, height, width)
    pairs = []
    reach = side // 8
    for top in np.unique(np.linspace(0, height - side, min(TILES, height // side + 1)).astype(int)):
        for left in np.unique(np.linspace(0, width - side, min(TILES, width // side + 1)).astype(int)):
            first, second = (_detail(image[top : top + side, left : left + side]) for image in (fixed, moving))
            scores = cv2.matchTemplate(second, first[reach:-reach, reach:-reach], cv2.TM_CCOEFF_NORMED)
            # A lattice matches itself a pitch further on, so the nearer of two like peaks is taken.
            y, x = np.unravel_index(
                (scores - SHIFT_PENALTY * np.hypot(*(np.indices(scores.shape) - reach))).argmax(), scores.shape
            )
            if scores[y, x] > LEAST_CORRELATION and 0 < min(x, y) <= max(x, y) < 2 * reach:
                fine = [
                    (c - a) / max(2 * (2 * b - a - c), 1e-9)
                    for a, b, c in (scores[y, x - 1 : x + 2], scores[y - 1 : y + 2, x])
                ]
                pairs.append([left + side / 2, top + side / 2, x - reach + fine[0], y - reach + fine[1]])
    if not pairs:
        return np.eye(2, 3)
    places, shifts = np.hsplit(np.array(pairs), 2)
    if len(pairs) >= LEAST_TILES_FOR_TURN:
        matrix, agreeing = cv2.estimateAffinePartial2D(places.copy(), places + shifts, method=cv2.LMEDS)
        if (
            matrix is not None
            and np.abs(places @ matrix[:, :2].T - places).std(axis=0).max() > NEGLIGIBLE_PX
            and agreeing.mean() > LEAST_AGREEING
        ):
            return np.asarray(matrix)
    return np.column_stack([np.eye(2), np.median(shifts, axis=0)])


def _detail(tile: Array) -> Array:
    smooth = blur(np.nan_to_num(tile), 1.0)
    detail = smooth - blur(smooth, 8.0)
    return np.asarray(np.tanh(detail / max(3 * float(np.abs(thinned(detail, 4000)).mean()), 1e-30)))
