"""Simulated gels, studies, blots, slides and patches, with known truth.

Start at `study.write_study`, `gel.make_gel`, `blot.write_blot`, `slide.make_slide`, `patches.make_patches` or
`points.make_spot_lists`; `score` compares results with the truth.

On real pixels, start at `grafted_gel.write_grafted_gel` or `grafted_study.write_grafted_study`. `grafts` cuts real
spots from among a gel's `blobs`.

A spot is drawn from four `edges` by `shapes`. A `proteome` places spots on a gel, and `flaws` adds what is not
protein. `recipes` and `distortions` say what a patch holds. Numbers in these modules describe what is simulated;
none of them decides anything about a real scan.
"""

__all__ = [
    "blobs",
    "blot",
    "distortions",
    "edges",
    "flaws",
    "gel",
    "grafted_gel",
    "grafted_study",
    "grafts",
    "hard_pair",
    "panels",
    "patches",
    "points",
    "proteome",
    "recipes",
    "score",
    "shapes",
    "slide",
    "study",
]
