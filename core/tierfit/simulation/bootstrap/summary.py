"""From all the replicates to the result."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from tierfit.arrays import Floats
from tierfit.inference.coefficients import ratios
from tierfit.inference.fitted import Fitted
from tierfit.inference.rounding import without_noise
from tierfit.result import Note
from tierfit.schemas.bootstrap import (
    BootstrapChunk,
    BootstrapEstimate,
    BootstrappedModel,
    BootstrapRandomEffects,
    BootstrapRequest,
    BootstrapResult,
    BootstrapTest,
    Column,
    Interval,
    Quantity,
    Replicates,
)
from tierfit.simulation.bootstrap.cases import Units
from tierfit.simulation.bootstrap.few_groups import FewGroups
from tierfit.simulation.bootstrap.figures import RANGES, Figure, figure_values, own_figures
from tierfit.simulation.bootstrap.intervals import bca, guarded, plain_intervals, studentised
from tierfit.simulation.bootstrap.resampling import fit_each
from tierfit.wording import listed

_KIND_NOTES = {
    "wang": Note(
        code="wang_shrinks",
        message="This kind adds noise to the linear predictor, which shrinks the replicates' "
        "coefficients towards zero. Part of the bias shown is that, and not the estimator's.",
    ),
    "wild": Note(
        code="wild_variances",
        message="One weight scales all of a group's residuals, so the errors and intervals of "
        "variances, ICC and R² are unreliable. Use the kind 'residual' for those.",
    ),
}


def summarise(
    fitted: Fitted, request: BootstrapRequest, whole: BootstrapChunk, test: BootstrapTest | None
) -> BootstrapResult:
    """Return a bootstrap's result, from one chunk that holds all its replicates."""
    figures = own_figures(fitted)
    estimates = list(_estimates(fitted, request, figures, whole))
    names = [figure.term for figure in figures]
    columns = list(whole.values)
    names += [f"se({name})" for name in names[: len(whole.errors)]]
    columns += whole.errors
    if test:
        names.append("likelihood ratio under the null")
        columns.append(whole.likelihood_ratios)

    def of(*quantities: Quantity) -> list[BootstrapEstimate]:
        return [estimate for estimate in estimates if estimate.quantity in quantities]

    n_failed = whole.converged.count(False)
    with_ratios = {ratio.term for ratio in fitted.result.ratios}
    return BootstrapResult(
        model=BootstrappedModel.model_validate(fitted.result, from_attributes=True),
        kind=request.kind_for(fitted.design.spec),
        replicates=request.replicates,
        seed=whole.seed,
        level=request.level,
        interval=request.interval,
        component_interval=request.component_interval,
        n_failed=n_failed,
        n_singular=sum(whole.singular),
        fixed=of("coefficient"),
        thresholds=of("threshold"),
        ratios=ratios([figure for figure in of("coefficient") if figure.term in with_ratios]),
        random=list(_matrices(fitted, figures, estimates)),
        components=of(
            "variance",
            "covariance",
            "correlation",
            "overdispersion",
            "log_variance",
            "part_coefficient",
        ),
        measures=of("measure"),
        likelihood_ratio=test,
        draws=Replicates(
            converged=whole.converged, singular=whole.singular, names=names, columns=columns
        ),
        notes=list(_notes(fitted, request, estimates, n_failed)),
    )


def _estimates(
    fitted: Fitted, request: BootstrapRequest, figures: Sequence[Figure], whole: BootstrapChunk
) -> Iterator[BootstrapEstimate]:
    tails = 0.5 + np.array([-0.5, 0.5]) * request.level
    jackknife: Floats | None = None
    if "bca" in (request.interval, request.component_interval):
        refits = fit_each(Units(fitted.design).jackknife(), fitted)
        jackknife = figure_values(fitted, refits)
    # The replicates' errors have no correction for few groups: the bootstrap is one itself.
    model_errors = fitted.estimates.usual.errors
    # The guard is the interval that the summary reports, which has that correction.
    tests = [*fitted.result.thresholds, *fitted.result.fixed]
    few_groups = FewGroups(fitted)
    for k, figure in enumerate(figures):
        estimate = float(figure.values[0])
        draws = np.array(whole.values[k], float)
        ordered = np.sort(draws[np.isfinite(draws)])
        is_coefficient = k < model_errors.size
        mean, se = (ordered.mean(), ordered.std(ddof=1)) if ordered.size > 1 else (np.nan, np.nan)
        bias = float(without_noise(mean - estimate, se))
        ends = plain_intervals(estimate, ordered, tails)
        if not is_coefficient:
            ends["guarded"] = few_groups.interval(figure, ordered, tails)
        if jackknife is not None:
            ends["bca"] = bca(estimate, ordered, jackknife[k], tails)
        if k < len(whole.errors):
            scale = model_errors[k] if is_coefficient else se
            errors = whole.errors[k]
            ends["studentised"] = studentised(
                estimate, scale, draws, np.array(errors, float), tails
            )
            if is_coefficient:
                ends["guarded"] = guarded(ends["studentised"], tests[k], se, tails)
        intervals = {name: _interval(pair, figure.quantity) for name, pair in ends.items()}
        chosen = intervals[request.interval if is_coefficient else request.component_interval]
        yield BootstrapEstimate(
            term=figure.term,
            quantity=figure.quantity,
            estimate=_number(estimate),
            mean=_number(mean),
            bias=_number(bias),
            se=_number(se),
            lower=chosen.lower,
            upper=chosen.upper,
            intervals=intervals,
        )


def _interval(ends: Floats, quantity: Quantity) -> Interval:
    least, most = RANGES[quantity]
    lower, upper = (_number(min(max(end, least), most)) for end in ends.tolist())
    return Interval(lower=lower, upper=upper)


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _matrices(
    fitted: Fitted, figures: Sequence[Figure], estimates: Sequence[BootstrapEstimate]
) -> Iterator[BootstrapRandomEffects]:
    entries = {figure.entry: estimate for figure, estimate in zip(figures, estimates, strict=True)}
    for level, effects in enumerate(fitted.result.random):
        places = range(len(effects.terms))
        rows = [[entries.get((level, min(i, j), max(i, j))) for j in places] for i in places]
        matrices: dict[str, list[Column]] = {
            key: [[getattr(estimate, key, None) for estimate in row] for row in rows]
            for key in ("se", "lower", "upper")
        }
        yield BootstrapRandomEffects(**dict(effects), **matrices)


def _notes(
    fitted: Fitted, request: BootstrapRequest, estimates: Sequence[BootstrapEstimate], n_failed: int
) -> Iterator[Note]:
    if n_failed:
        yield Note(
            code="failed_replicates",
            message=f"{n_failed:,} of {request.replicates:,} replicates are left out: their fit "
            "did not converge, was separated, or lost a category or a coefficient, or their counts "
            "were too large to draw. They tend to be the extreme ones, so with more than a few per "
            "cent the intervals are too short.",
        )
    needed = math.ceil(2.0 / (1.0 - request.level) - 1.0 - 1e-9)
    if request.replicates - n_failed < needed:
        yield Note(
            code="too_few_replicates",
            message=f"An interval at this level needs at least {needed:,} usable replicates. "
            "These end at the most extreme one, and are too short.",
        )
    if undefined := [estimate.term for estimate in estimates if estimate.lower is None]:
        yield Note(
            code="no_bootstrap_interval",
            message=f"No interval for {listed(undefined)}: the figure is undefined in the fit or "
            "in its replicates, or all replicates lie on one side of it.",
        )
    if request.kind == "wild" or (request.kind == "wang" and not fitted.design.family.is_linear):
        yield _KIND_NOTES[request.kind]
