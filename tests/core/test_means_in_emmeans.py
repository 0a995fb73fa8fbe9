"""Marginal means, their contrasts and their ratios, against emmeans in R."""

import json
import subprocess
from typing import NamedTuple

import numpy as np
import pytest

import programs
import tierfit
from experiment_tables import ORDER, experiment

pytestmark = pytest.mark.needs("Rscript")

TABLE = experiment().assign(time=lambda table: np.exp(table.y / 3))
LINEAR = "y ~ task * arm + dose + x + (1 + x | subject)"
BINARY = "passed ~ task * arm + dose + x + (1 | subject)"
COUNTS = "count ~ task * arm + x + offset(log(week)) + (1 | subject)"
GRADES = "grade ~ task + dose + x + (1 | subject)"
GAPS = TABLE[(TABLE.task != "write") | (TABLE.arm != "c")]
QUADRATURE = {"method": "agq", "quadrature_points": 11, "df": "none"}


def lmer(formula, data="d"):
    return f"lmer({formula}, {data}, control = lmerControl(optimizer = 'bobyqa'))"


def glmer(formula, family):
    return f"glmer({formula}, d, {family}, nAGQ = 11, control = glmerControl('bobyqa'))"


def linear(formula, data="d", **keys):
    return formula, keys, lmer(formula, data)


# By name: the formula, the other keys, and the same model in R.
MODELS = {
    "default": linear(LINEAR),
    "coded": linear(LINEAR, coding={"task": "helmert", "arm": "sum", "dose": "polynomial"}),
    "satterthwaite": linear(LINEAR, errors="model"),
    "z": linear(LINEAR, errors="model", df="none"),
    "robust": ("y ~ task * arm + x", {}, "lm(y ~ task * arm + x, d)"),
    "strata": (
        "y ~ arm + dose + (1 | subject)",
        {"errors": "model", "df": "between_within"},
        "nlme::lme(y ~ arm + dose, d, ~ 1 | subject)",
    ),
    "logarithm": linear("log(time) ~ task * arm + (1 | subject)"),
    "gaps": linear("y ~ task * arm + dose + (1 | subject)", "gaps"),
    "unique": linear("y ~ kind/therapy + task + (1 | subject)"),
    "additive": linear("y ~ kind + therapy + task + (1 | subject)"),
    "reused": linear("y ~ kind/variant * task + (1 | subject)"),
    "logit": (BINARY, {"family": "binomial", **QUADRATURE}, glmer(BINARY, "binomial")),
    "probit": (
        BINARY,
        {"family": "binomial", "link": "probit", **QUADRATURE},
        glmer(BINARY, "binomial('probit')"),
    ),
    "counts": (COUNTS, {"family": "poisson", **QUADRATURE}, glmer(COUNTS, "poisson")),
    "grades": (
        GRADES,
        {"family": "ordinal", **QUADRATURE},
        f"ordinal::clmm({GRADES}, transform(d, grade = factor(grade)), nAGQ = 11)",
    ),
}


class Case(NamedTuple):
    """A request, the part of its result to check, and the same in R, of the model `m`."""

    model: str
    options: dict
    part: str
    in_r: str


def means(model, options, grid):
    return Case(model, options, "means", f"emmeans(m, {grid})")


def contrast(model, options, grid, arguments, part="contrasts"):
    return Case(model, options, part, f"contrast(emmeans(m, {grid}), {arguments})")


def pairs(model, options, grid, part="contrasts", adjust="tukey"):
    ours = {"adjustment": "multivariate_t" if adjust == "mvt" else adjust, **options}
    return contrast(model, ours, grid, f"'revpairwise', adjust = '{adjust}'", part)


def regridded(model, options, scale, part="ratios"):
    """Pairs of doses, on a scale that is not the link's."""
    in_r = f"contrast(regrid(emmeans(m, ~ dose), '{scale}'), 'revpairwise', adjust = 'tukey')"
    return Case(model, {**DOSE, "adjustment": "tukey", **options}, part, in_r)


ARM = {"factors": ["arm"]}
DOSE = {"factors": ["dose"]}
TASK_BY_ARM = {"factors": ["task"], "by": ["arm"]}
DUNNETT = {"contrasts": "reference", "adjustment": "dunnett"}
CROSSED = {"factors": ["task", "arm"], "interaction": True, "adjustment": "none"}
TWO_WAY = "interaction = 'revpairwise', adjust = 'none'"
SATTERTHWAITE = "lmer.df = 'satterthwaite'"
ROBUST = {"errors": "cr2", "cluster": "subject", "df": "none"}
CR2 = "vcov. = sandwich::vcovCL(m, d$subject, type = 'HC2'), df = Inf"
CASES = {
    "kenward_roger means": means("default", ARM, "~ arm"),
    "kenward_roger pairs": pairs("default", TASK_BY_ARM, "~ task | arm"),
    "kenward_roger cells": pairs("default", {"factors": ["task", "arm"]}, "~ arm * task"),
    "coded means": means("coded", TASK_BY_ARM, "~ task | arm"),
    "satterthwaite means": means("satterthwaite", ARM, f"~ arm, {SATTERTHWAITE}"),
    "satterthwaite pairs": pairs("satterthwaite", ARM, f"~ arm, {SATTERTHWAITE}"),
    "satterthwaite asked": pairs("default", {**ARM, "errors": "model"}, f"~ arm, {SATTERTHWAITE}"),
    "kenward_roger asked": pairs("z", {**ARM, "errors": "kenward_roger"}, "~ arm"),
    "z means": means("z", ARM, "~ arm, lmer.df = 'asymptotic'"),
    "z pairs": pairs("z", DOSE, "~ dose, lmer.df = 'asymptotic'"),
    "between pairs": pairs("strata", ARM, "~ arm"),
    "within pairs": pairs("strata", DOSE, "~ dose"),
    "robust means": means("robust", TASK_BY_ARM | ROBUST, f"~ task | arm, {CR2}"),
    "robust pairs": pairs("robust", ARM | ROBUST, f"~ arm, {CR2}"),
    "holm": pairs("default", DOSE, "~ dose", adjust="holm"),
    "tukey at 90%": pairs("default", {**DOSE, "confidence": 0.9}, "~ dose"),
    "dunnett": contrast("default", DOSE | DUNNETT, "~ dose", "'trt.vs.ctrl', adjust = 'mvt'"),
    "dunnett between": contrast("strata", ARM | DUNNETT, "~ arm", "'trt.vs.ctrl', adjust = 'mvt'"),
    "dunnett by": contrast(
        "default",
        {**TASK_BY_ARM, **DUNNETT, "reference": "say", "df": "none"},
        "~ task | arm, df = Inf",
        "'trt.vs.ctrl', ref = 2, adjust = 'mvt'",
    ),
    "all pairs by mvt": pairs(
        "z",
        DOSE,
        "~ dose, lmer.df = 'asymptotic'",
        adjust="mvt",
    ),
    "interaction": contrast("default", CROSSED, "~ arm * task", TWO_WAY),
    "interaction with a reference": contrast(
        "z",
        CROSSED | {"contrasts": "reference", "reference": "say:b", "adjustment": "multivariate_t"},
        "~ arm * task, lmer.df = 'asymptotic'",
        "interaction = 'trt.vs.ctrl', ref = 2, adjust = 'mvt'",
    ),
    "geometric ratios": pairs("logarithm", TASK_BY_ARM, "~ task | arm", "ratios"),
    "probabilities": means("logit", TASK_BY_ARM, "~ task | arm"),
    "risk differences": regridded("logit", {}, "response", "contrasts"),
    "odds ratios": pairs("logit", TASK_BY_ARM, "~ task | arm", "ratios"),
    "risk ratios": regridded("logit", {"ratios": "risk"}, "log"),
    "probit odds ratios": regridded("probit", {"ratios": "odds"}, "logit"),
    "ratios of odds ratios": contrast("logit", CROSSED, "~ arm * task", TWO_WAY, "ratios"),
    "rates": means("counts", {**ARM, "at": {"week": [1]}}, "~ arm, offset = 0"),
    "rate ratios": contrast(
        "counts",
        TASK_BY_ARM | DUNNETT,
        "~ task | arm",
        "'trt.vs.ctrl', adjust = 'mvt'",
        "ratios",
    ),
    "cumulative odds ratios": pairs("grades", DOSE, "~ dose, tran = 'log'", "ratios"),
    "beside an empty cell": pairs("gaps", DOSE, "~ dose"),
    "with an empty cell": pairs("gaps", TASK_BY_ARM, "~ task | arm"),
    "interaction with an empty cell": contrast("gaps", CROSSED, "~ arm * task", TWO_WAY),
}
for name, inner in (("unique", "therapy"), ("additive", "therapy"), ("reused", "variant")):
    within = {"factors": [inner], "by": ["kind"]}
    CASES |= {
        f"{name} outer means": means(name, {"factors": ["kind"]}, "~ kind"),
        f"{name} outer pairs": pairs(name, {"factors": ["kind"]}, "~ kind"),
        f"{name} inner means": means(name, {"factors": [inner]}, f"~ {inner}"),
        f"{name} inner pairs": pairs(name, {"factors": [inner]}, f"~ {inner}, by = NULL"),
        f"{name} pairs within": pairs(name, within, f"~ {inner} | kind"),
        f"{name} crossed means": means(name, {"factors": ["task"]}, "~ task"),
    }
# Here emmeans would count all 21 means as one family, so the adjustment is not compared.
CASES["by a nested factor"] = pairs(
    "reused", {"factors": ["task"], "by": ["variant"]}, "~ task | variant * kind", adjust="none"
)

PREAMBLE = """
suppressMessages({library(lme4); library(emmeans)})
emm_options(msg.interaction = FALSE, msg.nesting = FALSE)
set.seed(1)
d <- read.csv("rows.csv", stringsAsFactors = TRUE)
d$dose <- factor(d$dose, c("none", "low", "mid", "high"))
gaps <- subset(d, task != "write" | arm != "c")
figures <- function(grid, level) {
  s <- as.data.frame(summary(grid, infer = TRUE, level = level, type = "response"))
  at <- match("SE", names(s))
  list(estimate = s[[at - 1]], se = s$SE, df = s$df, lower = s[[at + 2]], upper = s[[at + 3]],
       p_adjusted = s$p.value)
}
found <- list()
"""


@pytest.fixture(scope="module")
def in_r(tmp_path_factory):
    folder = tmp_path_factory.mktemp("emmeans")
    TABLE.to_csv(folder / "rows.csv", index=False)
    lines = [PREAMBLE]
    for model, (_, _, call) in MODELS.items():
        lines.append(f"m <- {call}")
        for name, case in CASES.items():
            if case.model == model:
                level = case.options.get("confidence", 0.95)
                lines.append(f"found[['{name}']] <- figures({case.in_r}, {level})")
    lines.append("jsonlite::write_json(found, 'found.json', digits = NA, na = 'null')")
    (folder / "script.R").write_text("\n".join(lines))
    subprocess.run([programs.find("Rscript"), "script.R"], cwd=folder, check=True)
    return json.loads((folder / "found.json").read_text())


@pytest.fixture(scope="module")
def fits():
    return {
        name: tierfit.fit(
            GAPS if name == "gaps" else TABLE,
            formula,
            levels=ORDER if "dose" in formula else {},
            **keys,
        )
        for name, (formula, keys, _) in MODELS.items()
    }


@pytest.mark.parametrize("name", CASES)
def test_the_figures_are_those_of_emmeans(name, fits, in_r):
    case = CASES[name]
    rows = getattr(fits[case.model].marginal_means(**case.options), case.part)
    keys = ["estimate", "se", "df", "lower", "upper", "p_adjusted"]
    ours = {key: np.array([getattr(row, key, None) for row in rows], float) for key in keys}
    theirs = {key: np.array(in_r[name][key], float) for key in keys}
    if case.part != "means":  # emmeans lists pairs in another order
        for figures in (ours, theirs):
            order = np.argsort(figures["estimate"])
            figures |= {key: column[order] for key, column in figures.items()}
    adjustment = case.options.get("adjustment")
    # emmeans finds the multivariate t by simulation, to 0.001, and with whole df.
    is_simulated = adjustment in ("dunnett", "multivariate_t")

    def assert_close(key, *, rtol=0.0, atol=0.0):
        assert ours[key].shape == theirs[key].shape
        close = np.isclose(ours[key], theirs[key], rtol=rtol, atol=atol, equal_nan=True)
        assert close.all(), (key, ours[key], theirs[key])

    errors = np.nan_to_num(theirs["se"])
    assert errors.any()
    assert_close("estimate", atol=2e-3 * errors)
    assert_close("se", rtol=2e-3)
    assert_close("df", rtol=5e-3)
    if adjustment != "holm":  # for which emmeans gives Bonferroni's intervals
        for key in ("lower", "upper"):
            assert_close(key, atol=(0.03 if is_simulated else 0.01) * errors)
    if case.part != "means":
        assert_close("p_adjusted", rtol=0.01, atol=2e-3 if is_simulated else 1e-9)
