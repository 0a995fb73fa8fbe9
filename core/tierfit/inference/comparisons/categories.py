"""Models of one categorical outcome, brought to the same event, order or reference."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tierfit.errors import InputError
from tierfit.model.design import Design
from tierfit.result import Note
from tierfit.wording import quoted

# With these, reversing the categories only changes the coefficients' signs.
_SYMMETRIC_LINKS = ("logit", "probit")


def common_categories(
    names: Sequence[str], designs: Sequence[Design]
) -> tuple[list[Design], list[Note]]:
    """Return the designs with their outcome's categories in one order, and a note on each change.

    An order is changed only where that gives the same model. Other differences are refused.
    """
    aligned = []
    notes = []
    for name, design in zip(names, designs, strict=True):
        leader_name, leader = _leader(design, names, designs)
        order = leader.outcome.categories
        if not order or design.outcome.categories == order:
            aligned.append(design)
            continue
        if not _is_same_model_in(design, order):
            raise InputError(
                f"{leader_name} has {_coding(leader)}, but {name} has {_coding(design)}. Their "
                "coefficients do not mean the same, and refitting one in the other's order would "
                "make it another model. Give both the same order of the outcome's categories."
            )
        message = (
            f"{name} had {_coding(design)}. It is refitted with {_coding(leader)}, like "
            f"{leader_name}. That is the same model, with coefficients that can be compared."
        )
        notes.append(Note(code="refitted_categories", message=message))
        aligned.append(_in_order(design, order))
    return aligned, notes


def _leader(design: Design, names: Sequence[str], designs: Sequence[Design]) -> tuple[str, Design]:
    """Return the model whose order this one must have: one that cannot yield, or else the first."""
    # A multinomial model shares no coefficient with a model of ordered categories.
    alike = [
        (name, other)
        for name, other in zip(names, designs, strict=True)
        if _is_unordered(other) == _is_unordered(design)
    ]
    return min(alike, key=lambda model: _can_yield(model[1]))


def _is_unordered(design: Design) -> bool:
    return design.family.has_predictor_per_category


def _can_yield(design: Design) -> bool:
    # An offset keeps its sign and its category when the coefficients change theirs.
    return design.offset is None and design.spec.chosen_link in _SYMMETRIC_LINKS


def _is_same_model_in(design: Design, order: Sequence[str]) -> bool:
    is_reversed = list(order)[::-1] == list(design.outcome.categories or ())
    return _can_yield(design) and (is_reversed or _is_unordered(design))


def _coding(design: Design) -> str:
    categories = [quoted(label) for label in design.outcome.categories or ()]
    if design.family.takes_trials:
        return f"the event {categories[1]}"
    if design.family.has_thresholds:
        return f"the order {' < '.join(categories)}"
    return f"the reference {categories[0]} (followed by {', '.join(categories[1:])})"


def _in_order(design: Design, order: Sequence[str]) -> Design:
    outcome = design.outcome
    codes = np.array([order.index(label) for label in outcome.categories or ()], np.float64)
    values = codes[outcome.values.astype(np.intp)]
    return replace(design, outcome=replace(outcome, values=values, categories=order))
