"""The model builder and the pages that prepare data, in Chromium."""

import io

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from builder_steps import box, build, open_builder, send, settle, upload
from playwright.sync_api import expect

pytestmark = pytest.mark.needs("chromium")


def as_file(content, name="data.csv"):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def assert_accessible(page):
    faults = Axe().run(page).response["violations"]
    serious = [fault for fault in faults if fault["impact"] in ("serious", "critical")]
    assert [(fault["id"], fault["nodes"][0]["html"]) for fault in serious] == []


def test_a_first_result_takes_six_clicks_and_no_typing(page, local, example_file):
    assert_accessible(page)
    upload(page, example_file)
    assert_accessible(page)
    page.get_by_role("link", name="Build a model").click()
    build(page, "passed", groups=["school"], predictors=["ses"])
    fit = local.read({"id": send(page)}, wait=60)
    assert fit["spec"]["formula"] == "passed ~ ses + (1 | school)"
    assert fit["result"]["family"] == "binomial"


def test_controls_formula_and_equations_follow_each_other(page, example_file):
    upload(page, example_file)
    open_builder(page)
    formula = page.get_by_label("Formula", exact=True)
    formula.fill("score ~ ses * sector + (1 | school)")
    settle(page)
    expect(box(page.locator("#candidates"), "sector")).to_be_checked()
    expect(page.locator("#slopes .pick")).to_have_text(["ses"])
    assert_accessible(page)
    page.get_by_role("button", name="Let ses vary over school").click()
    expect(page.locator("#equations")).to_contain_text("β1j = γ10 + γ11 · sector[public]j + u1j")
    assert build(page, centring={"ses": "Centred within school"}, means={"ses": "school"}) == (
        "score ~ center(ses, school) + sector + mean(ses, school) + center(ses, school):sector"
        " + (1 + center(ses, school) | school)"
    )
    box(page.locator("#candidates"), "ses").press("Space")
    settle(page)
    expect(box(page.locator("#candidates"), "ses")).to_be_focused()
    page.reload()
    expect(formula).to_have_value("score ~ sector + (1 | school)")
    formula.fill("score ~ sector + (1 + ses |")
    expect(page.locator("#formula-problem")).to_contain_text("the formula ends")
    formula.fill("score ~ sector + (1 + ses | school)")
    expect(page.locator("#slopes-advice")).to_contain_text("no main effect")


def test_reused_labels_must_be_settled_before_fitting(page):
    rows = "".join(f"{i // 30},{i // 10 % 3 + 1},{i * i % 23 / 7}\n" for i in range(300))
    upload(page, as_file(f"school,class,y\n{rows}".encode()))
    open_builder(page)
    build(page, "y", groups=["school", "class"])
    page.get_by_role("button", name="Fit model").click()
    expect(page.locator("#nesting-problem p")).to_be_focused()
    assert build(page, nested=False) == "y ~ 1 + (1 | school) + (1 | class)"
    assert build(page, nested=True) == "y ~ 1 + (1 | school/class)"


def test_each_tool_makes_a_new_data_set(page):
    def use(tool, *links, tick=(), choose=None, **typed):
        page.get_by_role("link", name="Prepare", exact=True).click()
        page.get_by_role("link", name=tool).click()
        for link in links:
            page.get_by_role("link", name=link, exact=True).first.click()
        for name, value in (choose or {}).items():
            page.get_by_label(name, exact=True).select_option(value)
        for label in tick:
            box(page.locator("form.tool"), label).check()
        for name, text in typed.items():
            page.locator(f"[name={name}]").fill(text)
        page.get_by_role("button", name="Make the new data set").click()

    book = io.BytesIO()
    with pd.ExcelWriter(book) as sheets:
        pd.DataFrame({"note": ["a", "b"]}).to_excel(sheets, sheet_name="About", index=False)
        wide = {"id": [1, 2, 3], "y1": [1, 2, 3], "y2": [-99, 5, 6], "x2": [9, 9, 9], "x1": 7}
        pd.DataFrame(wide).to_excel(sheets, sheet_name="Waves", index=False)
    upload(page, as_file(b"id,arm\n1,a\n2,b\n3,c\n", "arms.csv"))
    page.goto("/")
    upload(page, as_file(book.getvalue(), "study.xlsx"))
    page.get_by_role("link", name="Choose another sheet").click()
    page.get_by_label("Sheet").select_option("Waves")
    page.get_by_role("button", name="Read again").click()
    use("Wide to long")
    use("Edit a column", "y", tick=["-99"])
    use("Join group-level data", "arms.csv")
    use("Filter rows", "arm", tick=["a", "b"])
    use("Recode values", "arm", **{"new-0": "control"})
    use("Average items", tick=["x", "y"])
    use("Cut at thresholds", choose={"Column": "x"}, thresholds="8", labels="lo; hi", name="band")
    use("Compute a column", expression="2 * xx", name="twice")
    expect(page.get_by_role("alert")).to_contain_text("'xx'")
    assert_accessible(page)
    page.get_by_label("Expression").fill("2 * x")
    page.get_by_role("button", name="Make the new data set").click()

    preview = page.get_by_role("region", name="First rows")
    expect(preview.locator("tbody tr")).to_have_count(4)
    names, *rows = (row.split("\t") for row in preview.locator("tr").all_inner_texts())
    table = dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))
    assert table["average"] == ["4", "missing", "4.5", "7"]
    assert table["arm_recoded"] == ["control", "control", "b", "b"]
    assert (table["band"], table["twice"]) == (["lo", "hi"] * 2, ["14", "18"] * 2)
