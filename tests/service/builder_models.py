"""A table with every kind of column, models of it, and the controls that the builder offers."""

import json
from dataclasses import dataclass
from functools import cached_property
from html.parser import HTMLParser
from itertools import combinations

import numpy as np
import pandas as pd

from tierfit.families import FAMILIES
from tierfit.tables.overview import describe_table
from tierfit.tables.profile import profile_columns
from tierfit_backend.builder.controls import Controls
from tierfit_backend.builder.data import Data
from tierfit_backend.builder.edits import Edit
from tierfit_backend.builder.form import CHOICES, Draft
from tierfit_backend.builder.further import Further
from tierfit_backend.builder.history import History
from tierfit_backend.builder.plausible import likely_sets
from tierfit_backend.builder.review import review_draft
from tierfit_backend.builder.side_effects import side_effects
from tierfit_backend.web.templates import _environment

MOODS = ["low", "medium", "high"]


def pupils():
    """Three lands, which each number their six schools from 1, crossed with ten raters."""
    random, row = np.random.default_rng(2), np.arange(360)
    school, tries = row // 20, random.integers(20, 40, row.size)
    measured = ("score", "ses", "home pay", "PV1MATH", "PV2MATH", "draw1", "draw2")
    columns = {name: random.uniform(1, 9, row.size).round(3) for name in measured}
    return pd.DataFrame(
        columns
        | {
            "land": np.array(["north", "south", "west"])[school // 6],
            "school": school % 6 + 1,
            "pupil": row // 4,
            "rater": random.integers(1, 11, row.size),
            "wave": row % 4,
            "sector": np.where(school % 2, "public", "private"),
            "sex": random.choice(["boy", "girl"], row.size),
            "passed": random.integers(0, 2, row.size),
            "mood": random.choice(MOODS, row.size),
            "hope": random.choice(MOODS, row.size),
            "hits": random.poisson(3, row.size),
            "misses": random.binomial(tries, 0.5),
            "tries": tries,
            "row_wt": random.uniform(1, 3, row.size).round(2),
            "school_wt": random.uniform(1, 3, 18).round(2)[school],
        }
    )


def data_of(table):
    profiles = {column.name: column for column in profile_columns(table)}
    return Data(table, profiles, describe_table(table).groupings)


PUPILS = data_of(pupils())
_OUTCOMES = {
    "gaussian": ["score", "log(score)", "MATH", "drawn"],
    "binomial": ["passed", "cbind(hits, tries - hits)", "cbind(hits, misses)"],
    "ordinal": ["mood"],
    "multinomial": ["mood"],
    "poisson": ["hits"],
    "negative_binomial": ["hits"],
    "gamma": ["score"],
}
_FIXED = [
    "1",
    "ses*sector + sex",
    "0 + sex + sex:ses",
    "(ses+sex+wave)^2 - ses:wave",
    "sector/ses + log(`home pay`)",
    "poly(ses, degree = 2) * sex",
    "poly(ses, 3)[2] + ns(`home pay`, 4)",
    "center(ses, {g}) * sector + mean(ses, {g}) + I(center(ses, {g})^2)",
    "as.factor(wave) + scale(ses) + hope - 1",
]
_RANDOM = [
    "(1|{g})",
    "(ses || {g})",
    "(0 + sex || {g})",
    "(0 + poly(ses, 2) || {g})",
    "(0 + factor(wave) | {g})",
    "(0 + ses | {g}) + (1 | {g})",
    "(1 + ses * sex | {g}) + (1 | rater)",
    "(1 + wave || {g}/pupil)",
]


def generated_draft(random):
    """Any family, with a formula as people spell it and some of the further keys."""
    family = random.choice(list(FAMILIES))
    outcome, by = random.choice(_OUTCOMES[family]), random.choice([None, None, None, "land"])
    group = "school" if by else "land:school"
    terms = [random.choice(_FIXED), random.choice(_RANDOM)]
    terms += ["(1 | land)"] if not by and random.random() < 0.2 else []
    if random.random() < (0.7 if FAMILIES[family].is_count else 0.1):
        terms.insert(1, random.choice(["offset(log(tries))", "offset(row_wt) + offset(log(ses))"]))
    formula = f"{outcome}~{' + '.join(terms).format(g=group)}"
    draft = Draft(
        formula=formula, family=family, by=by, method=random.choice(FAMILIES[family].methods)
    )
    draft.link = random.choice([None, *FAMILIES[family].links])
    if family != "gaussian" and draft.method in ("auto", "agq"):
        draft.quadrature_points = random.choice([None, 5])
    draft.reml = random.choice([None, True]) if draft.method in ("mql", "pql") else None
    orders = {"sex": ["girl", "boy"], "hope": ["medium", "low", "high"], "passed": ["1", "0"]}
    draft.levels = {name: order for name, order in orders.items() if name in formula}
    draft.levels |= {"mood": MOODS} if outcome == "mood" else {}
    draft.plausible_values = {"drawn": ["draw1", "draw2"]} if outcome == "drawn" else {}
    draft.df = random.choice(["auto", "none"])
    draft.errors = random.choice(["auto", "model"])
    if random.random() < 0.4 and draft.method in ("auto", "ml", "laplace", "agq"):
        draft.sampling_weights = {"observation": "row_wt", group: "school_wt"}
        draft.weight_kind, draft.weight_scaling = "total", random.choice(["size", "none"])
    elif family == "gaussian" and draft.method != "em":
        draft.variance = random.choice([None, "sex*ses", "~ sector"])
        draft.ar1 = random.choice([None, "wave"])
    if FAMILIES[family].has_dispersion:
        draft.dispersion = random.choice([None, "sex*ses", "~ sector"])
    if outcome in ("score", "hits") and random.random() < 0.3:
        draft.outcomes = ["misses", "draw1"] if outcome == "score" else ["misses"]
    return draft


class _Controls(HTMLParser):
    """Each visible control's edits as the script makes them, with whether each stands chosen."""

    def __init__(self):
        super().__init__()
        self.controls, self._list, self._scratch, self._hidden = {}, None, [], []

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        edit = json.loads(given.get("data-edit", "null"))
        if tag == "div":
            self._hidden.append("hidden" in given)
        if tag == "select":
            self._list = None if any(self._hidden) else edit
            self._scratch += [[]] if "data-scratch" in given else []
        elif tag == "option" and self._list:
            self._add(self._list | {"value": given["value"]}, "selected" in given)
        elif tag == "option" and self._scratch:
            self._scratch[-1].append(given["value"])
        elif edit and not any(self._hidden) and "disabled" not in given:
            self._add_input(edit, given)

    def handle_endtag(self, tag):
        if tag == "div":
            self._hidden.pop()
        if tag == "select" and self._list:
            options = self.controls[Edit(**self._list).control]
            if not any(is_chosen for _, is_chosen in options):
                options[0] = (options[0][0], True)
            self._list = None

    def _add_input(self, edit, given):
        if given["type"] == "checkbox":
            for on in (True, False):
                self._add(edit | {"on": on}, on == ("checked" in given))
        elif given["type"] == "number":
            for value in sorted({given["value"], "", "3", "5"}):
                self._add(edit | {"value": value}, value == given["value"])
        elif given.get("data-takes") == "columns":
            for name in self._scratch[-1]:
                self._add(edit | {"columns": [name]}, False)
        elif given.get("data-takes") == "term":
            for pair in combinations(self._scratch[-1], 2):
                self._add(edit | {"term": [json.loads(text)[0] for text in pair]}, False)
        else:
            self._add(edit, "checked" in given)

    def _add(self, keys, is_chosen):
        edit = Edit(**keys)
        self.controls.setdefault(edit.control, []).append((edit, is_chosen))


@dataclass
class Page:
    """The builder after some edits, and what it `said` of the last one."""

    history: History
    said: str = ""
    data: Data = PUPILS

    @classmethod
    def open(cls, draft=None, data=PUPILS, **keys):
        return cls(History.leading_to(draft or Draft(**keys), None, data), data=data)

    @cached_property
    def draft(self):
        return self.history.draft(self.data)

    def use(self, edit, *columns, **keys):
        """Return the page after an edit, which is given whole or by its `op` and keys."""
        if isinstance(edit, str):
            edit = Edit(op=edit, columns=columns or ("",), **keys)
        sent = History.model_validate_json(self.history.model_dump_json(exclude_defaults=True))
        history = History.leading_to(self.draft, sent, self.data).after(edit, self.data)
        effects = side_effects(self.draft, history.draft(self.data), [edit])
        return Page(history, " ".join(effects.sentences()), self.data)

    @cached_property
    def review(self):
        return review_draft(self.draft, self.data.with_sets(self.draft.plausible_values))

    @cached_property
    def controls(self):
        draft, data = self.draft, self.data.with_sets(self.draft.plausible_values)
        controls = Controls(draft, self.review, data, self.history.choices(self.data))
        html = _environment.get_template("builder/steps.html").render(
            dataset={"id": "1"},
            editable=True,
            draft=draft,
            review=self.review,
            controls=controls,
            further=Further(draft, self.review.formula, controls, data),
            sets=data.sets,
            likely_sets=likely_sets(self.data.columns),
            choices=CHOICES,
        )
        parser = _Controls()
        parser.feed(html)
        return parser.controls
