"""The grammar, the expansion of terms, and their coding."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.designs import changed, design, matrix, pupils, refusal
from tierfit.errors import InputError


@pytest.mark.parametrize(
    ("right", "names"),
    [
        ("1", "1"),
        ("x*z + w", "1 x z w x:z"),
        ("z:x + x", "1 x z:x"),
        ("x + x + x:x", "1 x"),
        ("x*z*w - x:z:w - z", "1 x w x:z x:w z:w"),
        ("(x + z + w)^2", "1 x z w x:z x:w z:w"),
        ("(x + z):w", "1 x:w z:w"),
        ("x + (z - x)", "1 x z"),
        ("x + z + w - (x + z)", "1 w"),
        ("x - 1", "x"),
        ("-1 + x", "x"),
        ("(x - 1)", "x"),
        ("0 + x + 1", "1 x"),
        ("f", "1 f[b] f[c]"),
        ("0 + f + h", "f[a] f[b] f[c] h[q]"),
        ("x:f", "1 x:f[a] x:f[b] x:f[c]"),
        ("x + x:f", "1 x x:f[b] x:f[c]"),
        ("h/x", "1 h[q] h[p]:x h[q]:x"),
        ("h/f", "1 h[q] h[p]:f[b] h[q]:f[b] h[p]:f[c] h[q]:f[c]"),
        ("f*h", "1 f[b] f[c] h[q] f[b]:h[q] f[c]:h[q]"),
        ("x:z + x:h", "1 x:z x:h[p] x:h[q]"),
        ("factor(room)", "1 factor(room)[2] factor(room)[3]"),
        ("log( z )+I(x ^ 2)", "1 log(z) I(x^2)"),
    ],
)
def test_terms_expand_and_are_named(right, names):
    built = design(f"y ~ {right}")
    assert " ".join(built.fixed.names).replace("(Intercept)", "1") == names


def test_columns_hold_what_their_names_say():
    table = pupils()
    fixed = design("y ~ x*f*h + x:center(x)").fixed
    values = dict(zip(fixed.names, fixed.values, strict=True))
    assert values["(Intercept)"] is None
    assert np.array_equal(values["x:f[c]:h[q]"], table.x * (table.f == "c") * (table.h == "q"))
    assert np.allclose(values["x:center(x)"], table.x * (table.x - table.x.mean()))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I(-x^2 + 2^-1*z/4 - 1e-1)", lambda t: -(t.x**2) + t.z / 8 - 0.1),
        ("I(z^2^3)", lambda t: t.z**8),
        ("I(x - z - w)", lambda t: t.x - t.z - t.w),
        ("sqrt(exp(x) + log(z))", lambda t: np.sqrt(np.exp(t.x) + np.log(t.z))),
        ("scale(x)", lambda t: (t.x - t.x.mean()) / t.x.std()),
        ("center(x, school)", lambda t: t.x - t.groupby("school").x.transform("mean")),
        ("mean(x, school:room)", lambda t: t.groupby("class").x.transform("mean")),
    ],
)
def test_functions(text, expected):
    assert np.allclose(design(f"y ~ {text}").fixed.values[1], expected(pupils()))


def test_offsets_add_up():
    table = pupils()
    built = design("y ~ offset(log(z)) + x + offset(w)")
    assert built.fixed.names == ["(Intercept)", "x"]
    assert np.allclose(built.offset, np.log(table.z) + table.w)


@pytest.mark.parametrize(
    "name", ["C", "test score", "Größe", "a.b", "<b>", "=1+1", "log", "a`b", "คะแนน", "1", "a~b"]
)
def test_any_name_is_usable(name):
    quoted = "`" + name.replace("`", "``") + "`"
    built = design(f"y ~ {quoted} + (1 | class)", pupils().rename(columns={"x": name}))
    assert built.fixed.names[1] == name


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("", "needs a '~'"),
        ("~ x", "character 1: the outcome must come first"),
        ("y ~ x +", "character 8: the formula ends"),
        ("y ~ x + (1 | school", "')' is missing"),
        ("y ~ x)", "character 6: this ')' has no opening"),
        ("y ~ x + 1 | school", "its own parentheses"),
        ("y ~ test score", "character 10: an operator"),
        ("y ~ x ~ z", "only one '~'"),
        ("y ~ `x", "backtick"),
        ("y ~ .", "Name each"),
        ("y ~ __import__('os').system('true')", "character 21: an operator"),
        ("y ~ eval(x)", "character 5: 'eval' is not a function"),
        ("y ~ x^2", "I(x^2)"),
        ("y ~ 2*x", "number 2"),
        ("y ~ x*(1 | school)", "must stand alone"),
        ("y ~ x - (1 | school)", "cannot be subtracted"),
        ("y ~ (1 | school + room)", "does not name groups"),
        ("y ~ (0 | school)", "no effect"),
        ("y ~ mean(x)", "mean(x, g)"),
        ("y ~ I(2)", "uses no column"),
        ("y + x ~ z", "one outcome"),
        ("y ~ y + x", "outcome 'y' is a predictor"),
        ("y ~ 0 + (1 | school)", "no fixed effect"),
        ("y ~ x + (1 | shcool)", "Did you mean 'school'?"),
        ("y ~ log(f)", "'a' in row 1 is not a number"),
        ("y ~ center(w, school)", "only one value"),
        ("y ~ mean(center(x, school), school)", "only one value"),
        ("y ~ " + "x + " * 3000 + "x", "limit is 10,000"),
        ("y ~ " + "(" * 2000 + "x" + ")" * 2000, "more than 30 deep"),
        ("y ~ " + "-" * 5000 + "x", "more than 30 deep"),
        ("y ~ " + "*".join(f"x{k}" for k in range(60)), "limit of 500 terms"),
        ("y ~ (" + "+".join(f"x{k}" for k in range(400)) + ")^999", "limit of 500 terms"),
        ("y ~ factor(x)*factor(z)", "limit of 1,000 coefficients"),
        ("y ~ (factor(x) | school)", "limit of 30 random effects"),
        ("y ~ (1 | " + "/".join(f"g{k}" for k in range(11)) + ")", "10 grouping factors"),
    ],
    ids=lambda text: text[:30],
)
def test_refusals_name_the_cause(formula, cause):
    assert cause in refusal(formula)


@pytest.mark.parametrize(
    ("term", "value", "cause"),
    [
        ("z", np.inf, "'z' is infinite in row 5"),
        ("z", 1e200, "'z' is too large (1e+200) in row 5"),
        ("factor(z)", -np.inf, "'z' is infinite in row 5"),
        ("log(z)", 0, "log(z) is undefined or infinite in row 5, where 'z' is 0"),
        ("offset(sqrt(z))", -2, "row 5, where 'z' is -2"),
        ("I(1/(1/z))", 0, "1/z is undefined or infinite in row 5"),
        ("z:I(z + 1)", 1e100, "too large"),
    ],
)
def test_values_that_are_not_finite_are_refused_with_the_row_in_the_table(term, value, cause):
    table = pupils(z=changed(pupils().z, 4, value), y=changed(pupils().y, 0, np.nan))
    assert cause in refusal(f"y ~ {term}", table)


_TERMS = ["x", "f", "h", "x:f", "x:h", "x:z", "f:h", "x:f:h", "z:f"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(_TERMS), min_size=1, unique=True), st.sampled_from("01"))
def test_terms_span_their_full_dummies_in_any_order(terms, intercept):
    coded = matrix(design(f"y ~ {intercept} + {' + '.join(terms)}").fixed)
    alone = [matrix(design(f"y ~ {intercept} + {term}").fixed) for term in terms]
    assert np.linalg.matrix_rank(coded) == np.linalg.matrix_rank(np.hstack([coded, *alone]))


_NAMES = st.sampled_from(["x", "z", "f", "w", "school", "room", "passed", "0", "1", "2", "1e999"])
_SHAPES = [
    *(f"{{}} {symbol} {{}}" for symbol in "+++-*/:^"),
    *("({} | {})", "({} || {})", "({})", "-{}", "mean({}, {})", "center({}, {})", "cbind({}, {})"),
    *(f"{function}({{}})" for function in ("log", "exp", "I", "factor", "scale", "offset")),
]
_EXPRESSIONS = st.recursive(
    _NAMES,
    lambda inner: st.builds(str.format, st.sampled_from(_SHAPES), inner, inner),
    max_leaves=8,
)


@pytest.mark.filterwarnings("error", "ignore::ResourceWarning")  # from earlier tests
@settings(derandomize=True, deadline=None, max_examples=500)
@given(
    st.just("y") | _EXPRESSIONS,
    _EXPRESSIONS | st.text("xy~+-*/:^|(),`1. é\n", max_size=12),
    st.sampled_from(["gaussian", "gaussian", "binomial", "ordinal", "poisson"]),
)
def test_any_formula_gives_a_sound_design_or_a_clear_error(left, right, family):
    with suppress(InputError):
        built = design(f"{left} ~ {right}", family=family)
        for columns in (built.fixed, *(grouping.columns for grouping in built.groupings)):
            assert matrix(columns).shape == (72, len(columns.names))
            assert np.isfinite(matrix(columns)).all()


@pytest.mark.parametrize("row", [0, 31, 32, 19_999])
@pytest.mark.parametrize(("value", "words"), [(np.inf, "is infinite"), (1e200, "is too large")])
def test_a_bad_number_is_found_anywhere_in_a_long_column(row, value, words):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20_000, 2)), columns=["y", "x"])
    table.loc[row, "x"] = value
    message = refusal("y ~ x", table)
    assert f"'x' {words}" in message and f" in row {row + 1}." in message
