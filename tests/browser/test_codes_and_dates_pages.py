"""Value labels, likely missing codes, dates and durations on the pages of a data set."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from builder_steps import box, build, open_builder, upload
from page_steps import assert_usable
from playwright.sync_api import expect
from preparing_steps import made_table, open_tool, send_tool, upload_table

pytestmark = pytest.mark.needs("chromium")

ANSWERS = {1: "never", 2: "at times", 3: "often", 8: "don't know"}


@pytest.fixture
def survey(page, tmp_path):
    """Opens the data page of an SPSS file."""
    k = np.arange(30)
    table = pd.DataFrame(
        {
            "q1": np.where(k == 0, 8, k % 3 + 1),
            "q2": np.where(k == 1, 8, 3 - k % 3),
            "age": np.where(k == 2, 99, 20 + k),
            "day": (pd.Timestamp("2020-02-01") + pd.to_timedelta(k, "D")).date,
            "stay": 3600.0 * (k + 12),
        }
    )
    pyreadstat.write_sav(
        table,
        tmp_path / "survey.sav",
        variable_value_labels={"q1": ANSWERS, "q2": ANSWERS},
        variable_format={"stay": "TIME11"},
    )
    upload(page, tmp_path / "survey.sav")


def profile(page, name):
    return page.locator(".profile > li", has=page.get_by_text(name, exact=True))


def test_the_data_page_shows_codes_beside_labels_and_times_as_times(page, survey):
    expect(profile(page, "q1")).to_contain_text(
        "never (1), at times (2), often (3), don't know (8)"
    )
    expect(profile(page, "q1")).to_contain_text("don't know (8) may mean missing")
    expect(profile(page, "day")).to_contain_text("2020-02-01 to 2020-03-01")
    expect(profile(page, "day").locator("title").first).to_have_text(
        "2020-02-01 to 2020-02-02: 2 rows"
    )
    expect(profile(page, "stay")).to_contain_text("12:00:00 to 41:00:00, mean 26:30:00")
    first_row = page.get_by_role("region", name="First rows").locator("tbody tr").first
    expect(first_row.locator("td")).to_have_text(
        ["don't know (8)", "often (3)", "20", "2020-02-01", "12:00:00"]
    )
    assert_usable(page)


def test_the_editor_declares_a_code_or_confirms_it(page, survey):
    page.get_by_role("link", name="Edit q1").click()
    box(page.locator("form.tool"), "don't know (8)").check()
    page.get_by_label("don't know (8) is a real value").check()
    send_tool(page)
    expect(page.get_by_role("alert")).to_contain_text("both missing and real")
    assert_usable(page)
    page.get_by_label("don't know (8) is a real value").uncheck()
    assert made_table(page).q1.isna().sum() == 1

    page.get_by_role("link", name="Edit age").click()
    page.get_by_label("99 is a real value").check()
    page.get_by_label("Further values that mean missing").fill("20, 21,0; age=23")
    assert made_table(page).age[:5].fillna(0).tolist() == [0, 0, 99, 0, 24]
    expect(profile(page, "age")).to_contain_text("confirmed as real: 99")
    expect(page.get_by_text("may mean missing")).to_have_count(1)


def test_a_step_asks_about_every_code_that_stops_it(page, survey):
    open_tool(page, "Average items")
    for name in ("q1", "q2", "age"):
        box(page.locator("form.tool"), name).check()
    page.get_by_label("New column").fill("scale")
    send_tool(page)
    items, age = page.locator(".question").all()
    expect(items).to_contain_text("In 'q1', 'q2', don't know (8) stands apart")
    assert_usable(page)
    items.get_by_label("It means missing").check()
    send_tool(page)
    expect(items.get_by_label("It means missing")).to_be_checked()
    age.get_by_label("It is a real value").check()
    assert made_table(page).scale[:4].tolist() == pytest.approx(
        [np.nan, np.nan, 103 / 3, 9], nan_ok=True
    )


def test_an_item_is_reversed_by_its_codes(page, survey):
    open_tool(page, "Recode values")
    page.get_by_role("link", name="q1", exact=True).click()
    page.get_by_label("never (1)", exact=True).fill("3")
    page.get_by_label("often (3)", exact=True).fill("1")
    page.get_by_label("Make don't know missing").check()
    assert made_table(page).q1_recoded[:4].fillna(0).tolist() == [0, 2, 1, 3]


def test_dates_are_filtered_and_cut_as_dates(page, survey):
    open_tool(page, "Filter rows")
    page.get_by_role("link", name="day", exact=True).click()
    page.get_by_label("Keep the rows where it").select_option("is at least")
    page.get_by_label("Value", exact=True).fill("2020-02-28")
    assert len(made_table(page)) == 3
    open_tool(page, "Cut at thresholds")
    page.get_by_label("Column", exact=True).select_option("day")
    page.get_by_label("Thresholds").fill("2020-03-01")
    page.get_by_label("New column").fill("month")
    assert made_table(page).month.tolist() == ["before 2020-03-01"] * 2 + ["from 2020-03-01"]


def test_text_becomes_dates_once_its_odd_entry_is_missing(page):
    upload_table(
        page, pd.DataFrame({"day": ["2020-01-05", "2020-02-07", "unknown"], "y": [1, 2, 4]})
    )
    page.get_by_role("link", name="Edit day").click()
    expect(page.get_by_label("Type").locator("option")).to_have_text(
        ["Text", "Number", "Categories", "Ordered categories", "Date", "Duration"]
    )
    box(page.locator("form.tool"), "unknown").check()
    send_tool(page)
    expect(profile(page, "day").locator("small").first).to_have_text("date")


@pytest.mark.parametrize(("answer", "rows"), [("99", "29 rows"), ("99 is a real value", "30 rows")])
def test_the_builder_leads_to_the_editor_and_back_to_its_model(page, survey, answer, rows):
    open_builder(page)
    formula = build(page, "age", predictors=["day"])
    expect(page.locator("#formula-problem")).to_contain_text("'age' has 99")
    assert_usable(page)
    page.get_by_role("link", name="Edit age").click()
    page.get_by_role("link", name="Cancel").click()
    page.get_by_role("link", name="Edit age").click()
    page.get_by_label(answer, exact=True).check()
    send_tool(page)
    expect(page.get_by_label("Formula", exact=True)).to_have_value(formula)
    expect(page.locator("#sample")).to_contain_text(rows)


def test_the_builder_says_why_it_does_not_offer_dates_and_leads_to_their_order(page):
    k = np.arange(120)
    days = [f"{day}/{month}/2020" for day, month in zip(k % 12 + 1, k // 12 + 1, strict=True)]
    upload_table(page, pd.DataFrame({"day": days, "y": np.sin(k)}))
    open_builder(page)
    build(page, "y")
    expect(page.locator("#predictors")).to_contain_text("day holds dates or durations")
    page.get_by_role("link", name="Edit day").click()
    page.get_by_label("Type").select_option("Date")
    page.get_by_label("Date order").select_option("day_first")
    send_tool(page)
    assert build(page, predictors=["day"]) == "y ~ day"
    expect(page.locator("#remarks")).to_contain_text("counted in days")
    page.get_by_role("link", name="Data", exact=True).click()
    expect(profile(page, "day")).to_contain_text("2020-01-01 to 2020-10-12")
