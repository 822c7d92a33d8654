"""Placing each block of a layout on a slide, and saying where that could be a row or a column off."""

from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from spotcore.arrays.blobs import PITCH
from spotcore.arrays.blocks import find_blocks, in_reading_order
from spotcore.arrays.evidence import Evidence
from spotcore.arrays.lattice import Lattice, find_lattice
from spotcore.arrays.layout import MAX_FEATURES, Layout
from spotcore.core.arrays import Array, weighted_median
from spotcore.core.errors import ScanError

LEEWAY = 3  # lines that a block may lie from where its neighbours put it
SHIFTS = np.indices((2 * LEEWAY + 1,) * 2).reshape(2, -1).T[:, ::-1] - LEEWAY
BLANKS_LAST = 0.15  # spots that a line of shift is worth if it puts the blank lines last
OUT_OF_PLACE = 3.0  # spots that each line away from the layout's geometry costs
EMPTY_WEIGHT = -0.3  # of a spot where the layout has none
IN_STEP = 0.35  # pitches within which a block lies where the layout's geometry puts it


@dataclass(frozen=True, eq=False)
class Grid:
    """Where each position of a layout lies on a slide."""

    layout: Layout
    positions: pd.DataFrame  # the layout's, with x and y, and whether its block is ``doubtful``
    pitch: Array  # of the columns and the rows, in pixels
    degrees: float


@dataclass(eq=False)
class _Block:
    wanted: Array  # rows x columns: what a spot at each position counts for
    corner: Array  # in steps of the lattice
    bend: Array | None = None

    @property
    def size(self) -> Array:
        return np.array(self.wanted.shape[::-1])

    def terms(self, indices: Array) -> Array:
        x, y = np.moveaxis((2 * (indices + 0.5) / self.size - 1).clip(-1.3, 1.3), -1, 0)
        return np.stack([np.ones_like(x), x, y, x * y, x * x - 1 / 3, y * y - 1 / 3], axis=-1)

    def places(self, margin: Array | int = 0) -> Array:
        """(rows, columns, 2), with further lines all round."""
        indices = np.moveaxis(np.indices((self.size + 2 * margin).tolist()[::-1])[::-1], 0, -1) - margin
        return np.asarray(self.corner + indices + (0 if self.bend is None else self.terms(indices) @ self.bend))


def find_grid(image: Array, layout: Layout | None, name: str) -> Grid:
    """``image`` has bright spots. Without a layout, every block gets the size that most of them show."""
    lattice = find_lattice(image, _aspect(layout, name))
    boxes = find_blocks(lattice) if lattice and (layout is None or not layout.has_geometry) else []
    if lattice is None or (layout is None and not boxes):
        raise ScanError(name, "no regular grid of spots was found on it", "Check the scan and its stain.")
    if layout is None:
        columns, rows = np.quantile(
            [np.rint(box[1] - box[0]) + 1 for box in boxes], 0.6, axis=0, method="higher"
        ).astype(int)
        if len(boxes) * rows * columns > MAX_FEATURES:
            raise ScanError(name, f"more spots than the limit of {MAX_FEATURES:,}", "Give its layout.")
        layout = Layout.unnamed(len(boxes), rows, columns)
    positions = layout.positions
    evidence = Evidence.of(lattice, image.shape)
    wanted = np.split(
        np.where(positions["empty"], EMPTY_WEIGHT, 1.0),
        (layout.blocks["rows"] * layout.blocks["columns"]).cumsum().tolist()[:-1],
    )
    shapes = list(zip(layout.blocks["rows"], layout.blocks["columns"], strict=True))
    scores = {shape: evidence.block_scores(*shape) for shape in set(shapes)}
    planned = _planned(layout) if layout.has_geometry else None
    if planned is not None:
        corners = planned + _best_origin(evidence, [scores[shape] for shape in shapes], planned)
    else:
        corners = _corners(evidence, scores, shapes, boxes)
    blocks = [
        _Block(block_weights.reshape(shape), corner)
        for block_weights, shape, corner in zip(wanted, shapes, corners, strict=True)
    ]
    for block in blocks:
        _into_step(block, evidence, scores[block.wanted.shape], lattice)
    doubtful = _settle(blocks, evidence, planned, lattice, image.shape)
    xy = np.concatenate([block.places().reshape(-1, 2) for block in blocks]) @ lattice.steps.T
    _check_fit(lattice, evidence, blocks, xy, image.shape, name)
    positions = positions.assign(
        x=xy[:, 0], y=xy[:, 1], doubtful=np.repeat(doubtful, [len(block_weights) for block_weights in wanted])
    )
    return Grid(layout, positions, lattice.pitch, lattice.degrees)


def _aspect(layout: Layout | None, name: str) -> float | None:
    if layout is None or not layout.has_geometry:
        return None
    pitches = [
        layout.blocks[pitch][layout.blocks[count] > 1] for pitch, count in (("pitch_x", "columns"), ("pitch_y", "rows"))
    ]
    if any(
        axis_pitches.empty or axis_pitches.min() <= 0 or axis_pitches.max() > 1.02 * axis_pitches.min()
        for axis_pitches in pitches
    ):
        raise ScanError(
            name, "its layout's blocks differ in pitch, or are single lines", "Give a layout for each kind."
        )
    return float(pitches[1].median() / pitches[0].median())


def _planned(layout: Layout) -> Array:
    corners = layout.blocks[["x", "y"]].to_numpy(float) / layout.blocks[["pitch_x", "pitch_y"]].max().to_numpy()
    return np.asarray(corners - corners.min(axis=0))


def _best_origin(evidence: Evidence, scores: list[Array], planned: Array) -> Array:
    """Where all blocks together have the most spots, each being free to come into step."""
    side = np.ones((PITCH + 1, PITCH + 1), np.uint8)
    step = PITCH // 2
    loose = {
        id(block_scores): cv2.dilate(block_scores, side)[::step, ::step]
        for block_scores in {id(block_scores): block_scores for block_scores in scores}.values()
    }
    total: Array = np.zeros_like(loose[id(scores[0])])
    for block_scores, (x, y) in zip(scores, np.rint(planned * PITCH / step).astype(int), strict=True):
        part = loose[id(block_scores)][y:, x:]
        total[: part.shape[0], : part.shape[1]] += part
    return evidence.place(step * _peak(cv2.blur(total, (3, 3))))


def _corners(
    evidence: Evidence, scores: dict[tuple[int, int], Array], shapes: list[tuple[int, int]], boxes: list[Array]
) -> Array:
    """Those of the blocks that were seen, if they are as many; else the best place for one block after another."""
    if len(boxes) != len(shapes) or len(boxes) == 1:
        boxes = []
        left = {shape: block_scores.copy() for shape, block_scores in scores.items()}
        for shape in shapes:
            pixel = _peak(left[shape])
            boxes.append(evidence.place(pixel) + np.array([(0, 0), shape[::-1]]) - [[0], [1]])
            for other, block_scores in left.items():
                (left_x, top) = (pixel - (np.array(other[::-1]) - 0.5) * PITCH).clip(0).astype(int)
                (right, bottom) = (pixel + (np.array(shape[::-1]) - 0.5) * PITCH).astype(int)
                block_scores[top:bottom, left_x:right] = -1
        boxes = in_reading_order(boxes)
    return np.array([box[0] for box in boxes])


def _peak(scores: Array) -> Array:
    return np.array(np.unravel_index(scores.argmax(), scores.shape)[::-1])


def _into_step(block: _Block, evidence: Evidence, scores: Array, lattice: Lattice) -> None:
    """Move it by up to half a pitch, if its spots say so; then let it turn and bend to follow them."""
    low = np.rint((block.corner - evidence.origin - 0.5) * PITCH).astype(int).clip(0, np.array(scores.shape[::-1]) - 1)
    window = scores[low[1] : low[1] + PITCH + 1, low[0] : low[0] + PITCH + 1]
    if window.max() > 2 * window.mean() + 0.7:
        block.corner = evidence.place(low + _peak(window))
    _follow(block, lattice)


def _follow(block: _Block, lattice: Lattice) -> None:
    near = (np.abs(lattice.points - block.corner - (block.size - 1) / 2) < block.size / 2).all(axis=1)
    points = lattice.points[near] - block.corner
    weights = lattice.weights[near]
    terms = block.terms(points)
    bend = np.zeros((terms.shape[1], 2))
    # As if by this many spots, a block is held where it is, straight and square.
    stiffness = np.diag([0.2, 1, 1, 6, 10, 10])
    for tolerance in (0.2, 0.17, 0.14, 0.12):
        misses = points - (points - terms @ bend).round()
        weighted = terms.T * weights * np.exp(-((misses - terms @ bend) ** 2).sum(axis=1) / (2 * tolerance**2))
        bend = np.linalg.solve(weighted @ terms + stiffness, weighted @ misses)
    block.corner = block.corner + bend[0]
    block.bend = np.r_[np.zeros((1, 2)), bend[1:]]


def _settle(
    blocks: list[_Block], evidence: Evidence, planned: Array | None, lattice: Lattice, shape: tuple[int, ...]
) -> Array:
    """Shift blocks by whole lines to where they have the most spots. Returns which are still in doubt.

    Among shifts that the spots cannot tell apart, a block goes where the layout puts it beside the sure blocks;
    failing that, its blank lines come last, as they do in a print run that ends early.
    """
    for _ in range(3):
        scores, chance = (
            np.array(part)
            for part in zip(*(_shift_scores(block, blocks, evidence, lattice, shape) for block in blocks), strict=True)
        )
        best = SHIFTS[scores.argmax(axis=1)]
        lines = np.einsum("bsa,ba->bs", np.abs(SHIFTS - best[:, None]), [block.size[::-1] for block in blocks])
        possible = scores >= scores.max(axis=1, keepdims=True) - 0.9 - 3 * chance[:, None] * np.sqrt(2 * lines)
        sure = np.array([np.ptp(SHIFTS[of_block], axis=0) == 0 for of_block in possible])
        spread = chance[:, None] * np.sqrt([block.size[::-1] for block in blocks])
        merits = np.where(possible, scores + (BLANKS_LAST + 0.7 * spread) @ SHIFTS.T, -np.inf)
        shifts = SHIFTS[merits.argmax(axis=1)]
        if planned is not None:
            offsets = np.array([block.corner for block in blocks]) - planned
            usual = np.array(
                [
                    weighted_median(of_block, 1 + 100.0 * known)
                    for of_block, known in zip((offsets + shifts).T, sure.T, strict=True)
                ]
            )
            apart = np.abs(offsets[:, None] + SHIFTS - usual)
            shifts = SHIFTS[(merits - OUT_OF_PLACE * np.maximum(apart - IN_STEP, 0).sum(axis=2)).argmax(axis=1)]
            in_place = np.abs(offsets + shifts - usual) < IN_STEP
            sure |= in_place & (sure.sum(axis=0) > 1) & (in_place | ~sure).all(axis=0)
        if not shifts.any():
            break
        for block, shift in zip(blocks, shifts, strict=True):
            if shift.any():
                block.corner = block.corner + shift
                _follow(block, lattice)
    return np.asarray(~sure.all(axis=1))


def _shift_scores(
    block: _Block, blocks: list[_Block], evidence: Evidence, lattice: Lattice, shape: tuple[int, ...]
) -> tuple[Array, float]:
    """The spots that the block has under each of SHIFTS, and how much a place without one scores by chance."""
    places = block.places(LEEWAY)
    xy = places @ lattice.steps.T
    closed = ((xy < -0.5) | (xy > np.array(shape[::-1]) - 0.5)).any(axis=2)
    for other in blocks:
        middle = other.corner + (other.size - 1) / 2
        if (
            other is not block
            and (np.abs(middle - block.corner - block.size / 2) < (other.size + block.size) / 2 + LEEWAY + 1).all()
        ):
            closed |= (np.abs(places - middle) < other.size / 2).all(axis=2)
    spots = np.where(closed, 0, evidence.at(places))
    between = evidence.at(places + 0.5)
    gains, losses = (
        np.einsum("ijkl,kl", sliding_window_view(values, weights.shape), weights)
        for values, weights in ((spots, block.wanted), (closed * 0.2, np.abs(block.wanted)))
    )
    outer = np.r_[
        between[:LEEWAY].ravel(), between[-LEEWAY:].ravel(), between[:, :LEEWAY].ravel(), between[:, -LEEWAY:].ravel()
    ]
    return (gains - losses).ravel(), float(outer.std())


def _check_fit(
    lattice: Lattice, evidence: Evidence, blocks: list[_Block], xy: Array, shape: tuple[int, ...], name: str
) -> None:
    beyond = ((xy < 0) | (xy > shape[::-1])).any(axis=1).mean()
    if beyond > 0.25:
        cause = f"at its pitch of {lattice.pitch.mean():.1f} px, {beyond:.0%} of the layout lies beyond the image"
        raise ScanError(name, cause, "Check that it is this slide's layout, and that the scan is upright.")
    on, between = (sum(evidence.at(block.places() + offset).sum() for block in blocks) for offset in (0, 0.5))
    if on < 2 * between + 2:
        raise ScanError(name, "its spots do not lie on the layout's grid", "Check that it is this slide's layout.")
