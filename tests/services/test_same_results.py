"""Whatever goes through the services comes out as it does in-process."""

import numpy as np
import pandas as pd
import pytest
import tifffile

import spotcore
from helpers import assert_refused, assert_same_tables, spotcore_command, succeeds
from spotcore.core.errors import AlignmentError, DesignError, ScanError
from spotcore.scans.stain import Stain
from spotcore.study.engine import ScanHandle
from spotcore.synth.patches import make_patches
from spotcore.synth.slide import SlidePlan, write_slide


def both_ways(server, tmp_path, *words, out=""):
    for name, more in (("local", []), ("served", ["--server", server.address])):
        succeeds(*words, "--out", tmp_path / name / out, *more)
    assert_same_tables(tmp_path / "served", tmp_path / "local")


def test_study(server, simulated, analysed, tmp_path):
    named = [f"--server={name}={server.address}" for name in ("spot-model", "matcher", "classifier")]
    succeeds("study", simulated[0] / "samples.csv", "--out", tmp_path, *named)
    assert_same_tables(tmp_path, analysed[1])
    assert server.metric("spotcore_items_total", rpc_method="FitFootprints") >= len(analysed[0].measurements)


def test_detect(server, simulated, tmp_path):
    both_ways(server, tmp_path, "detect", simulated[0] / "control-1.tif", "--measurer", "autoencoder", out="spots.csv")


def test_match(server, simulated, tmp_path):
    both_ways(
        server, tmp_path, "match", simulated[0] / "control-1.tif", simulated[0] / "treated-1.tif", out="pairs.csv"
    )


def test_array(server, tmp_path):
    write_slide(tmp_path, SlidePlan(3, (1, 2), (8, 9), channels=2))
    both_ways(server, tmp_path, "array", tmp_path / "slide.tif", "--layout", tmp_path / "layout.gal")


@pytest.mark.parametrize("words", [["compare"], ["classify", "--permutations", "50"]], ids=["compare", "classify"])
def test_tables(server, analysed, tmp_path, words):
    both_ways(server, tmp_path, *words, analysed[1])


def test_patches(client):
    made, reply = make_patches(5, range(3, 203)), client.call("MakePatches", seed=5, first=3, count=200)
    np.testing.assert_array_equal(reply["inputs"], made.inputs)
    for name in ("fit_spots", "reconstruct_spots"):
        served, local = (getattr(owner, name)(made.inputs) for owner in (client, spotcore))
        np.testing.assert_array_equal(served.images, local.images)
        pd.testing.assert_frame_equal(served.flags, local.flags, check_like=True)
    pd.testing.assert_frame_equal(client.texture_features(made.inputs), spotcore.texture_features(made.inputs))


def test_a_large_reply_comes_by_reference(client, server):
    before = server.metric("spotcore_calls_total", rpc_method="Download")
    assert client.call("MakePatches", count=1400)["inputs"].shape == (1400, 56, 56)
    assert server.metric("spotcore_calls_total", rpc_method="Download") > before


def test_long_work_reports_progress(client, tmp_path):
    news, plan = [], {"width": 120, "height": 100, "spots": 20}
    truth = client.simulate("MakeStudy", tmp_path, lambda *own: news.append(own), plan=plan, gels_per_group=2)
    assert [done for _, done, _ in news] == [0, 1, 2, 3, 4]
    assert set(truth["image"]) == {path.stem for path in tmp_path.glob("*.tif")}


def test_errors_keep_their_kind_and_the_callers_file_name(client, server, simulated, tmp_path):
    (cut := tmp_path / "cut ü.tif").write_bytes((simulated[0] / "control-1.tif").read_bytes()[:9000])
    with pytest.raises(ScanError, match=r"cut ü\.tif.*truncated") as caught:
        client.check(cut)
    assert "objects" not in str(caught.value)
    assert_refused(
        spotcore_command("detect", cut, "--out", tmp_path / "s.csv", "--server", server.address), "truncated"
    )
    tifffile.imwrite(blank := tmp_path / "blank.tif", np.random.default_rng(0).poisson(900, (200, 200)).astype("u2"))
    with pytest.raises(AlignmentError, match=r"blank\.tif"):
        client.align(*(ScanHandle(path, Stain.FLUORESCENT) for path in (simulated[0] / "control-1.tif", blank)))
    with pytest.raises(DesignError, match="batch"):
        client.call("Compare", log2_volumes=np.ones((3, 4)), samples={"group": list("aabb"), "batch": list("xxyy")})
