"""A multinomial model in nnet or, with groups, as a Poisson model in glmmTMB.

Give each row a count of 0 or 1 for each category, and an intercept a of its own. Integrating the
Poisson likelihood over a flat prior on a gives the multinomial probability exactly. With a normal
prior whose standard deviation s is huge, the Laplace approximation is that of the multinomial
model, less 1 + log(s) for each row.
"""

from collections.abc import Sequence

from tierfit.report.exports.r.model import LOG_LIKELIHOOD_OF_GLMMTMB, ModelCode, other_integral
from tierfit.report.exports.r.spelling import assignment
from tierfit.report.exports.r.terms import Level, ModelTerms, Side, formula_code

_LOG_SD_OF_ROWS = 9


def multinomial_code(terms: ModelTerms, options: Sequence[str]) -> ModelCode:
    """Return the code for a multinomial model: nnet's without groups, and else glmmTMB's."""
    return _as_poisson(terms) if terms.result.random else _in_nnet(terms, options)


def _in_nnet(terms: ModelTerms, options: Sequence[str]) -> ModelCode:
    outcome = terms.outcome()
    fixed = terms.fixed()
    offsets = terms.offsets()
    n_equations = terms.design.n_mean_predictors
    if offsets and n_equations > 1:
        offsets = [f"outer({' + '.join(offsets)}, c(0, rep(1, {n_equations})))"]
    limits = "maxit = 10000, reltol = 1e-14, MaxNWts = Inf, trace = FALSE, model = TRUE"
    arguments = [formula_code(outcome, fixed, offsets, []), "data = data", *options, limits]
    return ModelCode(
        [assignment("model", "nnet::multinom", arguments)],
        coefficients="cbind(c(t(coef(model))), sqrt(diag(vcov(model))))",
    )


def _as_poisson(terms: ModelTerms) -> ModelCode:
    outcome = terms.outcome()
    columns = terms.columns
    row, category, count = map(columns.new_name, ("row", "category", "chosen"))
    labels = terms.result.categories or []
    indicators = [columns.new_name(f"{outcome}_{label}") for label in labels[1:]]

    def by_category(side: Side) -> Side:
        suffixes = [f":{term}" for term in side.terms]
        if side.intercept:
            suffixes.insert(0, "")
        return Side(False, [name + suffix for name in indicators for suffix in suffixes])

    fixed = by_category(terms.fixed(by_column=True))
    levels = [
        Level(level.grouping, level.column, [by_category(block) for block in level.blocks])
        for level in terms.levels(by_column=True)
    ]
    offsets = [f"{name} * ({category} > 1)" for name in terms.offsets()]
    sizes = [len(block.terms) for level in levels for block in level.blocks]
    n_free = sum(size * (size + 1) // 2 for size in sizes)
    arguments = [
        f"{formula_code(count, fixed, offsets, levels)} + (1 | {row})",
        "data = long, family = poisson",
        f"start = list(theta = c(rep(0, {n_free}), {_LOG_SD_OF_ROWS}))",
        f"map = list(theta = factor(c(1:{n_free}, NA)))",
    ]
    lines = [
        "# A multinomial model is a Poisson model of a count for each row and category, in which",
        "# each row has an intercept with a flat prior: here one with a huge, fixed variance.",
        f"data${row} <- factor(seq_len(nrow(data)))",
        f"long <- data[rep(seq_len(nrow(data)), each = {len(labels)}), ]",
        f"long${category} <- rep(1:{len(labels)}, nrow(data))",
        f"long${count} <- as.numeric(as.integer(long${outcome}) == long${category})",
        *(
            f"long${name} <- as.numeric(long${category} == {code})"
            for code, name in enumerate(indicators, 2)
        ),
        assignment("model", "glmmTMB::glmmTMB", arguments),
    ]
    return ModelCode(
        lines,
        coefficients="coef(summary(model))$cond",
        log_likelihood=f"{LOG_LIKELIHOOD_OF_GLMMTMB} + nrow(data) * (1 + {_LOG_SD_OF_ROWS})",
        other_estimator=other_integral(terms.result, 1),
        remarks=["glmmTMB's summary has the log-likelihood, AIC and BIC of the Poisson form."],
    )
