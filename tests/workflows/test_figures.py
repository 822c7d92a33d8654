import re
from contextlib import nullcontext
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image

from helpers import ROOT, assert_labels_are_clear, assert_refused, spotcore_command, succeeds
from spotcore import SpotcoreError, Study, compare_table, draw_figure, export_gels, link_studies, read_scan, run_study
from spotcore.stats.comparison import normalize_volumes
from spotcore.stats.design import make_design
from spotcore.stats.differential import compare
from spotcore.stats.hits import HitCriteria
from spotcore.stats.plane import Scale
from spotcore.stats.power import Precision
from spotcore.study.inputs.edits import Edits, Name, Tag
from spotcore.study.inputs.identifications import ranked
from spotcore.study.revise import with_labels, with_scales
from spotcore.synth.score import pair_with_truth
from spotcore.synth.study import StudyPlan, write_study

KINDS = ["map", "montage", "overlay", "surface", "volcano", "heatmap", "pca", "power"]


@pytest.fixture(scope="module")
def study(analysed):
    return Study.open(analysed[1])


def texts_of(path):
    return [node.text for node in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_real_text_and_the_width_that_was_asked_for(study, tmp_path, kind):
    draw_figure(study, kind, tmp_path / "figure.svg", width="single")
    assert len(texts_of(tmp_path / "figure.svg")) > 5
    assert ElementTree.parse(tmp_path / "figure.svg").getroot().get("width").startswith("240.94")


def test_formats_and_resolution(analysed, tmp_path):
    succeeds("figure", analysed[1], "volcano", "--out", tmp_path / "a.TIF", "--width", 127, "--dpi", 200)
    with Image.open(tmp_path / "a.TIF") as picture:
        assert (picture.format, picture.mode, picture.width, picture.info["dpi"]) == ("TIFF", "RGB", 1000, (200, 200))
    for name in ("a.pdf", "b.pdf"):
        draw_figure(analysed[1], "volcano", tmp_path / name)
    assert (tmp_path / "a.pdf").read_bytes() == (tmp_path / "b.pdf").read_bytes()
    assert b"/FontFile2" in (tmp_path / "a.pdf").read_bytes(), "TrueType, which editors take as text"
    assert_refused(spotcore_command("figure", analysed[1], "pca", "--out", tmp_path / "a.pdf"), "--overwrite")


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("pie", {}, "Choose from: map"),
        ("pca", {"spots": "1"}, "no option of pca"),
        ("map", {"spots": "9999"}, "no spot 9999"),
        ("map", {"width": "wide"}, "no width"),
        ("overlay", {"gels": ["control", "nobody"]}, "no image or group is called 'nobody'"),
        ("volcano", {"contrast": "x"}, "treated vs control"),
        ("power", {"folds": [0.5]}, "--fold"),
        ("pca", {"dpi": 1e5}, "--dpi"),
    ],
)
def test_what_cannot_be_drawn_is_refused(study, tmp_path, kind, options, cause):
    with pytest.raises(SpotcoreError, match=cause):
        draw_figure(study, kind, tmp_path / "figure.png", **options)
    assert not list(tmp_path.iterdir())


def test_a_map_without_room_says_so(study):
    axes = study.plot("map", spots=study.spots["spot"], width=60).axes[0]
    assert axes.get_xlabel().endswith(f"no room for {len(study.spots) - len(axes.texts)} of the labels")
    assert_labels_are_clear(axes)


@pytest.mark.parametrize(("width", "count"), [("single", 30), ("double", 60)])
def test_the_maps_labels_and_leaders_are_clear_and_its_axes_true(study, tmp_path, width, count):
    spots = [int(spot) for spot in study.spots["spot"][60 : 60 + count]]  # all in one narrow band of the gel
    named = with_labels(study, Edits(tuple(Name(spot=spot, name="$a$ <肌>") for spot in spots[::3])), None)
    scales = [
        Scale("pi", np.array([0.0, 400]), np.array([4.0, 8])),
        Scale("mw", np.array([50.0, 350]), np.array([100.0, 10])),
    ]
    axes = draw_figure(with_scales(named, scales), "map", tmp_path / "map.svg", spots=spots, width=width).axes[0]
    assert [int(text.get_text().split()[0]) for text in axes.texts] == spots
    assert len(axes.collections[0].get_segments()) == len(spots)
    assert_labels_are_clear(axes)
    assert width == "single" or f"{spots[0]} $a$ <肌>" in texts_of(tmp_path / "map.svg")
    assert {tick.get_text(): tick.get_position()[0] for tick in axes.get_xticklabels()}["5"] == pytest.approx(100)
    assert {tick.get_text(): tick.get_position()[1] for tick in axes.get_yticklabels()}["50"] == pytest.approx(
        140.3, abs=0.1
    )


def test_figures_follow_the_criteria_and_show_the_values(study):
    strict = study.with_hits(min_fold=2.5)
    hits = strict.hits
    assert 0 < len(hits) < len(study.hits)
    assert {int(text.get_text()) for text in strict.plot("map").axes[0].texts} == set(hits["spot"])
    assert sum(len(line.get_xdata()) for line in strict.plot("volcano").axes[0].lines[1:3]) == len(hits)
    captions = [text.get_text() for text in strict.plot("montage", spots=int(hits["spot"][0])).axes[0].texts[1:-1]]
    shown = {name: float(re.sub(r"[^\d.]", "", value)) for name, value in map(str.split, captions)}
    assert shown == pytest.approx(study.volumes.set_index("spot").loc[hits["spot"][0]].abs().to_dict(), rel=0.005)
    columns = [text.get_text()[:7] for text in study.plot("heatmap").axes[3].texts if text.get_rotation()]
    assert len(set(columns[:4])) == len(set(columns[4:])) == 1


@pytest.mark.parametrize("name", ["study-1", "study-2"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_released_study_gives_the_figures_that_it_has_the_data_for(name, kind):
    if kind in ("montage", "overlay"):
        with pytest.raises(SpotcoreError, match="no pictures of the single gels"):
            draw_figure(ROOT / "tests/fixtures" / name, kind)
    else:
        assert draw_figure(ROOT / "tests/fixtures" / name, kind).rendered("png", 50)


def test_a_comparisons_folder_gives_its_figures(study, tmp_path):
    compared = compare_table(study, out=tmp_path, max_p=0.001)
    legend = draw_figure(tmp_path, "volcano").legends[0]
    assert legend.texts[0].get_text() == f"Higher ({(compared.hits['fold_change'] > 0).sum()})"
    with pytest.raises(SpotcoreError, match="no gels"):
        compared.plot("map")


@pytest.mark.parametrize("criteria", [HitCriteria(), HitCriteria(None, 0.01), HitCriteria(min_fold=1.4)])
@pytest.mark.parametrize("paired", [False, True])
def test_a_pilots_power_is_what_a_larger_study_finds(criteria, paired):
    rng = np.random.default_rng(1)
    sds = 0.4 * np.sqrt(12 / rng.chisquare(12, (20_000, 1)))

    def comparison(size):
        logs = 15 + sds * rng.normal(size=(20_000, 2 * size)) + paired * np.tile(rng.normal(size=(20_000, size)), 2)
        logs[:2000, size:] += np.log2(1.5)
        samples = pd.DataFrame(
            {"group": np.repeat(["a", "b"], size), "subject": np.tile(np.arange(size).astype(str), 2) if paired else ""}
        )
        normalized = normalize_volumes(pd.DataFrame(2**logs), np.ones(logs.shape), None, make_design(samples, "test"))
        return replace(normalized.tested_by(compare), criteria=criteria)

    precision = Precision.of(comparison(4), "b vs a")
    for size in (8, 16):
        assert precision.power(1.5, [size], criteria)[0] == pytest.approx(
            comparison(size).is_hit[:2000].mean(), abs=0.07
        )


def test_exported_gels_are_aligned_and_share_a_scale(study, tmp_path):
    files = export_gels(study, tmp_path)
    assert len(files) == 9
    for index in (0, 5):
        file = files.iloc[index + 1]
        levels = tifffile.imread(tmp_path / file["file"]).astype(float)
        signal = np.where(levels > 0, levels - file["zero_level"], np.nan) * file["signal_per_level"]
        np.testing.assert_allclose(signal.clip(0), study.normalized_gel(index).clip(0), atol=file["signal_per_level"])
    assert read_scan(tmp_path / "fused.tif").signal.shape == study.fused.signal.shape


def test_labels_are_carried_to_the_same_spots_of_another_study(simulated, sheet, tmp_path):
    def half(*numbers):
        return run_study(
            sheet("file,group", *(f"{group}-{n}.tif,{group}" for group in ("control", "treated") for n in numbers))
        )

    def true_numbers(study, image):
        true, found = (
            table[table["image"] == image].dropna(subset="x") for table in (simulated[1], study.measurements)
        )
        true_rows, found_rows = pair_with_truth(true, found)
        return pd.Series(true["spot"].iloc[true_rows].to_numpy(), found["spot"].iloc[found_rows])

    first = half(1, 2)
    second = half(3, 4)
    spots = [int(spot) for spot in first.spots["spot"]]
    edits = Edits(
        (*(Name(spot=spot, name=f"n{spot}") for spot in spots), *(Tag(spot=spot, tag="known") for spot in spots))
    )
    with_labels(first, edits, ranked(pd.DataFrame({"spot": spots, "protein": [f"p{spot}" for spot in spots]}))).save(
        tmp_path / "first"
    )
    own = int(second.spots.nlargest(1, "mean_volume")["spot"].iloc[0])
    with_labels(second, Edits((Name(spot=own, name="mine"),)), None).save(tmp_path / "second")
    succeeds("link", tmp_path / "first", tmp_path / "second", "--out", tmp_path / "out")

    pairs = pd.read_csv(tmp_path / "out/pairs.csv")
    assert len(pairs) > 0.85 * len(spots)
    truths = pd.concat(
        [
            pairs["spot_first"].map(true_numbers(first, "control-1")),
            pairs["spot_second"].map(true_numbers(second, "control-3")),
        ],
        axis=1,
    ).dropna()
    assert (truths["spot_first"] == truths["spot_second"]).mean() >= 0.99
    linked = Study.open(tmp_path / "out/study")
    labels = linked.spots.set_index("spot").loc[pairs["spot_second"]]
    assert list(labels["protein"]) == [f"p{spot}" for spot in pairs["spot_first"]]
    assert list(labels["name"]) == [
        "mine" if spot == own else f"n{source}" for source, spot in pairs[["spot_first", "spot_second"]].to_numpy()
    ]
    assert linked.select("known") == sorted(pairs["spot_second"])
    assert any("second study" in text for text in texts_of(tmp_path / "out/fold-changes.svg"))
    stored = second.differential.set_index("spot")["log2_fold_change"]
    np.testing.assert_allclose(
        link_studies(first, second).pairs["log2_fold_change_second"], stored[pairs["spot_second"]]
    )


@pytest.mark.parametrize("images", [1, 3])
def test_one_group_has_its_table_and_the_figures_that_need_no_contrast(sheet, tmp_path, images):
    run_study(sheet("file,group", *(f"control-{n + 1}.tif,all" for n in range(images))), tmp_path / "out", min_fold=2)
    study = Study.open(tmp_path / "out")
    assert list(study.results["spot"]) == list(study.spots["spot"])
    possible = {"map", "montage", "surface", *(["overlay", "heatmap", "pca"] if images > 1 else [])}
    for kind in KINDS:
        with nullcontext() if kind in possible else pytest.raises(SpotcoreError):
            study.plot(kind)


def test_a_dige_study_shows_ratios_to_its_standard(tmp_path):
    write_study(tmp_path, StudyPlan(3, 3, shape=(200, 240), spots=60, dige=True))
    run_study(tmp_path / "samples.csv", tmp_path / "out")
    study = Study.open(tmp_path / "out")
    treated = study.ratios[study.images["image"][study.images["group"] == "treated"]]
    np.testing.assert_allclose(study.results["mean_treated"], treated.mean(axis=1))
    assert "Ratio to the standard" in study.plot("montage").axes[0].texts[-1].get_text()
    assert sum(text.get_rotation() > 0 for text in study.plot("heatmap").axes[3].texts) == 6
    assert study.plot("power").legends
