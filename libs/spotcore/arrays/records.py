"""What goes into measuring a slide, and what comes out. Importing this compiles nothing."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from spotcore.core.arrays import Array

DEFAULT_SEGMENTER = "ellipse"


@dataclass(frozen=True)
class SlideFile:
    path: Path
    channel: str = ""  # by default, its pages or colours name themselves


@dataclass(frozen=True, eq=False)
class Slide:
    features: pd.DataFrame  # every position of the layout, whether ``listed`` or not, for one channel after another
    channels: list[str]
    pitch: Array
    degrees: float
    pixel_size_um: float | None  # the width of a pixel
    stain: str
    notes: list[str]
    preview: Array  # all channels together, smaller
    preview_step: int
    pixel_height_um: float | None = None
