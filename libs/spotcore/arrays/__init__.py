"""Spotted arrays: from a slide's scan and its layout to a signal for each feature.

Start at `slide.measure_slide`, which calls these in turn:

1. `channels` reads the dyes and registers them; `layout` reads what was printed where.
2. `grid` places the layout. `plan` makes a stiff body of it, and `evidence` scores the scan's `blobs`. `search` tries
   the pitches that `lattice` and `frames` suggest, `placing` lays the plan down, `spacing` and `blocks` add what the
   layout leaves unsaid, and `doubt` says how far off the result may be.
3. `ellipses` fits each spot's outline, and one of `segmenters` or `clustering` chooses its pixels.
4. `pixels` takes their statistics, and `features` makes signals, flags and ratios of them.

The result is a `records.Slide`, which `gpr` writes as a GenePix file. `exposures` joins several of one membrane,
`dilution` fits dilution series, and `roles` tells the controls from the analytes.
"""

__all__ = [
    "blobs",
    "blocks",
    "channels",
    "clustering",
    "dilution",
    "doubt",
    "ellipses",
    "evidence",
    "exposures",
    "features",
    "frames",
    "gpr",
    "grid",
    "lattice",
    "layout",
    "pixels",
    "placing",
    "plan",
    "records",
    "roles",
    "search",
    "segmenters",
    "slide",
    "spacing",
]
