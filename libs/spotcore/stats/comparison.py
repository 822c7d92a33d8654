"""From raw volumes to normalised logs and tests."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.findings import Finding
from spotcore.stats.design import Design
from spotcore.stats.differential import overall
from spotcore.stats.hits import HitCriteria
from spotcore.stats.loading import find_loading
from spotcore.stats.misfits import misfits
from spotcore.stats.normalization import NONE, Normalization
from spotcore.stats.normalize import soft_log2

CLEAR_SNR = 5  # standard errors, from which the log of a volume is steady
CLEAR_SHARE = 0.75  # of the images, on which a spot must be clear to count for the normalisation
FEWEST_SPOTS = 10  # with fewer clear spots on an image, all spots count

Compare = Callable[[pd.DataFrame, Design], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Normalized:
    """Volumes on one scale, ready to be tested.

    Attributes
    ----------
    design : Design
    factors : ndarray, shape (images,)
        What each image was divided by.
    log2_volumes : DataFrame
        Spots x images, as they are tested.
    normalization : Normalization
        The method.
    findings : list of Finding
        Samples and groups that do not fit.
    basis : ndarray of bool, shape (spots,)
        The spots that the factors rest on.
    """

    design: Design
    factors: Array
    log2_volumes: pd.DataFrame
    normalization: Normalization
    findings: list[Finding]
    basis: Array

    def tested_by(self, compare: Compare) -> "Comparison":
        """With the tests that ``compare`` makes, as `spotcore.stats.differential.compare` does."""
        own_fields = {own.name: getattr(self, own.name) for own in fields(Normalized)}
        return Comparison(**own_fields, differential=compare(self.log2_volumes, self.design))


@dataclass(frozen=True, eq=False)
class Comparison(Normalized):
    """Normalised volumes and their tests.

    Attributes
    ----------
    differential : DataFrame
        A row for each spot and contrast.
    criteria : HitCriteria
        What a hit is.
    """

    differential: pd.DataFrame
    criteria: HitCriteria = field(default_factory=HitCriteria)

    @cached_property
    def is_hit(self) -> Array:
        """For each row of ``differential``."""
        return self.criteria.passed(self.differential, self.design)

    @property
    def error_words(self) -> str:
        """Which error rate the criteria control, if any."""
        counts = self.differential.groupby("contrast")["p_value"].count()
        return self.criteria.error_words(int(max(counts, default=0)))

    @property
    def tested(self) -> bool:
        return bool(self.differential["p_value"].notna().any())

    @property
    def hits(self) -> pd.DataFrame:
        """The spots that differ between groups, by the criteria, the surest first."""
        tests = overall(self.differential.assign(hit=self.is_hit))
        return tests[tests["hit"]].drop(columns="hit").sort_values("p_value", kind="stable").reset_index()

    @property
    def all_hits(self) -> pd.DataFrame:
        """The rows of ``differential`` that meet the criteria, in any contrast, the surest first."""
        return self.differential[self.is_hit].sort_values("p_value", kind="stable", ignore_index=True)

    @property
    def hit_spots(self) -> pd.Index:
        """The spots of `all_hits`, once each."""
        return self.all_hits.drop_duplicates("spot").set_index("spot").index

    @property
    def directions(self) -> pd.Series:
        """By spot, 1 or -1: the sign of the change in its surest contrast that has a fold change."""
        changes = self.differential.dropna(subset="log2_fold_change")
        changes = changes.assign(size=-changes["log2_fold_change"].abs())
        surest = changes.sort_values(["p_value", "size"]).drop_duplicates("spot").set_index("spot")
        return (surest["log2_fold_change"] > 0).map({True: 1, False: -1}).reindex(self.log2_volumes.index, fill_value=1)


def normalize_volumes(
    volumes: pd.DataFrame,
    errors: Array,
    usable: Array | None,
    design: Design,
    normalization: Normalization | None = None,
) -> Normalized:
    """Normalise, and look for samples that do not fit.

    Parameters
    ----------
    volumes : DataFrame
        Linear volumes, spots x images, NaN where missing. The columns name the images in findings.
    errors : array of shape (spots, images)
        Their standard errors, which give each spot's log a smooth floor.
    usable : array of bool, shape (spots, images), or None
        The values that a robust normalisation may rest on. None turns normalisation off.
    design : Design
    normalization : Normalization, optional
        Robust by default.

    Returns
    -------
    Normalized

    Raises
    ------
    DesignError
        If the data cannot decide which spots are the unchanged ones.
    InputError
        If a reference spot is unknown.
    """
    values = volumes.to_numpy(float)
    normalization = Normalization(NONE) if usable is None else normalization or Normalization()
    # Chosen by the spot and not by the value, which would keep a faint image's luckiest values only.
    clear = (values > CLEAR_SNR * errors).sum(axis=1) >= CLEAR_SHARE * np.isfinite(values).sum(axis=1)
    chosen = np.isfinite(values)
    if usable is not None and (usable & clear[:, None]).sum(axis=0).min() >= FEWEST_SPOTS:
        chosen = usable & clear[:, None]
    loading = find_loading(volumes, chosen, design, normalization)
    factors = loading.factors
    logs = pd.DataFrame(soft_log2(values / factors, errors / factors), volumes.index)
    findings = [*misfits(logs.to_numpy(), clear, [str(name) for name in volumes.columns], design), *loading.findings]
    return Normalized(design, factors, logs, normalization, findings, loading.basis)


def compare_volumes(
    volumes: pd.DataFrame,
    errors: Array,
    usable: Array | None,
    design: Design,
    compare: Compare,
    normalization: Normalization | None = None,
) -> Comparison:
    """Normalise as `normalize_volumes` does, and test with ``compare``."""
    return normalize_volumes(volumes, errors, usable, design, normalization).tested_by(compare)
