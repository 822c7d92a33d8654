"""A study under review: its edits on disk, and the study that follows from them.

Edits are always replayed on the unedited study, as ``spotcore study --from --edits`` does it. So any of them can be
taken back, and the tables are those that the command gives.
"""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

from spotcore.core.errors import EditError, InputError
from spotcore.core.output import whole_file
from spotcore.core.progress import Progress
from spotcore.core.writing import write_table
from spotcore.study import revise
from spotcore.study.context import Context
from spotcore.study.engine import Engine
from spotcore.study.inputs.edits import EDITS_FORMAT, Edits
from spotcore.study.inputs.identifications import IdentificationReader, read_identifications
from spotcore.study.inputs.options import StudyOptions
from spotcore.study.inputs.wells import Wells
from spotcore.study.outputs.results import Study
from spotcore.study.pipeline import analyse
from spotcore.study.spot_edits import edited
from spotcore.study.stored import StoredStudy
from spotcore.workbench.choices import CHOICES_FORMAT, Choices, Criteria, Marker
from spotcore.workbench.places import Places, store
from spotcore.workbench.remembering import RememberingEngine

Fields = dict[str, Any]  # an edit, as its file holds it


class Review:
    """Changes are checked and stored at once. `current` does the measuring, from one thread only.

    Attributes
    ----------
    places : Places
    unedited : Study
    edits : Edits
        Those of this review. The unedited study may hold earlier ones, which cannot be taken back.
    choices : Choices
    """

    def __init__(self, places: Places, engine: Engine) -> None:
        self.places = places
        self.unedited = Study.open(places.unedited)
        self.edits = Edits(reference=self.unedited.alignment.reference)
        if places.edits.exists():
            self.edits = Edits.read(places.edits).beyond(self.unedited.edits)
        self.choices = Choices.read(places.choices)
        self._engine = engine
        self._remembering = RememberingEngine(engine)
        self._changing = threading.Lock()
        self._measured = self.unedited
        self._measured_edits: list[Fields] = []

    @property
    def listed(self) -> list[Fields]:
        """The edits, as the page gets them."""
        return [edit.fields for edit in self.edits.edits]

    def add(self, edits: Sequence[Fields]) -> None:
        """Store further edits; or none of them, with an `EditError`."""
        with self._changing:
            self._store([*self.listed, *edits])

    def take_back(self, edits: Sequence[Fields]) -> None:
        """Remove these edits, wherever they are in the list. An `EditError` names a later edit that needs one."""
        with self._changing:
            remaining = self.listed[::-1]
            for edit in edits:
                if edit in remaining:
                    remaining.remove(edit)
            try:
                self._store(remaining[::-1])
            except EditError as error:
                raise EditError(error.subject, "it depends on that edit", "Take it back first.") from error

    def set_criteria(self, criteria: Criteria) -> None:
        """Store other hit criteria, if they can be used."""
        with self._changing:
            self._choose(Choices(criteria=criteria, markers=self.choices.markers))

    def add_marker(self, marker: Marker) -> None:
        """Store one more, if it fits the others."""
        with self._changing:
            self._choose(Choices(criteria=self.choices.criteria, markers=(*self.choices.markers, marker)))

    def remove_marker(self, marker: Marker) -> None:
        """Store the others."""
        with self._changing:
            others = tuple(other for other in self.choices.markers if other != marker)
            self._choose(Choices(criteria=self.choices.criteria, markers=others))

    def identify(self, path: Path, study: Study) -> list[str]:
        """Store the proteins of a table or a search engine's export, in place of earlier ones. Returns the notes."""
        reader = IdentificationReader(set(study.spots["spot"]), self._wells)
        table = reader.read(path)
        with whole_file(self.places.identifications, overwrite=True) as draft:
            write_table(draft, table)
        return reader.notes

    def current(self, progress: Progress) -> Study:
        """The study with all edits and choices. It is measured again only if an edit has changed what is measured."""
        edits = self.edits
        measuring = [edit.fields for edit in edits.edits if not Edits((edit,)).only_label]
        if measuring != self._measured_edits:
            self._measured = self._measure(edits, progress) if measuring else self.unedited
            self._measured_edits = measuring
        identifications = self.unedited.identifications
        if self.places.identifications.exists():
            identifications = read_identifications(self.places.identifications)
        return self.choices.applied_to(revise.with_labels(self._measured, self._after_earlier(edits), identifications))

    def _measure(self, edits: Edits, progress: Progress) -> Study:
        options = StudyOptions.inheriting(StoredStudy.read(self.places.unedited), {"edits": self._after_earlier(edits)})
        self._remembering.start_measuring()
        study = analyse(Context(cast(Engine, self._remembering), options, progress), self._sheet())
        return revise.with_hits(study, self.unedited.comparison.criteria)

    def _store(self, listed: list[Fields]) -> None:
        edits = Edits.from_json({"reference": self.edits.reference, "edits": listed}, Path(self.places.edits.name))
        if len(listed) > len(self.edits.edits) and not edits.only_label:
            self._sheet()
        left_out = [name for gel in self.unedited.left_out for name in gel.names]
        edits.check_images([*self.unedited.images["image"], *left_out])
        edited(self._engine, self.unedited.spot_map, edits, self.unedited.fused)
        whole = [edit.fields for edit in self._after_earlier(edits).edits]
        store(self.places.edits, EDITS_FORMAT, {"reference": edits.reference, "edits": whole})
        self.edits = edits

    def _after_earlier(self, edits: Edits) -> Edits:
        """With those of the unedited study in front, so that a replay takes no new edit for one of them."""
        return Edits((*self.unedited.edits.edits, *edits.edits), edits.reference)

    def _choose(self, choices: Choices) -> None:
        choices.applied_to(self.unedited)  # refuses what cannot be used
        store(self.places.choices, CHOICES_FORMAT, choices.model_dump())
        self.choices = choices

    def _sheet(self) -> Path:
        if self.places.sheet is None:
            remedy = "Open these results with --sheet, or open the folder that holds both them and the scans."
            raise InputError("That edit", "it needs the scans, which are not in the opened folder", remedy)
        return self.places.sheet

    def _wells(self) -> Wells:
        if not (self.places.work / "picks").exists():
            raise InputError("The identifications", "they name wells", "Make the pick list here first.")
        return Wells.read(self.places.work / "picks")
