"""A linear model with unequal or correlated residuals, in nlme."""

from tierfit.report.exports.r.model import ModelCode
from tierfit.report.exports.r.spelling import assignment
from tierfit.report.exports.r.terms import Level, ModelTerms
from tierfit.report.residuals import structure_reports


def nlme_code(terms: ModelTerms) -> ModelCode:
    """Return the code that fits the model with `lme` or, without groups, with `gls`."""
    result = terms.result
    remarks = []
    arguments = [f"{terms.outcome_less_offsets()} ~ {terms.fixed()}", "data = data"]
    if levels := terms.levels():
        covariances = (f"{level.column} = {_covariance(level)}" for level in levels)
        arguments.append(f"random = list({', '.join(covariances)})")
        remarks.append("nlme counts degrees of freedom by levels, without Satterthwaite's method.")
    versions = zip(*(sample.design.residuals for sample in terms.columns.samples), strict=True)
    for imputations, report in zip(versions, structure_reports(result), strict=True):
        argument = report.nlme_argument(imputations, terms, levels)
        arguments.append(argument.code)
        remarks += argument.remarks
    arguments.append(f'method = "{"REML" if result.reml else "ML"}"')
    # Without returnObject, lme stops with an error where a variance tends to zero.
    control = "lmeControl(msMaxEval = 2000, " if levels else "glsControl("
    arguments.append(f"control = {control}msMaxIter = 500, returnObject = TRUE)")
    return ModelCode(
        [assignment("model", "lme" if levels else "gls", arguments)],
        setup=["library(nlme)"],
        remarks=remarks,
    )


def _covariance(level: Level) -> str:
    blocks = [f"pdLogChol(~ {block})" for block in level.blocks]
    return f"pdBlocked(list({', '.join(blocks)}))" if blocks[1:] else blocks[0]
