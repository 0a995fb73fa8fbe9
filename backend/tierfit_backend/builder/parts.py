"""A model as separate parts, each in the page's words and with the controls that name it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tierfit.families import FAMILIES
from tierfit.model.coding_registry import CODINGS
from tierfit.model.formula.syntax import quote
from tierfit.model.rows.weight_columns import OBSERVATION
from tierfit.model.spec import Spec
from tierfit_backend.builder.edits import Control
from tierfit_backend.builder.form import FAMILY_LABELS, ONE_SIDED, Draft
from tierfit_backend.builder.sketch import Group, Sketch, columns_measured, read_side
from tierfit_backend.web.wording import (
    DF_LABELS,
    ERROR_LABELS,
    METHOD_LABELS,
    REML_LABELS,
    label_of,
)

_KEY_NAMES = {
    "family": "the kind of outcome",
    "reml": "the choice",
    "weight_kind": "the kind of weights",
    "weight_scaling": "the weights' scaling",
    "ar1": "the AR(1) residuals over",
    "imputation": "the imputations in",
    "by": "the subgroups",
}
_VALUE_NAMES: dict[str, Mapping[Any, str]] = {
    "family": FAMILY_LABELS,
    "method": METHOD_LABELS,
    "errors": ERROR_LABELS,
    "df": DF_LABELS,
    "reml": REML_LABELS,
}


class Place(NamedTuple):
    """Tells a part from all others, whatever its value."""

    kind: str
    group: Group = ()
    term: frozenset[str] = frozenset()
    column: str = ""


class Part(NamedTuple):
    """One thing that a model holds. It reads as its `name`, followed by any `value`."""

    place: Place
    name: str
    value: str
    controls: Sequence[Control]

    def __str__(self) -> str:
        return f"{self.name} {self.value}".strip()


def parts_of(draft: Draft) -> dict[Place, Part]:
    """Return all that a model holds. A key that `Spec` gains is among it without further work."""
    sketch, keys = Sketch.of(draft.formula), draft.keys_in_use()
    keys["by"] = draft.by
    parts = [*_outcome_parts(sketch, draft), *_fixed_parts(sketch), *_random_parts(sketch)]
    for key in ONE_SIDED:
        parts += _one_sided_parts(key, keys.pop(key))
    parts += _level_parts(keys.pop("levels"), draft, sketch)
    parts += _contrast_parts(keys.pop("coding"))
    parts += _weight_parts(keys.pop("sampling_weights"), sketch)
    # A set of plausible values comes and goes with its name.
    del keys["formula"], keys["plausible_values"]
    if keys["link"] == FAMILIES[draft.family].links[0]:
        del keys["link"]
    parts += _key_parts(keys)
    return {part.place: part for part in parts}


def _outcome_parts(sketch: Sketch, draft: Draft) -> Iterator[Part]:
    yield Part(Place("outcome"), "the outcome", sketch.outcome_name, [Control("outcome")])
    if sketch.has_trials:
        others = [name for name in sketch.outcome_columns if name != sketch.outcome_name]
        source = ", ".join(others) or sketch.outcome
        yield Part(Place("trials"), "the number of trials", f"({source})", [Control("trials")])
    if sketch.offsets:
        offsets = " + ".join(sketch.offsets)
        yield Part(Place("exposure"), "the exposure", offsets, [Control("exposure")])
    for name in draft.outcomes:
        controls = [Control("outcomes", name)]
        yield Part(Place("outcomes", column=name), "the further outcome", name, controls)


def _fixed_parts(sketch: Sketch) -> Iterator[Part]:
    if sketch.fixed.intercept:
        yield Part(Place("intercept"), "the intercept", "", [])
    listed: set[str] = set()
    for term in sketch.fixed.terms:
        place = Place("term", term=frozenset(term))
        controls = [Control("term", term=place.term)]
        if len(term) > 1:
            yield Part(place, f"the interaction {' × '.join(term)}", "", controls)
            continue
        # A column's box names its first form, and not the square or the mean that follows.
        columns = set(columns_measured(term[0])) - listed
        listed |= columns
        controls += [Control("predictor", name) for name in columns]
        yield Part(
            place, "the predictor", term[0], [*controls, Control("variable", "", place.term)]
        )


def _random_parts(sketch: Sketch) -> Iterator[Part]:
    for group in sketch.groups:
        name, inner = ":".join(group), group[-1]
        controls = [Control(op, inner) for op in ("group", "nesting", "merged")]
        yield Part(Place("group", group), "the grouping", name, controls)
        bars = sketch.bars_of(group)
        for term in (term for bar in bars for term in bar.side.terms):
            place, slope = Place("slope", group, frozenset(term)), " × ".join(term)
            controls = [Control("slope", name, place.term)]
            yield Part(place, f"the random slope of {slope} over {name}", "", controls)
        if not all(bar.correlated for bar in bars):
            choice = f"the choice of uncorrelated effects over {name}"
            yield Part(Place("uncorrelated", group), choice, "", [Control("correlated", name)])


def _one_sided_parts(key: str, formula: str | None) -> Iterator[Part]:
    for term in read_side(formula).terms:
        place = Place(key, term=frozenset(term))
        controls = [Control(key, term=place.term)]
        yield Part(place, f"the {key}'s predictor", " × ".join(term), controls)


def _level_parts(levels: Mapping[str, list[str]], draft: Draft, sketch: Sketch) -> Iterator[Part]:
    outcomes = {sketch.outcome_name, *draft.outcomes}
    for name, order in levels.items():
        controls = [Control(op, name) for op in ("order", "reference", "predictor", "outcomes")]
        place = Place("levels", column=name)
        if name in outcomes:
            yield Part(place, f"the order of {name}", f"({', '.join(order)})", controls)
        else:
            yield Part(place, f"the reference level of {name}", f"({''.join(order[:1])})", controls)
        # A reference for `factor(wave)` makes categories of a plain `wave` too.
        if quote(name) in sketch.variables and not sketch.is_plain_number(name):
            yield Part(
                Place("categories", column=name), f"categories for every use of {name}", "", []
            )


def _contrast_parts(codings: Mapping[str, Any]) -> Iterator[Part]:
    for name, setting in codings.items():
        title = CODINGS[setting].title if isinstance(setting, str) else "a matrix"
        controls = [Control(op, name) for op in ("contrasts", "predictor")]
        yield Part(Place("coding", column=name), f"the contrasts of {name}", f"({title})", controls)


def _weight_parts(weights: Mapping[str, str], sketch: Sketch) -> Iterator[Part]:
    groups = {":".join(group): group for group in sketch.groups}
    for level, column in weights.items():
        name = "the weight of each row" if level == OBSERVATION else f"the weight of each {level}"
        place = Place("weight", groups.get(level, (level,)))
        yield Part(place, name, f"({column})", [Control("weight", level)])


def _key_parts(keys: Mapping[str, Any]) -> Iterator[Part]:
    usual = Spec(formula="").model_dump(exclude={"family"})
    for key, value in keys.items():
        name = _KEY_NAMES.get(key, f"the {label_of(key).lower()}")
        if isinstance(value, dict):
            for column, entry in value.items():
                place, controls = Place(key, column=column), [Control(key, column)]
                yield Part(place, f"{name} of {column}", f"({entry})", controls)
        elif value != usual.get(key):
            shown = _VALUE_NAMES.get(key, {}).get(value, value)
            yield Part(Place(key), name, f"“{shown}”", [Control(key)])
