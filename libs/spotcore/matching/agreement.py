"""Judging a warp by the images, apart from how it was fitted."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from spotcore.core.arrays import Array
from spotcore.matching.patches import measure_offsets
from spotcore.matching.pattern import Pattern
from spotcore.matching.warp import Warp

ALIKE = 0.7  # the correlation from which two patches show the same spot
LEAST_SURPLUS = 0.22  # under a right warp, this many more of the spots are alike, even between different patients
WITNESSES = 24
DOUBTFUL = 0.5


@dataclass(frozen=True, eq=False)
class Verdict:
    warp: Warp  # with its score, and its confidence lowered wherever the images disagree
    surplus: float  # spots that agree, beyond those that would by chance
    trusted: float  # the share of the compared spots at which the warp is not doubtful
    unlike: Array  # the reference's clear spots that the target does not show at their place
    alike: Array  # and those that it does; the rest lie off the target

    @classmethod
    def hopeless(cls, warp: Warp, reference: Pattern) -> "Verdict":
        return cls(warp, 0.0, 0.0, np.ones(len(reference.peaks), bool), np.zeros(len(reference.peaks), bool))


def judge(warp: Warp, reference: Pattern, moved: Array) -> Verdict:
    """``moved`` is the target's detail, warped onto the reference."""
    xy = reference.frame.from_scan(reference.peaks)
    correlation = measure_offsets(reference.detail, moved, xy, reference.sigma).correlation
    known = np.isfinite(correlation)
    if known.sum() < 2:
        return Verdict.hopeless(warp, reference)
    alike, peaks = correlation[known] > ALIKE, reference.peaks[known]
    displaced = np.roll(moved, round(7 * reference.sigma), axis=(0, 1))
    by_chance = measure_offsets(reference.detail, displaced, xy[known], reference.sigma).correlation > ALIKE
    # A warp that is wrong has still been bent to suit some spots, so it does better than chance.
    if_wrong = min(2 * by_chance.mean() + 0.05, 0.45)
    if_right = float(np.clip(0.9 * alike.mean(), min(if_wrong + LEAST_SURPLUS, 0.6), 0.6))
    votes = np.where(alike, np.log(if_right / if_wrong), np.log((1 - if_right) / (1 - if_wrong)))
    nodes = np.stack(np.meshgrid(warp.x, warp.y), axis=2)
    witnesses = KDTree(peaks).query(nodes, min(WITNESSES, len(peaks)))[1]
    confidences = warp.confidences * expit(2 + votes[witnesses].sum(axis=2))
    judged = replace(warp, confidences=confidences, score=float(np.median(correlation[known])))
    trusted = float((judged.confidence(peaks) > DOUBTFUL).mean())
    return Verdict(judged, float(alike.sum() - by_chance.sum()), trusted, correlation <= ALIKE, correlation > ALIKE)
