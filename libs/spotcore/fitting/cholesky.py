"""Damped steps from normal equations.

``normal`` is the lower triangle of [J r]'[J r]: the gradient is its last row, and chi-squared its last cell.
"""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel

LEAST_PIVOT_SHARE = 1e-6  # of the diagonal; keeps steps finite where two parameters mimic each other
LEAST_PIVOT = 1e-12  # for a parameter that no pixel depends on


@kernel
def factor(normal: Array, damping: float, lower: Array) -> None:
    """Cholesky factor. Its last row comes out as the gradient, already substituted forwards."""
    for a in range(len(normal)):
        for b in range(a + 1):
            total = normal[a, b]
            for i in range(b):
                total -= lower[a, i] * lower[b, i]
            if b < a:
                lower[a, b] = total / lower[b, b]
            else:
                lower[a, a] = np.sqrt(
                    max(total + damping * normal[a, a], LEAST_PIVOT_SHARE * normal[a, a] + LEAST_PIVOT)
                )


@kernel
def damped_step(normal: Array, damping: float, lower: Array, step: Array) -> float:
    """Fill in the step; return about the fall in chi-squared that it promises."""
    factor(normal, damping, lower)
    size = len(step)
    promised = 0.0
    for a in range(size):
        step[a] = lower[size, a]
        promised += step[a] ** 2
    for a in range(size - 1, -1, -1):
        step[a] /= lower[a, a]
        for b in range(a):
            step[b] -= lower[a, b] * step[a]
    return promised
