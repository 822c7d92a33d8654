"""Training data, in the network's units. A round's patches depend only on the seed and the round's number."""

from collections.abc import Iterator

import numpy as np

from spotcore.autoencoder.scaling import to_network
from spotcore.core.arrays import Array
from spotcore.synth.patches import make_patches
from spotcore.training.plan import BATCH, STEPS_PER_ROUND, USES, TrainingPlan

PATCHES = BATCH * STEPS_PER_ROUND // USES
PIECE = 64  # patches that share a recipe and its switches
# How often patches have neighbours, noise and background. The rest teach the network to leave a clean spot alone.
SWITCH_SHARES = [0.9, 0.9, 0.75]


def round_batches(plan: TrainingPlan, number: int) -> Iterator[tuple[Array, Array, Array]]:
    """Inputs, target spots, and the constant background of each."""
    rng = np.random.default_rng([plan.seed, number, 0])
    pieces = []
    for first in range(number * PATCHES, (number + 1) * PATCHES, PIECE):
        recipe = "paper" if rng.random() < plan.paper_share else "lifelike"
        neighbours, noise, background = (bool(switch) for switch in rng.random(3) < SWITCH_SHARES)
        indices = range(first, first + PIECE)
        patches = make_patches(plan.seed, indices, recipe, neighbours=neighbours, noise=noise, background=background)
        inputs, offset, scale = to_network(patches.inputs)
        scale = np.maximum(scale, 1e-9)
        pieces.append(
            (inputs, patches.targets[..., None] / scale[:, None, None, None], (patches.ground - offset) / scale)
        )
    inputs, spots, ground = (np.concatenate(column).astype(np.float32) for column in zip(*pieces, strict=True))
    for use in range(USES):
        # Mirrored in turn. Only one use is upside down, since tails point upwards on most scans.
        flip = np.s_[:, :: -1 if use == 2 else 1, :: -1 if use % 2 else 1]
        for rows in rng.permutation(PATCHES).reshape(-1, BATCH):
            yield inputs[rows][flip], spots[rows][flip], ground[rows]
