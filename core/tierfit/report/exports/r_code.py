"""A fit as an R script: lme4, or for what it cannot fit another package."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from textwrap import indent

from tierfit.model.formula import Formula, read_formula
from tierfit.model.inputs import other_columns, source_names
from tierfit.report.exports.document import Document, Recipe
from tierfit.report.exports.r_nlme import nlme_lines
from tierfit.report.exports.r_spelling import Spelling, string, vector
from tierfit.report.exports.r_weights import beyond_r, weighted_lines
from tierfit.result import FitResult
from tierfit.tables.options import DECIMAL_MARKS, SEPARATORS

_MOST_POINTS = 25
_TEXT_FILES = {".csv": "comma", ".txt": "comma", ".tsv": "tab", ".tab": "tab", "": "comma"}


def as_r(document: Document) -> str:
    recipe, result = document.result(Recipe), document.result(FitResult)
    formula = read_formula(recipe.spec.formula)
    spec, weighted = recipe.spec, bool(recipe.spec.sampling_weights)
    if weighted and (reason := beyond_r(formula, result)):
        return f"stop({string(reason)})\n"
    columns = source_names(formula, spec)
    spelling = Spelling(columns, weighted=weighted)
    outcome = spelling.expression(formula.outcome)
    if result.categories and formula.outcome.kind != "name":
        outcome = f"factor({outcome}, levels = {vector(result.categories)})"
    if weighted:
        model = weighted_lines(spec, formula, result, spelling, outcome)
    elif result.residual_model:
        model = nlme_lines(spec, formula, result, spelling, outcome)
    else:
        model = _Model(formula, result, spelling).lines(outcome)
    is_widened = any(note.code == "few_groups" for note in result.notes)
    remark = ["# With so few groups tierfit widens some standard errors, and R does not."]
    preparing = _preparing(recipe, result, formula, spelling.names)
    fitting = [*preparing, "", *remark * is_widened, *model]
    shown = "print(model)" if weighted and not result.random else "print(summary(model))"
    rest = _pooling(fitting, result) if result.pooling else [*fitting, shown]
    return "\n".join([*_reading(recipe), *rest]) + "\n"


def _pooling(fitting: Sequence[str], result: FitResult) -> Iterator[str]:
    """The lines that fit one table become a function, which is applied to each completed one."""
    assert result.pooling
    yield "\nfit_one <- function(data) {"
    yield indent("\n".join([*fitting, "model"]), "  ")
    yield "}"
    if (column := result.pooling.imputation) is not None:
        yield f"index <- data[[{string(column)}]]"
        yield 'imputed <- !tolower(index) %in% c("0", "original data")'
        yield "models <- lapply(split(data[imputed, ], index[imputed]), fit_one)"
    else:
        yield f"models <- lapply(1:{result.pooling.count}, function(k) {{\n  completed <- data"
        for name, columns in result.pooling.plausible_values.items():
            yield f"  completed[[{string(name)}]] <- data[[{vector(columns)}[k]]]"
        yield "  fit_one(completed)\n})"
    table = "coef(summary(model))" + "$cond" * (result.family == "negative_binomial")
    if result.sampling_weights:
        table = "summary(model)$coef" if result.random else "model"
    estimates, variances = f"{table}[, 1]", f"{table}[, 2]^2"
    if result.family == "multinomial":
        estimates = "coef(model)" if result.random else "c(t(coef(model)))"
        variances = "diag(vcov(model))"
    yield "across <- function(figure) do.call(cbind, lapply(models, figure))"
    arguments = [f"qhat = across(function(model) {estimates})"]
    arguments.append(f"uhat = across(function(model) {variances})")
    plain = not (result.sampling_weights or result.residual_model)
    if result.family == "gaussian" and result.random and plain:
        arguments.append(f'df.com = rowMeans(across(function(model) {table}[, "df"]))')
    else:
        yield "# Without df.com, mitml takes the sample to be large, so its df exceed tierfit's."
    yield "print(mitml::testEstimates(\n  " + ",\n  ".join(arguments) + "\n))"


def _reading(recipe: Recipe) -> Iterator[str]:
    options, file = recipe.read_options, recipe.data_file
    suffix = PurePath(file).suffix.lower()
    if suffix not in _TEXT_FILES:
        yield "# Save the data as CSV first."
        file = file[: -len(suffix)] + ".csv"
    yield "# Set sep, dec and fileEncoding to suit the file."
    marks = [mark.strip() for mark in (options.missing or "").split(",")]
    kept = [mark.strip() for mark in (options.not_missing or "").split(",")]
    missing = dict.fromkeys(["", *{"NA"} - set(kept), *(m for m in marks if "=" not in m)])
    arguments = [
        string(file),
        f"sep = {string(SEPARATORS[options.separator or _TEXT_FILES.get(suffix, 'comma')])}",
        f"dec = {string(DECIMAL_MARKS[options.decimal or 'point'])}",
        f"fileEncoding = {string(options.encoding or 'UTF-8-BOM')}",
        *([f"skip = {options.header_row - 1}"] if options.header_row else []),
    ]
    yield f"data <- read.csv(\n  {', '.join(arguments)},"
    yield f"  na.strings = {vector(list(missing))}, check.names = FALSE, strip.white = TRUE\n)"
    for column, _, mark in (mark.partition("=") for mark in marks if "=" in mark):
        values = f"data[[{string(column.strip())}]]"
        text = f"as.character({values}), {string(mark.strip())}"
        yield f"{values} <- type.convert({text}, as.is = TRUE)"


def _preparing(
    recipe: Recipe, result: FitResult, formula: Formula, names: dict[str, str]
) -> Iterator[str]:
    yield f"data <- data[{vector(list(names))}]"
    if any(column != name for column, name in names.items()):
        yield f"names(data) <- {vector(list(names.values()))}"
    for column in sorted(formula.optional - set(other_columns(formula, recipe.spec))):
        yield f'data${names[column]}[is.na(data${names[column]})] <- "(none)"'
    yield "data <- na.omit(data)"
    if weights := [f"data${names[c]} > 0" for c in recipe.spec.sampling_weights.values()]:
        yield f"data <- data[{' & '.join(weights)}, ]"
    yield f'if (nrow(data) != {result.n_obs}) warning("tierfit used {result.n_obs} rows")'
    levels = {column: order for column, order in recipe.spec.levels.items() if column in names}
    if result.categories and formula.outcome.kind == "name":
        levels[formula.outcome.label] = result.categories
    for column, order in levels.items():
        values = f"data${names[column]}"
        yield f"{values} <- droplevels(factor({values}, levels = {vector(order)}))"
    groups = dict.fromkeys(column for part in formula.random for column in part.columns)
    numbers = {column for node in formula.predictors for column in node.columns()}
    numbers.update(other_columns(formula, recipe.spec))
    for column in groups:
        if column not in levels and column not in numbers:
            yield f"data${names[column]} <- factor(data${names[column]})"
    yield "# Other text is ordered as in tierfit, whatever the locale."
    yield "for (name in names(Filter(is.character, data))) {"
    yield '  data[[name]] <- factor(data[[name]], sort(unique(data[[name]]), method = "radix"))\n}'


class _Model:
    def __init__(self, formula: Formula, result: FitResult, spelling: Spelling) -> None:
        self._formula, self._result, self._spelling = formula, result, spelling

    def lines(self, outcome: str) -> Iterator[str]:
        formula, result = self._formula, self._result
        family, grouped = result.family, bool(formula.random)
        offsets = [f"offset({self._spelling.expression(node)})" for node in formula.offsets]
        fixed = " + ".join([*self._spelling.side(formula.fixed), *offsets])
        random = [bar for part in formula.random for bar in self._spelling.bars(part)]
        whole = " + ".join([fixed, *(f"({bar})" for bar in random)])
        link, points = f'link = "{result.link}"', result.quadrature_points or 1
        scalar = sum(len(each.terms) for each in result.random) == 1
        options, used = [], 1
        if family == "gaussian":
            function = "lmerTest::lmer" if grouped else "lm"
            options = [f"REML = {str(result.reml).upper()}"] * grouped
        elif family == "negative_binomial":
            function, options = "glmmTMB::glmmTMB", ["family = glmmTMB::nbinom2"]
        elif family == "multinomial":
            function, whole = "mclogit::mblogit" if grouped else "nnet::multinom", fixed
            options = [f"random = list({', '.join(f'~ {bar}' for bar in random)})"] * grouped
        else:
            if family == "ordinal":
                function, options = "ordinal::clmm" if grouped else "ordinal::clm", [link]
                if grouped and result.link == "cloglog":
                    options = ['link = "loglog"']
                    yield "# In ordinal 2025.12, clmm's loglog is the cloglog of clm and tierfit."
            else:
                function, options = (
                    "lme4::glmer" if grouped else "glm",
                    [f"family = {family}({link})"],
                )
            if scalar and points > 1:
                options.append(f"nAGQ = {(used := min(points, _MOST_POINTS))}")

        if grouped and family == "multinomial":
            yield "# lme4 has no multinomial model. mclogit uses PQL, so its estimates will differ."
        elif result.method in ("mql", "pql"):
            yield f"# tierfit used {result.method.upper()}. Maximum likelihood will differ."
        elif grouped and used != points:
            yield f"# tierfit used {points} quadrature points; R uses {used}, so it may differ."
        uncorrelated = any(not joint for part in formula.random for _, joint in part.effects)
        if uncorrelated and any("[" in term for each in result.random for term in each.terms):
            yield "# Here a factor's categories may correlate, unlike with tierfit's `||`."
        arguments = ", ".join(["data = data", *options])
        yield f"model <- {function}(\n  {outcome} ~ {whole},\n  {arguments}\n)"
