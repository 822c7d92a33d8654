import filecmp
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from matplotlib.path import Path as Line

from spotcore.report.figures.style import styled
from spotcore.synth.gel import Conditions, make_gel
from spotcore.synth.proteome import make_proteome

ROOT = Path(__file__).parents[1]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
CLEAN = Conditions(distortion=0, jitter=0, streaks=0, dust=0, fibres=0)


def simulated_gel(seed=0, *, shape=(360, 420), spots=220, sigma=2.6, conditions=None):
    rng = np.random.default_rng(seed)
    return make_gel(rng, make_proteome(rng, shape=shape, spots=spots, sigma=sigma), conditions=conditions)


def draw_gaussians(shape, rows, *, ground=1000.0, noise=10.0, seed=0):
    """Rows are x, y, peak, sigma. Independent of both the simulator and the fitted shape."""
    y, x = np.indices(shape)
    image = ground + np.random.default_rng(seed).normal(0, noise, shape)
    for centre_x, centre_y, peak, sigma in rows:
        image += peak * np.exp(-((x - centre_x) ** 2 + (y - centre_y) ** 2) / (2 * sigma**2))
    return image


def nearest_row(table, x, y):
    distance = np.hypot(table["x"] - x, table["y"] - y)
    return table.loc[distance.idxmin()], distance.min()


def spotcore_command(*words, env=None, **options):
    command = [sys.executable, "-m", "spotcore", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, env={**os.environ, **(env or {})}, **options)


def assert_refused(done, *words):
    assert done.returncode == 2, done.stdout + done.stderr
    assert len(done.stderr.splitlines()) == 1, done.stderr
    for word in words:
        assert word in done.stderr


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def run_r(folder, script):
    """What the script prints, as a table."""
    if subprocess.run([program("Rscript"), "-e", "library(limma)"], capture_output=True).returncode:
        pytest.skip("limma is not installed")
    (folder / "script.R").write_text(f"suppressMessages(library(limma))\n{script}")
    done = subprocess.run(["Rscript", "script.R"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout))


def succeeds(*words, **options):
    done = spotcore_command(*words, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_same_tables(folder, expected):
    names = sorted(path.name for path in expected.glob("*.csv"))
    assert names
    for name in names:
        assert filecmp.cmp(folder / name, expected / name, shallow=False), name


def tf_serving_commands():
    """The stand-in; and the real server, where it is installed."""
    real = [["tensorflow_model_server"]] if shutil.which("tensorflow_model_server") else []
    return [[sys.executable, ROOT / "tests/tf_serving_stand_in.py"], *real]


def rendered(folder):
    """A kustomization's objects, by kind and name."""
    text = subprocess.run([program("kubectl"), "kustomize", folder], capture_output=True, check=True).stdout
    return {(own["kind"], own["metadata"]["name"]): own for own in yaml.safe_load_all(text)}


def assert_labels_are_clear(axes, marks=()):
    """As matplotlib itself measures them: no text covers another or a mark, leaves the figure, or lies on a leader."""
    figure = axes.figure
    with styled():
        boxes = [text.get_window_extent() for text in axes.texts if text.get_text()]
    leaders = [line for lines in axes.collections if lines.get_gid() == "leaders" for line in lines.get_segments()]
    leaders = [Line(axes.transData.transform(line)) for line in leaders]
    for box in boxes:
        inner = box.padded(-0.5 * figure.dpi / 72)
        assert inner.count_overlaps([*boxes, *marks]) == 1
        assert figure.bbox.contains(*box.min)
        assert figure.bbox.contains(*box.max)
        assert [line for line in leaders if line.intersects_bbox(inner, filled=False)] == [], box
