"""What particular edits of the builder do, say, and give back."""

import numpy as np
import pandas as pd
import pytest
from builder_models import MOODS, PUPILS, Page, data_of

from tierfit.errors import InputError
from tierfit.model.spec import Spec
from tierfit_backend.builder.edits import Edit
from tierfit_backend.builder.form import Draft
from tierfit_backend.builder.history import MAX_EDITS, History
from tierfit_backend.builder.review import review_draft

RICH = "score~ses*sector + sex + (ses || land:school)"
COUNTED = {"formula": "hits ~ ses + offset(log(tries)) + (1 | rater)", "family": "poisson"}


def test_subgroups_that_cut_across_the_groups_leave_them_as_they_were():
    first = Page.open(formula="score ~ ses + (1 | rater)")
    split = first.use("by", value="sex")
    assert (split.draft.formula, split.said) == (first.draft.formula, "")
    merged = split.use("predictor", "wave").use("by")
    assert merged.draft == Draft(formula="score ~ ses + wave + (1 | rater)")


def test_subgroups_say_which_terms_they_take_and_give_them_back_in_their_present_form():
    split = Page.open(formula=RICH).use("by", value="sector")
    assert split.said == (
        "That also took out the predictor sector and the interaction ses × sector."
    )
    centred = split.use("coding", "ses", term=["ses"], value="center(ses)")
    assert centred.use("by").draft.formula == (
        "score ~ center(ses) + sector + sex + center(ses):sector + (1 + center(ses) || land:school)"
    )


def test_what_is_chosen_within_subgroups_follows_its_group_out_of_them():
    split = Page.open(formula="score ~ ses + (1 | land/school)").use("by", value="land")
    assert split.said == (
        "That also changed the grouping from land:school to school. It took out the grouping land."
    )
    page = split.use("coding", "ses", term=["ses"], value="center(ses, school)")
    page = page.use("slope", "school", term=["center(ses, school)"])
    page = page.use("weight", "school", value="school_wt").use("by")
    assert page.draft.formula == (
        "score ~ center(ses, land:school) + (1 | land)"
        " + (1 + center(ses, land:school) | land:school)"
    )
    assert page.draft.sampling_weights == {"land:school": "school_wt"}


@pytest.mark.parametrize(("answer", "group"), [("nested", "land:school"), ("crossed", "school")])
def test_a_reopened_batch_asks_before_it_merges_groups_whose_labels_recur(answer, group):
    page = Page.open(formula="score ~ ses + (1 | school) + (1 | pupil)", by="land").use("by")
    assert page.draft.formula == "score ~ ses + (1 | school) + (1 | pupil)"
    assert page.draft.merged == {"school": "land"} and list(page.review.problems) == ["merged"]
    page = page.use("merged", "school", value=answer)
    assert page.draft.formula == f"score ~ ses + (1 | {group}) + (1 | pupil)"
    assert page.review.problems == {}


@pytest.mark.parametrize(
    "effects", ["0 + sex ||", "0 + poly(ses, 2) ||", "0 + factor(wave) ||", "0 + ses:sex ||"]
)
def test_uncorrelated_effects_stay_so_when_a_predictor_is_ticked(effects):
    page = Page.open(formula=f"score ~ sex + ({effects} rater)").use("predictor", "hits")
    assert (page.draft.formula, page.said) == (f"score ~ sex + hits + ({effects} rater)", "")
    correlations = page.controls[Edit(op="correlated", columns=["rater"]).control]
    assert [edit.on for edit, is_chosen in correlations if is_chosen] == [False]


def test_another_count_keeps_the_family_and_the_exposure():
    first = Page.open(**COUNTED)
    other = first.use("outcome", "misses")
    assert other.draft == Draft(
        **COUNTED | {"formula": COUNTED["formula"].replace("hits", "misses")}
    )
    assert other.said == ""
    assert first.use("outcome", "tries").said == "That also took out the exposure log(tries)."


def test_another_count_of_successes_keeps_the_trials():
    page = Page.open(formula="cbind(hits, tries - hits) ~ ses", family="binomial")
    assert page.use("outcome", "misses").draft.formula == "cbind(misses, tries - misses) ~ ses"
    assert page.use("outcome", "passed").draft.formula == "cbind(passed, tries - passed) ~ ses"


def test_an_earlier_outcome_comes_back_with_its_family_order_and_link():
    keys = {"family": "ordinal", "link": "probit", "levels": {"mood": MOODS}}
    page = Page.open(formula="mood ~ ses", **keys).use("outcome", "score")
    assert page.said == (
        "That also changed the kind of outcome from “Ordered categories (ordinal)” to "
        "“Continuous (gaussian)”. It took out the order of mood (low, medium, high) and the link "
        "“probit”."
    )
    page = page.use("predictor", "sex").use("family", value="poisson").use("outcome", "mood")
    assert page.draft.spec() == Spec(formula="mood ~ ses + sex", **keys)


def test_a_family_that_was_only_suggested_follows_the_outcome():
    page = Page.open().use("outcome", "score").use("predictor", "sex")
    assert page.use("outcome", "wave").draft.family == "ordinal"
    assert Page.open(page.draft).use("outcome", "wave").draft.family == "gaussian"


def test_a_predictors_reference_is_not_taken_for_an_outcomes_order():
    page = Page.open(formula="mood ~ hope", family="ordinal", levels={"mood": MOODS})
    page = page.use("reference", "hope", value="medium").use("outcome", "hope")
    assert list(page.review.problems) == ["order"]


def test_a_reference_says_so_when_it_makes_categories_of_a_slope():
    page = Page.open(formula="score ~ factor(wave) + (1 + wave | pupil)")
    said = page.use("reference", "wave", value="2").said
    assert said == "That also brought in categories for every use of wave."


@pytest.mark.parametrize(
    "keys",
    [
        {"formula": RICH, "variance": "ses*sex", "ar1": "wave", "outcomes": ["draw2", "draw1"]},
        {"formula": "log(score) ~ ses", "sampling_weights": {"observation": "row_wt"}},
        {"formula": "cbind(hits, misses) ~ ses*sex", "family": "binomial", "link": "cloglog"},
        COUNTED | {"method": "pql", "reml": True},
    ],
)
def test_passing_through_every_outcome_and_family_leaves_no_trace(keys):
    first = page = Page.open(**keys)
    for op in ("outcome", "family"):
        options = first.controls[Edit(op=op).control]
        for edit, _ in sorted(options, key=lambda option: option[1]):
            page = page.use(edit)
        assert page.history == first.history


def test_terms_return_in_whatever_order_their_columns_are_ticked_again():
    first = page = Page.open(formula=RICH)
    for on in (False, True):
        page = page.use("predictor", "ses", on=on).use("predictor", "sector", on=on)
    assert page.draft == first.draft


@pytest.mark.parametrize(
    "keys",
    [
        {"formula": "I(score - ses) ~ ses"},
        {"formula": "cbind(hits, tries - hits) ~ tries", "family": "binomial"},
        {"formula": "cbind(hits, misses) ~ ses"},
        {"formula": "score ~ ses + offset(row_wt)"},
        {"formula": "score ~ wave + (1 | wave)"},
        {"formula": "score ~ land + (1 | land:school)", "by": "land"},
        {"formula": "hits ~ ses + (1 | rater)", "family": "poisson", "quadrature_points": 7},
    ],
)
def test_an_unusual_model_stays_as_it_was_written(keys):
    page = Page.open(**keys).use("predictor", "sex")
    assert page.said == ""
    assert page.draft == Draft(**keys | {"formula": page.draft.formula})
    assert page.draft.formula.replace(" + sex", "") == keys["formula"]


def test_a_history_that_does_not_lead_to_the_draft_is_dropped():
    history = Page.open(formula=RICH).use("by", value="sex").history
    changed = Draft(formula="hits ~ ses")
    assert History.leading_to(changed, history, PUPILS) == History(start=changed)


def test_a_long_history_starts_again_from_the_present_model():
    ticks = [Edit(op="predictor", columns=[name]) for name in ("sex", "wave")] * (MAX_EDITS // 2)
    page = Page(History(start=Draft(formula="score ~ ses"), edits=ticks)).use("group", "rater")
    assert len(page.history.edits) == 1
    assert page.draft.formula == "score ~ ses + sex + wave + (1 | rater)"


@pytest.mark.parametrize(
    ("formula", "keys"),
    [
        ("score ~ ses +", {"op": "outcome", "columns": ["hits"]}),
        ("score ~ ses", {"op": "outcome", "columns": ["gone"]}),
        ("score ~ ses", {"op": "family", "value": "normal"}),
        ("score ~ ses", {"op": "trials", "value": "cbind("}),
        ("score ~ ses", {"op": "slope"}),
    ],
)
def test_an_impossible_edit_is_refused(formula, keys):
    with pytest.raises(InputError):
        Page.open(formula=formula).use(Edit(**keys))


def test_subgroups_of_one_weighted_row_are_refused_in_words():
    page = Page.open(formula="hits ~ (1 | rater)", sampling_weights={"rater": "row_wt"}, by="score")
    assert page.review.problems["each"].startswith("None of the models can be fitted.")


@pytest.mark.parametrize("groups", [3, 30_000])
def test_a_quick_review_finds_what_varies_though_a_groups_rows_lie_far_apart(groups):
    random, g = np.random.default_rng(1), np.arange(60_000) % groups
    x, k = random.normal(size=g.size), random.poisson(5, g.size)
    data = data_of(pd.DataFrame({"g": g, "k": k, "x": x, "w": x[g]}))
    draft = Draft(formula="k ~ center(x, g) * w + mean(x, g) + (1 | g)")
    quick, full = review_draft(draft, data, quick=True), review_draft(draft, data)
    assert (quick.provisional, full.provisional) == (True, False)
    assert quick.varying == full.varying == {("g",): {"center(x, g)"}}
    assert quick.advice == full.advice != []
