"""Pairs of positions that the user vouches for: rows of x, y on the reference and x, y on the target."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.tables import read_table
from spotcore.matching.cloud import Cloud
from spotcore.matching.grow import grow
from spotcore.matching.seeds import Seed
from spotcore.matching.warp import LANDMARK_COLUMNS, NO_LANDMARKS, Warp

REACH_CELLS = 2.5  # the narrowest correction that the warp's grid can hold


def read_landmarks(path: Path | None) -> Array:
    if path is None:
        return NO_LANDMARKS
    table = read_table(path, LANDMARK_COLUMNS)
    return table.grid.numbers(table.cells[LANDMARK_COLUMNS])


def linear_map(landmarks: Array) -> Array | None:
    """The linear map that suits the landmarks best, if they span a triangle on both gels."""
    if len(landmarks) < 3:
        return None
    centred = landmarks - landmarks.mean(axis=0)
    if any(np.linalg.cond(centred[:, side]) > 30 for side in (slice(0, 2), slice(2, 4))):
        return None
    return np.asarray(np.linalg.lstsq(centred[:, :2], centred[:, 2:])[0].T)


def grow_from(landmarks: Array, reference: Array, target: Array) -> tuple[Array, Array] | None:
    """More pairs of the same kind and their linear map, if the landmarks span a triangle on both gels."""
    linear = linear_map(landmarks)
    if linear is None:
        return None
    first, second = Cloud(np.r_[landmarks[:, :2], reference]), Cloud(np.r_[landmarks[:, 2:], target])
    rows = np.arange(len(landmarks))
    found = grow(first, second, Seed(rows, rows, linear, 0.05 * second.spacing, 0.0))
    return np.r_[landmarks, np.c_[first.xy[found.reference], second.xy[found.target]]], linear


def honour(warp: Warp, landmarks: Array) -> Warp:
    """Bend the warp locally until it passes through every landmark."""
    if not len(landmarks):
        return warp
    xy, wanted = landmarks[:, :2], landmarks[:, 2:]
    if ((xy < [warp.x[0], warp.y[0]]) | (xy > [warp.x[-1], warp.y[-1]])).any():
        raise InputError("landmarks", "one lies outside the reference", "Give positions in the scans' own pixels.")
    largest = np.hypot(*((wanted - warp(xy)) @ np.linalg.inv(warp.linear).T).T).max()
    reach = max(REACH_CELLS * np.ptp(warp.x[:2]), 2.5 * largest)
    nodes = np.stack(np.meshgrid(warp.x, warp.y), axis=2).reshape(-1, 2)
    among, at_nodes = (np.exp(-cdist(points, xy, "sqeuclidean") / (2 * reach**2)) for points in (xy, nodes))
    for _ in range(3):
        pull = np.linalg.solve(among + 1e-4 * np.eye(len(xy)), wanted - warp(xy))
        warp = replace(warp, positions=warp.positions + (at_nodes @ pull).reshape(warp.positions.shape))
    if warp.least_area <= 0 or np.abs(warp(xy) - wanted).max() > 1:
        cause = "they contradict each other or the gels, and would fold the warp"
        raise InputError("landmarks", cause, "Check that each row is the same spot on both gels.")
    return warp
