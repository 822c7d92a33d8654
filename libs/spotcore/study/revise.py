"""Changes to a finished study that need no measuring: its hits, names, tags, identifications and scales."""

from dataclasses import replace

import pandas as pd

from spotcore.stats import plane
from spotcore.stats.hits import HitCriteria
from spotcore.study.inputs.edits import Edits
from spotcore.study.inputs.identifications import protein_names
from spotcore.study.outputs.cautions import in_words, resting_on_one
from spotcore.study.outputs.results import Study

HIT_CAUTION = "rests on "  # how the one begins that is looked for only among hits


def with_hits(study: Study, criteria: HitCriteria) -> Study:
    """Under other criteria, with the cautions of the new hits."""
    comparison = replace(study.comparison, criteria=criteria)
    spots = study.spots
    status = pd.DataFrame(study.by_image("status"), spots["spot"].to_numpy(), list(study.images["image"]))
    cautions = [
        *resting_on_one(comparison, status),
        *(caution for caution in study.cautions if not caution.text.startswith(HIT_CAUTION)),
    ]
    cautions.sort(key=lambda caution: -caution.gravity)
    return replace(
        study,
        comparison=comparison,
        cautions=cautions,
        spots=spots.assign(cautions=in_words(cautions, spots["spot"])),
        settings=study.settings | criteria.settings,
    )


def with_labels(study: Study, edits: Edits, identifications: pd.DataFrame | None) -> Study:
    """With the names, notes and tags of ``edits``, which are all of the study's, and with these identifications."""
    spots = study.spots.drop(columns=["name", "note", "tags", "protein"], errors="ignore")
    if names := edits.spot_names:
        spots["name"] = spots["spot"].map(names).fillna("")
    if notes := edits.spot_notes:
        spots["note"] = spots["spot"].map(notes).fillna("")
    if tags := edits.spot_tags:
        spots["tags"] = spots["spot"].map(lambda spot: "; ".join(tags.get(spot, ())))
    if identifications is not None:
        spots["protein"] = spots["spot"].map(protein_names(identifications)).fillna("").astype(str)
    return replace(study, spots=_cautions_last(spots), edits=edits, identifications=identifications)


def with_scales(study: Study, scales: list[plane.Scale]) -> Study:
    """With these scales of pI or MW, each in place of the study's own for that quantity."""
    spots = plane.with_scales(study.spots, scales)
    return replace(study, spots=_cautions_last(spots), scales=plane.merged_scales(study.scales, scales))


def _cautions_last(spots: pd.DataFrame) -> pd.DataFrame:
    return spots[[*spots.columns.drop("cautions"), "cautions"]]
