"""Any text as LaTeX that prints it."""

import re
import unicodedata

from tierfit.wording import printable

# By their Unicode names, which are LaTeX's but for one.
_GREEK = {c: unicodedata.name(c).split()[-1] for c in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"}
MATH = {
    c: "\\" + (name.title() if c.isupper() else name.lower()).replace("amda", "ambda")
    for c, name in _GREEK.items()
} | {
    "−": "-",
    "≤": r"\le",
    "≥": r"\ge",
    "∼": r"\sim",
    "·": r"\cdot",
    "²": "^2",
}
_TEXT = (
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: rf"\ensuremath{{{command}}}" for character, command in MATH.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\textquotedbl{}",
        "'": r"\textquotesingle{}",
        # These would be read as part of a line break before them.
        **{character: f"{{{character}}}" for character in "[]*"},
    }
)


def escaped(text: str) -> str:
    """Return LaTeX that prints the text as it is."""
    text = "".join(_TEXT.get(c, c) for c in unicodedata.normalize("NFC", printable(text)))
    return re.sub(r"([-,])(?=\1)", r"\1{}", text)  # doubled, they would join into one sign
