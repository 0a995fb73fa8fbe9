"""Each group's fitted line along a predictor."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from tierfit.arrays import Floats, Ints, add_up
from tierfit.errors import InputError
from tierfit.estimation.basis import chunks
from tierfit.estimation.effects import linear_predictor
from tierfit.inference.fitted import Fitted
from tierfit.inference.measures.levels import holds
from tierfit.inference.predictions.curves import expected_quantity
from tierfit.inference.predictions.figures import as_column, in_outcome_units
from tierfit.inference.predictions.grid import check_names, inputs_by_term
from tierfit.inference.predictions.surface import Surface
from tierfit.inference.rounding import evenly_spaced
from tierfit.model.derived.nested_factors import NestedFactors
from tierfit.model.derived.recoding import Coding, Inputs, input_names
from tierfit.model.partitions import one_row_each
from tierfit.schemas.plot_data import GroupLinesRequest, GroupLinesResult, Line, LineSet

_POINTS = 21
_MOST_SLOPES = 4


def group_lines(fitted: Fitted, request: GroupLinesRequest) -> GroupLinesResult:
    """Return the fitted lines of a sample of groups, for each grouping and predictor."""
    surface = Surface(fitted, request.scale, "typical")
    check_names(surface.coding, [] if request.predictor is None else [request.predictor])
    sets: list[LineSet] = []
    for level in fitted.design.levels_named(request.group):
        names = [request.predictor] if request.predictor else _usual(surface.coding, level)
        for name in names:
            sets.extend(_line_sets(surface, level, name, request))
    if not sets:
        raise InputError("No predictor varies within the groups, so they have no lines.")
    return GroupLinesResult(sets=sets, notes=surface.notes("Some points"))


def _usual(coding: Coding, level: int) -> list[str]:
    """Return the predictors with random slopes, or else one that varies within the groups."""
    grouping = coding.design.groupings[level]
    # These cannot change on their own, so their lines would be empty.
    nested = set().union(*NestedFactors(coding).families())
    varying = [
        name
        for name in sorted(coding.inputs, key=lambda n: (n in nested, n in coding.categories))
        if name in input_names(*coding.formula.predictors)
        and not grouping.has_one_each(coding.inputs[name])
    ]
    slopes: set[str] = set()
    for side, _ in coding.parts[level].effects:
        for term in side.terms:
            slopes.update(input_names(*term))
    return [name for name in varying if name in slopes][:_MOST_SLOPES] or varying[:1]


def _line_sets(
    surface: Surface, level: int, name: str, request: GroupLinesRequest
) -> Iterator[LineSet]:
    """Yield one set of lines or, for a multinomial outcome, one for each log odds."""
    fitted = surface.fitted
    design = fitted.design
    parameters = surface.parameters
    grouping = design.groupings[level]
    random = np.random.default_rng(request.seed)
    chosen = np.sort(random.permutation(grouping.n_groups)[: request.lines])
    above = [k for k in range(len(design.groupings)) if k == level or holds(design, k, level)]
    effects = [
        effect if k in above else effect._replace(modes=0.0 * effect.modes)
        for k, effect in enumerate(parameters.effects)
    ]
    eta = linear_predictor(design, fitted.estimates, effects)
    labels = grouping.labels()
    members = grouping.rows_in(chosen).nonzero()[0]
    codes = grouping.group_of_each_row()[members]
    lines = []
    for code in chosen.tolist():
        rows = members[codes == code]
        modes = {
            k: effects[k].modes[:, design.groupings[k].group_of_each_row()[rows[0]]] for k in above
        }
        lines.append((labels[code], *_line(surface, name, rows, eta, modes)))
    fixed = linear_predictor(design, fitted.estimates)
    lines.append(("Typical group", *_line(surface, name, np.arange(design.n_obs), fixed, {})))

    result = fitted.result
    quantities = [f"Latent {result.outcome} ({result.link} scale)"]
    if fitted.design.family.has_predictor_per_category:
        reference, *others = result.categories or [""]
        quantities = [f"Log odds of {other} against {reference}" for other in others]
    elif not fitted.design.family.has_thresholds:
        quantities = [expected_quantity(surface)]
        lines = [(label, x, _expected(surface, y)) for label, x, y in lines]
    for k, quantity in enumerate(quantities):
        *of_groups, typical = (Line(label=n, x=x.tolist(), y=as_column(y[k])) for n, x, y in lines)
        yield LineSet(
            group=grouping.name,
            n_groups=grouping.n_groups,
            predictor=name,
            categories=surface.coding.categories.get(name),
            quantity=quantity,
            lines=of_groups,
            typical=typical,
        )


def _expected(surface: Surface, eta: Floats) -> Floats:
    """Return a line of η on the scale that was asked for."""
    if not surface.linear:
        return surface.parameters.distribution.mean(eta, surface.parameters.shape)
    unit = np.full_like(eta, surface.parameters.unit)
    return in_outcome_units(surface, np.array([eta, unit, eta, eta]))[0]


def _line(
    surface: Surface, name: str, rows: Ints, eta: Floats, modes: Mapping[int, Floats]
) -> tuple[Floats, Floats]:
    """Return points over the predictor's range in these rows, and the rows' mean η at each.

    Their shapes are (n_points,) and (n_linear_predictors, n_points).
    """
    coding = surface.coding
    observed = coding.inputs[name][rows]
    along = np.unique(observed if name in coding.categories else evenly_spaced(observed, _POINTS))
    population = coding.design.population
    weights = np.ones(rows.size) if population is None else population[rows]
    weights = weights / weights.sum()

    # The line's shape depends only on what the predictor interacts with, so few rows may give it.
    examples, shares = _alike_in_moderators(coding, name, rows, weights)
    change = _mean_columns(coding, examples, shares, {name: along})
    change += _mean_columns(coding, rows, weights, {name: along[:1]}) - change[:, :1]
    is_estimable = surface.estimability.check_aliases(coding.split(change)[0])
    change -= _mean_columns(coding, rows, weights, {})

    line = (eta[:, rows] @ weights)[:, None] + surface.link(change).values.T
    z = coding.split(change)[1]
    for level, mode in modes.items():
        line += mode.reshape(len(line), -1) @ z[level]
    return along.astype(np.float64), np.where(is_estimable, line, np.nan)


def _alike_in_moderators(
    coding: Coding, name: str, rows: Ints, weights: Floats
) -> tuple[Ints, Floats]:
    """Return a row for each combination of the predictor's moderators, and its total weight."""
    moderators = set().union(*(term for term in inputs_by_term(coding) if name in term)) - {name}
    codes = np.zeros(rows.size, np.int64)
    for moderator in sorted(moderators):
        values, distinct = pd.factorize(coding.inputs[moderator][rows])
        codes = pd.factorize(codes * distinct.size + values)[0]
    totals = np.bincount(codes, weights).astype(np.float64)
    return rows[one_row_each(codes, totals.size)], totals


def _mean_columns(coding: Coding, rows: Ints, weights: Floats, chosen: Inputs) -> Floats:
    """Return the mean of the coded rows, with a column for each value that an input is set to."""
    count = max((values.size for values in chosen.values()), default=1)

    def weighted_sum(run: range) -> Floats:
        part = slice(run.start, run.stop)
        inputs = {key: np.tile(values[rows[part]], count) for key, values in coding.inputs.items()}
        inputs |= {key: values.repeat(len(run)) for key, values in chosen.items()}
        return coding.code(inputs, count * len(run)).reshape(-1, count, len(run)) @ weights[part]

    return add_up(
        map(weighted_sum, chunks(range(rows.size), count * len(coding.design.fixed.names)))
    )
