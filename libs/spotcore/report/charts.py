"""The geometry of scatter plots. A template draws them as SVG, so that users' text is escaped in one place."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

PADDING = 0.06  # around the data, as a share of their range
# In the chart's own pixels:
TOP_MARGIN = 10
RIGHT_MARGIN = 12
CHARACTER_WIDTH = 6.5
LINE_HEIGHT = 9.5
LABEL_GAP = 8  # between a mark's centre and its label


@dataclass(frozen=True)
class Mark:
    """A dot, in the units of the axes. ``style`` is its CSS class, and ``title`` its tooltip."""

    x: float
    y: float
    style: str
    title: str = ""
    label: str = ""
    link: str = ""
    colour: str = ""
    spot: object = None


@dataclass(frozen=True)
class Line:
    """A straight line, in the units of the axes."""

    x1: float
    y1: float
    x2: float
    y2: float
    style: str


@dataclass(frozen=True)
class Box:
    """A filled rectangle, in the units of the axes."""

    left: float
    right: float
    low: float
    high: float
    colour: str
    title: str = ""


@dataclass(frozen=True)
class Axis:
    """The range of an axis, and the value and text of each tick."""

    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]

    @classmethod
    def around(cls, title: str, values: Sequence[float], ticks: int = 6) -> "Axis":
        """An axis that holds all the values, with about so many round ticks."""
        low = min(values, default=0.0)
        high = max(values, default=1.0)
        span = high - low or abs(high) or 1.0
        low -= PADDING * span
        high += PADDING * span
        rough = (high - low) / ticks
        step = next(size for size in 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10]) if size >= 0.8 * rough)
        marks = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1) + 0.0
        return cls(title, low, high, [(mark, f"{mark:.6g}".replace("-", "\N{MINUS SIGN}")) for mark in marks])

    def reversed(self) -> "Axis":
        return Axis(self.title, self.high, self.low, self.ticks)

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Chart:
    """One plot, for the macro in ``chart.html``. Its size and margins are in pixels."""

    title: str
    x: Axis
    y: Axis
    marks: list[Mark]
    rules: list[tuple[float, str]] = field(default_factory=list)  # level lines, with their labels
    lines: list[Line] = field(default_factory=list)
    boxes: list[Box] = field(default_factory=list)
    width: int = 540
    height: int = 400
    left: int = 54
    bottom: int = 44

    def across(self, x: float) -> float:
        return round(self.left + self.x.share(x) * (self.width - self.left - RIGHT_MARGIN), 1)

    def down(self, y: float) -> float:
        return round(TOP_MARGIN + (1 - self.y.share(y)) * (self.height - self.bottom - TOP_MARGIN), 1)

    def labels(self) -> list[tuple[float, float, str, str]]:
        """Place, anchor and text of each label that finds room; earlier marks go first."""
        dots = [(self.across(mark.x), self.down(mark.y) + 4) for mark in self.marks if mark.style != "plain"]
        placed = []
        boxes = [(x - 3, x + 3, y) for x, y in dots]
        for mark in (mark for mark in self.marks if mark.label):
            x = self.across(mark.x)
            y = self.down(mark.y) + 4
            width = CHARACTER_WIDTH * len(mark.label)
            for start, anchor in ((x + LABEL_GAP, "start"), (x - LABEL_GAP - width, "end")):
                clashes = any(
                    start < right and start + width > left and abs(y - row) < LINE_HEIGHT for left, right, row in boxes
                )
                if not clashes and start >= self.left and start + width <= self.width:
                    boxes.append((start, start + width, y))
                    placed.append((start if anchor == "start" else start + width, y, anchor, mark.label))
                    break
        return placed
