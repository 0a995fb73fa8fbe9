"""Each size at which estimation takes another path: both sides of it give the same fit.

`test_kernels` does this for the reader's tiles, `test_estimation` for the Hessian from values, and
`test_sampling_weights` for outcomes that are fitted together.
"""

import pytest
from scipy import optimize

import tierfit
from core.simulated_models import simulate
from tierfit.estimation import (
    basis,
    cross_products,
    integral,
    marginal_likelihood,
    marginal_start,
    optimiser,
    points,
    residual_structure,
    separation,
)
from tierfit.estimation.layout import Layout

NEVER = 10**12
SLOPE, THREE_LEVELS = "y ~ x + w + (1 + x | g)", "y ~ x + (1 | g/h)"


@pytest.fixture
def both_sides(monkeypatch):
    """Fit with a threshold at two values. The calls of `watched` show that the paths differ."""

    def fit_twice(module, threshold, values, watched, table, formula, **options):
        fits, counts, (owner, name) = [], [], watched
        usual = getattr(owner, name)

        def counted(*arguments, **keywords):
            counts[-1] += 1
            return usual(*arguments, **keywords)

        monkeypatch.setattr(owner, name, counted)
        for value in values:
            monkeypatch.setattr(module, threshold, value)
            counts.append(0)
            fits.append(tierfit.fit(table, formula, **options).result)
        assert counts[0] != counts[1], "The threshold made no difference."
        return fits

    return fit_twice


def assert_same(one, other, *, errors=1e-3):
    """Within so many standard errors. A search itself ends within about a thousandth of one."""
    assert one.converged and other.converged
    for ours, theirs in zip(one.fixed, other.fixed, strict=True):
        assert ours.estimate == pytest.approx(theirs.estimate, abs=errors * theirs.se)
        assert ours.se == pytest.approx(theirs.se, rel=errors)
    assert one.log_likelihood == pytest.approx(other.log_likelihood, abs=10 * errors**2)


@pytest.mark.parametrize("formula", [SLOPE, THREE_LEVELS])
@pytest.mark.parametrize(
    ("module", "threshold", "options"),
    [
        (cross_products, "_BLOCK_ROWS", {"method": "reml"}),
        (cross_products, "_BLOCK_GROUPS", {"method": "ml"}),
        (marginal_likelihood, "_BLOCK_ROWS", {"family": "binomial", "quadrature_points": 5}),
    ],
)
def test_blocks_of_rows(both_sides, module, threshold, options, formula):
    table = simulate(options.get("family", "gaussian"), n_groups=60).sample(frac=1, random_state=0)
    watched = Layout, "_block"
    assert_same(*both_sides(module, threshold, (NEVER, 20), watched, table, formula, **options))


@pytest.mark.parametrize("formula", [SLOPE, THREE_LEVELS, "y ~ x + (1 | g) + (1 | c)"])
def test_chunks_of_rows(both_sides, formula):
    table, watched = simulate("gaussian", n_groups=120), (basis, "checkpoint")
    assert_same(*both_sides(basis, "_VALUES_AT_ONCE", (NEVER, 1), watched, table, formula))


def test_a_basis_from_a_sample_of_the_rows(monkeypatch):
    """A category that the sample misses makes it read all rows, here in several parts."""
    table = simulate("gaussian", n_groups=3000)
    sample = basis._sample(len(table), 4)
    assert 0 < sample.size < len(table) and len(table) > 2**15
    table["rare"] = table.index.isin(table.index.difference(sample)[:5]) * 1.0
    formulas = SLOPE, SLOPE + " + rare"
    sampled = [tierfit.fit(table, formula).result for formula in formulas]
    monkeypatch.setattr(basis, "_sample", lambda *_: basis.IN_ORDER)
    for result, formula in zip(sampled, formulas, strict=True):
        assert_same(result, tierfit.fit(table, formula).result)


@pytest.mark.parametrize("points", [1, 5])
def test_an_evaluation_as_one_kernel_or_with_checkpoints(both_sides, points):
    table, watched = simulate("binomial", n_groups=40), (integral, "_evaluate")
    options = {"family": "binomial", "quadrature_points": points}
    assert_same(*both_sides(integral, "_SHORT_WORK", (NEVER, 0), watched, table, SLOPE, **options))


def test_several_nodes_in_one_call_of_the_family(monkeypatch, both_sides):
    monkeypatch.setattr(integral, "_SHORT_WORK", 0)  # A kernel would not see `_BATCH` change.
    table, watched = simulate("poisson", n_groups=40), (integral, "fill_fields")
    options = {"family": "poisson", "quadrature_points": 5}
    batches = 1, 7 * len(table)
    assert_same(*both_sides(integral, "_BATCH", batches, watched, table, SLOPE, **options))


def test_a_first_information_from_the_scores_of_many_groups(both_sides):
    table, watched = simulate("binomial", n_groups=40), (marginal_start, "examine")
    options = {"family": "binomial", "method": "laplace"}
    assert_same(
        *both_sides(marginal_start, "_UNITS_NEEDED", (NEVER, 0), watched, table, SLOPE, **options)
    )


def test_an_earlier_end_where_standard_errors_are_tiny(both_sides):
    table, watched = simulate("gaussian", n_groups=3000), (optimiser, "_update")
    assert_same(*both_sides(optimiser, "_MOST_SLACK", (1.0, 100.0), watched, table, THREE_LEVELS))


def test_a_cheaper_check_of_the_points_in_many_dimensions(monkeypatch):
    design = tierfit.fit(
        simulate("binomial"), "y ~ x + (x | g) + (x | h)", family="binomial", method="laplace"
    ).design
    assert points._finer(design, 3) == 7
    monkeypatch.setattr(points, "_CHEAP_CHECK", 0)
    assert points._finer(design, 3) == 5


def test_one_start_for_an_autocorrelation_in_many_rows(both_sides):
    table = simulate("gaussian", n_groups=100)
    table["t"] = table.groupby("g").cumcount()
    watched, formula = (residual_structure, "_search"), "y ~ x + (1 | g)"
    assert_same(
        *both_sides(residual_structure, "_CLEAR_ROWS", (NEVER, 0), watched, table, formula, ar1="t")
    )


def test_separation_from_a_few_rows_at_a_time(monkeypatch):
    table = simulate("binomial", n_groups=40)
    table["sure"] = ((table.y == 1) & (table.x > 1)) * 1.0
    usual, n_constraints, notes = optimize.linprog, [], []

    def linprog(gain, constraints, *others, **keywords):
        n_constraints[-1] = max(n_constraints[-1], len(constraints))
        return usual(gain, constraints, *others, **keywords)

    monkeypatch.setattr(optimize, "linprog", linprog)
    for rows_at_once in (NEVER, 2):
        monkeypatch.setattr(separation, "_ROWS_AT_ONCE", rows_at_once)
        n_constraints.append(0)
        result = tierfit.fit(table, "y ~ x + sure + (1 | g)", family="binomial").result
        notes.append([note.message for note in result.notes if note.code == "separation"])
    assert 2 < n_constraints[1] < n_constraints[0] == len(table)
    assert notes[0] == notes[1] and "'sure'" in notes[0][0]


@pytest.mark.parametrize(
    ("family", "points", "formula"),
    [("binomial", 1, SLOPE), ("binomial", 1, THREE_LEVELS), ("poisson", 3, SLOPE)],
)
def test_the_compiled_search(both_sides, family, points, formula):
    table, options = simulate(family, n_groups=60), {"family": family, "quadrature_points": points}
    watched = optimiser, "_climb_compiled"
    fits = both_sides(integral, "_SMALL_MODEL", (NEVER, 0), watched, table, formula, **options)
    assert_same(*fits, errors=1e-5)
