"""A formula's text as a tree. Nothing in the text is ever evaluated as code."""

import re
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal, NoReturn

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from tierfit.errors import InputError

MAX_LENGTH = 10_000
MAX_DEPTH = 30

_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e]*"

# R's precedence. Terms and arithmetic share the grammar and differ only in meaning.
_GRAMMAR = rf"""
start: [sum] "~" sum
?expression: both (BAR both)*
?both: negated (AND negated)*
?negated: comparison | NOT negated -> sign
?comparison: sum (COMPARE sum)?
?sum: product ((PLUS | MINUS) product)*
?product: within ((STAR | SLASH) within)*
?within: interaction (IN interaction)*
?interaction: signed (COLON signed)*
?signed: power | (PLUS | MINUS) signed -> sign
?power: atom (CARET signed)?
?atom: NAME -> name
     | QUOTED -> quoted
     | NUMBER -> number
     | TEXT -> text
     | call
     | call "[" NUMBER "]" -> pick
     | "(" expression ")" -> brackets
call: NAME "(" expression ("," argument)* ")"
?argument: expression | NAME "=" expression -> named
PLUS: "+"
MINUS: "-"
STAR: "*"
SLASH: "/"
COLON: ":"
IN: "%in%"
CARET: "^"
BAR: "||" | "|"
AND: "&&" | "&"
NOT: "!"
COMPARE: "<=" | ">=" | "==" | "!=" | "<" | ">"
TEXT: /"(?:[^"]|"")*"|'(?:[^']|'')*'/
NAME: /{_NAME}/
QUOTED: /`(?:[^`]|``)+`/
NUMBER: /(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?/
%ignore /\s+/
"""

Kind = Literal["name", "number", "text", "call", "pick", "brackets", "random", "sign", "chain"]

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
TRUTH_VALUES = {"TRUE": 1.0, "FALSE": 0.0}
_OUTCOME_FIRST = "the outcome must come first, as in score ~ ses + (1 | school)."
_BARS = ("|", "||")
_LOGIC = (*COMPARISONS, *_BARS, "&", "&&")


@dataclass(frozen=True, eq=False)
class Node:
    """A piece of a formula.

    text       its standard spelling, which identifies it
    position   of its first character, from 1
    symbols    the column's or function's name, the text, the chosen column of a basis, or the
               operators between the operands
    is_quoted  whether a column's name was written in backticks

    TRUE and FALSE are of the kind `number` where they are values, and otherwise names.
    """

    kind: Kind
    text: str
    position: int
    symbols: tuple[str, ...] = ()
    operands: tuple["Node", ...] = ()
    depth: int = 0
    is_quoted: bool = False

    @property
    def label(self) -> str:
        """What tables and messages call it."""
        return self.symbols[0] if self.kind == "name" else self.text

    def calls(self, *functions: str) -> bool:
        """Return whether this is a call of one of these functions."""
        return self.kind == "call" and self.symbols[0] in functions

    def joins_with(self, *operators: str) -> bool:
        """Return whether this is a chain of operands with only these operators between them."""
        return self.kind == "chain" and all(symbol in operators for symbol in self.symbols)

    @property
    def is_condition(self) -> bool:
        """Whether its value is true or false."""
        if self.kind == "brackets":
            return self.operands[0].is_condition
        negates = self.kind == "sign" and self.symbols == ("!",)
        return negates or self.joins_with(*_LOGIC) or self.calls("is.na")

    def columns(self) -> list[str]:
        """Return the names of the columns that it reads, with repeats."""
        if self.kind == "name":
            return [self.symbols[0]]
        return [name for operand in self.operands for name in operand.columns()]


def quote(name: str) -> str:
    """Return a column's name as a formula spells it."""
    plain = re.fullmatch(_NAME, name) and name != "." and name not in TRUTH_VALUES
    return name if plain else "`" + name.replace("`", "``") + "`"


def refuse(position: int, cause: str) -> NoReturn:
    """Raise an `InputError` about a character of the formula, counted from 1."""
    raise InputError(f"In the formula, at character {position}: {cause}") from None


def parse(text: str) -> tuple[Node, Node]:
    """Return the two sides of a formula."""
    _check_length(text)
    if "~" not in text:
        raise InputError(
            "The formula needs a '~' between the outcome and the predictors, "
            "as in score ~ ses + (1 | school)."
        )
    if text.lstrip().startswith("~"):
        refuse(text.index("~") + 1, _OUTCOME_FIRST)
    return _parse(text, "start")


def parse_right_side(text: str) -> Node:
    """Return the tree of a formula that has no outcome, given without its `~`."""
    _check_length(text)
    return _parse(f"~{text}", "start")[1]


def replace_dots(text: str, name: str) -> str:
    """Return a formula's text with each `.` that stands alone replaced by a name."""
    _check_length(text)
    try:
        tokens = list(_parser("start").lex(text))
    except UnexpectedCharacters:
        return text  # Parsing it will name the fault.
    for token in reversed(tokens):
        if token == ".":
            text = text[: token.start_pos] + name + text[token.end_pos :]
    return text


def _check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise InputError(f"The formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")


def parse_expression(text: str) -> Node:
    """Return the tree of an expression that stands alone, as a computed column's does."""
    if not text.strip():
        raise InputError("The expression is empty.")
    return _parse(text, "expression")


def _parse(text: str, rule: str) -> Any:
    try:
        return _parser(rule).parse(text)
    except UnexpectedCharacters as error:
        refuse((error.pos_in_stream or 0) + 1, _stray_character(error.char))
    except UnexpectedToken as error:
        position = len(text.rstrip()) + 1 if error.token.type == "$END" else _position(error.token)
        refuse(position, _stray_token(error.token, text[: position - 1], rule == "start"))


def _stray_character(character: str) -> str:
    if character == "`":
        return "this backtick needs a column's name and a closing backtick after it."
    if character in "\"'":
        return "this quotation mark is not closed."
    return (
        f"{character!r} cannot be used. A formula is not code: it holds only column names, "
        "numbers, arithmetic, comparisons and a few functions. Put an unusual name in `backticks`."
    )


def _stray_token(token: Token, before: str, has_sides: bool) -> str:
    before = re.sub("`[^`]*`|\"[^\"]*\"|'[^']*'", "x", before).rstrip()
    unclosed = before.count("(") > before.count(")")
    if not has_sides and (not before or token == "~"):
        return f"'{token}' cannot stand here. Write an expression such as log(pay) or age >= 18."
    if not before:
        return _OUTCOME_FIRST
    if before[-1] in "~+-*/:^|(,&!<>=[%":
        what = "the formula ends" if token.type == "$END" else f"found '{token}'"
        return f"{what} where a column or a term should follow '{before[-1]}'."
    if token.type == "$END" or (token == "~" and unclosed):
        return "a closing ')' is missing." if unclosed else "the '~' is missing."
    if token == "~":
        return "there can be only one '~'."
    if token == ")":
        return "this ')' has no opening '('."
    if token.type == "BAR":
        return "each random term needs its own parentheses and one bar, as in (1 | school)."
    if token == "=":
        return "to compare, write '=='."
    if token.type in ("COMPARE", "AND"):
        return (
            "join comparisons with '&' or '|', as in x > 1 & x < 5. "
            "As a term, a comparison goes inside I( )."
        )
    if token == ",":
        return "terms are joined by '+', not by a comma."
    return (
        f"an operator such as '+' is missing before '{token}'. "
        "Put a name that holds spaces or starts with a digit in `backticks`."
    )


def _branch(
    kind: Kind, text: str, position: int, symbols: list[Token], operands: tuple[Node, ...]
) -> Node:
    depth = 1 + max(operand.depth for operand in operands)
    if depth > MAX_DEPTH:
        refuse(position, f"brackets, functions and operators nest more than {MAX_DEPTH} deep.")
    return Node(kind, text, position, tuple(map(str, symbols)), operands, depth)


def _as_value(node: Node) -> Node:
    """Read a bare TRUE or FALSE as the value, in a place where it need not name a column."""
    if node.kind == "name" and node.label in TRUTH_VALUES and not node.is_quoted:
        return Node("number", node.label, node.position)
    return node


def _position(token: Token) -> int:
    return (token.start_pos or 0) + 1


@v_args(inline=True)
class _Nodes(Transformer):
    """Runs during the parse, so that no depth of nesting makes it recurse."""

    def start(self, left: Node | None, right: Node) -> tuple[Node | None, Node]:
        return left, right

    def name(self, token: Token) -> Node:
        if token == ".":
            refuse(_position(token), "'.' for all other columns is not available. Name each one.")
        return Node("name", quote(str(token)), _position(token), (str(token),))

    def quoted(self, token: Token) -> Node:
        name = token[1:-1].replace("``", "`")
        return Node("name", quote(name), _position(token), (name,), is_quoted=True)

    def number(self, token: Token) -> Node:
        return Node("number", str(token), _position(token))

    def text(self, token: Token) -> Node:
        text = token[1:-1].replace(2 * token[0], token[0])
        return Node("text", '"' + text.replace('"', '""') + '"', _position(token), (text,))

    def named(self, name: Token, value: Node) -> Node:
        is_size = name in ("degree", "df") and value.kind == "number"
        if not is_size and (name != "digits" or value.columns()):
            refuse(
                _position(name),
                f"'{name} =' cannot be used. Only a degree, df or digits can be named, as in "
                "ns(x, df = 3). To compare, write '=='.",
            )
        return value

    def pick(self, call: Node, column: Token) -> Node:
        return _branch("pick", f"{call.text}[{column}]", call.position, [column], (call,))

    def call(self, function: Token, *arguments: Node) -> Node:
        if function == "as.factor":
            function = function.update(value="factor")
        if function == "ifelse":
            arguments = (arguments[0], *map(_as_value, arguments[1:]))
        text = f"{function}({', '.join(argument.text for argument in arguments)})"
        return _branch("call", text, _position(function), [function], arguments)

    def brackets(self, inner: Node) -> Node:
        text, sides = f"({inner.text})", inner.operands
        # Between conditions the bar means "or".
        if inner.joins_with(*_BARS) and len(sides) == 2 and not any(s.is_condition for s in sides):
            return replace(inner, kind="random", text=text)
        return _branch("brackets", text, inner.position, [], (inner,))

    def sign(self, symbol: Token, operand: Node) -> Node:
        return _branch("sign", symbol + operand.text, _position(symbol), [symbol], (operand,))

    def sum(self, *pieces: Any) -> Node:
        operands, symbols = pieces[::2], list(pieces[1::2])
        text = operands[0].text + "".join(
            (f" {symbol} " if symbol not in "/:^" else symbol) + operand.text
            for symbol, operand in zip(symbols, operands[1:], strict=True)
        )
        return _branch("chain", text, operands[0].position, symbols, operands)

    def comparison(self, left: Node, symbol: Token, right: Node) -> Node:
        if symbol in ("==", "!=") and left.columns() and right.columns():
            right = _as_value(right)
            left = _as_value(left) if right.columns() else left
        return self.sum(left, symbol, right)

    expression = both = product = within = interaction = power = sum


@cache
def _parser(rule: str) -> Lark:
    return Lark(_GRAMMAR, start=rule, parser="lalr", lexer="basic", transformer=_Nodes())
