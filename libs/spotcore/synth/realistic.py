"""Gels with what real ones show, each in a style of its own. The detector's network learns from these.

Sizes vary tenfold on one gel. There are charge trains, glycoprotein ladders, overloaded and clipped spots, broad
bands, streaks, seams, dye fronts, dust, 8 bits and JPEG.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from spotcore.core.arrays import Array
from spotcore.synth import profiles
from spotcore.synth.grounds import add_debris, log_uniform, make_ground, make_streaks, random_field
from spotcore.synth.profiles import PEAK, SIGMA_X, SIGMA_Y, X, Y

CLOSEST_SIGMAS = 1.7  # two spots nearer than this would be one to any eye
SIGMA_LIMITS_PX = (0.85, 14.0)
VISIBLE_ERRORS = 4.5  # of a spot's height, under a filter that matches it
VISIBLE_SHARE = 0.05  # of the other protein at its place


@dataclass(frozen=True, eq=False)
class RealisticGel:
    """A simulated scan and what is true of it. Signal is in units of the noise on the ground.

    Attributes
    ----------
    signal : ndarray, shape (rows, columns)
    background : ndarray, shape (rows, columns)
        All that is smooth and is not a visible spot.
    truth : DataFrame
        The visible spots: ``x``, ``y``, ``sigma_x``, ``sigma_y``, ``sigma``, ``volume``, ``snr`` and ``saturated``.
    """

    signal: Array
    background: Array
    truth: pd.DataFrame


def make_realistic_gel(rng: np.random.Generator, shape: tuple[int, int], sigma: float) -> RealisticGel:
    """Simulate a gel in a random style.

    Parameters
    ----------
    rng : Generator
    shape : tuple of int
        Rows and columns.
    sigma : float
        Of a typical spot, in pixels.

    Returns
    -------
    RealisticGel
    """
    median_peak = log_uniform(rng, 3, 300)
    spots = _spots(rng, shape, sigma, median_peak)
    protein, moments = _drawn(spots, shape)
    protein = _roughened(rng, protein, moments, sigma)
    streaks = make_streaks(rng, shape, spots, sigma, median_peak)
    ground = make_ground(rng, shape, sigma, median_peak) + streaks
    noise, grain = _noise(rng, protein + streaks, median_peak)

    pixel = tuple(np.clip(np.rint(spots[:, [Y, X]]), 0, np.array(shape) - 1).astype(int).T)
    independent_pixels = np.pi * spots[:, SIGMA_X] * spots[:, SIGMA_Y] / (1 + 4 * np.pi * grain**2)
    is_visible = spots[:, PEAK] * np.sqrt(np.maximum(independent_pixels, 0.5)) > VISIBLE_ERRORS
    is_visible &= spots[:, PEAK] > VISIBLE_SHARE * (protein[pixel] + streaks[pixel])
    invisible = _drawn(spots[~is_visible], shape)[0]

    light = ground + protein
    knee = _knee(rng, light, median_peak)
    signal = _scanned(rng, add_debris(rng, _levelled(light, knee), sigma, median_peak) + noise)
    saturated = signal[pixel] < ground[pixel] + 0.8 * protein[pixel] - 3
    is_visible &= ~saturated | (spots[:, PEAK] > 0.3 * protein[pixel])
    truth = pd.DataFrame(
        {
            "x": moments[:, 1],
            "y": moments[:, 2],
            "sigma_x": spots[:, SIGMA_X],
            "sigma_y": spots[:, SIGMA_Y],
            "sigma": np.sqrt(spots[:, SIGMA_X] * spots[:, SIGMA_Y]),
            "volume": moments[:, 0],
            "snr": spots[:, PEAK],
            "saturated": saturated,
        }
    )
    return RealisticGel(signal, _levelled(ground + invisible, knee), truth[is_visible].reset_index(drop=True))


def _drawn(spots: Array, shape: tuple[int, int]) -> tuple[Array, Array]:
    image = np.zeros(shape, np.float32)
    moments = np.zeros((len(spots), 3))
    profiles.draw_spots(np.ascontiguousarray(spots), image, moments)
    return image, moments


def _roughened(rng: np.random.Generator, protein: Array, moments: Array, sigma: float) -> Array:
    """Most gels bend and mottle their spots a little. The centres in ``moments`` move along."""
    if rng.random() < 0.25:
        return protein
    shape = protein.shape[0], protein.shape[1]
    width = sigma * rng.uniform(1, 2.5)
    shifts = [random_field(rng, shape, width, width) * np.float32(width * rng.uniform(0, 0.16)) for _ in "xy"]
    y, x = np.indices(shape, np.float32)
    bent = cv2.remap(protein, x + shifts[0], y + shifts[1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    stretch = (1 + np.gradient(shifts[0], axis=1)) * (1 + np.gradient(shifts[1], axis=0))
    pixel = tuple(np.clip(np.rint(moments[:, [2, 1]]), 0, np.array(shape) - 1).astype(int).T)
    moments[:, 1:] -= np.c_[shifts[0][pixel], shifts[1][pixel]]
    widths = sigma * np.exp(rng.normal(-0.5, 0.6, 2))
    mottle = np.exp(np.float32(rng.uniform(0, 0.05)) * random_field(rng, shape, *widths))
    return np.asarray(bent * (1 + stretch) / 2 * mottle, np.float32)


def _spots(rng: np.random.Generator, shape: tuple[int, int], sigma: float, median_peak: float) -> Array:
    """Lone spots and trains, without any that a stronger one hides."""
    crowding = log_uniform(rng, 0.006, 0.06) if rng.random() < 0.96 else 0.0
    count = rng.poisson(crowding * shape[0] * shape[1] / sigma**2)
    spots = _lone_spots(rng, count, shape, sigma, median_peak)
    in_trains = rng.uniform(0, 0.7) ** 2 * count
    trains = [_train(rng, first) for first in spots[: rng.poisson(in_trains / 6)]]
    spots = np.concatenate([*trains, spots[int(in_trains) :]])
    spots[:, [SIGMA_X, SIGMA_Y]] = spots[:, [SIGMA_X, SIGMA_Y]].clip(*SIGMA_LIMITS_PX)
    spots = spots[((spots[:, [X, Y]] > 0) & (spots[:, [X, Y]] < np.array(shape[::-1]) - 1)).all(axis=1)]

    spots = spots[np.argsort(-spots[:, PEAK])]
    sigmas = spots[:, [SIGMA_X, SIGMA_Y]]
    pairs = KDTree(spots[:, [X, Y]]).query_pairs(CLOSEST_SIGMAS * sigmas.max(initial=0), output_type="ndarray")
    gaps = np.diff(spots[pairs][..., [X, Y]], axis=1)[:, 0] / np.maximum(
        sigmas[pairs[:, 0]], sigmas[pairs].mean(axis=1)
    )
    return np.asarray(np.delete(spots, pairs[np.hypot(*gaps.T) < CLOSEST_SIGMAS, 1], axis=0))


def _lone_spots(rng: np.random.Generator, count: int, shape: tuple[int, int], sigma: float, median: float) -> Array:
    def some(gels: float, highest: float) -> Array:
        """A trait that this share of gels has, on some of their spots."""
        share = min(rng.uniform(0.1, 1.5), 1) if rng.random() < gels else 0.0
        return (rng.random(count) < share) * rng.uniform(0.2, 1) * rng.uniform(0.3, 1, count) * highest

    spots = np.zeros((count, profiles.COLUMNS))
    spots[:, X] = rng.uniform(0, shape[1], count)
    spots[:, Y] = shape[0] * rng.beta(rng.uniform(1, 2), rng.uniform(1, 2), count)
    log_amount = rng.normal(0, rng.uniform(0.8, 1.6), count)
    spots[:, PEAK] = median * np.exp(log_amount)
    load = (log_amount / 3).clip(0, 1)  # abundant proteins overload the gel

    # Light and abundant proteins spread wider, and a few are far wider than the rest.
    log_size = rng.normal(0, rng.uniform(0.08, 0.28), count) + rng.uniform(0, 0.16) * log_amount
    log_size += rng.uniform(0, 0.6) * (spots[:, Y] / shape[0] - 0.5) + (rng.random(count) < 0.02) * rng.random(count)
    log_aspect = rng.normal(rng.normal(0.08, 0.13), rng.uniform(0.04, 0.2), count)
    log_aspect += (rng.random(count) < 0.04) * rng.normal(0, 0.35, count)
    spots[:, SIGMA_X] = sigma * np.exp(log_size + log_aspect)
    spots[:, SIGMA_Y] = sigma * np.exp(log_size - log_aspect)
    spots[:, profiles.ANGLE] = rng.normal(0, rng.uniform(0.02, 0.2), count)

    log_flatness = rng.normal(rng.normal(0.04, 0.1), 0.1, count) + rng.uniform(0, 0.7) * load * rng.random(count)
    spots[:, profiles.FLATNESS] = np.exp(log_flatness).clip(0.7, 2.5)
    spots[:, profiles.HALO] = some(0.35, 0.2)
    spots[:, profiles.CORE] = (some(0.25, 1.2) - some(0.12, 0.4)) * (0.2 + 0.8 * load)
    spots[:, profiles.DIAMOND] = some(0.35, 2.0) - some(0.25, 1.0)
    spots[:, profiles.SKEW_X] = rng.normal(0, rng.uniform(0.02, 0.1), count)
    spots[:, profiles.SKEW_Y] = rng.normal(rng.normal(0, 0.05), rng.uniform(0.02, 0.1), count)
    drop = some(0.5, 1.0) * (0.5 + 0.5 * load)
    spots[:, profiles.TAPER] = 0.65 * drop
    spots[:, profiles.SKEW_Y] += rng.uniform(0, 0.35) * drop
    spots[:, profiles.CAP] = max(rng.uniform(-0.4, 0.8), 0) * drop
    spots[:, profiles.BEND] = some(0.4, 2.0) * (0.3 + 0.7 * load)
    spots[:, profiles.WING] = some(0.6, 0.5)
    spots[:, profiles.WING_SIDE] = rng.uniform(-1, 1, count) * rng.random()
    spots[:, profiles.WING_REACH] = rng.uniform(1, 3.5, count)
    spots[:, profiles.TAIL] = some(0.5, 0.45)
    spots[:, profiles.TAIL_REACH] = rng.uniform(1, 3.5, count)
    return spots


def _train(rng: np.random.Generator, first: Array) -> Array:
    """A charge train; or a glycoprotein's ladder, whose members are tall and step down the gel."""
    is_ladder = rng.random() < 0.3
    steps = np.arange(rng.integers(2, 7) if rng.random() < 0.6 else rng.integers(6, 15))
    steps = steps - steps.mean()
    train = np.tile(first, (len(steps), 1))
    train[:, SIGMA_X] = np.maximum(first[SIGMA_X] * rng.uniform(0.5, 1), 1.0)
    if is_ladder:
        train[:, SIGMA_Y] = train[0, SIGMA_X] * rng.uniform(1.2, 3)
    pitch = train[0, SIGMA_X] * log_uniform(rng, 2.3, 5)
    slope = rng.uniform(-0.9, 0.9) if is_ladder else rng.normal(0, 0.06)
    train[:, X] += pitch * (steps + rng.normal(0, 0.04, len(steps)))
    train[:, Y] += slope * pitch * steps + rng.normal(0, 0.06, len(steps)) * first[SIGMA_Y]
    envelope = -rng.uniform(0.3, 3) * (steps / steps.max() - rng.normal(0, 0.3)) ** 2
    train[:, PEAK] *= 2 * np.exp(envelope + rng.normal(0, rng.uniform(0.05, 0.4), len(steps)))
    return train


def _noise(rng: np.random.Generator, protein: Array, median_peak: float) -> tuple[Array, float]:
    """Noise that grows with the light, and the width in pixels over which neighbours share it."""
    grain = rng.uniform(0.3, 1.2) if rng.random() < 0.55 else 0.0
    draws: Array = rng.standard_normal(protein.shape, np.float32)
    if grain:
        draws = cv2.GaussianBlur(draws, (0, 0), grain)
        draws = draws / draws.std()
    return draws * np.sqrt(1 + np.maximum(protein, 0) / np.float32(median_peak * log_uniform(rng, 0.3, 30))), grain


def _knee(rng: np.random.Generator, light: Array, median_peak: float) -> float:
    """The level at which a stain stops responding; infinite for most gels."""
    if rng.random() > 0.3:
        return np.inf
    return max(float(np.quantile(light[::3, ::3], rng.uniform(0.96, 1))), 3 * median_peak)


def _levelled(light: Array, knee: float) -> Array:
    return light if np.isinf(knee) else np.asarray(light / np.cbrt(1 + np.abs(light / np.float32(knee)) ** 3))


def _scanned(rng: np.random.Generator, light: Array) -> Array:
    """Some scans clip their strongest spots or their ground, have coarse grey levels, or are saved as JPEG."""
    sample = light[::3, ::3]
    if rng.random() < 0.2:
        light = np.minimum(light, max(np.quantile(sample, rng.uniform(0.975, 1)), np.median(sample) + 30))
    if rng.random() < 0.05:
        light = np.maximum(light, np.quantile(sample, rng.uniform(0, 0.3)))
    if rng.random() < 0.25:
        step = np.float32(rng.uniform(0.5, 2.5))
        levels = np.rint((light - light.min()) / step)
        eight_bits = np.minimum(levels, 255).astype(np.uint8)
        if rng.random() < 0.5:
            saved = cv2.imencode(".jpg", eight_bits, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(75, 98))])[1]
            levels = np.where(levels < 250, cv2.imdecode(saved, cv2.IMREAD_GRAYSCALE), levels)
        light = light.min() + step * levels
    return np.asarray(light, np.float32)
