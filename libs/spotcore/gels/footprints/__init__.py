"""All gels of a study as one model: each spot has one footprint, and one amount on each gel.

Start with `learn`, which draws the footprints and improves them from all gels. `fit` finds their amounts on one gel,
with the loops in `solve`. `variation` reads from the fits which spots are missing, double or one, and `leaks` what one
spot's change does to its neighbours.
"""

__all__ = ["fit", "leaks", "learn", "solve", "variation"]
