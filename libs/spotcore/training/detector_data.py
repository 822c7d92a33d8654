"""What the detector's network learns from. A round's gels depend only on the seed and the round's number."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from spotcore.core.arrays import Array
from spotcore.gels.detect import features
from spotcore.gels.detect.features import Features, local_features
from spotcore.synth.gel import window
from spotcore.synth.grounds import log_uniform
from spotcore.synth.realistic import RealisticGel, make_realistic_gel

CROP_SIDE_PX = 128
GELS_PER_ROUND = 32
CROPS_PER_BATCH = 2
LONGEST_SHIFT_PX = 8
TURNED_SHARE = 0.1  # of the gels lie upside down or on their side
TYPICAL_SIGMAS_PX = (1.9, 4.0)
CENTRE_SIGMAS = 0.4  # the width of a centre's mark, in the spot's own sigmas
CENTRE_LIMITS_PX = (0.75, 3.0)
# After the targets of the outputs come the weights of three groups of them.
CENTRE_WEIGHT, SHAPE_WEIGHT, VOLUME_WEIGHT = range(features.OUTPUTS, features.OUTPUTS + 3)


def detector_batches(seed: int, number: int) -> Iterator[tuple[Array, Array, Array]]:
    """Inputs, targets and a shift. The second half of a batch is the first, shifted by so many pixels and mirrored."""
    rng = np.random.default_rng([seed, number])
    side = 2 * CROP_SIDE_PX + LONGEST_SHIFT_PX
    crops = []
    for _ in range(GELS_PER_ROUND):
        gel = make_realistic_gel(rng, (side, side), log_uniform(rng, *TYPICAL_SIGMAS_PX))
        seen = local_features(gel.signal)
        inputs = seen.channels
        targets = _targets(gel, seen)
        if rng.random() < TURNED_SHARE:
            inputs, targets = _mirrored(*_transposed(inputs, targets))
            if rng.random() < 0.7:  # upside down, and not on its side
                inputs, targets = _transposed(inputs, targets)
        corners = product((0, CROP_SIDE_PX), repeat=2)
        crops += [(inputs[top:, left:], targets[top:, left:]) for top, left in corners]

    for rows in rng.permutation(len(crops)).reshape(-1, CROPS_PER_BATCH):
        down, across = shift = rng.integers(0, LONGEST_SHIFT_PX + 1, 2, np.int32)
        plain = np.s_[:CROP_SIDE_PX, :CROP_SIDE_PX]
        shifted = np.s_[down : down + CROP_SIDE_PX, across : across + CROP_SIDE_PX]
        views = [(crops[row][0][plain], crops[row][1][plain]) for row in rows]
        views += [_mirrored(crops[row][0][shifted], crops[row][1][shifted]) for row in rows]
        yield np.stack([view[0] for view in views]), np.stack([view[1] for view in views]), shift


def _targets(gel: RealisticGel, seen: Features) -> Array:
    targets = np.zeros((*gel.signal.shape, VOLUME_WEIGHT + 1), np.float32)
    targets[..., features.BACKGROUND] = np.arcsinh((gel.background - seen.ground) / seen.unit)
    targets[..., CENTRE_WEIGHT] = 1
    columns = ["x", "y", "sigma_x", "sigma_y", "volume", "saturated"]
    for x, y, sigma_x, sigma_y, volume, saturated in gel.truth[columns].to_numpy(float):
        width_x, width_y = np.clip(CENTRE_SIGMAS * np.array([sigma_x, sigma_y]), *CENTRE_LIMITS_PX)
        place, dx, dy = window(gel.signal, np.array([x, y]), 3.3 * max(width_x, width_y))
        mark = np.exp(-((dx / width_x) ** 2 + (dy / width_y) ** 2) / 2)
        # A large spot has more pixels, but should count little more than a small one.
        size = (width_x * width_y) ** 0.75
        weight = (mark > 0.15) * mark / size
        values = np.empty((*mark.shape, targets.shape[2]), np.float32)
        values[..., features.CENTRE_LOGIT] = mark
        values[..., features.OFFSET_X] = -dx / sigma_x
        values[..., features.OFFSET_Y] = -dy / sigma_y
        values[..., features.LOG_SIGMA_X] = np.log(sigma_x)
        values[..., features.LOG_SIGMA_Y] = np.log(sigma_y)
        values[..., features.LOG_VOLUME] = np.log(volume / (2 * np.pi * seen.height[place]))
        values[..., features.BACKGROUND] = targets[place][..., features.BACKGROUND]
        values[..., CENTRE_WEIGHT] = 1 + np.minimum(3 * mark, 1) * (1 / np.sqrt(size) - 1)
        values[..., SHAPE_WEIGHT] = weight
        values[..., VOLUME_WEIGHT] = 0 if saturated else weight
        is_nearest = mark > targets[place][..., features.CENTRE_LOGIT]
        targets[place][is_nearest] = values[is_nearest]
    return targets


def _mirrored(inputs: Array, targets: Array) -> tuple[Array, Array]:
    targets = targets[:, ::-1].copy()
    targets[..., features.OFFSET_X] *= -1
    return inputs[:, ::-1], targets


def _transposed(inputs: Array, targets: Array) -> tuple[Array, Array]:
    along = [features.OFFSET_X, features.OFFSET_Y, features.LOG_SIGMA_X, features.LOG_SIGMA_Y]
    targets = targets.swapaxes(0, 1).copy()
    targets[..., along] = targets[..., np.array(along)[[1, 0, 3, 2]]]
    return inputs.swapaxes(0, 1), targets
