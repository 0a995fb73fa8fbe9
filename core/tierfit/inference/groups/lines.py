"""Each group's fitted line along a predictor."""

from collections.abc import Iterator, Mapping

import numpy as np

from tierfit.arrays import Floats, Ints
from tierfit.errors import InputError
from tierfit.estimation.effects import linear_predictor
from tierfit.inference.fitted import Fitted
from tierfit.inference.measures.levels import holds
from tierfit.inference.predictions.curves import expected_quantity
from tierfit.inference.predictions.figures import as_column
from tierfit.inference.predictions.grid import check_names
from tierfit.inference.predictions.surface import Surface, convergence_notes
from tierfit.model.recoding import Coding, input_names
from tierfit.schemas.plot_data import GroupLinesRequest, GroupLinesResult, Line, LineSet

_POINTS = 21
_ROWS_AVERAGED = 50
_MOST_SLOPES = 4


def group_lines(fitted: Fitted, request: GroupLinesRequest) -> GroupLinesResult:
    surface = Surface(fitted, "link", "typical")
    check_names(surface.coding, [] if request.predictor is None else [request.predictor])
    sets = [
        found
        for level in fitted.design.levels_named(request.group)
        for name in ([request.predictor] if request.predictor else _usual(surface.coding, level))
        for found in _line_sets(surface, level, name, request)
    ]
    if not sets:
        raise InputError("No predictor varies within the groups, so they have no lines.")
    return GroupLinesResult(sets=sets, notes=convergence_notes(fitted))


def _usual(coding: Coding, level: int) -> list[str]:
    grouping = coding.design.groupings[level]
    varying = [
        name
        for name in sorted(coding.inputs, key=lambda name: name in coding.categories)
        if name in input_names(*coding.formula.predictors)
        and not grouping.has_one_each(coding.inputs[name])
    ]
    effects = coding.parts[level].effects
    slopes = input_names(*(node for side, _ in effects for term in side.terms for node in term))
    return [name for name in varying if name in slopes][:_MOST_SLOPES] or varying[:1]


def _line_sets(
    surface: Surface, level: int, name: str, request: GroupLinesRequest
) -> Iterator[LineSet]:
    """One, or for a multinomial outcome one for each category but the reference."""
    fitted, design, parameters = surface.fitted, surface.fitted.design, surface.parameters
    grouping, random = design.groupings[level], np.random.default_rng(request.seed)
    chosen = np.sort(random.permutation(grouping.n_groups)[: request.lines])
    above = [k for k in range(len(design.groupings)) if k == level or holds(design, k, level)]
    effects = [
        each if k in above else each._replace(modes=0.0 * each.modes)
        for k, each in enumerate(parameters.effects)
    ]
    eta, labels = linear_predictor(design, fitted.estimates, effects), grouping.labels()
    members = np.isin(grouping.codes, chosen).nonzero()[0]
    codes, lines = grouping.codes[members], []
    for code in chosen.tolist():
        rows = members[codes == code]
        modes = {k: effects[k].modes[:, design.groupings[k].codes[rows[0]]] for k in above}
        lines.append((labels[code], *_line(surface, name, rows, eta, modes, random)))
    fixed, everyone = linear_predictor(design, fitted.estimates), np.arange(design.n_obs)
    lines.append(("Typical group", *_line(surface, name, everyone, fixed, {}, random)))

    result = fitted.result
    quantities = [f"Latent {result.outcome} ({result.link} scale)"]
    if result.family == "multinomial":
        reference, *others = result.categories or [""]
        quantities = [f"Log odds of {other} against {reference}" for other in others]
    elif result.family != "ordinal":
        quantities = [expected_quantity(result)]
        mean, shape = parameters.distribution.mean, parameters.shape
        lines = [(label, x, mean(y, shape)) for label, x, y in lines]
    for k, quantity in enumerate(quantities):
        *own, typical = (Line(label=n, x=x.tolist(), y=as_column(y[k])) for n, x, y in lines)
        yield LineSet(
            group=grouping.name,
            n_groups=grouping.n_groups,
            predictor=name,
            categories=surface.coding.categories.get(name),
            quantity=quantity,
            lines=own,
            typical=typical,
        )


def _line(
    surface: Surface,
    name: str,
    rows: Ints,
    eta: Floats,
    modes: Mapping[int, Floats],
    random: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The rows' mean η, of shape (M, points), as the predictor runs over their own range.

    Only the change from the observed values comes from a sample of the rows, so the line is
    exact unless the predictor interacts with something that varies among them.
    """
    coding, observed = surface.coding, surface.coding.inputs[name][rows]
    if name not in coding.categories:
        observed = np.linspace(observed.min(), observed.max(), _POINTS)
    along = np.unique(observed)
    sample = random.choice(rows, min(rows.size, _ROWS_AVERAGED), replace=False)
    own = {key: values[sample] for key, values in coding.inputs.items()}
    moved = {key: np.tile(values, along.size) for key, values in own.items()}
    moved[name] = along.repeat(sample.size)
    population = coding.design.population

    def mean(values: Floats, over: Ints) -> Floats:
        return np.average(values, -1, None if population is None else population[over])

    change = mean(coding.code(moved, moved[name].size).reshape(-1, along.size, sample.size), sample)
    change -= mean(coding.code(own, sample.size), sample)[:, None]
    line = mean(eta[:, rows], rows)[:, None] + surface.link(change).values.T
    z = coding.split(change)[1]
    for level, mode in modes.items():
        line += mode.reshape(len(line), -1) @ z[level]
    return along.astype(np.float64), line
