"""Structures and outcomes that other programs get wrong, from a file to the result."""

import numpy as np
import pandas as pd
import pytest
from designs import pupils, repeated
from scipy.special import log_expit, logsumexp
from scipy.stats import norm

import tierfit


def fit(table, formula, **keys):
    return tierfit.fit(tierfit.read_table(table.to_csv().encode()).table, formula, **keys)


def estimates(result):
    return {each.term: each.estimate for each in result.fixed if each.estimate is not None}


def note(result, code):
    return next(each.message for each in result.notes if each.code == code)


def test_reused_class_labels():
    nested, unique = (fit(pupils(), f"y ~ x + (1 | school/{c})").result for c in ("room", "class"))
    assert nested.n_groups == {"school": 6, "school:room": 18}
    assert nested.log_likelihood == pytest.approx(unique.log_likelihood)
    crossed = fit(pupils(), "y ~ x + (1 | school) + (1 | room)").result
    assert crossed.n_groups == {"room": 3, "school": 6}
    assert "(1 | school/room)" in note(crossed, "crossed_or_nested")


def test_ids_that_look_alike_are_different_groups():
    ids = repeated("1.1", "1.10", "007", "7", str(10**18), str(10**18 + 1))
    assert fit(pupils(id=ids), "y ~ x + (1 | id)").result.n_groups == {"id": 6}
    table = pupils(a=repeated(1, 11, 1, 11), b=repeated(11, 1, 2, 2))
    assert fit(table, "y ~ x + (1 | a:b)").result.n_groups == {"a:b": 4}


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_a_collinear_column_is_named_and_left_out(family):
    table, left = pupils(twice=2 * pupils().x + 1), "y" if family == "gaussian" else "passed"
    with_it, without = (
        fit(table, f"{left} ~ x + {terms} + (1 | class)", family=family).result
        for terms in ("twice + z", "z")
    )
    assert "'twice'" in note(with_it, "aliased")
    assert estimates(with_it) == pytest.approx(estimates(without), rel=1e-5)


def test_an_empty_cell_leaves_the_other_labels_right():
    table = pupils().query("f != 'b' or h != 'q'")
    result, means = fit(table, "y ~ f * h").result, table.groupby(["f", "h"]).y.mean()
    assert "'f[b]:h[q]'" in note(result, "aliased") and "f[b]:h[q]" not in estimates(result)
    contrast = means["c", "q"] - means["c", "p"] - means["a", "q"] + means["a", "p"]
    assert estimates(result)["f[c]:h[q]"] == pytest.approx(contrast)


def test_one_huge_group_among_groups_of_one_agrees_with_integration():
    rng = np.random.default_rng(3)
    groups = np.append(np.zeros(100_000, int), np.arange(1, 201))
    passed = rng.random(groups.size) < np.where(groups == 0, 0.8, 0.4)
    table = pd.DataFrame({"passed": passed, "g": groups})
    result = tierfit.fit(
        table, "passed ~ 1 + (1 | g)", family="binomial", quadrature_points=41
    ).result
    mean, sd = result.fixed[0].estimate, result.random[0].covariance[0][0] ** 0.5
    assert result.converged and sd > 0.1
    logit = np.linspace(mean - 10 * sd, mean + 10 * sd, 100_001)
    prior = norm.logpdf(logit, mean, sd) + np.log(logit[1] - logit[0])
    counts = table.groupby("g").passed.agg(["sum", "size"]).value_counts()
    exact = sum(
        times * logsumexp(prior + k * log_expit(logit) + (n - k) * log_expit(-logit))
        for (k, n), times in counts.items()
    )
    assert result.log_likelihood == pytest.approx(exact, abs=1e-5)


@pytest.mark.parametrize("name", ["class", "C", "test score", "Größe", "a.b", "<b>", "=1+1"])
def test_odd_names_are_usable_and_stay_text(name):
    table = pupils().drop(columns="class").rename(columns={"x": name})
    fitted = fit(table, f"y ~ `{name}` + (1 | school)")
    assert fitted.result.fixed[1].term == name
    assert name in str(fitted) and "<b>" not in fitted._repr_html_()


def test_untutored_controls_count_as_rows_without_a_group():
    treated = pupils().school >= 2
    table = pupils(treated=treated.astype(int), tutor=pupils()["class"].where(treated))
    table["y"] += 2 * treated * table.v
    formula = "y ~ treated + (0 + treated | tutor)"
    blank, filled = (fit(each, formula).result for each in (table, table.fillna(99)))
    assert (blank.n_obs, blank.n_groups) == (72, {"tutor": 12})
    assert blank.log_likelihood == pytest.approx(filled.log_likelihood)


def trial_with_tutors_in_one_arm():
    """Six tutors in three sites have 20 pupils each, and 120 controls have no tutor."""
    rng = np.random.default_rng(19)
    rows = np.arange(240)
    treated, site = rows < 120, rows % 120 // 40
    eta = treated * rng.normal(0.0, 1.0, 12)[rows // 20] + rng.normal(0.0, 0.7, 3)[site]
    return pd.DataFrame(
        {
            "treated": treated.astype(int),
            "site": site,
            "tutor": np.where(treated, rows // 20, np.nan),
            "x": rng.normal(size=rows.size),
            "score": eta + rng.normal(size=rows.size),
            "passed": rng.binomial(1, np.exp(log_expit(eta))),
        }
    )


@pytest.mark.parametrize("controls_an_id", [1, 2, 40])
@pytest.mark.parametrize("above", ["", " + (1 | site)"])
@pytest.mark.parametrize(("outcome", "family"), [("score", "gaussian"), ("passed", "binomial")])
def test_the_ids_of_untutored_controls_change_no_test(outcome, family, above, controls_an_id):
    table = trial_with_tutors_in_one_arm()
    ids = pd.Series(100 + table.index // controls_an_id)
    formula = f"{outcome} ~ treated + x + (0 + treated | tutor){above}"
    blank = fit(table, formula, family=family).result
    named = fit(table.assign(tutor=table.tutor.fillna(ids)), formula, family=family).result
    assert named.reml and named.errors == blank.errors
    assert named.fixed[1].df < 10
    for row, expected in zip(named.fixed, blank.fixed, strict=True):
        assert (row.se, row.df) == pytest.approx((expected.se, expected.df), rel=5e-3)


@pytest.mark.parametrize("pair", [(1, 2), ("no", "yes"), ("FALSE", "TRUE")])
def test_a_binary_outcome_names_its_event(pair):
    table, formula = pupils(coded=np.array(pair)[pupils().passed]), "{} ~ x + (1 | class)"
    coded, plain = (fit(table, formula.format(y), family="binomial") for y in ("coded", "passed"))
    assert coded.result.event == str(pair[1]) and f"coded = {pair[1]}" in str(coded)
    assert estimates(coded.result) == estimates(plain.result)


@pytest.mark.parametrize(
    ("outcome", "term"),
    [(pupils().x > 0, "'x'"), (pupils().passed * (pupils().f != "c"), "'f[c]'")],
    ids=["complete", "quasi"],
)
def test_separation_names_the_term_and_shows_no_huge_estimate(outcome, term):
    table = pupils(event=outcome.astype(int))
    result = fit(table, "event ~ x + f + (1 | school)", family="binomial").result
    assert term in note(result, "separation") and not result.converged
    assert term.strip("'") not in estimates(result)
    assert all(abs(value) < 10 for value in estimates(result).values())


def test_labels_that_look_alike_are_one_or_are_pointed_out_by_the_fit():
    table = pupils(sex=repeated("a boy", "a\xa0boy", "girl", "Girl"))
    result = fit(table, "y ~ sex + (1 | school)").result
    assert list(estimates(result)) == ["(Intercept)", "sex[a boy]", "sex[girl]"]
    assert "'Girl', 'girl'" in note(result, "similar_labels")
    assert "similar_labels" not in [each.code for each in fit(table, "y ~ x").result.notes]


def test_a_perfect_correlation_is_blamed_on_its_own_block():
    random = np.random.default_rng(2)
    group = np.arange(30).repeat(4)
    z, days = np.tile([-1, 1, -1, 1], 30), np.tile([-1, -1, 1, 1], 30)
    level, slope = random.normal(size=(2, 30))[:, group]
    # The noise is orthogonal to all three random terms, so the first two are exactly alike.
    noise = 0.3 * z * days * random.normal(size=30)[group]
    y = level * (1 + z) + slope * days + noise
    table = pd.DataFrame({"y": y, "z": z, "days": days, "g": group})
    message = note(fit(table, "y ~ z + days + (1 + z | g) + (0 + days | g)").result, "singular")
    assert "correlation of ±1" in message and "slope of 'z'" in message and "days" not in message
