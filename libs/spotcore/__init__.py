"""Unattended analysis of 2-D gel scans. Names load on first use, so importing the package is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spotcore.arrays.layout import Layout as Layout
    from spotcore.arrays.layout import read_layout as read_layout
    from spotcore.arrays.slide import measure_slide as measure_slide
    from spotcore.autoencoder.reconstruct import predict_spots as predict_spots
    from spotcore.autoencoder.reconstruct import reconstruct_spots as reconstruct_spots
    from spotcore.core.errors import SpotcoreError as SpotcoreError
    from spotcore.matching.align import align_gels as align_gels
    from spotcore.matching.match import match_spots as match_spots
    from spotcore.matching.warp import Warp as Warp
    from spotcore.rpc.client import Client as Client
    from spotcore.scans.scan import Scan as Scan
    from spotcore.scans.scan import read_scan as read_scan
    from spotcore.slides.run import run_arrays as run_arrays
    from spotcore.spots.detect import detect_spots as detect_spots
    from spotcore.spots.models.fit import fit_spots as fit_spots
    from spotcore.spots.patches import SpotFits as SpotFits
    from spotcore.study.coverage import antibody_coverage as antibody_coverage
    from spotcore.study.picking import pick_spots as pick_spots
    from spotcore.study.results import Study as Study
    from spotcore.study.run import run_study as run_study
    from spotcore.tabular.classify import classify_table as classify_table
    from spotcore.tabular.compare import compare_table as compare_table
    from spotcore.tabular.model import predict_table as predict_table
    from spotcore.texture.estimator import GeneticSVC as GeneticSVC
    from spotcore.texture.features import texture_features as texture_features

_HOMES = {
    "Scan": "scans.scan",
    "SpotFits": "spots.patches",
    "SpotcoreError": "core.errors",
    "Study": "study.results",
    "Warp": "matching.warp",
    "align_gels": "matching.align",
    "GeneticSVC": "texture.estimator",
    "classify_table": "tabular.classify",
    "compare_table": "tabular.compare",
    "predict_table": "tabular.model",
    "texture_features": "texture.features",
    "antibody_coverage": "study.coverage",
    "pick_spots": "study.picking",
    "Layout": "arrays.layout",
    "measure_slide": "arrays.slide",
    "read_layout": "arrays.layout",
    "run_arrays": "slides.run",
    "Client": "rpc.client",
    "detect_spots": "spots.detect",
    "fit_spots": "spots.models.fit",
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
