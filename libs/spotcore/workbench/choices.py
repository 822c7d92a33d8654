"""What the user chooses in a review that is no edit: the hit criteria, and the pI and MW markers."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from spotcore.core.versioned import Format
from spotcore.stats.plane import ALONG, Scale
from spotcore.study import revise
from spotcore.study.inputs.edits import Pixel
from spotcore.study.outputs.results import Study

CHOICES_FORMAT = Format("spotcore-workbench-choices", 1)
MOST_MARKERS = 500

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Marker(BaseModel):
    """A place on the reference, in pixels, with its pI or its MW."""

    model_config = ConfigDict(frozen=True)

    quantity: Literal["pi", "mw"]
    value: Positive
    x: Pixel
    y: Pixel


class Criteria(BaseModel):
    """Of a hit. What is not given stays as the study has it."""

    model_config = ConfigDict(frozen=True)

    max_q: Positive | None = None
    max_p: Positive | None = None
    min_fold: Positive | None = None


class Choices(BaseModel):
    """As ``choices.json`` holds them."""

    model_config = ConfigDict(frozen=True)

    criteria: Criteria = Criteria()
    markers: tuple[Marker, ...] = Field(default=(), max_length=MOST_MARKERS)

    @classmethod
    def read(cls, path: Path) -> "Choices":
        """None are made until the file exists."""
        if not path.exists():
            return cls()
        with CHOICES_FORMAT.understood(path):
            return cls.model_validate(CHOICES_FORMAT.read_json(path))

    @property
    def scales(self) -> list[Scale]:
        """Of each quantity that has markers at two values. Raises `InputError` for markers that do not fit."""
        scales = []
        for quantity, axis in ALONG.items():
            markers = [marker for marker in self.markers if marker.quantity == quantity]
            values = np.array([marker.value for marker in markers])
            if len(set(values)) > 1:
                scales.append(Scale(quantity, np.array([getattr(marker, axis) for marker in markers]), values))
        return scales

    def applied_to(self, study: Study) -> Study:
        """With these scales and hits. Nothing is measured again."""
        criteria = study.comparison.criteria.changed(**self.criteria.model_dump())
        study = revise.with_scales(study, self.scales)
        return study if criteria == study.comparison.criteria else revise.with_hits(study, criteria)
