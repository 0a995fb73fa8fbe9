"""What edits changed beyond what they named, found by comparing the model before and after.

No edit reports on itself, so none can take a part of the model with it unannounced.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tierfit_backend.builder.edits import Edit
from tierfit_backend.builder.form import Draft
from tierfit_backend.builder.parts import Place, parts_of
from tierfit_backend.builder.sketch import Group, Sketch, recentred, recoded


@dataclass
class SideEffects:
    """Phrases such as "the interaction ses × sector" and "the grouping from a:b to b"."""

    changed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)

    def sentences(self) -> list[str]:
        """Return a sentence for each kind of side effect that there is."""
        by_verb = {"changed": self.changed, "took out": self.removed, "brought in": self.added}
        clauses = [f"{verb} {_all_of(phrases)}." for verb, phrases in by_verb.items() if phrases]
        return [f"{'It' if k else 'That also'} {clause}" for k, clause in enumerate(clauses)]


def side_effects(before: Draft, after: Draft, edits: Sequence[Edit]) -> SideEffects:
    """Return each difference between two models that none of the edits names."""
    effects = SideEffects()
    # A first outcome's family has a hint of its own.
    if not before.formula.strip():
        return effects
    named = {edit.control for edit in edits}
    old_parts, new_parts = parts_of(before), parts_of(after)
    moves = _moves(Sketch.of(before.formula).groups, Sketch.of(after.formula).groups)
    unmatched = dict(new_parts)
    for place, old in old_parts.items():
        in_new_form = _in_new_form(place, edits)
        places = (place, in_new_form, _regrouped(in_new_form, moves))
        new = next((new_parts[place] for place in places if place in new_parts), None)
        if new is None:
            effects.removed += [str(old)] if named.isdisjoint(old.controls) else []
            continue
        unmatched.pop(new.place, None)
        is_recoded = new.place == in_new_form != place
        if old.value != new.value and named.isdisjoint(old.controls) and not is_recoded:
            effects.changed.append(f"{old.name} from {old.value} to {new.value}")
    effects.added = [str(new) for new in unmatched.values() if named.isdisjoint(new.controls)]
    return effects


def _in_new_form(place: Place, edits: Sequence[Edit]) -> Place:
    """A predictor's form is its form in every term."""
    forms = {edit.term[0]: edit.value for edit in edits if edit.op == "coding" and edit.term}
    for old, new in forms.items():
        place = place._replace(term=frozenset(recoded(x, old, new) for x in place.term))
    return place


def _moves(before: list[Group], after: list[Group]) -> dict[Group, Group]:
    """Pair each group that has gone with a new one that has only gained or lost columns."""
    moves: dict[Group, Group] = {}
    for old in (group for group in before if group not in after):
        free = [group for group in after if group not in (*before, *moves.values())]
        akin = [new for new in free if set(old) < set(new) or set(new) < set(old)]
        if akin:
            moves[old] = next((new for new in akin if new[-1] == old[-1]), akin[0])
    return moves


def _regrouped(place: Place, moves: dict[Group, Group]) -> Place:
    def moved(group: Group) -> Group:
        return moves.get(group, group)

    term = frozenset(recentred(variable, moved) for variable in place.term)
    return place._replace(group=moved(place.group), term=term)


def _all_of(phrases: Sequence[str]) -> str:
    *first, last = phrases
    return f"{', '.join(first)} and {last}" if first else last
