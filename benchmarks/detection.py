"""Detection on one gel."""

import tempfile
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks import peers
from benchmarks.tools import Row, real, run_python, timed
from spotcore import detect_spots, read_scan
from spotcore.spots.measurers import MEASURERS
from spotcore.spots.models.profiles import MODELS
from spotcore.synth.gel import Conditions, make_gel
from spotcore.synth.proteome import make_proteome
from spotcore.synth.score import score_detection

BARE = Conditions(distortion=0, background=1e-6, noise=1e-6, streaks=0, dust=0, fibres=0)
GELS = {
    "crowded, sigma 2.7": {"shape": (900, 1100), "spots": 1800, "sigma": 2.7},
    "small spots, sigma 1.4": {"shape": (600, 600), "spots": 1000, "sigma": 1.4},
    "large spots, sigma 7": {"shape": (2000, 2500), "spots": 1200, "sigma": 7},
}


def accuracy() -> Iterator[Row]:
    """Simulated gels. Peers get their best setting, and the watershed the true spot size."""
    for name, plan in GELS.items():
        rng = np.random.default_rng(1001)
        gel = make_gel(rng, make_proteome(rng, **plan))
        tools = {
            "spotcore": [partial(detect_spots, gel.image)],
            "LoG + watershed": [partial(peers.log_watershed, gel.image, plan["sigma"], t) for t in (1.5, 2, 3, 4.5)],
            "BEADS": [partial(peers.beads, gel.image, f"beads_{n}.conf") for n in ("silver", "silver_small", "blue")],
        }
        for tool, runs in tools.items():
            results = [timed(run, 2 if tool == "spotcore" else 1) for run in runs]
            scores = [{**score_detection(gel.truth, found), "seconds": seconds} for found, seconds in results]
            yield {"gel": name, "tool": tool, **max(scores, key=lambda score: score["f1"])}


def speed() -> Iterator[Row]:
    """Reading and detecting the real 7.5 megapixel silver gel."""
    scan = real("data/gels/silver/ap05033011.TIFF")
    for tool, run in (
        ("spotcore, warm", lambda: detect_spots(read_scan(scan))),
        ("BEADS", lambda: peers.beads_file(scan)),
    ):
        found, seconds = timed(run)
        yield {"tool": tool, "spots": len(found), "seconds": seconds}
    with tempfile.TemporaryDirectory() as folder:
        seconds, megabytes = run_python("-m", "spotcore", "detect", scan, "--out", f"{folder}/spots.csv")
    yield {"tool": "spotcore detect", "spots": "", "seconds": seconds, "megabytes": megabytes}


def measurers() -> Iterator[Row]:
    """Median volume error in log2 of every measurer, on the crowded gel and on spots planted in the real silver gel."""
    rng = np.random.default_rng(1008)
    gel = make_gel(rng, make_proteome(rng, **GELS["crowded, sigma 2.7"]))
    silver = read_scan(real("data/gels/silver/ap05033011.TIFF")).signal[300:2200, 400:2600]
    planted = make_gel(rng, make_proteome(rng, shape=silver.shape, spots=150, sigma=7.5), conditions=BARE)
    unit = 0.1 / 900  # the median planted spot peaks at an optical density of 0.1
    cases = {
        "simulated": (gel.image, gel.truth),
        "planted": (silver + unit * planted.image, planted.truth.assign(volume=unit * planted.truth["volume"])),
    }
    for name in MEASURERS.names() + MODELS.names():
        scores = {
            case: score_detection(truth, detect_spots(image, measurer=name)) for case, (image, truth) in cases.items()
        }
        yield {"measurer": name, **{case: score["volume_error_log2"] for case, score in scores.items()}}


BENCHMARKS = [accuracy, measurers, speed]
