"""Empirical Bayes moderation of variances (Smyth 2004), with a prior that follows abundance."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq
from scipy.special import digamma, polygamma

from spotcore.core.arrays import Array

# As in limma's eBayes with a trend:
FEWEST_SPOTS = 3  # that give a prior
VARIANCE_FLOOR = 1e-5  # as a share of the median, so that a variance of zero has a log
SPOTS_FOR_SPLINE_TERMS = (3, 6, 30)  # the trend gains a term at each of these numbers of spots


def moderate(variance: Array, freedom: Array, abundance: Array) -> tuple[Array, float]:
    """Shrink each spot's variance towards that of spots of like abundance.

    Parameters
    ----------
    variance, freedom, abundance : array of shape (spots,)
        The residual variance of the log2 volumes, its degrees of freedom, and their mean.

    Returns
    -------
    posterior : array of shape (spots,)
    prior_freedom : float
        The degrees of freedom that the prior adds; infinite if the variances differ only by chance.
    """
    known = freedom > 0
    if known.sum() < FEWEST_SPOTS:
        return variance, 0.0
    half_freedom = freedom[known] / 2
    floored = np.maximum(variance[known], VARIANCE_FLOOR * (np.median(variance[known]) or 1))
    logs = np.log(floored) - digamma(half_freedom) + np.log(half_freedom)
    basis = _natural_spline(abundance[known], 1 + sum(known.sum() >= count for count in SPOTS_FOR_SPLINE_TERMS))
    trend = basis @ np.linalg.lstsq(basis, logs)[0]
    excess = ((logs - trend) ** 2).sum() / (len(logs) - basis.shape[1]) - polygamma(1, half_freedom).mean()
    posterior = np.full(len(variance), np.nan)
    if excess <= 1e-10:  # the variances differ no more than chance makes them
        posterior[known] = np.exp(trend)
        return posterior, np.inf
    half_prior_freedom = np.exp(brentq(lambda log: polygamma(1, np.exp(log)) - excess, -20, 30, xtol=1e-13))
    prior = np.exp(trend + digamma(half_prior_freedom) - np.log(half_prior_freedom))
    posterior[known] = (half_prior_freedom * prior + half_freedom * variance[known]) / (
        half_prior_freedom + half_freedom
    )
    return posterior, float(2 * half_prior_freedom)


def _natural_spline(values: Array, terms: int) -> Array:
    knots = np.unique(np.quantile(values, np.linspace(0, 1, terms)))
    if len(knots) < 2:
        return np.ones((len(values), 1))
    return np.asarray(CubicSpline(knots, np.eye(len(knots)), bc_type="natural")(values))
