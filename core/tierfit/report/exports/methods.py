"""A paragraph for a paper's methods section, which says only what the results show was done."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

from tierfit.families import FAMILIES
from tierfit.model.formula import read_formula
from tierfit.report.heading import heading, pooled_over, weight_scaling
from tierfit.report.parts import part_sentences
from tierfit.report.residuals import structure_reports
from tierfit.result import FitResult, Record
from tierfit.schemas.bootstrap import BootstrapResult
from tierfit.schemas.coefficient_tests import ClusterRobustResult, KenwardRogerResult
from tierfit.schemas.likelihood_inference import ProfileResult
from tierfit.wording import joined_with_and

_FURTHER = {
    KenwardRogerResult: "Kenward–Roger standard errors and degrees of freedom are also reported.",
    ClusterRobustResult: "Cluster-robust standard errors are also reported.",
    ProfileResult: "Profile-likelihood intervals are also reported.",
}
_ROWS_WITHOUT_INFORMATION = ("zero_weight", "zero_trials")


def methods_paragraph(result: FitResult, further: Sequence[Record] = ()) -> str:
    """Return the paragraph for a fit, with a sentence on each `further` result that needs one."""
    parts = (_model, part_sentences, _residuals, _data, _weights, _pooling, _inference)
    sentences = [sentence for part in parts for sentence in part(result)]
    for record in further:
        if isinstance(record, BootstrapResult):
            sentences.append(
                f"A {record.kind} bootstrap with {record.replicates:,} replicates "
                f"(seed {record.seed}; {record.n_failed:,} failed) gave {100 * record.level:g}% "
                f"{record.interval} intervals for the coefficients."
            )
        elif type(record) in _FURTHER:
            sentences.append(_FURTHER[type(record)])
    return " ".join(sentences)


def _model(result: FitResult) -> Iterator[str]:
    model, _, method = heading(result).title.partition(", fitted by ")
    if method == "REML":
        method = "restricted maximum likelihood (REML)"
    yield (
        f"We analysed {result.outcome} with a {model[0].lower()}{model[1:]}, fitted by {method} "
        f"in tierfit {version('tierfit')}."
    )
    if result.event is not None:
        yield f"The event modelled was {result.outcome} = {result.event}."
    elif result.categories and FAMILIES[result.family].has_thresholds:
        yield f"The model was cumulative, with the order {' < '.join(result.categories)}."
    elif result.categories:
        yield f"The reference category was {result.categories[0]}."
    formula = read_formula(result.formula)
    terms = [" × ".join(node.label for node in term) for term in formula.fixed.terms]
    yield f"The fixed part had {joined_with_and(terms) if terms else 'no predictors'}."
    for node in formula.predictors:
        if node.calls("center", "scale"):
            where = "its grand mean"
            if len(node.operands) == 2:
                where = f"its mean in each {node.operands[1].label}"
            scaled = " and divided by its standard deviation" if node.calls("scale") else ""
            yield f"The predictor {node.operands[0].label} was centred at {where}{scaled}."
    if formula.offsets:
        yield f"The offset was {' + '.join(node.label for node in formula.offsets)}."
    for part in formula.random:
        sides = [side for side, _ in part.effects]
        slopes = [" × ".join(node.label for node in term) for side in sides for term in side.terms]
        effects = []
        if any(side.intercept for side in sides):
            effects.append("intercepts")
        if slopes:
            effects.append(f"slopes of {joined_with_and(slopes)}")
        how = ""
        if len(effects) + len(slopes) > 2 and not any(joint for _, joint in part.effects):
            how = ", independently of each other"
        elif len(effects) + len(slopes) > 2 and len(sides) == 1:
            how = ", and were allowed to correlate"
        yield f"The {' and the '.join(effects)} varied at random over {part.name}{how}."


def _residuals(result: FitResult) -> Iterator[str]:
    for report in structure_reports(result):
        yield report.methods_sentence()


def _weights(result: FitResult) -> Iterator[str]:
    if not result.sampling_weights:
        return
    levels = [
        f"{'the rows' if level == 'observation' else level} ({column})"
        for level, column in result.sampling_weights.items()
    ]
    yield f"Sampling weights were applied to {joined_with_and(levels)}."
    if result.weight_kind == "total" and len(levels) > 1:
        yield "These were total weights, from which each level's conditional weights were derived."
    if scaling := weight_scaling(result):
        yield f"The rows' weights were {scaling}."
    formula = read_formula(result.formula)
    if any(node.calls("center", "scale", "mean") for node in formula.predictors):
        yield "The predictors' means were weighted by the product of the unscaled weights."
    clustered = f", clustered by {result.random[0].group}" if result.random else ""
    yield f"Standard errors came from the sandwich estimator{clustered}."


def _data(result: FitResult) -> Iterator[str]:
    groups = [f"{n:,} groups of {name}" for name, n in result.n_groups.items()]
    within = f" in {joined_with_and(groups)}" if groups else ""
    dropped = ""
    if result.n_dropped:
        dropped = f", after leaving out {result.n_dropped:,} with missing values"
    yield f"The model used {result.n_obs:,} rows{within}{dropped}."
    yield from (note.message for note in result.notes if note.code in _ROWS_WITHOUT_INFORMATION)


def _pooling(result: FitResult) -> Iterator[str]:
    if pooling := result.pooling:
        yield (
            f"The model was fitted to each of {pooled_over(pooling)}, and the estimates were "
            "pooled by Rubin's rules."
        )
        figures = {
            "Variance components": result.random,
            "ICCs": result.random and result.measures.icc_adjusted is not None,
            "R² values": result.measures.r2_marginal is not None,
        }
        if averaged := [name for name, given in figures.items() if given]:
            yield f"{joined_with_and(averaged)} were averaged."


def _inference(result: FitResult) -> Iterator[str]:
    tested = [row for row in (*result.fixed, *result.thresholds) if row.p_value is not None]
    linear = FAMILIES[result.family].is_linear and not result.sampling_weights
    if result.pooling and not result.random and not linear:
        yield "Two-sided t tests and 95% intervals used Rubin's degrees of freedom."
    elif any(row.df is not None for row in tested):
        rule = "residual"
        if result.random:
            rule = "Satterthwaite" if linear else "between–within"
        capped = ", at most one fewer than the clusters" if result.sampling_weights else ""
        pooled = ", with Barnard and Rubin's adjustment for pooling" if result.pooling else ""
        yield f"Two-sided t tests and 95% intervals used {rule} degrees of freedom{capped}{pooled}."
    elif tested:
        yield "Two-sided Wald tests and 95% intervals used the normal distribution."
    if any(note.code == "few_groups" for note in result.notes):
        yield "Standard errors of group-level terms had tierfit's correction for few groups."
    if result.singular:
        which = "At least one fit" if result.pooling else "The fit"
        yield f"{which} was singular: a variance was estimated as zero, or a correlation as ±1."
    if not result.converged:
        yield "The fit did not converge, so its estimates should not be reported."
