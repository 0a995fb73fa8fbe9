"""The kernels that read and multiply rows, against NumPy, at the edges of tiles and chunks."""

import numpy as np
import pytest

from tierfit.algebra import stacks
from tierfit.algebra.columns import IN_ORDER, ColumnReader
from tierfit.algebra.products import add_products, add_products_with_vectors, multiply_by_group
from tierfit.model.partitions import Runs

SEEDS = range(12)


def groups(random, n_rows):
    """Each row's group, and the groups' bounds. Some are longer than a chunk."""
    cuts = np.unique(random.integers(1, n_rows, random.choice([1, 40, 900])))
    bounds = np.concatenate([[0], cuts, [n_rows]])
    return np.repeat(np.arange(cuts.size + 1), np.diff(bounds)), bounds.astype(np.uint32)


@pytest.mark.parametrize("seed", SEEDS)
def test_rows_are_read_centred_scaled_and_transformed(seed):
    random, n, count = np.random.default_rng(seed), 1000, 1 + seed
    values, centres = random.normal(size=(count, n)), random.normal(size=count)
    values[0], centres[0] = 1.0, 0.0
    transform = random.normal(size=(count, 7)) * (random.random((count, 7)) < 0.7)
    transform[:, 3] = 0.0
    scales = random.uniform(1, 2, n) if seed % 2 else np.empty(0)
    order = random.permutation(n).astype(np.uint32) if seed % 3 else IN_ORDER
    rows = range(start := random.integers(200), start + random.choice([1, 256, 257, 800]))

    found = ColumnReader([None, *values[1:]], scales**2).read(centres, transform, order, rows)

    whole = transform.T @ (values - centres[:, None]) * (scales if scales.size else 1.0)
    np.testing.assert_allclose(found, whole[:, order[rows] if order.size else rows], atol=1e-12)


@pytest.mark.parametrize("p", range(10))
def test_cross_products_add_up_over_chunks_that_split_groups(p):
    random, n = np.random.default_rng(p), 2000
    (codes, bounds), columns = groups(random, n), random.normal(size=(p + 3, n))
    found = np.zeros((3, 1 + p, bounds.size - 1))
    for start in range(0, n, 700):
        add_products_with_vectors(columns[:, start : start + 700].copy(), bounds, start, found)
    expected = [[np.bincount(codes, v * x) for x in (*columns[:p], v)] for v in columns[p:]]
    np.testing.assert_allclose(found, expected, atol=1e-10)


@pytest.mark.parametrize("seed", SEEDS)
def test_products_add_up_over_layers_and_chunks_that_split_groups(seed):
    random, n = np.random.default_rng(seed), 2000
    (codes, bounds), layers = groups(random, n), random.normal(size=(2, 6, n))
    diagonal, off_diagonal = np.zeros((2, 2, bounds.size - 1)), np.zeros((2, 3, bounds.size - 1))
    for start in range(0, n, 700):
        chunk = layers[..., start : start + 700].copy()
        add_products(chunk, 1, bounds, start, -1.0, diagonal, off_diagonal)
    by_row = np.einsum("lci,ldi->cdi", layers[:, 1:3], layers[:, 1:])
    expected = -by_row @ np.eye(codes[-1] + 1)[codes]
    np.testing.assert_allclose(np.hstack([diagonal, off_diagonal]), expected, atol=1e-10)


@pytest.mark.parametrize("column", [np.ones(4, np.float32), np.ones(8)[::2], np.ones((2, 2))])
def test_a_column_that_cannot_be_read_by_its_address_is_refused(column):
    with pytest.raises(TypeError, match="contiguous vector of float64"):
        ColumnReader([None, column])


def test_no_read_goes_beyond_the_columns():
    column, plain = np.arange(4.0), (np.zeros(1), np.eye(1))
    for columns, weights in (([column, np.ones(3)], np.empty(0)), ([column], np.ones(3))):
        with pytest.raises(ValueError, match="differ in length"):
            ColumnReader(columns, weights)
    reader, order = ColumnReader([column]), np.array([3, 0, 4], np.uint32)
    assert reader.read(*plain, order, range(2)).tolist() == [[3.0, 0.0]]
    for rows in (
        (IN_ORDER, range(5)),
        (IN_ORDER, range(-1, 2)),
        (order, range(3)),
        (order[:2], range(3)),
    ):
        with pytest.raises(IndexError):
            reader.read(*plain, *rows)
    with pytest.raises(ValueError, match="a centre and a row"):
        reader.read(np.zeros(2), np.eye(2), IN_ORDER, range(4))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_chunks_rows_get_their_own_groups_factors(seed):
    random, n = np.random.default_rng(seed), 2000
    (codes, bounds), start = groups(random, n), int(random.integers(1300))
    factors, columns = random.normal(size=bounds.size - 1), np.ones((2, 700))
    multiply_by_group(columns, bounds, start, factors)
    assert (columns == factors[codes[start : start + 700]]).all()


@pytest.mark.parametrize("q", [1, 2, 3, 5])
@pytest.mark.parametrize("count", [1, 256, 515])
def test_each_groups_effects_are_eliminated(q, count):
    random = np.random.default_rng([q, count])
    z, factor = random.normal(size=(count, 6, q)), np.tril(random.normal(size=(q, q)))
    own, beside = z.mT @ z, random.normal(size=(count, q, 3))
    root, half = np.full((q, q, count), np.nan), np.full((q, 3, count), np.nan)
    stacked = (np.ascontiguousarray(each.transpose(1, 2, 0)) for each in (own, beside))
    weights = random.uniform(1, 3, count) if q % 2 else np.empty(0)

    logs = stacks.eliminate(*stacked, factor, weights, root, half)

    matrices = np.eye(q) + factor.T @ own @ factor
    expected = np.linalg.solve(matrices, factor.T @ beside)
    np.testing.assert_allclose(np.einsum("kaj,kbj->jab", root, half), expected, atol=1e-10)
    counted = np.linalg.slogdet(matrices)[1] * (weights if weights.size else 1.0)
    assert logs == pytest.approx(counted.sum())


@pytest.mark.parametrize("shuffled", [False, True])
def test_runs_stand_for_groups_in_any_order_of_rows(shuffled):
    random = np.random.default_rng(1)
    codes = np.sort(random.integers(30, size=500)).astype(np.uint32)
    codes = random.permutation(codes) if shuffled else codes
    runs, values = Runs(codes), random.normal(size=500)
    np.testing.assert_allclose(runs.sums(values), np.bincount(codes, values))
    assert (runs.sizes() == np.bincount(codes)).all()
    assert (codes[runs.one_row_each(30)] == np.arange(30)).all()
    assert (runs.by_row(values[:30]) == values[codes]).all()
