"""The files of an antibody coverage."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spotcore.core.arrays import Array
from spotcore.core.versioned import Format
from spotcore.core.writing import write_tables
from spotcore.imaging.frame import Frame
from spotcore.report import plots
from spotcore.report.charts import Axis, Chart, Line, Mark
from spotcore.report.page import write_report
from spotcore.report.pictures import darkness, data_uri, grey_picture, two_colour_picture
from spotcore.scans.scan import Scan
from spotcore.stats.coverage import ABSENT, CALLS, FORMULA, PRESENT, Coverage
from spotcore.workflows.coverage_edits import CALLS_FORMAT

COVERAGE_FORMAT = Format("spotcore-coverage", 1)
CLOSE_UP_PX = 2400  # the longer side of a picture that is zoomed into
TABLES = ("coverage", "spots", "quadrants", "thresholds")


def write_coverage(
    folder: Path, result: Coverage, scans: Sequence[Scan], gel: Array, frame: Frame, views: Sequence[dict[str, Any]]
) -> None:
    """Write the tables, run.json and the report.

    Parameters
    ----------
    folder : Path
        Exists already.
    result : Coverage
    scans : sequence of Scan
        The gel, then the blots.
    gel : ndarray
        The gel's signal above its background, in working pixels.
    frame : Frame
        How those lie on the scan.
    views : sequence of dict
        Each blot's ``signal`` on the same pixels, and its alignment ``score``.
    """
    summary = result.summary
    quadrants = result.quadrants
    thresholds = result.thresholds
    write_tables(folder, dict(zip(TABLES, [summary, result.table, quadrants, thresholds], strict=True)))
    inputs = [{"file": Path(scan.name).name, "stain": str(scan.stain), "colours": scan.colours} for scan in scans]
    settings = {"formula": FORMULA, "absent_below": ABSENT, "present_from": PRESENT}
    edits = [{"blot": blot, "spot": spot, "call": call} for (blot, spot), call in result.decided.items()]
    COVERAGE_FORMAT.write_json(
        folder / "run.json", {"inputs": inputs, **settings, "notes": result.notes, "edits": edits}
    )
    styles = plots.group_styles(summary["blot"])
    marks = [Mark(x, y, styles[blot], f"{blot}: {y:.1f}% at {x:g}") for blot, x, y in thresholds.to_numpy()]
    limits = [Line(limit, 0, limit, 100, "plain") for limit in (ABSENT, PRESENT)]
    axes = (
        Axis.around("Threshold, in standard errors", [0, *thresholds["threshold"]]),
        Axis.around("Coverage, %", [0, 100]),
    )
    blots = [
        {
            "name": name,
            "score": view["score"],
            "picture": data_uri(grey_picture(darkness(view["signal"])), CLOSE_UP_PX),
            "overlay": data_uri(two_colour_picture(darkness(gel), darkness(view["signal"]))),
            "spots": result.spots.assign(kind=result.kinds(str(name))).query("kind != ''").to_dict("records"),
        }
        for name, view in zip(result.scores, views, strict=True)
    ]
    write_report(
        folder,
        "coverage.html",
        **settings,
        inputs=inputs,
        notes=result.notes,
        summary=summary.to_dict("records"),
        quadrants=quadrants.to_dict("records"),
        chart=Chart("Coverage against the threshold", *axes, marks, lines=limits),
        styles=styles,
        blots=blots,
        gel=data_uri(grey_picture(darkness(gel)), CLOSE_UP_PX),
        edits=edits,
        data=_page_data(result, edits),
        size=[side * frame.binning for side in frame.shape[::-1]],
    )


def _page_data(result: Coverage, edits: list[dict[str, Any]]) -> dict[str, Any]:
    """As ``report/scripts/coverage.js`` reads it. ``calls`` are the scores' own, before the ``edits``."""
    undecided = replace(result, decided={})
    return {
        "spots": result.spots[["spot", "x", "y", "on_gel"]].round(1).to_dict("records"),
        "blots": [
            {
                "name": name,
                "calls": [CALLS[call] for call in undecided.calls(str(name))],
                "scores": scores.fillna(0).round(1).tolist(),
            }
            for name, scores in result.scores.items()
        ],
        "file": CALLS_FORMAT.stamped({"edits": edits}),
    }
