"""What the report shows of one slide."""

import json
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from spotcore.arrays.records import NORMALIZED_RATIO, RATIO, Slide
from spotcore.core.arrays import Array, robust_sd
from spotcore.core.status import Status
from spotcore.report.charts import Axis, Chart, Line, Mark
from spotcore.report.pictures import darkness, data_uri
from spotcore.workflows.slides.edits import ARRAY_EDITS_FORMAT, ArrayEdits
from spotcore.workflows.slides.summary import Summary, replicate_pairs, sample_names

MOST_DOTS = 1500  # in a chart; more only make the page heavy
MAP_SIDE = 700  # px
MOST_ROWS = 150_000  # features that the page holds, of all slides together
SHOWN = ["block", "row", "column", "id", "name", "role", "channel", "x", "y", "diameter", "signal", "signal_se"]
SHOWN += ["background", "status", "flags", "dilution", "copy", NORMALIZED_RATIO]


def slide_section(name: str, slide: Slide, longest: int, *, has_charts: bool = True) -> dict[str, Any]:
    """The values that the report's template needs for one slide. Its picture is at most ``longest`` px a side."""
    features = slide.features[slide.features["listed"]]
    by_channel = dict(list(features.groupby("channel", sort=False)))
    first = by_channel[slide.channels[0]]
    pairs = replicate_pairs(first)
    charts = []
    maps = []
    if has_charts:
        if len(pairs) > 2:
            charts.append(_agreement(pairs))
        if RATIO in features:
            charts.append(_ratio_plot(first, by_channel))
        maps = [
            _map(f"{title}, {channel!s}" if len(by_channel) > 1 else title, table, column, slide)
            for channel, table in by_channel.items()
            for title, column in (("Signal", "signal"), ("Background", "background"))
        ]
    is_found = ~features["status"].isin([Status.BELOW_DETECTION, Status.OFF_GEL])
    return {
        "name": name,
        "channels": slide.channels,
        "pitch": float(slide.pitch.min()),
        "degrees": slide.degrees,
        "doubts": slide.doubts,
        "size": [slide.preview_step * side for side in slide.preview.shape[::-1]],
        "picture": _picture(slide.preview, longest),
        "blocks": first["block"].nunique(),
        "features": len(first),
        "found": _in_any_channel(is_found, len(by_channel)).mean(),
        "saturated": _in_any_channel(features["status"] == Status.SATURATED, len(by_channel)).sum(),
        "tails": _in_any_channel(features["flags"].str.contains("neighbour_tail"), len(by_channel)).sum(),
        "replicate_sd": robust_sd(np.diff(pairs).ravel()) / np.sqrt(2) if len(pairs) > 2 else np.nan,
        "maps": maps,
        "charts": charts,
    }


def page_data(sections: list[dict[str, Any]], features: pd.DataFrame, summary: Summary, edits: ArrayEdits) -> str:
    """The JSON that ``scripts/arrays.js`` reads: the slides, their features as rows, and the edits so far."""
    features = features.assign(sample=sample_names(features))
    features = features.merge(summary.values[["sample", "id", "value"]], on=["sample", "id"], how="left")
    counts = features["slide"].value_counts()[[section["name"] for section in sections]]
    shown = set(counts.index[counts.cumsum() - counts < MOST_ROWS])
    keys = ("name", "pitch", "doubts", "size", "picture")
    content = {
        "slides": [{key: section[key] for key in keys} for section in sections if section["name"] in shown],
        "file": ARRAY_EDITS_FORMAT.stamped({"edits": edits.to_json()}),
    }
    rows = features[features["slide"].isin(shown)].filter(["slide", "sample", "value", *SHOWN])
    table = rows.round({"x": 1, "y": 1, "diameter": 1}).to_json(orient="split", index=False, double_precision=4)
    return f'{json.dumps(content)[:-1]}, "features": {table}}}'.replace("<", "\\u003c")


def _in_any_channel(holds: pd.Series, channels: int) -> Array:
    """One answer for each feature, from rows that come one channel after another."""
    return np.asarray(holds.to_numpy().reshape(channels, -1).any(axis=0))


def _picture(preview: Array, longest: int) -> str:
    zoom = min(longest / max(preview.shape), 1)
    small = cv2.resize(preview, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return data_uri(Image.fromarray((255.5 - 255 * darkness(small)).astype(np.uint8)), longest)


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
