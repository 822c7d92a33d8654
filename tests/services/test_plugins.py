import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image

import spotcore
from helpers import ROOT, assert_refused, spotcore_command, succeeds
from servers import Server
from spotcore import conformance
from spotcore.core.plugins import Registry, list_plugins
from spotcore.rpc.service import Resources
from spotcore.storage.settings import StoreSettings
from spotcore.storage.store import ObjectStore

BUILT_IN = [(row["kind"], row["name"]) for row in list_plugins() if row["name"] != "tf-serving"]
BIO_RAD = {"quantity-one": "test1.1sc", "image-lab": "*.scn"}


@pytest.mark.parametrize(("kind", "name"), BUILT_IN)
def test_built_in_plugins_conform(kind, name, request, tmp_path):
    options, more = {}, []
    if kind == "services":
        options["resources"] = Resources(ObjectStore(StoreSettings.read(store_folder=tmp_path)))
    elif name == "service":
        options["address"] = request.getfixturevalue("server").address
    elif name in BIO_RAD:
        more = [min(request.getfixturevalue("real_data").glob(f"formats/**/{BIO_RAD[name]}"))]
    elif kind == "scan_readers":
        more, pixels = [tmp_path / "scan"], np.arange(600, dtype="u2").reshape(20, 30)
        tifffile.imwrite(more[0], pixels) if name == "tiff" else Image.fromarray(pixels).save(more[0], "PNG")
    getattr(conformance, f"check_{kind.removesuffix('s')}")(Registry(kind).load(name, **options), *more)


def test_the_suite_fails_a_matcher_that_pairs_by_row():
    class ByRow:
        def match(self, reference, target):
            return np.arange(len(reference)), np.arange(len(reference)), np.ones(len(reference))

    with pytest.raises(AssertionError, match="nine in ten"):
        conformance.check_matcher(ByRow())


def test_the_example_plugin_works_everywhere_beside_a_broken_one(tmp_path):
    site = tmp_path / "site"
    install = "pip", "install", "--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", site
    subprocess.run([sys.executable, "-m", *install, ROOT / "examples/plugin"], check=True)
    (broken := site / "broken-1.dist-info").mkdir()
    (broken / "METADATA").write_text("Name: broken\nVersion: 1\n")
    (broken / "entry_points.txt").write_text(
        "".join(f"[spotcore.{kind}]\nbroken = absent:It\n" for kind in ("matchers", "services"))
    )
    env = {"PYTHONPATH": os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))}
    own_test = "import runpy, sys; runpy.run_path(sys.argv[1])['test_it_is_a_matcher']()"
    subprocess.run([sys.executable, "-c", own_test, ROOT / "examples/plugin/test_nearest.py"], env=env, check=True)

    points = pd.DataFrame(np.random.default_rng(0).uniform(0, 900, (50, 2)), columns=["x", "y"])
    points.to_csv(tmp_path / "a.csv"), (points[::-1] + 0.2).to_csv(tmp_path / "b.csv")
    words = "match", tmp_path / "a.csv", tmp_path / "b.csv", "--overwrite", "--out", tmp_path / "pairs.csv", "--method"
    with Server(tmp_path, env=env) as server, spotcore.Client(server.address) as client:
        assert server.events("left out", service="broken")
        assert {own["name"] for own in client.plugins() if own["problem"]} == {"broken"}
        for way in ({"env": env}, {}):
            remote = [] if way else ["--server", server.address]
            listed = succeeds("plugins", *remote, **way)
            assert "spotcore-nearest" in listed and listed.count("FAILS TO LOAD") == 2
            succeeds(*words, "nearest", *remote, **way)
            assert list(pd.read_csv(tmp_path / "pairs.csv").eval("reference + target")) == [49] * 50
            assert_refused(spotcore_command(*words, "broken", *remote, **way), "broken", "absent")
