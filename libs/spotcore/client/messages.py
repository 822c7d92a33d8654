"""The library's type for each message, and what a message must be like to become one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from spotcore.arrays.layout import GEOMETRY, PLACE, Layout
from spotcore.arrays.records import GridGuide, Slide, SlideFile
from spotcore.core.arrays import Array
from spotcore.core.errors import LimitError
from spotcore.gels.records import PARAMETERS, Detection, FootprintFit, Footprints, Measured
from spotcore.imaging.frame import NO_MARGINS, Frame
from spotcore.matching.warp import LANDMARK_COLUMNS, Warp
from spotcore.patches.records import SpotFits
from spotcore.scans.quality import ScanCheck, check_scan
from spotcore.scans.stain import Calibration, Response, Stain
from spotcore.scans.stored import MIN_SIDE, check_size
from spotcore.stats.classification import Discrimination
from spotcore.stats.conventional import Conventional
from spotcore.stats.pca import Components
from spotcore.study.engine import Fused, ScanHandle, Survey, Warped
from spotcore.texture.svm import Svm

# These bound the time and memory of one call; docs/limits.md lists them.
MAX_ROWS = 100_000
MAX_LANDMARKS = 1000
MAX_NODES = 256  # along one axis of a warp
# Values past these come from no real scan, and would overflow the compiled loops.
LEAST_PITCH_PX = 2
FARTHEST_PX = 1e6
FARTHEST_POINT = 1e12  # spot lists may be in any unit
FARTHEST_BLOCK_UM = 1e7
LARGEST_SIGNAL = 1e15
LARGEST_LOG_SIGMA = 7  # a sigma of about 1,000 px, or a thousandth of one
# A warp must be one that can be interpolated and inverted.
MIN_NODES = 4  # a cubic needs so many
CLOSEST_NODES_PX = 0.01
CONFIDENCE_ROUNDING = 0.001  # how far past 0 or 1 it may lie
SMALLEST_AREA_RATIO = 1e-4
LARGEST_AREA_RATIO = 1e4
LARGEST_ASPECT_CHANGE = 100
TABLE_MESSAGES = {
    *("Points", "Landmarks", "Pairs", "Shapes", "Spots", "Dropped", "SpotParameters", "SpotFlags"),
    *("TrueSpots", "TrueFeatures", "LayoutFeatures", "LayoutBlocks", "Features", "Pins"),
    *("Trials", "ComponentFigures", "PermutedFigures", "Samples", "Differential"),
}


@dataclass(frozen=True)
class Conversion:
    """Between one kind of message and its type in the library.

    Attributes
    ----------
    from_fields
        Makes the value from a table, or from a dictionary of all fields. It raises ValueError for impossible ones.
    to_fields
        Gives a table, a dictionary or an object with an attribute for each field.
    """

    from_fields: Callable[[Any], Any]
    to_fields: Callable[[Any], Any] = lambda value: value


def check_rows(subject: str, count: int, most: int = MAX_ROWS) -> None:
    """Raise `LimitError`, naming ``subject``, if ``count`` is more than one call may hold."""
    if count > most:
        raise LimitError(subject, f"{count:,} is past the limit of {most:,} for one call", "Send them in parts.")


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _record(kind: Callable[..., Any]) -> Conversion:
    return Conversion(lambda fields: kind(**fields))


def _places(columns: list[str], most: int) -> Conversion:
    def from_fields(table: pd.DataFrame) -> Array:
        check_rows("positions", len(table), most)
        _require((table[columns].abs() < FARTHEST_POINT).all(axis=None), "a position is not a number")
        return np.array(table[columns], order="C")

    return Conversion(
        from_fields, lambda rows: pd.DataFrame(np.reshape(rows, (-1, len(columns))), columns=columns, dtype=float)
    )


def _shapes(table: pd.DataFrame) -> Array:
    """Compiled loops trust these, so they are bounded here."""
    check_rows("shapes", len(table))
    _require((table[["x", "y"]].abs() < FARTHEST_PX).all(axis=None), "a position is far beyond any image")
    _require(
        (table[["log_sigma_x", "log_sigma_y"]].abs() < LARGEST_LOG_SIGMA).all(axis=None), "a sigma is not one of a spot"
    )
    _require(np.isfinite(table).all(axis=None), "a parameter is not a number")
    return np.array(table.reindex(columns=PARAMETERS, fill_value=0.0), order="C")


def _response(fields: dict[str, Any]) -> Response | None:
    if len(fields["stored"]) or len(fields["levels"]):
        _require(
            len(fields["stored"]) == len(fields["levels"]) and not fields["stain"], "a stain or a whole table is needed"
        )
        return Calibration.of(fields["stored"], fields["levels"], "calibration")
    return Stain.named(fields["stain"]) if fields["stain"] else None


def _scan(fields: dict[str, Any]) -> ScanHandle:
    _require(fields["file"], "it has no file")
    colour = fields["colour"] or None
    response = fields["response"] or check_scan(fields["file"], colour).likely_stain or Stain.FLUORESCENT
    return ScanHandle(fields["file"], response, colour)


def _frame(fields: dict[str, Any]) -> Frame:
    rows, columns = fields["scan_shape"].tolist()
    check_size("frame", rows, columns)
    left, top, right, bottom = fields["margins"].tolist() or NO_MARGINS
    frame = Frame((rows, columns), fields["exact_binning"] or fields["binning"] or 1, (left, top, right, bottom))
    _require(max(map(abs, frame.margins)) < FARTHEST_PX, "a margin is far beyond any image")
    check_size("frame", *frame.extent)
    _require(1 <= frame.binning <= min(frame.extent) // MIN_SIDE, "its binning leaves too few pixels")
    return frame


def _frame_fields(frame: Frame) -> dict[str, Any]:
    whole = round(frame.binning)
    return {**vars(frame), "binning": whole, "exact_binning": 0 if whole == frame.binning else frame.binning}


def _fused(fields: dict[str, Any]) -> Fused:
    frame = fields["frame"]
    signal = fields["signal"].astype(np.float32)
    saturated = np.zeros(signal.shape, bool) if fields["saturated"] is None else fields["saturated"].astype(bool)
    _require(signal.shape == saturated.shape == frame.shape, f"its frame has {frame.shape} pixels")
    _require(not (np.abs(signal) > LARGEST_SIGNAL).any() and np.isfinite(signal).any(), "it is not a signal")
    return Fused(frame, signal, saturated)


def _footprints(fields: dict[str, Any]) -> Footprints:
    """Compiled loops trust the boxes, so they are bounded here."""
    types = {"boxes": np.int64, "values": np.float32, "centres": float, "sigmas": float, "common": np.float32}
    footprints = Footprints(**fields | {name: fields[name].astype(kind) for name, kind in types.items()})
    count = len(footprints.heights)
    check_rows("footprints", count)
    boxes = footprints.boxes
    _require(count and boxes.shape == (count, 4), "it lacks a box for each height")
    _require(footprints.centres.shape == footprints.sigmas.shape == (count, 2), "it lacks centres or sigmas")
    _require(footprints.common.shape == footprints.frame.shape, f"its frame has {footprints.frame.shape} pixels")
    room = np.array(footprints.frame.shape[::-1]) - boxes[:, :2]
    _require(((boxes[:, :2] >= 0) & (boxes[:, 2:] > 0) & (boxes[:, 2:] <= room)).all(), "a box leaves the frame")
    _require(footprints.values.shape == (footprints.starts[-1],), "its values do not fill its boxes")
    _require(np.isfinite(np.r_[footprints.values, footprints.heights]).all(), "a value is not a number")
    _require((np.abs(footprints.centres) < FARTHEST_PX).all(), "a position is far beyond any image")
    _require((np.abs(np.log(footprints.sigmas)) < LARGEST_LOG_SIGMA).all(), "a sigma is not one of a spot")
    _require(footprints.spread.shape == (4,) and (footprints.spread > 0).all(), "its spread is not four sizes")
    return footprints


def _image(fields: dict[str, Any]) -> ScanHandle | Fused:
    image: ScanHandle | Fused = fields["scan"] or fields["fused"]
    _require(image, "it is neither a scan nor a fused image")
    return image


def _warp(fields: dict[str, Any]) -> Warp:
    x = fields["x"]
    y = fields["y"]
    for axis in (x, y):
        _require(
            MIN_NODES <= len(axis) <= MAX_NODES and (np.diff(axis) > CLOSEST_NODES_PX).all(),
            "its nodes do not rise, or are too few or many",
        )
    positions = fields["positions"].reshape(len(y), len(x), 2)
    confidences = fields["confidences"].reshape(len(y), len(x))
    _require(max(np.abs(values).max() for values in (x, y, positions)) < FARTHEST_PX, "it reaches far beyond any image")
    _require((np.abs(confidences - 0.5) < 0.5 + CONFIDENCE_ROUNDING).all(), "a confidence is no probability")
    warp = Warp(x, y, positions, confidences, fields["score"])
    _require(SMALLEST_AREA_RATIO < abs(np.linalg.det(warp.linear)) < LARGEST_AREA_RATIO, "it collapses the gel")
    _require(np.linalg.cond(warp.linear) < LARGEST_ASPECT_CHANGE, "it collapses the gel")
    return warp


def _layout(fields: dict[str, Any]) -> Layout:
    features = fields["features"]
    blocks = fields["blocks"]
    features = features.reindex(columns=list(dict.fromkeys([*PLACE, "id", "name", *features])), fill_value="")
    if blocks is not None:
        _require(
            blocks["block"].is_unique and (blocks[["rows", "columns"]] > 0).all(axis=None),
            "a block is empty or listed twice",
        )
        blocks = blocks.set_index("block").reindex(columns=GEOMETRY)
        _require(not (blocks.abs() > FARTHEST_BLOCK_UM).any(axis=None), "a block is beyond any slide")
    return Layout.of(
        features.astype(dict.fromkeys(PLACE, int)).drop(columns=["listed", "empty"], errors="ignore"), blocks
    )


def _guide(fields: dict[str, Any]) -> GridGuide:
    guide = GridGuide(**fields)
    if guide.steps is not None:
        _require(guide.steps.shape == (2, 2) and np.abs(guide.steps).max() < FARTHEST_PX, "its steps are not 2 x 2")
        _require(np.linalg.svd(guide.steps, compute_uv=False).min() > LEAST_PITCH_PX, "its steps are too short")
    if guide.xy is not None:
        _require(guide.xy.shape[1:] == (2,) and (np.abs(guide.xy) < FARTHEST_PX).all(), "a position is not a number")
    if guide.pins is not None:
        _require((guide.pins[["copy", *PLACE, "x", "y"]].abs() < FARTHEST_PX).all(axis=None), "a pin is not a number")
    return guide


def _check(fields: dict[str, Any]) -> ScanCheck:
    stain = fields["likely_stain"] and Stain(fields["likely_stain"])
    return replace(
        ScanCheck(**fields), shape=tuple(fields["shape"].tolist()), likely_stain=stain, colours=tuple(fields["colours"])
    )


CONVERSIONS = {
    **{kind.__name__: _record(kind) for kind in (Survey, Warped, Detection, Measured, FootprintFit, SpotFits, Slide)},
    **{kind.__name__: _record(kind) for kind in (Components, Conventional, Discrimination)},
    "Machine": _record(Svm),
    "Points": _places(["x", "y"], MAX_ROWS),
    "Landmarks": _places(LANDMARK_COLUMNS, MAX_LANDMARKS),
    "Shapes": Conversion(_shapes, lambda shapes: pd.DataFrame(shapes, columns=PARAMETERS)),
    "Response": Conversion(
        _response, lambda response: {"stain": str(response)} if isinstance(response, str) else response
    ),
    "Scan": Conversion(_scan, lambda scan: {"file": scan.path, "response": scan.response, "colour": scan.colour}),
    "Frame": Conversion(_frame, _frame_fields),
    "Footprints": Conversion(_footprints),
    "Fused": Conversion(_fused),
    "Image": Conversion(_image, lambda image: {"fused" if isinstance(image, Fused) else "scan": image}),
    "Warp": Conversion(_warp, lambda warp: {**vars(warp), "confidences": warp.confidences.ravel()}),
    "Layout": Conversion(
        _layout,
        lambda layout: {"features": layout.features, "blocks": layout.blocks.rename_axis("block").reset_index()},
    ),
    "GridGuide": Conversion(_guide),
    "ScanCheck": Conversion(_check),
    "SlideFile": Conversion(
        lambda fields: SlideFile(fields["file"].absolute(), fields["channel"]),
        lambda file: {"file": file.path, "channel": file.channel},
    ),
}
