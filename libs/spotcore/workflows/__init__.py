"""Whole jobs other than a gel study: each reads its input, calls the engine and writes its results.

A module is named after its command, and the command line is a thin layer over it. `detect` is the shortest, and the
place to start. `match` pairs two gels, `pick` makes a pick list, `coverage` compares blots with a gel, and `slides`
measures arrays. `compare`, `classify` and `predict` work on tables of volumes, which `tables` reads. `simulate` writes
simulated data, and `audit` tests a finished study with grafts.
"""

__all__ = [
    "audit",
    "classify",
    "compare",
    "coverage",
    "detect",
    "match",
    "pick",
    "predict",
    "simulate",
    "slides",
    "tables",
]
