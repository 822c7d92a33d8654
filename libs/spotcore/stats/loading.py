"""Each image's loading factor, by the normalisation that the user chose."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array, robust_sd
from spotcore.core.errors import DesignError, InputError
from spotcore.core.findings import Finding
from spotcore.stats.contrasts import Contrast
from spotcore.stats.design import Design, Question, make_design
from spotcore.stats.differential import compare, standard_errors
from spotcore.stats.normalization import NONE, REFERENCE, ROBUST, TOTAL, Normalization
from spotcore.stats.normalize import loading_factors
from spotcore.stats.populations import FEWEST_SPOTS, Population, populations

MOST_FITTED_SPOTS = 2000  # more add time, and no accuracy that matters
UNCHANGED_ERRORS = 2.0  # a spot within so many standard errors of no change counts as unchanged
UNREPLICATED_ERROR = 0.1  # log2; the least error assumed of a change without replicates
USUAL_LOADING_ERROR = 0.5  # log2; assumed of the difference in loading where no replicates show it
LEAST_LOADING_ERROR = 0.05  # log2; no pipette does better
DISTINCT_ERRORS = 2.0  # a second population lies at least so many standard errors from the first
LEAST_RIVAL = 0.12  # of the largest population's size; a smaller one is not taken for the unchanged spots
NOTABLE_RIVAL = 0.33  # a quarter of the spots against three quarters
LEVEL_ERRORS = 2.5  # a smaller rival counts only if its raw volumes are level to within so many standard errors
TIED_RIVAL = 0.85  # 46% against 54%
TIE_BREAKING_ODDS = 20.0  # by which the loading must favour the larger of two tied populations
NOTABLE_LOADING = 0.4  # log2; a consistent difference between groups of a third is worth saying
CERTAIN_LOADING_ERRORS = 4  # and it must be so many standard errors, or chance could have made it
REFERENCE_ROUNDS = 20  # of filling gaps and averaging in turn; the levels settle in far fewer
CHOICES = (
    "Name spots that stay with --reference-spots, or give --normalize none (equal loading and exposure), "
    "--normalize total (equal total volume) or --normalize majority (the larger set stayed)."
)


@dataclass(frozen=True, eq=False)
class Loading:
    """What normalising found.

    Attributes
    ----------
    factors : array of shape (images,)
        What each image is divided by. Their geometric mean is 1.
    basis : array of bool, shape (spots,)
        The spots that the factors rest on.
    findings : list of Finding
        Assumptions that decided much of the result.
    """

    factors: Array
    basis: Array
    findings: list[Finding] = field(default_factory=list)


def find_loading(volumes: pd.DataFrame, usable: Array, design: Design, normalization: Normalization) -> Loading:
    """Normalise linear ``volumes`` (spots x images). The robust method reads only the ``usable`` values.

    Raises
    ------
    DesignError
        If the data cannot decide which spots are the unchanged ones.
    InputError
        If an image has no volume to be normalised by.
    """
    values = volumes.to_numpy(float)
    if normalization.method == NONE:
        return Loading(np.ones(values.shape[1]), np.zeros(len(values), bool))
    if normalization.method not in (TOTAL, REFERENCE):
        return _robust(values, usable & (values > 0), _cells_as_groups(design), may_stop=normalization.method == ROBUST)
    if normalization.method == TOTAL:
        basis = np.isfinite(values).all(axis=1)  # a gap must not lower its image's total
        sizes = np.maximum(values[basis], 0).sum(axis=0)
        if not (sizes > 0).all():
            raise InputError("--normalize total", "no spot has a volume in every sample", "Normalise in another way.")
        logs = np.log(sizes)
    else:
        basis = normalization.reference_rows(volumes.index)
        logs = _reference_levels(volumes[basis])
    return Loading(np.exp(logs - logs.mean()), basis)


def _reference_levels(references: pd.DataFrame) -> Array:
    """The mean log of each image's reference spots; a gap is filled from the spot's level on the other images."""
    present = references > 0
    lacking = [str(name) for name in references.columns[~present.any()]]
    if lacking:
        raise InputError("--reference-spots", f"none has a volume in {', '.join(lacking)}", "Name further spots.")
    logs = pd.DataFrame(np.log(references.where(present).to_numpy(float)))
    levels = pd.Series(0.0, logs.columns)
    for _ in range(REFERENCE_ROUNDS):
        levels = logs.sub((logs - levels).mean(axis=1), axis=0).mean()
    return levels.to_numpy()


def _cells_as_groups(design: Design) -> Design:
    """A main effect averages over levels, and so would pool the spots that change at each into a false majority."""
    if not design.question.factor:
        return design
    samples = design.samples
    cells = (samples["group"] + ":" + samples["level"]).where(design.cell_numbers >= 0, samples["group"])
    question = Question(baseline=cells[design.cell_numbers == 0].iloc[0])
    try:
        return make_design(samples.assign(group=cells, level=""), "samples", question)
    except DesignError:  # subjects or gels lie within groups; without them the errors are only a little larger
        return make_design(cells.to_frame("group"), "samples", question)


def _robust(values: Array, usable: Array, design: Design, *, may_stop: bool) -> Loading:
    """Replicates are put on one scale first. Each group is then moved so that its densest population is unchanged."""
    offsets = _first_offsets(values, usable, design)
    contrasts = design.usual_differences
    basis = np.asarray(usable.any(axis=1))
    if not contrasts:
        return Loading(2**offsets, basis)
    logs = np.log2(np.where(usable, values, np.nan)) - offsets
    tests = dict(list(compare(pd.DataFrame(logs), design).groupby("contrast")))
    loadings = compare(pd.DataFrame(offsets[None]), design).set_index("contrast")
    loadings["error"] = standard_errors(loadings)
    centres = []
    findings = []
    for contrast in contrasts:
        changes = tests[contrast.name]["log2_fold_change"].to_numpy()
        errors = standard_errors(tests[contrast.name])
        replicated = np.isfinite(errors).sum() >= FEWEST_SPOTS
        if not replicated:
            errors = np.where(np.isfinite(changes), UNREPLICATED_ERROR, np.nan)
        rows = np.flatnonzero(np.isfinite(errors))
        rows = rows[:: len(rows) // MOST_FITTED_SPOTS + 1]
        if not len(rows):
            centres.append(0.0)
            continue
        peaks = populations(changes[rows], errors[rows])
        loading = loadings.loc[[contrast.name]].iloc[0]
        if may_stop:
            findings += _check_rivals(contrast, peaks, float(np.median(errors[rows])), loading, design)
        centres.append(peaks[0].centre)
        if not replicated:
            errors = np.maximum(errors, robust_sd(changes[rows]))
        basis &= np.abs(changes - peaks[0].centre) <= UNCHANGED_ERRORS * errors
    shifts = np.linalg.lstsq(np.concatenate([contrast.weights for contrast in contrasts]), centres)[0]
    offsets = offsets + np.where(design.cell_numbers >= 0, shifts[design.cell_numbers], 0)
    return Loading(2 ** (offsets - offsets.mean()), basis, findings)


def _first_offsets(values: Array, usable: Array, design: Design) -> Array:
    """In log2. Within a group no spot changes, so these are right but for one shift for each group."""
    cells = np.unique(design.cell_numbers, return_inverse=True)[1]
    offsets = np.zeros(len(cells))
    profiles = []
    for cell in range(cells.max() + 1):
        in_cell = cells == cell
        offsets[in_cell] = np.log2(loading_factors(values[:, in_cell], usable[:, in_cell]))
        logs = np.log2(np.where(usable[:, in_cell], values[:, in_cell], np.nan)) - offsets[in_cell]
        profiles.append(2 ** np.ma.masked_invalid(logs).mean(axis=1).filled(np.nan))
    means = np.column_stack(profiles)
    return np.asarray(offsets + np.log2(loading_factors(means, np.isfinite(means)))[cells])


def _check_rivals(
    contrast: Contrast, peaks: list[Population], spot_error: float, loading: pd.Series, design: Design
) -> list[Finding]:
    """Stop if another population could as well be the unchanged one.

    Ratios alone cannot tell 60% of the spots doubled from 40% halved. The raw volumes can, as far as replicates show
    that samples were loaded alike: the unchanged spots are then level before normalising.
    """
    main, *others = peaks
    error = np.hypot(np.nan_to_num(loading["error"], nan=USUAL_LOADING_ERROR), LEAST_LOADING_ERROR)
    freedom = max(len(design.units) - contrast.weights.shape[1], 2)

    def raw_change(population: Population) -> float:
        return float(loading["log2_fold_change"] + population.centre)

    def likelihood(population: Population) -> float:
        """Student's density, that this population is level but for chance differences in loading."""
        return float((1 + (raw_change(population) / error) ** 2 / freedom) ** (-(freedom + 1) / 2)) + 1e-300

    rivals = [
        other
        for other in others
        if other.size >= LEAST_RIVAL and abs(other.centre - main.centre) > DISTINCT_ERRORS * spot_error
    ]
    for rival in rivals:
        odds = likelihood(rival) / likelihood(main)
        # The smaller the rival, the more evidence it needs: 4.5 to 1 at 40% of the spots, and 32 to 1 at 20%.
        needed = 1 / TIE_BREAKING_ODDS if rival.size > TIED_RIVAL else 2 / rival.size**2
        is_level = abs(raw_change(rival)) < LEVEL_ERRORS * error
        if odds > needed and (is_level or rival.size > NOTABLE_RIVAL):
            share = 1 / (1 + rival.size)
            cause = (
                f"the spots fall into two sets, about {share:.0%} at {2 ** raw_change(main):.2f}-fold and "
                f"{1 - share:.0%} at {2 ** raw_change(rival):.2f}-fold, and the data cannot tell which did not change"
            )
            raise DesignError(contrast.name, cause, CHOICES)
    if rivals and rivals[0].size > NOTABLE_RIVAL:
        way = "up" if rivals[0].centre > main.centre else "down"
        text = f"In {contrast.name}, many spots went {way} together. The larger set was taken as unchanged."
        return [Finding(f"{text} If it is not, give --reference-spots, --normalize none or --normalize total.")]
    if abs(raw_change(main)) > max(NOTABLE_LOADING, CERTAIN_LOADING_ERRORS * error):
        text = f"In {contrast.name}, most spots differ {2 ** raw_change(main):.2f}-fold. That was taken as loading."
        return [Finding(f"{text} If it is biology, give --normalize none or --reference-spots.")]
    return []
