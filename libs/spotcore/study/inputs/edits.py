"""The file of a user's corrections. Positions are pixels of the reference, unless they are named after the image."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PrivateAttr, ValidationError, model_validator

from spotcore.core.errors import EditError
from spotcore.core.versioned import Format

EDITS_FORMAT = Format("spotcore-edits", 1)
MAX_EDITS = 10_000
MAX_BYTES = 5_000_000
OTHER_STUDY = "Replay the edits with --from the study that they were made in, or remove this one."


def _printable(text: str) -> str:
    if not text.isprintable():
        raise ValueError("not printable")
    return text


def _usable_in_a_list(tag: str) -> str:
    if not re.fullmatch(r"[^\W\d][\w -]*", tag) or tag != tag.strip() or tag.casefold() == "hits":
        raise ValueError("not a tag")
    return tag


Pixel = Annotated[float, Field(gt=-1e7, lt=1e7, allow_inf_nan=False)]
SpotNumber = Annotated[int, Field(gt=0, lt=10**9)]
Text = Annotated[str, Field(max_length=200), AfterValidator(_printable)]
TagText = Annotated[Text, AfterValidator(_usable_in_a_list)]


class Edit(BaseModel):
    """One correction. Each action is a subclass."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)
    words: ClassVar[str]  # how it is told to the user; the report's script fills in the same text
    _source: str = PrivateAttr("edit")  # its file and number

    @property
    def fields(self) -> dict[str, Any]:
        """As it is stored."""
        given = self.model_dump(exclude_none=True)
        return {"action": given.pop("action"), **given}

    def __str__(self) -> str:
        return self.words.format(**self.fields)

    def error(self, cause: str, remedy: str = "Remove that edit.") -> EditError:
        """An error that names this edit."""
        return EditError(f"{self._source} ({self})", cause, remedy)


class SpotEdit(Edit):
    """An edit of one spot. Its ``x`` and ``y`` are a check that it is still the same spot."""

    spot: SpotNumber
    x: Pixel | None = None
    y: Pixel | None = None

    @model_validator(mode="after")
    def _both_or_neither(self) -> Self:
        if (self.x is None) != (self.y is None):
            raise ValueError("only one of x and y is given")
        return self


class ImageEdit(Edit):
    """An edit of one image, and so of the other channels of its gel."""

    image: Text


class Add(Edit):
    words = "Add a spot at {x:.0f}, {y:.0f}"
    action: Literal["add"] = "add"
    x: Pixel
    y: Pixel
    new_spot: SpotNumber | None = None


class Delete(SpotEdit):
    words = "Delete spot {spot}"
    action: Literal["delete"] = "delete"


class Split(SpotEdit):
    words = "Split spot {spot} into {x1:.0f}, {y1:.0f} and {x2:.0f}, {y2:.0f}"
    action: Literal["split"] = "split"
    x1: Pixel
    y1: Pixel
    x2: Pixel
    y2: Pixel
    new_spot: SpotNumber | None = None


class Merge(SpotEdit):
    words = "Merge spot {other} into spot {spot}"
    action: Literal["merge"] = "merge"
    other: SpotNumber


class Name(SpotEdit):
    words = "Name spot {spot} “{name}”"
    action: Literal["name"] = "name"
    name: Text


class Note(SpotEdit):
    words = "Note on spot {spot}: “{note}”"
    action: Literal["note"] = "note"
    note: Text


class Tag(SpotEdit):
    words = "Tag spot {spot} “{tag}”"
    action: Literal["tag"] = "tag"
    tag: TagText


class Untag(SpotEdit):
    words = "Take the tag “{tag}” off spot {spot}"
    action: Literal["untag"] = "untag"
    tag: TagText


class Landmark(ImageEdit):
    words = "Landmark at {x:.0f}, {y:.0f} on {image}"
    action: Literal["landmark"] = "landmark"
    x: Pixel
    y: Pixel
    image_x: Pixel
    image_y: Pixel


class Damage(ImageEdit):
    words = "Damage on {image}, from {x1:.0f}, {y1:.0f} to {x2:.0f}, {y2:.0f}"
    action: Literal["damage"] = "damage"
    x1: Pixel
    y1: Pixel
    x2: Pixel
    y2: Pixel


class Exclude(ImageEdit):
    words = "Exclude {image}"
    action: Literal["exclude"] = "exclude"


ACTIONS: dict[str, type[Edit]] = {
    kind.model_fields["action"].default: kind
    for kind in (Add, Delete, Split, Merge, Name, Note, Tag, Untag, Landmark, Damage, Exclude)
}
Kind = TypeVar("Kind", bound=Edit)


@dataclass(frozen=True)
class Edits:
    """A user's corrections, in the order in which they were made.

    Attributes
    ----------
    edits : tuple of Edit
    reference : str or None
        The image on which positions are given.
    """

    edits: tuple[Edit, ...] = ()
    reference: str | None = None

    @classmethod
    def read(cls, path: Path) -> "Edits":
        """Read a file of edits. Raises `EditError`, naming the edit, for one that is malformed."""
        if path.is_file() and path.stat().st_size > MAX_BYTES:
            raise EditError(path, f"larger than the limit of {MAX_BYTES // 10**6} MB", "Name a file of edits.")
        return cls.from_json(EDITS_FORMAT.read_json(path), path)

    @classmethod
    def from_json(cls, content: dict[str, Any], path: Path) -> "Edits":
        """From the ``edits`` and ``reference`` of a stored file."""
        listed = content.get("edits", [])
        reference = content.get("reference")
        if not isinstance(listed, list) or len(listed) > MAX_EDITS or not isinstance(reference, str | None):
            raise EditError(path, f"not a list of up to {MAX_EDITS:,} edits", "Save the edits again from the report.")
        edits = (_parsed(fields, f"{path}, edit {number}") for number, fields in enumerate(listed, 1))
        return cls(tuple(edits), reference)

    def of_kind(self, kind: type[Kind]) -> list[Kind]:
        """Those of one action, or of one family of them."""
        return [edit for edit in self.edits if isinstance(edit, kind)]

    @property
    def excluded(self) -> list[str]:
        """The images that are left out."""
        return [edit.image for edit in self.of_kind(Exclude)]

    @property
    def spot_names(self) -> dict[int, str]:
        """The last name that each spot was given."""
        return {edit.spot: edit.name for edit in self.of_kind(Name)}

    @property
    def spot_notes(self) -> dict[int, str]:
        """The last note on each spot."""
        return {edit.spot: edit.note for edit in self.of_kind(Note)}

    @property
    def spot_tags(self) -> dict[int, list[str]]:
        """The tags that each spot is left with. A merge hands them on, and a deleted spot has none."""
        tags: dict[int, list[str]] = {}
        for edit in self.edits:
            if isinstance(edit, Tag | Untag):
                others = [tag for tag in tags.get(edit.spot, ()) if tag.casefold() != edit.tag.casefold()]
                tags[edit.spot] = [*others, edit.tag] if isinstance(edit, Tag) else others
            elif isinstance(edit, Merge):
                tags[edit.spot] = list(dict.fromkeys([*tags.get(edit.spot, ()), *tags.pop(edit.other, ())]))
            elif isinstance(edit, Delete):
                tags.pop(edit.spot, None)
        return {spot: own for spot, own in tags.items() if own}

    @property
    def only_label(self) -> bool:
        """Whether they change no measurement."""
        return all(isinstance(edit, Name | Note | Tag | Untag) for edit in self.edits)

    def beyond(self, previous: "Edits") -> "Edits":
        """Those that a previous study has not made already. A spot's name ends up as these edits leave it."""
        made = [edit.fields for edit in previous.edits]
        new = []
        for edit in self.edits:
            if edit.fields in made:
                made.remove(edit.fields)
            else:
                new.append(edit)

        together = Edits((*previous.edits, *new))
        gone = {edit.spot for edit in together.of_kind(Delete)} | {edit.other for edit in together.of_kind(Merge)}
        names = together.spot_names
        last_named = {edit.spot: edit for edit in self.of_kind(Name)}
        new += [edit for spot, edit in last_named.items() if names[spot] != edit.name and spot not in gone]
        return Edits(tuple(new), self.reference)

    def check_images(self, names: Collection[str]) -> None:
        """Refuse an edit of an image that is not among these."""
        unknown = [edit for edit in self.of_kind(ImageEdit) if edit.image not in names]
        if unknown:
            raise unknown[0].error("the sheet has no image of that name")


def _parsed(fields: Any, source: str) -> Edit:
    action = fields.get("action") if isinstance(fields, dict) else None
    if not isinstance(action, str) or action not in ACTIONS:
        raise EditError(source, "it has no known action", f"Choose from: {', '.join(ACTIONS)}.")
    kind = ACTIONS[action]
    try:
        edit = kind.model_validate(fields)
    except ValidationError as error:
        name = next(iter(error.errors()[0]["loc"]), "y" if "x" in fields else "x")
        raise EditError(source, f"{name} cannot be {json.dumps(fields.get(name))[:60]}", _usage(action)) from None
    edit._source = source
    return edit


def _usage(action: str) -> str:
    if action in ("tag", "untag"):
        return f"'{action}' takes spot and tag. A tag is words that start with a letter, other than 'hits'."
    fields = ACTIONS[action].model_fields
    needed = ", ".join(name for name, field in fields.items() if field.is_required())
    optional = ", ".join(name for name, field in fields.items() if field.default is None)
    return f"'{action}' takes {needed}, and optionally {optional}." if optional else f"'{action}' takes {needed}."
