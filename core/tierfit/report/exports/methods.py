"""A paragraph for a paper's methods section, which says only what the results show was done."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

from tierfit.families import FAMILIES
from tierfit.model.design import INTERCEPT
from tierfit.model.error_keys import FEW_GROUPS
from tierfit.model.formula import read_formula
from tierfit.report.exports.references import with_references
from tierfit.report.heading import heading, pooled_over, predictor_codings, weight_scaling
from tierfit.report.how_tested import Inference, inference_of
from tierfit.report.parts import part_sentences
from tierfit.report.residuals import structure_reports
from tierfit.result import FitResult, Record
from tierfit.schemas.bootstrap import BootstrapResult
from tierfit.schemas.coefficient_tests import ClusterRobustResult, KenwardRogerResult
from tierfit.schemas.likelihood_inference import ProfileResult
from tierfit.wording import joined_with_and

_FURTHER = {
    KenwardRogerResult: "Kenward–Roger standard errors and degrees of freedom (Kenward and Roger "
    "1997) are also reported.",
    ClusterRobustResult: "Cluster-robust standard errors (CR2; Bell and McCaffrey 2002) are also "
    "reported.",
    ProfileResult: "Profile-likelihood intervals are also reported.",
}
_DF_SOURCES = {
    "Satterthwaite": " (Satterthwaite 1946)",
    "between–within": " (Schluchter and Elashoff 1990)",
}
_GUARDED = (
    "A guarded interval is the studentised (bootstrap-t) interval (Davison and Hinkley 1997), with "
    "each limit moved outwards, where necessary, to estimate ± t × SE, where t is the quantile of "
    "the fit's own test and SE is the larger of the fit's standard error and the replicates' "
    "standard deviation."
)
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
            if record.interval == "guarded":
                sentences.append(_GUARDED)
        elif type(record) in _FURTHER:
            sentences.append(_FURTHER[type(record)])
    return with_references(" ".join(sentences))


def _model(result: FitResult) -> Iterator[str]:
    model, _, method = heading(result).title.partition(", fitted by ")
    if method == "REML":
        method = "restricted maximum likelihood (REML)"
    yield (
        f"We analysed {result.outcome} with a {model[0].lower()}{model[1:]}, fitted by {method} "
        f"in tierfit {version('tierfit')}."
    )
    if result.is_cox_reid:
        yield (
            f"The {_adjusted(result)} maximised the profile likelihood with Cox and Reid's "
            "adjustment (Cox and Reid 1987), and the coefficients maximised the likelihood given "
            f"the {_adjusted(result)}."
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
    for name, coding in predictor_codings(result).items():
        yield f"The predictor {name} had {coding}."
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


def _adjusted(result: FitResult) -> str:
    """Return what a restricted likelihood is maximised in."""
    return "variances" if result.random else "dispersion"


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
    source = " (Rabe-Hesketh and Skrondal 2006)" if result.random else ""
    yield f"Sampling weights were applied to {joined_with_and(levels)}{source}."
    if result.weight_kind == "total" and len(levels) > 1:
        yield "These were total weights, from which each level's conditional weights were derived."
    if scaling := weight_scaling(result):
        yield f"The rows' weights were {scaling}."
    formula = read_formula(result.formula)
    if any(node.calls("center", "scale", "mean") for node in formula.predictors):
        yield "The predictors' means were weighted by the product of the unscaled weights."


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
            "pooled by Rubin's rules (Rubin 1987)."
        )
        figures = {
            "Variance components": result.random,
            "ICCs": result.random and result.measures.icc_adjusted is not None,
            "R² values": result.measures.r2_marginal is not None,
        }
        if averaged := [name for name, given in figures.items() if given]:
            yield f"{joined_with_and(averaged)} were averaged."


def _errors(inference: Inference) -> Iterator[str]:
    result = inference.result
    clustered = f", clustered by {inference.cluster}" if inference.cluster else ""
    if inference.errors == "kenward_roger":
        yield "Standard errors had the Kenward–Roger adjustment (Kenward and Roger 1997)."
    elif inference.errors == "cr2":
        how = "with each cluster's score corrected for its leverage (Kauermann and Carroll 2001)"
        if FAMILIES[result.family].is_linear and not result.sampling_weights:
            how = "with the residuals corrected as in CR2 (Bell and McCaffrey 2002)"
        yield f"Standard errors came from the sandwich estimator{clustered}, {how}."
    elif inference.is_sandwich:
        yield f"Standard errors came from the sandwich estimator{clustered}."
    elif result.is_cox_reid:
        yield (
            "Standard errors were model-based, and allowed for the estimation of the "
            f"{_adjusted(result)} ({_adjustment_sources(result)})."
        )
    else:
        yield "Standard errors were model-based."
    if inference.is_widened:
        yield "Standard errors of group-level terms had tierfit's correction for few groups."


def _adjustment_sources(result: FitResult) -> str:
    """Return the citations for the term that a restricted fit adds to its covariance."""
    delta_method = "Kackar and Harville 1984"
    if any(count <= FEW_GROUPS for count in result.n_groups.values()):
        return f"{delta_method}; Kenward and Roger 1997"
    if all(INTERCEPT in effects.terms for effects in result.random):
        return delta_method
    # Without an intercept some groups may have no effect, and the result does not say how many.
    return (
        f"{delta_method}; Kenward and Roger 1997 where at most {FEW_GROUPS} groups had a random "
        "effect"
    )


def _tests(inference: Inference) -> Iterator[str]:
    result = inference.result
    opening = "Two-sided t tests and 95% intervals used"
    if not any(row.p_value is not None for row in (*result.fixed, *result.thresholds)):
        return
    if inference.df_name is None:
        if result.pooling:
            yield f"{opening} Rubin's degrees of freedom."
        else:
            yield "Two-sided Wald tests and 95% intervals used the normal distribution."
        return
    is_cr2 = (inference.errors, inference.df) == ("cr2", "satterthwaite")
    source = " (Bell and McCaffrey 2002)" if is_cr2 else _DF_SOURCES.get(inference.df_name, "")
    pooled = ", adjusted for pooling (Barnard and Rubin 1999)" if result.pooling else ""
    yield f"{opening} {inference.df_name} degrees of freedom{source}{inference.df_limit}{pooled}."
    if is_cr2:
        yield "Joint tests used an approximate Hotelling's T² (Pustejovsky and Tipton 2018)."


def _inference(result: FitResult) -> Iterator[str]:
    inference = inference_of(result)
    yield from _errors(inference)
    yield from _tests(inference)
    if result.singular:
        which = "At least one fit" if result.pooling else "The fit"
        yield f"{which} was singular: a variance was estimated as zero, or a correlation as ±1."
    if not result.converged:
        yield "The fit did not converge, so its estimates should not be reported."
