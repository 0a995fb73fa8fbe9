"""A zero-inflated Poisson family that the product does not have: a description and a kernel.

A row is a structural zero with probability p = expit(ζ), and otherwise Poisson with μ = exp(η):

    l = log(1 - p) + yη - μ - log y!         for y > 0
    l = log(1 - p) - μ + log(1 + exp(t))     for y = 0, with t = ζ + μ

With r = expit(t) for a zero and r = 0 otherwise, ∂l/∂η = y - (1 - r)μ and ∂l/∂ζ = r - p. The last
term makes l convex in places, so W is not positive definite.
"""

import math
from dataclasses import replace

import numpy as np
from scipy import special

from tierfit.compiled import Addressed
from tierfit.families.kernels.base import FamilyKernel
from tierfit.families.poisson import POISSON
from tierfit.model.build import build_design
from tierfit.model.design import Columns, Predictor
from tierfit.model.spec import Spec

INFLATED = replace(
    POISSON, name="inflated", parts={"zero": "logit"}, kernel="two_part_family:Inflated"
)


@Addressed
def _density(data, eta, out):
    for s in range(eta.shape[0]):
        for i in range(eta.shape[2]):
            y, zeta = data[0, i], eta[s, 1, i]
            mean = math.exp(min(eta[s, 0, i], 100.0))
            p = 1.0 / (1.0 + math.exp(-zeta))
            r, value = 0.0, y * eta[s, 0, i] - mean + data[1, i]
            if y == 0.0:
                r = 1.0 / (1.0 + math.exp(-zeta - mean))
                value = max(zeta, -mean) + math.log1p(math.exp(-abs(zeta + mean)))
            first = r * (1.0 - r)  # the derivatives of r in t
            second = first * (1.0 - 2.0 * r)
            out.log_density[s, i] = value - max(zeta, 0.0) - math.log1p(math.exp(-abs(zeta)))
            out.score[s, 0, i] = y - (1.0 - r) * mean
            out.score[s, 1, i] = r - p
            weight, derivative = out.weight[s], out.weight_derivative[s]
            weight[0, 0, i] = (1.0 - r) * mean - first * mean**2
            weight[0, 1, i] = weight[1, 0, i] = -first * mean
            weight[1, 1, i] = p * (1.0 - p) - first
            derivative[0, 0, 0, i] = (1.0 - r) * mean - 3.0 * first * mean**2 - second * mean**3
            twice_in_eta = -first * mean - second * mean**2
            derivative[0, 0, 1, i] = derivative[0, 1, 0, i] = derivative[1, 0, 0, i] = twice_in_eta
            twice_in_zeta = -second * mean
            derivative[0, 1, 1, i] = derivative[1, 0, 1, i] = derivative[1, 1, 0, i] = twice_in_zeta
            derivative[1, 1, 1, i] = p * (1.0 - p) * (1.0 - 2.0 * p) - second


class Inflated(FamilyKernel):
    density = _density
    n_predictors = 2

    def mean(self, eta, shape):
        return np.exp(eta[:1]) * special.expit(-eta[1:])

    def encode(self, values, trials):
        return np.array([values, -special.gammaln(values + 1.0)])

    def null_model(self, values, trials):
        zeros = 0.5 * np.mean(values == 0) + 0.01
        return np.array([np.log(values.mean() / (1.0 - zeros)), special.logit(zeros)]), np.empty(0)

    def limits(self, values, trials):
        any_row, positive = values >= 0, values > 0
        in_mean, in_zero = np.eye(2)
        return [
            (positive, in_mean),
            (any_row, -in_mean),
            (positive, -in_zero),
            (~positive, in_zero),
        ]


def inflated_design(table, formula, zero, **keys):
    """Return the design of a model whose `zero` part has these terms.

    The part may have random terms only on groups that the mean has too.
    """
    design = build_design(table, Spec(formula=formula, family="poisson", **keys))
    part = build_design(table, Spec(formula=f"{design.outcome.name} {zero}", family="poisson"))
    groupings = {grouping.name: grouping for grouping in design.groupings}
    random = {}
    for added in part.groupings:
        names = random[added.name] = [f"zero/{name}" for name in added.columns.names]
        grouping = groupings[added.name]
        columns = Columns(
            [*grouping.columns.names, *names], [*grouping.columns.values, *added.columns.values]
        )
        blocks = [*grouping.blocks, *added.blocks]
        groupings[added.name] = replace(grouping, columns=columns, blocks=blocks)
    return replace(
        design,
        spec=design.spec.model_copy(update={"family": INFLATED.name}),
        groupings=list(groupings.values()),
        parts=[Predictor("zero", "logit", part.fixed, part.offset, random)],
    )
