"""Reference results, and the cases that other programs get wrong."""

import numpy as np
import pandas as pd
import pytest
from scipy import special
from simulated_models import simulate

import tierfit
from references import CASES, assert_matches, case_id, data_path, term_key
from tierfit.estimation import optimiser, points
from tierfit.estimation.refit import refit
from tierfit.runtime import interruptible
from tierfit.simulation.bootstrap.outcomes import OutcomeSampler


def codes(result):
    return {note.code for note in result.notes}


def message(result, code):
    return next(note.message for note in result.notes if note.code == code)


@pytest.mark.parametrize("case", CASES, ids=case_id)
def test_reference_case(case):
    result = tierfit.fit(data_path(case), **case["spec"]).result
    assert_matches(result.model_dump(), case)


@pytest.mark.parametrize("case", [c for c in CASES if c["spec"]["method"] == "agq"], ids=case_id)
def test_the_default_finds_enough_points(case):
    spec = {k: v for k, v in case["spec"].items() if k not in ("method", "quadrature_points")}
    result = tierfit.fit(data_path(case), **spec | {"reml": False}).result
    assert (result.method, result.converged) == ("agq", True)
    found = {term_key(c.term): c.estimate for c in (*result.fixed, *result.thresholds)}
    for row in case["expect"]["fixed"] + case["expect"].get("thresholds", []):
        assert abs(found[term_key(row["term"])] - row["estimate"]) < 0.02 * row["se"]


def one_way(ratio, n_groups=8, size=5):
    """Balanced data whose mean squares give exactly this ratio of variances."""
    rng = np.random.default_rng(1)
    within, means = rng.normal(size=(n_groups, size)), rng.normal(size=(n_groups, 1))
    within -= within.mean(axis=1, keepdims=True)
    within /= np.sqrt((within**2).sum() / (n_groups * (size - 1)))
    means *= np.sqrt(max(ratio + 1 / size, 0.0)) / means.std(ddof=1)
    return pd.DataFrame({"y": (within + means).ravel(), "g": np.repeat(range(n_groups), size)})


@pytest.mark.parametrize("method", ["reml", "em"])
def test_equal_group_means_give_exactly_no_variance(method):
    table = one_way(-1.0)
    result = tierfit.fit(table, "y ~ 1 + (1 | g)", method=method).result
    single = tierfit.fit(table, "y ~ 1").result
    assert result.random[0].covariance == [[0.0]]
    assert result.singular and result.converged
    assert result.fixed[0].se == pytest.approx(single.fixed[0].se)
    assert (result.measures.icc_adjusted, result.measures.r2_conditional) == (0.0, 0.0)


@pytest.mark.parametrize("ratio", [1e-6, 1e-4, 1e-2, 1.0, 1e4, 1e8])
def test_a_balanced_variance_is_the_closed_form(ratio):
    result = tierfit.fit(one_way(ratio), "y ~ 1 + (1 | g)").result
    assert result.converged and not result.singular
    assert result.random[0].covariance[0][0] == pytest.approx(ratio, rel=2e-3)
    assert result.residual_variance == pytest.approx(1.0, rel=1e-4)
    assert result.fixed[0].df == pytest.approx(7.0, rel=1e-2)


def test_a_perfect_correlation_names_the_simpler_model():
    rng = np.random.default_rng(2)
    g, x = np.repeat(range(10), 4), np.tile([-1.0, -1.0, 1.0, 1.0], 10)
    y = rng.normal(size=10)[g] * (1 + 0.5 * x) + np.tile([0.3, -0.3], 20)
    result = tierfit.fit(pd.DataFrame({"y": y, "x": x, "g": g}), "y ~ x + (x | g)").result
    (a, b), (_, c) = result.random[0].covariance
    assert result.singular and result.converged
    assert b / np.sqrt(a * c) == pytest.approx(1.0, abs=1e-9)
    assert "||" in message(result, "singular")


@pytest.mark.parametrize("family", ["gaussian", "ordinal"])
@pytest.mark.parametrize("shift", [0.0, 1e6])
def test_an_aliased_term_is_named_and_left_out(family, shift):
    table = simulate(family).assign(x=lambda t: t.x + shift, both=lambda t: 2 * t.x - t.w)
    result = tierfit.fit(table, "y ~ x + w + both + c + (1 | g)", family=family).result
    plain = tierfit.fit(table, "y ~ x + w + c + (1 | g)", family=family).result
    assert "'both'" in message(result, "aliased")
    assert [c.term for c in result.fixed] == [c.term for c in plain.fixed]
    assert [c.estimate for c in result.fixed] == pytest.approx(
        [c.estimate for c in plain.fixed], rel=1e-4
    )


def test_an_empty_cell_of_an_interaction_is_left_out():
    table = simulate("gaussian").assign(a=lambda t: t.c % 2 == 0, b=lambda t: t.x > 0)
    result = tierfit.fit(table[~(table.a & table.b)], "y ~ a * b + w + (1 | g)").result
    assert len(result.fixed) == 4 and "aliased" in codes(result)


def test_a_rare_category_in_many_rows_is_not_taken_for_aliased():
    table = simulate("gaussian", n_groups=600).assign(rare=0.0)
    table.loc[4001, "rare"] = 1.0
    assert [c.term for c in tierfit.fit(table, "y ~ x + rare + (1 | g)").result.fixed][-1] == "rare"


def test_an_exact_fit_is_refused():
    with pytest.raises(tierfit.InputError, match="predict 'y' exactly"):
        tierfit.fit(simulate("gaussian").assign(y=lambda t: 3 * t.x + 1), "y ~ x + (1 | g)")


@pytest.mark.parametrize("random", ["", "+ (1 | g)"])
@pytest.mark.parametrize(
    ("family", "level", "term"),
    [
        ("binomial", 1, "flag"),
        ("ordinal", 3, "flag"),
        ("poisson", 0, "flag"),
        ("multinomial", 2, "2/flag"),
    ],
)
def test_quasi_complete_separation_names_the_term(family, level, term, random):
    table = simulate(family)
    table["flag"] = ((table.y == level) & (table.index % 3 == 0)).astype(float)
    result = tierfit.fit(table, f"y ~ x + flag {random}", family=family).result
    assert not result.converged and f"'{term}'" in message(result, "separation")
    for coefficient in result.fixed:
        assert (coefficient.estimate is None) == coefficient.term.endswith("flag")


def test_complete_separation_shows_no_estimate():
    table = simulate("binomial").assign(y=lambda t: t.x > 0.2)
    result = tierfit.fit(table, "y ~ x + (1 | g)", family="binomial").result
    assert not result.converged and "'x'" in message(result, "separation")
    assert result.fixed[1].estimate is None
    with pytest.raises(tierfit.InputError, match=r"'x'.*separation"):
        tierfit.fit(table, "y ~ x + (1 | g)", family="binomial", method="pql")


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_huge_groups_that_are_alike_do_not_hide_the_variance_of_the_rest(family):
    rng = np.random.default_rng(6)
    g = np.repeat(range(203), [20_000] * 3 + [2] * 200)
    eta = (rng.normal(0, 0.8, 203) * (np.arange(203) > 2))[g]
    y = eta + rng.normal(size=g.size) if family == "gaussian" else rng.poisson(np.exp(eta))
    result = tierfit.fit(pd.DataFrame({"y": y, "g": g}), "y ~ 1 + (1 | g)", family=family).result
    assert result.random[0].covariance[0][0] == pytest.approx(0.64, abs=0.25)


def test_outcomes_that_never_vary_within_a_group_are_not_called_converged():
    table = simulate("binomial").assign(y=lambda t: t.g % 2)
    result = tierfit.fit(table, "y ~ 1 + (1 | g)", family="binomial").result
    assert not result.converged and "unbounded_variance" in codes(result)


def test_counts_without_overdispersion_give_the_poisson_fit():
    table = simulate("poisson")
    table["y"] = np.random.default_rng(0).binomial(6, special.expit(table.x + table.w))
    result = tierfit.fit(table, "y ~ x + (1 | g)", family="negative_binomial").result
    poisson = tierfit.fit(table, "y ~ x + (1 | g)", family="poisson").result
    assert result.converged and result.dispersion is None and "no_overdispersion" in codes(result)
    assert result.log_likelihood == pytest.approx(poisson.log_likelihood, abs=1e-6)


def test_many_groups_of_large_counts_get_the_points_that_their_likelihood_needs():
    rng = np.random.default_rng(1)
    groups = np.arange(1000).repeat(10)
    counts = rng.poisson(np.exp(rng.normal(3.0, 0.5, 1000)[groups]))
    table = pd.DataFrame({"y": counts, "g": groups})
    default, three, many = (
        tierfit.fit(table, "y ~ 1 + (1 | g)", family="poisson", quadrature_points=count).result
        for count in (None, 3, 31)
    )
    assert three.log_likelihood < many.log_likelihood - 0.3
    assert default.log_likelihood == pytest.approx(many.log_likelihood, abs=0.05)


def test_the_work_limit_on_points_is_reported(monkeypatch):
    table = simulate("binomial", n_groups=150, size=3)
    table["y"] = table.y.where(table.index % 8 == 0, table.g % 2)
    enough = tierfit.fit(table, "y ~ x + (1 | g)", family="binomial").result
    monkeypatch.setattr(points, "AUTOMATIC_WORK", 3e4 + 4 * len(table))
    limited = tierfit.fit(table, "y ~ x + (1 | g)", family="binomial").result
    assert enough.quadrature_points > 3 and "quadrature_limit" not in codes(enough)
    assert limited.quadrature_points == 3 and "quadrature_limit" in codes(limited)


@pytest.mark.parametrize("random", ["(1 + x | g)", "(1 + x || g) + (1 | h)", "(1 | g) + (1 | c)"])
def test_em_ends_at_reml(random):
    table = simulate("gaussian", n_groups=30, size=20)
    em, reml = (tierfit.fit(table, f"y ~ x + {random}", method=m).result for m in ("em", "reml"))
    assert em.converged and "EM ended" in message(em, "em_iterations")
    assert em.log_likelihood == pytest.approx(reml.log_likelihood, abs=1e-7)
    assert em.residual_variance == pytest.approx(reml.residual_variance, rel=1e-5)


@pytest.mark.parametrize("reml", [False, True])
@pytest.mark.parametrize("method", ["mql", "pql"])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_quasi_likelihood_is_a_fixed_point_of_its_working_model(family, method, reml):
    table = simulate(family, n_groups=20)
    result = tierfit.fit(table, "y ~ x + (1 | g)", family=family, method=method, reml=reml).result
    x, same = np.column_stack([np.ones(len(table)), table.x]), np.equal.outer(*[table.g.values] * 2)
    beta, tau = np.array([c.estimate for c in result.fixed]), result.random[0].covariance[0][0]
    eta = x @ beta
    for _ in range(30):
        mean = special.expit(eta) if family == "binomial" else np.exp(eta)
        weights = mean * (1 - mean) if family == "binomial" else mean
        z = eta + (table.y.to_numpy() - mean) / weights
        inverse = np.linalg.inv(np.diag(1 / weights) + tau * same)
        pull = inverse @ (z - x @ beta)
        eta = x @ beta + (tau * same @ pull if method == "pql" else 0.0)
    covariance = np.linalg.inv(x.T @ inverse @ x)
    projection = inverse - reml * inverse @ x @ covariance @ x.T @ inverse
    assert result.converged and result.log_likelihood is None and tau > 0
    assert x.T @ pull == pytest.approx([0, 0], abs=1e-3)
    assert pull @ same @ pull == pytest.approx((projection * same).sum(), rel=1e-4)
    assert [c.se for c in result.fixed] == pytest.approx(np.sqrt(covariance.diagonal()), rel=1e-4)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "ordinal", "negative_binomial"])
def test_refits_equal_fresh_fits_in_any_order(family):
    table, options = simulate(family), {"family": family}
    options |= {} if family == "gaussian" else {"quadrature_points": 5}
    parent = tierfit.fit(table, "y ~ x + (1 + x | g)", **options)
    rng = np.random.default_rng(3)
    outcomes = [table.groupby("g").y.transform(rng.permutation).to_numpy(float) for _ in range(4)]
    forward = refit(parent.design, parent.estimates, outcomes, errors=False)
    backward = refit(parent.design, parent.estimates, outcomes[::-1], errors=False)
    fresh = [tierfit.fit(table.assign(y=y), "y ~ x + (1 + x | g)", **options) for y in outcomes]
    assert np.array_equal(forward.coefficients, backward.coefficients[::-1])
    assert forward.log_likelihood == pytest.approx(
        [f.result.log_likelihood for f in fresh], abs=1e-4
    )


@pytest.mark.parametrize("method", ["mql", "pql"])
@pytest.mark.parametrize("right", ["x + (1 + x | g)", "x + offset(x) + (1 | g) + (1 | h)"])
@pytest.mark.parametrize("link", ["logit", "probit"])
def test_quasi_likelihood_refits_equal_fresh_fits_in_any_order(link, right, method):
    table = simulate("binomial").sample(frac=1, random_state=1)
    options = {"family": "binomial", "link": link, "method": method}
    parent, rng = tierfit.fit(table, f"y ~ {right}", **options), np.random.default_rng(3)
    outcomes = [table.groupby("g").y.transform(rng.permutation).to_numpy(float) for _ in range(3)]
    separated = np.where(table.x > 0, 1.0, 0.0)
    forward = refit(parent.design, parent.estimates, [separated, *outcomes], errors=True)
    backward = refit(parent.design, parent.estimates, outcomes[::-1], errors=True)
    assert forward.converged.tolist() == [False, True, True, True]
    assert np.array_equal(forward.coefficients[1:], backward.coefficients[::-1])
    for k, y in enumerate(outcomes, 1):
        fresh = tierfit.fit(table.assign(y=y), f"y ~ {right}", **options).estimates
        assert forward.coefficients[k] == pytest.approx(fresh.coefficients, abs=1e-3)
        assert forward.errors[k] == pytest.approx(fresh.errors, rel=2e-3)


def test_refits_with_many_groups_have_the_fresh_fits_errors():
    table, options = simulate("binomial", n_groups=300), {"family": "binomial", "method": "laplace"}
    parent, rng = tierfit.fit(table, "y ~ x + (1 | g)", **options), np.random.default_rng(3)
    sampler = OutcomeSampler(parent, "parametric")
    outcomes = list(sampler.draw(rng.spawn(8)))
    found = refit(parent.design, parent.estimates, outcomes, errors=True)
    for k, y in enumerate(outcomes):
        fresh = tierfit.fit(table.assign(y=y), "y ~ x + (1 | g)", **options).estimates
        assert np.abs((found.coefficients[k] - fresh.coefficients) / fresh.errors).max() < 2e-3
        assert found.errors[k] == pytest.approx(fresh.errors, rel=5e-3)


def test_a_refit_with_very_few_events_reaches_the_fresh_fits_peak():
    rng, g = np.random.default_rng(4), np.arange(15).repeat(12)
    table = pd.DataFrame({"g": g, "x": rng.normal(size=g.size), "y": rng.random(g.size) < 0.3})
    model = {"formula": "y ~ x + (1 + x | g)", "family": "binomial", "method": "laplace"}
    parent = tierfit.fit(table, **model)
    # From the parent's estimates alone, each of these leads to a lower peak.
    outcomes = [(np.random.default_rng(k).random(g.size) < 0.025) * 1.0 for k in (24, 47, 97)]
    found = refit(parent.design, parent.estimates, outcomes, errors=False)
    fresh = [tierfit.fit(table.assign(y=y), **model).result.log_likelihood for y in outcomes]
    assert found.log_likelihood == pytest.approx(fresh, abs=1e-3)


def test_a_long_fit_can_be_stopped():
    calls = iter(range(3))
    with pytest.raises(StopIteration), interruptible(lambda: next(calls)):
        tierfit.fit(
            simulate("binomial"), "y ~ x + (x | g/h)", family="binomial", quadrature_points=15
        )


def test_editing_the_table_afterwards_leaves_the_fit_alone():
    table = simulate("gaussian")
    fit, before = tierfit.fit(table, "y ~ x + (1 | g)"), table.x.to_numpy(copy=True)
    table.loc[:, "x"] = 0.0
    assert np.array_equal(fit.design.fixed.values[1], before)


def large_counts(seed, noise):
    rng, g = np.random.default_rng(seed), np.arange(600) % 30
    x = rng.normal(size=g.size)
    eta = 0.5 * x + 0.7 * rng.normal(size=30)[g] + noise * rng.normal(size=g.size)
    yes = rng.binomial(10**6, special.expit(eta))
    count = rng.poisson(1e5 * np.exp(eta))
    return pd.DataFrame({"g": g, "x": x, "count": count, "yes": yes, "no": 10**6 - yes})


@pytest.mark.parametrize("noise", [0.0, 0.5])
@pytest.mark.parametrize("method", ["auto", "laplace"])
@pytest.mark.parametrize(
    ("outcome", "family"), [("count", "poisson"), ("cbind(yes, no)", "binomial")]
)
def test_huge_counts_give_the_error_of_a_mean_of_known_effects(outcome, family, method, noise):
    for seed in range(4):
        table, formula = large_counts(seed, noise), f"{outcome} ~ x + (1 | g)"
        result = tierfit.fit(table, formula, family=family, method=method).result
        variance = result.random[0].covariance[0][0]
        assert result.converged and 0.2 < variance < 1.0
        assert result.fixed[0].se == pytest.approx((variance / 30) ** 0.5, rel=5e-3)


@pytest.mark.parametrize(
    ("link", "outlier", "log_tail"),
    [
        ("logit", 999.0, lambda x: -np.logaddexp(0, -x)),
        ("probit", 99.0, special.log_ndtr),
        ("cloglog", 999.0, lambda x: np.where(x < -30, x, np.log(-np.expm1(-np.exp(x)) + 1e-300))),
    ],
)
@pytest.mark.parametrize("family", ["binomial", "ordinal"])
def test_an_extreme_row_keeps_its_whole_weight(family, link, outlier, log_tail):
    rng = np.random.default_rng(0)
    x = rng.normal(size=10_000)
    table = pd.DataFrame({"x": x, "y": 1.2 * x + rng.normal(size=x.size) > 0})
    table.loc[0] = (outlier, False) if family == "ordinal" else (-outlier, True)
    if family == "ordinal":
        table["y"] = table.y.astype(int)
    keys = {"family": family, "link": link, "not_missing": {"x": [table.x[0]]}}
    result = tierfit.fit(table, "y ~ x", **keys).result
    slope = result.fixed[-1].estimate * table.x.to_numpy()
    if family == "ordinal":
        at, below = result.thresholds[0].estimate - slope, table.y == 0
    else:
        at, below = result.fixed[0].estimate + slope, table.y
    with np.errstate(all="ignore"):
        other = -np.exp(at) if link == "cloglog" else log_tail(-at)
        exact = np.where(below, log_tail(at), other).sum()
    assert result.converged and result.log_likelihood == pytest.approx(exact, abs=1e-5)


@pytest.mark.parametrize("method", ["reml", "ml"])
@pytest.mark.parametrize("third", ["", " + (1 | c)"])
def test_a_hessian_from_values_equals_that_from_gradients(monkeypatch, method, third):
    random = np.random.default_rng(3)
    codes = {
        name: random.integers(n, size=9000) for name, n in (("a", 700), ("b", 350), ("c", 200))
    }
    x = random.normal(size=9000)
    y = x + random.normal(size=9000) + sum(random.normal(0, 0.7, 700)[c] for c in codes.values())
    table, formula = pd.DataFrame({"x": x, "y": y, **codes}), f"y ~ x + (1 | a) + (1 | b){third}"
    used, usual = [], optimiser._from_values
    monkeypatch.setattr(optimiser, "_from_values", lambda *a: used.append(a) or usual(*a))
    quick = tierfit.fit(table, formula, method=method)
    assert len(used) == 1
    monkeypatch.setattr(optimiser, "_MOST_STRETCH", 0.0)
    slow = tierfit.fit(table, formula, method=method)
    assert len(used) == 1
    ours, theirs = quick.estimates.optimum, slow.estimates.optimum
    assert ours.point.x == pytest.approx(theirs.point.x, rel=1e-7)
    assert ours.covariance == pytest.approx(theirs.covariance, abs=3e-4 * theirs.covariance.max())
    assert [c.df for c in quick.result.fixed] == pytest.approx(
        [c.df for c in slow.result.fixed], 3e-4
    )


@pytest.mark.parametrize("sds", [(100, 1), (1, 100), (1000, 1000)])
def test_a_crossed_model_with_little_residual_variance_keeps_its_hessian(monkeypatch, sds):
    random = np.random.default_rng(0)
    a, b = random.integers(600, size=12_000), random.integers(400, size=12_000)
    y = random.normal(0, sds[0], 600)[a] + random.normal(0, sds[1], 400)[b]
    table = pd.DataFrame({"a": a, "b": b, "y": y + random.normal(size=y.size)})
    usual = tierfit.fit(table, "y ~ (1 | a) + (1 | b)")
    monkeypatch.setattr(optimiser, "_MOST_STRETCH", 0.0)
    slow = tierfit.fit(table, "y ~ (1 | a) + (1 | b)")
    assert usual.result.fixed[0].df == pytest.approx(slow.result.fixed[0].df, rel=1e-3)
    ours, theirs = usual.estimates.optimum.covariance, slow.estimates.optimum.covariance
    assert ours.diagonal() == pytest.approx(theirs.diagonal(), rel=1e-3)
