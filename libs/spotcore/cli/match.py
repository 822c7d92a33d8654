"""The match command."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.cli.console import progress_bars, say
from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.output import check_files, whole_file
from spotcore.core.tables import WORKBOOKS, read_table, write_table
from spotcore.core.threads import in_parallel
from spotcore.matching.align import NO_LANDMARKS, align_patterns, positions_on
from spotcore.matching.match import MATCHERS, match_spots
from spotcore.matching.pattern import find_pattern
from spotcore.matching.warp import resample
from spotcore.report.overlays import SURE, Canvas, match_picture
from spotcore.report.pictures import darkness, two_colour_picture
from spotcore.scans.choice import choose_responses
from spotcore.scans.quality import check_scan
from spotcore.scans.scan import chosen_response, to_scan
from spotcore.scans.stain import Response, stain_name
from spotcore.scans.stored import read_stored
from spotcore.spots.detect import find_spots
from spotcore.spots.gel import prepare

TABLES = (".csv", ".tsv", ".txt", *WORKBOOKS)
LANDMARK_COLUMNS = ["x", "y", "target_x", "target_y"]


@dataclass(frozen=True, eq=False)
class _Sides:
    lists: list[pd.DataFrame]  # spot, x and y
    target_xy: Array  # as given to the matcher
    canvas: Canvas


def run_match(
    paths: tuple[Path, Path],
    out: Path,
    method: str,
    options: Mapping[str, object],
    landmarks: Path | None,
    stain: str | None,
    calibration: Path | None,
    *,
    overwrite: bool,
) -> None:
    picture = out.with_name(f"{out.stem}.png")
    check_files([out, picture], [*paths, *filter(None, [landmarks, calibration])], overwrite=overwrite)
    MATCHERS.load(method, **options)
    is_table = [path.suffix.lower() in TABLES for path in paths]
    if is_table[0] != is_table[1]:
        raise InputError(
            paths[1], "one input is a scan and the other a spot list", "Run 'spotcore detect' on the scan."
        )
    if is_table[0] and landmarks:
        raise InputError(landmarks, "landmarks steer the warp between scans, not lists", "Leave the option out.")
    sides = _from_lists(paths) if is_table[0] else _from_scans(paths, chosen_response(stain, calibration), landmarks)
    reference, target = (spots[["x", "y"]].to_numpy() for spots in sides.lists)
    try:
        pairs = match_spots(reference, sides.target_xy, method, **options)
    except InputError as error:
        subject = dict(zip(["reference", "target"], paths, strict=True)).get(error.subject, error.subject)
        raise InputError(subject, error.cause, error.remedy) from error

    with whole_file(out, overwrite=overwrite) as table, whole_file(picture, overwrite=overwrite) as drawing:
        write_table(table, _pair_table(sides.lists, pairs))
        match_picture(sides.canvas, reference, _overlaid(reference, target, pairs), pairs).save(
            drawing, compress_level=3
        )
    if pairs.empty:
        say("No pairs: the two patterns agree no better than chance, so they appear to be unrelated.")
    else:
        doubtful = (pairs["probability"] < SURE).sum()
        say(f"{len(pairs):,} pairs among {len(reference):,} and {len(target):,} spots; {doubtful:,} are under {SURE}.")
    say(f"Pairs: {out}")
    say(f"Picture: {picture}")


def _from_lists(paths: tuple[Path, Path]) -> _Sides:
    lists = []
    for table in (read_table(path, ["x", "y"]) for path in paths):
        names = table.cells["spot"].to_numpy() if "spot" in table.cells else np.arange(1, len(table.cells) + 1)
        lists.append(pd.DataFrame({"spot": names, "x": table.numbers("x"), "y": table.numbers("y")}))
    return _Sides(lists, lists[1][["x", "y"]].to_numpy(), Canvas.around(lists[0][["x", "y"]].to_numpy()))


def _from_scans(paths: tuple[Path, Path], given: Response | None, landmarks: Path | None) -> _Sides:
    """The images are aligned first, so that the matcher gets the target's spots in the reference's frame."""
    known = NO_LANDMARKS
    if landmarks:
        table = read_table(landmarks, LANDMARK_COLUMNS)
        known = np.column_stack([table.numbers(column) for column in LANDMARK_COLUMNS])
    with progress_bars() as progress:
        progress("Aligning the gels", 0, 1)
        response, _ = choose_responses(paths, ["", ""], list(in_parallel(check_scan, paths)), given)
        first, second = in_parallel(
            lambda path: find_pattern(prepare(to_scan(read_stored(path), response, str(path)))), paths
        )
        warp = align_patterns(first, second, landmarks=known)
        progress("Aligning the gels", 1, 1)
        progress("Detecting spots", 0, 1)
        lists = [found.spots for found in in_parallel(find_spots, (first.gel, second.gel))]
    say(f"Stain: {stain_name(response)}")
    say(f"The target lies {warp.orientation}; alignment score {warp.score:.2f}.")
    fixed, moving = (np.where(side.gel.outside, np.float32(np.nan), side.gel.signal) for side in (first, second))
    overlay = two_colour_picture(darkness(fixed), darkness(resample(moving, positions_on(second.gel, warp, first.gel))))
    return _Sides(lists, warp.inverse(lists[1][["x", "y"]]), Canvas.over(overlay, first.gel.frame.binning))


def _pair_table(lists: list[pd.DataFrame], pairs: pd.DataFrame) -> pd.DataFrame:
    table = pairs.copy()
    for side, prefix, spots in zip(("reference", "target"), ("", "target_"), lists, strict=True):
        chosen = spots.iloc[pairs[side].to_numpy(int)]
        for column in ("spot", "x", "y"):
            table[prefix + column] = chosen[column].to_numpy()
    return table


def _overlaid(reference: Array, target: Array, pairs: pd.DataFrame) -> Array:
    if len(pairs) < 3:
        return target
    design = np.c_[target, np.ones(len(target))]
    return np.asarray(design @ np.linalg.lstsq(design[pairs["target"]], reference[pairs["reference"]])[0])
