"""Any text as LaTeX that prints it."""

import unicodedata

from tierfit.report.text import printable

_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma "  # noqa: SIM905
        "tau upsilon varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split(),
        strict=True,
    )
)
MATH = {letter: f"\\{name}" for letter, name in _GREEK.items()} | {
    "−": "-",
    "≤": r"\le",
    "≥": r"\ge",
    "∼": r"\sim",
    "·": r"\cdot",
    "²": "^2",
    "⁻": "^-",
    "¹": "^1",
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
        # These would join with their neighbours, or be read as part of a line break before them.
        **{character: f"{{{character}}}" for character in "[]*"},
        "-": "-{}",
        ",": ",{}",
        "–": "--{}",
    }
)


def escaped(text: str) -> str:
    return "".join(_TEXT.get(c, c) for c in unicodedata.normalize("NFC", printable(text)))
