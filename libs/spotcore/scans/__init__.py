"""From image files to signal that is linear in protein, and checks of their quality.

Start at `scan.read_scan`. A file passes through these modules in turn:

1. `stored` chooses a reader (`tiff`, `picture`, `biorad` or a plugin), which gives the values as stored.
2. `damage` masks what is garbled or blank, and `colour` chooses the colours that show the stain.
3. `stain` turns stored values into signal, and `ceiling` finds where it saturates.

`quality` judges a file, `choice` settles one stain for a run, and `square` resamples oblong pixels. To add a format,
write a `stored.ScanReader`; docs/scan-formats.md has an example.
"""

__all__ = [
    "biorad",
    "ceiling",
    "choice",
    "colour",
    "damage",
    "picture",
    "quality",
    "scan",
    "square",
    "stain",
    "stored",
    "tiff",
]
