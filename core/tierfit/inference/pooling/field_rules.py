"""The ways in which a field of a result can be pooled.

A rule takes the field's value in each imputation and returns the pooled value, whatever their
order. The built-ins `all`, `any`, `min` and `max` are rules too.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, NoReturn, TypeAlias, TypeVar

from tierfit.errors import InputError
from tierfit.inference.coefficients import t_tests
from tierfit.inference.pooling.rules import pool_tests
from tierfit.result import Coefficient, Note, Record

Rule: TypeAlias = Callable[[Sequence[Any]], Any]
Value = TypeVar("Value")
AnyRecord = TypeVar("AnyRecord", bound=Record)


class UnlikeError(InputError):
    """The imputations disagree on something that they must share to be pooled."""

    def __init__(self, what: str = "figures") -> None:
        super().__init__(f"The imputations differ in their {what}, so they cannot be pooled.")


class RecordRule(Generic[AnyRecord]):
    """The rule for a kind of record. It cannot be declared without a rule for every field."""

    def __init__(self, record: type[AnyRecord], /, **rules: Rule) -> None:
        if odd := sorted(rules.keys() ^ record.model_fields.keys()):
            raise TypeError(
                f"Each field of {record.__name__} needs a pooling rule, and each rule a field: "
                f"{', '.join(odd)}."
            )
        self.record = record
        self.rules = rules

    def __call__(self, records: Sequence[AnyRecord], /, **given: Any) -> AnyRecord:
        """Return the pooled record. The keywords are the fields whose rule is `recomputed`."""
        fields = {}
        for name, rule in self.rules.items():
            if rule is recomputed:
                fields[name] = given.pop(name)
                continue
            try:
                fields[name] = rule([getattr(record, name) for record in records])
            except UnlikeError:
                raise UnlikeError(f"`{name}`") from None
        if given:
            raise TypeError(f"These fields have a rule of their own: {', '.join(given)}.")
        return self.record(**fields)


def same(values: Sequence[Value]) -> Value:
    """Return the value that all imputations have, and refuse to pool them if they differ."""
    if any(value != values[0] for value in values):
        raise UnlikeError
    return values[0]


def mean(values: Sequence[float | None]) -> float | None:
    """Return the mean, or None if an imputation lacks the figure."""
    known = [value for value in values if value is not None]
    if len(known) < len(values):
        return None
    # A value that the user chose, such as 0.1, must not pick up rounding.
    if min(known) == max(known):
        return known[0]
    return math.fsum(known) / len(known)


def withheld(values: Sequence[Any]) -> None:
    """Return None, for a figure that has no pooled counterpart."""


def recomputed(values: Sequence[Any]) -> NoReturn:
    """Mark a field that is worked out from other pooled figures, and given to the `RecordRule`."""
    raise TypeError("A recomputed field is given to its record's rule as a keyword.")


def coefficients(tables: Sequence[Sequence[Coefficient]]) -> list[Coefficient]:
    """Return a list of coefficients by Rubin's rules, with their t tests and 95% intervals."""
    terms = same([[row.term for row in table] for table in tables])
    if not terms:
        return []
    pooled = pool_tests(tables)
    return t_tests(terms, pooled.estimate, pooled.se, pooled.df)


def union(note_lists: Sequence[Sequence[Note]]) -> list[Note]:
    """Return each note once, ordered by its earliest and then its latest place in any list.

    Notes that all lists have in one order keep it.
    """
    places: dict[Note, list[int]] = {}
    for notes in note_lists:
        for place, note in enumerate(notes):
            places.setdefault(note, []).append(place)
    return sorted(places, key=lambda note: (min(places[note]), max(places[note]), note.message))


def by_position(rule: Rule) -> Rule:
    """Return the rule for lists of one length whose entries are pooled by `rule`."""

    def pool_lists(lists: Sequence[Sequence[Any]]) -> list[Any]:
        same([len(entries) for entries in lists])
        return [rule(entries) for entries in zip(*lists, strict=True)]

    return pool_lists


def by_key(rule: Rule) -> Rule:
    """Return the rule for dictionaries with the same keys whose values are pooled by `rule`."""

    def pool_mappings(mappings: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        keys = same([list(mapping) for mapping in mappings])
        return {key: rule([mapping[key] for mapping in mappings]) for key in keys}

    return pool_mappings


def if_all_have(rule: Rule) -> Rule:
    """Return the rule that leaves a field None or [] if an imputation does, and else is `rule`."""

    def pool_if_complete(values: Sequence[Any]) -> Any:
        if any(value is None for value in values):
            return None
        if any(value == [] for value in values):
            return []
        return rule(values)

    return pool_if_complete
