"""Which files make up which slides."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from spotcore.arrays.records import SlideFile
from spotcore.core.errors import InputError, TableError
from spotcore.core.tables import TABLE_SUFFIXES, read_table
from spotcore.stats.design import natural_order

MAX_SLIDES = 2000  # in a run; their tables are all held in memory
UNTIMED = 0.0

Exposures = dict[float, list[SlideFile]]  # a slide's files by exposure time, the longest first; or all `UNTIMED`


def list_slides(inputs: Sequence[Path], channels: str = "") -> dict[str, Exposures]:
    """By name, in its order.

    A scan is one slide, whose pages are called ``channels``. A table of ``file`` and ``slide``, with ``channel`` or
    ``exposure``, joins several.
    """
    slides: dict[str, Exposures] = {}
    for path in inputs:
        is_sheet = path.suffix.lower() in TABLE_SUFFIXES
        listed = _from_sheet(path, channels) if is_sheet else {path.stem: {UNTIMED: [SlideFile(path, channels)]}}
        for name, exposures in listed.items():
            if name in slides or name in ("id", "flags"):
                raise InputError(
                    path, f"the slide name {name!r} is taken", "Name the slides in a sheet of file and slide."
                )
            slides[name] = exposures
    if not 0 < len(slides) <= MAX_SLIDES:
        raise InputError("slides", f"there are {len(slides):,}", f"Give 1 to {MAX_SLIDES:,}.")
    return {name: slides[name] for name in sorted(slides, key=natural_order)}


def _from_sheet(path: Path, usual_channels: str) -> dict[str, Exposures]:
    table = read_table(path, ["file", "slide"])
    channels = table.labels("channel", required=False) if "channel" in table.cells else [""] * len(table.cells)
    times = np.full(len(table.cells), UNTIMED)
    if "exposure" in table.cells:
        times = table.numbers("exposure")
        if (times <= 0).any():
            raise table.error(table.cells.index[times <= 0][0], "its exposure is not above 0", "Give its time.")
    slides: dict[str, Exposures] = {}
    for file, slide, channel, time in zip(table.labels("file"), table.labels("slide"), channels, times, strict=True):
        files = slides.setdefault(slide, {}).setdefault(float(time), [])
        if any(other.channel == channel or not (other.channel and channel) for other in files):
            remedy = "Give each its own channel, or its exposure time in a column called 'exposure'."
            raise TableError(path, f"two files of the slide {slide!r} are not told apart", remedy)
        files.append(SlideFile(table.file(file), channel))
    return {
        slide: {
            time: [replace(file, channel=file.channel or usual_channels) for file in sorted(files, key=_channel)]
            for time, files in sorted(exposures.items(), reverse=True)
        }
        for slide, exposures in slides.items()
    }


def _channel(file: SlideFile) -> str:
    return file.channel
