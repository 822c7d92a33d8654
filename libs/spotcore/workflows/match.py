"""The pairs of two scans or two spot lists, as a table and a picture."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.output import check_files, whole_file
from spotcore.core.progress import Progress, each
from spotcore.core.tables import TABLE_SUFFIXES, read_table
from spotcore.core.writing import write_table
from spotcore.matching.guided import pair_through_warp
from spotcore.matching.landmarks import read_landmarks
from spotcore.matching.warp import Warp
from spotcore.report.overlays import SURE, Canvas, match_picture
from spotcore.report.pictures import darkness, two_colour_picture
from spotcore.scans.choice import choose_responses
from spotcore.scans.quality import reading_findings
from spotcore.scans.stain import Response, stain_name
from spotcore.study.engine import Engine, ScanHandle


@dataclass(frozen=True, eq=False)
class _SpotLists:
    lists: list[pd.DataFrame]  # spot, x and y
    target_xy: Array  # as given to the matcher
    canvas: Canvas
    remarks: tuple[str, ...] = ()
    warp: Warp | None = None  # between scans


@dataclass(frozen=True, eq=False)
class MatchRun:
    """A comparison of two scans, or of two spot lists.

    Attributes
    ----------
    engine : Engine
        Does the work, in this process or through the services.
    paths : tuple of Path
        The reference and the target.
    method : str
        The matcher's name.
    settings : mapping
        Its options.
    progress : Progress
        Is told of each step.
    colour : str, optional
        Read only this colour of colour scans.
    """

    engine: Engine
    paths: tuple[Path, Path]
    method: str
    settings: Mapping[str, object]
    progress: Progress
    colour: str | None = None

    def write(
        self,
        out: Path,
        landmarks: Path | None,
        response: Response | None,
        also_read: list[Path | None],
        *,
        overwrite: bool,
    ) -> list[str]:
        """Match the spots, and write the pairs, with a picture beside them.

        Parameters
        ----------
        out : Path
            The table to write. The picture has the same name, with .png.
        landmarks : Path or None
            A table of positions that correspond; for scans only.
        response : Stain, Calibration or None
            By default it is chosen from the scans.
        also_read : list of Path or None
            Further inputs, which must not be overwritten.
        overwrite : bool
            Replace files that exist.

        Returns
        -------
        list of str
            Lines to show the user.
        """
        paths = self.paths
        picture = out.with_name(f"{out.stem}.png")
        check_files([out, picture], [*paths, *filter(None, [landmarks, *also_read])], overwrite=overwrite)
        is_table = [path.suffix.lower() in TABLE_SUFFIXES for path in paths]
        if is_table[0] != is_table[1]:
            cause = "one input is a scan and the other a spot list"
            raise InputError(paths[1], cause, "Run 'spotcore detect' on the scan.")
        if is_table[0] and landmarks:
            raise InputError(landmarks, "landmarks steer the warp between scans, not lists", "Leave the option out.")
        given = read_landmarks(landmarks)
        inputs = _from_lists(paths) if is_table[0] else self._from_scans(response, given)
        reference, target = (spots[["x", "y"]].to_numpy() for spots in inputs.lists)
        try:
            pairs = self.engine.match(reference, inputs.target_xy, self.method, self.settings)
        except InputError as error:
            subject = dict(zip(["reference", "target"], paths, strict=True)).get(error.subject, error.subject)
            raise InputError(subject, error.cause, error.remedy) from error
        remarks = list(inputs.remarks)
        # Scans that align are related, even if their lists of spots do not show it.
        if pairs.empty and inputs.warp:
            pairs = pair_through_warp(inputs.lists[0], inputs.lists[1], inputs.warp, given)
            remarks.append("The gels share few spots, so these were paired through the warp, by place and volume.")

        with whole_file(out, overwrite=overwrite) as table, whole_file(picture, overwrite=overwrite) as drawing:
            write_table(table, _pair_table(inputs.lists, pairs))
            drawn = match_picture(inputs.canvas, reference, _overlaid(reference, target, pairs), pairs)
            drawn.save(drawing, compress_level=3)
        doubtful = (pairs["probability"] < SURE).sum()
        summary = (
            f"{len(pairs):,} pairs among {len(reference):,} and {len(target):,} spots; {doubtful:,} are under {SURE}."
        )
        if pairs.empty and not inputs.warp:
            summary = "No pairs: the two patterns agree no better than chance, so they appear to be unrelated."
        return [*remarks, summary, f"Pairs: {out}", f"Picture: {picture}"]

    def _from_scans(self, chosen_response: Response | None, landmarks: Array) -> _SpotLists:
        """The images are aligned first, so that the matcher gets the target's spots in the reference's frame."""
        engine = self.engine
        progress = self.progress
        checks = list(each(progress, "Checking the scans", lambda path: engine.check(path, self.colour), self.paths))
        response, _ = choose_responses(self.paths, ["", ""], checks, chosen_response)
        scans = [ScanHandle(path, response, self.colour) for path in self.paths]
        frame = list(each(progress, "Sizing spots and noise", engine.survey, scans))[0].frame  # noqa: RUF015
        warp = engine.align(scans[0], scans[1], None, landmarks)
        lists = [found.spots for found in each(progress, "Detecting spots", engine.detect, scans)]
        warps = Warp.identity(checks[0].shape), warp
        overlay = two_colour_picture(
            *(darkness(engine.warp_image(scan, onto, frame).on_gel) for scan, onto in zip(scans, warps, strict=True))
        )
        by_path = dict(zip(map(str, self.paths), checks, strict=True))
        remarks = (
            f"Stain: {stain_name(response)}",
            *(f"Note: {finding}" for finding in reading_findings(by_path, [response] * len(by_path))),
            f"The target lies {warp.orientation}; alignment score {warp.score:.2f}.",
        )
        canvas = Canvas.over(overlay, frame.binning)
        return _SpotLists(lists, warp.inverse(lists[1][["x", "y"]]), canvas, remarks, warp)


def _from_lists(paths: tuple[Path, Path]) -> _SpotLists:
    lists = []
    for table in (read_table(path, ["x", "y"]) for path in paths):
        names = table.cells["spot"].to_numpy() if "spot" in table.cells else np.arange(1, len(table.cells) + 1)
        lists.append(pd.DataFrame({"spot": names, "x": table.numbers("x"), "y": table.numbers("y")}))
    return _SpotLists(lists, lists[1][["x", "y"]].to_numpy(), Canvas.around(lists[0][["x", "y"]].to_numpy()))


def _pair_table(lists: list[pd.DataFrame], pairs: pd.DataFrame) -> pd.DataFrame:
    table = pairs.copy()
    for side, prefix, spots in zip(("reference", "target"), ("", "target_"), lists, strict=True):
        chosen = spots.iloc[pairs[side].to_numpy(int)]
        for column in ("spot", "x", "y"):
            table[prefix + column] = chosen[column].to_numpy()
    return table


def _overlaid(reference: Array, target: Array, pairs: pd.DataFrame) -> Array:
    """The target's spots, laid over the reference's by the affine map that fits the pairs."""
    if len(pairs) < 3:
        return target
    design = np.c_[target, np.ones(len(target))]
    return np.asarray(design @ np.linalg.lstsq(design[pairs["target"]], reference[pairs["reference"]])[0])
