"""What emmeans cannot check about contrasts of marginal means: closed forms, pooling, refusals."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from prediction_models import note_codes
from scipy import special, stats

import tierfit
from experiment_tables import experiment

TABLE = experiment()
FORMULAS = {
    "gaussian": "y ~ task * arm + kind/therapy + (1 | subject)",
    "binomial": "passed ~ task * arm + x + (1 | subject)",
    "poisson": "count ~ task + arm + x + (1 | subject)",
    "gamma": "exp(y) ~ task + arm + (1 | subject)",
    "ordinal": "grade ~ task + arm + (1 | subject)",
    "multinomial": "grade ~ task + arm + (1 | subject)",
}
TEST = ("estimate", "se", "df", "p_value", "lower", "upper")


@cache
def model(family):
    return tierfit.fit(TABLE, FORMULAS[family], family=family)


def column(rows, key):
    return np.array([getattr(row, key) for row in rows], float)


def coefficient(fit, term):
    return next(row for row in fit.result.fixed if row.term == term)


def assert_same(ours, theirs, keys=TEST):
    for key in keys:
        assert column(ours, key) == pytest.approx(column(theirs, key), rel=1e-5, nan_ok=True), key


@pytest.mark.parametrize(
    ("family", "keys"),
    [
        ("gaussian", {"errors": "cr2"}),
        ("gaussian", {"errors": "cr2", "df": "between_within"}),
        ("gaussian", {"errors": "kenward_roger", "df": "none"}),
        ("gaussian", {"errors": "model", "df": "between_within"}),
        ("poisson", {"errors": "cr2"}),
        ("ordinal", {"df": "none"}),
    ],
)
def test_a_request_s_errors_and_df_are_those_of_a_fit_with_them(family, keys):
    outcome = FORMULAS[family].split()[0]
    formula = f"{outcome} ~ task + arm + (1 | subject)"
    usual, chosen = (tierfit.fit(TABLE, formula, family=family, **more) for more in ({}, keys))
    options = {"scale": "link", "contrasts": "reference"}
    asked = usual.marginal_means(**options, **keys)
    followed = chosen.marginal_means(**options)
    assert_same(asked.contrasts, chosen.result.fixed[-4:])
    assert_same(followed.contrasts, chosen.result.fixed[-4:])
    assert_same(asked.means, followed.means, ("se", "df", "lower"))
    assert (asked.errors, asked.df) == (chosen.result.errors, chosen.result.df)
    assert asked.how_tested == followed.how_tested != usual.marginal_means().how_tested
    assert asked.how_tested in " ".join(str(asked).split())


@pytest.mark.parametrize(
    ("family", "kind", "title"),
    [
        ("poisson", "rate", "rate ratios"),
        ("gamma", "mean", "ratios of means"),
        ("ordinal", "cumulative_odds", "odds ratios"),
        ("multinomial", "odds", "odds ratios"),
    ],
)
def test_the_usual_ratios_are_exponentiated_coefficients(family, kind, title):
    fit = model(family)
    result = fit.marginal_means(factors=["task"], contrasts="reference")
    assert result.ratio_kind == kind and f"Contrasts as {title}" in str(result)
    assert len(result.ratios) == (4 if family == "multinomial" else 2)
    for ratio in result.ratios:
        prefix = "" if ratio.category is None else f"{ratio.category}/"
        row = coefficient(fit, f"{prefix}task[{ratio.term.removesuffix(' / read')}]")
        ours = [ratio.estimate, ratio.lower, ratio.upper]
        assert ours == pytest.approx(np.exp([row.estimate, row.lower, row.upper]), rel=1e-5)
        assert_same([ratio], [row], ("df", "p_value"))
    for options in ({"ratios": "none"}, {"scale": "link"}):
        without = fit.marginal_means(**options)
        assert (without.ratios, without.ratio_kind) == ([], None)


def test_with_random_intercepts_a_population_s_rate_ratio_is_that_of_a_typical_group():
    fit = model("poisson")
    assert_same(fit.marginal_means(groups="population").ratios, fit.marginal_means().ratios)


@pytest.mark.parametrize(
    ("family", "ratios", "scale"),
    [
        ("binomial", "odds", special.logit),
        ("binomial", "risk", np.log),
        ("ordinal", "risk", np.log),
    ],
)
def test_a_population_s_ratios_compare_its_own_means(family, ratios, scale):
    options = {"factors": ["task"], "contrasts": "reference", "groups": "population"}
    result = model(family).marginal_means(ratios=ratios, **options)
    first, *others = scale(column(result.means, "estimate")).reshape(3, -1)
    assert column(result.ratios, "estimate") == pytest.approx(np.exp(others - first).ravel())


def test_an_interaction_contrast_with_the_references_is_a_coefficient():
    fit = model("gaussian")
    result = fit.marginal_means(factors=["task", "arm"], interaction=True, contrasts="reference")
    assert result.contrasts[1].term == "(say − read) by (c − a)"
    terms = [f"task[{task}]:arm[{arm}]" for task in ("say", "write") for arm in "bc"]
    assert_same(result.contrasts, [coefficient(fit, term) for term in terms])
    assert "Interaction contrasts" in str(result)


def test_three_factors_give_differences_of_interaction_contrasts():
    fit = tierfit.fit(TABLE, "y ~ task * arm * factor(week)")
    result = fit.marginal_means(factors=["task", "arm", "week"], interaction=True)
    assert len(result.contrasts) == 27
    assert_same(result.contrasts[:1], [coefficient(fit, "task[say]:arm[b]:factor(week)[2]")])


def test_an_interaction_that_the_model_lacks_has_no_test():
    fit = tierfit.fit(TABLE, "y ~ task + arm + dose * x + (1 | subject)")
    result = fit.marginal_means(
        factors=["task", "arm"], interaction=True, adjustment="multivariate_t"
    )
    assert {(c.estimate, c.se, c.p_adjusted) for c in result.contrasts} == {(0.0, 0.0, None)}
    assert note_codes(result) == ["fixed_by_formula"]


@pytest.mark.parametrize("adjustment", ["tukey", "multivariate_t"])
@pytest.mark.parametrize(("part", "null"), [("contrasts", 0.0), ("ratios", 1.0)])
def test_a_simultaneous_interval_ends_at_the_null_at_its_adjusted_p_value(adjustment, part, null):
    def last(confidence):
        options = {"adjustment": adjustment, "confidence": confidence, "ratios": "risk"}
        result = model("ordinal").marginal_means(factors=["task"], **options)
        assert "The intervals are simultaneous" in str(result)
        return getattr(result, part)[-1]

    contrast = last(0.95)
    assert contrast.p_value < contrast.p_adjusted < min(3 * contrast.p_value, 0.5)
    assert last(1 - contrast.p_adjusted).upper == pytest.approx(null, abs=1e-6)


def test_nested_factors_are_named_with_the_factors_around_them():
    fit = model("gaussian")
    result = fit.marginal_means()
    assert [*dict.fromkeys(m.factor for m in result.means)] == [
        "task",
        "arm",
        "kind",
        "kind:therapy",
    ]
    assert [mean.level for mean in result.means[-7:-4]] == ["drug:t1", "drug:t2", "talk:t3"]
    assert not result.notes
    within = fit.marginal_means(factors=["therapy"], by=["kind"], contrasts="reference")
    named = [(contrast.at["kind"], contrast.term) for contrast in within.contrasts]
    assert named == [
        ("drug", "t2 − t1"),
        ("talk", "t4 − t3"),
        ("talk", "t5 − t3"),
        ("walk", "t7 − t6"),
    ]
    assert within.averaged_over == ["task", "arm"]
    chosen = fit.marginal_means(factors=["task"], at={"therapy": ["t6"]})
    assert [mean.at for mean in chosen.means] == [{"kind": "walk", "therapy": "t6"}] * 3


def test_only_the_nested_combinations_that_occur_count_towards_the_limit():
    inner = np.arange(450) % 150
    table = pd.DataFrame({"outer": inner // 3, "inner": inner, "y": TABLE.y[:450]})
    fit = tierfit.fit(table, "y ~ factor(outer) + factor(inner)")
    result = fit.marginal_means(factors=["inner"], contrasts="none")
    assert column(result.means, "estimate") == pytest.approx(table.groupby("inner").y.mean())
    with pytest.raises(tierfit.InputError, match="a family of 149 contrasts"):
        fit.marginal_means(factors=["inner"], contrasts="reference", adjustment="dunnett")


def test_pooled_ratios_are_adjusted_after_pooling():
    stacked = pd.concat([TABLE.assign(m=m, x=TABLE.x + experiment(m).x / 2) for m in (1, 2, 3)])
    pooled = tierfit.fit(stacked, FORMULAS["binomial"], family="binomial", imputation="m")
    options = {"factors": ["task"], "by": ["arm"], "adjustment": "tukey"}
    ratios = pooled.marginal_means(**options).ratios
    assert len(ratios) == 9
    ratio = ratios[0]
    row = coefficient(pooled, "task[say]")
    assert (np.log(ratio.estimate), ratio.df) == pytest.approx((row.estimate, row.df), rel=1e-5)
    tukey = stats.studentized_range(3, row.df)
    assert ratio.p_adjusted == pytest.approx(tukey.sf(np.sqrt(2) * abs(row.statistic)), rel=1e-4)
    margin = tukey.ppf(0.95) / np.sqrt(2) * row.se
    assert np.log(ratio.upper) == pytest.approx(row.estimate + margin, rel=1e-4)

    crossed = {"factors": ["task", "arm"], "interaction": True, "scale": "link", "errors": "cr2"}
    expected = pooled.contrasts(contrasts=[{"weights": {"task[say]:arm[b]": 1}}], errors="cr2")
    assert_same(pooled.marginal_means(**crossed).contrasts[:1], expected.contrasts)
    with pytest.raises(tierfit.InputError, match="not pooled over plausible values"):
        pooled.marginal_means(contrasts="reference", adjustment="dunnett")


CROSSED = {"factors": ["task", "arm"], "interaction": True}


@pytest.mark.parametrize(
    ("family", "options", "cause"),
    [
        ("gaussian", {"adjustment": "dunnett"}, "Set `contrasts` to 'reference'"),
        ("gaussian", {"adjustment": "tukey", "contrasts": "reference"}, "only for pairwise"),
        ("gaussian", {**CROSSED, "adjustment": "tukey"}, "Set `adjustment` to 'multivariate_t'"),
        ("gaussian", {**CROSSED, "contrasts": "none"}, "other than 'none'"),
        ("gaussian", {"factors": ["task"], "interaction": True}, "two or more `factors`"),
        ("gaussian", {**CROSSED, "factors": ["task", "therapy"]}, "Put 'kind' in `by`"),
        ("gaussian", {"reference": "say"}, "only if `contrasts` is 'reference'"),
        ("gaussian", {"reference": "say", "contrasts": "reference"}, "categories of 'arm'"),
        ("gaussian", {"at": {"kind": ["drug"], "therapy": ["t7"]}}, "never occur together"),
        ("gaussian", {"at": {"arm": ["a", "a"]}, "adjustment": "tukey"}, "of 'arm' twice"),
        ("gaussian", {"ratios": "mean"}, "model the outcome's logarithm"),
        ("gaussian", {"cluster": "subject"}, "only to the errors 'cr2'"),
        ("binomial", {"ratios": "rate"}, "has no rate ratios. It has: odds, risk"),
        ("binomial", {"ratios": "odds", "scale": "link"}, "on the response scale"),
        ("binomial", {"errors": "kenward_roger"}, "not defined for the binomial family"),
        ("binomial", {"df": "satterthwaite"}, "need a linear model"),
        ("ordinal", {"ratios": "odds", "groups": "population"}, "and a typical group"),
    ],
)
def test_requests_that_cannot_work_are_refused(family, options, cause):
    with pytest.raises(tierfit.InputError, match=cause):
        model(family).marginal_means(**options)
