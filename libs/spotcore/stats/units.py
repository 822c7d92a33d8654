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
        gels, standard = samples["gel"].to_numpy(), is_standard(samples)
        standards = (gels[:, None] == gels) & standard
        if standard.any() and len(lacking := gels[~standards.any(axis=1)]):
            remedy = "List the standard of every gel, or of none."
            raise DesignError(source, f"gel {lacking[0]!r} has no standard, but other gels do", remedy)
        own = samples[~standard]
        keys = own[["group", "level", "subject"]].assign(alone=np.where(own["subject"] != "", -1, own.index))
        unit = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
        membership = np.zeros((unit.max() + 1, len(samples)))
        membership[unit, own.index] = 1
        return cls(membership, standards.astype(float))

    def __len__(self) -> int:
        return len(self.membership)

    @property
    def first_images(self) -> Array:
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
    standard = ((samples["group"].str.lower() == STANDARD) & (samples["gel"] != "")).to_numpy(bool)
    return np.asarray(standard & ~standard.all())


def own_where_empty(labels: pd.Series) -> Array:
    return labels.where(labels != "", "\n" + labels.index.astype(str)).to_numpy(object)


def _means(values: Array, members: Array) -> Array:
    known = np.isfinite(values)
    counts = known @ members.T
    return np.asarray(np.where(known, values, 0) @ members.T / np.where(counts, counts, np.nan))
