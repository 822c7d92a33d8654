"""What deserves a look in a study, worst first."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from spotcore.study.outputs.cautions import GRAVE, NOTED, Caution
from spotcore.study.outputs.quality import WORTH_A_LOOK
from spotcore.study.outputs.results import Study

POOR_SCORE = 0.5  # different patients' gels still correlate by about 0.6
LARGE_CHANGE_LOG2 = 2.0  # a reader will find a change of this size, hit or not


@dataclass(frozen=True)
class QueueEntry:
    """A line of the queue, with the spot or the image that it leads to."""

    text: str
    spot: int | None = None
    image: int | None = None


def review_queue(study: Study, listed: Collection[int]) -> list[QueueEntry]:
    """Doubtful warps; then the ``listed`` spots that have cautions, and large changes that have grave ones."""
    images = study.images
    poor = np.flatnonzero((images["aligned_share"] < WORTH_A_LOOK) | (images["alignment_score"] < POOR_SCORE))
    queue = []
    for place in sorted(poor, key=lambda place: images["aligned_share"][place]):
        name, share, score = images[["image", "aligned_share", "alignment_score"]].to_numpy()[place]
        text = f"{name}: its warp scores {score:.2f}, and is trusted at {share:.0%} of the spots"
        queue.append(QueueEntry(text, image=int(place)))

    changes = study.differential["log2_fold_change"].abs().groupby(study.differential["spot"]).max()
    large = set(changes.index[changes > LARGE_CHANGE_LOG2])
    hits = set(study.comparison.hit_spots)
    by_spot: dict[int, list[Caution]] = {}
    for caution in study.cautions:
        is_wanted = caution.spot in listed or (caution.spot in large and caution.gravity >= GRAVE)
        if is_wanted and caution.gravity > NOTED:
            by_spot.setdefault(caution.spot, []).append(caution)
    for spot in sorted(by_spot, key=lambda spot: (spot not in hits, -by_spot[spot][0].gravity)):
        title = f"Hit {spot}" if spot in hits else f"Spot {spot}"
        words = "; ".join(caution.text for caution in by_spot[spot])
        queue.append(QueueEntry(f"{title}: {words}", spot, by_spot[spot][0].image))
    return queue
