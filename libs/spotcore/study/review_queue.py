"""What deserves a look in a study, worst first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spotcore.matching.agreement import DOUBTFUL
from spotcore.spots.describe import Status
from spotcore.stats.differential import compare, overall
from spotcore.study.quality import WORTH_A_LOOK
from spotcore.study.results import Study

HEAVY_OVERLAP = 0.4
POOR_SCORE = 0.5
LONGEST_QUEUE = 15
MOST_LEFT_OUT = 1000


@dataclass(frozen=True)
class Doubt:
    gravity: float
    text: str
    spot: int | None = None
    image: int | None = None


def spot_doubts(study: Study, listed: pd.Index) -> list[Doubt]:
    """Against each of the listed spots. Those that are hits are also tested without their oddest sample."""
    spots, images = study.spots.set_index("spot"), len(study.images)
    confidence = pd.DataFrame(study.by_image("confidence"), spots.index)
    facts, doubts = spots.loc[listed], list(_resting_on_one(study))
    for spot, row in zip(facts.index, facts.to_dict("records"), strict=True):
        number, doubtful = int(spot), int((confidence.loc[spot] < DOUBTFUL).sum())
        counted = [
            (doubtful, 1.5, "doubtful warp", int(confidence.loc[spot].to_numpy().argmin())),
            (row[Status.SATURATED], 1.2, "saturated", None),
            (row[Status.OFF_GEL], 0, "off the gel", None),
            (row[Status.BELOW_DETECTION], 0, "below detection", None),
        ]
        doubts += [
            Doubt(base and base + count / images, f"{words} on {count}", number, image)
            for count, base, words, image in counted
            if count
        ]
        if row["overlap"] > HEAVY_OVERLAP:
            doubts.append(Doubt(0.5 + row["overlap"], "much overlapped", number))
        # Some of a spot's change is read in the spots that it overlaps.
        gaps = [(facts[axis] - row[axis]) / (facts[f"sigma_{axis}"] + row[f"sigma_{axis}"]) for axis in "xy"]
        larger = facts.index[(np.hypot(*gaps) < 1.5) & (facts["mean_volume"] > row["mean_volume"])]
        doubts += [Doubt(1.4, f"may echo spot {other}", number) for other in larger]
    return doubts


def review_queue(study: Study, doubts: list[Doubt]) -> list[Doubt]:
    images, queue = study.images, []
    for place in np.flatnonzero((images["aligned_share"] < WORTH_A_LOOK) | (images["alignment_score"] < POOR_SCORE)):
        name, share, score = images[["image", "aligned_share", "alignment_score"]].to_numpy()[place]
        queue.append(
            Doubt(
                10 - share,
                f"{name}: its warp scores {score:.2f}, and is trusted at {share:.0%} of the spots",
                image=int(place),
            )
        )
    hits, by_spot = set(study.hits["spot"]), dict[int | None, list[Doubt]]()
    for doubt in sorted(doubts, key=lambda doubt: -doubt.gravity):
        if doubt.gravity and doubt.spot in hits:
            by_spot.setdefault(doubt.spot, []).append(doubt)
    for spot, own in by_spot.items():
        queue.append(Doubt(own[0].gravity, f"Hit {spot}: {'; '.join(doubt.text for doubt in own)}", spot, own[0].image))
    return sorted(queue, key=lambda doubt: -doubt.gravity)[:LONGEST_QUEUE]


def _resting_on_one(study: Study) -> Iterator[Doubt]:
    """Hits that are seen on one image only, or whose p-value or half of whose change goes with one sample."""
    comparison, hits = study.comparison, study.hits.set_index("spot")[:MOST_LEFT_OUT]
    if hits.empty:
        return
    logs, groups, units = comparison.log2_volumes.copy(), study.design.samples["group"].to_numpy(), study.design.units
    values = pd.DataFrame(units.ratios(logs.loc[hits.index].to_numpy()).T)
    gaps = (values - values.groupby(groups).transform("median")).abs().fillna(0).to_numpy()
    oddest = (gaps * units.membership.any(axis=0).reshape(-1, 1)).argmax(axis=0)
    same_sample = (units.membership.T @ units.membership)[oddest] > 0
    logs.loc[hits.index] = logs.loc[hits.index].mask(same_sample)
    without = overall(compare(logs, study.design)).loc[hits.index]
    fragile = (without["p_value"] > 0.05) | (without["log2_fold_change"].abs() < hits["log2_fold_change"].abs() / 2)
    status = pd.DataFrame(study.by_image("status"), logs.index).loc[hits.index]
    present = status.isin([Status.MEASURED, Status.SATURATED]).to_numpy()
    for spot, image, weak, seen in zip(hits.index, oddest, fragile, present, strict=True):
        if weak or seen.sum() == 1:
            image = int(image if weak else seen.argmax())
            yield Doubt(3, f"rests on {study.images['image'][image]}", spot, image)
