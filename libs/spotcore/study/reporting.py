"""What a study's report shows, and the data for the page's own script."""

from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.progress import Progress, each
from spotcore.report import differences
from spotcore.report.pictures import Coding, packed
from spotcore.spots.describe import Status
from spotcore.study.channels import Images
from spotcore.study.edits import EDITS_FORMAT, WORDS
from spotcore.study.engine import Engine
from spotcore.study.results import Study
from spotcore.study.review_queue import HEAVY_OVERLAP, review_queue, spot_doubts

ALL_PIXELS, ONE_PICTURE = 36_000_000, 3_000_000  # keep the page small enough to send
STATUSES = [status.value for status in Status]


def report_content(engine: Engine, study: Study, images: Images, progress: Progress) -> dict[str, Any]:
    spots = study.spots.set_index("spot")
    solid = (spots[Status.MEASURED] + spots[Status.SATURATED] > 0) & (spots["overlap"] < HEAVY_OVERLAP)
    listed = differences.listed(study.comparison, solid)
    doubts, top = spot_doubts(study, listed.index), list(listed.index[: differences.TOP_HITS])
    cautions = (
        pd.Series([doubt.text for doubt in doubts], [doubt.spot for doubt in doubts], str)
        .groupby(level=0)
        .agg("; ".join)
    )
    names = spots.reindex(columns=["name", "protein"], fill_value="")
    labels = names["name"].str.cat(names["protein"], sep=" · ").str.strip(" ·")
    spots = spots.assign(label=labels, cautions=cautions).fillna({"cautions": ""})
    content = differences.summary(study.comparison, images.names, set(top), "spots")
    return {
        **content,
        "settings": study.settings,
        "rows": listed.join(spots).rename_axis("spot").reset_index().to_dict("records"),
        "top": top,
        "named": bool(labels.any()),
        "spot_count": len(spots),
        "queue": review_queue(study, doubts),
        "dropped": study.dropped["reason"].value_counts().to_dict(),
        "reference": study.registration.reference,
        "findings": study.findings,
        "images": study.images.to_dict("records"),
        "channels": len(images.gels) < len(images),
        "edits": [str(edit) for edit in study.edits.edits],
        "markers": study.calibration_errors,
        "identifications": study.identifications,
        "data": {
            **_pictures(engine, study, images, progress),
            **_numbers(study, spots),
            "groups": list(content["styles"].items()),
            "top": top,
            "edits": EDITS_FORMAT.stamped(
                {"reference": study.registration.reference, "edits": [edit.fields for edit in study.edits.edits]}
            ),
            "words": WORDS,
            "highest": study.spot_map.highest,
        },
    }


def _numbers(study: Study, spots: pd.DataFrame) -> dict[str, Any]:
    tests = dict(list(study.differential.groupby("contrast", sort=False)))
    numbers = spots.reindex(columns=["x", "y", "mean_volume", "protein_probability", "pi", "mw"])
    ratios = "ratio_to_standard" in study.measurements
    return {
        "spots": {name: spots.reset_index()[name].tolist() for name in ("spot", "outline", "label", "cautions")},
        "numbers": {name: packed(column.to_numpy()) for name, column in numbers.items()},
        "contrasts": [
            {
                "name": name,
                **{key: packed(own[key].to_numpy(), "<f8") for key in ("log2_fold_change", "p_value", "q_value")},
            }
            for name, own in tests.items()
        ],
        "valueName": "Ratio to the standard" if ratios else "Normalised volume",
        "values": packed(study.by_image("ratio_to_standard" if ratios else "normalized")),
        "statuses": STATUSES,
        "status": packed(pd.Categorical(study.measurements["status"], STATUSES).codes, "u1"),
        "fits": packed(study.fits),
        "dropped": study.dropped.round(1).to_numpy().tolist(),
    }


def _pictures(engine: Engine, study: Study, images: Images, progress: Progress) -> dict[str, Any]:
    """Every image on the reference, normalised, so that one grey scale serves all."""
    registration, frame = study.registration, study.registration.fused.frame
    contrast = float(np.median([survey.contrast for survey in images.surveys]))
    coding = Coding(float(np.clip(6 / contrast, 0.004, 0.2)), min(ALL_PIXELS // (len(images) + 1), ONE_PICTURE))

    def aligned(index: int) -> tuple[Array, float]:
        warp = registration.warps[index]
        warped = images.warped(engine, index, warp, frame)
        unit = warped.unit * abs(np.linalg.det(warp.linear)) / study.comparison.factors[index]
        return warped.on_gel, unit

    def described(index: int) -> dict[str, Any]:
        (signal, unit), warp = aligned(index), registration.warps[index]
        return {
            "name": images.names[index],
            "group": images.samples["group"][index],
            "gel": next(number for number, gel in enumerate(images.gels) if index in gel),
            "picture": coding.data_uri(signal),
            "unit": unit,
            "score": warp.score,
            "warp": {"columns": len(warp.x), "rows": len(warp.y), "positions": packed(warp.positions)},
        }

    return {
        "images": list(each(progress, "Drawing the report", described, range(len(images)))),
        "fused": coding.data_uri(registration.fused.signal),
        "levels": coding.levels.tolist(),
        "size": [frame.shape[1] * frame.binning, frame.shape[0] * frame.binning],
        "scanSize": frame.scan_shape[::-1],
        "sigma": float(study.spots[["sigma_x", "sigma_y"]].median().mean()),
    }
