"""What a new model's columns leave in doubt. A fit that is stored already is not asked again."""

import numpy as np
import pandas as pd

from tierfit.arrays import Bools
from tierfit.errors import ColumnError
from tierfit.families import FAMILIES
from tierfit.model.columns.column import Column, column_at
from tierfit.model.columns.inputs import source_names
from tierfit.model.columns.labels import label_of
from tierfit.model.columns.missing_codes import find_suspects, refuse_suspects
from tierfit.model.columns.source import locate, source_of
from tierfit.model.columns.times import are_mostly_times, why_not_times
from tierfit.model.formula import Formula, read_formula
from tierfit.model.formula.expressions import columns_as_numbers
from tierfit.model.formula.syntax import Node, quote
from tierfit.model.formula.variance import all_predictors
from tierfit.model.spec import Spec
from tierfit.wording import quoted


def refuse_doubtful_columns(table: pd.DataFrame, spec: Spec) -> None:
    """Refuse a model that would use a likely missing code, or dates that are held as text."""
    formula = read_formula(spec.formula)
    stands_for = {
        column: name
        for name in source_names(formula, spec)
        for column in spec.plausible_values.get(name, [name])
    }
    confirmed = [name for name in spec.not_missing if name not in spec.plausible_values]
    positions = locate(table, [*stands_for, *confirmed])
    if not len(table):
        return
    columns = {n: column_at(table, at, n) for n, at in zip(stands_for, positions, strict=False)}
    groups = {name for part in formula.random for name in part.columns}
    for name, column in columns.items():
        in_model = stands_for[name]
        if column.is_text and in_model not in spec.levels:
            _refuse_times_as_text(name, column, all_predictors(formula, spec))
        # Ids that are text have no scale, and rows that need no group may have any id.
        is_text_id = in_model in groups and column.values.dtype.kind == "O" and not column.codes
        if is_text_id or in_model in formula.optional:
            continue
        real = [*spec.not_missing.get(name, ()), *spec.not_missing.get(in_model, ())]
        as_categories = bool(column.codes) and not _is_quantity(in_model, column, formula, spec)
        suspects = find_suspects(column, list(map(label_of, real)), as_categories=as_categories)
        if suspects:
            needed = {n: c for n, c in columns.items() if n not in formula.optional}
            refuse_suspects(name, suspects, _complete_rows(needed, len(table)))


def _refuse_times_as_text(name: str, column: Column, predictors: tuple[Node, ...]) -> None:
    """As a predictor, each date would get a coefficient of its own."""
    is_predictor = any(node.kind == "name" and node.label == name for node in predictors)
    if not (is_predictor and isinstance(column.values, pd.Categorical)):
        return
    if are_mostly_times(labels := column.values.categories):
        at, fault = why_not_times(labels)
        row = np.argmax(column.values.codes == at) + 1
        raise ColumnError(
            f"{quoted(name)} holds dates or durations, but {quoted(labels[at])} in row {row} "
            f"{fault}. For categories, write factor({quote(name)}).",
            name,
        )


def _is_quantity(name: str, column: Column, formula: Formula, spec: Spec) -> bool:
    """Whether the model uses a labelled column's codes, or their order."""
    if name in formula.outcome.columns() and not FAMILIES[spec.family].has_predictor_per_category:
        return True
    is_categorical = isinstance(column.values, pd.Categorical) or name in spec.levels
    predictors = [
        n for n in all_predictors(formula, spec) if n.kind != "name" or not is_categorical
    ]
    quantities = {
        name for node in (*predictors, *formula.offsets) for name in columns_as_numbers(node)
    }
    return name in quantities or name in (spec.ar1, *spec.sampling_weights.values())


def _complete_rows(columns: dict[str, Column], n_rows: int) -> Bools:
    complete = np.ones(n_rows, np.bool_)
    for name, column in columns.items():
        if (missing := source_of(name, column, ()).missing) is not None:
            complete &= ~missing
    return complete
