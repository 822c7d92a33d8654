"""Principal components of the samples, and which samples stand apart."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, ndtri

from spotcore.core.arrays import Array, robust_sd

FALSE_ALARMS = 0.05  # the chance that any sample of a homogeneous set is flagged, for each of the two distances
FEWEST_TO_JUDGE = 6  # samples; among fewer, none can stand apart
LEAST_SPREAD = 0.05  # of the distances from the plane, over their median; keeps near-equal ones from being flagged


@dataclass(frozen=True, eq=False)
class Components:
    """Where the samples lie on the first principal components."""

    scores: Array  # samples x components
    shares: Array  # of the variance
    outliers: Array  # far out within the first two components, or far from their plane


def principal_components(values: Array, count: int = 2, *, standardize: bool = False) -> Components:
    """Project the samples on the directions in which they differ most.

    Parameters
    ----------
    values : array of shape (samples, variables)
        A NaN counts as its variable's mean.
    count : int
        The number of components.
    standardize : bool
        Whether to divide each variable by its SD.

    Returns
    -------
    Components
    """
    known = np.ma.masked_invalid(values)
    centred = (known - known.mean(axis=0)).filled(0)
    if standardize:
        centred /= np.maximum(known.std(axis=0, ddof=1).filled(0), 1e-12 * np.abs(known).max(axis=0).filled(0) + 1e-300)
    eigenvalues, directions = np.linalg.eigh(centred @ centred.T)
    eigenvalues = np.maximum(eigenvalues[::-1], 0)
    directions = directions[:, ::-1]
    scores = directions * np.where(directions[0] > 0, -1, 1) * np.sqrt(eigenvalues)  # the sign is arbitrary: fix it
    outliers = np.zeros(len(values), bool)
    if len(values) >= FEWEST_TO_JUDGE and eigenvalues[2] > 1e-12 * eigenvalues[0]:
        outliers = _outliers(directions, scores)
    return Components(scores[:, :count], eigenvalues[:count] / max(eigenvalues.sum(), 1e-300), outliers)


def _outliers(directions: Array, scores: Array) -> Array:
    samples = len(scores)
    level = 1 - FALSE_ALARMS / samples
    # Hotelling's distance of a sample that took part in the fit follows a beta distribution.
    in_plane = (directions[:, :2] ** 2).sum(axis=1) * samples / (samples - 1)
    off_plane = np.cbrt((scores[:, 2:] ** 2).sum(axis=1))  # the cube root of a sum of squares is near normal
    spread = max(robust_sd(off_plane), LEAST_SPREAD * np.median(off_plane))
    is_far_within = in_plane > betaincinv(1, (samples - 3) / 2, level)
    return np.asarray(is_far_within | (off_plane > np.median(off_plane) + ndtri(level) * spread))
