"""What a spot model is: a radial profile on an ellipse of 2 to 4 widths."""

from collections.abc import Callable
from dataclasses import dataclass

from spotcore.core.arrays import Array
from spotcore.core.plugins import Registry

# Takes r and the form parameter; fills the three rows of its last argument with the height and its slope by each.
Profile = Callable[[Array, float, Array], None]

# Which width serves the left, right, top and bottom.
SYMMETRIC, TAILED, ASYMMETRIC = (0, 0, 1, 1), (0, 0, 1, 2), (0, 1, 2, 3)


@dataclass(frozen=True)
class SpotModel:
    """A plugin of the group ``spotcore.spot_models``. Its profile must be compiled with numba."""

    profile: Profile
    sides: tuple[int, int, int, int]
    form: tuple[float, float, float] = (0.0, 0.0, 0.0)  # lowest, first and highest value; all alike if it is fixed

    def __call__(self) -> "SpotModel":
        """A model has no options, so it is its own factory."""
        return self


MODELS: Registry[SpotModel] = Registry("spot_models")
