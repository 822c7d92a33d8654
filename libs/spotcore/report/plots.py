"""The small plots of a page, which come by the dozen and so are not drawn by matplotlib."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from spotcore.report.charts import Axis, Chart, Mark

GROUP_STYLES = 8  # the colours in style.css
AXIS_CHARACTERS = 30  # that fit under a small plot
LETTERS = 26


def group_styles(groups: Iterable[str]) -> dict[str, str]:
    """The CSS class that colours each group."""
    return {group: f"group{number % GROUP_STYLES}" for number, group in enumerate(dict.fromkeys(groups))}


def axis_names(groups: Sequence[str]) -> list[str]:
    """The groups' names if all fit under a small plot; otherwise letters, which a key then explains."""
    if max(map(len, groups)) * len(groups) <= AXIS_CHARACTERS:
        return list(groups)
    return [chr(ord("A") + number) if len(groups) <= LETTERS else str(number + 1) for number in range(len(groups))]


def by_group(values: pd.DataFrame, groups: Sequence[str], title: str) -> Chart:
    """One spot's ``value`` on each ``image``, by ``group``."""
    rows = values.dropna(subset="value")[["group", "value", "image"]].to_numpy()
    marks = []
    for number, (group, style) in enumerate(group_styles(groups).items()):
        members = rows[rows[:, 0] == group]
        places = number + (np.arange(len(members)) - (len(members) - 1) / 2) * min(0.12, 0.6 / max(len(members), 1))
        for x, (_, value, image) in zip(places, members, strict=True):
            marks.append(Mark(x, value, style, f"{image}: {value:.4g}"))
    x = Axis("", -0.5, len(groups) - 0.5, list(enumerate(axis_names(groups))))
    y = Axis.around(title, [mark.y for mark in marks], ticks=3)
    return Chart("Values by group", x, y, marks, width=250, height=170, left=48, bottom=24)
