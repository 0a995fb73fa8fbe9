"""A formula's text as a tree. Nothing in the text is ever evaluated as code."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NoReturn

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from tierfit.errors import InputError

MAX_LENGTH = 10_000
MAX_DEPTH = 30

_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e]*"

# R's precedence. Terms and arithmetic share the grammar and differ only in meaning.
_GRAMMAR = rf"""
start: sum "~" sum
?sum: product ((PLUS | MINUS) product)*
?product: interaction ((STAR | SLASH) interaction)*
?interaction: signed (COLON signed)*
?signed: power | (PLUS | MINUS) signed -> sign
?power: atom (CARET signed)?
?atom: NAME -> name
     | QUOTED -> quoted
     | NUMBER -> number
     | NAME "(" sum ("," sum)* ")" -> call
     | "(" sum ")" -> brackets
     | "(" sum BAR sum ")" -> random
PLUS: "+"
MINUS: "-"
STAR: "*"
SLASH: "/"
COLON: ":"
CARET: "^"
BAR: "||" | "|"
NAME: /{_NAME}/
QUOTED: /`(?:[^`]|``)+`/
NUMBER: /(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?/
%ignore /\s+/
"""

Kind = Literal["name", "number", "call", "brackets", "random", "sign", "chain"]


@dataclass(frozen=True, eq=False)
class Node:
    """A piece of a formula.

    text       its standard spelling, which identifies it
    position   of its first character, from 1
    symbols    the column's or function's name, or the operators between the operands
    """

    kind: Kind
    text: str
    position: int
    symbols: tuple[str, ...] = ()
    operands: tuple["Node", ...] = ()
    depth: int = 0

    @property
    def label(self) -> str:
        """What tables and messages call it."""
        return self.symbols[0] if self.kind == "name" else self.text

    def calls(self, *functions: str) -> bool:
        return self.kind == "call" and self.symbols[0] in functions

    def joins_with(self, *operators: str) -> bool:
        return self.kind == "chain" and all(symbol in operators for symbol in self.symbols)

    def columns(self) -> list[str]:
        """The names of the columns that it reads."""
        if self.kind == "name":
            return [self.symbols[0]]
        return [name for operand in self.operands for name in operand.columns()]


def quote(name: str) -> str:
    """A column's name as a formula spells it."""
    plain = re.fullmatch(_NAME, name) and name != "."
    return name if plain else "`" + name.replace("`", "``") + "`"


def refuse(position: int, cause: str) -> NoReturn:
    raise InputError(f"In the formula, at character {position}: {cause}") from None


def parse(text: str) -> tuple[Node, Node]:
    """The two sides of a formula."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"The formula has {len(text):,} characters; the limit is {MAX_LENGTH:,}.")
    if "~" not in text:
        raise InputError(
            "The formula needs a '~' between the outcome and the predictors, "
            "as in score ~ ses + (1 | school)."
        )
    try:
        sides: Any = _parser().parse(text)
    except UnexpectedCharacters as error:
        refuse((error.pos_in_stream or 0) + 1, _stray_character(error.char))
    except UnexpectedToken as error:
        position = len(text.rstrip()) + 1 if error.token.type == "$END" else _position(error.token)
        refuse(position, _stray_token(error.token, text[: position - 1]))
    return sides


def _stray_character(character: str) -> str:
    if character == "`":
        return "this backtick needs a column's name and a closing backtick after it."
    return (
        f"{character!r} cannot be used. A formula is not code: it holds only column names, "
        "numbers, + - * / : ^ | ( ) and a few functions. Put an unusual name in `backticks`."
    )


def _stray_token(token: Token, before: str) -> str:
    before = re.sub("`[^`]*`", "x", before).rstrip()
    unclosed = before.count("(") > before.count(")")
    if not before:
        return "the outcome must come first, as in score ~ ses + (1 | school)."
    if before[-1] in "~+-*/:^|(,":
        found = "the formula ends" if token.type == "$END" else f"found '{token}'"
        return f"{found} where a column or a term should follow '{before[-1]}'."
    if token.type == "$END" or (token == "~" and unclosed):
        return "a closing ')' is missing." if unclosed else "the '~' is missing."
    if token == "~":
        return "there can be only one '~'."
    if token == ")":
        return "this ')' has no opening '('."
    if token.type == "BAR":
        return "each random term needs its own parentheses and one bar, as in (1 | school)."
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


def _position(token: Token) -> int:
    return (token.start_pos or 0) + 1


@v_args(inline=True)
class _Nodes(Transformer):
    """Runs during the parse, so that no depth of nesting makes it recurse."""

    def start(self, left: Node, right: Node) -> tuple[Node, Node]:
        return left, right

    def name(self, token: Token) -> Node:
        if token == ".":
            refuse(_position(token), "'.' for all other columns is not available. Name each one.")
        return Node("name", str(token), _position(token), (str(token),))

    def quoted(self, token: Token) -> Node:
        name = token[1:-1].replace("``", "`")
        return Node("name", quote(name), _position(token), (name,))

    def number(self, token: Token) -> Node:
        return Node("number", str(token), _position(token))

    def call(self, function: Token, *arguments: Node) -> Node:
        text = f"{function}({', '.join(argument.text for argument in arguments)})"
        return _branch("call", text, _position(function), [function], arguments)

    def brackets(self, inner: Node) -> Node:
        return _branch("brackets", f"({inner.text})", inner.position, [], (inner,))

    def random(self, effects: Node, bar: Token, groups: Node) -> Node:
        text = f"({effects.text} {bar} {groups.text})"
        return _branch("random", text, effects.position, [bar], (effects, groups))

    def sign(self, symbol: Token, operand: Node) -> Node:
        return _branch("sign", symbol + operand.text, _position(symbol), [symbol], (operand,))

    def sum(self, *pieces: Any) -> Node:
        operands, symbols = pieces[::2], list(pieces[1::2])
        text = operands[0].text + "".join(
            (f" {symbol} " if symbol in "+-*" else symbol) + operand.text
            for symbol, operand in zip(symbols, operands[1:], strict=True)
        )
        return _branch("chain", text, operands[0].position, symbols, operands)

    product = interaction = power = sum


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic", transformer=_Nodes())
