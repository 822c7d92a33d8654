"""The workbench: a local web application, from a folder of scans to a reviewed study.

Start at `bench`, which holds what one opened folder is doing. `launch` serves it, `routes` lists what the page may ask
for, and `guard` lets only that page ask. `places` knows where everything lies on disk, and `jobs` does the long work.

Setting up: `scans` surveys the folder, `naming` proposes a design, and `plan` runs it. Reviewing: `review` keeps the
edits and the study that follows from them, `choices` the other settings, `gallery` the pictures, and
`remembering` the fits. `hand_over` writes the files.

The page's own modules are in ``scripts/``; it shares the rest with the report.
"""

__all__ = [
    "bench",
    "choices",
    "gallery",
    "guard",
    "hand_over",
    "jobs",
    "launch",
    "naming",
    "places",
    "plan",
    "remembering",
    "review",
    "routes",
    "scans",
]
