"""A formula written as a change to another, as R's `update` takes it: `. ~ . + age - (1 | g)`."""

import re

from tierfit.errors import InputError
from tierfit.model.formula.expansion import read_formula, split_sum
from tierfit.model.formula.syntax import Node, parse, replace_dots

# Holds the place of a dot while the change is parsed. No column can have this name.
_DOT = "`\0`"

_Summand = tuple[bool, str]


def edited_formula(formula: str, change: str) -> str:
    """Return the change, with each dot replaced by that side of the formula.

    A change without a left side keeps the outcome. One without dots is returned as it is.
    """
    marked = replace_dots(re.sub(r"^\s*~", ". ~", change), _DOT)
    if _DOT not in marked:
        return change
    outcome, right = parse(formula)
    new_outcome, new_right = parse(marked)
    left = new_outcome.text.replace(_DOT, outcome.text)
    old = list(split_sum(right))
    pieces: list[_Summand] = []
    for added, node in split_sum(new_right):
        if not added:
            pieces = _without(left, pieces, node)
        elif node.text == _DOT:
            pieces += [(is_added, piece.text) for is_added, piece in old]
        elif _DOT in node.text:
            # In `. * x`, only the ordinary terms can interact.
            terms = [(sign, piece.text) for sign, piece in old if not _stands_alone(piece)]
            pieces.append((True, node.text.replace(_DOT, f"({_joined(terms)})")))
            pieces += [(sign, piece.text) for sign, piece in old if _stands_alone(piece)]
        else:
            pieces.append((True, node.text))
    return f"{left} ~ {_joined(pieces)}"


def _without(outcome: str, pieces: list[_Summand], node: Node) -> list[_Summand]:
    """Return the pieces without a term, which is subtracted only if it cannot be struck out."""

    def fixed_part(summands: list[_Summand]) -> tuple[bool, set[frozenset[str]]]:
        fixed = read_formula(f"{outcome} ~ {_joined(summands)}").fixed
        return fixed.intercept, {frozenset(part.text for part in term) for term in fixed.terms}

    struck = [piece for piece in pieces if piece != (True, node.text)]
    if _stands_alone(node):
        if struck != pieces:
            return struck
    elif _DOT not in node.text:
        subtracted = [*pieces, (False, node.text)]
        if fixed_part(subtracted) != fixed_part(pieces):
            return struck if fixed_part(struck) == fixed_part(subtracted) else subtracted
    term = node.text.replace(_DOT, ".")
    raise InputError(f"There is no {term} to take out of {outcome} ~ {_joined(pieces)}.")


def _stands_alone(node: Node) -> bool:
    return node.kind == "random" or node.calls("offset")


def _joined(pieces: list[_Summand]) -> str:
    text = " ".join(f"{'+' if added else '-'} {piece}" for added, piece in pieces)
    return text.removeprefix("+ ") or "1"
