"""What a user gives a study: the `sheet` of scans, `options`, `edits`, pI and MW `markers`, and `identifications`.

`searches` reads the exports of search engines, `wells` traces their samples to spots, and `spot_lists` reads lists of
spots. `strip_and_ladder` gives pI and MW without markers.
"""

__all__ = [
    "edits",
    "identifications",
    "markers",
    "options",
    "searches",
    "sheet",
    "spot_lists",
    "strip_and_ladder",
    "wells",
]
