"""Figures for papers and pages, drawn with matplotlib. Each kind is drawn in one place, from arrays and tables.

Start with `style`, which has the figure class, the sizes and the colours. `annotate` labels points.

- Of a comparison: `scatter` (volcano, PCA, ratios, two studies), `heatmap` and `power`. `comparison` feeds them.
- Of gels: `gel_map` (the map, two-colour overlays and detections), `montage` and `surface`.
- `inline` makes any of them part of a page.
"""

__all__ = ["annotate", "comparison", "gel_map", "heatmap", "inline", "montage", "power", "scatter", "style", "surface"]
