"""Finding a finished study's scans again. Its results name the sheet, but hold no path to it."""

from collections.abc import Iterator
from pathlib import Path

from spotcore.core.errors import InputError, ScanError
from spotcore.core.files import file_hash
from spotcore.scans.stain import Stain
from spotcore.study.engine import ScanHandle
from spotcore.study.inputs.options import StudyOptions
from spotcore.study.inputs.sheet import read_sheet
from spotcore.study.outputs.results import Study


def find_scans(study: Study, results: Path, sheet: Path | None, options: StudyOptions) -> list[ScanHandle]:
    """Each image's scan, to be read as the study read it. A scan that has changed since is an error."""
    sheet = sheet or _sheet_nearby(study, results)
    paths = read_sheet(sheet).set_index("name")["path"]
    scans = []
    for name, sha256, stain in study.images[["image", "sha256", "stain"]].to_numpy():
        if name not in paths:
            raise InputError(sheet, f"it lacks the image {name!r}", "Name the study's own sheet with --sheet.")
        if not paths[name].is_file():
            raise ScanError(paths[name], "no such file", "Put the scans where the sheet says they are.")
        if file_hash(paths[name]) != sha256:
            raise ScanError(paths[name], "it has changed since the study was run", "Run the study again first.")
        response = options.response if stain == "calibrated" and options.response else Stain.named(stain)
        scans.append(ScanHandle(paths[name], response, options.colour))
    return scans


def _sheet_nearby(study: Study, results: Path) -> Path:
    name = Path(study.settings["sheet"]).name
    for folder in _folders_near(results):
        try:
            if file_hash(folder / name) == study.settings["sheet_sha256"]:
                return folder / name
        except OSError:
            continue
    raise InputError(
        results, f"its sheet {name!r} is not in a folder beside it or in this one", "Name it with --sheet."
    )


def _folders_near(results: Path) -> Iterator[Path]:
    for folder in (results.resolve().parent, Path.cwd()):
        yield folder
        yield from sorted(folder.glob("*/"))
