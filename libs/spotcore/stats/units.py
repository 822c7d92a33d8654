"""From the images of a sheet to independent samples."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import DesignError

BLOCKS = ("subject", "batch", "gel", "dye")
STANDARD = "standard"


@dataclass(frozen=True, eq=False)
class Units:
    """A unit is one sample: the images of one subject in one group, at one level of a second factor, averaged."""

    membership: Array  # units x images
    standards: Array  # images x images: the pooled standards on each image's gel

    @classmethod
    def of(cls, samples: pd.DataFrame, source: object) -> "Units":
        """``samples`` has ``group``, ``level`` and the blocks as text, and is numbered from 0."""
        gels = samples["gel"].to_numpy()
        standard = is_standard(samples)
        standards = (gels[:, None] == gels) & standard
        lacking = gels[~standards.any(axis=1)]
        if standard.any() and len(lacking):
            remedy = "List the standard of every gel, or of none."
            raise DesignError(source, f"gel {lacking[0]!r} has no standard, but other gels do", remedy)
        compared = samples[~standard]
        keys = compared[["group", "level", "subject"]].assign(
            alone=np.where(compared["subject"] != "", -1, compared.index)
        )
        unit = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
        membership = np.zeros((unit.max() + 1, len(samples)))
        membership[unit, compared.index] = 1
        return cls(membership, standards.astype(float))

    def __len__(self) -> int:
        return len(self.membership)

    @property
    def first_images(self) -> Array:
        """The index of each unit's first image."""
        return np.asarray(self.membership.argmax(axis=1))

    def shares(self, labels: Array, order: list[str] | None = None) -> Array:
        """Units x labels: the share of each unit's images that have each label."""
        indicators = labels[:, None] == np.array(order or list(dict.fromkeys(labels[self.membership.any(0)])), object)
        return np.asarray(self.membership @ indicators / self.membership.sum(axis=1, keepdims=True))

    def ratios(self, logs: Array) -> Array:
        """Spots x images, less the standard of each image's gel, if there are standards."""
        return logs - _means(logs, self.standards) if self.standards.any() else logs

    def means(self, values: Array) -> Array:
        """From spots x images to spots x units; NaN where a unit has no value."""
        return _means(values, self.membership)


def is_standard(samples: pd.DataFrame) -> Array:
    """Which images are a DIGE gel's pooled standard."""
    standard = ((samples["group"].str.lower() == STANDARD) & (samples["gel"] != "")).to_numpy(bool)
    return np.asarray(standard & ~standard.all())


def own_where_empty(labels: pd.Series) -> Array:
    """The labels, with a unique one in place of each that is empty, so that those rows stay unrelated."""
    return labels.where(labels != "", "\n" + labels.index.astype(str)).to_numpy(object)


def _means(values: Array, members: Array) -> Array:
    known = np.isfinite(values)
    counts = known @ members.T
    return np.asarray(np.where(known, values, 0) @ members.T / np.where(counts, counts, np.nan))
