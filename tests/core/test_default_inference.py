"""The default's errors and df can be named, cited and repeated in R, and others can be chosen."""

import re
import subprocess
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from dense_models import figures
from scipy import stats
from simulated_models import simulate

import programs
import tierfit
from r_scripts import OTHER_ESTIMATOR, run_in_r
from tierfit.estimation.objective import group_effects
from tierfit.report.exports.methods import methods_paragraph
from tierfit.report.exports.references import REFERENCES

SLOPE = "y ~ x + w + (x | g)"
INTERCEPT = "y ~ x + w + (1 | g)"


def fit(family, formula=INTERCEPT, n_groups=10, **keys):
    table = simulate(family, n_groups=n_groups, size=30).assign(weight=lambda t: 1.0 + t.g % 3)
    return tierfit.fit(table, formula, family=family, **keys)


def table_in_r(fitted, folder):
    """Run the exported script, and return the estimates, errors, df and p-values it prints."""
    fitted.export(script := folder / "model.R")
    summary = re.search(r"^print\((summary.*)\)$", script.read_text(), re.MULTILINE)[1]
    code = f'source("model.R"); write.table(coef({summary}), "t", row.names = F, col.names = F)'
    command = [programs.find("Rscript"), "-e", code]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return np.loadtxt(folder / "t")[:, [0, 1, 2, 4]]


@pytest.mark.needs("Rscript")
@pytest.mark.parametrize(
    ("formula", "keys", "errors"),
    [
        (SLOPE, {}, "kenward_roger"),
        ("y ~ x + w + (1 | g) + (1 | c)", {}, "kenward_roger"),
        (SLOPE, {"n_groups": 60}, "model"),
        (SLOPE, {"errors": "model"}, "model"),
    ],
)
def test_the_r_script_repeats_a_linear_table(formula, keys, errors, tmp_path):
    fitted = fit("gaussian", formula, **keys)
    assert fitted.result.errors == errors
    ours = figures(fitted.result.fixed, "estimate", "se", "df", "p_value")
    assert ours == pytest.approx(table_in_r(fitted, tmp_path), rel=1e-3, abs=1e-6)


@pytest.mark.needs("Rscript")
def test_the_r_script_names_the_nearest_fit_to_a_restricted_one(tmp_path):
    fits = {family: fit(family) for family in ("binomial", "gamma", "ordinal", "multinomial")}
    scripts = [tmp_path / f"{family}.R" for family in fits]
    for fitted, script in zip(fits.values(), scripts, strict=True):
        fitted.export(script)
    runs = dict(zip(fits, run_in_r(scripts), strict=True))
    for family, run in runs.items():
        assert run.error is None and OTHER_ESTIMATOR in run.messages
        if family in ("binomial", "gamma"):
            assert "glmmTMB's REML" in run.messages
            assert run.log_likelihood == pytest.approx(fits[family].result.log_likelihood, abs=0.2)
        else:
            assert "maximises the plain one" in run.messages


@pytest.mark.needs("Rscript")
@pytest.mark.parametrize(
    ("family", "keys", "remark"),
    [
        ("gamma", {"formula": "y ~ x", "reml": True}, "glmmTMB's REML"),
        ("gaussian", {"formula": "y ~ x", "reml": False}, "lm takes the residual variance by REML"),
        (
            "gaussian",
            {"df": "between_within", "plausible_values": {"y": ["y", "h"]}},
            "its p-values differ",
        ),
    ],
)
def test_the_r_script_says_where_it_differs(family, keys, remark, tmp_path):
    fit(family, **keys).export(script := tmp_path / "model.R")
    (run,) = run_in_r([script])
    assert run.error is None and remark in run.messages and "another point" not in run.messages


def test_predictions_follow_the_chosen_df_and_say_so():
    fitted = fit("gaussian", df="none")
    result = fitted.predict(fitted.table.head(2).assign(g=[0, 99]))
    assert "large-sample (z and χ²) tests" in str(result)
    # With so many groups no variance is raised, so an interval is a multiple of its error.
    many = fit("gaussian", n_groups=3000, df="none")
    (rows,) = many.predict(many.table.head(2).assign(g=[0, -1])).predicted
    margins = np.subtract(rows.upper, rows.estimate) / rows.se
    assert margins == pytest.approx(stats.norm.ppf(0.975), rel=1e-9)


def test_a_study_names_its_estimators_errors_and_df():
    estimator = {"name": "robust", "errors": "cr2", "df": "between_within"}
    request = {"generator": {"kind": "fitted"}, "estimators": [estimator], "replicates": 2}
    shown = " ".join(str(tierfit.study(request, fit("gaussian"))).split())
    assert "cr2 errors, between_within df" in shown and "default tests" not in shown


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_z_tests_can_be_chosen(family):
    fitted = fit(family, reml=False, df="none")
    estimates, errors, p_values = figures(fitted.result.fixed, "estimate", "se", "p_value").T
    assert p_values == pytest.approx(2 * stats.norm.sf(np.abs(estimates / errors)))
    assert "large-sample (z and χ²) tests" in str(fitted)
    assert "used the normal distribution" in methods_paragraph(fitted.result)


@pytest.mark.parametrize(
    ("family", "keys", "cited"),
    [
        ("gaussian", {}, {"Kenward and Roger 1997"}),
        ("gaussian", {"method": "reml"}, {"Satterthwaite 1946"}),
        ("binomial", {"method": "ml"}, {"Schluchter and Elashoff 1990"}),
        (
            "binomial",
            {},
            {
                "Cox and Reid 1987",
                "Kackar and Harville 1984",
                "Kenward and Roger 1997",
                "Schluchter and Elashoff 1990",
            },
        ),
        (
            "binomial",
            {"n_groups": 51, "reml": True},
            {"Cox and Reid 1987", "Kackar and Harville 1984", "Schluchter and Elashoff 1990"},
        ),
        (
            "gamma",
            {"formula": "y ~ x", "reml": True},
            {"Cox and Reid 1987", "Kackar and Harville 1984"},
        ),
        ("gaussian", {"formula": "y ~ x", "reml": False}, {"Satterthwaite 1946"}),
        (
            "poisson",
            {"sampling_weights": {"g": "weight"}},
            {
                "Rabe-Hesketh and Skrondal 2006",
                "Kauermann and Carroll 2001",
                "Bell and McCaffrey 2002",
                "Pustejovsky and Tipton 2018",
            },
        ),
    ],
)
def test_the_methods_paragraph_cites_what_was_used_and_nothing_else(family, keys, cited):
    paragraph = methods_paragraph(fit(family, **keys).result)
    assert {citation for citation, source in REFERENCES.items() if source in paragraph} == cited


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
@pytest.mark.parametrize("seed", range(2))
def test_errors_change_continuously_as_a_slope_becomes_singular(family, seed):
    """An offset first adds to the slopes, and in the end takes away what is their own."""
    table = simulate(family, seed, n_groups=10, size=30)
    formula = "y ~ x + x:w + offset(known) + (x | g)"
    free = tierfit.fit(table.assign(known=0.0), formula, family=family)
    slopes = np.random.default_rng(seed).normal(size=10)[table.g]
    modes = group_slopes(free)[table.g]

    def fitted(share):
        known = table.x * (share * modes + (1 - share) * slopes)
        return tierfit.fit(table.assign(known=known), formula, family=family).result

    low, high = 0.0, 1.0
    assert not fitted(low).singular and fitted(high).singular
    while high - low > 1e-5:
        middle = (low + high) / 2
        low, high = (low, middle) if fitted(middle).singular else (middle, high)
    inside, on_the_boundary = (figures(fitted(share).fixed, "se", "df") for share in (low, high))
    assert inside == pytest.approx(on_the_boundary, rel=0.005)


def group_slopes(fitted):
    return group_effects(fitted.design, fitted.estimates)[0].modes[1]


def test_the_citation_file_has_this_version():
    citation = (Path(__file__).parents[2] / "CITATION.cff").read_text()
    assert f"\nversion: {version('tierfit')}\n" in citation
