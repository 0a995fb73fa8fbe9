"""Sampling weights, held against copied rows, a sandwich by differences, and their own rules."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from simulated_models import FAMILY_LINKS
from weighted_tables import LEVELS, copied, weighted

import tierfit
from tierfit.errors import InputError
from tierfit.estimation.objective import (
    group_effects,
)

SHAPES = {
    "one level": ("", ["observation"], None),
    # The copies' grid is turned a little, which only shows with too few points.
    "slopes": ("+ (x | g)", ["observation", "g"], 13),
    "three levels": ("+ (1 | g) + (1 | h)", ["observation", "h", "g"], 5),
    "three levels, Laplace": ("+ (x | g) + (1 | h)", ["observation", "h", "g"], 1),
}


def figures(result):
    variances = [np.ravel(block.covariance) for block in result.random]
    own = [result.residual_variance or 0.0, 1.0 / (result.dispersion or np.inf)]
    return np.concatenate([[c.estimate for c in result.thresholds + result.fixed], *variances, own])


def errors(result):
    return np.array([c.se for c in result.thresholds + result.fixed])


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("family", "link"), FAMILY_LINKS)
def test_whole_weights_count_as_copies(family, link, shape):
    random, levels, points = SHAPES[shape]
    if family == "multinomial":
        random, points = random.replace("x |", "1 |"), points and min(points, 3)
    table, formula = weighted(family), f"y ~ center(x) + mean(x, d) + w {random}"
    formula = formula.replace("mean(x, d)", "mean(x, g)" if random else "I(x^2)")
    keys = {"family": family, "link": link}
    keys |= {"method": "ml", "quadrature_points": None if family == "gaussian" else points}
    weights = {level: LEVELS[level] for level in levels}
    ours = tierfit.fit(table, formula, sampling_weights=weights, weight_scaling="none", **keys)
    copies = tierfit.fit(copied(table, levels), formula, **keys)
    assert ours.result.converged and copies.result.converged
    assert ours.result.log_likelihood == pytest.approx(copies.result.log_likelihood, abs=1e-5)
    assert figures(ours.result) == pytest.approx(figures(copies.result), abs=2e-4)
    if family != "multinomial":
        ours, theirs = ours.result.measures, copies.result.measures
        assert ours.icc_adjusted == pytest.approx(theirs.icc_adjusted, abs=1e-4)
        assert ours.r2_marginal == pytest.approx(theirs.r2_marginal, rel=1e-2)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_a_groups_effects_are_those_of_its_copies(family):
    table, formula = weighted(family), "y ~ x + (1 | g) + (1 | h)"
    keys = {"family": family, "method": "ml" if family == "gaussian" else "laplace"}
    ours = tierfit.fit(table, formula, sampling_weights=LEVELS, weight_scaling="none", **keys)
    copies = tierfit.fit(copied(table, LEVELS), formula, **keys)
    found = [group_effects(fit.design, fit.estimates) for fit in (ours, copies)]
    for level, suffix in enumerate(["/0", "/0/0"]):
        labels = list(copies.design.groupings[level].labels())
        at = [labels.index(label + suffix) for label in ours.design.groupings[level].labels()]
        assert found[0][level].modes == pytest.approx(found[1][level].modes[:, at], abs=1e-4)
    top = [list(copies.design.groupings[0].labels()).index(f"{g}/0") for g in range(14)]
    assert found[0][0].covariances == pytest.approx(found[1][0].covariances[..., top], abs=1e-4)


def group_values(table, x):
    """Each school's weighted log-likelihood in a three-level linear model, written out."""
    variance, room, school = np.exp(x[2:])
    values = []
    for _, rows in table.groupby("g"):
        total = precision = pull = 0.0
        for _, own in rows.groupby("h"):
            w, r = own.w1.to_numpy(), (own.y - x[0] - x[1] * own.x).to_numpy()
            a, b, count = w.sum() / variance, w @ r / variance, own.w2.iloc[0]
            shrink = 1.0 / (1.0 + room * a)
            squares = w @ r**2 / variance - room * b * b * shrink
            total -= count * (w.sum() * np.log(2 * np.pi * variance) - np.log(shrink) + squares) / 2
            precision, pull = precision + count * a * shrink, pull + count * b * shrink
        total += (school * pull**2 / (1 + school * precision) - np.log1p(school * precision)) / 2
        values.append(rows.w3.iloc[0] * total)
    return np.array(values)


def test_the_linear_sandwich_covers_all_parameters():
    table = weighted("gaussian", n_groups=10)
    keys = {"sampling_weights": LEVELS, "weight_scaling": "none"}
    fit = tierfit.fit(table, "y ~ x + (1 | g) + (1 | h)", errors="model", **keys)
    result = fit.result
    variances = [result.residual_variance, *(b.covariance[0][0] for b in result.random[::-1])]
    x, steps = np.array([*(c.estimate for c in result.fixed), *np.log(variances)]), 1e-3 * np.eye(5)

    def scores(at):
        return np.array([group_values(table, at + h) - group_values(table, at - h) for h in steps])

    own = scores(x) / 2e-3
    inverse = np.linalg.inv([(scores(x - h) - scores(x + h)).sum(axis=1) / 4e-6 for h in steps])
    expected = np.sqrt((inverse @ own @ own.T @ inverse).diagonal() * 10 / 9)
    assert result.log_likelihood == pytest.approx(group_values(table, x).sum())
    assert errors(result) == pytest.approx(expected[:2], rel=1e-3)
    found = [v.se / v.variance for v in fit.variance_components().variances]
    assert found == pytest.approx(expected[:1:-1], rel=1e-3)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_one_level_gives_the_usual_robust_errors(family):
    table = weighted(family)
    result = tierfit.fit(
        table, "y ~ x", family=family, sampling_weights={"observation": "w1"}
    ).result
    x, w = np.column_stack([np.ones(len(table)), table.x]), table.w1.to_numpy()
    mean = x @ [c.estimate for c in result.fixed]
    slope = 1.0
    if family == "binomial":
        mean = 1.0 / (1.0 + np.exp(-mean))
        slope = mean * (1.0 - mean)
    moves = np.linalg.inv(x.T * w * slope @ x) @ (x.T * w * (table.y.to_numpy() - mean))
    assert np.abs(moves.sum(axis=1)).max() < 1e-6
    expected = np.sqrt((moves**2).sum(axis=1) * len(table) / (len(table) - 1))
    assert errors(result) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("scaling", ["size", "effective"])
def test_scaling_follows_its_definition(scaling):
    table, formula = weighted("gaussian"), "y ~ x + (1 | g)"
    by_group = table.groupby("g").w1
    squares = (table.w1**2).groupby(table.g).transform("sum")
    sizes = {
        "size": by_group.transform("size"),
        "effective": by_group.transform("sum") ** 2 / squares,
    }
    table["own"] = table.w1 * sizes[scaling] / by_group.transform("sum")
    ours, by_hand = (
        tierfit.fit(
            table, formula, sampling_weights={"observation": column, "g": "w3"}, weight_scaling=how
        ).result
        for column, how in (("w1", scaling), ("own", "none"))
    )
    assert figures(ours) == pytest.approx(figures(by_hand), rel=1e-6)
    assert ours.log_likelihood == pytest.approx(by_hand.log_likelihood)


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    st.integers(0, 999),
    st.sampled_from(["gaussian", "poisson"]),
    st.sampled_from(["size", "effective", "none"]),
    st.sampled_from([1e-6, 1.0, 1e7]),
)
def test_total_weights_in_any_unit_equal_conditional_ones(seed, family, scaling, unit):
    table = weighted(family, seed)
    totals = table.assign(w3=unit * table.w3, w2=lambda t: t.w2 * t.w3, w1=lambda t: t.w1 * t.w2)
    keys = {"family": family, "sampling_weights": LEVELS, "weight_scaling": scaling}
    formula = "y ~ scale(x) + (1 | g/h)"
    given_levels = tierfit.fit(table, formula, **keys).result
    total = tierfit.fit(totals, formula, weight_kind="total", not_missing={"w2": [9]}, **keys)
    total = total.result
    assert total.converged
    assert figures(total) == pytest.approx(figures(given_levels), abs=1e-5)
    assert errors(total) == pytest.approx(errors(given_levels), rel=1e-3)


def test_large_tables_in_blocks_agree_with_one_block(monkeypatch):
    keys = {"sampling_weights": LEVELS}
    for family, module in (("gaussian", "cross_products"), ("binomial", "marginal_likelihood")):
        table, formula = weighted(family, n_groups=90), "y ~ x + (1 | g) + (1 | h)"
        whole = tierfit.fit(table, formula, family=family, **keys).result
        monkeypatch.setattr(f"tierfit.estimation.{module}._BLOCK_ROWS", 600)
        monkeypatch.setattr("tierfit.estimation.basis._VALUES_AT_ONCE", 1)
        parts = tierfit.fit(table, formula, family=family, **keys).result
        assert figures(parts) == pytest.approx(figures(whole), abs=1e-5)
        assert errors(parts) == pytest.approx(errors(whole), rel=1e-4)


@pytest.mark.parametrize("keys", [{}, {"sampling_weights": LEVELS}])
def test_the_fixed_parts_share_is_the_same_without_an_intercept(keys):
    table = weighted("gaussian").assign(side=lambda rows: rows.x > 0.3)
    usual, other = (
        tierfit.fit(table, f"y ~ {terms} + (1 | g) + (1 | h)", **keys).result.measures
        for terms in ("x + side", "0 + x + side")
    )
    assert other.r2_marginal == pytest.approx(usual.r2_marginal, rel=1e-5)


def test_what_weights_invalidate_is_withheld():
    keys = {"family": "binomial", "sampling_weights": {"observation": "w1", "g": "w3"}}
    result = tierfit.fit(weighted("binomial"), "y ~ x + (1 | g)", null_models=True, **keys).result
    measures = result.measures
    assert (result.aic, result.bic, measures.likelihood_ratio, measures.r2_mcfadden) == (None,) * 4
    assert measures.wald.df == 1 and 0 < measures.icc_null < 1
    plain = tierfit.fit(weighted("binomial"), "y ~ x + (1 | g)", errors="model", **keys).result
    assert [c.df for c in plain.fixed] == [13, 13]
    assert {"sampling_weights", "few_clusters"} <= {note.code for note in result.notes}


def test_rows_with_a_zero_or_missing_weight_are_left_out_openly():
    table, keys = weighted("gaussian"), {"sampling_weights": {"observation": "w1", "g": "w3"}}
    table["w1"] = table.w1.mask(table.index < 3, 0).mask(table.index.isin([3, 4]))
    table["w3"] = table.w3.mask(table.g == 2, 0)
    kept = table[(table.w1 > 0) & (table.w3 > 0)]
    formula = "y ~ center(x, g) + (1 | g)"
    ours, clean = (tierfit.fit(rows, formula, **keys).result for rows in (table, kept))
    assert figures(ours) == pytest.approx(figures(clean))
    assert (ours.n_obs, ours.n_dropped, ours.n_groups) == (len(kept), 2, {"g": 13})
    assert f"weight of zero: {len(table) - len(kept) - 2}" in str(ours.notes)


@pytest.mark.parametrize(
    ("formula", "keys", "message"),
    [
        ("(1 | g)", {"sampling_weights": {"observation": "x"}}, r"'x' is negative \(.*\) in row"),
        ("(1 | g)", {"sampling_weights": {"g": "w1"}}, r"same for all rows.* of 'g' has . in row"),
        ("(1 | g)", {"sampling_weights": {"h": "w2"}}, "level 'h'.*has 'observation', 'g'"),
        ("(1 | g)", {"sampling_weights": {"g": "w9"}}, "w9"),
        ("(1 | g) + (1 | c)", {"sampling_weights": {"g": "w3"}}, "crossed"),
        ("(1 | g)", {"sampling_weights": {"g": "w3"}, "method": "reml"}, "maximum likelihood"),
        ("(1 | g)", {"sampling_weights": {"g": "w3"}, "variance": "x"}, "cannot be combined"),
        ("(1 | g)", {"weight_scaling": "none"}, "only to sampling_weights"),
        (
            "(1 | g)",
            {"sampling_weights": {"observation": "w1"}, "weight_kind": "total"},
            "groups' own weights",
        ),
    ],
)
def test_refusals_name_the_cause(formula, keys, message):
    with pytest.raises(InputError, match=message):
        tierfit.fit(weighted("gaussian"), f"y ~ x + {formula}", **keys)


def test_rows_without_a_group_are_refused():
    table = weighted("gaussian").assign(arm=lambda t: (t.g < 9) * 1.0)
    table["g"] = table.g.where(table.arm == 1).astype(pd.Int64Dtype())
    with pytest.raises(InputError, match="some rows have no 'g'"):
        tierfit.fit(table, "y ~ arm + (0 + arm | g)", sampling_weights={"observation": "w1"})


@pytest.mark.parametrize("weights", [{}, LEVELS])
@pytest.mark.parametrize("terms", ["x + w + (x | g) + (1 | h)", "0 + x + offset(w) + (1 | g/h)"])
def test_outcomes_that_share_their_passes_equal_separate_fits(monkeypatch, weights, terms):
    monkeypatch.setattr("tierfit.estimation.cross_products._BLOCK_ROWS", 300)
    monkeypatch.setattr("tierfit.estimation.choice._MANY_ROWS", 0)
    monkeypatch.setattr("tierfit.estimation.basis._VALUES_AT_ONCE", 1)
    table, rng = weighted("gaussian", n_groups=120), np.random.default_rng(0)
    names = ["y1", "y2", "y3"]
    table = table.assign(**{name: table.y + rng.normal(0, 0.5, len(table)) for name in names})
    keys = {"sampling_weights": weights}
    pooled = tierfit.fit(table, f"v ~ {terms}", plausible_values={"v": names}, **keys)
    for name, shared in zip(names, pooled.imputations, strict=True):
        alone = tierfit.fit(table, f"{name} ~ {terms}", **keys).result
        assert figures(shared.result) == pytest.approx(figures(alone), abs=1e-5)
        assert errors(shared.result) == pytest.approx(errors(alone), rel=1e-4)
        assert shared.result.log_likelihood == pytest.approx(alone.log_likelihood)
        assert shared.result.measures.r2_marginal == pytest.approx(alone.measures.r2_marginal, 1e-4)


@pytest.mark.parametrize(
    "terms",
    ["1", "0 + x", "0 + x + (1 | g)", "x + w + (x | g)", "x * w + I(2 * x) + (x | g) + (1 | h)"],
)
def test_a_sandwich_from_blocks_and_chunks_equals_that_from_one_read(monkeypatch, terms):
    table, found = weighted("gaussian", n_groups=120).sample(frac=1, random_state=1), []
    for block_rows, values_at_once in ((10**9, 10**9), (600, 1)):
        monkeypatch.setattr("tierfit.estimation.cross_products._BLOCK_ROWS", block_rows)
        monkeypatch.setattr("tierfit.estimation.basis._VALUES_AT_ONCE", values_at_once)
        fit = tierfit.fit(table, f"y ~ {terms}", sampling_weights={"observation": "w1"})
        sandwich = fit.estimates.parameters.covariance
        found.append([*figures(fit.result), *errors(fit.result), *sandwich.ravel()])
    assert found[1] == pytest.approx(found[0], rel=1e-6, abs=1e-12)
