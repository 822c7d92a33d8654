"""What the variation between gels decides."""

import numpy as np
import pandas as pd
import pytest
import tifffile

from helpers import draw_gaussians, nearest_row
from spotcore import run_study
from spotcore.stats.leaks import allow_for_leaks

GELS = 16
SIGMA = 3.0


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    """Lone spots, and ten pairs 1.5 sigmas apart whose right member doubles."""
    folder = tmp_path_factory.mktemp("pairs")
    rng = np.random.default_rng(0)
    places = np.mgrid[25:320:30, 25:260:30].reshape(2, -1).T + rng.uniform(-6, 6, (80, 2))
    left = places[3::8]
    right = left + np.array([1.5 * SIGMA, 0])
    peaks = np.r_[rng.uniform(400, 2500, len(places)), np.zeros(len(right))]
    peaks[len(places) :] = peaks[3 : len(places) : 8]
    for gel in range(GELS):
        heights = peaks * np.exp(rng.normal(0, 0.1, len(peaks)))
        heights[len(places) :] *= 1 + gel % 2
        rows = [(*xy, height, SIGMA) for xy, height in zip(np.r_[places, right], heights, strict=True)]
        tifffile.imwrite(folder / f"{gel}.tif", draw_gaussians((270, 330), rows, seed=gel).astype(np.uint16))
    lines = [f"{gel}.tif,{['control', 'treated'][gel % 2]}\n" for gel in range(GELS)]
    (folder / "samples.csv").write_text("file,group\n" + "".join(lines))
    return folder, run_study(folder / "samples.csv", folder / "out"), left, right


def test_a_close_pair_is_one_spot_or_only_the_member_that_changes_is_a_hit(pairs):
    _, study, left, right = pairs
    hits = set(study.hits["spot"])
    members = [[nearest_row(study.spots, *xy)[0]["spot"] for xy in side] for side in (left, right)]
    divided = [steady for steady, changed in zip(*members, strict=True) if steady != changed]
    assert hits == set(members[1])
    assert len(divided) >= 3


def test_a_region_is_inherited_and_can_be_lifted(pairs):
    folder, whole, *_ = pairs
    sheet = folder / "samples.csv"
    part = run_study(sheet, folder / "part", earlier=folder / "out", region=(0, 0, 160, 270))
    assert set(part.spots["spot"]) == set(whole.spots.query("x <= 160")["spot"])
    assert "outside the region" in set(part.dropped["reason"])
    assert len(run_study(sheet, earlier=folder / "part", baseline="treated").spots) == len(part.spots)
    assert len(run_study(sheet, earlier=folder / "part", region=()).spots) == len(whole.spots)


def test_a_change_that_a_neighbour_could_have_caused_is_no_hit():
    tests = pd.DataFrame({"spot": [1, 2, 3], "contrast": "b vs a", "log2_fold_change": [1.0, 0.2, 0.2]})
    tests = tests.assign(statistic=[25.0, 5, 5], p_value=[1e-30, 1e-5, 1e-5], q_value=1e-5, ci_low=0.1, ci_high=1.1)
    volumes = pd.DataFrame([[12.0, 13], [10, 10.2], [10, 10.2]], [1, 2, 3])
    leaks = pd.DataFrame({"spot": [2], "neighbour": [1], "leak": [0.05]})
    allowed = allow_for_leaks(tests, volumes, leaks)
    assert allowed["p_value"][1] > 0.05
    assert allowed["p_value"][[0, 2]].tolist() == [1e-30, 1e-5]
