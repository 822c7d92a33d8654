"""The images of a study, and which of them are channels of one gel."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from spotcore.core.findings import Finding
from spotcore.imaging.frame import Frame
from spotcore.matching.warp import Warp
from spotcore.scans.quality import ScanCheck
from spotcore.stats.units import is_standard, own_where_empty
from spotcore.study.engine import Engine, ScanHandle, Survey, Warped

HELD_PIXELS = 12_000_000  # of warped images, about 110 MB


@dataclass(frozen=True, eq=False)
class StudyImages:
    """The checked scans of a study. Each list has an entry for each row of ``samples``."""

    samples: pd.DataFrame
    scans: list[ScanHandle]
    checks: list[ScanCheck]
    surveys: list[Survey]
    findings: list[Finding]
    _held: dict[int, tuple[Warp, Frame, Warped]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.scans)

    @property
    def names(self) -> list[str]:
        return list(self.samples["name"])

    @cached_property
    def gels(self) -> list[list[int]]:
        """The channels of each gel. The first leads: the standard, or else the one with the most clear spots."""
        standard = is_standard(self.samples)
        labels = own_where_empty(self.samples["gel"].where(self.samples["dye"] != "", ""))
        gels: dict[str, list[int]] = {}
        for index, label in enumerate(labels):
            gels.setdefault(label, []).append(index)

        def rank(index: int) -> tuple[bool, int]:
            return not standard[index], -self.surveys[index].clear_spots

        return [sorted(channels, key=rank) for channels in gels.values()]

    def warped(self, engine: Engine, index: int, warp: Warp, frame: Frame) -> Warped:
        """Each is wanted twice, so the last one of as many images as fit is held."""
        if (held := self._held.get(index)) and held[0] is warp and held[1] == frame:
            return held[2]
        image = engine.warp_image(self.scans[index], warp, frame)
        if (index + 1) * image.signal.size <= HELD_PIXELS:
            self._held[index] = warp, frame, image
        return image

    def gel_of(self, name: str) -> list[int]:
        """The channels of the gel that has an image of this name; none if there is no such image."""
        names = self.names
        return next((gel for gel in self.gels if name in [names[index] for index in gel]), [])

    def without(self, names: Collection[str]) -> "StudyImages":
        """The images that are on other gels than these."""
        leaving = {index for name in names for index in self.gel_of(name)}
        if not leaving:
            return self
        staying = [index for index in range(len(self)) if index not in leaving]
        return StudyImages(
            self.samples.iloc[staying].reset_index(drop=True),
            [self.scans[index] for index in staying],
            [self.checks[index] for index in staying],
            [self.surveys[index] for index in staying],
            self.findings,
        )
