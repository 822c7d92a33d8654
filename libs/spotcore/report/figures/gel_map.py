"""Whole gels, on axes of pI and MW: the labelled map, the two-colour overlay, and the check of a detection."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from spotcore.core.arrays import Array
from spotcore.imaging.frame import Frame
from spotcore.report.figures.annotate import BACKING, label_points
from spotcore.report.figures.style import DOWN, INK, UP, Plot, add_key, clipped, key_height_mm, styled
from spotcore.report.pictures import OFF_GEL_COLOUR, darkness, display_span, grey_picture, two_colour_picture
from spotcore.stats.plane import Scale

AXES_MM = (13, 11)  # that the ticks and titles take from the width and the height
TALLEST = 1.3  # times the width; a taller gel is drawn narrower
LONGEST_PX = 2400  # of the picture: 350 dpi across two columns
RING_POINTS = 2.8
LABEL_CHARACTERS = 36
MW_TICKS = (100, 50, 20, 10, 200, 30, 70, 15, 150, 40, 5, 300, 25, 60, 80, 500, 3)  # kDa, the roundest first
TICK_GAP = 0.055  # of the height
DALTONS_FROM = 2000  # markers beyond this are in Da, not kDa
MARKS = {1: (UP, "o"), -1: (DOWN, "s"), 0: (INK, "D")}  # by direction
DETECTION_MM = 300.0
MOST_NUMBERS = 400  # of a detection's spots, the largest; more would hide the gel


@styled()
def gel_map(
    signal: Array, frame: Frame, scales: Sequence[Scale], spots: pd.DataFrame, key: dict[int, str], width_mm: float
) -> Plot:
    """A gel with some spots ringed and labelled.

    Parameters
    ----------
    signal : ndarray, rows x columns
        In the working pixels of ``frame``; NaN off the gel.
    frame : Frame
    scales : sequence of Scale
        An axis without one is in pixels.
    spots : DataFrame
        By spot: ``x`` and ``y`` in scan pixels, the ``label``, and a ``direction`` of 1, -1 or 0.
    key : dict of int to str
        What each direction means.
    width_mm : float

    Returns
    -------
    Plot
        Where the labels do not all fit, they are the spots' numbers; where even those do not, it says so.
    """
    key = {direction: text for direction, text in key.items() if direction in set(spots["direction"])}
    plot, axes = _gel_axes(
        np.asarray(grey_picture(darkness(signal))), signal, frame, scales, list(key.values()), width_mm
    )
    handles = []
    for direction in key:
        colour, marker = MARKS[direction]
        x, y = spots.loc[spots["direction"] == direction, ["x", "y"]].to_numpy().T
        axes.plot(x, y, marker, markersize=1.7 * RING_POINTS, mfc="none", mec="white", mew=1.5)  # shows on black too
        handles += axes.plot(x, y, marker, markersize=1.7 * RING_POINTS, mfc="none", mec=colour, mew=0.7)
    if key:
        add_key(plot, handles, key.values())
    plot.settle()
    colours = [MARKS[direction][0] for direction in spots["direction"]]
    names = [clipped(label, LABEL_CHARACTERS) for label in spots["label"]]
    numbers = list(map(str, spots.index))
    for texts in (names, numbers):
        for artist in (*axes.texts, *axes.collections):
            artist.remove()
        unplaced = label_points(axes, spots[["x", "y"]].to_numpy(), texts, RING_POINTS, colours).sum()
        if not unplaced or texts == numbers:
            break
    if unplaced:
        axes.set_xlabel(f"{axes.get_xlabel()}; no room for {unplaced} of the labels")
    return plot


@styled()
def overlay(
    first: Array, second: Array, names: Sequence[str], frame: Frame, scales: Sequence[Scale], width_mm: float
) -> Plot:
    """Two normalised gels on one scale of brightness: the first magenta, the second green, and dark where both are."""
    both = (first + second) / 2  # where only one reaches, its spots would pass for differences
    span = display_span(both)
    picture = two_colour_picture(*(darkness(np.where(np.isnan(both), np.nan, gel), span) for gel in (first, second)))
    texts = [*names, "Both"]
    plot, _ = _gel_axes(np.asarray(picture), both, frame, scales, texts, width_mm)
    add_key(plot, [Patch(color=colour) for colour in ("#ff30ff", "#20e020", "#202020")], texts)
    return plot


@styled()
def detection_plot(
    signal: Array, frame: Frame, scales: Sequence[Scale], spots: pd.DataFrame, dropped: pd.DataFrame
) -> Plot:
    """The outline of each spot, the numbers of the largest, and a dot for each dropped shape."""
    reasons = ", ".join(f"{count} {reason}" for reason, count in dropped["reason"].value_counts().items())
    numbered = spots.nlargest(MOST_NUMBERS, "volume")
    which = f"; the {len(numbered)} largest are numbered" if len(numbered) < len(spots) else ""
    texts = [f"{len(spots):,} spots, at a quarter of their height{which}", f"Dropped: {reasons or 'none'}", "Not gel"]
    whole = np.zeros(signal.shape, np.float32)
    plot, axes = _gel_axes(np.asarray(grey_picture(darkness(signal))), whole, frame, scales, texts, DETECTION_MM)
    outlines = [np.array(outline.split(), float).reshape(-1, 2) for outline in spots["outline"]]
    axes.add_collection(PolyCollection(outlines, facecolors="none", edgecolors=UP, linewidths=0.35), autolim=False)
    dots = axes.plot(dropped["x"].to_numpy(), dropped["y"].to_numpy(), "o", color=DOWN, markersize=1.8, mew=0)
    add_key(plot, [Line2D([], [], color=UP), *dots, Patch(color=np.divide(OFF_GEL_COLOUR, 255).tolist())], texts)
    plot.settle()
    for spot, x, y, sigma in numbered[["spot", "x", "y", "sigma_x"]].to_numpy():
        axes.text(x + 1.7 * sigma, y, f"{spot:.0f}", size=4.5, color=INK, va="center", clip_on=True, bbox=BACKING)
    return plot


def _gel_axes(
    picture: Array, signal: Array, frame: Frame, scales: Sequence[Scale], key: Sequence[str], width_mm: float
) -> tuple[Plot, Axes]:
    """Axes in scan pixels, showing the picture as far as ``signal`` is known."""
    rows, columns = (np.flatnonzero(np.isfinite(signal).any(axis=axis)) for axis in (1, 0))
    if len(rows):
        picture = picture[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    left, top = frame.to_scan(np.array([columns[0], rows[0]] if len(rows) else [0, 0]) - 0.5)
    height, width = frame.binning * np.array(picture.shape[:2])
    if (shrink := LONGEST_PX / max(picture.shape)) < 1:
        picture = cv2.resize(picture, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
    height_mm = (width_mm - AXES_MM[0]) * min(height / width, TALLEST) + AXES_MM[1]
    plot = Plot.sized(width_mm, height_mm + (key_height_mm(key, width_mm) if key else 0))
    axes = plot.add_subplot()
    is_coarse = max(picture.shape) < LONGEST_PX / 3
    extent = (left, left + width, top + height, top)
    axes.imshow(picture, extent=extent, interpolation="bilinear" if is_coarse else "none")
    axes.set(xlabel="x (pixels)", ylabel="y (pixels)", autoscale_on=False)
    axes.spines[:].set_visible(True)
    for scale in scales:
        if scale.quantity == "pi":
            axes.set(xlabel="pI", **_pi_ticks(scale, left, left + width))
        else:
            axes.set(**_mw_ticks(scale, top, top + height))
    return plot, axes


def _places(scale: Scale, start: float, end: float, values: Array) -> Array:
    """Where the scale has these values; NaN if that is not between the ends."""
    places = np.linspace(start, end, 500)
    along = scale(places)
    order = np.argsort(along)
    return np.asarray(np.interp(values, along[order], places[order], np.nan, np.nan))


def _pi_ticks(scale: Scale, start: float, end: float) -> dict[str, Any]:
    values = np.asarray(MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(*sorted(scale(np.array([start, end])))))
    places = _places(scale, start, end, values)
    is_shown = np.isfinite(places)
    return {"xticks": places[is_shown], "xticklabels": [f"{value:g}" for value in values[is_shown]]}


def _mw_ticks(scale: Scale, start: float, end: float) -> dict[str, Any]:
    unit = 1000 if scale.values.max() > DALTONS_FROM else 1
    ticks: dict[str, float] = {}
    for mass, place in zip(MW_TICKS, _places(scale, start, end, unit * np.array(MW_TICKS)), strict=True):
        if np.isfinite(place) and all(abs(place - other) > TICK_GAP * (end - start) for other in ticks.values()):
            ticks[str(mass)] = place
    return {"ylabel": "MW (kDa)", "yticks": list(ticks.values()), "yticklabels": list(ticks)}
