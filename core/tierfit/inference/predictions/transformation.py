"""An outcome that the formula transforms, as in log(rt) ~ …, and the way back to its own units.

As in emmeans, figures are found on the model's scale and turned back last. A mean on that scale
is also its median, so it turns into the outcome's median: after a logarithm, its geometric mean.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tierfit.arrays import Floats
from tierfit.inference.predictions.inverses import Linear, Logarithm, Power, Searched, Step
from tierfit.model.derived.recoding import Coding, uses_groups
from tierfit.model.formula.syntax import Node
from tierfit.model.rows.frame import Frame
from tierfit.model.terms.functions import evaluate_numbers, evaluate_with_gaps
from tierfit.schemas.predictions import Average, OutcomeScale

# A function's argument, and the steps from the function's value back to it.
Layer = tuple[Node, Sequence[Step]]

_FUNCTIONS: dict[str, Sequence[Step]] = {
    "I": [],
    "log": [Logarithm()],
    "log2": [Linear(1.0 / math.log(2.0)), Logarithm()],
    "log10": [Linear(1.0 / math.log(10.0)), Logarithm()],
    "sqrt": [Power(0.5)],
}
_AVERAGES: dict[Step, Average] = {Logarithm(): "geometric mean", Power(-1.0): "harmonic mean"}


@dataclass(frozen=True)
class Transformation:
    """The steps between the model's scale and the outcome's, the outermost first."""

    steps: Sequence[Step] = ()

    @property
    def is_linear(self) -> bool:
        """Whether it changes only the origin and the unit, if anything."""
        return all(isinstance(step, Linear) for step in self.steps)

    def forward(self, values: Floats) -> Floats:
        """Return values in the outcome's units on the model's scale."""
        for step in reversed(self.steps):
            values = step.forward(values)
        return values

    def inverse(self, values: Floats) -> tuple[Floats, Floats]:
        """Return values of the model's scale in the outcome's units, and that map's derivatives."""
        derivatives = np.ones_like(values)
        for step in self.steps:
            values, factors = step.inverse(values)
            derivatives = derivatives * factors
        return values, derivatives

    def turn_back(self, figures: Floats) -> Floats:
        """Return estimates, errors, lower and upper limits, stacked so, in the outcome's units.

        The errors follow the delta method. An estimate beyond the outcome's range gets none.
        """
        if not self.steps:
            return figures
        estimates, derivatives = self.inverse(figures[0])
        errors = np.where(derivatives == 0.0, np.nan, figures[1] * np.abs(derivatives))
        limits = self.inverse(figures[2:])[0]
        return np.array([estimates, errors, limits.min(axis=0), limits.max(axis=0)])


# From a difference of natural logarithms to a ratio.
TO_RATIO = Transformation([Logarithm()])


@dataclass(frozen=True)
class OutcomeReading:
    """What the left side of a formula does to its outcome.

    log_unit  if the model is one of logarithms, the natural logarithms in one unit of its scale
    """

    scale: OutcomeScale
    transformation: Transformation = Transformation()
    log_unit: float | None = None


def read_outcome(coding: Coding) -> OutcomeReading:
    """Undo the outcome's expression from the outside in, as far as it can be undone.

    So log(rt) leads back to rt, log(cost / days) to cost / days, and I(post - pre) nowhere.
    """
    node = coding.formula.outcome
    label = coding.design.outcome.name
    if node.kind == "name" or not coding.design.family.is_linear:
        return OutcomeReading(OutcomeScale(modelled=label, response=label, is_expression=False))
    steps: list[Step] = []
    response = label
    ratios_of = None
    log_unit = None
    while node.kind != "name":
        layer = _outer_layer(node, coding.frame)
        if not layer:
            break
        node, more = layer
        if Logarithm() in more and Transformation(steps).is_linear:
            ratios_of = node.label
            log_unit = 1.0 / math.prod(s.slope for s in (*steps, *more) if isinstance(s, Linear))
        steps += more
        if steps:
            response = node.label
    scale = OutcomeScale(
        modelled=label,
        response=response,
        is_expression=True,
        average=_average_of(steps),
        ratios_of=ratios_of,
    )
    return OutcomeReading(scale, Transformation(steps), log_unit)


def _average_of(steps: Sequence[Step]) -> Average:
    curved = [k for k, step in enumerate(steps) if not isinstance(step, Linear)]
    if not curved:
        return "mean"
    inner = steps[curved[0] + 1 :]
    if all(isinstance(step, Linear) and not step.shift and step.slope > 0.0 for step in inner):
        return _AVERAGES.get(steps[curved[0]], "median")
    return "median"


def _outer_layer(node: Node, frame: Frame) -> Layer | None:
    """Return None if the outermost operation cannot be undone."""
    layer = _in_closed_form(node, frame)
    if layer and all(not isinstance(step, Linear) or step.slope for step in layer[1]):
        return layer
    return _by_search(node, frame)


def _in_closed_form(node: Node, frame: Frame) -> Layer | None:
    variable = [operand for operand in node.operands if operand.columns()]
    if len(variable) != 1 or node.is_condition:
        return None
    inner = variable[0]
    if node.kind == "brackets":
        return inner, []
    if node.calls(*_FUNCTIONS):
        return inner, _FUNCTIONS[node.symbols[0]]
    if node.calls("scale", "center"):
        evaluate_numbers(node, frame)  # for its `standards`
        centre, divisor = frame.standards[node.text]
        return inner, [Linear(1.0 / divisor, -centre / divisor)]
    if node.kind == "sign":
        return inner, [Linear(-1.0 if node.symbols == ("-",) else 1.0)]
    if node.kind == "chain":
        return _arithmetic(node, inner, frame)
    return None


def _arithmetic(node: Node, inner: Node, frame: Frame) -> Layer | None:
    """Undo a sum, product or power whose other operands are numbers."""
    place = node.operands.index(inner)
    operator = node.symbols[place - 1] if place else None
    at_zero, at_one = _evaluate_at(node, inner, frame, np.array([0.0, 1.0])).tolist()
    if node.joins_with("+", "-"):
        return inner, [Linear(-1.0 if operator == "-" else 1.0, at_zero)]
    if node.joins_with("*", "/") and operator != "/":
        return inner, [Linear(at_one)]
    if evaluate_numbers(inner, frame).min() < 0.0:
        return None
    if operator == "/":
        return inner, [Linear(at_one), Power(-1.0)]
    if operator is None:
        return inner, [Power(float(evaluate_numbers(node.operands[1], frame)))]
    return None


def _by_search(node: Node, frame: Frame) -> Layer | None:
    """Undo any other expression of one numeric column, if it is monotone over that column."""
    parts = _parts(node)
    if len(set(node.columns())) > 1 or any(p.kind == "text" or uses_groups(p) for p in parts):
        return None
    column = next(part for part in parts if part.kind == "name")
    evaluate_numbers(node, frame)  # for its `standards`
    function = partial(_evaluate_at, node, column, frame)
    step = Searched.over(function, evaluate_numbers(column, frame))
    return (column, [step]) if step else None


def _parts(node: Node) -> list[Node]:
    return [node, *(part for operand in node.operands for part in _parts(operand))]


def _evaluate_at(node: Node, part: Node, fitted: Frame, values: Floats) -> Floats:
    """Return an expression at chosen values of one of its parts; NaN where it is undefined."""
    frame = Frame({}, {}, None)
    frame.standards = fitted.standards
    frame.given[part.text] = values
    return evaluate_with_gaps(node, frame)
