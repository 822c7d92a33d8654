"""Principal components of the samples, and which samples stand apart."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, ndtri

from spotcore.core.arrays import Array, robust_sd

FALSE_ALARMS = 0.05  # the chance that any sample of a homogeneous set is flagged, for each of the two distances
FEWEST_TO_JUDGE = 6


@dataclass(frozen=True, eq=False)
class Components:
    scores: Array  # samples x components
    shares: Array  # of the variance
    outliers: Array  # far out within the first two components, or far from their plane


def principal_components(values: Array, count: int = 2, *, standardize: bool = False) -> Components:
    """``values`` are samples x variables. A missing value counts as its variable's mean."""
    known = np.ma.masked_invalid(values)
    centred = (known - known.mean(axis=0)).filled(0)
    if standardize:
        centred /= np.maximum(known.std(axis=0, ddof=1).filled(0), 1e-12 * np.abs(known).max(axis=0).filled(0) + 1e-300)
    power, directions = np.linalg.eigh(centred @ centred.T)
    power, directions = np.maximum(power[::-1], 0), directions[:, ::-1]
    scores = directions * np.where(directions[0] > 0, -1, 1) * np.sqrt(power)  # the sign is arbitrary: fix it
    outliers = np.zeros(len(values), bool)
    if len(values) >= FEWEST_TO_JUDGE and power[2] > 1e-12 * power[0]:
        level, samples = 1 - FALSE_ALARMS / len(values), len(values)
        # Hotelling's distance of a sample that took part in the fit follows a beta distribution.
        outliers = (directions[:, :2] ** 2).sum(axis=1) * samples / (samples - 1) > betaincinv(
            1, (samples - 3) / 2, level
        )
        left = np.cbrt((scores[:, 2:] ** 2).sum(axis=1))  # the cube root of a sum of squares is near normal
        outliers |= left > np.median(left) + ndtri(level) * max(robust_sd(left), 0.05 * np.median(left))
    return Components(scores[:, :count], power[:count] / max(power.sum(), 1e-300), outliers)
