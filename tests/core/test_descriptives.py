"""Descriptive statistics against pandas."""

import numpy as np
from multilevel_tables import schools
from pytest import approx

import tierfit
from tierfit.inference.descriptives.moments import descriptives
from tierfit.report.descriptives import descriptives_tables

TABLE = schools().sample(600, random_state=1)


def test_within_and_between():
    table = TABLE.assign(x=TABLE.x + 1e6)
    result = descriptives(tierfit.fit(table, "y ~ center(x, school) + w + (1 | school)"))
    values, (grouping,) = table[["y", "x", "w"]], result.groupings
    by_school = values.groupby(table.school)
    within = (values - by_school.transform("mean"))[["y", "x"]]
    assert [each.name for each in result.variables] == ["y", "x", "w"]
    assert [each.sd for each in result.variables] == approx(list(values.std()))
    assert result.correlations == approx(values.corr().to_numpy())
    assert grouping.sd_between == approx(list(by_school.mean().std()))
    assert grouping.correlations_between == approx(by_school.mean().corr().to_numpy())
    assert grouping.sd_within == approx([*np.sqrt((within**2).sum() / 570), 0])
    assert grouping.correlations_within[0] == approx([1, within.y.corr(within.x), None])
    assert (grouping.smallest, grouping.largest) == (by_school.size().min(), by_school.size().max())
    assert [note.code for note in result.notes] == ["no_variation"]


def test_the_rows_kept_beside_those_dropped():
    lost = TABLE.y > 1
    table = TABLE.assign(x=TABLE.x.mask(lost), f=TABLE.f.mask(lost & (TABLE.f == "a"), "b"))
    result = descriptives(tierfit.fit(table, "passed ~ x + f + z", family="binomial"))
    found = {each.name: each for each in result.variables}
    assert list(found) == ["passed[1]", "x", "f[a]", "f[b]", "f[c]", "z"]
    assert (result.n_left_out, found["x"].n_missing) == (lost.sum(), lost.sum())
    assert (found["x"].n_dropped, found["x"].mean_dropped) == (0, None)
    assert found["f[a]"].mean_dropped == 0
    assert found["f[c]"].mean_dropped == approx((table.f[lost] == "c").mean())
    kept, dropped = table.passed[~lost], table.passed[lost]
    assert found["passed[1]"].difference == approx((dropped.mean() - kept.mean()) / kept.std())
    assert descriptives_tables(result)[-1].rows[1][:2] == ["x", str(lost.sum())]


def test_what_cannot_be_described_is_named():
    table = TABLE.assign(x=TABLE.x.mask(TABLE.y > 2), z=TABLE.z.mask(TABLE.y > 2, np.inf))
    result = descriptives(tierfit.fit(table, "y ~ x + z + factor(class)"))
    assert [each.name for each in result.variables] == ["y", "x", "z"]
    assert ["'z'" in result.notes[0].message, "'class'" in result.notes[1].message] == [True, True]
