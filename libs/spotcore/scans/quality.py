"""Checks of a scan's quality, alone and beside the other scans of its study."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spotcore.core.arrays import thinned
from spotcore.core.files import file_hash
from spotcore.core.findings import Finding
from spotcore.scans.colour import read_colours
from spotcore.scans.damage import damaged_pixels, describe_damage
from spotcore.scans.scan import Scan, colours_read
from spotcore.scans.stain import Response, Stain, likely_stain
from spotcore.scans.stored import COLOURS

FEW_LEVELS = 100  # grey levels; with fewer, faint spots are only a step or two high
LOW_RANGE_SHARE = 0.05  # of the full scale; more gain would lift faint spots out of the scanner's noise
SIZE_TOLERANCE = 0.2  # the log of a scan's area over the median; cropping by hand changes it less


@dataclass(frozen=True)
class ScanCheck:
    """What is known of a scan's file before it is analysed.

    Attributes
    ----------
    sha256 : str
        Of the file.
    pixels_sha256 : str
        Of its values: the same for one scan saved in two lossless formats.
    shape : tuple of int
        Rows and columns.
    bits, levels : int
        The stated depth, and the number of grey levels in use.
    range_share : float
        The share of the full scale in use.
    pixel_size_um, pixel_height_um : float or None
        The width and height of a pixel, in micrometres.
    lossy : bool
        Whether its compression changed the values.
    likely_stain : Stain or None
        None if it shows no clear spots.
    colours : tuple of str
        Those that show the stain, the strongest first; none for a grey scan.
    damage : str
        Where it is garbled or blank, in words.
    damaged_share : float
        The share of the pixels that are.
    """

    sha256: str
    pixels_sha256: str
    shape: tuple[int, int]
    bits: int
    levels: int
    range_share: float
    pixel_size_um: float | None
    lossy: bool
    likely_stain: Stain | None
    pixel_height_um: float | None = None
    colours: tuple[str, ...] = ()
    damage: str = ""
    damaged_share: float = 0.0

    def colours_read(self, response: Response | None) -> tuple[str, ...]:
        """The colours that are read with this stain or calibration."""
        return self.colours[: colours_read(len(self.colours), response)]


def check_scan(path: Path, colour: str | None = None) -> ScanCheck:
    """What a file says of its quality. ``colour`` chooses one colour of a colour scan."""
    planes = read_colours(path, colour)
    damaged = damaged_pixels(planes)
    stored = planes[0]
    values = stored.values
    if values.dtype.kind == "u" and values.itemsize <= 2:
        used_levels = np.flatnonzero(np.bincount(values.ravel()))
        content = values.astype("<u2")
    else:
        used_levels = np.unique(thinned(values, 1_000_000))
        content = values.astype("<f4")
        used_levels = used_levels[np.isfinite(used_levels)].astype(float)
    top = stored.full_scale if values.dtype.kind == "f" else stored.highest or 2.0 ** min(stored.bits, 16) - 1
    return ScanCheck(
        sha256=file_hash(path),
        pixels_sha256=hashlib.sha256(np.ascontiguousarray(content).data).hexdigest(),
        shape=(values.shape[0], values.shape[1]),
        bits=stored.bits,
        levels=len(used_levels),
        range_share=min(float(np.ptp(used_levels)) / top, 1.0) if len(used_levels) else 0.0,
        pixel_size_um=stored.pixel_size_um,
        lossy=stored.lossy,
        likely_stain=likely_stain(stored),
        pixel_height_um=stored.pixel_sides_um[1],
        colours=tuple(plane.name for plane in planes if plane.name),
        damage="" if damaged is None else describe_damage(damaged),
        damaged_share=0.0 if damaged is None else float(damaged.mean()),
    )


def reading_findings(checks: Mapping[str, ScanCheck], responses: Sequence[Response]) -> Iterator[Finding]:
    """What was masked, and which colours were read. ``checks`` go by the name that the user knows."""
    by_colours: dict[str, list[str]] = {}
    for (name, check), response in zip(checks.items(), responses, strict=True):
        if check.damage:
            yield Finding(_damage_words(check.damage), (name,))
        if colours := check.colours_read(response):
            by_colours.setdefault(_colour_words(colours), []).append(name)
    yield from (Finding(text, tuple(names)) for text, names in by_colours.items())


def reading_notes(scan: Scan) -> list[str]:
    """What was masked in a scan that has been read, and which colours were used, in sentences."""
    notes = damage_notes(scan)
    if scan.colours:
        notes.append(_colour_words(scan.colours))
    return notes


def damage_notes(scan: Scan) -> list[str]:
    """A sentence on what was masked, if anything was."""
    return [] if scan.damaged is None else [_damage_words(describe_damage(scan.damaged))]


def _damage_words(places: str) -> str:
    return f"Garbled or blank at {places}. That part was masked, and spots in it are not measured. Export it again."


def _colour_words(colours: Sequence[str]) -> str:
    if len(colours) == 1:
        return f"A colour scan, of which {colours[0]} was read."
    *others, last = (colour for colour in COLOURS if colour in colours)
    return f"A colour scan, of which {', '.join(others)} and {last} were read as one. To read one alone, give --colour."


def scan_findings(checks: Mapping[str, ScanCheck]) -> Iterator[Finding]:
    """What the scans' files say against them. ``checks`` go by the name that the user knows."""
    usual_area = float(np.median([np.prod(check.shape) for check in checks.values()]))
    usual_pixel = Counter(_pixel_size(check) for check in checks.values()).most_common(1)[0][0]
    tests = {
        "Saved with lossy compression, which distorts faint spots. Use the scanner's own TIFF if you have it.": (
            lambda check: check.lossy
        ),
        "Only 8 bits deep, so faint and strong spots cannot both be measured well. Scan at 16 bits.": (
            lambda check: check.bits <= 8
        ),
        f"Fewer than {FEW_LEVELS} grey levels are used. Scan with more gain, and do not edit the image.": (
            lambda check: check.levels < FEW_LEVELS
        ),
        f"Less than {LOW_RANGE_SHARE:.0%} of the file's range is used. Scan with more gain.": (
            lambda check: check.range_share < LOW_RANGE_SHARE
        ),
        "The size differs from that of the other scans. The warp allows for it; check the overlay.": (
            lambda check: abs(np.log(np.prod(check.shape) / usual_area)) > SIZE_TOLERANCE
        ),
        "The pixel size differs from that of the other scans. The warp and the normalisation allow for it.": (
            lambda check: None not in (_pixel_size(check), usual_pixel) and _pixel_size(check) != usual_pixel
        ),
    }
    for text, applies in tests.items():
        if names := tuple(name for name, check in checks.items() if applies(check)):  # type: ignore[no-untyped-call]
            yield Finding(text, names)


def _pixel_size(check: ScanCheck) -> tuple[int, int] | None:
    if check.pixel_size_um is None:
        return None
    return round(check.pixel_size_um), round(check.pixel_height_um or check.pixel_size_um)
