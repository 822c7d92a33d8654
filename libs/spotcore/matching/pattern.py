"""What alignment needs of a gel: its spot-sized detail, and where its clear spots are."""

from dataclasses import dataclass

from spotcore.core.arrays import Array
from spotcore.imaging.frame import Frame


@dataclass(frozen=True, eq=False)
class Pattern:
    name: str
    frame: Frame
    sigma: float  # of a typical spot, in working pixels
    detail: Array  # NaN off the gel
    peaks: Array  # in scan pixels, strongest first
    count: int  # of all clear spots, beyond those kept
    contrast: float  # the height of the stronger ones, over the noise
