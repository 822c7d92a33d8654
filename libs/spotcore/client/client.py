"""The six services, in the library's own types. A client is also an engine for studies, tables and slides."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd

from spotcore.api.v1 import (
    common_pb2,
)
from spotcore.arrays.layout import Layout
from spotcore.arrays.records import DEFAULT_SEGMENTER, Slide, SlideFile
from spotcore.client.catalogue import find_method, service_methods
from spotcore.client.connection import Connection
from spotcore.client.provenance import Provenance
from spotcore.client.settings import ClientSettings
from spotcore.core.arrays import Array
from spotcore.core.errors import InputError, PluginError, misshapen
from spotcore.core.output import Location, whole_file, whole_folder
from spotcore.core.progress import Progress, silent
from spotcore.gels.records import DEFAULT_MEASURER, Detection, Measured
from spotcore.imaging.frame import Frame
from spotcore.matching.warp import NO_LANDMARKS, Warp
from spotcore.patches.records import SpotFits
from spotcore.scans.quality import ScanCheck
from spotcore.scans.stain import Response, Stain
from spotcore.stats.classification import Cohort, Discrimination, Method
from spotcore.stats.design import Design
from spotcore.stats.pca import Components
from spotcore.study.engine import Fused, ScanHandle, Survey, Warped
from spotcore.texture.svm import Svm

Result = TypeVar("Result")
ANY_SERVICE = ""  # the name of the address that serves all services without one of their own
LIST_PLUGINS = common_pb2.DESCRIPTOR.services_by_name["PluginService"].methods_by_name["ListPlugins"]


class Client:
    """``servers`` are 'HOST:PORT' for all services and 'NAME=HOST:PORT' for one. Commas separate replicas.

    ``settings`` come before the environment's: ``ca_file``, ``token_file``, ``deadline_seconds`` and the like.
    """

    def __init__(self, *servers: str, **settings: Any) -> None:
        own = ClientSettings.read(**settings)
        self._connections: dict[str, Connection] = {}
        self._provenance = Provenance()
        for server in servers:
            name, _, addresses = server.rpartition("=")
            if (name and name not in service_methods()) or name in self._connections:
                remedy = f"Choose from: {', '.join(service_methods())}."
                raise InputError(server, "it names no service, or one twice", remedy)
            self._connections[name] = Connection(addresses.split(","), own, self._provenance)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        for connection in self._connections.values():
            connection.close()

    def call(self, rpc: str, progress: Progress = silent, /, **fields: Any) -> dict[str, Any]:
        """Any RPC by its name. A path is uploaded; the reply has the fields that are set."""
        service, method = find_method(rpc)
        return self._connection(service).call(method, progress, **fields)

    def download(self, service: str, file: common_pb2.ObjectRef, path: Location, *, overwrite: bool = False) -> None:
        with whole_file(Path(path), overwrite=overwrite) as draft:
            draft.write_bytes(self._connection(service).read(file))

    def plugins(self, service: str = ANY_SERVICE) -> list[dict[str, str]]:
        return [
            {"package": "", "problem": "", **own} for own in self._connection(service).call(LIST_PLUGINS)["plugins"]
        ]

    def simulate(self, rpc: str, out: Location, progress: Progress = silent, /, **fields: Any) -> pd.DataFrame:
        """MakeGel, MakeStudy or MakeSlide: write its files to a new folder, and return the truth."""
        with whole_folder(Path(out)) as folder:
            reply = self.call(rpc, progress, **fields)
            for file in reply["files"]:
                self.download("synth", file, folder / Path(file.name).name)
        return pd.DataFrame(reply["truth"])

    def versions(self, measurer: str = "") -> dict[str, Any]:
        """What ``run.json`` records of the software. Ask when the work is done.

        Parameters
        ----------
        measurer
            The name of the run's measurer.

        Returns
        -------
        dict
            The version of each library here. ``services`` lists the same for each build of each service that has
            answered this client, and ``autoencoder`` names the model, if that is the measurer.

        Raises
        ------
        ServiceError
            If the run's gels were measured by different models.
        """
        names = {
            method.containing_service.name: name for name, methods in service_methods().items() for method in methods
        }
        return self._provenance.versions(names, measurer)

    def check_measurer(self, name: str) -> None:
        self._provenance.forget_models()
        if name != DEFAULT_MEASURER:
            known = [own["name"] for own in self.plugins("spot-model") if own["kind"] in ("measurers", "spot_models")]
            if name not in known:
                raise PluginError(name, "not a measurer", f"Choose from: {', '.join(known)}.")

    def check(self, path: Path, colour: str | None = None) -> ScanCheck:
        return self._one("CheckScan", ScanCheck, file=path, colour=colour)

    def survey(self, scan: ScanHandle) -> Survey:
        return self._one("SurveyScan", Survey, scan=scan)

    def detect(self, image: ScanHandle | Fused, measurer: str = DEFAULT_MEASURER) -> Detection:
        return self._one("DetectSpots", Detection, image=image, measurer=measurer)

    def measure(
        self, scan: ScanHandle | Fused, shapes: Array, measurer: str = DEFAULT_MEASURER, slack: Array | None = None
    ) -> Measured:
        return self._one("MeasureSpots", Measured, image=scan, shapes=shapes, measurer=measurer, slack=slack)

    def fit_spots(self, patches: Array, model: str = "gaussian", masks: Array | None = None) -> SpotFits:
        return self._one("FitSpots", SpotFits, patches=patches, model=model, masks=masks)

    def reconstruct_spots(self, patches: Array, *, background: bool = False) -> SpotFits:
        return self._one("ReconstructSpots", SpotFits, patches=patches, background=background)

    def predict_spots(self, patches: Array) -> pd.DataFrame:
        return self._one("PredictSpots", pd.DataFrame, patches=patches)

    def slide_stain(self, files: Sequence[SlideFile]) -> Stain | None:
        stain = self.call("CheckSlide", files=files).get("stain")
        return Stain(stain) if stain else None

    def measure_slide(
        self,
        files: Sequence[SlideFile],
        response: Response | None = None,
        layout: Layout | None = None,
        segmenter: str = DEFAULT_SEGMENTER,
    ) -> Slide:
        return self._one("MeasureSlide", Slide, files=files, response=response, layout=layout, segmenter=segmenter)

    def match(
        self, reference: Array, target: Array, method: str = "", settings: Mapping[str, object] | None = None
    ) -> pd.DataFrame:
        options = dict(settings or {})
        fields: dict[str, object] = {name: options.pop(name) for name in ("graph", "k") if name in options}
        with misshapen("settings", "Give numbers, text and lists.", cause="they cannot be sent"):
            fields["options_json"] = json.dumps(options) if options else None
        return self._one("MatchSpots", pd.DataFrame, reference=reference, target=target, method=method, **fields)

    def align(
        self,
        reference: ScanHandle | Fused,
        target: ScanHandle,
        start: Warp | None = None,
        landmarks: Array = NO_LANDMARKS,
    ) -> Warp:
        return self._one("AlignGels", Warp, reference=reference, target=target, start=start, landmarks=landmarks)

    def warp_image(self, scan: ScanHandle, warp: Warp, frame: Frame) -> Warped:
        return self._one("WarpImage", Warped, scan=scan, warp=warp, frame=frame)

    def texture_features(self, regions: Array, masks: Array | None = None, **settings: Any) -> pd.DataFrame:
        reply = self.call("ComputeTexture", regions=regions, masks=masks, **settings)
        return pd.DataFrame(reply["features"], columns=reply["names"])

    def score(self, regions: Array, model: Svm | None = None) -> Array:
        return np.asarray(self.call("ScoreRegions", regions=regions, model=model).get("probabilities", []))

    def principal_components(self, values: Array, count: int = 2, *, standardize: bool = False) -> Components:
        return self._one("FindComponents", Components, values=values, count=count, standardize=standardize)

    def discriminate(
        self, values: Array, cohort: Cohort, method: Method, progress: Progress = silent
    ) -> Discrimination:
        found: Discrimination = self.call("Classify", progress, values=values, **vars(cohort), **asdict(method))[
            "discrimination"
        ]
        return found

    def compare(self, log2_volumes: pd.DataFrame, design: Design) -> pd.DataFrame:
        values = log2_volumes.to_numpy(float)
        table = self._one(
            "Compare", pd.DataFrame, log2_volumes=values, samples=design.samples, **asdict(design.question)
        )
        return table.assign(spot=log2_volumes.index[table["spot"]])

    def _one(self, rpc: str, kind: type[Result], /, **fields: Any) -> Result:
        return next(value for value in self.call(rpc, **fields).values() if isinstance(value, kind))

    def _connection(self, service: str) -> Connection:
        if connection := self._connections.get(service) or self._connections.get(ANY_SERVICE):
            return connection
        raise InputError(
            service or "server", "it has no address", f"Give --server {service and f'{service}='}HOST:PORT."
        )
