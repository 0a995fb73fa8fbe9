"""What each control of the builder does to a draft."""

from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, Field

from tierfit.errors import InputError
from tierfit.model.formula import read_formula
from tierfit.model.outcome import MAX_CATEGORIES
from tierfit.model.spec import MAX_IMPUTATIONS, FamilyName
from tierfit.model.syntax import Node, parse_expression, quote
from tierfit.schemas.batches import MAX_FITS
from tierfit_backend.builder.data import Data
from tierfit_backend.builder.form import COUNTS, FAMILY_LABELS, Draft
from tierfit_backend.builder.plausible import name_for
from tierfit_backend.builder.sketch import (
    Bar,
    Side,
    Sketch,
    Term,
    spell_groups,
    spell_square,
    spell_variance,
    successes_of,
    variance_side,
)


class Edit(BaseModel):
    """One use of a control.

    columns  the column that it is about, or the columns that define a group
    term     the variables that it is about, as the formula spells them
    value    what was chosen in a list
    on       whether a box is now ticked
    """

    op: Literal[
        "outcome",
        "family",
        "trials",
        "exposure",
        "group",
        "nesting",
        "predictor",
        "coding",
        "term",
        "variable",
        "slope",
        "correlated",
        "reference",
        "order",
        "weight",
        "weight_kind",
        "pick",
        "set",
        "imputation",
        "variance",
        "ar1",
        "by",
        "outcomes",
    ]
    columns: tuple[str, ...] = Field(("",), min_length=1, max_length=10)
    term: Term = Field((), max_length=50)
    value: str = ""
    order: list[str] = Field(default_factory=list, max_length=1000)
    on: bool = True


def apply_edit(draft: Draft, edit: Edit, data: Data) -> None:
    before = _outcome_order(draft)
    if not _edit_further(draft, edit, data):
        _edit_model(draft, edit, data)
    # A batch's outcomes share the first one's order or reference.
    order = _outcome_order(draft)
    for name in draft.outcomes if order != before or edit.op == "outcomes" else ():
        draft.levels.pop(name, None)
        if order and set(order) == set(data.column(name).levels or ()):
            draft.levels[name] = order


def _outcome_order(draft: Draft) -> list[str] | None:
    with suppress(InputError):
        return draft.levels.get(read_formula(draft.formula).outcome.label)
    return None


def _edit_further(draft: Draft, edit: Edit, data: Data) -> bool:
    """False for an edit that is not among those which leave the formula alone."""
    name = edit.columns[-1]
    match edit.op:
        case "weight" if edit.value:
            draft.sampling_weights[name] = edit.value
        case "weight":
            draft.sampling_weights.pop(name, None)
            draft.weight_kind = draft.weight_kind if draft.sampling_weights else None
        case "weight_kind":
            draft.weight_kind = "total" if edit.value == "total" else "conditional"
        case "pick":
            draft.picked = _ticked(draft.picked, edit, data, MAX_IMPUTATIONS)
        case "outcomes":
            draft.outcomes = _ticked(draft.outcomes, edit, data, MAX_FITS - 1)
        case "set" if edit.on:
            if len(draft.picked) > 1:
                draft.plausible_values[name_for(draft.picked, data.columns)] = draft.picked
                draft.picked = []
        case "variance":
            side = Side()
            with suppress(InputError):
                side = variance_side(draft.variance)
            side.include(edit.term or (quote(name),), edit.on)
            draft.variance = spell_variance(side)
        case "ar1":
            draft.ar1 = edit.value or None
        case _:
            return False
    return True


def _ticked(names: list[str], edit: Edit, data: Data, most: int) -> list[str]:
    """In the table's order, by which sets of plausible values are paired."""
    wanted = {*names, edit.columns[-1]} if edit.on else set(names) - {edit.columns[-1]}
    return [name for name in data.columns if name in wanted][:most]


def _edit_model(draft: Draft, edit: Edit, data: Data) -> None:
    name = edit.columns[-1]
    if edit.op == "family":
        _choose_family(draft, next((f for f in FAMILY_LABELS if f == edit.value), draft.family))
    elif edit.op in ("reference", "order"):
        levels = draft.levels.pop(name, None) or data.column(name).levels or []
        if edit.op == "order" and edit.on:
            draft.levels[name] = edit.order
        elif edit.value in levels:
            draft.levels[name] = list(dict.fromkeys([edit.value, *levels]))
    else:
        sketch = Sketch.of(draft.formula) if draft.formula.strip() else Sketch(quote(name))
        _edit_formula(sketch, draft, edit, data)
        draft.formula = sketch.write()


def _edit_formula(sketch: Sketch, draft: Draft, edit: Edit, data: Data) -> None:
    name, term = edit.columns[-1], tuple(dict.fromkeys(edit.term))
    match edit.op:
        case "outcome":
            _choose_outcome(sketch, draft, name, data)
        case "trials" if edit.value:
            _choose_trials(sketch, draft, edit.value)
        case "exposure":
            sketch.offsets = [edit.value] if edit.value else []
        case "group" if edit.on:
            _add_group(sketch, draft, name, data)
        case "group":
            _remove_group(sketch, draft, name)
        case "nesting":
            _nest(sketch, draft, edit.columns, nested=edit.value == "nested")
        case "predictor" if edit.on:
            sketch.fixed.include((quote(name),))
        case "predictor":
            _remove_column(sketch, name)
        case "coding" if term:
            _recode(sketch, draft, name, term[0], edit.value)
        case "variable" if not edit.on:
            sketch.remove_variables(term.__contains__)
        case "term" | "variable" if term:
            sketch.fixed.include(term, edit.on)
        case "slope" if term:
            _include_slope(sketch.bars_of(edit.columns), term, on=edit.on)
        case "correlated":
            for bar in sketch.bars_of(edit.columns):
                bar.correlated = edit.on
        case "by":
            _choose_subgroups(sketch, draft, edit.value or None, data)
        case "imputation":
            draft.imputation = edit.value or None
            _split(sketch, draft.apart)
        case "set":
            _remove_set(sketch, draft, name)


def _choose_outcome(sketch: Sketch, draft: Draft, name: str, data: Data) -> None:
    sketch.outcome, sketch.offsets = quote(name), []
    _remove_column(sketch, name)
    sketch.bars = [bar for bar in sketch.bars if name not in bar.columns]
    if (family := data.suggest_family(name)[0]) != draft.family:
        draft.family, draft.outcomes = family, []
    draft.levels.pop(name, None)


def _choose_trials(sketch: Sketch, draft: Draft, outcome: str) -> None:
    sketch.outcome = outcome
    for column in parse_expression(outcome).columns():
        _remove_column(sketch, column)
        draft.levels.pop(column, None)


def _recode(sketch: Sketch, draft: Draft, column: str, old: str, new: str) -> None:
    coded = parse_expression(new)
    if coded.calls("factor", "poly", "ns"):
        sketch.remove_variables(spell_square(old).__eq__)
    _respell(sketch, old, new)
    if not coded.calls("factor"):
        draft.levels.pop(column, None)


def _include_slope(bars: list[Bar], term: Term, *, on: bool) -> None:
    """A slope joins the first of its group's bars, but may have been typed into any."""
    for bar in bars[:1] if on else bars:
        bar.side.include(term, on)


def _remove_set(sketch: Sketch, draft: Draft, name: str) -> None:
    if members := draft.plausible_values.pop(name, None):
        _remove_column(sketch, name)
        draft.outcomes = [each for each in draft.outcomes if each != name]
        if sketch.outcome == quote(name):
            sketch.outcome = quote(members[0])


def _choose_subgroups(sketch: Sketch, draft: Draft, by: str | None, data: Data) -> None:
    if draft.by is not None:
        _unsplit(sketch, draft.by, data)
    draft.by = by
    _split(sketch, draft.apart)


def _split(sketch: Sketch, apart: list[str]) -> None:
    """A column that splits the table has one value in each fit, and so leaves the formula."""
    for name in apart:
        _remove_column(sketch, name)
    sketch.bars = [bar for bar in sketch.bars if bar.columns[-1] not in apart]
    for old in sketch.groups:
        _regroup(sketch, old, tuple(name for name in old if name not in apart))


def _unsplit(sketch: Sketch, by: str, data: Data) -> None:
    """Each country's school 1 was a school of its own, and stays one."""
    for old in sketch.groups:
        if by not in old and data.labels_recur(old, by):
            _regroup(sketch, old, (by, *old))


def _regroup(sketch: Sketch, old: tuple[str, ...], new: tuple[str, ...]) -> None:
    for bar in sketch.bars_of(old):
        bar.columns = new
    _centre_anew(sketch, old, new)


def _choose_family(draft: Draft, family: FamilyName) -> None:
    # A reference category is no order, and a number has neither.
    if family != draft.family and (family == "ordinal" or family not in MAX_CATEGORIES):
        with suppress(InputError):
            draft.levels.pop(read_formula(draft.formula).outcome.label, None)
    with suppress(InputError):
        _drop_trials_and_exposure(draft, family)
    draft.family = family


def _drop_trials_and_exposure(draft: Draft, family: FamilyName) -> None:
    """Where the new family has no control for them."""
    outcome, sketch = read_formula(draft.formula).outcome, Sketch.of(draft.formula)
    if family != "binomial":
        sketch.outcome = successes_of(outcome).text
    if draft.family in COUNTS and family not in COUNTS:
        sketch.offsets = []
    if sketch != Sketch.of(draft.formula):
        draft.formula = sketch.write()


def _respell(sketch: Sketch, old: str, new: str) -> None:
    sketch.replace_variable(old, new)
    sketch.replace_variable(spell_square(old), spell_square(new))


def _remove_column(sketch: Sketch, name: str) -> None:
    sketch.remove_variables(lambda variable: name in columns_measured(variable))


def columns_measured(variable: str) -> list[str]:
    """The columns that a variable is made of, without those that only say where to centre it."""
    return _measured(parse_expression(variable))


def _measured(node: Node) -> list[str]:
    operands = node.operands[:1] if node.calls("center", "mean") else node.operands
    return [name for each in operands for name in _measured(each)] if operands else node.columns()


def _add_group(sketch: Sketch, draft: Draft, name: str, data: Data) -> None:
    likely = (tuple(each.columns) for each in data.groupings if each.columns[-1] == name)
    if not any(columns[-1] == name for columns in sketch.groups):
        sketch.bars.append(Bar(next(likely, (data.column(name).name,))))
        sketch.remove_variables(quote(name).__eq__)
    sketch.bars.sort(key=lambda bar: len(bar.columns))
    _split(sketch, draft.apart)
    draft.undecided = True


def _remove_group(sketch: Sketch, draft: Draft, name: str) -> None:
    for columns in (each for each in sketch.groups if each[-1] == name):
        draft.sampling_weights.pop(":".join(columns), None)
    sketch.bars = [bar for bar in sketch.bars if bar.columns[-1] != name]


def _nest(sketch: Sketch, draft: Draft, columns: tuple[str, ...], *, nested: bool) -> None:
    """`columns` ends with the inner one, whose labels are either reused or the same groups."""
    for old in sketch.groups:
        if old[-1] == columns[-1]:
            new = columns if nested else old[-1:]
        elif set(old) == set(columns):  # it was nested the other way
            new = old[-1:]
        else:
            continue
        _regroup(sketch, old, new)
    sketch.bars.sort(key=lambda bar: len(bar.columns))
    draft.undecided = False


def _centre_anew(sketch: Sketch, old: tuple[str, ...], new: tuple[str, ...]) -> None:
    for variable in sketch.variables:
        node = parse_expression(variable)
        if node.calls("center", "mean") and node.operands[-1].text == spell_groups(old):
            respelt = f"{node.symbols[0]}({node.operands[0].text}, {spell_groups(new)})"
            _respell(sketch, variable, respelt)
