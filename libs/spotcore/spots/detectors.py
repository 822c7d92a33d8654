"""What a detector is: a way to say where a gel's spots are. The joint fit then measures them."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.plugins import Registry

DEFAULT_DETECTOR = "network"
TYPICAL_SIGMA_PX = 3.5  # a detector gets the gel at the scale at which its typical spot has this sigma
REPORTED = 0.5  # the confidence from which a proposal is fitted and listed
REPORTED_ON_FUSED = 0.4  # the scans of a study still have to confirm it


@dataclass(frozen=True, eq=False)
class Proposals:
    """Places that may be spots, in the pixels and units of the image that was given.

    Attributes
    ----------
    xy : ndarray, shape (n, 2)
        Their centres.
    sigmas : ndarray, shape (n, 2)
        Their extents along x and y, as the sigmas of a Gaussian.
    volumes : ndarray, shape (n,)
        Roughly; above zero.
    confidence : ndarray, shape (n,)
        From 0 to 1. Those from 0.5 are spots; on the fused image of a study, those from 0.4.
        The others become spots only if the fit leaves a clear peak there.
    background : ndarray, optional
        The image without its spots.
    """

    xy: Array
    sigmas: Array
    volumes: Array
    confidence: Array
    background: Array | None = None

    @property
    def heights(self) -> Array:
        """Of Gaussians with these volumes and sigmas."""
        return np.asarray(self.volumes / (2 * np.pi * self.sigmas.prod(axis=1)))

    def __getitem__(self, rows: Array) -> "Proposals":
        return replace(
            self,
            xy=self.xy[rows],
            sigmas=self.sigmas[rows],
            volumes=self.volumes[rows],
            confidence=self.confidence[rows],
        )


class Detector(Protocol):
    """A plugin of the group ``spotcore.detectors``."""

    def propose(self, signal: Array) -> Proposals:
        """From a float32 image with bright spots and no gaps, in units of its noise."""


DETECTORS: Registry[Detector] = Registry("detectors")
