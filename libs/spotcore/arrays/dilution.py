"""Dilution series, as on reverse-phase slides: one response curve for the slide, and an amount for each series."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import least_squares

from spotcore.core.arrays import Array, robust_sd
from spotcore.core.status import Status

PRINTING_CV = 0.1  # of a spot's signal, from the volume that was printed
NOISE_FLOOR = 0.02  # of the median signal: what no spot is measured better than
PLATEAU = 4.0  # the response over its half-way point at which a spot is at 80% of the top, and says little
POWER_RANGE = (0.3, 3.0)  # of the curve's foot; 1 is linear
WEAK_PRIOR = 0.05  # holds a series without any signal at a finite amount
BELOW_RANGE = "below_range"
ABOVE_RANGE = "above_range"


def fit_dilutions(series: Array, dilutions: Array, spots: pd.DataFrame) -> pd.DataFrame:
    """Fit signal = offset + r / (1 + r / top), where r = (amount / dilution) ** power, to all series at once.

    Parameters
    ----------
    series : ndarray of int, shape (n,)
        The series of each spot, counted from 0.
    dilutions : ndarray, shape (n,)
        How many times its lysate was diluted.
    spots : DataFrame
        Its ``signal``, ``signal_se`` and ``status``. Saturated spots take no part.

    Returns
    -------
    DataFrame
        For each series: ``amount``, in about the signal of an undiluted spot; ``log2_se``, its standard error; the
        number of ``spots`` used; and ``range``, which is empty, `BELOW_RANGE` or `ABOVE_RANGE`.
    """
    count = int(series.max()) + 1
    is_clipped = (spots["status"] == Status.SATURATED).to_numpy()
    is_all_clipped = np.bincount(series, ~is_clipped, count) == 0
    is_used = ~is_clipped | is_all_clipped[series]
    series = series[is_used]
    steps = np.log(dilutions[is_used])
    spots = spots[is_used]
    unit = max(float(spots["signal"].abs().median()), 1e-30)
    signal = spots["signal"].to_numpy() / unit
    errors = np.hypot(np.hypot(spots["signal_se"].to_numpy() / unit, NOISE_FLOOR), PRINTING_CV * signal)
    start = pd.Series(np.log(np.maximum(signal, errors)) + steps).groupby(series).median().to_numpy()

    def response(parameters: Array) -> tuple[Array, Array, Array]:
        logs = parameters[3:][series] - steps
        rising = np.exp(np.minimum(parameters[2] * logs, 30))
        return logs, rising, 1 / (1 + parameters[1] * rising)

    def residuals(parameters: Array) -> Array:
        _, rising, room = response(parameters)
        misses = (parameters[0] + rising * room - signal) / errors
        return np.concatenate([misses, WEAK_PRIOR * (parameters[3:] - start), parameters[2:3] - 1])

    def derivatives(parameters: Array) -> sparse.csr_array:
        logs, rising, room = response(parameters)
        slope = rising * room**2 / errors
        by_curve = np.c_[1 / errors, -slope * rising, slope * logs]
        by_amount = sparse.csr_array((slope * parameters[2], (np.arange(len(series)), series)), (len(series), count))
        blocks = [[by_curve, by_amount], [None, WEAK_PRIOR * sparse.eye_array(count)], [np.eye(1, 3, 2), None]]
        return sparse.block_array(blocks, format="csr")

    lowest = np.r_[-np.inf, 0, POWER_RANGE[0], np.full(count, -np.inf)]
    highest = np.r_[np.inf, np.inf, POWER_RANGE[1], np.full(count, np.inf)]
    first = np.r_[0, 0.3 / np.abs(signal).max(), 1, start]
    fitted = least_squares(
        residuals, first, derivatives, (lowest, highest), loss="soft_l1", x_scale="jac", ftol=1e-6, max_nfev=150
    ).x
    _, rising, room = response(fitted)
    misses = residuals(fitted)[: len(series)]
    used = np.bincount(series, minlength=count)
    usual_variance = robust_sd(misses) ** 2 * len(series) / max(len(series) - count - 3, 1)
    # A series' own scatter counts beside that of the slide, which stands for two more spots.
    variance = (np.bincount(series, misses**2) + 2 * usual_variance) / (used + 1)
    information = np.bincount(series, (fitted[2] * rising * room**2 / errors) ** 2) + WEAK_PRIOR**2
    is_above = is_all_clipped | (np.bincount(series, fitted[1] * rising < PLATEAU) == 0)
    is_below = np.bincount(series, spots["status"] != Status.BELOW_DETECTION) == 0
    return pd.DataFrame(
        {
            "amount": unit * np.exp(fitted[3:]),
            "log2_se": np.sqrt(variance / information) / np.log(2),
            "spots": used,
            "range": np.select([is_above, is_below], [ABOVE_RANGE, BELOW_RANGE], ""),
        }
    )


def are_concentrations(series: Array, numbers: Array, signal: Array) -> bool:
    """Whether the signal rises with a layout's "dilution" in most series, as with 100, 50 and 25 percent."""
    table = pd.DataFrame({"number": np.log(numbers), "signal": signal})
    centred = table - table.groupby(series).transform("mean")
    return bool(np.sign((centred["number"] * centred["signal"]).groupby(series).sum()).sum() > 0)
