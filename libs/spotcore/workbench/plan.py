"""The design that the user set up, and its run."""

import shutil
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from spotcore.core.errors import DesignError
from spotcore.core.output import whole_file
from spotcore.core.progress import Progress
from spotcore.core.staging import RECORD
from spotcore.study.engine import Engine
from spotcore.study.inputs.edits import Pixel, Text
from spotcore.study.inputs.sheet import MAX_IMAGES
from spotcore.study.run import run_study
from spotcore.study.stored import RUN_FORMAT
from spotcore.workbench.places import Places, next_run
from spotcore.workbench.scans import listed_scan


class Row(BaseModel):
    """One scan, with the columns of a sample sheet."""

    file: str
    name: Text
    group: Text
    subject: Text = ""
    batch: Text = ""
    gel: Text = ""
    dye: Text = ""
    stain: Text = ""


class Plan(BaseModel):
    """The scans to use, and the options of `run_study`.

    With ``keep``, the open review's spots and edits stay, and so does each of its options that is empty here.
    """

    model_config = ConfigDict(extra="forbid")

    rows: list[Row] = Field(max_length=MAX_IMAGES)
    reference: Text = ""
    baseline: Text = ""
    stain: Text = ""
    normalize: Text = ""
    region: tuple[Pixel, Pixel, Pixel, Pixel] | None = None
    keep: bool = False

    def check(self, folder: Path) -> None:
        """Refuse at once what the page can mend, in the page's own words."""
        if not self.rows:
            raise DesignError("The design", "no scan is ticked", "Tick those of this study.")
        for row in self.rows:
            listed_scan(folder, row.file)
            if not row.group.strip():
                raise DesignError(row.file, "it has no group", "Type one, or untick the scan.")
        if self.region and not self.reference:
            raise DesignError("The region", "it lies on no gel", "Choose the reference.")


def run_plan(plan: Plan, folder: Path, earlier: Places | None, engine: Engine, progress: Progress) -> Places:
    """Write the sheet and run it, in a new folder. ``earlier`` is the review that is open."""
    places = Places.of_run(next_run(folder))
    assert places.sheet
    table = pd.DataFrame([row.model_dump() for row in plan.rows])
    table["file"] = "../../" + table["file"]
    with whole_file(places.sheet, overwrite=True) as draft:
        _as_text(table.loc[:, (table != "").any()]).to_csv(draft, index=False, encoding="utf-8-sig")

    options: dict[str, Any] = {name: getattr(plan, name) or None for name in ("baseline", "stain", "normalize")}
    carried: list[Path] = []
    if plan.keep and earlier:
        options["earlier"] = earlier.unedited
        carried = [earlier.choices, earlier.identifications]
        # New scans bring new spots, whose numbers the edits must have taken first.
        if _has_new_scans(plan, earlier) and earlier.edits.exists():
            options["edits"] = earlier.edits
        else:
            carried.append(earlier.edits)
    else:
        options["reference"] = plan.reference
        if plan.region:
            options["region"] = plan.region
    run_study(places.sheet, places.unedited, progress=progress, engine=engine, **options)
    for path in filter(Path.exists, carried):
        shutil.copyfile(path, places.work / path.name)
    return places


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    """A space before a cell keeps a spreadsheet from running it. Reading the sheet strips the space."""
    return table.replace(r"^(?=\s*[=+\-@])", " ", regex=True)


def _has_new_scans(plan: Plan, earlier: Places) -> bool:
    known = {image["image"] for image in RUN_FORMAT.read_json(earlier.unedited / RECORD)["images"]}
    return any(row.name not in known for row in plan.rows)
