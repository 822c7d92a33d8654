"""A smooth map from a reference gel to a target gel."""

import os
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import RectBivariateSpline, make_interp_spline

from spotcore.core.arrays import Array
from spotcore.core.deadline import stop_if_abandoned
from spotcore.core.errors import InputError
from spotcore.core.output import whole_file
from spotcore.core.versioned import Format
from spotcore.imaging.resampling import resample
from spotcore.scans.stored import check_size

WARP_FORMAT = Format("spotcore-warp", 1)
LANDMARK_COLUMNS = ["x", "y", "target_x", "target_y"]
NO_LANDMARKS = np.zeros((0, 4))
GRID_CELLS = 56  # along the longer side
UPRIGHT_DEGREES = 5  # a gel laid on a scanner by hand is turned this much, so less is not reported
LONGEST_STEP_CELLS = 4  # of the inverse's search; a longer step could overshoot where the warp bends
MOST_INVERSE_STEPS = 50  # a bound; Newton's method needs a few
TRUSTED_CELLS = 3  # past the grid a warp is a guess, whose confidence fades over this distance
TELLING_CONFIDENCES = (0.01, 0.999)  # beyond these, a confidence says no more of the size of the error
SETTLED_PX = 1e-6  # a step of the inverse that ends the search


def grid_axes(shape: tuple[int, ...], origin: tuple[int, int] = (0, 0)) -> tuple[Array, Array]:
    """The x and y of the nodes on which a warp is kept, for an area of this shape whose first pixel is ``origin``."""
    down, across = (np.linspace(-0.5, side - 0.5, max(round(GRID_CELLS * side / max(shape)), 3) + 1) for side in shape)
    return across + origin[0], down + origin[1]


def confidence_of(variance: Array, sigma: float) -> Array:
    """The chance that an error with this variance along each axis is under half of a spot's sigma."""
    return np.asarray(1 - np.exp(-((sigma / 2) ** 2) / (2 * variance)))


@dataclass(frozen=True, eq=False)
class Warp:
    """A smooth map from positions on a reference gel to those on a target. `align_gels` makes one.

    Call it with (n, 2) positions, in the reference scan's pixels. It is a bicubic spline through a grid of nodes,
    and goes on straight past the reference's edges.

    Attributes
    ----------
    x, y : ndarray
        The nodes' positions on the reference, rising.
    positions : ndarray, shape (len(y), len(x), 2)
        Where each node lies on the target.
    confidences : ndarray, shape (len(y), len(x))
        The `confidence` at each node.
    score : float
        The median correlation of the two images around the reference's spots.

    Examples
    --------
    >>> import spotcore
    >>> unmoved = spotcore.Warp.identity((100, 200))
    >>> warp = unmoved.at(unmoved.positions + [5, -2])
    >>> warp([[10, 20]]).round().tolist()
    [[15.0, 18.0]]
    >>> warp.inverse([[15, 18]]).round().tolist()
    [[10.0, 20.0]]
    >>> warp.orientation
    'upright'
    """

    x: Array
    y: Array
    positions: Array
    confidences: Array
    score: float

    def __post_init__(self) -> None:
        # Sums round by the order in memory, and a warp that was saved or sent must give the same numbers.
        object.__setattr__(self, "positions", np.ascontiguousarray(self.positions, float))

    def __call__(self, xy: ArrayLike) -> Array:
        """Take (n, 2) positions on the reference to the target."""
        points = _points(xy)
        inside = self._clamped(points)
        on_edge = np.stack([spline.ev(inside[:, 1], inside[:, 0]) for spline in self._splines], axis=1)
        return np.asarray(on_edge + (points - inside) @ self.linear.T)

    def inverse(self, xy: ArrayLike) -> Array:
        """Take (n, 2) positions on the target to the reference."""
        wanted = _points(xy)
        points = np.tile([self.x.mean(), self.y.mean()], (len(wanted), 1))
        points += (wanted - self(points)) @ np.linalg.inv(self.linear).T
        for _ in range(MOST_INVERSE_STEPS):
            stop_if_abandoned()
            misses = (wanted - self(points))[..., None]
            step = np.linalg.solve(self.jacobian(points) + 1e-12 * self.linear, misses)[..., 0]
            longest = LONGEST_STEP_CELLS * np.ptp(self.x[:2])
            points += np.clip(step, -longest, longest)
            if not (np.abs(step) > SETTLED_PX).any():
                break
        return points

    def jacobian(self, xy: ArrayLike) -> Array:
        """The local linear map at each position, (n, 2, 2)."""
        points = _points(xy)
        return np.stack([(self(points + step) - self(points - step)) / 0.02 for step in 0.01 * np.eye(2)], axis=2)

    def confidence(self, xy: ArrayLike) -> Array:
        """From 0 to 1: the chance that the warp is right, to half a spot's sigma, at these reference positions."""
        points = _points(xy)
        inside = self._clamped(points)
        on_edge = RectBivariateSpline(self.y, self.x, self.confidences, kx=1, ky=1).ev(inside[:, 1], inside[:, 0])
        cells_beyond = np.hypot(*(points - inside).T) / np.ptp(self.x[:2])
        return np.asarray(on_edge * np.exp(-((cells_beyond / TRUSTED_CELLS) ** 2)))

    def variance(self, xy: ArrayLike, sigma: float) -> Array:
        """Of its error along one axis, in reference pixels, as the confidence implies for spots of this sigma."""
        doubt = 1 - np.clip(self.confidence(xy), *TELLING_CONFIDENCES)
        return np.asarray((sigma / 2) ** 2 / (-2 * np.log(doubt)))

    def image(self, target: ArrayLike) -> Array:
        """The target's values on the reference's pixels, from 0, 0 to the last node; NaN beyond the target."""
        columns, rows = round(self.x[-1] + 0.5), round(self.y[-1] + 0.5)
        check_size("the warp's reference", rows, columns)
        return resample(np.asarray(target, np.float32), self.on_grid(np.arange(columns), np.arange(rows)))

    def at(self, positions: Array) -> "Warp":
        """The same nodes and confidence, with the nodes at these (n, 2) positions on a target."""
        return replace(self, positions=positions.reshape(self.positions.shape))

    def on_grid(self, x: Array, y: Array) -> Array:
        """The target position of every (y, x) of a rising grid on the reference."""
        across, beyond_x = _spline_weights(self.x, x)
        down, beyond_y = _spline_weights(self.y, y)
        rows = across @ self.positions + np.outer(beyond_x, self.linear[:, 0])
        # One more row, and its weight, take the warp on past the top and bottom.
        rows = np.r_[rows.reshape(len(self.y), -1), np.tile(self.linear[:, 1], (1, len(x)))]
        weights = np.c_[down, beyond_y]
        return np.asarray(weights.astype(np.float32) @ rows.astype(np.float32)).reshape(len(y), len(x), 2)

    @cached_property
    def linear(self) -> Array:
        """The mean linear map."""
        across = (self.positions[:, -1] - self.positions[:, 0]).mean(axis=0) / np.ptp(self.x)
        down = (self.positions[-1] - self.positions[0]).mean(axis=0) / np.ptp(self.y)
        return np.stack([across, down], axis=1)

    @property
    def mirrored(self) -> bool:
        """Whether the target is a mirror image of the reference."""
        return bool(np.linalg.det(self.linear) < 0)

    @property
    def degrees(self) -> float:
        """How far the target is turned clockwise, after a left-right mirroring if it is mirrored."""
        (xx, xy), (yx, yy) = self.linear * [-1 if self.mirrored else 1, 1]
        return float(np.degrees(np.arctan2(yx - xy, xx + yy)))

    @property
    def orientation(self) -> str:
        """How the target lies, in words, such as "mirrored and turned by 90 degrees clockwise"."""
        degrees = round(self.degrees)
        words = ["mirrored"] if self.mirrored else []
        if abs(degrees) > 180 - UPRIGHT_DEGREES:
            words.append("turned by 180 degrees")
        elif abs(degrees) > UPRIGHT_DEGREES:
            direction = "anticlockwise" if degrees < 0 else "clockwise"
            words.append(f"turned by {abs(degrees)} degrees {direction}")
        return " and ".join(words) or "upright"

    @property
    def least_area(self) -> float:
        """The smallest local change of area, against the mean. The warp folds where it falls to 0."""
        across = np.diff(self.positions, axis=1) / np.ptp(self.x[:2])
        down = np.diff(self.positions, axis=0) / np.ptp(self.y[:2])
        corners = [(a, d) for a in (across[:-1], across[1:]) for d in (down[:, :-1], down[:, 1:])]
        areas = np.array([a[..., 0] * d[..., 1] - a[..., 1] * d[..., 0] for a, d in corners])
        return float((areas / np.linalg.det(self.linear)).min())

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the warp as an .npz file. One that exists is replaced only with ``overwrite``."""
        with whole_file(Path(path), overwrite=overwrite) as draft:
            WARP_FORMAT.write_arrays(draft, asdict(self))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Warp":
        """Read a file that `save` wrote."""
        stored = WARP_FORMAT.read_arrays(Path(path))
        with WARP_FORMAT.understood(Path(path)):
            warp = cls(stored["x"], stored["y"], stored["positions"], stored["confidences"], float(stored["score"]))
            warp.confidence(warp(np.zeros((1, 2))))
        return warp

    @classmethod
    def identity(cls, shape: tuple[int, ...]) -> "Warp":
        """The warp that moves nothing, for a reference of these rows and columns."""
        x, y = grid_axes(shape)
        return cls(x, y, np.stack(np.meshgrid(x, y), axis=2), np.ones((len(y), len(x))), 1.0)

    @cached_property
    def _splines(self) -> list[RectBivariateSpline]:
        return [RectBivariateSpline(self.y, self.x, self.positions[..., axis]) for axis in (0, 1)]

    def _clamped(self, points: Array) -> Array:
        return np.asarray(np.clip(points, [self.x[0], self.y[0]], [self.x[-1], self.y[-1]]))


def _spline_weights(nodes: Array, wanted: Array) -> tuple[Array, Array]:
    """The weight of each node at each wanted place, and how far that lies past the nodes."""
    inside = np.clip(wanted, nodes[0], nodes[-1])
    return make_interp_spline(nodes, np.eye(len(nodes)))(inside), wanted - inside


def _points(xy: ArrayLike) -> Array:
    points = np.array(xy, float)
    if points.ndim != 2 or points.shape[1] != 2:
        raise InputError("positions", f"they have shape {points.shape}", "Give an (n, 2) array of x and y.")
    return points
