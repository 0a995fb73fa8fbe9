"""Finding a formula's variables among a design's columns."""

from tierfit.model.syntax import Node


def is_part_of(key: str, variable: Node) -> bool:
    """Whether a key of `Columns.parts` is the variable, or one of its categories."""
    plain = variable.operands[0] if variable.calls("center", "scale") else variable
    return key in (variable.text, plain.text) or key.startswith(f"{variable.label}[")
