"""StudyImages that show one and the same gel. They must not pass for replicates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from spotcore.core.arrays import Array
from spotcore.core.errors import ScanError
from spotcore.core.findings import Finding
from spotcore.matching.warp import Warp
from spotcore.scans.quality import ScanCheck

COPY_OF = "copy of "  # begins the subject of copies that the sheet gives none
WITNESSES = 100  # of the strongest spots, whose volumes the noise of a scan hardly touches
FEWEST_WITNESSES = 12
# Two runs of one sample differ by 0.1 log2 at the median spot, or more. Two scans of one gel differ by about 0.01.
ALIKE_LOG2 = 0.03
ALIKE_TAIL_LOG2 = 0.15  # at nine spots of ten
UNBENT_SIGMAS = 0.25  # two runs always bend against each other by more


def count_copies_once(samples: pd.DataFrame, checks: Sequence[ScanCheck]) -> tuple[pd.DataFrame, list[Finding]]:
    """Give the rows that hold the very same pixels one subject."""
    labels = pd.factorize(pd.Series([check.pixels_sha256 for check in checks]))[0]
    return _pooled(
        samples,
        labels,
        "The same scan is listed twice or more. It counts as one sample.",
        "the same scan as {file}, listed twice with another {column}",
    )


def count_near_copies_once(
    samples: pd.DataFrame, volumes: Array, warps: Sequence[Warp], places: Array, sigma: float
) -> tuple[pd.DataFrame, list[Finding]]:
    """Give one subject to the images of one gel that was scanned again, or saved mirrored, cropped or rescaled.

    Parameters
    ----------
    samples : DataFrame
        The sheet, with a row for each image.
    volumes : ndarray, shape (spots, images)
        NaN where a spot was not plainly measured.
    warps : sequence of Warp
        From the reference to each image.
    places : ndarray, shape (spots, 2)
        Of the spots on the reference.
    sigma : float
        Of a typical spot on the reference, in pixels.

    Returns
    -------
    samples : DataFrame
    findings : list of Finding

    Raises
    ------
    ScanError
        If the sheet gives such images different groups or subjects.
    """
    logs = pd.DataFrame(np.log2(np.where(volumes > 0, volumes, np.nan)))
    strongest = logs.median(axis=1)[logs.count(axis=1) >= 2].nlargest(WITNESSES).index.to_numpy()
    logs = logs.loc[strongest]
    gels = samples["gel"].where(samples["dye"] != "", "").to_numpy()
    subjects = samples["subject"].to_numpy()
    groups = (samples["group"] + "\n" + samples["level"]).to_numpy()

    alike = np.zeros((len(samples), len(samples)), bool)
    for first in range(len(samples)):
        ratios = logs.iloc[:, first + 1 :].sub(logs[first], axis=0)
        ratios = ratios.loc[:, ratios.count() >= FEWEST_WITNESSES]
        gaps = (ratios - ratios.median()).abs()
        for second in gaps.columns[gaps.median() < ALIKE_LOG2].to_numpy():
            are_channels = gels[first] != "" and gels[first] == gels[second]
            is_known = subjects[first] != "" and subjects[first] == subjects[second] and groups[first] == groups[second]
            if not (are_channels or is_known) and gaps[second].quantile(0.9) < ALIKE_TAIL_LOG2:
                shared = places[strongest[gaps[second].notna()]]
                alike[first, second] = _bend(warps[first], warps[second], shared) < UNBENT_SIGMAS * sigma
    return _pooled(
        samples,
        connected_components(alike, directed=False)[1],
        "These are near copies: one gel, scanned again or saved another way. They count as one sample.",
        "a near copy of {file} (one gel, scanned again or saved another way), listed with another {column}",
    )


def _bend(first: Warp, second: Warp, places: Array) -> float:
    """How far, in reference pixels, the typical spot lies from the best affine map between two images."""
    terms = np.c_[first(places), np.ones(len(places))]
    misses = second(places) - terms @ np.linalg.lstsq(terms, second(places))[0]
    return float(np.median(np.hypot(*(misses @ np.linalg.inv(second.linear).T).T)))


def _pooled(samples: pd.DataFrame, labels: Array, finding: str, refusal: str) -> tuple[pd.DataFrame, list[Finding]]:
    """Rows with one label get one subject."""
    samples = samples.copy()
    findings = []
    for _, rows in samples.groupby(labels, sort=False):
        subjects = rows["subject"][(rows["subject"] != "") & ~rows["subject"].str.startswith(COPY_OF)]
        for column, values in (("group", rows["group"]), ("level", rows["level"]), ("subject", subjects)):
            if values.nunique() > 1:
                other = rows.loc[values.index[values != values.iloc[0]][0]]
                cause = refusal.format(file=rows["file"][values.index[0]], column=column)
                raise ScanError(other["path"], cause, "Correct or remove one of the two rows.")
        if len(rows) > 1:
            samples.loc[rows.index, "subject"] = subjects.iloc[0] if len(subjects) else COPY_OF + rows["name"].iloc[0]
            findings.append(Finding(finding, tuple(rows["name"])))
    return samples, findings
