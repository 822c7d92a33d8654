"""One run of a proteome on a gel, and its scan."""

from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd
from scipy.special import expit

from spotcore.core.arrays import Array
from spotcore.core.deadline import stop_if_abandoned
from spotcore.synth.flaws import REACH_SIGMAS, draw_flaw
from spotcore.synth.proteome import Proteome

FULL_SCALE = 65535
DRAWN_SIGMAS = 10  # from a spot's centre; even a tail has faded by then
CHANNEL_OFFSET_PX = 0.6  # how far the channels of one gel typically lie apart


@dataclass(frozen=True)
class Conditions:
    """What a gel adds to its proteins. Intensities are scanner counts."""

    distortion: float = 0.01  # typical smooth displacement, as a share of the gel's size
    jitter: float = 0.05  # each spot's own displacement, in spot sigmas
    background: float = 2500.0
    noise: float = 70.0
    streaks: int = 8
    dust: int = 60
    fibres: int = 2
    flaws: int = 0  # precipitates, speckles, bubbles, scratches and tide marks
    grain: float = 0.0  # the width in pixels over which noise is shared, as the optics or compression cause it


@dataclass(frozen=True, eq=False)
class SimulatedGel:
    """``truth`` has ``spot``, ``x``, ``y`` (centre of mass), ``volume``, ``sigma`` and ``snr`` (peak over noise)."""

    image: Array
    truth: pd.DataFrame
    protein: Array  # the light of the spots alone


def make_gel(
    rng: np.random.Generator,
    proteome: Proteome,
    volume: Array | None = None,
    conditions: Conditions | None = None,
    channel: np.random.Generator | None = None,
) -> SimulatedGel:
    """Simulate a 16-bit fluorescent scan.

    Parameters
    ----------
    rng : Generator
        Draws the gel's warp. For the channels of one gel, seed it alike.
    proteome : Proteome
    volume : ndarray, optional
        Of each protein, in counts; by default the proteome's.
    conditions : Conditions, optional
    channel : Generator, optional
        Draws one channel's offset, background and noise; by default ``rng`` draws the last two.

    Returns
    -------
    SimulatedGel
    """
    conditions = conditions or Conditions()
    channel_rng = channel or rng
    volume = proteome.volume if volume is None else volume
    xy = distort(rng, proteome.xy, proteome.shape, conditions.distortion)
    xy += rng.normal(0, conditions.jitter * proteome.sigma, xy.shape)
    if channel:
        xy = distort(channel, xy, proteome.shape, CHANNEL_OFFSET_PX / max(proteome.shape))
    light = conditions.background * np.exp(0.2 * smooth_field(channel_rng, proteome.shape))
    ground = light.copy()
    truth = _add_spots(rng, light, proteome, xy, volume)
    protein = light - ground
    truth["snr"] = truth.pop("peak") / conditions.noise
    _add_streaks(channel_rng, light, truth, proteome.sigma, conditions)
    _add_debris(channel_rng, light, proteome.sigma, conditions)
    # Half of the noise on the ground is the detector's; the other half grows with the light.
    noise = conditions.noise * np.sqrt(0.5 + 0.5 * light / conditions.background)
    draws: Array = channel_rng.standard_normal(light.shape, np.float32)
    if conditions.grain:
        draws = cv2.GaussianBlur(draws, (0, 0), conditions.grain)
        draws = draws / draws.std()
    scanned = light + noise * draws
    return SimulatedGel(np.clip(scanned.round(), 0, FULL_SCALE).astype(np.uint16), truth, protein)


def distort(rng: np.random.Generator, xy: Array, shape: tuple[int, int], strength: float) -> Array:
    """Shift, turn and stretch, then bend by random waves whose height falls with their frequency."""
    size = np.array(shape[::-1])
    unit = xy / size - 0.5
    moved = unit + unit @ rng.normal(0, 1.5 * strength, (2, 2)) + rng.normal(0, strength, 2)
    for cycles in np.geomspace(0.5, 3.5, 12):
        direction = rng.uniform(0, 2 * np.pi)
        phase = 2 * np.pi * cycles * unit @ [np.cos(direction), np.sin(direction)]
        moved += strength * 0.3 * cycles**-1.5 * rng.normal(size=2) * np.sin(phase[:, None] + rng.uniform(0, 7, 2))
    return np.asarray((moved + 0.5) * size)


def smooth_field(rng: np.random.Generator, shape: tuple[int, int]) -> Array:
    """A random image of about unit variance that varies over a sixth of each side."""
    return cv2.resize(rng.standard_normal((6, 6), np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def window(image: Array, xy: Array, reach: float) -> tuple[tuple[slice, slice], Array, Array]:
    """The pixels around a point, and their offsets from it."""
    low = np.clip(xy - reach, 0, image.shape[::-1]).astype(int)
    high = np.clip(xy + reach + 1, 0, image.shape[::-1]).astype(int)
    dx = np.arange(low[0], high[0]) - xy[0]
    dy = np.arange(low[1], high[1])[:, None] - xy[1]
    return (slice(low[1], high[1]), slice(low[0], high[0])), dx, dy


def _add_spots(rng: np.random.Generator, light: Array, proteome: Proteome, xy: Array, volume: Array) -> pd.DataFrame:
    stretch = np.exp(rng.normal(0, 0.04, 2) + rng.normal(0, 0.03, xy.shape))
    rows = []
    sigmas = np.sqrt(proteome.shapes.sigmas.prod(axis=1))
    for spot in range(len(proteome)):
        stop_if_abandoned()
        reach = min(proteome.shapes.radii[spot].max(), DRAWN_SIGMAS * sigmas[spot])
        if not ((xy[spot] >= 0) & (xy[spot] < light.shape[::-1])).all():
            continue
        place, dx, dy = window(light, xy[spot], reach)
        share = proteome.draw(spot, dx / stretch[spot, 0], dy / stretch[spot, 1])
        share /= share.sum()
        light[place] += volume[spot] * share
        centre = xy[spot] + [(share * dx).sum(), (share * dy).sum()]
        rows.append((spot, *centre, volume[spot], sigmas[spot], volume[spot] * share.max()))
    return pd.DataFrame(rows, columns=["spot", "x", "y", "volume", "sigma", "peak"]).astype(float).astype({"spot": int})


def _add_streaks(
    rng: np.random.Generator, light: Array, truth: pd.DataFrame, sigma: float, conditions: Conditions
) -> None:
    """Abundant proteins smear along either direction of the run."""
    strong = truth.nlargest(4 * conditions.streaks, "volume")[["x", "y"]].to_numpy()
    for xy in rng.permutation(strong)[: conditions.streaks]:
        length = rng.uniform(15, 50) * sigma
        place, dx, dy = window(light, xy, 2 * length)
        along, across = (dx, dy) if rng.random() < 0.6 else (dy, dx)
        profile = expit((length - np.abs(along)) / (0.15 * length)) * np.exp(-((across / sigma) ** 2) / 1.5)
        light[place] += rng.uniform(2, 8) * conditions.noise * profile


def _add_debris(rng: np.random.Generator, light: Array, sigma: float, conditions: Conditions) -> None:
    size = np.array(light.shape[::-1])
    specks = [(rng.random(2) * size, rng.uniform(0.5, 0.9), rng.uniform(10, 150)) for _ in range(conditions.dust)]
    for _ in range(conditions.fibres):
        heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.08, int(rng.uniform(12, 30) * sigma)))
        path = rng.random(2) * size + 0.5 * np.cumsum(np.c_[np.cos(heading), np.sin(heading)], axis=0)
        height = rng.uniform(4, 15)
        specks += [(xy, 0.6, height) for xy in path]
    for xy, radius, height in specks:
        place, dx, dy = window(light, xy, 4 * radius)
        light[place] += height * conditions.noise * np.exp(-(dx**2 + dy**2) / (2 * radius**2))
    for _ in range(conditions.flaws):
        place, dx, dy = window(light, rng.random(2) * size, REACH_SIGMAS * sigma)
        light[place] += conditions.noise * np.exp(rng.uniform(1.2, 4)) * draw_flaw(rng, dx / sigma, dy / sigma)
