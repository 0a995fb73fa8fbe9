"""The reference cases, and what it means to match one.

Those on simulated data are in `reference/`, with the R script that makes them. Those on published
data are not ours to copy, and are read from `../shared/reference` if it is there.
"""

import json
from pathlib import Path

import numpy as np
import pytest

SIMULATED = Path(__file__).resolve().parent / "reference"
PUBLISHED = Path(__file__).resolve().parents[2] / "shared" / "reference"
PUBLISHED_DATA = PUBLISHED / "data"

SIMULATED_CASES = json.loads((SIMULATED / "cases.json").read_text())
PUBLISHED_CASES = [json.loads(path.read_text()) for path in sorted(PUBLISHED.glob("cases/*.json"))]
CASES = [*SIMULATED_CASES, *PUBLISHED_CASES]


def data_path(case):
    if case in SIMULATED_CASES:
        return SIMULATED / case["data"]
    further = PUBLISHED / "further" / "data" / case["data"]
    return further if further.exists() and case not in CASES else PUBLISHED_DATA / case["data"]


def case_id(case):
    return case["id"]


def cases_with(*extras):
    return [case for case in CASES if set(extras) & set(case["expect"]["extras"])]


def term_key(term):
    """The parts of an interaction may come in either order."""
    return tuple(sorted(term.split(":")))


def assert_matches(result, case):
    """`result` is a fit's result as JSON."""
    expect, tolerance = case["expect"], case["tolerance"]
    assert_same_estimates(result, case)
    for key in ("n_groups", "singular"):
        assert result[key] == expect[key], key
    if "sampling_weights" in case["spec"]:
        assert result["aic"] is None and result["bic"] is None
    elif expect["log_likelihood"] is not None:
        assert result["n_parameters"] == expect["extras"]["n_parameters"]
        for key in ("aic", "bic"):
            close = pytest.approx(expect["extras"][key], abs=2 * tolerance["log_likelihood"], rel=0)
            assert result[key] == close


def assert_same_estimates(result, case):
    """The likelihood, the coefficients with their errors, and the variances."""
    expect, tolerance = case["expect"], case["tolerance"]
    assert result["converged"] and result["n_obs"] == expect["n_obs"]
    if expect["log_likelihood"] is None:
        assert result["log_likelihood"] is None
    else:
        close = pytest.approx(expect["log_likelihood"], abs=tolerance["log_likelihood"], rel=0)
        assert result["log_likelihood"] == close
    assert result["parts"].keys() == expect.get("parts", {}).keys()
    tables = [(result[key], expect.get(key, [])) for key in ("fixed", "thresholds")]
    tables += [(result["parts"][name], rows) for name, rows in expect.get("parts", {}).items()]
    for our_rows, their_rows in tables:
        found = {term_key(row["term"]): row for row in our_rows}
        assert set(found) == {term_key(row["term"]) for row in their_rows}
        for row in their_rows:
            ours = found[term_key(row["term"])]
            assert abs(ours["estimate"] - row["estimate"]) <= tolerance["estimate"] * row["se"], row
            assert ours["se"] == pytest.approx(row["se"], rel=tolerance["se"]), row
            if "df" in row:
                assert ours["df"] == pytest.approx(row["df"], rel=tolerance["df"]), row
    groups = {block["group"]: block for block in result["random"]}
    assert set(groups) == {block["group"] for block in expect["random"]}
    for block in expect["random"]:
        ours = groups[block["group"]]
        assert ours["terms"] == block["terms"]
        scale = np.diag(block["covariance"]).max() or expect.get("residual_variance", 1.0)
        gap = np.abs(np.subtract(ours["covariance"], block["covariance"])).max()
        assert gap <= tolerance["covariance"] * scale, block
    for key in ("residual_variance", "dispersion"):
        if key in expect:
            assert result[key] == pytest.approx(expect[key], rel=tolerance["covariance"]), key
    if "residual_model" in expect:
        ours, theirs = result["residual_model"], expect["residual_model"]
        assert bool(ours["ar1"]) == ("ar1" in theirs)
        pairs = list(zip(ours["variance"], theirs.get("variance", []), strict=True))
        if ours["ar1"]:
            pairs.append((ours["ar1"], theirs["ar1"]))
        for row, estimate in pairs:
            assert abs(row["estimate"] - estimate) <= tolerance["estimate"] * row["se"], row
