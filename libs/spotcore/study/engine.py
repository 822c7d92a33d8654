"""What every workflow asks of whoever does the work: this process, or the services.

A call takes one gel or one slide, as a handle or as plain data, so that memory does not grow with a study.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from spotcore.arrays.layout import Layout
from spotcore.arrays.records import GridGuide, Slide, SlideFile
from spotcore.core.arrays import Array
from spotcore.core.progress import Progress
from spotcore.gels.records import DEFAULT_MEASURER, Detection, FootprintFit, Footprints, Measured
from spotcore.imaging.frame import Frame
from spotcore.matching.warp import NO_LANDMARKS, Warp
from spotcore.scans.colour import read_colours
from spotcore.scans.quality import ScanCheck
from spotcore.scans.scan import Scan, to_scan
from spotcore.scans.stain import Response, Stain
from spotcore.spots.detectors import DEFAULT_DETECTOR
from spotcore.stats.classification import Cohort, Discrimination, Method
from spotcore.stats.design import Design
from spotcore.texture.svm import Svm


@dataclass(frozen=True)
class ScanHandle:
    """A gel's file, and how to read it.

    Attributes
    ----------
    path : Path
    response : Stain, str or Calibration
        How stored values become signal.
    colour : str, optional
        The one colour of a colour scan to read. By default all that show the stain.
    """

    path: Path
    response: Response
    colour: str | None = None

    def read(self) -> Scan:
        """The scan as linear signal."""
        return to_scan(read_colours(self.path, self.colour), self.response, str(self.path))


@dataclass(frozen=True)
class Survey:
    """A first look at a gel.

    Attributes
    ----------
    frame : Frame
        Its working pixels.
    sigma : float
        Of a typical spot, in the scan's pixels.
    clear_spots : int
    contrast : float
        The height of its strong spots over its noise.
    saturated_share : float
        Of the pixels on the gel.
    excluded_share : float
        Of the scan: wedges, clips, labels and edges.
    """

    frame: Frame
    sigma: float
    clear_spots: int
    contrast: float
    saturated_share: float
    excluded_share: float


@dataclass(frozen=True, eq=False)
class Warped:
    """A gel in the reference's working pixels, without its smooth ground, and with its strong spots near 1.

    Attributes
    ----------
    signal : ndarray, shape (rows, columns)
    unit : float
        The scan's signal that 1 stands for.
    contrast : float
        The noises that 1 stands for.
    weight : ndarray, shape (rows, columns)
        0 off the gel, low on smears, else 1.
    saturated : ndarray of bool, shape (rows, columns)
    """

    signal: Array
    unit: float
    contrast: float
    weight: Array
    saturated: Array

    @property
    def on_gel(self) -> Array:
        """The signal, with NaN off the gel."""
        return np.where(self.weight > 0, self.signal, np.float32(np.nan))


@dataclass(frozen=True, eq=False)
class Fused:
    """The mean of a study's aligned gels.

    Attributes
    ----------
    frame : Frame
    signal : ndarray, shape (rows, columns)
        In working pixels; NaN where fewer than half of the gels reach.
    saturated : ndarray of bool, shape (rows, columns)
    """

    frame: Frame
    signal: Array
    saturated: Array

    def as_scan(self) -> Scan:
        """In working pixels."""
        ceiling = float(np.nanmax(self.signal)) if self.saturated.any() else np.inf
        return Scan(self.signal, self.saturated, ceiling, name="the other gels")


class Engine(Protocol):
    """Does the work of every workflow. `LocalEngine` and `spotcore.Client` are the two engines."""

    def versions(self, measurer: str = "") -> dict[str, Any]:
        """Of the software that did the work, for ``run.json``. Ask when the work is done."""

    def check_measurer(self, name: str) -> None:
        """Refuse one that is unknown."""

    def check(self, path: Path, colour: str | None = None) -> ScanCheck:
        """What a scan's file says of its quality."""

    def survey(self, scan: ScanHandle) -> Survey:
        """The size of a gel's spots and of its noise."""

    def align(
        self,
        reference: ScanHandle | Fused,
        target: ScanHandle,
        start: Warp | None = None,
        landmarks: Array = NO_LANDMARKS,
    ) -> Warp:
        """The warp from the reference to the target. ``start`` is tried first."""

    def match(self, reference: Array, target: Array, method: str, settings: Mapping[str, object]) -> pd.DataFrame:
        """The pairs of two (n, 2) lists of positions, as `spotcore.match_spots` gives them."""

    def warp_image(self, scan: ScanHandle, warp: Warp, frame: Frame) -> Warped:
        """A scan on the reference's working pixels."""

    def detect(
        self, image: ScanHandle | Fused, measurer: str = DEFAULT_MEASURER, detector: str = DEFAULT_DETECTOR
    ) -> Detection:
        """Find and measure all spots."""

    def measure(self, scan: ScanHandle | Fused, shapes: Array, measurer: str, slack: Array | None = None) -> Measured:
        """Measure known spots, whose shapes are in that scan's pixels."""

    def fit_footprints(
        self, scan: ScanHandle, warp: Warp, footprints: Footprints, moves: Array | None = None
    ) -> FootprintFit:
        """The amounts of a study's footprints on one gel. ``moves`` fixes each spot's shift and widening."""

    def score(self, regions: Array, model: Svm) -> Array:
        """The probability that each region shows protein."""

    def slide_stain(self, files: Sequence[SlideFile]) -> Stain | None:
        """The stain that a slide's images suggest, if they show spots."""

    def measure_slide(
        self,
        files: Sequence[SlideFile],
        response: Response | None,
        layout: Layout | None,
        segmenter: str,
        guide: GridGuide | None = None,
    ) -> Slide:
        """Grid, segment and measure one slide."""

    def compare(self, log2_volumes: pd.DataFrame, design: Design) -> pd.DataFrame:
        """From spots x images, the test of each spot and contrast."""

    def discriminate(self, values: Array, cohort: Cohort, method: Method, progress: Progress) -> Discrimination:
        """From samples x variables, how well held-out samples are classified."""
