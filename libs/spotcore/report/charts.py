"""The geometry of scatter plots. A template draws them as SVG, so that users' text is escaped in one place."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Mark:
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
    x1: float
    y1: float
    x2: float
    y2: float
    style: str


@dataclass(frozen=True)
class Box:
    left: float
    right: float
    low: float
    high: float
    colour: str
    title: str = ""


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: list[tuple[float, str]]

    @classmethod
    def around(cls, title: str, values: Sequence[float], ticks: int = 6) -> "Axis":
        low, high = min(values, default=0.0), max(values, default=1.0)
        span = high - low or abs(high) or 1.0
        low, high = low - 0.06 * span, high + 0.06 * span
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
        return round(self.left + self.x.share(x) * (self.width - self.left - 12), 1)

    def down(self, y: float) -> float:
        return round(10 + (1 - self.y.share(y)) * (self.height - self.bottom - 10), 1)

    def labels(self) -> list[tuple[float, float, str, str]]:
        """Place, anchor and text of each label that finds room; earlier marks go first."""
        dots = [(self.across(mark.x), self.down(mark.y) + 4) for mark in self.marks if mark.style != "plain"]
        placed, boxes = [], [(x - 3, x + 3, y) for x, y in dots]
        for mark in (mark for mark in self.marks if mark.label):
            x, y, width = self.across(mark.x), self.down(mark.y) + 4, 6.5 * len(mark.label)
            for start, anchor in ((x + 8, "start"), (x - 8 - width, "end")):
                clashes = any(
                    start < right and start + width > left and abs(y - row) < 9.5 for left, right, row in boxes
                )
                if not clashes and start >= self.left and start + width <= self.width:
                    boxes.append((start, start + width, y))
                    placed.append((start if anchor == "start" else start + width, y, anchor, mark.label))
                    break
        return placed
