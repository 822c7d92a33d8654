import itertools

import numpy as np
import pandas as pd
import pytest

from helpers import draw_gaussians, succeeds
from spotcore import align_gels, detect_spots, read_scan
from spotcore.gels.align import find_pattern
from spotcore.gels.prepare.gel import prepare
from spotcore.matching.align import align_patterns
from spotcore.matching.guided import pair_through_warp
from spotcore.synth.hard_pair import make_hard_pair
from spotcore.synth.score import true_spots

# Model-labelled: the same protein on the plasma gels of two laboratories.
PLASMA_LANDMARKS = [
    [155.8, 324, 171.8, 380.6],
    [202.9, 462.3, 219.6, 491.9],
    [149.5, 186.6, 170.6, 248.4],
    [186, 147.6, 207.7, 208.9],
    [104, 127.5, 127, 182.5],
    [64.7, 132, 85, 190],
    [130.7, 266, 149, 326],
]
PLASMA_PAIRS = [[141, 324, 157.4, 380.6], [194.7, 320, 214, 377], [203, 299, 226, 356], [160, 461.7, 174, 490.7]]


def test_pairs_through_the_warp_are_as_right_as_they_say():
    stated = right = 0
    for seed in (40, 41):
        gels, landmarks = make_hard_pair(np.random.default_rng(seed), 0.2)
        spots = [detect_spots(gel.image) for gel in gels]
        warp = align_gels(gels[0].image, gels[1].image, landmarks=landmarks)
        pairs = pair_through_warp(*spots, warp, landmarks)
        assert pairs["reference"].is_unique
        assert pairs["target"].is_unique
        first, second = (true_spots(gel.truth, found) for gel, found in zip(gels, spots, strict=True))
        right += (first[pairs["reference"]] == second[pairs["target"]]).sum()
        stated += pairs["probability"].sum()
    assert right > 100
    assert stated == pytest.approx(right, rel=0.15)


def test_plasma_gels_of_two_laboratories_are_paired(real_data, tmp_path):
    columns = ["x", "y", "target_x", "target_y"]
    pd.DataFrame(PLASMA_LANDMARKS, columns=columns).to_csv(tmp_path / "landmarks.csv", index=False)
    scans = [real_data / "gels/plasma/plasmaL.tif", real_data.parent / "acceptance/cases/detect-real-plasma/gel.png"]
    said = succeeds("match", *scans, "--landmarks", tmp_path / "landmarks.csv", "--out", tmp_path / "pairs.csv")
    assert "unrelated" not in said
    pairs = pd.read_csv(tmp_path / "pairs.csv")[columns].to_numpy()
    assert sum(np.abs(pairs - known).max(axis=1).min() < 3 for known in PLASMA_PAIRS) >= 3


def test_a_lone_strong_spot_that_the_warp_would_miss_is_caught():
    rng = np.random.default_rng(0)
    crowd = np.c_[rng.uniform(20, 280, (200, 2)), rng.lognormal(6, 0.7, 200), np.full(200, 2.5)]
    reference = draw_gaussians((420, 420), [*crowd, (385, 380, 2000, 2.5)])
    target = draw_gaussians((420, 420), [*crowd, (390, 374, 2000, 2.5)], seed=1)
    warp = align_gels(reference, target)
    assert warp([[385, 380]])[0] == pytest.approx([390, 374], abs=1)
    assert np.abs(warp(crowd[:, :2]) - crowd[:, :2]).max() < 0.6


def test_on_real_gels_a_loop_closes_as_often_as_the_confidence_says(real_data):
    gels = [find_pattern(prepare(read_scan(path))) for path in sorted((real_data / "gels/leukaemia").glob("*.png"))]
    warps = {(a, b): align_patterns(gels[a], gels[b]) for a, b in itertools.combinations(range(4), 2)}
    loops = []
    for a, b, c in itertools.combinations(range(4), 3):
        xy = gels[a].peaks
        by_way = warps[a, b](xy)
        stated = warps[a, b].confidence(xy) * warps[b, c].confidence(by_way) * warps[a, c].confidence(xy)
        miss = np.hypot(*(warps[b, c](by_way) - warps[a, c](xy)).T)
        loops.append(np.c_[stated, miss < gels[c].sigma * gels[c].frame.binning / 2])
    stated, closes = np.concatenate(loops).T
    for low, high in ((0.5, 0.9), (0.9, 1)):
        chosen = (stated > low) & (stated <= high)
        assert chosen.sum() > 200
        assert -0.04 < closes[chosen].mean() - stated[chosen].mean() < 0.15
