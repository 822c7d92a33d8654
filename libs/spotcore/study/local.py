"""The engine that calls the library in this process."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spotcore.autoencoder.provenance import local_versions
from spotcore.core.arrays import Array
from spotcore.matching.align import align_patterns
from spotcore.matching.match import match_spots
from spotcore.matching.pattern import Pattern, find_pattern
from spotcore.matching.warp import NO_LANDMARKS, Warp, resample
from spotcore.scans.quality import ScanCheck, check_scan
from spotcore.scans.scan import Scan
from spotcore.spots.detect import find_spots
from spotcore.spots.filters import blur, grow
from spotcore.spots.frame import Frame
from spotcore.spots.gel import Gel, prepare
from spotcore.spots.measure import measure_spots
from spotcore.spots.measurers import Measurer, load_measurer
from spotcore.spots.records import DEFAULT_MEASURER, Detection, Measured
from spotcore.stats.design import Design
from spotcore.stats.differential import compare
from spotcore.study.engine import Fused, ScanHandle, Survey, Warped
from spotcore.study.kept import Kept
from spotcore.texture.machine import Machine
from spotcore.texture.model import protein_probabilities

SMEAR_WEIGHT = 0.05


class LocalEngine:
    def __init__(self, idle_seconds: float = np.inf) -> None:
        self._kept = Kept(idle_seconds)

    def check_measurer(self, name: str) -> None:
        load_measurer(name)

    def versions(self, measurer: str = "") -> dict[str, Any]:
        return local_versions(measurer)

    def check(self, path: Path, colour: str | None = None) -> ScanCheck:
        return check_scan(path, colour)

    def survey(self, scan: ScanHandle) -> Survey:
        pattern = self._pattern(scan)
        gel = pattern.gel
        return Survey(
            frame=gel.frame,
            sigma=gel.sigma * gel.frame.binning,
            clear_spots=pattern.count,
            contrast=pattern.contrast,
            saturated_share=float((gel.saturated & ~gel.outside).sum() / max((~gel.outside).sum(), 1)),
            excluded_share=float(gel.outside.mean()),
        )

    def align(
        self,
        reference: ScanHandle | Fused,
        target: ScanHandle,
        start: Warp | None = None,
        landmarks: Array = NO_LANDMARKS,
    ) -> Warp:
        fixed = (
            find_pattern(fused_gel(reference)) if isinstance(reference, Fused) else self._pattern(reference, keep=True)
        )
        return align_patterns(fixed, self._pattern(target), start=start, landmarks=landmarks)

    def match(self, reference: Array, target: Array, method: str, settings: Mapping[str, object]) -> pd.DataFrame:
        return match_spots(reference, target, method, **settings)

    def warp_image(self, scan: ScanHandle, warp: Warp, frame: Frame) -> Warped:
        pattern = self._pattern(scan)
        gel = pattern.gel
        signal = gel.above_ground() / pattern.contrast
        # Weights fade out, so that no gel leaves a seam where it ends.
        weight = np.where(gel.smear > 0, np.float32(SMEAR_WEIGHT), np.float32(1))
        weight = blur(weight * ~grow(gel.outside, gel.sigma), gel.sigma) * ~gel.outside
        positions = gel.frame.from_scan(warp.on_grid(*frame.axes))
        weight, saturated = (
            resample(image, positions, smooth=False) for image in (weight, gel.saturated.view(np.uint8))
        )
        return Warped(
            signal=np.nan_to_num(resample(signal, positions)),
            unit=gel.unit * pattern.contrast,
            contrast=pattern.contrast,
            weight=np.nan_to_num(weight),
            saturated=saturated > 0,
        )

    def detect(self, image: ScanHandle | Fused, measurer: str | Measurer = DEFAULT_MEASURER) -> Detection:
        return find_spots(self._gel(image), measurer)

    def measure(
        self, scan: ScanHandle | Fused, shapes: Array, measurer: str | Measurer, slack: Array | None = None
    ) -> Measured:
        return measure_spots(self._gel(scan), shapes, measurer, slack)

    def score(self, regions: Array, model: Machine) -> Array:
        return protein_probabilities(regions, model)

    def compare(self, log2_volumes: pd.DataFrame, design: Design) -> pd.DataFrame:
        return compare(log2_volumes, design)

    def _gel(self, image: ScanHandle | Fused) -> Gel:
        return fused_gel(image) if isinstance(image, Fused) else self._pattern(image).gel

    def _pattern(self, scan: ScanHandle, *, keep: bool = False) -> Pattern:
        pattern = self._kept.get(scan) or find_pattern(prepare(scan.read()))
        self._kept.put(scan, pattern, needed=keep)
        return pattern


def fused_gel(image: Fused) -> Gel:
    ceiling = float(np.nanmax(image.signal)) if image.saturated.any() else np.inf
    return prepare(Scan(image.signal, image.saturated, ceiling, name="the other gels"), image.frame)
