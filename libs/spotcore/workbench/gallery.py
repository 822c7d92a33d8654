"""The gels' pictures at full resolution. They outlive an edit that does not move them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from spotcore.core.arrays import Array
from spotcore.core.progress import Progress, each
from spotcore.report.pictures import GreyCoding
from spotcore.study.engine import Engine
from spotcore.study.outputs.report import grey_knee, picture_data, shown_gel
from spotcore.study.outputs.results import Study

MOST_PIXELS = 16_000_000  # of one picture: the largest canvas that every browser draws


@dataclass(frozen=True)
class Picture:
    """Coded grey levels as a JPEG, and the scan's signal that a decoded level of 1 stands for."""

    jpeg: bytes
    unit: float


class Gallery:
    """Holds the pictures of one review, each under a name that follows from its content."""

    def __init__(self, unedited: Study, engine: Engine) -> None:
        self.pictures: dict[str, Picture] = {}
        self._unedited = unedited
        self._engine = engine

    @cached_property
    def _coding(self) -> GreyCoding:
        return GreyCoding(grey_knee(self._unedited), MOST_PIXELS)

    def page_data(self, study: Study, progress: Progress) -> dict[str, Any]:
        """Draw those that are new, and describe all for the page."""
        grid = repr((study.has_gels, study.fused.frame))
        warps = zip(study.images["sha256"], study.alignment.warps, strict=True)
        names = [_name(grid + sha256, warp.positions) for sha256, warp in warps]

        def draw(index: int) -> None:
            gel = shown_gel(study, index, self._engine)
            self.pictures[names[index]] = Picture(self._coding.jpeg(gel.signal), gel.unit)

        list(
            each(progress, "Drawing the gels", draw, [at for at, name in enumerate(names) if name not in self.pictures])
        )
        fused = _name(grid, study.fused.signal)
        if fused not in self.pictures:
            self.pictures[fused] = Picture(self._coding.jpeg(study.fused.signal), 1)
        sources = [(f"pictures/{name}", self.pictures[name].unit) for name in names]
        return picture_data(study, self._coding, sources, f"pictures/{fused}")


def _name(text: str, values: Array) -> str:
    return hashlib.sha256(text.encode() + values.tobytes()).hexdigest()
