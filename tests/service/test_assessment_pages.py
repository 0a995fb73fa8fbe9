"""Weights, pooling, residual structures and batches in the builder and on the results pages."""

import html
import json
import re

import httpx
import pytest

from assessment_tables import HOSTILE, as_csv, assessment, repeated_measures, stacked
from tierfit.model.spec import Spec
from tierfit.schemas.batches import BatchRequest
from tierfit.tables.overview import describe_table
from tierfit.tables.profile import profile_columns
from tierfit_backend.builder.controls import Controls
from tierfit_backend.builder.data import Data
from tierfit_backend.builder.edits import Edit
from tierfit_backend.builder.form import Draft
from tierfit_backend.builder.further import Further
from tierfit_backend.builder.history import History
from tierfit_backend.builder.plausible import likely_sets, name_for
from tierfit_backend.builder.review import review_draft

WEIGHTS = {"observation": "W_FSTUWT", "school": "W_SCHGRNRABWT"}
MATH, READ = ([f"PV{k}{subject}" for k in (1, 2, 3)] for subject in ("MATH", "READ"))
FORMULA = "PV1MATH ~ ESCS * sex + (1 | school)"
POOLED = {"formula": "m ~ ESCS * sex + (1 | school)", "plausible_values": {"m": MATH}}
SPECS = [
    Spec(formula=FORMULA, sampling_weights=WEIGHTS, weight_kind="total", weight_scaling="none"),
    Spec(**POOLED, variance="~ sex", ar1="ESCS", levels={"sex": ["girl", "boy"]}),
    Spec(formula=FORMULA, imputation=".imp", family="binomial", method="pql", reml=True),
    Spec(formula=FORMULA, family="ordinal", link="probit", method="agq", quadrature_points=5),
    Spec(formula=FORMULA, not_missing={"ESCS": [-9]}),
    Spec(formula=FORMULA, coding={"sex": "sum"}, errors="cr2", df="none"),
    Spec(formula=FORMULA, family="gamma", dispersion="~ sex", coding={"sex": [[-0.5], [0.5]]}),
]
ONE_COUNTRY = assessment(countries=["AUT"])


def data_of(table):
    profiles = {column.name: column for column in profile_columns(table)}
    return Data(table, profiles, describe_table(table).groupings).with_sets({})


@pytest.mark.parametrize("key", Spec.model_fields)
def test_every_key_of_a_specification_survives_the_builder(key):
    using = [spec for spec in SPECS if key in spec.model_dump(exclude_defaults=True)]
    assert using, f"Give one of SPECS a value for {key}"
    for spec in using:
        draft = Draft.model_validate_json(Draft.of(spec).as_json())
        assert draft.spec() == spec


def test_a_batch_survives_the_builder():
    spec = Spec(formula="y ~ ESCS", plausible_values={"r": READ}, levels={"CNT": ["b", "a"]})
    batch = BatchRequest(spec=spec, by="CNT", outcomes=["size", "r"])
    named = spec.model_copy(update={"formula": "size ~ ESCS"})
    assert Draft.of_batch(batch).batch() == batch.model_copy(update={"spec": named})


@pytest.mark.parametrize(
    ("pattern", "count", "name"),
    [
        ("PV{}MATH", 10, "MATH"),
        ("BSMMAT0{}", 5, "BSMMAT"),
        ("asrrea0{}", 5, "asrrea"),
        ("PVLIT{}", 10, "LIT"),
        ("math_pv{}", 2, "math"),
        ("pv{}", 5, "PV"),
        ("PV{}SCIE", 1, None),
        ("score{}", 4, None),
        ("ST011Q0{}", 5, None),
        ("BSBG0{}", 5, None),
        ("hpv{}", 3, None),
        ("W_FSTURWT{}", 80, None),
    ],
)
def test_only_columns_named_like_plausible_values_are_offered(pattern, count, name):
    columns = [pattern.format(k + 1) for k in range(count)]
    assert likely_sets(sorted(columns)) == ({name: columns} if name else {})


def test_a_set_hides_no_column():
    assert list(likely_sets(["MATH", *MATH])) == ["MATH_pooled"]
    assert name_for(["a1", "a2"], {"a", "a_pooled"}) == "a_pooled2"


@pytest.mark.parametrize(
    ("keys", "field", "words"),
    [
        ({"sampling_weights": WEIGHTS}, "weight-kind", "Answer this"),
        ({"sampling_weights": {"school": "W_FSTUWT"}}, "weights", "same for all rows"),
        ({"sampling_weights": {"school": "size"}, "method": "reml"}, "weights", "maximum lik"),
        ({"sampling_weights": {"school": "size"}, "variance": "sex"}, "variance", "combined"),
        (POOLED | {"sampling_weights": {"school": "ESCS"}, "by": "CNT"}, "weights", "negative"),
        ({"variance": "~ PV1MATH", "by": "CNT"}, "variance", "outcome's own"),
        ({"ar1": "size", "variance": "~ sex"}, "ar1", "one row a time"),
        ({"imputation": "sex"}, "imputation", "cannot use it"),
        ({"by": "sex"}, "each", "one value in each subgroup"),
        (POOLED | {"plausible_values": {"m": ["PV1MATH", "gone"]}}, "plausible", "gone"),
        ({"formula": "PV1MATH ~ gone", "variance": "~ sex", "by": "CNT"}, "formula", "gone"),
    ],
)
def test_a_problem_shows_beside_its_own_field(keys, field, words):
    draft = Draft(**{"formula": FORMULA} | keys)
    table = assessment() if draft.by else ONE_COUNTRY
    problems = review_draft(draft, data_of(table).with_sets(draft.plausible_values)).problems
    assert list(problems) == [field]
    assert words in problems[field]


def test_dates_are_offered_as_the_time_of_autocorrelated_residuals():
    table = repeated_measures()
    table["date"] = [f"{2000 + k % 900}-01-{wave + 1:02.0f}" for k, wave in enumerate(table.wave)]
    table["few"] = [f"2020-01-{wave + 1:02.0f}" for wave in table.wave]
    draft, data = Draft(formula="score ~ wave + (1 | person)", ar1="few"), data_of(table)
    review = review_draft(draft, data)
    controls = Controls(draft, review, data)
    offer = Further(draft, review.formula, controls, data).times()
    assert review.problems == {} and offer.likely == ["wave", "date"]
    assert "few" in offer.others and HOSTILE not in offer.others


def test_subgroups_take_their_column_out_of_the_groups_and_put_it_back():
    data = data_of(assessment())
    formula = "PV1MATH ~ center(ESCS, CNT:school) + (1 | CNT:school)"
    weights = {"CNT:school": "W_SCHGRNRABWT"}
    history = History(start=Draft(formula=formula, sampling_weights=weights))
    for by, group in (("CNT", "school"), ("", "CNT:school")):
        history = history.after(Edit(op="by", value=by), data)
        draft = history.draft(data)
        assert draft.formula == formula.replace("CNT:school", group)
        assert list(draft.sampling_weights) == [group]
        assert review_draft(draft, data).problems == {}


@pytest.mark.parametrize("keys", [{"imputation": ".imp"}, {"by": "CNT"}])
def test_a_quick_review_agrees_with_the_full_one_where_a_column_splits_the_table(keys):
    if "by" in keys:
        table, keys = assessment(1500), keys | {"plausible_values": {"PV1MATH": READ}}
    else:
        table = stacked(assessment(1100, countries=["AUT"]), "size")
    draft = Draft(formula="PV1MATH ~ ESCS * size + (1 | school)", **keys)
    draft.sampling_weights, draft.weight_kind = WEIGHTS, "total"
    data = data_of(table).with_sets(draft.plausible_values)
    quick, full = review_draft(draft, data, quick=True), review_draft(draft, data)
    assert quick.provisional and quick.problems == full.problems == {}
    assert quick.varying == full.varying == {("school",): {"ESCS"}}
    assert quick.advice == full.advice != []


@pytest.fixture(scope="module")
def web(local):
    with httpx.Client(base_url=local.url, headers={"origin": local.url}, trust_env=False) as client:
        client.timeout = 120
        yield client


CASES = {
    "weights": (ONE_COUNTRY, SPECS[0].model_dump()),
    "weighted values": (ONE_COUNTRY, POOLED | {"sampling_weights": WEIGHTS}),
    "weighted logit": (
        ONE_COUNTRY,
        {"formula": "sex ~ ESCS + (1 | school)", "family": "binomial", "sampling_weights": WEIGHTS},
    ),
    "imputations": (stacked(ONE_COUNTRY, "ESCS"), {"formula": FORMULA, "imputation": ".imp"}),
    "residuals": (
        repeated_measures().rename(columns={HOSTILE: "arm"}),
        {"formula": "score ~ wave * arm + (1 | person)", "variance": "~ arm", "ar1": "wave"},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_all_that_a_fits_pages_offer_works(local, web, case):
    table, spec = CASES[case]
    fit = local.fit(local.upload(as_csv(table)), spec)
    base, pages = f"/fits/{fit['id']}", {}
    waiting = {base}
    while waiting:
        answer = web.get(address := waiting.pop())
        assert answer.status_code == 200, (address, answer.text)
        pages[address] = answer.text
        links = rf'(?:href|formaction|src)="((?:/api/v1)?/(?:fits|jobs)/{fit["id"]}[^"?]*)"'
        waiting |= set(re.findall(links, answer.text)) - pages.keys()
    offered = {address.rpartition("/")[2] for address in pages if "/analyses/" in address}
    assert "type3_tests" in offered and not offered & {"study", "profile_intervals"}
    assert ("bootstrap" in offered) == (not Spec(**spec).pooled)
    assert ("kenward_roger" in pages[f"{base}/analyses/contrasts"]) == (case == "imputations")
    assert "Profile intervals" in pages[base].partition("ruled-out")[2]
    assert "not offered for a model with" in web.get(f"{base}/analyses/study").text
    for name in offered - {"comparison"}:
        form = {"replicates": 10} if name == "bootstrap" else {}
        answer = web.post(f"{base}/analyses/{name}", data=form)
        assert answer.status_code == 303, (name, answer.text)
        job = local.job({"id": answer.headers["location"].rpartition("=")[2]}, wait=120)
        assert job["status"] == "succeeded", (name, job["error"])
        assert web.get(answer.headers["location"]).status_code == 200
    page = web.get(f"/datasets/{fit['dataset_id']}/model", params={"from": fit["id"]}).text
    draft = json.loads(html.unescape(re.search(r'name="draft" value="(.*?)"', page)[1]))
    assert Draft(**draft).spec() == Spec(**spec)
