"""With random slopes, a level's share of the variance depends on the predictors."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from tierfit.arrays import Floats, Ints
from tierfit.inference.fitted import Fitted
from tierfit.model.derived.term_columns import is_part_of
from tierfit.model.design import Design
from tierfit.model.design_columns import Columns
from tierfit.model.formula import read_formula
from tierfit.model.formula.syntax import Node
from tierfit.result import VpcCurve

_POINTS = 21


def vpc_curves(fitted: Fitted, within: float) -> Iterator[VpcCurve]:
    """Yield each grouping's variance partition coefficient along each random slope's predictor.

    That predictor moves over values that occur, while the others keep their spread over the rows.
    """
    design = fitted.design
    parts: dict[str, Floats] = {}
    for grouping in design.groupings:
        for column_parts in grouping.columns.parts:
            parts.update(column_parts)
    for nodes in _moving_together(fitted):
        moving = {key for key in parts if any(is_part_of(key, node) for node in nodes)}
        axis = {key: parts[key] for key in parts if is_part_of(key, nodes[0])}
        rows, at = _points(design, nodes[0], axis)
        variances = [
            _variance_at(grouping.columns, random.covariance, moving, rows, design)
            for grouping, random in zip(design.groupings, fitted.estimates.random, strict=True)
        ]
        total = np.sum(variances, axis=0) + within
        for grouping, variance in zip(design.groupings, variances, strict=True):
            shares = (variance / total).tolist()
            yield VpcCurve(group=grouping.name, predictor=nodes[0].label, at=at, vpc=shares)


def _moving_together(fitted: Fitted) -> list[list[Node]]:
    """Return the random terms' variables in sets that come from one column, as x and I(x^2)."""
    sets: dict[str, dict[str, Node]] = {}
    for part in read_formula(fitted.design.spec.formula).random:
        terms = [term for side, _ in part.effects for term in side.terms]
        for node in chain.from_iterable(terms):
            columns = set(node.columns())
            key = columns.pop() if len(columns) == 1 else node.text
            sets.setdefault(key, {})[node.text] = node
    return [sorted(nodes.values(), key=lambda node: node.depth) for nodes in sets.values()]


def _points(
    design: Design, node: Node, axis: dict[str, Floats]
) -> tuple[Ints, list[float] | list[str]]:
    """Return rows that span a predictor's range or its categories, and their values or labels."""
    factor = design.factors.get(node.text)
    if factor is None:
        values = next(iter(axis.values()))
        grid = np.linspace(values.min(), values.max(), _POINTS)
        rows = np.array(list(dict.fromkeys(np.abs(values - x).argmin() for x in grid)))
        return rows, values[rows].tolist()
    rows = np.array([flags.argmax() for flags in factor.rows_by_category(axis)])
    return rows, list(factor.categories)


def _variance_at(
    columns: Columns, covariance: Floats, moving: set[str], rows: Ints, design: Design
) -> Floats:
    """Return the mean of z′Gz over all rows, with z's moving parts as in each of `rows` in turn."""
    shares = design.weights.rows / design.weights.rows.sum() if design.weights else 1 / design.n_obs
    rest = np.ones((len(columns.parts), design.n_obs))
    moved = np.ones((len(columns.parts), rows.size))
    for k, parts in enumerate(columns.parts):
        for key, values in parts.items():
            if key in moving:
                moved[k] *= values[rows]
            else:
                rest[k] *= values
    form = covariance * (rest * shares @ rest.T)
    return np.maximum((moved * (form @ moved)).sum(axis=0), 0.0)
