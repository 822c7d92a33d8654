import numpy as np
import pandas as pd
import pytest

from spotcore import SpotcoreError
from spotcore.stats.plane import Cells, Scale


def test_mw_is_interpolated_in_logs_and_goes_on_straight():
    scale = Scale("mw", np.array([100.0, 200, 300, 400]), np.array([160.0, 80, 40, 20]))
    np.testing.assert_allclose(scale(np.array([150.0, 500, 0])), [160 / 2**0.5, 10, 320])
    assert scale.beyond(np.array([150, 500, 0])).tolist() == [False, True, True]
    np.testing.assert_allclose(scale.markers["error"], 0, atol=1e-9)


def test_scattered_spots_give_a_monotone_scale_and_a_wrong_one_shows():
    places = np.linspace(0, 900, 30)
    values = 4 + places / 300 + np.random.default_rng(0).normal(0, 0.08, 30)
    values[12] += 0.8
    scale = Scale("pi", places, values)
    assert (np.diff(scale(np.linspace(-100, 1000, 500))) > 0).all()
    assert scale.markers["error"].abs().idxmax() == 12
    with pytest.raises(SpotcoreError, match="do not rise or fall"):
        Scale("pi", places, np.random.default_rng(0).permutation(values))


def test_cells_hold_percent_of_the_total():
    spots = pd.DataFrame({"pi": [4, 4.2, 7, 7], "mw": [10, 30, 1000, 10], "volume": [1, 2, 5, 2.0]})
    assert Cells.over(spots, "2x2").describe(spots).tolist() == [30, 0, 20, 50]
    assert Cells.over(spots, "1x100", linear_mw=True).describe(spots)[:3].tolist() == [30, 0, 20]
