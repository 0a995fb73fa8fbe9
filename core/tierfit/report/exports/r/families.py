"""The package and the call that fit each family in R."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from tierfit.report.exports.r.model import (
    AMPLE_POINTS,
    LOG_LIKELIHOOD_OF_GLMMTMB,
    ModelCode,
    other_integral,
)
from tierfit.report.exports.r.multinomial import multinomial_code
from tierfit.report.exports.r.spelling import assignment
from tierfit.report.exports.r.terms import Level, ModelTerms, Side, formula_code

_MOST_POINTS_IN_GLMER = 25
_FEWEST_GROUPS_IN_CLMM = 3
# With these, the observed and the expected information are the same.
_CANONICAL_LINKS = ("logit", "log")
# The data have passed tierfit's own test of whether the variances can be told apart.
_LME4_CHECKS = 'check.nobs.vs.nRE = "ignore"'
# With its defaults, clmm can stop well short of the maximum.
_CLMM_CONTROL = "control = ordinal::clmm.control(gradTol = 1e-8, iter.max = 1000, eval.max = 2000)"

_NEAREST_RESTRICTED = (
    "tierfit restricted the likelihood as Cox and Reid do. The nearest fit in R is glmmTMB's REML, "
    "which takes the coefficients at their joint mode with the random effects."
)
_NEVER_RESTRICTED = (
    "tierfit restricted the likelihood. The nearest fit in R maximises the plain one, as tierfit "
    "does with reml set to false."
)

_CLOGLOG_OF_CLMM = """\
# For one random intercept, some versions of clmm exchange cloglog and loglog. This finds out.
probe <- function(...) logLik(ordinal::clmm(rating ~ (1 | judge), ordinal::wine, ...))
agrees <- abs(probe(link = "cloglog") - probe(link = "cloglog", useMatrix = TRUE)) < 0.001
cloglog <- if (agrees) "cloglog" else "loglog\""""

Options = Sequence[str]


def family_code(terms: ModelTerms, options: Options = ()) -> ModelCode:
    """Return the code for a model without a residual structure. `options` join the call."""
    fitter = _FITTERS[terms.design.family.in_r.fitter]
    options = [*family_argument(terms), *options]
    if not terms.result.is_cox_reid:
        return fitter(terms, options)
    if fitter in (_in_glmer, _in_glmmtmb):
        code = _in_glmmtmb(terms, [*options, "REML = TRUE"])
        return replace(code, other_estimator=[_NEAREST_RESTRICTED, *code.other_estimator])
    code = fitter(terms, options)
    causes = [_NEVER_RESTRICTED, *code.other_estimator]
    return replace(code, other_estimator=causes, log_likelihood=None)


def family_argument(terms: ModelTerms) -> list[str]:
    """Return the call's `family` argument, or nothing if its function takes none."""
    family = terms.design.family.in_r.family
    return [] if family is None else [f"family = {family.format(link=terms.result.link)}"]


def _call(terms: ModelTerms, function: str, options: Options) -> str:
    formula = formula_code(terms.outcome(), terms.fixed(), terms.offsets(), terms.levels())
    return assignment("model", function, [formula, "data = data", *options])


def _in_lmer(terms: ModelTerms, options: Options) -> ModelCode:
    reml = f"REML = {str(terms.result.reml).upper()}"
    if not terms.result.random:
        return ModelCode(
            [_call(terms, "lm", options)],
            log_likelihood=f"logLik(model, {reml})",
            df="df.residual(model)",
        )
    control = f'control = lme4::lmerControl(optimizer = "bobyqa", {_LME4_CHECKS})'
    call = _call(terms, "lmerTest::lmer", [reml, control, *options])
    return ModelCode([call], df='coef(summary(model))[, "df"]')


def _in_glmer(terms: ModelTerms, options: Options) -> ModelCode:
    result = terms.result
    if not result.random:
        return ModelCode([_call(terms, "glm", options)])
    is_scalar = sum(len(effects.terms) for effects in result.random) == 1
    points = min(result.quadrature_points or 1, _MOST_POINTS_IN_GLMER) if is_scalar else 1
    if points == 1 and result.link not in _CANONICAL_LINKS:
        # glmer's Laplace approximation takes the expected information, and tierfit's the observed.
        return _in_glmmtmb(terms, options)
    differences = other_integral(result, points)
    if points < AMPLE_POINTS and result.link not in _CANONICAL_LINKS:
        differences.append("glmer spaces its points by the expected information, not the observed.")
    # At the default tolerance for the modes, the likelihood is too rough to find its maximum.
    control = f'control = lme4::glmerControl("bobyqa", tolPwrss = 1e-10, {_LME4_CHECKS})'
    code = ModelCode(
        [_call(terms, "lme4::glmer", [*options, f"nAGQ = {points}", control])],
        other_estimator=differences,
    )
    return code if points == 1 else _with_whole_likelihood(code, terms)


def _with_whole_likelihood(code: ModelCode, terms: ModelTerms) -> ModelCode:
    """Under quadrature glmer leaves out a constant, which is 0 only for a binary outcome."""
    density = terms.design.family.in_r.saturated
    if terms.design.outcome.categories or density is None:
        return code
    saturated = density.format(y='lme4::getME(model, "y")')
    remark = "glmer's summary gives the log-likelihood less that of the saturated model."
    return replace(
        code,
        log_likelihood=f"logLik(model) + sum({saturated})",
        remarks=[remark],
    )


def _in_glmmtmb(terms: ModelTerms, options: Options) -> ModelCode:
    if "dispersion" in terms.result.parts:
        options = [*options, f"dispformula = ~ {terms.part('dispersion')}"]
    return ModelCode(
        [_call(terms, "glmmTMB::glmmTMB", options)],
        coefficients="coef(summary(model))$cond",
        log_likelihood=LOG_LIKELIHOOD_OF_GLMMTMB,
        other_estimator=other_integral(terms.result, 1),
    )


def _in_clmm(terms: ModelTerms, options: Options) -> ModelCode:
    result = terms.result
    outcome = terms.outcome()
    fixed = terms.fixed()
    levels: list[Level] = []
    differences = []
    for level in terms.levels():
        if level.grouping.n_codes >= _FEWEST_GROUPS_IN_CLMM:
            levels.append(level)
        else:
            fixed = Side(True, [*fixed.terms, level.column])
            differences.append(f"clmm needs three groups, so {level.column} is a fixed effect.")
    formula = formula_code(outcome, fixed, terms.offsets(), levels)
    arguments = [formula, "data = data", *options]
    link = f'link = "{result.link}"'
    setup = []
    if not levels:
        call = assignment("model", "ordinal::clm", [*arguments, link])
        return ModelCode([call], other_estimator=differences)
    has_one_intercept = [str(block) for level in levels for block in level.blocks] == ["1"]
    points = (result.quadrature_points or 1) if has_one_intercept else 1
    if points > 1:
        arguments.append(f"nAGQ = {points}")
    if result.link == "cloglog" and has_one_intercept:
        link = "link = cloglog"
        setup = [_CLOGLOG_OF_CLMM]
    return ModelCode(
        [assignment("model", "ordinal::clmm", [*arguments, link, _CLMM_CONTROL])],
        setup,
        other_estimator=[*differences, *other_integral(result, points)],
    )


_FITTERS: dict[str, Callable[[ModelTerms, Options], ModelCode]] = {
    "lmer": _in_lmer,
    "glmer": _in_glmer,
    "glmmTMB": _in_glmmtmb,
    "clmm": _in_clmm,
    "poisson_form": multinomial_code,
}
