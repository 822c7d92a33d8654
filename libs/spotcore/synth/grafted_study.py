"""A real gel run again and again, with grafts whose amounts are known."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.progress import Progress, each, silent
from spotcore.core.writing import write_table
from spotcore.imaging.filters import blur, coarsen, enlarge
from spotcore.scans.scan import Scan
from spotcore.synth.gel import CHANNEL_OFFSET_PX, distort, smooth_field
from spotcore.synth.grafted_gel import GraftPlan, Host, Sites, choose_sites, write_counts
from spotcore.synth.grafts import cut_grafts
from spotcore.synth.study import Amounts, ImageAmounts, StudyPlan

GROUND_SIGMAS = 12  # what is wider than this is the host's background, which the loading does not scale
GROUND_LOG = 0.1  # the standard deviation of the new background's smooth factor
MOST_DIFFUSION = 0.45  # in typical sigmas; so a gel's spots are up to 10% wider, across and down
STRETCH_LOG = 0.03  # the standard deviation of one graft's width from gel to gel
NOISE_GRAIN_PX = 0.5  # the width over which new noise is shared
WARP_STEP_PX = 8  # the warp is worked out this far apart, and interpolated
INVERSE_ROUNDS = 12


def write_grafted_study(
    folder: Path,
    host: Scan,
    donor: Scan,
    plan: StudyPlan | None = None,
    grafting: GraftPlan | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Run a real gel again and again, with new warps, noise, background, widths and loadings.

    The grafts vary between samples and change between the groups. The host's own spots follow the loading alone.

    Parameters
    ----------
    folder : Path
        Gets the scans, ``samples.csv`` and ``truth.csv``.
    host, donor : Scan
        The gel that is run again, and the one that the grafts are cut from.
    plan : StudyPlan, optional
        The seed, gels, changes, variation and dyes, and the ``distortion`` and ``jitter`` of its conditions.
    grafting : GraftPlan, optional
        The grafts and their places.
    progress : Progress

    Returns
    -------
    DataFrame
        The truth of each graft on each image, as `study.write_study` gives it, with ``partner``.
    """
    plan = plan or StudyPlan(changed_share=0.3)
    grafting = grafting or GraftPlan(plan.seed)
    gel = Host.of(host, grafting.binning)
    sites = choose_sites(np.random.default_rng(grafting.seed), gel, cut_grafts(donor), grafting)
    amounts = Amounts(np.random.default_rng([plan.seed, 0]), plan, len(sites.xy))
    ground = _ground(gel)

    def run(index: int) -> pd.DataFrame:
        image = amounts.image(index)
        signal, truth = _run_again(gel, ground, sites, image, plan)
        write_counts(folder / image.file, signal)
        return truth.assign(image=Path(image.file).stem, log2_fold_change=amounts.effect)

    folder.mkdir(parents=True, exist_ok=True)
    truth = pd.concat(each(progress, "Running the gel again", run, range(len(amounts.sheet))), ignore_index=True)
    write_table(folder / "samples.csv", amounts.sheet)
    write_table(folder / "truth.csv", truth)
    return truth


def _ground(host: Host) -> Array:
    sigma = host.blobs.typical_sigma
    step = max(round(sigma), 1)
    side = np.ones((GROUND_SIGMAS, GROUND_SIGMAS), np.uint8)
    opened = cv2.morphologyEx(coarsen(host.signal, step, step), cv2.MORPH_OPEN, side)
    return enlarge(blur(opened, GROUND_SIGMAS / 2), step, step, host.signal.shape)


def _run_again(
    host: Host, ground: Array, sites: Sites, image: ImageAmounts, plan: StudyPlan
) -> tuple[Array, pd.DataFrame]:
    rows, columns = host.signal.shape
    shape = (rows, columns)
    gel_rng = image.gel_rng
    xy = sites.xy + gel_rng.normal(0, plan.conditions.jitter, sites.xy.shape) * sites.sigma[:, None]
    sigmas = sites.sigma[:, None] * gel_rng.lognormal(0, STRETCH_LOG, sites.xy.shape)
    volume = sites.volume * 2**image.change
    protein = host.signal - ground + sites.draw(shape, xy, volume, sigmas)
    protein = blur(protein, *(MOST_DIFFUSION * host.blobs.typical_sigma * np.sqrt(gel_rng.uniform(0.01, 1, 2))))

    warp = _Warp(shape, plan, image)
    sources, squeeze = warp.sources()
    protein = cv2.remap(protein, sources, None, cv2.INTER_CUBIC) * squeeze * np.float32(2**image.loading)
    light = cv2.remap(ground, sources, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    light = light * np.exp(GROUND_LOG * smooth_field(image.rng, shape)) + protein
    draws = blur(image.rng.standard_normal(shape, np.float32), NOISE_GRAIN_PX)
    # Half of the noise on the ground is the detector's; the other half grows with the light.
    noise = host.noise / draws.std() * np.sqrt(0.5 + 0.5 * np.maximum(light, 0) / ground.mean())

    truth = sites.truth(host.noise)
    truth[["x", "y"]] = warp.onto_image(xy)
    truth[["volume", "snr"]] *= 2 ** (image.change + image.loading)[:, None]
    return light + noise * draws, truth


class _Warp:
    """Where each place of a new image lies on the host."""

    def __init__(self, shape: tuple[int, int], plan: StudyPlan, image: ImageAmounts) -> None:
        self.shape = shape
        self.bends = [(image.gel_rng.integers(2**63), plan.conditions.distortion)]
        if plan.dige:
            self.bends.append((image.rng.integers(2**63), CHANNEL_OFFSET_PX / max(shape)))

    def onto_host(self, xy: Array) -> Array:
        for seed, strength in self.bends:
            xy = distort(np.random.default_rng(seed), xy, self.shape, strength)
        return xy

    def onto_image(self, xy: Array) -> Array:
        guess = xy
        for _ in range(INVERSE_ROUNDS):
            guess = guess + xy - self.onto_host(guess)
        return guess

    def sources(self) -> tuple[Array, Array]:
        """The host's x and y for each pixel, and the host's area in it, by which protein is conserved."""
        step = WARP_STEP_PX
        # One node beyond each edge, because interpolation is flat beyond the last.
        y, x = (np.arange(-1, side // step + 2) * step + (step - 1) / 2 for side in self.shape)
        nodes = np.stack(np.meshgrid(x, y), axis=2)
        moved = self.onto_host(nodes.reshape(-1, 2)).reshape(nodes.shape)
        area = np.linalg.det(np.stack(np.gradient(moved, step, axis=(1, 0)), axis=2))
        padded = (self.shape[0] + step, self.shape[1] + step)
        sources, squeeze = (enlarge(field.astype(np.float32), step, step, padded) for field in (moved, area))
        return sources[step:, step:], squeeze[step:, step:]
