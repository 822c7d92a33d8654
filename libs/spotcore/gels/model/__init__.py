"""A gel as a sum of shapes on a background.

Start at `explain`, which improves a `scene`. `shape` is the formula, `fit` the least squares over groups of
`neighbours` in `tiles`, and `shape_prior` and `trend` what a shape is expected to be. `outline` draws one.
"""

__all__ = ["explain", "fit", "neighbours", "outline", "scene", "shape", "shape_prior", "tiles", "trend"]
