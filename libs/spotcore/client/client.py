"""The client of all services. It is also an engine for studies, tables and slides."""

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
from spotcore.arrays.records import DEFAULT_SEGMENTER, GridGuide, Slide, SlideFile
from spotcore.client.catalogue import find_method, service_methods
from spotcore.client.connection import Connection
from spotcore.client.provenance import Provenance
from spotcore.client.settings import ClientSettings
from spotcore.client.studies import Studies
from spotcore.core.arrays import Array
from spotcore.core.errors import InputError, PluginError, misshapen
from spotcore.core.output import Location, whole_file, whole_folder
from spotcore.core.progress import Progress, silent
from spotcore.gels.records import DEFAULT_MEASURER, Detection, FootprintFit, Footprints, Measured
from spotcore.imaging.frame import Frame
from spotcore.matching.warp import NO_LANDMARKS, Warp
from spotcore.patches.records import SpotFits
from spotcore.scans.quality import ScanCheck
from spotcore.scans.stain import Response, Stain
from spotcore.spots.detectors import DEFAULT_DETECTOR
from spotcore.stats.classification import Cohort, Discrimination, Method
from spotcore.stats.design import Design
from spotcore.stats.pca import Components
from spotcore.study.engine import Fused, ScanHandle, Survey, Warped
from spotcore.texture.svm import Svm

Result = TypeVar("Result")
ANY_SERVICE = ""  # the name of the address that serves all services without one of their own
LIST_PLUGINS = common_pb2.DESCRIPTOR.services_by_name["PluginService"].methods_by_name["ListPlugins"]


class Client:
    """Calls gRPC services, taking and returning the library's own types and raising its errors.

    Pass it as ``engine=`` to have the services do the work of a study. It connects on the first call, and retries
    while a service is busy or away. Use it in a ``with`` block, or call `close`.

    Parameters
    ----------
    *servers : str
        'HOST:PORT' for all services, or 'NAME=HOST:PORT' for one, which may be a plugin. Commas separate replicas.
    **settings
        Such as ``ca_file``, ``token_file`` and ``deadline_seconds``. They come before the ``SPOTCORE_`` environment
        variables of the same names.

    Raises
    ------
    InputError
        If an address or a setting cannot be used, or a service is unknown or named twice.

    Examples
    --------
    >>> import spotcore
    >>> with spotcore.Client("matcher=127.0.0.1:50051") as client:
    ...     client.call("MakePatches", count=1)
    Traceback (most recent call last):
    spotcore.core.errors.InputError: synth: it has no address. Give --server synth=HOST:PORT.
    """

    def __init__(self, *servers: str, **settings: Any) -> None:
        client_settings = ClientSettings.read(**settings)
        self._connections: dict[str, Connection] = {}
        self._provenance = Provenance()
        for server in servers:
            name, _, addresses = server.rpartition("=")
            if (name and name not in service_methods()) or name in self._connections:
                remedy = f"Choose from: {', '.join(service_methods())}."
                raise InputError(server, "it names no service, or one twice", remedy)
            self._connections[name] = Connection(addresses.split(","), client_settings, self._provenance)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        """Close every connection."""
        for connection in self._connections.values():
            connection.close()

    def call(self, rpc: str, progress: Progress = silent, /, **fields: Any) -> dict[str, Any]:
        """Call any RPC of any installed service.

        Parameters
        ----------
        rpc
            Its name, such as 'MakePatches'; or 'SERVICE/Rpc' if several services have it.
        progress
            Told the stage, the items done and their number, if the RPC streams them.
        **fields
            The request's fields. A `pathlib.Path` is uploaded, once.

        Returns
        -------
        dict
            The reply's fields that are set: protobuf leaves out a plain zero or an empty list.

        Raises
        ------
        SpotcoreError
            The service's own error; `InputError` for an unknown RPC or field; `ServiceError` if nothing answers.
        """
        service, method = find_method(rpc)
        return self._connection(service).call(method, progress, **fields)

    def download(self, service: str, file: common_pb2.ObjectRef, path: Location, *, overwrite: bool = False) -> None:
        """Save a file that a reply refers to.

        Parameters
        ----------
        service, file
            The name of the service that replied, and the reference in its reply.
        path, overwrite
            Where to save it, and whether a file there may be replaced.
        """
        with whole_file(Path(path), overwrite=overwrite) as draft:
            draft.write_bytes(self._connection(service).read(file))

    def studies(self) -> Studies:
        """The study service: ``submit`` a sheet, ``fetch`` its results, and ``get``, ``cancel`` or ``delete`` a run."""
        return Studies(self._connection("study"))

    def plugins(self, service: str = ANY_SERVICE) -> list[dict[str, str]]:
        """The ``kind``, ``name``, ``package`` and ``problem`` of each plugin where ``service`` runs."""
        return [
            {"package": "", "problem": "", **row} for row in self._connection(service).call(LIST_PLUGINS)["plugins"]
        ]

    def simulate(self, rpc: str, out: Location, progress: Progress = silent, /, **fields: Any) -> pd.DataFrame:
        """Have the synth service simulate scans, and save them.

        Parameters
        ----------
        rpc
            'MakeGel', 'MakeStudy' or 'MakeSlide'.
        out
            A new or empty folder for the files.
        progress, **fields
            As for `call`.

        Returns
        -------
        pandas.DataFrame
            The truth: a row for each spot on each scan.
        """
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
        """Begin a run: raise `PluginError` unless the spot-model service has this measurer."""
        self._provenance.forget_models()
        if name != DEFAULT_MEASURER:
            known = [row["name"] for row in self.plugins("spot-model") if row["kind"] in ("measurers", "spot_models")]
            if name not in known:
                raise PluginError(name, "not a measurer", f"Choose from: {', '.join(known)}.")

    def check(self, path: Path, colour: str | None = None) -> ScanCheck:
        """A scan's quality figures and likely stain, read in one ``colour`` or in all that show the stain."""
        return self._result("CheckScan", ScanCheck, file=path, colour=colour)

    def survey(self, scan: ScanHandle) -> Survey:
        """The size of a scan's spots and of its noise."""
        return self._result("SurveyScan", Survey, scan=scan)

    def detect(
        self, image: ScanHandle | Fused, measurer: str = DEFAULT_MEASURER, detector: str = DEFAULT_DETECTOR
    ) -> Detection:
        """Find the spots of a scan or a fused image, and take their volumes with the named ``measurer``."""
        return self._result("DetectSpots", Detection, image=image, measurer=measurer, detector=detector)

    def measure(
        self, scan: ScanHandle | Fused, shapes: Array, measurer: str = DEFAULT_MEASURER, slack: Array | None = None
    ) -> Measured:
        """Take the volumes of given ``shapes``, a row for each spot. ``slack`` scales how far each may move."""
        return self._result("MeasureSpots", Measured, image=scan, shapes=shapes, measurer=measurer, slack=slack)

    def fit_footprints(
        self, scan: ScanHandle, warp: Warp, footprints: Footprints, moves: Array | None = None
    ) -> FootprintFit:
        """The amounts of a study's ``footprints`` on one scan. ``moves`` fixes each spot's shift and widening."""
        return self._result("FitFootprints", FootprintFit, scan=scan, warp=warp, footprints=footprints, moves=moves)

    def fit_spots(self, patches: Array, model: str = "gaussian", masks: Array | None = None) -> SpotFits:
        """As `spotcore.fit_spots`, on (n, height, width) patches."""
        return self._result("FitSpots", SpotFits, patches=patches, model=model, masks=masks)

    def reconstruct_spots(self, patches: Array, *, background: bool = False) -> SpotFits:
        """As `spotcore.reconstruct_spots`, on (n, height, width) patches."""
        return self._result("ReconstructSpots", SpotFits, patches=patches, background=background)

    def predict_spots(self, patches: Array) -> pd.DataFrame:
        """As `spotcore.predict_spots`, on (n, height, width) patches."""
        return self._result("PredictSpots", pd.DataFrame, patches=patches)

    def slide_stain(self, files: Sequence[SlideFile]) -> Stain | None:
        """The stain that a slide's files suggest, or None if they do not say."""
        stain = self.call("CheckSlide", files=files).get("stain")
        return Stain(stain) if stain else None

    def measure_slide(
        self,
        files: Sequence[SlideFile],
        response: Response | None = None,
        layout: Layout | None = None,
        segmenter: str = DEFAULT_SEGMENTER,
        guide: GridGuide | None = None,
    ) -> Slide:
        """As `spotcore.measure_slide`, on the files of one slide."""
        return self._result(
            "MeasureSlide", Slide, files=files, response=response, layout=layout, segmenter=segmenter, guide=guide
        )

    def match(
        self, reference: Array, target: Array, method: str = "", settings: Mapping[str, object] | None = None
    ) -> pd.DataFrame:
        """As `spotcore.match_spots`, on (n, 2) positions. ``settings`` are the matcher's options, sent as JSON."""
        options = dict(settings or {})
        fields: dict[str, object] = {name: options.pop(name) for name in ("graph", "k") if name in options}
        with misshapen("settings", "Give numbers, text and lists.", cause="they cannot be sent"):
            fields["options_json"] = json.dumps(options) if options else None
        return self._result("MatchSpots", pd.DataFrame, reference=reference, target=target, method=method, **fields)

    def align(
        self,
        reference: ScanHandle | Fused,
        target: ScanHandle,
        start: Warp | None = None,
        landmarks: Array = NO_LANDMARKS,
    ) -> Warp:
        """The warp from ``reference`` to ``target``. ``landmarks`` are rows of x, y, target x and target y, in px."""
        return self._result("AlignGels", Warp, reference=reference, target=target, start=start, landmarks=landmarks)

    def warp_image(self, scan: ScanHandle, warp: Warp, frame: Frame) -> Warped:
        """A scan resampled through ``warp`` onto the pixels of ``frame``."""
        return self._result("WarpImage", Warped, scan=scan, warp=warp, frame=frame)

    def texture_features(self, regions: Array, masks: Array | None = None, **settings: Any) -> pd.DataFrame:
        """As `spotcore.texture_features`, on (n, height, width) regions."""
        reply = self.call("ComputeTexture", regions=regions, masks=masks, **settings)
        return pd.DataFrame(reply["features"], columns=reply["names"])

    def score(self, regions: Array, model: Svm | None = None) -> Array:
        """The probability that each of (n, 2, height, width) regions is protein, by ``model`` or the shipped one."""
        return np.asarray(self.call("ScoreRegions", regions=regions, model=model).get("probabilities", []))

    def principal_components(self, values: Array, count: int = 2, *, standardize: bool = False) -> Components:
        """The first ``count`` components of (samples, variables) ``values``, scaled if ``standardize``."""
        return self._result("FindComponents", Components, values=values, count=count, standardize=standardize)

    def discriminate(
        self, values: Array, cohort: Cohort, method: Method, progress: Progress = silent
    ) -> Discrimination:
        """How well ``method`` tells the cohort's groups apart by (samples, variables) ``values``, held out."""
        reply = self.call("Classify", progress, values=values, **vars(cohort), **asdict(method))
        discrimination: Discrimination = reply["discrimination"]
        return discrimination

    def compare(self, log2_volumes: pd.DataFrame, design: Design) -> pd.DataFrame:
        """Moderated tests of (spots, samples) normalised log2 volumes: a row for each spot and contrast."""
        values = log2_volumes.to_numpy(float)
        table = self._result(
            "Compare", pd.DataFrame, log2_volumes=values, samples=design.samples, **asdict(design.question)
        )
        return table.assign(spot=log2_volumes.index[table["spot"]])

    def _result(self, rpc: str, kind: type[Result], /, **fields: Any) -> Result:
        """The one field of the reply that is of this type."""
        return next(value for value in self.call(rpc, **fields).values() if isinstance(value, kind))

    def _connection(self, service: str) -> Connection:
        if connection := self._connections.get(service) or self._connections.get(ANY_SERVICE):
            return connection
        option = f"{service}=HOST:PORT" if service else "HOST:PORT"
        raise InputError(service or "server", "it has no address", f"Give --server {option}.")
