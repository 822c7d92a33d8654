"""What goes into measuring a slide, and what comes out. Importing this compiles nothing."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array

DEFAULT_SEGMENTER = "ellipse"
RATIO = "log2_red_over_green"
NORMALIZED_RATIO = "log2_red_over_green_loess"
DOUBTFUL = "grid_doubtful"
FLAGGED = "user_flagged"


@dataclass(frozen=True)
class SlideFile:
    """One scan of a slide, and the name of its channel."""

    path: Path
    channel: str = ""  # by default, its pages or colours name themselves; commas part the names of several


@dataclass(frozen=True, eq=False)
class GridGuide:
    """What is known of a slide's grid beforehand.

    Attributes
    ----------
    steps : ndarray, shape (2, 2), optional
        `Slide.steps` of another scan of the run, which are tried first.
    xy : ndarray, shape (n, 2), optional
        Each position of the layout on that scan, which shows any gaps that the layout does not state.
    pins : DataFrame, optional
        Features that the user has placed: ``copy``, ``block``, ``row``, ``column``, and ``x`` and ``y`` in pixels.
    """

    steps: Array | None = None
    xy: Array | None = None
    pins: pd.DataFrame | None = None


@dataclass(frozen=True, eq=False)
class Slide:
    """A measured slide.

    Attributes
    ----------
    features : DataFrame
        Every position of the layout, whether ``listed`` or not, for one channel after another. Where the scan holds
        several copies of the layout, ``copy`` counts them in reading order.
    channels : list of str
    pitch : ndarray, shape (2,)
        Pixels from column to column, and from row to row.
    degrees : float
        How far the grid is turned.
    pixel_size_um, pixel_height_um : float or None
        The width and height of a pixel, in micrometres, from the file or the layout.
    stain : str
        How the scan was read.
    notes : list of str
        What the user should know.
    preview : ndarray
        All channels together, shrunk.
    preview_step : int
        The scan's pixels along the side of one of the preview's.
    steps : ndarray, shape (2, 2)
        Its columns lead from a feature to the next column and to the next row, in pixels, on the first copy.
    doubts : list of str
        For each copy, how far off its grid may be; empty where it is sure.
    """

    features: pd.DataFrame
    channels: list[str]
    pitch: Array
    degrees: float
    pixel_size_um: float | None
    stain: str
    notes: list[str]
    preview: Array
    preview_step: int
    pixel_height_um: float | None = None
    steps: Array | None = None
    doubts: list[str] = field(default_factory=list)

    @property
    def copy_numbers(self) -> Array:
        """For each row of ``features``, its copy of the layout, from 1."""
        return self.features["copy"].to_numpy() if "copy" in self.features else np.ones(len(self.features), int)
