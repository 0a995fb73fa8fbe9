"""Groups, their nesting, and random effects that are not identified."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.designs import changed, design, note_codes, pupils, refusal, repeated, row_labels
from tierfit.model.derived.subset import keep_rows
from tierfit.model.partitions import Runs, constant_within

ROW = np.arange(72)


@pytest.mark.parametrize(
    ("random", "groups", "nested", "notes"),
    [
        ("(1 | school/room)", [("school", 6), ("school:room", 18)], True, []),
        ("(1 | class) + (1 | school)", [("school", 6), ("class", 18)], True, []),
        (
            "(1 | school/class/h)",
            [("school", 6), ("school:class", 18), ("school:class:h", 36)],
            True,
            [],
        ),
        ("(1 | school) + (1 | room)", [("room", 3), ("school", 6)], False, ["crossed_or_nested"]),
        ("(1 | class) + (1 | f)", [("f", 3), ("class", 18)], False, []),
    ],
)
def test_nesting_comes_from_the_data(random, groups, nested, notes):
    for table in (pupils(), pupils().sample(frac=1, random_state=1)):
        built = design(f"y ~ x + {random}", table)
        assert [(g.name, g.n_groups) for g in built.groupings] == groups
        assert (built.nested, note_codes(built)) == (nested, notes)
    assert all("write (1 | school/room)" in note.message for note in built.notes)


@pytest.mark.parametrize(
    ("random", "names", "blocks"),
    [
        ("(x | school)", ["(Intercept)", "x"], [2]),
        ("(x + h || school)", ["(Intercept)", "x", "h[q]"], [1, 1, 1]),
        ("(0 + x + z | school) + (1 | school)", ["(Intercept)", "x", "z"], [1, 2]),
        ("(1 | school:h) + (0 + x | h:school)", ["(Intercept)", "x"], [1, 1]),
        ("(0 + f | school)", ["f[a]", "f[b]", "f[c]"], [3]),
        ("(1 | school) + (0 + h || school)", ["(Intercept)", "h[p]", "h[q]"], [1, 1, 1]),
        ("(I(x + 1e6) + I(z/1e6) || school)", ["(Intercept)", "I(x + 1e6)", "I(z/1e6)"], [1, 1, 1]),
    ],
)
def test_terms_on_one_factor_merge(random, names, blocks):
    (grouping,) = design(f"y ~ x + {random}").groupings
    assert (grouping.columns.names, grouping.blocks) == (names, blocks)


@pytest.mark.parametrize(
    "ids",
    [
        ["1.1", "1.10", "007", "7"],
        [10**18 + 1, 10**18 + 2, -(10**18)],
        [10**25 + 1, 10**25 + 2],
        [-3, 5, 100_000_000],
        [0.5, 1.25],
    ],
)
def test_ids_keep_their_identity(ids):
    (grouping,) = design("y ~ (1 | k)", pupils(k=repeated(*ids))).groupings
    assert row_labels(grouping) == repeated(*map(str, ids))
    assert grouping.group_of_each_row().dtype == np.uint32


def test_long_ids_with_gaps():
    ids = changed(repeated(10**18 + 1, 10**18 + 2), 0, None)
    assert design("y ~ (1 | k)", pupils(k=pd.array(ids, "Int64"))).groupings[0].n_groups == 2
    assert "Read the column as text" in refusal("y ~ (1 | k)", pupils(k=np.array(ids, float)))


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(*[st.sampled_from([1, 11, 111, 5000])] * 2), min_size=1, max_size=12),
    st.integers(2, 9),
)
def test_combinations_are_the_pairs_that_occur(pairs, run):
    pairs = [pair for pair in [(1, 11), (11, 1), *pairs] for _ in range(run)]
    table = pd.DataFrame(pairs, columns=["a", "b"]).assign(y=range(len(pairs)))
    (grouping,) = design("y ~ (1 | a:b)", table).groupings
    assert row_labels(grouping) == [f"{a}:{b}" for a, b in pairs]
    assert (
        set(grouping.group_of_each_row())
        == set(range(len(set(pairs))))
        == set(range(grouping.n_codes))
    )


@pytest.mark.parametrize("n_rows", [300, 30_000])
@pytest.mark.parametrize("order", [np.sort, np.asarray])
def test_one_differing_row_is_found(n_rows, order):
    codes = order(np.arange(n_rows, dtype=np.uint32) % 50)
    for runs in (None, Runs.if_at_most(50, codes)):
        assert constant_within(codes * 0.5, codes, 50, runs)
        assert constant_within(codes // 2, codes, 50, runs)
        for row in (0, 77, n_rows - 1):
            assert not constant_within(np.array(changed(codes * 0.5, row, -1)), codes, 50, runs)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.integers(0, 30), min_size=3, max_size=9).filter(lambda ids: len(set(ids)) > 2),
    st.sampled_from(["int64", "float64", "str", "category"]),
    st.sampled_from(["g", "h:g"]),
)
def test_a_groupings_runs_are_those_of_its_codes(ids, kind, name):
    g = pd.Series(np.repeat(ids, 6))
    table = pd.DataFrame({"g": g.astype(kind), "h": g % 2, "y": np.sin(np.arange(g.size))})
    whole = design(f"y ~ (1 | {name})", table)
    for each in (whole, keep_rows(whole, np.arange(g.size) > 7)):
        (grouping,) = each.groupings
        is_adjacent = np.count_nonzero(np.diff(grouping.group_of_each_row())) < grouping.n_codes
        assert (grouping.runs is not None) == is_adjacent
        if runs := grouping.runs:
            assert (runs.codes.repeat(np.diff(runs.bounds)) == grouping.group_of_each_row()).all()


def test_controls_need_no_tutor():
    treated = (ROW % 12 < 8).astype(float)
    tutor = changed(np.where(treated, ROW // 4, np.nan), 0, np.nan)
    table = pupils(treated=treated, tutor=tutor)

    built = design("y ~ treated + (0 + treated | tutor)", table)
    (tutors,) = built.groupings
    assert (built.n_obs, built.n_dropped, built.notes) == (71, 1, [])
    assert (tutors.n_groups, len(tutors.labels())) == (12, 12)
    assert np.array_equal(tutors.group_of_each_row() >= 12, treated[1:] == 0)

    built = design("y ~ treated + (0 + treated | tutor) + (1 | school)", table)
    assert built.nested
    assert [(g.n_groups, g.n_codes) for g in built.groupings] == [(6, 6), (12, 18)]
    assert design("y ~ x + (1 | tutor)", table).n_dropped == 25


@pytest.mark.parametrize("arms", [(False, True), ("control", "tutored"), ("waiting", "tutored")])
@pytest.mark.parametrize("bar", ["|", "||"])
def test_the_arms_may_be_categories(arms, bar):
    treated = ROW % 12 < 8
    tutor = changed(np.where(treated, ROW // 4, np.nan), 0, np.nan)
    table = pupils(arm=np.where(treated, arms[1], arms[0]), tutor=tutor)
    built = design(f"y ~ arm + (0 + arm {bar} tutor)", table)
    (tutors,) = built.groupings
    assert (built.n_obs, tutors.n_groups, tutors.blocks, built.notes) == (71, 12, [1], [])
    assert np.array_equal(tutors.columns.values, [treated[1:]])


@pytest.mark.parametrize(
    "random", ["(w | school)", "(arm || school)", "(0 + factor(arm) || school)"]
)
def test_a_slope_that_is_constant_within_groups_gets_a_note(random):
    built = design(f"y ~ x + {random}", pupils(arm=ROW // 36))
    assert set(note_codes(built)) == {"slope_constant_within_groups"}


@pytest.mark.parametrize(
    ("formula", "family", "cause"),
    [
        ("y ~ (1 | one)", "gaussian", "only one group"),
        ("y ~ (1 | pupil)", "gaussian", "only one row"),
        ("passed ~ (1 | pupil)", "binomial", "only one row"),
        ("cbind(passed, 1 - passed) ~ (1 | pupil)", "binomial", "only one row"),
        ("room ~ (1 | pupil)", "ordinal", "only one row"),
        ("y ~ (x | pair)", "gaussian", "more rows (2) than random effects (2)"),
        ("y ~ (0 + h || pair)", "gaussian", "cannot be told apart"),
        ("y ~ (arm | school)", "gaussian", "'arm' does not vary within any group"),
        ("y ~ (x + I(arm + 1e6) | school)", "gaussian", "does not vary within any group"),
        ("y ~ (x + I(2*x) | school)", "gaussian", "cannot be told apart"),
        ("y ~ (1 | school) + (0 + h | school)", "gaussian", "cannot be told apart"),
        ("y ~ (1 | school) + (x | school)", "gaussian", "twice"),
        ("y ~ (1 | class) + (1 | school:room)", "gaussian", "the same 18 groups"),
        ("y ~ (1 | class/school)", "gaussian", "the same 18 groups"),
        ("y ~ factor(school) + (1 | school)", "gaussian", "already fit the mean"),
        ("y ~ 0 + f + (1 | f)", "gaussian", "already fit the mean"),
    ],
)
def test_what_is_not_identified_is_refused(formula, family, cause):
    table = pupils(one=1, pupil=ROW, pair=ROW // 2, arm=ROW // 36)
    assert cause in refusal(formula, table, family=family)


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("room ~ (1 | pupil)", "poisson"),
        ("cbind(room, 2) ~ (1 | pupil)", "binomial"),
        ("y ~ (h || pair)", "gaussian"),
        ("y ~ (x | lopsided)", "gaussian"),
        ("y ~ x + I(2*x) + w + (1 | room)", "gaussian"),
    ],
)
def test_what_is_only_just_identified_passes(formula, family):
    table = pupils(pupil=ROW, pair=ROW // 2, lopsided=np.minimum(ROW, 50))
    assert design(formula, table, family=family).n_obs == 72
