"""The training loop, with checkpoints."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from spotcore.training.batches import round_batches
from spotcore.training.checkpoint import Checkpoint
from spotcore.training.detector_data import detector_batches
from spotcore.training.detector_network import build_detector, detector_loss
from spotcore.training.network import build_network
from spotcore.training.optimizer import Muon
from spotcore.training.plan import DetectorPlan, TrainingPlan

ROUNDS_PER_CHECKPOINT = 10  # at most; a killed run loses a few minutes
# Weights in the loss, beside 1 for the spot's pixels, which matter most.
VOLUME_WEIGHT = 0.25
HEAD_WEIGHT = 0.1  # of the head's peak, and of its volume
BACKGROUND_WEIGHT = 0.2
LOSS_POWER = 0.3  # of each squared error
LOSS_FLOOR = 1e-4  # an error of 1%; it keeps the root's slope finite
LEAST_PEAK = 0.3  # in the network's units: a faint spot's background is not judged more strictly


def train_network(plan: TrainingPlan, checkpoint: Checkpoint, on_round: Callable[[int, float], None]) -> Any:
    """Train, from the checkpoint if there is one. ``on_round`` gets the rounds done and the loss."""
    keras.utils.set_random_seed(plan.seed)
    network = build_network(skips=plan.skips, width=plan.width)
    _train(network, _loss, partial(round_batches, plan), plan, checkpoint, on_round)
    return network


def train_detector(plan: DetectorPlan, checkpoint: Checkpoint, on_round: Callable[[int, float], None]) -> Any:
    """As `train_network`. It computes at half precision, which doubles the speed on recent processors."""
    keras.mixed_precision.set_global_policy("mixed_bfloat16")
    try:
        keras.utils.set_random_seed(plan.seed)
        network = build_detector()
        _train(network, detector_loss, partial(detector_batches, plan.seed), plan, checkpoint, on_round)
    finally:
        keras.mixed_precision.set_global_policy("float32")
    return network


def _train(
    network: Any,
    loss_of: Callable[..., Any],
    batches: Callable[[int], Iterable[tuple[Any, ...]]],
    plan: TrainingPlan | DetectorPlan,
    checkpoint: Checkpoint,
    on_round: Callable[[int, float], None],
) -> None:
    optimizer = Muon(network.trainable_variables)
    state = [*network.variables, *optimizer.variables]

    def step(inputs: Any, *truth: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = loss_of(network(inputs), *truth)
        optimizer.apply(tape.gradient(loss, network.trainable_variables))
        return loss

    compiled = tf.function(step)
    for variable, value in zip(state, checkpoint.values or state, strict=True):
        variable.assign(value)
    for number in range(checkpoint.done, plan.rounds):
        optimizer.learning_rate.assign(plan.learning_rate(number))
        loss = float(np.mean([compiled(*batch) for batch in batches(number)]))
        if (number + 1) % min(ROUNDS_PER_CHECKPOINT, max(plan.rounds // 10, 1)) == 0 or number + 1 == plan.rounds:
            checkpoint.save(number + 1, [variable.numpy() for variable in state])
        on_round(number + 1, loss)


def _loss(outputs: Any, spots: Any, ground: Any) -> Any:
    """Relative errors under a root, so that clean patches must be very exact and hopeless ones do not take over."""
    pixels = (1, 2, 3)
    peak = ops.max(spots, pixels)
    volume = ops.sum(spots, pixels)
    misfit = ops.sum((outputs["spots"] - spots) ** 2, pixels) / ops.sum(spots**2, pixels)
    log_peak, log_volume, level = ops.unstack(outputs["parameters"], axis=1)

    def rooted(square: Any) -> Any:
        return ops.mean((square + LOSS_FLOOR) ** LOSS_POWER)

    return (
        rooted(misfit)
        + VOLUME_WEIGHT * rooted(ops.log(ops.sum(outputs["spots"], pixels) / volume + 1e-6) ** 2)
        + HEAD_WEIGHT * (rooted((log_peak - ops.log(peak)) ** 2) + rooted((log_volume - ops.log(volume)) ** 2))
        + BACKGROUND_WEIGHT * rooted(((level - ground) / ops.maximum(peak, LEAST_PEAK)) ** 2)
    )
