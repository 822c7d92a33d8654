"""Checks a scan, and detects, fits and measures spots."""

from functools import cached_property
from pathlib import Path

import numpy as np

from spotcore.api.v1 import spot_model_pb2
from spotcore.autoencoder.reconstruct import autoencoder_measurer
from spotcore.client.backends import ServiceBackend
from spotcore.client.messages import check_rows
from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.gels.detect.network import NetworkDetector
from spotcore.gels.footprints.fit import fit_footprints
from spotcore.gels.footprints.learn import draw_footprints
from spotcore.gels.records import DEFAULT_MEASURER, Footprints
from spotcore.matching.warp import Warp
from spotcore.patches.fit import fit_spots
from spotcore.rpc.service import Call, Reply, Service
from spotcore.server.inference import configured_backend
from spotcore.server.settings import InferenceSettings
from spotcore.server.warming import small_gel
from spotcore.spots.detectors import DEFAULT_DETECTOR, DETECTORS, Detector
from spotcore.spots.measurers import Measurer
from spotcore.spots.models.profiles import MODELS
from spotcore.study.engine import Fused, ScanHandle
from spotcore.study.local_engine import fused_gel

# Slack scales how far a shape may move from where it was given; past these the fit is ill-conditioned.
LEAST_SLACK = 0.01
MOST_SLACK = 10


class SpotModel(Service):
    """Finds and measures the spots of one gel. spot_model.proto documents each RPC and field."""

    descriptor = spot_model_pb2.DESCRIPTOR.services_by_name["SpotModelService"]

    def warm(self) -> None:
        engine = self.resources.engine
        gel = small_gel()
        shapes = engine.detect(gel).shapes
        engine.measure(gel, shapes, DEFAULT_MEASURER)
        footprints = draw_footprints(shapes, gel.frame, gel.signal, gel.saturated)
        fit_footprints(fused_gel(gel), Warp.identity(gel.frame.scan_shape), footprints)
        for model in MODELS.working:
            fit_spots(gel.signal[None, :16, :16], model)

    def check_scan(self, call: Call, file: Path, colour: str | None = None) -> Reply:
        return {"check": self.resources.engine.check(file, colour)}

    def survey_scan(self, call: Call, scan: ScanHandle) -> Reply:
        return {"survey": self.resources.engine.survey(scan)}

    def detect_spots(
        self, call: Call, image: ScanHandle | Fused, measurer: str = DEFAULT_MEASURER, detector: str = DEFAULT_DETECTOR
    ) -> Reply:
        detection = self.resources.engine.detect(image, self._measurer(measurer), self._detector(detector))
        call.items = len(detection.spots)
        return {"detection": detection}

    def measure_spots(
        self,
        call: Call,
        image: ScanHandle | Fused,
        shapes: Array,
        measurer: str = DEFAULT_MEASURER,
        slack: Array | None = None,
    ) -> Reply:
        if slack is not None and (
            len(slack) != len(shapes) or not np.all((slack >= LEAST_SLACK) & (slack <= MOST_SLACK))
        ):
            cause = f"not one number from {LEAST_SLACK} to {MOST_SLACK} for each shape"
            raise InputError("slack", cause, "Correct it, or leave it out.")
        call.items = len(shapes)
        return {"measured": self.resources.engine.measure(image, shapes, self._measurer(measurer), slack)}

    def fit_footprints(
        self, call: Call, scan: ScanHandle, warp: Warp, footprints: Footprints, moves: Array | None = None
    ) -> Reply:
        call.items = len(footprints.boxes)
        if moves is not None and (moves.shape != (call.items, 4) or not np.isfinite(moves).all()):
            raise InputError("moves", "not four numbers for each footprint", "Correct them, or leave them out.")
        return {"fit": self.resources.engine.fit_footprints(scan, warp, footprints, moves)}

    def fit_spots(self, call: Call, patches: Array, model: str = "gaussian", masks: Array | None = None) -> Reply:
        check_rows("patches", call.count(patches))
        return {"fits": fit_spots(patches, model, masks)}

    def _measurer(self, name: str) -> str | Measurer:
        return self._autoencoder if name == "autoencoder" else name

    def _detector(self, name: str) -> Detector:
        """Only by a plugin's name: a caller cannot have the server open a folder."""
        return self._network if name == DEFAULT_DETECTOR else DETECTORS.load(name)

    @cached_property
    def _network(self) -> Detector:
        address = InferenceSettings.read().ae_inference
        return NetworkDetector(ServiceBackend(address).run_detector if address else None)

    @cached_property
    def _autoencoder(self) -> Measurer:
        settings = InferenceSettings.read()
        return autoencoder_measurer(
            ServiceBackend(settings.ae_inference) if settings.ae_inference else configured_backend(settings)
        )
