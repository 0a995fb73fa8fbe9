"""What each control of the builder chooses. What must then give way is left to `conflicts`."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError, field_validator

from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.model.coding_registry import CODINGS, TREATMENT
from tierfit.model.formula.syntax import quote
from tierfit.model.spec import MAX_IMPUTATIONS, describe_faults
from tierfit.schemas.batches import MAX_FITS
from tierfit_backend.builder.choices import Choices
from tierfit_backend.builder.conflicts import model_of
from tierfit_backend.builder.data import is_numeric
from tierfit_backend.builder.form import ONE_SIDED, OWN_MATRIX, Draft
from tierfit_backend.builder.plausible import name_for
from tierfit_backend.builder.sketch import (
    Bar,
    Group,
    Sketch,
    Term,
    columns_measured,
    node_of,
    recoded,
    spell_successes,
    without,
)

# Typing replaces the choices that a formula holds, so `history` deals with it.
TYPED = "formula"


class Control(NamedTuple):
    """A list, a box or a set of radio buttons, whatever is chosen in it."""

    op: str
    column: str = ""
    term: frozenset[str] = frozenset()


class Edit(BaseModel):
    """One use of a control.

    columns  the column that it is about, or the columns that define a group
    term     the variables that it is about, as the formula spells them
    value    what was chosen in a list, or typed
    on       whether a box is now ticked
    """

    op: str
    columns: tuple[str, ...] = Field(("",), min_length=1, max_length=10)
    term: Term = Field((), max_length=50)
    value: str = ""
    order: list[str] = Field(default_factory=list, max_length=1000)
    on: bool = True

    @field_validator("op")
    @classmethod
    def _op_is_known(cls, op: str) -> str:
        if op != TYPED and op not in EDITS:
            raise ValueError("The builder has no such control.")
        return op

    @property
    def column(self) -> str:
        return self.columns[-1]

    @property
    def control(self) -> Control:
        if self.op == "outcome":
            return Control(self.op)
        if self.op in ONE_SIDED:
            return Control(self.op, term=frozenset(self.term or [quote(self.column)]))
        is_of_a_group = self.op in ("slope", "correlated")
        column = ":".join(self.columns) if is_of_a_group else self.column
        return Control(self.op, column, frozenset(self.term))


def choose(choices: Choices, edit: Edit) -> None:
    """Record what an edit chooses."""
    EDITS[edit.op](choices, edit)
    choices.family_is_chosen |= edit.op in _RESTING_ON_THE_FAMILY


def _shown(choices: Choices) -> Sketch:
    return Sketch.of(model_of(choices).formula)


def _term(choices: Choices, edit: Edit) -> Term:
    if not edit.term:
        raise InputError("Choose a predictor first.")
    return tuple(dict.fromkeys(map(choices.chosen_variable, edit.term)))


def _set_key(choices: Choices, key: str, value: Any) -> None:
    try:
        setattr(choices.keys, key, getattr(Draft.model_validate({key: value}), key))
    except ValidationError as error:
        raise InputError(describe_faults(error.errors())) from None


def _choose_key(choices: Choices, edit: Edit) -> None:
    """Serve any control that is named after a key and holds its value."""
    _set_key(choices, edit.op, edit.value or None)


def _choose_link(choices: Choices, edit: Edit) -> None:
    usual_link = FAMILIES[choices.keys.family].links[0]
    is_usual = edit.value == usual_link and choices.start.link != edit.value
    _set_key(choices, "link", None if is_usual else edit.value)


def _choose_outcome(choices: Choices, edit: Edit) -> None:
    """An earlier outcome comes back as it was. A new one keeps the family, if that suits it."""
    sketch, keys, data, name = choices.sketch, choices.keys, choices.data, edit.column
    choices.earlier_outcomes[sketch.outcome_name] = (sketch.outcome, keys.family)
    if name and name in choices.earlier_outcomes:
        sketch.outcome, keys.family = choices.earlier_outcomes[name]
        return
    trials = _trials_column(sketch) if FAMILIES[keys.family].takes_trials else None
    if trials and data.counts_successes(name, trials):
        sketch.outcome = spell_successes(quote(name), trials)
        return
    if not (choices.family_is_chosen and data.suits(keys.family, name)):
        keys.family = data.suggest_family(name)[0]
    sketch.outcome = quote(name)


def _trials_column(sketch: Sketch) -> str | None:
    successes = quote(sketch.outcome_name)
    columns = sketch.outcome_columns
    return next((n for n in columns if spell_successes(successes, n) == sketch.outcome), None)


def _choose_trials(choices: Choices, edit: Edit) -> None:
    choices.sketch.outcome = node_of(edit.value).text


def _choose_exposure(choices: Choices, edit: Edit) -> None:
    typed = Sketch.of(choices.start.formula).offsets
    if edit.value == " + ".join(typed):
        choices.sketch.offsets = typed
    else:
        choices.sketch.offsets = [node_of(edit.value).text] if edit.value else []


def _choose_order(choices: Choices, edit: Edit) -> None:
    column = choices.data.column(edit.column)
    has_own_order = column.ordered or is_numeric(column)
    is_own = has_own_order and edit.order == column.levels
    for levels in (choices.orders, choices.keys.levels):
        if edit.on and not (is_own and column.name not in choices.start.levels):
            levels[column.name] = edit.order
        else:
            levels.pop(column.name, None)


def _choose_reference(choices: Choices, edit: Edit) -> None:
    """The other categories stay in their first order."""
    column, name = choices.data.column(edit.column), edit.column
    levels = choices.start.levels.get(name) or column.levels or []
    order = list(dict.fromkeys([edit.value, *levels]))
    # Only its `levels` make categories of a number that stands plainly among the predictors.
    needs_levels = is_numeric(column) and _shown(choices).is_plain_number(name)
    is_usual = order == column.levels and not needs_levels and name not in choices.start.levels
    choices.as_numbers.discard(name)
    if edit.value in (column.levels or levels) and not is_usual:
        choices.keys.levels[name] = order
    else:
        choices.keys.levels.pop(name, None)


def _choose_contrasts(choices: Choices, edit: Edit) -> None:
    """A matrix cannot be typed in the builder, but one that the model came with stays on offer."""
    name, given = edit.column, choices.start.coding.get(edit.column)
    if edit.value == OWN_MATRIX and given is not None:
        choices.keys.coding[name] = given
    elif edit.value in CODINGS and (edit.value != TREATMENT or given == TREATMENT):
        choices.keys.coding[name] = edit.value
    else:
        choices.keys.coding.pop(name, None)


def _tick_group(choices: Choices, edit: Edit) -> None:
    name, bars = edit.column, choices.sketch.bars
    was_shown = any(group[-1] == name for group in _shown(choices).groups)
    for bar in bars:
        if choices.shown_group(bar.columns)[-1:] == (name,):
            bar.ticked = edit.on
    if edit.on and not was_shown and all(group[-1] != name for group in _shown(choices).groups):
        likely = (tuple(g.columns) for g in choices.data.groupings if g.columns[-1] == name)
        group = next(likely, (choices.data.column(name).name,))
        if not set(group).isdisjoint(choices.sketch.outcome_columns):
            group = (name,)
        place = next((k for k, bar in enumerate(bars) if len(bar.columns) > len(group)), len(bars))
        bars.insert(place, Bar(group))
        choices.keys.undecided = True


def _choose_nesting(choices: Choices, edit: Edit) -> None:
    """The `columns` end with the inner one, whose labels are either reused or the same groups."""
    outer = choices.chosen_group(edit.columns[:-1])
    groups = choices.sketch.groups

    def regroup(group: Group) -> Group:
        shown = choices.shown_group(group)
        if group not in groups or not shown:
            return group
        subgroups = without(group, shown)
        if shown[-1] == edit.column and edit.value == "nested":
            return tuple(dict.fromkeys((*subgroups, *outer, edit.column)))
        is_the_other_way = set(shown) == set(edit.columns)
        return (*subgroups, shown[-1]) if shown[-1] == edit.column or is_the_other_way else group

    choices.regroup(regroup)
    if choices.sketch.groups != groups:
        choices.sketch.bars.sort(key=lambda bar: len(bar.columns))
    choices.keys.undecided = False


def _choose_subgroups(choices: Choices, edit: Edit) -> None:
    """Groups that were chosen within the old subgroups may now be merged, so the page asks."""
    keys, groups = choices.keys, choices.sketch.groups
    old, keys.by = keys.by, edit.value or None
    if old is None:
        choices.groups_of_all_rows = {group[-1] for group in groups}
    elif old != keys.by:
        for group in groups:
            is_settled = old in group or group[-1] in choices.groups_of_all_rows
            is_inner = any(set(other) < set(group) for other in groups)
            if not (is_settled or is_inner) and choices.data.labels_recur(group, old):
                keys.merged[group[-1]] = old


def _answer_merged(choices: Choices, edit: Edit) -> None:
    """Each country's school 1 is either a school of its own, or the same school."""
    by, groups = choices.keys.merged.pop(edit.column, None), choices.sketch.groups
    if by is not None and edit.value == "nested":
        nested = {group: (by, *group) for group in groups if edit.column in group}
        choices.regroup(lambda group: group if by in group else nested.get(group, group))


def _tick_predictor(choices: Choices, edit: Edit) -> None:
    name = choices.data.column(edit.column).name if edit.on else edit.column
    if not edit.on:
        choices.unticked_columns.add(name)
        return
    choices.unticked_columns.discard(name)
    if name not in _shown(choices).predictors:
        choices.unticked_variables.discard(quote(name))
        choices.sketch.fixed.tick((quote(name),))


def _choose_coding(choices: Choices, edit: Edit) -> None:
    old, new = _term(choices, edit)[0], choices.chosen_variable(edit.value)
    if old == new:
        return
    choices.respell(lambda variable: recoded(variable, old, new))
    if node_of(new).calls("factor"):
        choices.as_numbers.discard(edit.column)
    else:
        choices.as_numbers.add(edit.column)


def _tick_variable(choices: Choices, edit: Edit) -> None:
    """Serve a square, a group mean, or a typed variable such as `log(pay)`."""
    variable = _term(choices, edit)[0]
    if not edit.on:
        choices.unticked_variables.add(variable)
        return
    choices.unticked_variables.discard(variable)
    choices.unticked_columns.difference_update(columns_measured(variable))
    if edit.term[0] not in _shown(choices).variables:
        choices.sketch.fixed.tick((variable,))


def _tick_term(choices: Choices, edit: Edit) -> None:
    choices.sketch.fixed.tick(_term(choices, edit), edit.on)


def _tick_slope(choices: Choices, edit: Edit) -> None:
    """A new slope joins its group's intercept, but one may have been typed into any bar."""
    term, bars = _term(choices, edit), choices.sketch.bars_of(choices.chosen_group(edit.columns))
    holding = [bar for bar in bars if bar.side.has(term)]
    for bar in holding or sorted(bars, key=lambda bar: not bar.side.intercept)[:1]:
        bar.side.tick(term, edit.on)


def _tick_correlated(choices: Choices, edit: Edit) -> None:
    for bar in choices.sketch.bars_of(choices.chosen_group(edit.columns)):
        bar.correlated = edit.on


def _choose_weight(choices: Choices, edit: Edit) -> None:
    shown = {":".join(group): group for group in _shown(choices).groups}.get(edit.column)
    level = ":".join(choices.chosen_group(shown)) if shown else edit.column
    if edit.value:
        choices.keys.sampling_weights[level] = edit.value
    else:
        choices.keys.sampling_weights.pop(level, None)


def _tick_one_sided(choices: Choices, edit: Edit) -> None:
    term = _term(choices, edit) if edit.term else (quote(choices.data.column(edit.column).name),)
    choices.one_sided[edit.op].tick(term, edit.on)


def _tick_member(choices: Choices, edit: Edit) -> None:
    choices.keys.picked = _ticked(choices, choices.keys.picked, edit, [])[:MAX_IMPUTATIONS]


def _tick_outcome(choices: Choices, edit: Edit) -> None:
    keys = choices.keys
    keys.outcomes = _ticked(choices, keys.outcomes, edit, choices.start.outcomes)[: MAX_FITS - 1]


def _ticked(choices: Choices, names: list[str], edit: Edit, first: list[str]) -> list[str]:
    """After the `first`, names go in the table's order, by which plausible values are paired."""
    wanted = {*names, edit.column} if edit.on else set(names) - {edit.column}
    return [name for name in dict.fromkeys([*first, *choices.data.columns]) if name in wanted]


def _make_or_remove_set(choices: Choices, edit: Edit) -> None:
    keys, sketch = choices.keys, choices.sketch
    if edit.on and len(keys.picked) > 1:
        name = name_for(keys.picked, choices.data.columns)
        keys.plausible_values[name], keys.picked = keys.picked, []
    elif not edit.on and (members := keys.plausible_values.pop(edit.column, None)):
        choices.removed_sets.add(edit.column)
        choices.earlier_outcomes.pop(edit.column, None)
        if edit.column in sketch.outcome_columns:
            sketch.outcome = quote(members[0])
    choices.data = choices.stored.with_sets(keys.plausible_values)


EDITS: dict[str, Callable[[Choices, Edit], None]] = {
    "outcome": _choose_outcome,
    "family": _choose_key,
    "link": _choose_link,
    "trials": _choose_trials,
    "exposure": _choose_exposure,
    "order": _choose_order,
    "group": _tick_group,
    "nesting": _choose_nesting,
    "merged": _answer_merged,
    "predictor": _tick_predictor,
    "coding": _choose_coding,
    "variable": _tick_variable,
    "reference": _choose_reference,
    "contrasts": _choose_contrasts,
    "term": _tick_term,
    "slope": _tick_slope,
    "correlated": _tick_correlated,
    "weight": _choose_weight,
    "weight_kind": _choose_key,
    "weight_scaling": _choose_key,
    "pick": _tick_member,
    "set": _make_or_remove_set,
    "imputation": _choose_key,
    **dict.fromkeys(ONE_SIDED, _tick_one_sided),
    "ar1": _choose_key,
    "by": _choose_subgroups,
    "outcomes": _tick_outcome,
    "method": _choose_key,
    "errors": _choose_key,
    "df": _choose_key,
    "quadrature_points": _choose_key,
    "reml": _choose_key,
}
# After one of these, a new outcome no longer brings its suggested family.
_RESTING_ON_THE_FAMILY = (
    *("family", "link", "trials", "exposure", "order"),
    *ONE_SIDED,
    *("ar1", "outcomes", "method"),
)
