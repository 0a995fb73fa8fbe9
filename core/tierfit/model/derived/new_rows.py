"""The rows of another table, read as a fitted model read its own."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tierfit.arrays import Bools, Ints
from tierfit.errors import InputError
from tierfit.model.columns.column import Column, is_from_file
from tierfit.model.columns.ids import Ids, shared_keys
from tierfit.model.columns.labels import places_in, some_of
from tierfit.model.columns.missing_codes import find_suspects, refuse_suspects, scale_of
from tierfit.model.columns.source import Source, gaps_in, locate, read_source, source_of
from tierfit.model.columns.times import TYPES
from tierfit.model.derived.recoding import Coding, Inputs, uses_groups
from tierfit.model.formula.syntax import Node
from tierfit.model.partitions import Factor, one_row_each
from tierfit.model.rows.frame import Frame, frame_of
from tierfit.model.terms.functions import evaluate, evaluate_numbers, group_means
from tierfit.result import Note

NEW, BLANK = -1, -2
_COMPATIBLE = {("date", "date"), ("duration", "duration"), ("text", "date")}


class Rows(NamedTuple):
    """The rows of a table that have every input.

    positions  their places in the table
    groups     for each grouping, each row's code in the design, or NEW or BLANK
    """

    positions: Ints
    inputs: Inputs
    groups: Sequence[Ints]
    notes: Sequence[Note] = ()


def fitted_rows(coding: Coding) -> Rows:
    """Return the rows that the model was fitted to."""
    design = coding.design
    positions = np.arange(design.n_obs) if design.rows is None else design.rows
    return Rows(
        positions, coding.inputs, [g.group_of_each_row().astype(np.int64) for g in design.groupings]
    )


def read_new_rows(coding: Coding, table: pd.DataFrame, *, with_groups: bool) -> Rows:
    """Return the rows of another table that have every input.

    A category that the fit never saw is refused; a group that it never saw is NEW.
    """
    needed = [name for node in coding.nodes.values() for name in node.columns()]
    parts = coding.parts if with_groups else []
    names = list(dict.fromkeys(needed + [name for part in parts for name in part.columns]))
    positions = locate(table, names)
    if not len(table):
        raise InputError("There are no rows to predict.")
    sources = {n: _read(coding, table, at, n) for n, at in zip(names, positions, strict=True)}
    gaps = gaps_in(sources[name] for name in needed)
    complete = np.ones(len(table), np.bool_) if gaps is None else ~gaps
    rows = complete.nonzero()[0]
    if not rows.size:
        return Rows(rows, {name: v[:0] for name, v in coding.inputs.items()}, [rows] * len(parts))

    if is_from_file(table):  # Values that were chosen by hand, unlike a file's, may lie far apart.
        _refuse_codes(coding, {name: sources[name] for name in needed}, complete)
    frame = frame_of(sources, {}, rows)
    frame.standards = coding.frame.standards
    inputs = {}
    for name, node in coding.nodes.items():
        _give_group_means(coding.frame, frame, node)
        categorical = name in coding.categories
        inputs[name] = (
            _categories(coding, frame, name) if categorical else evaluate_numbers(node, frame)
        )
    groups = []
    for part, grouping in zip(parts, coding.design.groupings, strict=False):
        examples = grouping.example_rows[: grouping.n_groups]
        codes = np.full(rows.size, BLANK)
        if (present := ~frame.lacks(part.columns)).any():
            grouped = frame.only(part.columns, present)
            codes[present] = _match(coding.frame, examples, grouped, part.columns)
        groups.append(codes)
    return Rows(rows, inputs, groups, [n for n in frame.notes if n not in coding.design.notes])


def _read(coding: Coding, table: pd.DataFrame, position: int, name: str) -> Source:
    source = read_source(table, position, name, coding.design.spec.levels.get(name, ()))
    fitted = coding.frame.sources[name]
    is_empty = source.missing is not None and source.missing.all()
    if fitted.kind == source.kind or is_empty:
        return source
    if fitted.kind in TYPES and source.kind == "text":  # JSON has no dates.
        source = source_of(name, Column(Frame({name: source}, {}, None).times(name)), ())
    kinds = (fitted.kind, source.kind)
    if set(kinds) == {"duration", "number"}:  # Both are held in days.
        return replace(source, kind=fitted.kind)
    # Dates that were fitted as text go by their spelling.
    if set(kinds) & TYPES.keys() and kinds not in _COMPATIBLE:
        raise InputError(
            f"'{name}' held a {fitted.kind} in each fitted row, but a {source.kind} here."
        )
    return source


def _refuse_codes(coding: Coding, sources: Mapping[str, Source], used: Bools) -> None:
    """A likely missing code would give a prediction far off, unless the fitted rows hold it too."""
    for name, source in sources.items():
        if name in coding.categories or not (suspects := find_suspects(source.column)):
            continue
        fitted = scale_of(coding.frame.sources[name].column)
        unseen = [(s, rows) for s, rows in suspects if fitted is None or s.number not in fitted]
        refuse_suspects(name, unseen, used)


def _match(
    fitted: Frame, examples: Ints, new: Frame, names: Sequence[str], *, as_ids: bool = True
) -> Ints:
    """For each new row, which of some fitted rows has its labels in these columns, or NEW."""
    known = frame_of({name: fitted.sources[name] for name in names}, {}, examples)
    fitted_codes, new_codes = [], []
    for name in names:
        old_groups, new_groups = known.groups([name]), new.groups([name])
        fitted_column, new_column = fitted.sources[name].column, new.sources[name].column
        old_keys, new_keys = shared_keys(
            name, Ids(old_groups.labels(), fitted_column), Ids(new_groups.labels(), new_column)
        )
        # A dose of 0.50 is one of 0.5, but the class 1.10 is not 1.1.
        by_value = fitted.sources[name].kind == "number" and not as_ids
        fitted_codes.append(old_groups.codes.astype(np.int64))
        new_codes.append(places_in(new_keys, old_keys, by_value)[new_groups.codes])
    return pd.MultiIndex.from_arrays(fitted_codes).get_indexer(pd.MultiIndex.from_arrays(new_codes))


def _categories(coding: Coding, frame: Frame, name: str) -> Ints:
    node, labels = coding.nodes[name], coding.categories[name]
    if name in frame.sources:
        factor = frame.groups([name])
        codes = _match(coding.frame, coding.examples(name), frame, [name], as_ids=False)
    else:
        value = evaluate(node, frame)
        assert isinstance(value, Factor)
        factor, codes = value, places_in(value.labels(), labels, by_value=True)[value.codes]
    if (unseen := codes < 0).any():
        shown = factor.labels()
        raise InputError(
            f"'{name}' has {some_of(shown[code] for code in pd.unique(factor.codes[unseen]))} "
            f"(first in {frame.row(unseen.argmax())}), which the fitted rows do not have, so "
            f"there is no coefficient for it. They have: {some_of(labels)}."
        )
    return codes


def _give_group_means(fitted: Frame, new: Frame, node: Node) -> None:
    """A fitted group keeps its fitted mean. A new one has that of its new rows."""
    for operand in node.operands:
        _give_group_means(fitted, new, operand)
    if not uses_groups(node):
        return
    inner, names = node.operands[0], node.operands[1].columns()
    values = evaluate_numbers(inner, new)
    old, groups = fitted.groups(names), new.groups(names)
    codes = _match(fitted, one_row_each(old.codes, old.size), new, names)
    means = group_means(evaluate_numbers(inner, fitted), old, fitted.weights)[codes]
    if (codes == NEW).any():
        means = np.where(codes == NEW, group_means(values, groups)[groups.codes], means)
        new.note(
            "new_group_mean",
            f"For groups that were not fitted, {node.text} uses the mean of their new rows.",
        )
    new.given[node.text] = means if node.calls("mean") else values - means
