"""From choices to a model: the one place where a choice gives way to another.

The rules work on a copy, so what gives way returns as soon as the cause has gone. Each leaves
alone a conflict that the opened or typed model had, which is fitted or refused as it was written.
"""

from collections.abc import Callable

from tierfit.families import FAMILIES
from tierfit.model.formula.expressions import factor_name
from tierfit.model.formula.syntax import quote
from tierfit.model.rows.weight_columns import OBSERVATION
from tierfit_backend.builder.choices import Choices
from tierfit_backend.builder.data import are_alike, is_numeric
from tierfit_backend.builder.form import Draft
from tierfit_backend.builder.sketch import (
    Side,
    Sketch,
    columns_measured,
    node_of,
    spell_square,
    successes_of,
    without,
)


def model_of(choices: Choices) -> Draft:
    """Return the model that holds as many of the choices as can stand together."""
    model, start = choices.copy(), Choices.of(choices.start, choices.stored)
    for rule in _RULES:
        rule(model, start)
    return model.as_draft()


def _leave_out_unticked(model: Choices, start: Choices) -> None:
    sketch = model.sketch
    for side in (*sketch.sides, *model.one_sided.values()):
        side.drop_unticked()
    sketch.remove_variables(model.unticked_variables.__contains__)
    sketch.remove_variables(lambda x: not model.unticked_columns.isdisjoint(columns_measured(x)))
    sketch.bars = [bar for bar in sketch.bars if bar.ticked]


def _suit_the_family(model: Choices, start: Choices) -> None:
    keys, sketch = model.keys, model.sketch
    family = FAMILIES[keys.family]
    if keys.link not in family.links:
        keys.link = None
    if keys.method not in family.methods:
        keys.method = "auto"
    is_same_family = keys.family == start.keys.family
    is_as_written = is_same_family and sketch.outcome == start.sketch.outcome
    if sketch.has_trials and not family.takes_trials and not is_as_written:
        sketch.outcome = successes_of(node_of(sketch.outcome)).text
    if not model.takes_offsets:
        sketch.offsets = []
    if not family.is_linear and not is_same_family:
        model.one_sided["variance"] = Side()
        keys.ar1 = None
    if not family.has_dispersion and not is_same_family:
        model.one_sided["dispersion"] = Side()


def _suit_the_method(model: Choices, start: Choices) -> None:
    keys = model.keys
    if not model.takes_points(keys.method):
        keys.quadrature_points = None
    if not model.takes_reml(keys.method):
        keys.reml = None


def _give_each_column_one_role(model: Choices, start: Choices) -> None:
    """Keep the outcome's columns, and those that split the table, out of the rest of the model."""
    typed_twice = {*start.sketch.outcome_columns, *start.keys.apart} & _columns_explaining(start)
    if model.sketch.outcome_name != start.sketch.outcome_name:
        typed_twice.discard(model.sketch.outcome_name)
    apart = set(model.keys.apart) - (typed_twice & set(start.keys.apart))
    _ungroup(model, apart)
    outcome = set(model.sketch.outcome_columns) - (typed_twice & set(start.sketch.outcome_columns))
    _remove_columns(model, apart | outcome)


def _keep_groups_out_of_the_predictors(model: Choices, start: Choices) -> None:
    def in_both_roles(sketch: Sketch) -> set[str]:
        return {quote(group[-1]) for group in sketch.groups} & set(sketch.variables)

    doubled = in_both_roles(model.sketch) - in_both_roles(start.sketch)
    model.sketch.remove_variables(doubled.__contains__)


def _columns_explaining(model: Choices) -> set[str]:
    """Return the columns that the model reads for anything but its outcome and its subgroups."""
    sketch, keys = model.sketch, model.keys
    variables = [*model.variables, *sketch.offsets]
    columns = {name for variable in variables for name in node_of(variable).columns()}
    columns.update(*sketch.groups, keys.sampling_weights.values(), [keys.ar1] if keys.ar1 else [])
    return columns


def _ungroup(model: Choices, apart: set[str]) -> None:
    """Within one country, `country:school` is `school`, and `country` is no group at all."""
    groups = model.sketch.groups
    for group in groups:
        rest = without(group, apart)
        if rest != group and (not rest or rest in groups):
            model.sketch.bars = [bar for bar in model.sketch.bars if bar.columns != group]
    if apart:
        model.regroup(lambda group: without(group, apart))


def _remove_columns(model: Choices, columns: set[str]) -> None:
    def reads_one(variable: str) -> bool:
        return not columns.isdisjoint(node_of(variable).columns())

    sketch, keys = model.sketch, model.keys
    sketch.remove_variables(reads_one)
    for side in model.one_sided.values():
        side.remove_variables(reads_one)
    sketch.offsets = [offset for offset in sketch.offsets if not reads_one(offset)]
    sketch.bars = [bar for bar in sketch.bars if columns.isdisjoint(bar.columns)]
    weights = keys.sampling_weights.items()
    keys.sampling_weights = {level: name for level, name in weights if name not in columns}
    keys.outcomes = [name for name in keys.outcomes if name not in columns]
    if keys.ar1 in columns:
        keys.ar1 = None


def _leave_out_removed_sets(model: Choices, start: Choices) -> None:
    _remove_columns(model, model.removed_sets - model.data.columns.keys())


def _square_only_lines(model: Choices, start: Choices) -> None:
    squares = set(map(spell_square, model.sketch.forms_without_square))
    squares -= set(start.sketch.variables)
    model.sketch.remove_variables(squares.__contains__)


def _leave_out_empty_groups(model: Choices, start: Choices) -> None:
    """Drop random terms without an effect, and what belongs to a group that has gone."""
    sketch, keys = model.sketch, model.keys
    sketch.bars = [bar for bar in sketch.bars if bar.side.intercept or bar.side.terms]
    levels = {OBSERVATION, *(":".join(group) for group in sketch.groups)}
    levels |= start.keys.sampling_weights.keys() - {":".join(g) for g in start.sketch.groups}
    weights = keys.sampling_weights.items()
    keys.sampling_weights = {level: name for level, name in weights if level in levels}
    if not keys.sampling_weights:
        keys.weight_kind = None
    inner = {group[-1] for group in sketch.groups}
    keys.merged = {name: by for name, by in keys.merged.items() if name in inner and by != keys.by}
    if sketch.groups == start.sketch.groups and not start.keys.undecided:
        keys.undecided = False


def _suit_the_outcome(model: Choices, start: Choices) -> None:
    """A reference category is no order, and a number has neither."""
    keys, sketch = model.keys, model.sketch
    for name in model.as_numbers:
        keys.levels.pop(name, None)
    family = FAMILIES[keys.family]
    if family.has_thresholds:
        keys.levels.pop(sketch.outcome_name, None)
        if order := model.orders.get(sketch.outcome_name):
            keys.levels[sketch.outcome_name] = order
    is_as_written = (keys.family, sketch.outcome) == (start.keys.family, start.sketch.outcome)
    if (not family.takes_categories or sketch.has_trials) and not is_as_written:
        for name in sketch.outcome_columns:
            keys.levels.pop(name, None)


def _match_further_outcomes(model: Choices, start: Choices) -> None:
    """They are of the first outcome's kind, and share its order or reference."""
    keys, columns, name = model.keys, model.data.columns, model.sketch.outcome_name
    order = keys.levels.get(name)
    is_as_written = model.sketch.outcome == start.sketch.outcome
    if not is_as_written:
        first = None if model.sketch.has_trials else columns.get(name)
        keys.outcomes = [
            other
            for other in keys.outcomes
            if first
            and other in columns
            and are_alike(first, columns[other], as_categories=order is not None)
        ]
    is_as_written &= (keys.family, order) == (start.keys.family, start.keys.levels.get(name))
    for other in keys.outcomes:
        if other in columns and not (is_as_written and other in start.keys.outcomes):
            keys.levels.pop(other, None)
            if order and set(order) == set(columns[other].levels or ()):
                keys.levels[other] = order


def _suit_the_tests(model: Choices, start: Choices) -> None:
    """Standard errors give way to the model, and df to the errors."""
    keys, draft = model.keys, model.as_draft()
    is_as_written = (keys.errors, keys.df) == (start.keys.errors, start.keys.df)
    if is_as_written and not start.as_draft().allows_tests(keys.errors, keys.df):
        return
    if not draft.allows_tests(keys.errors, "auto"):
        keys.errors = "auto"
    if not draft.allows_tests(keys.errors, keys.df):
        keys.df = "auto"


def _code_only_categories(model: Choices, start: Choices) -> None:
    """A predictor that has become a number has no contrasts."""

    def numbers(choices: Choices) -> set[str]:
        nodes, columns = list(map(node_of, choices.variables)), choices.data.columns
        plain = {node.label for node in nodes if node.label in columns}
        factors = {factor_name(node) for node in nodes if node.calls("factor")}
        return {n for n in plain - factors - choices.keys.levels.keys() if is_numeric(columns[n])}

    for name in numbers(model) - (numbers(start) & start.keys.coding.keys()):
        model.keys.coding.pop(name, None)


# In order: each sees what those before it have left.
_RULES: tuple[Callable[[Choices, Choices], None], ...] = (
    _leave_out_unticked,
    _leave_out_removed_sets,
    _suit_the_family,
    _suit_the_method,
    _square_only_lines,
    _give_each_column_one_role,
    _keep_groups_out_of_the_predictors,
    _leave_out_empty_groups,
    _suit_the_outcome,
    _match_further_outcomes,
    _suit_the_tests,
    _code_only_categories,
)
