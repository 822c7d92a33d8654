"""The default detector: a small network marks centres and extents, and draws the background."""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from spotcore.core.arrays import Array, robust_sd, thinned
from spotcore.core.networks import onnx_session
from spotcore.core.threads import in_parallel
from spotcore.core.versioned import Format
from spotcore.gels.detect import features
from spotcore.gels.detect.features import Features, local_features
from spotcore.imaging.filters import at, blur, curvatures, nearest_pixels
from spotcore.spots.detectors import Proposals

DETECTOR_FORMAT = Format("spotcore-detector", 1)
SHIPPED = Path(__file__).parent / "shipped"
DETECTOR_FILE = "detector.onnx"
STRIDE_PX = 16  # of the network's coarsest layer
TILE_PX = 512  # each thread then needs under 200 MB
TILE_MARGIN_PX = 64  # about as far as the network looks
LARGEST_TILE_PX = TILE_PX + 2 * TILE_MARGIN_PX
FAINTEST_MARK = 0.03  # a lower mark is not even fitted
EVEN_MARK = 0.2  # the mark of a place that is as likely a spot as not; a sure one has about 0.9
SAME_SPOT_SIGMAS = 1.1  # of two marks this close, the lower one is dropped
READING_PX = 1.0  # the outputs around a mark are averaged over this sigma
SURROUNDINGS_PX = 11.0  # the sigma over which a spot is compared with the protein around it
CONTEXT_WEIGHT = 0.1  # the confidence that a factor of e in that comparison is worth
USUAL_CONTRAST = 1.5  # at which it adds nothing
PEAK_PX = 1.8  # the sigma over which curvature is taken
PLAIN_SPREADS = 2.0  # of the curvature all over the gel: from here on, a peak begins to show
PEAK_WEIGHT = 0.2  # the confidence that a factor of e beyond that is worth
CONTRAST_LIMITS = (0.01, 5.0)

Network = Callable[[Array], Array]


class NetworkDetector:
    """Finds spots of any shape that the simulator of real gels knows.

    Parameters
    ----------
    network : callable, optional
        From float32 features of shape (1, rows, columns, 8) to maps of shape (1, rows, columns, 7). By default the
        shipped network on ONNX Runtime.
    """

    def __init__(self, network: Network | None = None) -> None:
        self._network = network or run_onnx

    def propose(self, signal: Array) -> Proposals:
        seen = local_features(signal)
        return _in_context(_without_doubles(_read_marks(self._maps(seen.channels), seen)), signal)

    def _maps(self, channels: Array) -> Array:
        """The mean of the image's and its mirror image's, so that it does not matter which way a gel lies."""
        rows, columns = channels.shape[:2]
        maps = np.zeros((rows, columns, features.OUTPUTS), np.float32)
        jobs = list(product(range(0, rows, TILE_PX), range(0, columns, TILE_PX), (1, -1)))

        def run(job: tuple[int, int, int]) -> Array:
            top, left, direction = job
            above = min(top, TILE_MARGIN_PX)
            before = min(left, TILE_MARGIN_PX)
            reach = TILE_PX + TILE_MARGIN_PX
            tile = channels[top - above : top + reach, left - before : left + reach][:, ::direction]
            padding = [(0, -side % STRIDE_PX) for side in tile.shape[:2]]
            found = self._network(np.pad(tile, [*padding, (0, 0)], "symmetric")[None])[0]
            found = found[: tile.shape[0], : tile.shape[1]][:, ::direction].copy()
            found[..., features.OFFSET_X] *= direction
            return np.asarray(found[above : above + TILE_PX, before : before + TILE_PX])

        for (top, left, _), found in zip(jobs, in_parallel(run, jobs), strict=True):
            maps[top : top + TILE_PX, left : left + TILE_PX] += found
        maps /= 2
        return maps


def run_onnx(inputs: Array, folder: Path = SHIPPED) -> Array:
    """The bare network, in this process."""
    maps: Array = onnx_session(folder / DETECTOR_FILE, DETECTOR_FORMAT).run(None, {"features": inputs})[0]
    return maps


def _read_marks(maps: Array, seen: Features) -> Proposals:
    mark = expit(maps[..., features.CENTRE_LOGIT])
    smooth = blur(mark, 0.6)
    rows, columns = np.nonzero((smooth >= cv2.dilate(smooth, np.ones((3, 3), np.uint8))) & (mark > FAINTEST_MARK))

    # Each pixel near a mark has its say, which steadies the reading.
    steps = np.arange(-2, 3)
    down = np.clip(rows[:, None] + steps.repeat(len(steps)), 0, mark.shape[0] - 1)
    across = np.clip(columns[:, None] + np.tile(steps, len(steps)), 0, mark.shape[1] - 1)
    distances = (down - rows[:, None]) ** 2 + (across - columns[:, None]) ** 2
    weights = mark[down, across] ** 2 * np.exp(-distances / (2 * READING_PX**2))
    weights /= weights.sum(axis=1, keepdims=True)
    around = maps[down, across].astype(float)
    log_sigmas = around[..., [features.LOG_SIGMA_X, features.LOG_SIGMA_Y]]
    centres = np.dstack([across, down]) + around[..., [features.OFFSET_X, features.OFFSET_Y]] * np.exp(log_sigmas)
    log_volumes = around[..., features.LOG_VOLUME] + np.log(2 * np.pi * seen.height[down, across])
    marks = (weights * mark[down, across]).sum(axis=1)
    return Proposals(
        xy=np.einsum("ij,ijk->ik", weights, centres),
        sigmas=np.exp(np.einsum("ij,ijk->ik", weights, log_sigmas)),
        volumes=np.exp((weights * log_volumes).sum(axis=1)),
        confidence=np.interp(marks, [0, EVEN_MARK, 0.8], [0, 0.5, 1]),
        background=seen.ground + seen.unit * np.sinh(np.minimum(maps[..., features.BACKGROUND], 12)),
    )


def _in_context(found: Proposals, signal: Array) -> Proposals:
    """A doubtful mark counts for more on blank gel and on a plain peak, and for less on a large spot's skirt."""
    volumes = np.zeros(signal.shape, np.float32)
    np.add.at(volumes, nearest_pixels(found.xy, signal.shape), found.volumes)
    around = at(blur(volumes, SURROUNDINGS_PX), found.xy)
    contrast = np.clip(found.heights / np.maximum(around, 1e-9), *CONTRAST_LIMITS)
    # The network can take a whole train for a streak. A streak has no curvature along its length.
    roundness = curvatures(blur(signal, PEAK_PX))[0]
    plainness = at(roundness, found.xy) / (PLAIN_SPREADS * robust_sd(thinned(roundness)) + 1e-9)
    confidence = found.confidence + CONTEXT_WEIGHT * np.log(contrast / USUAL_CONTRAST)
    confidence += PEAK_WEIGHT * np.log(np.maximum(plainness, 1))
    return replace(found, confidence=confidence.clip(0, 1))


def _without_doubles(found: Proposals) -> Proposals:
    found = found[np.argsort(-found.confidence, kind="stable")]
    reach = SAME_SPOT_SIGMAS * found.sigmas.max(initial=0)
    pairs = KDTree(found.xy).query_pairs(reach, output_type="ndarray")
    gaps = np.diff(found.xy[pairs], axis=1)[:, 0] / found.sigmas[pairs].mean(axis=1)
    return found[np.setdiff1d(np.arange(len(found.xy)), pairs[np.hypot(*gaps.T) < SAME_SPOT_SIGMAS, 1])]
