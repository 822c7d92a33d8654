"""What a user can choose about a study, and what a continued study inherits."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from spotcore.core.errors import InputError, check_range
from spotcore.gels.records import DEFAULT_MEASURER, checked_region
from spotcore.scans.stain import Calibration, Response, Stain, stain_name
from spotcore.spots.detectors import DEFAULT_DETECTOR
from spotcore.stats.design import Question
from spotcore.stats.normalization import Normalization
from spotcore.study.inputs.edits import Edits
from spotcore.study.inputs.markers import Markers
from spotcore.study.stored import PROTEIN_MODEL_FILE, RUN_FORMAT, StoredStudy
from spotcore.texture.model import load_protein_model
from spotcore.texture.svm import Svm

AUTO = "auto"


@dataclass(frozen=True, eq=False)
class StudyOptions:
    """The settings of a study. `run_study` describes each."""

    response: Response | None = None
    colour: str | None = None
    reference: str | None = None
    baseline: str | None = None
    factor: str | None = None
    contrasts: tuple[str, ...] = ()
    normalization: Normalization = field(default_factory=Normalization)
    measurer: str = DEFAULT_MEASURER
    detector: str = DEFAULT_DETECTOR
    region: tuple[float, ...] | None = None
    least_score: float = 0.0
    markers: Markers | None = None
    protein_model: Svm = field(default_factory=load_protein_model)
    least_protein: float = 0.0
    earlier: StoredStudy | None = None
    edits: Edits = field(default_factory=Edits)

    def __post_init__(self) -> None:
        check_range("least_protein", self.least_protein, 0, 1)
        check_range("least_score", self.least_score, 0, 10**6)

    @classmethod
    def inheriting(cls, earlier: StoredStudy | None, given: Mapping[str, Any]) -> "StudyOptions":
        """The ``given`` options; for those that are not, the earlier study's; else the defaults."""
        if earlier is None:
            return cls(**given)
        with RUN_FORMAT.understood(earlier.folder / "run.json"):
            inherited = cls(earlier=earlier, **_stored_options(earlier, given))
        return replace(inherited, **given)

    @property
    def question(self) -> Question:
        return Question(self.baseline, self.factor, self.contrasts)

    @property
    def new_edits(self) -> Edits:
        """Those that the earlier study has not made."""
        return self.edits.beyond(self.earlier.edits) if self.earlier else self.edits

    @property
    def all_edits(self) -> Edits:
        made = self.earlier.edits.edits if self.earlier else ()
        return Edits((*made, *self.new_edits.edits), self.edits.reference)

    @property
    def has_new_threshold(self) -> bool:
        """Whether other spots are wanted than in the earlier study: by region, score or probability of protein."""
        before = _stored_thresholds(self.earlier.settings) if self.earlier else {}
        return any(getattr(self, name) != value for name, value in before.items())

    @property
    def has_shipped_model(self) -> bool:
        return model_hash(self.protein_model) == model_hash(load_protein_model())

    @property
    def settings(self) -> dict[str, Any]:
        """As ``run.json`` records them."""
        return {
            "stain": stain_name(self.response) if self.response else AUTO,
            "calibration": asdict(self.response) if isinstance(self.response, Calibration) else None,
            "colour": self.colour,
            **asdict(self.question),
            "baseline_given": self.baseline is not None,
            **self.normalization.settings,
            "measurer": self.measurer,
            "detector": self.detector,
            "region": self.region and list(self.region),
            "least_score": self.least_score,
            "protein_model_shipped": self.has_shipped_model,
            "protein_model_sha256": model_hash(self.protein_model),
            "least_protein": self.least_protein,
            "from": self.earlier.folder.resolve().name if self.earlier else None,
        }


def model_hash(model: Svm) -> str:
    return hashlib.sha256(model.weights.tobytes()).hexdigest()


def _stored_thresholds(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "region": checked_region(settings.get("region")),
        "least_score": float(settings.get("least_score", 0)),
        "least_protein": float(settings.get("least_protein", 0)),
    }


def _stored_options(earlier: StoredStudy, given: Mapping[str, Any]) -> dict[str, Any]:
    """A setting that a record lacks is one that its release did not have."""
    settings = earlier.settings
    options = {
        "baseline": settings["baseline"] if settings["baseline_given"] else None,
        "colour": settings.get("colour"),
        "factor": settings.get("factor"),
        "contrasts": tuple(map(str, settings.get("contrasts", ()))),
        "normalization": Normalization.parse(settings.get("normalize"), settings.get("reference_spots")),
        "measurer": str(settings["measurer"]),
        "detector": str(settings.get("detector", DEFAULT_DETECTOR)),
        **_stored_thresholds(settings),
    }
    if wedge := settings["calibration"]:
        options["response"] = Calibration.of(np.array(wedge["stored"]), np.array(wedge["levels"]), earlier.folder)
    elif settings["stain"] != AUTO:
        options["response"] = Stain.named(settings["stain"])

    if "protein_model" in given or settings.get("protein_model_shipped"):
        return options
    if (earlier.folder / PROTEIN_MODEL_FILE).exists():
        options["protein_model"] = load_protein_model(earlier.folder / PROTEIN_MODEL_FILE)
    elif given.get("least_protein", options["least_protein"]) and settings.get("protein_model_sha256") not in (
        None,
        model_hash(load_protein_model()),
    ):
        cause = "it dropped spots by a protein model that it does not hold"
        raise InputError(earlier.folder, cause, "Name that model with --protein-model, or give --least-protein 0.")
    return options
