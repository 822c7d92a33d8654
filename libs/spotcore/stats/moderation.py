"""Empirical Bayes moderation of variances (Smyth 2004), with a prior that follows abundance."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.optimize import brentq
from scipy.special import digamma, polygamma

from spotcore.core.arrays import Array


def moderate(variance: Array, freedom: Array, abundance: Array) -> tuple[Array, float]:
    """Each spot's posterior variance, and the degrees of freedom that the prior adds."""
    known = freedom > 0
    if known.sum() < 3:
        return variance, 0.0
    half = freedom[known] / 2
    floored = np.maximum(variance[known], 1e-5 * (np.median(variance[known]) or 1))
    logs = np.log(floored) - digamma(half) + np.log(half)
    basis = _natural_spline(abundance[known], 1 + sum(known.sum() >= count for count in (3, 6, 30)))
    trend = basis @ np.linalg.lstsq(basis, logs)[0]
    excess = ((logs - trend) ** 2).sum() / (len(logs) - basis.shape[1]) - polygamma(1, half).mean()
    posterior = np.full(len(variance), np.nan)
    if excess <= 1e-10:  # the variances differ no more than chance makes them
        posterior[known] = np.exp(trend)
        return posterior, np.inf
    prior_half = np.exp(brentq(lambda log: polygamma(1, np.exp(log)) - excess, -20, 30, xtol=1e-13))
    prior = np.exp(trend + digamma(prior_half) - np.log(prior_half))
    posterior[known] = (prior_half * prior + half * variance[known]) / (prior_half + half)
    return posterior, float(2 * prior_half)


def _natural_spline(values: Array, terms: int) -> Array:
    knots = np.unique(np.quantile(values, np.linspace(0, 1, terms)))
    if len(knots) < 2:
        return np.ones((len(values), 1))
    return np.asarray(CubicSpline(knots, np.eye(len(knots)), bc_type="natural")(values))
