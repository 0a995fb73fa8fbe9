"""An equation as a row of symbols, which can be set as text or as LaTeX."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tierfit.report.latex import MATH, escaped


@dataclass(frozen=True)
class Token:
    """Unescaped text. A `name` is the user's own; a `symbol` is usually set in italics.

    term  the fixed effect that a coefficient stands for, as results spell it
    """

    kind: Literal["symbol", "name", "operator", "word"]
    text: str
    subscript: str = ""
    superscript: str = ""
    term: str | None = None


@dataclass(frozen=True)
class Equation:
    """The tokens, set side by side, are the equation; operators bring their own spaces."""

    tokens: Sequence[Token]

    @property
    def text(self) -> str:
        """The equation as plain text, with `_` before a subscript and `^` before a superscript."""
        text = ""
        for token in self.tokens:
            text += token.text
            if token.subscript:
                text += f"_{token.subscript}"
            if token.superscript:
                text += f"^{token.superscript}"
        return text

    @property
    def latex(self) -> str:
        """The equation as LaTeX, for math mode."""
        return " ".join(map(_latex, self.tokens))


def _latex(token: Token) -> str:
    if token.kind in ("name", "word"):
        text = rf"\text{{{escaped(token.text)}}}"
    else:
        text = " ".join(MATH.get(c, c) for c in token.text.strip())
    if token.subscript:
        text += f"_{{{token.subscript}}}"
    if token.superscript:
        text += f"^{{{token.superscript}}}"
    return text


def equation(*pieces: str | Token | Sequence[Token]) -> Equation:
    """Return the pieces side by side. A string is a word, or else an operator."""
    tokens: list[Token] = []
    for piece in pieces:
        if isinstance(piece, str):
            piece = Token("word" if piece.isalpha() else "operator", piece)
        tokens += [piece] if isinstance(piece, Token) else piece
    return Equation(tokens)
