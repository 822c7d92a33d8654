"""Muon for the weight matrices, and Adam for the rest. Keras's own Muon leaves convolutions to Adam."""

import math
from typing import Any

import keras
from keras import ops

FEWEST_WEIGHTS = 1000
MOMENTUM, DECAY = 0.95, 0.05
MATRIX_RATE = 2.0  # times the learning rate
STEP_SIZE = 0.2  # the root mean square of an update, as Adam's usually is
QUINTIC, ITERATIONS = (3.4445, -4.775, 2.0315), 5


class Muon(keras.optimizers.Adam):  # type: ignore[misc]
    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        if len(variable.shape) < 2 or math.prod(variable.shape) <= FEWEST_WEIGHTS:
            super().update_step(gradient, variable, learning_rate)
            return
        momentum = self._momentums[self._get_variable_index(variable)]
        self.assign_add(momentum, (1 - MOMENTUM) * (gradient - momentum))
        direction = evened(MOMENTUM * momentum + (1 - MOMENTUM) * gradient)
        self.assign_sub(variable, MATRIX_RATE * learning_rate * (STEP_SIZE * direction + DECAY * variable))


def evened(weights: Any) -> Any:
    """With all singular values nearly equal, and entries of about 1. The iteration runs on the small Gram matrix."""
    matrix = ops.reshape(weights, (-1, weights.shape[-1]))
    tall = matrix.shape[0] > matrix.shape[1]
    matrix = (matrix if tall else ops.transpose(matrix)) / (ops.norm(matrix) + 1e-12)
    gram = ops.transpose(matrix) @ matrix
    total = identity = ops.eye(gram.shape[0])
    for _ in range(ITERATIONS):
        factor = QUINTIC[0] * identity + QUINTIC[1] * gram + QUINTIC[2] * gram @ gram
        total, gram = total @ factor, factor @ gram @ factor
    matrix = matrix @ total * math.sqrt(matrix.shape[0])
    return ops.reshape(matrix if tall else ops.transpose(matrix), weights.shape)
