"""Texture features, genetic selection, and the protein model."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import stats
from skimage.feature import graycomatrix, graycoprops
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.svm import SVC

from benchmarks.detection import BARE, GELS
from benchmarks.tools import Row, real, timed
from spotcore import GeneticSVC, detect_spots, read_scan, texture_features
from spotcore.core.arrays import Array
from spotcore.synth.gel import Conditions, make_gel
from spotcore.synth.proteome import make_proteome
from spotcore.synth.score import score_detection
from spotcore.texture.fitness import Problem
from spotcore.texture.model import VIEW_FEATURES, load_protein_model
from spotcore.texture.trials import figures, run_trial, splits, summarise
from spotcore.training.examples import simulated_examples


def shipped() -> Iterator[Row]:
    """The shipped model on 40 gels that it has not seen, with as many artefacts as proteins from each."""
    examples = simulated_examples([3001], 40)
    called = load_protein_model().probabilities(examples.features)[:, 1] > 0.5
    yield {"regions": len(called), **figures(examples.is_protein, called)}


def paper() -> Iterator[Row]:
    """The paper's settings and splits on 1,000 regions of ten simulated gels; then the most often chosen features."""
    examples = simulated_examples([3002], 10)
    parts = examples.features, examples.is_protein, examples.gels
    names, held_out = zip(*splits(*parts[1:], 10), strict=True)
    trials, features = zip(*(run_trial(GeneticSVC(), *parts, held) for held in held_out), strict=True)
    scores, chosen = summarise(pd.DataFrame(list(trials)).assign(split=names), features, VIEW_FEATURES)
    yield from scores.to_dict("records")
    yield from ({"split": f"{name}: {share:.0%}"} for name, share in chosen[:5].to_numpy())


def dropping() -> Iterator[Row]:
    """What dropping spots under a probability does: F1 on simulated gels, and recall of spots planted in real ones."""
    rng = np.random.default_rng(3003)
    cases = {}
    for name, flaws in (("F1, clean", 0), ("F1, 150 flaws", 150)):
        gel = make_gel(rng, make_proteome(rng, **GELS["crowded, sigma 2.7"]), conditions=Conditions(flaws=flaws))
        cases[name] = gel.truth, detect_spots(gel.image), "f1"
    for name, file, crop, sigma, unit in (
        ("recall, silver", "silver/ap05033011.TIFF", np.s_[300:2200, 400:2600], 7.5, 0.1 / 900),
        ("recall, DIGE", "dige/cy3.tif", np.s_[50:-50, 120:-120], 4.0, 1.5),
    ):
        signal = read_scan(real(f"data/gels/{file}")).signal[crop]
        planted = make_gel(rng, make_proteome(rng, shape=signal.shape, spots=150, sigma=sigma), conditions=BARE)
        cases[name] = planted.truth, detect_spots(signal + unit * planted.image), "recall"
    for least in (0, 0.02, 0.1, 0.5):
        kept = {name: found[found["protein_probability"] >= least] for name, (_, found, _) in cases.items()}
        yield {
            "least": least,
            **{name: score_detection(truth, kept[name])[key] for name, (truth, _, key) in cases.items()},
        }


def _with_scikit_image(region: Array) -> list[float]:
    """Fewer features than ours: no run lengths, autoregression or wavelets, and six of the eleven of co-occurrence."""
    levels = ((region - region.min()) * 63.999 / np.ptp(region)).astype(np.uint8)
    matrix = graycomatrix(levels, range(1, 6), np.pi / 4 * np.arange(4), 64, symmetric=True, normed=True)
    names = ("ASM", "contrast", "correlation", "homogeneity", "variance", "entropy")
    sizes = np.hypot(*np.gradient(levels.astype(float)))
    flat = region.ravel()
    first = [flat.mean(), flat.var(), stats.skew(flat), stats.kurtosis(flat), *np.percentile(flat, [1, 10, 50, 90, 99])]
    return [*first, sizes.mean(), sizes.var(), *np.ravel([graycoprops(matrix, name) for name in names])]


def features() -> Iterator[Row]:
    """Beside a loop of scikit-image and NumPy."""
    for side in (14, 32, 96):
        regions = np.random.default_rng(3004).normal(size=(500, side, side)).cumsum(axis=1)
        ours = timed(lambda regions=regions: texture_features(regions))[1]
        theirs = timed(lambda regions=regions: [_with_scikit_image(region) for region in regions], 1)[1]
        yield {"side": side, "regions": 500, "seconds": ours, "loop": theirs, "ratio": theirs / ours}


class _WithCrossValScore(GeneticSVC):
    def _scores(self, problem: Problem, masks: Sequence[Array]) -> list[float]:
        machine = SVC(C=self.C, gamma=1 / (2 * self.sigma**2))
        folds = PredefinedSplit(problem.folds)
        return [
            cross_val_score(machine, problem.scaled[:, mask], problem.labels, cv=folds, scoring="f1").mean()
            for mask in masks
        ]


def selection() -> Iterator[Row]:
    """Five generations on 1,000 x 279, beside the same search calling cross_val_score; F on other gels."""
    taught = simulated_examples([3005], 11)
    unseen = simulated_examples([3006], 15)
    for name, kind in (("spotcore", GeneticSVC), ("cross_val_score", _WithCrossValScore)):
        fitted, seconds = timed(
            lambda kind=kind: kind(generations=5).fit(taught.features[:1000, :279], taught.is_protein[:1000]), 1
        )
        yield {
            "search": name,
            "seconds": seconds,
            "f": figures(unseen.is_protein, fitted.predict(unseen.features[:, :279]))["f"],
        }


BENCHMARKS = [shipped, paper, dropping, features, selection]
