"""The spots of one image: propose, fit, look for bands in what is left, and drop what is not protein."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spotcore.core.arrays import Array
from spotcore.core.threads import serial_blas
from spotcore.gels.detect.artefacts import UNLISTED, reasons_to_drop
from spotcore.gels.detect.bands import find_bands
from spotcore.gels.detect.clipped import one_for_each_top
from spotcore.gels.detect.ladder import find_ladders
from spotcore.gels.detect.network import DETECTOR_FILE, NetworkDetector, run_onnx
from spotcore.gels.detect.regions import cut_regions
from spotcore.gels.measure.table import describe
from spotcore.gels.model.explain import explain
from spotcore.gels.model.outline import outlines
from spotcore.gels.model.scene import Scene
from spotcore.gels.prepare.gel import prepare
from spotcore.gels.records import DEFAULT_MEASURER, LADDER_BAND, Detection, Kind
from spotcore.imaging.filters import fill
from spotcore.imaging.frame import Frame
from spotcore.scans.scan import Scan, as_scan
from spotcore.spots.detectors import DEFAULT_DETECTOR, DETECTORS, REPORTED, TYPICAL_SIGMA_PX, Detector
from spotcore.spots.measurers import Measurer, load_measurer
from spotcore.texture.model import load_protein_model, protein_probabilities


def detect_spots(
    scan: Scan | ArrayLike,
    *,
    measurer: str = DEFAULT_MEASURER,
    detector: str | Detector = DEFAULT_DETECTOR,
    region: Sequence[float] | None = None,
    least_score: float = 0.0,
) -> pd.DataFrame:
    """Find and measure the spots and bands of one gel.

    Parameters
    ----------
    scan : Scan or array_like, shape (rows, columns)
        From `read_scan`, or signal that is linear in protein, with bright spots. NaN marks pixels without a value.
    measurer : str, optional
        How volumes are taken: "joint", "outline", "autoencoder", or a spot model.
    detector : str or Detector, optional
        "network", "laplacian", a plugin, or a folder from ``spotcore train --model detector``.
    region : sequence of float, optional
        x1, y1, x2, y2 in the scan's pixels. Only the spots inside it are listed.
    least_score : float, optional
        Only spots whose peak is so many standard errors high are listed.

    Returns
    -------
    DataFrame
        A row for each spot, numbered from the top down: ``spot``; ``x`` and ``y``, the centre of mass in pixels;
        ``volume``, the signal above the background summed over pixels; ``volume_se``, ``status``, ``peak``, ``score``,
        ``sigma_x``, ``sigma_y``, ``overlap``, ``outline``, ``kind``, ``fit`` and ``protein_probability``.

    Raises
    ------
    SpotcoreError
        If the image is not a 2-D array of numbers, or an option is not known.

    Examples
    --------
    >>> import numpy as np, spotcore
    >>> y, x = np.indices((80, 100))
    >>> image = np.random.default_rng(0).normal(100, 2, x.shape) + 200 * np.exp(-((x - 60) ** 2 + (y - 30) ** 2) / 18)
    >>> spotcore.detect_spots(image)[["x", "y"]].round().to_numpy().tolist()
    [[60.0, 30.0]]
    """
    found = find_spots(as_scan(scan), measurer=measurer, detector=detector)
    return found.judged(protein_probabilities(found.regions, load_protein_model())).within(region, least_score).spots


@serial_blas
def find_spots(
    scan: Scan,
    frame: Frame | None = None,
    *,
    measurer: str | Measurer = DEFAULT_MEASURER,
    detector: str | Detector = DEFAULT_DETECTOR,
    least_confidence: float = REPORTED,
) -> Detection:
    """As `detect_spots`, with the shapes and what was dropped. ``frame`` is for an image that is binned already."""
    measurer = load_measurer(measurer)
    detector = load_detector(detector)
    scene = fit_proposals(scan, frame, detector, least_confidence)
    ladders = find_ladders(scene.gel)
    parts = [(scene, Kind.SPOT, reasons_to_drop(scene, ladders))]
    if hills := find_bands(scene):
        bands, is_band = hills
        parts.append((bands, Kind.BAND, np.where(is_band, reasons_to_drop(bands, ladders), UNLISTED)))

    rungs = np.concatenate([np.zeros((0, 2)), *(ladder.bands for ladder in ladders)])
    dropped = pd.DataFrame(
        {"x": rungs[:, 0], "y": rungs[:, 1], "reason": pd.Series([LADDER_BAND] * len(rungs), dtype=str)}
    )
    return _gathered(parts, measurer, dropped)


def load_detector(name: str | Detector) -> Detector:
    """A detector by its name, or from the folder that ``spotcore train`` wrote, or as it is."""
    if not isinstance(name, str):
        return name
    if (Path(name) / DETECTOR_FILE).is_file():
        return NetworkDetector(partial(run_onnx, folder=Path(name)))
    return DETECTORS.load(name)


def fit_proposals(scan: Scan, frame: Frame | None, detector: Detector, least_confidence: float = REPORTED) -> Scene:
    """The joint fit of what a detector proposes."""
    gel = prepare(scan, frame, working_sigma=TYPICAL_SIGMA_PX)
    # The detector tells dust from small spots better than the rule that painted it over.
    signal = gel.signal.copy()
    signal[gel.dust] = gel.under_dust
    proposals = detector.propose(fill(signal, gel.outside, gel.sigma))
    proposals = proposals[gel.covers(proposals.xy)]
    is_sure = proposals.confidence >= least_confidence
    return explain(gel, one_for_each_top(proposals[is_sure], gel.saturated), proposals[~is_sure])


def _gathered(parts: list[tuple[Scene, Kind, Array]], measurer: Measurer, dropped: pd.DataFrame) -> Detection:
    """From scenes, the kind of their shapes, and the reason against each."""
    tables, shapes, regions, reasons = [], [], [], []
    for scene, kind, against in parts:
        listed = against != UNLISTED
        tables.append(describe(scene, measurer).assign(kind=kind.value, fit=scene.fit_states)[listed])
        shapes.append(scene.gel.spots_to_scan(scene.spots[listed]))
        regions.append(cut_regions(scene, scene.spots[listed]))
        reasons.append(against[listed])

    table = pd.concat(tables, ignore_index=True).astype({"kind": str, "fit": str})
    order = np.lexsort([table["x"], table["y"]])
    ordered_shapes = np.concatenate(shapes)[order]
    table = table.iloc[order].copy()
    table.insert(list(table).index("kind"), "outline", pd.Series(outlines(ordered_shapes), order, str))
    table.insert(0, "spot", 0)
    everything = Detection(table, ordered_shapes, np.concatenate(regions)[order], dropped)
    return everything.without(np.concatenate(reasons)[order])
