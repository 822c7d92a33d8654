"""Finding the spots of one image.

Start at `spots.find_spots`. A detector proposes places: `network`, which sees `features`, or `laplacian`. A
`clipped` top keeps one. After the fit,
`bands` are sought in what is left, and `ladder` and `artefacts` say what is no spot. `regions` cuts out what the
protein model sees.
"""

__all__ = ["artefacts", "bands", "clipped", "features", "ladder", "laplacian", "network", "regions", "spots"]
