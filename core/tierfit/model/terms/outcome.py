"""The response, checked against what its family can describe."""

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.families import Family, Support
from tierfit.model.columns.labels import label_of, numbers_in, some_of
from tierfit.model.design import Outcome
from tierfit.model.formula.syntax import Node
from tierfit.model.partitions import Factor, is_constant
from tierfit.model.rows.frame import Frame, numbered
from tierfit.model.terms.functions import evaluate, evaluate_numbers
from tierfit.wording import quoted


def build_outcome(node: Node, family: Family, frame: Frame) -> Outcome:
    """Return the outcome as the family takes it, or refuse values that it cannot describe."""
    if node.calls("cbind"):
        return _successes(node, family, frame)
    if family.max_categories is not None:
        return _categorical(node, family, family.max_categories, frame)
    try:
        values = evaluate_numbers(node, frame)
    except InputError as error:
        if node.kind != "name" or not isinstance(frame.variable(node.label), Factor):
            raise
        raise InputError(
            f"{error} The {family.name} family needs a numeric outcome; for categories choose "
            "binomial, ordinal or multinomial."
        ) from None
    if family.is_count:
        _check_counts(node, values, frame)
    elif family.support is Support.POSITIVE:
        _check_positive(node, family, values, frame)
    if is_constant(values):
        raise _constant(node, label_of(values[0]))
    return Outcome(node.label, values)


def _successes(node: Node, family: Family, frame: Frame) -> Outcome:
    if not family.takes_trials:
        raise InputError(f"{node.text} needs the binomial family, not {family.name}.")
    successes, failures = np.broadcast_arrays(*(evaluate_numbers(n, frame) for n in node.operands))
    _check_counts(node.operands[0], successes, frame)
    _check_counts(node.operands[1], failures, frame)
    for counts, what in ((successes, "successes"), (failures, "failures")):
        if not counts.any():
            raise InputError(f"The outcome {node.text} is constant: no row has any {what}.")
    return Outcome(node.label, np.array(successes), successes + failures)


def _check_counts(node: Node, values: Floats, frame: Frame) -> None:
    faulty = (values < 0) | (values != np.floor(values))
    if faulty.any():
        row = faulty.argmax()
        raise InputError(
            f"'{node.label}' must hold counts (whole numbers from 0 up), "
            f"but is {label_of(values[row])} in {frame.row(row)}."
        )


def _check_positive(node: Node, family: Family, values: Floats, frame: Frame) -> None:
    faulty = values <= 0
    if faulty.any():
        row = faulty.argmax()
        raise InputError(
            f"The {family.name} family needs an outcome above 0, "
            f"but '{node.label}' is {label_of(values[row])} in {frame.row(row)}."
        )


def _categorical(node: Node, family: Family, most: int, frame: Frame) -> Outcome:
    factor = _categories(node, frame)
    if factor.size == 1:
        raise _constant(node, factor.labels()[0])
    if factor.size > most:
        advice = (
            "needs two. Use cbind(successes, failures) for counts or proportions, and the "
            "ordinal or multinomial family for more categories"
            if family.takes_trials
            else f"takes at most {most}"
        )
        raise InputError(
            f"The outcome '{node.label}' has {factor.size:,} values ({some_of(factor.labels())}), "
            f"but the {family.name} family {advice}."
        )
    labels = list(factor.labels())
    values = factor.codes.astype(np.float64)
    # A file holds truth values as text, which has no order otherwise.
    needs_order = family.support is Support.ORDERED_CATEGORIES and labels != ["FALSE", "TRUE"]
    if needs_order and not _has_order(node, frame):
        numbers = numbers_in(labels)
        if np.isnan(numbers).any() or np.unique(numbers).size < numbers.size:
            raise InputError(
                f"The order of the categories of '{node.label}' ({some_of(labels)}) is not known. "
                "Give it in `levels`, from lowest to highest."
            )
        order = numbers.argsort()
        labels = [labels[index] for index in order]
        values = order.argsort()[factor.codes].astype(np.float64)
    return Outcome(node.label, values, categories=labels)


def _categories(node: Node, frame: Frame) -> Factor:
    if node.kind == "name" and frame.sources[node.label].kind != "text":
        return frame.categories(node.label)
    value = evaluate(node, frame)
    return value if isinstance(value, Factor) else numbered(value)


def _has_order(node: Node, frame: Frame) -> bool:
    """Whether the categories' order was declared, or follows from their type."""
    while node.calls("factor"):
        node = node.operands[0]
    if node.kind != "name" or node.label in frame.levels:
        return True
    source = frame.sources[node.label]
    if source.kind != "category" or source.codes is None:
        return source.kind not in ("text", "category")
    labels = source.categories.tolist()
    if len(labels) > 2 and labels == sorted(labels):
        frame.note(
            "alphabetical_order",
            f"The codes of '{node.label}' put its categories in alphabetical order "
            f"({some_of(labels)}). If that is not their order, give it in `levels`.",
        )
    return bool((np.diff(source.codes) > 0).all())


def _constant(node: Node, value: str) -> InputError:
    return InputError(
        f"The outcome '{node.label}' is constant: it is {quoted(value)} in every row used."
    )
