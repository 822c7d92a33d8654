"""The scans in a folder, each with a thumbnail and what its file says against it."""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from spotcore.core.errors import InputError, ScanError, SpotcoreError
from spotcore.core.threads import in_parallel
from spotcore.report.pictures import as_jpeg, darkness, grey_picture
from spotcore.scans.quality import ScanCheck, check_scan, reading_findings, scan_findings
from spotcore.scans.scan import read_scan
from spotcore.scans.stain import Stain
from spotcore.stats.design import natural_order
from spotcore.study.inputs.sheet import MAX_IMAGES, read_sheet
from spotcore.workbench.naming import proposed_design
from spotcore.workbench.places import WORK, is_within

SUFFIXES = (".tif", ".tiff", ".gel", ".1sc", ".scn", ".png", ".jpg", ".jpeg", ".gif")
THUMBNAIL_PX = 900  # on its longer side: large enough to draw the region on
THUMBNAIL_QUALITY = 85
DESIGN_COLUMNS = ["name", "group", "subject", "batch", "gel", "dye", "stain"]


@dataclass(frozen=True)
class Preview:
    """One scan's check, and its thumbnail as a JPEG."""

    check: ScanCheck
    thumbnail: bytes


def scan_files(folder: Path) -> list[str]:
    """Those in the folder and one level below it, relative to it. Links that lead out of it are passed over."""
    paths = [
        path.relative_to(folder)
        for path in (*folder.glob("*"), *folder.glob("*/*"))
        if path.suffix.lower() in SUFFIXES and path.is_file() and is_within(path, folder)
    ]
    files = [path.as_posix() for path in paths if not any(part == WORK or part[0] == "." for part in path.parts)]
    if len(files) > MAX_IMAGES:
        raise InputError(folder, f"it holds over {MAX_IMAGES:,} images", "Open the folder of one study.")
    return sorted(files, key=natural_order)


def listed_scan(folder: Path, file: str) -> Path:
    """The path of a scan that the page names. Only those of `scan_files` can be named."""
    if file not in scan_files(folder):
        raise InputError(file, "no such scan in this folder", "Reload the page.")
    return folder / file


def design_rows(folder: Path, sheet: Path) -> list[dict[str, Any]]:
    """A row for each scan: as the sheet has it, or else as its name suggests. Those that a sheet omits are not used."""
    listed: dict[Path, Any] = {}
    if is_within(sheet, folder):
        with suppress(SpotcoreError):
            samples = read_sheet(sheet)
            rows = samples[DESIGN_COLUMNS].to_dict("records")
            listed = {path.resolve(): row for path, row in zip(samples["path"], rows, strict=True)}
    design = []
    for proposed in proposed_design(scan_files(folder)):
        known = listed.get((folder / proposed["file"]).resolve(), {})
        design.append({**dict.fromkeys(DESIGN_COLUMNS, ""), **proposed, **known, "used": bool(known) or not listed})
    return design


def preview(path: Path) -> Preview:
    """Of the file as it is now. Raises `ScanError` if it cannot be read."""
    return _preview(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=MAX_IMAGES)
def _preview(path: Path, modified: int) -> Preview:
    check = check_scan(path)
    picture = grey_picture(darkness(read_scan(path, check.likely_stain or Stain.FLUORESCENT).signal))
    return Preview(check, as_jpeg(picture, THUMBNAIL_PX, THUMBNAIL_QUALITY))


def survey(folder: Path) -> dict[str, dict[str, Any]]:
    """By file, its ``findings``; and its ``width``, ``height``, ``bits`` and ``stain`` if it can be read."""

    def attempt(file: str) -> ScanCheck | ScanError:
        try:
            return preview(folder / file).check
        except ScanError as error:
            return error

    files = scan_files(folder)
    outcomes = dict(zip(files, in_parallel(attempt, files), strict=True))
    checks = {file: check for file, check in outcomes.items() if isinstance(check, ScanCheck)}
    stains = [check.likely_stain or Stain.FLUORESCENT for check in checks.values()]
    findings = [*reading_findings(checks, stains), *scan_findings(checks)] if checks else []

    def described(file: str, outcome: ScanCheck | ScanError) -> dict[str, Any]:
        if isinstance(outcome, ScanError):
            return {"findings": [f"It cannot be used: {outcome.cause.rstrip('.')}. {outcome.remedy}"]}
        return {
            "findings": [finding.text for finding in findings if file in finding.images],
            "width": outcome.shape[1],
            "height": outcome.shape[0],
            "bits": outcome.bits,
            "stain": outcome.likely_stain or "no clear spots",
        }

    return {file: described(file, outcome) for file, outcome in outcomes.items()}
