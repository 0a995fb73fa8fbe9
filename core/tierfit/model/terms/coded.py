"""A model's outcome and terms, coded on the rows that it uses."""

from typing import NamedTuple

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.families import FAMILIES
from tierfit.model.columns.labels import label_of
from tierfit.model.design import Outcome
from tierfit.model.formula import MAX_COEFFICIENTS, Formula
from tierfit.model.formula.further_inputs import all_predictors
from tierfit.model.formula.syntax import Node
from tierfit.model.partitions import Factor, is_constant
from tierfit.model.rows.selection import Selection
from tierfit.model.spec import Spec
from tierfit.model.terms.coding import Coder
from tierfit.model.terms.factors import coded_factors
from tierfit.model.terms.functions import evaluate
from tierfit.model.terms.outcome import build_outcome
from tierfit.model.terms.random_terms import RandomColumns, random_columns, without_ungrouped_arms
from tierfit.wording import quoted


class CodedTerms(NamedTuple):
    """What the matrices are built from.

    selection  the rows, now final
    coder      holds each predictor's numbers or categories, and gives the columns of any terms
    random     for each of `Formula.random`, its columns
    """

    selection: Selection
    outcome: Outcome
    coder: Coder
    random: list[RandomColumns]


def code_terms(selection: Selection, formula: Formula, spec: Spec) -> CodedTerms:
    """Return the outcome, the predictors and the random terms' columns.

    Two kinds of useless row show only here: one with no trials, and one that has a random effect
    but no group. The rest are then coded afresh, as centres and categories depend on the rows.
    """
    frame = selection.frame
    outcome = build_outcome(formula.outcome, FAMILIES[spec.family], frame)
    if outcome.trials is not None and not outcome.trials.all():
        return code_terms(selection.without(outcome.trials == 0, "zero_trials"), formula, spec)

    nodes = all_predictors(formula, spec)
    predictors = {node.text: _predictor(node, selection) for node in nodes}
    coder = Coder(predictors, coded_factors(nodes, predictors, spec), selection.n_rows)

    random = []
    for part in formula.random:
        columns = random_columns(part, coder)
        if (ungrouped := frame.gaps(part.columns)) is not None:
            columns = without_ungrouped_arms(part, coder, columns, ungrouped)
            needs_group = ungrouped & columns.has_effect()
            if needs_group.any():
                return code_terms(selection.without(needs_group, "missing"), formula, spec)
        random.append(columns)
    return CodedTerms(selection, outcome, coder, random)


def _predictor(node: Node, selection: Selection) -> Floats | Factor:
    """Return a predictor's numbers or categories, which must vary."""
    value = evaluate(node, selection.frame)
    if isinstance(value, Factor):
        if value.size > MAX_COEFFICIENTS:
            raise InputError(
                f"'{node.label}' has {value.size:,} categories, more than the limit of "
                f"{MAX_COEFFICIENTS:,} coefficients. Groups belong in a random term."
            )
        if value.size > 1:
            return value
        only = value.labels()[0]
    elif is_constant(value):
        only = label_of(value[0])
    else:
        return value
    raise InputError(
        f"The predictor '{node.label}' has only one value ({quoted(only)}) in the rows used, "
        f"so it can have no effect. Leave it out.{selection.describe_gaps()}"
    )
