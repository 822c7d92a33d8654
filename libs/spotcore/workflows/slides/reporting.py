"""What the report shows of one slide."""

from itertools import pairwise
from typing import Any

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from spotcore.arrays.features import FLAGS, NORMALIZED_RATIO, RATIO
from spotcore.arrays.records import Slide
from spotcore.core.arrays import Array, robust_sd
from spotcore.core.status import Status
from spotcore.report.charts import Axis, Chart, Line, Mark
from spotcore.report.pictures import darkness, data_uri, grey_picture
from spotcore.workflows.slides.summary import feature_values, replicate_pairs

# The colours of the circles.
CLEAR = (0, 114, 178)
FAINT = (150, 160, 170)
FLAGGED = (230, 97, 0)
MOST_DOTS = 1500  # in a chart; more only make the page heavy
MOST_FLAGGED = 200  # of one slide, in the page, which says so
MAP_SIDE = 700  # px
LEAST_SIDE = 1400  # px, of the grid's picture, so that its circles can be told apart
FRACTION_BITS = 4  # OpenCV then draws to a sixteenth of a pixel


def slide_section(name: str, slide: Slide, longest: int) -> dict[str, Any]:
    """The values that the report's template needs for one slide. Its picture is at most ``longest`` px a side."""
    features = slide.features[slide.features["listed"]]
    values = feature_values(name, slide)
    by_channel = dict(list(features.groupby("channel", sort=False)))
    is_suspect = features["flags"].str.contains("neighbour_tail") | features["status"].isin(
        [Status.SATURATED, Status.OFF_GEL]
    )
    pairs = replicate_pairs(values.iloc[:, 0], are_logs=RATIO in features)
    first = by_channel[slide.channels[0]]
    flagged = _in_any_channel(is_suspect, len(by_channel))
    # The rows of a feature's channels stand together, and the list is cut between features.
    listed = features.assign(place=np.tile(np.arange(len(first)), len(by_channel)))[is_suspect]
    listed = listed[listed["place"].isin(np.flatnonzero(flagged)[:MOST_FLAGGED])].sort_values("place", kind="stable")
    return {
        "name": name,
        "slide": slide,
        "blocks": first["block"].nunique(),
        "features": len(first),
        "found": _in_any_channel(features["status"] != Status.BELOW_DETECTION, len(by_channel)).mean(),
        "counts": {
            "saturated": _in_any_channel(features["status"] == Status.SATURATED, len(by_channel)).sum(),
            **{flag: _in_any_channel(features["flags"].str.contains(flag), len(by_channel)).sum() for flag in FLAGS},
        },
        "picture": data_uri(_grid_picture(slide, first, flagged, longest), longest),
        "maps": [
            _map(f"{title}, {channel!s}" if len(by_channel) > 1 else title, table, column, slide)
            for channel, table in by_channel.items()
            for title, column in (("Signal", "signal"), ("Background", "background"))
        ],
        "flagged": listed.to_dict("records"),
        "flagged_count": flagged.sum(),
        "listed_count": min(flagged.sum(), MOST_FLAGGED),
        "replicate_sd": robust_sd(np.diff(pairs).ravel()) / np.sqrt(2) if len(pairs) > 2 else np.nan,
        "charts": [
            *([_agreement(pairs)] if len(pairs) > 2 else []),
            *([_ratio_plot(first, by_channel)] if RATIO in features else []),
        ],
    }


def _in_any_channel(holds: pd.Series, channels: int) -> Array:
    """One answer for each feature, from rows that come one channel after another."""
    return np.asarray(holds.to_numpy().reshape(channels, -1).any(axis=0))


def _grid_picture(slide: Slide, table: pd.DataFrame, flagged: Any, longest: int) -> Image.Image:
    height, width = slide.preview.shape
    zoom = float(np.clip(max(height, width), LEAST_SIDE, longest)) / max(height, width)
    resized = cv2.resize(
        slide.preview, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    )
    pixels = np.array(grey_picture(darkness(resized)))
    scale = zoom / slide.preview_step
    circles = np.c_[
        (table[["x", "y"]] + 0.5) * scale - 0.5, table["diameter"].fillna(slide.pitch.min() / 2) / 2 * scale + 0.5
    ]
    alarmed = flagged | table["flags"].str.contains("grid_doubtful").to_numpy()
    faint = table["status"] == Status.BELOW_DETECTION
    for (x, y, radius), alarm, dim in zip(
        (circles * 2**FRACTION_BITS).astype(int).tolist(), alarmed, faint, strict=True
    ):
        cv2.circle(pixels, (x, y), radius, FLAGGED if alarm else FAINT if dim else CLEAR, 1, cv2.LINE_AA, FRACTION_BITS)
    for block, (x, y) in (table.groupby("block")[["x", "y"]].first() * scale).iterrows():
        place = round(x - 0.5 * scale * slide.pitch[0]), round(y - 0.6 * scale * slide.pitch[1])
        cv2.putText(pixels, str(block), place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, CLEAR, 1, cv2.LINE_AA)
    return Image.fromarray(pixels)


def _map(title: str, table: pd.DataFrame, column: str, slide: Slide) -> dict[str, Any]:
    known = table.dropna(subset=column)
    low, high = known[column].quantile([0.02, 0.98])
    # Four pixels to a pitch, so that the features tile their blocks.
    places = np.rint((known[["x", "y"]] - known[["x", "y"]].min()).to_numpy() / slide.pitch.min() * 4).astype(int) + 3
    image = np.zeros(places.max(axis=0, initial=0)[::-1] + 4, np.uint8)
    image[places[:, 1], places[:, 0]] = 1 + 254 * ((known[column] - low) / (high - low or 1)).clip(0, 1)
    image = cv2.dilate(image, np.ones((4, 4), np.uint8))
    coloured = np.where(image[..., None] > 0, cv2.applyColorMap(image, cv2.COLORMAP_VIRIDIS)[..., ::-1], np.uint8(255))
    zoom = max(MAP_SIDE // max(image.shape), 1)
    picture = Image.fromarray(coloured).resize((zoom * image.shape[1], zoom * image.shape[0]), Image.Resampling.NEAREST)
    return {"title": title, "low": low, "high": high, "picture": data_uri(picture, MAP_SIDE)}


def _agreement(pairs: pd.DataFrame) -> Chart:
    shown = pairs[:: -(-len(pairs) // MOST_DOTS)]
    span = [shown.to_numpy().min(), shown.to_numpy().max()]
    marks = [Mark(x, y, "plain", str(name)) for name, (x, y) in zip(shown.index, shown.to_numpy(), strict=True)]
    axes = Axis.around("First replicate, log₂", span), Axis.around("Second replicate, log₂", span)
    return Chart("Agreement of replicates", *axes, marks, lines=[Line(span[0], span[0], span[1], span[1], "down")])


def _ratio_plot(table: pd.DataFrame, channels: dict[Any, pd.DataFrame]) -> Chart:
    level = np.mean([np.log2(rows["signal"].clip(lower=1e-30)) for rows in channels.values()], axis=0)
    shown = table.assign(level=level)[table["normalizing"]].sort_values("level")
    shown = shown[:: max(-(-len(shown) // MOST_DOTS), 1)]
    marks = [Mark(x, y, "plain", name) for x, y, name in shown[["level", RATIO, "id"]].to_numpy()]
    trend = np.c_[shown["level"], shown[RATIO] - shown[NORMALIZED_RATIO]][:: max(len(shown) // 40, 1)].tolist()
    lines = [Line(a[0], a[1], b[0], b[1], "up") for a, b in pairwise(trend)]
    axes = Axis.around("Mean log₂ signal", list(shown["level"])), Axis.around("log₂ red over green", list(shown[RATIO]))
    return Chart("Ratios, and the loess trend that is taken off", *axes, marks, lines=lines)
