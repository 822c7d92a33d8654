"""Measuring the slides of a run, each with the help of the others."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from spotcore.arrays.exposures import merge_exposures
from spotcore.arrays.layout import Layout
from spotcore.arrays.records import GridGuide, Slide
from spotcore.core.errors import ScanError
from spotcore.core.threads import in_parallel
from spotcore.scans.stain import Response
from spotcore.study.engine import Engine
from spotcore.workflows.slides.edits import ArrayEdits
from spotcore.workflows.slides.inputs import UNTIMED, Exposures

MOST_SCOUTS = 4  # slides that are tried, for one whose grid is sure
MOST_SIDE_BY_SIDE = 2000  # positions; a larger slide keeps all threads busy alone, and takes much memory
UNNAMED_CHANNELS = ["1", "2"]


@dataclass(frozen=True, eq=False)
class Measuring:
    """How the slides of a run are measured. ``scale_time`` is the exposure time that all are scaled to."""

    engine: Engine
    response: Response | None
    layout: Layout | None
    segmenter: str
    edits: ArrayEdits
    scale_time: float = UNTIMED

    def slides(self, slides: dict[str, Exposures]) -> Iterator[tuple[str, Slide | ScanError]]:
        """In their order. The first with a sure grid shows the others their pitch, orientation and gaps."""
        guide = GridGuide()
        scouted: dict[str, Slide | ScanError] = {}
        for name in list(slides)[:MOST_SCOUTS] if self.layout and len(slides) > 1 else ():
            scout = self.slide(name, slides[name], guide)
            if isinstance(scout, Slide) and not any(scout.doubts):
                guide = _guide_from(scout)
                scouted[name] = scout
                break

        def measured(name: str) -> tuple[str, Slide | ScanError]:
            return name, scouted.pop(name, None) or self.slide(name, slides[name], guide)

        is_small = self.layout is not None and len(self.layout.features) <= MOST_SIDE_BY_SIDE and len(slides) > 2
        return in_parallel(measured, slides) if is_small else map(measured, slides)

    def slide(self, name: str, exposures: Exposures, guide: GridGuide) -> Slide | ScanError:
        """One slide with its edits, or why it cannot be measured."""
        guide = replace(guide, pins=self.edits.pins(name))
        by_time: dict[float, Slide] = {}
        errors: list[ScanError] = []
        for time, files in exposures.items():
            try:
                slide = self.engine.measure_slide(files, self.response, self.layout, self.segmenter, guide)
            except ScanError as error:
                errors.append(error)
                continue
            if slide.channels == UNNAMED_CHANNELS:
                remedy = "Name them in the file's order, as in --channels red,green."
                return ScanError(files[0].path, "nothing says which of its two channels is red", remedy)
            by_time[time] = self.edits.applied(name, slide)
        if not by_time:
            return errors[0]
        return by_time[UNTIMED] if UNTIMED in by_time else self._merged(by_time, len(exposures))

    def _merged(self, by_time: dict[float, Slide], count: int) -> Slide:
        """Of the exposures whose grids are sure and hold the same positions."""
        sure = {time: slide for time, slide in by_time.items() if not any(slide.doubts)} or by_time
        size = len(next(iter(sure.values())).features)
        used = {time: slide for time, slide in sure.items() if len(slide.features) == size}
        merged = merge_exposures(list(used.values()), list(used), self.scale_time)
        if len(used) == count:
            return merged
        note = f"Only {len(used)} of its {count} exposures showed the grid clearly, and were used."
        return replace(merged, notes=[*merged.notes, note])


def _guide_from(slide: Slide) -> GridGuide:
    rows = (slide.copy_numbers == 1) & (slide.features["channel"] == slide.channels[0])
    return GridGuide(slide.steps, np.array(slide.features.loc[rows, ["x", "y"]]))
