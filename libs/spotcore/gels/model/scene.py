"""A gel explained as spots on a background, and the steps that improve the explanation."""

import numpy as np

from spotcore.core.arrays import Array, thinned
from spotcore.gels.model.fit import Fit, Groups, Pixels, Prior, fit_groups
from spotcore.gels.model.neighbours import partition
from spotcore.gels.model.shape import COUNT, integrate, render
from spotcore.gels.prepare.background import first_background, fit_background
from spotcore.gels.prepare.gel import Gel
from spotcore.gels.prepare.noise import detail, local_median
from spotcore.imaging.filters import blur

FIRST_MISFIT, LEAST_MISFIT, MOST_MISFIT = 0.1, 0.06, 0.2
HIDDEN_BY_SPOTS = 0.15  # how much of a spot's height counts as noise when the background is read through it
QUIET = 0.25  # the quantile of roughness that is taken for true noise


class Scene:
    """Spots are in the gel's working pixels and units."""

    def __init__(self, gel: Gel, smear_noise: float = 0.0) -> None:
        """``smear_noise`` is the share of an edge smear's height that counts as noise."""
        self.gel, self.least_variance = gel, (np.float32(smear_noise) * gel.smear) ** 2
        self.usable = ~(gel.dust | gel.outside)
        self.background = first_background(gel.signal, gel.sigma)
        self.misfit = FIRST_MISFIT  # the share of a spot's height that its shape cannot follow
        self.place(np.zeros((0, COUNT)))
        # Texture is the noise at the scale of spots. With none fitted yet, most of what looks like it is spots.
        sizes = local_median(detail(self.unexplained(), gel.sigma), self.usable, gel.sigma)
        self.texture = np.maximum(np.float32(0.3) * sizes, gel.noise)
        self._weigh(np.maximum(blur(self.residual, 1.0), 0))

    def place(self, spots: Array) -> None:
        self.spots, self.model = spots, render(spots, self.gel.signal.shape)
        self.residual = self.gel.signal - self.background - self.model

    def exchange(self, removed: Array, added: Array) -> None:
        """As ``place``, but it draws only what changes."""
        change = np.r_[self.spots[removed] * np.r_[-1, np.ones(COUNT - 1)], added]
        self.spots, self.model = np.r_[self.spots[~removed], added], self.model + render(change, self.model.shape)
        self.residual = self.gel.signal - self.background - self.model

    def unexplained(self) -> Array:
        """The residual, at zero where the scan says nothing against the model."""
        return np.asarray(self.residual * (self.usable & ~(self.gel.saturated & (self.residual < 0))))

    def trial(self, drawn: Groups, start: Groups, prior: Prior, steps: int) -> Fit:
        return fit_groups(Pixels(self.residual, self.weight), drawn, start, prior, steps, is_trial=True)

    def refit_spots(self, prior: Prior, steps: int = 3) -> Array:
        """Fit every spot with its closest neighbours; return the variances."""
        order, starts = partition(self.spots)
        drawn, back = Groups(self.spots[order], starts), np.argsort(order)
        ordered = Prior(prior.mean[order], prior.precision[order], prior.lowest[order], prior.highest[order])
        fit = fit_groups(Pixels(self.residual, self.weight), drawn, drawn, ordered, steps, is_trial=False)
        self.place(fit.spots[back])
        return np.asarray(fit.variance[back])

    def settle(self, prior: Prior) -> None:
        """A last fit, which also sets what is reported of each spot."""
        self.variance = self.refit_spots(prior)
        self.area, self.centre_of_mass, self.overlap = integrate(self.spots, self.model)

    def refit_background(self) -> None:
        # Spots not found yet, and flaws, should not lift the background.
        surprise = blur(self.unexplained(), 0.6 * self.gel.sigma)
        variance = self.noise**2 + (np.float32(HIDDEN_BY_SPOTS) * self.model) ** 2 + np.float32(0.3) * surprise**2
        precision = ((self.usable & ~self.gel.saturated) + np.float32(1e-4)) / variance
        rest = self.gel.signal - self.model
        self.background = fit_background(rest, precision, self.gel.sigma)
        self.residual = rest - self.background

    def refit_noise(self) -> None:
        gel = self.gel
        sizes = detail(self.unexplained(), gel.sigma)
        # Spread over the spot, so that its tails count no more than its top; and no higher than the scan supports.
        height = blur(np.minimum(np.abs(self.model), 2 * np.maximum(gel.signal - self.background, 0) + 10), gel.sigma)
        between_spots = self.usable & (self.misfit * height < self.texture)
        roughness = np.maximum(local_median(sizes, between_spots, gel.sigma) / gel.noise, 1)
        # The quiet parts of the gel show its true noise. Roughness beyond that is in part spots yet to be found.
        sample = thinned(roughness, 20_000)[thinned(self.usable, 20_000)]
        quiet = np.quantile(sample, QUIET) if len(sample) else np.float32(1)
        self.texture = gel.noise * np.minimum(roughness, np.sqrt(quiet * roughness))
        on_spots = thinned(self.usable & ~gel.saturated) & (thinned(height) > 10 * thinned(self.texture))
        if on_spots.sum() > 50:
            size, high, texture = (thinned(image)[on_spots] for image in (sizes, height, self.texture))
            typical = np.median(np.sqrt(np.maximum(size**2 - texture**2, 0)) / high)
            self.misfit = float(np.clip(2 * typical, LEAST_MISFIT, MOST_MISFIT))
        self._weigh(height)

    def _weigh(self, height: Array) -> None:
        self.noise = np.sqrt(self.texture**2 + self.least_variance + (np.float32(self.misfit) * height) ** 2)
        self.weight = self.usable / np.where(self.gel.saturated, -self.noise, self.noise)
