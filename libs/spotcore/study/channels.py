"""The images of a study, and which of them are channels of one gel."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.matching.warp import Warp
from spotcore.scans.quality import ScanCheck
from spotcore.spots.frame import Frame
from spotcore.stats.units import is_standard, own_where_empty
from spotcore.study.engine import Engine, ScanHandle, Survey, Warped

HELD_PIXELS = 12_000_000  # of warped images, about 110 MB


@dataclass(frozen=True, eq=False)
class Images:
    samples: pd.DataFrame
    scans: list[ScanHandle]
    checks: list[ScanCheck]
    surveys: list[Survey]
    _held: dict[int, tuple[Warp, Frame, Warped]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.scans)

    @property
    def names(self) -> list[str]:
        return list(self.samples["name"])

    @cached_property
    def gels(self) -> list[list[int]]:
        """The channels of each gel. The first leads: the standard, or else the one with the most clear spots."""
        dyed = self.samples["gel"].where(self.samples["dye"] != "", "")
        standard, gels = is_standard(self.samples), dict[str, list[int]]()
        for index, gel in enumerate(own_where_empty(dyed)):
            gels.setdefault(gel, []).append(index)
        return [sorted(own, key=lambda at: (not standard[at], -self.surveys[at].clear_spots)) for own in gels.values()]

    def warped(self, engine: Engine, index: int, warp: Warp, frame: Frame) -> Warped:
        """Each is wanted twice, so the last one of as many images as fit is held."""
        if (held := self._held.get(index)) and held[0] is warp and held[1] == frame:
            return held[2]
        image = engine.warp_image(self.scans[index], warp, frame)
        if (index + 1) * image.signal.size <= HELD_PIXELS:
            self._held[index] = warp, frame, image
        return image

    def gel_of(self, name: str) -> list[int]:
        return next((gel for gel in self.gels if name in self.samples["name"].iloc[gel].tolist()), [])

    def kept_without(self, names: Sequence[str]) -> Array:
        """The places of the images that are on other gels than these."""
        return np.setdiff1d(np.arange(len(self)), [index for name in names for index in self.gel_of(name)]).astype(int)

    def __getitem__(self, kept: Array) -> "Images":
        samples = self.samples.iloc[kept].reset_index(drop=True)
        return Images(
            samples, [self.scans[i] for i in kept], [self.checks[i] for i in kept], [self.surveys[i] for i in kept]
        )
