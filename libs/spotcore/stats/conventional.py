"""PLS-DA's usual figures, as SIMCA and ropls define them. They are not fully held out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.deadline import stop_if_abandoned
from spotcore.stats.pls import MOST_COMPONENTS, Centred, Responses, TrainingSets, components, strongest

FOLDS = 7  # as in SIMCA and ropls
PLOTTED_COMPONENTS = 3  # shown even if fewer are significant
PERMUTATIONS_AT_A_TIME = 20  # bounds the memory: each needs samples x samples numbers
# The rule of ropls: a significant component adds so much R2Y and Q2, or any Q2 in a large study.
LEAST_R2Y = 0.01
LEAST_Q2 = 0.05
LARGE_STUDY_SAMPLES = 100


@dataclass(frozen=True, eq=False)
class Conventional:
    """A PLS-DA of all samples, with the figures that papers quote."""

    components: int  # the significant ones, which may be none; the other figures then take one
    by_component: pd.DataFrame  # component, r2x, r2y, q2 and their cumulative forms
    rmsee: float
    scores: Array  # samples x components
    vip: Array
    permutations: pd.DataFrame  # correlation, r2y and q2, the true labels first

    @property
    def figures(self) -> dict[str, float]:
        """The cumulative figures of the significant components, and the intercepts of the permutation plot."""
        row = self.by_component.iloc[max(self.components, 1) - 1]
        figures = {name: float(row[f"{name}_cumulative"]) for name in ("r2x", "r2y", "q2")}
        lines = {f"{name}_intercept": float(self.line(name)[1]) for name in ("r2y", "q2") if self.has_lines}
        return {"components": self.components, **figures, "rmsee": self.rmsee, **lines}

    @property
    def has_lines(self) -> bool:
        return bool(np.ptp(self.permutations["correlation"]) > 1e-6)

    def line(self, figure: str) -> Array:
        """The slope and intercept of a figure against the labels' correlation with the true ones."""
        return np.polyfit(self.permutations["correlation"], self.permutations[figure], 1)


def conventional(
    values: Array, labels: Array, permuted: Array, scaling: str = "standard", count: int | None = None
) -> Conventional:
    """Fit PLS-DA to all samples, with sample i in fold i mod 7 for Q2.

    Parameters
    ----------
    values : array of shape (samples, variables)
    labels : array of int, shape (samples,)
        Classes, from 0.
    permuted : array of int, shape (permutations, samples)
        Shuffled labels, for the permutation plot.
    scaling : {"standard", "pareto", "center"}
    count : int, optional
        The number of components; by default the significant ones.

    Returns
    -------
    Conventional
    """
    classes = int(labels.max()) + 1
    samples = len(labels)
    sets = TrainingSets(Centred(values, scaling), np.ones((1, samples)))
    responses = Responses.of(np.r_[labels[None], permuted], classes, np.ones((1 + len(permuted), samples)))
    max_components = max(min(MOST_COMPONENTS, samples - 1, values.shape[1]), 1)
    parts = list(components(sets, responses.scaled[:1], max_components))
    (r2y,), (q2,) = _fit_and_prediction(sets, responses.scaled[:1], max_components)
    if count is None:
        least_q2 = 0 if samples > LARGE_STUDY_SAMPLES else LEAST_Q2
        count = int(np.cumprod((r2y >= LEAST_R2Y) & (q2 >= least_q2)).sum())
    used = max(count, 1)
    shown = min(max(count + 1, PLOTTED_COMPONENTS), max_components)

    roots = np.sqrt(np.where(sets.weights[0] > 0, sets.weights[0], np.inf))
    weights, loadings = (
        sets.directions(np.concatenate([getattr(part, name) for part in parts])[None])[0] / roots
        for name in ("response_scores", "scores")
    )
    lengths = np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-300)
    r2x = (loadings**2).sum(axis=1) / max(sets.table.squares.sum(axis=0) @ sets.weights[0], 1e-300)
    vip = np.sqrt(values.shape[1] * r2y[:used] @ (weights / lengths)[:used] ** 2 / max(r2y[:used].sum(), 1e-300))
    scores = np.concatenate([part.scores for part in parts]) * (weights / lengths * loadings).sum(axis=1)[:, None]
    fitted = np.sum([part.loadings.T * part.scores for part in parts[:used]], axis=0)
    squares = (((responses.scaled[0] - fitted) * responses.spread[0]) ** 2).mean()
    table = pd.DataFrame({"component": np.arange(1, max_components + 1), "r2x": r2x, "r2y": r2y, "q2": q2})
    table = table.assign(r2x_cumulative=r2x.cumsum(), r2y_cumulative=r2y.cumsum(), q2_cumulative=1 - (1 - q2).cumprod())
    rmsee = float(np.sqrt(squares * samples / max(samples - 1 - used, 1)))
    return Conventional(count, table[:shown], rmsee, scores[:shown].T, vip, _permutations(sets, responses.scaled, used))


def _permutations(sets: TrainingSets, responses: Array, count: int) -> pd.DataFrame:
    batches = np.split(responses, range(PERMUTATIONS_AT_A_TIME, len(responses), PERMUTATIONS_AT_A_TIME))
    r2y, q2 = np.concatenate([_fit_and_prediction(sets, batch, count) for batch in batches], axis=1)
    correlation = np.abs((responses * responses[0]).sum(axis=2) / (responses.shape[2] - 1)).mean(axis=1)
    return pd.DataFrame({"correlation": correlation, "r2y": r2y.sum(axis=1), "q2": 1 - (1 - q2).prod(axis=1)})


def _fit_and_prediction(sets: TrainingSets, responses: Array, count: int) -> tuple[Array, Array]:
    """R2Y and Q2 of each component. Its Q2 refits that one component, on what the whole table's earlier ones left."""
    runs, width, samples = responses.shape
    held = np.arange(samples) % FOLDS == np.arange(min(FOLDS, samples))[:, None]
    residuals = responses
    deflation = np.tile(np.eye(samples) - 1 / samples, (runs, 1, 1))
    r2y, q2 = np.zeros((2, runs, count))
    for number, part in enumerate(components(sets, responses, count)):
        stop_if_abandoned()
        training = residuals[:, None] * ~held[:, None]
        grams = sets.gram(training.reshape(runs, -1, samples) @ deflation) @ deflation
        _, scores = strongest(training.reshape(-1, width, samples), grams.reshape(-1, width, samples))
        scores = scores.reshape(runs, -1, 1, samples)
        lengths = np.maximum((scores**2 * ~held[:, None]).sum(axis=3, keepdims=True), 1e-300)
        errors = (residuals[:, None] - (training * scores).sum(axis=3, keepdims=True) / lengths * scores) * held[
            :, None
        ]
        q2[:, number] = 1 - (errors**2).sum(axis=(1, 2, 3)) / np.maximum((residuals**2).sum(axis=(1, 2)), 1e-12)
        r2y[:, number] = (part.loadings**2).sum(axis=1) / (responses**2).sum(axis=(1, 2))
        residuals = residuals - part.loadings[:, :, None] * part.scores[:, None]
        deflation -= part.scores[:, :, None] * part.scores[:, None]
    return r2y, q2
