"""What the pipeline asks of whoever does the work. Calls take one gel at a time, as a handle or as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.matching.warp import NO_LANDMARKS, Warp
from spotcore.scans.colour import read_colours
from spotcore.scans.quality import ScanCheck
from spotcore.scans.scan import Scan, to_scan
from spotcore.scans.stain import Response
from spotcore.spots.frame import Frame
from spotcore.spots.records import DEFAULT_MEASURER, Detection, Measured
from spotcore.stats.design import Design
from spotcore.texture.machine import Machine


@dataclass(frozen=True)
class ScanHandle:
    path: Path
    response: Response
    colour: str | None = None  # of a colour scan; by default all that show the stain

    def read(self) -> Scan:
        return to_scan(read_colours(self.path, self.colour), self.response, str(self.path))


@dataclass(frozen=True)
class Survey:
    frame: Frame
    sigma: float  # of a typical spot, in the scan's pixels
    clear_spots: int
    contrast: float  # the height of its strong spots over its noise
    saturated_share: float  # of the pixels on the gel
    excluded_share: float  # of the scan: wedges, clips, labels and edges


@dataclass(frozen=True, eq=False)
class Warped:
    """A gel in the reference's working pixels, without its smooth ground, and with its strong spots near 1."""

    signal: Array
    unit: float  # the scan's signal that 1 stands for
    contrast: float  # the noises that 1 stands for
    weight: Array  # 0 off the gel, low on smears
    saturated: Array

    @property
    def on_gel(self) -> Array:
        return np.where(self.weight > 0, self.signal, np.float32(np.nan))


@dataclass(frozen=True, eq=False)
class Fused:
    frame: Frame
    signal: Array  # NaN where fewer than half of the gels reach
    saturated: Array


class Engine(Protocol):
    def check_measurer(self, name: str) -> None:
        """Refuse one that is unknown."""

    def versions(self, measurer: str = "") -> dict[str, Any]:
        """Of the software and the models that do the work."""

    def check(self, path: Path, colour: str | None = None) -> ScanCheck: ...

    def survey(self, scan: ScanHandle) -> Survey: ...

    def align(
        self,
        reference: ScanHandle | Fused,
        target: ScanHandle,
        start: Warp | None = None,
        landmarks: Array = NO_LANDMARKS,
    ) -> Warp: ...

    def match(self, reference: Array, target: Array, method: str, settings: Mapping[str, object]) -> pd.DataFrame: ...

    def warp_image(self, scan: ScanHandle, warp: Warp, frame: Frame) -> Warped: ...

    def detect(self, image: ScanHandle | Fused, measurer: str = DEFAULT_MEASURER) -> Detection: ...

    def measure(self, scan: ScanHandle | Fused, shapes: Array, measurer: str, slack: Array | None = None) -> Measured:
        """The shapes are in that scan's pixels."""

    def score(self, regions: Array, model: Machine) -> Array:
        """The probability that each is protein."""

    def compare(self, log2_volumes: pd.DataFrame, design: Design) -> pd.DataFrame: ...
