"""Regions labelled protein or artefact, from the simulator or from a facility's own scans."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from spotcore.core.arrays import Array
from spotcore.core.errors import TableError
from spotcore.core.tables import read_table
from spotcore.core.threads import in_parallel
from spotcore.gels.detect.artefacts import reasons_to_drop
from spotcore.gels.detect.regions import cut_regions
from spotcore.gels.detect.search import search
from spotcore.gels.model.shape import CENTRE, PEAK, gaussians, mean_sigma
from spotcore.gels.prepare.gel import prepare
from spotcore.imaging.filters import at
from spotcore.scans.scan import as_scan, read_scan
from spotcore.synth.gel import Conditions, make_gel
from spotcore.synth.proteome import make_proteome
from spotcore.synth.score import pair_with_truth
from spotcore.texture.model import view_features

EACH_CLASS = 50  # from one simulated gel
MOST_PROTEIN = 0.25  # of an artefact's height; a shape with more is a piece of a spot, and neither class
LEAST_PROTEIN = 0.5  # of a protein's height, so that it is mostly the true spot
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


def _simulated(rng: np.random.Generator) -> tuple[Array, Array]:
    sigma = rng.uniform(1.8, 5.5)
    shape = (round(170 * sigma), round(200 * sigma))
    spots = int(rng.integers(150, 600))
    proteome = make_proteome(rng, shape=shape, spots=spots, sigma=sigma, median_peak=np.exp(rng.uniform(6.2, 8)))
    grain = rng.uniform(0.4, 0.9)
    has_grain = rng.random() < 0.5
    conditions = Conditions(streaks=12, fibres=4, flaws=60, grain=grain if has_grain else 0.0)
    simulated = make_gel(rng, proteome, conditions=conditions)
    gel = prepare(as_scan(simulated.image))
    scene = search(gel)
    xy = gel.frame.to_scan(scene.centre_of_mass)
    paired = np.isin(np.arange(len(xy)), pair_with_truth(simulated.truth, pd.DataFrame(xy, columns=["x", "y"]))[1])
    shares = at(simulated.protein, xy) / np.maximum(scene.spots[:, PEAK] * gel.unit, 1e-9)
    judged = reasons_to_drop(scene) == ""
    classes = [
        np.flatnonzero(judged & kind) for kind in (paired & (shares > LEAST_PROTEIN), ~paired & (shares < MOST_PROTEIN))
    ]
    count = min(EACH_CLASS, *map(len, classes))
    chosen = np.concatenate([rng.permutation(rows)[:count] for rows in classes])
    return cut_regions(scene, scene.spots[chosen]), paired[chosen]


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
        gel = prepare(scan)
        scene = search(gel)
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
