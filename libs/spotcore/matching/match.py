"""Matching the spots of two lists."""

from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.plugins import Registry
from spotcore.core.threads import serial_blas

MAX_SPOTS = 100_000  # in a list; far more than a gel has, and a bound on the time
LARGEST_COORDINATE = 1e12  # beyond any image, and safe to square
DEFAULT_METHOD = "voting"
LEAST_THICKNESS = 1e-6  # of a list's length; a thinner one is a line, and fixes no warp


class Matcher(Protocol):
    """A plugin of the group ``spotcore.matchers``."""

    def match(self, reference: Array, target: Array) -> tuple[Array, Array, Array]:
        """From two (n, 2) arrays of distinct points: rows of each, and the probability that they are a pair."""


MATCHERS: Registry[Matcher] = Registry("matchers")


@serial_blas
def match_spots(
    reference_xy: ArrayLike, target_xy: ArrayLike, method: str = DEFAULT_METHOD, **options: object
) -> pd.DataFrame:
    """Pair the spots of two lists, whatever their shift, turn and scale.

    Parameters
    ----------
    reference_xy, target_xy : array_like, shapes (n, 2) and (m, 2)
        The x and y of 3 to 100,000 spots each, in pixels.
    method : str
        The name of a matcher: ``voting``, ``tpns``, ``frequency`` or a plugin.
    **options
        For the matcher. ``tpns`` and ``frequency`` take ``graph`` and ``k``.

    Returns
    -------
    DataFrame
        A row for each pair, the least sure first: ``reference`` and ``target``, which are row numbers from 0, and
        ``probability``. A spot is in at most one pair. With ``voting``, unrelated lists give no rows.

    Raises
    ------
    InputError
        If a list is too short or too long, is not finite, or lies on one line.
    PluginError
        If no such matcher is installed.

    Examples
    --------
    >>> import numpy as np
    >>> import spotcore
    >>> reference = np.random.default_rng(0).uniform(0, 500, (60, 2))
    >>> pairs = spotcore.match_spots(reference, reference + [25, -10])
    >>> print(len(pairs), (pairs["reference"] == pairs["target"]).all())
    60 True
    """
    matcher = MATCHERS.load(method, **options)
    reference, reference_rows, reference_copies = _distinct(reference_xy, "reference")
    target, target_rows, target_copies = _distinct(target_xy, "target")
    first, second, probability = matcher.match(reference, target)
    # Of spots at the very same place, any one could be the partner.
    probability = probability / (reference_copies[first] * target_copies[second])
    pairs = pd.DataFrame(
        {"reference": reference_rows[first], "target": target_rows[second], "probability": probability}
    )
    return pairs.sort_values(["probability", "reference"], ignore_index=True)


def checked_points(points: ArrayLike, name: str, *, least: int = 0, columns: int = 2) -> Array:
    """At least ``least`` rows of finite positions, as floats; otherwise an `InputError` that names ``name``."""
    try:
        xy = np.array(points, float)
    except (TypeError, ValueError) as error:
        raise InputError(name, "positions are not all numbers", "Give x and y in pixels.") from error
    if xy.ndim != 2 or xy.shape[1] != columns:
        raise InputError(name, f"positions have shape {xy.shape}", f"Give an (n, {columns}) array.")
    is_valid = (np.abs(xy) < LARGEST_COORDINATE).all(axis=1)
    if not is_valid.all():
        row = is_valid.argmin()
        raise InputError(name, f"row {row} is NaN, infinite or beyond any image", "Remove it.")
    if len(xy) < least:
        raise InputError(name, f"only {len(xy)} positions", f"Give at least {least}.")
    return xy


def _distinct(positions: ArrayLike, name: str) -> tuple[Array, Array, Array]:
    """The points in order of position, which makes every matcher independent of the order of the rows."""
    xy = checked_points(positions, name, least=3)
    if len(xy) > MAX_SPOTS:
        raise InputError(name, f"{len(xy):,} spots is past the limit of {MAX_SPOTS:,}", "Keep the strongest.")
    points, rows, copies = np.unique(xy, axis=0, return_index=True, return_counts=True)
    spread = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    if len(points) < 3 or spread[1] <= LEAST_THICKNESS * spread[0]:
        raise InputError(name, "its spots all lie on one line", "Check that x and y are the right columns.")
    return points, rows, copies
