"""Offline HTML reports and their figures.

Start at `page.write_report`, which fills a file of ``templates/``.

- `differences`, `normalization` and `wording` give the content of a comparison.
- `plots` and `patterns` make plots as `charts`, which a template draws as SVG.
- `pictures`, `overlays`, `contact` and `pick_map` (with `labels`) draw gels.
- ``scripts/`` has the browser modules of a study's gel map; read ``review.js`` first. `modules` packs them into a page.
"""

__all__ = [
    "charts",
    "contact",
    "differences",
    "labels",
    "modules",
    "normalization",
    "overlays",
    "page",
    "patterns",
    "pick_map",
    "pictures",
    "plots",
    "wording",
]
