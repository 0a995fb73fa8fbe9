import numpy as np
import pandas as pd
import pytest
from designs import pupils

from assessment_tables import assessment
from tierfit import InputError, describe_table
from tierfit.schemas.overview import OverviewRequest
from tierfit.tables import hierarchy


def groupings(table, **keys):
    found = describe_table(table, OverviewRequest(**keys)).groupings
    return {each.name: (each.n_groups, each.within, each.crossed_with) for each in found}


@pytest.mark.parametrize("shuffled", [False, True])
def test_nesting_and_levels(shuffled):
    table = pupils().drop(columns="room")
    table.loc[5, "w"] = table.loc[6, "school"] = np.nan
    table = table.sample(frac=1, random_state=1) if shuffled else table
    assert groupings(table) == {"school": (6, [], []), "class": (18, ["school"], [])}
    columns = {column.name: column for column in describe_table(table).columns}
    assert [columns[name].level for name in "wvxf"] == ["school", "class", None, None]
    assert columns["w"].constant_within == ["school", "class"]


def test_a_size_is_no_group_where_each_country_numbers_its_schools_from_one():
    found = groupings(assessment(countries=list("ABCDEF")))
    assert found == {"CNT": (6, [], []), "CNT:school": (120, ["CNT"], [])}


def test_reused_labels_are_nested_and_items_are_crossed():
    table = pupils().assign(**{"class": pupils().room}).drop(columns="room")
    assert groupings(table) == {"school": (6, [], []), "school:class": (18, ["school"], [])}
    answers = pd.DataFrame({"subject": np.arange(120) // 6, "item": np.arange(120) % 6})
    assert groupings(answers) == {"item": (6, [], ["subject"]), "subject": (20, [], ["item"])}


def test_groups_can_be_chosen():
    assert groupings(pupils(), groups=["w", "class"]) == {
        "w": (6, [], []),
        "class": (18, ["w"], []),
    }
    with pytest.raises(InputError, match="Did you mean 'school'"):
        groupings(pupils(), groups=["shcool"])


def test_preview_and_distributions():
    table = pd.DataFrame(
        {
            "few": [2.5, None, 1, 1] * 25,
            "whole": np.arange(100),
            "wide": np.linspace(-1, 1, 100) * 1e308,
            "text": [f"t{k % 25}" for k in range(100)],
            "empty": np.nan,
        }
    )
    overview = describe_table(table, OverviewRequest(preview_rows=2))
    assert [row[:2] + row[3:] for row in overview.preview] == [
        ["2.5", "0", "t0", None],
        [None, "1", "t1", None],
    ]
    few, whole, wide, text, empty = (column.distribution for column in overview.columns)
    assert (few.labels, few.counts) == (["1", "2.5"], [50, 25])
    assert whole.counts == wide.counts == [5] * 20 and whole.edges[:2] == [-0.5, 4.5]
    assert (sum(text.counts), text.n_other, empty.counts) == (80, 20, [])


@pytest.mark.parametrize("odd_row", [None, 1, hierarchy._FIRST_ROWS + 501])
def test_one_odd_row_among_the_first_or_after_them_changes_a_columns_level(odd_row):
    school = np.arange(2 * hierarchy._FIRST_ROWS) // 32
    table = pd.DataFrame({"school": school, "budget": school + 0.5})
    if odd_row:
        table.loc[odd_row, "budget"] = 0.25
    budget = describe_table(table).columns[1]
    assert budget.level == (None if odd_row else "school")
