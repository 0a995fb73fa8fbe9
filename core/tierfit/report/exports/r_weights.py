"""A model with sampling weights, in WeMix or, without groups, in glm with sandwich errors."""

from collections.abc import Iterator, Mapping, Sequence

from tierfit.model.formula import Formula
from tierfit.model.spec import Spec
from tierfit.model.weights import OBSERVATION, weight_columns
from tierfit.report.exports.r_spelling import Spelling, vector
from tierfit.result import FitResult

_SCALINGS = {
    "size": "function(w) w * length(w) / sum(w)",
    "effective": "function(w) w * sum(w) / sum(w^2)",
}


def beyond_r(formula: Formula, result: FitResult) -> str | None:
    """Why there is no script, where R would fit another model or none."""
    if result.family not in ("gaussian", "binomial", "poisson"):
        cause = f"the {result.family} family"
    elif not result.random:
        return None
    elif len(result.random) > 2:
        cause = "more than three levels"
    elif formula.outcome.calls("cbind"):
        cause = "numbers of trials"
    elif formula.offsets and result.family != "gaussian":
        cause = "an offset"
    else:
        return None
    return f"WeMix cannot fit sampling weights with {cause}. Use the Python export instead."


def weighted_lines(
    spec: Spec, formula: Formula, result: FitResult, spelling: Spelling, outcome: str
) -> Iterator[str]:
    parts = {part.name: part for part in formula.random}
    levels = [*(effects.group for effects in result.random), OBSERVATION]
    given = {k: f"data${spelling.names[c]}" for k, c in weight_columns(spec, formula).items()}
    weights = [spelling.unused(f"weight{len(levels) - k}") for k in range(len(levels))]
    groups = [spelling.unused(f"level{len(levels) - k}") for k in range(len(parts))]
    yield "# Each level's weights, given the levels above."
    for name, values in zip(weights, _conditional(spec, levels, given), strict=True):
        yield f"data${name} <- {values}"
    population = spelling.unused("population")
    yield f"data${population} <- {' * '.join(f'data${name}' for name in weights)}"
    terms = spelling.side(formula.fixed)
    if result.family == "gaussian":
        outcome = spelling.less_offsets(outcome, formula.offsets)
    else:
        terms += [f"offset({spelling.expression(node)})" for node in formula.offsets]
    family = f'{result.family}(link = "{result.link}")'
    if not parts:
        yield f"fit <- glm(\n  {outcome} ~ {' + '.join(terms)},"
        family = "quasi" * (result.family != "gaussian") + family
        yield f"  data = data, family = {family}, weights = {population} / mean({population})\n)"
        yield 'model <- lmtest::coeftest(fit, sandwich::vcovCL(fit, type = "HC0"))'
        return
    for name, level in zip(groups, levels, strict=False):
        yield f"data${name} <- {spelling.grouped_by(parts[level])}"
        terms += [f"({bar})" for bar in spelling.bars(parts[level], name)]
    if OBSERVATION in given and (scaling := _SCALINGS.get(spec.weight_scaling)):
        yield f"data${weights[-1]} <- ave(data${weights[-1]}, data${groups[-1]}, FUN = {scaling})"
    options = [f"weights = {vector(weights[::-1])}", "cWeights = TRUE"]
    if result.family == "gaussian":
        yield "# WeMix gives the same estimates, and a sandwich that differs slightly."
    else:
        yield "# WeMix integrates with its own 13 points, so its estimates may differ a little."
        options += [f"family = {family}", "max_iteration = 50"]
    yield "library(WeMix)"
    yield f"model <- mix(\n  {outcome} ~ {' + '.join(terms)},"
    yield f"  data = data, {', '.join(options)}\n)"


def _conditional(spec: Spec, levels: Sequence[str], given: Mapping[str, str]) -> Iterator[str]:
    """From the top down. A total weight is divided by the nearest one above it."""
    above = ""
    for level in levels:
        yield given[level] + above if level in given else "1"
        if level in given and spec.weight_kind == "total":
            above = f" / {given[level]}"
