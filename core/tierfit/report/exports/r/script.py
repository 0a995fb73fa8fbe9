"""A fit as an R script, and as the file of data that the script reads."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from textwrap import indent

from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.model.design import Design
from tierfit.report.exports.document import Document, Recipe
from tierfit.report.exports.r.columns import DataColumns, samples_of
from tierfit.report.exports.r.errors import with_errors
from tierfit.report.exports.r.expressions import Variables
from tierfit.report.exports.r.families import family_code
from tierfit.report.exports.r.model import ModelCode
from tierfit.report.exports.r.nlme import nlme_code
from tierfit.report.exports.r.rds import rds_file
from tierfit.report.exports.r.spelling import assignment, path_string, string
from tierfit.report.exports.r.terms import ModelTerms
from tierfit.report.exports.r.weights import weighted_code
from tierfit.result import FitResult
from tierfit.wording import quoted

_NO_DATA = 'Export the fit\'s "R data" from tierfit, and put that file in the working directory.'
_LARGE_SAMPLE = "mitml takes the sample to be large, so its degrees of freedom exceed tierfit's."
_OTHER_MAXIMUM = "R's search ended at another point. The higher log-likelihood is the better fit."
_SAME_LOG_LIKELIHOOD = 0.01
_FAR_IN_SDS = 30


def as_script(document: Document) -> str:
    """Return an R script that reads the exported data, repeats the fit and compares the two."""
    result = document.result(FitResult)
    columns, model = _translate(document)
    fitting = "\n".join([*columns.computations, *model.lines])
    designs = [sample.design for sample in columns.samples]
    sections = [
        [f"# tierfit's fit of {string(result.formula)}", _verdict(model)],
        _reading(document.result(Recipe), result, columns),
        model.setup,
        _pooling(fitting, model) if result.pooling else _single_fit(fitting, model, result),
        [f"message({string(line)})" for line in _differences(result, model, designs)],
    ]
    return "\n\n".join(filter(None, map("\n".join, sections))) + "\n"


def as_data(document: Document) -> bytes:
    """Return the .rds file that the script reads."""
    columns, _ = _translate(document)
    frames = [columns.data_frame(sample) for sample in columns.samples]
    return rds_file(frames if document.result(FitResult).pooling else frames[0])


def _translate(document: Document) -> tuple[DataColumns, ModelCode]:
    """Return the code that fits the model, and the columns that it needs."""
    recipe = document.result(Recipe)
    result = document.result(FitResult)
    if recipe.table is None:
        raise InputError("R code is written from the fitted table, which this recipe lacks.")
    columns = DataColumns(samples_of(recipe.table(), recipe.spec))
    terms = ModelTerms(Variables(columns), result)
    if result.sampling_weights:
        code = weighted_code(terms)
    elif result.residual_model:
        code = nlme_code(terms)
    else:
        code = family_code(terms)
    return columns, with_errors(code, result)


def _differences(result: FitResult, model: ModelCode, designs: Sequence[Design]) -> Iterator[str]:
    yield from (f"The estimates differ: {cause}" for cause in model.other_estimator)
    yield from model.remarks
    # Only in these models does R search for the coefficients along with the variances.
    if result.random and not FAMILIES[result.family].is_linear:
        name = _far_from_zero(designs)
        if name:
            yield f"R's search can stop short, since {quoted(name)} lies far from zero. Centre it."
    is_linear = FAMILIES[result.family].is_linear
    if result.pooling and model.df is None and not (is_linear and result.df == "none"):
        yield _LARGE_SAMPLE


def _far_from_zero(designs: Sequence[Design]) -> str | None:
    """Return the name of a column that in some design is nearly constant beside its size."""
    for position, name in enumerate(designs[0].fixed.names):
        for design in designs:
            values = design.fixed.values[position]
            if values is not None and abs(values.mean()) > _FAR_IN_SDS * values.std():
                return name
    return None


def _verdict(model: ModelCode) -> str:
    if model.other_estimator:
        return "# R has another estimator, so its estimates differ. The last lines say how."
    return "# R has the same estimator."


def _reading(recipe: Recipe, result: FitResult, columns: DataColumns) -> Iterator[str]:
    rows = f"the {result.n_obs} rows that tierfit used"
    if result.pooling:
        rows += f", in each of {result.pooling.count} tables"
    unless = ", unless contrasts are set" if result.coding else ""
    yield f"# The file holds {rows}. A first category is the reference{unless}."
    yield from (f"#   {line}" for line in columns.legend())
    places = dict.fromkeys([recipe.r_data_file, PurePath(recipe.r_data_file).name])
    yield f"file <- Find(file.exists, c({', '.join(map(path_string, places))}))"
    yield f"if (is.null(file)) stop({string(_NO_DATA)})"
    yield f"{'tables' if result.pooling else 'data'} <- readRDS(file)"
    yield 'options(contrasts = c("contr.treatment", "contr.poly"))'


def _single_fit(fitting: str, model: ModelCode, result: FitResult) -> Iterator[str]:
    yield fitting
    yield f"print({model.summary})"
    yield f"estimates <- {model.coefficients}[, 1]"
    if model.log_likelihood is None or result.log_likelihood is None:
        return
    theirs = f"{result.log_likelihood:.4f}"
    yield f"log_likelihood <- as.numeric({model.log_likelihood})"
    yield f'cat(sprintf("\\nLog-likelihood: %.4f in R, {theirs} in tierfit\\n", log_likelihood))'
    if not model.other_estimator:
        yield f"if (!isTRUE(abs(log_likelihood - ({theirs})) < {_SAME_LOG_LIKELIHOOD})) {{"
        yield f"  message({string(_OTHER_MAXIMUM)})\n}}"


def _pooling(fitting: str, model: ModelCode) -> Iterator[str]:
    yield "models <- lapply(tables, function(data) {"
    yield indent(f"{fitting}\nmodel", "  ")
    yield "})"
    yield "across <- function(figure) do.call(cbind, lapply(models, figure))"
    arguments = [
        f"qhat = across(function(model) {model.coefficients}[, 1])",
        f"uhat = across(function(model) {model.coefficients}[, 2]^2)",
    ]
    if model.df:
        arguments.append(f"df.com = rowMeans(across(function(model) {model.df}))")
    yield assignment("pooled", "mitml::testEstimates", arguments)
    yield "print(pooled)"
    yield "estimates <- pooled$estimates[, 1]"
