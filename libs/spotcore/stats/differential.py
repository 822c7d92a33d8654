"""Which spots differ: a linear model for each spot, moderated t and F, and the false discovery rate."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.linalg import orth
from scipy.special import chdtrc, fdtrc, stdtr, stdtrit

from spotcore.core.arrays import Array
from spotcore.core.deadline import stop_if_abandoned
from spotcore.core.threads import serial_blas
from spotcore.stats.contrasts import ANY_GROUP
from spotcore.stats.design import Design, Model
from spotcore.stats.moderation import moderate

COLUMNS = ["spot", "contrast", "log2_fold_change", "ci_low", "ci_high", "statistic", "p_value", "q_value", "samples"]


@serial_blas
def compare(log2_volumes: pd.DataFrame, design: Design) -> pd.DataFrame:
    """From spots x images (NaN where missing), a row for each spot and contrast.

    A contrast has a p-value only where both of its sides have two samples or more.
    """
    logs = log2_volumes.to_numpy(float)
    plain, values = design.units.means(logs), design.units.means(design.units.ratios(logs))
    abundance = np.nansum(plain, axis=1) / np.maximum(np.isfinite(plain).sum(axis=1), 1)
    tables = {name: table for model in design.models for name, table in _tests(values, abundance, model)}
    if not tables:
        return pd.DataFrame(columns=COLUMNS).astype(float).astype({"spot": int, "contrast": str})
    labelled = [tables[test.name].assign(spot=log2_volumes.index, contrast=test.name) for test in design.contrasts]
    return pd.concat(labelled, ignore_index=True).reindex(columns=COLUMNS)


def overall(differential: pd.DataFrame) -> pd.DataFrame:
    """One row for each spot: the test of the groups, which decides whether it is a hit."""
    names = differential["contrast"]
    joint = names == ANY_GROUP
    return differential[joint if joint.any() else names.isin(names[:1])].set_index("spot")


def standard_errors(tests: pd.DataFrame) -> Array:
    """Of the log2 fold changes in rows that `compare` gave; NaN where there was no test."""
    statistic = tests["statistic"].where(tests["statistic"] != 0)
    from_interval = (tests["ci_high"] - tests["ci_low"]) / 4  # for a change of exactly 0, which has no t to divide by
    return (tests["log2_fold_change"] / statistic).fillna(from_interval).to_numpy(float)


def q_values(p_values: Array) -> Array:
    """Benjamini and Hochberg's adjustment, over the tests that were made."""
    order = np.argsort(p_values, kind="stable")[: np.isfinite(p_values).sum()]
    scaled = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return adjusted


def _tests(units: Array, abundance: Array, model: Model) -> Iterator[tuple[str, pd.DataFrame]]:
    values = np.where(np.isnan(units) @ model.pooling.T, np.nan, np.nan_to_num(units) @ model.pooling.T)
    variance, freedom, effects, scales = _least_squares(values, model)
    posterior, prior_freedom = moderate(variance, freedom, abundance)
    posterior, total = np.maximum(posterior, 1e-24), np.minimum(freedom + prior_freedom, freedom.sum())
    for contrast, effect, scale in zip(model.contrasts, effects, scales, strict=True):
        if contrast.joint:
            ratio, exact = effect / posterior, np.isinf(prior_freedom)
            p = chdtrc(scale, scale * ratio) if exact else fdtrc(scale, freedom + prior_freedom, ratio)
            columns = {"statistic": ratio}
        else:
            error = np.sqrt(scale * posterior)
            margin, p = stdtrit(total, 0.975) * error, 2 * stdtr(total, -np.abs(effect / error))
            columns = {"log2_fold_change": effect, "ci_low": effect - margin, "ci_high": effect + margin}
            columns["statistic"] = effect / error
        columns |= {"p_value": p, "q_value": q_values(p), "samples": np.isfinite(values).sum(axis=1)}
        yield contrast.name, pd.DataFrame(columns)


def _least_squares(values: Array, whole: Model) -> tuple[Array, Array, Array, Array]:
    """Residual variance and freedom; for each t its effect and unscaled variance, for F its mean square and rank."""
    variance, freedom = np.full(len(values), np.nan), np.zeros(len(values))
    effects, scales = np.full((2, len(whole.contrasts), len(values)), np.nan)
    known = np.isfinite(values)
    for rows in (patterns := pd.Series([row.tobytes() for row in known])).groupby(patterns).indices.values():
        stop_if_abandoned()
        if not (present := known[rows[0]]).any():
            continue
        model, seen = replace(whole, matrix=whole.matrix[present]), values[rows][:, present]
        hat = model.matrix @ model.inverse
        freedom[rows] = spare = len(hat) - round(np.trace(hat))
        variance[rows] = ((seen - seen @ hat) ** 2).sum(axis=1) / (spare or np.nan)
        for number, contrast in enumerate(model.contrasts):
            weights = contrast.weights @ model.inverse[: contrast.weights.shape[1]]
            possible = model.estimable(contrast.weights)
            testable = possible & model.replicated(contrast.weights) & (spare > 0)
            if not contrast.joint:
                effects[number, rows] = seen @ weights[0] if possible[0] else np.nan
                scales[number, rows] = weights[0] @ weights[0] if testable[0] else np.nan
            elif testable.any():
                directions = orth(weights[testable].T, 1e-10)
                effects[number, rows], scales[number, rows] = ((seen @ directions) ** 2).mean(axis=1), len(directions.T)
    return variance, freedom, effects, scales
