import numpy as np
import pytest
from scipy.spatial.distance import cdist

from spotcore import SpotcoreError, match_spots
from spotcore.matching.graphs import neighbour_graph
from spotcore.synth.points import make_spot_lists

# Table 1 of "A spot-matching method using cumulative frequency matrix in 2D gel images": landmarks of gel 34 of the
# human leukaemia set. Rows are x, y on the reference and x, y on the sample.
GEL_34 = np.array(
    """207 190 197 206  176 151 166 161  158 190 149 205  183 203 177 222  186 225 180 244  127 227 132 250
    144 241 144 263  107 265 113 287  179 295 176 321  234 232 221 251  251 250 237 265  270 183 252 198
    237 166 221 177  295 218 279 235  304 285 292 305  247 313 239 337  198 325 195 351   95 350 110 372
    104 386 120 415  156 381 166 412  204 460 209 496  285 417 289 451""".split(),  # noqa: SIM905
    float,
).reshape(-1, 4)


@pytest.mark.parametrize("method", ["voting", "tpns", "frequency"])
@pytest.mark.parametrize("seed", range(3))
def test_the_published_pair_in_any_row_order(method, seed):
    first, second = (np.random.default_rng([seed, side]).permutation(22) for side in (0, 1))
    pairs = match_spots(GEL_34[first, :2], GEL_34[second, 2:], method=method)
    assert (first[pairs["reference"]] == second[pairs["target"]]).sum() == 22


def test_graphs_equal_their_definitions():
    xy = np.random.default_rng(0).random((40, 2))
    d = cdist(xy, xy)
    to_a, to_b, itself = d[:, None, :], d[None, :, :], np.eye(40, dtype=bool)
    nearest = (d <= np.sort(d)[:, [5]]) & ~itself
    expected = {
        "nearest": nearest | nearest.T,
        "gabriel": ~(to_a**2 + to_b**2 < d[..., None] ** 2 - 1e-12).any(axis=2) & ~itself,
        "relative": ~(np.maximum(to_a, to_b) < d[..., None] - 1e-12).any(axis=2) & ~itself,
    }
    for graph, edges in expected.items():
        np.testing.assert_array_equal(neighbour_graph(xy, graph, 5).toarray(), edges)
    assert (neighbour_graph(xy, "delaunay", 5).toarray() >= expected["gabriel"]).all()


@pytest.mark.parametrize(("degrees", "scale"), [(0, 1), (37, 0.5), (90, 1), (200, 2)])
def test_half_alone_under_any_turn_and_scale(degrees, scale):
    lists = make_spot_lists(np.random.default_rng(degrees), 800, alone=0.5, jitter=0.015, degrees=degrees, scale=scale)
    pairs = match_spots(lists.reference, lists.target + 5000)
    assert lists.is_right(pairs).mean() > 0.97
    assert lists.is_right(pairs).sum() > 0.97 * 400
    assert pairs["reference"].is_unique
    assert pairs["target"].is_unique
    assert pairs["probability"].is_monotonic_increasing


def test_partial_overlap():
    lists = make_spot_lists(np.random.default_rng(1), 1500, jitter=0.015)
    left, right = np.flatnonzero(lists.reference[:, 0] < 600), np.flatnonzero(lists.target[:, 0] > 400)
    pairs = match_spots(lists.reference[left], lists.target[right])
    right_pairs = lists.partner[left[pairs["reference"]]] == right[pairs["target"]]
    assert right_pairs.mean() > 0.95
    assert right_pairs.sum() > 0.95 * np.isin(lists.partner[left], right).sum()


def test_probabilities_are_calibrated():
    stated, right = [], []
    for seed in range(5):
        lists = make_spot_lists(np.random.default_rng(seed), 800, jitter=0.11)
        pairs = match_spots(lists.reference, lists.target)
        stated += list(pairs["probability"])
        right += list(lists.is_right(pairs))
    stated, right = np.array(stated), np.array(right)
    for low, high in [(0.5, 0.75), (0.75, 0.92), (0.92, 1)]:
        band = (stated > low) & (stated <= high)
        assert band.sum() > 200
        assert right[band].mean() == pytest.approx(stated[band].mean(), abs=0.06)


@pytest.mark.parametrize("spots", [22, 150, 800])
def test_unrelated_lists_give_no_pairs(spots):
    lists = make_spot_lists(np.random.default_rng(spots), spots, alone=1)
    assert match_spots(lists.reference, lists.target).empty


@pytest.mark.parametrize("method", ["voting", "tpns", "frequency"])
@pytest.mark.parametrize("count", [3, 4, 6])
def test_a_handful_of_points(method, count):
    xy = GEL_34[[0, 7, 11, 20, 14, 16][:count], :2]
    pairs = match_spots(xy, xy[::-1] + 30, method=method)
    assert (pairs["reference"] + pairs["target"] == count - 1).sum() == count


def test_repeated_points_share_the_probability():
    pairs = match_spots(np.r_[GEL_34[:, :2], GEL_34[:1, :2]], GEL_34[:, 2:])
    assert len(pairs) == 22
    assert pairs.iloc[0].tolist() == pytest.approx([0, 0, 0.5], abs=0.02)


@pytest.mark.parametrize(
    ("xy", "cause"),
    [
        ([[0, 0], [1, 1]], "only 2"),
        ([[0, 0], [1, 5], [np.nan, 2]], "row 2 is NaN"),
        ([[n, 2 * n] for n in range(9)], "one line"),
        ([[1, 1]] * 5, "one line"),
        (np.zeros((5, 3)), "shape"),
        ([["a", "b"]] * 3, "not all numbers"),
    ],
)
def test_hopeless_lists_name_the_cause(xy, cause):
    with pytest.raises(SpotcoreError, match=cause):
        match_spots(xy, GEL_34[:, :2])
