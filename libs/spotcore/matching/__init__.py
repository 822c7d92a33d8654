"""Matching spot lists, and aligning the images of gels.

Start at `match.match_spots` for lists, and at `align` for images; an alignment is a `warp.Warp`.

The default matcher, `voting`, finds a few sure pairs (`seeds`) and extends them (`grow`) with a smooth displacement
(`field`). `topology` and `graphs` hold the two published methods. An alignment starts from such a match, measures
what offset is left around each spot (`patches`), fits a warp to that (`surface`), corrects it where it is one spot
off (`mending`), judges it (`agreement`), and bends it to strong spots that it missed (`strays`). `guided` pairs
spots through a warp that is known; it shares `partners` with `strays`.
"""

__all__ = [
    "agreement",
    "align",
    "cloud",
    "field",
    "graphs",
    "grow",
    "guided",
    "landmarks",
    "match",
    "mending",
    "partners",
    "patches",
    "pattern",
    "seeds",
    "strays",
    "surface",
    "topology",
    "voting",
    "warp",
]
