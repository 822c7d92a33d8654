import numpy as np
import pandas as pd
import pytest
import tifffile

from helpers import simulated_gel
from spotcore import detect_spots, read_scan, run_study
from spotcore.scans.damage import mask_damage
from spotcore.scans.stored import read_planes
from spotcore.synth.score import pair_with_truth

GEL = simulated_gel(1).image
FORMS = {
    "fluorescent": GEL,
    "12 bit": GEL >> 4,
    "absorbing": (60000 * 10 ** (-(GEL / 50000))).round().astype(np.uint16),
    "8 bit": (235 * 10 ** (-(GEL / 20000))).round().astype(np.uint8),
    "float": GEL / np.float32(8),
}
PLACES = {
    "rows": np.s_[100:130, :],
    "two rows": np.s_[200:202, :],
    "block": np.s_[128:192, 150:214],
    "end": np.s_[290:, :],
    "most": np.s_[140:, :],
}


def random_bytes(part):
    return np.random.default_rng(0).integers(0, 256, part.nbytes, np.uint8).view(part.dtype).reshape(part.shape)


DAMAGE = {
    "noise": random_bytes,
    "swapped": lambda part: part.byteswap() if part.itemsize > 1 else random_bytes(part),
    "zeros": np.zeros_like,
    "full scale": lambda part: np.full_like(part, 255 if part.itemsize == 1 else 65535),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("kind", DAMAGE)
@pytest.mark.parametrize("form", FORMS)
def test_damage_is_masked_and_the_rest_reads_as_before(tmp_path, form, kind, place):
    image = FORMS[form].copy()
    tifffile.imwrite(tmp_path / "whole.tif", image)
    image[PLACES[place]] = DAMAGE[kind](image[PLACES[place]].copy())
    tifffile.imwrite(tmp_path / "damaged.tif", image)
    whole = read_scan(tmp_path / "whole.tif")
    scan = read_scan(tmp_path / "damaged.tif")
    masked = np.isnan(scan.signal)
    assert whole.damaged is None
    assert masked[PLACES[place]].all()
    assert masked.sum() <= 1.8 * masked[PLACES[place]].size
    assert scan.stain == whole.stain
    np.testing.assert_array_equal(scan.signal[~masked], whole.signal[~masked])


def test_a_file_that_ends_within_a_row_a_dead_column_and_a_stalled_scanner(tmp_path):
    image = GEL.copy()
    image.ravel()[-20_000:] = 0
    image[:, 77] = 65535
    image[51:70] = image[50]
    tifffile.imwrite(tmp_path / "a.tif", image)
    masked = np.isnan(read_scan(tmp_path / "a.tif").signal)
    assert masked[image != GEL].mean() > 0.995
    assert masked.sum() < 1.02 * (image != GEL).sum()


@pytest.mark.parametrize("place", ["rows", "block", "end"])
def test_spots_beside_the_damage_keep_their_volumes(tmp_path, place):
    image = GEL.copy()
    image[PLACES[place]] = random_bytes(image[PLACES[place]].copy())
    tifffile.imwrite(tmp_path / "a.tif", image)
    scan = read_scan(tmp_path / "a.tif")
    found = detect_spots(scan)
    plain = detect_spots(GEL).query("score > 10").assign(sigma=1.5)
    near = [
        scan.damaged[max(y - 8, 0) : y + 9, max(x - 8, 0) : x + 9].any() for x, y in plain[["x", "y"]].to_numpy(int)
    ]
    plain = plain[~np.array(near)]
    first, second = pair_with_truth(plain, found)
    ratios = found["volume"].to_numpy()[second] / plain["volume"].to_numpy()[first]
    assert len(first) > 0.95 * len(plain)
    assert np.quantile(np.abs(ratios - 1), 0.8) < 0.06


def test_a_garbled_gel_is_named_and_costs_the_others_nothing(simulated, analysed, tmp_path):
    sheet = pd.read_csv(simulated[0] / "samples.csv")
    image = tifffile.imread(simulated[0] / sheet["file"][0])
    image[110:150] = image[110:150].byteswap()
    tifffile.imwrite(tmp_path / "garbled.tif", image)
    sheet["file"] = [tmp_path / "garbled.tif", *(simulated[0] / file for file in sheet["file"][1:])]
    sheet.to_csv(tmp_path / "samples.csv", index=False)
    study = run_study(tmp_path / "samples.csv")
    name = "garbled"
    (finding,) = (finding for finding in study.findings if "Garbled" in finding.text)
    assert finding.images == (name,)
    assert "y 110 to 149" in finding.text
    assert len(study.spots) >= 0.97 * len(analysed[0].spots)
    assert study.spots["y"].between(110, 150).sum() >= analysed[0].spots["y"].between(110, 150).sum() - 2
    own = study.measurements[study.measurements["image"] == name]
    assert not own["y"].between(112, 147).any()
    assert (own["status"] == "off_gel").sum() > 10
    assert study.images["damaged_share"].tolist() == pytest.approx((study.images["image"] == name) * 40 / len(image))


@pytest.mark.parametrize("ground", [(-600, 600), (-3000, 3000)])
def test_a_faint_scan_whose_ground_runs_into_the_clip_is_not_damaged(tmp_path, ground):
    image = np.random.default_rng(0).normal(0, 200, GEL.shape) + np.linspace(*ground, len(GEL))[:, None] + GEL / 20
    tifffile.imwrite(tmp_path / "a.tif", image.clip(0).astype(np.uint16))
    assert read_scan(tmp_path / "a.tif").damaged is None


def test_no_real_scan_is_taken_for_damaged(real_data):
    planes = 0
    for path in real_data.rglob("*"):
        if path.suffix.lower() in (".tif", ".tiff", ".png", ".jpg", ".jpeg", ".gif", ".gel", ".1sc", ".scn"):
            for plane in read_planes(path):
                assert mask_damage(plane).damaged is None, path
                planes += 1
    assert planes > 10
