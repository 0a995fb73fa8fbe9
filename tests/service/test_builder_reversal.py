"""Any edit of any model changes only what it names or announces, and can be taken back."""

import re
from random import Random

import pytest
from builder_models import Page, generated_draft

from tierfit.families import FAMILIES
from tierfit.model.formula import read_formula
from tierfit.model.formula.expansion import read_right_side
from tierfit.model.formula.syntax import parse_right_side
from tierfit_backend.builder.edits import EDITS, Edit

MODELS, STEPS = 60, 7
ONE_SIDED = ("variance", "dispersion")
BY_FAMILY = {"link", "method", "quadrature_points", "reml", "exposure", "trials", "levels"}
OF_TESTS = {"errors", "df"}
BY_FAMILY |= {"variance", "ar1", "dispersion"} | OF_TESTS
OF_WEIGHTS = {"weight_kind", "weight_scaling"}
OF_CATEGORIES = {"levels", "contrasts"}
# What an edit may take beside the parts that hold its own column. No other takes anything.
MAY_TAKE = {
    "outcome": BY_FAMILY | {"family", "outcomes"},
    "family": BY_FAMILY,
    "trials": {"outcomes", "levels"},
    "method": {"quadrature_points", "reml"} | OF_TESTS,
    "errors": {"df"},
    "order": {"outcomes"},
    "reference": {"outcomes"},
    **dict.fromkeys(("predictor", "variable", "coding", "group", "by", "imputation"), frozenset()),
    **dict.fromkeys(("nesting", "merged", "set", "slope"), frozenset()),
    **dict.fromkeys(("weight", "variance", "ar1"), OF_TESTS),
}
# How the page speaks of the kinds of part that have no column to be known by.
WORDS = {
    "family": "kind of outcome",
    "quadrature_points": "quadrature points",
    "reml": "REML",
    "errors": "standard errors",
    "df": "degrees of freedom",
    "weight_kind": "kind of weights",
    "weight_scaling": "scaling",
    "uncorrelated": "uncorrelated",
    "slope": "random slope",
    "group": "grouping",
    **{kind: kind for kind in ("link", "method", "exposure", "trials", "weight", *ONE_SIDED)},
}


def columns_of(*nodes):
    return frozenset(name for node in nodes for name in node.columns())


def facts(draft):
    """The model as the library reads it: a kind, its columns and a value for each thing in it."""
    formula, keys = read_formula(draft.formula), draft.keys_in_use() | {"by": draft.by}
    outcome = formula.outcome
    successes = outcome.operands[0] if outcome.calls("cbind") else outcome
    known = {("outcome", columns_of(successes), successes.text)}
    if outcome.calls("cbind"):
        trials = outcome.operands[1].text.removesuffix(f" - {successes.text}")
        known.add(("trials", columns_of(outcome) - columns_of(successes), trials))

    def add_terms(kind, side, group=()):
        for term in side.terms:
            texts = frozenset(node.text for node in term)
            known.add((kind, columns_of(*term) | set(group), (group, texts)))

    add_terms("term", formula.fixed)
    known.add(("intercept", frozenset(), formula.fixed.intercept))
    known |= {("exposure", columns_of(node), node.text) for node in formula.offsets}
    for part in formula.random:
        group = part.columns
        known.add(("group", frozenset(group), (group, part.effects[0][0].intercept)))
        for side, correlated in part.effects:
            add_terms("slope", side, group)
            if side.terms and not correlated:
                known.add(("uncorrelated", frozenset(group), group))
    for key in ONE_SIDED:
        if one_sided := keys.pop(key):
            add_terms(key, read_right_side(parse_right_side(one_sided.lstrip("~"))).fixed)
    for level, column in keys.pop("sampling_weights").items():
        known.add(("weight", frozenset([column, *level.split(":")]), (level, column)))
    known |= {
        ("levels", frozenset([name]), (*order,)) for name, order in keys.pop("levels").items()
    }
    known |= {("contrasts", frozenset([name]), how) for name, how in keys.pop("coding").items()}
    known |= {("outcomes", frozenset([name]), name) for name in draft.outcomes}
    del keys["formula"], keys["plausible_values"]
    usual = {"link": FAMILIES[draft.family].links[0], "method": "auto", "weight_scaling": "size"}
    usual |= {"weight_kind": "conditional", "errors": "auto", "df": "auto"}
    for key, value in keys.items():
        if value and value != usual.get(key):
            named = frozenset([value] if key in ("by", "imputation", "ar1") else [])
            known.add((key, named, str(value)))
    return known


def is_named(fact, edit):
    kind, columns, value = fact
    if edit.op in ("term", "variable", "slope", *ONE_SIDED) and kind in ("term", edit.op):
        spelt = {x if x in edit.term else re.sub(r"\[\d+\]$", "", x) for x in value[1]}
        is_the_term = spelt == edit.control.term
        return is_the_term and kind == edit.op.replace("variable", "term")
    if edit.op == "coding":
        return kind in ("term", "slope") and edit.column in columns
    if kind == "levels":
        return edit.op in ("order", "reference", "predictor", "outcomes") and columns == {
            edit.column
        }
    if kind == "contrasts":
        return edit.op in ("contrasts", "predictor") and columns == {edit.column}
    if edit.op == "predictor":
        return kind == "term" and edit.column in columns and len(value[1]) == 1
    if edit.op in ("group", "nesting", "merged"):
        return kind == "group" and value[0][-1] == edit.column
    if edit.op in ("weight", "outcomes"):
        return kind == edit.op and edit.column in (value, value[0])
    return kind == {"correlated": "uncorrelated"}.get(edit.op, edit.op)


def assert_announced(before, edit, after):
    old, new = facts(before.draft), facts(after.draft)
    unnamed = {fact for fact in old ^ new if not is_named(fact, edit)}
    # These name only some of their column's terms, or all of their group's.
    if edit.op not in ("coding", "predictor", "reference", "nesting", "merged"):
        assert bool(after.said) == bool(unnamed)
    # A group that gains or loses a column keeps all that belongs to it.
    regrouped = set(re.findall(r"grouping from (\S+) to ([\w:]+)", after.said))
    regrouped = {name for pair in regrouped for group in pair for name in group.split(":")}
    regrouped |= set(edit.columns) if edit.op in ("nesting", "merged") else set()
    for kind, columns, _ in unnamed:
        if not regrouped & columns:
            assert WORDS.get(kind, "") in after.said
            assert kind == "weight" or all(name in after.said for name in columns)


def assert_takes_only_what_it_must(before, edit, after):
    lost = {fact for fact in facts(before.draft) - facts(after.draft) if not is_named(fact, edit)}
    if edit.op not in MAY_TAKE:
        assert not lost or (edit.op == "term" and {fact[0] for fact in lost} <= OF_CATEGORIES)
        return
    about = {*edit.columns, *re.findall(r"home pay|\w+", " ".join([edit.value, *edit.term]))}
    about |= (
        {before.draft.by, before.draft.imputation} if edit.op in ("by", "imputation") else set()
    )
    # Subgroups that leave give their column back to the groups, and a group takes its own along.
    for kind, columns, _ in facts(before.draft) ^ facts(after.draft):
        if kind in ("group", "slope", "trials") and columns & about:
            about |= columns
    for kind, columns, _ in lost:
        assert kind in MAY_TAKE[edit.op] | OF_WEIGHTS | OF_CATEGORIES or columns & about


def pick(random, page, ops=EDITS, unused=frozenset()):
    """An edit of a random kind, if possible an `unused` one, and the one that takes it back."""
    offers = {}
    for edits in page.controls.values():
        chosen = [edit for edit, is_chosen in edits if is_chosen]
        for edit, is_chosen in edits:
            if edit.op in ops and not is_chosen and edit not in chosen:
                offers.setdefault(edit.op, []).append((edit, chosen[0] if chosen else None))
    return random.choice(offers[random.choice(sorted(unused & set(offers) or offers))])


def reversal(edit, earlier):
    if earlier and edit.op == "coding":
        return earlier.model_copy(update={"term": (edit.value,)})
    is_added = edit.op in ("group", *ONE_SIDED) or (edit.op == "term" and len(edit.term) > 1)
    if earlier is None and is_added:
        return edit.model_copy(update={"on": False})
    return earlier


def choice(edit):
    return edit.column if edit.op == "outcome" else (edit.value, edit.on)


def walks():
    unused = set(EDITS)
    for seed in range(MODELS):
        random = Random(seed)
        page = Page.open(generated_draft(random))
        for _ in range(STEPS):
            edit, earlier = pick(random, page, unused=unused)
            unused.discard(edit.op)
            after = page.use(edit)
            yield page, edit, reversal(edit, earlier), after
            page = after


@pytest.fixture(scope="module")
def steps():
    return list(walks())


def test_the_walks_use_every_kind_of_edit_on_every_family(steps):
    assert {edit.op for _, edit, _, _ in steps} == set(EDITS)
    assert {before.draft.family for before, *_ in steps} == set(FAMILIES)


def test_an_edit_changes_only_what_it_names_or_announces(steps):
    for before, edit, _, after in steps:
        assert_announced(before, edit, after)
        assert_takes_only_what_it_must(before, edit, after)


def test_a_control_shows_what_was_chosen_and_still_offers_what_it_showed(steps):
    for _, edit, back, after in steps:
        if back is None or edit.op in ("order", "nesting"):
            continue
        offered = [(choice(e), is_chosen) for e, is_chosen in after.controls[back.control]]
        # What came from a list of further columns goes back to that list.
        assert (choice(edit), True) in offered or offered == [(choice(back), False)]
        assert (choice(back), False) in offered


def test_putting_a_control_back_gives_the_earlier_model_letter_for_letter(steps):
    for before, _, back, after in steps:
        if back:
            assert after.use(back).draft == before.draft


def test_a_change_of_mind_leaves_no_trace_though_other_edits_came_between():
    lossy = ("outcome", "family", "by", "imputation", "predictor", "group", "trials", "coding")
    for seed in range(MODELS):
        random = Random(-seed)
        first = Page.open(generated_draft(random))
        edit, earlier = pick(random, first, lossy)
        between = Edit(op="term", term=("PV2MATH",))
        assert (back := reversal(edit, earlier))
        expected = first.use(between).draft
        assert first.use(edit).use(between).use(back).draft.batch() == expected.batch()
        assert first.use(edit).use(between).use(back).draft.spec() == expected.spec()
