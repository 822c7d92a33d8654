"""MatchRun the spots of two lists."""

from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.plugins import Registry
from spotcore.core.threads import serial_blas

MAX_SPOTS = 100_000
DEFAULT_METHOD = "voting"


class Matcher(Protocol):
    """A plugin of the group ``spotcore.matchers``."""

    def match(self, reference: Array, target: Array) -> tuple[Array, Array, Array]:
        """From two (n, 2) arrays of distinct points: rows of each, and the probability that they are a pair."""


MATCHERS: Registry[Matcher] = Registry("matchers")


@serial_blas
def match_spots(
    reference_xy: ArrayLike, target_xy: ArrayLike, method: str = DEFAULT_METHOD, **options: object
) -> pd.DataFrame:
    """Pair the spots of two (n, 2) lists of x and y, whatever their shift, turn and scale.

    Returns ``reference`` and ``target`` (row numbers from 0) and ``probability``, with the least sure pair first.
    A spot is in at most one pair; unrelated lists give an empty table.
    ``options`` go to the method: ``tpns`` and ``frequency`` take ``graph`` and ``k``.
    """
    matcher = MATCHERS.load(method, **options)
    (reference, reference_rows, reference_copies), (target, target_rows, target_copies) = (
        _distinct(checked_points(xy, name, least=3), name)
        for xy, name in ((reference_xy, "reference"), (target_xy, "target"))
    )
    first, second, probability = matcher.match(reference, target)
    # Of spots at the very same place, any one could be the partner.
    probability = probability / (reference_copies[first] * target_copies[second])
    pairs = pd.DataFrame(
        {"reference": reference_rows[first], "target": target_rows[second], "probability": probability}
    )
    return pairs.sort_values(["probability", "reference"], ignore_index=True)


def checked_points(points: ArrayLike, name: str, *, least: int = 0, columns: int = 2) -> Array:
    try:
        xy = np.array(points, float)
    except (TypeError, ValueError) as error:
        raise InputError(name, "positions are not all numbers", "Give x and y in pixels.") from error
    if xy.ndim != 2 or xy.shape[1] != columns:
        raise InputError(name, f"positions have shape {xy.shape}", f"Give an (n, {columns}) array.")
    if not (np.abs(xy) < 1e12).all():
        row = np.flatnonzero(~(np.abs(xy) < 1e12).all(axis=1))[0]
        raise InputError(name, f"row {row} is NaN, infinite or beyond any image", "Remove it.")
    if len(xy) < least:
        raise InputError(name, f"only {len(xy)} positions", f"Give at least {least}.")
    return xy


def _distinct(xy: Array, name: str) -> tuple[Array, Array, Array]:
    """The points in order of position, which makes every matcher independent of the order of the rows."""
    if len(xy) > MAX_SPOTS:
        raise InputError(name, f"{len(xy):,} spots is past the limit of {MAX_SPOTS:,}", "Keep the strongest.")
    points, rows, copies = np.unique(xy, axis=0, return_index=True, return_counts=True)
    spread = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    if len(points) < 3 or spread[1] <= 1e-6 * spread[0]:
        raise InputError(name, "its spots all lie on one line", "Check that x and y are the right columns.")
    return points, rows, copies
