"""Where each position of a layout lies on a slide, and whether that is sure."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from spotcore.arrays.blocks import find_blocks, in_reading_order
from spotcore.arrays.doubt import settled
from spotcore.arrays.evidence import Scales
from spotcore.arrays.frames import pitch_of
from spotcore.arrays.lattice import find_lattice
from spotcore.arrays.layout import MAX_FEATURES, PLACE, Layout
from spotcore.arrays.placing import UPRIGHT, Placement, ScoreMaps, bent, place_stiffly, with_blocks_moved
from spotcore.arrays.plan import Plan, plan_of
from spotcore.arrays.records import GridGuide
from spotcore.arrays.search import find_copies
from spotcore.arrays.spacing import with_corners
from spotcore.core.arrays import Array
from spotcore.core.errors import EditError, ScanError

NO_GRID = "no regular grid of spots was found on it"
BY_HAND = "Check the scan, its stain and its layout; or place three features in a file of edits."
MOST_BEYOND = 0.25  # of the positions, off the scan
LEAST_PITCH = 3.0  # px


@dataclass(frozen=True, eq=False)
class Grid:
    """One copy of a layout on a slide.

    Attributes
    ----------
    layout : Layout
    positions : DataFrame
        The layout's, with ``x`` and ``y`` in pixels, and whether each is ``doubtful``.
    steps : ndarray, shape (2, 2)
        Its columns lead from a feature to the next column and to the next row, in pixels.
    doubt : str
        How far off it may be, to follow "The grid"; empty if it is sure.
    """

    layout: Layout
    positions: pd.DataFrame
    steps: Array
    doubt: str

    @property
    def pitch(self) -> Array:
        """Of the columns and the rows, in pixels."""
        return np.asarray(np.hypot(*self.steps))


def find_grids(image: Array, layout: Layout | None, name: str, guide: GridGuide | None = None) -> list[Grid]:
    """Place a layout on a scan, as often as it is there.

    Parameters
    ----------
    image : ndarray
        With bright spots.
    layout : Layout or None
        Without one, every block gets the size that most of them show.
    name : str
        What errors call the scan.
    guide : GridGuide, optional
        What other scans and the user say of the grid.

    Returns
    -------
    list of Grid
        In reading order.

    Raises
    ------
    ScanError
        If the scan shows no grid, or not this one.
    """
    guide = guide or GridGuide()
    scales = Scales(image)
    if layout is None:
        layout, copies = _without_layout(scales, name)
        plan = copies[0][0].plan
    else:
        plan, expected = _guided(plan_of(layout), guide)
        copies = find_copies(scales, plan, expected)
    boxes = [np.array([placement.xy.min(axis=0), placement.xy.max(axis=0)]) for placement, _ in copies]
    by_box = {id(box): copy for box, copy in zip(boxes, copies, strict=True)}
    copies = [by_box[id(box)] for box in in_reading_order(boxes)]
    if guide.pins is not None:
        copies = _pinned(copies, plan, layout, guide.pins, image, name)
    if not copies:
        raise ScanError(name, f"{NO_GRID} that fits the layout", BY_HAND)
    for placement, _ in copies:
        beyond = placement.evidence.is_beyond(placement.xy).mean()
        if beyond > MOST_BEYOND:
            cause = f"at its pitch of {placement.pitch:.1f} px, {beyond:.0%} of the layout lies beyond the image"
            raise ScanError(name, cause, BY_HAND)
    return [_grid(layout, placement, doubt) for placement, doubt in copies]


def _grid(layout: Layout, placement: Placement, doubt: str) -> Grid:
    plan = placement.plan
    is_doubtful = np.isin(plan.blocks, placement.loose_blocks) | bool(doubt)
    if placement.loose_blocks and not doubt:
        numbers = ", ".join(map(str, layout.blocks.index[list(placement.loose_blocks)]))
        doubt = f"could be one line or more off in block {numbers}"
    positions = layout.positions.assign(x=placement.xy[:, 0], y=placement.xy[:, 1], doubtful=is_doubtful)
    # Blocks may have stretched to follow their spots, so the steps are taken from where they ended.
    table = pd.DataFrame(np.c_[plan.places, placement.xy - plan.places @ placement.steps.T])
    places, moves = np.hsplit((table - table.groupby(plan.blocks).transform("mean")).to_numpy(), 2)
    steps = placement.steps + np.linalg.lstsq(places, moves)[0].T
    return Grid(layout, positions, steps * plan.step, doubt)


def _guided(plan: Plan, guide: GridGuide) -> tuple[Plan, Array | None]:
    """The plan with the gaps and blocks that another scan showed, and that scan's steps."""
    if guide.steps is None:
        return plan, None
    steps = guide.steps / plan.step
    if not plan.is_to_scale and guide.xy is not None and len(guide.xy) == len(plan.places):
        places = guide.xy @ np.linalg.inv(steps).T
        for axis in (0, 1):
            lines = pd.Series(places[:, axis]).groupby([plan.blocks, plan.lines[:, axis]])
            places[:, axis] = lines.transform("median")
        places -= places.min(axis=0)
        has_gaps = np.abs(places - plan.places).max() > 0.4
        plan = replace(plan, places=places if has_gaps else plan.places, is_to_scale=True)
    return plan, steps


def _without_layout(scales: Scales, name: str) -> tuple[Layout, list[tuple[Placement, str]]]:
    lattice = find_lattice(scales.image)
    boxes = find_blocks(lattice) if lattice else []
    if lattice is None or not boxes:
        raise ScanError(name, NO_GRID, "Check the scan and its stain, or give its layout.")
    sizes = [np.rint(box[1] - box[0]) + 1 for box in boxes]
    columns, rows = np.quantile(sizes, 0.6, axis=0, method="higher").astype(int)
    if len(boxes) * rows * columns > MAX_FEATURES:
        raise ScanError(name, f"more spots than the limit of {MAX_FEATURES:,}", "Give its layout.")
    layout = Layout.unnamed(len(boxes), rows, columns)
    plan = with_corners(plan_of(layout), np.array([box[0] for box in boxes]))
    plan = replace(plan, is_to_scale=True)
    maps = ScoreMaps(scales.at(pitch_of(lattice.steps)), lattice.steps, plan)
    placement = place_stiffly(maps, plan, UPRIGHT)
    if placement is None:
        raise ScanError(name, NO_GRID, "Give its layout.")
    return layout, [settled(with_blocks_moved(placement, maps))]


def _pinned(
    copies: list[tuple[Placement, str]], plan: Plan, layout: Layout, pins: pd.DataFrame, image: Array, name: str
) -> list[tuple[Placement, str]]:
    """The user's word holds, so a copy with a pin is in no doubt."""
    copies = list(copies)
    numbered = layout.positions[PLACE].reset_index(names="position")
    for number, of_copy in pins.groupby("copy"):
        index = int(str(number)) - 1
        known = of_copy.drop_duplicates(PLACE, keep="last").merge(numbered, on=PLACE, how="left")
        if known["position"].hasnans or not 0 <= index <= len(copies):
            raise EditError(name, "an edit places a feature or a copy that it does not have", "Correct that edit.")
        found = copies[index][0] if index < len(copies) else None
        own_plan = found.plan if found else copies[0][0].plan if copies else plan
        steps, xy = _through_pins(own_plan, found, known["position"].to_numpy(), known[["x", "y"]].to_numpy(), name)
        placement = Placement(own_plan, Scales(image).at(pitch_of(steps)), steps, xy, np.zeros((0, 2)))
        copies[index : index + 1] = [(bent(placement), "")]
    return copies


def _through_pins(plan: Plan, found: Placement | None, pinned: Array, xy: Array, name: str) -> tuple[Array, Array]:
    """Three pins of a block that are not in line give the steps. With fewer, the found grid is moved onto them."""
    places = plan.places[pinned] - plan.places[pinned].mean(axis=0)
    spans = np.linalg.svd(places, compute_uv=False)
    is_one_per_block = len(set(plan.blocks[pinned])) == len(pinned)
    if found is not None and is_one_per_block:
        steps = found.steps
        placed = found.xy
    elif len(pinned) > 2 and spans.min() > 0.5:
        steps = np.linalg.lstsq(places, xy - xy.mean(axis=0))[0].T
        placed = plan.places @ steps.T
    else:
        raise EditError(name, "its placed features do not fix the grid", "Place three that are not in one line.")
    if abs(np.linalg.det(steps)) < LEAST_PITCH**2 or pitch_of(steps) > np.ptp(xy) + (found.pitch if found else 0):
        raise EditError(name, "its placed features lie too close together, or in one line", "Correct their x and y.")
    misses = pd.DataFrame(xy - placed[pinned]).groupby(plan.blocks[pinned]).mean()
    by_block = misses.reindex(range(len(plan.members))).fillna(misses.median()).to_numpy()
    return steps, placed + by_block[plan.blocks]
