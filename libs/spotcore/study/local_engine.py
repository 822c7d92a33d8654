"""The engine that calls the library in this process. A method imports what it needs, so a table loads no gel code."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from spotcore.arrays.layout import Layout
from spotcore.arrays.records import GridGuide, Slide, SlideFile
from spotcore.autoencoder.provenance import local_versions
from spotcore.core.arrays import Array
from spotcore.core.progress import Progress
from spotcore.gels.records import DEFAULT_MEASURER, Detection, FootprintFit, Footprints, Measured
from spotcore.imaging.frame import Frame
from spotcore.matching.warp import NO_LANDMARKS, Warp
from spotcore.scans.quality import ScanCheck, check_scan
from spotcore.scans.stain import Response, Stain
from spotcore.spots.detectors import DEFAULT_DETECTOR, REPORTED_ON_FUSED, Detector
from spotcore.spots.measurers import Measurer, load_measurer
from spotcore.stats.classification import Cohort, Discrimination, Method, discriminate
from spotcore.stats.design import Design
from spotcore.stats.differential import compare
from spotcore.study.cache import GelCache
from spotcore.study.engine import Fused, ScanHandle, Survey, Warped
from spotcore.texture.svm import Svm

if TYPE_CHECKING:
    from spotcore.gels.align import GelPattern
    from spotcore.gels.prepare.gel import Gel


class LocalEngine:
    """The `Engine` that needs no server.

    Parameters
    ----------
    idle_seconds : float, optional
        How long a prepared gel may lie unused before it gives way to another. By default for ever.
    """

    def __init__(self, idle_seconds: float = np.inf) -> None:
        self._cache = GelCache(idle_seconds)

    def versions(self, measurer: str = "") -> dict[str, Any]:
        return local_versions(measurer)

    def check_measurer(self, name: str) -> None:
        load_measurer(name)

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
        from spotcore.gels.align import find_pattern
        from spotcore.matching.align import align_patterns

        if isinstance(reference, Fused):
            fixed = find_pattern(fused_gel(reference))
        else:
            fixed = self._pattern(reference, is_reference=True)
        return align_patterns(fixed, self._pattern(target), start=start, landmarks=landmarks)

    def match(self, reference: Array, target: Array, method: str, settings: Mapping[str, object]) -> pd.DataFrame:
        from spotcore.matching.match import match_spots

        return match_spots(reference, target, method, **settings)

    def warp_image(self, scan: ScanHandle, warp: Warp, frame: Frame) -> Warped:
        from spotcore.gels.align import on_reference

        pattern = self._pattern(scan)
        signal, weight, saturated = on_reference(pattern, warp, frame)
        return Warped(signal, pattern.gel.unit * pattern.contrast, pattern.contrast, weight, saturated)

    def detect(
        self,
        image: ScanHandle | Fused,
        measurer: str | Measurer = DEFAULT_MEASURER,
        detector: str | Detector = DEFAULT_DETECTOR,
    ) -> Detection:
        from spotcore.gels.detect.spots import find_spots

        if isinstance(image, Fused):
            return find_spots(
                image.as_scan(), image.frame, measurer=measurer, detector=detector, least_confidence=REPORTED_ON_FUSED
            )
        return find_spots(image.read(), measurer=measurer, detector=detector)

    def measure(
        self, scan: ScanHandle | Fused, shapes: Array, measurer: str | Measurer, slack: Array | None = None
    ) -> Measured:
        from spotcore.gels.measure.known_spots import measure_spots

        return measure_spots(self._gel(scan), shapes, measurer, slack)

    def fit_footprints(
        self, scan: ScanHandle, warp: Warp, footprints: Footprints, moves: Array | None = None
    ) -> FootprintFit:
        from spotcore.gels.footprints.fit import fit_footprints

        return fit_footprints(self._pattern(scan).gel, warp, footprints, moves)

    def score(self, regions: Array, model: Svm) -> Array:
        from spotcore.texture.model import protein_probabilities

        return protein_probabilities(regions, model)

    def slide_stain(self, files: Sequence[SlideFile]) -> Stain | None:
        from spotcore.arrays.channels import read_channels, slide_stain

        return slide_stain(read_channels(files))

    def measure_slide(
        self,
        files: Sequence[SlideFile],
        response: Response | None,
        layout: Layout | None,
        segmenter: str,
        guide: GridGuide | None = None,
    ) -> Slide:
        from spotcore.arrays.slide import measure_slide, read_slide

        return measure_slide(read_slide(files, response, str(files[0].path)), layout, segmenter=segmenter, guide=guide)

    def compare(self, log2_volumes: pd.DataFrame, design: Design) -> pd.DataFrame:
        return compare(log2_volumes, design)

    def discriminate(self, values: Array, cohort: Cohort, method: Method, progress: Progress) -> Discrimination:
        return discriminate(values, cohort, method, progress)

    def _gel(self, image: ScanHandle | Fused) -> "Gel":
        return fused_gel(image) if isinstance(image, Fused) else self._pattern(image).gel

    def _pattern(self, scan: ScanHandle, *, is_reference: bool = False) -> "GelPattern":
        from spotcore.gels.align import find_pattern
        from spotcore.gels.prepare.gel import prepare

        pattern = self._cache.get(scan) or find_pattern(prepare(scan.read()))
        self._cache.put(scan, pattern, needed=is_reference)
        return pattern


def fused_gel(image: Fused) -> "Gel":
    """A fused image, prepared as a scan would be."""
    from spotcore.gels.prepare.gel import prepare

    return prepare(image.as_scan(), image.frame)
