"""The amounts of a study's footprints on one gel."""

from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.threads import serial_blas
from spotcore.gels.footprints.solve import AMOUNT, TERMS, add_terms, fill_normals, fill_terms, sweep
from spotcore.gels.model.trend import FEWEST, learn_trend, place_terms
from spotcore.gels.prepare.background import fit_background
from spotcore.gels.prepare.gel import Gel
from spotcore.gels.prepare.noise import detail, local_median
from spotcore.gels.records import FootprintFit, Footprints
from spotcore.imaging.filters import at, blur, grow
from spotcore.imaging.resampling import resample
from spotcore.matching.warp import Warp

ROUNDS = 3  # of the background, then the amounts
SWEEPS = 3  # over all spots, in each round
MOVES = slice(AMOUNT + 1, TERMS)
MISFIT = 0.015  # the share of a spot's height that its footprint cannot follow, and that counts as noise
HIDDEN_BY_SPOTS = 0.2  # and the share that counts as noise when the background is read through the spot
FIRST_HIDDEN = 0.5  # the same while the amounts are rough, or the background would take their errors in
FREEDOM = np.array([1, 1, 0.2, 0.2])  # of the spread of moves; a free widening trades protein with the background
SMEAR_NOISE = 0.4  # of an edge smear's height: its banding must not be read as a spot that other gels have there
CLEAR_ERRORS = 15  # the height from which a spot shows how spots move
WIDEST_AMOUNTS = 30  # times the mean: only this holds a spot whose top and flanks are all hidden
FAINT_SHARE = 0.2  # of the mean amount; a spot that is absent may move no more than one of this height
FIXED_SHARE = 0.01  # of the usual spread, for moves that are given


class Solver:
    """The least-squares amounts and moves of footprints on images of their frame."""

    def __init__(self, footprints: Footprints) -> None:
        self._layout = footprints.boxes, footprints.starts
        self._shape = footprints.frame.shape
        self._terms = np.empty((TERMS, len(footprints.values)), np.float32)
        fill_terms(*self._layout, footprints.values, footprints.sigmas, self._terms)
        self.coefficients = np.zeros((len(footprints.boxes), TERMS))
        self.normals = np.zeros((len(footprints.boxes), TERMS, TERMS))

    def drawn(self) -> Array:
        """The sum of all spots."""
        image = np.zeros(self._shape, np.float32)
        add_terms(*self._layout, self._terms, self.coefficients, image)
        return image

    def improve(self, residual: Array, precision: Array, means: Array, spreads: Array) -> None:
        """Sweep over the spots, changing the residual in place. The prior's means and spreads are (spots, 5)."""
        fill_normals(*self._layout, self._terms, precision, self.normals)
        prior = np.stack([means, spreads**-2], axis=1)
        for _ in range(SWEEPS):
            sweep(*self._layout, self._terms, self.normals, prior, precision, self.coefficients, residual)

    @property
    def information(self) -> Array:
        """1 over the variance of each coefficient, were all others known."""
        return np.maximum(np.diagonal(self.normals, axis1=1, axis2=2), 1e-30)


@dataclass(frozen=True, eq=False)
class _Aligned:
    """A gel on the reference's working pixels."""

    signal: Array
    variance: Array
    on_gel: Array
    saturated: Array
    usable: Array


@serial_blas
def fit_footprints(gel: Gel, warp: Warp, footprints: Footprints, moves: Array | None = None) -> FootprintFit:
    """Explain one gel as the study's footprints, what all gels have in common, and a background of its own.

    Parameters
    ----------
    gel : Gel
    warp : Warp
        From the reference to that gel.
    footprints : Footprints
    moves : ndarray, shape (spots, 4), optional
        Each spot's shift and widening, where they are known, as from the other channels of the gel.

    Returns
    -------
    FootprintFit
    """
    image = _aligned(gel, warp, footprints)
    sigma = float(np.median(footprints.sigmas))
    heights = np.abs(footprints.heights)
    common = np.nan_to_num(footprints.common)
    is_on_gel = is_covered(image.on_gel, footprints.centres)
    is_saturated = at(grow(image.saturated, 0.5 * sigma), footprints.centres)
    is_strong = is_on_gel & ~is_saturated & (heights >= np.median(heights))

    solver = Solver(footprints)
    solver.coefficients[:, AMOUNT] = footprints.heights
    loading = _first_loading(image, solver.drawn() + common, footprints.centres[is_strong], sigma)
    solver.coefficients *= loading
    spots = solver.drawn()
    usual = np.zeros((len(heights), TERMS - 1)) if moves is None else moves
    spread = footprints.spread * FREEDOM if moves is None else FIXED_SHARE * footprints.spread
    learnt_spread = footprints.spread
    variance = image.variance
    for number in range(ROUNDS):
        residual = image.signal - spots - np.float32(loading) * common
        misfit = np.float32(MISFIT) * blur(np.abs(spots), 0.7 * sigma)
        through_spots = (image.usable + np.float32(1e-4)) / (
            variance + (np.float32(HIDDEN_BY_SPOTS if number else FIRST_HIDDEN) * spots) ** 2
        )
        residual -= fit_background(residual, through_spots, sigma)
        precision = image.usable / (variance + misfit**2)

        amounts = solver.coefficients[:, [AMOUNT]]
        sizes = np.maximum(np.abs(amounts), FAINT_SHARE * loading * heights[:, None]) + 1e-6
        means = np.c_[loading * footprints.heights, amounts * usual]
        solver.improve(residual, precision, means, np.c_[WIDEST_AMOUNTS * (loading * heights + 1), sizes * spread])
        spots = solver.drawn()

        amounts = solver.coefficients[:, AMOUNT]
        if is_strong.any():
            loading = max(float(np.median(amounts[is_strong] / heights[is_strong])), 1e-3 * loading)
        is_clear = is_on_gel & ~is_saturated & (amounts * np.sqrt(solver.information[:, AMOUNT]) > CLEAR_ERRORS)
        if moves is None and is_clear.sum() >= FEWEST:
            usual, learnt_spread = _usual_moves(solver, footprints, is_clear, usual)
        if number == ROUNDS - 2:
            variance = _with_texture(image, residual, misfit, sigma)

    amounts = solver.coefficients[:, AMOUNT]
    sizes = np.maximum(np.abs(amounts), FAINT_SHARE * loading * heights) + 1e-6
    hidden = np.where(is_on_gel, 1 / loading, np.nan)
    return FootprintFit(
        amounts=amounts * hidden,
        errors=np.minimum(solver.information[:, AMOUNT] ** -0.5, WIDEST_AMOUNTS * loading * heights + 1) * hidden,
        moves=solver.coefficients[:, MOVES] / sizes[:, None],
        usual_moves=usual,
        spread=learnt_spread,
        saturated=is_saturated,
        unit=gel.unit * loading,
        residual=residual * image.usable / np.float32(loading),
        precision=precision * np.float32(loading**2),
    )


def is_covered(on_gel: Array, xy: Array) -> Array:
    """Which of these places lie within the image and on its mask."""
    return np.asarray(((xy > -0.5) & (xy < np.array(on_gel.shape[::-1]) - 0.5)).all(axis=1) & at(on_gel, xy))


def _aligned(gel: Gel, warp: Warp, footprints: Footprints) -> _Aligned:
    positions = gel.frame.from_scan(warp.on_grid(*footprints.frame.axes))
    flags = (~gel.outside).view(np.uint8) + 2 * gel.saturated.view(np.uint8) + 4 * gel.dust.view(np.uint8)
    flags = np.nan_to_num(resample(flags, positions, smooth=False)).astype(np.uint8)
    variance = gel.noise**2 + (np.float32(SMEAR_NOISE) * gel.smear) ** 2
    saturated = flags & 2 > 0
    return _Aligned(
        signal=np.nan_to_num(resample(gel.signal, positions)),
        variance=np.nan_to_num(resample(variance, positions, smooth=False), nan=1),
        on_gel=flags & 1 > 0,
        saturated=saturated,
        usable=(flags == 1) & np.isfinite(footprints.common),
    )


def _first_loading(image: _Aligned, mean: Array, strong_places: Array, sigma: float) -> float:
    """How much higher the strong spots are than on the mean image."""
    own, usual = (at(blur(each, 0.5 * sigma) - blur(each, 2 * sigma), strong_places) for each in (image.signal, mean))
    return max(float(np.median(own[usual > 0] / usual[usual > 0])), 1e-3) if (usual > 0).any() else 1.0


def _usual_moves(solver: Solver, footprints: Footprints, is_clear: Array, before: Array) -> tuple[Array, Array]:
    """The moves that the clear spots share, smoothly over the gel, and their spread about those."""
    amounts = solver.coefficients[is_clear][:, [AMOUNT]]
    moves = solver.coefficients[is_clear, MOVES] / amounts
    variance = 1 / (solver.information[is_clear, MOVES] * amounts**2 + (footprints.spread * FREEDOM) ** -2)
    terms = place_terms(footprints.centres, footprints.frame.shape)
    trend, spread = learn_trend(terms[is_clear], before[is_clear], moves, variance, footprints.spread * FREEDOM)
    return terms @ trend, spread


def _with_texture(image: _Aligned, residual: Array, misfit: Array, sigma: float) -> Array:
    """The variance, raised to what the residual shows at the scale of spots: neighbouring pixels share their noise."""
    noise = np.sqrt(image.variance)
    between_spots = image.usable & (misfit < noise)
    sizes = local_median(detail(residual * image.usable, sigma) / noise, between_spots, sigma)
    return np.asarray(image.variance * np.maximum(sizes, 1) ** 2)
