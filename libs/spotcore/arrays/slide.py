"""From the channels of one slide to a row for every feature and channel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import cv2
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spotcore.arrays.channels import as_scans, read_channels, registered, slide_stain
from spotcore.arrays.ellipses import RADIUS, SHEAR, STRETCH, Ellipses, fit_ellipses
from spotcore.arrays.features import feature_table, red_and_green, with_ratios
from spotcore.arrays.grid import Grid, find_grids
from spotcore.arrays.layout import Layout
from spotcore.arrays.pixels import STATISTICS, cut_patches, mark_spots, spot_statistics
from spotcore.arrays.placing import orientation_of
from spotcore.arrays.records import DEFAULT_SEGMENTER, GridGuide, Slide, SlideFile
from spotcore.arrays.segmenters import SEGMENTERS, Cutouts, Segmenter
from spotcore.core.arrays import Array, thinned
from spotcore.core.errors import PluginError, ScanError
from spotcore.core.threads import in_parallel, serial_blas
from spotcore.imaging.filters import shrink
from spotcore.scans.quality import damage_notes
from spotcore.scans.scan import Scan, as_scan
from spotcore.scans.square import square_pixels
from spotcore.scans.stain import Response, Stain

PATCH_PITCHES = 1.1  # the side of a patch: room for a spot that lies off its place
BATCH_SPOTS = (
    800  # a batch learns its own usual outline, as pins differ; from fewer, twin blocks would differ by chance
)
STRAY_SHIFTS = 6.0  # times the median shift from the grid; printing does not scatter so far
LEAST_STRAY = 0.24  # pitches
MOST_STRAY = 0.45  # pitches
PREVIEW_PIXELS = 10_000_000  # at most; as much as a report shows


@dataclass(frozen=True, eq=False)
class Segmented:
    """The pixels that belong to each spot of a batch."""

    corners: Array  # of the patches
    masks: Array
    circles: Array  # x, y and the longer radius


def read_slide(files: Sequence[SlideFile], response: Response | None, name: str) -> dict[str, Scan]:
    """One slide's channels as signal, by name. Without a ``response``, the stain is chosen from the images."""
    channels = read_channels(files)
    return as_scans(channels, response or slide_stain(channels) or Stain.FLUORESCENT, name)


@serial_blas
def measure_slide(
    channels: Mapping[str, Scan | ArrayLike] | Scan | ArrayLike,
    layout: Layout | None = None,
    *,
    segmenter: str | Segmenter = DEFAULT_SEGMENTER,
    guide: GridGuide | None = None,
) -> Slide:
    """Find the grid on a slide, choose each spot's pixels, and measure them.

    Parameters
    ----------
    channels : Scan, 2-D array_like, or a mapping of them by channel name
        Signal, with bright spots.
    layout : Layout, optional
        What was printed where. By default the blocks are found on the image.
    segmenter : str or Segmenter
        How a spot's pixels are chosen.
    guide : GridGuide, optional
        The grid of another scan of the run, and features that the user has placed.

    Returns
    -------
    Slide
        Its ``features`` have a row for each position and channel.

    Raises
    ------
    ScanError
        If the image is blank, shows no grid, or does not fit the layout.
    PluginError
        If no such segmenter is installed.

    Examples
    --------
    >>> import spotcore
    >>> from spotcore.synth.slide import SlidePlan, make_slide
    >>> image = make_slide(SlidePlan(spots=(8, 10))).images[0]
    >>> slide = spotcore.measure_slide(image)
    >>> print(slide.features["row"].max(), slide.features["column"].max())
    8 10
    """
    method = SEGMENTERS.load(segmenter) if isinstance(segmenter, str) else segmenter
    named = channels if isinstance(channels, Mapping) else {"1": channels}
    stored = {name: as_scan(scan, plateau=False) for name, scan in named.items()}
    damage = [f"Channel {name}: {note}" for name, scan in stored.items() for note in damage_notes(scan)]
    stored_rows = len(next(iter(stored.values())).signal)
    scans, shift = registered({name: _squared(stored.pop(name)) for name in named})
    first = next(iter(scans.values()))
    together, notes = combined(scans)
    notes += damage
    stretch = len(together) / stored_rows
    grids = find_grids(together, layout, first.name, _stretched(guide or GridGuide(), stretch))
    grid = grids[0]
    by_channel: dict[str, list[pd.DataFrame]] = {name: [] for name in scans}
    for number, copy in enumerate(grids, 1):
        tables, copy_notes = _measure(scans, together, copy, method)
        notes += copy_notes
        for name, table in tables.items():
            by_channel[name].append(table.assign(channel=name, **({"copy": number} if len(grids) > 1 else {})))
    features = pd.concat(
        [table for tables_of_channel in by_channel.values() for table in tables_of_channel], ignore_index=True
    )
    if shift:
        notes.append(f"The channels lay up to {shift:.1f} px apart, and were registered.")
    if len(grids) > 1:
        notes.append(f"The scan holds {len(grids)} copies of the layout, numbered in reading order.")
    upright = grid.steps @ orientation_of(grid.steps).T
    if not np.array_equal(upright, grid.steps):
        notes.append(f"The scan is {'mirrored' if np.linalg.det(grid.steps) < 0 else 'turned'} against the layout.")
    if stretch != 1:
        features["y"] = (features["y"] + 0.5) / stretch - 0.5
        together = cv2.resize(together, (together.shape[1], stored_rows))
    step = int(np.ceil(np.sqrt(together.size / PREVIEW_PIXELS)))
    width_um, height_um = _pixel_sides(first, grid)
    return Slide(
        features=features,
        channels=list(scans),
        pitch=grid.pitch / [1, stretch],
        degrees=float(np.degrees(np.arctan2(upright[1, 0] - upright[0, 1], np.trace(upright)))),
        pixel_size_um=width_um,
        pixel_height_um=height_um,
        stain=str(first.stain),
        notes=notes,
        preview=together if step == 1 else shrink(together, step),
        preview_step=step,
        steps=grid.steps,
        doubts=[copy.doubt for copy in grids],
    )


def _measure(
    scans: Mapping[str, Scan], together: Array, grid: Grid, segmenter: Segmenter
) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """The features of one copy of the layout by channel, and notes."""
    batches = list(in_parallel(lambda rows: _segment(together, grid, rows, segmenter), _batches(grid)))
    circles = np.concatenate([batch.circles for batch in batches])
    taken = np.zeros(together.shape, bool)
    mark_spots(taken, circles)
    tables = {
        name: feature_table(grid, circles, _statistics(scan, taken, batches), scan) for name, scan in scans.items()
    }
    pair = red_and_green(list(scans))
    return with_ratios(tables, *pair) if pair else (tables, [])


def _stretched(guide: GridGuide, stretch: float) -> GridGuide:
    """With its places in square pixels."""
    xy = None if guide.xy is None else guide.xy * [1, stretch]
    pins = None if guide.pins is None else guide.pins.assign(y=(guide.pins["y"] + 0.5) * stretch - 0.5)
    return replace(guide, xy=xy, pins=pins)


def _squared(scan: Scan) -> Scan:
    """Spots are round, and a layout's pitches hold, only in square pixels."""
    signal, _ = square_pixels(scan.signal, scan.pixel_size_um, scan.pixel_height_um)
    if signal is scan.signal:
        return scan
    # Between two clipped pixels, rounding must not bring a value below the ceiling.
    return replace(scan, signal=signal, ceiling=scan.ceiling * (1 - 1e-6))


def combined(scans: Mapping[str, Scan]) -> tuple[Array, list[str]]:
    """The sum of the channels, each by its contrast, and a note for each that is blank."""
    spans = {name: np.ptp(np.nanquantile(thinned(scan.signal, 30_000), [0.02, 0.998])) for name, scan in scans.items()}
    used = [name for name, scan in scans.items() if spans[name] > 0 or np.nanmax(scan.signal) > np.nanmin(scan.signal)]
    if not used:
        raise ScanError(next(iter(scans.values())).name, "it is blank", "Check the scan.")
    total = scans[used[0]].signal
    for name in used[1:]:
        total = cv2.scaleAdd(scans[name].signal, float((spans[used[0]] or 1) / (spans[name] or 1)), total)
    if np.isnan(total.min()):
        total = np.nan_to_num(total, nan=float(np.nanmedian(thinned(total))))
    return np.ascontiguousarray(total), [f"The channel {name} is blank." for name in scans if name not in used]


def _segment(image: Array, grid: Grid, rows: slice, segmenter: Segmenter) -> Segmented:
    pitch = float(grid.pitch.min())
    positions = grid.positions.iloc[rows]
    places = np.c_[positions["x"], positions["y"]]
    side = max(round(PATCH_PITCHES * pitch), 5)
    corners = np.rint(places - (side - 1) / 2).astype(np.int64)
    patches = np.empty((len(places), side, side), np.float32)
    cut_patches(image, corners, patches)
    ellipses = fit_ellipses(patches, places - corners, positions["empty"].to_numpy(), pitch)
    cutouts = Cutouts(patches, _off_dust(ellipses, places - corners, pitch))
    masks = np.array(segmenter.segment(cutouts), bool)
    shapes = cutouts.ellipses.shapes
    if masks.shape != patches.shape:
        raise PluginError(type(segmenter).__name__, "its masks do not fit the patches", "Use another segmenter.")
    if (empty := ~masks.any(axis=(1, 2))).any():  # a blank is measured all the same
        masks[empty] = cutouts.distances[empty] <= cutouts.ellipses.usual_radius
    longer = shapes[:, RADIUS] / np.sqrt(np.maximum(1 - np.hypot(shapes[:, STRETCH], shapes[:, SHEAR]), 0.3))
    return Segmented(corners, masks, np.c_[shapes[:, :2] + corners, longer])


def _off_dust(ellipses: Ellipses, places: Array, pitch: float) -> Ellipses:
    """An outline that has left its place far more than the others has found a speck or a comet, and is put back."""
    shifts = np.hypot(*(ellipses.shapes[:, :2] - places).T)
    has_strayed = shifts > np.clip(STRAY_SHIFTS * np.median(shifts), LEAST_STRAY * pitch, MOST_STRAY * pitch)
    shapes = ellipses.shapes.copy()
    shapes[has_strayed, :2] = places[has_strayed]
    shapes[has_strayed, RADIUS] = ellipses.usual_radius
    shapes[has_strayed, STRETCH : SHEAR + 1] = 0
    return replace(ellipses, shapes=shapes)


def _batches(grid: Grid) -> list[slice]:
    """Whole blocks where they are small, and equal parts of large ones."""
    count = len(grid.positions)
    starts = [0]
    for end in np.cumsum(grid.layout.blocks["rows"] * grid.layout.blocks["columns"]):
        if end == count or min(end - starts[-1], count - end) >= BATCH_SPOTS:
            parts = max((end - starts[-1]) // BATCH_SPOTS, 1)
            starts += np.linspace(starts[-1], end, parts + 1)[1:].astype(int).tolist()
    return [slice(*ends) for ends in pairwise(starts)]


def _statistics(scan: Scan, taken: Array, batches: list[Segmented]) -> pd.DataFrame:
    signal = np.ascontiguousarray(scan.signal)

    def work(batch: Segmented) -> Array:
        table = np.full((len(batch.masks), len(STATISTICS)), np.nan)
        spot_statistics(
            signal, float(np.float32(scan.ceiling)), taken, batch.corners, batch.masks, batch.circles, table
        )
        return table

    return pd.DataFrame(np.concatenate(list(in_parallel(work, batches))), columns=STATISTICS)


def _pixel_sides(scan: Scan, grid: Grid) -> tuple[float | None, float | None]:
    """The width and height in micrometres: the file's, or else what the layout's pitches make them."""
    if scan.pixel_size_um or not grid.layout.has_geometry:
        return scan.pixel_size_um, scan.pixel_height_um or scan.pixel_size_um
    width, height = grid.layout.blocks[["pitch_x", "pitch_y"]].max().to_numpy() / grid.pitch
    return float(width), float(height)
