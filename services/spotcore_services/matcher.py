"""Matches spot lists, aligns gels, and maps points and images through a warp."""

import json

import tifffile

from spotcore.api.v1 import matcher_pb2
from spotcore.core.arrays import Array
from spotcore.core.errors import InputError, misshapen
from spotcore.gels.align import align_gels
from spotcore.imaging.frame import Frame
from spotcore.matching.match import DEFAULT_METHOD, MATCHERS, match_spots
from spotcore.matching.warp import NO_LANDMARKS, Warp
from spotcore.rpc.service import Call, Reply, Service
from spotcore.server.warming import small_gel, small_points
from spotcore.study.engine import Fused, ScanHandle


class Matcher(Service):
    """Relates two gels. matcher.proto documents each RPC and field."""

    descriptor = matcher_pb2.DESCRIPTOR.services_by_name["MatcherService"]

    def warm(self) -> None:
        align_gels(small_gel().signal, small_gel().signal[3:, 2:])
        for method in {DEFAULT_METHOD, "tpns", "frequency"} & set(MATCHERS.working):
            match_spots(small_points(), small_points() + 1, method)

    def match_spots(
        self,
        call: Call,
        reference: Array,
        target: Array,
        method: str = DEFAULT_METHOD,
        options_json: str = "{}",
        **settings: object,
    ) -> Reply:
        call.count(reference)
        with misshapen("options_json", "Give a JSON object.", cause="it cannot be read"):
            options = json.loads(options_json) | settings
        if taken := {"reference_xy", "target_xy", "method"} & set(options):
            raise InputError(method, f"it has no option {min(taken)!r}", "Leave the option out.")
        return {"pairs": match_spots(reference, target, method, **options)}

    def align_gels(
        self,
        call: Call,
        reference: ScanHandle | Fused,
        target: ScanHandle,
        start: Warp | None = None,
        landmarks: Array = NO_LANDMARKS,
    ) -> Reply:
        return {"warp": self.resources.engine.align(reference, target, start, landmarks)}

    def map_points(self, call: Call, warp: Warp, points: Array, inverse: bool = False) -> Reply:
        call.count(points)
        moved = warp.inverse(points) if inverse else warp(points)
        return {"points": moved, "confidences": warp.confidence(moved if inverse else points)}

    def warp_scan(self, call: Call, scan: ScanHandle, warp: Warp) -> Reply:
        tifffile.imwrite(call.folder / "warped.tif", warp.image(scan.read().signal))
        return {"file": call.folder / "warped.tif"}

    def warp_image(self, call: Call, scan: ScanHandle, warp: Warp, frame: Frame) -> Reply:
        return {"warped": self.resources.engine.warp_image(scan, warp, frame)}
