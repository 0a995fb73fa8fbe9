"""A grouping against its matrix of indicators, and that nothing reaches around it."""

import ast
from pathlib import Path

import numpy as np
import pytest

import tierfit
from tierfit.model.design_columns import Columns
from tierfit.model.grouping import Grouping
from tierfit.model.partitions import Factor

N_GROUPS, N_ROWS = 5, 40


@pytest.fixture(params=["sorted", "shuffled"])
def codes(request):
    """Five real groups and a filler."""
    random = np.random.default_rng(0)
    codes = random.permutation(np.arange(N_GROUPS + 1, dtype=np.uint32).repeat([1, 9, 4, 13, 6, 7]))
    return np.sort(codes) if request.param == "sorted" else codes


def grouping_of(codes):
    membership = Factor(codes, N_GROUPS + 1, lambda: list("abcde"))
    return Grouping("g", membership, N_GROUPS, Columns(["x"], [np.arange(N_ROWS) / 2]), [1])


def indicators(grouping):
    return grouping.spread(np.eye(grouping.n_codes)).T


def test_spreading_and_collecting_multiply_by_the_indicators(codes):
    grouping, matrix = grouping_of(codes), np.eye(N_GROUPS + 1)[codes]
    random = np.random.default_rng(1)
    by_group, by_row = random.normal(size=(2, 3, N_GROUPS + 1)), random.normal(size=(2, 3, N_ROWS))
    values, weights = by_row[0, 0], random.uniform(1, 2, N_ROWS)
    assert grouping.spread(by_group) == pytest.approx(by_group @ matrix.T)
    assert grouping.collect(by_row) == pytest.approx(by_row @ matrix)
    assert grouping.sizes() == pytest.approx(matrix.sum(axis=0))
    assert grouping.sizes(weights) == pytest.approx(weights @ matrix)
    assert grouping.means(values) == pytest.approx(values @ matrix / matrix.sum(axis=0))
    weighted = values * weights @ matrix / (weights @ matrix)
    assert grouping.means(values, weights) == pytest.approx(weighted)
    assert (grouping.means(np.full(N_ROWS, 0.1), weights) == 0.1).all()
    assert (grouping.rows_in([1, 3]) == matrix[:, [1, 3]].any(axis=1)).all()
    assert (matrix[grouping.example_rows] == np.eye(N_GROUPS + 1)).all()


def test_taking_rows_drops_the_groups_that_are_left_empty(codes):
    rows = np.flatnonzero(codes != 1)[::-1]
    taken = grouping_of(codes).take(rows)
    assert (taken.labels(), taken.n_groups, taken.has_fillers) == (list("acde"), 4, True)
    assert (indicators(taken) == np.delete(np.eye(N_GROUPS + 1)[codes[rows]], 1, axis=1)).all()
    assert (taken.columns.values[0] == rows / 2).all()
    assert taken.runs is None or (taken.runs.lengths.sum() == rows.size)


def test_a_group_that_is_drawn_twice_is_two_and_fillers_stay_last(codes):
    drawn = [N_GROUPS, 2, 2, 0]
    members = [np.flatnonzero(codes == code) for code in drawn]
    copies = np.arange(len(drawn)).repeat([rows.size for rows in members])
    sample = grouping_of(codes).resample(np.concatenate(members), copies)
    assert (sample.n_groups, sample.n_codes, sample.labels()) == (3, 4, ["1", "2", "3"])
    assert (indicators(sample) == np.eye(4)[np.array([3, 0, 1, 2])[copies]]).all()


def test_only_the_grouping_reads_its_membership():
    root = Path(tierfit.__file__).parent
    readers = {
        path.relative_to(root).as_posix()
        for path in root.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Attribute) and node.attr == "membership"
    }
    assert readers == {"model/grouping.py"}
