"""The four geometric distortions of a patch. Each bends the coordinates at which a shape is drawn, so none blurs."""

import numpy as np
from scipy.special import ndtri

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel

SIDE = 56  # px, of a patch, as in the paper
CENTRE = (SIDE - 1) / 2
SHIFT_SCALE_ROTATE, GRID, PIECEWISE_AFFINE, OPTICAL = range(4)
CHANCES = (0.61, 0.13, 0.13, 0.13)  # of each kind, as in the paper
NUMBERS = 34  # uniform numbers for one distortion: its kind, its strength, and x and y of 16 nodes
GRID_CELLS = 5
MESH_CELLS = 3


def random_distortions(uniform: Array) -> tuple[Array, Array]:
    """One of the four for each row of NUMBERS uniform numbers: its kind, and its parameters."""
    kind = np.searchsorted(np.cumsum(CHANCES)[:-1], uniform[..., 0])
    signed = 2 * uniform[..., 2:] - 1
    parameters = np.zeros_like(signed)
    chosen = kind == SHIFT_SCALE_ROTATE
    parameters[chosen, :4] = signed[chosen, :4] * [0.1 * SIDE, 0.1 * SIDE, 0.2, np.pi]
    parameters[kind == GRID] = 0.05 * signed[kind == GRID]
    chosen = kind == PIECEWISE_AFFINE
    parameters[chosen] = SIDE * (0.03 + 0.02 * uniform[chosen, 1:2]) * ndtri(uniform[chosen, 2:].clip(1e-3, 1 - 1e-3))
    parameters[kind == OPTICAL, 0] = 0.5 * signed[kind == OPTICAL, 0]
    return kind, parameters


@kernel
def distorted_offsets(kind: int, parameters: Array, x: float, y: float, dx: Array, dy: Array) -> None:
    """Fill in where each pixel of a patch lies within a spot that is placed at x, y."""
    scale = 1 / (1 + parameters[2])
    cos = scale * np.cos(parameters[3])
    sin = scale * np.sin(parameters[3])
    for row in range(SIDE):
        for column in range(SIDE):
            u, v = column - x, row - y
            if kind == SHIFT_SCALE_ROTATE:
                u, v = u - parameters[0], v - parameters[1]
                u, v = cos * u + sin * v, cos * v - sin * u
            elif kind == GRID:
                u = _stretched(u, parameters, 0)
                v = _stretched(v, parameters, GRID_CELLS)
            elif kind == PIECEWISE_AFFINE:
                u, v = u + _on_mesh(u, v, parameters, 0), v + _on_mesh(u, v, parameters, (MESH_CELLS + 1) ** 2)
            else:
                square = min((u * u + v * v) / SIDE**2, 0.5)
                zoom = 1 + parameters[0] * square * (1 + square)
                u, v = u * zoom, v * zoom
            dx[row * SIDE + column] = u
            dy[row * SIDE + column] = v


@kernel
def _stretched(offset: float, stretches: Array, first: int) -> float:
    """Each of five strips of the patch is a little wider or narrower than it was."""
    moved = offset
    width = SIDE / GRID_CELLS
    for cell in range(GRID_CELLS):
        moved += stretches[first + cell] * min(max(offset + CENTRE - cell * width, 0.0), width)
    return moved


@kernel
def _on_mesh(u: float, v: float, nodes: Array, first: int) -> float:
    """Linear on each triangle of a mesh of four by four nodes."""
    s = (u / SIDE + 0.5) * MESH_CELLS
    t = (v / SIDE + 0.5) * MESH_CELLS
    s = min(max(s, 0.0), MESH_CELLS - 1e-9)
    t = min(max(t, 0.0), MESH_CELLS - 1e-9)
    corner = first + int(t) * (MESH_CELLS + 1) + int(s)
    s = s - int(s)
    t = t - int(t)
    between = corner + (1 if s > t else MESH_CELLS + 1)
    return float(
        (1 - max(s, t)) * nodes[corner] + abs(s - t) * nodes[between] + min(s, t) * nodes[corner + MESH_CELLS + 2]
    )
