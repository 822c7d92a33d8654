import numpy as np
import pandas as pd
import pytest
import tifffile

from helpers import assert_refused, draw_gaussians, spotcore_command, succeeds
from spotcore import SpotcoreError, detect_spots, read_scan
from spotcore.synth.score import pair_with_truth

PLACES = [(x, y) for x in range(25, 330, 40) for y in range(25, 290, 40)]
PEAKS = np.random.default_rng(0).permutation(np.geomspace(0.015, 1, len(PLACES)))
SHAPE = (300, 340)


def protein(peaks=PEAKS):
    return draw_gaussians(SHAPE, [(*xy, peak, 3) for xy, peak in zip(PLACES, peaks, strict=True)], ground=0, noise=0)


def colour_file(path, colours):
    """Under uneven light, which has not the hue of the stain."""
    noise = np.random.default_rng(1).normal(0, 1, (*SHAPE, 3))
    light = np.linspace(0, 6, SHAPE[1])[:, None]
    tifffile.imwrite(path, (np.dstack(colours) + light + noise).round().clip(0, 255).astype(np.uint8))
    return path


STAINS = {
    "fluorescent": lambda amount: [12 + 900 * amount, 10 + 400 * amount, 8 + 150 * amount],
    "fluorescent on black": lambda amount: [12 + 900 * amount, -20 + 200 * amount, 0 * amount],
    "absorbing": lambda amount: [240 * 10 ** (-gain * amount) - 3 for gain in (3.0, 1.8, 0.6)],
    "absorbing with a black point": lambda amount: [
        245 * 10 ** (-gain * amount) - black for gain, black in ((2.0, 40), (2.6, 60), (0.9, 3))
    ],
}


def volumes_over_truth(scan, peaks=PEAKS):
    found = detect_spots(scan)
    truth = pd.DataFrame(PLACES, columns=["x", "y"]).assign(sigma=3.0)
    first, second = pair_with_truth(truth, found)
    assert len(first) >= len(PLACES) - 1
    assert len(found) <= len(PLACES) + 1
    assert not (found["status"] == "saturated").any()
    return pd.Series(found["volume"].to_numpy()[second] / peaks[first], peaks[first])


@pytest.mark.parametrize("stain", STAINS)
def test_volumes_are_linear_past_the_clip_and_on_one_scale_with_an_unclipped_scan(tmp_path, stain):
    strong = colour_file(tmp_path / "strong.tif", STAINS[stain](protein()))
    scan = read_scan(strong)
    assert read_scan(strong, colour=scan.colours[0]).saturated.any()
    ratios = volumes_over_truth(scan)
    np.testing.assert_allclose(ratios[ratios.index > 0.1], ratios.median(), rtol=0.06)
    peaks = PEAKS.clip(max=PEAKS / 10 + 0.1)
    faint = read_scan(colour_file(tmp_path / "faint.tif", STAINS[stain](protein(peaks))))
    assert volumes_over_truth(faint, peaks).median() == pytest.approx(ratios.median(), rel=0.05)


def test_the_scale_does_not_follow_the_colour_that_happens_to_have_most_contrast(tmp_path):
    volumes, strongest = [], []
    for red_light, green_light in ((240, 120), (120, 240)):
        colours = [red_light * 10 ** (-0.9 * protein()), green_light * 10 ** (-0.6 * protein()), 200 + 0 * protein()]
        scan = read_scan(colour_file(tmp_path / "a.tif", colours))
        volumes.append(volumes_over_truth(scan).median())
        strongest.append(scan.colours[0])
    assert strongest == ["red", "green"]
    assert volumes[0] == pytest.approx(volumes[1], rel=0.05)


def test_a_spot_is_saturated_only_where_all_colours_are(tmp_path):
    path = colour_file(tmp_path / "a.tif", STAINS["fluorescent"](2.5 * protein()))
    saturated = read_scan(path).saturated
    assert saturated.any()
    np.testing.assert_array_equal(saturated, (tifffile.imread(path) == 255).all(axis=2))


def test_an_overlay_of_two_dyes_needs_a_choice(tmp_path):
    other = PEAKS * np.random.default_rng(2).lognormal(0, 0.3, len(PEAKS))
    path = colour_file(tmp_path / "a.tif", [10 + 150 * protein(), 10 + 150 * protein(other), 0 * protein()])
    with pytest.raises(SpotcoreError, match=r"different patterns.*--colour"):
        read_scan(path)
    np.testing.assert_array_equal(read_scan(path, colour="green").signal, tifffile.imread(path)[..., 1])


@pytest.mark.parametrize("choice", [[], ["--colour", "red"]])
def test_the_services_read_the_same_colours(server, tmp_path, choice):
    path = colour_file(tmp_path / "a.tif", STAINS["absorbing"](protein()))
    local = succeeds("detect", path, *choice, "--out", tmp_path / "spots.csv")
    expected = (tmp_path / "spots.csv").read_bytes()
    served = succeeds(
        "detect", path, *choice, "--out", tmp_path / "spots.csv", "--overwrite", "--server", server.address
    )
    assert served == local
    assert (tmp_path / "spots.csv").read_bytes() == expected


def test_commands_say_what_was_read_and_take_a_choice(tmp_path):
    path = colour_file(tmp_path / "a.tif", STAINS["fluorescent"](protein()))
    said = succeeds("detect", path, "--out", tmp_path / "all.csv")
    assert "red, green and blue were read as one" in said
    assert ", 0 of them saturated" in said
    said = succeeds("detect", path, "--colour", "red", "--out", tmp_path / "red.csv")
    assert "red was read" in said
    assert (pd.read_csv(tmp_path / "red.csv")["status"] == "saturated").sum() >= (PEAKS > 0.3).sum()
    assert_refused(spotcore_command("detect", path, "--colour", "pink", "--out", tmp_path / "x.csv"), "not a colour")
