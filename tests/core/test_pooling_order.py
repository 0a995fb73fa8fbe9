"""Permuting the plausible values or imputations changes nothing, and no field lacks a rule."""

import io
import pickle
import re
import zipfile
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import tierfit
from imputed_tables import MATH, assessment
from tierfit import InputError
from tierfit.analyses import ANALYSES
from tierfit.analyses.analysis import Analysis, NotPooled
from tierfit.inference.fitted import Fitted
from tierfit.inference.pooling import field_rules
from tierfit.report.equations import model_equations
from tierfit.report.exports.registry import EXPORTS
from tierfit.report.plots.registry import plots_of
from tierfit.result import FitResult, Note, Ratio

# Each of the three imputations comes first once, and one order is a reversal.
ORDERS = [(0, 1, 2), (1, 2, 0), (2, 1, 0)]
BASE = assessment(schools=20, size=8)
NOISE = np.random.default_rng(5).normal(size=(3, len(BASE)))


def completed(k):
    """Return imputation k. Its predictors have another mean, spread and shape than the others'."""
    math, school = BASE[f"pv{k + 1}math"], BASE.school
    random = np.random.default_rng(k)
    spread = (4 - k) * np.random.default_rng(9).normal(size=20)[school]
    # In the first imputation the schools' means are all alike, so their variance is zero.
    flat = math - (k == 0) * math.groupby(school).transform("mean")
    return BASE[["school", "ses", "w", "wave"]].assign(
        math=math,
        read=(1 + k / 4) * BASE[f"pv{k + 1}read"] + k / 2,
        track=BASE.track.where(NOISE[k] < 1, "b"),
        stream=BASE.track,
        flat=flat,
        room=(BASE.index + (k == 0)) % len(BASE) // 4,
        gaps=math.where(BASE.index % 9 > 0),
        passed=(math > 0).astype(int),
        clustered=(spread + random.logistic(size=len(BASE)) > 0).astype(int)
        if k
        else BASE.wave % 2,
        separated=((math > 0) | ((k == 1) & (BASE.track == "c"))).astype(int),
        grade=np.digitize(math, [-0.7, 0.7]),
        count=random.poisson(5 * np.exp([0.0, 0.6, 0.9][k] * NOISE[k])),
        positive=np.exp(math / 2),
        climate=school % 3 + (k == 2) * NOISE[k],
        year=NOISE[k] + 2000.0 * (k == 1),
        days=pd.to_timedelta(math, "D") if k == 1 else math,
        share=(1 + k) * (BASE.wave % 2),
        rest=1 - BASE.wave % 2,
    )


TABLES = [completed(k) for k in range(3)]
MODELS = {
    "slopes": ("math ~ read * track + (read | school)", {}),
    "only the outcome": ("gaps ~ ses * wave + (ses | school)", {}),
    "ml": ("math ~ read + track + (1 | school)", {"method": "ml"}),
    "centred": ("math ~ center(read, school) + mean(read, school) + (1 | school)", {}),
    "scaled": ("scale(math) ~ scale(read) * track + (1 | school)", {}),
    "knots": ("math ~ ns(read, 3) + poly(year, 2) + (1 | school)", {}),
    "logarithm": ("log(positive) ~ read * track + (1 | school)", {}),
    "own way back": ("log(scale(math) + 5) ~ read + track + (1 | school)", {}),
    "one singular": ("flat ~ read + (1 | school)", {}),
    "one with a note": ("days ~ ses + (1 | school)", {}),
    "level differs": ("math ~ climate + (1 | school)", {}),
    "aliased": ("math ~ read + track + scale(read) + (1 | school)", {}),
    "no intercept": ("math ~ 0 + share + rest + track + (1 | school)", {}),
    "weights": ("math ~ read * track + (1 | school)", {"sampling_weights": {"observation": "w"}}),
    "residuals": ("math ~ read + (1 | school)", {"variance": "~ read", "ar1": "wave"}),
    "binary": ("passed ~ read * track + year + (1 | school)", {"family": "binomial"}),
    "points differ": ("clustered ~ read + (1 | school)", {"family": "binomial"}),
    "crossed in one": ("passed ~ read + (1 | school) + (1 | room)", {"family": "binomial"}),
    "Laplace in one": (
        "passed ~ read + (1 | school) + (1 | room)",
        {"family": "binomial", "method": "ml"},
    ),
    "one separated": ("separated ~ stream + (1 | school)", {"family": "binomial"}),
    "ordinal": ("grade ~ read + track + (1 | school)", {"family": "ordinal"}),
    "multinomial": ("grade ~ read + (1 | school)", {"family": "multinomial"}),
    "some overdispersed": ("count ~ read + (1 | school)", {"family": "poisson"}),
    "negative binomial": ("count ~ read + (1 | school)", {"family": "negative_binomial"}),
    "gamma": ("positive ~ read + track", {"family": "gamma"}),
}
REQUESTS = [(name, {}) for name in ANALYSES] + [
    ("contrasts", {"errors": "cr2"}),
    ("type3_tests", {"errors": "kenward_roger"}),
    ("marginal_effects", {"others": "means", "scale": "link"}),
]
EVERY_MODEL = pytest.mark.parametrize("model", MODELS)
EITHER_LAYOUT = pytest.mark.parametrize("layout", ["plausible values", "stacked"])


def fit_in_order(formula, keys, layout, order, tables=TABLES):
    tables = [tables[k] for k in order]
    if layout == "stacked":
        stack = pd.concat([table.assign(imp=k) for k, table in enumerate(tables, 1)])
        stack["days"] = stack["flat"]  # a stacked column has one type, so its note is another
        return tierfit.fit(stack, formula, imputation="imp", null_models=True, **keys)
    used = re.findall(r"\w+", formula)
    imputed = [
        name
        for name in tables[0]
        if name in used and not all(table[name].equals(tables[0][name]) for table in tables)
    ]
    sets = {name: [f"{name}_{k}" for k in range(len(tables))] for name in imputed}
    columns = {f"{name}_{k}": table[name] for name in sets for k, table in enumerate(tables)}
    wide = tables[0].drop(columns=imputed).assign(**columns)
    return tierfit.fit(wide, formula, plausible_values=sets, null_models=True, **keys)


@cache
def fits_of(model, layout="plausible values"):
    return [fit_in_order(*MODELS[model], layout, order) for order in ORDERS]


def assert_alike(texts, tolerance=1e-8):
    """The words are equal, and the numbers are but for the rounding of a sum's order."""
    number = r"-?\d+\.?\d*(?:e[-+]?\d+)?"
    # Which fit failed is told by its place.
    first, *others = (re.sub(r"(plausible value|imputation) \d", "one fit", t) for t in texts)
    expected = np.array(re.findall(number, first), float)
    for text in others:
        assert re.split(number, text) == re.split(number, first)
        numbers = np.array(re.findall(number, text), float)
        np.testing.assert_allclose(numbers, expected, tolerance, 1e-12)


def answer(fit, name, options):
    try:
        return ANALYSES[name].run(fit, ANALYSES[name].parse(options)).model_dump_json()
    except InputError as refusal:
        return str(refusal)


@EVERY_MODEL
@EITHER_LAYOUT
def test_the_summary_and_its_equations_ignore_the_order(model, layout):
    fits = fits_of(model, layout)
    assert_alike([fit.result.model_dump_json() for fit in fits])
    equations = [model_equations(fit.design) for fit in fits]
    assert equations[0] == equations[1] == equations[2]


@EVERY_MODEL
@EITHER_LAYOUT
def test_every_analysis_ignores_the_order(model, layout):
    answers = [[answer(fit, *request) for fit in fits_of(model, layout)] for request in REQUESTS]
    assert sum(texts[0].startswith("{") for texts in answers) >= 5
    for texts in answers:
        assert_alike(texts)


def text_of(path):
    content = path.read_bytes()
    if not zipfile.is_zipfile(path):
        return content.decode()
    archive = zipfile.ZipFile(io.BytesIO(content))
    # The properties hold the time of writing.
    parts = [name for name in archive.namelist() if not name.startswith("docProps")]
    return "".join(archive.read(name).decode() for name in parts)


@pytest.mark.parametrize("model", ["knots", "level differs", "residuals", "binary"])
def test_exports_ignore_the_order(model, tmp_path):
    fits = fits_of(model, "stacked")
    further = [(fit.type3_tests(), fit.variance_components()) for fit in fits]
    # The R data list the imputations, and three others need an analysis that is refused.
    for kind in EXPORTS.keys() - {"r_data", "predictions", "groups", "replicates"}:
        texts = []
        for fit, results in zip(fits, further, strict=True):
            fit.export(tmp_path / "export", *results, kind=kind)
            texts.append(text_of(tmp_path / "export"))
        assert_alike(texts)


def test_plots_ignore_the_order():
    drawn = []
    for fit in fits_of("slopes"):
        results = (fit.result, fit.marginal_means(), fit.marginal_effects())
        plots = [plot for result in results for plot in plots_of(result)]
        drawn.append({plot.name: plot.render("png") for plot in plots})
    assert {"coefficients", "marginal_means", "marginal_effects"} <= drawn[0].keys()
    assert drawn[0] == drawn[1] == drawn[2]


def test_outcomes_that_are_fitted_together_agree_as_far_as_their_searches_do():
    large = assessment(schools=600, size=20)
    columns = np.array(["pv1math", "pv2math", "pv3math", "pv4math"])
    fits = [
        tierfit.fit(large, "y ~ ses + (ses | school)", plausible_values={"y": order.tolist()})
        for order in (columns, columns[::-1])
    ]
    texts = [re.sub(r"pv\d", "", fit.result.model_dump_json()) for fit in fits]
    assert_alike(texts, tolerance=1e-4)


def messages(model, code):
    return [note.message for note in fits_of(model)[0].result.notes if note.code == code]


def test_what_only_some_imputations_have_is_counted():
    for model, code, start in [
        ("one singular", "singular", "In 1 of the 3 fits: "),
        ("one with a note", "time_in_days", "In 1 of the 3 fits: "),
        ("one separated", "separation", "In 1 of the 3 fits (plausible value 2): "),
        ("some overdispersed", "overdispersion", "In 2 of the 3 fits: "),
    ]:
        (message,) = messages(model, code)
        assert message.startswith(start)
    assert fits_of("one singular")[0].result.singular


def test_overdispersion_is_at_least_that_of_the_least_overdispersed_fit():
    alone = tierfit.fit(TABLES[1], "count ~ read + (1 | school)", family="poisson")
    assert messages("some overdispersed", "overdispersion")[0].endswith(
        alone.result.notes[-1].message
    )


def test_the_method_is_the_least_exact_of_the_imputations():
    fit = fits_of("crossed in one")[1]
    groups = {single.result.quadrature_group for single in fit.imputations}
    assert (groups, fit.result.quadrature_group) == ({None, "room"}, "room")
    fit = fits_of("Laplace in one")[1]
    methods = [single.result.method for single in fit.imputations]
    assert methods[0] == "agq" and "laplace" in methods
    assert (fit.result.method, fit.result.quadrature_points) == ("laplace", 1)
    fit = fits_of("points differ")[1]
    points = [single.result.quadrature_points for single in fit.imputations]
    assert fit.result.quadrature_points == min(points) < points[0]


def test_a_predictor_is_at_the_level_of_the_groups_only_if_it_is_in_every_imputation():
    fit = fits_of("level differs")[0]
    assert "climate_ij" in model_equations(fit.design)[0].equations[0].text
    assert "climate_j" in model_equations(fit.design[0])[1].equations[0].text


def test_a_term_is_tested_only_if_every_imputation_can_estimate_it():
    tables = [table.assign(twice=table.read if k else table.ses) for k, table in enumerate(TABLES)]
    formula = "math ~ ses + read + track + twice + (1 | school)"
    for order in ORDERS:
        tests = fit_in_order(formula, {}, "stacked", order, tables).type3_tests().tests
        assert [test.df_num for test in tests] == [0, 0, 2, 0]


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("read", 1.0 * (TABLES[1].track == "b"), "can be estimated with only one"),
        ("track", TABLES[1].track.replace("c", "b"), "categories of 'track' differ"),
    ],
)
@EITHER_LAYOUT
def test_one_unlike_imputation_is_refused_wherever_it_stands(column, values, message, layout):
    tables = [TABLES[0], TABLES[1].assign(**{column: values}), TABLES[2]]
    for order in ORDERS:
        with pytest.raises(InputError, match=message):
            fit_in_order("math ~ track + read + (1 | school)", {}, layout, order, tables)


def test_clusters_that_differ_between_imputations_are_refused():
    tables = [table.assign(area=table.school // (k + 1)) for k, table in enumerate(TABLES)]
    fit = fit_in_order("math ~ read + (1 | school)", {}, "stacked", ORDERS[0], tables)
    with pytest.raises(InputError, match="differ in their `n_clusters`"):
        fit.cluster_robust(cluster="area")


def test_a_pooled_fit_is_a_fit_but_cannot_pass_for_a_single_one():
    fit = fits_of("slopes")[0]
    assert isinstance(fit, tierfit.Fit) and not isinstance(fit, Fitted)


def test_a_pooled_fit_can_be_pickled():
    fit = tierfit.fit(BASE, "y ~ ses + (1 | school)", plausible_values={"y": MATH})
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.result == fit.result and copy.marginal_effects() == fit.marginal_effects()


def test_a_field_without_a_rule_cannot_be_declared():
    rules = {"term": field_rules.same, "estimate": field_rules.mean, "lower": min}
    with pytest.raises(TypeError, match=r"Each field of Ratio needs a pooling rule.*: upper"):
        field_rules.RecordRule(Ratio, **rules)
    with pytest.raises(TypeError, match="each rule a field: width"):
        field_rules.RecordRule(Ratio, **rules, upper=max, width=max)


def test_an_analysis_without_a_rule_cannot_be_declared():
    with pytest.raises(TypeError, match="pooling"):
        Analysis("new", "New", "", FitResult, FitResult, "home", "display")


@pytest.mark.parametrize("name", ANALYSES)
def test_each_analysis_is_pooled_or_refused_with_its_reason(name):
    analysis = replace(ANALYSES[name], families=("gaussian",))
    fit = fits_of("slopes")[0]
    if isinstance(analysis.pooling, NotPooled):
        with pytest.raises(InputError, match=f"plausible values. {analysis.pooling.reason}"):
            analysis.run(fit, analysis.request())
    else:
        pooled = analysis.run(fit, analysis.request())
        assert all(pooled != analysis.run(one, analysis.request()) for one in fit.imputations)


def test_named_lists_of_coefficients_are_pooled_as_the_fixed_part_is():
    fit = fits_of("slopes")[0]
    parts = [{"dispersion": single.result.fixed} for single in fit.imputations]
    pooled = field_rules.by_key(field_rules.coefficients)(parts)
    assert pooled == {"dispersion": fit.result.fixed}


def test_notes_keep_the_order_that_the_fits_give_them():
    z, y, x = (Note(code=name, message=name) for name in "zyx")
    assert field_rules.union([[z, x], [z, y, x]]) == field_rules.union([[z, y, x], [z, x]])
    assert field_rules.union([[z, x], [z, y, x]]) == [z, y, x]
