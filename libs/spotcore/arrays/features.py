"""From pixel statistics to signals, flags and ratios."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from spotcore.arrays.channels import GREEN, RED, colour_of
from spotcore.arrays.grid import Grid
from spotcore.arrays.records import DOUBTFUL, NORMALIZED_RATIO, RATIO
from spotcore.core.arrays import Array
from spotcore.core.status import DETECTION_LIMIT, Status
from spotcore.imaging.filters import at
from spotcore.scans.scan import Scan
from spotcore.stats.loess import loess

FLAGS = (DOUBTFUL, "empty", "neighbour_tail")
SATURATED_SHARE = 0.05  # of a spot's pixels; fewer clipped ones hardly lower its mean
FEWEST_FOR_LOESS = 20  # spots; with fewer, a curve would follow their noise
MUCH_BRIGHTER = 3.0  # times a spot's signal, from which a neighbour's tail can matter
TAIL_NOISES = 3.0  # how far the rim must stand above the spot for a tail to be flagged


def feature_table(grid: Grid, circles: Array, statistics: pd.DataFrame, scan: Scan) -> pd.DataFrame:
    """The rows of one channel.

    Parameters
    ----------
    grid : Grid
    circles : ndarray, shape (n, 3)
        The x, y and radius of each position's spot, in pixels.
    statistics : DataFrame
        A row of `spotcore.arrays.pixels.STATISTICS` for each.
    scan : Scan
        The channel.

    Returns
    -------
    DataFrame
        ``signal`` is the mean above the local background, and may be negative.
    """
    positions = grid.positions
    xy = circles[:, :2]
    is_off_scan = ((xy < -0.5) | (xy > np.array(scan.signal.shape[::-1]) - 0.5)).any(axis=1)
    for direction in (
        (0, 0),
        (1, 0),
        (-1, 0),
        (0, 1),
        (0, -1),
    ):  # half a spot beside a masked stretch would read wrongly
        is_off_scan |= np.isnan(at(scan.signal, xy + circles[:, 2:] * direction))
    statistics = statistics.mask(pd.Series(is_off_scan), axis=0)
    measured = {name: column.to_numpy() for name, column in statistics.items()}
    signal = measured["mean"] - measured["background"]
    noise = measured["noise"]
    inner, outer = (
        np.maximum(measured[name] / measured["shared_noise"], 2) for name in ("pixels", "background_pixels")
    )
    error = np.sqrt(np.maximum(measured["sd"] ** 2 / measured["pixels"], noise**2 / inner) + noise**2 / outer)
    rules = {
        Status.OFF_GEL: np.isnan(signal),
        Status.SATURATED: measured["saturated_share"] > SATURATED_SHARE,
        Status.BELOW_DETECTION: signal <= DETECTION_LIMIT * error,
    }
    tails = _reached_by_tail(grid, circles, signal, measured["background"], noise, scan.signal)
    flag_bits = positions["doubtful"].to_numpy() + 2 * positions["empty"].to_numpy() + 4 * tails
    words = np.array([" ".join(flag for bit, flag in enumerate(FLAGS) if code >> bit & 1) for code in range(8)], object)
    columns = {
        "x": xy[:, 0],
        "y": xy[:, 1],
        "diameter": 2 * np.sqrt(measured["pixels"] / np.pi),
        "signal": signal,
        "signal_se": error,
        "snr": (measured["mean"] - measured["background_mean"])
        / np.where(measured["background_sd"] > 0, measured["background_sd"], np.nan),
        "status": np.select(list(rules.values()), [status.value for status in rules], Status.MEASURED.value),
        "flags": words[flag_bits],
    }
    described = positions[[*positions.columns.drop(["x", "y", "doubtful", "empty", "listed"]), "listed"]]
    described = described.rename(
        columns=lambda name: f"{name} (layout)" if name in (*columns, *measured, "slide", "channel", "copy") else name
    )
    return pd.concat([described, pd.DataFrame(columns), statistics.drop(columns=["noise", "shared_noise"])], axis=1)


def red_and_green(channels: Sequence[str]) -> tuple[str, str] | None:
    """Of two channels, if their names say which is which."""
    if len(channels) != 2 or colour_of(channels[0]) == colour_of(channels[1]):
        return None
    first, second = channels
    return (second, first) if colour_of(first) == GREEN or colour_of(second) == RED else (first, second)


def with_ratios(tables: dict[str, pd.DataFrame], red: str, green: str) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """Both channels' rows get the ratio; it is missing where either signal is not positive."""
    logs = [np.log2(tables[name]["signal"].where(tables[name]["signal"] > 0)).to_numpy() for name in (red, green)]
    ratio = logs[0] - logs[1]
    level = (logs[0] + logs[1]) / 2
    is_normalizing = np.all(
        [(table["status"] == Status.MEASURED) & ~table["flags"].str.contains("empty") for table in tables.values()],
        axis=0,
    )
    notes = []
    if is_normalizing.sum() >= FEWEST_FOR_LOESS:
        trend = loess(level[is_normalizing], ratio[is_normalizing], level)
    else:
        trend = np.full(len(ratio), np.median(ratio[is_normalizing]) if is_normalizing.any() else np.nan)
        notes.append(
            f"Only {is_normalizing.sum()} spots are clear in both channels, so ratios are centred by their median."
        )
    columns = {RATIO: ratio, NORMALIZED_RATIO: ratio - trend, "normalizing": is_normalizing}
    return {name: table.assign(**columns) for name, table in tables.items()}, notes


def _reached_by_tail(grid: Grid, circles: Array, signal: Array, ground: Array, noise: Array, image: Array) -> Array:
    """Blanks and faint spots with a far brighter neighbour whose light is still high at their own rim."""
    positions = grid.positions
    xy = circles[:, :2]
    width = grid.layout.blocks["columns"].reindex(positions["block"]).to_numpy()
    block = positions["block"].to_numpy()
    row = positions["row"].to_numpy()
    index = np.arange(len(positions))
    reached = np.zeros(len(positions), bool)
    for step, same in ((1, row), (-1, row), (width, block), (-width, block)):
        other = (index + step).clip(0, len(index) - 1)
        brighter = (signal[other] > MUCH_BRIGHTER * np.maximum(signal, noise)) | (
            positions["empty"].to_numpy() & (signal[other] > signal)
        )
        rows = np.flatnonzero(brighter & (other != index) & (same[other] == same) & (block[other] == block))
        direction = (xy[other[rows]] - xy[rows]) @ [1, 1j]
        rim = (xy[rows] @ [1, 1j])[:, None] + (direction / np.abs(direction) * circles[rows, 2])[:, None] * np.outer(
            [0.9, 1.1], np.exp(0.2j * np.arange(-2, 3))
        ).ravel()
        excess = at(image, np.c_[rim.real.ravel(), rim.imag.ravel()]).reshape(rim.shape).mean(axis=1) - ground[rows]
        reached[rows] |= (
            excess > np.maximum(signal[rows], 0) * ~positions["empty"].to_numpy()[rows] + TAIL_NOISES * noise[rows]
        )
    return reached
