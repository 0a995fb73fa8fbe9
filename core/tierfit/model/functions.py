"""The functions and arithmetic of a formula, computed on the kept rows."""

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.model.frame import Frame, numbered
from tierfit.model.partitions import Factor, is_constant
from tierfit.model.source import is_bounded
from tierfit.model.syntax import Node

_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
_ROW_BY_ROW = {"log": np.log, "sqrt": np.sqrt, "exp": np.exp, "I": np.asarray}


def evaluate(node: Node, frame: Frame) -> Floats | Factor:
    """A variable's value in each row."""
    if node.kind == "name":
        return frame.variable(node.label)
    if not node.calls("factor"):
        return evaluate_numbers(node, frame)
    inner = node.operands[0]
    if inner.kind == "name":
        return frame.categories(inner.label)
    value = evaluate(inner, frame)
    return value if isinstance(value, Factor) else numbered(value)


def evaluate_numbers(node: Node, frame: Frame) -> Floats:
    """An expression's finite value in each row; a single number if it uses no column."""
    if node.text in frame.given:
        return frame.given[node.text]
    if node.kind == "name":
        return frame.numbers(node.label)
    if node.calls("factor"):
        raise InputError(f"Numbers are needed where the formula has {node.text}.")
    with np.errstate(all="ignore"):
        values = _compute(node, frame)
    if not is_bounded(values):
        raise InputError(_undefined(node, values, frame))
    return values


def _compute(node: Node, frame: Frame) -> Floats:
    if node.kind == "number":
        return np.array(float(node.text))
    values = evaluate_numbers(node.operands[0], frame)
    if node.kind == "chain":
        for symbol, operand in zip(node.symbols, node.operands[1:], strict=True):
            values = _OPERATORS[symbol](values, evaluate_numbers(operand, frame))
        return values
    if node.kind != "call":
        return -values if node.symbols == ("-",) else values
    function = node.symbols[0]
    if function in _ROW_BY_ROW:
        return _ROW_BY_ROW[function](values)  # type: ignore[operator]
    if len(node.operands) == 2:
        groups = frame.groups(node.operands[1].columns())
        means = group_means(values, groups)[groups.codes.astype(np.intp)]
        return means if function == "mean" else values - means
    if node.text not in frame.standards:
        frame.standards[node.text] = _standard(values, function)
    centre, divisor = frame.standards[node.text]
    return (values - centre) / divisor if function == "scale" else values - centre


def _standard(values: Floats, function: str) -> tuple[float, float]:
    if is_constant(values):
        return values[0], 1.0
    centre = values.mean()
    return centre, values.std(ddof=1) if function == "scale" else 1.0


def group_means(values: Floats, groups: Factor) -> Floats:
    """Each group's mean. Rounding must not pass for variation, within or between groups."""
    codes = groups.codes.astype(np.intp)
    means = np.empty(groups.size)
    means[codes] = values
    deviations = values - means[codes]
    means += np.bincount(codes, deviations) / np.bincount(codes)
    if np.ptp(means) < 1e-13 * np.abs(deviations).max():
        means[:] = means[0]
    return means


def _undefined(node: Node, values: Floats, frame: Frame) -> str:
    if not values.ndim:
        return f"{node.text} is not a number that can be computed."
    faulty = ~np.isfinite(values)
    row = faulty.argmax() if faulty.any() else np.abs(values).argmax()
    read = {part.label: evaluate_numbers(part, frame)[row] for part in _numeric(node, frame)}
    inputs = " and ".join(f"'{name}' is {value:g}" for name, value in read.items())
    cause = "is undefined or infinite" if faulty.any() else "is too large"
    others = f" ({faulty.sum():,} rows in all)" if faulty.sum() > 1 else ""
    return f"{node.text} {cause} in {frame.row(row)}, where {inputs}{others}."


def _numeric(node: Node, frame: Frame) -> list[Node]:
    """The columns that an expression reads as numbers: all but its groups."""
    if node.kind == "name" or node.text in frame.given:
        return [node]
    operands = node.operands[:1] if node.kind == "call" else node.operands
    return [part for operand in operands for part in _numeric(operand, frame)]
