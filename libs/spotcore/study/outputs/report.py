"""What a study's report shows, and the data for the page's own script."""

from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.status import Status
from spotcore.report import differences
from spotcore.report.pictures import GreyCoding, packed, packed_warp
from spotcore.study.context import Context
from spotcore.study.inputs.edits import ACTIONS, EDITS_FORMAT
from spotcore.study.outputs.cautions import GRAVE, HEAVY_OVERLAP
from spotcore.study.outputs.results import Study
from spotcore.study.outputs.review_queue import review_queue

# Pixels in all the pictures, and in any one: the page stays small enough to send.
MOST_PIXELS = 36_000_000
MOST_PIXELS_EACH = 3_000_000
KNEE_NOISE_SDS = 6  # grey levels are linear in signal up to here, so that faint spots keep their shape
KNEE_RANGE = (0.004, 0.2)  # as a share of a strong spot's height
TEST_COLUMNS = ("log2_fold_change", "ci_low", "ci_high", "p_value", "q_value")
STATUSES = [status.value for status in Status]


def report_content(context: Context, study: Study) -> dict[str, Any]:
    """The values for ``study.html``. Its ``data`` is what ``report/scripts/study.js`` unpacks."""
    images = study.alignment.images
    spots = study.spots.set_index("spot")
    is_suspect = spots.index.isin([caution.spot for caution in study.cautions if caution.gravity >= GRAVE])
    is_solid = (spots[Status.MEASURED] + spots[Status.SATURATED] > 0) & (spots["overlap"] < HEAVY_OVERLAP)
    listed = differences.leading_spots(study.comparison, is_solid & ~is_suspect)
    # A spot whose change may be a fault of the gel does not lead.
    listed = listed.iloc[np.argsort(listed.index.isin(spots.index[is_suspect]), kind="stable")]
    top = list(listed.index[: differences.TOP_HITS])
    names = spots.reindex(columns=["name", "protein"], fill_value="")
    labels = names["name"].str.cat(names["protein"], sep=" · ").str.strip(" ·")
    spots = spots.assign(label=labels, suspect=is_suspect)
    content = differences.summary(study.comparison, images.names, set(top), "spots")
    return {
        **content,
        "settings": study.settings,
        "normalization_words": study.comparison.normalization.words,
        "rows": listed.join(spots).rename_axis("spot").reset_index().to_dict("records"),
        "top": top,
        "named": bool(labels.any()),
        "spot_count": len(spots),
        "queue": review_queue(study, set(listed.index)),
        "dropped": study.dropped["reason"].value_counts().to_dict(),
        "reference": study.alignment.reference,
        "findings": study.findings,
        "sample_findings": study.comparison.findings,
        "images": study.images.to_dict("records"),
        "channels": len(images.gels) < len(images),
        "edits": [str(edit) for edit in study.edits.edits],
        "markers": study.calibration_errors,
        "identifications": study.identifications,
        "data": {
            **_pictures(context, study),
            **_numbers(study, spots),
            "groups": list(content["styles"].items()),
            "top": top,
            "maxQ": content["rate"],
            "firstContrast": _first_contrast(study, listed),
            "edits": EDITS_FORMAT.stamped(
                {"reference": study.alignment.reference, "edits": [edit.fields for edit in study.edits.edits]}
            ),
            "words": {action: kind.words for action, kind in ACTIONS.items()},
            "highest": study.spot_map.highest,
        },
    }


def _first_contrast(study: Study, listed: pd.DataFrame) -> int:
    """The page opens on the contrast of the spot that leads."""
    names = list(study.differential["contrast"].unique())
    return names.index(listed["contrast"].iloc[0]) if len(listed) else 0


def _numbers(study: Study, spots: pd.DataFrame) -> dict[str, Any]:
    tests = dict(list(study.differential.groupby("contrast", sort=False)))
    numbers = spots.reindex(columns=["x", "y", "mean_volume", "protein_probability", "pi", "mw"])
    numbers["direction"] = study.comparison.directions
    ratios = "ratio_to_standard" in study.measurements
    return {
        "spots": {
            name: spots.reset_index()[name].tolist() for name in ("spot", "outline", "label", "cautions", "suspect")
        },
        "numbers": {name: packed(column.to_numpy()) for name, column in numbers.items()},
        "contrasts": [
            {
                "name": name,
                **{key: packed(rows[key].to_numpy(), "<f8") for key in TEST_COLUMNS},
            }
            for name, rows in tests.items()
        ],
        "valueName": "Ratio to the standard" if ratios else "Normalised volume",
        "values": packed(study.by_image("ratio_to_standard" if ratios else "normalized")),
        "statuses": STATUSES,
        "status": packed(pd.Categorical(study.measurements["status"], STATUSES).codes, "u1"),
        "fits": packed(study.fits),
        "dropped": study.dropped.round(1).to_numpy().tolist(),
    }


def _pictures(context: Context, study: Study) -> dict[str, Any]:
    """Every image on the reference, normalised, so that one grey scale serves all."""
    alignment = study.alignment
    images = alignment.images
    frame = alignment.frame
    contrast = float(np.median([survey.contrast for survey in images.surveys]))
    knee = float(np.clip(KNEE_NOISE_SDS / contrast, *KNEE_RANGE))
    coding = GreyCoding(knee, min(MOST_PIXELS // (len(images) + 1), MOST_PIXELS_EACH))

    def aligned(index: int) -> tuple[Array, float]:
        warp = alignment.warps[index]
        warped = context.engine.warp_image(images.scans[index], warp, frame)
        unit = warped.unit * abs(np.linalg.det(warp.linear)) / study.comparison.factors[index]
        return warped.on_gel, unit

    def described(index: int) -> dict[str, Any]:
        signal, unit = aligned(index)
        warp = alignment.warps[index]
        return {
            "name": images.names[index],
            "group": images.samples["group"][index],
            "gel": next(number for number, gel in enumerate(images.gels) if index in gel),
            "picture": coding.data_uri(signal),
            "unit": unit,
            "score": warp.score,
            "warp": packed_warp(warp),
        }

    return {
        "images": list(context.each("Drawing the report", described, range(len(images)))),
        "fused": coding.data_uri(study.fused.signal),
        "levels": coding.levels.tolist(),
        "size": [frame.shape[1] * frame.binning, frame.shape[0] * frame.binning],
        "sigma": float(study.spots[["sigma_x", "sigma_y"]].median().mean()),
    }
