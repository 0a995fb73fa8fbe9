"""A formula's variables as columns in R.

Each expression becomes a column before the model is fitted, because R's packages differ in what
they accept inside a formula.
"""

import numpy as np

from tierfit.model.formula.expressions import label_test
from tierfit.model.formula.syntax import TRUTH_VALUES, Node
from tierfit.model.partitions import Factor
from tierfit.model.rows.frame import numbered
from tierfit.model.terms.functions import evaluate_numbers, evaluate_with_gaps
from tierfit.report.exports.r.columns import DataColumns
from tierfit.report.exports.r.rds import levels_of
from tierfit.report.exports.r.spelling import string, vector

_OPERATORS = {"&&": "&", "||": "|"}
_SUMMARIES = ("mean", "center", "scale", "poly", "ns")
# R's `factor` tells numbers apart by this many digits.
_FACTOR_DIGITS = 15


class Variables:
    """Spells a formula's variables in R.

    `population` names the column of weights for means, if the model has sampling weights.
    """

    def __init__(self, columns: DataColumns) -> None:
        self.columns = columns
        self.population: str | None = None

    def predictor(self, node: Node) -> str:
        """Return the name of a variable's column, of numbers or categories."""
        if node.kind == "name":
            return self.columns.variable(node.label)
        if not node.calls("factor"):
            return self.numbers(node)
        inner = _without_factor(node)
        if inner.kind == "name":
            return self.columns.categories(inner.label)
        return self._categories(node, inner)

    def categorical_outcome(self, node: Node) -> str:
        """Return the name of the factor that holds a categorical outcome."""
        inner = _without_factor(node)
        if inner.kind == "name":
            return self.columns.outcome(inner.label)
        return self._categories(node, inner)

    def numbers(self, node: Node) -> str:
        """Return the name of the column that holds an expression's values."""
        if node.kind == "name":
            return self.columns.numbers(node.label)
        return self.columns.computed(node.text, f"as.numeric({self._whole(node)})")

    def _categories(self, node: Node, inner: Node) -> str:
        samples = self.columns.samples
        values = np.unique([evaluate_numbers(inner, sample.frame) for sample in samples])
        if len({f"{value:.{_FACTOR_DIGITS}g}" for value in values}) == values.size:
            return self.columns.computed(node.text, f"factor(as.numeric({self._whole(inner)}))")
        return self.columns.stored(
            node.text,
            "levels",
            "categories",
            lambda sample: numbered(evaluate_numbers(inner, sample.frame)),
        )

    def _whole(self, node: Node) -> str:
        return self._code(node.operands[0] if node.calls("I") else node)

    def _code(self, node: Node) -> str:
        """Return R's spelling, which can stand wherever the node does in a larger expression."""
        if node.kind == "name":
            return self.columns.numbers(node.label)
        if node.kind == "number":
            return node.text
        if test := label_test(node):
            return self._label_test(node, test[0].label, test[1])
        if self._is_beyond_r(node):
            return self.columns.stored(
                node.text,
                "values",
                "numbers",
                lambda sample: evaluate_with_gaps(node, sample.frame),
            )
        if node.calls("mean", "center", "scale"):
            return self._standardised(node)
        operands = [self._code(operand) for operand in node.operands]
        if node.kind == "pick":
            return f"{operands[0]}[, {node.symbols[0]}]"
        if node.kind == "brackets" or node.calls("I"):
            return f"({operands[0]})"
        if node.kind == "sign":
            return f"{node.symbols[0]}{operands[0]}"
        if node.kind == "chain":
            symbols = (_OPERATORS.get(symbol, symbol) for symbol in node.symbols)
            pairs = zip(symbols, operands[1:], strict=True)
            return operands[0] + "".join(f" {symbol} {operand}" for symbol, operand in pairs)
        function = "splines::ns" if node.calls("ns") else node.symbols[0]
        return f"{function}({', '.join(operands)})"

    def _is_beyond_r(self, node: Node) -> bool:
        """Whether R's function of this name would give other values, so the file must hold them.

        R's `ifelse` is only as long as its condition. Its means and bases do not pass over the
        rows in which a branch of `ifelse` is undefined.
        """
        if node.calls("ifelse"):
            return bool(node.columns()) and not node.operands[0].columns()
        call = node.operands[0] if node.kind == "pick" else node
        return call.calls(*_SUMMARIES) and any(
            np.isnan(evaluate_with_gaps(call.operands[0], sample.frame)).any()
            for sample in self.columns.samples
        )

    def _label_test(self, node: Node, column: str, label: str) -> str:
        """Name the labels that matched, since tierfit takes `"1.0"` for 1 and TRUE for `true`."""
        symbol = node.symbols[0]
        if label in TRUTH_VALUES and self.columns.frame.sources[column].kind == "number":
            return f"{self.columns.numbers(column)} {symbol} {label}"
        matched: dict[str, None] = {}
        for sample in self.columns.samples:
            factor = sample.frame.categories(column)
            is_match = evaluate_numbers(node, sample.frame) == (symbol == "==")
            levels = levels_of(factor)
            matched |= dict.fromkeys(levels[code] for code in np.unique(factor.codes[is_match]))
        name = self.columns.categories(column)
        if len(matched) == 1:
            return f"{name} {symbol} {string(*matched)}"
        test = f"{name} %in% {vector(sorted(matched))}"
        return test if symbol == "==" else f"(!{test})"

    def _standardised(self, node: Node) -> str:
        operand = node.operands[0]
        values = self._code(operand)
        if operand.kind in ("chain", "sign"):
            values = f"({values})"
        groups = self.columns.groups(node.operands[1].columns()) if node.operands[1:] else None
        mean = self._mean(values, groups)
        if node.calls("mean"):
            return mean
        centred = f"({values} - {mean})"
        if node.calls("center"):
            return centred
        if self.population is None:
            return f"scale({values})[, 1]"
        count = f"length({self.population})"
        return f"({centred} / sqrt({self._mean(f'{centred}^2', None)} * {count} / ({count} - 1)))"

    def _mean(self, values: str, groups: str | None) -> str:
        weights = self.population
        if groups is None:
            return f"weighted.mean({values}, {weights})" if weights else f"mean({values})"
        if weights is None:
            return f"ave({values}, {groups})"
        return f"(ave({values} * {weights}, {groups}) / ave({weights}, {groups}))"

    def indicator(self, node: Node, categories: Factor, code: int) -> str:
        """Return the name of the column that is 1 in one category of a variable."""
        name = self.predictor(node)
        level = levels_of(categories)[code]
        # R spells the levels of a factor that it computed itself in its own way.
        if _without_factor(node).kind == "name":
            test = f"{name} == {string(level)}"
        else:
            test = f"as.integer({name}) == {code + 1}"
        return self.columns.computed(f"{name}_{level}", f"as.numeric({test})")


def _without_factor(node: Node) -> Node:
    while node.calls("factor"):
        node = node.operands[0]
    return node
