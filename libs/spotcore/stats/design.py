"""From the columns of a sample sheet to a linear model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import DesignError

BLOCKS = ("subject", "batch", "gel", "dye")
STANDARD = "standard"


@dataclass(frozen=True, eq=False)
class Design:
    """A unit is one independent sample: the images of one subject in one group, averaged."""

    groups: list[str]  # the baseline first
    membership: Array  # units x images
    unit_group: Array
    matrix: Array  # units x terms: a mean for each group, then the blocks
    blocks: list[str]
    notes: list[str]

    @property
    def sizes(self) -> Array:
        return np.bincount(self.unit_group, minlength=len(self.groups))

    @property
    def contrast_names(self) -> list[str]:
        return [f"{group} vs {self.groups[0]}" for group in self.groups[1:]]

    @property
    def contrasts(self) -> Array:
        return _contrasts(len(self.groups), self.matrix.shape[1])

    def unit_means(self, values: Array) -> Array:
        """From spots x images to spots x units; NaN where a unit has no value."""
        known = np.isfinite(values)
        counts = known @ self.membership.T
        return np.asarray(np.where(known, values, 0) @ self.membership.T / np.where(counts, counts, np.nan))


def make_design(samples: pd.DataFrame, source: object, baseline: str | None = None) -> Design:
    """``samples`` has a row for each image, with ``group`` and any of the blocks as text; empty text is unknown."""
    samples = samples.reindex(columns=["group", *BLOCKS], fill_value="").reset_index(drop=True)
    notes, images = [], len(samples)
    standard = (samples["group"].str.lower() == STANDARD) & (samples["gel"] != "")
    if standard.any() and not standard.all():
        notes.append("The pooled standard is measured, but is not part of any comparison.")
        samples = samples[~standard]
    groups = _ordered_groups(list(samples["group"].unique()), baseline, source)

    named = samples["subject"] != ""
    if not named.any():
        notes.append("The sheet names no subjects, so every image was counted as an independent sample.")
    keys = samples[["group", "subject"]].assign(own=np.where(named, -1, samples.index))
    unit = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
    membership = np.zeros((unit.max() + 1, images))
    membership[unit, samples.index] = 1
    if len(membership) < len(samples):
        notes.append("Images of the same subject and group were averaged, and count as one sample.")

    def columns(levels: pd.Series, order: list[str] | None = None) -> Array:
        indicators = levels.to_numpy()[:, None] == np.array(order or list(levels.unique()), object)
        shares = membership[:, samples.index]
        return np.asarray(shares @ indicators / shares.sum(axis=1, keepdims=True))

    matrix = columns(samples["group"], groups)
    unit_group = matrix.argmax(axis=1)
    sizes, blocks = np.bincount(unit_group), []
    for block in BLOCKS:
        levels = samples[block].where(samples[block] != "", "\0" + samples.index.astype(str))
        shared = len(set(zip(levels, unit, strict=True))) > levels.nunique()
        if not shared or levels.nunique() == 1:
            continue  # a label of its own for each sample, or one for all, says nothing
        wider = np.c_[matrix, columns(levels)]
        if estimable(wider, _contrasts(len(groups), wider.shape[1])).all():
            matrix = wider
            blocks.append(block)
        elif sizes[0] > 1 and (sizes[1:] > 1).any():
            cause = f"{block} is confounded with group, so a difference could come from either"
            raise DesignError(source, cause, f"Each {block} needs samples of more than one group.")
        else:
            notes.append(f"The effects of {block} and group cannot be told apart.")
    if samples["dye"].nunique() == len(samples) == len(groups) > 1:
        notes.append("The effects of dye and group cannot be told apart.")
    return Design(groups, membership, unit_group, matrix, blocks, notes)


def estimable(matrix: Array, contrasts: Array) -> Array:
    """Which contrasts (rows) the samples of this model matrix determine."""
    return np.asarray(np.abs(contrasts @ np.linalg.pinv(matrix, rtol=1e-10) @ matrix - contrasts).max(axis=1) < 1e-8)


def _contrasts(groups: int, terms: int) -> Array:
    contrasts = np.eye(groups, terms)[1:]
    contrasts[:, 0] = -1
    return contrasts


def _ordered_groups(groups: list[str], baseline: str | None, source: object) -> list[str]:
    groups = sorted(groups, key=str.casefold)
    wanted = (baseline or "control").casefold()
    if baseline is not None and wanted not in map(str.casefold, groups):
        raise DesignError(source, f"no group is called {baseline!r}", f"Choose a baseline from: {', '.join(groups)}.")
    return sorted(groups, key=lambda group: group.casefold() != wanted)
