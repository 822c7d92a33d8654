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
from spotcore.synth.gel import Conditions, make_gel
from spotcore.synth.proteome import make_proteome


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


BENCHMARKS = [accuracy, large, loops]
