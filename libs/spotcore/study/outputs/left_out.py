"""What the report shows of a gel that was left out: its picture beside the others', to set landmarks on."""

from typing import Any

import numpy as np

from spotcore.core.arrays import Array
from spotcore.imaging.frame import Frame
from spotcore.imaging.peaks import find_peaks
from spotcore.report.pictures import darkness, data_uri, grey_picture
from spotcore.study.outputs.results import Study

MOST_PEAKS = 1500  # that a click can snap to
LEAST_PEAK_SCALE_PX = 1.0


def left_out_content(study: Study) -> dict[str, Any]:
    """The values for ``left_out.html``: a side for the fused image, and one for each gel. Empty without such gels."""
    if not study.left_out:
        return {}
    sigma = float(study.spots[["sigma_x", "sigma_y"]].median().mean())
    gels = [
        {"names": gel.names, "cause": gel.cause, **_side(gel.signal, gel.frame, gel.sigma)} for gel in study.left_out
    ]
    return {"others": _side(study.fused.signal, study.fused.frame, sigma), "gels": gels}


def _side(signal: Array, frame: Frame, sigma: float) -> dict[str, Any]:
    scale = max(sigma / frame.binning, LEAST_PEAK_SCALE_PX)
    xy, curvature = find_peaks(np.nan_to_num(signal), np.zeros(1, np.float32), scale, 0)
    peaks = frame.to_scan(xy[np.argsort(-curvature, kind="stable")[:MOST_PEAKS]])
    return {
        "picture": data_uri(grey_picture(darkness(signal))),
        "box": [frame.origin[0] - 0.5, frame.origin[1] - 0.5, *frame.size],
        "sigma": sigma,
        "peaks": peaks.round(1).tolist(),
    }
