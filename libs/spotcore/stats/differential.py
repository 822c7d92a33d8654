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

INTERVAL_QUANTILE = 0.975  # of t, for a 95% confidence interval
CONSTANT_VARIANCE = 1e-20  # of log2 values that differ only by rounding
COLUMNS = ["spot", "contrast", "log2_fold_change", "ci_low", "ci_high", "statistic", "p_value", "q_value", "samples"]


@serial_blas
def compare(log2_volumes: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Test every spot in every contrast of a design.

    Parameters
    ----------
    log2_volumes : DataFrame
        Normalised, spots x images, NaN where missing.
    design : Design

    Returns
    -------
    DataFrame
        A row for each spot and contrast, with `COLUMNS`. A contrast has a p-value only where both of its sides have
        two samples or more.
    """
    logs = log2_volumes.to_numpy(float)
    unit_logs = design.units.means(logs)
    values = design.units.means(design.units.ratios(logs))
    abundance = np.nansum(unit_logs, axis=1) / np.maximum(np.isfinite(unit_logs).sum(axis=1), 1)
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
    # A sole reference row is constant by construction, and says nothing of how rows scatter.
    is_constant = variance < CONSTANT_VARIANCE
    is_reference = (
        is_constant & (is_constant.sum() == 1) & (np.nan_to_num(np.nanmax(np.abs(effects), axis=0, initial=0)) < 1e-9)
    )
    usual = np.median(variance[freedom > 0]) if is_reference.any() else np.nan
    posterior, prior_freedom = moderate(np.where(is_reference, usual, variance), freedom, abundance)
    posterior = np.maximum(posterior, 1e-24)
    total_freedom = np.minimum(freedom + prior_freedom, freedom.sum())
    for contrast, effect, scale in zip(model.contrasts, effects, scales, strict=True):
        if contrast.joint:
            ratio = effect / posterior
            if np.isinf(prior_freedom):  # F then becomes chi-squared
                p = chdtrc(scale, scale * ratio)
            else:
                p = fdtrc(scale, freedom + prior_freedom, ratio)
            columns = {"statistic": ratio}
        else:
            error = np.sqrt(scale * posterior)
            margin = stdtrit(total_freedom, INTERVAL_QUANTILE) * error
            p = 2 * stdtr(total_freedom, -np.abs(effect / error))
            columns = {"log2_fold_change": effect, "ci_low": effect - margin, "ci_high": effect + margin}
            columns["statistic"] = effect / error
        columns |= {"p_value": p, "q_value": q_values(p), "samples": np.isfinite(values).sum(axis=1)}
        yield contrast.name, pd.DataFrame(columns)


def _least_squares(values: Array, full_model: Model) -> tuple[Array, Array, Array, Array]:
    """Residual variance and freedom; for each t its effect and unscaled variance, for F its mean square and rank."""
    variance = np.full(len(values), np.nan)
    freedom = np.zeros(len(values))
    effects, scales = np.full((2, len(full_model.contrasts), len(values)), np.nan)
    known = np.isfinite(values)
    patterns = pd.Series([row.tobytes() for row in known])
    for rows in patterns.groupby(patterns).indices.values():  # spots with the same gaps share one model
        stop_if_abandoned()
        present = known[rows[0]]
        if not present.any():
            continue
        model = replace(full_model, matrix=full_model.matrix[present])
        observed = values[rows][:, present]
        hat = model.matrix @ model.inverse
        residual_freedom = len(hat) - round(np.trace(hat))
        freedom[rows] = residual_freedom
        variance[rows] = ((observed - observed @ hat) ** 2).sum(axis=1) / (residual_freedom or np.nan)
        for number, contrast in enumerate(model.contrasts):
            weights = contrast.weights @ model.inverse[: contrast.weights.shape[1]]
            possible = model.estimable(contrast.weights)
            testable = possible & model.replicated(contrast.weights) & (residual_freedom > 0)
            if not contrast.joint:
                effects[number, rows] = observed @ weights[0] if possible[0] else np.nan
                scales[number, rows] = weights[0] @ weights[0] if testable[0] else np.nan
            elif testable.any():
                directions = orth(weights[testable].T, 1e-10)
                effects[number, rows] = ((observed @ directions) ** 2).mean(axis=1)
                scales[number, rows] = len(directions.T)
    return variance, freedom, effects, scales
