"""Restricted likelihood in the families that are not gaussian, and when the default takes it."""

from functools import cache
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from simulated_models import simulate

import tierfit
from core.designs import note_codes
from tierfit import InputError
from tierfit.estimation.choice import estimate_with_objective
from tierfit.estimation.objective import objective_of
from tierfit.estimation.optimiser import Objective, Point, maximise_from_near
from tierfit.estimation.refit import fit_like, refit
from tierfit.estimation.restricted import start_in_theta
from tierfit.estimation.restricted_likelihood import RestrictedLikelihood
from tierfit.families import family_names
from tierfit.model.build import build_design
from tierfit.model.spec import Spec

EVERY_FAMILY = pytest.mark.parametrize("family", family_names(lambda f: not f.is_linear))
FORMULA = "y ~ x + w + (1 | g)"
NODES = np.linspace(-6, 6, 121)


def figures(result, key="estimate"):
    return np.array([getattr(row, key) for row in (*result.thresholds, *result.fixed)], float)


def sd_of(result):
    return np.sqrt(result.random[0].covariance[0][0])


@cache
def fitted(family):
    return tierfit.fit(simulate(family, n_groups=8), FORMULA, family=family)


def brute_force(table, family):
    """Return l(β, θ) by a fine grid, with β as results list it and θ = (SD, log dispersion)."""
    y, x = table.y.to_numpy()[:, None], table[["x", "w"]].to_numpy()
    in_group = pd.get_dummies(table.g).to_numpy(float).T

    def log_likelihood(beta, theta):
        eta = (x @ beta[-2:])[:, None] + theta[0] * NODES
        if family == "ordinal":
            cuts = np.array([-np.inf, *beta[:-2], np.inf])
            rows = np.log(special.expit(cuts[y + 1] - eta) - special.expit(cuts[y] - eta))
        elif family == "binomial":
            rows = special.log_expit((2 * y - 1) * (eta + beta[0]))
        else:
            shape = np.exp(theta[1])
            rows = stats.gamma.logpdf(y, shape, scale=np.exp(eta + beta[0]) / shape)
        return special.logsumexp(in_group @ rows + stats.norm.logpdf(NODES), axis=1, b=0.1).sum()

    return log_likelihood


def derivatives(function, at, step):
    """Return the gradient and the information, by central differences."""
    steps = step * np.eye(at.size)
    gradient = np.array([function(at + a) - function(at - a) for a in steps]) / (2 * step)
    information = [
        [
            function(at + a - b)
            + function(at - a + b)
            - function(at + a + b)
            - function(at - a - b)
            for b in steps
        ]
        for a in steps
    ]
    return gradient, np.array(information) / (4 * step**2)


@pytest.mark.parametrize("family", ["binomial", "ordinal", "gamma"])
@pytest.mark.parametrize("n_groups", [8, 51])
def test_the_fit_maximises_cox_and_reids_adjusted_profile_likelihood(family, n_groups):
    table = simulate(family, n_groups=n_groups)
    fit = tierfit.fit(table, FORMULA, family=family, method="agq", quadrature_points=21, reml=True)
    result, log_likelihood = fit.result, brute_force(table, family)

    @cache
    def profile(*theta):
        beta = figures(result)
        for _ in range(3):
            gradient, information = derivatives(lambda b: log_likelihood(b, theta), beta, 1e-3)
            beta = beta + np.linalg.solve(information, gradient)
        value = log_likelihood(beta, theta) - np.linalg.slogdet(information / (2 * np.pi))[1] / 2
        return value, beta, np.linalg.inv(information)

    theta = np.array([sd_of(result), *([np.log(result.dispersion)] if result.dispersion else [])])
    value, beta, given_theta = profile(*theta)
    assert result.reml and result.log_likelihood == pytest.approx(value, abs=1e-4)
    assert np.abs((figures(result) - beta) / figures(result, "se")).max() < 2e-3
    gradient, information = derivatives(lambda t: profile(*t)[0], theta, 1e-2)
    covariance = np.linalg.inv(information)
    assert gradient @ covariance @ gradient < 0.005**2
    if n_groups > 50:
        ridge = optimize.approx_fprime(theta, lambda t: profile(*t)[1], 1e-2)
        errors = np.sqrt((given_theta + ridge @ covariance @ ridge.T).diagonal())
        assert figures(result, "se") == pytest.approx(errors, rel=1e-3)
    (component, *_) = fit.variance_components().variances
    assert component.sd_se == pytest.approx(np.sqrt(covariance[0, 0]), rel=0.02)


def dense_inflation(fit):
    """Return Kenward and Roger's term from the whole V of a logit with M linear predictors."""
    table, result = fit.table, fit.result
    eta = objective_of(fit.design, fit.estimates).linear_predictor()
    chances = special.softmax(np.vstack([np.zeros(len(table)), eta]), axis=0)[1:]
    units = np.eye(len(chances))
    weights = np.block(
        [
            [np.diag(a * (units[m, k] - b)) for k, b in enumerate(chances)]
            for m, a in enumerate(chances)
        ]
    )
    v, derivatives = np.linalg.inv(weights), []
    for effects, grouping in zip(result.random, fit.design.groupings, strict=True):
        codes = grouping.group_of_each_row()
        z = np.column_stack([np.ones(len(table)), table.x])[:, : len(grouping.columns.names)]
        z, is_shared = np.kron(units, z), np.tile(codes[:, None] == codes, units.shape)
        v = v + z @ np.array(effects.covariance) @ z.T * is_shared
        for a, b in combinations_with_replacement(z.T, 2):
            derivatives.append((np.outer(a, b) + np.outer(b, a)) * is_shared)
    x = np.kron(units, np.column_stack([np.ones(len(table)), table.x, table.w]))
    inverse = np.linalg.inv(v)
    estimator = np.linalg.solve(x.T @ inverse @ x, x.T @ inverse)
    projection = inverse - inverse @ x @ estimator
    moves = [projection @ g for g in derivatives]
    covariance = np.linalg.inv([[np.vdot(a, b.T) / 2 for b in moves] for a in moves])
    terms = [[estimator @ g @ move @ estimator.T for move in moves] for g in derivatives]
    return 2 * np.einsum("ij,ijab->ab", covariance, terms)


@pytest.mark.parametrize(
    ("family", "random"),
    [
        ("binomial", "(x | g)"),
        ("binomial", "(1 | g/h)"),
        ("binomial", "(x | g) + (1 | c)"),
        ("multinomial", "(1 | g)"),
        ("multinomial", "(1 | g) + (1 | c)"),
    ],
)
def test_few_groups_add_kenward_and_rogers_term_of_the_working_model(family, random):
    table = simulate(family, n_groups=9, size=30).sample(frac=0.7, random_state=0)
    fit = tierfit.fit(table, f"y ~ x + w + {random}", family=family, method="laplace", reml=True)
    assert fit.result.reml
    objective, x = objective_of(fit.design, fit.estimates), fit.estimates.restart().point.x
    to_reported = fit.estimates.parameters.coefficients.matrix
    p = len(to_reported)
    information = -optimize.approx_fprime(
        x[:p], lambda beta: objective.evaluate(np.concatenate([beta, x[p:]])).gradient[:p], 1e-5
    )
    added = fit.estimates.covariance - to_reported @ np.linalg.inv(information) @ to_reported.T
    expected = dense_inflation(fit)
    assert added == pytest.approx(expected, abs=0.02 * expected.max())


@EVERY_FAMILY
@pytest.mark.parametrize("random", ["(x | g)", "(1 | g/h)", "(1 | g) + (1 | c)"])
def test_the_gradient_is_that_of_the_value(family, random):
    spec = Spec(formula=f"y ~ x + w + {random}", family=family, method="laplace")
    estimates, objective = estimate_with_objective(build_design(simulate(family, size=30), spec))
    restricted = RestrictedLikelihood(objective.likelihood, estimates.restart())
    theta = 1.2 * start_in_theta(restricted, estimates.restart())[0]
    direction = np.random.default_rng(0).normal(size=theta.size) / theta.size
    ahead, behind = (restricted.evaluate(theta + h * direction).value for h in (1e-3, -1e-3))
    slope = restricted.evaluate(theta).gradient @ direction
    assert slope == pytest.approx((ahead - behind) / 2e-3, rel=1e-3, abs=1e-3)


def test_with_nearly_normal_outcomes_it_is_reml():
    table = simulate("gaussian", n_groups=8)
    linear = tierfit.fit(table, FORMULA, method="reml").result
    gamma = tierfit.fit(table.assign(y=np.exp(table.y / 500)), FORMULA, family="gamma").result
    assert 500 * sd_of(gamma) == pytest.approx(sd_of(linear), rel=0.01)
    assert 500**2 / gamma.dispersion == pytest.approx(linear.residual_variance, rel=0.01)


@pytest.mark.parametrize(
    ("right", "n_groups", "is_restricted"),
    [
        ("x + (1 | g)", 20, True),
        ("x + (1 | g)", 21, False),
        ("x + w + (1 | g)", 40, True),
        ("x + w + (1 | g)", 41, False),
        ("x + w + I(2 * w) + (1 | g)", 41, False),
        ("x + x:w + (x | g)", 40, True),
        ("x + (1 | g) + (1 | c)", 60, True),
        ("x + w", 8, False),
    ],
)
def test_the_default_restricts_up_to_twenty_groups_a_coefficient(right, n_groups, is_restricted):
    table = simulate("poisson", n_groups=n_groups)
    result = tierfit.fit(table, f"y ~ {right}", family="poisson").result
    assert result.converged and result.reml == is_restricted
    named = tierfit.fit(table, f"y ~ {right}", family="poisson", reml=is_restricted).result
    assert named.fixed == result.fixed


@pytest.mark.parametrize("controls", [np.nan, -1])
def test_the_default_restricts_a_partly_nested_trial(controls):
    table = simulate("poisson").assign(treated=lambda table: 1 * (table.g < 6))
    table["g"] = table.g.where(table.treated == 1, controls)
    assert tierfit.fit(table, "y ~ treated + (0 + treated | g)", family="poisson").result.reml


def pooled_with(other_outcome):
    table = fitted("binomial").table
    table = table.assign(first=table.y, second=other_outcome)
    keys = {"plausible_values": {"y": ["first", "second"]}, "null_models": True}
    return tierfit.fit(table, FORMULA, family="binomial", **keys)


def test_a_pooled_fit_is_restricted_as_a_single_one_is():
    table = fitted("binomial").table
    single = tierfit.fit(table, FORMULA, family="binomial", null_models=True).result
    pooled = pooled_with(table.y).result
    assert pooled.reml and single.reml
    assert figures(pooled, "se") == pytest.approx(figures(single, "se"))
    assert pooled.measures.icc_null == pytest.approx(single.measures.icc_null)


def test_if_one_imputation_cannot_be_restricted_none_is():
    pooled = pooled_with(1 * (fitted("binomial").table.x > 0))
    assert not any(fit.result.reml for fit in pooled.imputations)
    assert "not_restricted" in note_codes(pooled.result)


@pytest.mark.parametrize("keys", [{"method": "ml"}, {"method": "agq"}, {"reml": False}])
def test_named_methods_are_plain(keys):
    result = tierfit.fit(fitted("binomial").table, FORMULA, family="binomial", **keys).result
    assert not result.reml and sd_of(result) < 0.9 * sd_of(fitted("binomial").result)


def test_a_linear_model_takes_reml_too():
    table = simulate("gaussian")
    assert tierfit.fit(table, FORMULA, reml=True).result == tierfit.fit(table, FORMULA).result
    plain = tierfit.fit(table, FORMULA, reml=False).result
    assert plain == tierfit.fit(table, FORMULA, method="ml").result


def test_weights_rule_it_out():
    table = simulate("binomial").assign(weight=lambda table: 1.0 + table.g)
    keys = {"family": "binomial", "sampling_weights": {"g": "weight"}}
    assert not tierfit.fit(table, FORMULA, **keys).result.reml
    with pytest.raises(InputError, match="Sampling weights give no restricted likelihood"):
        tierfit.fit(table, FORMULA, reml=True, **keys)


@EVERY_FAMILY
def test_units_and_order_change_only_what_they_must(family):
    usual = fitted(family)
    table = usual.table.assign(w=1e3 * usual.table.w + 1e5).iloc[::-1]
    other = tierfit.fit(table, FORMULA, family=family).result
    assert sd_of(other) == pytest.approx(sd_of(usual.result), rel=2e-3)
    assert other.fixed[-1].p_value == pytest.approx(usual.result.fixed[-1].p_value, rel=5e-3)


@pytest.mark.parametrize("seed", range(4))
def test_errors_change_continuously_through_a_singular_fit(seed):
    """The groups' offsets are moved until they explain all that differs between the groups."""
    table = simulate("binomial", seed, n_groups=10, size=30)
    effects = special.logit(
        (table.groupby("g").y.transform("sum") + 1) / (table.g.map(table.g.value_counts()) + 2)
    )

    def fit(share):
        formula = "y ~ x + w + offset(known) + (1 | g)"
        return tierfit.fit(table.assign(known=share * effects), formula, family="binomial").result

    low, high = -1.0, 1.0
    assert not fit(low).singular and fit(high).singular
    while high - low > 1e-3:
        middle = (low + high) / 2
        low, high = (low, middle) if fit(middle).singular else (middle, high)
    inside, on_the_boundary = fit(low), fit(high)
    assert inside.reml and on_the_boundary.reml
    assert figures(inside, "se") == pytest.approx(figures(on_the_boundary, "se"), rel=0.01)
    assert (figures(inside, "df") == figures(on_the_boundary, "df")).all()


def test_a_search_from_near_reaches_a_variance_of_zero():
    class FlatAtZero(Objective):
        roots = (0,)

        def evaluate(self, x):
            return Point(x, -(x[0] ** 2) / 4 - 5 * x[0] ** 4, -x / 2 - 20 * x**3, np.empty(0))

        def difference_steps(self, x):
            return np.full(1, 1e-3)

    start = np.array([0.035])
    optimum = maximise_from_near(FlatAtZero(), start, np.array([[2.0]]), 1e-3, hessian=True)
    assert optimum.converged and abs(optimum.point.x[0]) < 1e-4


def test_without_a_restricted_maximum_the_fit_is_the_plain_one_and_says_so():
    table = simulate("binomial", n_groups=10, size=60)
    table["rare"] = (table.y == 1) & (table.index % 40 == 0)
    keys = {"formula": "y ~ rare + w + (1 | g)", "family": "binomial"}
    result = tierfit.fit(table, **keys).result
    assert not result.reml and {"separation", "not_restricted"} <= set(note_codes(result))
    assert result.fixed == tierfit.fit(table, **keys, reml=False).result.fixed


@pytest.mark.parametrize("right", ["w + I(w^2) + (1 | g)", "x + x:w + x:I(w^2) + (x || g)"])
def test_a_variance_whose_groups_the_coefficients_use_up_is_not_restricted(right):
    table = simulate("poisson", n_groups=3, size=40)
    plain, default, asked = (
        tierfit.fit(table, f"y ~ {right}", family="poisson", reml=reml).result
        for reml in (False, None, True)
    )
    assert default == plain and "no_df" in note_codes(default)
    assert asked.fixed == plain.fixed and "not_restricted" in note_codes(asked)


def test_a_variance_that_the_restriction_alone_has_raised_is_doubted():
    table, doubted = simulate("binomial", n_groups=10, size=12), 0
    for seed in range(12):
        table["y"] = np.random.default_rng(seed).permutation(len(table)) < 3
        default, plain = (
            tierfit.fit(table, FORMULA, family="binomial", reml=reml).result
            for reml in (None, False)
        )
        is_doubted = "little_information" in note_codes(default)
        assert is_doubted == (sd_of(default) ** 2 > 5 * (sd_of(plain) ** 2 + 1))
        doubted += is_doubted
    assert doubted and "little_information" not in note_codes(fitted("binomial").result)


def test_likelihoods_are_compared_without_the_restriction():
    large = fitted("binomial")
    small = tierfit.fit(large.table, "y ~ x + (1 | g)", family="binomial")
    plain = [
        tierfit.fit(large.table, fit.result.formula, family="binomial", reml=False)
        for fit in (small, large)
    ]
    comparison = tierfit.compare(small, large)
    assert comparison.tests == tierfit.compare(*plain).tests
    assert "refitted_method" in note_codes(comparison)
    assert not any(model.result.reml for model in large.build_up().models)
    assert large.random_term_tests().tests == plain[1].random_term_tests().tests
    assert large.profile_intervals().intervals == plain[1].profile_intervals().intervals
    measures = tierfit.fit(
        large.table, FORMULA, family="binomial", null_models=True
    ).result.measures
    assert measures.ml_log_likelihood == plain[1].result.log_likelihood
    null = tierfit.fit(large.table, "y ~ (1 | g)", family="binomial").result
    assert null.reml and measures.icc_null == pytest.approx(null.measures.icc_adjusted, abs=1e-3)


@EVERY_FAMILY
def test_replicates_are_restricted_fits(family):
    fit, rng = fitted(family), np.random.default_rng(1)
    values = fit.design.outcome.values
    outcomes = [
        np.where(rng.random(values.size) < 0.2, rng.permutation(values), values) for _ in "ab"
    ]
    refits = refit(fit.design, fit.estimates, outcomes, errors=True)
    for k, outcome in enumerate(outcomes):
        design = build_design(fit.table.assign(y=outcome), fit.spec)
        fresh = fit_like(design, fit.estimates)
        assert fresh.is_restricted
        assert np.abs((refits.coefficients[k] - fresh.coefficients) / fresh.errors).max() < 0.01
        assert refits.errors[k] == pytest.approx(fresh.errors, rel=0.01)


def test_a_study_bootstraps_a_default_fit_as_the_restricted_one_that_it_is():
    def parameters(**keys):
        estimator = {"bootstrap": {"kind": "case", "replicates": 40}, **keys}
        request = {"generator": {"kind": "fitted"}, "estimators": [estimator], "replicates": 2}
        (run,) = tierfit.study(request, fitted("poisson"), seed=1).cells[0].estimators
        assert not run.n_failed
        return run.parameters

    assert parameters() == parameters(reml=True) != parameters(reml=False)


def test_influence_refits_by_ml_where_the_fit_fell_back_on_it():
    table = simulate("binomial", 1, n_groups=8)
    # All events lie in one group, so the restricted likelihood rises with the variance.
    table["y"] = 1 * ((table.g == 0) & (table.index % 4 == 0))
    default, plain = (
        tierfit.fit(table, FORMULA, family="binomial", reml=reml) for reml in (None, False)
    )
    assert "not_restricted" in note_codes(default.result) and default.result.converged
    assert default.influence(method="refit") == plain.influence(method="refit")


def test_the_heading_names_it():
    assert "fitted by restricted maximum likelihood (adaptive" in str(fitted("binomial"))
