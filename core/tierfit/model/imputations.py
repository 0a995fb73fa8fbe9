"""Plausible values, or a file of stacked imputations, as one design for each completed table."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from tierfit.arrays import Ints
from tierfit.errors import InputError
from tierfit.model.build import build_design, design_from
from tierfit.model.columns.column import attrs_with, column_at
from tierfit.model.columns.inputs import beside_outcome, columns_read, read_sources
from tierfit.model.columns.labels import numbers_in, some_of
from tierfit.model.columns.source import Source, locate, read_source
from tierfit.model.derived.recoding import predictor_categories
from tierfit.model.design import Design, Outcome
from tierfit.model.formula import read_formula
from tierfit.model.rows.frame import frame_of
from tierfit.model.rows.parts import blaming, column_named, part_of, rows_by_value
from tierfit.model.spec import MAX_IMPUTATIONS, Spec
from tierfit.model.terms.outcome import build_outcome
from tierfit.model.threads import for_each
from tierfit.result import Note
from tierfit.runtime import checkpoint
from tierfit.wording import counted, quoted

Item = TypeVar("Item")

_SAME_ROWS = "Pooling needs the same rows in each."


class OnDemand(Sequence[Item]):
    """Items that are made on first use. A wide table takes longer to copy than to fit."""

    def __init__(self, make: Callable[[int], Item], count: int) -> None:
        self._make = cache(make)
        self._places = range(count)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: Any) -> Any:
        at = self._places[index]
        return [self._make(k) for k in at] if isinstance(at, range) else self._make(at)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as a list of the items, since the function that makes them may be a closure."""
        return list, (list(self),)


@dataclass(frozen=True)
class Imputations:
    """The completed tables with their designs, whose specification no longer asks for pooling.

    names   such as `plausible value 2` or `imputation 2`
    blames  what a refusal about each starts with
    shared  the designs differ in nothing but the outcome's values
    """

    names: Sequence[str]
    blames: Sequence[str]
    tables: Sequence[pd.DataFrame]
    designs: Sequence[Design]
    shared: bool = False
    notes: Sequence[Note] = ()


def build_imputations(table: pd.DataFrame, spec: Spec) -> Imputations:
    """Raises `InputError` if one cannot be fitted, or if they cannot be pooled."""
    single = spec.model_copy(update={"plausible_values": {}, "imputation": None})
    if spec.imputation is None:
        found = _from_plausible_values(table, single, spec.plausible_values)
    else:
        found = _from_stack(table, single, spec.imputation)
    _check_alike(found)
    return found


def _from_plausible_values(
    table: pd.DataFrame, spec: Spec, sets: Mapping[str, list[str]]
) -> Imputations:
    if unused := sets.keys() - columns_read(spec):
        raise InputError(
            f"The model does not use the plausible values {some_of(sorted(unused))}. "
            "Write that name in the formula, in place of a column's."
        )
    places = {name: locate(table, columns) for name, columns in sets.items()}
    count = len(next(iter(sets.values())))
    names = [f"plausible value {k + 1}" for k in range(count)]
    tables = OnDemand(
        lambda k: completed_table(table, {n: at[k] for n, at in places.items()}), count
    )
    blames = [
        f"With {', '.join(f'{quoted(n)} = {quoted(columns[k])}' for n, columns in sets.items())}: "
        for k in range(count)
    ]
    outcome = _only_outcome(spec, places)
    with blaming(blames[0]):
        columns = read_sources(tables[0], read_formula(spec.formula), spec)

    def first_design() -> Design:
        with blaming(blames[0]):
            return design_from(columns, spec)

    def source_of(place: int, name: str) -> Source:
        levels = spec.levels.get(name, ())
        return replace(read_source(table, place, str(table.columns[place]), levels), name=name)

    # Other threads read the other outcomes while one builds the design.
    readers = [partial(source_of, place, outcome) for place in places.get(outcome, [])[1:]]
    tasks: list[Callable[[], Any]] = [first_design, *readers]
    first, *sources = for_each(lambda task: task(), tasks, len(table))
    if sources and (shared := _with_other_outcomes(first, [columns[outcome], *sources], blames)):
        return Imputations(names, blames, tables, shared, shared=True)
    designs = [first]
    for name, completed, blame in zip(names[1:], tables[1:], blames[1:], strict=True):
        checkpoint()
        with blaming(blame):
            designs.append(build_design(completed, spec))
        own, first = (_used(design, len(table)) for design in (designs[-1], designs[0]))
        if (differs := own != first).any():
            row = differs.argmax()
            having, lacking = (name, names[0]) if own[row] else (names[0], name)
            raise InputError(
                f"The model can use row {row + 1} with {having} but not with {lacking}. "
                f"{_SAME_ROWS} Fill in or remove the rows that have only some of their values."
            )
    return Imputations(names, blames, tables, designs)


def completed_table(table: pd.DataFrame, places: Mapping[str, int]) -> pd.DataFrame:
    """The table with the columns at these places under further names, which hide its own."""
    completed, described = part_of(table), {}
    completed.attrs = {}
    for name, column in {name: completed.iloc[:, at] for name, at in places.items()}.items():
        completed[name] = column
        # A column's label speaks of one value, not of the set.
        described[name] = replace(column_at(table, places[name], str(column.name)), label=None)
    completed.attrs = attrs_with(table.attrs, described)
    return completed


def _only_outcome(spec: Spec, sets: Collection[str]) -> str:
    """The outcome's name, if nothing else has plausible values."""
    node = read_formula(spec.formula).outcome
    alone = node.kind == "name" and list(sets) == [node.label]
    return node.label if alone and node.label not in beside_outcome(spec) else ""


def _with_other_outcomes(
    first: Design, sources: Sequence[Source], blames: Sequence[str]
) -> list[Design] | None:
    """Return the first design with each outcome, or None if their gaps or their notes differ."""
    if not all(_have_same_gaps(source, sources[0]) for source in sources):
        return None
    node = read_formula(first.spec.formula).outcome

    def outcome_and_notes(k: int) -> tuple[Outcome, list[Note]]:
        with blaming(blames[k]):
            frame = frame_of({sources[k].name: sources[k]}, first.spec.levels, first.rows)
            return build_outcome(node, first.family, frame), frame.notes

    built = for_each(outcome_and_notes, range(len(sources)), first.n_obs)
    outcomes, note_lists = zip(*built, strict=True)
    if any(notes != note_lists[0] for notes in note_lists):
        return None
    return [replace(first, outcome=outcome) for outcome in outcomes]


def _have_same_gaps(source: Source, other: Source) -> bool:
    if source.missing is None or other.missing is None:
        return source.missing is other.missing
    return np.array_equal(source.missing, other.missing)


def _used(design: Design, n_table: int) -> np.ndarray:
    flags = np.zeros(n_table, np.bool_)
    flags[slice(None) if design.rows is None else design.rows] = True
    return flags


def _from_stack(table: pd.DataFrame, spec: Spec, column: str) -> Imputations:
    if column in columns_read(spec):
        raise InputError(f"{quoted(column)} numbers the imputations, so the model cannot use it.")
    parts, notes = _stacked_rows(table, column)
    names, tables, designs = [f"imputation {label}" for label in parts], [], []
    blames = [f"In {name}: " for name in names]
    for blame, rows in zip(blames, parts.values(), strict=True):
        checkpoint()
        tables.append(part_of(table, rows))
        with blaming(blame, rows):
            designs.append(build_design(tables[-1], spec))
    return Imputations(names, blames, tables, designs, notes=notes)


def _stacked_rows(table: pd.DataFrame, column: str) -> tuple[dict[str, Ints], list[Note]]:
    source = column_named(table, column)
    if source.missing is not None:
        raise InputError(
            f"{quoted(column)} is missing in row {source.missing.argmax() + 1}, "
            "so that row belongs to no imputation."
        )
    parts = rows_by_value(source, None, MAX_IMPUTATIONS + 1)
    sizes, notes = {label: rows.size for label, rows in parts.items()}, []
    for label, number in zip(sizes, numbers_in(list(sizes)), strict=True):
        code = number if source.codes is None else source.codes[source.data[parts[label][0]]]
        # SPSS labels its 0, and may save the label in its place.
        if code == 0 or label.strip().casefold() == "original data":
            message = (
                f"The {parts.pop(label).size:,} rows in which {quoted(column)} is {quoted(label)} "
                "are taken for the data before imputation, and left out. If they are an "
                "imputation too, number the imputations from 1."
            )
            notes.append(Note(code="original_left_out", message=message))
    if not 2 <= len(parts) <= MAX_IMPUTATIONS:
        raise InputError(
            f"{quoted(column)} marks {counted(len(parts), 'imputation')}, not counting a 0. "
            f"Pooling takes from 2 to {MAX_IMPUTATIONS}."
        )
    # Stata's style mlong keeps the complete rows under 0 alone.
    largest, smallest = max(sizes, key=sizes.__getitem__), min(parts, key=sizes.__getitem__)
    if sizes[smallest] < sizes[largest]:
        advice = "" if largest in parts else " In Stata, save the file after `mi convert flong`."
        raise InputError(
            f"{quoted(column)} is {quoted(largest)} in {sizes[largest]:,} rows but "
            f"{quoted(smallest)} in {sizes[smallest]:,}. Each imputation must hold every "
            f"row.{advice}"
        )
    return parts, notes


def _check_alike(found: Imputations) -> None:
    """Refuse designs whose coefficients would not estimate the same things."""
    first, n_obs = found.names[0], found.designs[0].n_obs
    outlines = (_outline(found, k) for k in range(len(found.designs)))
    expected = next(outlines)
    for name, design, outline in zip(found.names[1:], found.designs[1:], outlines, strict=True):
        if design.n_obs != n_obs:
            raise InputError(
                f"The model can use {counted(n_obs, 'row')} of {first} but {design.n_obs:,} of "
                f"{name}. {_SAME_ROWS} Impute the values that are still missing."
            )
        for what, ours in expected.items():
            if ours != (theirs := outline.get(what, [])):
                odd = [each for each in (*ours, *theirs) if (each in ours) != (each in theirs)]
                detail = f"only one has {some_of(odd)}" if odd else "their order differs"
                advice = " Merge rare categories, or give their order in `levels`."
                raise InputError(
                    f"The {what} differ between {first} and {name}, so these cannot be pooled: "
                    f"{detail}.{advice * ('categories' in what)}"
                )


def _outline(found: Imputations, k: int) -> dict[str, list[str]]:
    design = found.designs[k]
    outline = {"outcome's categories": list(design.outcome.categories or ())}
    if found.shared:
        return outline
    for name, labels in predictor_categories(found.tables[k], design).items():
        outline[f"categories of {quoted(name)}"] = labels
    groupings = design.groupings
    return outline | {
        "coefficients": list(design.fixed.names),
        "coefficients of the variance or dispersion": [
            name for columns in design.further_columns for name in columns.names
        ],
        "groups": [f"{g.n_groups:,} groups of {g.name}" for g in groupings],
        "random effects": [f"{term} | {g.name}" for g in groupings for term in g.columns.names],
    }
