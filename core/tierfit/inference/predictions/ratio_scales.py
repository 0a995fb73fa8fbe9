"""The scale on which a difference of two marginal means is the logarithm of their ratio."""

from typing import NamedTuple

import numpy as np

from tierfit.inference.predictions.surface import Estimated, Surface
from tierfit.schemas.predictions import MarginalMeansRequest, RatioKind


class RatioScale(NamedTuple):
    """How means become logarithms.

    kind     None for the geometric means of an outcome that the formula takes the logarithm of
    surface  where the means come from. If it is linear, they are logarithms already
    unit     the natural logarithms in one unit of a linear surface
    """

    kind: RatioKind | None
    surface: Surface
    unit: float = 1.0

    def logarithms(self, means: Estimated) -> Estimated:
        """Return the logarithm of each mean of `surface`, or of its odds."""
        values, gradient = means
        if self.surface.linear:
            return Estimated(self.unit * values, self.unit * gradient)
        rest = 1.0 - values if self.kind == "odds" else np.ones_like(values)
        logarithms = np.log(values / rest)
        logarithms[np.isinf(logarithms)] = np.nan
        return Estimated(logarithms, np.nan_to_num(gradient / (values * rest)[..., None]))


def ratio_scale(surface: Surface, request: MarginalMeansRequest) -> RatioScale | None:
    """Return the scale of the ratios that a checked request asks for, or None if it has none."""
    if request.ratios == "none" or request.scale == "link":
        return None
    if unit := surface.outcome.log_unit:
        return RatioScale(None, surface, unit)
    design = surface.fitted.design
    kind = request.ratio_kind(design.spec)
    if kind is None:
        return None
    link = "logit" if kind in ("odds", "cumulative_odds") else "log"
    if design.spec.chosen_link == link and not (
        request.groups == "population" and design.groupings
    ):
        return RatioScale(kind, Surface(surface.fitted, "link", request.groups))
    return RatioScale(kind, surface)
