"""Comparing found spots with simulated truth."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from spotcore.core.arrays import Array

VISIBLE_SNR = 4  # peak over noise; a fainter spot is not held against a detector


def pair_with_truth(truth: pd.DataFrame, found: pd.DataFrame) -> tuple[Array, Array]:
    """Row numbers of one-to-one pairs, nearest first, that lie within the true spot's sigma (at least 2 px)."""
    reach = np.maximum(truth["sigma"].to_numpy(), 2)
    trees = [KDTree(table[["x", "y"]].to_numpy(float)) for table in (truth, found)]
    near = trees[0].sparse_distance_matrix(trees[1], reach.max(initial=0), output_type="ndarray")
    partner: dict[int, int] = {}
    taken = set()
    for true_row, found_row, distance in np.sort(near, order="v").tolist():
        if distance <= reach[true_row] and true_row not in partner and found_row not in taken:
            partner[true_row] = found_row
            taken.add(found_row)
    return np.array(list(partner), int), np.array(list(partner.values()), int)


def true_spots(truth: pd.DataFrame, found: pd.DataFrame) -> Array:
    """For each found spot, the ``spot`` of the truth that it is; NaN for none."""
    true_row, found_row = pair_with_truth(truth, found)
    spots = np.full(len(found), np.nan)
    spots[found_row] = truth["spot"].to_numpy()[true_row]
    return spots


def score_detection(truth: pd.DataFrame, found: pd.DataFrame) -> dict[str, float]:
    """Recall of the visible spots, precision, and the median volume error in log2."""
    true_row, found_row = pair_with_truth(truth, found)
    visible = truth["snr"].to_numpy() >= VISIBLE_SNR
    recall = visible[true_row].sum() / visible.sum()
    precision = len(true_row) / max(len(found), 1)
    ratio = found["volume"].to_numpy()[found_row] / truth["volume"].to_numpy()[true_row]
    return {
        "recall": float(recall),
        "precision": precision,
        "f1": float(2 * recall * precision / max(recall + precision, 1e-9)),
        "volume_error_log2": float(np.median(np.abs(np.log2(ratio[visible[true_row]].clip(1e-9))))),
    }


def score_study(truth: pd.DataFrame, measurements: pd.DataFrame, hits: Array) -> dict[str, float]:
    """How many planted changes are among the spots called ``hits``, and the noise that analysis added."""
    image = truth["image"].iloc[0]
    true_spots, spots = (table[table["image"] == image].dropna(subset="x") for table in (truth, measurements))
    true_row, found_row = pair_with_truth(true_spots, spots)
    true_ids = true_spots["spot"].to_numpy()[true_row]
    ids = spots["spot"].to_numpy()[found_row]
    planted = truth.groupby("spot")["log2_fold_change"].first() != 0
    found = int((planted[true_ids].to_numpy() & np.isin(ids, hits)).sum())

    visible = truth.groupby("spot")["snr"].mean()[true_ids].to_numpy() >= VISIBLE_SNR
    expected = truth.pivot(index="spot", columns="image", values="volume").loc[true_ids]
    measured = measurements.pivot(index="spot", columns="image", values="normalized").loc[ids, expected.columns]
    error = np.log2(measured.to_numpy().clip(1e-9) / expected.to_numpy())[visible]
    error = error[np.isfinite(error).all(axis=1)]
    return {
        "planted": int(planted.sum()),
        "found": found,
        "false_hits": len(hits) - found,
        "added_noise_log2": float(np.median((error - np.median(error, axis=0)).std(axis=1, ddof=1))),
    }
