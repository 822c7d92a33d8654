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
LABELS = {"protein": True, "spot": True, "artefact": False, "artifact": False}


@dataclass(frozen=True, eq=False)
class Examples:
    features: Array
    is_protein: Array
    gels: Array

    @classmethod
    def joined(cls, gels: list[tuple[Array, Array]]) -> "Examples":
        """From each gel's regions and labels."""
        regions, labels = (np.concatenate(part) for part in zip(*gels, strict=True))
        numbers = np.repeat(np.arange(len(gels)), [len(own) for _, own in gels])
        return cls(view_features(regions), labels, numbers)


def simulated_examples(seed: Sequence[int], gels: int) -> Examples:
    """As many proteins as artefacts from each gel. Every one is a shape that the detector proposed."""
    return Examples.joined(list(in_parallel(lambda gel: _simulated(np.random.default_rng([*seed, gel])), range(gels))))


def _simulated(rng: np.random.Generator) -> tuple[Array, Array]:
    sigma = rng.uniform(1.8, 5.5)
    shape, spots = (round(170 * sigma), round(200 * sigma)), int(rng.integers(150, 600))
    proteome = make_proteome(rng, shape=shape, spots=spots, sigma=sigma, median_peak=np.exp(rng.uniform(6.2, 8)))
    conditions = Conditions(streaks=12, fibres=4, flaws=60, grain=rng.uniform(0.4, 0.9) * (rng.random() < 0.5))
    simulated = make_gel(rng, proteome, conditions=conditions)
    scene = search(gel := prepare(as_scan(simulated.image)))
    xy = gel.frame.to_scan(scene.centre_of_mass)
    paired = np.isin(np.arange(len(xy)), pair_with_truth(simulated.truth, pd.DataFrame(xy, columns=["x", "y"]))[1])
    shares = at(simulated.protein, xy) / np.maximum(scene.spots[:, PEAK] * gel.unit, 1e-9)
    judged = reasons_to_drop(scene) == ""
    classes = [np.flatnonzero(judged & kind) for kind in (paired & (shares > 0.5), ~paired & (shares < MOST_PROTEIN))]
    count = min(EACH_CLASS, *map(len, classes))
    chosen = np.concatenate([rng.permutation(rows)[:count] for rows in classes])
    return cut_regions(scene, scene.spots[chosen]), paired[chosen]


def labelled_examples(path: Path, stain: str | None) -> Examples:
    """From a table of ``file``, ``x``, ``y`` and ``label``. A place stands for the detector's shape there."""
    table = read_table(path, ["file", "x", "y", "label"])
    labels = table.cells["label"].str.lower()
    for row in labels.index[~labels.isin(LABELS)]:
        raise table.error(row, f"the label is {table.cells['label'][row]!r}", "Write 'protein' or 'artefact'.")
    places = pd.DataFrame({"x": table.numbers("x"), "y": table.numbers("y")}, labels.index)

    def cut(file: str) -> tuple[Array, Array]:
        own = places[table.cells["file"] == file]
        scan = read_scan(table.file(file), stain)
        for row in own.index[((own < 0) | (own >= scan.signal.shape[::-1])).any(axis=1)]:
            raise table.error(row, f"that place is not on {file}", "Give x and y in the scan's own pixels.")
        scene = search(gel := prepare(scan))
        xy = gel.frame.from_scan(own.to_numpy())
        shapes = gaussians(np.zeros(len(xy)), xy, gel.sigma)
        if len(scene.spots):
            distance, nearest = KDTree(scene.spots[:, CENTRE]).query(xy)
            near = distance < 1.5 * mean_sigma(scene.spots)[nearest]
            shapes[near] = scene.spots[nearest[near]]
        return cut_regions(scene, shapes), labels[own.index].map(LABELS).to_numpy(bool)

    if table.cells.empty:
        raise TableError(path, "it lists no regions", "Give one in each row.")
    return Examples.joined(list(in_parallel(cut, sorted(set(table.cells["file"])))))
