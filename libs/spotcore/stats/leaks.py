"""Tests of spots that overlap. What may have leaked from a changed neighbour counts as error, however many gels."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr, ndtri

from spotcore.core.arrays import Array
from spotcore.stats.differential import q_values

LEAST_P = 1e-300  # below it, a p-value has no normal quantile


def allow_for_leaks(differential: pd.DataFrame, log2_volumes: pd.DataFrame, leaks: pd.DataFrame) -> pd.DataFrame:
    """Widen each interval, and raise each p-value, by the change that the spot's neighbours could have caused.

    Parameters
    ----------
    differential : DataFrame
        A row for each spot and contrast, as `spotcore.stats.differential.compare` gives.
    log2_volumes : DataFrame
        Spots x images, as they were tested.
    leaks : DataFrame
        ``spot``, ``neighbour`` and ``leak``: the standard deviation of the share of the neighbour's change in volume
        that is read in the spot.

    Returns
    -------
    DataFrame
        As ``differential``. Fold changes stay, and so does every row without a changed neighbour.
    """
    spots = log2_volumes.index
    leaks = leaks[leaks["spot"].isin(spots) & leaks["neighbour"].isin(spots)]
    if differential.empty or leaks.empty:
        return differential
    places = spots.get_indexer(pd.Index(leaks["spot"])), spots.get_indexer(pd.Index(leaks["neighbour"]))
    squares = sparse.csr_array((leaks["leak"].to_numpy(float) ** 2, places), (len(spots), len(spots)))
    means = np.exp2(log2_volumes).mean(axis=1).to_numpy()

    tables = [table.copy() for _, table in differential.groupby("contrast", sort=False)]
    factors = [_widening(table, squares, means) for table in tables]
    # A test across several groups has no change of its own, and takes the gravest of the others' factors.
    gravest = np.nan_to_num(np.fmax.reduce(factors), nan=1)
    for table, factor in zip(tables, factors, strict=True):
        is_joint = table["log2_fold_change"].isna().all()
        factor = gravest if is_joint else np.nan_to_num(factor, nan=1)
        for column in ("ci_low", "ci_high"):
            table[column] += (factor - 1) * (table[column] - table["log2_fold_change"])
        table["statistic"] /= factor**2 if is_joint else factor
        p_values = table["p_value"].to_numpy()
        widened = 2 * ndtr(ndtri(np.maximum(p_values, LEAST_P) / 2) / factor)
        table["p_value"] = np.where(factor > 1, widened, p_values)
        table["q_value"] = q_values(table["p_value"].to_numpy())
    return pd.concat(tables).sort_index()


def _widening(tests: pd.DataFrame, squares: sparse.csr_array, means: Array) -> Array:
    """Each spot's standard error with the leaks, over that without."""
    changes = tests["log2_fold_change"].to_numpy()
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = np.abs(changes / tests["statistic"].to_numpy())
        # Only what is beyond chance: a neighbour's mere scatter is in the spot's own scatter already.
        sure = np.sqrt(np.maximum(changes**2 - 4 * errors**2, 0))
        volume_changes = np.nan_to_num(2 * np.tanh(sure * np.log(2) / 2) * means)
        leaked = np.sqrt(squares @ volume_changes**2) / means / np.log(2)
        return np.asarray(np.hypot(1, leaked / errors))
