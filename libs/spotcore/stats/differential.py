"""Which spots differ: a linear model for each spot, moderated t and F, and the false discovery rate."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc, stdtr, stdtrit

from spotcore.core.arrays import Array
from spotcore.stats.design import Design, estimable
from spotcore.stats.moderation import moderate

ANY_GROUP = "any group"
COLUMNS = ["spot", "contrast", "log2_fold_change", "ci_low", "ci_high", "statistic", "p_value", "q_value", "samples"]


def compare(log2_volumes: pd.DataFrame, design: Design) -> pd.DataFrame:
    """From spots x images (NaN where off the gel), a row for each spot and contrast.

    A contrast has a p-value only where both of its groups have two samples or more. With more than two groups,
    the contrast ``any group`` holds the F test.
    """
    values = design.unit_means(log2_volumes.to_numpy(float))
    spots, contrasts = len(values), design.contrasts
    effect, unscaled = np.full((2, spots, len(contrasts)), np.nan)
    variance, joint = np.full((2, spots), np.nan)
    freedom, joint_freedom = np.zeros((2, spots))
    patterns, pattern_of = np.unique(np.isfinite(values), axis=0, return_inverse=True)
    for number, present in enumerate(patterns):
        if not present.any():
            continue
        rows, matrix = np.flatnonzero(pattern_of == number), design.matrix[present]
        inverse, seen = np.linalg.pinv(matrix, rtol=1e-10), values[rows][:, present]
        weights, possible = contrasts @ inverse, estimable(matrix, contrasts)
        effect[rows] = np.where(possible, seen @ weights.T, np.nan)
        freedom[rows] = spare = len(matrix) - np.linalg.matrix_rank(matrix, rtol=1e-10)
        if not spare:
            continue
        variance[rows] = ((seen - seen @ (matrix @ inverse)) ** 2).sum(axis=1) / spare
        replicated = np.bincount(design.unit_group[present], minlength=len(design.groups)) > 1
        unscaled[rows] = np.where(possible & replicated[0] & replicated[1:], (weights**2).sum(axis=1), np.nan)
        between = np.eye(len(design.groups), matrix.shape[1])[replicated]
        between = between[1:] - between[:1]
        if len(between) and estimable(matrix, between).all():
            directions = np.linalg.qr((between @ inverse).T)[0]
            joint[rows], joint_freedom[rows] = ((seen @ directions) ** 2).mean(axis=1), len(between)

    samples = np.isfinite(values).sum(axis=1)
    posterior, prior_freedom = moderate(variance, freedom, np.nansum(values, axis=1) / np.maximum(samples, 1))
    posterior = np.maximum(posterior, 1e-24)
    total = np.minimum(freedom + prior_freedom, freedom.sum())
    tables = []
    for name, change, scale in zip(design.contrast_names, effect.T, unscaled.T, strict=True):
        error = np.sqrt(scale * posterior)
        margin, statistic = stdtrit(total, 0.975) * error, change / error
        columns = {"log2_fold_change": change, "ci_low": change - margin, "ci_high": change + margin}
        tables.append(_table(name, statistic, 2 * stdtr(total, -np.abs(statistic))).assign(**columns))
    if len(design.groups) > 2:
        ratio = joint / posterior
        exact = np.isinf(prior_freedom)
        p = (
            chdtrc(joint_freedom, joint_freedom * ratio)
            if exact
            else fdtrc(joint_freedom, freedom + prior_freedom, ratio)
        )
        tables.append(_table(ANY_GROUP, ratio, p))
    if not tables:
        return pd.DataFrame(columns=COLUMNS).astype(float).astype({"spot": int, "contrast": str})
    labelled = [table.assign(spot=log2_volumes.index, samples=samples) for table in tables]
    return pd.concat(labelled, ignore_index=True)[COLUMNS]


def overall(differential: pd.DataFrame) -> pd.DataFrame:
    """One row for each spot, by number: the test that decides whether it is a hit."""
    joint = differential[differential["contrast"] == ANY_GROUP]
    return (joint if len(joint) else differential).set_index("spot")


def q_values(p_values: Array) -> Array:
    """Benjamini and Hochberg's adjustment, over the tests that were made."""
    order = np.argsort(p_values, kind="stable")[: np.isfinite(p_values).sum()]
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted


def _table(contrast: str, statistic: Array, p_values: Array) -> pd.DataFrame:
    return pd.DataFrame(
        {"contrast": contrast, "statistic": statistic, "p_value": p_values, "q_value": q_values(p_values)}
    )
