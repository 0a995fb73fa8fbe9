"""Reference cases, uploaded and modelled in Chromium, give their tables."""

import pytest
from builder_steps import open_builder, upload
from page_steps import fit

from references import CASES, assert_matches, case_id, data_path

pytestmark = pytest.mark.needs("chromium")
MAIN_IDS = ("simulated_logit_intercept_agq", "thai_intercept_agq", "hsb82_slopes_reml")
MAIN = [case for case in CASES if case["id"] in MAIN_IDS]


@pytest.mark.parametrize("case", MAIN, ids=case_id)
def test_the_pages_give_the_reference_table(page, local, case):
    spec = case["spec"]
    upload(page, data_path(case))
    open_builder(page)
    page.get_by_label("Formula", exact=True).fill(spec["formula"])
    page.get_by_label("Kind of outcome").select_option(spec["family"])
    page.get_by_label("Method").select_option(spec["method"])
    if "quadrature_points" in spec:
        page.get_by_label("Quadrature points").fill(str(spec["quadrature_points"]))
    for column, levels in spec.get("levels", {}).items():
        page.locator("#references").get_by_label(column).select_option(levels[0])
    assert_matches(fit(page, local)["result"], case)
