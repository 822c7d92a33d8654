"""Every RPC gets a good request, spoilt in seeded ways. The answer may be no, but it is never a failure of ours."""

import os
import random
from contextlib import closing

import grpc
import numpy as np
import pytest
import tifffile
from google.protobuf.message_factory import GetMessageClass

import spotcore
from helpers import simulated_gel
from servers import Server, channel
from spotcore.api.v1 import common_pb2
from spotcore.arrays.records import SlideFile
from spotcore.client.catalogue import service_methods
from spotcore.client.client import LIST_PLUGINS
from spotcore.client.codec import encode
from spotcore.client.connection import OBJECTS, Connection
from spotcore.client.settings import ClientSettings
from spotcore.client.status import from_status
from spotcore.gels.footprints.learn import draw_footprints
from spotcore.scans.stain import Stain
from spotcore.study.engine import Fused, ScanHandle
from spotcore.synth.slide import SlidePlan, write_slide

METHODS = {method.name: (name, method) for name, methods in service_methods().items() for method in methods}
RPCS = {**{name: method for name, (_, method) in METHODS.items()}, **OBJECTS, "ListPlugins": LIST_PLUGINS}
RPCS.pop("SubmitStudy", None)  # each request that passed would start a study; test_study_service.py has its bad ones
ROUNDS = int(os.environ.get("SPOTCORE_TEST_ROUNDS", 40))
CLEAR = {"OK", "INVALID_ARGUMENT", "FAILED_PRECONDITION", "NOT_FOUND", "RESOURCE_EXHAUSTED"}
NUMBERS = [0.0, -1.0, 0.5, 3.0, 1e-300, 1e9, -1e300, np.nan, np.inf]
COUNTS = [0, -1, 1, 2, 3, 7, 2**31 - 1, 2**32 - 1, 2**62]
TEXTS = ["", " ", "nothing", "../x", "\0", "é" * 3000, "0" * 64, "a - b", "absorbing", "standard", "tpns", "outline"]


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("fuzzed"), max_message_mb=8, capacity=8) as server:
        yield server


@pytest.fixture(scope="module")
def good(own_server, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("good"), np.random.default_rng(0)
    tifffile.imwrite(gel := folder / "gel.tif", simulated_gel(shape=(150, 170), spots=60).image)
    write_slide(folder, SlidePlan(spots=(6, 6)))
    scan, patches, points = ScanHandle(gel, Stain.FLUORESCENT), rng.random((2, 20, 20)), rng.uniform(0, 99, (30, 2))
    files, plan, labels = [SlideFile(folder / "slide.tif")], {"width": 80, "height": 70, "spots": 5}, np.arange(12) % 2
    values = rng.normal(size=(12, 5))
    with (
        spotcore.Client(own_server.address) as client,
        closing(Connection([own_server.address], ClientSettings.read())) as objects,
    ):
        found, warp, frame = client.detect(scan), client.align(scan, scan), client.survey(scan).frame
        fused = Fused(frame, scan.read().signal, np.zeros(frame.shape, bool))
        footprints = draw_footprints(found.shapes, frame, fused.signal, fused.saturated)
        moves = np.zeros((len(found.shapes), 4))
        train = {
            "regions": found.regions[:24],
            "is_protein": np.arange(24) < 12,
            "gels": np.arange(24) % 2,
            "generations": 1,
        }
        classify = {"values": values, "labels": labels, "subjects": np.arange(12), "permutations": 3}
        fields = {
            "MakePatches": {"count": 2},
            "MakeGel": {"plan": plan},
            "MakeStudy": {"plan": plan, "gels_per_group": 1},
            "MakeSlide": {"blocks": [1, 1], "spots": [3, 3]},
            "CheckScan": {"file": gel},
            "SurveyScan": {"scan": scan},
            "DetectSpots": {"image": fused},
            "MeasureSpots": {"image": scan, "shapes": found.shapes, "slack": np.ones(len(found.shapes))},
            "FitFootprints": {"scan": scan, "warp": warp, "footprints": footprints, "moves": moves},
            "RunDetector": {"inputs": np.ones((1, 16, 32, 8), "f4")},
            "FitSpots": {"patches": patches, "masks": patches > 0.1},
            "ReconstructSpots": {"patches": patches},
            "PredictSpots": {"patches": patches},
            "RunNetwork": {"inputs": np.ones((1, 56, 56, 1), "f4")},
            "CheckSlide": {"files": files},
            "MeasureSlide": {"files": files, "layout": spotcore.read_layout(folder / "layout.gal"), "gpr": True},
            "MatchSpots": {"reference": points, "target": points + 1},
            "AlignGels": {"reference": fused, "target": scan, "start": warp, "landmarks": np.tile(points[:3], 2)},
            "MapPoints": {"warp": warp, "points": points},
            "WarpScan": {"scan": scan, "warp": warp},
            "WarpImage": {"scan": scan, "warp": warp, "frame": frame},
            "ComputeTexture": {"regions": patches, "masks": patches > 0.1},
            "TrainProteinModel": train,
            "ScoreRegions": {"regions": found.regions[:3], "model": client.call("TrainProteinModel", **train)["model"]},
            "FindComponents": {"values": values},
            "Classify": classify,
            "PredictClasses": {"values": values, "model": client.call("Classify", **classify)["discrimination"].model},
            "Compare": {"log2_volumes": values.T, "samples": {"group": list("ab" * 6), "batch": list("xxyy" * 3)}},
            "Upload": {"data": b"a"},
            "Download": {"object": gel},
            "HasObject": {"sha256": "0" * 64},
            "DeleteObject": {"sha256": "0" * 64},
            "ListPlugins": {},
        }
        return {name: encode(GetMessageClass(RPCS[name].input_type)(), fields[name], objects) for name in RPCS}


def spoil(message, rng):
    """Change one field, however deep."""
    if not (fields := list(message.DESCRIPTOR.fields)):
        return
    field = rng.choice([*fields, *(field for field, _ in message.ListFields())])
    own = getattr(message, field.name)
    if message.DESCRIPTOR.name == "Tensor" and rng.random() < 0.7:
        shape = (
            list(message.shape)
            if rng.random() < 0.5
            else [rng.choice([0, 1, 2, 12, 20]) for _ in range(rng.randrange(5))]
        )
        if 0 <= (size := np.prod(shape, dtype=float)) < 1e5 and min(shape, default=0) >= 0:
            values = (
                [rng.choice(NUMBERS)] * int(size)
                if rng.random() < 0.5
                else [rng.choice([rng.choice(NUMBERS), 1, 2]) for _ in range(int(size))]
            )
            message.CopyFrom(common_pb2.Tensor(shape=shape, values=values, type=rng.randrange(7)))
    elif rng.random() < 0.15:
        message.ClearField(field.name)
    elif field.message_type and field.message_type.GetOptions().map_entry:
        spoil(own[rng.choice([*sorted(own), "other"])], rng)
    elif field.message_type:
        spoil((rng.choice([*own, None]) or own.add()) if field.is_repeated else own, rng)
    else:
        kinds = {field.CPPTYPE_DOUBLE: NUMBERS, field.CPPTYPE_BOOL: [True, False], field.CPPTYPE_STRING: TEXTS}
        value = (
            rng.randbytes(rng.randrange(9))
            if field.type == field.TYPE_BYTES
            else rng.choice(kinds.get(field.cpp_type, COUNTS))
        )
        try:
            if not field.is_repeated:
                setattr(message, field.name, value)
            elif own and rng.random() < 0.5:
                own[rng.randrange(len(own))] = value
            else:
                own[:] = [value] * rng.choice([1, len(own), len(own), len(own) + 1])
        except ValueError:  # beyond the field's type
            spoil(message, rng)


def outcome(own, method, content):
    replies = own.unary_stream(f"/{method.containing_service.full_name}/{method.name}")(content, 60)
    try:
        list(replies)
    except grpc.RpcError as failure:
        return failure.code().name, str(from_status(failure, "bare"))
    return "OK", ""


@pytest.mark.parametrize("name", RPCS)
def test_spoilt_requests_get_a_clear_status(own_server, good, name):
    rng, method = random.Random(name), RPCS[name]
    with channel(own_server.address) as own:
        content = good[name].SerializeToString()
        assert outcome(own, method, content) == ("OK", "")
        assert outcome(own, method, bytes(9 * 2**20))[0] == "RESOURCE_EXHAUSTED"
        requests = [b"", b"\xff" * 9, content[: len(content) // 2]]
        for _ in range(ROUNDS):
            request = type(good[name]).FromString(content)
            for _ in range(rng.choice([1, 1, 2])):
                spoil(request, rng)
            requests.append(request.SerializeToString())
        for number, request in enumerate(requests):
            code, text = outcome(own, method, request)
            assert code in CLEAR, (
                number,
                text,
                [event["traceback"][-1500:] for event in own_server.events("failed")[-1:]],
            )
            assert not any(word in text for word in ("Traceback", "bare", str(own_server.log.parent)))
