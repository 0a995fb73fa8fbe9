"""Generators with crossed groups, and with predictors that need more than a normal draw."""

import re

import numpy as np
import pandas as pd
import pytest

import tierfit
from tierfit.errors import InputError
from tierfit.schemas.generators import FormulaGenerator
from tierfit.simulation.studies.plan import plan_study
from tierfit.simulation.studies.rows import draw_rows

CROSSED = {
    "formula": "rt ~ cond + (1 | subject) + (1 | item)",
    "groups": {"subject": 12, "item": 6},
    "predictors": {"cond": {"kind": "arms"}},
    "coefficients": {"cond": 0.4},
    "variances": {"subject": 0.5, "item": 0.3},
}


def rows(**keys):
    return draw_rows(FormulaGenerator(**CROSSED | keys), np.random.default_rng(1))


def study(replicates=12, **keys):
    return tierfit.study(generator=CROSSED | keys, replicates=replicates, seed=1)


@pytest.mark.parametrize(("keys", "times"), [({}, 1), ({"size": 3}, 3)])
def test_every_subject_meets_every_item(keys, times):
    table = rows(**keys)
    assert np.array_equal(pd.crosstab(table.subject, table.item), np.full((12, 6), times))


@pytest.mark.parametrize("size", [1, 2, 3])
@pytest.mark.parametrize("arms", [2, 3])
def test_arms_within_both_are_counterbalanced(arms, size):
    table = rows(size=size, predictors={"cond": {"kind": "arms", "arms": arms}})
    assert (pd.crosstab(table.subject, table.cond) == 6 * size / arms).all(axis=None)
    assert (pd.crosstab(table.item, table.cond) == 12 * size / arms).all(axis=None)
    if size == arms:
        assert not table.duplicated(["subject", "item", "cond"]).any()


@pytest.mark.parametrize(("level", "other"), [("subject", "item"), ("item", "subject")])
def test_a_predictor_varies_where_it_is_told_to(level, other):
    table = rows(predictors={"cond": {"kind": "arms", "level": level}})
    assert (table.groupby(level).cond.nunique() == 1).all()
    assert (table.groupby(other).cond.mean() == 0.5).all()


@pytest.mark.parametrize(
    ("level", "variance"),
    [(None, 4 / 600), ("subject", 4 * (0.5 + 1 / 20) / 30), ("item", 4 * (0.3 + 1 / 30) / 20)],
)
def test_the_standard_error_is_that_of_the_balanced_crossed_design(level, variance):
    predictors = {"cond": {"kind": "arms", "level": level}}
    result = study(100, groups={"subject": 30, "item": 20}, predictors=predictors)
    effect = result.cells[0].estimators[0].parameters[1]
    assert effect.mean_se.value == pytest.approx(variance**0.5, abs=3 * effect.mean_se.mc_se)
    assert effect.sd.value == pytest.approx(variance**0.5, abs=3 * effect.sd.mc_se)


@pytest.mark.parametrize(
    "keys",
    [
        {"family": "binomial"},
        {
            "formula": "rt ~ cond + (1 | subject) + (1 | item) + (1 | subject:item)",
            "size": 2,
            "variances": {"subject": 0.5, "item": 0.3, "subject:item": 0.2},
        },
        {
            "formula": "rt ~ cond + (1 | subject) + (1 | item) + (1 | subject:cond)",
            "variances": {"subject": 0.5, "item": 0.3, "subject:cond": 0.2},
        },
        {
            "formula": "rt ~ cond + (1 | item) + (1 | school/pupil)",
            "groups": {"school": 20, "item": 15},
            "subgroups": 3,
            "variances": {"school": 0.5, "pupil": 0.2, "item": 0.3},
        },
        {
            "formula": "rt ~ factor(t) + offset(log(days)) + (1 | subject) + (1 | item)",
            "family": "poisson",
            "size": 2,
            "predictors": {"t": {"kind": "time"}, "days": {"kind": "uniform", "low": 1, "high": 9}},
            "coefficients": {"factor(t)[1]": 0.3},
        },
    ],
    ids=lambda keys: keys.get("formula", "binomial"),
)
def test_the_true_values_come_back(keys):
    (run,) = study(**{"groups": {"subject": 40, "item": 20}} | keys).cells[0].estimators
    assert run.n_failed == 0
    for parameter in run.parameters:
        assert abs(parameter.bias.value) < 4 * parameter.bias.mc_se, parameter.term


def test_a_grid_over_items_gives_a_curve():
    result = tierfit.study(generator=CROSSED, grid={"groups.item": [4, 20]}, replicates=20, seed=1)
    (curve,) = result.curves
    assert (curve.over, curve.at) == ("groups.item", [4, 20])
    assert curve.power[0].value < curve.power[1].value


def test_subgroups_nest_the_second_grouping_and_the_result_says_so():
    result = study(2, groups=12, subgroups=3, size=4)
    assert result.notes[0].code == "drawn_as_nested"
    assert "Nested, with three levels: rows within item within subject" in str(result)
    assert "drawn_as_nested" not in [note.code for note in study(2).notes]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"groups": 20}, '{"subject": 20, "item": 20}'),
        ({"groups": {"subject": 5, "word": 5}}, "a number for 'subject', 'item'"),
        ({"groups": {"subject": 5, "item": 1}}, "generator.groups.item: Input should be greater"),
        ({"groups": {"subject": 10**4, "item": 10**4}}, "the limit is 5,000,000"),
        ({"subgroups": 3}, "groups within groups"),
        ({"formula": "rt ~ cond + (1 | subject:item)"}, "which groups lie within which"),
        ({"formula": "rt ~ cond + (1 | a/b/c)"}, "one too many"),
        ({"predictors": {"cond": {"icc": 0.3}}}, "no icc"),
        ({"predictors": {"cond": {"kind": "time"}}}, "only one time point"),
        ({"predictors": {"cond": {"kind": "uniform", "low": 2}}}, "below its greatest"),
        (
            {"formula": CROSSED["formula"] + " + factor(cond)", "predictors": {"cond": {}}},
            "a category of each value",
        ),
    ],
)
def test_an_impossible_crossed_design_is_refused(keys, message):
    with pytest.raises(InputError, match=re.escape(message)):
        plan_study({"generator": CROSSED | keys})


def test_what_needs_nested_groups_is_refused():
    with pytest.raises(InputError, match="needs nested groups"):
        plan_study({"generator": {"kind": "subsample", "population": CROSSED, "groups": 3}})
    with pytest.raises(InputError, match="needs nested groups"):
        plan_study({"generator": CROSSED, "search": {"term": "cond", "group_cost": 1}})
