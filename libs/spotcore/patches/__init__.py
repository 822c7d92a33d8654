"""Parametric models of one spot at a time, each in its own small image, a patch.

Start at `fit.fit_spots`, which returns a `records.SpotFits`. The eleven built-in shapes are in `models`, and the
compiled loop that fits them in `fitter`. To fit all the spots of a gel together, see `spotcore.gels`.
"""

__all__ = ["fit", "models", "records"]
