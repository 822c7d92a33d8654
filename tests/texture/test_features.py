import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from skimage.feature import graycomatrix, graycoprops

from spotcore import SpotcoreError, texture_features

IBSI = {
    "AngScMom": "8ZQL", "Contrast": "ACUI", "Correlat": "NI2N", "SumOfSqs": "UR99", "InvDfMom": "WF0Z",
    "SumAverg": "ZGXS", "SumVarnc": "OEEB", "SumEntrp": "P6QZ", "Entropy": "TU9B", "DifVarnc": "D3YU",
    "DifEntrp": "NTRS",
    "ShrtREmp": "22OV", "LngREmph": "W4KF", "GLevNonU": "R5YN", "RLNonUni": "W92Y", "Fraction": "9ZK5",
}  # fmt: skip
WHOLE = {
    "Mean": "Q4LE",
    "Variance": "ECT3",
    "Skewness": "KE2A",
    "Kurtosis": "IPH6",
    "Perc.10%": "QG58",
    "Perc.50%": "Y12H",
    "Perc.90%": "8DWT",
}


def test_reproduces_the_ibsi_phantom(real_data):
    phantom = json.loads((real_data / "oracles/ibsi/phantom.json").read_text())
    image, mask = np.array(phantom["image"]), np.array(phantom["mask"])
    reference = (
        pd.read_csv(real_data / "oracles/ibsi/reference_values.csv").drop_duplicates("ibsi_id").set_index("ibsi_id")
    )
    slices = texture_features(image, mask, normalization="none")
    for name, code in IBSI.items():
        own = slices.filter(regex=rf"^(S\([01],-?[01]\)|\w+_){name}$")
        assert own.shape == (4, 4)
        assert float(f"{own.mean(axis=None):.3g}") == reference["value"][code]
    whole = texture_features([np.vstack(image)], [np.vstack(mask)], normalization="none").iloc[0]
    assert {name: float(f"{whole[name]:.3g}") for name in WHOLE} == {
        name: reference["value"][code] for name, code in WHOLE.items()
    }


def test_equals_scikit_image_and_numpy_on_a_large_region():
    rng = np.random.default_rng(0)
    levels = (rng.normal(size=(150, 130)).cumsum(axis=1) * 0.7 + 30).clip(1, 64).astype(np.uint8)
    ours = texture_features([levels], normalization="none").iloc[0]
    assert len(ours) == 279
    for (dx, dy), angle in {(3, 0): 0, (0, 5): np.pi / 2, (2, 2): np.pi / 4, (4, -4): -np.pi / 4}.items():
        matrix = graycomatrix(levels, [np.hypot(dx, dy)], [angle], 65, symmetric=True, normed=True)
        for name, theirs in {
            "AngScMom": "ASM",
            "Contrast": "contrast",
            "Correlat": "correlation",
            "InvDfMom": "homogeneity",
        }.items():
            assert ours[f"S({dx},{dy}){name}"] == pytest.approx(graycoprops(matrix, theirs)[0, 0])
    image = levels - levels.mean()
    sizes = np.hypot(image[4:, 2:-2] - image[:-4, 2:-2], image[2:-2, 4:] - image[2:-2, :-4]).ravel()
    np.testing.assert_allclose(
        ours.filter(like="Gr"),
        [sizes.mean(), sizes.var(), stats.skew(sizes), stats.kurtosis(sizes), (sizes > 1e-9).mean()],
    )
    before = np.column_stack(
        [part.ravel() for part in (image[1:, :-2], image[:-1, :-2], image[:-1, 1:-1], image[:-1, 2:])]
    )
    weights, (squares,), *_ = np.linalg.lstsq(before, image[1:, 1:-1].ravel())
    np.testing.assert_allclose(
        ours["Teta1":"Sigma"], [*weights, np.sqrt(squares / len(before)) / image.std()], atol=1e-9
    )
    assert ours.filter(like="_s-1").sum() == pytest.approx(4 * (levels.astype(float) ** 2).mean())
    assert ours["WavEnLH_s-1"] > 10 * ours["WavEnHL_s-1"]


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 99), st.sampled_from(["range", "3sd", "percentile"]))
def test_pixels_outside_the_mask_do_not_matter(rows, columns, seed, normalization):
    rng = np.random.default_rng(seed)
    region, mask = rng.integers(0, 4, (rows, columns)) * 1.5, rng.random((rows, columns)) < 0.8
    mask[0, 0] = True
    wider = [np.pad(np.where(mask, region, np.nan), (0, 3), constant_values=9), np.pad(mask, (0, 3))]
    both = texture_features([region, wider[0]], [mask, wider[1]], normalization=normalization).to_numpy()
    assert np.isfinite(both).all()
    np.testing.assert_allclose(both[0], both[1], atol=1e-9)


@pytest.mark.parametrize(
    ("arguments", "options"),
    [
        ([np.ones(3)], {}),
        ([[np.ones((2, 2))], [np.zeros((2, 2))]], {}),
        ([[np.zeros((2, 2))]], {"normalization": "none"}),
        ([[np.ones((2, 2))]], {"bits": 16}),
    ],
)
def test_bad_regions_are_refused(arguments, options):
    with pytest.raises(SpotcoreError):
        texture_features(*arguments, **options)
