"""A model with sampling weights: in WeMix, or without groups in the family's own function."""

from dataclasses import replace

from tierfit.model.rows.weight_columns import OBSERVATION, weight_columns
from tierfit.report.exports.r.families import family_argument, family_code
from tierfit.report.exports.r.model import AMPLE_POINTS, ModelCode, other_integral
from tierfit.report.exports.r.spelling import assignment, vector
from tierfit.report.exports.r.terms import ModelTerms, formula_code

_SCALINGS = {
    "size": "function(w) w * length(w) / sum(w)",
    "effective": "function(w) w * sum(w) / sum(w^2)",
}


def weighted_code(terms: ModelTerms) -> ModelCode:
    """Return the code for a weighted model. Where R has none, it says so and omits the weights."""
    weights = _conditional_weights(terms)
    population = terms.columns.computed("population", " * ".join(weights))
    terms.variables.population = population
    if not terms.result.random:
        return _without_groups(terms, f"weights = {population} / mean({population})")
    if cause := _beyond_wemix(terms):
        code = family_code(terms)
        difference = f"R fits this model WITHOUT its sampling weights: WeMix cannot fit {cause}."
        return replace(
            code, log_likelihood=None, other_estimator=[difference, *code.other_estimator]
        )
    return _in_wemix(terms, weights)


def _conditional_weights(terms: ModelTerms) -> list[str]:
    """Return the column of each level's weights given the levels above, from the top down."""
    spec = terms.design.spec
    columns = terms.columns
    given = weight_columns(spec, terms.formula)
    levels = [*(grouping.name for grouping in terms.design.groupings), OBSERVATION]
    weights = []
    above = None
    for level in levels:
        if level not in given:
            weights.append(columns.new_name(f"weight_{level}"))
            columns.computations.append(f"data${weights[-1]} <- 1")
            continue
        column = columns.numbers(given[level])
        weights.append(
            columns.computed(f"weight_{level}", f"{column} / {above}") if above else column
        )
        if spec.weight_kind == "total":
            above = column
    return weights


def _beyond_wemix(terms: ModelTerms) -> str | None:
    result = terms.result
    family = terms.design.family
    if family.in_r.weighted is None:
        return f"the {family.title} family"
    if len(result.random) > 2:
        return "more than three levels"
    if family.is_linear:
        return None
    # WeMix accepts these, but then often stops with an error.
    if sum(len(effects.terms) for effects in result.random) > 1:
        return f"several random effects in a {result.family} model"
    if terms.formula.outcome.calls("cbind"):
        return "numbers of trials"
    if terms.formula.offsets:
        return "an offset"
    return None


def _without_groups(terms: ModelTerms, weights: str) -> ModelCode:
    family = terms.design.family.in_r.weighted
    if family is None:
        remark = "R's standard errors take the weights for frequencies; tierfit's are a sandwich."
        return replace(family_code(terms, [weights]), log_likelihood=None, remarks=[remark])
    formula = formula_code(terms.outcome(), terms.fixed(), terms.offsets(), [])
    arguments = [
        formula,
        "data = data",
        f"family = {family.format(link=terms.result.link)}",
        weights,
    ]
    table = 'lmtest::coeftest(model, sandwich::vcovCL(model, type = "HC0"))'
    return ModelCode(
        [assignment("model", "glm", arguments)],
        summary=table,
        coefficients=table,
        log_likelihood=None,
    )


def _in_wemix(terms: ModelTerms, weights: list[str]) -> ModelCode:
    result = terms.result
    spec = terms.design.spec
    outcome = terms.outcome_less_offsets()
    fixed = terms.fixed()
    levels = terms.levels()
    formula = formula_code(outcome, fixed, [], levels)
    scaling = _SCALINGS.get(spec.weight_scaling)
    if scaling and OBSERVATION in spec.sampling_weights:
        scaled = f"ave({weights[-1]}, {levels[-1].column}, FUN = {scaling})"
        weights = [*weights[:-1], terms.columns.computed("scaled_weight", scaled)]
    arguments = [formula, "data = data", f"weights = {vector(weights[::-1])}, cWeights = TRUE"]
    differences = []
    if not terms.design.family.is_linear:
        # With few points WeMix's search misses the maximum of its own approximation.
        points = max(result.quadrature_points or 1, AMPLE_POINTS)
        arguments += family_argument(terms)
        arguments.append(f"nQuad = {points}, max_iteration = 50")
        differences = other_integral(result, points)
    return ModelCode(
        [assignment("model", "mix", arguments)],
        setup=["library(WeMix)"],
        coefficients="summary(model)$coef",
        log_likelihood="model$lnl",
        other_estimator=differences,
        remarks=["WeMix's sandwich standard errors differ slightly from tierfit's plain ones."],
    )
