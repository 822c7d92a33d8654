# The public names. Type checkers read this file, and so does lazy_loader, when spotcore is imported.
from .arrays.layout import Layout as Layout
from .arrays.layout import read_layout as read_layout
from .arrays.slide import measure_slide as measure_slide
from .autoencoder.reconstruct import predict_spots as predict_spots
from .autoencoder.reconstruct import reconstruct_spots as reconstruct_spots
from .client.client import Client as Client
from .core.errors import SpotcoreError as SpotcoreError
from .gels.align import align_gels as align_gels
from .gels.detect.spots import detect_spots as detect_spots
from .matching.match import match_spots as match_spots
from .matching.warp import Warp as Warp
from .patches.fit import fit_spots as fit_spots
from .patches.records import SpotFits as SpotFits
from .scans.scan import Scan as Scan
from .scans.scan import read_scan as read_scan
from .study.outputs.results import Study as Study
from .study.run import run_study as run_study
from .texture.estimator import GeneticSVC as GeneticSVC
from .texture.features import texture_features as texture_features
from .workflows.audit.run import audit_study as audit_study
from .workflows.classify import classify_table as classify_table
from .workflows.compare import compare_table as compare_table
from .workflows.coverage import antibody_coverage as antibody_coverage
from .workflows.export import export_gels as export_gels
from .workflows.figure import draw_figure as draw_figure
from .workflows.link import link_studies as link_studies
from .workflows.pick import pick_spots as pick_spots
from .workflows.predict import predict_table as predict_table
from .workflows.slides.run import run_arrays as run_arrays

__version__: str
