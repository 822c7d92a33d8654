"""What a study's report shows."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.matching.agreement import DOUBTFUL
from spotcore.report import plots
from spotcore.report.charts import Chart
from spotcore.report.page import render_page
from spotcore.report.pictures import darkness, data_uri, grey_picture, tile_pictures, two_colour_picture
from spotcore.spots.describe import Status
from spotcore.spots.filters import crop
from spotcore.stats.differential import overall
from spotcore.study.engine import Engine, ScanHandle
from spotcore.study.progress import Progress, each
from spotcore.study.results import FALSE_DISCOVERY_RATE, Study
from spotcore.study.wording import explanation, headline

TOP_HITS, TOP_LEADS = 20, 10
TILE_SIGMAS = 6
OVERLAY_SIDE = 800
HEAVY_OVERLAP = 0.4

Row = dict[str, Any]


def report_html(engine: Engine, study: Study, scans: Sequence[ScanHandle], progress: Progress) -> str:
    rows, design, fused = _listed_spots(study), study.design, study.registration.fused
    top, images = rows[:TOP_HITS], study.images.to_dict("records")
    shown, names = {row["spot"] for row in top}, list(study.images["image"])
    groups = dict.fromkeys([*design.groups, *study.images["group"]])
    styles = {group: plots.group_style(number) for number, group in enumerate(groups)}
    overlays, crops = _views(engine, study, scans, top, progress)
    image_styles = [styles[group] for group in study.images["group"]]
    return render_page(
        "study.html",
        headline=headline(study),
        explanation=explanation(study),
        version=version("spotcore"),
        settings=study.settings,
        design=design,
        styles=styles,
        tested=study.tested,
        hits=len(study.hits),
        rate=FALSE_DISCOVERY_RATE,
        list_title="Spots that differ"
        if len(study.hits)
        else "Nearest to significance"
        if study.tested
        else "Largest changes",
        rows=rows,
        shown=shown,
        listed={row["spot"]: plots.direction(max(np.nan_to_num(row["changes"]), key=abs)) for row in rows},
        cards=[_card(study, row, [own[number] for own in crops], list(groups)) for number, row in enumerate(top)],
        contrast_charts=[_contrast_chart(study, contrast, shown) for contrast in design.contrast_names],
        components=plots.components(study.log2_volumes.to_numpy(), names, image_styles) if len(names) > 2 else None,
        spots=study.spots.to_dict("records"),
        dropped=study.dropped.to_dict("records"),
        map={
            "picture": data_uri(grey_picture(darkness(fused.signal))),
            "width": fused.frame.shape[1] * fused.frame.binning,
            "height": fused.frame.shape[0] * fused.frame.binning,
        },
        reference=names[study.registration.reference],
        overlays=[{**image, "picture": picture} for image, picture in zip(images, overlays, strict=True) if picture],
        findings=study.findings,
        images=images,
    )


def _listed_spots(study: Study) -> list[Row]:
    """The hits; failing those, the spots nearest to significance; without tests, the largest changes."""
    if study.differential.empty:
        return []
    spots, tests = study.spots.set_index("spot"), overall(study.differential)
    changes = study.differential.pivot(index="spot", columns="contrast", values="log2_fold_change")
    changes = changes[study.design.contrast_names]
    if len(study.hits):
        chosen = list(study.hits["spot"])
    elif study.tested:
        chosen = list(tests["p_value"].dropna().nsmallest(TOP_LEADS).index)
    else:
        solid = (spots["measured"] + spots["saturated"] > 0) & (spots["overlap"] < HEAVY_OVERLAP)
        chosen = list(changes[solid].abs().max(axis=1).dropna().nlargest(TOP_LEADS).index)
    doubtful = (study.measurements["confidence"] < DOUBTFUL).groupby(study.measurements["spot"]).sum()
    facts = spots.assign(doubtful=doubtful).join(tests[["p_value", "q_value"]]).loc[chosen].reset_index()
    rows = [{str(key): value for key, value in row.items()} for row in facts.to_dict("records")]
    return [
        {**row, "changes": list(changes.loc[row["spot"]]), "cautions": _cautions(row) + _shadows(row, facts)}
        for row in rows
    ]


def _shadows(row: Row, listed: pd.DataFrame) -> list[str]:
    """Some of a spot's change is read in the spots that it overlaps."""
    gaps = [(listed[axis] - row[axis]) / (listed[f"sigma_{axis}"] + row[f"sigma_{axis}"]) for axis in "xy"]
    larger = listed[(np.hypot(*gaps) < 1.5) & (listed["mean_volume"] > row["mean_volume"])]
    return [f"may echo spot {spot}" for spot in larger["spot"]]


def _cautions(row: Row) -> list[str]:
    counted = {
        "saturated": Status.SATURATED,
        "below detection": Status.BELOW_DETECTION,
        "off the gel": Status.OFF_GEL,
        "doubtful warp": "doubtful",
    }
    cautions = [f"{words} on {row[key]}" for words, key in counted.items() if row[key]]
    return cautions + ["much overlapped"] * (row["overlap"] > HEAVY_OVERLAP)


def _contrast_chart(study: Study, contrast: str, shown: set[int]) -> Chart:
    tests = study.differential[study.differential["contrast"] == contrast].set_index("spot")
    if tests["p_value"].notna().any():
        return plots.volcano(tests, contrast, FALSE_DISCOVERY_RATE, shown)
    return plots.change_by_volume(tests, study.spots.set_index("spot")["mean_volume"], contrast, shown)


def _views(
    engine: Engine, study: Study, scans: Sequence[ScanHandle], top: Sequence[Row], progress: Progress
) -> tuple[list[str], list[list[Array]]]:
    """For each image: its overlay on the reference, and its crop around each top spot in normalised signal."""
    registration, frame = study.registration, study.registration.fused.frame

    def aligned(index: int) -> Array:
        warped = engine.warp_image(scans[index], registration.warps[index], frame)
        area = abs(np.linalg.det(registration.warps[index].linear))
        scale = np.float32(warped.unit * area / study.images["loading"][index])
        return np.where(warped.weight > 0, warped.signal * scale, np.float32(np.nan))

    reference = darkness(aligned(registration.reference))
    places = [frame.from_scan(np.array([row["x"], row["y"]])) for row in top]
    reaches = [max(round(TILE_SIGMAS * max(row["sigma_x"], row["sigma_y"]) / frame.binning), 6) for row in top]

    def view(index: int) -> tuple[str, list[Array]]:
        signal = aligned(index)
        crops = [crop(signal, place, reach) for place, reach in zip(places, reaches, strict=True)]
        if index == registration.reference:
            return "", crops
        return data_uri(two_colour_picture(reference, darkness(signal)), OVERLAY_SIDE), crops

    views = list(each(progress, "Drawing the report", view, range(len(scans))))
    return [overlay for overlay, _ in views], [crops for _, crops in views]


def _card(study: Study, row: Row, crops: Sequence[Array], groups: Sequence[str]) -> Row:
    values = study.measurements[study.measurements["spot"] == row["spot"]]
    values = values.assign(
        group=study.images["group"].to_numpy(), picture=[data_uri(tile) for tile in tile_pictures(crops)]
    )
    return {"row": row, "tiles": values.to_dict("records"), "chart": plots.by_group(values, groups)}
