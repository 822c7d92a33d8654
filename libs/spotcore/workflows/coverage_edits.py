"""The calls that a user made in a coverage report, in place of the scores'."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, TypeAdapter

from spotcore.core.errors import EditError
from spotcore.core.versioned import Format
from spotcore.stats.coverage import Coverage
from spotcore.study.inputs.edits import Pixel, SpotNumber, Text

CALLS_FORMAT = Format("spotcore-coverage-edits", 1)
SAME_PLACE_PX = 2.0  # the same images give the same places, and a file rounds them
OTHER_IMAGES = "Give the images and options that the edits were made on, or remove this one."


class CallEdit(BaseModel):
    """One spot on one blot. Its ``x`` and ``y`` are a check that it is still the same spot."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    blot: Text
    spot: SpotNumber
    x: Pixel
    y: Pixel
    call: Literal["present", "absent", "uncertain"]


def read_calls(path: Path) -> list[CallEdit]:
    """Raises `FormatError` for a file that is no list of calls."""
    content = CALLS_FORMAT.read_json(path)
    with CALLS_FORMAT.understood(path):
        return TypeAdapter(list[CallEdit]).validate_python(content["edits"])


def decided_calls(edits: list[CallEdit], coverage: Coverage) -> dict[tuple[str, int], str]:
    """By blot and spot; the last edit of each stands. Raises `EditError` for one that does not apply."""
    places = coverage.spots.set_index("spot").reindex([edit.spot for edit in edits])[["x", "y"]].to_numpy()
    for edit, (x, y) in zip(edits, places, strict=True):
        subject = f"the call of spot {edit.spot} on {edit.blot}"
        if edit.blot not in coverage.scores:
            raise EditError(subject, "there is no such blot", OTHER_IMAGES)
        if not np.hypot(x - edit.x, y - edit.y) <= SAME_PLACE_PX:
            raise EditError(subject, f"that spot is not at {edit.x:.0f}, {edit.y:.0f}", OTHER_IMAGES)
        if coverage.scores[edit.blot][coverage.spots["spot"] == edit.spot].isna().any():
            raise EditError(subject, "it lies beyond the blot", OTHER_IMAGES)
    return {(edit.blot, edit.spot): edit.call for edit in edits}
