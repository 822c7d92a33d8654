"""Telling protein from artefact by the texture of a spot's pixels.

Start at `model`, which loads the protein model and scores regions. `features` describes a region by the six
`families` of texture features. `estimator` chooses among them with a `genetic` search, scored by `fitness`, and
fits an `svm` with the solver in `margin`. `trials` validates that, and `classifier` offers it to ``spotcore
classify``.
"""

__all__ = ["classifier", "estimator", "families", "features", "fitness", "genetic", "margin", "model", "svm", "trials"]
