"""A study's gels on its reference, stored with it, so that pictures need neither the scans nor their warping."""

from dataclasses import dataclass
from pathlib import Path

import imagecodecs
import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.versioned import Format
from spotcore.imaging.frame import Frame
from spotcore.matching.warp import Warp
from spotcore.study.engine import Engine, ScanHandle

GEL_FORMAT = Format("spotcore-aligned-gel", 1)
STEP_NOISE_SDS = 0.5  # rounding to such steps adds 1% to the noise, and lets the pixels pack to a few bits
HIGHEST_LEVEL = 32_000
OFF_GEL_LEVEL = -32_768


@dataclass(frozen=True, eq=False)
class AlignedGel:
    """One image in the reference's working pixels, without its smooth background.

    Attributes
    ----------
    signal : ndarray, shape (rows, columns)
        With strong spots near 1; NaN off the gel.
    unit : float
        The scan's signal that 1 stands for, corrected for the warp's change of area.
    contrast : float
        The noises that 1 stands for.
    """

    signal: Array
    unit: float
    contrast: float

    @classmethod
    def of(cls, engine: Engine, scan: ScanHandle, warp: Warp, frame: Frame) -> "AlignedGel":
        warped = engine.warp_image(scan, warp, frame)
        return cls(warped.on_gel, warped.unit * abs(float(np.linalg.det(warp.linear))), warped.contrast)

    @classmethod
    def read(cls, path: Path, frame: Frame) -> "AlignedGel":
        stored = GEL_FORMAT.read_arrays(path)
        levels = np.empty(frame.shape, "<i2")
        with GEL_FORMAT.understood(path):
            try:
                unpacked = imagecodecs.zstd_decode(stored["levels"].tobytes(), out=levels.nbytes)
            except imagecodecs.ZstdError as error:
                raise ValueError(error) from error
            levels = np.frombuffer(unpacked, levels.dtype).reshape(frame.shape)
            signal = levels * np.float32(stored["step"])
            signal[levels == OFF_GEL_LEVEL] = np.nan
            return cls(signal, float(stored["unit"]), float(stored["contrast"]))

    def write(self, path: Path) -> None:
        highest = float(np.nanmax(np.abs(self.signal), initial=0))
        step = np.float32(max(STEP_NOISE_SDS / self.contrast, highest / HIGHEST_LEVEL))
        levels = np.nan_to_num(np.rint(self.signal / step), nan=OFF_GEL_LEVEL).astype("<i2")
        packed = np.frombuffer(imagecodecs.zstd_encode(levels.tobytes(), level=1), np.uint8)
        content = {"levels": packed, "step": step, "unit": self.unit, "contrast": self.contrast}
        GEL_FORMAT.write_arrays(path, content, compress=False)


def gel_file(index: int) -> str:
    """Within a study's folder. Numbered from 1, as the warps are."""
    return f"state/gel-{index + 1}.npz"
