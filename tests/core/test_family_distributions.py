import numpy as np
import pytest
from prediction_models import model
from scipy import stats
from simulated_models import FAMILY_LINKS

from tierfit.estimation.effects import linear_predictor
from tierfit.families.kernels import distribution_of
from tierfit.inference.predictions.parameters import Parameters


@pytest.mark.parametrize(("family", "link"), FAMILY_LINKS)
def test_draws_follow_the_distribution_that_was_fitted(family, link):
    fit = model(family, "x + f", link=link)
    distribution, shape = distribution_of(fit.design), Parameters(fit).shape
    eta, y = linear_predictor(fit.design, fit.estimates), fit.design.outcome.values
    if not fit.design.family.is_continuous:
        chances = distribution.cdf(y, eta, shape, None) - distribution.cdf(y - 1, eta, shape, None)
        assert np.log(chances).sum() == pytest.approx(fit.result.log_likelihood, abs=1e-6)

    one = eta[:, :1]
    draws = distribution.draw(one.repeat(50_000, axis=1), shape, None, np.random.default_rng(1))
    for value in (-1.0, 0.0, 1.0, 2.0, 5.0):
        expected = distribution.cdf(np.array([value]), one, shape, None)
        assert np.mean(draws <= value) == pytest.approx(expected[0], abs=0.008)
    mean = distribution.mean(one, shape)[:, 0]
    seen = draws[None] if mean.size == 1 else draws == np.arange(mean.size)[:, None]
    assert seen.mean(axis=1) == pytest.approx(mean, abs=0.03)
    assert seen.var(axis=1) == pytest.approx(distribution.variance(one, shape)[:, 0], rel=0.05)


def test_successes_out_of_trials():
    binomial, none = distribution_of(model("binomial").design), np.empty(0)
    values, eta, trials = np.arange(-1.0, 9.0), np.zeros((1, 10)) + np.log(3), np.full(10, 7.0)
    assert binomial.cdf(values, eta, none, trials) == pytest.approx(
        stats.binom.cdf(values, 7, 0.75)
    )
    draws = binomial.draw(eta.repeat(999, 1), none, trials.repeat(999), np.random.default_rng(1))
    assert draws.mean() == pytest.approx(5.25, abs=0.05)
