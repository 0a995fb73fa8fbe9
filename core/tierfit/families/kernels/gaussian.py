"""Normal outcomes with mean η. Their likelihood has a closed form, so they need no kernel."""

import numpy as np
from scipy import special

from tierfit.arrays import Floats
from tierfit.families.kernels.base import Distribution


class Gaussian(Distribution):
    def mean(self, eta: Floats, shape: Floats) -> Floats:
        return eta

    def variance(self, eta: Floats, shape: Floats) -> Floats:
        return np.full(eta.shape, shape[0])

    def cdf(self, values: Floats, eta: Floats, shape: Floats, trials: Floats | None) -> Floats:
        return special.ndtr((values - eta[0]) / np.sqrt(shape[0]))

    def draw(
        self, eta: Floats, shape: Floats, trials: Floats | None, generator: np.random.Generator
    ) -> Floats:
        return generator.normal(eta[0], np.sqrt(shape[0]))
