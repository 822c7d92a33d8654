import itertools
from pathlib import Path

import cv2
import numpy as np
import pytest

from helpers import simulated_gel
from spotcore import Warp, align_gels, read_scan
from spotcore.core.errors import AlignmentError, InputError
from spotcore.gels.align import find_pattern
from spotcore.gels.prepare.gel import prepare
from spotcore.synth.gel import Conditions, make_gel
from spotcore.synth.proteome import make_proteome

HEIGHT, WIDTH = 480, 560


@pytest.fixture(scope="module")
def pair():
    """Two images, each without a third of the spots, and the true positions on both."""
    rng = np.random.default_rng(2)
    proteome = make_proteome(rng, shape=(HEIGHT, WIDTH), spots=650, sigma=2.5)
    volumes = proteome.volume * (rng.random((2, 650)) > 0.33) * rng.lognormal(0, 0.4, (2, 650))
    first, second = (make_gel(rng, proteome, volume, Conditions(distortion=0.02)) for volume in volumes)
    both = first.truth.merge(second.truth, on="spot")
    return first.image, second.image, both[["x_x", "y_x"]].to_numpy(), both[["x_y", "y_y"]].to_numpy()


@pytest.fixture(scope="module")
def warp(pair):
    return align_gels(*pair[:2])


def errors(warp, xy, expected):
    return np.hypot(*(warp(xy) - expected).T)


def test_is_accurate_and_does_not_fold(pair, warp):
    assert np.median(errors(warp, *pair[2:])) < 0.4
    assert np.quantile(errors(warp, *pair[2:]), 0.95) < 1.5
    everywhere = np.random.default_rng(0).uniform(-50, 600, (3000, 2))
    assert np.linalg.det(warp.jacobian(everywhere)).min() > 0.25
    np.testing.assert_allclose(warp.inverse(warp(everywhere)), everywhere, atol=1e-4)
    assert warp.orientation == "upright"


def test_survives_saving(pair, warp, tmp_path):
    warp.save(tmp_path / "warp.npz")
    loaded = Warp.load(tmp_path / "warp.npz")
    np.testing.assert_array_equal(loaded(pair[2]), warp(pair[2]))
    np.testing.assert_array_equal(loaded.confidence(pair[2]), warp.confidence(pair[2]))


def test_a_warp_of_format_1_opens():
    warp = Warp.load(Path(__file__).parents[1] / "fixtures/warp-1.npz")
    np.testing.assert_allclose(warp([[10, 20], [150, 3]]), [[25, 33], [305, -1]])
    assert (warp.score, warp.confidence([[10, 20]])[0]) == pytest.approx((0.9, 0.75))


@pytest.mark.parametrize(
    ("change", "move", "words"),
    [
        (np.fliplr, lambda x, y: (WIDTH - 1 - x, y), "mirrored"),
        (np.rot90, lambda x, y: (y, WIDTH - 1 - x), "anticlockwise"),
        (lambda image: np.rot90(image, 2), lambda x, y: (WIDTH - 1 - x, HEIGHT - 1 - y), "turned by 1"),
        (lambda image: cv2.resize(image, None, fx=3, fy=3), lambda x, y: (3 * x + 1, 3 * y + 1), "upright"),
        (lambda image: np.pad(image, (150, 0), "median"), lambda x, y: (x + 150, y + 150), "upright"),
    ],
    ids=["mirrored", "90", "180", "finer", "larger"],
)
def test_however_the_target_was_scanned(pair, change, move, words):
    warp = align_gels(pair[0], change(pair[1]))
    scale = np.sqrt(abs(np.linalg.det(warp.linear)))
    assert np.median(errors(warp, pair[2], np.stack(move(*pair[3].T), axis=1))) < 0.4 * scale
    assert words in warp.orientation


def test_confidence_is_low_where_the_gels_do_not_correspond(pair):
    target = pair[1].copy()
    target[:220, :260] = simulated_gel(9, shape=(HEIGHT, WIDTH), spots=500).image[:220, :260]
    confidence = align_gels(pair[0], target).confidence(pair[2])
    assert np.median(confidence[(pair[3] < [200, 160]).all(axis=1)]) < 0.5
    assert np.median(confidence[pair[3][:, 0] > 330]) > 0.9


def test_landmarks_are_honoured(pair, warp):
    xy = np.array([[120.0, 100], [400, 130], [300, 380], [480, 400]])
    wanted = warp(xy) + np.array([[0, 0], [0, 0], [0, 0], [6, -5]])
    steered = align_gels(*pair[:2], landmarks=np.c_[xy, wanted])
    assert errors(steered, xy, wanted).max() < 0.05
    assert np.median(errors(steered, *pair[2:])) < 0.45
    with pytest.raises(InputError, match="contradict"):
        align_gels(*pair[:2], landmarks=[[100, 100, 100, 100], [101, 100, 300, 300]])


@pytest.mark.parametrize(("spots", "cause"), [(500, "does not match"), (0, "too few|does not match")])
def test_another_proteome_or_a_blank_is_refused(pair, spots, cause):
    with pytest.raises(AlignmentError, match=cause):
        align_gels(pair[0], simulated_gel(8, shape=(HEIGHT, WIDTH), spots=spots).image)


def test_real_gels_close_their_loops(real_data):
    scans = [read_scan(path) for path in sorted((real_data / "gels/leukaemia").glob("*.png"))]
    warps = {(a, b): align_gels(scans[a], scans[b]) for a, b in itertools.permutations(range(4), 2)}
    strong = [find_pattern(prepare(scan)).peaks[:100] for scan in scans]
    for a, b, c in itertools.permutations(range(4), 3):
        assert np.median(errors(warps[c, a], warps[b, c](warps[a, b](strong[a])), strong[a])) < 1.5


def test_real_gels_of_different_proteomes_are_refused(real_data):
    names = ["leukaemia/ALL.png", "plasma/plasmaL.tif", "dige/cy3.tif", "silver/ap05033011.TIFF"]
    scans = [read_scan(real_data / "gels" / name) for name in names]
    for reference, target in itertools.pairwise(scans):
        with pytest.raises(AlignmentError, match=target.name):
            align_gels(reference, target)
