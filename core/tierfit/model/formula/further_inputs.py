"""What a specification reads from the table for its residual structures and its parts."""

from typing import NamedTuple

from tierfit.model.formula.expansion import Formula
from tierfit.model.formula.one_sided import read_one_sided
from tierfit.model.formula.syntax import Node
from tierfit.model.residuals.structure import structure_class
from tierfit.model.spec import Spec


class FurtherInputs(NamedTuple):
    """The inputs of all a model's structures and parts together.

    predictors  variables that are evaluated and coded like those of the formula
    numbers     columns that are taken as numbers, as they are
    """

    predictors: list[Node]
    numbers: list[str]

    @property
    def columns(self) -> list[str]:
        """The names of all the columns that these read."""
        return [*(name for node in self.predictors for name in node.columns()), *self.numbers]


def further_inputs(formula: Formula, spec: Spec) -> FurtherInputs:
    """Return what the structures and parts read, or refuse a formula of theirs that is faulty."""
    predictors: list[Node] = []
    numbers = []
    for entry in spec.structures:
        inputs = structure_class(entry).inputs(getattr(spec, entry.key))
        if inputs.formula is not None:
            predictors += read_one_sided(inputs.formula, inputs.predicted, formula).predictors
        if inputs.time is not None:
            numbers.append(inputs.time)
    for name, text in spec.part_formulas.items():
        predictors += read_one_sided(text, name, formula).predictors
    return FurtherInputs(predictors, numbers)


def all_predictors(formula: Formula, spec: Spec) -> tuple[Node, ...]:
    """Return the variables of the fixed and random terms, then the further ones."""
    return (*formula.predictors, *further_inputs(formula, spec).predictors)
