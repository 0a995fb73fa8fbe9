"""Where the search starts for a model that is not gaussian, and its first idea of the curvature."""

import math

import numpy as np

from tierfit.algebra.groups import collect
from tierfit.algebra.levels import effects_of
from tierfit.algebra.products import add_combination, fill_projections
from tierfit.arrays import Floats, add_up
from tierfit.compiled import kernel
from tierfit.errors import InputError
from tierfit.estimation import moments
from tierfit.estimation.marginal_likelihood import MarginalLikelihood, Part
from tierfit.estimation.optimiser import Point, examine, invert
from tierfit.families.kernels.base import Rows, fill_fields
from tierfit.model.design import INTERCEPT
from tierfit.runtime import in_parallel

_SCORING_STEPS = 4
# Independent units a parameter, from which their scores describe the curvature well enough.
_UNITS_NEEDED = 2.5


def start(likelihood: MarginalLikelihood) -> Point:
    coefficients, shapes = _without_groups(likelihood)
    factors = _factors(likelihood, coefficients)
    entries = likelihood.random.parameters(factors)
    spread = float(entries.dot(entries)) / len(coefficients)
    if likelihood.family.link == "log":
        # Averaging over the groups raises the mean by about this much.
        coefficients[:, : INTERCEPT in likelihood.design.fixed.names[:1]] -= spread / 2
    else:
        # Averaging over the groups flattens the curve by about this much.
        stretch = math.sqrt(1.0 + spread * (0.346 if likelihood.family.link == "logit" else 1.0))
        coefficients, shapes = coefficients * stretch, shapes + math.log(stretch)
    x = np.concatenate([coefficients.ravel(), shapes, entries])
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


def _without_groups(likelihood: MarginalLikelihood) -> tuple[Floats, Floats]:
    """A few scoring steps from the null model."""
    design, family = likelihood.design, likelihood.family
    intercepts, shapes = family.null_model(design.outcome.values, design.outcome.trials)
    m = family.n_predictors
    coefficients = np.zeros((m, len(likelihood.basis.kept)))
    if design.offset is not None:
        top = design.offset.max()
        on_logs = family.link == "log"
        intercepts -= (
            top + np.log(np.exp(design.offset - top).mean()) if on_logs else design.offset.mean()
        )
    if design.fixed.values and design.fixed.values[0] is None:
        coefficients[:, 0] = intercepts

    # Counts' weights differ by orders of magnitude, so there the whole curvature is needed.
    whole = family.link == "log"

    def sums(part: Part) -> Floats:
        family.set_shapes(shapes, part.data)
        model = part.integral.model
        return _scoring_sums(model.rows, model.x, model.offset, coefficients.ravel())

    def curvature(part: Part) -> Floats:
        rows, _, _, x, offset, *_ = part.integral.model
        return (x * _fields(rows, x, offset, coefficients.ravel())[2 + rows.n_shapes]).dot(x.T)

    previous, step = -math.inf, np.zeros(coefficients.shape)
    for _ in range(2 * _SCORING_STEPS if whole else _SCORING_STEPS):
        total = add_up(in_parallel(sums, likelihood.parts))
        if not total[0] > previous:
            step /= 2.0
            coefficients -= step
            continue
        previous, gradient = total[0], total[1 + m :].reshape(m, -1)
        if whole:
            step = gradient.dot(invert(add_up(in_parallel(curvature, likelihood.parts)))[0])
        else:
            step = gradient / total[1 : 1 + m, None]
        size = math.sqrt(np.vdot(step, step))
        if size > 1.0:
            step *= math.log1p(size) / size
        coefficients += step
        if size < 0.05:
            break
    return coefficients, shapes


def _factors(likelihood: MarginalLikelihood, coefficients: Floats) -> list[Floats]:
    """Each Λ from the spread of the groups' scores, in a model without random effects."""
    random, layout = likelihood.random, likelihood.layout
    if not random.sizes:
        return []

    def sums(part: Part) -> list[Floats]:
        rows, groups, system, x, offset, *_ = part.integral.model
        fields, m = _fields(rows, x, offset, coefficients.ravel()), rows.n_predictors
        system.set_weights(groups, fields[1 + m + rows.n_shapes :][: m * m].reshape(m, m, -1))
        scores = collect(groups, 0, fields[1 : 1 + m])
        if part.block.counts:
            scores /= np.sqrt(system.weights)
        return [
            moments.between_groups(system.products(k)[0], effects_of(groups.shapes, k, scores))
            for k in range(len(random.sizes))
        ]

    totals = [add_up(level) for level in zip(*in_parallel(sums, likelihood.parts), strict=True)]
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


@kernel
def _fields(rows: Rows, x: Floats, offset: Floats, coefficients: Floats) -> Floats:
    eta, fields = offset.copy(), np.empty((1, rows.n_fields, x.shape[1]))
    add_combination(coefficients, x, eta)
    fill_fields(rows, eta.reshape((1, len(eta), x.shape[1])), fields)
    return fields[0]


@kernel
def _scoring_sums(rows: Rows, x: Floats, offset: Floats, coefficients: Floats) -> Floats:
    """Without random effects: the log-likelihood, W's summed diagonal, and X′ ∂l/∂η."""
    fields, m = _fields(rows, x, offset, coefficients), rows.n_predictors
    out = np.zeros(1 + m + coefficients.size)
    for k in range(1 + m):
        field, total = fields[1 + m + rows.n_shapes + (k - 1) * (m + 1) if k else 0], 0.0
        for i in range(field.size):
            total += field[i]
        out[k] = total
    fill_projections(fields[1 : 1 + m], x, out[1 + m :])
    return out
