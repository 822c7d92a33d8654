"""The protos, and what a caller gets who has nothing else."""

import base64
import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import tifffile

from helpers import ROOT, program
from servers import Server
from spotcore.core.files import pieces_of


def buf(*words):
    return subprocess.run([program("buf"), *map(str, words)], capture_output=True, text=True)


def test_the_protos_are_clean_and_break_no_release(tmp_path):
    against = "--against", ROOT / "protos/released.binpb"
    for done in (buf("lint", ROOT / "protos"), buf("breaking", ROOT / "protos", *against)):
        assert done.returncode == 0, done.stdout + done.stderr
    broken = shutil.copytree(ROOT / "protos", tmp_path / "protos") / "spotcore/api/v1/common.proto"
    broken.write_text(broken.read_text().replace("bool present = 1", "string present = 1"))
    assert "present" in buf("breaking", tmp_path / "protos", *against).stdout


def test_the_stubs_are_current(tmp_path):
    outs = [f"--{kind}_out={tmp_path}" for kind in ("python", "pyi", "grpc_python")]
    protos = [path.relative_to(ROOT) for path in ROOT.glob("protos/**/*.proto")]
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-Iprotos", *outs, *protos], cwd=ROOT, check=True)
    fresh, kept = (
        {path.name: path.read_text() for path in root.glob("spotcore/api/v1/*_pb2*")}
        for root in (tmp_path, ROOT / "libs")
    )
    assert len(fresh) == 24
    assert fresh == kept, "run make stubs"


def test_grpcurl_aligns_two_30_mb_tiffs_on_the_matcher_alone(simulated, tmp_path):
    def grpcurl(method, *messages):
        command = [program("grpcurl"), "-plaintext", "-d", "@", server.address, f"spotcore.api.v1.{method}"]
        done = subprocess.run(command, input="".join(map(json.dumps, messages)), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def upload(name):
        large = cv2.resize(
            tifffile.imread(simulated[0] / f"{name}.tif"), None, fx=10, fy=10, interpolation=cv2.INTER_CUBIC
        )
        tifffile.imwrite(
            path := tmp_path / "large.tif", large + np.random.default_rng(0).integers(0, 60, large.shape, "u2")
        )
        assert path.stat().st_size > 30e6
        return grpcurl("ObjectService/Upload", *({"data": base64.b64encode(own).decode()} for own in pieces_of(path)))[
            "object"
        ]

    first, second = (
        simulated[1].query("image == @name").set_index("spot")[["x", "y"]] * 10 + 4.5
        for name in ["control-1", "treated-1"]
    )
    first, second = first.align(second, "inner")
    with Server(tmp_path, "matcher") as server:
        request = {"reference": {"scan": {"file": upload("control-1")}}, "target": {"file": upload("treated-1")}}
        warp = grpcurl("MatcherService/AlignGels", request)["warp"]
        moved = grpcurl("MatcherService/MapPoints", {"warp": warp, "points": first.to_dict("list")})["points"]
    assert np.median(np.hypot(moved["x"] - second["x"], moved["y"] - second["y"])) < 5
