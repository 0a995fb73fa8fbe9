"""Where the search starts for a model that is not gaussian, and its first idea of the curvature."""

import math

import numpy as np

from tierfit.algebra.groups import collect
from tierfit.algebra.levels import effects_of
from tierfit.arrays import Floats, Ints, add_up
from tierfit.compiled import kernel
from tierfit.errors import InputError
from tierfit.estimation import moments
from tierfit.estimation.block_likelihood import BlockLikelihood
from tierfit.estimation.fixed_part import add_fixed_parts, fill_fixed_gradient
from tierfit.estimation.marginal_likelihood import MarginalLikelihood
from tierfit.estimation.modes import made_positive
from tierfit.estimation.optimiser import Point, examine, invert
from tierfit.estimation.parameters import COEFFICIENTS, THRESHOLDS
from tierfit.families.kernels.fields import Fields, Rows, fill_fields, new_fields
from tierfit.model.design import INTERCEPT, Predictor
from tierfit.runtime import in_parallel

_SCORING_STEPS = 4
# Independent units a parameter, from which their scores describe the curvature well enough.
_UNITS_NEEDED = 2.5


def start(likelihood: MarginalLikelihood) -> Point:
    """Return the likelihood at start values, from a rough fit without the random effects."""
    design = likelihood.design
    x = _without_groups(likelihood)
    entries = likelihood.random.parameters(_factors(likelihood, x))
    variance = float(entries.dot(entries)) / likelihood.family.n_predictors
    if likelihood.family.link != "log":
        # Averaging over the groups flattens the curve by about this much.
        stretch = math.sqrt(1.0 + variance * (0.346 if likelihood.family.link == "logit" else 1.0))
        x[likelihood.blocks[COEFFICIENTS]] *= stretch
        x[likelihood.blocks[THRESHOLDS]] += math.log(stretch)
    elif INTERCEPT in design.fixed.names[:1]:
        # Averaging over the groups raises the mean by about this much.
        x[0] -= variance / 2
    x = np.concatenate([x, entries])
    point = likelihood.evaluate(x)
    if point.value == -math.inf:
        raise InputError(
            "The likelihood cannot be computed for these data. Check the outcome, and that an "
            "offset is on the scale of the link, as in offset(log(exposure))."
        )
    return point


def first_covariance(likelihood: MarginalLikelihood, point: Point) -> Floats:
    """A guess at the inverse information at `point`, which was evaluated last."""
    layout = likelihood.layout
    units = layout.groupings[-1].n_groups if layout.groupings else layout.n_rows
    # Scores overstate the information with weights, and where counts vary more than they should.
    counts = likelihood.design.outcome.categories is None
    if layout.nested and not (counts or layout.weights) and units >= _UNITS_NEEDED * point.x.size:
        return invert(likelihood.score_products())[0]
    return examine(likelihood, point)[0].covariance


def _null_model(likelihood: MarginalLikelihood) -> Floats:
    """Return the parameters before Λ's, with only intercepts and thresholds."""
    design = likelihood.design
    intercepts, gaps = likelihood.family.null_model(design.outcome.values, design.outcome.trials)
    x = np.concatenate([np.zeros(likelihood.fixed.n_parameters), gaps])
    for predictor, place, intercept in zip(
        design.predictors, likelihood.fixed.places, intercepts, strict=True
    ):
        if INTERCEPT in predictor.columns.names[:1]:
            x[place.start] = intercept - _typical_offset(predictor)
    return x


def _typical_offset(predictor: Predictor) -> float:
    offset = predictor.offset
    if offset is None:
        return 0.0
    if predictor.link != "log":
        return offset.mean()
    largest = offset.max()
    return largest + math.log(np.exp(offset - largest).mean())


def _without_groups(likelihood: MarginalLikelihood) -> Floats:
    """Return the parameters before Λ's, after a few scoring steps in the coefficients of η."""
    x, m = _null_model(likelihood), likelihood.family.n_predictors
    widths = [place.stop - place.start for place in likelihood.fixed.places[:m]]
    coefficients = x[: sum(widths)]
    for share in likelihood.by_block:
        share.set_shapes(x)

    def sums(share: BlockLikelihood) -> Floats:
        model = share.integral.model
        return _scoring_sums(model.rows, model.x, model.spans[:m], model.offset, coefficients)

    def information(share: BlockLikelihood) -> Floats:
        weights = made_positive(_fields_of(share, x).weight[0, :m])
        columns = [likelihood.fixed.columns_of(k, share.x) for k in range(m)]
        matrix = np.zeros((coefficients.size, coefficients.size))
        for k, place in enumerate(likelihood.fixed.places[:m]):
            matrix[place, place] = (columns[k] * weights[k, k]).dot(columns[k].T)
        return matrix

    # The scaled columns are orthogonal under equal weights. Those of counts differ too much.
    unequal_weights = likelihood.family.link == "log"
    best, step = -math.inf, np.zeros(coefficients.size)
    for _ in range(2 * _SCORING_STEPS if unequal_weights else _SCORING_STEPS):
        totals = add_up(in_parallel(sums, likelihood.by_block))
        value, total_weights, gradient = totals[0], totals[1 : 1 + m], totals[1 + m :]
        if not value > best:
            step /= 2.0
            coefficients -= step
            continue
        best = value
        if unequal_weights:
            step = gradient.dot(invert(add_up(in_parallel(information, likelihood.by_block)))[0])
        else:
            step = gradient / total_weights.repeat(widths)
        size = math.sqrt(step.dot(step))
        if size > 1.0:
            step *= math.log1p(size) / size
        coefficients += step
        if size < 0.05:
            break
    return x


def _factors(likelihood: MarginalLikelihood, x: Floats) -> list[Floats]:
    """Return each Λ from the spread of the groups' scores, in a model without random effects."""
    random, layout, m = likelihood.random, likelihood.layout, likelihood.family.n_predictors
    if not random.sizes:
        return []

    def sums(share: BlockLikelihood) -> list[Floats]:
        groups, system = share.integral.model.groups, share.integral.model.system
        fields = _fields_of(share, x)
        # Where l is convex in all of a group's rows, weights raised only to zero would give that
        # group no information, and the variance an absurd start.
        weights = fields.weight[0, :m]
        for k in range(m):
            weights[k, k] = np.abs(weights[k, k])
        system.set_weights(groups, made_positive(weights))
        scores = collect(groups, 0, fields.score[0])
        if share.block.counts:
            scores /= np.sqrt(system.weights)
        return [
            moments.between_groups(system.products(k)[0], effects_of(groups.shapes, k, scores))
            for k in range(len(random.sizes))
        ]

    totals = [add_up(level) for level in zip(*in_parallel(sums, likelihood.by_block), strict=True)]
    covariances = [(seen - noise) / weight for seen, noise, weight in totals]
    moments.separate_levels(covariances, layout)
    factors = []
    for covariance, total, free, grouping in zip(
        covariances, totals, random.free, layout.groupings, strict=True
    ):
        largest = covariance.diagonal().max()
        if largest > 0.0:
            # The scores are on the scale of the mean: wider than η's for counts, else narrower.
            if likelihood.family.link == "log":
                # A few groups with large counts would decide the correlations.
                covariance = np.diag(covariance.diagonal()) * (math.log1p(largest) / largest)
            else:
                covariance *= min(1.2, 4.0 / largest)
        size = min(total[2, 0, 0] / grouping.n_codes, 1e4)
        factors.append(moments.start_factor(covariance, free, max(size, 0.2)))
    return factors


def _fields_of(share: BlockLikelihood, coefficients: Floats) -> Fields:
    model = share.integral.model
    return _fields(model.rows, model.x, model.spans, model.offset, coefficients)


@kernel
def _fields(rows: Rows, x: Floats, spans: Ints, offset: Floats, coefficients: Floats) -> Fields:
    """Return one set of fields, with all random effects at zero."""
    eta, fields = offset.copy(), new_fields(rows, 1)
    add_fixed_parts(coefficients, x, spans, eta)
    fill_fields(rows, eta.reshape((1, *eta.shape)), fields)
    return fields


@kernel
def _scoring_sums(
    rows: Rows, x: Floats, spans: Ints, offset: Floats, coefficients: Floats
) -> Floats:
    """Return Σ l, the sum of |W| for each predictor, and X′ ∂l/∂η, without random effects."""
    fields, m = _fields(rows, x, spans, offset, coefficients), rows.n_predictors
    out = np.zeros(1 + m + coefficients.size)
    out[0] = fields.log_density.sum()
    for k in range(m):
        total = 0.0
        for i in range(x.shape[1]):
            total += abs(fields.weight[0, k, k, i])
        out[1 + k] = total
    fill_fixed_gradient(fields.score[0], x, spans, out[1 + m :])
    return out
