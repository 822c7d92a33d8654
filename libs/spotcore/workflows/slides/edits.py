"""A user's corrections to grids and features: their file, and what they do to a slide.

`ArrayEdits.pins` goes into measuring a slide, and `ArrayEdits.applied` takes the measured one.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field, TypeAdapter, ValidationError

from spotcore.arrays.layout import PLACE
from spotcore.arrays.records import DOUBTFUL, FLAGGED, Slide
from spotcore.core.errors import EditError
from spotcore.core.versioned import Format
from spotcore.study.inputs.edits import MAX_BYTES, MAX_EDITS, Edit, Pixel, Text

ARRAY_EDITS_FORMAT = Format("spotcore-array-edits", 1)
SAME_PLACE = 0.5  # pitches within which a confirmed grid must be found again
Number = Annotated[int, Field(gt=0, lt=10**7)]


class SlideEdit(Edit):
    """An edit of one slide, or of one ``copy_number`` of the layout on it."""

    slide: Text
    copy_number: Number = 1


class Confirm(SlideEdit):
    """The grid is right. ``x`` and ``y``, of its first feature, are a check that it is still the same grid."""

    words = "Confirm the grid of {slide}"
    action: Literal["confirm"] = "confirm"
    x: Pixel | None = None
    y: Pixel | None = None


class FeatureEdit(SlideEdit):
    """An edit of one feature."""

    block: Number = 1
    row: Number
    column: Number


class Place(FeatureEdit):
    """The feature lies here. One such edit moves the grid or its block; three lay the grid down anew."""

    words = "Place block {block}, row {row}, column {column} of {slide} at {x:.0f}, {y:.0f}"
    action: Literal["place"] = "place"
    x: Pixel
    y: Pixel


class Flag(FeatureEdit):
    """The feature is not to be trusted, and stays out of the summary."""

    words = "Flag block {block}, row {row}, column {column} of {slide}"
    action: Literal["flag"] = "flag"
    reason: Text | None = None


ANY_EDIT: TypeAdapter[Confirm | Place | Flag] = TypeAdapter(
    Annotated[Confirm | Place | Flag, Field(discriminator="action")]
)
USAGE = "Each has an action and a slide. 'flag' also takes row and column, and 'place' those and x and y."


@dataclass(frozen=True)
class ArrayEdits:
    """Corrections to the slides of a run, in the order in which they were made."""

    edits: tuple[SlideEdit, ...] = ()

    @classmethod
    def read(cls, path: Path) -> "ArrayEdits":
        """Read a file of edits. Raises `EditError`, naming the edit, for one that is malformed."""
        if path.is_file() and path.stat().st_size > MAX_BYTES:
            raise EditError(path, f"larger than the limit of {MAX_BYTES // 10**6} MB", "Name a file of edits.")
        return cls.from_json(ARRAY_EDITS_FORMAT.read_json(path).get("edits"), path)

    @classmethod
    def from_json(cls, listed: Any, source: object) -> "ArrayEdits":
        """From a list of edits as they are stored. Errors name the ``source``."""
        if not isinstance(listed, list) or len(listed) > MAX_EDITS:
            raise EditError(source, f"not a list of up to {MAX_EDITS:,} edits", "Save the edits again from the report.")
        edits = []
        for number, fields in enumerate(listed, 1):
            try:
                edit = ANY_EDIT.validate_python(fields)
            except ValidationError as error:
                fault = error.errors()[0]
                cause = f"{(*fault['loc'], 'action')[min(len(fault['loc']), 1)]}: {fault['msg'][:120]}"
                raise EditError(f"{source}, edit {number}", cause, USAGE) from None
            edit._source = f"{source}, edit {number}"
            edits.append(edit)
        return cls(tuple(edits))

    def to_json(self) -> list[dict[str, Any]]:
        """What `from_json` takes."""
        return [edit.fields for edit in self.edits]

    def write(self, path: Path) -> None:
        """Write the file that `read` takes."""
        ARRAY_EDITS_FORMAT.write_json(path, {"edits": self.to_json()})

    def check_slides(self, names: Collection[str]) -> None:
        """Refuse an edit of a slide that is not among these."""
        unknown = [edit for edit in self.edits if edit.slide not in names]
        if unknown:
            raise unknown[0].error("the run has no slide of that name")

    def pins(self, name: str) -> pd.DataFrame | None:
        """The features that were placed on a slide, for `spotcore.arrays.records.GridGuide`."""
        placed = [edit.fields for edit in self.edits if isinstance(edit, Place) and edit.slide == name]
        if not placed:
            return None
        return pd.DataFrame(placed).rename(columns={"copy_number": "copy"})[["copy", *PLACE, "x", "y"]]

    def applied(self, name: str, slide: Slide) -> Slide:
        """The slide with its confirmed grids out of doubt, and its flagged features marked."""
        edits = [edit for edit in self.edits if edit.slide == name]
        if not edits:
            return slide
        features = slide.features.copy()
        doubts = list(slide.doubts)
        for edit in edits:
            rows = slide.copy_numbers == edit.copy_number
            if isinstance(edit, FeatureEdit):
                rows &= (features[PLACE] == [edit.block, edit.row, edit.column]).all(axis=1).to_numpy()
            if not rows.any():
                raise edit.error("the slide has no such feature or copy")
            flags = features["flags"][rows]
            if isinstance(edit, Flag):
                features.loc[rows, "flags"] = (flags.str.replace(FLAGGED, "").str.strip() + f" {FLAGGED}").str.strip()
            if isinstance(edit, Confirm) and doubts[edit.copy_number - 1]:
                first = features[rows & features["listed"]].iloc[0]
                has_check = edit.x is not None and edit.y is not None
                if has_check and np.hypot(first["x"] - edit.x, first["y"] - edit.y) > SAME_PLACE * slide.pitch.min():
                    raise edit.error("the grid now lies elsewhere", "Remove that edit, and look at the grid again.")
                features.loc[rows, "flags"] = flags.str.replace(DOUBTFUL, "").str.strip()
                doubts[edit.copy_number - 1] = ""
        return replace(slide, features=features, doubts=doubts)
