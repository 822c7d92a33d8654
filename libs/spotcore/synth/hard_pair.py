"""Two gels that have little in common, as when two laboratories ran them."""

from dataclasses import replace

import numpy as np

from spotcore.core.arrays import Array
from spotcore.synth.gel import Conditions, SimulatedGel, make_gel
from spotcore.synth.proteome import make_proteome

PROTEINS = 900
LANDMARKS = 7  # every second one of the strongest proteins


def make_hard_pair(rng: np.random.Generator, shared: float) -> tuple[list[SimulatedGel], Array]:
    """Two gels that have the share ``shared`` of the proteins in common, and (n, 4) landmarks between them."""
    proteome = make_proteome(rng, shape=(480, 560), spots=PROTEINS, sigma=2.4)
    marked = np.argsort(-proteome.volume)[: 2 * LANDMARKS : 2]
    on_both = rng.random(PROTEINS) < shared
    on_both[marked] = True
    on_first = rng.random(PROTEINS) < 0.5
    gels = []
    for alone in (on_first, ~on_first):
        volume = proteome.volume * (on_both | alone) * rng.lognormal(0, 0.6, PROTEINS)
        gel = make_gel(rng, proteome, volume, Conditions(distortion=0.02, jitter=0.3))
        gels.append(replace(gel, truth=gel.truth[gel.truth["volume"] > 0]))
    both = gels[0].truth.merge(gels[1].truth, on="spot")
    return gels, both.loc[both["spot"].isin(marked), ["x_x", "y_x", "x_y", "y_y"]].to_numpy()
