"""The names that people give to things."""

from tierfit.errors import InputError

MAX_NAME_LENGTH = 100


def checked_name(text: str, noun: str) -> str:
    name = " ".join(text.split())
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise InputError(f"A {noun}'s name needs 1 to {MAX_NAME_LENGTH} printable characters.")
    return name
