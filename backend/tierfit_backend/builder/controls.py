"""The builder's controls for a formula: which there are, and how each stands."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from tierfit.families import FAMILIES
from tierfit.model.coding_registry import CODINGS, TREATMENT
from tierfit.model.formula import Formula
from tierfit.model.formula.expressions import factor_name
from tierfit.model.formula.syntax import Node, quote
from tierfit.tables.profile import ColumnProfile
from tierfit_backend.builder.choices import Choices
from tierfit_backend.builder.data import Data, is_numeric, may_be_outcome, may_be_predictor
from tierfit_backend.builder.form import OWN_MATRIX, Draft
from tierfit_backend.builder.review import Review, has_no_order
from tierfit_backend.builder.sketch import (
    Bar,
    Group,
    Side,
    Sketch,
    Term,
    node_of,
    read_side,
    recentred,
    spell_exposure,
    spell_groups,
    spell_square,
    spell_successes,
    successes_of,
)

_CURVES = {
    ("poly", 2): "Curve with one bend (quadratic)",
    ("poly", 3): "Curve with two bends (cubic)",
    ("ns", 3): "Smooth curve (spline, 3 df)",
    ("ns", 5): "Flexible curve (spline, 5 df)",
}


@dataclass(frozen=True)
class Variable:
    """A row of the predictors' list. `codings` and `extras` map spellings to what they are."""

    text: str
    column: str | None
    codings: dict[str, str]
    extras: dict[str, str]


@dataclass(frozen=True)
class Slopes:
    """`offered` says whether each is in the model; `constant` variables can have none."""

    columns: Group
    offered: dict[Term, bool]
    constant: list[str]
    correlated: bool | None


@dataclass(frozen=True)
class Reference:
    """`chosen` is None for a column that counts as a number."""

    column: ColumnProfile
    is_outcome: bool
    may_be_number: bool
    chosen: str | None


@dataclass(frozen=True)
class Contrasts:
    """A categorical predictor's codings, as labels by value, and the chosen one with its hint."""

    name: str
    options: dict[str, str]
    chosen: str
    hint: str


class Controls:
    """What was opened, typed or unticked stays on offer, so that each edit can be reversed."""

    def __init__(
        self, draft: Draft, review: Review, data: Data, choices: Choices | None = None
    ) -> None:
        self._draft, self._review, self._data = draft, review, data
        self.choices = choices or Choices.of(draft, data)
        self._first = Sketch.of(self.choices.start.formula)
        formula = review.formula
        self.sketch = Sketch.of(draft.formula)
        self.outcome = data.columns.get(successes_of(formula.outcome).label) if formula else None
        self._nodes = [node_of(text) for text in self.sketch.variables]
        self._in_outcome = self.sketch.outcome_columns
        self.predictors = self.sketch.predictors
        self.grouped_by = {columns[-1] for columns in self.sketch.groups}
        self.suggestion = None
        if self.outcome and not self.sketch.has_trials:
            self.suggestion = data.suggest_family(self.outcome.name)

    def outcomes(self) -> list[ColumnProfile]:
        chosen = {self.sketch.outcome_name, self._first.outcome_name}
        further = {*self._draft.outcomes, *self.choices.start.outcomes}
        return [
            column
            for column in self._data.offered({*chosen, *further, *self._data.first_values})
            if column.name in chosen
            or (may_be_outcome(column) and column.name not in self._draft.apart)
        ]

    def typed_outcome(self) -> str | None:
        """Return an outcome such as `log(pay)`, which is no column."""
        name = self._first.outcome_name
        return name if name and name not in self._data.columns else None

    def detail(self, name: str) -> str | None:
        return f"{len(self._data.sets[name])} plausible values" if name in self._data.sets else None

    def trials(self) -> dict[str, str]:
        """The outcome's spellings, with the column of trials that each stands for."""
        outcome = self.outcome
        if not FAMILIES[self._draft.family].takes_trials or not (outcome and is_numeric(outcome)):
            return {}
        successes = quote(outcome.name)
        choices = {successes: "One: each row is a yes or no"} | {
            spell_successes(successes, column.name): column.name
            for column in self._amounts()
            if (column.max or 0) >= (outcome.max or 0) and (column.max or 0) % 1 == 0
        }
        for sketch in (self._first, self.sketch):
            if sketch.outcome_name == outcome.name:
                choices.setdefault(sketch.outcome, sketch.outcome)
        return choices if len(choices) > 1 or outcome.n_distinct > 2 else {}

    @property
    def exposure(self) -> str:
        return " + ".join(self.sketch.offsets)

    def exposures(self) -> dict[str, str]:
        """The offset's spellings, with the column that each stands for."""
        if not (self._review.formula and self.choices.takes_offsets):
            return {}
        choices = {"": "The same for every row"}
        amounts = (column.name for column in self._amounts())
        choices |= {spell_exposure(name): name for name in amounts if name not in self._in_outcome}
        for offsets in (" + ".join(self._first.offsets), self.exposure):
            choices.setdefault(offsets, f"offset({offsets})")
        return choices

    def _amounts(self) -> list[ColumnProfile]:
        return [
            column
            for column in self._data.columns.values()
            if is_numeric(column)
            and (column.min or 0) >= 0
            and column is not self.outcome
            and column.name not in {*self.grouped_by, *self._draft.apart}
        ]

    def groups(self) -> dict[str, int | None]:
        """The likely columns with their numbers of groups, and then any others in the model."""
        likely = {each.columns[-1]: each.n_groups for each in self._data.groupings}
        chosen = [*map(self.choices.shown_group, self.choices.sketch.groups), *self.sketch.groups]
        others = {group[-1]: None for group in chosen if group and group[-1] not in likely}
        taken = {*self._in_outcome, *self._draft.apart} - self.grouped_by
        return {name: n for name, n in (likely | others).items() if name not in taken}

    def other_groups(self) -> list[str]:
        listed = {*self.groups(), *self._in_outcome, *self._draft.apart, *self._data.sets}
        return [each.name for each in self._data.offered() if each.name not in listed]

    def candidates(self) -> list[ColumnProfile]:
        taken = {*self._in_outcome, *self.grouped_by, *self._draft.apart, *self._draft.outcomes}
        earlier = self.choices.sketch.predictors
        return [
            column
            for column in self._data.offered({*earlier, *self._data.first_values})
            if column.name in self.predictors
            or (column.name not in taken and (column.name in earlier or may_be_predictor(column)))
        ]

    def unread_times(self) -> list[str]:
        """Return the columns whose dates or durations are still text."""
        columns = self._data.columns.values()
        return [c.name for c in columns if any(note.code == "unread_times" for note in c.notes)]

    def variables(self) -> list[Variable]:
        rows = [self._variable(node) for node in self._nodes]
        extras = {text for row in rows for text in row.extras}
        never = set(map(spell_square, self.choices.sketch.forms_without_square))
        for text in self.choices.unticked_variables.intersection(self.choices.sketch.variables):
            shown = self._shown(text)
            if self._is_free(shown, self.choices.unticked_columns) and text not in never:
                rows.append(Variable(shown, None, {}, {}))
        places = {text: place for place, text in enumerate(self.choices.sketch.variables)}
        rows.sort(key=lambda row: places.get(self.choices.chosen_variable(row.text), len(places)))
        return [row for row in rows if row.text not in extras]

    def _shown(self, variable: str) -> str:
        return recentred(variable, self.choices.shown_group)

    def _is_free(self, variable: str, unticked_columns: Iterable[str] = ()) -> bool:
        taken = {*self._in_outcome, *self._draft.apart, *unticked_columns}
        return taken.isdisjoint(node_of(variable).columns())

    def _is_ticked(self, variable: str) -> bool:
        is_free = self._is_free(self._shown(variable), self.choices.unticked_columns)
        return is_free and variable not in self.choices.unticked_variables

    def interactions(self) -> dict[Term, bool]:
        """Return the interactions on offer, and whether the model has each."""
        terms = self._terms([self.choices.sketch.fixed], [self.sketch.fixed], self._is_ticked)
        return {term: is_ticked for term, is_ticked in terms.items() if len(term) > 1}

    def one_sided_terms(self, key: str) -> dict[Term, bool]:
        """Return the terms that a one-sided formula has or had, and whether it has each."""
        shown = read_side(getattr(self._draft, key))
        return self._terms([self.choices.one_sided[key]], [shown], self._is_free)

    def _terms(
        self, chosen: list[Side], shown: list[Side], may_return: Callable[[str], bool]
    ) -> dict[Term, bool]:
        """Return the shown terms, and the unticked ones that could return, in a lasting order."""
        present = {frozenset(term): term for side in shown for term in side.terms}
        terms = {}
        for side in chosen:
            for term in side.terms:
                spelt = tuple(map(self._shown, term))
                if frozenset(spelt) in present:
                    terms[present[frozenset(spelt)]] = True
                elif frozenset(term) in side.unticked and all(map(may_return, term)):
                    terms[spelt] = False
        return terms | dict.fromkeys(present.values(), True)

    def all_variables(self) -> list[str]:
        return [node.text for node in self._nodes]

    def _variable(self, node: Node) -> Variable:
        is_line, inner = not node.calls("factor", "poly", "ns"), _without_form(node)
        column = self._data.columns.get(inner.label) if inner.kind == "name" else None
        if column is None:
            return Variable(node.text, None, {}, {})
        if not is_numeric(column) or (node is inner and column.name in self._draft.levels):
            return Variable(node.text, column.name, {}, {})
        x = quote(column.name)
        within = {
            spell_groups(columns): ":".join(columns)
            for columns, varying in self._review.varying.items()
            if node.text in varying
        }
        codings = {x: "As it is", f"center({x})": "Centred at the grand mean"}
        codings |= {f"center({x}, {g})": f"Centred within {name}" for g, name in within.items()}
        codings[f"scale({x})"] = "Standardised"
        if column.levels:
            codings[f"factor({x})"] = "As categories"
        for (function, size), label in _CURVES.items():
            if column.n_distinct > size:
                codings[f"{function}({x}, {size})"] = label
        for form in (*map(node_of, self._first.variables), node):
            if _without_form(form).text == x:
                codings.setdefault(self._shown(form.text), self._shown(form.text))
        extras = {}
        if not node.calls("factor"):
            extras = {f"mean({x}, {g})": f"Add its {name} mean" for g, name in within.items()}
        if is_line and column.n_distinct > 2:
            extras[spell_square(node.text)] = "Add its square"
        return Variable(node.text, column.name, codings, extras)

    def slopes(self) -> Iterator[Slopes]:
        # A group without an intercept leaves with its last slope, and returns with it.
        emptied = [
            self.choices.shown_group(bar.columns)
            for bar in self.choices.sketch.bars
            if bar.ticked and bar.side.unticked and not bar.side.intercept
        ]
        emptied = [group for group in emptied if group and self._is_free(spell_groups(group))]
        for columns in dict.fromkeys([*self.sketch.groups, *emptied]):
            bars, varying = self.sketch.bars_of(columns), self._review.varying.get(columns)
            texts = self.all_variables() if varying is not None else []
            offered: dict[Term, bool] = {(t,): False for t in texts if t in (varying or ())}
            chosen = self.choices.sketch.bars_of(self.choices.chosen_group(columns))
            sides = [bar.side for bar in chosen], [bar.side for bar in bars]
            offered |= self._terms(*sides, self._is_ticked)
            can_correlate = len(bars) == 1 and self._may_be_several(bars[0])
            yield Slopes(
                columns,
                offered,
                [text for text in texts if (text,) not in offered],
                bars[0].correlated if can_correlate else None,
            )

    def _may_be_several(self, bar: Bar) -> bool:
        """One factor or curve is several effects."""
        if len(bar.side.terms) + bar.side.intercept > 1:
            return True
        for node in (node_of(variable) for term in bar.side.terms for variable in term):
            column = self._data.columns.get(node.label)
            is_factor = column and (column.name in self._draft.levels or not is_numeric(column))
            if is_factor or node.calls("factor", "poly", "ns"):
                return True
        return False

    def references(self, formula: Formula) -> Iterator[Reference]:
        family = FAMILIES[self._draft.family]
        has_reference = family.takes_categories and not family.has_thresholds
        seen = set()
        for node in (formula.outcome, *self._nodes) if has_reference else self._nodes:
            inner = node.operands[0] if node.calls("factor") else node
            column = self._data.columns.get(inner.label) if inner.kind == "name" else None
            if column and column.levels and column.name not in seen:
                seen.add(column.name)
                is_outcome = node is formula.outcome
                may_be_number = is_numeric(column) and self.sketch.is_plain_number(column.name)
                order = self._draft.levels.get(column.name)
                default = None if may_be_number else column.levels[0]
                yield Reference(column, is_outcome, may_be_number, order[0] if order else default)

    def contrasts(self) -> Iterator[Contrasts]:
        """Yield the list of codings for each categorical predictor of any formula."""
        draft, names = self._draft, {}
        for node in draft.predictors():
            name, column = factor_name(node), self._data.columns.get(node.label)
            is_category = column and (name in draft.levels or not is_numeric(column))
            if is_category or node.calls("factor") or name in draft.coding:
                names[name] = draft.coding.get(name, TREATMENT)
        for name, setting in names.items():
            options = {key: coding.title.capitalize() for key, coding in CODINGS.items()}
            if not isinstance(self.choices.start.coding.get(name, TREATMENT), str):
                options[OWN_MATRIX] = "The matrix given"
            if isinstance(setting, str):
                yield Contrasts(name, options, setting, f"Tests {CODINGS[setting].meaning}.")
            else:
                yield Contrasts(name, options, OWN_MATRIX, "")

    def order(self) -> list[str]:
        """An ordinal outcome's categories, lowest first."""
        if not FAMILIES[self._draft.family].has_thresholds or not self.outcome:
            return []
        return self._draft.levels.get(self.outcome.name) or self.outcome.levels or []

    def must_confirm_order(self) -> bool:
        return self.outcome is not None and has_no_order(self.outcome)


def _without_form(node: Node) -> Node:
    return node.operands[0] if node.calls("center", "scale", "factor", "poly", "ns") else node
