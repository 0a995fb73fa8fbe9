"""An experiment's marginal means through REST and the command line, against the library."""

import json

import pytest

import servers
import tierfit
from analysed_models import assert_same
from experiment_tables import experiment

FORMULA = "count ~ kind/therapy + task * arm + (1 | subject)"
REQUESTS = [
    {"factors": ["therapy"], "by": ["kind"], "adjustment": "tukey", "errors": "cr2"},
    {"factors": ["task"], "contrasts": "reference", "reference": "say", "adjustment": "dunnett"},
    {"factors": ["task", "arm"], "interaction": True, "ratios": "rate", "df": "none"},
]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("experiment") / "experiment.csv"
    experiment().to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def fit(file):
    return tierfit.fit(file, FORMULA, family="poisson")


def test_rest_gives_the_library_s_means_and_refuses_at_once(local, file, fit):
    job = local.fit(local.upload(file.read_bytes()), {"formula": FORMULA, "family": "poisson"})
    path = f"/fits/{job['id']}/analyses/marginal_means"
    for options in REQUESTS:
        answer = local.api.post(path, params={"wait": 240}, json=options).json()
        assert answer["result"]["ratios"]
        assert_same(answer["result"], fit.marginal_means(**options).model_dump(mode="json"))
    for options, cause in (
        ({"ratios": "odds"}, "has no odds ratios"),
        ({"adjustment": "dunnett"}, "only for reference contrasts"),
    ):
        answer = local.api.post(path, json=options)
        assert answer.status_code == 422 and cause in answer.json()["detail"]


def test_the_command_line_prints_the_library_s_tables(file, fit):
    analysis = f"marginal_means={json.dumps(REQUESTS[1])}"
    run = servers.tierfit("fit", str(file), FORMULA, "--family", "poisson", "--analysis", analysis)
    assert "p (Dunnett)" in run.stdout
    assert str(fit.marginal_means(**REQUESTS[1])) in run.stdout
