"""What a study's report shows, and the data for the page's own script."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.progress import Progress, each, silent
from spotcore.core.status import Status
from spotcore.matching.agreement import DOUBTFUL
from spotcore.report import differences
from spotcore.report.figures.style import distinct_parts
from spotcore.report.page import rendered
from spotcore.report.pictures import GreyCoding, packed, packed_warp
from spotcore.report.wording import explanation, headline, true_sizes
from spotcore.stats.units import own_where_empty
from spotcore.study.engine import Engine
from spotcore.study.gels import AlignedGel
from spotcore.study.inputs.edits import ACTIONS, EDITS_FORMAT
from spotcore.study.outputs.cautions import GRAVE, HEAVY_OVERLAP
from spotcore.study.outputs.figures import spot_labels
from spotcore.study.outputs.left_out import left_out_content
from spotcore.study.outputs.results import Study
from spotcore.study.outputs.review_queue import review_queue

# Pixels in all the pictures, and in any one: the page stays small enough to send.
MOST_PIXELS = 36_000_000
MOST_PIXELS_EACH = 3_000_000
KNEE_NOISE_SDS = 6  # grey levels are linear in signal up to here, so that faint spots keep their shape
KNEE_RANGE = (0.004, 0.2)  # as a share of a strong spot's height
KNEE_GELS = 5  # whose noise sets it
USUAL_CONTRAST = 100  # noises in a strong spot, for a stored study that lacks its gels
TEST_COLUMNS = ("log2_fold_change", "ci_low", "ci_high", "p_value", "q_value")
LATER_COLUMNS = ["pixel_height_um", "channel_offset_px"]  # of images.csv, which a stored study may lack
STATUSES = [status.value for status in Status]


def report_content(study: Study, progress: Progress = silent) -> dict[str, Any]:
    """The values for ``study.html``."""
    content = review_content(study, _embedded_pictures(study, progress))
    return {**chart_content(study, content["top"]), **content}


def chart_content(study: Study, top: list[int]) -> dict[str, Any]:
    """The values for ``differences.html``, with the ``top`` spots labelled. Drawing its figures takes a while."""
    names = list(study.images["image"])
    return differences.summary(study.comparison, names, top, "spots", labels=spot_labels(study.spots))


def review_content(study: Study, pictures: dict[str, Any]) -> dict[str, Any]:
    """All but the figures. Its ``data``, with those of `picture_data`, is what ``report/scripts/study.js`` unpacks."""
    spots = study.spots.set_index("spot")
    is_suspect = spots.index.isin([caution.spot for caution in study.cautions if caution.gravity >= GRAVE])
    is_solid = (spots[Status.MEASURED] + spots[Status.SATURATED] > 0) & (spots["overlap"] < HEAVY_OVERLAP)
    listed = differences.leading_spots(study.comparison, is_solid & ~is_suspect)
    # A spot whose change may be a fault of the gel does not lead.
    listed = listed.iloc[np.argsort(listed.index.isin(spots.index[is_suspect]), kind="stable")]
    top = list(listed.index[: differences.TOP_HITS])
    names = spots.reindex(columns=["name", "protein"], fill_value="")
    labels = names["name"].str.cat(names["protein"], sep=" · ").str.strip(" ·")
    spots = spots.assign(label=labels, suspect=is_suspect, tags=spots.get("tags", ""), note=spots.get("note", ""))
    key = differences.page_key(study.comparison)
    return {
        "settings": study.settings,
        "normalization_words": study.comparison.normalization.words,
        "rows": listed.join(spots).rename_axis("spot").reset_index().to_dict("records"),
        "top": top,
        "named": bool(labels.any()),
        "spot_count": len(spots),
        "queue": review_queue(study, set(listed.index)),
        "dropped": study.dropped["reason"].value_counts().to_dict(),
        "reference": study.alignment.reference,
        "left_out": left_out_content(study),
        "findings": study.findings,
        "sample_findings": study.comparison.findings,
        "images": study.images.reindex(columns=study.images.columns.union(LATER_COLUMNS)).to_dict("records"),
        "channels": len(set(_gel_numbers(study))) < len(study.images),
        "excluded": study.edits.excluded,
        "edits": [str(edit) for edit in study.edits.edits],
        "markers": study.calibration_errors,
        "identifications": study.identifications,
        "data": {
            **pictures,
            **_numbers(study, spots),
            "groups": list(key["styles"].items()),
            "shortContrasts": list(key["short_contrasts"].values()),
            "shortNames": distinct_parts(study.images["image"]),
            "axisNames": list(key["axis_names"].values()),
            "top": top,
            "firstContrast": _first_contrast(study, listed),
            "edits": EDITS_FORMAT.stamped(
                {"reference": study.alignment.reference, "edits": [edit.fields for edit in study.edits.edits]}
            ),
            "words": {action: kind.words for action, kind in ACTIONS.items()},
            "highest": study.spot_map.highest,
        },
    }


def notebook_summary(study: Study) -> str:
    """The answer and the surest hits, as a piece of HTML."""
    hits = study.results.query("hit").sort_values("p_value", kind="stable")[: differences.TOP_LEADS]
    return rendered(
        "notebook.html",
        headline=headline(study.comparison),
        explanation=explanation(study.comparison),
        sizes=true_sizes(study.design),
        findings=study.findings,
        hits=hits.to_dict("records"),
    )


def _first_contrast(study: Study, listed: pd.DataFrame) -> int:
    """The page opens on the contrast of the spot that leads."""
    names = list(study.differential["contrast"].unique())
    return names.index(listed["contrast"].iloc[0]) if len(listed) else 0


def _numbers(study: Study, spots: pd.DataFrame) -> dict[str, Any]:
    tests = dict(list(study.differential.assign(hit=study.comparison.is_hit).groupby("contrast", sort=False)))
    numbers = spots.reindex(columns=["x", "y", "mean_volume", "protein_probability", "pi", "mw"])
    numbers["direction"] = study.comparison.directions
    return {
        "spots": {
            name: spots.reset_index()[name].tolist()
            for name in ("spot", "outline", "label", "tags", "note", "cautions", "suspect")
        },
        "numbers": {name: packed(column.to_numpy()) for name, column in numbers.items()},
        "contrasts": [
            {
                "name": name,
                "hit": packed(rows["hit"].to_numpy(), "u1"),
                **{key: packed(rows[key].to_numpy(), "<f8") for key in TEST_COLUMNS},
            }
            for name, rows in tests.items()
        ],
        "valueName": study.value_name,
        "values": packed(study.values),
        "statuses": STATUSES,
        "status": packed(pd.Categorical(study.measurements["status"], STATUSES).codes, "u1"),
        "doubtful": packed(study.measurements["confidence"].to_numpy() < DOUBTFUL, "u1"),
        "fits": packed(study.fits),
        "dropped": study.dropped.round(1).to_numpy().tolist(),
    }


def _gel_numbers(study: Study) -> list[int]:
    """For each image; the channels of one gel share it."""
    samples = study.design.samples
    return list(map(int, pd.factorize(own_where_empty(samples["gel"].where(samples["dye"] != "", "")))[0]))


def shown_gel(study: Study, index: int, engine: Engine | None = None) -> AlignedGel:
    """An image on the reference; a blank for a stored study that lacks its gels."""
    if study.has_gels:
        return study.aligned_gel(index, engine)
    return AlignedGel(np.full(study.fused.frame.shape, np.nan, np.float32), 1, USUAL_CONTRAST)


def grey_knee(study: Study) -> float:
    """The ``knee`` of the `GreyCoding` that suits these gels' noise."""
    count = len(study.images)
    contrasts = [shown_gel(study, index).contrast for index in range(0, count, count // KNEE_GELS + 1)]
    return float(np.clip(KNEE_NOISE_SDS / np.median(contrasts), *KNEE_RANGE))


def picture_data(study: Study, coding: GreyCoding, sources: Sequence[tuple[str, float]], fused: str) -> dict[str, Any]:
    """Every image, normalised, so that one grey scale serves all. ``sources`` are each one's URL and unit."""
    gels = _gel_numbers(study)
    images = [
        {
            "name": study.images["image"][index],
            "group": study.images["group"][index],
            "gel": gels[index],
            "picture": url,
            "unit": unit / study.comparison.factors[index],
            "warp": packed_warp(study.alignment.warps[index]),
        }
        for index, (url, unit) in enumerate(sources)
    ]
    return {
        "images": images,
        "fused": fused,
        "levels": coding.levels.tolist(),
        "origin": study.fused.frame.origin,
        "size": study.fused.frame.size,
        "sigma": float(study.spots[["sigma_x", "sigma_y"]].median().mean()),
    }


def _embedded_pictures(study: Study, progress: Progress) -> dict[str, Any]:
    count = len(study.images)
    coding = GreyCoding(grey_knee(study), min(MOST_PIXELS // (count + 1), MOST_PIXELS_EACH))

    def embedded(index: int) -> tuple[str, float]:
        gel = shown_gel(study, index)
        return coding.data_uri(gel.signal), gel.unit

    sources = list(each(progress, "Drawing the report", embedded, range(count)))
    return picture_data(study, coding, sources, coding.data_uri(study.fused.signal))
