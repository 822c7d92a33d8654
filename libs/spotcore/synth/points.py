"""Two spot lists of one proteome, with known pairs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.synth.gel import distort


@dataclass(frozen=True, eq=False)
class SpotLists:
    """Two (n, 2) lists of positions, and which spots are the same protein."""

    reference: Array
    target: Array
    partner: Array  # the target row of each reference row, or -1

    def is_right(self, pairs: pd.DataFrame) -> Array:
        """Whether each row of a table from `match_spots` is a true pair."""
        return np.asarray(self.partner[pairs["reference"].to_numpy(int)] == pairs["target"].to_numpy(int))


def make_spot_lists(
    rng: np.random.Generator,
    spots: int,
    *,
    alone: float = 0.3,
    jitter: float = 0.03,
    distortion: float = 0.02,
    degrees: float = 0.0,
    scale: float = 1.0,
) -> SpotLists:
    """Simulate the spot lists of two gels, 1,000 px a side.

    Parameters
    ----------
    rng : Generator
    spots : int
        In each list.
    alone : float
        Each list's share without a partner.
    jitter : float
        The standard deviation of a position, as a share of the mean spacing.
    distortion : float
        The typical smooth displacement, as a share of the side.
    degrees, scale : float
        How the target is turned and enlarged.

    Returns
    -------
    SpotLists
    """
    side = 1000
    paired = round(spots * (1 - alone))
    everything = side * rng.beta(1.7, 1.7, (2 * spots - paired, 2))
    moved = distort(rng, np.r_[everything[:paired], everything[spots:]], (side, side), distortion)
    moved += rng.normal(0, jitter * side / np.sqrt(spots), moved.shape)
    turned = moved @ [1, 1j] * scale * np.exp(1j * np.radians(degrees))
    order = rng.permutation(spots)
    partner = np.where(np.arange(spots) < paired, np.argsort(order), -1)
    return SpotLists(everything[:spots], np.c_[turned.real, turned.imag][order], partner)
