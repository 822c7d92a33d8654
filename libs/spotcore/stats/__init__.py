"""Statistics on tables of volumes. Nothing here sees an image.

Start at `comparison.compare_volumes`, which goes from raw volumes to tests.

- The model: `design` turns a sample sheet into linear models, with `units` for replicates and `contrasts`.
- Normalising: `normalization` is the user's choice, and `loading` finds the factors, with `normalize` and
  `populations`. `loess` serves two-colour arrays.
- Testing: `differential`, with `moderation` of the variances. `misfits` and `pca` find odd samples.
- Reporting: `hits` says what a hit is, `results` puts a spot in one row, and `power` plans the next study.
- Classifying: `classification` cross-validates a classifier such as `plsda`, with `folds` and `pls`. `conventional`
  gives the figures that other programs report.
- `plane` has the pI and MW scales, and `coverage` counts the spots that an antibody finds.
"""

__all__ = [
    "classification",
    "comparison",
    "contrasts",
    "conventional",
    "coverage",
    "design",
    "differential",
    "folds",
    "hits",
    "loading",
    "loess",
    "misfits",
    "moderation",
    "normalization",
    "normalize",
    "pca",
    "plane",
    "pls",
    "plsda",
    "populations",
    "power",
    "results",
    "units",
]
