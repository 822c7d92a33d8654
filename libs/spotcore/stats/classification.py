"""Can the classes be told apart? Figures from samples that took no part in fitting, and their permutation test."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError, check_range
from spotcore.core.plugins import Registry
from spotcore.core.progress import Progress, silent
from spotcore.core.threads import in_parallel, serial_blas
from spotcore.stats.conventional import Conventional, conventional
from spotcore.stats.folds import Shuffler, stratified_folds

FOLDS = 5  # each fit sees four fifths of the samples
# Limits that keep a run to minutes, as each pair of classes is permuted too.
MAX_CLASSES = 12
MAX_SAMPLES = 2000
MAX_PERMUTATIONS = 100_000
PLOTTED_PERMUTATIONS = 100  # in the conventional permutation plot
PERMUTATIONS_AT_A_TIME = 200  # between reports of progress
CHANCE_DRAWS = 4000  # give a share near 5% to within a third of a point


class Classifier(Protocol):
    """A plugin of the group ``spotcore.classifiers``. Values are samples x variables, with NaN for a gap.

    It may also have ``held_out``, as ``PlsDa`` does, to cross-validate many runs at once.
    """

    permutations: int  # by default; 0 for a costly classifier
    repeats: int  # of the cross-validation

    def fit(self, values: Array, labels: Array, folds: Array, classes: int) -> dict[str, Array]:
        """The model as plain arrays. Labels count from 0. Any tuning must keep the given folds whole."""

    def predict(self, model: Mapping[str, Array], values: Array) -> Array:
        """Samples x classes: estimates of 1 for a sample's own class, and 0 for the others."""


CLASSIFIERS: Registry[Classifier] = Registry("classifiers")


@dataclass(frozen=True)
class Method:
    """Which classifier to use, how its variables are scaled, and how often the classes are shuffled."""

    classifier: str = "pls-da"
    scaling: str = "standard"
    permutations: int | None = None  # by default, the classifier's own number

    def load(self) -> Classifier:
        check_range("permutations", self.permutations or 0, 0, MAX_PERMUTATIONS)
        if self.scaling == "standard":  # a plugin need not know the option
            return CLASSIFIERS.load(self.classifier)
        return CLASSIFIERS.load(self.classifier, scaling=self.scaling)


@dataclass(frozen=True, eq=False)
class Cohort:
    """Each sample's class, subject and batch, as numbers from 0."""

    labels: Array
    subjects: Array
    batches: Array

    @classmethod
    def of(cls, labels: Array, subjects: Array, batches: Array) -> "Cohort":
        """Numbered anew: labels in their order, and the others as they come, so that their names do not matter."""
        _, classes = np.unique(labels, return_inverse=True)
        return cls(classes, *(_numbered_by_appearance(names) for names in (subjects, batches)))

    def __getitem__(self, rows: Array) -> "Cohort":
        return Cohort.of(self.labels[rows], self.subjects[rows], self.batches[rows])


@dataclass(frozen=True, eq=False)
class Discrimination:
    """How well the classes are told apart, on held-out samples. Accuracies are shares from 0 to 1."""

    q2: float
    accuracy: float
    balanced_accuracy: float
    p_value: float  # NaN without permutations
    folds: int
    repeats: int
    scores: Array  # samples x classes, held out, the mean of the repeats
    permuted_q2: Array
    conventional: Conventional
    model: dict[str, Array]  # fitted to all samples


@serial_blas
def discriminate(values: Array, cohort: Cohort, method: Method, progress: Progress = silent) -> Discrimination:
    """Cross-validate a classifier, and test it against shuffled classes.

    Parameters
    ----------
    values : array of shape (samples, variables)
        NaN where missing. Only the conventional Q2 depends on the order of the samples.
    cohort : Cohort
    method : Method
    progress : callable, optional

    Returns
    -------
    Discrimination

    Raises
    ------
    InputError
        If a class has one subject, no variable varies, or there are too many classes or samples.
    """
    classifier = method.load()
    classes = _checked_classes(values, cohort)
    # Sorted by content, so that the folds do not depend on the order of the rows.
    order = np.array(sorted(range(len(values)), key=lambda row: (values[row].tobytes(), cohort.labels[row])))
    unsort = np.argsort(order)
    table = values[order]
    samples = cohort[order]
    rng = np.random.default_rng(0)
    count = min(len(table) // classes, FOLDS, int(samples.subjects.max()) + 1)
    folds = np.array(
        [stratified_folds(samples.labels, samples.subjects, count, rng) for _ in range(classifier.repeats)]
    )

    def run(sources: Array) -> tuple[Array, Array]:
        """Labels move with their folds, so every permutation is stratified as the true labels are."""
        labels = samples.labels[sources].repeat(len(folds), axis=0)
        moved = folds[:, sources].swapaxes(0, 1)
        scores = _held_out(classifier, table, labels, moved.reshape(labels.shape), classes)
        truth = labels[..., None] == np.arange(classes)
        explained = 1 - ((scores - truth) ** 2).sum(axis=(1, 2)) / (len(table) * truth[0].var(axis=0).sum())
        return scores, explained.reshape(len(sources), -1).mean(axis=1)

    scores, (q2,) = run(np.arange(len(table))[None])
    shuffler = Shuffler(samples.subjects, samples.batches)
    permutations = classifier.permutations if method.permutations is None else method.permutations
    sources = np.array([shuffler.draw(rng) for _ in range(max(permutations, PLOTTED_PERMUTATIONS))])
    batches = [
        sources[first : min(first + PERMUTATIONS_AT_A_TIME, permutations)]
        for first in range(0, permutations, PERMUTATIONS_AT_A_TIME)
    ]
    permuted = np.zeros(0)
    for batch in batches:
        progress("Permuting", len(permuted), permutations)
        permuted = np.r_[permuted, run(batch)[1]]
    # A small study often draws its own classes again, and other folds must not make those look worse.
    gives_true_classes = [_same_classes(samples.labels, source) for source in sources[:permutations]]
    is_right = scores.argmax(axis=2) == samples.labels
    plotted = samples.labels[sources[:PLOTTED_PERMUTATIONS]][:, unsort]
    return Discrimination(
        q2=float(q2),
        accuracy=float(is_right.mean()),
        balanced_accuracy=float(np.mean([is_right[:, samples.labels == label].mean() for label in range(classes)])),
        p_value=(1 + int(((permuted >= q2) | np.array(gives_true_classes, bool)).sum())) / (1 + permutations)
        if permutations
        else np.nan,
        folds=count,
        repeats=len(folds),
        scores=scores.mean(axis=0)[unsort],
        permuted_q2=permuted,
        conventional=conventional(values, cohort.labels, plotted, method.scaling),
        model=classifier.fit(table, samples.labels, folds[0], classes),
    )


def least_p_value(cohort: Cohort) -> float:
    """The p-value that a perfect classifier would get: the share of permutations that give the true classes again."""
    shuffler = Shuffler(cohort.subjects, cohort.batches)
    rng = np.random.default_rng(0)
    matches = 0
    for drawn in range(CHANCE_DRAWS):
        if drawn == PERMUTATIONS_AT_A_TIME and not matches:
            return 0.0
        matches += _same_classes(cohort.labels, shuffler.draw(rng))
    return matches / CHANCE_DRAWS


def _same_classes(labels: Array, source: Array) -> bool:
    return len(set(zip(labels, labels[source], strict=True))) == len(set(labels))


def fold_by_fold(classifier: Classifier, values: Array, labels: Array, folds: Array, classes: int) -> Array:
    """(runs, samples, classes). The other folds are those that the classifier tunes on."""
    scores = np.empty((*labels.shape, classes))

    def work(task: tuple[int, int]) -> None:
        run, fold = task
        held = folds[run] == fold
        model = classifier.fit(values[~held], labels[run, ~held], folds[run, ~held], classes)
        scores[run, held] = classifier.predict(model, values[held])

    list(in_parallel(work, [(run, fold) for run in range(len(labels)) for fold in np.unique(folds[run])]))
    return scores


def _held_out(classifier: Classifier, values: Array, labels: Array, folds: Array, classes: int) -> Array:
    if quick := getattr(classifier, "held_out", None):
        return np.asarray(quick(values, labels, folds, classes))
    return fold_by_fold(classifier, values, labels, folds, classes)


def _checked_classes(values: Array, cohort: Cohort) -> int:
    if values.ndim != 2 or not values.size or {len(part) for part in vars(cohort).values()} != {len(values)}:
        raise InputError("samples", "values and labels do not agree in number", "Give a row for each sample.")
    classes = int(cohort.labels.max()) + 1
    if not 2 <= classes <= MAX_CLASSES or len(values) > MAX_SAMPLES:
        cause = f"{len(values):,} samples in {classes} class{'es' if classes > 1 else ''} cannot be classified"
        raise InputError("samples", cause, f"Give 2 to {MAX_CLASSES} classes, and up to {MAX_SAMPLES:,} samples.")
    if min(len(set(cohort.subjects[cohort.labels == label])) for label in range(classes)) < 2:
        raise InputError("samples", "a class has one subject, so none can be held out", "Give each at least two.")
    if (np.abs(values) > 1e100).any() or not (np.ma.masked_invalid(values).std(axis=0).filled(0) > 0).any():
        raise InputError("samples", "no variable varies, or one is infinite", "Check the table.")
    return classes


def _numbered_by_appearance(names: Array) -> Array:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) for name in names], int)
