"""Several exposures of one membrane, made into one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spotcore.arrays.records import Slide
from spotcore.core.status import Status

SCALED = ["signal", "signal_se", "mean", "median", "sd"]
SCALED += ["background", "background_mean", "background_median", "background_sd"]
CLEAR_ERRORS = 10.0  # standard errors, from which a feature shows the ratio of two exposures
FEWEST_FOR_RATIO = 3  # such features; with fewer, the times give the ratio


def merge_exposures(slides: Sequence[Slide], times: Sequence[float], scale_time: float) -> Slide:
    """Take each feature from the longest exposure in which none of its pixels is clipped.

    Light fades, so exposures are scaled to each other by the features that are clear in both, not by their times.

    Parameters
    ----------
    slides : sequence of Slide
        With the same positions.
    times : sequence of float
        Their exposure times, in any one unit.
    scale_time : float
        The time to which the longest is scaled, so that membranes can be compared.

    Returns
    -------
    Slide
        With the picture and places of the longest. Its features say which ``exposure`` they come from.
    """
    longest, *shorter = sorted(range(len(times)), key=lambda number: -times[number])
    merged = slides[longest].features.assign(exposure=times[longest])
    taken = [*SCALED, "snr", "status", "saturated_share", "exposure"]
    for number in shorter:
        features = slides[number].features.assign(exposure=times[number])
        is_clear = np.all(
            [
                (own["saturated_share"] == 0) & (own["signal"] > CLEAR_ERRORS * own["signal_se"])
                for own in (merged, features)
            ],
            axis=0,
        )
        ratio = times[longest] / times[number]
        if is_clear.sum() >= FEWEST_FOR_RATIO:
            ratio = merged["signal"][is_clear].sum() / features["signal"][is_clear].sum()
        features[SCALED] *= ratio
        is_better = (merged["saturated_share"] > 0) & (features["status"] != Status.OFF_GEL)
        merged.loc[is_better, taken] = features.loc[is_better, taken]
    merged[SCALED] *= scale_time / times[longest]
    return replace(slides[longest], features=merged)
