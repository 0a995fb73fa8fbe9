"""The search starts well for a family whose log-density is convex in all rows of a group."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tierfit.compiled import Addressed
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.marginal_start import start
from tierfit.families import FAMILIES
from tierfit.families.gamma import GAMMA
from tierfit.families.kernels.base import FamilyKernel
from tierfit.model.build import build_design
from tierfit.model.spec import Spec


@Addressed
def _density(data, eta, out):
    """With e = log y - η, l is -log(1 + e²) but for a constant. It is convex where |e| > 1."""
    for s in range(eta.shape[0]):
        for i in range(eta.shape[2]):
            e = data[0, i] - eta[s, 0, i]
            spread = 1.0 + e**2
            out.log_density[s, i] = -math.log(math.pi * spread) - data[0, i]
            out.score[s, 0, i] = 2.0 * e / spread
            out.weight[s, 0, 0, i] = 2.0 * (1.0 - e**2) / spread**2
            out.weight_derivative[s, 0, 0, 0, i] = 4.0 * e * (3.0 - e**2) / spread**3


class LogCauchy(FamilyKernel):
    density = _density

    def mean(self, eta, shape):
        return np.exp(eta)  # the median, since there is no mean

    def encode(self, values, trials):
        return np.log(values)[None]

    def null_model(self, values, trials):
        return np.array([np.median(np.log(values))]), np.empty(0)

    def limits(self, values, trials):
        return [(values > 0, np.ones(1)), (values > 0, -np.ones(1))]


def test_a_group_far_from_the_others_does_not_spoil_the_start(monkeypatch):
    family = replace(GAMMA, parameters={}, kernel="test_convex_rows:LogCauchy")
    monkeypatch.setitem(FAMILIES, family.name, family)
    rng, g = np.random.default_rng(1), np.arange(20).repeat(10)
    effects = np.append(rng.normal(0, 0.7, 19), 3.0)
    table = pd.DataFrame({"y": np.exp(effects[g] + rng.uniform(-1, 1, g.size)), "g": g})
    design = build_design(table, Spec(formula="y ~ 1 + (1 | g)", family=family.name))
    intercept, sd = start(MarginalLikelihood(design)).x
    assert intercept == pytest.approx(effects.mean(), abs=0.6)
    assert sd == pytest.approx(effects.std(), rel=0.5)
