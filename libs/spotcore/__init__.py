"""Unattended analysis of 2-D gel scans. Names load on first use, so importing the package is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spotcore.arrays.layout import Layout as Layout
    from spotcore.arrays.layout import read_layout as read_layout
    from spotcore.arrays.slide import measure_slide as measure_slide
    from spotcore.autoencoder.reconstruct import predict_spots as predict_spots
    from spotcore.autoencoder.reconstruct import reconstruct_spots as reconstruct_spots
    from spotcore.client.client import Client as Client
    from spotcore.core.errors import SpotcoreError as SpotcoreError
    from spotcore.gels.align import align_gels as align_gels
    from spotcore.gels.detect.spots import detect_spots as detect_spots
    from spotcore.matching.match import match_spots as match_spots
    from spotcore.matching.warp import Warp as Warp
    from spotcore.patches.fit import fit_spots as fit_spots
    from spotcore.patches.records import SpotFits as SpotFits
    from spotcore.scans.scan import Scan as Scan
    from spotcore.scans.scan import read_scan as read_scan
    from spotcore.study.outputs.results import Study as Study
    from spotcore.study.run import run_study as run_study
    from spotcore.texture.estimator import GeneticSVC as GeneticSVC
    from spotcore.texture.features import texture_features as texture_features
    from spotcore.workflows.classify import classify_table as classify_table
    from spotcore.workflows.compare import compare_table as compare_table
    from spotcore.workflows.coverage import antibody_coverage as antibody_coverage
    from spotcore.workflows.pick import pick_spots as pick_spots
    from spotcore.workflows.predict import predict_table as predict_table
    from spotcore.workflows.slides.run import run_arrays as run_arrays

_HOMES = {
    "Scan": "scans.scan",
    "SpotFits": "patches.records",
    "SpotcoreError": "core.errors",
    "Study": "study.outputs.results",
    "Warp": "matching.warp",
    "align_gels": "gels.align",
    "GeneticSVC": "texture.estimator",
    "classify_table": "workflows.classify",
    "compare_table": "workflows.compare",
    "predict_table": "workflows.predict",
    "texture_features": "texture.features",
    "antibody_coverage": "workflows.coverage",
    "pick_spots": "workflows.pick",
    "Layout": "arrays.layout",
    "measure_slide": "arrays.slide",
    "read_layout": "arrays.layout",
    "run_arrays": "workflows.slides.run",
    "Client": "client.client",
    "detect_spots": "gels.detect.spots",
    "fit_spots": "patches.fit",
    "match_spots": "matching.match",
    "predict_spots": "autoencoder.reconstruct",
    "read_scan": "scans.scan",
    "reconstruct_spots": "autoencoder.reconstruct",
    "run_study": "study.run",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("spotcore")
    if name not in _HOMES:
        raise AttributeError(f"module 'spotcore' has no attribute {name!r}")
    return getattr(import_module(f"spotcore.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
