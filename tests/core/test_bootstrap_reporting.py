"""A bootstrap agrees with the fit's summary, and says how it was drawn wherever it is shown."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from exported_text import FORMATS, read_back

import tierfit
from tierfit.report.bootstrap import bootstrap_tables
from tierfit.report.exports.document import document_of
from tierfit.report.plots.registry import plots_of
from tierfit.schemas.bootstrap import BootstrapResult

FORMULA = "y ~ x + v + w + (1 | g)"


@cache
def fit_of(family, link=None):
    generator = np.random.default_rng(7)
    g = np.arange(10).repeat(30)
    v, w, effects = generator.normal(size=(3, 10))[:, g]
    x = generator.normal(size=300)
    latent = 0.5 * x + 0.3 * w + 0.8 * effects + generator.logistic(size=300)
    y = np.digitize(latent, [0.0] if family == "binomial" else [-1.0, 1.0])
    rows = pd.DataFrame({"y": y, "x": x, "v": v, "w": w, "g": g})
    rows.loc[:1, "x"] = np.nan
    return tierfit.fit(rows, FORMULA, family=family, **({"link": link} if link else {}))


@pytest.mark.parametrize("family", ["binomial", "ordinal", "poisson", "multinomial", "gaussian"])
def test_a_guarded_interval_holds_the_summarys(family):
    fit = fit_of(family)
    summary, result = fit.result, fit.bootstrap(replicates=40, seed=2)
    pairs = zip(
        [*summary.thresholds, *summary.fixed], [*result.thresholds, *result.fixed], strict=True
    )
    for reported, drawn in pairs:
        assert drawn.lower <= reported.lower + 1e-9 and drawn.upper >= reported.upper - 1e-9

    assert [ratio.term for ratio in result.ratios] == [ratio.term for ratio in summary.ratios]
    by_term = {figure.term: figure for figure in result.fixed}
    for ratio in result.ratios:
        figure = by_term[ratio.term]
        logarithms = [figure.estimate, figure.lower, figure.upper]
        assert [ratio.estimate, ratio.lower, ratio.upper] == pytest.approx(np.exp(logarithms))


def test_ratios_are_named_as_in_the_summary():
    def titles(fit):
        result = fit.bootstrap(replicates=5, seed=1, interval="basic", level=0.9)
        return [table.title for table in bootstrap_tables(result) if "ratios" in table.title]

    assert titles(fit_of("binomial")) == ["Odds ratios (90% basic intervals)"]
    assert titles(fit_of("poisson")) == ["Rate ratios (90% basic intervals)"]
    assert titles(fit_of("binomial", "probit")) == []


@cache
def drawn():
    options = {"kind": "parametric", "interval": "percentile", "level": 0.8}
    return fit_of("binomial").bootstrap(replicates=23, seed=4711, **options)


@pytest.mark.parametrize("name", [*FORMATS, "text", "plot"])
def test_every_export_states_the_model_and_the_draws(name):
    if name == "text":
        text = str(drawn())
    elif name == "plot":
        text = " ".join(re.findall(r">([^<]+)</text>", plots_of(drawn())[0].render().decode()))
    else:
        text = read_back(name, document_of(drawn()))
    text = " ".join(text.replace("\\", "").split())
    for passage in (
        "parametric bootstrap with 23 replicates (seed 4711)",
        "80% percentile",
        "x + v + w + (1",
        "binomial with a logit link",
        "298 (2 left out for missing values)",
    ):
        assert passage in text


def test_a_result_of_an_earlier_release_is_still_shown():
    stored = BootstrapResult.model_validate(drawn().model_dump(exclude={"model", "ratios"}))
    assert "From a parametric bootstrap with 23 replicates (seed 4711)." in str(stored)
