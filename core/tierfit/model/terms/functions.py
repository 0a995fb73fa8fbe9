"""The functions and arithmetic of a formula, computed on the kept rows."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from tierfit.arrays import Floats
from tierfit.errors import InputError
from tierfit.model.columns.ranges import is_bounded
from tierfit.model.formula.expressions import MAX_DIGITS, basis_size, label_test, rounding_digits
from tierfit.model.formula.syntax import COMPARISONS, TRUTH_VALUES, Node
from tierfit.model.partitions import Factor, is_constant, renumber
from tierfit.model.rows.frame import Frame, numbered
from tierfit.model.terms.bases import find_basis

_OPERATORS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
_ROW_BY_ROW = {
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "abs": np.abs,
    "I": np.asarray,
}
_ACROSS_COLUMNS = {"pmin": np.minimum, "pmax": np.maximum, "row_mean": np.add}
_COMPARISONS = dict(
    zip(
        COMPARISONS,
        (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal),
        strict=True,
    )
)

_Evaluation = Callable[[Node, Frame], Floats]


def evaluate(node: Node, frame: Frame) -> Floats | Factor:
    """Return a variable's number or category in each row."""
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
    """Return an expression's finite value in each row; a single number if it uses no column."""
    if node.text in frame.given:
        return frame.given[node.text]
    if node.kind == "name":
        return frame.numbers(node.label)
    if node.calls("factor"):
        raise InputError(f"Numbers are needed where the formula has {node.text}.")
    with np.errstate(all="ignore"):
        values = _compute(node, frame, evaluate_numbers)
    if not is_bounded(values):
        raise InputError(describe_undefined(node, values, frame))
    return values


def evaluate_with_gaps(node: Node, frame: Frame) -> Floats:
    """Return an expression's value in each row, with NaN where it is missing or undefined.

    That is no fault in a computed column, nor in a branch of `ifelse` that is not taken.
    """
    if node.text in frame.given or node.kind == "name" or node.calls("factor"):
        return evaluate_numbers(node, frame)
    with np.errstate(all="ignore"):
        values = _compute(node, frame, evaluate_with_gaps)
    return values if is_bounded(values) else np.where(np.isinf(values), np.nan, values)


def truth(node: Node, values: Floats, frame: Frame) -> Floats:
    """Return a condition's values, having refused any but 1, 0 and NaN for unknown."""
    if (faulty := (values != 0) & (values != 1) & ~np.isnan(values)).any():
        where = f" in {frame.row(faulty.argmax())}" if values.ndim else ""
        raise InputError(
            f"{node.text} must be true or false (1 or 0), but is "
            f"{values.flat[faulty.argmax()]:g}{where}. Write a comparison, such as x > 0."
        )
    return values


def _compute(node: Node, frame: Frame, value: _Evaluation) -> Floats:
    if node.kind == "number":
        return np.array(float(TRUTH_VALUES.get(node.text, node.text)))
    if node.kind == "call":
        return _call(node, frame, value)
    if node.kind == "pick":
        return _basis_column(node, frame, value)
    if node.kind == "brackets":
        return value(node.operands[0], frame)
    if node.symbols[0] not in _OPERATORS:
        return _condition(node, frame, value)
    values = value(node.operands[0], frame)
    if node.kind == "sign":
        return -values if node.symbols == ("-",) else values
    for symbol, operand in zip(node.symbols, node.operands[1:], strict=True):
        values = _OPERATORS[symbol](values, value(operand, frame))
    return values


def _condition(node: Node, frame: Frame, value: _Evaluation) -> Floats:
    symbol = node.symbols[0]
    if test := label_test(node):
        has_label = _has_label(test[0].label, test[1], frame)
        return has_label if symbol == "==" else 1 - has_label
    if symbol in _COMPARISONS:
        left, right = (value(operand, frame) for operand in node.operands)
        return np.where(np.isnan(left) | np.isnan(right), np.nan, _COMPARISONS[symbol](left, right))
    sides = (truth(operand, value(operand, frame), frame) for operand in node.operands)
    if symbol == "!":
        return 1 - next(sides)
    # One side can settle the matter, though another is unknown.
    settled = float(symbol[0] == "|")
    return reduce(lambda a, b: np.where((a == settled) | (b == settled), settled, a * b), sides)


def _has_label(name: str, label: str, frame: Frame) -> Floats:
    """1 where a column has this label. Among numbers and codes, TRUE is 1 and FALSE is 0."""
    if label not in TRUTH_VALUES:
        return frame.has_label(name, label)
    source = frame.sources[name]
    is_coded = source.codes is not None and not any(
        str(text).upper() in TRUTH_VALUES for text in source.categories
    )
    if source.kind not in ("number", "logical") and not is_coded:
        return frame.has_label(name, label)
    numbers = frame.numbers(name)
    return np.where(np.isnan(numbers), np.nan, numbers == TRUTH_VALUES[label])


def _rounded(values: Floats, digits: int) -> Floats:
    """The nearer of the two candidates, or the even one at a tie, as in R from version 4.

    `np.round` rounds the scaled value, whose own rounding can make a tie: it takes 0.15, which is
    stored as 0.1499…, to 0.2.
    """
    scale = 10.0**digits
    steps = values * scale
    lower, upper = np.floor(steps) / scale, np.ceil(steps) / scale
    below, above = values - lower, upper - values
    goes_down = (below < above) | ((below == above) & (np.floor(steps) % 2 == 0))
    nearest = np.where(goes_down, lower, upper) + 0.0  # adding 0 turns -0.0 into 0.0
    return np.where(np.abs(steps) < 10.0**MAX_DIGITS, nearest, values)


def _call(node: Node, frame: Frame, value: _Evaluation) -> Floats:
    function, first = node.symbols[0], node.operands[0]
    if function == "is.na":
        return frame.lacks([first.label]).astype(np.float64)
    values = value(first, frame)
    if function in _ROW_BY_ROW:
        return _ROW_BY_ROW[function](values)  # type: ignore[operator]
    if function == "ifelse":
        yes, no = (evaluate_with_gaps(branch, frame) for branch in node.operands[1:])
        return np.where(truth(first, values, frame) == 1, yes, np.where(values == 0, no, np.nan))
    if function == "round":
        return _rounded(values, rounding_digits(node))
    if function in _ACROSS_COLUMNS:
        others = (value(operand, frame) for operand in node.operands[1:])
        combined = reduce(_ACROSS_COLUMNS[function], others, values)
        return combined / len(node.operands) if function == "row_mean" else combined
    if len(node.operands) == 2:
        names = node.operands[1].columns()
        if value is evaluate_numbers:
            groups = frame.groups(names)
            means = group_means(values, groups, frame.weights)[groups.codes.astype(np.intp)]
        else:
            means = _means_with_gaps(values, names, frame)
        return means if function == "mean" else values - means
    if node.text not in frame.standards:
        known = values if value is evaluate_numbers else _known(first, values)
        frame.standards[node.text] = _standard(known, function, _weights_of(values, frame))
    centre, divisor = frame.standards[node.text]
    return (values - centre) / divisor if function == "scale" else values - centre


def _basis_column(node: Node, frame: Frame, value: _Evaluation) -> Floats:
    call = node.operands[0]
    values = value(call.operands[0], frame)
    if call.text not in frame.standards:
        known = _known(call.operands[0], values)
        frame.standards[call.text] = find_basis(call.symbols[0], known, basis_size(call), call.text)
    return frame.standards[call.text](values, int(node.symbols[0]))


def _known(node: Node, values: Floats) -> Floats:
    if not (known := values[~np.isnan(values)]).size:
        raise InputError(f"{node.text} has no value in any row.")
    return known


def _means_with_gaps(values: Floats, names: list[str], frame: Frame) -> Floats:
    """Each row's group mean, over the rows that have a value."""
    means = np.full(values.size, np.nan)
    grouped = ~frame.lacks(names)
    values = values[grouped]
    if (known := ~np.isnan(values)).any():
        groups = frame.only(names, grouped).groups(names)
        codes, used = renumber(groups.codes[known], groups.size)
        by_group = np.full(groups.size, np.nan)
        weights = None if frame.weights is None else frame.weights[grouped][known]
        by_group[used] = group_means(values[known], Factor(codes, used.size, list), weights)
        means[grouped] = by_group[groups.codes]
    return means


def _weights_of(values: Floats, frame: Frame) -> Floats | None:
    """Of the rows that have a value."""
    return None if frame.weights is None or not values.ndim else frame.weights[~np.isnan(values)]


def _standard(values: Floats, function: str, weights: Floats | None) -> tuple[float, float]:
    if is_constant(values):
        return values[0], 1.0
    centre = float(np.average(values, weights=weights))
    if function != "scale":
        return centre, 1.0
    squares = np.average((values - centre) ** 2, weights=weights)
    return centre, np.sqrt(squares * values.size / (values.size - 1))


def group_means(values: Floats, groups: Factor, weights: Floats | None = None) -> Floats:
    """Return each group's mean. Rounding must not pass for variation, within or between groups."""
    codes = groups.codes.astype(np.intp)
    means = np.empty(groups.size)
    means[codes] = values
    deviations = values - means[codes]
    weighted = deviations if weights is None else deviations * weights
    means += np.bincount(codes, weighted) / np.bincount(codes, weights)
    if np.ptp(means) < 1e-13 * np.abs(deviations).max():
        means[:] = means[0]
    return means


def describe_undefined(node: Node, values: Floats, frame: Frame) -> str:
    """Return a sentence that names the first row in which an expression has no usable value."""
    if not values.ndim:
        return f"{node.text} is not a number that can be computed."
    faulty = ~np.isfinite(values)
    row = faulty.argmax() if faulty.any() else np.abs(values).argmax()
    read = {part.label: evaluate_numbers(part, frame)[row] for part in _numeric(node, frame)}
    inputs = " and ".join(f"'{name}' is {value:g}" for name, value in read.items())
    cause = "is undefined or infinite" if faulty.any() else "is too large"
    others = f" ({faulty.sum():,} rows in all)" if faulty.sum() > 1 else ""
    return f"{node.text} {cause} in {frame.row(row)}{inputs and ', where '}{inputs}{others}."


def _numeric(node: Node, frame: Frame) -> list[Node]:
    """The columns that an expression reads as numbers: all but its groups."""
    if node.kind == "name" or (node.text in frame.given and node.kind != "text"):
        return [node]
    if label_test(node) or node.calls("is.na"):
        return []
    operands = node.operands[:1] if node.calls("mean", "center") else node.operands
    return [part for operand in operands for part in _numeric(operand, frame)]
