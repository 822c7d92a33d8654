"""Spotted arrays: from a slide's scan and its layout to a signal for each feature.

Start at `slide.measure_slide`, which calls these in turn:

1. `channels` reads the dyes and registers them; `layout` reads what was printed where.
2. `grid` places each block, with the help of `blobs`, `lattice`, `evidence` and `blocks`.
3. `ellipses` fits each spot's outline, and one of `segmenters` or `clustering` chooses its pixels.
4. `pixels` takes their statistics, and `features` makes signals, flags and ratios of them.

The result is a `records.Slide`, which `gpr` writes as a GenePix file.
"""

__all__ = [
    "blobs",
    "blocks",
    "channels",
    "clustering",
    "ellipses",
    "evidence",
    "features",
    "gpr",
    "grid",
    "lattice",
    "layout",
    "pixels",
    "records",
    "segmenters",
    "slide",
]
