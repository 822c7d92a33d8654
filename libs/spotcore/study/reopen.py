"""A continued study that asks for nothing that needs measuring takes the stored measurements."""

from collections.abc import Collection
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from spotcore.core.files import file_hash
from spotcore.study import revise
from spotcore.study.engine import Engine
from spotcore.study.inputs.options import StudyOptions
from spotcore.study.inputs.sheet import read_sheet
from spotcore.study.outputs.folder import ANALYSIS_FILE, open_study
from spotcore.study.outputs.results import Study
from spotcore.study.spot_edits import edited

HARMLESS_OPTIONS = {"edits", "markers"}  # every other one may change a volume or a test


def reopened(engine: Engine, sheet: Path, options: StudyOptions, given: Collection[str]) -> Study | None:
    """The earlier study, if the sheet, the scans and all that shapes a number are as they were; otherwise None.

    ``given`` names the options that were not inherited.
    """
    earlier = options.earlier
    if earlier is None or set(given) - HARMLESS_OPTIONS or not (earlier.folder / ANALYSIS_FILE).exists():
        return None
    if not options.new_edits.only_label or options.edits.reference not in (None, earlier.reference):
        return None
    if file_hash(sheet) != earlier.settings["sheet_sha256"]:
        return None
    study = open_study(earlier.folder)
    paths = read_sheet(sheet, options.factor).set_index("name")["path"]
    for name, sha256 in study.images[["image", "sha256"]].to_numpy():
        if name not in paths or not paths[name].is_file() or file_hash(paths[name]) != sha256:
            return None
    if study.left_out or not study.has_gels or study.software.get("spotcore") != version("spotcore"):
        return None
    edited(engine, study.spot_map, options.new_edits, study.fused)  # refuses a label for a spot that is not there
    if options.markers:
        warps = dict(zip(study.images["image"], study.alignment.warps, strict=True))
        if not set(filter(None, options.markers.images)) <= set(warps):
            return None
        unscaled = study.spots.drop(columns=["pi", "mw", "pi_extrapolated", "mw_extrapolated"], errors="ignore")
        study = revise.with_scales(replace(study, spots=unscaled, scales=[]), options.markers.scales(unscaled, warps))
    return replace(study, settings=study.settings | {"from": earlier.folder.resolve().name})
