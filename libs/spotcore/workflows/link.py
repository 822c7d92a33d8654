"""Two studies of one tissue: which spots are the same, and what one knows of the other's."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from spotcore.core.errors import InputError
from spotcore.core.findings import Finding
from spotcore.core.output import Location, check_results, located, whole_folder
from spotcore.core.threads import serial_blas
from spotcore.core.versioned import Format
from spotcore.core.writing import write_tables
from spotcore.gels.align import find_pattern
from spotcore.matching.agreement import DOUBTFUL
from spotcore.matching.align import align_patterns
from spotcore.matching.landmarks import read_landmarks
from spotcore.matching.warp import Warp
from spotcore.report.columns import MEANINGS
from spotcore.report.figures.scatter import two_studies
from spotcore.report.figures.style import SINGLE_MM, Plot
from spotcore.study.inputs.edits import Edit, Edits, Name, Tag
from spotcore.study.inputs.identifications import ranked
from spotcore.study.local_engine import LocalEngine, fused_gel
from spotcore.study.outputs.figures import VOLCANO_LABELS, spot_labels
from spotcore.study.outputs.folder import write_study
from spotcore.study.outputs.results import Study
from spotcore.study.revise import with_labels

LINK_FORMAT = Format("spotcore-link", 1)
SAME_SPOT_SIGMAS = 1.0  # farther apart than this after the warp, two spots are not taken for one
CLEAR_MARGIN = 2.0  # the next nearest spot is so many times as far, or the pair is too doubtful to carry a name
COMPARED = ["hit", "fold_change", "log2_fold_change", "p_value", "q_value"]
SIDES = ("first", "second")


@dataclass(frozen=True, eq=False)
class LinkedStudies:
    """What `link_studies` found.

    Attributes
    ----------
    pairs : DataFrame
        A row for each spot that both have, with its number and its change in each.
    study : Study
        The second study, with the first one's names, tags and identifications where it had none of its own.
    contrasts : tuple of str
        The two that are set side by side; empty for a study with one group.
    notes : list of str
    """

    pairs: pd.DataFrame
    study: Study
    contrasts: tuple[str, ...]
    notes: list[str]

    def plot(self, width_mm: float = SINGLE_MM) -> Plot:
        """The changes in the second study against those in the first."""
        names = {
            "log2_fold_change_first": "x",
            "log2_fold_change_second": "y",
            "hit_first": "hit_x",
            "hit_second": "hit_y",
        }
        points = self.pairs.set_index("spot_second").rename(columns=names)
        labels = spot_labels(self.study.spots)
        both = points[points["hit_x"] & points["hit_y"]].nsmallest(VOLCANO_LABELS, "p_value_second").index
        titles = [f"{side} study: {contrast}" for side, contrast in zip(SIDES, self.contrasts, strict=True)]
        return two_studies(points, titles, {spot: labels.get(spot, str(spot)) for spot in both}, width_mm)


@serial_blas
def link_studies(
    first: Location | Study,
    second: Location | Study,
    out: Location | None = None,
    *,
    first_contrast: str | None = None,
    second_contrast: str | None = None,
    landmarks: Location | None = None,
    overwrite: bool = False,
) -> LinkedStudies:
    """Pair the spots of two studies, carry the first one's labels to the second, and set their changes side by side.

    The fused images are aligned. Two spots are a pair if each is clearly the other's nearest, within one sigma, where
    the warp is trusted.

    Parameters
    ----------
    first, second : path or Study
        Names, tags and identifications go from the first to the second.
    out : path, optional
        A folder for ``pairs.csv``, the plot, and the labelled second study in ``study/``.
    first_contrast, second_contrast : str, optional
        The contrasts to set side by side. By default each study's first.
    landmarks : path, optional
        A table of positions on the first study's reference and on the second's, to steer the alignment.
    overwrite : bool
        Replace the results in ``out``.

    Returns
    -------
    LinkedStudies

    Raises
    ------
    AlignmentError
        If the two patterns do not match.

    Examples
    --------
    >>> import pathlib, spotcore
    >>> from spotcore.synth.study import StudyPlan, write_study
    >>> _ = write_study(pathlib.Path(), StudyPlan(gels_per_group=2, shape=(200, 240), spots=60))
    >>> study = spotcore.run_study("samples.csv")
    >>> pairs = spotcore.link_studies(study, study).pairs
    >>> bool((pairs["spot_first"] == pairs["spot_second"]).all())
    True
    """
    folders = [study for study in (first, second) if not isinstance(study, Study)]
    check_results(out, [*folders, landmarks], ["pairs"], overwrite=overwrite)
    source, target = (study if isinstance(study, Study) else Study.open(study) for study in (first, second))
    contrasts = (_contrast(source, first_contrast), _contrast(target, second_contrast))
    patterns = [find_pattern(fused_gel(study.fused)) for study in (source, target)]
    warp = align_patterns(*patterns, landmarks=read_landmarks(located(landmarks)))
    pairs = _pairs(source.spots, target.spots, warp)
    labelled, notes = _carried(source, target, pairs)
    names = labelled.spots.set_index("spot").reindex(columns=["name", "protein"], fill_value="")
    pairs = pairs.join(names, on="spot_second")
    for side, study, contrast in zip(SIDES, (source, target), contrasts, strict=True):
        results = study.results
        changes = results[results["contrast"] == contrast].set_index("spot")[[*COMPARED, "cautions"]]
        pairs = pairs.join(changes.add_suffix(f"_{side}"), on=f"spot_{side}")
    linked = LinkedStudies(pairs, labelled, contrasts if all(contrasts) else (), notes)
    if out is not None:
        with whole_folder(Path(out), overwrite=overwrite) as folder:
            _write(linked, folder, warp)
    return linked


def _contrast(study: Study, name: str | None) -> str:
    choices = study.design.contrast_names
    if name is not None and name not in choices:
        raise InputError(name, "the study has no such contrast", f"Choose from: {'; '.join(choices)}.")
    return name or next(iter(choices), "")


def _pairs(first: pd.DataFrame, second: pd.DataFrame, warp: Warp) -> pd.DataFrame:
    places = first[["x", "y"]].to_numpy()
    moved = warp(places)
    targets = second[["x", "y"]].to_numpy()
    distances, nearest = KDTree(targets).query(moved, 2)
    back_distances, back = KDTree(moved).query(targets, 2)
    partner = nearest[:, 0]
    sigmas = second[["sigma_x", "sigma_y"]].to_numpy()[partner]
    gaps = np.hypot(*((moved - targets[partner]) / sigmas).T)
    runner_up = np.minimum(distances[:, 1], back_distances[partner, 1])
    is_pair = (
        (back[partner, 0] == np.arange(len(first)))
        & (gaps < SAME_SPOT_SIGMAS)
        & (runner_up > CLEAR_MARGIN * distances[:, 0])
        & (warp.confidence(places) >= DOUBTFUL)
    )
    columns = {"spot_first": first["spot"].to_numpy(), "spot_second": second["spot"].to_numpy()[partner]}
    return pd.DataFrame({name: column[is_pair] for name, column in (columns | {"distance_sigmas": gaps}).items()})


def _carried(first: Study, second: Study, pairs: pd.DataFrame) -> tuple[Study, list[str]]:
    """The second study with the first one's labels, and what could not be carried. Its own labels stand."""
    partners = dict(zip(pairs["spot_first"].tolist(), pairs["spot_second"].tolist(), strict=True))
    own_names = second.edits.spot_names
    own_tags = second.edits.spot_tags
    names = first.edits.spot_names
    tags = first.edits.spot_tags
    edits: list[Edit] = []
    for spot, partner in partners.items():
        if names.get(spot) and not own_names.get(partner):
            edits.append(Name(spot=partner, name=names[spot]))
        edits += [Tag(spot=partner, tag=tag) for tag in tags.get(spot, ()) if tag not in own_tags.get(partner, ())]

    identifications = second.identifications
    carried = 0
    if first.identifications is not None:
        rows = first.identifications[first.identifications["spot"].isin(partners)]
        rows = rows.assign(carried_from_spot=rows["spot"].astype(str), spot=rows["spot"].map(partners))
        if identifications is not None:
            rows = rows[~rows["spot"].isin(identifications["spot"])]
        carried = rows["spot"].nunique()
        if carried:
            identifications = ranked(pd.concat([identifications, rows], ignore_index=True))

    named = sum(isinstance(edit, Name) for edit in edits)
    summary = (
        f"{named:,} names and the identifications of {carried:,} spots were carried over from another study, by place."
    )
    notes = [summary]
    if lost := [spot for spot in spot_labels(first.spots) if spot not in partners]:
        notes.append(f"These labelled spots of the first study have no clear partner: {', '.join(map(str, lost))}.")
    labelled = with_labels(second, Edits((*second.edits.edits, *edits), second.edits.reference), identifications)
    return replace(
        labelled, findings=[*labelled.findings, Finding(summary)] if named or carried else labelled.findings
    ), notes


def _write(linked: LinkedStudies, folder: Path, warp: Warp) -> None:
    meanings = {**MEANINGS, "hit": "Whether it is a hit, by that study's own criteria."}
    meanings |= {f"{name}_{side}": f"In the {side} study. {text}" for name, text in meanings.items() for side in SIDES}
    meanings["distance_sigmas"] = "How far apart the two lie after the alignment, in widths of the spot."
    write_tables(folder, {"pairs": linked.pairs}, meanings=meanings)
    if linked.contrasts:
        plot = linked.plot()
        for kind in ("svg", "pdf"):
            (folder / f"fold-changes.{kind}").write_bytes(plot.rendered(kind))
    (folder / "study").mkdir()
    write_study(linked.study, folder / "study", LocalEngine())
    record = {"contrasts": linked.contrasts, "alignment_score": float(warp.score), "notes": linked.notes}
    LINK_FORMAT.write_json(folder / "run.json", record)
