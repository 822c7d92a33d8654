"""Offline HTML reports and their figures.

Start at `page.write_report`, which fills a file of ``templates/``.

- `differences`, `normalization` and `wording` give the content of a comparison.
- `figures` has all that matplotlib draws, for papers and pages alike. `columns` explains a workbook.
- `plots` and `patterns` make the pages' other small plots as `charts`, which a template draws as SVG.
- `pictures`, `overlays`, `contact` and `pick_map` (with `labels`) draw gels.
- ``scripts/`` has the browser modules of a study's gel map; read ``review.js`` first. `modules` packs them into a page.
"""

__all__ = [
    "charts",
    "columns",
    "contact",
    "differences",
    "figures",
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
