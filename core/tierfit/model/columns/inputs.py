"""The columns of a table that a model reads."""

import pandas as pd

from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.model.columns.labels import label_of
from tierfit.model.columns.source import Source, locate, read_source
from tierfit.model.formula import Formula, read_formula
from tierfit.model.formula.expressions import columns_as_numbers
from tierfit.model.formula.further_inputs import all_predictors, further_inputs
from tierfit.model.spec import Spec
from tierfit.model.threads import for_each


def columns_read(spec: Spec) -> set[str]:
    """Return the names of all the columns that a model reads."""
    return set(source_names(read_formula(spec.formula), spec))


def source_names(formula: Formula, spec: Spec) -> list[str]:
    """Return the names of the columns that a model reads, each once, the outcome's first."""
    return list(dict.fromkeys([*formula.columns, *other_columns(formula, spec)]))


def read_sources(table: pd.DataFrame, formula: Formula, spec: Spec) -> dict[str, Source]:
    """Return, by name, each column that a model reads, on all the table's rows."""
    names = source_names(formula, spec)
    positions = locate(table, [*names, *spec.levels])
    for name, levels in spec.levels.items():
        if not levels or len(set(levels)) < len(levels):
            raise InputError(f"The `levels` of '{name}' must list each of its values once.")
    n_rows = len(table)
    if not n_rows:
        raise InputError("The table has no rows.")
    sources = for_each(
        lambda column: read_source(table, *column, spec.levels.get(column[1], ())),
        list(zip(positions, names, strict=False)),
        n_rows,
    )
    return dict(zip(names, sources, strict=True))


def other_columns(formula: Formula, spec: Spec) -> list[str]:
    """Return the columns that the specification names outside the formula."""
    return [*spec.sampling_weights.values(), *further_inputs(formula, spec).columns]


def declared_orders(table: pd.DataFrame, spec: Spec) -> dict[str, list[str]]:
    """Return the table's own order of each column that the model takes only as categories."""
    formula = read_formula(spec.formula)
    variables = [*all_predictors(formula, spec)]
    computed = [*formula.offsets]
    if FAMILIES[spec.family].takes_categories:
        variables.append(formula.outcome)
    else:
        computed.append(formula.outcome)
    computed += [node for node in variables if node.kind != "name"]
    as_numbers = {name for node in computed for name in columns_as_numbers(node)}
    as_numbers.update(spec.sampling_weights.values(), further_inputs(formula, spec).numbers)
    orders = {}
    for name in (name for node in variables for name in node.columns()):
        (position,) = locate(table, spec.plausible_values.get(name, [name])[:1])
        source = read_source(table, position, name, ())
        if source.kind in ("category", "ordered") and name not in as_numbers:
            orders[name] = [label_of(value) for value in source.categories]
    return orders


def beside_outcome(spec: Spec) -> set[str]:
    """Return the columns that the model reads for anything but its outcome."""
    formula = read_formula(spec.formula)
    nodes = [*formula.predictors, *formula.offsets]
    names = {name for node in nodes for name in node.columns()}
    names.update(other_columns(formula, spec))
    return names.union(*(part.columns for part in formula.random))
