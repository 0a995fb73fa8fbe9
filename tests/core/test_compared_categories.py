"""Models whose outcome has its categories in different orders are aligned, or refused."""

import numpy as np
import pandas as pd
import pytest

import tierfit

SMALL, LARGE = "y ~ x + (1 | g)", "y ~ x + z + (1 | g)"


def table(labels):
    generator = np.random.default_rng(5)
    g = np.arange(15).repeat(20)
    x, z = generator.normal(size=(2, 300))
    latent = x + 0.5 * z + generator.normal(size=15)[g] + generator.logistic(size=300)
    y = pd.qcut(latent, len(labels), labels=list(labels)).astype(str)
    return pd.DataFrame({"g": g, "x": x, "z": np.where(np.arange(300) < 5, np.nan, z), "y": y})


def fit(formula, family, order, **options):
    rows = table(sorted(order))
    return tierfit.fit(
        rows, formula, family=family, method="ml", levels={"y": list(order)}, **options
    )


@pytest.mark.parametrize(
    ("family", "link", "order", "other"),
    [
        ("binomial", "logit", "ab", "ba"),
        ("binomial", "probit", "ab", "ba"),
        ("ordinal", "logit", "abc", "cba"),
        ("multinomial", "logit", "abc", "cab"),
        ("multinomial", "logit", "abc", "acb"),
    ],
)
def test_another_order_of_the_same_model_is_aligned(family, link, order, other):
    small = fit(SMALL, family, order, link=link)
    alike, unlike = (fit(LARGE, family, levels, link=link) for levels in (order, other))
    expected, result = tierfit.compare(small, alike), tierfit.compare(small, unlike)
    assert result.tests[0].statistic == pytest.approx(expected.tests[0].statistic)
    assert result.models[1].refitted
    aligned = result.models[1].result
    assert aligned.categories == list(order)
    assert {c.term: c.estimate for c in aligned.fixed} == pytest.approx(
        {c.term: c.estimate for c in alike.result.fixed}
    )
    assert aligned.log_likelihood == pytest.approx(unlike.result.log_likelihood, abs=0.01)
    assert {note.code for note in result.notes} == {"refitted_rows", "refitted_categories"}


def test_a_model_that_would_change_keeps_its_event():
    cloglog = fit(LARGE, "binomial", "ba", link="cloglog")
    result = tierfit.compare(fit(LARGE, "binomial", "ab"), cloglog)
    assert [model.result.event for model in result.models] == ["a", "a"]
    assert [model.refitted for model in result.models] == [True, False]
    assert "binomial (cloglog), event y = a" in str(result)


@pytest.mark.parametrize(
    ("formula", "family", "link", "orders", "named"),
    [
        (SMALL, "binomial", "cloglog", ("ab", "ba"), "the event 'b', but .* the event 'a'"),
        (f"{SMALL} + offset(z)", "binomial", "logit", ("ab", "ba"), "event 'b', but .* event 'a'"),
        (SMALL, "ordinal", "cloglog", ("abc", "cba"), "'a' < 'b' < 'c', but .* 'c' < 'b' < 'a'"),
        (SMALL, "ordinal", "logit", ("abc", "bac"), "'a' < 'b' < 'c', but .* 'b' < 'a' < 'c'"),
    ],
)
def test_orders_that_are_different_models_are_refused(formula, family, link, orders, named):
    fits = [fit(formula, family, order, link=link) for order in orders]
    with pytest.raises(tierfit.InputError, match=named):
        tierfit.compare(fits)
