"""Which files make up which slides."""

from collections.abc import Sequence
from pathlib import Path

from spotcore.arrays.records import SlideFile
from spotcore.core.errors import InputError, TableError
from spotcore.core.tables import TABLE_SUFFIXES, read_table
from spotcore.stats.design import natural_order

MAX_SLIDES = 2000  # in a run; their tables are all held in memory


def list_slides(inputs: Sequence[Path]) -> dict[str, list[SlideFile]]:
    """By name, in its order. A scan is one slide; a table of ``file``, ``slide`` and ``channel`` joins several."""
    slides: dict[str, list[SlideFile]] = {}
    for path in inputs:
        is_sheet = path.suffix.lower() in TABLE_SUFFIXES
        listed = _from_sheet(path) if is_sheet else {path.stem: [SlideFile(path)]}
        for name, files in listed.items():
            if name in slides or name == "id":
                raise InputError(
                    path, f"the slide name {name!r} is taken", "Name the slides in a sheet of file and slide."
                )
            slides[name] = files
    if not 0 < len(slides) <= MAX_SLIDES:
        raise InputError("slides", f"there are {len(slides):,}", f"Give 1 to {MAX_SLIDES:,}.")
    return {name: slides[name] for name in sorted(slides, key=natural_order)}


def _from_sheet(path: Path) -> dict[str, list[SlideFile]]:
    table = read_table(path, ["file", "slide"])
    slides = dict[str, list[SlideFile]]()
    channels = table.labels("channel", required=False) if "channel" in table.cells else [""] * len(table.cells)
    for file, slide, channel in zip(table.labels("file"), table.labels("slide"), channels, strict=True):
        files = slides.setdefault(slide, [])
        if any(other.channel == channel or not (other.channel and channel) for other in files):
            raise TableError(path, f"two files of the slide {slide!r} are not told apart", "Give each its own channel.")
        files.append(SlideFile(table.file(file), channel))
    return {slide: sorted(files, key=lambda file: file.channel) for slide, files in slides.items()}
