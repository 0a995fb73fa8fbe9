"""One edit changes one thing, says what it takes with it, and can be taken back: by keyboard."""

import json
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
from builder_steps import box, send, settle
from page_steps import assert_usable, press
from playwright.sync_api import expect

from tierfit.families import FAMILIES

pytestmark = pytest.mark.needs("chromium")

CROSS_LEVEL = "score~ses*sector + (ses || school)"
MOODS = ["low", "medium", "high"]


@pytest.fixture(scope="module")
def dataset(local):
    random, school = np.random.default_rng(5), np.arange(240) // 12
    columns = {
        "score": random.normal(size=240).round(3),
        "ses": random.normal(size=240).round(3),
        "sector": np.where(school % 2, "public", "private"),
        "sex": random.choice(["boy", "girl"], 240),
        "cases": random.poisson(3, 240),
        "healthy": random.poisson(15, 240),
        "days": random.integers(5, 30, 240),
        "mood": random.choice(MOODS, 240),
        "school": school,
    }
    return local.upload(pd.DataFrame(columns).to_csv(index=False).encode())


@pytest.fixture
def start(page, dataset):
    def open_draft(**draft):
        page.goto(f"/datasets/{dataset['id']}/model?{urlencode({'draft': json.dumps(draft)})}")
        return draft

    return open_draft


def draft_in(page):
    settle(page)
    return json.loads(page.locator("#draft").input_value())


def keys(page, *names, wait=True):
    for name in names:
        page.keyboard.press(name)
        if wait:
            settle(page)


def said(page):
    return page.locator("#side-effects")


def test_subgroups_and_then_none_give_the_first_model_back(page, start):
    first = start(formula=CROSS_LEVEL)
    press(page, "Fit for each subgroup or outcome")
    press(page, "One fit for each value of", "ArrowDown")
    assert draft_in(page) == {"formula": "score ~ ses + (1 + ses || school)", "by": "sector"}
    expect(said(page)).to_have_text(
        "That also took out the predictor sector and the interaction ses × sector."
    )
    assert_usable(page)
    keys(page, "ArrowDown")
    assert draft_in(page) == first | {"by": "sex"}
    keys(page, "Home")
    assert draft_in(page) == first
    expect(page.locator("#sample")).to_contain_text("20 groups of school")


def test_a_reopened_batch_asks_what_its_groups_are_without_the_subgroups(page, start):
    start(formula="score ~ ses + (1 | school)", by="sex")
    press(page, "One fit for each value of", "Home")
    press(page, "Fit model")
    expect(page.locator("#merged-problem p")).to_be_focused()
    assert_usable(page)
    page.get_by_role("radio", name="Crossed:").click()
    assert draft_in(page) == {"formula": "score ~ ses + (1 | school)"}


@pytest.mark.parametrize("slope", ["sex", "poly(days, 2)"])
def test_a_reopened_models_effects_stay_uncorrelated(page, local, dataset, slope):
    fit = local.fit(dataset, {"formula": f"score ~ {slope} + (0 + {slope} || school)"})
    page.goto(f"/datasets/{dataset['id']}/model?from={fit['id']}")
    box(page.locator("#candidates"), "ses").press("Space")
    assert draft_in(page) == {"formula": f"score ~ {slope} + ses + (0 + {slope} || school)"}
    expect(page.get_by_label("Estimate their correlations")).not_to_be_checked()
    keys(page, "Space")
    assert local.read({"id": send(page)})["spec"] == fit["spec"]


def test_another_count_keeps_its_exposure_and_an_earlier_outcome_its_order(page, start):
    first = start(formula="cases ~ ses + offset(log(days)) + (1 | school)", family="poisson")
    press(page, "cases", "ArrowDown")
    assert draft_in(page) == first | {"formula": first["formula"].replace("cases", "healthy")}
    expect(said(page)).to_be_empty()
    keys(page, "ArrowDown")
    expect(said(page)).to_have_text("That also took out the exposure log(days).")
    keys(page, "ArrowUp", "ArrowUp")
    assert draft_in(page) == first

    first = start(formula="mood ~ ses", family="ordinal", link="probit", levels={"mood": MOODS})
    press(page, "mood", "ArrowUp")
    expect(said(page)).to_contain_text("the link “probit”")
    keys(page, "ArrowDown")
    assert draft_in(page) == first
    press(page, "Kind of outcome", "Home")
    keys(page, "End", *["ArrowUp"] * [*reversed(FAMILIES)].index("ordinal"))
    assert draft_in(page) == first


@pytest.mark.parametrize("wait", [True, False], ids=["slowly", "quickly"])
def test_arrow_keys_delete_no_predictor_that_they_pass(page, start, wait):
    first = start(formula=CROSS_LEVEL)
    press(page, "score", "ArrowDown")
    keys(page, *["ArrowDown"] * 3, wait=wait)
    assert draft_in(page) == {"formula": "cases ~ ses + sector + ses:sector + (1 + ses || school)"}
    keys(page, *["ArrowUp"] * 4, wait=wait)
    assert draft_in(page) == first
    press(page, "Form of ses", "ArrowDown")
    keys(page, "End", "ArrowUp", "Home", "ArrowDown", "ArrowUp", wait=wait)
    assert draft_in(page) == first


def test_undo_goes_back_one_change_at_a_time_even_after_a_reload(page, start):
    first = start(formula=CROSS_LEVEL, variance="~ ses")
    undo = page.get_by_role("button", name="Undo")
    expect(undo).to_be_disabled()
    box(page.locator("#candidates"), "ses").press("Space")
    expect(said(page)).to_have_text(
        "That also took out the interaction ses × sector, the random slope of ses over school and "
        "the choice of uncorrelated effects over school."
    )
    unticked = draft_in(page)
    for text in ("cases ~", "cases ~ days"):
        page.get_by_label("Formula", exact=True).fill(text)
        settle(page)
    page.reload()
    press(page, "Undo")
    assert draft_in(page) == unticked
    expect(undo).to_be_focused()
    keys(page, "Control+z")
    assert draft_in(page) == first
    expect(undo).to_be_disabled()


def test_what_gave_way_returns_after_a_fit_and_back(page, start):
    first = start(formula=CROSS_LEVEL)
    box(page.locator("#outcomes"), "ses").click()
    send(page)
    page.go_back()
    box(page.locator("#outcomes"), "score").click()
    assert draft_in(page) == first
    box(page.locator("#products"), "ses × sector").dblclick()
    assert draft_in(page) == first
