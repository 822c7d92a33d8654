"""Two halves of a study's samples between which nothing differs, so that every hit on a real spot is a false one.

Each group gives half of its samples to either side, and the true groups become blocks of the test.
"""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import DesignError
from spotcore.stats.design import Design, make_design

SIDES = np.array(["first half", "second half"])
TRIES = 40  # divisions, of which the one that suits the pairs, gels and dyes best is taken


@dataclass(frozen=True, eq=False)
class Halves:
    """Whether each sample ``is_second``, and the ``design`` that tests that; None if the samples are too few."""

    is_second: Array
    design: Design | None


def divide(rng: np.random.Generator, design: Design) -> Halves:
    """The division that tests a change most precisely, among some random ones."""
    cells = design.cell_numbers[design.units.first_images]
    divisions = [_division(rng, design, cells) for _ in range(TRIES)]
    best = Halves(divisions[0], None)
    least_variance = np.inf
    for is_second in divisions:
        with suppress(DesignError):
            halved = make_design(_relabelled(design, is_second), "the halves")
            if (variance := _variance(halved)) < least_variance:
                best = Halves(is_second, halved)
                least_variance = variance
    return best


def _division(rng: np.random.Generator, design: Design, cells: Array) -> Array:
    """A group's samples take turns, in the same order of subjects or gels in every group, so that pairs are split."""
    samples = design.samples.iloc[design.units.first_images]
    pairs = samples["gel"].where(samples["dye"] != "", samples["subject"])
    codes = pd.factorize(pairs.where(pairs != "", samples.index.astype(str)))[0]
    order = np.lexsort([rng.permutation(codes.max() + 1)[codes], cells])
    turns = pd.Series(cells[order]).groupby(cells[order]).cumcount().to_numpy()
    is_second = np.empty(len(cells), bool)
    is_second[order] = (turns + pd.factorize(cells[order])[0]) % 2 == 1
    return is_second


def _relabelled(design: Design, is_second: Array) -> pd.DataFrame:
    samples = design.samples
    sides = SIDES[(is_second @ design.units.membership).astype(int)]
    is_standard = design.cell_numbers < 0
    blocks = samples["batch"] + " " + design.cell_numbers.astype(str)
    return samples.assign(group=np.where(is_standard, samples["group"], sides), level="", batch=blocks)


def _variance(design: Design) -> float:
    """Of the estimated change, for samples of unit variance; infinite where it gets no p-value."""
    for model in design.models:
        for contrast in model.contrasts:
            weights = contrast.weights
            has_freedom = len(model.matrix) > np.linalg.matrix_rank(model.matrix)
            if has_freedom and model.estimable(weights).all() and model.replicated(weights).all():
                return float(((weights @ model.inverse[: weights.shape[1]]) ** 2).sum())
    return np.inf
