"""Aligning two gels."""

import itertools
import tempfile
from collections.abc import Iterator
from functools import partial

import numpy as np
import tifffile

from benchmarks import peers
from benchmarks.tools import Row, real, run_python, timed
from spotcore import align_gels, detect_spots, read_scan
from spotcore.core.arrays import Array
from spotcore.gels.align import find_pattern
from spotcore.gels.prepare.gel import prepare
from spotcore.matching.align import align_patterns
from spotcore.matching.guided import pair_through_warp
from spotcore.synth.gel import Conditions, make_gel
from spotcore.synth.hard_pair import make_hard_pair
from spotcore.synth.proteome import make_proteome
from spotcore.synth.score import true_spots


def _pair(shape: tuple[int, int], spots: int, sigma: float, absent: float) -> tuple[Array, Array, Array, Array]:
    rng = np.random.default_rng(1004)
    proteome = make_proteome(rng, shape=shape, spots=spots, sigma=sigma)
    volumes = proteome.volume * (rng.random((2, spots)) > absent) * rng.lognormal(0, 0.3, (2, spots))
    first, second = (make_gel(rng, proteome, volume, Conditions(jitter=0.03)) for volume in volumes)
    both = first.truth.merge(second.truth, on="spot")
    return first.image, second.image, both[["x_x", "y_x"]].to_numpy(), both[["x_y", "y_y"]].to_numpy()


def _ours(reference: Array, target: Array, xy: Array) -> Array:
    return align_gels(reference, target)(xy)


def _errors(moved: Array, expected: Array) -> Row:
    error = np.hypot(*(moved - expected).T)
    return {"median px": np.median(error), "95th percentile": np.quantile(error, 0.95)}


def accuracy() -> Iterator[Row]:
    """Simulated pairs of 800 x 960 px."""
    for absent in (0, 0.5):
        *inputs, expected = _pair((800, 960), 1400, 2.6, absent)
        for tool, align in (("spotcore", _ours), ("elastix", peers.elastix)):
            moved, seconds = timed(partial(align, *inputs), 2)
            yield {"absent from each": f"{absent:.0%}", "tool": tool, **_errors(moved, expected), "seconds": seconds}


def large() -> Iterator[Row]:
    """Pairs of 3,000 x 2,500 px, 9.8 times the pixels. Memory is that of a whole process that reads and aligns."""
    for spots, sigma in ((2500, 7.0), (10000, 3.0)):
        reference, target, xy, expected = _pair((2500, 3000), spots, sigma, 0.1)
        moved, seconds = timed(partial(_ours, reference, target, xy), 2)
        with tempfile.TemporaryDirectory() as folder:
            tifffile.imwrite(f"{folder}/a.tif", reference)
            tifffile.imwrite(f"{folder}/b.tif", target)
            program = "import spotcore, sys; spotcore.align_gels(*map(spotcore.read_scan, sys.argv[1:]))"
            megabytes = run_python("-c", program, f"{folder}/a.tif", f"{folder}/b.tif")[1]
        yield {"spots": spots, "sigma": sigma, **_errors(moved, expected), "seconds": seconds, "megabytes": megabytes}


def loops() -> Iterator[Row]:
    """The real leukaemia gels, A to B to C to A at A's 100 strongest spots: the median miss of each of 24 loops."""
    scans = [read_scan(path) for path in sorted(real("data/gels/leukaemia").glob("*.png"))]
    warps = {(a, b): align_gels(scans[a], scans[b]) for a, b in itertools.permutations(range(4), 2)}
    strong = [detect_spots(scan).nlargest(100, "volume")[["x", "y"]].to_numpy() for scan in scans]
    misses = [
        _errors(warps[c, a](warps[b, c](warps[a, b](strong[a]))), strong[a])["median px"]
        for a, b, c in itertools.permutations(range(4), 3)
    ]
    yield {"typical loop, px": np.median(misses), "worst loop, px": max(misses)}


def confidence() -> Iterator[Row]:
    """The leukaemia gels, A to C directly and by way of B, at all of A's clear spots: is the confidence borne out?"""
    patterns = [find_pattern(prepare(read_scan(path))) for path in sorted(real("data/gels/leukaemia").glob("*.png"))]
    warps = {(a, b): align_patterns(patterns[a], patterns[b]) for a, b in itertools.permutations(range(4), 2)}
    loops = []
    for a, b, c in itertools.permutations(range(4), 3):
        on_a = patterns[a].peaks
        on_b = warps[a, b](on_a)
        on_c = warps[b, c](on_b)
        stated = warps[a, b].confidence(on_a) * warps[b, c].confidence(on_b) * warps[a, c].confidence(on_a)
        sigma = patterns[c].sigma * patterns[c].frame.binning
        closes = np.hypot(*(warps[a, c](on_a) - on_c).T) < sigma / 2
        is_on_gel = [patterns[at].gel.covers(patterns[at].frame.from_scan(xy)) for at, xy in ((b, on_b), (c, on_c))]
        loops.append(np.c_[stated, closes][np.logical_and(*is_on_gel)])
    yield from _calibration(np.concatenate(loops), [0, 0.2, 0.5, 0.7, 0.9, 1])


def hard_pairs() -> Iterator[Row]:
    """Simulated gels that share 10, 20 or 35% of their proteins, with seven landmarks: are the probabilities true?"""
    outcomes = []
    for seed, share in enumerate([0.1, 0.2, 0.35] * 2, 100):
        gels, landmarks = make_hard_pair(np.random.default_rng(seed), share)
        spots = [detect_spots(gel.image) for gel in gels]
        warp = align_gels(gels[0].image, gels[1].image, landmarks=landmarks)
        pairs = pair_through_warp(spots[0], spots[1], warp, landmarks)
        first, second = (true_spots(gel.truth, found) for gel, found in zip(gels, spots, strict=True))
        outcomes.append(np.c_[pairs["probability"], first[pairs["reference"]] == second[pairs["target"]]])
    yield from _calibration(np.concatenate(outcomes), [0.5, 0.7, 0.9, 1])


def _calibration(outcomes: Array, edges: list[float]) -> Iterator[Row]:
    """From rows of a stated probability and whether it came true."""
    for low, high in itertools.pairwise(edges):
        chosen = outcomes[(outcomes[:, 0] > low) & (outcomes[:, 0] <= high)]
        yield {
            "range": f"{low} to {high}",
            "cases": len(chosen),
            "stated": chosen[:, 0].mean(),
            "true": chosen[:, 1].mean(),
        }


BENCHMARKS = [accuracy, large, loops, confidence, hard_pairs]
