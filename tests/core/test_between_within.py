"""Counted by hand on 72 pupils, 18 classes and 6 schools: w is a school's, and v a class's."""

from itertools import combinations

import numpy as np
import pytest
from simulated_models import simulate

import tierfit
from core.designs import design, pupils
from tierfit.inference.df.between_within import (
    between_within,
    between_within_df,
    joint_between_within_df,
)


@pytest.mark.parametrize(
    ("right", "expected"),
    [
        ("x*w + (1 | school)", [4, 64, 4, 64]),
        ("x*w + z + (x | school)", [4, 4, 4, 65, 4]),
        ("x + w + (x | school)", [4, 5, 4]),
        ("x*z + (x | school)", [5, 5, 64, 64]),
        ("x + (center(x, school) | school)", [5, 5]),
        ("w + (w | school)", [4, 4]),
        ("f*w + (f | school)", [4, 4, 4, 4, 4, 4]),
        ("x + v + w + (1 | school/room)", [4, 53, 11, 4]),
        ("x*v + (1 | school) + (x | class)", [5, 10, 11, 10]),
        ("x*v + (x | school/class)", [5, 5, 11, 11]),
        ("x + w + (1 | school) + (1 | f)", [2, 63, 4]),
        ("x + v + w + (1 | school/room) + (1 | f)", [2, 51, 11, 4]),
        ("x + (1 | school) + (1 | h) + (1 | school:h)", [1, 59]),
        ("f + (1 | f)", [0, 0, 0]),
    ],
)
def test_each_term_is_tested_at_its_level(right, expected):
    for table in (pupils(), pupils().sample(frac=1, random_state=1)):
        built = design(f"passed ~ {right}", table, family="binomial")
        assert between_within_df(built, range(len(expected))) == expected


def test_aliased_columns_cost_nothing():
    built = design("passed ~ w + I(2*w) + x + (1 | school)", family="binomial")
    assert between_within_df(built, [0, 1, 3]) == [4, 4, 65]


def test_counts_have_the_df_of_their_trials():
    built = design("cbind(room, 5 - room) ~ x + (1 | school)", family="binomial")
    assert between_within_df(built, [0, 1]) == [5, 72 * 5 - 6 - 1]


def test_single_level_models_have_none():
    assert between_within_df(design("passed ~ x", family="binomial"), [0, 1]) is None


def test_cell_means_are_tested_as_the_intercept_is():
    table = simulate("binomial", n_groups=8).assign(f=lambda t: np.array(list("abc"))[t.c % 3])
    usual, cells = (
        tierfit.fit(table, f"y ~ {right} + (1 | g)", family="binomial").result.fixed
        for right in ("x + f", "0 + x + f")
    )
    assert [c.df for c in cells] == [usual[1].df, 7, 7, 7]


@pytest.mark.parametrize(
    "right",
    [
        "x*w + z + (x | school)",
        "x*v + (1 | school) + (x | class)",
        "x + v + w + (1 | school/room) + (1 | f)",
    ],
)
def test_looking_up_a_set_of_coefficients_agrees_with_the_strata(right):
    built = design(f"passed ~ {right}", family="binomial")
    kept = range(len(built.fixed.names))
    errors = np.linspace(0.1, 3.0, len(kept))
    strata = between_within(built, kept, errors)
    for tested in combinations(kept, 3):
        hypothesis = np.eye(len(kept))[list(tested)]
        looked_up = joint_between_within_df(built, kept, errors, hypothesis)
        assert looked_up.tolist() == strata.values_within(hypothesis).tolist()
