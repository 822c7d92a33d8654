import cv2
import numpy as np
import pandas as pd
import pytest

from helpers import draw_gaussians, nearest_row, simulated_gel
from spotcore import SpotcoreError, detect_spots, read_scan
from spotcore.synth.score import pair_with_truth, score_detection


@pytest.mark.parametrize(
    ("sigma", "shape", "spots"), [(1.3, (300, 300), 200), (2.7, (500, 600), 500), (14, (1800, 2000), 200)]
)
def test_finds_and_measures_spots_of_any_size(sigma, shape, spots):
    gel = simulated_gel(21, shape=shape, spots=spots, sigma=sigma)
    score = score_detection(gel.truth, detect_spots(gel.image))
    assert score["f1"] > 0.9
    assert score["volume_error_log2"] < 0.1


def test_dust_and_fibres_on_a_blank_gel_are_not_spots():
    assert len(detect_spots(simulated_gel(4, spots=0).image)) <= 1


@pytest.mark.parametrize("noise", [10, 0])
def test_a_small_crop_with_a_shoulder_and_a_train(noise):
    rows = [(25, 25, 3000, 3), (32, 27, 700, 3), *((20 + 8.5 * n, 65, 900, 3) for n in range(5))]
    found = detect_spots(draw_gaussians((90, 90), rows, noise=noise))
    assert len(found) == len(rows)
    for x, y, peak, sigma in rows:
        spot, distance = nearest_row(found, x, y)
        assert distance < 0.5
        corners = np.array(spot["outline"].split(), float).reshape(-1, 2)
        assert np.hypot(*(corners - [x, y]).T).mean() == pytest.approx(sigma * np.sqrt(np.log(16)), rel=0.07)
        assert spot["volume"] == pytest.approx(2 * np.pi * peak * sigma**2, rel=0.1)


def test_a_saturated_spot_is_one_spot_fitted_on_its_flanks():
    rows = [(40, 40, 8000, 4), (100, 40, 4000, 4), *((30 + 25 * n, 100, 500 * (n + 1), 4) for n in range(4))]
    found = detect_spots(draw_gaussians((140, 140), rows).clip(0, 5050))
    (strong, _), (half, _) = nearest_row(found, 40, 40), nearest_row(found, 100, 40)
    assert len(found) == len(rows)
    assert (strong["status"], half["status"]) == ("saturated", "measured")
    assert 1.9 < strong["volume"] / half["volume"] < 2.1


def test_a_wedge_a_clip_and_a_label_are_not_spots():
    gel = simulated_gel(5, shape=(420, 520), spots=300)
    image = np.pad(gel.image, ((70, 60), (0, 0)), constant_values=2500).astype(np.float32)
    image[:60] += np.repeat(np.linspace(20000, 1000, 13), 40)
    image[250:300, :35] = 25000
    ink = cv2.putText(np.zeros(image.shape, np.uint8), "372.4", (40, 535), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 1)
    image += cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 0.9) * 25
    image[:70] += np.random.default_rng(1).normal(0, 70, (70, 520))
    image[-60:] += np.random.default_rng(2).normal(0, 70, (60, 520))
    found = detect_spots(image)
    assert found["y"].between(65, 500).all()
    assert not (found["y"].between(250, 300) & (found["x"] < 35)).any()
    assert score_detection(gel.truth, found.assign(y=found["y"] - 70))["recall"] > 0.88


def test_volumes_follow_the_signal_scale():
    image = simulated_gel(6).image
    plain, scaled = detect_spots(image).assign(sigma=1.0), detect_spots(image / 1024)
    first, second = pair_with_truth(plain, scaled)
    ratio = 1024 * scaled["volume"].to_numpy()[second] / plain["volume"].to_numpy()[first]
    assert (np.abs(ratio - 1) < 0.01).sum() > 0.95 * len(plain)


def test_neither_threads_nor_the_state_of_memory_change_the_result(monkeypatch):
    results, clutter = [], []
    for threads in "13212":
        clutter += [np.ones(size) for size in range(999, 99_999, 3331)]
        monkeypatch.setenv("SPOTCORE_THREADS", threads)
        results.append(detect_spots(simulated_gel(7).image))
        pd.testing.assert_frame_equal(results[0], results[-1], check_exact=True)


@pytest.mark.parametrize(
    "image", [np.zeros((64, 64)), np.full((16, 300), 7), np.indices((200, 200))[0], np.full((50, 50), 255, np.uint8)]
)
def test_featureless_images_have_no_spots(image):
    found = detect_spots(image)
    assert found.empty
    assert {"x", "y", "volume"} <= set(found)


def test_pixels_without_a_number_are_left_out():
    image = draw_gaussians((120, 120), [(30, 30, 900, 3), (90, 90, 900, 3)])
    image[70:] = np.nan
    assert detect_spots(image)[["x", "y"]].round().to_numpy().tolist() == [[30, 30]]


@pytest.mark.parametrize("image", [np.zeros(50), np.zeros((50, 50, 3)), "gel.tif", np.full((50, 50), np.nan)])
def test_what_is_not_an_image_is_refused(image):
    with pytest.raises(SpotcoreError):
        detect_spots(image)


def test_real_gel_agrees_with_delta2d_and_keeps_large_drops_whole(real_data):
    scan = read_scan(real_data / "gels/bacteria/gel.jpeg")
    found = detect_spots(scan)
    theirs = pd.read_csv(real_data / "gels/bacteria/delta2d.csv").assign(sigma=12.0)
    assert len(pair_with_truth(theirs, found)[0]) > 0.8 * len(theirs)
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(scan.saturated.view(np.uint8))
    drops = [n for n, (left, _, w, h, area) in enumerate(boxes) if area > 800 and left < 2800 and 0.6 < w / h < 1.6]
    inside = np.bincount(labels[found["y"].round().astype(int), found["x"].round().astype(int)], minlength=len(boxes))
    assert len(drops[1:]) > 10
    assert (inside[drops[1:]] == 1).mean() > 0.8
    assert inside[drops[1:]].max() <= 2  # a few have a real neighbour grown into their side
