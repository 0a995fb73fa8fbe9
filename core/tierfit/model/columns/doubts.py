"""What a new model's columns leave in doubt. A fit that is stored already is not asked again."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from tierfit.errors import ColumnError
from tierfit.families import FAMILIES
from tierfit.model.columns.column import Column, column_at
from tierfit.model.columns.inputs import source_names
from tierfit.model.columns.labels import label_of
from tierfit.model.columns.missing_codes import find_suspects, refuse_suspects
from tierfit.model.columns.source import Source, gaps_in, locate, source_of
from tierfit.model.columns.times import are_mostly_times, why_not_times
from tierfit.model.formula import Formula, read_formula
from tierfit.model.formula.expressions import columns_as_numbers
from tierfit.model.formula.further_inputs import all_predictors, further_inputs
from tierfit.model.formula.syntax import quote
from tierfit.model.spec import Spec
from tierfit.wording import quoted


def refuse_doubtful_columns(
    table: pd.DataFrame, spec: Spec, sources: Mapping[str, Source] | None = None
) -> None:
    """Refuse a model that would use a likely missing code, or dates that are held as text.

    `sources` are the model's columns that have been read already. They are not read again.
    """
    sources = sources or {}
    formula = read_formula(spec.formula)
    # By the table's name for a column, the model's. They differ for plausible values.
    stands_for = {
        column: name
        for name in source_names(formula, spec)
        for column in spec.plausible_values.get(name, [name])
    }
    columns = {name: source.column for name, source in sources.items()}
    confirmed = [name for name in spec.not_missing if name not in spec.plausible_values]
    if unread := [name for name in (*stands_for, *confirmed) if name not in sources]:
        for name, position in zip(unread, locate(table, unread), strict=True):
            columns[name] = column_at(table, position, name)
        if not len(table):
            return
    for name, in_model in stands_for.items():
        column = columns[name]
        if column.values.dtype.kind in "OU" and _is_taken_as_it_is(in_model, formula, spec):
            _refuse_times_as_text(sources.get(name) or source_of(name, column, ()))
        # Rows that need no group may have any id.
        if in_model in formula.optional or _is_text_id(in_model, column, formula):
            continue
        real = [*spec.not_missing.get(name, ()), *spec.not_missing.get(in_model, ())]
        suspects = find_suspects(
            column,
            list(map(label_of, real)),
            as_categories=bool(column.codes) and not _is_quantity(in_model, column, formula, spec),
            known_range=sources[name].range if name in sources else None,
        )
        if suspects:
            needed = [other for other in stands_for if other not in formula.optional]
            gaps = gaps_in(sources.get(n) or source_of(n, columns[n], ()) for n in needed)
            refuse_suspects(
                name, suspects, np.ones(len(table), np.bool_) if gaps is None else ~gaps
            )


def _is_text_id(name: str, column: Column, formula: Formula) -> bool:
    """Whether the column names groups by text. Such ids have no scale, and so no codes."""
    is_text = column.values.dtype.kind == "O" and not column.codes
    return is_text and any(name in part.columns for part in formula.random)


def _is_taken_as_it_is(name: str, formula: Formula, spec: Spec) -> bool:
    """Whether a column is a predictor whose own type makes it numbers or categories."""
    nodes = all_predictors(formula, spec)
    return name not in spec.levels and any(n.kind == "name" and n.label == name for n in nodes)


def _refuse_times_as_text(source: Source) -> None:
    """Each date would get a coefficient of its own, where the same text in a file counts days."""
    name, labels = source.name, source.categories
    if source.kind == "text" and are_mostly_times(labels):
        at, fault = why_not_times(labels)
        row = np.argmax(source.data == at) + 1
        if source.column.is_verbatim or not source.column.is_text:
            fault += " (in a DataFrame, use pandas.to_datetime or pandas.to_timedelta)"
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
    quantities.update(further_inputs(formula, spec).numbers, spec.sampling_weights.values())
    return name in quantities
