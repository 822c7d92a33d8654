"""What became of the grafts, and what that says about the study."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import bdtrc

from spotcore.core.arrays import Array
from spotcore.stats.hits import HitCriteria
from spotcore.stats.power import WANTED_POWER, Precision
from spotcore.study.outputs.results import Study
from spotcore.synth.score import pair_with_truth
from spotcore.workflows.audit.halves import Halves
from spotcore.workflows.audit.planting import Planting

ABUNDANCES = ["faint", "medium", "strong"]  # as the thirds of the study's own spots
CROWDINGS = ["touching", "close", "clear"]
CROWDING_SIGMAS = (2.5, 4.0)  # to the nearest spot: under the first, two like spots have hardly a dip between them
CHANCE_P = 0.05
ECHO_SIGMAS = 5  # a false hit this near to a changed graft is taken for its echo
LARGEST_FOLD = 10.0  # a study that needs more shows next to nothing


def graft_table(
    planting: Planting, halves: Halves, study: Study, rerun: Study, names: list[str], anchor: int
) -> pd.DataFrame:
    """The planting's table, with each graft's classes, its ``spot`` in the rerun if it was found, and its errors.

    ``names`` are the rerun's names for the study's images, of which the one at ``anchor`` is its reference.
    """
    grafts = planting.table.copy()
    thirds = study.spots["mean_volume"].quantile([1 / 3, 2 / 3])
    grafts["abundance"] = np.array(ABUNDANCES)[np.searchsorted(thirds, grafts["volume"])]
    grafts["crowding"] = np.array(CROWDINGS)[np.searchsorted(CROWDING_SIGMAS, grafts["nearest_sigmas"])]

    # The study's own spots compete for the found ones, so that a neighbour does not pass for a graft.
    known = pd.concat([grafts, study.spots.assign(sigma=study.spots["sigma_x"])])[["x", "y", "sigma"]]
    known[["x", "y"]] = study.alignment.warps[anchor](known[["x", "y"]])
    rows, found_rows = pair_with_truth(known, rerun.spots)
    grafts["spot"] = pd.Series(rerun.spots["spot"].to_numpy()[found_rows], rows, "Int64")
    grafts["found"] = grafts["spot"].notna()

    measured = rerun.measurements.pivot(index="spot", columns="image", values="volume")
    measured = measured.reindex(index=grafts["spot"].fillna(0).to_numpy(int), columns=names)
    errors = pd.DataFrame(np.log2(measured.where(measured > 0).to_numpy() / planting.volumes))
    grafts["volume_bias_log2"] = errors.mean(axis=1)
    # What all spots of an image share is taken out by normalising.
    errors = errors.sub(errors.mean(axis=1), axis=0)
    errors -= errors.median()
    grafts["added_noise_log2"] = errors.std(axis=1)
    by_sample = pd.DataFrame(study.design.units.means(errors.to_numpy()))
    grafts["change_error_log2"] = by_sample.loc[:, halves.is_second].mean(axis=1)
    grafts["change_error_log2"] -= by_sample.loc[:, ~halves.is_second].mean(axis=1)
    return grafts


def hit_figures(grafts: pd.DataFrame, tests: pd.DataFrame, places: pd.DataFrame) -> dict[str, Any]:
    """Of the test between the halves. ``tests`` and ``places`` (on the study's reference) are by the rerun's spots."""
    changed = grafts[grafts["planted_log2"] != 0]
    is_null = ~tests.index.isin(changed["spot"].dropna())
    false_places = places.loc[tests.index[tests["hit"] & is_null]].to_numpy()
    gaps = np.linalg.norm(false_places[:, None] - changed[["x", "y"]].to_numpy(), axis=2) / changed["sigma"].to_numpy()
    hits = int(tests["hit"].sum())
    return {
        "hits": hits,
        "false_hits": len(false_places),
        "false_hits_beside_a_change": int((gaps < ECHO_SIGMAS).any(axis=1).sum()),
        "false_share": len(false_places) / hits if hits else None,
        "unchanged_with_small_p": _number((tests["p_value"][is_null].dropna() < CHANCE_P).mean()),
    }


def has_too_many_false(test: dict[str, Any] | None, criteria: HitCriteria) -> bool:
    """Whether the false hits among `hit_figures` are more than the limit on q makes likely."""
    rate = criteria.limits.get("q_value")
    return bool(test and rate and bdtrc(test["false_hits"] - 1, test["hits"], rate) < CHANCE_P)


def graft_figures(grafts: pd.DataFrame) -> dict[str, Any]:
    """Of some grafts: how many were found, and the typical errors of those that were."""
    changed = grafts[grafts["planted_log2"] != 0]
    return {
        "grafts": len(grafts),
        "found": int(grafts["found"].sum()),
        "added_noise_log2": _median(grafts["added_noise_log2"]),
        "volume_bias_log2": _median(grafts["volume_bias_log2"]),
        "change_bias": _median(changed["change_error_log2"] / changed["planted_log2"]),
    }


def smallest_fold(study: Study, change_bias: float | None) -> float | None:
    """The true fold change that makes hits of 80% of the study's spots in its first contrast; None if over tenfold."""
    names = study.design.contrast_names
    precision = Precision.of(study.comparison, names[0]) if names else None
    if precision is None:
        return None

    def shortfall(fold: float) -> float:
        measured = fold ** (1 + (change_bias or 0))
        power: Array = precision.power(measured, np.array([precision.samples]), study.comparison.criteria)
        return float(power[0] - WANTED_POWER)

    return float(brentq(shortfall, 1, LARGEST_FOLD)) if shortfall(1) < 0 < shortfall(LARGEST_FOLD) else None


def _median(values: pd.Series) -> float | None:
    return float(values.median()) if values.count() else None


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
