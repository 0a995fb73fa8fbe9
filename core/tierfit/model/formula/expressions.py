"""What an expression may hold, in a formula or on its own, before any data."""

from collections.abc import Iterator

from tierfit.model.formula.syntax import TRUTH_VALUES, Node, refuse

# How each function may be called. `g` stands for a grouping column, or several joined by ':'.
FUNCTIONS = {
    "log": ("x",),
    "log2": ("x",),
    "log10": ("x",),
    "sqrt": ("x",),
    "exp": ("x",),
    "abs": ("x",),
    "round": ("x", "x, digits"),
    "I": ("x",),
    "factor": ("x",),
    "scale": ("x",),
    "center": ("x", "x, g"),
    "mean": ("x, g",),
    "ifelse": ("condition, yes, no",),
    "pmin": ("x, y, ...",),
    "pmax": ("x, y, ...",),
    "poly": ("x, degree",),
    "ns": ("x, df",),
}
MAX_BASIS_COLUMNS = {"poly": 10, "ns": 20}
MAX_DIGITS = 15
_ROW_BY_ROW = ("log", "log2", "log10", "sqrt", "exp", "abs", "round", "ifelse", "pmin", "pmax")


def checked_variable(node: Node, *, with_gaps: bool = False) -> Node:
    """Return the node, having refused it unless it is arithmetic on at least one column."""
    check_arithmetic(node, with_gaps=with_gaps)
    if not node.columns():
        refuse(node.position, f"'{node.text}' uses no column.")
    return node


def check_arithmetic(node: Node, *, with_gaps: bool = False) -> None:
    """Refuse an expression that does not give one value a row.

    `with_gaps` says that rows with missing values take part, as they never do in a model.
    """
    if node.kind == "random" or node.calls("offset"):
        refuse(node.position, f"{node.text} must stand alone after the '~', joined by '+'.")
    if node.joins_with(":"):
        refuse(node.position, "':' is not arithmetic. Multiply with '*'.")
    if node.joins_with("%in%"):
        refuse(
            node.position,
            "%in% nests one term in another, as in a + b %in% a. To test a column for several "
            "values, join comparisons with '|'.",
        )
    if node.calls("cbind"):
        refuse(node.position, "cbind(successes, failures) can only be the whole outcome.")
    if node.calls(*MAX_BASIS_COLUMNS):
        refuse(node.position, f"{node.text} is several columns. Choose one, as in {node.text}[1].")
    if node.kind == "text":
        refuse(
            node.position,
            f"the text {node.text} cannot be used here. Compare a column with it by == or !=. "
            "A column's name goes in `backticks`.",
        )
    if node.kind == "pick":
        _check_pick(node, with_gaps)
    elif node.kind == "call":
        _check_call(node, with_gaps)
    elif not label_test(node):
        for operand in node.operands:
            check_arithmetic(operand, with_gaps=with_gaps)


def label_test(node: Node) -> tuple[Node, str] | None:
    """Return the column and the label, if this is a comparison such as `country == "DE"`.

    The label of `passed == TRUE` is `TRUE`.
    """
    if not node.joins_with("==", "!="):
        return None
    for column, other in (node.operands, node.operands[::-1]):
        if column.kind == "name" and other.kind == "text":
            return column, other.symbols[0]
        if column.kind == "name" and other.text in TRUTH_VALUES:
            return column, other.text
    return None


def factor_name(node: Node) -> str:
    """Return what requests call a variable: `dose` for `factor(dose)`, and otherwise its label."""
    is_plain = node.calls("factor") and node.operands[0].kind == "name"
    return node.operands[0].label if is_plain else node.label


def columns_as_numbers(node: Node) -> Iterator[str]:
    """Yield the columns that an expression computes with, but not its groups or categories."""
    is_category = node.calls("factor") and node.operands[0].kind == "name"
    if node.kind == "name":
        yield node.label
    elif not (is_category or label_test(node) or node.calls("is.na")):
        for operand in node.operands[:1] if node.calls("mean", "center") else node.operands:
            yield from columns_as_numbers(operand)


def columns_of_basis(node: Node) -> list[Node]:
    """Return `poly(x, 2)[1]` and `poly(x, 2)[2]` for `poly(x, 2)`, and any other node alone."""
    if not node.calls(*MAX_BASIS_COLUMNS):
        return [node]
    return [
        Node("pick", f"{node.text}[{k}]", node.position, (str(k),), (node,), node.depth + 1)
        for k in range(1, basis_size(node) + 1)
    ]


def basis_size(node: Node) -> int:
    """Return the number of columns that a call of `poly` or `ns` asks for."""
    function, size = node.symbols[0], node.operands[-1].text
    most = MAX_BASIS_COLUMNS[function]
    if len(node.operands) != 2 or not size.isdecimal() or not 1 <= float(size) <= most:
        refuse(
            node.position,
            f"{function} is written {function}({FUNCTIONS[function][0]}), with a whole number "
            f"from 1 to {most}.",
        )
    return int(float(size))


def rounding_digits(node: Node) -> int:
    """Return the decimal places in a call of `round`. They are negative for tens or hundreds."""
    digits = node.operands[1].text if len(node.operands) > 1 else "0"
    if not digits.removeprefix("-").isdecimal() or abs(float(digits)) > MAX_DIGITS:
        refuse(
            node.position,
            "round is written round(x) or round(x, digits), with a whole number "
            f"from -{MAX_DIGITS} to {MAX_DIGITS}.",
        )
    return int(float(digits))


def check_groups(node: Node) -> None:
    """Refuse anything but a column, or columns joined by ':', where groups are named."""
    if node.joins_with(":") or node.kind == "brackets" or node.calls("factor"):
        for operand in node.operands:
            check_groups(operand)
    elif node.kind != "name":
        refuse(
            node.position,
            f"'{node.text}' does not name groups. Use a column, a:b for combinations, or after a "
            "bar a/b for b within a. Crossed factors each get a term: (1 | a) + (1 | b).",
        )


def _check_pick(node: Node, with_gaps: bool) -> None:
    basis = node.operands[0]
    if not basis.calls(*MAX_BASIS_COLUMNS):
        refuse(node.position, "[ ] can only choose a column of poly( ) or ns( ).")
    if node.text not in [column.text for column in columns_of_basis(basis)]:
        refuse(node.position, f"{basis.text} has the columns 1 to {basis_size(basis)}.")
    checked_variable(basis.operands[0], with_gaps=with_gaps)


def _check_call(node: Node, with_gaps: bool) -> None:
    function, count = node.symbols[0], len(node.operands)
    if function == "is.na":
        if not with_gaps:
            refuse(
                node.position,
                "a model leaves out rows with missing values, so is.na would never be true. "
                "Use it in a computed column.",
            )
        if count != 1 or node.operands[0].kind != "name":
            refuse(node.position, "is.na is written is.na(column).")
        return
    if function == "row_mean":
        _check_row_mean(node, with_gaps)
        return
    if function not in FUNCTIONS:
        refuse(
            node.position,
            f"'{function}' is not a function that can be used. These are: "
            f"{', '.join(FUNCTIONS)}, {'row_mean and is.na' if with_gaps else 'offset and cbind'}.",
        )
    counts = [form.count(",") + 1 for form in FUNCTIONS[function]]
    if not (count > 1 if function in ("pmin", "pmax") else count in counts):
        forms = " or ".join(f"{function}({form})" for form in FUNCTIONS[function])
        advice = _mean_advice(with_gaps) if function == "mean" else ""
        refuse(node.position, f"{function} is written {forms}.{advice}")
    if function == "round":
        rounding_digits(node)
    if function in _ROW_BY_ROW:
        for operand in node.operands:
            check_arithmetic(operand, with_gaps=with_gaps)
        return
    checked_variable(node.operands[0], with_gaps=with_gaps)
    for groups in node.operands[1:]:
        check_groups(groups)


def _check_row_mean(node: Node, with_gaps: bool) -> None:
    if not with_gaps:
        refuse(node.position, "row_mean is for computed columns. In a model, write I((x + y)/2).")
    if len(node.operands) < 2:
        refuse(node.position, "row_mean is written row_mean(x, y, ...).")
    for operand in node.operands:
        check_arithmetic(operand, with_gaps=with_gaps)


def _mean_advice(with_gaps: bool) -> str:
    spelling = "row_mean(x, y, z)" if with_gaps else "I((x + y + z)/3)"
    return (
        " It is the mean of x within the groups g. "
        f"For the mean of several columns in each row, write {spelling}."
    )
