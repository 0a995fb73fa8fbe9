"""Steps that the browser tests share."""

import pytest
from playwright.sync_api import expect


def fit(page, local):
    """Sends the model form, and returns the stored fit once the page shows it."""
    page.get_by_role("button", name="Fit model").click()
    expect(page.locator("#result")).to_be_visible()
    stored = local.read({"id": page.url.rsplit("/", 1)[1]})
    for title, key in (("Fixed effects", "fixed"), ("Thresholds", "thresholds")):
        assert_table_shows(page, title, stored["result"][key])
    return stored


def assert_table_shows(page, title, coefficients):
    rows = page.get_by_role("table", name=title).locator("tbody tr").all()
    cells = [row.locator("th, td").all_inner_texts() for row in rows]
    assert [row[0] for row in cells] == [each["term"] for each in coefficients]
    for row, each in zip(cells, coefficients, strict=True):
        shown = [float(text.replace("−", "-").replace(",", "")) for text in row[1:3]]
        assert shown == pytest.approx([each["estimate"], each["se"]], rel=1e-3)
