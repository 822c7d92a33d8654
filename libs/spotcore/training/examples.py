"""Regions labelled protein or artefact, from the simulator or from a facility's own scans."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from spotcore.core.arrays import Array
from spotcore.core.errors import TableError
from spotcore.core.tables import read_table
from spotcore.core.threads import in_parallel
from spotcore.gels.detect.artefacts import reasons_to_drop
from spotcore.gels.detect.laplacian import LaplacianDetector
from spotcore.gels.detect.network import NetworkDetector
from spotcore.gels.detect.regions import cut_regions
from spotcore.gels.detect.spots import fit_proposals
from spotcore.gels.model.shape import CENTRE, PEAK, gaussians, mean_sigma
from spotcore.scans.scan import as_scan, read_scan
from spotcore.spots.detectors import REPORTED, Proposals
from spotcore.synth.gel import Conditions, make_gel
from spotcore.synth.proteome import make_proteome
from spotcore.synth.realistic import make_realistic_gel
from spotcore.synth.score import pair_with_truth
from spotcore.texture.model import view_features

EACH_CLASS = 50  # from one simulated gel
APART_SIGMAS = 2.0  # a shape nearer than this to a spot is a piece of it, and neither class
FLAWED_SHARE = 0.4  # of the gels are plain ones with many flaws; the others are in the styles of real gels
LARGE_FAVOUR = 0.7  # a protein is chosen in proportion to this power of its volume
NEAR_SIGMAS = 1.5  # a place this close to a shape's centre is on that shape
LABELS = {"protein": True, "spot": True, "artefact": False, "artifact": False}


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled regions.

    Attributes
    ----------
    features : (n, 558) array
        The texture features of both views of each.
    is_protein, gels : (n,) arrays
        The label of each, and the number of its gel.
    """

    features: Array
    is_protein: Array
    gels: Array

    @classmethod
    def joined(cls, gels: list[tuple[Array, Array]]) -> "Examples":
        """From each gel's regions and labels."""
        regions, labels = (np.concatenate(part) for part in zip(*gels, strict=True))
        numbers = np.repeat(np.arange(len(gels)), [len(gel_labels) for _, gel_labels in gels])
        return cls(view_features(regions), labels, numbers)


def simulated_examples(seed: Sequence[int], gels: int) -> Examples:
    """As many proteins as artefacts from each gel. Every one is a shape that the detector proposed."""
    return Examples.joined(list(in_parallel(lambda gel: _simulated(np.random.default_rng([*seed, gel])), range(gels))))


class _CredulousDetector:
    """The network's proposals, however doubtful, and the blobs that it passes over, such as dust."""

    def propose(self, signal: Array) -> Proposals:
        marked = NetworkDetector().propose(signal)
        blobs = LaplacianDetector().propose(signal)
        if len(marked.xy):
            distances, nearest = KDTree(marked.xy).query(blobs.xy)
            blobs = blobs[distances > APART_SIGMAS * marked.sigmas.max(axis=1)[nearest]]
        blobs = blobs[blobs.confidence >= REPORTED]
        return Proposals(
            xy=np.r_[marked.xy, blobs.xy],
            sigmas=np.r_[marked.sigmas, blobs.sigmas],
            volumes=np.r_[marked.volumes, blobs.volumes],
            confidence=np.ones(len(marked.xy) + len(blobs.xy)),
            background=marked.background,
        )


def _simulated(rng: np.random.Generator) -> tuple[Array, Array]:
    image, truth = _flawed_gel(rng) if rng.random() < FLAWED_SHARE else _realistic_gel(rng)
    scene = fit_proposals(as_scan(image), None, _CredulousDetector())
    xy = scene.gel.frame.to_scan(scene.centre_of_mass)
    is_paired = np.isin(np.arange(len(xy)), pair_with_truth(truth, pd.DataFrame(xy, columns=["x", "y"]))[1])
    gaps = cdist(xy, truth[["x", "y"]]) / truth["sigma"].to_numpy()
    is_judged = reasons_to_drop(scene, []) == ""
    proteins = np.flatnonzero(is_judged & is_paired)
    artefacts = np.flatnonzero(is_judged & (gaps > APART_SIGMAS).all(axis=1))
    count = min(EACH_CLASS, len(proteins), len(artefacts))
    # Large and overloaded spots are few, but they matter most.
    volumes = (scene.spots[:, PEAK] * scene.area)[proteins]
    proteins = proteins[np.argsort(-(volumes**LARGE_FAVOUR) / rng.exponential(size=len(volumes)))]
    chosen = np.r_[proteins[:count], rng.permutation(artefacts)[:count]]
    return cut_regions(scene, scene.spots[chosen]), is_paired[chosen]


def _flawed_gel(rng: np.random.Generator) -> tuple[Array, pd.DataFrame]:
    sigma = rng.uniform(1.8, 5.5)
    shape = (round(110 * sigma), round(130 * sigma))
    spots = int(rng.integers(70, 250))
    proteome = make_proteome(rng, shape=shape, spots=spots, sigma=sigma, median_peak=np.exp(rng.uniform(6.2, 8)))
    grain = rng.uniform(0.4, 0.9) if rng.random() < 0.5 else 0.0
    gel = make_gel(rng, proteome, conditions=Conditions(streaks=6, fibres=3, flaws=45, grain=grain))
    return gel.image, gel.truth


def _realistic_gel(rng: np.random.Generator) -> tuple[Array, pd.DataFrame]:
    sigma = rng.uniform(2.2, 4.5)
    gel = make_realistic_gel(rng, (round(110 * sigma), round(130 * sigma)), sigma)
    return gel.signal, gel.truth


def labelled_examples(path: Path, stain: str | None) -> Examples:
    """Cut regions out of a facility's own scans. A place stands for the detector's shape there.

    Parameters
    ----------
    path
        A table of ``file``, ``x`` and ``y`` in px, and ``label``: protein or artefact.
    stain
        How stored values become signal. With None it is chosen for each scan.

    Returns
    -------
    Examples
        In the order of the files' names.

    Raises
    ------
    TableError
        If the table is empty, or has an unknown label or a place off its scan.
    """
    table = read_table(path, ["file", "x", "y", "label"])
    labels = table.cells["label"].str.lower()
    unknown = labels.index[~labels.isin(LABELS)]
    if len(unknown):
        row = unknown[0]
        raise table.error(row, f"the label is {table.cells['label'][row]!r}", "Write 'protein' or 'artefact'.")
    places = pd.DataFrame({"x": table.numbers("x"), "y": table.numbers("y")}, labels.index)

    def cut(file: str) -> tuple[Array, Array]:
        on_scan = places[table.cells["file"] == file]
        scan = read_scan(table.file(file), stain)
        outside = on_scan.index[((on_scan < 0) | (on_scan >= scan.signal.shape[::-1])).any(axis=1)]
        if len(outside):
            raise table.error(outside[0], f"that place is not on {file}", "Give x and y in the scan's own pixels.")
        scene = fit_proposals(scan, None, NetworkDetector())
        gel = scene.gel
        xy = gel.frame.from_scan(on_scan.to_numpy())
        shapes = gaussians(np.zeros(len(xy)), xy, gel.sigma)
        if len(scene.spots):
            distance, nearest = KDTree(scene.spots[:, CENTRE]).query(xy)
            near = distance < NEAR_SIGMAS * mean_sigma(scene.spots)[nearest]
            shapes[near] = scene.spots[nearest[near]]
        return cut_regions(scene, shapes), labels[on_scan.index].map(LABELS).to_numpy(bool)

    if table.cells.empty:
        raise TableError(path, "it lists no regions", "Give one in each row.")
    return Examples.joined(list(in_parallel(cut, sorted(set(table.cells["file"])))))
