"""What leaves the workbench: the results with their report, the pick list, the aligned gels and the audit."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from spotcore.core.errors import InputError
from spotcore.core.progress import Progress
from spotcore.core.staging import staging_folder
from spotcore.study.engine import Engine
from spotcore.study.outputs.folder import save_study
from spotcore.study.outputs.results import Study
from spotcore.workbench.choices import Positive
from spotcore.workbench.places import Places, is_within
from spotcore.workbench.scans import listed_scan
from spotcore.workflows.audit.run import audit_study
from spotcore.workflows.export import export_gels
from spotcore.workflows.pick import pick_spots

TITLES = {
    "results": "Writing the results",
    "picks": "Making the pick list",
    "aligned": "Exporting the gels",
    "audit": "Auditing the study",
}


class Order(BaseModel):
    """One thing to write, into the folder of that name. ``scan``, ``spots`` and the pixel size are a pick list's."""

    model_config = ConfigDict(extra="forbid")

    kind: Literal["results", "picks", "aligned", "audit"]
    scan: str = ""
    spots: str = ""
    pixel_size_um: Positive | None = None


def spot_words(text: str) -> list[str] | None:
    """Numbers and tags between commas. As a list, they cannot be taken for the path of a table."""
    return [word.strip() for word in text.split(",") if word.strip()] or None


def hand_over(order: Order, study: Study, places: Places, folder: Path, engine: Engine, progress: Progress) -> None:
    """Write the results, and from them what else was ordered. ``folder`` holds the preparative scan."""
    results = places.work / "results"
    out = places.work / order.kind
    if order.kind == "audit" and places.sheet is None:
        raise InputError("The audit", "it needs the scans", "Open these results with --sheet.")
    save_study(study, results, overwrite=True, engine=engine, progress=progress)
    if order.kind == "picks":
        scan = listed_scan(folder, order.scan)
        with staging_folder(places.work) as new:
            pick_spots(results, scan, new / "picks", spots=spot_words(order.spots), pixel_size_um=order.pixel_size_um)
            if out.exists():
                _set_aside(out)
            (new / "picks").rename(out)
    elif order.kind == "aligned":
        export_gels(results, out, overwrite=True)
    elif order.kind == "audit":
        audit_study(results, out, sheet=places.sheet, overwrite=True, progress=progress, engine=engine)


def written_files(places: Places) -> list[str]:
    """Those that can be downloaded, relative to the review's folder."""
    paths = [places.edits, *(path for kind in TITLES for path in sorted((places.work / kind).glob("[!.]*")))]
    return [
        path.relative_to(places.work).as_posix() for path in paths if path.is_file() and is_within(path, places.work)
    ]


def _set_aside(picks: Path) -> None:
    """A gel may have been cut by the earlier list, which is then the only record of its wells."""
    number = 1
    while (earlier := picks.with_name(f"picks-earlier-{number}")).exists():
        number += 1
    picks.rename(earlier)
