"""Equivalent spellings of a model give the same tests."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from dense_models import balanced, figures, schools
from scipy import special
from spellings import generate, recoding

import tierfit
from core.designs import note_codes
from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.model.formula import read_formula

# Each search stops within 0.001 standard errors of the maximum, and its Hessian is numerical.
TOLERANCE = 5e-3


def coefficients(fit):
    return [*fit.result.thresholds, *fit.result.fixed]


@pytest.mark.parametrize("variant", range(16))
@pytest.mark.parametrize("family", FAMILIES)
def test_equivalent_spellings_give_the_same_tests(family, variant):
    table, formulas, keys = generate(family, variant)
    fits = [tierfit.fit(table, formula, **keys) for formula in formulas]
    for fit, other in permutations(fits, 2):
        # Each coefficient of one spelling is a contrast of the other's.
        terms = [row.term for row in coefficients(other)]
        asked = [{"weights": dict(zip(terms, row, strict=True))} for row in recoding(fit, other)]
        found = other.contrasts(contrasts=asked).contrasts
        expected = figures(coefficients(fit), "se", "df")
        assert figures(found, "se", "df") == pytest.approx(expected, rel=TOLERANCE), formulas
        shifts = figures(found, "estimate") - figures(coefficients(fit), "estimate")
        assert (np.abs(shifts) < TOLERANCE * expected[:, :1]).all(), formulas

        ours, theirs = (each.result.measures.wald for each in (fit, other))
        assert (ours is None) == (theirs is None), formulas
        if ours:
            keys = ("statistic", "df", "df_den")
            assert figures([ours], *keys) == pytest.approx(figures([theirs], *keys), rel=TOLERANCE)


def sites():
    """Eight sites with two arms of 100."""
    random, site, t = np.random.default_rng(3), np.arange(8).repeat(2), np.tile([0, 1], 8)
    eta = random.normal(0, 0.8, 8)[site] + random.normal(0, 0.8, 8)[site] * (t - 0.5)
    return pd.DataFrame({"k": random.binomial(100, special.expit(eta)), "t": t, "site": site})


@pytest.mark.parametrize("effects", ["1 + t", "1 + I(t - 0.5)", "0 + factor(t)"])
@pytest.mark.parametrize("fixed", ["t", "factor(t)"])
def test_a_treatment_that_varies_by_site_is_tested_on_the_sites(fixed, effects):
    formula = f"cbind(k, 100 - k) ~ {fixed} + ({effects} | site)"
    assert [row.df for row in coefficients(tierfit.fit(sites(), formula, family="binomial"))] == [
        7,
        7,
    ]


def test_only_the_contrast_that_has_a_random_slope_is_tested_on_the_groups():
    table = schools().assign(trend=lambda t: t.a.map({"p": -1, "q": 0, "r": 1}))
    fit = tierfit.fit(table, "passed ~ a + (1 + trend | school)", family="binomial")
    trend, bend = {"a[r]": 1}, {"a[q]": 2, "a[r]": -1}
    found = fit.contrasts(contrasts=[{"weights": trend}, {"weights": bend}]).contrasts
    assert [row.df for row in found] == [12 - 1, 240 - 12 - 1]


@pytest.mark.parametrize("w", ["I(w + 1e5)", "I(w * 1e-9)", "I(w * 1e9)"])
@pytest.mark.parametrize("x", ["x", "I(x - 3)"])
def test_kenward_roger_is_the_same_in_any_units(w, x):
    plain, moved = (
        tierfit.fit(schools(), f"y ~ x + {right} | school)").result.fixed[1:]
        for right in ("w + (x", f"{w} + ({x}")
    )
    keys = ("statistic", "df")
    assert figures(moved, *keys) == pytest.approx(figures(plain, *keys), rel=TOLERANCE)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("ratio", [1e2, 1e4, 3e4, 1e5, 3e5, 1e6, 3e6, 1e7])
def test_a_huge_group_sd_gives_the_right_df_or_no_convergence(ratio, seed):
    result = tierfit.fit(balanced(24, seed=seed, between=ratio), "y ~ 1 + (1 | g)").result
    assert result.converged or ratio > 3e4
    if result.converged:
        assert result.fixed[0].df == pytest.approx(23, rel=0.02)
    else:
        assert "not_converged" in note_codes(result)


@pytest.mark.parametrize("levels", [["p", "q", "r"], ["r", "q", "p"]])
def test_advice_on_a_factors_singular_slopes_holds_for_any_reference(levels):
    fit = tierfit.fit(schools(), "y ~ a + (1 + a | school)", levels={"a": levels})
    (advice,) = [note.message for note in fit.result.notes if note.code == "singular"]
    assert "(1 | school) + (1 | school:a)" in advice
    assert "||" not in advice
    assert tierfit.fit(schools(), "y ~ a + (1 | school) + (1 | school:a)").result.converged


def test_a_basis_counts_as_one_term():
    formula = "y ~ ns(a, 9) * ns(b, 9) * ns(c, 9)"
    table = pd.DataFrame(np.random.default_rng(0).uniform(size=(4000, 4)), columns=list("yabc"))
    tests = tierfit.fit(table, formula).type3_tests().tests
    assert [test.df_num for test in tests] == [9, 9, 9, 81, 81, 81, 729]
    with pytest.raises(InputError, match="limit of 1,000 coefficients"):
        read_formula(formula.replace("9", "10"))
