"""Pairing the spots of two aligned gels that share too few to be matched by their places alone."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from spotcore.core.arrays import Array
from spotcore.matching.partners import find_partners
from spotcore.matching.warp import Warp

SCATTER_SIGMAS = 0.4  # of a pair's own positions along one axis, in the sigmas of its reference spot
FAR_VARIANCES = 4.0  # a few pairs lie further off than the warp's confidence says: their variance is this many times
# The warp was fitted to these very spots, and lays this share of those without a partner on some spot all the same.
# So it was between simulated gels that shared from none to a third of their proteins.
CAPTURED_SHARE = 0.1
LANDMARK_SIGMAS = 1.5  # a landmark this near to a spot on both gels names that pair
LEAST_VOLUME_SHARE = 1e-6  # of the largest, for a spot that was fitted at or below zero


def pair_through_warp(reference: pd.DataFrame, target: pd.DataFrame, warp: Warp, landmarks: Array) -> pd.DataFrame:
    """Pair spots by how near the warp brings them, how far it is trusted there, and how alike their volumes are.

    Parameters
    ----------
    reference, target : DataFrame
        Spots with ``x``, ``y``, ``sigma_x``, ``sigma_y`` and ``volume``, each in its own scan's pixels.
    warp : Warp
        From the reference to the target.
    landmarks : ndarray, shape (n, 4)
        The pairs that they name are taken as certain.

    Returns
    -------
    DataFrame
        As `match_spots` gives it.
    """
    xy, target_xy = (spots[["x", "y"]].to_numpy(float) for spots in (reference, target))
    sigmas = np.sqrt(reference["sigma_x"] * reference["sigma_y"]).to_numpy()
    sigma = float(np.median(sigmas))
    on_reference = warp.inverse(target_xy)
    # Spots that the other scan does not reach say nothing of how many have partners.
    is_shared = ((xy >= on_reference.min(axis=0) - sigma) & (xy <= on_reference.max(axis=0) + sigma)).all(axis=1)
    rows = np.flatnonzero(is_shared)
    found = [_named_pairs(xy, on_reference, np.c_[landmarks[:, :2], warp.inverse(landmarks[:, 2:])], sigmas)]
    if len(rows):
        variance = warp.variance(xy[rows], sigma) + (SCATTER_SIGMAS * sigmas[rows]) ** 2
        variances = (variance, FAR_VARIANCES * variance)
        partners = find_partners(
            xy[rows], variances, _strength(reference)[rows], on_reference, _strength(target), captured=CAPTURED_SHARE
        )
        found.append(pd.DataFrame({"reference": rows, "target": partners.rows, "probability": partners.probability}))
    pairs = pd.concat(found).query("probability > 0.5").sort_values("probability", ascending=False, kind="stable")
    pairs = pairs.drop_duplicates("reference").drop_duplicates("target")
    return pairs.sort_values(["probability", "reference"], ignore_index=True)


def _strength(spots: pd.DataFrame) -> Array:
    return np.asarray(spots["volume"].clip(lower=LEAST_VOLUME_SHARE * spots["volume"].abs().max()))


def _named_pairs(xy: Array, target_xy: Array, landmarks: Array, sigmas: Array) -> pd.DataFrame:
    """The spots nearest to each landmark, where both gels have one there. All positions are on the reference."""
    distances, rows = KDTree(xy).query(landmarks[:, :2])
    target_distances, target_rows = KDTree(target_xy).query(landmarks[:, 2:])
    is_named = np.maximum(distances, target_distances) < LANDMARK_SIGMAS * sigmas[rows]
    return pd.DataFrame({"reference": rows[is_named], "target": target_rows[is_named], "probability": 1.0})
