"""Text, names and calls as R spells them. A script is ASCII, so every locale reads it alike."""

import os
import re
import unicodedata
from collections.abc import Iterable

_LONGEST_NAME = 40
# nlme takes `pi` for the constant, even where the data have such a column.
_RESERVED = re.compile(
    r"if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA(_\w+_)?|pi"
)
_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t"}


def storable(text: str) -> str:
    """Replace the characters that no string in R can hold."""
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text)


def string(text: str) -> str:
    """Return a literal that R reads as this text, in UTF-8."""
    return _literal(storable(text), "\\U{{{:x}}}")


def path_string(path: str) -> str:
    """Return a literal of a path's bytes. As Unicode, it could not be opened in the C locale."""
    return _literal(os.fsencode(path).decode("latin-1"), "\\x{:02x}")


def _literal(text: str, escape: str) -> str:
    characters = (
        _ESCAPES.get(character, character if " " <= character <= "~" else None)
        or escape.format(ord(character))
        for character in text
    )
    return f'"{"".join(characters)}"'


def vector(texts: Iterable[str]) -> str:
    """Return a character vector of the texts, as `c("a", "b")`."""
    return f"c({', '.join(map(string, texts))})"


def plain_name(text: str) -> str:
    """Return a name without backticks or dots, over which some of R's packages trip."""
    decomposed = unicodedata.normalize("NFKD", text.replace("ß", "ss"))
    letters = "".join(character for character in decomposed if not unicodedata.combining(character))
    name = re.sub(r"\W+", "_", letters, flags=re.ASCII)[:_LONGEST_NAME].strip("_")
    return name if name[:1].isalpha() and not _RESERVED.fullmatch(name) else f"x{name}"


def assignment(name: str, function: str, arguments: Iterable[str]) -> str:
    """Return `name <- function(arguments)`, with a line for each argument."""
    return f"{name} <- {function}(\n  " + ",\n  ".join(arguments) + "\n)"
