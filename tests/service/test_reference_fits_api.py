"""Through REST, the reference cases match what independent programs found."""

import pytest

from references import CASES, assert_matches, case_id, data_path


@pytest.mark.parametrize("case", CASES, ids=case_id)
def test_a_reference_case(local, case):
    fit = local.fit(local.upload(data_path(case).read_bytes(), case["data"]), case["spec"])
    assert fit["status"] == "succeeded", fit["error"]
    assert_matches(fit["result"], case)
