import os
import pty
import re
import signal
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from helpers import assert_refused, spotcore_command, succeeds
from spotcore.synth.points import make_spot_lists


def test_help_loads_no_numerical_library():
    done = spotcore_command("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert all(command in done.stdout for command in ("demo", "study", "detect", "match"))
    assert not re.search(r"\b(numpy|numba|pandas)\b", done.stderr)


def test_demo_says_what_it_found(tmp_path):
    done = spotcore_command("demo", "--out", tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    found, planted = map(int, re.search(r"Found (\d+) of the (\d+) planted", done.stdout).groups())
    assert found > 0.8 * planted
    assert int(re.search(r"other hits: (\d+)", done.stdout)[1]) < 0.2 * found
    assert done.stdout.rstrip().endswith(str(tmp_path / "report.html"))
    assert (tmp_path / "report.html").is_file()
    assert_refused(spotcore_command("demo", "--out", tmp_path), "--overwrite")


def test_study_equals_the_library_even_when_freshly_compiled(simulated, analysed, tmp_path):
    fresh = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    done = spotcore_command("study", simulated[0] / "samples.csv", "--out", tmp_path / "out", env=fresh)
    assert "Stain: fluorescent" in done.stdout
    assert done.stdout.count("Compiling") == 1
    for path in (tmp_path / "cache").rglob("*"):
        path.chmod(0o555)
    assert "Compiling" not in succeeds("detect", simulated[0] / "control-1.tif", "--out", tmp_path / "s.csv", env=fresh)
    for name in ("measurements.csv", "differential.csv", "run.json", "report.html"):
        assert (tmp_path / "out" / name).read_bytes() == (analysed[1] / name).read_bytes()


def test_a_truncated_scan_gets_one_line_and_leaves_nothing(sheet, tmp_path):
    (tmp_path / "control-2.tif").write_bytes((tmp_path / "control-2.tif").read_bytes()[:9000])
    done = spotcore_command("study", sheet("file,group", "control-1.tif,a", "control-2.tif,b"), "--out", tmp_path / "o")
    assert_refused(done, "control-2.tif", "truncated", "again")
    assert not (tmp_path / "o").exists()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_terminal_shows_progress_and_a_stopped_run_harms_nothing(simulated, tmp_path, stop):
    (tmp_path / "spots.csv").write_text("earlier")
    screen, terminal = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "spotcore",
        "study",
        simulated[0] / "samples.csv",
        "--out",
        tmp_path,
        "--overwrite",
    ]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job passes on that it ignores Ctrl-C
    with subprocess.Popen(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}, preexec_fn=heed) as process:
        os.close(terminal)
        shown = b""
        while b"Aligning the gels" not in shown:
            shown += os.read(screen, 65536)
        process.send_signal(stop)
        assert process.wait() != 0
    os.close(screen)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"spots.csv": "earlier"}


def test_detect_writes_spots_and_an_overlay(simulated, tmp_path):
    scan = simulated[0] / "control-1.tif"
    assert (
        spotcore_command("detect", scan, "--out", tmp_path / "s.csv", "--overlay", tmp_path / "s.png").returncode == 0
    )
    assert 200 < len(pd.read_csv(tmp_path / "s.csv")) < 260
    with Image.open(tmp_path / "s.png") as picture:
        assert (np.abs(np.asarray(picture) - np.array([0xD5, 0x5E, 0])).max(axis=2) < 60).sum() > 5000
    assert_refused(spotcore_command("detect", scan, "--out", tmp_path / "s.csv"), "--overwrite")
    assert_refused(spotcore_command("detect", scan, "--out", scan, "--overwrite"), "also reads")
    assert_refused(spotcore_command("detect", scan, "--out", tmp_path / "t.csv", "--stain", "blue"), "absorbing")


def test_match_two_scans(simulated, tmp_path):
    folder, truth = simulated
    done = spotcore_command("match", folder / "control-1.tif", folder / "treated-1.tif", "--out", tmp_path / "p.csv")
    assert "upright" in done.stdout
    pairs = pd.read_csv(tmp_path / "p.csv")
    truth = truth.pivot(index="spot", columns="image", values=["x", "y"]).swaplevel(axis=1)
    truth = np.c_[truth["control-1"], truth["treated-1"]]
    gaps = np.abs(pairs[["x", "y", "target_x", "target_y"]].to_numpy()[:, None] - truth).max(axis=2)
    assert (np.nanmin(gaps, axis=1) < 2.5).sum() > max(175, 0.95 * len(pairs))
    assert (tmp_path / "p.png").is_file()


@pytest.mark.parametrize(
    ("alone", "options"), [(0, []), (0, ["--method", "frequency", "--graph", "delaunay"]), (1, [])]
)
def test_match_two_lists(tmp_path, alone, options):
    lists = make_spot_lists(np.random.default_rng(0), 40, alone=alone, jitter=0.01)
    for name, xy in (("a.csv", lists.reference), ("b.csv", lists.target)):
        pd.DataFrame(xy, columns=["X", "Y"]).to_csv(tmp_path / name, index=False, sep=";", decimal=",")
    done = spotcore_command("match", tmp_path / "a.csv", tmp_path / "b.csv", "--out", tmp_path / "p.csv", *options)
    assert lists.is_right(pd.read_csv(tmp_path / "p.csv")).sum() == 40 * (1 - alone)
    assert ("unrelated" in done.stdout) == bool(alone)


@pytest.mark.parametrize(
    ("words", "files"),
    [
        (["patches", "--count", 20, "--recipe", "paper"], ["patches/0000.npz"]),
        (["gel", "--spots", 20], ["gel.tif"]),
        (["study", "--gels", 1, "--spots", 10], ["samples.csv", "treated-1.tif"]),
    ],
)
def test_synth_writes_data_truth_and_a_contact_sheet(tmp_path, words, files):
    assert spotcore_command("synth", *words, "--out", tmp_path).returncode == 0
    assert all((tmp_path / name).is_file() for name in [*files, "contact-sheet.png"])
    assert len(pd.read_csv(tmp_path / "truth.csv")["volume"]) == 20


def test_study_reads_through_a_calibration(sheet, tmp_path):
    (tmp_path / "wedge.csv").write_text("stored,signal\n0,0\n65535,131070\n")
    samples = sheet("file,group", "control-1.tif,a", "treated-1.tif,b")
    volumes = []
    for name, options in (("plain", []), ("doubled", ["--calibration", tmp_path / "wedge.csv"])):
        done = spotcore_command("study", samples, "--out", tmp_path / name, *options)
        volumes.append(pd.read_csv(tmp_path / name / "measurements.csv")["volume"].sum())
    assert "Stain: calibrated" in done.stdout
    assert volumes[1] == pytest.approx(2 * volumes[0], rel=0.01)


def test_match_takes_landmarks(simulated, tmp_path):
    scans = [simulated[0] / "control-1.tif"] * 2
    words = ["match", *scans, "--out", tmp_path / "p.csv", "--landmarks", tmp_path / "l.csv"]
    (tmp_path / "l.csv").write_text("x,y,target_x,target_y\n100,100,100,100\n101,100,300,300\n")
    assert_refused(spotcore_command(*words), "contradict")
    (tmp_path / "l.csv").write_text("x,y,target_x,target_y\n100,100,100,100\n")
    assert spotcore_command(*words).returncode == 0
    pairs = pd.read_csv(tmp_path / "p.csv")
    assert len(pairs) > 150
    assert (pairs["reference"] == pairs["target"]).all()
