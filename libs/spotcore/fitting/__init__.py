"""The least-squares solver that every fit of spots shares.

Start at `levenberg_marquardt`, which decides whether to accept a step, how much to damp the next, and when to stop.
`cholesky` solves for one step. Both are numba kernels and know nothing of spots: the models are in
`spotcore.gels.model`, `spotcore.patches` and `spotcore.arrays.ellipses`.
"""

__all__ = ["cholesky", "levenberg_marquardt"]
