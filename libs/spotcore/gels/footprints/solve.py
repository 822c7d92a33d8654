"""The amounts of known footprints on one image: linear least squares, one spot at a time against a shared residual.

Beside its footprint, each spot has four terms that change no volume: a shift and a widening along x and along y.
"""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel
from spotcore.fitting.cholesky import damped_step
from spotcore.gels.model.shape import CENTRE, PEAK, draw, extent

DRAWN_PEAK = 1000.0  # far above what drawing neglects
TERMS = 5
AMOUNT, SHIFT_X, SHIFT_Y, WIDEN_X, WIDEN_Y = range(TERMS)


@kernel
def fill_terms(boxes: Array, starts: Array, values: Array, sigmas: Array, terms: Array) -> None:
    """Each footprint and its changes for a shift by one sigma and a widening by a factor e, as (5, pixels)."""
    for spot in range(len(boxes)):
        width = boxes[spot, 2]
        height = boxes[spot, 3]
        sigma_x = sigmas[spot, 0]
        sigma_y = sigmas[spot, 1]
        for row in range(height):
            for column in range(width):
                at = starts[spot] + row * width + column
                middle = values[at]
                left = values[at - 1] if column > 0 else middle
                right = values[at + 1] if column < width - 1 else middle
                above = values[at - width] if row > 0 else middle
                below = values[at + width] if row < height - 1 else middle
                terms[AMOUNT, at] = middle
                terms[SHIFT_X, at] = sigma_x * (left - right) / 2
                terms[SHIFT_Y, at] = sigma_y * (above - below) / 2
                terms[WIDEN_X, at] = sigma_x**2 * (left + right - 2 * middle)
                terms[WIDEN_Y, at] = sigma_y**2 * (above + below - 2 * middle)


@kernel
def fill_normals(boxes: Array, starts: Array, terms: Array, precision: Array, normals: Array) -> None:
    """The weighted products of each spot's terms with each other."""
    for spot in range(len(boxes)):
        left, top, width, height = boxes[spot]
        weights = precision[top : top + height, left : left + width].copy().reshape(-1)
        for first in range(TERMS):
            one = terms[first, starts[spot] : starts[spot + 1]]
            for second in range(first + 1):
                other = terms[second, starts[spot] : starts[spot + 1]]
                total = np.float32(0)
                for pixel in range(len(weights)):
                    total += weights[pixel] * one[pixel] * other[pixel]
                normals[spot, first, second] = total


@kernel
def add_terms(boxes: Array, starts: Array, terms: Array, coefficients: Array, image: Array) -> None:
    """Draw every spot with its (spots, 5) coefficients."""
    for spot in range(len(boxes)):
        _add_spot(boxes[spot], starts[spot], terms, coefficients[spot], image)


@kernel
def _add_spot(box: Array, start: int, terms: Array, coefficients: Array, image: Array) -> None:
    left, top, width, height = box
    for term in range(TERMS):
        factor = np.float32(coefficients[term])
        for row in range(height if factor else 0):
            line = image[top + row, left : left + width]
            source = terms[term, start + row * width : start + (row + 1) * width]
            for column in range(width):
                line[column] += factor * source[column]


@kernel
def sweep(
    boxes: Array,
    starts: Array,
    terms: Array,
    normals: Array,
    prior: Array,
    precision: Array,
    coefficients: Array,
    residual: Array,
) -> None:
    """Move each spot in turn to its best coefficients. ``prior`` is (spots, 2, 5): their means and precisions."""
    equations = np.zeros((TERMS + 1, TERMS + 1))
    lower = np.empty((TERMS + 1, TERMS + 1))
    step = np.empty(TERMS)
    for spot in range(len(boxes)):
        left, top, width, height = boxes[spot]
        weighted = np.empty(width * height, np.float32)
        for row in range(height):
            for column in range(width):
                weighted[row * width + column] = (
                    precision[top + row, left + column] * residual[top + row, left + column]
                )
        for term in range(TERMS):
            source = terms[term, starts[spot] : starts[spot + 1]]
            total = np.float32(0)
            for pixel in range(len(weighted)):
                total += weighted[pixel] * source[pixel]
            for other in range(term + 1):
                equations[term, other] = normals[spot, term, other]
            equations[term, term] += prior[spot, 1, term]
            equations[TERMS, term] = total + prior[spot, 1, term] * (prior[spot, 0, term] - coefficients[spot, term])
        damped_step(equations, 0.0, lower, step)
        for term in range(TERMS):
            coefficients[spot, term] += step[term]
            step[term] = -step[term]
        _add_spot(boxes[spot], starts[spot], terms, step, residual)


def draw_boxes(shapes: Array, image_shape: tuple[int, int], level: float) -> tuple[Array, Array]:
    """The box within which each shape is above this share of its peak, and its pixels there for a peak of 1."""
    shapes = np.array(shapes, order="C")
    boxes = np.empty((len(shapes), 4), np.int64)
    _fill_boxes(shapes, *image_shape, level, boxes)
    values = np.zeros((boxes[:, 2] * boxes[:, 3]).sum(), np.float32)
    shapes[:, PEAK] = DRAWN_PEAK
    shapes[:, CENTRE] -= boxes[:, :2]
    _draw_in_boxes(shapes, boxes, values)
    return boxes, values / np.float32(DRAWN_PEAK)


@kernel
def _fill_boxes(shapes: Array, rows: int, columns: int, level: float, boxes: Array) -> None:
    for spot in range(len(shapes)):
        left, right, top, bottom = extent(shapes[spot], level)
        boxes[spot, 0] = min(max(left - 1, 0), columns - 1)
        boxes[spot, 1] = min(max(top - 1, 0), rows - 1)
        boxes[spot, 2] = max(min(right + 1, columns) - boxes[spot, 0], 1)
        boxes[spot, 3] = max(min(bottom + 1, rows) - boxes[spot, 1], 1)


@kernel
def _draw_in_boxes(shapes: Array, boxes: Array, values: Array) -> None:
    start = 0
    for spot in range(len(shapes)):
        width = boxes[spot, 2]
        height = boxes[spot, 3]
        draw(shapes[spot : spot + 1], values[start : start + width * height].reshape(height, width))
        start += width * height
