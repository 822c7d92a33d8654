"""Every spot of the fused image, measured on every scan."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from spotcore.matching.warp import Warp
from spotcore.spots.detect import Detection
from spotcore.spots.measure import carry
from spotcore.spots.shape import CENTRE
from spotcore.study.engine import Engine, ScanHandle
from spotcore.study.progress import Progress, each

CONFIRMED = 3.5  # standard errors of the peak, on one scan or on all together


def measure_everywhere(
    engine: Engine,
    scans: Sequence[ScanHandle],
    warps: Sequence[Warp],
    detection: Detection,
    measurer: str,
    progress: Progress,
) -> tuple[Detection, list[pd.DataFrame]]:
    """The spots that the scans themselves confirm, and a table of them for each scan."""
    centres = detection.shapes[:, CENTRE]

    def measure(index: int) -> pd.DataFrame:
        warp = warps[index]
        table = engine.measure(scans[index], carry(detection.shapes, warp(centres), warp.jacobian(centres)), measurer)
        return table.assign(confidence=warp.confidence(centres))

    tables = list(each(progress, "Measuring every spot", measure, range(len(scans))))
    # A seam of the fusion can look like a spot. The test is blind to the groups.
    scores = np.column_stack([table["score"] for table in tables])
    together = np.nansum(scores, axis=1) / np.sqrt(np.maximum(np.isfinite(scores).sum(axis=1), 1))
    seen = (together > CONFIRMED) | (scores > CONFIRMED).any(axis=1)
    # The error of the shared shape is the same on every scan, and no scan's fit knows of it.
    shared = detection.spots["volume_se"] / detection.spots["volume"].abs()
    tables = [table.assign(volume_se=np.hypot(table["volume_se"], shared * table["volume"])) for table in tables]
    detection = detection.without(np.where(seen, "", "not seen on the scans"))
    return detection, [table[seen].reset_index(drop=True).assign(spot=detection.spots["spot"]) for table in tables]
