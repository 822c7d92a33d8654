"""Grafting spots that are like a study's own, and that vary as they do, into each of its scans."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from spotcore.core.arrays import Array, robust_sd
from spotcore.imaging.filters import at
from spotcore.scans.scan import Scan
from spotcore.study.outputs.results import Study
from spotcore.synth.grafted_gel import GraftPlan, Host, choose_sites
from spotcore.synth.grafts import Graft, cut_grafts

FOLDS = (1.25, 1.5, 2.0, 3.0)  # up or down
CHANGED_SHARE = 0.5  # of the grafts
HEIGHT_QUANTILES = (0.05, 0.95)  # of the study's spots, between which the grafts' heights lie
RELIEF = 3.0  # a graft may lie on the flank of a spot so many times as high, for real spots do
PAIR_SIGMAS = (1.5, 4.0)
NEAREST_SIGMAS = 1.5  # nearer than this to one of the study's spots, a graft would only add to it
HEADROOM = 3.0  # the largest change does not saturate a graft
USUAL_SD_LOG2 = 0.2  # from sample to sample, for a study without replicates
FEWEST_SPOTS = 10  # with replicates, for their median to mean anything


@dataclass(frozen=True, eq=False)
class Planting:
    """The grafts of an audit, and what each is like on each image.

    Attributes
    ----------
    shapes : list of Graft
    table : DataFrame
        A row for each: ``x``, ``y`` and ``sigma`` in the reference's pixels, its normalised ``volume``, its
        ``planted_log2`` change, and ``nearest_sigmas``, the distance to the nearest other spot.
    volumes : ndarray, shape (grafts, images)
        In each scan's own signal.
    shifts, stretches : ndarray, shape (grafts, images, 2)
        In the reference's pixels, and as factors.
    """

    shapes: list[Graft]
    table: pd.DataFrame
    volumes: Array
    shifts: Array
    stretches: Array

    def grafted(self, scan: Scan, study: Study, image: int) -> Array:
        """The signal of an image's scan with the grafts in it. It saturates where the scan would have."""
        warp = study.alignment.warps[image]
        xy = self.table[["x", "y"]].to_numpy() + self.shifts[:, image]
        sigmas = self.table[["sigma"]].to_numpy() * self.stretches[:, image]
        signal = scan.signal.copy()
        for shape, *setting in zip(
            self.shapes, warp(xy), self.volumes[:, image], sigmas, warp.jacobian(xy), strict=True
        ):
            shape.add_to(signal, *setting)
        return np.asarray(np.minimum(signal, np.float32(scan.ceiling)))


def plant(rng: np.random.Generator, study: Study, is_second: Array, grafts: int) -> Planting:
    """Choose up to so many grafts from the fused image, half of which differ in the samples that are ``is_second``."""
    shapes, table = _sites(rng, study, grafts)
    count = len(table)
    is_changed = rng.permutation(count) < CHANGED_SHARE * count
    changes = np.resize(np.log2(FOLDS), count)[rng.permutation(count)] * rng.choice([-1, 1], count)
    table["planted_log2"] = np.where(is_changed, changes, 0.0)

    units = study.design.units
    sd_log2 = sample_sd(study, 0.5) or USUAL_SD_LOG2  # the fainter spots add the noise of measuring
    by_sample = np.outer(table["planted_log2"], is_second - 0.5) + rng.normal(0, sd_log2, (count, len(units)))
    is_standard = ~units.membership.any(axis=0)
    amounts = np.where(is_standard, (2**by_sample).mean(axis=1, keepdims=True), 2**by_sample @ units.membership)
    volumes = table[["volume"]].to_numpy() * amounts * study.comparison.factors

    # A graft strays from the warp, and changes its width, as far as the study's own spots did.
    fits = np.nan_to_num(study.fits[study.spots["mean_volume"] >= study.spots["mean_volume"].median()])
    by_image = np.median(fits, axis=0)
    spread = [robust_sd((fits - by_image)[..., column]) for column in range(fits.shape[2])]
    samples = study.design.samples
    gels = pd.factorize(samples["gel"].where(samples["dye"] != "", samples.index.astype(str)))[0]
    departures = by_image + rng.normal(0, spread, (count, gels.max() + 1, len(spread)))[:, gels]
    return Planting(shapes, table, volumes, departures[..., :2], np.exp(departures[..., 2:4]))


def _sites(rng: np.random.Generator, study: Study, grafts: int) -> tuple[list[Graft], pd.DataFrame]:
    fused = study.fused
    frame = fused.frame
    ceiling = float(fused.signal[fused.saturated].min(initial=np.inf))
    scan = Scan(fused.signal, fused.saturated, ceiling, name="the fused image")
    host = Host.of(scan, counts=False)
    places = study.spots[["x", "y"]].to_numpy()
    sigmas = np.sqrt(study.spots["sigma_x"] * study.spots["sigma_y"]).to_numpy()
    # The normalised volume that a unit of the fused image stands for, from the stronger half of the spots.
    peaks = study.spots["mean_volume"].to_numpy() / (2 * np.pi * (sigmas / frame.binning) ** 2)
    is_strong = peaks > np.nanmedian(peaks)
    unit = float(np.median(peaks[is_strong] / at(host.signal, frame.from_scan(places[is_strong]))))

    lowest, highest = np.quantile(peaks[peaks > 0], HEIGHT_QUANTILES) / unit / host.noise
    plan = GraftPlan(grafts=grafts, pair_sigmas=PAIR_SIGMAS, heights=(lowest, highest), relief=RELIEF)
    sites = choose_sites(rng, host, cut_grafts(scan), plan, HEADROOM)
    xy = frame.to_scan(sites.xy)
    sigma = sites.sigma * frame.binning
    table = pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "sigma": sigma, "volume": unit * sites.volume})
    is_free = np.isfinite(at(fused.signal, sites.xy)) & (KDTree(places).query(xy)[0] > NEAREST_SIGMAS * sigma)
    table = table[is_free].reset_index(drop=True)
    table["nearest_sigmas"] = KDTree(np.r_[places, xy[is_free]]).query(xy[is_free], [2])[0][:, 0] / sigma[is_free]
    return [sites.shapes[row] for row in np.flatnonzero(is_free)], table


def sample_sd(study: Study, quantile: float) -> float | None:
    """How far the spots above a quantile of volume typically vary within a group, in log2; None without replicates."""
    design = study.design
    logs = study.comparison.log2_volumes.to_numpy(float)
    is_strong = (study.spots["mean_volume"] >= study.spots["mean_volume"].quantile(quantile)).to_numpy()
    values = pd.DataFrame(design.units.means(design.units.ratios(logs[is_strong])).T)
    variances = values.groupby(design.cell_numbers[design.units.first_images]).var().mean()
    return float(np.sqrt(variances.median())) if variances.count() >= FEWEST_SPOTS else None
