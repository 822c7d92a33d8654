"""The file of a user's corrections."""

import json
import math
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spotcore.core.errors import EditError
from spotcore.core.versioned import Format

EDITS_FORMAT = Format("spotcore-edits", 1)
MAX_EDITS, MAX_BYTES, LONGEST_NAME = 10_000, 5_000_000, 200
# What each action needs, and what else it may have. A spot's x and y are a check that it is still the same spot.
FIELDS = {
    "add": ("x y", "new_spot"),
    "delete": ("spot", "x y"),
    "split": ("spot x1 y1 x2 y2", "x y new_spot"),
    "merge": ("spot other", "x y"),
    "name": ("spot name", "x y"),
    "landmark": ("image x y image_x image_y", ""),
    "damage": ("image x1 y1 x2 y2", ""),
    "exclude": ("image", ""),
}
WORDS = {
    "add": "Add a spot at {x:.0f}, {y:.0f}",
    "delete": "Delete spot {spot}",
    "split": "Split spot {spot} into {x1:.0f}, {y1:.0f} and {x2:.0f}, {y2:.0f}",
    "merge": "Merge spot {other} into spot {spot}",
    "name": "Name spot {spot} “{name}”",
    "landmark": "Landmark at {x:.0f}, {y:.0f} on {image}",
    "damage": "Damage on {image}, from {x1:.0f}, {y1:.0f} to {x2:.0f}, {y2:.0f}",
    "exclude": "Exclude {image}",
}


@dataclass(frozen=True)
class Edit:
    fields: dict[str, Any]
    source: str = field(compare=False)  # its file and number

    @property
    def action(self) -> str:
        return str(self.fields["action"])

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]

    def __str__(self) -> str:
        return WORDS[self.action].format(**self.fields)

    def error(self, cause: str, remedy: str = "Remove that edit.") -> EditError:
        return EditError(f"{self.source} ({self})", cause, remedy)


@dataclass(frozen=True)
class Edits:
    edits: tuple[Edit, ...] = ()
    reference: str | None = None  # the image on which positions are given

    @classmethod
    def read(cls, path: Path) -> "Edits":
        if path.is_file() and path.stat().st_size > MAX_BYTES:
            raise EditError(path, f"larger than the limit of {MAX_BYTES // 10**6} MB", "Name a file of edits.")
        return cls.of(EDITS_FORMAT.read_json(path), path)

    @classmethod
    def of(cls, content: dict[str, Any], path: Path) -> "Edits":
        listed, reference = content.get("edits", []), content.get("reference")
        if not isinstance(listed, list) or len(listed) > MAX_EDITS or not isinstance(reference, str | None):
            raise EditError(path, f"not a list of up to {MAX_EDITS:,} edits", "Save the edits again from the report.")
        return cls(tuple(_checked(own, f"{path}, edit {number}") for number, own in enumerate(listed, 1)), reference)

    def doing(self, *actions: str) -> list[Edit]:
        return [edit for edit in self.edits if edit.action in actions]

    def beyond(self, earlier: "Edits") -> "Edits":
        """Those that an earlier study has not made already."""
        left, new = list(earlier.edits), []
        for edit in self.edits:
            left.remove(edit) if edit in left else new.append(edit)
        return Edits(tuple(new), self.reference)

    def check_images(self, names: Collection[str]) -> None:
        for edit in self.edits:
            if "image" in edit.fields and edit["image"] not in names:
                raise edit.error("the sheet has no image of that name")


def _checked(fields: Any, source: str) -> Edit:
    action = fields.get("action") if isinstance(fields, dict) else None
    if not isinstance(action, str) or action not in FIELDS:
        raise EditError(source, "it has no known action", f"Choose from: {', '.join(FIELDS)}.")
    needed, optional = (names.split() for names in FIELDS[action])
    remedy = f"'{action}' takes {', '.join(needed)}" + f", and optionally {', '.join(optional)}" * bool(optional) + "."
    for name in sorted({*needed, *fields} - {"action"}):
        if name not in (*needed, *optional) or not _fits(name, fields.get(name)) or ("x" in fields) != ("y" in fields):
            raise EditError(source, f"{name} cannot be {json.dumps(fields.get(name))[:60]}", remedy)
    return Edit(fields, source)


def _fits(name: str, value: Any) -> bool:
    if name in ("image", "name"):
        return isinstance(value, str) and len(value) <= LONGEST_NAME and value.isprintable()
    if name in ("spot", "other", "new_spot"):
        return type(value) is int and 0 < value < 10**9
    return type(value) in (int, float) and abs(value) < 1e7 and math.isfinite(value)
