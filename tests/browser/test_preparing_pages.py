"""Uploading and preparing data, in Chromium."""

import pandas as pd
import pytest
from builder_steps import upload
from page_steps import as_file, assert_usable
from playwright.sync_api import expect
from preparing_steps import (
    follow,
    made_table,
    open_tool,
    send_tool,
    shown_grid,
    steps_listed,
    upload_table,
)

pytestmark = pytest.mark.needs("chromium")


def named_cells(names):
    """A table of two people, in which each cell holds its column's name."""
    return pd.DataFrame({"id": [1, 2]} | {name: [name, name] for name in names})


def first_person(table):
    return table[table.id == 1].drop(columns="id").fillna("").to_dict("list")


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_the_grid_puts_each_column_in_its_wave(page):
    upload_table(page, named_cells(["hba1c_t10", "bmi_t2", "q1", "hba1c_t1", "q2", "bmi_t1"]))
    open_tool(page, "Wide to long")
    assert shown_grid(page) == [
        ["1", "2", "10"],
        ["hba1c", "hba1c_t1", "", "hba1c_t10"],
        ["bmi", "bmi_t1", "bmi_t2", ""],
    ]
    expect(page.locator("#repeated")).to_contain_text("id, q1, q2.")
    assert_usable(page)
    assert first_person(made_table(page)) == {
        "q1": ["q1"] * 3,
        "q2": ["q2"] * 3,
        "occasion": [1, 2, 10],
        "hba1c": ["hba1c_t1", "", "hba1c_t10"],
        "bmi": ["bmi_t1", "bmi_t2", ""],
    }


def test_the_grid_can_be_corrected_and_survives_reload_and_back(page):
    odd = "<b>'late\""
    upload_table(page, named_cells(["y_t1", "y_t2", "y_t3", "z_t1", "z_t2", "q1", "q2", odd]))
    open_tool(page, "Wide to long")
    suggested = shown_grid(page)
    page.get_by_role("button", name="Remove y").dblclick()
    assert shown_grid(page) == [suggested[0], suggested[2]]
    click(page, "Undo")
    assert shown_grid(page) == suggested

    click(page, "Remove z")
    click(page, "Remove wave 3")
    page.get_by_label("Name of wave 1").fill("0")
    page.get_by_label("Name of wave 2").fill("6")
    click(page, "Add q1 and q2")
    click(page, "Add a wave")
    page.keyboard.type("3")
    page.get_by_role("button", name="Move wave").nth(4).click()
    click(page, "Add a measure")
    page.keyboard.type("note")
    page.keyboard.press("Tab")
    page.get_by_label("note in wave 3").select_option(odd)
    corrected = [
        ["0", "3", "6"],
        ["y", "y_t1", "", "y_t2"],
        ["q", "q1", "", "q2"],
        ["note", "", odd, ""],
    ]
    assert shown_grid(page) == corrected
    page.reload()
    assert shown_grid(page) == corrected

    made = first_person(made_table(page))
    assert [made[name] for name in ("y", "q", "note")] == [row[1:] for row in corrected[1:]]
    assert made["occasion"] == [0, 3, 6]
    page.go_back()
    assert shown_grid(page) == corrected


def test_a_grid_that_contradicts_the_names_must_be_confirmed(page):
    upload_table(page, named_cells(["y1", "y2", "x1", "x2"]))
    open_tool(page, "Wide to long")
    page.get_by_label("x in wave 1").select_option("x2")
    send_tool(page)
    expect(page.locator(".question")).to_contain_text("holds 'x2' more than once")
    page.get_by_label("x in wave 2").select_option("x1")
    send_tool(page)
    expect(page.locator(".question")).to_contain_text("'x2' is put in the wave of 'y1'")
    assert_usable(page)
    page.get_by_label("The grid is right as it stands").check()
    assert first_person(made_table(page))["x"] == ["x2", "x1"]
    page.go_back()
    assert shown_grid(page)[2] == ["x", "x2", "x1"]


def test_a_double_click_makes_one_version(page):
    upload_table(page, named_cells(["y1", "y2"]), "twice.csv")
    open_tool(page, "Wide to long")
    follow(page, "Preview")
    page.get_by_role("button", name="Apply this step").dblclick(delay=10)
    expect(page.locator(".history li")).to_have_count(2)
    expect(page.get_by_role("heading", level=1)).to_have_text("twice.csv")


@pytest.mark.parametrize(
    ("answer", "means"), [("in each row", [3, 3.5, 5]), ("have the same i2", [2.5, 2.5, 7])]
)
def test_the_page_asks_which_mean_is_meant(page, answer, means):
    upload_table(page, pd.DataFrame({"i1": [2, 3, 7], "i2": [4, 4, 3]}))
    open_tool(page, "Compute a column")
    page.get_by_label("Expression").fill("mean(i1,i2)")
    page.get_by_label("New column").fill("m")
    send_tool(page)
    page.get_by_label(answer).check()
    assert made_table(page).m.tolist() == means


def test_a_join_offers_a_choice_of_columns_and_outlives_its_sources(page):
    schools = pd.DataFrame({"name": ["A", "B"], "school": [1, 2], "size": [30, 40], "fee": [0, 5]})
    other = upload_table(page, schools, "joined-schools.csv")
    source = upload_table(page, pd.DataFrame({"name": ["x", "y", "z"], "school": [2, 1, 2]}))
    open_tool(page, "Join group-level data")
    page.get_by_role("link", name="joined-schools.csv").click()
    expect(page.get_by_text("Both data sets have name.")).to_be_visible()
    assert_usable(page)
    page.get_by_label("fee").uncheck()
    assert made_table(page).to_dict("list") == {
        "name": ["x", "y", "z"],
        "school": [2, 1, 2],
        "size": [40, 30, 40],
    }

    for address in (source, other):
        page.request.delete(address.replace("/datasets", "/api/v1/datasets"))
    page.reload()
    expect(steps_listed(page)).to_have_text(
        ["Started from a copy of data.csv", "Added size from joined-schools.csv by school"]
    )
    expect(page.locator(".history").get_by_role("link")).to_have_count(0)


ROWS = b"a,b\n1,2\n3,4\n5,6\n7,9\n"


def set_options(page):
    page.get_by_text("Reading options").click()
    page.get_by_label("First data row").fill("3")
    page.get_by_label("Missing", exact=True).fill("4")


def test_options_do_not_return_with_back(page):
    set_options(page)
    upload(page, as_file(ROWS))
    expect(page.get_by_text("3 rows, 2 columns")).to_be_visible()
    expect(page.locator("#history")).to_contain_text("First data row")
    page.go_back()
    upload(page, as_file(ROWS))
    expect(page.get_by_text("4 rows, 2 columns")).to_be_visible()
    expect(page.get_by_text("none missing")).to_have_count(2)


def test_a_refused_files_options_do_not_reach_another_file(page):
    set_options(page)
    page.get_by_label("Choose a file").set_input_files(as_file(b"", "empty.csv"))
    expect(page.get_by_role("alert")).to_contain_text("empty")
    upload(page, as_file(ROWS))
    expect(page.get_by_text("4 rows, 2 columns")).to_be_visible()


def test_the_api_docs_upload_a_whole_file_and_fit_the_example(page, example_file):
    def execute(operation, fill=lambda area: None):
        area = page.locator(f".opblock-post[id$={operation}]")
        area.get_by_role("button").first.click()
        area.get_by_role("button", name="Try it out").click()
        fill(area)
        with page.expect_response(lambda answer: answer.request.method == "POST") as sent:
            area.get_by_role("button", name="Execute").click()
        return sent.value.json()

    def choose_the_file(area):
        area.get_by_label("Request content type").select_option("multipart/form-data")
        area.locator("[type=file]").set_input_files(example_file)

    page.goto("/docs")
    dataset = execute("upload_dataset", choose_the_file)
    assert (dataset["n_rows"], dataset["columns"][0]["name"]) == (2125, "school")
    assert execute("create_fit")["status"] == "succeeded"
    assert page.request.delete("/api/v1/projects/example").status == 204  # the server is shared
