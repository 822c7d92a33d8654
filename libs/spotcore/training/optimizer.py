"""Muon for the weight matrices, and Adam for the rest. Keras's own Muon leaves convolutions to Adam."""

import math
from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

FEWEST_WEIGHTS = 1000  # a smaller matrix is left to Adam
MOMENTUM = 0.95  # Muon's usual
DECAY = 0.05  # of the weights, times their learning rate
MATRIX_RATE = 2.0  # times the learning rate
STEP_SIZE = 0.2  # the root mean square of an update, as Adam's usually is
QUINTIC = (3.4445, -4.775, 2.0315)  # Muon's published Newton-Schulz coefficients
ITERATIONS = 5  # the number that they were tuned for
ADAM_MOMENTUM = 0.9
ADAM_MEMORY = 0.99  # of squared gradients
ADAM_FLOOR = 1e-7  # keeps a weight without gradients from a division by 0
LONGEST_GRADIENT = 1.0  # of all weights together, so that one odd batch cannot undo the training


class Muon:
    """Updates ``weights``. ``variables`` is its state, in the order in which checkpoints store it."""

    def __init__(self, weights: Sequence[Any]) -> None:
        self.weights = weights
        self.steps = keras.Variable(0, dtype="int64", trainable=False)
        self.learning_rate = keras.Variable(0.0, trainable=False)
        self.moments = [(_zeros_like(weight), _zeros_like(weight)) for weight in weights]
        self.variables = [self.steps, self.learning_rate, *(moment for pair in self.moments for moment in pair)]

    def apply(self, gradients: Sequence[Any]) -> None:
        """Take one step, given the gradient of each weight."""
        self.steps.assign_add(1)
        length = ops.sqrt(sum(ops.sum(gradient**2) for gradient in gradients))
        shrinking = LONGEST_GRADIENT / ops.maximum(length, LONGEST_GRADIENT)
        for weight, gradient, (momentum, square) in zip(self.weights, gradients, self.moments, strict=True):
            if len(weight.shape) < 2 or math.prod(weight.shape) <= FEWEST_WEIGHTS:
                change = self._adam_change(shrinking * gradient, momentum, square)
            else:
                change = _muon_change(shrinking * gradient, momentum, weight)
            weight.assign_sub(self.learning_rate * change)

    def _adam_change(self, gradient: Any, momentum: Any, square: Any) -> Any:
        momentum.assign_add((1 - ADAM_MOMENTUM) * (gradient - momentum))
        square.assign_add((1 - ADAM_MEMORY) * (gradient**2 - square))
        steps = ops.cast(self.steps, "float32")
        unbiasing = ops.sqrt(1 - ADAM_MEMORY**steps) / (1 - ADAM_MOMENTUM**steps)
        return unbiasing * momentum / (ops.sqrt(square) + ADAM_FLOOR)


def _muon_change(gradient: Any, momentum: Any, weight: Any) -> Any:
    momentum.assign_add((1 - MOMENTUM) * (gradient - momentum))
    direction = evened(MOMENTUM * momentum + (1 - MOMENTUM) * gradient)
    return MATRIX_RATE * (STEP_SIZE * direction + DECAY * weight)


def _zeros_like(weight: Any) -> Any:
    return keras.Variable("zeros", shape=weight.shape, dtype=weight.dtype, trainable=False)


def evened(weights: Any) -> Any:
    """With all singular values nearly equal, and entries of about 1. The iteration runs on the small Gram matrix."""
    matrix = ops.reshape(weights, (-1, weights.shape[-1]))
    tall = matrix.shape[0] > matrix.shape[1]
    matrix = (matrix if tall else ops.transpose(matrix)) / (ops.norm(matrix) + 1e-12)
    gram = ops.transpose(matrix) @ matrix
    total = identity = ops.eye(gram.shape[0])
    for _ in range(ITERATIONS):
        factor = QUINTIC[0] * identity + QUINTIC[1] * gram + QUINTIC[2] * gram @ gram
        total = total @ factor
        gram = factor @ gram @ factor
    matrix = matrix @ total * math.sqrt(matrix.shape[0])
    return ops.reshape(matrix if tall else ops.transpose(matrix), weights.shape)
