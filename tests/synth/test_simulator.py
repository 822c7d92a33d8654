from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from helpers import CLEAN, simulated_gel
from spotcore.synth.score import score_detection


def test_the_truth_is_what_the_pixels_hold():
    gel = simulated_gel(3, spots=1, conditions=replace(CLEAN, background=1e-6, noise=1e-6))
    (y, x), spot = np.indices(gel.image.shape), gel.truth.iloc[0]
    assert gel.image.sum() == pytest.approx(spot["volume"], rel=0.01)
    assert np.average(x, weights=gel.image) == pytest.approx(spot["x"], abs=0.05)
    assert np.average(y, weights=gel.image) == pytest.approx(spot["y"], abs=0.05)


def test_a_gel_depends_only_on_its_seed():
    assert np.array_equal(simulated_gel(1).image, simulated_gel(1).image)
    assert not np.array_equal(simulated_gel(1).image, simulated_gel(2).image)


def test_scores_count_misses_and_extras():
    truth = pd.DataFrame({"x": [10, 30, 50, 70], "y": 0, "sigma": 2, "snr": [9, 9, 9, 1], "volume": 8})
    found = pd.DataFrame({"x": [10.5, 11, 31, 90], "y": 0, "volume": 16})
    expected = {"recall": 2 / 3, "precision": 0.5, "f1": 4 / 7, "volume_error_log2": 1}
    assert score_detection(truth, found) == pytest.approx(expected)
