"""Replicate features, brought together by their ID."""

import numpy as np
import pandas as pd

from spotcore.arrays.features import NORMALIZED_RATIO
from spotcore.arrays.records import Slide


def feature_values(name: str, slide: Slide) -> pd.DataFrame:
    """By ID, a column for the slide: normalised log ratios for two channels, else a column of signal for each."""
    table = slide.features[slide.features["listed"] & ~slide.features["flags"].str.contains("empty")]
    by_channel = {str(channel): rows.set_index("id") for channel, rows in table.groupby("channel", sort=False)}
    if NORMALIZED_RATIO in table:
        return by_channel[slide.channels[0]][[NORMALIZED_RATIO]].set_axis([name], axis=1)
    columns = {
        name if len(by_channel) == 1 else f"{name} {channel}": rows["signal"].to_numpy()
        for channel, rows in by_channel.items()
    }
    return pd.DataFrame(columns, by_channel[slide.channels[0]].index)


def by_id(values: list[pd.DataFrame]) -> pd.DataFrame:
    """Features x slides, with the median of each feature's replicates."""
    return (
        pd.concat([table.groupby(level=0, sort=False).median() for table in values], axis=1)
        .rename_axis("id")
        .reset_index()
    )


def replicate_pairs(values: pd.Series, *, are_logs: bool) -> pd.DataFrame:
    """The log2 of the first two replicates of each ID."""
    logs = (values if are_logs else np.log2(values.where(values > 0))).dropna()
    number = logs.groupby(level=0).cumcount().to_numpy()
    return pd.DataFrame({"first": logs[number == 0], "second": logs[number == 1]}).dropna()
