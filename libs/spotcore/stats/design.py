"""From the columns of a sample sheet to linear models."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import DesignError
from spotcore.stats.contrasts import Contrast, named_contrast, usual_contrasts
from spotcore.stats.units import BLOCKS, Units, is_standard, own_where_empty

MAX_CELLS = 100  # groups times levels; more suggests a column of measurements
AGAINST = "against"  # the column of the group that a two-colour slide's ratio is to
RANDOM_BLOCKS = ("subject", "gel")  # several of these in each group are that group's replicates


@dataclass(frozen=True)
class Question:
    """What the user asks of the samples: ``--baseline``, ``--factor`` and ``--contrast``."""

    baseline: str | None = None
    factor: str | None = None  # the sheet's column with a second factor
    contrasts: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Model:
    """Rows are units, or means of units where whole subjects or gels are what is compared."""

    pooling: Array  # rows x units
    matrix: Array  # rows x terms: a mean for each cell, then the blocks
    contrasts: list[Contrast]

    @cached_property
    def inverse(self) -> Array:
        return np.linalg.pinv(self.matrix, rtol=1e-10)

    def estimable(self, weights: Array) -> Array:
        """Which rows of weights on the cells the samples determine."""
        reached = weights @ self.inverse[: weights.shape[1]] @ self.matrix
        reached[:, : weights.shape[1]] -= weights
        return np.asarray(np.abs(reached).max(axis=1) < 1e-8)

    def replicated(self, weights: Array) -> Array:
        """Which rows of weights have two samples or more on each side."""
        cells = self.matrix[:, : weights.shape[1]]
        return np.asarray(
            np.all([(np.abs(cells) @ (sign * weights > 0).T > 0).sum(axis=0) > 1 for sign in (1, -1)], axis=0)
        )


@dataclass(frozen=True, eq=False)
class Design:
    """The samples, and the linear models that test them. A cell is one group at one level of a second factor."""

    samples: pd.DataFrame  # group, level and the blocks of each image
    question: Question
    groups: list[str]  # the baseline first
    units: Units
    contrasts: list[Contrast]
    models: list[Model]
    blocks: list[str]
    notes: list[str]

    @property
    def contrast_names(self) -> list[str]:
        """Those that have a fold change."""
        return [contrast.name for contrast in self.contrasts if not contrast.joint]

    @property
    def usual_differences(self) -> list[Contrast]:
        """The contrasts with a fold change that the design itself gives. Together they fix every cell's mean."""
        usual = self.contrasts[: len(self.contrasts) - len(self.question.contrasts)]
        return [contrast for contrast in usual if not contrast.joint]

    @cached_property
    def cell_numbers(self) -> Array:
        """For each image, its group and level as a column of the contrasts' weights; -1 for a pooled standard."""
        standard = is_standard(self.samples)
        levels = _ordered(self.samples["level"][~standard], None)
        groups = pd.Index(self.groups).get_indexer(pd.Index(self.samples["group"]))
        within = pd.Index(levels).get_indexer(pd.Index(self.samples["level"]))
        return np.where(standard, -1, groups * len(levels) + within)

    @property
    def sizes(self) -> Array:
        """The true n of each group."""
        if AGAINST in self.samples:
            return np.array([(self.samples[["group", AGAINST]] == group).any(axis=1).sum() for group in self.groups])
        present = self.units.shares(self.samples["group"].to_numpy(), self.groups)
        poolings = [self.units.shares(own_where_empty(self.samples["subject"])).T]
        poolings += [model.pooling for model in self.models if self.contrasts[0] in model.contrasts]
        return np.asarray(np.min([(pooling @ present > 0).sum(axis=0) for pooling in poolings], axis=0))


def make_design(samples: pd.DataFrame, source: object, question: Question | None = None) -> Design:
    """Choose the linear models for a sample sheet.

    Parameters
    ----------
    samples : DataFrame
        A row for each image, all as text: ``group``, and any of ``level`` (of a second factor), ``subject``,
        ``batch``, ``gel`` and ``dye``. With ``against``, each is a log ratio of its group to that one.
    source : object
        What errors name, such as the sheet's path.
    question : Question, optional

    Returns
    -------
    Design

    Raises
    ------
    DesignError
        If the baseline is unknown, a contrast is malformed, or a block is confounded with one.
    """
    question = question or Question()
    if AGAINST in samples:
        return _ratio_design(samples, source, question)
    samples = samples.reindex(columns=["group", "level", *BLOCKS], fill_value="").reset_index(drop=True)
    units = Units.of(samples, source)
    compared = samples[~is_standard(samples)]
    groups = _ordered(compared["group"], question.baseline)
    levels = _ordered(compared["level"], None)
    if question.baseline is not None and groups[0].casefold() != question.baseline.casefold():
        cause = f"no group is called {question.baseline!r}"
        raise DesignError(source, cause, f"Choose a baseline from: {', '.join(groups)}.")
    cells = _cells(samples, units, groups, levels, question, source)
    contrasts = list(usual_contrasts(groups, question.factor or "level", levels))
    contrasts += [named_contrast(text, groups, levels) for text in question.contrasts]
    if len({contrast.name for contrast in contrasts}) < len(contrasts):
        raise DesignError(source, "two contrasts have the same name", "Name each as 'name = a - b'.")

    notes = list(_notes(compared, units, len(groups)))
    blocks: dict[str, Array] = {}
    models = _models(cells, blocks, contrasts) or []
    for block in BLOCKS:
        shares = units.shares(own_where_empty(samples[block]))
        if shares.shape[1] == 1 or (shares > 0).sum(axis=0).max() == 1:
            continue  # one label for all, or one of its own for each sample, says nothing
        with_block = _models(cells, {**blocks, block: shares}, contrasts)
        if with_block is not None:
            models = with_block
            blocks[block] = shares
        elif any(model.replicated(test.weights).any() for model in models for test in model.contrasts):
            raise _confounded(
                Model(np.eye(len(cells)), np.c_[cells, *blocks.values(), shares], contrasts), block, source
            )
        else:
            notes.append(f"The effects of {block} and group cannot be told apart.")
    if pooled := [test.name for model in models if len(model.pooling) < len(cells) for test in model.contrasts]:
        notes.append(f"Samples of one subject or gel were averaged for {', '.join(pooled)}, which varies between them.")
    return Design(samples, question, groups, units, contrasts, models, list(blocks), notes)


def _ratio_design(samples: pd.DataFrame, source: object, question: Question) -> Design:
    """limma's model of two-colour slides: a slide counts 1 for its red group and -1 for its green one."""
    samples = samples.reindex(columns=["group", "level", *BLOCKS, AGAINST], fill_value="").reset_index(drop=True)
    labels = pd.concat([samples["group"], samples[AGAINST]])
    is_common_reference = samples[AGAINST].nunique() == 1 and "control" not in set(labels.str.casefold())
    groups = _ordered(labels, question.baseline or (samples[AGAINST][0] if is_common_reference else None))
    if question.factor or len(groups) > MAX_CELLS:
        raise DesignError(source, "two-colour slides take one factor, of few groups", "Name each group in full.")
    if question.baseline is not None and groups[0].casefold() != question.baseline.casefold():
        cause = f"no group is called {question.baseline!r}"
        raise DesignError(source, cause, f"Choose a baseline from: {', '.join(groups)}.")
    # Only slides that hold the same subject in the same dyes are averaged.
    units = Units.of(samples.assign(level=samples[AGAINST], gel=""), source)
    matrix = units.shares(samples["group"].to_numpy(), groups) - units.shares(samples[AGAINST].to_numpy(), groups)
    contrasts = [
        *usual_contrasts(groups, "level", [""]),
        *(named_contrast(text, groups, [""]) for text in question.contrasts),
    ]
    notes = ["Each slide is a log ratio of two groups."]
    with_dye = np.c_[matrix, np.ones(len(matrix))]
    if np.linalg.matrix_rank(with_dye) == np.linalg.matrix_rank(matrix):
        notes.append("No dyes were swapped, so the effects of dye and group cannot be told apart.")
    elif matrix.sum(axis=0).any():
        matrix = with_dye
        notes.append("The dye swaps are not balanced, so each row's dye effect was fitted.")
    model = Model(np.eye(len(matrix)), matrix, contrasts)
    if not all(model.estimable(contrast.weights).all() for contrast in contrasts):
        raise DesignError(source, "no chain of slides joins all of its groups", "Compare the joined ones apart.")
    return Design(samples, question, groups, units, contrasts, [model], [], notes)


def natural_order(text: str) -> tuple[str, str]:
    """Sorts gel2 before gel10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), text.casefold()), text


def _ordered(labels: pd.Series, first: str | None) -> list[str]:
    order = natural_order if labels.name == "level" else str.casefold
    return sorted(set(labels), key=lambda label: (label.casefold() != (first or "control").casefold(), order(label)))


def _cells(
    samples: pd.DataFrame, units: Units, groups: list[str], levels: list[str], question: Question, source: object
) -> Array:
    """Units x cells, a cell being a group at one level."""
    if len(groups) * len(levels) > MAX_CELLS:
        cause = f"{len(groups) * len(levels)} groups is past the limit of {MAX_CELLS}"
        raise DesignError(source, cause, "Check that the column holds groups, not measurements.")
    if question.factor and min(len(groups), len(levels)) < 2:
        cause = f"group or {question.factor} has only one value"
        raise DesignError(source, cause, "A design with two factors needs two values of each.")
    names = [f"{group}\n{level}" for group in groups for level in levels]
    cells = units.shares((samples["group"] + "\n" + samples["level"]).to_numpy(), names)
    empty = np.flatnonzero(~cells.any(axis=0))
    if len(empty):
        group, level = names[empty[0]].split("\n")[:2]
        cause = f"no sample of {group} has the {question.factor} {level}"
        raise DesignError(source, cause, "Make each combination a group of its own, and name the contrasts.")
    return cells


def _models(cells: Array, blocks: dict[str, Array], contrasts: list[Contrast]) -> list[Model] | None:
    """Each contrast is tested within the blocks if it can be, else between subjects or gels. None if neither works."""
    candidates = [Model(np.eye(len(cells)), np.c_[cells, *blocks.values()], [])]
    for shares in (blocks[name] for name in RANDOM_BLOCKS if name in blocks):
        if (shares.max(axis=1) == 1).all():
            pooling = shares.T / shares.sum(axis=0)[:, None]
            inside = [name for name in RANDOM_BLOCKS if name in blocks and _nested(blocks[name], shares)]
            matrix = pooling @ np.c_[cells, *(columns for name, columns in blocks.items() if name not in inside)]
            if len(matrix) > np.linalg.matrix_rank(matrix):
                candidates.append(Model(pooling, matrix, []))
    models = []
    remaining = contrasts
    for model in candidates:
        if estimable_here := [contrast for contrast in remaining if model.estimable(contrast.weights).all()]:
            models.append(replace(model, contrasts=estimable_here))
            remaining = [contrast for contrast in remaining if contrast not in estimable_here]
    return None if remaining else models


def _nested(inner: Array, outer: Array) -> bool:
    return bool(((inner.T @ outer > 0).sum(axis=1) == 1).all())


def _confounded(model: Model, block: str, source: object) -> DesignError:
    lost = next(contrast for contrast in model.contrasts if not model.estimable(contrast.weights).all())
    if lost is model.contrasts[0]:
        cause = f"{block} is confounded with group, so a difference could come from either"
        return DesignError(source, cause, f"Each {block} needs samples of more than one group.")
    cause = f"{block} is confounded with {lost.name!r}, so a difference could come from either"
    return DesignError(source, cause, f"Each {block} needs samples from both sides of that contrast.")


def _notes(compared: pd.DataFrame, units: Units, groups: int) -> Iterator[str]:
    if units.standards.any():
        yield "The pooled standard is in no comparison. Spots were taken as ratios to it on each gel."
    if not (compared["subject"] != "").any():
        yield "The sheet names no subjects, so every sample was counted as independent."
    if len(units) < len(compared):
        yield "Technical replicates, with the same subject and group, were averaged and count as one sample."
    if compared["dye"].nunique() == len(compared) == groups > 1:
        yield "The effects of dye and group cannot be told apart."
