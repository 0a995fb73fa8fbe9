"""The standard errors and df of the R script: the fit's own where R has them, or else a remark."""

from dataclasses import replace

from tierfit.families import FAMILIES
from tierfit.report.exports.r.model import ModelCode
from tierfit.report.how_tested import Inference, inference_of
from tierfit.result import FitResult

_KENWARD_ROGER = 'summary(model, ddf = "Kenward-Roger")'
_ERRORS_OF_LM = "lm takes the residual variance by REML, so its errors are larger than these by ML."
_CLUB_SANDWICH = "For CR2 errors of a linear model, see coef_test in the package clubSandwich."


def with_errors(code: ModelCode, result: FitResult) -> ModelCode:
    """Return the code with the summary that is nearest to the fit's, and what still differs."""
    inference = inference_of(result)
    if inference.errors == "kenward_roger":
        table = f"coef({_KENWARD_ROGER})"
        code = replace(code, summary=_KENWARD_ROGER, coefficients=table, df=f'{table}[, "df"]')
    if inference.df == "none" and result.pooling:
        code = replace(code, df=None)
    return replace(code, remarks=[*code.remarks, *_remarks(inference)])


def _remarks(inference: Inference) -> list[str]:
    result = inference.result
    is_linear = FAMILIES[result.family].is_linear and not result.sampling_weights
    if inference.errors == "cr2":
        remarks = [f"tierfit has {inference.errors_name}, which this summary lacks."]
        remarks.append(_CLUB_SANDWICH if is_linear else 'Fit with errors = "model" to compare.')
        return remarks
    if inference.is_widened:
        return ["With so few groups tierfit widens some standard errors, and R does not."]
    if is_linear and not (result.reml or result.random or result.residual_model):
        return [_ERRORS_OF_LM]
    in_r = ("residual", "Satterthwaite", "Kenward–Roger") if is_linear else (None,)
    # Pooling in R takes the sample to be large, unless a linear model's summary gives it df.
    is_large_sample = result.pooling and not (is_linear and inference.df_name)
    if inference.df_name in in_r or is_large_sample:
        return []
    tests = f"tests on {inference.df_name} df" if inference.df_name else "z tests"
    return [f"tierfit has {tests}, so its p-values differ from those of this summary."]
