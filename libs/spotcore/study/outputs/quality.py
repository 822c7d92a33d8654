"""Each image's quality figures, and what they say against it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.findings import Finding
from spotcore.core.status import Status
from spotcore.matching.agreement import DOUBTFUL
from spotcore.matching.warp import Warp
from spotcore.scans.choice import polarity_findings
from spotcore.scans.quality import reading_findings, scan_findings
from spotcore.scans.stain import stain_name
from spotcore.stats.units import BLOCKS
from spotcore.study.align import lies_differently
from spotcore.study.images import StudyImages

WORTH_A_LOOK = 0.8  # the share of spots with a trusted warp below which a gel is named
OFFSET_SIGMAS = 2.0  # channels of one gel lie closer together than this


def image_table(
    images: StudyImages, warps: Sequence[Warp], tables: Sequence[pd.DataFrame], places: Array
) -> pd.DataFrame:
    """The rows of ``images.csv``. ``tables`` are each image's measurements; ``places``, the spots on the reference."""
    leads = {index: gel[0] for gel in images.gels for index in gel[1:]}
    rows = [
        {
            "width": check.shape[1],
            "height": check.shape[0],
            "pixel_size_um": check.pixel_size_um or np.nan,
            "pixel_height_um": check.pixel_height_um or np.nan,
            "bits": check.bits,
            "levels": check.levels,
            "range_share": check.range_share,
            "spot_sigma": survey.sigma,
            "excluded_share": survey.excluded_share,
            "damaged_share": check.damaged_share,
            "saturated_share": survey.saturated_share,
            "saturated_spots": (table["status"] == Status.SATURATED).sum(),
            "off_gel_spots": (table["status"] == Status.OFF_GEL).sum(),
            "alignment_score": warp.score,
            "aligned_share": (table["confidence"][table["status"] != Status.OFF_GEL] > DOUBTFUL).mean(),
            "sha256": check.sha256,
            "colours": " ".join(check.colours_read(scan.response)),
            "stain": stain_name(scan.response),
            "channel_offset_px": _offset(warp, warps[leads[at]], places) if at in leads else np.nan,
        }
        for at, (scan, check, survey, warp, table) in enumerate(
            zip(images.scans, images.checks, images.surveys, warps, tables, strict=True)
        )
    ]
    named = images.samples[["name", "file", "group"]].rename(columns={"name": "image"})
    return pd.concat([named, pd.DataFrame(rows), images.samples[list(BLOCKS)]], axis=1)


def _offset(channel: Warp, lead: Warp, places: Array) -> float:
    return float(np.hypot(*(channel(places) - lead(places)).T).mean())


def image_findings(images: StudyImages, table: pd.DataFrame, warps: Sequence[Warp]) -> Iterator[Finding]:
    """What the user should know about each image. ``table`` is that of `image_table`."""
    checks = dict(zip(images.names, images.checks, strict=True))
    responses = [scan.response for scan in images.scans]
    yield from reading_findings(checks, responses)
    yield from polarity_findings(images.names, images.checks, responses)
    for name, warp in zip(images.names, warps, strict=True):
        if lies_differently(warp):
            yield Finding(f"Against the reference it lies {warp.orientation}. The warp undoes that.", (name,))
    tests = {
        f"The warp is doubtful at more than {1 - WORTH_A_LOOK:.0%} of the spots. Check the overlay.": (
            table["aligned_share"] < WORTH_A_LOOK
        ),
        "It lies far from the other channels of its gel. That was corrected; check that it is the same gel.": (
            table["channel_offset_px"] > OFFSET_SIGMAS * table["spot_sigma"]
        ),
        "Some spots are saturated. They were fitted on their flanks, flagged, and kept out of the normalisation.": (
            table["saturated_spots"] > 0
        ),
    }
    yield from (Finding(text, tuple(table["image"][applies])) for text, applies in tests.items() if applies.any())
    yield from scan_findings(checks)
