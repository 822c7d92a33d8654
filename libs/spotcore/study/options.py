"""What a user can choose about a study."""

from dataclasses import dataclass, field
from pathlib import Path

from spotcore.core.errors import check_range
from spotcore.scans.stain import Response
from spotcore.spots.records import DEFAULT_MEASURER
from spotcore.stats.design import Question
from spotcore.study.earlier import Earlier
from spotcore.study.edits import Edits
from spotcore.study.markers import Markers
from spotcore.texture.machine import Machine
from spotcore.texture.model import load_protein_model


@dataclass(frozen=True, eq=False)
class Options:
    response: Response | None = None
    question: Question = field(default_factory=Question)
    measurer: str = DEFAULT_MEASURER
    markers: Markers | None = None
    protein_model: Machine = field(default_factory=load_protein_model)
    least_protein: float = 0.0
    earlier: Earlier | None = None
    edits: Edits = field(default_factory=Edits)
    identifications: Path | None = None

    def __post_init__(self) -> None:
        check_range("least_protein", self.least_protein, 0, 1)

    @property
    def new_edits(self) -> Edits:
        return self.edits.beyond(self.earlier.edits) if self.earlier else self.edits

    @property
    def all_edits(self) -> Edits:
        return Edits((*(self.earlier.edits.edits if self.earlier else ()), *self.new_edits.edits))
