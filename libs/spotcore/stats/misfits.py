"""Samples and groups that do not fit the others: mislabelled, far from all, or with a bent response."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from spotcore.core.arrays import Array, robust_sd
from spotcore.core.findings import Finding
from spotcore.stats.design import Design
from spotcore.stats.differential import compare

FEWEST_SPOTS = 20  # fewer give no pattern to know a sample by
FEWEST_SAMPLES = 4  # fewer show no usual distance
LEAST_PRESENCE = 0.75  # share of the images; a spot with more gaps is not used
LARGEST_DEVIATION = 5.0  # in SDs; keeps a few wild spots from deciding
MOST_SUSPECTS = 20  # samples that are examined for a wrong label; it bounds the time
CLEAR_GAP = 5.0  # between two groups, in SDs of their members' positions
GAP_CONFIDENCE = 0.995  # few samples show that SD poorly, so the gap must also pass this quantile of t
CROSSED = 0.65  # the share of that gap that a sample must have crossed
FAR = 1.8  # a sample's distance to its nearest, over the usual such distance
FAR_SDS = 4.0  # and that distance must lie so many robust SDs above the usual
FEWEST_FOR_BEND = 50  # spots
END_SHARE = 0.2  # the faintest and the strongest fifth of the spots are compared
LEAST_BEND = 0.3  # log2, between those two ends
BEND_P = 0.01  # the bend must be this consistent over a group's samples
LEVEL_SUPPORT = 0.8  # the support for no bend must be under this share of that for the best


def misfits(logs: Array, clear: Array, names: Sequence[str], design: Design) -> list[Finding]:
    """Name the samples that sit with another group or far from all, and the groups whose response is bent.

    Parameters
    ----------
    logs : array of shape (spots, images)
        Normalised log2 volumes, NaN where missing.
    clear : array of bool, shape (spots,)
        The spots that stand well above the noise.
    names : sequence of str
        Of the images.
    design : Design
    """
    compared = design.cell_numbers >= 0
    logs = logs[clear & (np.isfinite(logs).mean(axis=1) >= LEAST_PRESENCE)]
    if len(logs) < FEWEST_SPOTS or compared.sum() < FEWEST_SAMPLES:
        return []
    compared_names = np.array(names, object)[compared]
    samples = design.samples[compared]
    cells = design.cell_numbers[compared]
    scores = _standardised(design.units.ratios(logs)[:, compared], cells, samples, design.blocks)
    similarity = scores.T @ scores / len(scores)
    findings = []
    far = _far_from_all(similarity, cells, samples)
    for sample, ratio in far.items():
        text = f"far from all other samples: {ratio:.1f} times the usual distance. It was kept; check it."
        findings.append(Finding(text, (compared_names[sample],)))
    labels = (samples["group"] + " " + samples["level"]).str.strip().to_numpy()
    for sample, cell in _with_another_group(similarity, cells, len(scores)):
        if sample not in far:
            text = f"labelled {labels[sample]}, but looks like {labels[cells == cell][0]}. Check its label."
            findings.append(
                Finding(f"{text} It was tested as labelled, which can cost hits.", (compared_names[sample],))
            )
    return [*findings, *_bends(logs, names, design)]


def _standardised(logs: Array, cells: Array, samples: pd.DataFrame, blocks: list[str]) -> Array:
    """Centred, without the effects of batch and dye, and in SDs within groups. A gap is 0."""
    values = (np.ma.masked_invalid(logs) - np.ma.masked_invalid(logs).mean(axis=1)[:, None]).filled(0)
    groups = (cells[:, None] == np.unique(cells)).astype(float)
    effects = [pd.get_dummies(samples[name]).to_numpy(float) for name in ("batch", "dye") if name in blocks]
    matrix = np.column_stack([groups, *effects])
    fitted = values @ np.linalg.pinv(matrix).T
    variance = ((values - fitted @ matrix.T) ** 2).mean(axis=1)
    values = values - fitted[:, groups.shape[1] :] @ matrix[:, groups.shape[1] :].T
    values -= values.mean(axis=1, keepdims=True)
    spread = np.sqrt((variance + np.median(variance)) / 2 + 1e-12)
    return np.asarray(np.clip(values / spread[:, None], -LARGEST_DEVIATION, LARGEST_DEVIATION))


def _far_from_all(similarity: Array, cells: Array, samples: pd.DataFrame) -> dict[int, float]:
    lengths = np.diag(similarity)
    distances = np.sqrt(np.maximum(lengths[:, None] + lengths - 2 * similarity, 0))
    related = np.eye(len(cells), dtype=bool)
    for block in ("subject", "gel"):
        labels = samples[block].to_numpy(object)
        related |= (labels[:, None] == labels) & (labels != "")
    nearest = np.where(related, np.inf, distances).min(axis=1)
    has_peers = ((cells[:, None] == cells) & ~related).any(axis=1)
    if has_peers.sum() < FEWEST_SAMPLES or not np.median(nearest[has_peers]):
        return {}
    usual = np.median(nearest[has_peers])
    limit = max(FAR * usual, usual + FAR_SDS * robust_sd(nearest[has_peers]))
    return {int(sample): nearest[sample] / usual for sample in np.flatnonzero(has_peers & (nearest > limit))}


def _with_another_group(similarity: Array, cells: Array, spots: int) -> Iterator[tuple[int, int]]:
    """Each sample that has crossed a clear gap between two groups, with the cell that it sits in."""
    others = pd.DataFrame(np.where(np.eye(len(cells), dtype=bool), np.nan, similarity))
    lengths = np.diag(similarity)
    # Minus half the squared distance, as the median over each cell's other members.
    closeness = (others - (lengths[:, None] + lengths) / 2).groupby(cells).median()
    nearest = closeness.fillna(-np.inf).idxmax().to_numpy()
    closeness_to_label = closeness.loc[cells].to_numpy().diagonal()
    gains_if_moved = closeness.max().to_numpy() - closeness_to_label
    suspects = [sample for sample in np.argsort(-gains_if_moved) if gains_if_moved[sample] > 0]
    for sample in suspects[:MOST_SUSPECTS]:
        labelled_group = (cells == cells[sample]) & (np.arange(len(cells)) != sample)
        nearest_group = cells == nearest[sample]
        if min(labelled_group.sum(), nearest_group.sum()) < 2:
            continue
        positions = (others[labelled_group].median() - others[nearest_group].median()).to_numpy()
        labelled_centre = np.median(positions[labelled_group])
        nearest_centre = np.median(positions[nearest_group])
        residuals = np.sort(
            np.abs(np.r_[positions[labelled_group] - labelled_centre, positions[nearest_group] - nearest_centre])
        )
        # The largest is left out, since labels are often swapped in pairs; each median takes up one more.
        freedom = len(residuals) - 3
        scatter = np.sqrt((residuals[:-1] ** 2).sum() / freedom)
        chance = np.median(lengths) / np.sqrt(spots)
        gap = labelled_centre - nearest_centre
        least_gap = max(CLEAR_GAP * max(scatter, chance), stdtrit(freedom, GAP_CONFIDENCE) * scatter)
        if gap > least_gap and labelled_centre - positions[sample] > CROSSED * gap:
            yield int(sample), int(nearest[sample])


def _bends(logs: Array, names: Sequence[str], design: Design) -> Iterator[Finding]:
    """A gamma correction makes strong spots seem changed against faint ones, in every sample of a group."""
    if len(logs) < FEWEST_FOR_BEND or len(design.groups) < 2:
        return
    table = pd.DataFrame(logs)
    abundance = table.mean(axis=1)
    faint, strong = _ends(abundance)
    deviations = table.sub(abundance, axis=0)
    tilts = (deviations.iloc[strong].mean() - deviations.iloc[faint].mean()).to_frame().T
    tests = compare(tilts, design).set_index("contrast")["p_value"]
    groups = design.samples["group"].to_numpy()
    baseline = table.loc[:, groups == design.groups[0]].mean(axis=1)
    # Two samples a side seldom reach 1%, however plain the bend.
    limit = BEND_P if design.sizes.min() > 2 else 5 * BEND_P
    for group, contrast in zip(design.groups[1:], design.usual_differences, strict=False):
        if not tests[contrast.name] < limit:
            continue
        means = table.loc[:, groups == group].mean(axis=1)
        changes = (means - baseline).to_numpy()
        # Spots that rose are strong in their own group only, whereas a bend shows whichever group ranks the spots.
        shifts = [_shift(changes, *_ends(ranking)) for ranking in (baseline, means)]
        bend = np.mean(shifts)
        if abs(bend) > LEAST_BEND and min(np.sign(bend) * np.array(shifts)) > LEAST_BEND / 2:
            text = (
                f"the response of {group} is bent against that of {design.groups[0]}: its strongest spots read "
                f"{2**bend:.2f}-fold against its faintest, as after a gamma correction or another exposure. "
                "Hits among strong or faint spots may be false; use the original, linear data."
            )
            yield Finding(text, tuple(name for name, label in zip(names, groups, strict=True) if label == group))


def _ends(abundance: pd.Series) -> tuple[Array, Array]:
    """The rows of the faintest spots, and of the strongest."""
    order = abundance.dropna().sort_values().index.to_numpy()
    count = int(END_SHARE * len(order))
    return order[:count], order[-count:]


def _shift(changes: Array, faint: Array, strong: Array) -> float:
    """What best lays the faint spots' changes on the strong ones'; 0 unless it does so clearly better than none."""
    sides = [pd.Series(changes[rows]).quantile(np.linspace(0.02, 0.98, 49)).to_numpy() for rows in (faint, strong)]
    differences = (sides[1][:, None] - sides[0]).ravel()
    shifts = np.r_[0, np.quantile(differences, np.linspace(0.05, 0.95, 91))]
    width = LEAST_BEND / 3
    support = np.exp(-0.5 * ((differences - shifts[:, None]) / width) ** 2).sum(axis=1)
    return float(shifts[support.argmax()]) if support[0] < LEVEL_SUPPORT * support.max() else 0.0
