"""The images of a study, and which of them are channels of one gel."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from spotcore.core.findings import Finding
from spotcore.scans.quality import ScanCheck
from spotcore.stats.units import is_standard, own_where_empty
from spotcore.study.engine import ScanHandle, Survey


@dataclass(frozen=True, eq=False)
class StudyImages:
    """The checked scans of a study.

    Attributes
    ----------
    samples : DataFrame
        The sheet, with a row for each image. The three lists follow its order.
    scans : list of ScanHandle
    checks : list of ScanCheck
    surveys : list of Survey
    findings : list of Finding
        About the sheet.
    """

    samples: pd.DataFrame
    scans: list[ScanHandle]
    checks: list[ScanCheck]
    surveys: list[Survey]
    findings: list[Finding]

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
