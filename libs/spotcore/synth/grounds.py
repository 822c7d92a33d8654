"""What lies under and between the spots of a real gel. Heights are in units of the noise."""

import cv2
import numpy as np
from scipy.special import expit

from spotcore.core.arrays import Array
from spotcore.synth.flaws import REACH_SIGMAS, draw_flaw
from spotcore.synth.gel import window
from spotcore.synth.profiles import PEAK, SIGMA_X, SIGMA_Y, X, Y

BAND_SIGMAS_PX = (15, 60)  # along its length; anything shorter is a spot


def log_uniform(rng: np.random.Generator, lowest: float, highest: float) -> float:
    return float(np.exp(rng.uniform(np.log(lowest), np.log(highest))))


def random_field(rng: np.random.Generator, shape: tuple[int, int], width_x: float, width_y: float) -> Array:
    """Smooth noise with a standard deviation near 1, that changes over these widths in pixels."""
    nodes = [int(side / max(width, 1)) + 4 for side, width in zip(shape, (width_y, width_x), strict=True)]
    coarse = cv2.GaussianBlur(rng.standard_normal(nodes, np.float32), (0, 0), 0.9)
    size = int(nodes[1] * max(width_x, 1)), int(nodes[0] * max(width_y, 1))
    return np.asarray(3.2 * cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)[: shape[0], : shape[1]])


def make_ground(rng: np.random.Generator, shape: tuple[int, int], sigma: float, median_peak: float) -> Array:
    """Uneven stain and clouds, broad bands, the seams of a tiled scan, and a dye front or the gel's edge."""
    ground = random_field(rng, shape, *rng.uniform(30, 90, 2)) * np.float32(median_peak * log_uniform(rng, 0.03, 2))
    for sigmas, height in ((6, 0.2), (2.5, 0.06), (1.0, 0.03)):
        if rng.random() < 0.6:
            widths = sigmas * sigma * np.exp(rng.normal(0, 0.2, 2))
            ground += random_field(rng, shape, *widths) * np.float32(median_peak * height * log_uniform(rng, 0.1, 1))

    y, x = np.ogrid[: shape[0], : shape[1]]
    for _ in range(rng.poisson(shape[0] * shape[1] / 60_000)):
        length = log_uniform(rng, *BAND_SIGMAS_PX)
        sides = length, max(length * rng.uniform(0.2, 1), 6)
        wide, high = sides if rng.random() < 0.8 else sides[::-1]
        band = np.exp(-(((x - rng.uniform(0, shape[1])) / wide) ** 2) / 2).astype(np.float32)
        band = band * np.exp(-(((y - rng.uniform(0, shape[0])) / high) ** 2) / 2).astype(np.float32)
        ground += band * np.float32(median_peak * log_uniform(rng, 0.3, 5))

    for _ in range(rng.poisson(0.5)):
        along, across = (x, y) if rng.random() < 0.5 else (y, x)
        is_seam = rng.random() < 0.5
        course = 0 if is_seam else rng.normal(0, 0.1) * along + rng.uniform(0, 4) * np.sin(along / rng.uniform(15, 60))
        depth = (across - rng.uniform(0, across.max()) - course).astype(np.float32)
        edge = expit(depth / (0.3 if is_seam else rng.uniform(0.4, 3)))
        if not is_seam and rng.random() < 0.6:
            edge = rng.uniform(0, 0.5) * edge + np.exp(-(np.abs(depth / rng.uniform(1, 6)) ** 2))
        ground += np.float32(median_peak * (rng.normal(0, 0.2) if is_seam else log_uniform(rng, 0.1, 5))) * edge
    return np.asarray(ground, np.float32)


def make_streaks(
    rng: np.random.Generator, shape: tuple[int, int], spots: Array, sigma: float, median_peak: float
) -> Array:
    """Protein that did not focus or that trails: as a fine weave all over, and as lines from the strong spots."""
    streaks = np.zeros(shape, np.float32)
    for is_level in (True, True, False, False):
        if rng.random() < 0.45:
            widths = sigma * log_uniform(rng, 5, 40), sigma * log_uniform(rng, 0.4, 2)
            weave = random_field(rng, shape, *(widths if is_level else widths[::-1]))
            height = median_peak * log_uniform(rng, 0.01, 0.2 if is_level else 0.1)
            # Where streaks cross, they may strengthen each other.
            streaks *= np.exp(np.float32(rng.uniform(0, 0.15)) * weave)
            streaks += np.float32(height) * np.exp(np.float32(rng.uniform(0.4, 0.9)) * weave)

    y, x = np.ogrid[: shape[0], : shape[1]]
    strongest = spots[: max(len(spots) // 4, 1)]
    for spot in rng.permutation(strongest)[: rng.poisson(log_uniform(rng, 0.3, 12) * streaks.size / 65_000)]:
        is_level = rng.random() < 0.6
        along, across = (x - spot[X], y - spot[Y]) if is_level else (y - spot[Y], x - spot[X])
        length = sigma * log_uniform(rng, 6, 50)
        width = spot[SIGMA_Y if is_level else SIGMA_X] * rng.uniform(0.4, 1.1)
        along = along - rng.choice([0, 0, -0.8, 0.8]) * length
        profile = np.exp(-(np.abs(along / length) ** rng.uniform(1, 6)))
        profile *= 1 + rng.uniform(0, 0.2) * np.sin(along / (sigma * rng.uniform(4, 10)) + rng.uniform(0, 7))
        across = (across - rng.normal(0, 0.02) * along).astype(np.float32)
        height = max(spot[PEAK] * log_uniform(rng, 0.02, 0.3), rng.uniform(0, 6))
        streaks += (height * profile).astype(np.float32) * np.exp(
            -np.minimum((across / np.float32(width)) ** 2 / 2, 30)
        )
    return streaks


def add_debris(rng: np.random.Generator, light: Array, sigma: float, median_peak: float) -> Array:
    """Dust, fibres, bubbles and scratches."""
    light = light.copy()
    size = np.array(light.shape[::-1])
    specks = []
    for _ in range(rng.poisson(log_uniform(rng, 1, 80) * light.size / 65_000)):
        radius = rng.uniform(0.35, max(0.28 * sigma, 0.75))
        specks.append((rng.random(2) * size, radius, max(median_peak, 20) * log_uniform(rng, 0.1, 6)))
    for _ in range(rng.poisson(0.4 * light.size / 65_000)):
        heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.1, rng.integers(15, 80)))
        path = rng.random(2) * size + 0.6 * np.cumsum(np.c_[np.cos(heading), np.sin(heading)], axis=0)
        radius = rng.uniform(0.45, 0.9)
        height = median_peak * log_uniform(rng, 0.1, 2)
        specks += [(xy, radius, height) for xy in path]
    for xy, radius, height in specks:
        place, dx, dy = window(light, xy, 4 * radius)
        light[place] += height * np.exp(-(dx**2 + dy**2) / (2 * radius**2))
    for _ in range(rng.poisson(0.7 * light.size / 65_000)):
        scale = sigma * rng.uniform(0.5, 1)
        place, dx, dy = window(light, rng.random(2) * size, REACH_SIGMAS * scale)
        light[place] += median_peak * log_uniform(rng, 0.1, 3) * draw_flaw(rng, dx / scale, dy / scale)
    return light
