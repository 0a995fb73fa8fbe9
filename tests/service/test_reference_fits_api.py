"""Through REST, the reference cases match what independent programs found."""

import pytest

from references import CASES, assert_matches, data_path

# Without the reference data there is nothing to collect, and so nothing to skip.
if CASES:

    @pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
    def test_a_reference_case(local, case):
        fit = local.fit(local.upload(data_path(case).read_bytes(), case["data"]), case["spec"])
        assert fit["status"] == "succeeded", fit["error"]
        assert_matches(fit["result"], case)
