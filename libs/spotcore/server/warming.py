"""Small inputs on which services load and compile their code."""

from functools import cache

import numpy as np

from spotcore.core.arrays import Array
from spotcore.imaging.frame import Frame
from spotcore.study.engine import Fused
from spotcore.synth.gel import make_gel
from spotcore.synth.proteome import make_proteome


@cache
def small_gel() -> Fused:
    """A simulated gel of 200 x 240 px."""
    rng = np.random.default_rng(0)
    image = make_gel(rng, make_proteome(rng, shape=(200, 240), spots=120, sigma=2.6)).image
    return Fused(Frame((200, 240)), image.astype(np.float32), np.zeros(image.shape, bool))


def small_points() -> Array:
    """A spot list of 80 random positions."""
    return np.random.default_rng(0).uniform(0, 500, (80, 2))
