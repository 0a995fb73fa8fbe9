"""Weights, plausible values, residual structures and batches by mouse, from upload to a table."""

import csv
import io

import numpy as np
import pytest
from builder_steps import box, build, choose, open_builder, settle, tick, upload
from page_steps import as_file, assert_table_shows, assert_usable, fit
from playwright.sync_api import expect

from assessment_tables import HOSTILE, as_csv, assessment, repeated_measures
from servers import ENDLESS_FIT
from tierfit.model.formula.syntax import quote

pytestmark = pytest.mark.needs("chromium")


def start(page, table):
    upload(page, as_file(as_csv(table)))
    open_builder(page)


def unfold(page, title):
    page.locator("summary", has_text=title).click()


def click(page, role, name):
    page.get_by_role(role, name=name).click()
    if page.locator("#model").count():
        settle(page)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("link", name=name, exact=True).click()
    return started.value.path().read_bytes()


def exported_rows(page):
    return list(csv.reader(io.StringIO(download(page, "CSV").decode("utf-8-sig"))))


def test_weights_and_plausible_values(page, local):
    names = {f"PV{k}READ": f"{HOSTILE} {k}" for k in (1, 2, 3)}
    start(page, assessment(countries=["AUT"]).drop(columns=HOSTILE).rename(columns=names))
    build(page, "MATH", groups=["school"], predictors=["ESCS"])
    unfold(page, "Plausible values and imputations")
    unfold(page, "Pick the columns of another set")
    for name in reversed(names.values()):
        tick(page, "#members", name)
    click(page, "button", "Make a set")
    build(page, predictors=[HOSTILE])
    unfold(page, "Sampling weights")
    choose(page, "Weight of each row", "W_FSTUWT")
    choose(page, "Weight of each school", "W_FSTUWT")
    expect(page.locator("#weights-problem")).to_contain_text("same for all rows of a group")
    choose(page, "Weight of each school", "W_SCHGRNRABWT")
    unfold(page, "Sampling weights")
    page.get_by_role("button", name="Fit model").click()
    expect(page.locator("#weight-kind-problem p")).to_be_focused()
    click(page, "radio", "Total:")
    choose(page, "Scaling of the rows' weights", "effective")
    page.reload()
    expect(page.get_by_role("radio", name="Total:")).to_be_checked()
    assert_usable(page)

    stored = fit(page, local)
    expected = {
        "sampling_weights": {"observation": "W_FSTUWT", "school": "W_SCHGRNRABWT"},
        "weight_kind": "total",
        "weight_scaling": "effective",
        "plausible_values": {"MATH": ["PV1MATH", "PV2MATH", "PV3MATH"], HOSTILE: [*names.values()]},
    }
    assert stored["spec"] == stored["spec"] | expected
    expect(page.get_by_role("link", name="Bootstrap")).to_have_count(0)
    slope = stored["result"]["pooling"]["coefficients"][1]
    row = next(row for row in exported_rows(page) if row[:1] == ["ESCS"])
    assert float(row[-1]) == pytest.approx(slope["fmi"], abs=5e-4)
    assert_usable(page)
    page.get_by_role("link", name="Edit as a new model").click()
    assert fit(page, local)["spec"] == stored["spec"]
    page.get_by_role("link", name="Models", exact=True).click()
    expect(page.get_by_text("weighted by W_FSTUWT")).to_have_count(2)


def test_unequal_variances_and_autocorrelation(page, local):
    start(page, repeated_measures())
    build(page, "score", groups=["person"], predictors=["wave"])
    unfold(page, "Unequal variances")
    choose(page, "Another predictor of the variance", HOSTILE)
    click(page, "button", "Add to the variance")
    choose(page, "Time column for AR(1) residuals", "wave")
    page.reload()
    expect(box(page.locator("#variance"), quote(HOSTILE))).to_be_checked()
    assert_usable(page)

    model = fit(page, local)["result"]["residual_model"]
    assert_table_shows(page, "Level-1 variance (log scale)", model["variance"])
    expect(page.get_by_role("rowheader", name="No autocorrelation")).to_be_visible()
    row = next(row for row in exported_rows(page) if row[:2] == ["person", "wave"])
    assert float(row[3]) == pytest.approx(model["ar1"]["estimate"], abs=5e-4)
    assert_usable(page)


def test_unequal_dispersion(page, local):
    table = repeated_measures()
    start(page, table.assign(cost=np.exp(table.score / table.score.std())))
    build(page, "cost", groups=["person"], predictors=["wave"])
    expect(page.get_by_text("Unequal dispersion")).to_have_count(0)
    build(page, family="Positive and skewed (gamma)")
    unfold(page, "Unequal dispersion")
    choose(page, "Another predictor of the dispersion", HOSTILE)
    click(page, "button", "Add to the dispersion")
    page.reload()
    expect(box(page.locator("#dispersion"), quote(HOSTILE))).to_be_checked()
    assert_usable(page)

    parts = fit(page, local)["result"]["parts"]
    assert_table_shows(page, "Dispersion (log scale)", parts["dispersion"])
    assert_usable(page)


def test_a_batch_with_its_forest_plot(page, local):
    start(page, assessment())
    build(page, "MATH", groups=["school"], predictors=["ESCS", HOSTILE])
    unfold(page, "Fit for each")
    choose(page, "One fit for each value of", "CNT")
    tick(page, "#more-outcomes", "READ")
    expect(page.locator("#sample")).to_contain_text("6 models")
    draft = page.locator("#draft").input_value().replace(',"undecided":true', "")
    page.get_by_role("button", name="Fit models").click()

    expect(page.get_by_role("table", name="Models").locator("tbody tr")).to_have_count(6)
    fits = local.api.get(f"/batches/{page.url.rpartition('/')[2]}").json()["result"]["fits"]
    own = next(f for f in fits if (f["outcome"], f["subgroup"]) == ("READ", "=1+1"))
    row = next(row for row in exported_rows(page) if row[:3] == ["READ", "'=1+1", "ESCS"])
    assert float(row[3]) == pytest.approx(own["result"]["fixed"][1]["estimate"], rel=1e-3)
    image = page.locator("img[src$='/plots/forest']")
    assert image.evaluate("image => image.decode().then(() => image.naturalWidth)") > 100
    assert b"<svg" in download(page, "SVG of Coefficients for MATH by CNT")
    assert download(page, "PNG of Coefficients for READ by CNT").startswith(b"\x89PNG")
    assert_usable(page)
    page.get_by_role("link", name="Models", exact=True).click()
    expect(page.locator("#batches")).to_contain_text("for each CNT")
    page.get_by_role("link", name="Edit as a new model").click()
    expect(page.locator("#draft")).to_have_value(draft)


def test_a_batch_is_cancelled_and_deleted(page, local, example_file):
    dataset = local.upload(example_file.read_bytes())
    body = {"dataset_id": dataset["id"], "spec": ENDLESS_FIT, "by": "sector"}
    page.goto(f"/jobs/{local.queue('/batches', body)['id']}")
    expect(page.get_by_role("heading", name="Fitting the models")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("heading", name="The batch was cancelled")).to_be_visible()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("None yet.")).to_be_visible()
