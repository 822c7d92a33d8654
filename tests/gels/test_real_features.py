"""What real gels have and plain simulations lack: bands, ladders, trains on streaks, and any way of lying."""

import numpy as np
import pandas as pd
import pytest
import tifffile

from helpers import assert_refused, draw_gaussians, nearest_row, simulated_gel, spotcore_command, succeeds
from spotcore import detect_spots
from spotcore.conformance import check_detector
from spotcore.gels.detect.spots import find_spots
from spotcore.scans.scan import as_scan
from spotcore.spots.detectors import DETECTORS
from spotcore.synth.score import pair_with_truth

SHAPE = (360, 420)
GRID = [(x, y, 400 + 3 * x, 3) for x in range(110, 400, 45) for y in (40, 90, 270, 320)]


@pytest.mark.parametrize("name", ["network", "laplacian"])
def test_detectors_conform(name):
    check_detector(DETECTORS.load(name))


def test_a_broad_band_is_a_row_with_its_protein():
    y, x = np.indices(SHAPE)
    band = 700 * np.exp(-(((x - 230) / 35) ** 2 + ((y - 180) / 13) ** 2) / 2)
    found = detect_spots(draw_gaussians(SHAPE, GRID) + band)
    inside = found[found["y"].between(140, 220)]
    assert inside.nlargest(1, "volume")["kind"].item() == "band"
    assert inside["volume"].sum() == pytest.approx(band.sum(), rel=0.2)
    assert (found["kind"].drop(inside.index) == "spot").sum() == len(GRID)


def test_a_ladder_is_kept_apart_from_the_spots():
    y, x = np.indices(SHAPE)
    rungs = [50, 100, 160, 230, 300]
    lane = sum(1200 * np.exp(-(((x - 40) / 17) ** 8) - ((y - rung) / 2.5) ** 2 / 2) for rung in rungs)
    found = find_spots(as_scan(draw_gaussians(SHAPE, GRID) + lane))
    np.testing.assert_allclose(found.ladder_bands["y"], rungs, atol=1)
    assert len(found.spots) == len(GRID)


def test_a_train_on_a_streak_is_resolved():
    train = [(170 + 9 * member, 180, 900, 3) for member in range(8)]
    streak = 300 * np.exp(-(((np.arange(SHAPE[0])[:, None] - 180) / 3) ** 2) / 2)
    found = detect_spots(draw_gaussians(SHAPE, GRID + train) + streak)
    assert max(nearest_row(found, x, y)[1] for x, y, *_ in train) < 1.5


def test_a_mirror_image_has_the_same_spots():
    image = simulated_gel(9).image
    plain = detect_spots(image).assign(sigma=2.6)
    mirrored = detect_spots(image[:, ::-1])
    first, second = pair_with_truth(plain, mirrored.assign(x=image.shape[1] - 1 - mirrored["x"]))
    assert len(first) > 0.96 * max(len(plain), len(mirrored))
    changes = np.log2(mirrored["volume"].to_numpy()[second] / plain["volume"].to_numpy()[first])
    assert np.quantile(np.abs(changes), 0.9) < 0.15


def test_a_region_and_a_least_score_only_leave_spots_out(tmp_path):
    tifffile.imwrite(tmp_path / "gel.tif", simulated_gel(9).image)
    succeeds("detect", tmp_path / "gel.tif", "--out", tmp_path / "all.csv")
    choices = "--region", "300,250,50,60", "--least-score", 20
    succeeds("detect", tmp_path / "gel.tif", "--out", tmp_path / "some.csv", *choices)
    everything, some = (pd.read_csv(tmp_path / name).drop(columns="spot") for name in ("all.csv", "some.csv"))
    wanted = everything.query("50 <= x <= 300 and 60 <= y <= 250 and score >= 20")
    assert 10 < len(wanted) < len(everything) / 2
    pd.testing.assert_frame_equal(some, wanted.reset_index(drop=True))
    assert_refused(
        spotcore_command("detect", tmp_path / "gel.tif", "--out", tmp_path / "x.csv", "--region", "1,2"), "--region"
    )
