"""Comparisons, ifelse, pmin, pmax, poly and ns in formulas."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from designs import design, matrix, pupils, refusal
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import tierfit
from tierfit.errors import InputError
from tierfit.model.terms.bases import find_basis

T = pupils()
# R's predict(basis, c(-2, 4, 40)) for a basis of c(1, 2, 3, 5, 8, 13, 21, 34), row by row.
FROM_R = {
    ("ns", 3): [
        0.2359967159,
        -0.5518158505,
        0.3158191346,
        -0.1742088226,
        0.4766216195,
        -0.2727804377,
        -0.5155816268,
        0.4114335097,
        1.1041481171,
    ],
    ("poly", 3): [
        -0.4238144862,
        0.7277985001,
        -1.4145047497,
        -0.2263087062,
        0.0503073585,
        0.1947038823,
        0.9587259735,
        1.3694864527,
        3.0257179758,
    ],
    ("ns", 1): [-0.0728894296, 0.0728894296, 0.9475625850],
}


@pytest.mark.parametrize(("function", "size"), FROM_R)
@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (1e-6, 0), (1e3, 1e9)])
def test_bases_are_those_of_r_in_any_units(function, size, unit, origin):
    fitted, new = (
        np.array(v) * unit + origin for v in ([1.0, 2, 3, 5, 8, 13, 21, 34], [-2, 4, 40])
    )
    basis = find_basis(function, fitted, size, "")
    found = np.column_stack([basis(new, k + 1) for k in range(size)])
    assert_allclose(found.ravel(), FROM_R[function, size], atol=1e-8)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        ("I(x > 0)", T.x > 0),
        ("I(x<-1)", T.x < -1),
        ("I(room != 2 & !x >= 0 | z <= 1.2)", (T.room != 2) & (T.x < 0) | (T.z <= 1.2)),
        ("I((x > 0 | z > 1.5) & passed)", ((T.x > 0) | (T.z > 1.5)) & (T.passed == 1)),
        ("I(z * (f == 'b'))", T.z * (T.f == "b")),
        ('I("c" != f)', T.f != "c"),
        ("ifelse(x > 0, log(x), -1)", np.where(T.x > 0, np.log(T.x.abs()), -1)),
        ("pmin(x, z - 1, 0.5)", np.minimum(np.minimum(T.x, T.z - 1), 0.5)),
        ("pmax(0, abs(x) - 1)", np.maximum(0, T.x.abs() - 1)),
        ("mean(x > 0, school)", (T.x > 0).groupby(T.school).transform("mean")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_values(term, expected):
    assert_allclose(design(f"y ~ {term}").fixed.values[1], np.asarray(expected, float))


def test_a_basis_is_one_variable_in_the_algebra_of_terms():
    one, two = "poly(x, 2)[1]", "poly(x, 2)[2]"
    built = design("y ~ (poly(x, degree = 2) + h)^2 + (ns(z, df = 2) || school)")
    assert built.fixed.names[1:] == [one, two, "h[q]", f"{one}:h[q]", f"{two}:h[q]"]
    assert built.groupings[0].columns.names[1:] == ["ns(z, 2)[1]", "ns(z, 2)[2]"]
    assert_allclose(matrix(design(f"y ~ {two}").fixed)[:, 1], built.fixed.values[2])
    assert design("y ~ poly(x, 2) + z - poly(x, 2)").fixed.names[1:] == ["z"]


def test_a_polynomial_fits_as_its_powers_do():
    fits = [
        tierfit.fit(T, f"y ~ {terms} + (1 | class)", method="ml")
        for terms in ("poly(x, 3)", "x + I(x^2) + I(x^3)")
    ]
    assert fits[0].result.log_likelihood == pytest.approx(fits[1].result.log_likelihood)
    new = pd.DataFrame({"x": [-5.0, 0.3], "class": [0, 1]})
    assert_allclose(*(fit.predict(new).predicted[0].estimate for fit in fits), rtol=1e-5)


@pytest.mark.parametrize(
    "terms", ["ns(x, 3) * h", "poly(x, 2) + I(f == 'a'):z", "f + ifelse(f != 'a' & x > 0, z, 0)"]
)
def test_new_rows_reuse_the_fitted_basis(terms):
    fit = tierfit.fit(T, f"y ~ {terms} + (1 | school)")
    beta = [each.estimate for each in fit.result.fixed]
    expected = (matrix(fit.design.fixed) @ beta)[[4, 50]]
    assert_allclose(fit.predict(T.iloc[[4, 50]], groups="typical").predicted[0].estimate, expected)


def test_a_derivative_is_not_taken_across_a_step():
    fit = tierfit.fit(T, "y ~ room + I(room >= 2) + (1 | school)")
    (effect,) = fit.marginal_effects().effects
    assert effect.estimate == pytest.approx(fit.result.fixed[1].estimate)


@pytest.mark.parametrize(
    ("right", "cause"),
    [
        ("x > 1", "goes inside I( )"),
        ("(x > 1)", "I(x > 1)"),
        ("(!passed)", "I(!passed)"),
        ("(1 | school | room)", "one bar"),
        ("I(0 < x < 1)", "x > 1 & x < 5"),
        ("I(x = 1)", "write '=='"),
        ("I(x & passed)", "x must be true or false"),
        ("I(f > 'a')", "by == or !="),
        ("I(f == 'a)", "not closed"),
        ("ifelse(is.na(x), 0, x)", "would never be true"),
        ("ifelse(x < 0, log(x), 0)", "undefined or infinite in row"),
        ("ifelse(x > 0, 1)", "ifelse(condition, yes, no)"),
        ("pmin(x)", "pmin(x, y, ...)"),
        ("poly(x, 11)", "from 1 to 10"),
        ("poly(x, 2, raw = 1)", "'raw =' cannot be used"),
        ("poly(x, 2)[3]", "columns 1 to 2"),
        ("log(x)[1]", "can only choose"),
        ("I(poly(x, 2))", "several columns"),
        ("poly(room, 3)", "at least 4 different values, but has 3"),
        ("ns(pmax(x, 0), 4)", "two knots at 0"),
        ("ns(x, 20):ns(z, 20):ns(w, 20)", "limit of 1,000 coefficients"),
    ],
)
def test_refusals(right, cause):
    assert cause in refusal(f"y ~ {right}")


_SHAPES = [
    *(f"{{}} {symbol} {{}}" for symbol in ("+", "/", "^", "<", "==", "!=", "&", "|")),
    *("({})", "!{}", "-{}", "ifelse({0} > 0, {1}, {0})", "ifelse({0}, {1}, 1)", "pmin({}, {})"),
    *("poly({}, {})", "ns({}, 2)", "ns({}, 2)[{}]", "mean({}, {})", "is.na({})", "factor({})"),
    *("I({})", "log({})", "scale({})", "center({}, school)"),
]
EXPRESSIONS = st.recursive(
    st.sampled_from(["x", "z", "f", "passed", "school", "0", "2", "1e999", "'a'", "NA"]),
    lambda inner: st.builds(str.format, st.sampled_from(_SHAPES), inner, inner),
    max_leaves=6,
)


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")  # from earlier tests
@settings(derandomize=True, deadline=None, max_examples=600)
@given(EXPRESSIONS | st.text("xf<>=!&|()[]'\"1, ", max_size=8))
def test_any_expression_gives_values_or_a_clear_error(text):
    for right in (text, f"I({text})"):
        with suppress(InputError):
            assert np.isfinite(matrix(design(f"y ~ {right}").fixed)).all()
    gappy = T.assign(x=T.x.mask(T.z > 1.8), school=T.school.mask(T.z < 1.1), f=T.f.mask(T.x > 1))
    for step in (
        {"op": "compute", "name": "n", "expression": text},
        {"op": "filter", "condition": text},
    ):
        with suppress(InputError):
            made = tierfit.prepare(gappy, [step]).table
            assert len(made) and not np.isinf(made.select_dtypes("number")).any(axis=None)


def test_other_logarithms_and_as_factor():
    table = pd.DataFrame({"x": np.arange(1.0, 31), "k": np.arange(30) % 3, "y": np.sin(range(30))})
    plain = tierfit.fit(table, "y ~ log(x) + factor(k)")
    for base in (2, 10):
        fit = tierfit.fit(table, f"y ~ log{base}(x) + as.factor(k)")
        assert [c.term for c in fit.result.fixed[2:]] == [c.term for c in plain.result.fixed[2:]]
        slope = plain.result.fixed[1].estimate * np.log(base)
        assert fit.result.fixed[1].estimate == pytest.approx(slope)
        new = [own.predict(rows={"x": [50], "k": [2]}).predicted[0] for own in (fit, plain)]
        assert new[0].estimate == pytest.approx(new[1].estimate)
        with pytest.raises(InputError, match=rf"log{base}\(k\) is undefined or infinite in row 1"):
            tierfit.fit(table, f"y ~ log{base}(k)")
