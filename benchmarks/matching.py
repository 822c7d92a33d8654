"""Matching spot lists."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.tools import Row, real, timed
from spotcore import match_spots
from spotcore.matching.graphs import GRAPHS
from spotcore.synth.points import SpotLists, make_spot_lists

LISTS = {
    "30% alone": {"jitter": 0.015},
    "50% alone": {"jitter": 0.015, "alone": 0.5},
    "50% alone, turned, 1.7x": {"jitter": 0.015, "alone": 0.5, "degrees": 130, "scale": 1.7},
    "30% alone, rough": {"jitter": 0.12},
}
TOOLS = {
    "spotcore": match_spots,
    "pycpd, converged": partial(peers.coherent_point_drift, tolerance=1e-8),
    "pycpd, default stop": partial(peers.coherent_point_drift, tolerance=1e-3),
}


def _score(cases: list[SpotLists], results: list[pd.DataFrame]) -> Row:
    right = np.concatenate([case.is_right(pairs) for case, pairs in zip(cases, results, strict=True)])
    return {"precision": right.mean(), "recall": right.sum() / sum((case.partner >= 0).sum() for case in cases)}


def accuracy() -> Iterator[Row]:
    """Three simulated pairs of 1,000 spots of each kind."""
    for name, plan in LISTS.items():
        cases = [make_spot_lists(np.random.default_rng(1000 + seed), 1000, **plan) for seed in range(3)]
        for tool, match in TOOLS.items():
            runs = [
                timed(partial(match, case.reference, case.target), 2 if tool == "spotcore" else 1) for case in cases
            ]
            results, seconds = zip(*runs, strict=True)
            yield {"lists": name, "tool": tool, **_score(cases, list(results)), "seconds": float(np.median(seconds))}


def scaling() -> Iterator[Row]:
    """Time and memory by the number of spots, 30% alone."""
    for spots in (200, 1000, 5000, 20000):
        case = make_spot_lists(np.random.default_rng(spots), spots, jitter=0.015)
        pairs, seconds = timed(partial(match_spots, case.reference, case.target), 2)
        tracemalloc.start()
        match_spots(case.reference, case.target)
        megabytes = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        yield {"spots": spots, **_score([case], [pairs]), "seconds": seconds, "megabytes": megabytes}


def landmarks() -> Iterator[Row]:
    """Every method on 128 simulated pairs of 22 landmarks, all with partners."""
    cases = []
    for _, points in pd.read_csv(real("acceptance/cases/match-landmarks/points.csv")).groupby("pair"):
        first, second = (points[points["gel"] == gel] for gel in ("reference", "target"))
        partner = pd.Index(second["protein"]).get_indexer(first["protein"])
        cases.append(SpotLists(first[["x", "y"]].to_numpy(), second[["x", "y"]].to_numpy(), partner))
    for method, options in [("voting", {}), *((m, {"graph": g}) for m in ("tpns", "frequency") for g in GRAPHS)]:
        results = [match_spots(case.reference, case.target, method, **options) for case in cases]
        yield {"method": method, "graph": options.get("graph", ""), **_score(cases, results)}


BENCHMARKS = [accuracy, scaling, landmarks]
