"""A gel explained as spots on a background, and the steps that improve the explanation."""

import numpy as np

from spotcore.core.arrays import Array, thinned
from spotcore.gels.model.fit import Fit, Prior, fit_groups
from spotcore.gels.model.neighbours import partition
from spotcore.gels.model.shape import COUNT, LOG_SY, integrate, render
from spotcore.gels.prepare.background import first_background, fit_background
from spotcore.gels.prepare.gel import Gel
from spotcore.gels.prepare.noise import detail, local_median
from spotcore.gels.records import FitState
from spotcore.imaging.filters import blur

# The share of a spot's height that its shape cannot follow, and that counts as noise.
FIRST_MISFIT = 0.1
MISFIT_LIMITS = (0.06, 0.2)
HIDDEN_BY_SPOTS = 0.15  # how much of a spot's height counts as noise when the background is read through it
SURPRISE_SHARE = 0.3  # of the squared residual, which counts as noise then too
FIRST_TEXTURE_SHARE = 0.3  # before any spot is fitted, the rest of what looks like texture is spots
QUIET = 0.25  # the quantile of roughness that is taken for true noise
CLEAR_TEXTURES = 10  # the height from which a spot's misfit shows above the texture
FEWEST_CLEAR_PIXELS = 50
GROUND_FREEDOM = 0.3
STEPS = 3  # of each fit, between two of the background
LAST_STEPS = 8


class Scene:
    """The state of one gel's fit. Lengths and heights are in the gel's working pixels and units.

    Parameters
    ----------
    gel : Gel
    smear_noise : float, optional
        The share of an edge smear's height that counts as noise.
    background : ndarray, optional
        To start from. By default, whatever is too wide or too long to be a spot.
    ground_freedom : float, optional
        As in `fit_groups`.

    Attributes
    ----------
    spots : ndarray, shape (n, 12)
        The parameters of each spot's shape.
    model, background, residual : ndarray
        The image is their sum.
    texture : ndarray
        The noise at the scale of spots.
    variance, area, centre_of_mass, overlap, fit_states : ndarray
        Of each spot, once `settle` has run.
    """

    def __init__(
        self,
        gel: Gel,
        smear_noise: float = 0.0,
        background: Array | None = None,
        ground_freedom: float = GROUND_FREEDOM,
    ) -> None:
        self.gel = gel
        self.least_variance = (np.float32(smear_noise) * gel.smear) ** 2
        self.usable = ~(gel.dust | gel.outside)
        self.background = first_background(gel.signal, gel.sigma) if background is None else background
        self.misfit = FIRST_MISFIT
        self.ground_freedom = ground_freedom
        self.place(np.zeros((0, COUNT)))
        sizes = local_median(detail(self.unexplained(), gel.sigma), self.usable, gel.sigma)
        self.texture = np.maximum(np.float32(FIRST_TEXTURE_SHARE) * sizes, gel.noise)
        self._weigh(np.maximum(blur(self.residual, 1.0), 0))

    def place(self, spots: Array) -> None:
        """Draw these spots in place of the present ones."""
        self.spots = spots
        self.model = render(spots, self.gel.signal.shape)
        self.residual = self.gel.signal - self.background - self.model

    def unexplained(self) -> Array:
        """The residual, at zero where the scan says nothing against the model."""
        return np.asarray(self.residual * (self.usable & ~(self.gel.saturated & (self.residual < 0))))

    def refit_spots(self, prior: Prior, steps: int = STEPS) -> Fit:
        """Fit every spot with its closest neighbours."""
        order, starts = partition(self.spots)
        fit = fit_groups(
            self.residual, self.weight, self.spots[order], starts, prior[order], steps, self.ground_freedom
        )
        fit = fit[np.argsort(order)]
        self.place(fit.spots)
        return fit

    def settle(self, prior: Prior, steps: int = LAST_STEPS) -> None:
        """A last fit, which also sets what is reported of each spot."""
        fit = self.refit_spots(prior, steps)
        self.variance = fit.variance
        self.area, self.centre_of_mass, self.overlap = integrate(self.spots, self.model)
        # Only the height, the place and the size: the rest of the form often rests on its bounds, and harmlessly.
        at_bound = ((self.spots <= prior.lowest) | (self.spots >= prior.highest))[:, : LOG_SY + 1].any(axis=1)
        states = [FitState.AT_BOUND.value, FitState.CONVERGED.value]
        self.fit_states = np.select([at_bound, fit.converged], states, FitState.UNCONVERGED.value)

    def refit_background(self) -> None:
        """Read the background through and between the spots. What the model lacks must not lift it."""
        surprise = blur(self.unexplained(), 0.6 * self.gel.sigma)
        hidden = np.float32(HIDDEN_BY_SPOTS) * self.model
        variance = self.noise**2 + hidden**2 + np.float32(SURPRISE_SHARE) * surprise**2
        precision = ((self.usable & ~self.gel.saturated) + np.float32(1e-4)) / variance
        rest = self.gel.signal - self.model
        self.background = fit_background(rest, precision, self.gel.sigma)
        self.residual = rest - self.background

    def refit_noise(self) -> None:
        """Learn the texture and the misfit from what the model leaves unexplained."""
        gel = self.gel
        sizes = detail(self.unexplained(), gel.sigma)
        # Spread over the spot, so that its tails count no more than its top; and no higher than the scan supports.
        height = blur(np.minimum(np.abs(self.model), 2 * np.maximum(gel.signal - self.background, 0) + 10), gel.sigma)
        between_spots = self.usable & (self.misfit * height < self.texture)
        roughness = np.maximum(local_median(sizes, between_spots, gel.sigma) / gel.noise, 1)
        # The quiet parts of the gel show its true noise. Roughness beyond that is in part spots too faint to list.
        sample = thinned(roughness, 20_000)[thinned(self.usable, 20_000)]
        quiet = np.quantile(sample, QUIET) if len(sample) else np.float32(1)
        self.texture = gel.noise * np.minimum(roughness, np.sqrt(quiet * roughness))
        on_spots = thinned(self.usable & ~gel.saturated) & (thinned(height) > CLEAR_TEXTURES * thinned(self.texture))
        if on_spots.sum() > FEWEST_CLEAR_PIXELS:
            size, high, texture = (thinned(image)[on_spots] for image in (sizes, height, self.texture))
            typical = np.median(np.sqrt(np.maximum(size**2 - texture**2, 0)) / high)
            self.misfit = float(np.clip(2 * typical, *MISFIT_LIMITS))
        self._weigh(height)

    def _weigh(self, height: Array) -> None:
        self.noise = np.sqrt(self.texture**2 + self.least_variance + (np.float32(self.misfit) * height) ** 2)
        self.weight = self.usable / np.where(self.gel.saturated, -self.noise, self.noise)
